"""What a file defines, and on which lines: functions, classes and constants in code, and sections in prose."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from councilkit.repository.languages import grammar_of

Sort = Literal["function", "type", "value", "section"]
PROSE_ENDINGS = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc", ".txt")
_SCRIPT = "function_declaration generator_function_declaration method_definition"
_TYPED = "class_declaration abstract_class_declaration interface_declaration enum_declaration type_alias_declaration"
_JAVA = "class_declaration interface_declaration enum_declaration record_declaration"
# For each grammar, the kinds of node that are functions, types and values.
_KINDS = {
    "bash": ("function_definition", "", ""),
    "c": ("function_definition", "struct_specifier enum_specifier type_definition", "preproc_def preproc_function_def"),
    "cpp": ("function_definition", "class_specifier struct_specifier enum_specifier", "preproc_def"),
    "csharp": ("method_declaration constructor_declaration", f"{_JAVA} struct_declaration", "property_declaration"),
    "go": ("function_declaration method_declaration", "type_spec", "const_spec var_spec"),
    "java": ("method_declaration constructor_declaration", _JAVA, "variable_declarator"),
    "javascript": (_SCRIPT, "class_declaration", "variable_declarator field_definition"),
    "kotlin": ("function_declaration", "class_declaration object_declaration", ""),
    "lua": ("function_declaration", "", ""),
    "php": ("function_definition method_declaration", "class_declaration interface_declaration trait_declaration", ""),
    "python": ("function_definition", "class_definition", "assignment"),
    "ruby": ("method singleton_method", "class module", "assignment"),
    "rust": ("function_item", "struct_item enum_item trait_item impl_item mod_item", "const_item static_item"),
    "scala": ("function_definition", "class_definition object_definition trait_definition", ""),
    "solidity": ("function_definition modifier_definition", "contract_declaration struct_declaration", ""),
    "swift": ("function_declaration", "class_declaration protocol_declaration", ""),
    "tsx": (_SCRIPT, _TYPED, "variable_declarator public_field_definition"),
    "typescript": (_SCRIPT, _TYPED, "variable_declarator public_field_definition"),
    "zig": ("function_declaration", "", ""),
}
_SORTS: tuple[Sort, ...] = ("function", "type", "value")
_NAME = re.compile(r"[\w$]+(?:(?:\.|::|:)~?[\w$]+)*[?!=]?")
_ABOVE = re.compile(r"\s*(?:@|#(?!include|define|if|endif|else)|//|/?\*)")  # a decorator, an attribute or a comment
_MARKED = re.compile(r"(#{1,6}|={1,6}) +(\S.*)")
_UNDERLINE = re.compile(r"([=\-~^])\1{2,}")


@dataclass(frozen=True)
class Definition:
    name: str  # after those that hold it: `Worker.claim`
    sort: Sort
    first: int  # with the comments and decorators above it
    line: int
    last: int

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]


def outline(name: str, text: str) -> list[Definition]:
    """A file's definitions or headings, in order. Empty for a kind of file that has no outline."""
    if name.lower().endswith(PROSE_ENDINGS):
        return sections(text)
    grammar = grammar_of(name, text[:100].encode())
    return list(_definitions(grammar, text)) if grammar in _KINDS else []


def holder(definitions: Iterable[Definition], line: int) -> Definition | None:
    """The outermost function that holds the line or, outside any, the innermost definition."""
    holding = [part for part in definitions if part.first <= line <= part.last]
    return next((part for part in holding if part.sort == "function"), holding[-1] if holding else None)


def sections(text: str) -> list[Definition]:
    """Each heading, with the lines up to the next."""
    lines, headings, fenced = text.removesuffix("\n").split("\n"), list[tuple[int, str]](), False
    start = lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:] else 0
    headings += [(1, line[6:].strip(" \"'")) for line in lines[:start] if line.startswith("title:")]
    for at in range(start, len(lines)):
        line, below = lines[at], lines[at + 1].rstrip() if at + 1 < len(lines) else ""
        if line.startswith("```"):
            fenced = not fenced
        elif not fenced and (marked := _MARKED.match(line)):
            headings.append((at + 1, marked[2].rstrip("# ")))
        elif not fenced and line[:1].isalnum() and _UNDERLINE.fullmatch(below):
            headings.append((at + 1, line.strip()))
    ends = [at - 1 for at, _ in headings[1:]] + [len(lines)]
    return [Definition(title, "section", at, at, end) for (at, title), end in zip(headings, ends, strict=False)]


def _definitions(grammar: str, text: str) -> Iterator[Definition]:
    from ast_grep_py import SgRoot

    sorts = {kind: sort for sort, kinds in zip(_SORTS, _KINDS[grammar], strict=True) for kind in kinds.split()}
    lines, holders = text.split("\n"), list[tuple[int, Definition]]()
    for node in SgRoot(text, grammar).root().find_all(any=[{"kind": kind} for kind in sorts]):
        span, sort = node.range(), sorts[node.kind()]
        holders = [(end, outer) for end, outer in holders if end > span.start.index]
        is_local = sort == "value" and any(outer.sort != "type" for _, outer in holders)
        is_mention = node.kind().endswith("_specifier") and not node.field("body")  # `struct job *next`
        if is_local or is_mention or not (name := _name_of(node)):
            continue
        if sort == "value" and (value := node.field("value")) and "function" in value.kind():
            sort = "function"
        parent = node.parent()
        first = (parent if parent and parent.kind() == "decorated_definition" else node).range().start.line
        while first and _ABOVE.match(lines[first - 1]):
            first -= 1
        whole = f"{holders[-1][1].name}.{name}" if holders else name
        definition = Definition(whole, sort, first + 1, span.start.line + 1, span.end.line + bool(span.end.column))
        holders.append((span.end.index, definition))
        yield definition


def _name_of(node: Any) -> str:
    named = node
    while inner := named.field("declarator"):  # C wraps a name in its pointers and parameters
        named = inner
    if named is node:
        fields = ("type",) if node.kind() == "impl_item" else ("name", "left", "property")
        children = (child for child in node.children() if child.kind().endswith("identifier"))
        named = next(filter(None, map(node.field, fields)), None) or next(children, None)
    if not (named and (name := _NAME.match(named.text().lstrip("&*#")))):
        return ""
    receiver = node.field("receiver")  # Go's `func (w *Worker) Claim()`
    owner = receiver and re.search(r"(\w+)(?:\[.*\])?\)", receiver.text())
    return re.sub(":+", ".", f"{owner[1]}.{name[0]}" if owner else name[0])
