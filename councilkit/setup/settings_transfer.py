"""The user's settings, presets, roles and prompts as one file, to carry to another machine."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from difflib import unified_diff
from pathlib import Path
from typing import Any

import yaml
from pydantic import ConfigDict

from councilkit.model.seat import RELAY
from councilkit.planning import schemas
from councilkit.planning.config_edits import check_config
from councilkit.planning.config_files import MARKDOWN, files_in, user_file
from councilkit.secrets import keyring
from councilkit.secrets.own_keys import own_guard
from councilkit.setup.settings import changing, save, text_of
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.files import config_dir, read_text
from councilkit.support.settings_files import YAML, parse
from councilkit.support.text import one_line, role_name, unix_lines, usd

FORMAT = 1
MAX_BYTES = 2_000_000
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


@dataclass
class FileChange:
    name: str
    path: Path
    before: str
    after: str

    @property
    def diff(self) -> list[str]:
        return list(unified_diff(self.before.splitlines(), self.after.splitlines(), n=1, lineterm=""))[2:]


@dataclass
class Import:
    """What an import would do. Files that it does not hold are left alone."""

    changes: list[FileChange]
    cautions: list[str]  # the changes to where briefs and keys go, and to what may be spent

    def apply(self) -> list[Path]:
        """It returns the copies that it kept of the files that it replaced."""
        copies = []
        with changing():
            if any(unix_lines(text_of(change.path)) != change.before for change in self.changes):
                raise BadInput("The settings have changed since this was shown. Nothing was imported.")
            for change in self.changes:
                if change.before:
                    names = (change.path.with_name(f"{change.path.name}.{n}.bak") for n in range(1, 10**6))
                    copies.append(next(path for path in names if not path.exists()))
                    save(copies[-1], text_of(change.path))
                save(change.path, change.after)
        return copies


def plan_import(source: Path) -> Import:
    """`source` is an export, or somebody's config.yaml."""
    check_size(source.stat().st_size if source.is_file() else 0, source)
    changes, cautions = [], list[str]()
    for name, after in files_of(read_text(source), source).items():
        path, place = place_of(name), Path(f"{source} ({name})")
        before = unix_lines(text_of(path))
        if name == CONFIG:
            cautions += _cautions(current_config(), check_config(after, place))
        elif name.startswith("presets/"):
            preset = schemas.load(schemas.UserPreset, place, after)
            cautions += _of_preset(role_name(path.stem), _saved_preset(path), preset)
        if before.strip() != after.strip():
            changes.append(FileChange(name, path, before, after))
    return Import(changes, cautions)


def check_size(size: int, source: Path) -> None:
    if size > MAX_BYTES:
        raise TooLarge(f"{source} is over the limit of {MAX_BYTES // 10**6} MB for settings.")


def files_of(text: str, source: Path) -> dict[str, str]:
    """What an export holds, by each file's name in the config folder."""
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


def _saved_preset(path: Path) -> schemas.UserPreset:
    try:
        return schemas.load(schemas.UserPreset, path)
    except BadInput:
        return schemas.UserPreset()


def current_config() -> schemas.UserConfig:
    try:
        return check_config(text_of(user_file()), user_file())
    except BadInput:  # then none of it is in force
        return schemas.UserConfig()


def _cautions(old: schemas.UserConfig, new: schemas.UserConfig) -> Iterator[str]:
    for name, endpoint in new.endpoints.items():
        if (earlier := old.endpoints.get(name)) != endpoint:
            keys = [endpoint.key_variable, endpoint.op_item and f"the 1Password item '{endpoint.op_item}'"]
            keys += ["the keyring"] if keyring.holds(name) else []
            key = f", with the key in {' or '.join(filter(None, keys))}" if any(keys) else ""
            what = f"changes from {earlier.url}" if earlier else "is new"
            yield f"The endpoint {name} {what}: its seats send your briefs to {endpoint.url}{key}."
            if endpoint.local:
                yield f"The endpoint {name} is marked as local, so no ceiling or budget counts its calls."
    yield from (f"The endpoint {name} is removed." for name in old.endpoints if name not in new.endpoints)
    for alias, target in new.aliases.items():
        if old.aliases.get(alias) != target:
            yield f"The name {alias} will seat {target}."
    was, will = old.defaults.assign or {}, new.defaults.assign or {}
    for role in will | was:
        if was.get(role) != will.get(role):
            yield f"By default, {role} will be {will.get(role, 'as its tier has it')}."
    yield from (f"{family} is no longer disabled." for family in old.disabled if family not in new.disabled)
    if repriced := [name for name, facts in new.prices.items() if old.prices.get(name) != facts]:
        yield f"The estimate and the ceiling will use its prices for {', '.join(repriced)}."
    if new.defaults.explore and not old.defaults.explore:
        yield "By default, the seats will be able to ask for any file in the repository."
    if new.defaults.experiments and not old.defaults.experiments:
        yield "By default, commands that the seats write will run on this machine, in a sandbox."
    if old.defaults.tier in ("local", RELAY) and new.defaults.tier != old.defaults.tier:
        yield f"The default tier is no longer {old.defaults.tier}, so your briefs may go to hosted models."
    for name, preset in new.presets.items():
        yield from _of_preset(name, old.presets.get(name, schemas.UserPreset()), preset)
    yield from _of_limit("monthly budget", old.monthly_budget, new.monthly_budget)
    yield from _of_limit("default ceiling", old.defaults.max_cost, new.defaults.max_cost)


def _of_preset(name: str, old: schemas.UserPreset, new: schemas.UserPreset) -> Iterator[str]:
    return _of_limit(f"ceiling of the {name} preset", old.max_cost, new.max_cost)


def _of_limit(what: str, old: Decimal | None, new: Decimal | None) -> Iterator[str]:
    if old != new:
        before, after = ("unset" if amount is None else usd(amount) for amount in (old, new))
        yield f"The {what} goes from {before} to {after}."
