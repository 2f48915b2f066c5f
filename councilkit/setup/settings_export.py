"""An export: the user's settings, presets, roles and prompts as one file, to carry to another machine."""

import re
from pathlib import Path
from typing import Any

import yaml
from pydantic import ConfigDict

from councilkit.planning import schemas
from councilkit.planning.config_edits import check_config
from councilkit.planning.config_files import MARKDOWN, files_in, user_file
from councilkit.secrets.own_keys import own_guard
from councilkit.setup.settings import text_of
from councilkit.support.errors import BadInput
from councilkit.support.files import config_dir
from councilkit.support.settings_files import YAML, parse
from councilkit.support.text import one_line, role_name, unix_lines

FORMAT = 1
CONFIG = "config.yaml"
FOLDERS = {"presets": YAML, "roles": MARKDOWN, "prompts": (".j2", *MARKDOWN)}


class _Export(schemas.ConfigSection):
    model_config = ConfigDict(str_strip_whitespace=False)  # a file's first line may be indented

    council_settings: int
    files: dict[str, str]


class _SettingsDumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def export() -> tuple[str, list[str]]:
    """The export, and the names of the files in which something like a key was masked."""
    paths = {CONFIG: user_file()} | {
        f"{folder}/{path.name}": path
        for folder, endings in FOLDERS.items()
        for path in files_in(config_dir() / folder, endings)
    }
    guard = own_guard()
    texts = {name: text for name, path in paths.items() if (text := unix_lines(text_of(path)))}
    files = {name: guard.mask(text) for name, text in texts.items()}
    if CONFIG in files:
        check_config(texts[CONFIG], paths[CONFIG])  # a key that was pasted in place of its variable is refused here
    whole = yaml.dump(
        {"council_settings": FORMAT, "files": files}, Dumper=_SettingsDumper, sort_keys=False, allow_unicode=True
    )
    return whole, [name for name in files if files[name] != texts[name]]


def files_of(text: str, source: Path) -> dict[str, str]:
    """What an export holds, by each file's name in the config folder. Any other file is taken for a config.yaml."""
    if not (data := parse(text, source)):
        raise BadInput(f"{source} holds no settings.")
    if not (isinstance(data, dict) and "council_settings" in data):
        return {CONFIG: unix_lines(text)}
    if isinstance(version := data["council_settings"], str) and version.isdigit() and version != str(FORMAT):
        raise BadInput(f"{source} is an export from a newer council. Upgrade to import it.")
    files = schemas.load(_Export, source, text).files
    for name in files.keys() - {CONFIG}:
        folder, _, file = name.partition("/")
        plain = file.isprintable() and re.fullmatch(r"[^.~\s/\\:][^/\\:]{0,99}", file)
        if not (plain and Path(file).suffix.lower() in FOLDERS.get(folder, ())):
            raise BadInput(
                f"{source} holds '{one_line(name, 80)}', which is not a config, preset, role or prompt file."
            )
    return {name: unix_lines(content).rstrip("\n") + "\n" for name, content in files.items()}


def place_of(name: str) -> Path:
    """Where an imported file goes: over one here that has its name in another spelling, if there is one."""
    if name == CONFIG:
        return user_file()
    path = config_dir() / name
    twins = (
        own for own in files_in(path.parent, FOLDERS[path.parent.name]) if role_name(own.stem) == role_name(path.stem)
    )
    return next(twins, path)
