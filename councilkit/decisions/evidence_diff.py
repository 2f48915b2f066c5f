"""How a packet's evidence has changed since it was debated, or last accepted again.

The earlier text is known by its hash. It is in a commit; or, if it was not committed, in a copy that this clone keeps.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path

from councilkit.decisions.evidence import Evidence, as_recorded, watched_files
from councilkit.packets.front import ContextRow
from councilkit.packets.packet import Packet
from councilkit.repository.commits import commit_of, git_folder
from councilkit.repository.disk import read_start
from councilkit.repository.sending import SendRules
from councilkit.repository.snapshot import Snapshot
from councilkit.repository.worktree import WorkTree
from councilkit.secrets.guard import Guard
from councilkit.support.errors import BadInput
from councilkit.support.programs import git, git_line

MAX_COMPARED_BYTES = 2**20
MAX_VERSIONS = 30  # of one file, searched where the recorded commit does not have it
_HASH = re.compile("[0-9a-f]{40,64}")
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? ")


def keep_uncommitted(packet: Packet, root: Path, guard: Guard) -> None:
    """Copy the evidence that no commit has, unless it holds a secret, into git's own folder, which is never pushed."""
    if not (rows := _hashed_files(packet, root)):
        return
    with suppress(OSError, BadInput):  # without a copy there is only no diff
        tree, rules, commit = WorkTree(root), SendRules(root), commit_of(root, "HEAD")
        head = Snapshot.of_commit(root, commit) if commit else Snapshot(root, {})
        head.fetch(row.path for row in rows)
        for row in rows:
            place = tree.place(row.path)
            data = read_start(place, MAX_COMPARED_BYTES + 1) if place and Path(place).is_file() else None
            if data is None or len(data) > MAX_COMPARED_BYTES or data == head.read(row.path):
                continue
            recorded = as_recorded(data, row)
            if recorded and not (guard.first(recorded[0]) or rules.why_not_on_disk(row.path, records=True)):
                (copy := _copy_of(row, root)).parent.mkdir(parents=True, exist_ok=True)
                copy.touch(Path(str(place)).stat().st_mode & 0o666 | 0o600)  # as private as the file itself
                copy.write_bytes(data)


def evidence_diff(packet: Packet, root: Path, guard: Guard) -> dict[str, str]:
    """By today's name, the diff of each file that has changed and whose earlier text can be found, masked.

    A packet may name any file, so only those are compared that exploring would serve too.
    """
    if not (rows := _hashed_files(packet, root)):
        return {}
    evidence, rules, diffs = Evidence(WorkTree(root)), SendRules(root), dict[str, list[str]]()
    changed = {finding.path for finding in evidence.changes(packet) if finding.kind == "changed"}
    for row in rows:
        name = evidence.name_of(row.path)
        if name not in changed or rules.why_not_on_disk(name, records=True):
            continue
        with suppress(BadInput):  # a range that cannot be read
            for data in _earlier_versions(packet, row, name, root):
                if len(data) <= MAX_COMPARED_BYTES and (recorded := as_recorded(data, row)):
                    if not rules.why_not(row.path, data, records=True):
                        diffs.setdefault(name, []).extend(_hunks(*recorded, evidence.text_of(name), guard))
                    break
    return {
        name: f"--- a/{name}\n+++ b/{name}\n{''.join(dict.fromkeys(hunks))}" for name, hunks in diffs.items() if hunks
    }


def _hashed_files(packet: Packet, root: Path) -> list[ContextRow]:
    """The packet's watched files that have a hash. Empty outside git, where no earlier text can be found or kept."""
    return [row for row in watched_files(packet) if _HASH.fullmatch(row.sha256)] if (root / ".git").exists() else []


def _copy_of(row: ContextRow, root: Path) -> Path:
    return git_folder(root) / "council-evidence" / row.sha256


def _earlier_versions(packet: Packet, row: ContextRow, name_now: str, root: Path) -> Iterator[bytes]:
    """Candidates for a file's text at the debate: our copy, the recorded commit's, then those in the history."""
    with suppress(OSError):
        yield _copy_of(row, root).read_bytes()
    if _HASH.fullmatch(commit := packet.front.renewed_commit or packet.front.commit):
        with suppress(BadInput):
            yield git(root, "cat-file", "blob", f"{commit}:{row.path}")
    for name in dict.fromkeys([row.path, name_now]):
        for commit in (git_line(root, "rev-list", f"-{MAX_VERSIONS}", "HEAD", "--", f":(literal){name}") or "").split():
            with suppress(BadInput):  # the commit that removed it
                yield git(root, "cat-file", "blob", f"{commit}:{name}")


def _hunks(old: str, lines: tuple[int, int] | None, new: str, guard: Guard) -> Iterator[str]:
    """Where only some `lines` were evidence, the hunks that touch those."""
    if len(new) > MAX_COMPARED_BYTES:
        return
    before, after = (guard.mask_lines(text.removesuffix("\n").split("\n")) for text in (old, new))
    rows = [f"{row}\n" for row in unified_diff(before, after, lineterm="")][2:]
    for hunk in re.split("(?m)^(?=@@ )", "".join(rows)):
        if header := _HUNK.match(hunk):
            first, length = int(header[1]), int(header[2] or 1)
            if not lines or (first <= lines[1] and lines[0] < first + length):
                yield hunk
