"""Finding the files that hold settings, under the names that people give them."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from councilkit.support.files import config_dir
from councilkit.support.settings_files import YAML, entries_of, settings_file

MARKDOWN = (".md", ".markdown")
_OTHER_FORMS = (".yaml", ".yml", ".yaml.txt", ".yml.txt", ".toml")


def files_in(folder: Path, endings: Collection[str]) -> list[Path]:
    """The folder's files, less what systems and editors leave, such as `._name`, `.#name` and `~$name`."""
    return [
        path
        for path in entries_of(folder)
        if path.suffix.lower() in endings and not path.name.startswith((".", "~$")) and path.is_file()
    ]


def user_file() -> Path:
    return settings_file(config_dir(), "config")


def saved_presets() -> list[Path]:
    return files_in(config_dir() / "presets", YAML)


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
