"""A review of a change against the decisions that govern it.

The change is untrusted. The decisions are read from the base, and the repository's role files are not read at all.
"""

import re
from dataclasses import dataclass, replace
from mimetypes import guess_type
from pathlib import Path
from urllib.parse import quote

from councilkit.briefing.diff import renamed_files, take_diff
from councilkit.debate.prompts import render
from councilkit.decisions.adr_folders import NUMBERED
from councilkit.decisions.change import Change
from councilkit.decisions.decision import Decision
from councilkit.decisions.decisions import Decisions
from councilkit.model.request import Request
from councilkit.model.source import Source
from councilkit.packets.packet import Packet
from councilkit.planning.config import Settings
from councilkit.support.text import count, one_line, plain, text_hash

MEMBERS = ("architect", "skeptic", "operator")


@dataclass
class Governed:
    base: str  # the merge base
    changed: int
    files: list[str]  # those of the change that a decision governs
    decisions: list[Source]
    superseded: dict[str, str]  # the decisions that the change replaces, each with its successor
    edited: list[str]  # those that it changes or removes in any other way
    unreadable: list[str]  # why a packet on the base, or a governed file, cannot be read


def governed(cwd: Path, ref: str) -> Governed:
    decisions = Decisions(cwd)
    change = Change(decisions, ref)
    standing, problems = decisions.every(ref)
    now, touched = {one.name: one for one in (*change.packets, *change.adrs)}, set(change.files)
    records = now.keys() | {name for one in standing for name in (one.path, one.source.link("adr"))}
    code = [name for name in change.files if name not in records]
    result = Governed(change.base, len(change.files), [], [], {}, [], list(problems.values()))
    moved, stood = (
        renamed_files(decisions.library.root, change.base),
        [one for one in standing if one.status == "accepted"],
    )
    known = {name for one in stood for name in (one.path, one.source.link("adr"))}
    newly = [now[name] for name in sorted(touched & now.keys() - known) if now[name].status == "accepted"]
    for decision in stood:
        if own := [name for name in (decision.path, decision.source.link("adr")) if name and name in touched]:
            if successor := next(filter(None, (_successor(now.get(name), newly) for name in own)), None):
                result.superseded[decision.path] = successor
                continue
            result.edited += own
        if files := decision.governed(code):
            files = sorted({*files, *(moved[name] for name in files if name in moved)})
            result.files = sorted({*result.files, *files})
            result.decisions.append(_source(decision, files))
    if result.files:
        hidden = take_diff(change.base, decisions.library.root, result.files).binary
        result.unreadable += [
            f"{name} cannot be read as text, so no seat saw its change." for name in hidden if not _is_media(name)
        ]
    return result


def _is_media(name: str) -> bool:
    """A picture or a font is rightly binary. Code with one odd byte in it must not pass for one."""
    return (guess_type(name)[0] or "").startswith(
        ("image/", "audio/", "video/", "font/", "application/pdf")
    ) and not name.endswith((".ts", ".mts", ".svg"))


def _successor(old: Packet | None, newly_accepted: list[Packet]) -> str | None:
    """Properly: the old record says that it is superseded, and one of the two names the other in saying so."""
    if old is None or old.status != "superseded":
        return None

    def names(one: Packet, other: Packet) -> bool:
        said = " ".join(re.findall(r"(?im)super[sc]ede[sd].*", one.text))
        file = other.name.rpartition("/")[2]
        number = NUMBERED.match(file)
        by_number = number and re.search(rf"(?i)ede[sd](?: by)?\W+(?:adr\W*)?0*{int(number[2])}\b", said)
        return file in said or quote(file) in said or bool(by_number)

    return next((new.name for new in newly_accepted if names(old, new) or names(new, old)), None)


def _source(decision: Decision, files: list[str]) -> Source:
    text = decision.source.without_models(decision.text)
    text = plain(render("governing", option=decision.source.front.get("accepted_option"), text=text))
    shown = ", ".join(files) if len(files) <= 5 else f"{count(len(files), 'file')} of the change"
    return Source(name=decision.path, kind="governing", text=text, sha256=text_hash(text), remark=one_line(shown, 400))


def as_review(request: Request, settings: Settings) -> tuple[Request, Settings, Governed]:
    """One round of a small, cheap line-up. A default tier that keeps the code off hosted models stands."""
    assert request.review_base is not None
    found, usual = governed(request.cwd, request.review_base), settings.defaults
    kept = {name: usual[name] for name in ("max_cost",) if name in usual}
    kept |= {"tier": usual["tier"]} if usual.get("tier") in ("local", "relay") else {}
    kept |= {"assign": usual["assign"]} if "assign" in usual else {}
    request = replace(
        request,
        topic=render("audit-question"),
        git_ref=found.base,
        mode="panel",
        members=request.members or MEMBERS,
        tier=request.tier or (None if "tier" in kept else "cheap"),
        no_prior=True,
    )
    return request, replace(settings, defaults=kept, repository=replace(settings.repository, roles=None)), found
