"""What the seats were shown, as the rows that a packet records."""

from collections.abc import Mapping, Sequence
from typing import Any

from councilkit.model.brief import Brief
from councilkit.model.debate import Quote
from councilkit.model.exploring import Found
from councilkit.model.source import Image, Source


def explored_row(found: Found) -> dict[str, Any]:
    request = f"read {found.file.label}" if found.file else found.request
    return {"request": request, "asked_by": found.asked_by, "refused": found.refused, "note": found.note}


def context_rows(
    brief: Brief, quotes: Sequence[Quote], kept: Mapping[str, Any], browsed: Mapping[str, Sequence[str]]
) -> tuple[dict[str, Any], ...]:
    """The front matter's rows of evidence. `outside` marks what is no file here, and cannot be checked later.

    `kept` has the fetched pages. `browsed` has the files that seats asked for in an earlier round, and who asked.
    """
    found = [each for served in brief.served for each in served]
    evidence: list[tuple[Source | Image, Sequence[str]]] = [
        (each, browsed.get(each.name, ())) for each in brief.sources if each.kind not in ("decisions", "governing")
    ]
    evidence += [(image, ()) for image in brief.images]
    evidence += [(each.file, each.asked_by) for each in found if each.file]
    # A search's hit is evidence once somebody quotes it.
    hits = {
        hit.path: (hit, each.asked_by)
        for each in found
        for hit in each.excerpts
        if _is_quoted(hit, quotes) and hit.kind != "search"
    }
    evidence += [hit for path, hit in hits.items() if path not in {source.path for source, _ in evidence}]
    entries = []
    for source, asked_by in evidence:
        entry: dict[str, Any] = {"path": source.path or source.name, "sha256": source.sha256}
        if isinstance(source, Source) and source.lines:
            entry |= {"lines": "{}-{}".format(*source.lines), "size": len(source.text)}
        if isinstance(source, Source) and source.remark:
            entry["remark"] = source.remark
        if asked_by:
            entry["asked_by"] = tuple(asked_by)
        if page := kept.get(f"page {source.name}"):
            entry["fetched"] = page["fetched"]
        entries.append(entry if source.path else entry | {"outside": True})
    return tuple(entries)


def _is_quoted(hit: Source, quotes: Sequence[Quote]) -> bool:
    places = [f"{hit.name}:{line}" for line in range(hit.lines[0], hit.lines[1] + 1)] if hit.lines else [hit.name]
    return any(quote.found in places for quote in quotes)
