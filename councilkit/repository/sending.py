"""Whether a file may leave the machine. Text that may leave still passes the secret guard."""

import re
from pathlib import Path

from councilkit.model.own_files import is_record
from councilkit.repository.ignoring import NAME, CouncilIgnore
from councilkit.repository.snapshot import Snapshot
from councilkit.repository.worktree import WorkTree
from councilkit.secrets.key_files import is_key_file, may_hold_keys
from councilkit.support.files import real
from councilkit.support.programs import git_line

KEPT_OUT = f"is kept out by {NAME}"
KEY_FILE, SUSPECT = "is a key file", "may hold keys, and is sent only if named"  # allowing secrets lifts these two
_JUDGED_BYTES = 2**21


class SendRules:
    """Names start at `root`, with forward slashes. A cause reads on from the name: "`.env` is a key file"."""

    def __init__(self, root: Path, stored: Snapshot | None = None) -> None:
        """With `stored`, by the `.councilignore` files that it has."""
        self._root = real(root)
        self._ignore = CouncilIgnore(root, stored)

    def why_not(self, name: str, data: bytes = b"", *, named: bool = False, records: bool = False) -> str | None:
        """The cause for which the file may not be sent, or None. Without `data`, only its name is judged.

        A file that the user `named` stays only if it is a key file. One that nobody chose (a folder, a seat, a diff
        or a packet led to it) also stays on suspicion. `records` lets council's own packets and ADRs through.
        """
        if not named and self._ignore.keeps_out(name):
            return KEPT_OUT
        if is_key_file(name):
            return KEY_FILE
        if named:
            return None
        if re.search(r"(?i)(?:^|/)\.git(?:/|$)", name):
            return "is in .git"
        if may_hold_keys(name, data):
            return SUSPECT
        # Accepting rewrites these, so as evidence they would go stale; and a packet names the model behind each view.
        if not records and is_record(name, data):
            return "is council's own record of a decision, and is read only if named"
        return None

    def why_not_on_disk(self, name: str, *, records: bool = False) -> str | None:
        """`why_not` for a file on disk that nobody chose. It also follows links, and asks what git ignores."""
        target = real(self._root / name)
        if not target.is_relative_to(self._root):
            return "is a link that leads out of the repository"
        data = WorkTree(self._root).read(name, _JUDGED_BYTES) or b""
        for each in dict.fromkeys([name, target.relative_to(self._root).as_posix()]):
            if cause := self.why_not(each, data, records=records):
                return cause
            if git_line(self._root, "check-ignore", "--", f"./{each}"):
                return "is ignored by git"
        return None
