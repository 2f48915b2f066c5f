"""What `.councilignore` files keep from the seats. They are written as `.gitignore` is, and can only take away."""

from pathlib import Path
from typing import TYPE_CHECKING

from councilkit.repository.commits import commit_of
from councilkit.repository.renames import upwards
from councilkit.repository.snapshot import Snapshot
from councilkit.repository.worktree import WorkTree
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

    def text_in(self, folder: str) -> str:
        if self._stored:
            return decode_any(self._stored.read(folder + NAME) or b"", folder + NAME)[0]
        file = self._root / folder / NAME
        return read_text(file) if file.is_file() else ""

    def _own_rules(self, folder: str) -> list[tuple[int, "GitIgnoreSpec"]]:
        if not (text := self.text_in(folder)):
            return []
        from pathspec import GitIgnoreSpec  # slow to load, and most repositories have no such file

        try:
            # Left to choose, pathspec takes RE2, which raises on a name that is not UTF-8.
            return [(len(folder), GitIgnoreSpec.from_lines(text.splitlines(), backend="simple"))]
        except ValueError as error:
            raise BadInput(f"{folder}{NAME} cannot be read, so what it keeps out is not known: {error}") from None


def rules_on_disk(root: Path) -> dict[str, list[str]]:
    """The lines of each file of rules, by its folder."""
    now = CouncilIgnore(root)
    folders = {"", *(f"{folder}/" for name in WorkTree(root).names for folder in upwards(name.rpartition("/")[0]))}
    return {folder: text.splitlines() for folder in folders if (text := now.text_in(folder))}


def may_keep_out_more(root: Path, since: str) -> bool:
    """Whether there are rules on disk, and not those of that commit. Of a commit that is not here, none are known."""
    if not (rules := rules_on_disk(root)):
        return False
    if not (commit := commit_of(root, since)):
        return True
    then = CouncilIgnore(root, tree := Snapshot.of_commit(root, commit))
    folders = (name.removesuffix(NAME) for name in tree.names if name.rpartition("/")[2] == NAME)
    return rules != {folder: text.splitlines() for folder in folders if (text := then.text_in(folder))}
