"""The text of an .odt file, in the form that a Word file's has."""

from collections import Counter
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from councilkit.briefing.documents import Reading
from councilkit.briefing.documents.archive import attribute, children, find, tag, unpacked, xml
from councilkit.briefing.documents.equations import from_mathml
from councilkit.briefing.documents.layout import Cell, Piece, label, line_of, table, visible_line

# What was deleted, a list label that we count ourselves, an index's template, and a picture's description.
_UNSEEN = ("tracked-changes", "number", "table-of-content-source", "title", "desc", "binary-data")
_MOST_REPEATS = 1024


def read(data: bytes, name: str) -> Reading:
    with ZipFile(unpacked(data, name)) as archive:
        content = xml(archive.read("content.xml"))
        common = [xml(archive.read("styles.xml"))] if "styles.xml" in archive.namelist() else []
        if (body := find(content, "body/text")) is None:
            raise ValueError("it holds no text document")
        text = _OpenDocumentText(archive, [*common, content])
        lines = list(text.blocks(body))
        text.use_styles(common)  # each part has automatic styles of its own, under the same names
        for root in common:
            for margin in root.iterfind("{*}master-styles/*/*"):
                if (kind := tag(margin).partition("-")[0]) in ("header", "footer"):
                    text.asides.setdefault(kind, []).extend(text.blocks(margin))
    for kind, aside in text.asides.items():
        lines += [f"[{kind}]", *dict.fromkeys(aside)] if aside else []
    return Reading("\n".join(lines), text.left_out)


