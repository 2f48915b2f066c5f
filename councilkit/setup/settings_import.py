"""Importing an export, or somebody's config.yaml. A remote caller's import is the same one, cut down to line-ups."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from councilkit.calls.journal import digest
from councilkit.model.seat import RELAY
from councilkit.planning import schemas
from councilkit.planning.config import Settings, load_settings
from councilkit.planning.config_edits import Key, check_config, edited
from councilkit.planning.config_files import saved_presets, user_file
from councilkit.planning.lineup import require_seatable
from councilkit.planning.registry import Registry
from councilkit.secrets import keyring
from councilkit.secrets.own_keys import own_guard
from councilkit.setup.settings import REMOTE_DEFAULTS, changing, preset_file, preset_text, refuse_keys, text_of
from councilkit.setup.settings_export import CONFIG, files_of, place_of
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.files import real, write_atomically
from councilkit.support.text import role_name, unix_lines, usd

MAX_BYTES = 2_000_000


class FileChange(NamedTuple):
    name: str  # in the config folder
    path: Path  # the file that is written
    before: str
    after: str


class SettingChange(NamedTuple):
    key: Key  # such as ("tier",), ("endpoints",), ("presets", name) or ("presets", name, "max_cost")
    before: Any
    after: Any

    @property
    def setting(self) -> str:
        return ".".join(self.key)


@dataclass
class Import:
    """What an import would do. Files that it does not hold are left alone."""

    files: list[FileChange]
    changes: list[SettingChange]
    config: schemas.UserConfig  # the file's, or the user's own if it holds none
    left_out: list[str] = field(default_factory=list)  # what also differs, but a remote caller may not take

    @property
    def confirmation(self) -> str:
        return digest(self.changes)

    @property
    def cautions(self) -> list[str]:
        """In words, the changes to where briefs and keys go, and to what may be spent."""
        return [caution for change in self.changes for caution in _cautions(*change)]

    def apply(self, *, keep_copies: bool = False) -> list[Path]:
        """Write the files. Returns the copies of those that it replaced."""
        copies = []
        with changing():
            if any(text_of(file.path) != file.before for file in self.files):
                raise BadInput("The settings have changed since this was shown. Nothing was imported.")
            for file in self.files:
                if keep_copies and file.before:
                    names = (Path(f"{place_of(file.name)}.{n}.bak") for n in range(1, 10**6))
                    copies.append(next(path for path in names if not path.exists()))
                    write_atomically(copies[-1], file.before, replace=True)
                write_atomically(file.path, file.after, replace=True)
        return copies


def plan_import(source: Path, data: bytes) -> Import:
    """Check all that the file holds, and compare it with the settings here."""
    if len(data) > MAX_BYTES:
        raise TooLarge(f"{source} is over the limit of {MAX_BYTES // 10**6} MB for settings.")
    text, presets = decode_any(data, str(source))[0], {}
    theirs = ours = _config_in_force()
    try:
        texts = files_of(text, source)
        for name, content in texts.items():
            if name.startswith("presets/"):
                preset = schemas.load(schemas.UserPreset, Path(f"{source} ({name})"), content)
                presets[role_name(Path(name).stem)] = preset
        if CONFIG in texts:
            bare = texts[CONFIG] == unix_lines(text)
            theirs = check_config(texts[CONFIG], source if bare else Path(f"{source} ({CONFIG})"))
            presets |= theirs.presets
    except BadInput:
        if secret := own_guard().first(text):  # the message might quote it
            raise BadInput(f"{source} holds what looks like {secret.kind}. Take it out.") from None
        raise
    files = [FileChange(name, real(place_of(name)), text_of(place_of(name)), after) for name, after in texts.items()]
    files = [file for file in files if unix_lines(file.before).strip() != file.after.strip()]
    changes = [change for change in _compared(ours, theirs, presets) if change.before != change.after]
    return Import(files, changes, theirs)


def _config_in_force() -> schemas.UserConfig:
    try:
        return check_config(text_of(user_file()), user_file())
    except BadInput:  # an import is one way to mend it
        return schemas.UserConfig()


def _compared(
    ours: schemas.UserConfig, theirs: schemas.UserConfig, presets: dict[str, schemas.UserPreset]
) -> Iterator[SettingChange]:
    """Every setting, as it is and as it would be."""
    for old, new in ((ours, theirs), (ours.defaults, theirs.defaults)):
        for name, value in new:
            if name in REMOTE_DEFAULTS:  # an empty one is not set
                yield SettingChange((name,), getattr(old, name) or None, value or None)
            elif name not in ("defaults", "presets"):
                yield SettingChange((name,), getattr(old, name), value)
    saved = {}
    for path in saved_presets():
        with suppress(BadInput):
            saved[role_name(path.stem)] = schemas.load(schemas.UserPreset, path)
    # A preset in config.yaml hides a file of that name.
    before, after = saved | ours.presets, saved | presets | theirs.presets
    for name in after | before:
        was, will = before.get(name), after.get(name)
        yield SettingChange(("presets", name, "max_cost"), was and was.max_cost, will and will.max_cost)
        if name in presets:
            yield SettingChange(("presets", name), was and was.lineup(), presets[name].lineup())


def _cautions(key: Key, old: Any, new: Any) -> Iterator[str]:
    match key:
        case ("endpoints",):
            for name in new | old:
                yield from _endpoint_cautions(name, old.get(name), new.get(name))
        case ("aliases",):
            yield from (f"The name {alias} will seat {new[alias]}." for alias in _changed(old, new))
        case ("assign",):
            models = dict.fromkeys(old or {}, "as its tier has it") | (new or {})
            yield from (f"By default, {role} will be {models[role]}." for role in _changed(old or {}, models))
        case ("disabled",):
            yield from (f"{family} is no longer disabled." for family in old if family not in new)
        case ("prices",) if repriced := _changed(old, new):
            yield f"The estimate and the ceiling will use its prices for {', '.join(repriced)}."
        case ("explore",) if new:
            yield "By default, the seats will be able to ask for any file in the repository."
        case ("experiments",) if new:
            yield "By default, commands that the seats write will run on this machine, in a sandbox."
        case ("tier",) if old in ("local", RELAY):
            yield f"The default tier is no longer {old}, so your briefs may go to hosted models."
        case ("monthly_budget",):
            yield _limit_caution("monthly budget", old, new)
        case ("max_cost",):
            yield _limit_caution("default ceiling", old, new)
        case ("presets", name, "max_cost"):
            yield _limit_caution(f"ceiling of the {name} preset", old, new)


def _changed(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [name for name, value in new.items() if old.get(name) != value]


def _endpoint_cautions(name: str, old: schemas.Endpoint | None, new: schemas.Endpoint | None) -> Iterator[str]:
    if new is None:
        yield f"The endpoint {name} is removed."
    elif new != old:
        keys = [new.key_variable, new.op_item and f"the 1Password item '{new.op_item}'"]
        keys += ["the keyring"] if keyring.holds(name) else []
        key = f", with the key in {' or '.join(filter(None, keys))}" if any(keys) else ""
        what = f"changes from {old.url}" if old else "is new"
        yield f"The endpoint {name} {what}: its seats send your briefs to {new.url}{key}."
        if new.local:
            yield f"The endpoint {name} is marked as local, so no ceiling or budget counts its calls."


def _limit_caution(what: str, old: Any, new: Any) -> str:
    before, after = ("unset" if amount is None else usd(amount) for amount in (old, new))
    return f"The {what} goes from {before} to {after}."


def only_lineups(whole: Import, cwd: Path) -> Import:
    """The part of an import that a remote caller may take. No file of theirs is written: ours are edited."""
    settings, registry = load_settings(cwd), whole.config.registry(user_file())
    part = Import([], [], whole.config)
    part.left_out += [file.name for file in whole.files if file.name != CONFIG and not file.name.startswith("presets/")]
    # The rest of a line-up, without its models, could send the brief where neither file meant it to go.
    unusable = _unusable(whole.config.defaults.given(), registry, settings)
    defaults: dict[Key, Any] = {}
    for change in whole.changes:
        match change.key:
            case (name,) if name == "language" or (name in REMOTE_DEFAULTS and not unusable):
                defaults["defaults", name] = change.after
                part.changes.append(change)
            case (name,) if name in REMOTE_DEFAULTS:
                part.left_out.append(f"the default line-up: {unusable}")
            case ("presets", name) if change.after == settings.presets.get(name):
                pass  # built in, or the repository's, just as they have it
            case ("presets", name):
                if problem := _name_problem(name, settings) or _unusable(change.after, registry, settings):
                    part.left_out.append(f"{change.setting}: {problem}")
                    continue
                path, text = preset_file(name, settings), preset_text(name, change.after, settings)
                part.files.append(FileChange(f"presets/{path.name}", path, text_of(path), text))
                part.changes.append(change)
            case _:
                part.left_out.append(change.setting)
    refuse_keys(part.changes)
    if defaults:
        text = text_of(user_file())
        part.files.append(FileChange(CONFIG, real(user_file()), text, edited(text, defaults, user_file())))
    part.left_out = list(dict.fromkeys(part.left_out))
    return part


def _name_problem(name: str, settings: Settings) -> str:
    try:
        preset_file(name, settings)
    except BadInput:
        return "that name is taken, or cannot name a file"
    return ""


def _unusable(lineup: Mapping[str, Any], theirs: Registry, settings: Settings) -> str:
    """Why a line-up cannot be taken, or "". Its models' names must mean the same here without its aliases."""
    try:
        require_seatable(lineup)
    except BadInput as error:
        return error.cause
    ours = settings.registry
    for typed in lineup.get("assign", {}).values():
        try:
            there, here = theirs.find(typed), ours.find(typed)
        except BadInput:
            return f"{typed} is not a model here"
        if there.full_name != here.full_name or theirs.families[there.family].url != ours.families[here.family].url:
            return f"{typed} is another model here, or at another address"
        if family := ours.disabling(here):
            return f"your settings disable {family}"
    return ""
