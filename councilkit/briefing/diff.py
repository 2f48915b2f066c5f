"""A diff as text, taken so that neither the ref nor the repository's settings can run or write anything.

Each file in it has its own encoding, and one that cannot be read must not cost the others.
"""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from councilkit.briefing.limits import MAX_TEXT_BYTES, MAX_TOTAL_BYTES, MB
from councilkit.briefing.sources import read_file
from councilkit.repository.commits import commit_of, empty_tree
from councilkit.repository.snapshot import FILE, Entry, NotFetched, Snapshot, without_filters
from councilkit.repository.worktree import WorkTree
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.files import within
from councilkit.support.messages import FieldName, Message, say
from councilkit.support.programs import git, git_fields, git_line
from councilkit.support.text import split_lines, unix_lines

INDEX, WORK_TREE = "the staged files", "the work tree"
_SAFE = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short")
_USUAL_FORM = ("--no-color", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/")
_EVERY_PARENTS_NAME = ("--cc", "--combined-all-paths")  # or a merge would not tell that it renamed a file
_UNMERGED = b"* Unmerged path "  # all that git says of some files in conflict
_NEXT_FILE = re.compile(rb"(?m)^(?=diff --(?:git|cc|combined) |\* Unmerged path )")  # all but the first are of a merge
_HEADER_END = re.compile(rb"(?m)^(?:@@+ |Binary files )|\Z")
_BLOBS = re.compile(r"(?m)^index ([0-9a-f,]+)\.\.([0-9a-f]+)")
_WIDE = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


@dataclass
class FileDiff:
    """One file's part of a diff."""

    names: tuple[str, ...]  # before, if that was another, and after
    blobs: list[str]  # git's id for each side
    text: str = ""
    encoding: str = ""  # unless it is UTF-8
    undecoded: bool = False  # git took it for text, and it is not


@dataclass
class Diff:
    parts: list[FileDiff]
    files: list[str]
    binary: list[str]
    untracked: list[str]

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)


@dataclass(frozen=True)
class Sides:
    """What is compared: each is a commit, INDEX or WORK_TREE. Without a change there is no `before`."""

    before: str | None = None
    after: str = WORK_TREE


def take_diff(ref: str, root: Path) -> Diff:
    if not (root / ".git").exists():
        raise BadInput(say("{git_ref} needs a git repository, and this folder is not in one."))
    ref = ref.strip()
    # `rev:path` would compare blobs, with no file name for the guard to see. `rev@{10:30}` is a time.
    if not ref or ref.startswith("-") or re.search(r"[:\0\n]", re.sub(r"@\{[\w :.-]*\}", "", ref)):
        raise BadInput(say("{git_ref} '{ref}' is not a revision or a range.", ref=ref))
    settings = without_filters(root)
    revisions = _revisions_of(ref, root)
    between_commits = ".." in ref or "^!" in ref or "^-" in ref
    form = (*_USUAL_FORM, *_EVERY_PARENTS_NAME) if between_commits else _USUAL_FORM
    try:
        patch = git(root, "diff", *_SAFE, *form, *revisions, "--", settings=settings, limit=MAX_TEXT_BYTES)
        counts = git_fields(
            root, "diff", *_SAFE, "--numstat", "--no-renames", "-z", *revisions, "--", settings=settings
        )
    except TooLarge:
        raise
    except BadInput as error:
        forms = "uncommitted, staged, unstaged, a revision or a range"
        cause = f" '{ref}' could not be read; it takes {forms}. {error}"
        raise BadInput(Message(FieldName("git_ref"), cause)) from None

    if not patch.strip():
        hint = "" if between_commits else " New files count once they are staged."
        if revisions == [ref] and not between_commits:
            hint += f" For the changes that one commit made, use '{ref}^!'."
        raise BadInput(say("{git_ref} '{ref}' has no changes.{hint}", ref=ref, hint=hint))
    parts = list(_parts(patch, root))
    in_patch = {name for part in parts for name in part.names}
    decoded = {part.names[-1] for part in parts if part.encoding}
    files, binary = [], []
    for added, *_, name in (row.split("\t", 2) for row in counts):
        # git also counts a binary file whose timestamp alone has changed, though it leaves that out of the patch.
        if added != "-" or name in in_patch:
            files.append(name)
            binary += [name] if added == "-" and name not in decoded else []
    binary += [part.names[-1] for part in parts if part.undecoded]
    return Diff(parts, files, binary, [] if between_commits or revisions == ["--cached"] else _untracked(root))


def _revisions_of(ref: str, root: Path) -> list[str]:
    """The arguments for `git diff` that a typed ref stands for."""
    match ref.lower():
        case "staged":
            return ["--cached"]
        case "unstaged":
            return []
        case "uncommitted":
            return ["HEAD" if commit_of(root, "HEAD") else empty_tree(root)]
    commit = ref.removesuffix("^!")
    # Given a commit with no parent, git would compare it with the work tree.
    if commit != ref and commit_of(root, commit) and not commit_of(root, f"{commit}^"):
        return [empty_tree(root), commit]
    return [ref]


def sides_of(root: Path, git_ref: str | None) -> Sides:
    """What the diff that the seats are shown compares."""
    if git_ref is None:
        return Sides()
    match revisions := _revisions_of(git_ref.strip(), root):
        case []:
            return Sides(INDEX)
        case ["--cached"]:
            return Sides(commit_of(root, "HEAD") or _revisions_of("uncommitted", root)[0], INDEX)
    named = git(root, "rev-parse", "--revs-only", *revisions, "--").decode().split()
    ends = [name for name in named if not name.startswith("^")]
    if starts := [name[1:] for name in named if name.startswith("^")]:
        return Sides(starts[0], ends[0])
    return Sides(*ends[:2])


