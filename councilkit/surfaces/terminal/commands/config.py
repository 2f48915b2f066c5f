"""`config show`, `set`, `export` and `import`."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from difflib import unified_diff
from pathlib import Path
from typing import Any

from councilkit.planning.config_files import user_file
from councilkit.secrets.own_keys import own_guard
from councilkit.setup import settings
from councilkit.setup.settings_export import export
from councilkit.setup.settings_import import MAX_BYTES, plan_import
from councilkit.support.errors import BadInput, Refused
from councilkit.support.files import typed_path, write_atomically
from councilkit.support.text import count, one_line, usd
from councilkit.support.values import choose
from councilkit.surfaces.terminal.output import err, out, out_json, table


def config(args: Namespace) -> None:
    action = choose("action", args.action or "show", _ACTIONS)
    handler, usage = _ACTIONS[action]
    if not sum(not word.startswith("[") for word in usage) <= len(args.values) <= len(usage):
        raise BadInput(f"Write: {' '.join(['council config', action, *usage])}. Put a value with spaces in quotes.")
    handler(args, *args.values)


def _show(args: Namespace) -> None:
    current = settings.read_settings(Path.cwd())
    if args.json:
        return out_json(current)
    own = ("defaults", "disabled", "monthly_budget", "endpoints", "prices", "aliases")
    rows = list(settings_rows({name: current[name] for name in own}))
    out(f"Settings: {current['file']}")
    out(table(rows, "  ") if rows else "  Nothing is set. `council init` offers a start.")
    out(f"Presets: {', '.join(current['presets'])}")
    if current["prompts"]:
        out(f"Your own prompts: {', '.join(current['prompts'])}")
    out(f"Spent this month: {usd(current['spent_this_month_usd'])}")
    for warning in current["warnings"]:
        err(f"Warning: {warning}")


def settings_rows(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each key and value as `config set` takes them."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from settings_rows(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            yield from [(prefix + name, ",".join(value))] if value else []
        elif value is not None:
            yield prefix + name, str(value).lower() if isinstance(value, bool) else str(value)


def _set(args: Namespace, key: str, value: str) -> None:
    key = settings.set_value(key, value)
    out(f"{key} is {'not set' if value.strip() in ('', 'null') else one_line(value)} in {user_file()}.")


def _export(args: Namespace, file: str = "-") -> None:
    text, masked = export()
    for name in masked:
        err(f"Warning: {name} holds what looks like a key. It is masked in the export.")
    if file == "-":
        return out(text)
    try:
        write_atomically(typed_path(file, Path.cwd()), text, replace=False)
    except FileExistsError:
        raise BadInput(f"{file} exists already. Choose another name.") from None
    except OSError as error:
        raise BadInput(f"{file} cannot be written: {error.strerror}.") from None
    out(file)


def _import(args: Namespace, file: str) -> None:
    source = typed_path(file, Path.cwd())
    try:
        with source.open("rb") as opened:
            data = opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{source} cannot be read: {error.strerror}.") from None
    planned = plan_import(source, data)
    if not planned.files:
        return out("Nothing would change.")
    mask = own_guard().mask
    for change in planned.files:
        heading = f"{change.name}: {'replaces yours' if change.before else 'new'}"
        diff = list(unified_diff(change.before.splitlines(), change.after.splitlines(), n=1, lineterm=""))[2:]
        out(mask("\n".join([heading, *(f"  {line}" for line in diff)])))
    for caution in planned.cautions:  # last, next to the question
        out(f"Take care: {one_line(caution)}")
    if not (args.yes or agrees(f"Import {count(len(planned.files), 'file')}?")):
        asked = sys.stdin and sys.stdin.isatty()
        raise Refused("Nothing was imported." + ("" if asked else " Check the changes above, then add --yes."))
    copies = planned.apply(keep_copies=True)
    out("\n".join([f"Imported {count(len(planned.files), 'file')}.", *(f"Yours is kept as {c}" for c in copies)]))


def agrees(question: str) -> bool:
    """Ask a yes-or-no question. With no terminal to ask on, the answer is no."""
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


_ACTIONS: dict[str, tuple[Callable[..., None], list[str]]] = {
    "show": (_show, []),
    "set": (_set, ["KEY", "VALUE"]),
    "export": (_export, ["[FILE]"]),
    "import": (_import, ["FILE"]),
}
