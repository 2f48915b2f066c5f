"""Text stays text. A model's Markdown is parsed and written out again from a short list of harmless parts.

Paragraphs, emphasis, lists, quotes, tables and code survive. Headings become bold lines; HTML, links and images
become the characters that they were typed as; an address or a formula becomes code; and every fence is closed.
The result follows markdownlint's default style wherever that changes no meaning.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine, table
from markdown_it.rules_inline import StateInline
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
# A price is no formula: the dollar signs touch what they enclose, and no digit follows the second.
_FORMULA = re.compile(
    r"""\$\$ [^$`]{1,2000}+ \$\$ | \$ (?!\s) [^$`\n]{1,300}+ (?<![\s\\*_(/-]) \$ (?!\d)
      | \\\( [^`]{1,300}? \\\) | \\\[ (?![\w ,.-]+(?<!\s)\\\]) [^`]{1,2000}? \\\]""",
    re.VERBOSE,
)
_DISPLAYED = {"$$": "$$", "\\[": "\\]"}  # the lines that open and close a formula set apart
_CODE_SPAN = r"\\.|(?P<ticks>`++).*?(?<!`)(?P=ticks)(?!`)"
_UNDERSCORES = re.compile(
    rf"{_CODE_SPAN}|(?<![\w*])(?P<marks>__?)(?![\s_*])(?P<words>[^*]{{1,500}}?)(?<![\s_\\])(?P=marks)(?![\w*])"
)
_TABS_MATTER = ("text", "make", "makefile", "mk", "tsv", "diff", "patch")
_RECIPE_OR_COLUMNS = re.compile(r"(?m)^[^\s:]++:.*\n\t|\S\t")
_DRAWN = ("mermaid", "math", "geojson", "topojson", "stl", "plantuml")  # fences that sites draw, not show
_ALIGNMENTS = {"text-align:left": ":--", "text-align:center": ":-:", "text-align:right": "--:"}
_MAX_DEPTH = 20
_MAX_COLUMNS = 24
_ESCAPE = "\0"  # stands for a backslash of ours, until the text's own have been escaped; `plain` text has none


class Safe(str):
    """Markdown that needs no more escaping."""


def block(text: str) -> Safe:
    """Prose of several paragraphs, with its lists, quotes, tables and code."""
    text = re.sub("[\u2028\u2029]", "\n", plain(text)).strip("\n")
    tokens = _parser().parse(text + "\n")
    if any(token.level >= _MAX_DEPTH for token in tokens):  # the parser drops whatever is nested too deep
        return Safe(_fence(text + "\n", ""))
    *parts, last = _blocks(SyntaxTreeNode(tokens).children) or [""]
    return Safe("\n\n".join([*(_punctuated(part, ":") for part in parts), _punctuated(last, ".")]))


def _punctuated(part: str, end: str) -> str:
    """Add `end` to a line that is all emphasis, so that it does not pass for a heading."""
    line = re.fullmatch(r"(\*\*?)([^*\n]*[^*\s.,;:!?。，；：！？])\1", part)
    return f"{line[1]}{line[2]}{end}{line[1]}" if line else part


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


def verbatim(text: str, language: str) -> Safe:
    """A block of code, to be copied as it is. Unlike `block`, it changes no tab and no prompt."""
    # A comment is not indented: a script that is copied from the raw file must still run.
    return Safe(_fenced(plain(text).strip("\n"), language, ("##", "---", "===", "<<<<<<<", ">")))


@cache
def _parser(*, escapes: bool = True) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _MAX_DEPTH + 5}).enable("table")
    parser.block.ruler.at("table", _read_table, {"alt": ["paragraph", "reference"]})
    parser.disable(["link", "image", "reference", "autolink", "entity", "emphasis", "lheading", "text_join"])
    if not escapes:
        return parser.disable("escape")
    parser.inline.ruler.before("escape", "formula", _read_formula)
    parser.block.ruler.before("fence", "formula", _read_displayed, {"alt": ["paragraph"]})
    return parser


def _read_formula(state: StateInline, silent: bool) -> bool:
    """Read an inline formula as code, if Markdown or our escaping would change one of its characters."""
    formula = _FORMULA.match(state.src, state.pos, state.posMax)
    if not formula or not re.search(r"[\\<\[&*]|(?<![^\W_])_|_(?![^\W_])", formula[0]):
        return False
    if not silent:
        state.push("code_inline", "code", 0).content = formula[0]
    state.pos = formula.end()
    return True


def _read_displayed(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a displayed formula as a fence: its lines may begin with `-` or `+`, and are no list."""
    closer = _DISPLAYED.get(getLine(state, start).strip())
    if not closer:
        return False
    for last in range(start + 1, min(end, start + 60)):
        if state.isEmpty(last) or state.sCount[last] < state.blkIndent:
            break
        if getLine(state, last).strip() == closer:
            if not silent:
                token = state.push("fence", "code", 0)
                token.info, token.content = "latex", state.getLines(start, last + 1, state.sCount[start], True)
                state.line = last + 1
            return True
    return False


def _read_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The library's rule for tables, but cells beyond the header's width join the last one and are not dropped."""
    if start + 1 < end and getLine(state, start + 1).count("|") > _MAX_COLUMNS + 1:
        return False
    first = len(state.tokens)
    is_table = table(state, start, end, silent)
    written: list[str] = []
    boxes: list[Token] = []
    for token in state.tokens[first:]:
        if token.type == "tr_open" and token.map:
            written, boxes = escapedSplit(getLine(state, token.map[0]).strip().removeprefix("|")), []
        elif token.type == "inline":
            boxes.append(token)
        elif token.type == "tr_close" and "".join(written[len(boxes) :]).strip():
            boxes[-1].content = "|".join(written[len(boxes) - 1 :]).strip(" |")
    return is_table


def _blocks(nodes: Sequence[SyntaxTreeNode]) -> list[str]:
    return list(filter(None, map(_block, _joined(nodes))))


def _joined(nodes: Sequence[SyntaxTreeNode]) -> list[SyntaxTreeNode]:
    """Neighbouring quotes or bullet lists become one. So does a numbered list that goes on after an unindented part."""
    joined: list[SyntaxTreeNode] = []
    numbered = None  # the place of the list that may go on
    for node in nodes:
        if joined and node.type == joined[-1].type and node.type in ("blockquote", "bullet_list"):
            joined[-1].children.extend(node.children)
        elif numbered is not None and node.type == "ordered_list" and _start(node) == _next(joined[numbered]):
            items = joined[numbered].children
            items[-1].children.extend(joined[numbered + 1 :])
            items.extend(node.children)
            del joined[numbered + 1 :]
        else:
            if node.type in ("ordered_list", "heading", "hr"):
                numbered = len(joined) if node.type == "ordered_list" else None
            joined.append(node)
    return joined


def _start(numbered: SyntaxTreeNode) -> int:
    return int(numbered.attrs.get("start", 1))


def _next(numbered: SyntaxTreeNode) -> int:
    return _start(numbered) + len(numbered.children)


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
            quoted = "\n\n".join(_blocks(node.children))
            return "\n".join(f"> {line}" if line else ">" for line in quoted.split("\n"))
        case "bullet_list" | "ordered_list":
            paragraphs = [child for item in node.children for child in item.children if child.type == "paragraph"]
            tight = all(paragraph.hidden for paragraph in paragraphs)
            return ("\n" if tight else "\n\n").join(_items(node, tight))
        case "table":
            return _table(node)
        case _:
            return "___"  # a rule that nothing can take for front matter or for a heading's underline


def _items(node: SyntaxTreeNode, tight: bool) -> Iterator[str]:
    for number, item in enumerate(node.children, _start(node)):
        marker = "- " if node.type == "bullet_list" else f"{min(number, 999_999_999)}. "
        gap = "\n" if tight and _is_line_and_sublist(item) else "\n\n"
        first, *rest = gap.join(_blocks(item.children)).split("\n")
        if first.startswith(" ") or first == "___":  # these would change what the marker means
            first, rest = "", ["", first, *rest]
        indented = (" " * len(marker) + line if line else "" for line in rest)
        yield "\n".join([marker + (first or "&nbsp;"), *indented])


def _is_line_and_sublist(item: SyntaxTreeNode) -> bool:
    """Whether an item is one paragraph and a sublist that needs no blank line: bullets, or numbers from 1."""
    kinds = [child.type for child in item.children]
    if kinds not in (["paragraph", "bullet_list"], ["paragraph", "ordered_list"]):
        return False
    return _start(item.children[1]) == 1


def _table(node: SyntaxTreeNode) -> str:
    header, *body = (row.children for part in node.children for row in part.children)
    rows: list[list[str]] = [[cell(Safe(_content(box))) for box in row] for row in (header, *body)]
    rows.insert(1, [_ALIGNMENTS.get(str(box.attrs.get("style")), "---") for box in header])
    return "\n".join("|" + "".join(f" {box} |" if box else " |" for box in row) for row in rows)


def _fence(content: str, info: str) -> str:
    language, _, label = info.strip().partition(" ")
    if not re.fullmatch(r"[\w+#-]{1,20}", language) or language.lower() in _DRAWN:
        language, label = "", info.strip()
    if label:  # a renderer would show none of it
        content = f"{label}\n{content}"
    if not (language.lower() in _TABS_MATTER if language else _RECIPE_OR_COLUMNS.search(content)):
        content = content.expandtabs(4)
    if all(line.startswith("$ ") for line in content.split("\n") if line):  # prompts, with no output to set apart
        content = re.sub(r"(?m)^\$ ", "", content)
    return _fenced(content.removesuffix("\n"), language or "text", ("#", "---", "===", "<<<<<<<", ">>>>>>>"))


def _fenced(content: str, language: str, misleading: tuple[str, ...]) -> str:
    """A fenced block of code, indented if a line has a `misleading` start, such as a heading's or a conflict's."""
    ticks = "`" * max(_most_backticks(content) + 1, 3)
    lines = [ticks + language, *content.split("\n"), ticks]
    indent = " " if any(line.startswith(misleading) for line in lines) else ""  # renderers take it off again
    return "\n".join(indent + line if line else "" for line in lines)


def _most_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _content(node: SyntaxTreeNode) -> str:
    token = node.children[0].token
    return _spans((token.children or ()) if token else ())


def _spans(tokens: Sequence[Token], *, emphasis: bool = True) -> str:
    """Inline tokens as Markdown. Only code is not escaped, so its backticks must be the only ones that can pair."""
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
            lines.append(line + _ESCAPE if line and token.type == "hardbreak" else line)
    lines.append(_line([*parts, *_prose("".join(text), emphasis)]))
    written = "\n".join(filter(None, lines)).removesuffix(_ESCAPE).replace(_ESCAPE, "\\")
    return _UNDERSCORES.sub(_starred, written) if emphasis else written


def _starred(match: re.Match[str]) -> str:
    """Emphasis by underscores, rewritten with asterisks. `__init__` is a name, and keeps its underscores."""
    if not match["marks"] or match["words"].replace("\\`", "").count("`") % 2:
        return match[0]
    if match["marks"] == "__" and re.fullmatch(r"[a-z_]+", match["words"]):
        return rf"\_\_{match['words']}\_\_"
    stars = "*" * len(match["marks"])
    return f"{stars}{match['words']}{stars}"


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
    if emphasis:  # a mark between spaces is a sign
        text = re.sub(r"(?<= )[*_]+(?= )", lambda marks: _ESCAPE + _ESCAPE.join(marks[0]), text.replace("\t", " "))
    else:
        text = re.sub(r"\*|~|(?<![^\W_])_|_(?![^\W_])|(?<=\s)#(?=#*+$)", _ESCAPE + r"\g<0>", text)
    return text.replace(_ESCAPE, "\\")
