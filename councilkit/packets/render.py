"""Record -> Markdown, through the templates in `prompts/packets`."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from textwrap import shorten
from typing import Any, TypeVar
from urllib.parse import quote

from jinja2 import Environment

from councilkit.model.modes import MODES
from councilkit.model.record import Record
from councilkit.packets import frontmatter
from councilkit.packets.markdown import Safe, block, cell, code, inline, literal, verbatim
from councilkit.packets.sections import joined, sections
from councilkit.support.jsonable import jsonable, without_defaults
from councilkit.support.templates import environment
from councilkit.support.text import count, one_line, plain, tallied, usd

Data = TypeVar("Data")
LONG_TITLE = 80
LONG_RECOMMENDATION = 4000  # characters: with the rest, about two pages
# The record's fields that the front matter has, in their order. Those in the middle are left out when they are empty.
_FIRST = ["format", "status", "date", "goal", "topic", "mode", "tier", "decision", "vote", "seats", "chair"]
_FIRST += ["calls", "cost_usd", "estimate_usd", "degraded", "context"]
_IF_SET = ["options", "current", "language", "needs", "criteria", "answers", "relay", "scope", "quotes", "commit"]
_IF_SET += ["run", "asked", "follows", "supersedes", "amends"]
_LAST = ["revisit", "tripwires"]


@cache
def _templates() -> Environment:
    """The templates, set to escape whatever they print unless a filter has made it safe."""
    pages = environment("packets").overlay(
        finalize=lambda value: value if isinstance(value, Safe | int) else literal(str(value))
    )
    pages.filters |= {
        "block": block,
        "inline": inline,
        "cell": cell,
        "verbatim": verbatim,
        "code": lambda text: code(one_line(text)),
        "clip": one_line,
        "sentence": lambda text: f"{text}." if text[-1:].isascii() and text[-1:].isalnum() else text,
        "usd": usd,
        "count": count,
        "tallied": tallied,
        "role": role_title,
        "link": _link,
        "address": _address,
        "figure": lambda number: f"{round(number, 2):g}",
    }
    return pages


def role_title(role: str) -> str:
    return role.replace("-", " ").capitalize()


def _link(text: str, top: str | None, path: str | None, lines: str = "") -> Safe:
    """A link to a file in the repository. `top` is the relative path from the packet to the root."""
    if top is None or not path:
        return code(one_line(text))
    anchor = "#" + "-".join(f"L{number}" for number in lines.split("-")) if re.fullmatch(r"[\d-]+", lines) else ""
    return Safe(f"[{code(one_line(text).replace(']', ' '))}]({top}{quote(path)}{anchor})")


def relative_link(source: Path, target: Path) -> Safe:
    """The address of one file, for a link in another."""
    return Safe(quote(Path(os.path.relpath(target, source.parent)).as_posix()))


def _address(url: str) -> Safe:
    """A web address as a link whose text is the address; anything else as code."""
    is_web = re.match(r"https?://[\w.-]", url)
    return Safe(f"<{quote(url, safe=':/?#=&%+,;@~')}>") if is_web else code(one_line(url))


def title(record: Record) -> str:
    """The question; or, if that is too long for a heading, the chair's title or the question's start."""
    text = one_line(record.topic)
    if len(text) > LONG_TITLE:
        shorter = shorten(text, LONG_TITLE, placeholder="…", break_on_hyphens=False)
        start = shorter if len(shorter) > 20 else one_line(text, LONG_TITLE)  # some scripts have no spaces to cut at
        text = (record.verdict and record.verdict.title) or start
    return text.rstrip(".,;:!。，；：！") or text


def load_templates() -> None:
    """Compile a packet's templates ahead of `render`, for a caller that has time to spare. That is most of its work."""
    for name in ("packet", "appendix"):
        _templates().get_template(f"{name}.j2")


def page(template: str, /, **values: Any) -> str:
    return _templates().get_template(f"{template}.j2").render(**values).strip() + "\n"


def scrubbed(record: Data, mask: Callable[[str], str]) -> Data:
    """A record, or other data for a packet, with no secret and no home path in any of its text."""
    home = str(Path.home())
    at_home = re.compile(rf"(?<![\w.-]){re.escape(home)}(?![\w-])") if len(home) > 1 else None

    @cache
    def clean(text: str) -> str:
        return mask(plain(at_home.sub("~", text) if at_home else text))

    def walk(value: Any) -> Any:
        if isinstance(value, str):
            return clean(value)
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{item.name: walk(getattr(value, item.name)) for item in fields(value)})
        if isinstance(value, Mapping):
            return {walk(key): walk(item) for key, item in value.items()}
        return tuple(map(walk, value)) if isinstance(value, tuple) else value

    result: Data = walk(record)
    return result


def render(record: Record, top: str | None = None) -> str:
    """The packet's text. `top` is the relative path from it to the repository's root; without it nothing is linked."""
    opening = record.recommendation
    if record.chair and len(opening) > LONG_RECOMMENDATION:
        opening = opening[:LONG_RECOMMENDATION].rpartition("\n\n")[0] or opening[:LONG_RECOMMENDATION]
    voted = [heard for heard in record.rounds if heard.voted]
    values = {"r": record, "mode": MODES[record.mode], "opening": opening, "voted": voted, "top": top}
    values |= {"title": title(record), "continued": record.rounds[0].phase == "before the answers"}
    body = joined(sections(f"{page('packet', **values)}\n{page('appendix', **values)}"))
    return f"---\n{frontmatter.dump(front_matter(record))}---\n{body}"


def front_matter(record: Record) -> dict[str, Any]:
    data = {key: jsonable(getattr(record, key)) for key in (*_FIRST, *_IF_SET, *_LAST)}
    data["quotes"] = [{"path": quote.path, "text": quote.text} for quote in record.quotes if quote.path]
    data |= {"asked": without_defaults(record.asked), "date": record.date, "revisit": record.revisit}  # dates unquoted
    return {key: value for key, value in data.items() if value or key not in _IF_SET}
