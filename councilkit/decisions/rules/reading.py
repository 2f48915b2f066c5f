"""From YAML to a Rulebook, or to the line and the cause of what is wrong.

It reads YAML's nodes: they know their lines, and keep `no`, `1.10` and `0755` as the text that was typed.
"""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from math import isfinite
from typing import Any, TypeVar

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from councilkit.decisions.rules.rulebook import (
    KINDS,
    MAX_DIRECTIVES,
    MAX_ITEMS,
    MAX_PATTERN,
    MAX_RULES,
    MAX_RULES_FILE_BYTES,
    MeasuredTripwire,
    Rule,
    Rulebook,
    Unusable,
)
from councilkit.decisions.scope import split_scope, tidy
from councilkit.repository.languages import LANGUAGES, language_named
from councilkit.repository.worktree import Tree
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput
from councilkit.support.text import did_you_mean, one_line

FILE_KEYS = ("scope", "directives", "rules", "tripwires")
RULE_KEYS = ("id", "message", *KINDS, "language", "in", "level", "examples")
TRIPWIRE_KEYS = ("id", "count", "metric", "in", "above", "below", "action")
NAME = re.compile(r"\w[\w.-]{0,79}")  # an id, or a metric

_LOADER: Any = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_HINTS = {
    r"^```": "Remove the Markdown fence.",
    r"\t": "Indent with spaces.",
    r"[*!\\]": "Put a glob that starts with * or !, and any pattern, in single quotes.",
}
_Entry = TypeVar("_Entry", Rule, MeasuredTripwire)


def read_rulebook(data: bytes) -> Rulebook:
    """Parse a rules file, or raise Unusable. Patterns are compiled and examples tried later, by `proving.prove`."""
    if len(data) > MAX_RULES_FILE_BYTES:
        raise Unusable(f"it is over the limit of {MAX_RULES_FILE_BYTES // 1024} KB")
    try:
        text = decode_any(data, "it")[0]
    except BadInput as error:
        raise Unusable(error.cause.rstrip(".")) from None
    top = _compose(text)
    fields = _fields(top, FILE_KEYS, "the file") if top else {}
    return Rulebook(
        scope=_globs(fields.get("scope"), "scope"),
        directives=tuple(map(one_line, _texts(fields.get("directives"), "directives", MAX_DIRECTIVES))),
        rules=_entries(fields.get("rules"), "rules", _rule),
        tripwires=_entries(fields.get("tripwires"), "tripwires", _tripwire),
    )


def rules_file_in(tree: Tree, name: str) -> bytes:
    if (data := tree.read(name)) is None:
        raise Unusable("it is not a regular file that can be read")
    return data


def _compose(text: str) -> Node | None:
    try:
        if len(text) > 4000:  # enough brackets to overflow libyaml's stack
            _refuse_deep(text)
        top: Node | None = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        if odd := re.search(r"(?m)^[ -]*(?:\w+:)?\xa0", text):  # YAML stumbles only on a later line
            raise Unusable("it has a no-break space. Type a plain one", text.count("\n", 0, odd.end()) + 1) from None
        mark = error.context_mark if "while scanning" in (error.context or "") else error.problem_mark
        line = min(mark.line if mark else 0, text.rstrip().count("\n"))
        typed = text.split("\n")[line]
        hint = next((hint for sign, hint in _HINTS.items() if re.search(sign, typed)), "")
        raise Unusable(f"it is not YAML: {error.problem}. {hint}".rstrip(". "), line + 1) from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise Unusable(f"it is not YAML: {one_line(str(error), 200)}") from None
    return None if top is None or _is_blank(top) else top


def _refuse_deep(text: str) -> None:
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > 20:
            raise Unusable("it is nested too deeply", event.start_mark.line + 1 if event.start_mark else 1)


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _is_blank(node: Node) -> bool:
    bare = isinstance(node, ScalarNode) and not node.style and not node.tag.startswith("!")
    return bare and node.value in ("", "~", "null")


def _fields(node: Node, known: Collection[str], what: str) -> dict[str, Node]:
    if not isinstance(node, MappingNode):
        raise Unusable(f"{what} must be keys with values: {', '.join(known)}", _line(node))
    fields: dict[str, Node] = {}
    for key, value in node.value:
        if (name := _text(key, "a key")) not in known:
            is_split = node.flow_style and _is_blank(value)
            hint = "Within braces, put text that has a comma in quotes" if is_split else did_you_mean(name, known)
            cause = f"{what} has the unknown key '{one_line(name, 60)}'. {hint}"
            raise Unusable(cause.rstrip("."), _line(key))
        if name in fields:
            raise Unusable(f"{what} has '{name}' twice", _line(key))
        fields[name] = value
    return {name: value for name, value in fields.items() if not _is_blank(value)}


def _text(node: Node, name: str) -> str:
    if not isinstance(node, ScalarNode) or node.tag.startswith("!"):
        raise Unusable(f"{name} must be text. Put it in single quotes", _line(node))
    if not node.value.strip():
        raise Unusable(f"{name} is empty", _line(node))
    return str(node.value)


def _items(node: Node | None, name: str, most: int) -> Sequence[Node]:
    """The items of a YAML list, or Unusable if there are over `most`. A lone value is a list of one."""
    items = [] if node is None else node.value if isinstance(node, SequenceNode) else [node]
    if len(items) > most:
        raise Unusable(f"{name} has {len(items)} entries, and the limit is {most}", _line(items[most]))
    return items


def _texts(node: Node | None, name: str, most: int = MAX_ITEMS) -> tuple[str, ...]:
    return tuple(_text(item, f"each of {name}") for item in _items(node, name, most))


