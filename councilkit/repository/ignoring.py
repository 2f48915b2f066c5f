"""Files of rules that are written as `.gitignore` is: git's own, and `.councilignore`, which can only take away."""

from collections.abc import Sequence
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
RuleFiles = list[tuple[str, "GitIgnoreSpec"]]  # the outermost first, each after its folder, with the closing slash


def parse_rules(lines: Sequence[str]) -> "GitIgnoreSpec":
    """Compile lines in the form of .gitignore. Raises ValueError for a malformed line."""
    from pathspec import GitIgnoreSpec  # slow to load, and most repositories have no `.councilignore`

    # Left to choose, pathspec takes RE2, which raises on a name that is not UTF-8.
    return GitIgnoreSpec.from_lines(lines, backend="simple")


def is_ignored(name: str, rules: RuleFiles) -> bool:
    """Whether the rules ignore a name. The nearest file with a matching rule decides. A folder ends in a slash."""
    verdicts = (spec.check_file(name.removeprefix(folder)).include for folder, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)


class CouncilIgnore:
    """The `.councilignore` files on disk, or those of a `stored` tree. Each is read when a name first leads to it."""

    def __init__(self, root: Path, stored: Snapshot | None = None) -> None:
        self._root, self._stored = root, stored
        self._rules: dict[str, RuleFiles | None] = {}

    def keeps_out(self, name: str) -> bool:
        """Whether a rule lists it. `name` is from the root, with forward slashes; a folder's ends in one."""
        rules = self._rules_in(_folder_of(name))
        return rules is None or is_ignored(name, rules)

    def _rules_in(self, folder: str) -> RuleFiles | None:
        """The rules that hold in a folder. None if it is kept out itself."""
        if folder not in self._rules:
            if folder and self.keeps_out(folder):
                self._rules[folder] = None
            else:
                above = self._rules_in(_folder_of(folder)) if folder else []
                self._rules[folder] = [*(above or ()), *self._own_rules(folder)]
        return self._rules[folder]

    def text_in(self, folder: str) -> str:
        if self._stored:
            return decode_any(self._stored.read(folder + NAME) or b"", folder + NAME)[0]
        file = self._root / folder / NAME
        return read_text(file) if file.is_file() else ""

    def _own_rules(self, folder: str) -> RuleFiles:
        if not (lines := self.text_in(folder).splitlines()):
            return []
        try:
            return [(folder, parse_rules(lines))]
        except ValueError as error:
            raise BadInput(f"{folder}{NAME} cannot be read, so what it keeps out is not known: {error}") from None


def _folder_of(name: str) -> str:
    return name[: name.rstrip("/").rfind("/") + 1]


def may_keep_out_more(root: Path, since: str) -> bool:
    """Whether there are rules on disk, and not those of that commit. Of a commit that is not here, none are known."""
    if not (rules := _rules_over(WorkTree(root).names, CouncilIgnore(root))):
        return False
    if not (commit := commit_of(root, since)):
        return True
    then = Snapshot.of_commit(root, commit)
    return rules != _rules_over(then.names, CouncilIgnore(root, then))


def _rules_over(names: Sequence[str], ignore: CouncilIgnore) -> dict[str, list[str]]:
    """By folder, the lines of each `.councilignore` that lies above one of these files."""
    folders = {"", *(f"{folder}/" for name in names for folder in upwards(name.rpartition("/")[0]))}
    return {folder: text.splitlines() for folder in folders if (text := ignore.text_in(folder))}
