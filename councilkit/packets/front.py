"""What a packet's front matter holds, as typed values.

People edit packets, so no shape is an error here: a lone value stands for a list of one, a number for its text, and
what is absent is empty. This is read on every edit that an agent makes, which is too often to import pydantic.
"""

import re
from collections.abc import Mapping
from typing import Any

from councilkit.packets.frontmatter import as_list
from councilkit.support.text import split_globs

_RUN = re.compile(r"run [-0-9a-f]+")


class ContextRow:
    """A piece of evidence. One that was added by hand may be only a path."""

    def __init__(self, at: int, row: Any) -> None:
        row = row if isinstance(row, dict) else {"path": row}
        self.at = at  # its place in the list
        self.path = _text(row.get("path"))
        self.recorded = "sha256" in row
        self.sha256 = _text(row.get("sha256")).lower()  # recorded and empty: it was gone when last accepted
        self.lines = _text(row.get("lines"))
        self.lost_lines = "lines" in row and not self.lines  # a range that had changed when last accepted
        self.size = _number(row.get("size"))
        self.outside = bool(row.get("outside"))
        self.asked_by = _texts(row.get("asked_by"))


class QuoteRow:
    def __init__(self, at: int, row: Mapping[str, Any]) -> None:
        self.at = at
        self.path = _text(row.get("path"))  # empty once the quote is no longer watched
        self.text = _text(row.get("text"))


class SeatRow:
    def __init__(self, row: Mapping[str, Any]) -> None:
        self.role = _text(row.get("role"))
        self.model = _text(row.get("model"))
        self.family = _text(row.get("family"))
        self.first = _optional(row.get("first"))
        self.final = _optional(row.get("final"))


class Signoff:
    def __init__(self, at: int, row: Mapping[str, Any]) -> None:
        self.at = at
        self.date = _text(row.get("date"))
        self.by = _text(row.get("by"))
        self.action = _text(row.get("action"))  # accept, reject or object
        self.option = _optional(row.get("option"))
        self.note = _text(row.get("note"))
        # What an approval was of. Recorded where several people must approve.
        self.verdict = _optional(row.get("verdict"))
        self.scope = _texts(row["scope"]) if "scope" in row else None


class Front:
    """An attribute for each key in docs/format.md. `raw` has every key as it was read, people's own too."""

    def __init__(self, raw: dict[str, Any]) -> None:
        self.raw, get = raw, raw.get
        self.status = _text(get("status"))
        self.date = _text(get("date"))  # dates are year-month-day, so they compare as text
        self.run = _text(get("run"))
        self.earlier_runs = _texts(get("earlier_runs"))
        self.title = _text(get("title"))
        self.goal = _text(get("goal"))
        self.topic = _text(get("topic"))
        self.mode = _text(get("mode"))
        self.tier = _text(get("tier"))
        self.options = _texts(get("options"))
        self.current = _text(get("current"))
        self.language = _text(get("language"))
        self.asked = _mapping(get("asked"))  # engine/ writes and checks it
        self.weights = _mapping(_mapping(get("criteria")).get("weights"))

        self.decision = _optional(get("decision"))
        self.vote = _text(get("vote"))
        self.seats = [SeatRow(row) for _, row in _mappings(get("seats"))]
        self.chair = SeatRow(raw["chair"]) if isinstance(get("chair"), dict) else None
        self.calls = _number(get("calls"))
        self.cost_usd = _number(get("cost_usd"))
        self.estimate_usd = _number(get("estimate_usd"))
        self.degraded = _texts(get("degraded"))
        self.needs = _texts(get("needs"))
        self.answers = [(_text(row.get("question")), _text(row.get("answer"))) for _, row in _mappings(get("answers"))]

        self.context = [ContextRow(at, row) for at, row in enumerate(as_list(get("context")))]
        self.quotes = [QuoteRow(at, row) for at, row in _mappings(get("quotes"))]
        self.commit = _text(get("commit"))
        self.renewed_commit = _text(get("renewed_commit"))
        self.revisit = _text(get("revisit"))
        self.revisit_in_days = _number(get("revisit_in_days"))
        self.tripwires = as_list(get("tripwires"))  # only ever shown, so as they were written
        self.scope = _globs(get("scope"))

        self.follows = _link(get("follows"))
        self.follows_run = _text(get("follows")).removeprefix("run ") if _RUN.fullmatch(_text(get("follows"))) else None
        self.supersedes = _link(get("supersedes"))
        self.superseded_by = _link(get("superseded_by"))
        self.superseded_was = _optional(get("superseded_was"))
        self.amends = _link(get("amends"))
        self.amended_by = [link for link in map(_link, as_list(get("amended_by"))) if link]
        self.adr = _link(get("adr"))
        self.adr_sha256 = _text(get("adr_sha256"))

        self.decided_by = _text(get("decided_by"))
        self.decided_on = _text(get("decided_on"))
        self.accepted_option = _optional(get("accepted_option")) or None
        self.signoffs = [Signoff(at, row) for at, row in _mappings(get("signoffs"))]
        self.notes = _texts([row.get("note") if isinstance(row, dict) else row for row in as_list(get("notes"))])


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def _optional(value: Any) -> str | None:
    return None if value is None else str(value)


def _texts(value: Any) -> list[str]:
    return [str(item) for item in as_list(value) if item is not None]


def _number(value: Any) -> float | None:
    return value if isinstance(value, int | float) else None


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _mappings(value: Any) -> list[tuple[int, dict[str, Any]]]:
    return [(at, row) for at, row in enumerate(as_list(value)) if isinstance(row, dict)]


def _globs(value: Any) -> list[str]:
    if isinstance(value, str):
        return split_globs(value)
    return [str(glob) for glob in as_list(value) if glob and isinstance(glob, str | int)]


def _link(value: Any) -> str | None:
    """A path from the repository's root. A run is in one person's history, so it is no link."""
    target = str(value or "")
    return None if not target or _RUN.fullmatch(target) else target.replace("\\", "/").removeprefix("./")
