"""Settings: ours, then the user's config.yaml, then the little that a repository's council.yaml may set."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

from councilkit.planning.config_files import files_in, unread_files, user_file
from councilkit.planning.registry import Registry, built_in
from councilkit.repository.settings import RepositorySettings, read_settings
from councilkit.support.errors import BadInput, in_field
from councilkit.support.files import config_dir, write_atomically
from councilkit.support.settings_files import YAML, settings_file
from councilkit.support.text import role_name


@dataclass
class Settings:
    registry: Registry
    presets: dict[str, dict[str, Any]]
    preset_places: dict[str, str]
    repository: RepositorySettings
    unusable_presets: dict[str, str] = field(default_factory=dict)  # and why; only a run that asks for one is stopped
    defaults: dict[str, Any] = field(default_factory=dict)
    monthly_budget: Decimal | None = None
    warnings: list[str] = field(default_factory=list)


def load_settings(cwd: Path) -> Settings:
    repository = read_settings(cwd)
    data = built_in()
    theirs, file = settings_file(repository.root, "council"), user_file()
    if repository.presets != {}:
        repository.presets = _checked_presets(repository.presets, theirs)
    settings = Settings(Registry(data, {}, {}, {}), data["presets"] | repository.presets, {}, repository)
    settings.preset_places = {name: f"{theirs}: presets.{name}." for name in repository.presets}
    settings.warnings += unread_files([file, theirs], repository.root, cwd.resolve())
    saved = files_in(config_dir() / "presets", YAML)
    exists = file.is_file() or file.is_symlink()  # a broken link must not lift the limits that the file sets
    if not (exists or saved):
        return settings
    from councilkit.planning import schemas

    config = schemas.load(schemas.UserConfig, file) if exists else schemas.UserConfig()
    try:
        settings.registry = config.registry(data, file)
    except BadInput as error:  # it stops every command and page, so say what lifts it
        raise BadInput(error.cause, "correct that entry in the file", "take it out") from None
    settings.defaults, settings.monthly_budget = config.defaults.given(), config.monthly_budget
    settings.registry.disabled = config.disabled_families(settings.registry, file)

    # The user's presets come last: a clone cannot redefine one that they rely on.
    for name, preset in config.presets.items():
        settings.presets[name], settings.preset_places[name] = preset.given(), f"{file}: presets.{name}."
    defined: dict[str, Path] = {}
    for path in saved:
        name = role_name(path.stem)
        try:
            if name in config.presets:
                settings.warnings.append(f"{path} is not read: {file.name} also has a preset named {name}.")
            elif defined.setdefault(name, path) != path:
                raise BadInput(f"{defined[name]} and {path.name} are both the preset {name}. Keep one of them.")
            else:
                settings.presets[name] = schemas.load(schemas.UserPreset, path).given()
                settings.preset_places[name] = f"{path}: "
        except BadInput as error:
            settings.presets.pop(name, None)
            settings.unusable_presets[name] = str(error)
            settings.warnings.append(f"The {name} preset cannot be used. {error}")
    return settings


def _checked_presets(written: Any, file: Path) -> dict[str, dict[str, Any]]:
    from councilkit.planning import schemas

    try:
        presets = schemas.check(schemas.RepositoryPresets, {"presets": written}, file).presets
    except BadInput as error:
        error.field = None  # the fault is the file's, not a request's
        raise
    return {name: preset.given() for name, preset in presets.items()}


def preset_file(name: str, settings: Settings) -> Path:
    """Where a preset of that name can be saved."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", name):
        raise BadInput("A preset's name is up to 40 letters, digits and hyphens.", field="name")
    path = config_dir() / "presets" / f"{name}.yaml"
    if name in settings.presets | settings.unusable_presets and not path.exists():
        raise BadInput(f"There is already a preset named {name}. Choose another name.", field="name")
    return path


def save_preset(name: str, choices: dict[str, Any], cwd: Path) -> Path:
    """Keep a line-up in a file of its own, so that the comments in config.yaml are never rewritten."""
    from councilkit.planning import schemas

    name, settings = role_name(name), load_settings(cwd)
    path = preset_file(name, settings)
    preset = schemas.check(schemas.Preset, choices, path).given()
    if "max_cost" in settings.presets.get(name, {}):  # a remote caller may not lift a limit
        preset["max_cost"] = float(settings.presets[name]["max_cost"])
    for model in preset.get("assign", {}).values():
        with in_field("assign"):
            settings.registry.find(model)
    try:
        write_atomically(path, yaml.safe_dump(preset, sort_keys=False, allow_unicode=True), replace=True)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None
    return path
