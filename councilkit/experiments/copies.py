"""The files that may be sent, before and after a change, as archives for the sandbox to unpack."""

import io
import os
import re
import tarfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from councilkit.briefing.diff import WORK_TREE, Sides, stored_side
from councilkit.calls.journal import Journal
from councilkit.repository.disk import read_start
from councilkit.repository.offered import OfferedFiles
from councilkit.repository.sending import SendRules
from councilkit.repository.snapshot import LINK, MAX_FILE_BYTES, PROGRAM, SUBMODULE, Snapshot
from councilkit.repository.worktree import WorkTree
from councilkit.secrets.guard import Guard
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.files import size_on_disk
from councilkit.support.messages import say

MAX_COPY_BYTES = 500 * 2**20
_BUILT_VERSION = re.compile(r"""(?m)^ *(?:version[-_]file|write_to) *= *["']([\w./-]+\.py)["']""")
# The guard cannot see into these, and a probe could unpack one: zip and Office, gzip, bzip2, xz, zstd, lz4, 7z, RAR,
# PDF, git's bundles and packs, and tar, which may hold a key file.
_PACKED = re.compile(
    rb"(?s)PK\x03\x04|\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18|7z\xbc\xaf|Rar!\x1a|%PDF-"
    rb"|# v\d git bundle|PACK\0|.{257}ustar[ \0]"
)
_TIME = 10**9  # of every file, so that nothing differs but content


class CopiedFile(NamedTuple):
    data: bytes  # for a link, its target
    mode: int = 0o644
    is_link: bool = False


Copy = dict[str, CopiedFile]


def check_size(root: Path, names: Iterable[str]) -> None:
    """Refuse a repository that is too large to copy, before anything is spent."""
    sizes = (size_on_disk(root / name) for name in names)
    if sum(size for size in sizes if size <= MAX_FILE_BYTES) > MAX_COPY_BYTES:
        raise _too_large()


def take_copies(
    offered: OfferedFiles, sides: Sides, is_left_out: Callable[[str], bool], guard: Guard, journal: Journal
) -> tuple[Copy | None, Copy]:
    """Copy the repository as it was before the change (None if there is none) and after. Both omit the same files."""
    root, stored = offered.base, [side for side in (sides.before, sides.after) if side and side != WORK_TREE]
    snapshots = {side: stored_side(root, side) for side in stored}
    # A change cannot lift what `.councilignore` kept out before it.
    rules = [offered.why_not, *(SendRules(root, snapshot).why_not for snapshot in snapshots.values())]

    def is_offered(name: str) -> bool:
        return name.startswith(offered.under) and not is_left_out(name) and not any(rule(name) for rule in rules)

    copies = {side: _bounded(_from_git(tree, filter(is_offered, tree.entries))) for side, tree in snapshots.items()}
    if sides.after == WORK_TREE:
        copies[WORK_TREE] = _bounded(_from_disk(root, filter(is_offered, offered.rank)))
    before, after = copies.get(sides.before or ""), copies[sides.after]
    if before is not None and sides.after == WORK_TREE:  # new files that are not staged are no part of the diff
        tracked = Snapshot.of_index(root).entries
        before |= {name: file for name, file in after.items() if name not in tracked and name not in before}
    built = dict(_from_disk(root, filter(is_offered, _built_versions(root, after))))
    for copy in copies.values():
        copy |= {name: file for name, file in built.items() if name not in copy}
    _screen(list(copies.values()), offered, guard, journal)
    journal.keep_cleared(offered.cleared)
    return before, after


