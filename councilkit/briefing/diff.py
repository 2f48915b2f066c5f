"""A diff, taken so that neither the ref nor the repository's settings can run or write anything."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from councilkit.briefing.limits import MAX_TEXT_BYTES
from councilkit.briefing.patches import BLOBS, Versions, decode_patch
from councilkit.briefing.sources import read_file
from councilkit.repository.commits import empty_tree
from councilkit.repository.snapshot import Entry, NotFetched, Snapshot, without_filters
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.files import within
from councilkit.support.messages import FieldName, Message, say
from councilkit.support.programs import git, git_line

_SAFE = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short")
_USUAL_FORM = ("--no-color", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/")


@dataclass
class Diff:
    text: str
    files: list[str]
    binary: list[str]
    untracked: list[str]
    encodings: dict[str, str]  # of the files that are not UTF-8


def take_diff(ref: str, root: Path) -> Diff:
    if not (root / ".git").exists():
        raise BadInput(say("{git_ref} needs a git repository, and this folder is not in one."))
    ref = ref.strip()
    # `rev:path` would compare blobs, with no file name for the guard to see. `rev@{10:30}` is a time.
    if not ref or ref.startswith("-") or re.search(r"[:\0\n]", re.sub(r"@\{[\w :.-]*\}", "", ref)):
        raise BadInput(say("{git_ref} '{ref}' is not a revision or a range.", ref=ref))
    settings = without_filters(root)
    revisions = revisions_of(ref, root)
    try:
        patch = git(root, "diff", *_SAFE, *_USUAL_FORM, *revisions, "--", settings=settings, limit=MAX_TEXT_BYTES)
        counts = git(root, "diff", *_SAFE, "--numstat", "--no-renames", "-z", *revisions, "--", settings=settings)
    except TooLarge:
        raise
    except BadInput as error:
        forms = "uncommitted, staged, unstaged, a revision or a range"
        cause = f" '{ref}' could not be read; it takes {forms}. {error}"
        raise BadInput(Message(FieldName("git_ref"), cause)) from None

    between_commits = ".." in ref or "^!" in ref or "^-" in ref
    if not patch.strip():
        hint = "" if between_commits else " New files count once they are staged."
        if revisions == [ref] and not between_commits:
            hint += f" For the changes that one commit made, use '{ref}^!'."
        raise BadInput(say("{git_ref} '{ref}' has no changes.{hint}", ref=ref, hint=hint))
    rows = [row.split("\t", 2) for row in counts.decode(errors="replace").split("\0") if row]
    text, encodings, undecoded = decode_patch(patch, _versions(root))
    # git also counts a binary file whose timestamp alone has changed, though it leaves that out of the patch.
    rows = [row for row in rows if row[0] != "-" or row[-1] in text or not row[-1].isprintable()]
    return Diff(
        text=text,
        encodings=encodings,
        files=[row[-1] for row in rows],
        binary=list(dict.fromkeys([row[-1] for row in rows if row[0] == "-" and row[-1] not in encodings] + undecoded)),
        untracked=[] if between_commits or revisions == ["--cached"] else _untracked(root),
    )


def with_versions(patch: str, root: Path) -> Iterator[tuple[str, list[bytes]]]:
    """Each file's part of the patch, with the whole of each side that git has stored. The disk may have neither."""
    sections = re.split(r"(?m)^(?=diff --git )", patch)
    blobs = [found.groups() if "\n@@ " in one and (found := BLOBS.search(one)) else () for one in sections]
    stored = Snapshot(root, {blob: Entry("100644", blob) for pair in blobs for blob in pair})
    stored.fetch(stored.entries)
    for section, pair in zip(sections, blobs, strict=True):
        versions = []
        for blob in pair:
            with suppress(NotFetched):  # the file is new, deleted or only in the work tree
                versions.append(stored.content(blob))
        yield section, versions


def revisions_of(ref: str, root: Path) -> list[str]:
    """What `git diff` is given."""
    match ref.lower():
        case "staged":
            return ["--cached"]
        case "unstaged":
            return []
        case "uncommitted":
            return ["HEAD" if _exists("HEAD", root) else empty_tree(root)]
    commit = ref.removesuffix("^!")
    # Given a commit with no parent, git would compare it with the work tree.
    if commit != ref and _exists(commit, root) and not _exists(f"{commit}^", root):
        return [empty_tree(root), commit]
    return [ref]


def _exists(revision: str, root: Path) -> bool:
    return git_line(root, "rev-parse", "--verify", "--quiet", revision) is not None


def _untracked(root: Path) -> list[str]:
    names = git_line(root, "ls-files", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
    return names.split("\n") if names else []


def _versions(root: Path) -> Versions:
    def version(blob: str, name: str | None) -> bytes:
        if not blob.strip("0"):  # the file is new, or was deleted
            return b""
        try:
            return git(root, "cat-file", "blob", blob, limit=MAX_TEXT_BYTES)
        except BadInput as error:  # git has not stored what is only in the work tree
            if isinstance(error, TooLarge) or name is None or not within(root / name, [root]):
                raise
            if not (git_line(root, "hash-object", "--no-filters", "--", name) or "").startswith(blob):
                raise
            return read_file(root / name, name, MAX_TEXT_BYTES)

    return version
