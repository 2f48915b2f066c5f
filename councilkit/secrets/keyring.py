"""Keys in the system's keyring. An empty file marks each, so that a run opens the keyring only for a key in it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from councilkit.support.errors import BadInput
from councilkit.support.files import state_dir
from councilkit.support.install import require
from councilkit.support.text import one_line
from councilkit.support.threads import in_background

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "council"
UNLOCK_SECONDS = 90

Result = TypeVar("Result")


def _marks() -> Path:
    return state_dir() / "in-keyring"


def holds(family: str) -> bool:
    return (_marks() / family).is_file()


def kept() -> list[str]:
    return sorted(path.name for path in _marks().glob("[a-z]*"))


def check() -> None:
    """Raise BadInput where there is no keyring, before anybody types a key."""
    _ask(lambda store: None)


def read(family: str) -> str:
    return _ask(lambda store: store.get_password(SERVICE, family)) or ""


def keep(family: str, key: str) -> None:
    _ask(lambda store: store.set_password(SERVICE, family, key))
    try:
        state_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        _marks().mkdir(exist_ok=True)
        (_marks() / family).touch()
    except OSError as error:
        raise BadInput(f"The key is kept, but runs will not look for it: {_marks()}: {error.strerror}.") from None


def remove(family: str) -> bool:
    """Delete a family's key, and say whether there was one."""
    if found := bool(read(family)):
        _ask(lambda store: store.delete_password(SERVICE, family))
    (_marks() / family).unlink(missing_ok=True)
    return found


def _store() -> "KeyringBackend":
    """The system's keyring. The library gives a priority below 1 to stores that use a file or drop the key."""
    import keyring
    from keyring.backends.chainer import ChainerBackend

    chosen = keyring.get_keyring()
    stores: list[KeyringBackend] = chosen.backends if isinstance(chosen, ChainerBackend) else [chosen]
    for store in stores:
        if store.priority >= 1:
            return store
    raise BadInput(
        "There is no system keyring here, and council keeps no key in a file.",
        "start one, such as GNOME Keyring",
        "use a variable or 1Password",
    )


def _ask(work: Callable[["KeyringBackend"], Result]) -> Result:
    """Use the keyring on a thread with a deadline: a locked keyring waits for ever on a prompt that nobody may see."""
    require("keys", "The keyring")
    try:
        return in_background(lambda: work(_store())).result(UNLOCK_SECONDS)
    except BadInput:
        raise
    except Exception as error:  # each system's store has errors of its own
        why = "it did not answer" if isinstance(error, TimeoutError) else one_line(str(error), 200).rstrip(".!")
        raise BadInput(f"The keyring cannot be used: {why or type(error).__name__}.", "unlock it") from None
