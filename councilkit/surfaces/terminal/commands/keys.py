"""`key set`, `key list` and `key remove`."""

import sys
from argparse import Namespace
from getpass import getpass
from pathlib import Path

from councilkit.planning.config import load_settings
from councilkit.planning.credentials import Credentials
from councilkit.planning.endpoints import checked_key
from councilkit.planning.registry import Family, Registry
from councilkit.secrets import keyring
from councilkit.support.errors import BadInput
from councilkit.support.text import count
from councilkit.surfaces.terminal.output import err, out, out_json, table


def key(args: Namespace) -> None:
    """List, set or remove keys. No error repeats a word, since it may be a key typed in the wrong place."""
    action = (args.action or "list").lower()
    registry = load_settings(Path.cwd()).registry
    if action == "list" and not (args.family or args.all):
        return _list(args, registry)
    if action == "set" and args.family and not args.all:
        return _set(_family(args.family, registry), registry)
    if action == "remove" and bool(args.family) != args.all:
        return _remove(args.family, registry)
    raise BadInput("Write: council key set FAMILY, key list, key remove FAMILY or key remove --all.")


def _family(typed: str, registry: Registry) -> Family:
    family = registry.families.get(registry.family_name(typed))
    if family and family.takes_key:
        return family
    names = ", ".join(name for name, other in registry.families.items() if other.takes_key)
    raise BadInput(f"{f'{family.name} takes no key' if family else 'That is not a family'}. These take one: {names}.")


def _set(family: Family, registry: Registry) -> None:
    keyring.check()
    try:
        typed = getpass(f"{family.label} key: ") if sys.stdin.isatty() else sys.stdin.read(20_000)
    except (EOFError, UnicodeError):
        typed = ""
    if not (value := checked_key(typed.lstrip("\ufeff"), "your input")):
        raise BadInput("No key was given, and nothing was changed.")
    keyring.keep(family.name, value)
    out(f"The {family.label} key is in the keyring.")
    if ahead := Credentials(registry, "auto", read=False).ahead_of_keyring(family):
        err(f"Warning: {ahead} comes first. Use --keys keyring to pass it over.")


def _list(args: Namespace, registry: Registry) -> None:
    credentials = Credentials(registry, "auto", read=False)
    ahead = {name: credentials.ahead_of_keyring(family) for name, family in registry.families.items()}
    rows = [{"family": name, "behind": ahead.get(name) or None} for name in keyring.kept()]
    if args.json:
        return out_json({"keys": rows})
    notes = [(row["family"], f"{row['behind']} comes first" if row["behind"] else "") for row in rows]
    out(table(notes) if rows else "No key is in the keyring. `council key set FAMILY` keeps one.")


def _remove(typed: str | None, registry: Registry) -> None:
    if typed:  # an endpoint may have left the settings since its key was kept
        names = [typed if typed in keyring.kept() else _family(typed, registry).name]
    else:
        names = sorted({*keyring.kept(), *(name for name, family in registry.families.items() if family.takes_key)})
    removed = [name for name in names if keyring.remove(name)]
    out(f"Removed {count(len(removed), 'key')}" + (f": {', '.join(removed)}." if removed else "."))
