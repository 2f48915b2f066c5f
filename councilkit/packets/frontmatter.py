"""A packet's front matter: writing it, reading it as people leave it, and changing only what must change."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any, cast

import yaml

from councilkit.support.errors import BadInput

_BLOCK = re.compile(r"\A(\ufeff?\s*---[ \t]*\r?\n)((?:.*+\n)+?)(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)")
_DATE = re.compile(r"\s*(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_NO_BREAK_SPACE = re.compile(r"(?m)^\w+:\xa0")  # as in text copied from a web page
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MAX_DEPTH = 20
# Sound YAML that `parse` refuses: an alias, a key that is not a word, deep nesting. Apart, each is found quickly.
_MAY_BE_REFUSED = tuple(map(re.compile, (r"\*(?<![^\s,\[{]\*)[\w-]", r"\{\s*[{\[]", r"\[\s*\[", r"\?(?<!\S\?)\s")))
_LONGEST_ROW = 150  # a path with its hash fits
_LONGEST_TEXT = 110
_PIECE = re.compile(r".{0,100}(?:\n|.\Z)|.{1,100} |.{1,100}")  # to a line's end, else to a space, else anywhere
_WORDS = {"": None, "~": None, "null": None, "Null": None, "NULL": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]+(?:e[-+][0-9]{1,2})?)?")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.Node:
        risky = re.search(r"[<\n\x85\u2028\u2029]|\]\(|^\d+e\d+$", text)
        return self.represent_scalar("tag:yaml.org,2002:str", text, style='"' if risky else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def _flow(value: Any, style: str | None = None) -> str:
    """A value on one line. Its HTML and links are escaped, for renderers that show front matter as Markdown."""
    nested = isinstance(value, dict | list)
    layout: dict[str, Any] = {"default_flow_style": nested, "default_style": style, "width": 10**9}
    text: str = yaml.dump([value], Dumper=_Dumper, allow_unicode=True, sort_keys=False, **layout)
    line = text[1:-2] if nested else text[2:-1]  # out of "[...]\n" or "- ...\n"
    return line.replace("<", "\\x3C").replace("](", "]\\x28")


def _wrapped(text: str, indent: str) -> str:
    """In double quotes, where a line break reads as a space, and as nothing after a backslash."""
    first, *rest = (_flow(piece, '"')[1:-1] for piece in _PIECE.findall(text))
    lines = [first]
    for piece in rest:
        between_words = re.search(r"[^ \\] $", lines[-1]) and not piece.startswith(" ")
        lines[-1] = lines[-1][:-1] if between_words else lines[-1] + "\\"
        lines.append("\\" + piece if piece.startswith(" ") else piece)
    return '"' + f"\n{indent}".join(lines) + '"'


def _item(value: Any, indent: str = "") -> str:
    """A list's item, with its hyphen: on one line if it fits, else a key a line."""
    if not isinstance(value, dict | list):
        return f"{indent}-{_value(value, indent)}"
    if len(line := f"{indent}- {_flow(value)}") <= _LONGEST_ROW:
        return line
    inner = _value(value, indent) if isinstance(value, dict) else _value(value, indent + "  ")
    return f"{indent}- {inner.lstrip()}"


def _value(value: Any, indent: str = "") -> str:
    """What follows the colon of a key that is indented so. Pull requests show it, so it has an item a line."""
    if isinstance(value, list) and value:
        return "".join(f"\n{_item(item, indent)}" for item in value)
    if isinstance(value, dict) and value:
        return "".join(f"\n{indent}  {_flow(key)}:{_value(item, indent + '  ')}" for key, item in value.items())
    if isinstance(value, str) and (len(value) > _LONGEST_TEXT or "\n" in value):
        return " " + _wrapped(value, indent + "  ")
    return " " + _flow(value)


def dump(data: Mapping[str, Any]) -> str:
    return "".join(f"{key}:{_value(value)}\n" for key, value in data.items())