def stored_side(root: Path, side: str) -> Snapshot:
    return Snapshot.of_index(root) if side == INDEX else Snapshot.of_commit(root, side)


def with_versions(parts: Sequence[FileDiff], root: Path) -> Iterator[tuple[FileDiff, list[bytes]]]:
    """Each part with the whole of its file: the sides that git has stored, and what is on disk."""
    blobs = {blob for part in parts if "\n@@" in part.text for blob in part.blobs}
    stored, tree = Snapshot(root, {blob: Entry(FILE, blob) for blob in blobs}), WorkTree(root)
    stored.fetch(blobs)
    for part in parts:
        versions = []
        for blob in part.blobs:
            with suppress(NotFetched):  # the file is new, deleted or only in the work tree
                versions.append(stored.read(blob) or b"")
        yield part, versions + [tree.read(name, MAX_TEXT_BYTES) or b"" for name in dict.fromkeys(part.names)]


def _untracked(root: Path) -> list[str]:
    names = git_line(root, "ls-files", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
    return names.split("\n") if names else []


def _parts(patch: bytes, root: Path) -> Iterator[FileDiff]:
    """The patch is split as bytes: once line ends are made plain, a file's own text could pass for a header."""
    size = 0
    for section in filter(None, _NEXT_FILE.split(patch)):
        end = next(_HEADER_END.finditer(section)).start()
        header, changes = section[:end].decode(errors="replace"), section[end:]
        blobs = _BLOBS.search(header)
        part = FileDiff(_names(section[:end]), [*blobs[1].split(","), blobs[2]] if blobs else [])
        binary = changes.startswith(b"Binary files ")
        try:
            if binary or b"\0" in changes:
                text, part.encoding = _wide_changes(part, header, root)
            else:
                text, part.encoding = _changes(changes, part.names[-1])
        except BadInput:
            text, part.undecoded = changes.decode(errors="replace") if binary else "Binary files differ\n", not binary
        part.text = unix_lines(header + text)
        if (size := size + len(part.text)) > MAX_TOTAL_BYTES:
            raise TooLarge(f"With {part.names[-1]}, the diff is over the limit of {MAX_TOTAL_BYTES // MB} MB of text.")
        yield part


def _names(header: bytes) -> tuple[str, ...]:
    """The file's names as they are on disk, with the newest last. A submodule's ends in a slash, as any folder's."""
    if header.startswith(_UNMERGED):
        return (os.fsdecode(header.removeprefix(_UNMERGED).removesuffix(b"\n")),)
    _, form, named = header.partition(b"\n")[0].split(b" ", 2)
    if form == b"--git":  # unless it is renamed, the two halves of the line are the same name
        moved = re.findall(rb"(?m)^(?:rename|copy) (?:from|to) (.*)", header)
        names = moved or [named[: len(named) // 2].replace(b"a/", b"", 1)]
    else:
        names = [*(quote + name for quote, name in re.findall(rb'(?m)^--- ("?)a/(.*)', header)), named]
    is_submodule = re.search(rb"(?m)^(?:index|\w+ file mode) .*\b160000$", header)
    return tuple(_unquoted(name) + ("/" if is_submodule else "") for name in names)


def _unquoted(name: bytes) -> str:
    """Git writes an unusual name as a C string."""
    return os.fsdecode(name[1:-1].decode("unicode_escape").encode("latin-1") if name.startswith(b'"') else name)


def _changes(changes: bytes, name: str) -> tuple[str, str]:
    """A file's hunks as text, and their encoding. The change may be one of encoding, so UTF-8 lines are left alone."""
    lines = changes.decode(errors="surrogateescape").split("\n")
    others = [at for at, line in enumerate(lines) if re.search("[\udc80-\udcff]", line)]
    text, encoding = decode_any("".join(lines[at] + "\n" for at in others).encode(errors="surrogateescape"), name)
    for at, line in zip(others, text.split("\n"), strict=False):
        lines[at] = line
    return "\n".join(lines), encoding


def _wide_changes(part: FileDiff, header: str, root: Path) -> tuple[str, str]:
    """Diff the two versions of a UTF-16 file, which git takes for binary. Returns the hunks and their encoding."""
    old, new = (os.fsencode(part.names[at]).decode(errors="replace") for at in (0, -1))
    sides = [_version(blob, part.names[-1], root) for blob in part.blobs]
    if len(sides) != 2 or not any(side.startswith(_WIDE) for side in sides):
        raise BadInput(f"{new} is binary.")
    (before, was), (after, now) = (decode_any(side, new) for side in sides)
    names = (f"a/{old}" if sides[0] else "/dev/null", f"b/{new}" if sides[1] else "/dev/null")
    rows = list(unified_diff(split_lines(unix_lines(before)), split_lines(unix_lines(after)), *names))
    rows = rows[2:] if "\n+++ " in header else rows
    return "".join(row.removesuffix("\n") + "\n" for row in rows), now or was


def _version(blob: str, name: str, root: Path) -> bytes:
    """One side of a file: from git or, since git has not stored what is only in the work tree, from there."""
    if not blob.strip("0"):  # the file is new, or was deleted
        return b""
    try:
        return git(root, "cat-file", "blob", blob, limit=MAX_TEXT_BYTES)
    except BadInput:
        on_disk = within(root / name, [root]) and git_line(root, "hash-object", "--no-filters", "--", name)
        if not (on_disk and on_disk.startswith(blob)):
            raise
        return read_file(root / name, name, MAX_TEXT_BYTES)
