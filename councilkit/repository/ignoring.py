"""What `.councilignore` files keep from the seats. They are written as `.gitignore` is, and can only take away."""

from pathlib import Path
from typing import TYPE_CHECKING

from councilkit.repository.snapshot import Snapshot
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput
from councilkit.support.files import read_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

NAME = ".councilignore"


class CouncilIgnore:
    def __init__(self, root: Path, stored: Snapshot | None = None) -> None:
        self._root, self._stored = root, stored
        self._rules: dict[str, list[tuple[int, GitIgnoreSpec]] | None] = {}

    def keeps_out(self, name: str) -> bool:
        """Whether a rule lists it. `name` is from the root, with forward slashes; a folder's ends in one."""
        rules = self._rules_in(name[: name.rstrip("/").rfind("/") + 1])
        if rules is None:
            return True
        verdicts = (spec.check_file(name[start:]).include for start, spec in reversed(rules))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def _rules_in(self, folder: str) -> list[tuple[int, "GitIgnoreSpec"]] | None:
        """The rules that hold in a folder, each with the length of its own folder's name. None if it is kept out."""
        if folder not in self._rules:
            if folder and self.keeps_out(folder):
                self._rules[folder] = None
            else:
                above = self._rules_in(folder[: folder[:-1].rfind("/") + 1]) if folder else []
                self._rules[folder] = [*(above or ()), *self._own_rules(folder)]
        return self._rules[folder]

    def _own_rules(self, folder: str) -> list[tuple[int, "GitIgnoreSpec"]]:
        file = self._root / folder / NAME
        if self._stored:
            text = decode_any(self._stored.read(folder + NAME) or b"", folder + NAME)[0]
        else:
            text = read_text(file) if file.is_file() else ""
        if not text:
            return []
        from pathspec import GitIgnoreSpec  # slow to load, and most repositories have no such file

        try:
            return [(len(folder), GitIgnoreSpec.from_lines(text.splitlines()))]
        except ValueError as error:
            raise BadInput(f"{folder}{NAME} cannot be read, so what it keeps out is not known: {error}") from None
