"""A packet's body, by its headings."""

from collections import Counter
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
    found, start = [Section(0, "", "")], 0
    for token, following in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            found[-1].text = "".join(lines[start : token.map[0]])
            found.append(Section(int(token.tag[1]), following.content, ""))
            start = token.map[1]
    found[-1].text = "".join(lines[start:])
    return found


def text_under(parts: list[Section], title: str) -> str:
    return next((part.text for part in parts if part.title.split() == title.split()), "")


def joined(parts: list[Section]) -> str:
    """The sections as one text. A heading that repeats gets a number, so that each can be linked to."""
    seen, text = Counter[str](), []
    for part in parts:
        seen[part.title] += 1
        title = part.title if seen[part.title] == 1 else f"{part.title} ({seen[part.title]})"
        while title != part.title and seen[title]:
            seen[part.title] += 1
            title = f"{part.title} ({seen[part.title]})"
        seen[title] = seen[title] or 1
        text.append(str(Section(part.level, title, part.text.rstrip("\n") + ("\n\n" if part.text.strip() else ""))))
        text[-1] += "\n" if part.level and not part.text.strip() else ""
    return "".join(text).rstrip("\n") + "\n"