def newline_of(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def split(text: str, name: str) -> tuple[re.Match[str], str]:
    """The match of the front matter, whose group 2 is its YAML, and the body."""
    if not (match := _BLOCK.match(text)):
        if "\r" in text and "\n" not in text:
            raise BadInput(f"{name}:1: its lines end in CR alone. Save it with LF or CRLF line ends.")
        raise BadInput(f"{name}:1: the front matter must stand between two lines of three hyphens.")
    return match, text[match.end() :]


def read(text: str, name: str = "") -> dict[str, Any]:
    """The front matter of a file's text."""
    return parse(split(text, name)[0], name)


def parse(block: re.Match[str], name: str) -> dict[str, Any]:
    """The YAML, with its keys in lower case. Not by `yaml.load`, which lets a repeated key win and expands aliases."""
    if pasted := _NO_BREAK_SPACE.search(block[2]):
        line = block[0].count("\n", 0, block.start(2) + pasted.start()) + 1
        raise BadInput(f"{name}:{line}: broken front matter: a no-break space follows the colon. Type a plain one.")
    try:
        events = iter(_LOADER(block[2]).get_event, None)
        nodes = [_node(event, events, 0) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.YAMLError as error:
        raise _broken(block, name, error) from None
    if len(nodes) != 1 or not isinstance(nodes[0], dict):
        raise _broken(block, name, yaml.MarkedYAMLError(problem="expected keys with values"))
    return nodes[0]


def surely_read(keys: Sequence[str]) -> bool:
    """Whether `parse` would take each of these keys on its own. It builds no values, so it is quick; in doubt, no."""
    text = "\n---\n".join(keys)  # a quote or a bracket that is still open at a document's end is an error
    if not yaml.__with_libyaml__ or any(pattern.search(text) for pattern in _MAY_BE_REFUSED):
        return False
    try:
        cast(Any, _LOADER(text)).raw_parse()
    except yaml.YAMLError:
        return False
    return True


def _node(first: Any, events: Iterator[Any], depth: int, *, names: bool = False) -> Any:
    """The value that begins with the event `first`. Keys that are `names`, as of criteria, keep their case."""
    if isinstance(first, yaml.ScalarEvent):
        return first.value if first.style else typed(first.value)
    if isinstance(first, yaml.AliasEvent) or depth > _MAX_DEPTH:
        raise yaml.MarkedYAMLError(problem="aliases and deep nesting are not read", problem_mark=first.start_mark)
    if isinstance(first, yaml.SequenceStartEvent):
        items = []
        while not isinstance(event := next(events), yaml.SequenceEndEvent):
            items.append(_node(event, events, depth + 1))
        return items
    mapping: dict[str, Any] = {}
    while not isinstance(event := next(events), yaml.MappingEndEvent):
        if not isinstance(event, yaml.ScalarEvent):
            raise yaml.MarkedYAMLError(problem="a key must be a word", problem_mark=event.start_mark)
        key = event.value if names else event.value.lower()
        if depth == 0 and key in mapping:
            raise yaml.MarkedYAMLError(problem=f"'{key}' is set twice", problem_mark=cast(Any, event.start_mark))
        mapping[key] = _node(next(events), events, depth + 1, names=depth > 0)
    return mapping


def typed(text: str) -> Any:
    """What an unquoted value means. Dates, and words such as `No`, stay text."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] in "-0123456789" and (number := _NUMBER.fullmatch(text)):
        return float(text) if number[1] else int(text)
    return text


def _broken(block: re.Match[str], name: str, error: yaml.YAMLError) -> BadInput:
    if isinstance(error, yaml.MarkedYAMLError):
        # An unclosed bracket or quote is noticed only later; where it opened is the place to look.
        opened = error.context_mark if error.context and "block" not in error.context else None
        mark = opened or error.problem_mark
        offset, problem = mark.line if mark else 0, error.problem
        # An unclosed quote may also pair up with one many lines on, and what follows that is what the parser refuses.
        lines = block[2].split("\n")
        for sign in "\"'":
            last = next((number for number in reversed(range(min(offset, len(lines)))) if sign in lines[number]), None)
            if last is not None and re.fullmatch(rf"\w+: +{sign}[^{sign}]*", lines[last]):
                offset, problem = last, "a quotation mark is not closed"
    else:
        control = yaml.reader.Reader.NON_PRINTABLE.search(block[2])
        offset, problem = block[2].count("\n", 0, control.start() if control else 0), "it holds a control character"
    line = block[1].count("\n") + 1 + offset
    return BadInput(f"{name}:{line}: broken front matter: {problem}.")


def as_list(value: Any) -> list[Any]:
    """The value as a list. People write a list of one without its hyphen."""
    return value if isinstance(value, list) else [] if value is None else [value]


def as_date(value: Any) -> date | None:
    """A year-first date, however it is quoted or padded. Any other order is ambiguous."""
    match = _DATE.match(str(value))
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None


class Editor:
    """Changes to a file's front matter. Every comment stays, and so do order, quoting and line ends elsewhere."""

    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self.newline = newline_of(text)
        self._name = name

    def get(self, key: str) -> Any:
        return read(self.text, self._name).get(key)

    def set(self, key: str, value: Any) -> None:
        block, root = self._tree()
        if pair := _find(root, key):
            if self.get(key) != (value.isoformat() if isinstance(value, date) else value):
                start, end = pair[0].start_mark.index, _end(pair[1], block[2])
                written = block[2][start : pair[0].end_mark.index]
                self._splice(block, start, end, f"{_comments(block[2], start, end)}{written}:{_value(value)}")
            return
        # What is added goes under the status, where a reader looks first.
        anchor = _find(root, "status") or root.value[-1]
        at = _next_line(anchor[1], block[2])
        self._splice(block, at, at, dump({key: value}))

    def remove(self, key: str) -> None:
        block, root = self._tree()
        if pair := _find(root, key):
            start, end = pair[0].start_mark.index, _next_line(pair[1], block[2])
            self._splice(block, start, end, _comments(block[2], start, end))

    def update(self, **values: Any) -> None:
        """Set each key, or remove it if its value is None."""
        for key, value in values.items():
            if value is None:
                self.remove(key)
            else:
                self.set(key, value)

    def append(self, key: str, item: Any) -> None:
        block, root = self._tree()
        pair = _find(root, key)
        if not pair or not isinstance(pair[1], yaml.SequenceNode) or pair[1].flow_style:
            return self.set(key, [*as_list(self.get(key)), item])
        at = _next_line(pair[1], block[2])
        self._splice(block, at, at, _item(item, " " * pair[1].start_mark.column) + "\n")

    def set_in_items(self, key: str, changes: Mapping[int, Mapping[str, Any]]) -> None:
        """Set values in the items of a list, by each item's position. An item that is only text is a `path`."""
        if not any(changes.values()):
            return
        rows = as_list(self.get(key))
        self.set(key, rows)  # a lone item becomes a list
        block, root = self._tree()
        edits, items = [], next(value.value for name, value in root.value if name.value.lower() == key)
        for index, values in changes.items():
            item, row = items[index], rows[index] if isinstance(rows[index], dict) else {"path": rows[index]}
            added = {name: value for name, value in values.items() if name not in row}
            if isinstance(item, yaml.ScalarNode) or (added and item.flow_style):
                edits += [(item.start_mark.index, _end(item, block[2]), _flow({**row, **values}))] if values else []
                continue
            for name, value in values.items():
                if pair := _find(item, name):
                    edits.append((pair[0].end_mark.index, _end(pair[1], block[2]), ": " + _flow([value])[1:-1]))
            if added:
                at = _next_line(item, block[2])
                edits.append((at, at, _value(added, " " * (item.start_mark.column - 2))[1:] + "\n"))
        for edit in sorted(edits, reverse=True):
            self._splice(block, *edit)

    def _tree(self) -> tuple[re.Match[str], Any]:
        block, _ = split(self.text, self._name)
        parse(block, self._name)
        try:
            # The Python parser, whose marks count characters. Unlike the other one it takes no tab for a space.
            root: Any = yaml.compose(block[2].replace("\t", " "), yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise _broken(block, self._name, error) from None
        if root.flow_style or root.start_mark.column:
            problem = "to be updated, each key must begin a line"
            raise _broken(block, self._name, yaml.MarkedYAMLError(problem=problem))
        return block, root

    def _splice(self, block: re.Match[str], start: int, end: int, new: str) -> None:
        self.text = (
            self.text[: block.start(2) + start] + new.replace("\n", self.newline) + self.text[block.start(2) + end :]
        )


def _find(mapping: Any, key: str) -> tuple[Any, Any] | None:
    return next((pair for pair in mapping.value if str(pair[0].value).lower() == key), None)


def _comments(source: str, start: int, end: int) -> str:
    """The YAML comments between two offsets, a line each. A `#` inside a value is not one."""
    if "#" not in source[start:end]:
        return ""
    letters = list(source)
    for token in yaml.scan(source.replace("\t", " "), yaml.BaseLoader):
        if isinstance(token, yaml.ScalarToken):
            first, last = cast(Any, token.start_mark).index, cast(Any, token.end_mark).index
            letters[first:last] = " " * (last - first)
    return "".join(f"{comment}\n" for comment in re.findall(r"#[^\r\n]*", "".join(letters[start:end])))


def _next_line(node: Any, source: str) -> int:
    return source.index("\n", _end(node, source)) + 1


def _end(node: Any, source: str) -> int:
    """Where a value's own text ends. The mark of a block runs on over the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return len(source[: node.end_mark.index].rstrip(" \t\r\n"))
