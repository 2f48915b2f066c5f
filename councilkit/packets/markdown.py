"""Text stays text. A model's Markdown is parsed and written out again from a short list of harmless parts.

Paragraphs, emphasis, lists, quotes, tables and code survive. Headings become bold lines; HTML, links and images
become the characters that they were typed as; an address becomes code; and every fence is closed.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine, table
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from councilkit.support.text import one_line, plain

# What a renderer would turn into a link by itself.
_ADDRESS = re.compile(
    r"""(
        (?: (?:https?|ftp):// | www\. | (?<![\w+.-]) [a-z][a-z0-9+.-]{1,20}+:// | (?<![^\W_]) // )
        [^\s`<>]* [^\s`<>.,:;!?'"()\[\]{}*_~|\0]
      | (?<![\w.+-]) [\w.+-]++ @ [\w-]++ (?:\.[\w-]++)+
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# Where a backslash keeps a line from opening a block: after a list's number, or before a marker, a rule or a table.
_OPENS_BLOCK = re.compile(r"\d{1,9}(?=[.)](?:\s|$))|(?=[#>=|:]|~~~|--|[-+*](?:\s|$)|[-*_\s]+$|-\s*[|:])")
_DRAWN = ("mermaid", "math", "geojson", "topojson", "stl", "plantuml")  # fences that sites draw, not show
_ALIGNMENTS = {"text-align:left": ":--", "text-align:center": ":-:", "text-align:right": "--:"}
_MAX_DEPTH = 20
_MAX_COLUMNS = 24
_ESCAPE = "\0"  # stands for a backslash of ours, until the text's own have been escaped; `plain` text has none


class Safe(str):
    """Markdown that needs no more escaping."""


def block(text: str) -> Safe:
    text = re.sub("[\u2028\u2029]", "\n", plain(text)).strip("\n")
    tokens = _parser().parse(text + "\n")
    if any(token.level >= _MAX_DEPTH for token in tokens):  # the parser drops whatever is nested too deep
        return Safe(_fence(text + "\n", ""))
    return Safe(_blocks(SyntaxTreeNode(tokens).children))


def inline(text: str) -> Safe:
    """Prose on one line, keeping its emphasis and code."""
    return Safe(_spans(_parser().parseInline(one_line(text))[0].children or ()))


def literal(text: str) -> Safe:
    """A name or a question, in which an asterisk is an asterisk and a backslash a backslash."""
    tokens = _parser(escapes=False).parseInline(one_line(text))[0].children
    return Safe(_spans(tokens or (), emphasis=False))


def code(text: str) -> Safe:
    text = re.sub("[\n\u2028\u2029]", " ", plain(text))
    ticks = "`" * (_most_backticks(text) + 1)
    pad = " " if text.strip() and (text[0] in "` " or text[-1] in "` ") else ""
    return Safe(f"{ticks}{pad}{text}{pad}{ticks}" if text else "")


def cell(text: str) -> Safe:
    return Safe((text if isinstance(text, Safe) else literal(text)).replace("|", "\\|"))


@cache
def _parser(*, escapes: bool = True) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _MAX_DEPTH + 5}).enable("table")
    parser.block.ruler.at("table", _read_table, {"alt": ["paragraph", "reference"]})
    parser.disable(["link", "image", "reference", "autolink", "entity", "emphasis", "lheading", "text_join"])
    return parser if escapes else parser.disable("escape")


def _read_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The library's rule, which fills every row to the header's width and drops the cells beyond it."""
    if start + 1 < end and getLine(state, start + 1).count("|") > _MAX_COLUMNS + 1:
        return False
    first = len(state.tokens)
    found = table(state, start, end, silent)
    written: list[str] = []
    boxes: list[Token] = []
    for token in state.tokens[first:]:
        if token.type == "tr_open" and token.map:
            written, boxes = escapedSplit(getLine(state, token.map[0]).strip().removeprefix("|")), []
        elif token.type == "inline":
            boxes.append(token)
        elif token.type == "tr_close" and "".join(written[len(boxes) :]).strip():
            boxes[-1].content = "|".join(written[len(boxes) - 1 :]).strip(" |")
    return found


def _blocks(nodes: Sequence[SyntaxTreeNode], gap: str = "\n\n") -> str:
    return gap.join(filter(None, map(_block, nodes)))


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "paragraph":
            return _content(node)
        case "heading":
            title = _content(node)
            return f"**{title}**" if title and "*" not in title else title
        case "fence" | "code_block":
            return _fence(node.content, node.info if node.type == "fence" else "")
        case "blockquote":
            return "\n".join(f"> {line}" if line else ">" for line in _blocks(node.children).split("\n"))
        case "bullet_list" | "ordered_list":
            paragraphs = [child for item in node.children for child in item.children if child.type == "paragraph"]
            tight = all(paragraph.hidden for paragraph in paragraphs)
            return ("\n" if tight else "\n\n").join(_items(node, tight))
        case "table":
            return _table(node)
        case _:
            return "___"  # a rule that nothing can take for front matter or for a heading's underline


def _items(node: SyntaxTreeNode, tight: bool) -> Iterator[str]:
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        marker = "- " if node.type == "bullet_list" else f"{min(number, 999_999_999)}. "
        gap = "\n" if tight and _is_line_and_sublist(item) else "\n\n"
        first, *rest = _blocks(item.children, gap).split("\n")
        if first.startswith(" ") or first == "___":  # these would change what the marker means
            first, rest = "", ["", first, *rest]
        indented = (" " * len(marker) + line if line else "" for line in rest)
        yield "\n".join([marker + (first or "&nbsp;"), *indented])


def _is_line_and_sublist(item: SyntaxTreeNode) -> bool:
    """Only such a list may follow a paragraph with no blank line; one that starts from 2 would join the paragraph."""
    kinds = [child.type for child in item.children]
    if kinds not in (["paragraph", "bullet_list"], ["paragraph", "ordered_list"]):
        return False
    return item.children[1].attrs.get("start", 1) == 1


def _table(node: SyntaxTreeNode) -> str:
    header, *body = (row.children for part in node.children for row in part.children)
    rows: list[list[str]] = [[cell(Safe(_content(box))) for box in row] for row in (header, *body)]
    rows.insert(1, [_ALIGNMENTS.get(str(box.attrs.get("style")), "---") for box in header])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _fence(content: str, info: str) -> str:
    language, _, label = info.strip().partition(" ")
    if not re.fullmatch(r"[\w+#-]{1,20}", language) or language.lower() in _DRAWN:
        language, label = "", info.strip()
    if label:  # a renderer would show none of it
        content = f"{label}\n{content}"
    ticks = "`" * max(_most_backticks(content) + 1, 3)
    lines = [ticks + language, *content.removesuffix("\n").split("\n"), ticks]
    # Renderers take the indent off again. It keeps tools that read line by line from seeing a heading or a conflict.
    indent = " " if any(line.startswith(("#", "---", "===", "<<<<<<<", ">>>>>>>")) for line in lines) else ""
    return "\n".join(indent + line if line else "" for line in lines)


def _most_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _content(node: SyntaxTreeNode) -> str:
    token = node.children[0].token
    return _spans((token.children or ()) if token else ())


def _spans(tokens: Sequence[Token], *, emphasis: bool = True) -> str:
    """Code is the only part that is not escaped, so its backticks must be the only ones that can pair."""
    lines: list[str] = []
    parts: list[str] = []  # of the line so far
    text: list[str] = []  # since the last code or line break
    for token in tokens:
        if token.type in ("text", "text_special"):
            # An escaped mark of emphasis stays escaped; all else is escaped by our own rules.
            stays_escaped = token.type == "text_special" and token.content in ("*", "_", "~")
            text.append(_ESCAPE + token.content if stays_escaped else token.content)
            continue
        parts += _prose("".join(text), emphasis)
        text = []
        if token.type == "code_inline":
            parts.append(code(token.content))
        else:
            line, parts = _line(parts), []
            lines.append(f"{line}  " if line and token.type == "hardbreak" else line)
    lines.append(_line([*parts, *_prose("".join(text), emphasis)]))
    return "\n".join(filter(None, lines)).rstrip()


def _prose(text: str, emphasis: bool) -> list[str]:
    parts = enumerate(_ADDRESS.split(text))
    return [code(part.replace(_ESCAPE, "")) if at % 2 else _escape(part, emphasis) for at, part in parts]


def _line(parts: list[str]) -> str:
    spaced, previous = [], ""
    for part in filter(None, parts):
        spaced.append(" " + part if isinstance(part, Safe) and previous.endswith("`") else part)  # or the ticks join
        previous = part
    line = "".join(spaced).strip()
    opening = _OPENS_BLOCK.match(line)
    return f"{line[: opening.end()]}\\{line[opening.end() :]}" if opening else line


def _escape(text: str, emphasis: bool) -> str:
    text = re.sub(r"\\(?![A-Za-z0-9])|[`\[]", r"\\\g<0>", text)
    text = re.sub(r"(?<=\S)@(?=\S)", _ESCAPE + "@", text)  # some renderers link more than `_ADDRESS` takes
    text = re.sub(r"&(?=#?\w+;)", "&amp;", text)
    text = re.sub(r"<(?!=? )", "&lt;", text)
    if not emphasis:
        text = re.sub(r"\*|~|(?<![^\W_])_|_(?![^\W_])|(?<=\s)#(?=#*+$)", _ESCAPE + r"\g<0>", text)
    return text.replace(_ESCAPE, "\\")
