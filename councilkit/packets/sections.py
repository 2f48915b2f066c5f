"""A packet's body, by its headings."""

from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt


@dataclass
class Section:
    level: int  # 0 for what stands before the first heading
    title: str
    text: str  # up to the next heading of any level

    def __str__(self) -> str:
        return f"{'#' * self.level} {self.title}\n{self.text}" if self.level else self.text


def sections(body: str) -> list[Section]:
    lines = [f"{line}\n" for line in body.removesuffix("\n").split("\n")]
    tokens = MarkdownIt("commonmark").disable(["inline", "lheading"]).parse(body)
    parts, start = [Section(0, "", "")], 0
    for token, following in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            parts[-1].text = "".join(lines[start : token.map[0]])
            parts.append(Section(int(token.tag[1]), following.content, ""))
            start = token.map[1]
    parts[-1].text = "".join(lines[start:])
    return parts


def text_under(parts: list[Section], title: str) -> str:
    return next((part.text for part in parts if part.title.split() == title.split()), "")


def joined(parts: list[Section]) -> str:
    """The sections as one text. A heading that repeats gets a number, so that each can be linked to."""
    seen, text = dict[str, int](), []
    for part in parts:
        title = part.title
        while title in seen:
            seen[part.title] += 1
            title = f"{part.title} ({seen[part.title]})"
        seen[title] = 1
        gap = "\n\n" if part.text.strip() else "\n" if part.level else ""
        text.append(str(Section(part.level, title, part.text.rstrip("\n") + gap)))
    return "".join(text).rstrip("\n") + "\n"
