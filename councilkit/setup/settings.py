"""Reading and changing the user's settings. None of them is a key."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from councilkit.engine.monthly import spent_this_month
from councilkit.planning import schemas
from councilkit.planning.config import Settings, load_settings
from councilkit.planning.config_edits import Key, check_config, edited, key_path, typed_value
from councilkit.planning.config_files import user_file
from councilkit.planning.lineup import require_seatable
from councilkit.planning.own_prompts import own_prompts
from councilkit.secrets.own_keys import own_guard
from councilkit.support.errors import BadInput, in_field
from councilkit.support.files import config_dir, read_text, real, state_dir, write_atomically
from councilkit.support.jsonable import jsonable
from councilkit.support.text import role_name

REMOTE_DEFAULTS = ("tier", "members", "assign", "mode", "effort", "language")


def read_settings(cwd: Path) -> dict[str, Any]:
    """The settings as JSON. They hold no key, so a remote caller may see them."""
    settings, file = load_settings(cwd), user_file()
    config = check_config(text_of(file), file)
    sections = config.model_dump(include={"endpoints", "prices", "aliases"}, exclude_unset=True)
    try:
        prompts, unread = own_prompts()
    except BadInput as error:  # it stops a run, but must not hide the settings
        prompts, unread = {}, [str(error)]
    shown = {
        "file": file,
        "defaults": settings.defaults,
        "disabled": sorted(settings.registry.disabled),
        "monthly_budget": settings.monthly_budget,
        "spent_this_month_usd": spent_this_month(),
        **{name: sections.get(name, {}) for name in ("endpoints", "prices", "aliases")},
        "presets": settings.presets,
        "prompts": sorted(prompt.path.name for prompt in prompts.values()),
        "changeable": REMOTE_DEFAULTS,
        "warnings": [*settings.warnings, *unread],
    }
    return dict(jsonable(shown))


def change_defaults(changes: Mapping[str, Any], cwd: Path) -> dict[str, Any]:
    """All that a remote caller may change: the line-up and the language. None removes a default."""
    for name, value in changes.items():
        if name not in REMOTE_DEFAULTS:
            raise BadInput(f"Only {', '.join(REMOTE_DEFAULTS)} can be changed from here.", field=name)
        refuse_keys(value, field=name)
    given = {name: value or None for name, value in changes.items()}
    asked = schemas.check(schemas.Defaults, given, user_file())  # so that an error names its field
    if asked.assign:
        _refuse_disabled(asked.assign, cwd)
    _change({("defaults", name): value for name, value in given.items()})
    return read_settings(cwd)


def set_value(key: str, typed: str) -> str:
    """Change any one setting, for the person at this machine. Returns the setting's full name."""
    refuse_keys(f"{key} {typed}")
    path = key_path(key)
    _change({path: typed_value(typed)})
    return ".".join(path)


def _change(changes: Mapping[Key, Any]) -> None:
    with changing():
        file = user_file()
        text = edited(text_of(file), changes, file)
        if changes.keys() & {("defaults", "mode"), ("defaults", "members")}:
            require_seatable(check_config(text, file).defaults.given())
        write_atomically(real(file), text, replace=True)  # through a link, since settings are often kept with dotfiles


def _refuse_disabled(assign: Mapping[str, str], cwd: Path) -> None:
    """Refuse to assign a disabled model by default, which would stop every later run."""
    settings = load_settings(cwd)
    for role, model in assign.items():
        with in_field("assign"):
            if family := settings.registry.disabling(settings.registry.find(model)):
                raise BadInput(f"{role} would be {model}, but your settings disable {family}.")


def save_preset(name: str, choices: Mapping[str, Any], cwd: Path) -> None:
    """Keep a line-up in a file of its own, so that the comments in config.yaml are never rewritten."""
    name, settings = role_name(name), load_settings(cwd)
    lineup = schemas.check(schemas.Preset, choices, Path(f"{name}.yaml")).given()
    require_seatable(lineup)
    path = preset_file(name, settings)
    for model in lineup.get("assign", {}).values():
        with in_field("assign"):
            settings.registry.find(model)
    with changing():
        write_atomically(path, preset_text(name, lineup, settings), replace=True)


def preset_file(name: str, settings: Settings) -> Path:
    """Where a preset of that name can be saved."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", name):
        raise BadInput("A preset's name is up to 40 letters, digits and hyphens.", field="name")
    path = config_dir() / "presets" / f"{name}.yaml"
    elsewhere = name in settings.presets and settings.preset_places.get(name) != f"{path}: "
    if elsewhere or name in settings.unusable_presets:  # a file with a mistake in it may hold a ceiling too
        raise BadInput(f"There is already a preset named {name}. Choose another name.", field="name")
    return path


def preset_text(name: str, lineup: dict[str, Any], settings: Settings) -> str:
    """The line-up, with the ceiling that this preset has now: a remote caller may not lift a limit."""
    if ceiling := settings.presets.get(name, {}).get("max_cost"):
        lineup = lineup | {"max_cost": float(ceiling)}
    return yaml.safe_dump(lineup, sort_keys=False, allow_unicode=True)


def refuse_keys(value: object, field: str | None = None) -> None:
    if found := own_guard().first(str(value)):
        raise BadInput(f"That looks like {found.kind}. Settings hold a variable's name, never a key.", field=field)


def text_of(file: Path) -> str:
    return read_text(file) if os.path.lexists(file) else ""


@contextmanager
def changing() -> Iterator[None]:
    """Lock the settings while they are changed, so that no change is lost."""
    try:
        state_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(state_dir() / "settings.lock"):
            yield
    except OSError as error:
        raise BadInput(f"The settings in {config_dir()} cannot be written: {error.strerror}.") from None
