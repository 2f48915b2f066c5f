"""Where things are kept, and how files are read and written."""

import errno
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput, NotUtf8

PACKAGE = Path(__file__).resolve().parent.parent


def config_dir() -> Path:
    if home := os.environ.get("COUNCIL_HOME"):
        return Path(home).expanduser()
    from platformdirs import user_config_path

    return user_config_path("council", appauthor=False)


def state_dir() -> Path:
    if home := os.environ.get("COUNCIL_HOME"):
        return Path(home).expanduser()
    from platformdirs import user_state_path

    return user_state_path("council", appauthor=False)


def repository_root(folder: Path) -> Path:
    """The top of the git work tree around `folder`; outside git, the folder itself."""
    folder = folder.resolve()
    return next((place for place in (folder, *folder.parents) if (place / ".git").exists()), folder)


def real(path: Path) -> Path:
    """The path with links followed. Unlike `Path.resolve`, a loop of links is left for `open` to report."""
    return Path(os.path.realpath(path))


def typed_path(typed: str | Path, cwd: Path) -> Path:
    if "\0" in str(typed):
        raise BadInput("A path cannot hold a NUL character.")
    try:
        os.fsencode(typed)
    except UnicodeError:  # JSON can carry half of a surrogate pair
        if sys.getfilesystemencoding() != "utf-8":
            raise NotUtf8 from None
        raise BadInput("The path has a character that no file name can hold here.") from None
    return cwd / os.path.expanduser(typed)  # noqa: PTH111  (Path.expanduser raises on names such as ~$draft.docx)


def within(path: Path, folders: Iterable[Path]) -> bool:
    target = real(path)
    # Past a loop of links, the rest of a path is left unresolved, and may hold a link that leads out.
    return real(target) == target and any(target.is_relative_to(real(folder)) for folder in folders)


def shown(path: Path, cwd: Path) -> str:
    return str(path.relative_to(cwd) if path.is_relative_to(cwd) else path)


def size_on_disk(path: Path) -> int:
    """A link's own size, and 0 for what is not there."""
    try:
        return path.lstat().st_size
    except OSError:
        return 0


def read_text(path: Path) -> str:
    try:
        return decode_any(path.read_bytes(), str(path))[0]
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None


def write_atomically(path: Path, text: str, *, replace: bool) -> None:
    """Leave the whole file or none of it. Without `replace`, a taken name raises FileExistsError."""
    draft = draft_beside(path)
    try:
        write_draft(draft, text.encode(), like=path if replace else None)
        put_in_place(draft, path, replace=replace)
    finally:
        draft.unlink(missing_ok=True)


def draft_beside(path: Path) -> Path:
    return path.with_name(f".council-{os.urandom(6).hex()}.tmp")


def write_draft(draft: Path, data: bytes, *, like: Path | None) -> None:
    """A new file, flushed to the disk, with the permissions of the file that it is `like`."""
    with suppress(FileExistsError):  # a file stands where the folder should be, which opening reports better
        draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("xb") as file:
        if like and like.exists():
            draft.chmod(like.stat().st_mode)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def put_in_place(draft: Path, path: Path, *, replace: bool) -> None:
    """Give a draft its final name. Without `replace`, a taken name raises FileExistsError. The draft may remain."""
    if not replace:
        with suppress(OSError):  # taken, or a file system without hard links
            os.link(draft, path)  # unlike a rename, this cannot overwrite what another run has just written
            return
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
    draft.replace(path)