class _OpenDocumentText:
    def __init__(self, archive: ZipFile, roots: list[Any]) -> None:
        self._archive = archive
        self.use_styles(roots)
        self._counts: dict[str, list[int]] = {}  # by list style, and by list: the number at each level
        self.asides: dict[str, list[str]] = {}
        self.left_out: Counter[str] = Counter()

    def use_styles(self, roots: list[Any]) -> None:
        styles = [style for root in roots for style in root.iter("{*}style", "{*}list-style", "{*}outline-style")]
        self._styles = {attribute(style, "name"): style for style in styles if tag(style) == "style"}
        self._lists = {attribute(style, "name"): style for style in styles if tag(style) == "list-style"}
        self._outline = next((style for style in styles if tag(style) == "outline-style"), None)
        self._headings: list[int] = []

    def blocks(self, element: Any, within: tuple[Any, list[int], int] | None = None) -> Iterator[str]:
        """The element's text, block by block. Inside a list, `within` is the list's style, counters and level."""
        for kind, child in children(element, _UNSEEN):
            if kind in ("p", "h"):
                if text := visible_line(self._pieces(child, self._look(child, "")), self.left_out).strip():
                    if kind == "h" and not within and attribute(child, "is-list-header") != "true":
                        level = int(attribute(child, "outline-level", "1"))
                        text = _label(self._outline, self._headings, level, child) + text
                    yield text
            elif kind == "section" and attribute(child, "display") == "none":
                self.left_out["hidden passage"] += 1
            elif kind == "list":
                yield from self._list(child, within)
            elif kind == "table":
                yield from table(self._rows(child))
            elif kind in ("frame", "a"):
                yield from filter(None, [line_of(self._inline(child, "")).strip()])
            else:
                yield from self.blocks(child, within)

    def _list(self, element: Any, within: tuple[Any, list[int], int] | None) -> Iterator[str]:
        if within:
            style, counts, level = within
        else:
            name = attribute(element, "style-name")
            goes_on = attribute(element, "continue-numbering") == "true"
            counts = self._counts.get(attribute(element, "continue-list") or (name if goes_on else ""), [])
            self._counts |= {key: counts for key in (name, attribute(element, "id")) if key}
            style, level = self._lists.get(name), 0
        for kind, item in children(element):
            labelled = kind == "list-item" and len(item) and tag(item[0]) != "list"
            lead = _label(style, counts, level + 1, item) if labelled else ""
            for line in self.blocks(item, (style, counts, level + 1)):
                yield lead + line
                lead = ""

    def _rows(self, element: Any) -> Iterator[list[Cell]]:
        for kind, child in children(element):
            if kind != "table-row":
                yield from self._rows(child)
                continue
            cells = []
            for cell in child.iterchildren("{*}table-cell"):
                spans = (int(attribute(cell, f"number-{way}-spanned", "1")) for way in ("columns", "rows"))
                cells += [Cell(" ".join(self.blocks(cell)), *spans)] * _repeats(cell, "number-columns-repeated")
            yield from [cells] * _repeats(child, "number-rows-repeated")

    def _look(self, element: Any, inherited: str) -> str:
        settings: dict[str, str] = {}
        name, seen = attribute(element, "style-name"), set()
        while name in self._styles and name not in seen:
            seen.add(name)
            for key in ("display", "text-line-through-style", "text-position"):
                if said := attribute(find(self._styles[name], "text-properties"), key):
                    settings.setdefault(key, said)
            name = attribute(self._styles[name], "parent-style-name")
        if settings.get("display", "none" if inherited == "hidden" else "") == "none":
            return "hidden"
        if settings.get("text-line-through-style", "solid" if inherited == "struck" else "none") != "none":
            return "struck"
        if "text-position" not in settings:
            return inherited if inherited.endswith("script") else ""
        position = settings["text-position"].split()[0]
        return "" if position in ("0", "0%") else "subscript" if position.startswith(("sub", "-")) else "superscript"

    def _pieces(self, element: Any, look: str) -> Iterator[Piece]:
        yield look, (element.text or "").replace("\n", " ")
        for child in element.iterchildren("*"):
            yield from self._inline(child, look)
            yield look, (child.tail or "").replace("\n", " ")

    def _inline(self, element: Any, look: str) -> Iterator[Piece]:
        kind, unmarked = tag(element), "hidden" if look == "hidden" else ""
        if kind == "s":
            yield look, " " * _repeats(element, "c")
        elif kind in ("tab", "line-break"):
            yield unmarked, "\t" if kind == "tab" else "\n"
        elif kind == "note" and not unmarked:
            mark = f"[^{element.findtext('{*}note-citation', '')}]"
            self.asides.setdefault("footnotes", []).append(f"{mark}: {' '.join(self.blocks(element))}")
            yield "", mark
        elif kind == "annotation":
            comment = [element.findtext("{*}creator"), " ".join(self.blocks(element))]
            self.asides.setdefault("comments", []).append(": ".join(filter(None, comment)))
        elif kind == "hidden-text":
            yield "hidden" if attribute(element, "is-hidden") == "true" else look, element.text or ""
        elif kind == "frame":
            yield unmarked, self._frame(element)
        elif kind in ("p", "list", "table"):  # in a drawn shape
            yield unmarked, f"\n{visible_line(self._pieces(element, ''), self.left_out)}\n"
        elif kind not in _UNSEEN:
            yield from self._pieces(element, self._look(element, look))

    def _frame(self, frame: Any) -> str:
        if (box := find(frame, "text-box")) is not None:
            return "\n".join(["", *self.blocks(box), ""])
        if (embedded := find(frame, "object")) is None:
            self.left_out["picture" if find(frame, "object-ole") is None else "embedded file"] += 1
            return ""
        part = attribute(embedded, "href").removeprefix("./").rstrip("/") + "/content.xml"
        root = xml(self._archive.read(part)) if part in self._archive.NameToInfo else find(embedded, "math")
        if root is not None and tag(root) == "math":
            return from_mathml(root)
        self.left_out["embedded file"] += 1
        return ""


def _repeats(element: Any, name: str) -> int:
    return min(int(attribute(element, name, "1")), _MOST_REPEATS)


def _label(style: Any, counts: list[int], level: int, item: Any) -> str:
    """Advance `counts` for a list item or a heading, and return its number or bullet."""
    levels = {} if style is None else {int(attribute(form, "level", "1")): form for _, form in children(style)}
    level = max(1, min(level, 10))
    if len(counts) >= level:
        counts[level - 1 :] = [counts[level - 1] + 1]
    counts += [int(attribute(levels.get(at), "start-value", "1")) for at in range(len(counts) + 1, level + 1)]
    counts[-1] = int(attribute(item, "start-value", str(counts[-1])))
    own = levels.get(level)
    if not attribute(own, "num-format"):
        return "" if tag(item) == "h" else "- "
    first = max(1, level + 1 - int(attribute(own, "display-levels", "1")))
    numbers = [label(counts[at - 1], attribute(levels.get(at), "num-format")[:1]) for at in range(first, level + 1)]
    return f"{attribute(own, 'num-prefix')[:50]}{'.'.join(numbers)}{attribute(own, 'num-suffix')[:50]} "
