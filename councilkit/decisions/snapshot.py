"""The repository as a commit or the index has it, whatever the work tree holds."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from councilkit.decisions.adr_folders import home_of, named_folders
from councilkit.decisions.adr_record import Adr, parse_adr
from councilkit.decisions.library import without_tool_copies
from councilkit.model.own_files import is_packet
from councilkit.packets.packet import Packet, packet_from
from councilkit.support.errors import BadInput
from councilkit.support.programs import git, git_line

_MOST_BYTES = 2**30
_DEEPEN = "run `git fetch --unshallow`, or in GitHub Actions give actions/checkout `fetch-depth: 0`"


def commit_of(root: Path, ref: str) -> str | None:
    if not ref.strip() or ref.strip().startswith(("-", "^")):
        return None
    return git_line(root, "rev-parse", "--verify", "--quiet", f"{ref.strip()}^{{commit}}")


def is_shallow(root: Path) -> bool:
    return git_line(root, "rev-parse", "--is-shallow-repository") == "true"


def require_git(root: Path) -> None:
    if not (root / ".git").exists():
        raise BadInput("A change is read from git, and this folder is not in a git repository.")
    git(root, "rev-parse", "--git-dir")  # in its own words, if git is missing or distrusts the checkout


def merge_base(root: Path, ref: str) -> str:
    """Where the current branch left `ref`."""
    require_git(root)
    commit = commit_of(root, ref)
    if commit and (base := git_line(root, "merge-base", commit, "HEAD")):
        return base
    if not commit and commit_of(root, f"origin/{ref}"):
        cause = f"There is no '{ref}' here. Did you mean origin/{ref}?"
    elif is_shallow(root):
        lacks = f"the commit that HEAD shares with '{ref}'" if commit else f"'{ref}'"
        fetch = "" if commit else " The base branch must be fetched too."
        cause = f"This is a shallow clone, and it lacks {lacks}. To get the history, {_DEEPEN}.{fetch}"
    elif commit:
        cause = f"'{ref}' and HEAD have no commit in common."
    else:
        cause = f"'{ref}' is not a branch, tag or commit here. Name one, such as origin/main, or `git fetch` it first."
    raise BadInput(cause, field="base")


class Snapshot:
    """Of a commit, or with None of the index. Links and submodules are there by name, and have no content."""

    def __init__(self, root: Path, commit: str | None) -> None:
        self._root, self.commit = root, commit
        self._blobs: dict[str, str] = {}
        self._read: dict[str, bytes] = {}
        self.names: list[str] = []
        listing = git(root, "ls-tree", "-r", "-z", commit) if commit else git(root, "ls-files", "-s", "-z")
        for row in os.fsdecode(listing).split("\0")[:-1]:
            facts, _, name = row.partition("\t")
            self.names.append(name)
            if facts.startswith("100"):
                self._blobs[name] = facts.split()[2 if commit else 1]

    def exists(self, name: str) -> bool:
        return name in self._everything

    @cached_property
    def _everything(self) -> set[str]:
        found: set[str] = set()
        for name in self.names:
            while name and name not in found:
                found.add(name)
                name = name.rpartition("/")[0]
        return found

    def read(self, name: str) -> bytes | None:
        self.fetch([name])
        return self._read.get(self._blobs.get(name, ""))

    def fetch(self, names: Iterable[str]) -> None:
        """Read these ahead, with one git command."""
        if not (wanted := list({self._blobs[name] for name in names if name in self._blobs} - self._read.keys())):
            return
        data, at = git(self._root, "cat-file", "--batch", feed="\n".join(wanted).encode(), limit=_MOST_BYTES), 0
        for blob in wanted:
            start = data.index(b"\n", at) + 1
            if not (size := data[at:start].split()[-1]).isdigit():
                raise BadInput("This clone lacks the content of earlier files. Clone it without --filter.")
            self._read[blob], at = data[start : start + int(size)], start + int(size) + 1

    def records(
        self, configured: Sequence[str], only: Iterable[str] | None = None
    ) -> tuple[list[Packet], list[Adr], dict[str, str]]:
        """Its packets, its ADRs, and by name why a packet is broken."""
        markdown = [name for name in self._blobs if name.lower().endswith(".md")]
        names = without_tool_copies(markdown, self.exists)
        names = names if only is None else sorted(set(only).intersection(names))
        self.fetch(names)
        folders = named_folders(self.read, configured)
        packets, adrs, problems = [], [], {}
        for name in names:
            if is_packet(data := self.read(name) or b""):
                try:
                    packets.append(packet_from(data, name, None))
                except BadInput as error:
                    problems[name] = str(error)
            elif home := home_of(name, folders):
                adrs.append(parse_adr(data, name, home))
        return packets, adrs, problems
