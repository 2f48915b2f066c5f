"""What a web page says, as Markdown: its headings, lists, tables and links, without its markup or its scripts."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup, UnusualUsageWarning
from lxml import etree
from markdownify import MarkdownConverter

from councilkit.briefing.documents import Reading
from councilkit.briefing.documents.equations import from_mathml
from councilkit.briefing.documents.layout import Cell, marked, table
from councilkit.briefing.limits import MAX_HTML_TAGS
from councilkit.support.errors import TooLarge

_NOT_SHOWN = ["script", "style", "template", "noscript", "meta", "link"]
_NOT_TEXT = {"img": "picture", "svg": "picture", "canvas": "picture", "video": "video", "audio": "recording"}
_NOT_TEXT |= {"iframe": "frame", "object": "embedded file", "embed": "embedded file"}
_HIDING = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_STYLES = {"line-through": "del", "vertical-align:super": "sup", "vertical-align:sub": "sub"}


def read(text: str, name: str) -> Reading:
    if text.count("<") > MAX_HTML_TAGS:
        raise TooLarge(f"{name} has more than the limit of {MAX_HTML_TAGS:,} tags.")
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):  # XHTML, or a body that is one address
        page = BeautifulSoup(text, "lxml")
    left_out: Counter[str] = Counter()
    by_class = _class_styles(page)
    for tag in page.find_all(True):
        if tag.decomposed:
            continue
        style = ";".join(
            [*(by_class.get(name, "") for name in tag.get_attribute_list("class")), str(tag.get("style", ""))]
        )
        if tag.name == "math":
            tag.replace_with(from_mathml(etree.fromstring(str(tag), etree.HTMLParser()).find(".//math")))
            tag.decompose()
        elif tag.name in _NOT_SHOWN:
            left_out["script"] += tag.name == "script" and bool(tag.string)
            tag.decompose()
        elif tag.name not in ("html", "body") and (tag.has_attr("hidden") or _HIDING.search(style)):
            left_out["hidden passage"] += bool(tag.get_text(strip=True))
            tag.decompose()
        elif tag.name in ("input", "select"):
            tag.insert_before(_field(tag))
            tag.decompose()
        elif tag.name in _NOT_TEXT:
            left_out[_NOT_TEXT[tag.name]] += 1
            if caption := str(tag.get("alt", "")).strip():
                tag.insert_before(f"[picture: {caption}]")
            tag.decompose()
        elif wrapper := next((to for rule, to in _STYLES.items() if rule in "".join(style.lower().split())), None):
            if tag.name in ("span", "font"):
                tag.name = wrapper
            elif wrapper == "del" and not tag.find(["td", "th", "li"]):
                struck = page.new_tag("del")
                struck.extend(tag)
                tag.append(struck)
            elif wrapper == "del":
                for part in tag.find_all(["td", "th", "li"]):
                    part["style"] = f"{part.get('style', '')};line-through"
    converter = _Converter(heading_style="atx", bullets="-", escape_asterisks=False, escape_underscores=False)
    markdown = re.sub(r"\n{3,}", "\n\n", re.sub(r"(?<![ \t])[ \t]++\n", "\n", converter.convert_soup(page)))
    return Reading(markdown.strip(), left_out)


def _class_styles(page: BeautifulSoup) -> dict[str, str]:
    """The page's CSS for each selector that is one class. Rules under `@media` are left out: they may not apply."""
    styles: dict[str, str] = {}
    for sheet in page.find_all("style", media=False):
        depth, before = 0, ""
        for text, brace in re.findall(r"([^{}]*+)([{}]|\Z)", re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", str(sheet.string))):
            for selector in before.split(",") if brace == "}" and depth == 1 else ():
                if name := re.fullmatch(r"\s*\.([\w-]+)\s*", selector):
                    styles[name[1]] = f"{styles.get(name[1], '')[:2000]};{text}"
            depth, before = depth + (1 if brace == "{" else -1), text if brace == "{" else ""
    return styles


def _field(tag: Any) -> str:
    """What a form's field shows."""
    if tag.name == "select":
        chosen = tag.find_all("option", selected=True) or tag.find_all("option", limit=1)
        return f"[{', '.join(option.get_text(strip=True) for option in chosen)}]"
    kind = str(tag.get("type", "")).lower()
    if kind in ("checkbox", "radio"):
        return "[x] " if tag.has_attr("checked") else "[ ] "
    return f"[{tag['value']}]" if tag.get("value") and kind not in ("hidden", "password") else ""


class _Converter(MarkdownConverter):
    def convert_title(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{text}\n\n"

    def convert_sup(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return marked("superscript", text)

    def convert_sub(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return marked("subscript", text)

    def convert_del(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return marked("struck", text)

    convert_s = convert_strike = convert_del

    def convert_a(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """Keep only a full address. A relative one tells a seat nothing, and a page has hundreds."""
        address = str(el.get("href", ""))
        outside = address.startswith(("http://", "https://")) and text.strip() not in ("", address)
        return f"[{text}]({address})" if outside and "\n" not in text else text

    def convert_td(self, el: Any, text: str, parent_tags: set[str]) -> str:
        el.cell_text = text
        return text

    convert_th = convert_td

    def convert_tr(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return f"{text}\n"

    def convert_table(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """Write a table with merged cells repeated. The library would shift the values that follow one."""
        rows = [
            [
                Cell(vars(cell).get("cell_text", ""), _span(cell, "colspan"), _span(cell, "rowspan"))
                for cell in _own(row, ("td", "th"))
            ]
            for row in _own(el, ("tr",))
        ]
        if not any(rows):
            return text
        caption = el.find("caption", recursive=False)
        return "\n".join(["\n", *([caption.get_text(" ", strip=True)] if caption else []), *table(rows), "\n"])


def _own(parent: Any, names: tuple[str, ...]) -> Iterator[Any]:
    """A table's own rows or cells: also those inside a wrapper, but not those of a table within."""
    for child in parent.find_all(True, recursive=False):
        if child.name in names:
            yield child
        elif child.name != "table":
            yield from _own(child, names)


def _span(cell: Any, attribute: str) -> int:
    number = re.match(r"\s*([1-9]\d{0,2})", str(cell.get(attribute, "")))
    return int(number[1]) if number else 1
