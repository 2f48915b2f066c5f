"""Settings: ours, then the user's config.yaml, then the little that a repository's council.yaml may set."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from councilkit.planning.registry import Registry, built_in
from councilkit.support.errors import BadInput, in_field
from councilkit.support.files import config_dir, repository_root, within, write_atomically
from councilkit.support.text import role_name

PACKET_FOLDER = "council-packets"


@dataclass
class Repository:
    """What a repository's council.yaml says."""

    root: Path
    roles: Path
    packets: Path | None
    presets: dict[str, dict[str, Any]]


@dataclass
class Settings:
    registry: Registry
    presets: dict[str, dict[str, Any]]
    preset_places: dict[str, str]
    repository: Repository


def load_repository(cwd: Path) -> Repository:
    root = repository_root(cwd)
    file = root / "council.yaml"
    if not file.is_file():
        return Repository(root, root / ".council" / "roles", None, {})
    from councilkit.planning import schemas

    if not within(file, [root]):
        raise BadInput(f"{file} is a link that leaves the repository.")
    config = schemas.load(schemas.RepositoryConfig, file)
    for key, folder in (("roles", config.roles), ("packets", config.packets)):
        if folder and ("\0" in folder or not within(root / folder, [root]) or ".git" in Path(folder.lower()).parts):
            raise BadInput(f"{file}: {key}: '{folder}' must be a folder in the repository's work tree.")
    presets = {name: preset.given() for name, preset in config.presets.items()}
    return Repository(root, root / config.roles, root / config.packets if config.packets else None, presets)


def load_settings(cwd: Path) -> Settings:
    repository = load_repository(cwd)
    data = built_in()
    registry = Registry(data, {}, {}, {})
    # Each with the place to name in a message. The user's come last: a clone cannot redefine one that they rely on.
    presets = [
        (f"{repository.root / 'council.yaml'}: presets.{name}.", name, p) for name, p in repository.presets.items()
    ]
    file, saved = config_dir() / "config.yaml", sorted((config_dir() / "presets").glob("*.yaml"))
    if file.is_file() or saved:
        from councilkit.planning import schemas

        for path in saved:
            presets.append((f"{path}: ", role_name(path.stem), schemas.load(schemas.UserPreset, path).given()))
        config = schemas.load(schemas.UserConfig, file) if file.is_file() else schemas.UserConfig()
        presets += [(f"{file}: presets.{name}.", name, preset.given()) for name, preset in config.presets.items()]
        registry = config.registry(data, file)
    return Settings(
        registry,
        data["presets"] | {name: preset for _, name, preset in presets},
        {name: place for place, name, _ in presets},
        repository,
    )


def save_preset(name: str, choices: dict[str, Any], cwd: Path) -> Path:
    """Keep a line-up in a file of its own, so that the comments in config.yaml are never rewritten."""
    from councilkit.planning import schemas

    name = role_name(name)
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", name):
        raise BadInput("A preset's name is up to 40 letters, digits and hyphens.", field="name")
    path = config_dir() / "presets" / f"{name}.yaml"
    preset = schemas.check(schemas.Preset, choices, path).given()
    settings = load_settings(cwd)
    if name in settings.presets and not path.exists():
        raise BadInput(f"There is already a preset named {name}. Choose another name.", field="name")
    for model in preset.get("assign", {}).values():
        with in_field("assign"):
            settings.registry.find(model)
    try:
        write_atomically(path, yaml.safe_dump(preset, sort_keys=False, allow_unicode=True), replace=True)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None
    return path
