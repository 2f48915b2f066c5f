"""An import for a remote caller: of all that a file holds, only the line-ups and the language are taken."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from councilkit.calls.journal import digest
from councilkit.planning import schemas
from councilkit.planning.config import Settings, load_settings, preset_file, save_preset
from councilkit.planning.config_edits import check_config
from councilkit.planning.lineup import require_seatable
from councilkit.planning.registry import Registry, built_in
from councilkit.secrets.own_keys import own_guard
from councilkit.setup.settings import REMOTE_DEFAULTS, change_defaults, refuse_keys, text_of
from councilkit.setup.settings_transfer import CONFIG, check_size, current_config, files_of, place_of
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput
from councilkit.support.jsonable import jsonable
from councilkit.support.text import one_line, role_name, unix_lines


@dataclass
class LineupImport:
    settings: Settings
    defaults: dict[str, Any] = field(default_factory=dict)  # those that change; None removes one
    presets: dict[str, dict[str, Any]] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)  # what else in the file differs from the settings here

    @property
    def changes(self) -> list[dict[str, Any]]:
        rows = [(name, self.settings.defaults.get(name), value) for name, value in self.defaults.items()]
        rows += [(f"presets.{name}", self.own_preset(name), value) for name, value in self.presets.items()]
        return [{"setting": name, "before": before, "after": after} for name, before, after in jsonable(rows)]

    @property
    def confirmation(self) -> str:
        return digest([self.changes])

    def own_preset(self, name: str) -> dict[str, Any] | None:
        preset = self.settings.presets.get(name)
        return preset and _lineup(preset)

    def apply(self, cwd: Path) -> None:
        if self.defaults:
            change_defaults(self.defaults, cwd)
        for name, preset in self.presets.items():
            save_preset(name, preset, cwd)


def plan_lineup_import(name: str, data: bytes, cwd: Path) -> LineupImport:
    """`data` is an export, or somebody's config.yaml."""
    source = Path(one_line(name, 80))
    check_size(len(data), source)
    text = decode_any(data, str(source))[0]
    try:
        return _plan(files_of(text, source), source, load_settings(cwd))
    except BadInput:
        if found := own_guard().first(text):  # the message might quote it
            raise BadInput(f"{source} holds what looks like {found.kind}. Take it out.") from None
        raise


def _plan(files: Mapping[str, str], source: Path, settings: Settings) -> LineupImport:
    planned, registry = LineupImport(settings), settings.registry
    presets = {}
    for name, text in files.items():
        if name.startswith("presets/"):
            presets[role_name(Path(name).stem)] = schemas.load(schemas.UserPreset, Path(f"{source} ({name})"), text)
        elif name != CONFIG and text.strip() != unix_lines(text_of(place_of(name))).strip():
            planned.left_out.append(name)
    if CONFIG in files:
        config = check_config(files[CONFIG], source)
        registry = config.registry(built_in(), source)
        presets |= config.presets
        planned.left_out += _beyond_the_lineup(current_config(), config)
        _take_defaults(planned, config.defaults.given(), registry)
    for name, preset in presets.items():
        _take_preset(planned, name, preset, registry)
    refuse_keys(planned.changes)
    return planned


def _beyond_the_lineup(ours: schemas.UserConfig, theirs: schemas.UserConfig) -> Iterator[str]:
    for old, new, taken in ((ours, theirs, ("defaults", "presets")), (ours.defaults, theirs.defaults, REMOTE_DEFAULTS)):
        yield from (name for name, value in new if name not in taken and value != getattr(old, name))


def _take_defaults(planned: LineupImport, theirs: Mapping[str, Any], registry: Registry) -> None:
    ours = planned.settings.defaults
    planned.defaults = {name: theirs.get(name) or None for name in REMOTE_DEFAULTS}
    if problem := _unusable(theirs, registry, planned.settings):
        # The rest of a line-up, without its models, could send the brief where neither file meant it to go.
        planned.defaults = {"language": planned.defaults["language"]}
        planned.left_out.append(f"the default line-up: {problem}")
    planned.defaults = {name: value for name, value in planned.defaults.items() if value != (ours.get(name) or None)}


def _take_preset(planned: LineupImport, name: str, preset: schemas.UserPreset, registry: Registry) -> None:
    lineup = _lineup(preset.given())
    if preset.max_cost != planned.settings.presets.get(name, {}).get("max_cost"):
        planned.left_out.append(f"presets.{name}.max_cost")
    if lineup == planned.own_preset(name):
        return
    try:
        preset_file(name, planned.settings)
        problem = _unusable(lineup, registry, planned.settings)
    except BadInput:
        problem = "that name is taken, or cannot name a file"
    if problem:
        planned.left_out.append(f"presets.{name}: {problem}")
    else:
        planned.presets[name] = lineup


def _lineup(preset: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in preset.items() if name != "max_cost"}


def _unusable(lineup: Mapping[str, Any], theirs: Registry, settings: Settings) -> str:
    """Why a line-up cannot be taken, or "". Its models' names must mean the same here without its aliases."""
    try:
        require_seatable(lineup)
    except BadInput as error:
        return error.cause
    for typed in lineup.get("assign", {}).values():
        try:
            there, here = (_meaning(typed, registry) for registry in (theirs, settings.registry))
        except BadInput:
            return f"{typed} is not a model here"
        if there != here:
            return f"{typed} is another model here, or at another address"
        if family := settings.registry.disabling(settings.registry.find(typed)):
            return f"your settings disable {family}"
    return ""


def _meaning(typed: str, registry: Registry) -> tuple[str, str, str]:
    model = registry.find(typed)
    return model.family, model.id, registry.families[model.family].url
