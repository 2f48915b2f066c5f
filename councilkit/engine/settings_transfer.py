"""The user's settings, presets, roles and prompts as one file, to carry to another machine."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path
from typing import Any

import yaml

from councilkit.engine.settings import changing, save, settings_guard, text_of
from councilkit.planning import schemas
from councilkit.planning.config_edits import check_config
from councilkit.planning.config_files import MARKDOWN, YAML, files_in, user_file
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.files import config_dir, read_text
from councilkit.support.text import one_line, unix_lines, usd

FORMAT = 1
MAX_BYTES = 2_000_000
CONFIG = "config.yaml"
FOLDERS = {"presets": YAML, "roles": MARKDOWN, "prompts": (".j2", *MARKDOWN)}


class _Export(schemas.Section):
    council_settings: int
    files: dict[str, str]


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def export() -> tuple[str, list[str]]:
    """The export, and the names of the files in which something like a key was masked."""
    paths = {CONFIG: user_file()} | {
        f"{folder}/{path.name}": path
        for folder, endings in FOLDERS.items()
        for path in files_in(config_dir() / folder, endings)
    }
    guard = settings_guard()
    texts = {name: text for name, path in paths.items() if (text := unix_lines(text_of(path)))}
    files = {name: guard.mask(text) for name, text in texts.items()}
    if CONFIG in files:
        check_config(texts[CONFIG], paths[CONFIG])  # a key that was pasted in place of its variable is refused here
    whole = yaml.dump({"council_settings": FORMAT, "files": files}, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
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
    if source.is_file() and source.stat().st_size > MAX_BYTES:
        raise TooLarge(f"{source} is over the limit of {MAX_BYTES // 10**6} MB for settings.")
    text = read_text(source)
    if not (data := schemas.parse(text, source)):
        raise BadInput(f"{source} holds no settings.")
    files = {CONFIG: text}
    if isinstance(data, dict) and "council_settings" in data:
        if str(data["council_settings"]) != str(FORMAT):
            raise BadInput(f"{source} is an export from a newer council. Upgrade to import it.")
        files = schemas.load(_Export, source, text).files
        files = {name: content + "\n" for name, content in files.items()}

    changes, cautions = [], list[str]()
    for name, content in files.items():
        path, place = _place(name, source), Path(f"{source} ({one_line(name)})")
        before, after = unix_lines(text_of(path)), unix_lines(content)
        if name == CONFIG:
            cautions += _cautions(_current(), check_config(after, place))
        elif name.startswith("presets/"):
            schemas.load(schemas.UserPreset, place, after)
        if before.strip() != after.strip():
            changes.append(FileChange(name, path, before, after))
    return Import(changes, cautions)


def _place(name: str, source: Path) -> Path:
    if name == CONFIG:
        return user_file()
    folder, _, file = name.partition("/")
    if Path(file).suffix.lower() in FOLDERS.get(folder, ()) and re.fullmatch(r"\w[\w .&+'()-]{0,99}", file):
        return config_dir() / folder / file
    raise BadInput(f"{source} holds '{one_line(name, 80)}', which is not a config, preset, role or prompt file.")


def _current() -> schemas.UserConfig:
    try:
        return check_config(text_of(user_file()), user_file())
    except BadInput:  # then none of it is in force
        return schemas.UserConfig()


def _cautions(old: schemas.UserConfig, new: schemas.UserConfig) -> Iterator[str]:
    for name, endpoint in new.endpoints.items():
        if (earlier := old.endpoints.get(name)) != endpoint:
            keys = [endpoint.key_variable, endpoint.op_item and f"the 1Password item '{endpoint.op_item}'"]
            key = f", with the key in {' or '.join(filter(None, keys))}" if any(keys) else ""
            what = f"changes from {earlier.url}" if earlier else "is new"
            yield f"The endpoint {name} {what}: its seats send your briefs to {endpoint.url}{key}."
    yield from (f"The endpoint {name} is removed." for name in old.endpoints if name not in new.endpoints)
    for alias, target in new.aliases.items():
        if old.aliases.get(alias) != target:
            yield f"The name {alias} will seat {target}."
    for role, model in (new.defaults.assign or {}).items():
        if (old.defaults.assign or {}).get(role) != model:
            yield f"By default, {role} will be {model}."
    yield from (f"{family} is no longer disabled." for family in old.disabled if family not in new.disabled)
    if repriced := [name for name, facts in new.prices.items() if old.prices.get(name) != facts]:
        yield f"The estimate and the ceiling will use its prices for {', '.join(repriced)}."
    limits = {
        "monthly budget": (old.monthly_budget, new.monthly_budget),
        "default ceiling": (old.defaults.max_cost, new.defaults.max_cost),
    }
    for what, amounts in limits.items():
        if amounts[0] != amounts[1]:
            before, after = ("unset" if amount is None else usd(amount) for amount in amounts)
            yield f"The {what} goes from {before} to {after}."