def archive(copy: Mapping[str, CopiedFile]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for name, file in copy.items():
            entry = tarfile.TarInfo(name)
            entry.mode, entry.mtime = file.mode, _TIME
            if file.is_link:
                entry.type, entry.linkname = tarfile.SYMTYPE, os.fsdecode(file.data)
            else:
                entry.size = len(file.data)
            tar.addfile(entry, io.BytesIO(file.data))
    return buffer.getvalue()


def _from_git(snapshot: Snapshot, names: Iterable[str]) -> Iterator[tuple[str, CopiedFile]]:
    modes = {name: snapshot.entries[name].mode for name in names}
    snapshot.fetch(modes)
    for name, mode in modes.items():
        if mode != SUBMODULE:
            yield name, CopiedFile(snapshot.content(name), 0o755 if mode == PROGRAM else 0o644, mode == LINK)


def _from_disk(root: Path, names: Iterable[str]) -> Iterator[tuple[str, CopiedFile]]:
    tree = WorkTree(root)
    for name in names:
        path, folder = root / name, name.rpartition("/")[0]
        if folder and not tree.is_direct(folder):  # a folder that git knew has become a link
            continue
        with suppress(OSError):
            if path.is_symlink():
                yield name, CopiedFile(os.fsencode(path.readlink()), is_link=True)
            elif (data := read_start(str(path), MAX_FILE_BYTES + 1)) is not None:
                yield name, CopiedFile(data, 0o755 if path.stat().st_mode & 0o100 else 0o644)


def _bounded(files: Iterable[tuple[str, CopiedFile]]) -> Copy:
    """A copy of the files, less those over the size limit. Raises as soon as the total is over its limit."""
    copy, size = {}, 0
    for name, file in files:
        if len(file.data) <= MAX_FILE_BYTES:
            copy[name], size = file, size + len(file.data)
        if size > MAX_COPY_BYTES:
            raise _too_large()
    return copy


def _too_large() -> BadInput:
    cause = f"The files to copy for experiments come to over {MAX_COPY_BYTES // 2**20} MB."
    return TooLarge(
        cause, "list the large ones in .councilignore", say("name a folder with {explore_in}"), field="experiments"
    )


def _built_versions(root: Path, copy: Copy) -> list[str]:
    """The file that an install writes into the tree to hold the version. git ignores it, and importing needs it."""
    settings = copy.get("pyproject.toml", CopiedFile(b"")).data.decode(errors="replace")
    names = [
        name for name in _BUILT_VERSION.findall(settings) if re.fullmatch(r"(?:\w[\w-]*/)*\w*version\w*\.py", name)
    ]
    return [name for name in names if (root / name).is_file() and (root / name).stat().st_size < 4096]


def _screen(copies: list[Copy], offered: OfferedFiles, guard: Guard, journal: Journal) -> None:
    """Mask the secrets in the files. Masking output is not enough, since a probe could print one in any code."""
    versions = {(name, file.data) for copy in copies for name, file in copy.items() if not file.is_link}
    whole = sha256(b"".join(sorted(sha256(os.fsencode(name) + b"\0" + data).digest() for name, data in versions)))

    def is_kept_home(name: str, data: bytes) -> bool:
        return bool(_PACKED.match(data) or offered.why_not(name, data))

    key = f"screened {whole.hexdigest()[:32]}"  # the guard is slow, so a resumed run does not read them all again
    if key not in journal.kept:
        doubtful = {name for name, data in versions if is_kept_home(name, data) or guard.first(_words(data))}
        journal.keep(key, sorted(doubtful))
    for name in journal.kept[key]:
        files = [(copy, copy[name]) for copy in copies if name in copy]
        drop = any(is_kept_home(name, file.data) or b"\0" in file.data for _, file in files)
        for copy, file in files:
            if drop:
                del copy[name]
            else:
                masked = guard.mask(file.data.decode(errors="surrogateescape"))
                copy[name] = file._replace(data=masked.encode(errors="surrogateescape"))


def _words(data: bytes) -> str:
    """The text in a file. Without its zero bytes, UTF-16 reads as ASCII; of a binary, only the legible runs count."""
    if b"\0" not in data:
        return data.decode(errors="replace")
    return b"\n".join(re.findall(rb"[\t\n\r -~]{8,}", data.replace(b"\0", b""))).decode()
