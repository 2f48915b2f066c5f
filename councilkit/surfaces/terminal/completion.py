"""Shell completion, through argcomplete. It reads no key and asks no server."""

import re
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import argcomplete
from argcomplete.completers import FilesCompleter

from councilkit.model.choices import BACKENDS, KEY_SOURCES
from councilkit.model.request import OPTIONS
from councilkit.model.seat import ADVISOR, CHAIR
from councilkit.planning.config import Settings, load_settings
from councilkit.planning.roles import find_roles
from councilkit.support.errors import CouncilError
from councilkit.support.values import choose
from councilkit.surfaces.terminal import flags
from councilkit.surfaces.terminal.commands import COMMANDS
from councilkit.surfaces.terminal.output import out

SHELLS = ("bash", "zsh", "fish")
_PATHS = ("context_files", "images", "out", "env_file", "root", "paths", "cases", "report", "explore_in")
_CHOICES = {name: option.choices for name, option in OPTIONS.items()}
_CHOICES |= {"keys": KEY_SOURCES, "backend": BACKENDS, "shell": SHELLS}

Words = Callable[[str], Iterable[str]]  # what has been typed of a word -> what it might become


def print_script(args: Namespace) -> None:
    out(argcomplete.shellcode(["council"], shell=choose("shell", args.shell, SHELLS), use_defaults=False))


def complete() -> None:
    """Answer the shell, and exit."""
    top = _parser_for(None)
    commands = top.add_subparsers()
    for name, row in COMMANDS.items():
        commands.add_parser(name, help=row.help, add_help=False, parents=[_parser_for(name)])
    argcomplete.autocomplete(top, always_complete_options=False)


def _parser_for(command: str | None) -> ArgumentParser:
    """The command's parser, with a completer on each argument."""
    parser = flags.parser_for(command)
    for action in parser._actions:
        if action.dest == "values":
            action.completer = _setting_or_file  # type: ignore[attr-defined]
        elif action.dest not in _PATHS:  # those get the library's own, for files
            action.completer = partial(_plain_words, _words_for(action, command))  # type: ignore[attr-defined]
    return parser


def _setting_or_file(prefix: str, parsed_args: Namespace, **_: Any) -> Iterable[str]:
    if parsed_args.action != "set":
        return list(FilesCompleter()(prefix))
    if not parsed_args.values:
        from councilkit.planning.schemas import Defaults

        return [*Defaults.model_fields, "disabled", "monthly_budget"]
    option = OPTIONS.get(parsed_args.values[0])
    return option.choices if option else ()


def _plain_words(words: Words, prefix: str, **_: Any) -> list[str]:
    """The completions that are plain words. A clone names its own packets and roles, so no others reach the shell."""
    with suppress(CouncilError):  # a broken config is for the command itself to explain
        return [word for word in words(prefix) if re.fullmatch(r"\w[\w.,:=/@+-]*", word)]
    return []


def _words_for(action: Action, command: str | None) -> Words:
    looked_up: dict[str, Words] = {
        **dict.fromkeys(("packet", "follow", "supersedes", "amends", "continues"), _slugs),
        "members": _in_list(lambda typed: [*_roles(), "auto"]),
        "assign": _in_list(_assignments),
        "preset": lambda typed: _settings().presets,
        "family": lambda typed: [name for name, family in _settings().registry.families.items() if family.takes_key],
        "action": lambda typed: ("set", "list", "remove") if command == "key" else ("show", "set", "export", "import"),
    }
    return looked_up.get(action.dest, lambda typed: action.choices or _CHOICES.get(action.dest, ()))


def _in_list(words: Words) -> Words:
    """Completes the last item of a comma-separated list."""

    def after_last_comma(typed: str) -> list[str]:
        done, comma, last = typed.rpartition(",")
        return [done + comma + word for word in words(last) if word not in done.split(",")]

    return after_last_comma


def _settings() -> Settings:
    return load_settings(Path.cwd())


def _roles() -> list[str]:
    return [role for role in find_roles(_settings().repository) if role not in (CHAIR, ADVISOR)]


def _assignments(typed: str) -> list[str]:
    role, equals, _ = typed.partition("=")
    if not equals:
        return [f"{name}=" for name in (*_roles(), CHAIR, ADVISOR)]
    registry = _settings().registry
    return [f"{role}={model}" for model in (*registry.aliases, *registry.rows)]


def _slugs(typed: str) -> list[str]:
    from councilkit.decisions.decisions import Decisions

    return [Path(packet.name).stem for packet in Decisions(Path.cwd()).library.all()[0]]
