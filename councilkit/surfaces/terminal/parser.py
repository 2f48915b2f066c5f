"""argparse, with errors that are ours."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from typing import Any, NoReturn

from councilkit.support.errors import BadInput


class Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a later flag shares it.
        super().__init__(allow_abbrev=False, formatter_class=RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}\nSee `{self.prog} --help`.")

    def flag(self, name: str, help: str, group: Any = None, **options: Any) -> None:
        """A switch, unless the options give it a value."""
        (group or self).add_argument(name, help=help, **(options or {"action": "store_true"}))
