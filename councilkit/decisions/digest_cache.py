"""A repository's Digest, kept in the state folder under a stamp of everything that it was made from."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from councilkit.decisions.digest import Digest, HeldRules
from councilkit.decisions.rules.rulebook import ENDING, rules_path
from councilkit.decisions.scope import REGEXES
from councilkit.repository.commits import being_merged, commit_of, shared_folder
from councilkit.repository.disk import read_start
from councilkit.repository.snapshot import MAX_FILE_BYTES
from councilkit.repository.worktree import WorkTree
from councilkit.support.errors import BadInput
from councilkit.support.files import PACKAGE, state_dir, within, write_atomically
from councilkit.support.locks import place_key
from councilkit.support.programs import git_fields

# Importing this list from adr_folders would slow every edit, so a test holds the two equal.
READ = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc", ".txt", ".org", ".docx", ".odt", ".pdf", ENDING)
_SETTINGS = ("council.", ".adr-dir", ".log4brains")
_READERS = ("decisions", "packets", "repository", "model", "support")
_COARSEST_CLOCK = 2  # seconds, of a file system: a file written twice within them may keep its times


def current_digest(root: Path) -> Digest:
    """The cached digest of the decisions, rebuilt and saved if anything that it was made from has changed."""
    file = state_dir() / "hook" / f"{place_key(root)}.json"
    commit, stamp, tree = None, None, WorkTree(root)
    with suppress(BadInput):  # git is missing, or distrusts the checkout
        if (root / ".git").exists():
            commit = commit_of(root, "HEAD")
            stamp = None if within(file, [root]) else _stamp(tree, commit)
    with suppress(OSError, ValueError, LookupError, TypeError):
        kept = json.loads(file.read_bytes())
        is_alike = stamp and kept["stamp"] == [stamp, _stamp_of_folders(kept["folders"])]
        if is_alike and all(tree.exists(name) == was for name, was in kept["exists"]):
            digest = Digest(*kept["digest"])
            REGEXES.update(digest.regexes)
            return digest._replace(rules=list(map(HeldRules._make, digest.rules)))

    from councilkit.decisions.decisions import Decisions  # these take longer to import than all the rest takes to run
    from councilkit.decisions.digesting import NotingTree, digest_of

    library, noting = Decisions(root).library, NotingTree(root)
    folders = sorted(map(str, library.folders))  # they are read even if git ignores them
    kept = {"stamp": [stamp, _stamp_of_folders(folders)], "folders": folders}
    digest = digest_of(library, noting, commit)
    exists = [(name, was) for name, was in noting.asked.items() if not name.endswith(ENDING)]
    with suppress(OSError):
        if stamp:
            for folder in (state_dir(), file.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(file, json.dumps(kept | {"exists": exists, "digest": digest}), replace=True)
    return digest


def _stamp(tree: WorkTree, commit: str | None) -> str:
    """A hash of all that a digest depends on: the commit, the index, decisions, settings and our own code."""
    rows = git_fields(tree.root, "ls-files", "-zt", "--stage", "--others", "--deleted", "--exclude-standard")
    known, new = [row for row in rows if row[0] != "?"], [row[2:] for row in rows if row[0] == "?"]
    tree.listed = sorted({*new, *(row.partition("\t")[2] for row in known)})  # so that git is not asked again
    names = {name for name in tree.listed if name.lower().endswith(READ)}
    names |= {rules_path(name) for name in names if not name.endswith(ENDING)}  # also one that git ignores
    names |= {name for name in os.listdir(tree.top) if name.lower().startswith(_SETTINGS)}  # noqa: PTH208
    if any(row[0] == "R" for row in known):  # a file is gone, and the content of a new one says whether it moved there
        names.update(new)
    paths = [tree.top + name for name in sorted(names)]
    paths += [str(shared_folder(tree.root) / name) for name in ("shallow", "objects/pack")]  # how much history is here
    paths += [path for folder in _READERS for path in _walk(str(PACKAGE / folder))]
    return _hash([*known, str(commit), *being_merged(tree.root), *map(_state, paths)])


def _stamp_of_folders(folders: Iterable[str]) -> str:
    return _hash(_state(path) for folder in folders for path in _walk(folder))


def _walk(top: str) -> Iterator[str]:
    for place, folders, files in os.walk(top):
        folders[:] = [name for name in folders if name not in ("__pycache__", ".git")]
        yield from (f"{place}/{name}" for name in files)


def _state(path: str) -> str:
    """A file's inode, size and times, as text. No program can set all of them, so a clone cannot forge a stamp."""
    try:
        facts = os.stat(path)  # noqa: PTH116  (a Path for each file would double the time)
        fresh = time.time() - max(facts.st_ctime, facts.st_mtime) < _COARSEST_CLOCK
        content = sha256(read_start(path, MAX_FILE_BYTES) or b"").hexdigest() if fresh else ""
    except OSError:
        return path
    return f"{path} {facts.st_ino} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns} {content}"


def _hash(parts: Iterable[str]) -> str:
    return sha256(os.fsencode("\0".join(parts))).hexdigest()
