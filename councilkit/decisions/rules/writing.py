"""Proposals as the text of a rules file. What a person wrote there is never changed."""

import re
from collections.abc import Mapping
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import SingleQuotedScalarString

from councilkit.decisions.rules.proving import prove
from councilkit.decisions.rules.reading import read_rulebook
from councilkit.decisions.rules.rulebook import MAX_RULES_FILE_BYTES, Rulebook, Unusable
from councilkit.model.proposals import ProposedRules
from councilkit.repository.disk import read_start
from councilkit.support.encodings import decode_any
from councilkit.support.text import unix_lines

_WORDS = ("id", "message", "action", "level", "language", "metric")  # all else is a pattern, a glob or an example


def on_disk(path: Path) -> bytes | None:
    """A rules file's bytes, or None if there is none. A link or a folder is Unusable: we must not write through it."""
    try:
        if path.is_symlink() or (data := read_start(str(path), MAX_RULES_FILE_BYTES + 1)) is None:
            raise Unusable("it is not a regular file")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Unusable(f"it cannot be read: {error.strerror}") from None
    return data


def with_proposals(data: bytes | None, proposed: ProposedRules) -> str:
    """The file's text with the proposals after its own entries. Raises Unusable if they cannot be added."""
    before = read_rulebook(data or b"")
    typed = decode_any(data or b"", "it")[0]
    text, yaml, written = unix_lines(typed), YAML(), StringIO()
    dash = re.search(r"(?m)^\w+:.*\n(?:\s*(?:#.*)?\n)*+( *)- ", text)
    offset = len(dash[1]) if dash else 0
    yaml.preserve_quotes, yaml.width = True, 2**20
    yaml.indent(mapping=2, sequence=offset + 2, offset=offset)
    try:
        if (top := yaml.load(text)) is None:  # at most comments, which ruamel would drop
            top = CommentedMap()
            written.write(text.rstrip() + "\n" if text.strip() else "")
        for key, items in _additions(proposed).items():
            own = top.get(key)
            if isinstance(own, list) and own:
                own.extend(items)
            else:
                top[key] = _value(tuple(items)) if key == "scope" else [*([own] if own else []), *items]
        yaml.dump(top, written)
    except (YAMLError, ValueError):
        raise Unusable("it is written in a way that council cannot add to") from None
    prove(after := read_rulebook(written.getvalue().encode()))
    if not _goes_on_from(after, before):
        raise Unusable("adding to it would change what it says")
    return written.getvalue().replace("\n", "\r\n" if "\r\n" in typed else "\n")


def _additions(proposed: ProposedRules) -> dict[str, list[Any]]:
    sections: dict[str, list[Any]] = {"scope": list(proposed.scope), "directives": list(proposed.directives)}
    for entry in proposed.kept:
        fields = {key: value if key in _WORDS else _value(value) for key, value in entry.fields.items()}
        sections.setdefault(entry.section, []).append(fields)
    return {key: items for key, items in sections.items() if items}


def _value(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _value(item) for key, item in value.items()}
    if isinstance(value, tuple):
        items = CommentedSeq(map(_value, value))
        if len(str(value)) < 90:
            items.fa.set_flow_style()
        return items
    return SingleQuotedScalarString(value) if isinstance(value, str) and value.isprintable() else value


def _goes_on_from(after: Rulebook, before: Rulebook) -> bool:
    """Whether each section still begins with all that it had, on whatever lines."""

    def sections(book: Rulebook) -> list[list[Any]]:
        return [[item if isinstance(item, str) else item._replace(line=1) for item in section] for section in book]

    return all(new[: len(old)] == old for old, new in zip(sections(before), sections(after), strict=True))
