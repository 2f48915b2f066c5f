"""Markdown to HTML that can neither run nor load anything: raw HTML, links and images stay as they were typed."""

import re
from functools import cache
from typing import Any

from markdown_it import MarkdownIt

from councilkit.debate.replies import read_ballot, read_verdict, split_reply
from councilkit.packets.markdown import block
from councilkit.support.text import plain


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 40}).enable("table")
    return parser.disable(["link", "image", "reference", "autolink"])


def page_html(markdown: str) -> str:
    parser = _parser()
    tokens = parser.parse(markdown)
    for token in tokens:
        if style := token.attrs.pop("style", None):  # a column's alignment; the page's policy allows no inline style
            token.attrSet("class", str(style).replace("text-align:", "align-"))
    return plain(parser.renderer.render(tokens, parser.options, {}))


def model_html(text: str) -> str:
    """As the packet will have it, so that a heading of the model's cannot pass for one of ours."""
    return page_html(block(text))


def sections(summary: str) -> list[dict[str, str]]:
    """The parts of a packet under its second-level headings."""
    _, *parts = re.split(r"(?m)^## +(.+)$", summary)
    return [
        {"title": title.strip(), "html": page_html(text)} for title, text in zip(parts[::2], parts[1::2], strict=True)
    ]


def reply(text: str) -> dict[str, Any]:
    """A finished reply for the live view: its prose, and its choice in place of the JSON that states it."""
    prose, data = split_reply(text)
    if ballot := read_ballot(data, ranked="ranking" in data):
        return {"html": model_html(prose), "vote": ballot.option}
    if "tldr" in data and (verdict := read_verdict(data, must_decide=False)):
        return {"html": model_html(f"{verdict.tldr}\n\n{verdict.recommendation}"), "vote": verdict.decision}
    return {"html": model_html(prose if prose and "scores" in data else text), "vote": None}
