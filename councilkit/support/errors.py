"""What can stop a run. An error is data: its class is its kind, and each surface words the rest.

CouncilError
├── Failed      1   no packet; whatever was paid for is saved
│   ├── Unwritten   the debate finished, but its packet could not be written
│   └── NotUtf8     the locale cannot spell a file's name
├── BadInput    2   bad flags or input, or no model can be reached; no call was made
│   └── TooLarge    past a stated limit
├── Refused     3   over the ceiling, or not confirmed; no call was made
└── Waiting     5   for relay seats (engine/relay.py); whatever was paid for is saved
"""

from collections.abc import Iterator
from contextlib import contextmanager

from councilkit.support.messages import Message, advise, joined


class CouncilError(Exception):
    exit_code = 1

    def __init__(self, cause: str = "", *remedies: str, field: str | None = None) -> None:
        """`cause` and `remedies` are as `advise` takes them. `field` is the one at fault, such as `images[2]`."""
        super().__init__(cause)
        self.cause = cause
        self.remedies = remedies
        self.field = field
        self.aftermath = ""  # what was spent, and what is saved

    @property
    def message(self) -> Message:
        return joined("\n", filter(None, [advise(self.cause, *self.remedies), self.aftermath]))

    def __str__(self) -> str:
        return str(self.message)


@contextmanager
def in_field(field: str) -> Iterator[None]:
    """Blame `field` for any CouncilError raised inside that names no field of its own."""
    try:
        yield
    except CouncilError as error:
        error.field = error.field or field
        raise


class Failed(CouncilError):
    exit_code = 1


class Unwritten(Failed):
    def __init__(self, message: str, markdown: str) -> None:
        super().__init__(message)
        self.markdown = markdown


class NotUtf8(Failed):
    """A file's name cannot be read in this locale. It is no BadInput, which callers take for one bad file and skip."""

    def __init__(self) -> None:
        super().__init__("A file's name is not ASCII, and this locale is not UTF-8.", "set PYTHONUTF8=1")


class BadInput(CouncilError):
    exit_code = 2


class TooLarge(BadInput):
    pass


class Refused(CouncilError):
    exit_code = 3


DEGRADED = 4  # a packet was written, but something was lost on the way
INTERRUPTED = 130
