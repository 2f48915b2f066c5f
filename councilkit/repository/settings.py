"""A repository's council.yaml. It is read on every edit that an agent makes, so its presets are checked elsewhere."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from councilkit.repository.snapshot import Snapshot
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput
from councilkit.support.files import read_text, repository_root, typed_path, within
from councilkit.support.settings_files import YAML, field_name, keyed, parse, settings_file
from councilkit.support.text import did_you_mean

PACKET_FOLDER = "council-packets"
MAX_APPROVALS = 100
LIMITS_OF_A_CLONE = (
    "A repository may set only roles, presets, approvals and folders, and its presets only a line-up:"
    " a clone must not be able to redirect a key, run a command or raise the ceiling."
)
_NAMES = [f"council{ending}" for ending in YAML]
_DEFAULTS = {"roles": ".council/roles", "packets": "", "adrs": [], "approvals": "1", "presets": {}}


class RepositorySettings(NamedTuple):
    root: Path
    roles: Path | None  # None where its role files must not be read
    presets: Any  # as written, until `load_settings` has checked them
    packets: Path | None = None
    adrs: tuple[str, ...] = ()  # folders, from the root
    approvals: int = 1


def repository_settings(cwd: Path) -> RepositorySettings:
    root = repository_root(cwd)
    file = settings_file(root, "council")
    if not (file.is_file() or file.is_symlink()):
        return RepositorySettings(root, root / ".council" / "roles", presets={})
    if not within(file, [root]):
        raise BadInput(f"{file} is a link that leaves the repository.")
    given = _keys(read_text(file), file)
    if unknown := next((key for key in given if key not in _DEFAULTS), None):
        raise BadInput(f"{file}: {unknown}: unknown key. {did_you_mean(unknown, _DEFAULTS)} {LIMITS_OF_A_CLONE}")
    values = _DEFAULTS | {key: value for key, value in given.items() if value is not None}
    approvals = re.fullmatch(r"\+?(\d{1,9})(?:\.0*)?", str(values["approvals"]).strip())
    if not (approvals and 1 <= int(approvals[1]) <= MAX_APPROVALS):
        raise BadInput(f"{file}: approvals: expected a whole number from 1 to {MAX_APPROVALS}.")
    adrs = (_folder(name, file, "adrs") for name in _as_list(values["adrs"]))
    return RepositorySettings(
        root,
        roles=_folder(values["roles"], file, "roles"),
        packets=_folder(values["packets"], file, "packets") if values["packets"] else None,
        presets=values["presets"],
        adrs=tuple(Path(os.path.relpath(folder, root)).as_posix() for folder in adrs),
        approvals=int(approvals[1]),
    )


def adr_folders_in(snapshot: Snapshot) -> list[str]:
    """The ADR folders that a snapshot's council.yaml names. Empty if that cannot be read."""
    for name in (name for name in snapshot.entries if name.lower() in _NAMES):
        with suppress(BadInput):
            given = _keys(decode_any(snapshot.read(name) or b"", name)[0], Path(name))
            return [folder for folder in _as_list(given.get("adrs")) if isinstance(folder, str)]
    return []


def _keys(text: str, file: Path) -> dict[str, Any]:
    try:
        given = keyed(parse(text, file), field_name)
    except ValueError as error:
        raise BadInput(f"{file}: {error}") from None
    if not isinstance(given, dict):
        raise BadInput(f"{file}: expected keys with values, one `key: value` a line.")
    return given


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _folder(typed: Any, file: Path, key: str) -> Path:
    """A setting's folder, inside the work tree. `$VAR`, `C:/` and `~user` are refused, not taken as plain names."""
    root, name = file.parent, str(typed).strip().replace("\\", "/")
    if isinstance(typed, str) and not re.search(r"\0|\$[{\w]|%\w+%|^[A-Za-z]:/|^~[^/]", name):
        folder = typed_path(name, root)
        if within(folder, [root]) and ".git" not in Path(name.lower()).parts:
            return folder
    raise BadInput(f"{file}: {key}: '{typed}' must be a folder in the repository's work tree, such as docs/council.")
