"""Settings: ours, then the user's config.yaml, then the little that a repository's council.yaml may set."""

from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from councilkit.planning.config_files import saved_presets, unread_files, user_file
from councilkit.planning.registry import Registry
from councilkit.repository.settings import RepositorySettings, repository_settings
from councilkit.support.errors import BadInput
from councilkit.support.settings_files import settings_file
from councilkit.support.text import role_name


@dataclass
class Settings:
    registry: Registry
    repository: RepositorySettings
    presets: dict[str, dict[str, Any]]
    warnings: list[str]
    preset_places: dict[str, str] = field(default_factory=dict)  # where each is written, as an error begins
    repository_presets: set[str] = field(default_factory=set)
    unusable_presets: dict[str, str] = field(default_factory=dict)  # and why; only a run that asks for one is stopped
    defaults: dict[str, Any] = field(default_factory=dict)
    monthly_budget: Decimal | None = None


def load_settings(cwd: Path) -> Settings:
    repository, registry = repository_settings(cwd), Registry()
    theirs, file, saved = settings_file(repository.root, "council"), user_file(), saved_presets()
    warnings = list(unread_files([file, theirs], repository.root, cwd.resolve()))
    settings = Settings(registry, repository, dict(registry.data["presets"]), warnings)
    exists = file.is_file() or file.is_symlink()  # a broken link must not lift the limits that the file sets
    if not (exists or saved) and repository.presets == {}:
        return settings
    from councilkit.planning import schemas  # with nothing to check, a run does not wait for pydantic

    shared = schemas.check(schemas.RepositoryPresets, {"presets": repository.presets}, theirs).presets
    config = schemas.load(schemas.UserConfig, file) if exists else schemas.UserConfig()
    try:
        settings.registry = config.registry(file)
    except BadInput as error:  # it stops every command and page, so say what lifts it
        raise BadInput(error.cause, "correct that entry in the file", "take it out") from None
    settings.defaults, settings.monthly_budget = config.defaults.given(), config.monthly_budget

    # The user's presets come last: a clone cannot redefine one that they rely on.
    for path, presets in ((theirs, shared), (file, config.presets)):
        for name, preset in presets.items():
            settings.presets[name], settings.preset_places[name] = preset.given(), f"{path}: presets.{name}."
    defined: dict[str, Path] = {}
    for path in saved:
        name = role_name(path.stem)
        try:
            if name in config.presets:
                warnings.append(f"{path} is not read: {file.name} also has a preset named {name}.")
            elif defined.setdefault(name, path) != path:
                raise BadInput(f"{defined[name]} and {path.name} are both the preset {name}. Keep one of them.")
            else:
                settings.presets[name] = schemas.load(schemas.UserPreset, path).given()
                settings.preset_places[name] = f"{path}: "
        except BadInput as error:
            settings.presets.pop(name, None)
            settings.unusable_presets[name] = str(error)
            warnings.append(f"The {name} preset cannot be used. {error}")
    settings.repository_presets = shared.keys() - config.presets.keys() - defined.keys()
    return settings
