"""A review of a change against the decisions that govern it.

The change is untrusted. The decisions are read from the base, and the repository's role files are not read at all.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from councilkit.debate.prompts import render
from councilkit.engine.change import Change
from councilkit.engine.decisions import Decisions
from councilkit.model.request import Request
from councilkit.model.source import Source
from councilkit.packets.decision import Decision
from councilkit.packets.library import Packet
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
    unreadable: list[str]  # why a packet on the base cannot be read


def governed(cwd: Path, ref: str) -> Governed:
    decisions = Decisions(cwd)
    change = Change(decisions, ref)
    standing, problems = decisions.every(ref)
    now, touched = {one.name: one for one in (*change.packets, *change.adrs)}, set(change.files)
    records = now.keys() | {name for one in standing for name in (one.path, one.source.link("adr"))}
    code = [name for name in change.files if name not in records]
    result = Governed(change.base, len(change.files), [], [], {}, [], list(problems.values()))
    for decision in (one for one in standing if one.status == "accepted"):
        if decision.path in touched:
            if successor := _successor(decision, now, touched):
                result.superseded[decision.path] = successor
                continue
            result.edited.append(decision.path)
        if files := decision.governed(code):
            result.files = sorted({*result.files, *files})
            result.decisions.append(_source(decision, files))
    return result


def _successor(decision: Decision, now: dict[str, Packet], touched: set[str]) -> str | None:
    """Properly: the old record says that it is superseded, and the change brings an accepted one that is linked."""
    old = now.get(decision.path)
    if old is None or old.status != "superseded":
        return None

    def names(one: Packet, other: Packet) -> bool:
        file = other.name.rpartition("/")[2]
        number = re.match(r"(?i)(?:adr[-_]?)?0*(\d+)", file)
        by_number = number and re.search(rf"(?i)super[sc]ede[sd](?: by)?\W+(?:adr\W*)?0*{number[1]}\b", one.text)
        return file in one.text or quote(file) in one.text or bool(by_number)

    new = (now[name] for name in sorted(touched & now.keys()) if now[name].status == "accepted")
    return next((one.name for one in new if names(old, one) or one.link("supersedes") == old.name), None)


def _source(decision: Decision, files: list[str]) -> Source:
    text = decision.text
    for seat in decision.source.rows("seats"):  # no prompt names the model behind a view
        text = text.replace(f" ({seat.get('model')})", "") if isinstance(seat, dict) else text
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
