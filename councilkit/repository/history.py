"""The commits that last changed a file, or some of its lines: their dates and messages, and nothing of its content."""

import re
from dataclasses import dataclass
from pathlib import Path

from councilkit.repository.commits import commit_of
from councilkit.repository.snapshot import without_filters
from councilkit.support.errors import BadInput
from councilkit.support.programs import git, git_fields

COMMITS = 5
# A repository's settings can name a program for each of these.
_RUN_NOTHING = ("--no-ext-diff", "--no-textconv", "--no-color")
_LOG = ("log", *_RUN_NOTHING, "--no-show-signature", "--no-notes", "--no-patch", "--encoding=UTF-8", f"-{COMMITS}")
_NAMES = ("diff-tree", "-r", "-z", "-m", "--root", "--no-commit-id", "--name-only", "--no-renames")
_FORMAT = "--format=%x00%H%x00%as%x00%B%x00"
_HUNK = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


@dataclass
class Commit:
    id: str
    date: str
    message: str
    files: list[str]  # all that it changed


def last_commits(root: Path, name: str, lines: tuple[int, int] | None = None) -> list[Commit]:
    """The newest first. `lines` are those of the file on disk, which may have been edited since."""
    if not ((root / ".git").exists() and commit_of(root, "HEAD")):
        raise BadInput("there are no commits here")
    if not git(root, "ls-tree", "HEAD", "--", f":(literal){name}"):
        raise BadInput("it has not been committed")
    if lines:
        first, last = _as_committed(root, name, *lines)
        which = [f"-L{first},{last}:{name}", "HEAD"]
    else:
        which = ["--follow", "HEAD", "--", f":(literal){name}"]
    fields = git(root, *_LOG, _FORMAT, *which).decode(errors="replace").split("\0")
    rows = zip(fields[1::4], fields[2::4], fields[3::4], strict=True)
    return [Commit(commit, date, text.strip(), git_fields(root, *_NAMES, commit)) for commit, date, text in rows]


def _as_committed(root: Path, name: str, first: int, last: int) -> tuple[int, int]:
    """Where those lines stood in the last commit."""
    options = ("-U0", "--inter-hunk-context=0", "--text", *_RUN_NOTHING)
    patch = git(root, "diff", *options, "HEAD", "--", f":(literal){name}", settings=without_filters(root))
    was_first, was_last = first, last
    for hunk in _HUNK.finditer(patch):
        old, removed, new, added = (int(number or 1) for number in hunk.groups())
        old, new = old + (not removed), new + (not added)  # an empty side names the line before it
        if first >= new:
            was_first = old if first < new + added else first + old + removed - new - added
        if last >= new:
            was_last = old + removed - 1 if last < new + added else last + old + removed - new - added
    if was_first > was_last:
        raise BadInput("these lines have not been committed")
    return was_first, was_last