def _globs(node: Node | None, name: str) -> tuple[str, ...]:
    if node is None:
        return ()
    globs = split_scope(_text(node, name)) if isinstance(node, ScalarNode) else list(map(tidy, _texts(node, name)))
    for glob in globs:
        if ".." in glob.split("/") or len(glob) > MAX_PATTERN:
            raise Unusable(f"'{one_line(glob, 60)}' is not a path or a glob from the repository's root", _line(node))
    return tuple(globs)


def _entries(node: Node | None, name: str, read: Callable[[Node], _Entry]) -> tuple[_Entry, ...]:
    entries: dict[str, _Entry] = {}
    for entry in map(read, _items(node, name, MAX_RULES)):
        if entry.id in entries:
            raise Unusable(f"the id {entry.id} is also on line {entries[entry.id].line}", entry.line)
        entries[entry.id] = entry
    return tuple(entries.values())


def _needed(fields: dict[str, Node], key: str, what: str, node: Node) -> Node:
    if key not in fields:
        raise Unusable(f"{what} has no {key}", _line(node))
    return fields[key]


def _name(node: Node, key: str) -> str:
    if not NAME.fullmatch(name := _text(node, key).strip()):
        raise Unusable(f"the {key} '{one_line(name, 60)}' must be one word, such as no-redis", _line(node))
    return name


def _one_of(fields: dict[str, Node], keys: Sequence[str], what: str, node: Node) -> str:
    given = [key for key in keys if key in fields]
    if len(given) != 1:
        raise Unusable(f"{what} needs one of {', '.join(keys)}, and has {' and '.join(given) or 'none'}", _line(node))
    return given[0]


def _pattern(node: Node, key: str) -> str:
    pattern = _text(node, key).strip("\n")  # a block scalar ends in one
    if len(pattern) > MAX_PATTERN:
        raise Unusable(f"{key} is over the limit of {MAX_PATTERN:,} characters", _line(node))
    if "\b" in pattern:
        raise Unusable(f"{key} holds a backspace, which is what \\b is in double quotes. Use single ones", _line(node))
    if key != "forbid_code" and "\n" in pattern:
        raise Unusable(f"{key} is matched line by line, so it cannot hold a line break", _line(node))
    return pattern


def _rule(node: Node) -> Rule:
    fields = _fields(node, RULE_KEYS, "a rule")
    name = _name(_needed(fields, "id", "a rule", node), "id")
    what = f"rule {name}"
    kind = _one_of(fields, KINDS, what, node)
    by_globs = kind in ("forbid_files", "together_with")
    globs = _globs(fields[kind], kind) if by_globs else ()
    if by_globs and all(glob.startswith("!") for glob in globs):
        raise Unusable(f"{kind} names no file", _line(fields[kind]))
    level = _text(fields["level"], "level").strip().lower() if "level" in fields else "error"
    if level not in ("error", "warning"):
        raise Unusable("level must be error or warning", _line(fields["level"]))
    examples = _fields(fields["examples"], ("bad", "good"), "examples") if "examples" in fields else {}
    bad = _texts(examples.get("bad"), "bad")
    if kind == "forbid_code" and not bad:
        raise Unusable(f"{what} needs a bad example, since a malformed pattern would match nothing", _line(node))
    if kind != "forbid_code" and "language" in fields:
        raise Unusable("only forbid_code takes a language. Choose files with `in`", _line(fields["language"]))
    if kind == "together_with" and examples:
        raise Unusable("together_with takes no examples", _line(fields["examples"]))
    return Rule(
        id=name,
        message=one_line(_text(_needed(fields, "message", what, node), "message")),
        kind=kind,
        pattern="" if by_globs else _pattern(fields[kind], kind),
        globs=globs,
        language=_language(_needed(fields, "language", what, node)) if kind == "forbid_code" else "",
        within=_globs(fields.get("in"), "in"),
        level="warning" if level == "warning" else "error",
        bad=bad,
        good=_texts(examples.get("good"), "good"),
        line=_line(node),
    )


def _language(node: Node) -> str:
    if (language := language_named(typed := _text(node, "language"))) is None:
        cause = f"there is no grammar for '{one_line(typed, 40)}'. Use forbid, or one of {', '.join(LANGUAGES)}"
        raise Unusable(cause, _line(node))
    return language


def _tripwire(node: Node) -> MeasuredTripwire:
    fields = _fields(node, TRIPWIRE_KEYS, "a tripwire")
    name = _name(_needed(fields, "id", "a tripwire", node), "id")
    what = f"tripwire {name}"
    counted = _one_of(fields, ("count", "metric"), what, node) == "count"
    if not fields.keys() & {"above", "below"}:
        raise Unusable(f"{what} needs above or below", _line(node))
    if "in" in fields and not counted:
        raise Unusable("only count takes `in`", _line(fields["in"]))
    return MeasuredTripwire(
        id=name,
        action=one_line(_text(_needed(fields, "action", what, node), "action")),
        count=_pattern(fields["count"], "count") if counted else "",
        metric="" if counted else _name(fields["metric"], "metric"),
        within=_globs(fields.get("in"), "in"),
        above=_number(fields.get("above"), "above"),
        below=_number(fields.get("below"), "below"),
        line=_line(node),
    )


def _number(node: Node | None, key: str) -> float | None:
    if node is None:
        return None
    with suppress(ValueError):
        if isfinite(number := float(_text(node, key))):
            return number
    raise Unusable(f"{key} must be a number such as 1200 or 0.5, with no unit", _line(node))
