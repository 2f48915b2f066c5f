"""Changing the user's config.yaml, with its comments and its layout kept."""

import io
import json
import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from councilkit.planning import schemas
from councilkit.support.errors import BadInput
from councilkit.support.settings_files import field_name, parse
from councilkit.support.text import did_you_mean, role_name, split_lines, unix_lines

Key = tuple[str, ...]
_QUOTED_OR_COMMENT = re.compile(r"""(?<![^\s\[{,])(?:"(?:\\.|[^"\\])*"|'(?:''|[^'])*')|(?<!\S)(#.*)""")


def key_path(typed: str) -> Key:
    """Split a setting's typed name into its keys. `tier` is short for `defaults.tier`; a model's name may hold dots."""
    first, _, rest = typed.strip().partition(".")
    section, known = field_name(first), [*schemas.UserConfig.model_fields, *schemas.Defaults.model_fields]
    if section not in known:
        raise BadInput(f"Unknown setting '{first}'. {did_you_mean(section, known)}")
    if section in schemas.Defaults.model_fields:
        return key_path(f"defaults.{typed.strip()}")
    parts = rest.split(".")
    if section == "aliases":
        parts = [rest]
    elif section == "prices":
        model, _, fact = rest.rpartition(".")
        parts = [model, fact] if field_name(fact) in schemas.ModelFacts.model_fields else [rest]
    return section, *filter(None, parts)


def typed_value(typed: str) -> Any:
    """Nothing, a number, a switch, a `[list]` or a `{map}` as YAML writes them; anything else is text."""
    typed = typed.strip()
    if not re.fullmatch(r"|null|true|false|(?:0|[1-9]\d*)(?:\.\d+)?|[\[{].*", typed, re.DOTALL):
        return typed
    try:
        return _yaml().load(typed)
    except (YAMLError, ValueError):
        raise BadInput("The value starts as a YAML list or map, but is not one.") from None


def check_config(text: str, file: Path) -> schemas.UserConfig:
    config = schemas.load(schemas.UserConfig, file, text)
    config.registry(file)  # which checks every name of a model
    return config


def edited(text: str, changes: Mapping[Key, Any], file: Path) -> str:
    """The text with these values, of which None removes its key. Only the outcome has to be valid."""
    before = unix_lines(text)
    try:
        meant = json.loads(json.dumps(parse(before, file), default=str))  # a copy in which no part is shared
        data = _yaml().load(before) if meant else {}
    except (YAMLError, ValueError) as error:
        raise BadInput(f"{file}: not valid YAML: {error}") from None
    if not isinstance(data, dict):
        check_config(before, file)
    for key, value in changes.items():
        _put(data, key, value)
        _put(meant, key, value)
    written = io.StringIO()
    if data:
        _yaml(before).dump(data, written)
    after = _with_comments(before, written.getvalue())
    if check_config(after, file) != schemas.check(schemas.UserConfig, meant, file):
        raise BadInput(f"That cannot be changed alone in {file}, which may share it by an anchor.", "edit the file")
    return after.replace("\n", "\r\n") if "\r\n" in text else after


def _yaml(like: str = "") -> YAML:
    """A YAML writer that indents as the text does."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 10_000
    nested = re.search(r"(?m)^( {2,})[^\s#-]", like)
    step = len(nested[1]) if nested else 2
    offset = 0 if re.search(r"(?m)^( *)\w.*\n\1- ", like) else step
    yaml.indent(mapping=step, sequence=offset + 2, offset=offset)
    return yaml


def _put(data: dict[Any, Any], key: Key, value: Any) -> None:
    name = next((name for name in data if role_name(str(name)) == role_name(key[0])), key[0])
    if key[1:]:
        inner = schemas.pairs(data.get(name))
        inner = inner if isinstance(inner, dict) else {}
        _put(inner, key[1:], value)
        value = inner or None
    if value is None:
        data.pop(name, None)
    elif data.get(name) is not value:
        data[name] = value


def _comment(line: str) -> str:
    return "".join(_QUOTED_OR_COMMENT.findall(line))


def _with_comments(before: str, after: str) -> str:
    """`after`, with the comments of `before` that it lacks. The library drops a comment with the value above it."""
    old, new = ([line.removesuffix("\n") for line in split_lines(text)] for text in (before, after))
    kept, lines = set(map(_comment, new)), []
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for line in old[old_start:old_end]:
            if (comment := _comment(line)) and comment not in kept:
                lines.append(line if line.lstrip() == comment else comment)
        lines += new[new_start:new_end]
    return "".join(f"{line}\n" for line in lines)
