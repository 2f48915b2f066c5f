"""Changing a repository's packets and ADRs: one command at a time, and all of a change's files or none.

A change is noted in the state folder, each new text is written beside its file, and only then do they take their
places. So if a killed command has changed one file, the rest are ready, and the next command puts them in place.
"""

import json
import os
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from councilkit.support.errors import BadInput
from councilkit.support.files import draft_beside, put_in_place, shown, state_dir, write_draft
from councilkit.support.locks import locked, place_key


class _Step(NamedTuple):
    path: str
    draft: str  # beside it, with the new text
    before: str | None  # the file's hash; None where the name must be free
    after: str

    @property
    def is_done(self) -> bool:
        return _hash(_content(self.path)) == self.after

    def stage(self, data: bytes) -> None:
        write_draft(Path(self.draft), data, like=None if self.before is None else Path(self.path))

    def take(self) -> None:
        put_in_place(Path(self.draft), Path(self.path), replace=self.before is not None)

    def undo(self, old: bytes | None) -> None:
        if old is None:
            Path(self.path).unlink()
        else:
            self.stage(old)
            self.take()


@contextmanager
def changing(root: Path, *folders: Path) -> Iterator[None]:
    """Lock the repository's records, and finish any change that a killed command left.

    Outside git, `folders` are locked too, since each may be another command's root.
    """
    with locked(*([root / ".git"] if (root / ".git").exists() else [root, *filter(os.path.isdir, folders)])):
        for note in _notes(root):
            _complete(note)
        yield


def apply(root: Path, texts: Mapping[Path, str], *, new: Container[Path] = ()) -> None:
    """Write all of the texts or none. Call it within `changing`.

    An OSError names the file at fault, and is FileExistsError if a `new` one's name is taken.
    """
    old = {path: None if path in new else _content(path) for path in texts}
    steps = {
        path: _Step(str(path), str(draft_beside(path)), _hash(old[path]), sha256(text.encode()).hexdigest())
        for path, text in texts.items()
    }
    note, taken = _note(root, steps.values()), []
    try:
        for path, text in texts.items():
            steps[path].stage(text.encode())
        for path, step in steps.items():
            step.take()
            taken.append(path)
    except OSError as error:
        with suppress(OSError):  # if not even this works, the note stays for the next command
            for done in reversed(taken):
                steps[done].undo(old[done])
            _clear(note, steps.values())
        raise OSError(error.errno, error.strerror, str(path)) from None
    _clear(note, steps.values())


def require_whole(root: Path) -> None:
    """Complete what a killed command left half done. What cannot be completed is reported, once."""
    if not _notes(root):
        return
    try:
        with changing(root):
            for note in _notes(root):
                steps = _steps(note)
                if left := _complete(note):
                    _clear(note, steps)
                    done = [step for step in steps if step.is_done]
                    raise BadInput(
                        f"An earlier command stopped halfway. It changed {_names(done, root)},"
                        f" and its change to {_names(left, root)} can no longer be made. Run that command again."
                    )
    except OSError as error:
        raise BadInput(f"A change to the packets is not finished: {error.strerror}.") from None


def _complete(note: Path) -> list[_Step]:
    """Finish a noted change, and return the steps that cannot be taken. A file edited since is never overwritten."""
    steps = _steps(note)
    if any(step.is_done and step.before != step.after for step in steps):  # else it never began, and is dropped
        for step in steps:
            if (_hash(_content(step.path)), _hash(_content(step.draft))) == (step.before, step.after):
                with suppress(OSError):
                    step.take()
        if left := [step for step in steps if not step.is_done]:
            return left
    _clear(note, steps)
    return []


def _note(root: Path, steps: Iterable[_Step]) -> Path:
    """Record the steps in the state folder. If that cannot be written, as in a sandbox, the change still goes ahead."""
    note = state_dir() / "changes" / f"{place_key(root)}.{os.urandom(6).hex()}.json"
    with suppress(OSError):
        for folder in (state_dir(), note.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(note, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(json.dumps([step._asdict() for step in steps]).encode())
            file.flush()
            os.fsync(file.fileno())
    return note


def _notes(root: Path) -> list[Path]:
    try:
        return sorted((state_dir() / "changes").glob(f"{place_key(root)}.*.json"))
    except OSError:
        return []


def _steps(note: Path) -> list[_Step]:
    try:
        return [_Step(**step) for step in json.loads(note.read_bytes())]
    except (OSError, ValueError, TypeError):  # torn, so nothing else had been written yet
        return []


def _clear(note: Path, steps: Iterable[_Step]) -> None:
    for path in (*(Path(step.draft) for step in steps), note):
        with suppress(OSError):
            path.unlink()


def _content(path: Path | str) -> bytes | None:
    """A file's bytes; None if the name is free; empty for what cannot be read, such as a link that leads nowhere."""
    with suppress(OSError):
        if Path(path).is_file():
            return Path(path).read_bytes()
    return b"" if os.path.lexists(path) else None


def _hash(data: bytes | None) -> str | None:
    return None if data is None else sha256(data).hexdigest()


def _names(steps: Iterable[_Step], root: Path) -> str:
    return " and ".join(shown(Path(step.path), root) for step in steps)
