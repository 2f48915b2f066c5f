"""`init --agents`: the hook in a project's settings, and the directives in each host's own files."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from councilkit.decisions.decisions import Decisions
from councilkit.decisions.instructions import HOSTS, pending_texts, write_texts
from councilkit.decisions.transaction import changing
from councilkit.support.errors import BadInput
from councilkit.support.files import read_text, within
from councilkit.support.text import listed
from councilkit.support.values import choose

# A teammate may have no `council`, or one that has no `hook` and exits 2, which would block every edit.
COMMAND = "council hook || exit 0"
SETTINGS = {"claude": (".claude/settings.json", "Edit|Write|MultiEdit"), "codex": (".codex/hooks.json", "apply_patch")}
_OURS = re.compile(r"""council(?:\.py|\.exe)?["']? hook\b""")


def named_hosts(typed: Sequence[str]) -> list[str]:
    names = [word for item in listed(typed) for word in item.split()] or [""]
    return list(dict.fromkeys(choose("agent", name, HOSTS, "agents") for name in names))


def install(decisions: Decisions, hosts: Sequence[str]) -> dict[str, str | None]:
    """Returns each changed file's text, or None if it was removed. All are checked before any is written."""
    root, texts = decisions.library.root, dict[str, str | None]()
    with changing(root):
        for name, matcher in (SETTINGS[host] for host in hosts if host in SETTINGS):
            old = _settings_text(root, name)
            if (new := with_hook(old, matcher, name)) != old:
                texts[name] = new
        texts |= pending_texts(decisions.library.catalog(), hosts)
        write_texts(root, texts)
    return texts


def _settings_text(root: Path, name: str) -> str:
    if not within(root / name, [root]):
        raise BadInput(f"{name} is behind a link that leaves the work tree. Nothing was written.")
    if (root / name).exists() and not (root / name).is_file():
        raise BadInput(f"{name} is not a regular file. Nothing was written.")
    return read_text(root / name) if (root / name).exists() else ""


def with_hook(text: str, matcher: str, name: str) -> str:
    """The settings, with our hook on each event that lacks it. The indent and the line ends stay as they are."""
    settings, added = _parsed(text, name), False
    hooks = _member(settings, "hooks", {}, name)
    for event, when, seconds in (("PreToolUse", {"matcher": matcher}, 30), ("Stop", {}, 60)):
        if not _runs_us(groups := _member(hooks, event, [], name)):
            groups.append(when | {"hooks": [{"type": "command", "command": COMMAND, "timeout": seconds}]})
            added = True
    if not added:
        return text
    indent = found[1] if (found := re.search(r'(?m)^([ \t]+)"', text)) else "  "
    new = json.dumps(settings, indent=indent, ensure_ascii=False).encode(errors="backslashreplace").decode() + "\n"
    return new.replace("\n", "\r\n") if "\r\n" in text else new


def _parsed(text: str, name: str) -> dict[str, Any]:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, uses in Counter(key for key, _ in pairs).items():
            if uses > 1:
                raise BadInput(f"{name} has the key '{key}' twice, and one would be lost. Nothing was written.")
        return dict(pairs)

    try:
        settings = json.loads((text.strip() and text) or "{}", object_pairs_hook=once_each)
    except json.JSONDecodeError as error:
        cause = f"{name}:{error.lineno}: it is not JSON, which has no comments or trailing commas: {error.msg}."
        raise BadInput(f"{cause} Nothing was written.") from None
    except (ValueError, RecursionError):
        raise BadInput(f"{name} holds a value that is too long or too deep. Nothing was written.") from None
    if not isinstance(settings, dict):
        raise BadInput(f"{name} must hold one JSON object. Nothing was written.")
    return settings


def _member(parent: dict[str, Any], key: str, empty: Any, name: str) -> Any:
    if parent.get(key) is None:
        parent[key] = empty
    if not isinstance(parent[key], type(empty)):
        raise BadInput(f"{name}: `{key}` must be {'a list' if empty == [] else 'an object'}. Nothing was written.")
    return parent[key]


def _runs_us(groups: list[Any]) -> bool:
    """Whether these hooks already run ours, even as `uv run council hook` or split into `args`."""
    words = re.sub(r'", "args": \["|", "|\\', lambda found: "" if found[0] == "\\" else " ", json.dumps(groups))
    return bool(_OURS.search(words))
