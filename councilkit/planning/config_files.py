"""Finding the files that hold settings, under the names that people give them."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from councilkit.support.errors import BadInput
from councilkit.support.files import config_dir

YAML = (".yaml", ".yml")
MARKDOWN = (".md", ".markdown")
_OTHER_FORMS = (".yaml", ".yml", ".yaml.txt", ".yml.txt", ".toml")


@dataclass
class Repository:
    """What a repository's council.yaml says."""

    root: Path
    roles: Path | None  # None where its role files must not be read
    packets: Path | None
    presets: dict[str, dict[str, Any]]
    adrs: tuple[str, ...] = ()  # folders, from the root
    approvals: int = 1


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise BadInput(f"{folder} cannot be read: {error.strerror}.") from None


def files_in(folder: Path, endings: Collection[str]) -> list[Path]:
    """Without what systems and editors leave beside them, such as `._name`, `.#name` and `~$name`."""
    return [
        path
        for path in _entries(folder)
        if path.suffix.lower() in endings and not path.name.startswith((".", "~$")) and path.is_file()
    ]


def settings_file(folder: Path, stem: str) -> Path:
    """Where it is, or else where it would be."""
    names = [stem + ending for ending in YAML]
    found = [path for path in _entries(folder) if path.name.lower() in names and not path.is_dir()]
    if len({os.path.realpath(path) for path in found}) > 1:
        raise BadInput(f"There is both {found[0]} and {found[1].name}. Keep the settings in one of them.")
    return found[0] if found else folder / names[0]


def user_file() -> Path:
    return settings_file(config_dir(), "config")


def unread_files(used: Collection[Path], root: Path, cwd: Path) -> Iterator[str]:
    """A warning for each file that looks as if it was meant to be one of ours."""
    mine, theirs = f"Your settings go in {user_file()}", f"A repository's go in {settings_file(root, 'council')}"
    places = {
        cwd: (("council", ".council"), theirs),
        root: (("council", ".council"), theirs),
        root / ".council": (("council", "config"), theirs),
        config_dir(): (("config", "council", "settings"), mine),
    }
    for folder, (stems, advice) in places.items():
        for path in (folder / f"{stem}{form}" for stem in stems for form in _OTHER_FORMS):
            if os.path.isfile(path) and not any(file.exists() and path.samefile(file) for file in used):  # noqa: PTH113
                yield f"{path} is not read as settings. {advice}."
