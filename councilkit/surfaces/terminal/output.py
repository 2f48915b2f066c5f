"""Standard output carries the result and standard error the rest. Nothing printed here can drive the terminal."""

import io
import json
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TextIO
from unicodedata import east_asian_width

from councilkit.support.errors import INTERRUPTED, CouncilError, Failed, NotUtf8
from councilkit.support.messages import worded
from councilkit.support.text import one_line, plain
from councilkit.surfaces.wording import flag

if TYPE_CHECKING:
    from rich.console import Console


def out(text: str) -> None:
    _print(plain(text).rstrip("\n"))


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        _discard(sys.stdout)
        raise Failed(f"Standard output cannot be written: {error.strerror}.") from None


def err(text: str) -> None:
    try:
        print(plain(text), file=sys.stderr, flush=True)
    except OSError:  # a closed standard error must not end a run that is being paid for
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Point a broken stream at the null device, or Python's last flush would change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def out_json(data: Any) -> None:
    _print(json.dumps(data, indent=2, default=str))  # ASCII only, so no control character gets through


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def console(*, stderr: bool = False) -> "Console":
    """A rich console with no styles at all under NO_COLOR, where rich would keep bold and dim."""
    from rich.console import Console

    return Console(stderr=stderr, color_system=None if os.environ.get("NO_COLOR") else "auto")


def out_markdown(text: str) -> None:
    """Print Markdown: rendered on a terminal, and as it is in a pipe."""
    if not is_terminal(sys.stdout):
        return out(text)
    from rich.markdown import Markdown

    page = Markdown(plain(text), hyperlinks=False)
    for token in page.parsed:  # a character reference can spell a control character that `plain` never saw
        for part in token.children or ():
            part.content = plain(part.content)
    screen = console()
    screen.print(page, width=min(screen.width, 110))


def table(rows: Sequence[Sequence[object]], indent: str = "") -> str:
    """Columns padded to their widest cell; the last is left as it is."""

    def width(text: str) -> int:
        return len(text) if text.isascii() else sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)

    cells = [[one_line("" if value is None else str(value)) for value in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(text + " " * (most - width(text)) for text, most in zip(row, widths, strict=True)) for row in cells
    )
    return "\n".join((indent + line).rstrip() for line in lines)


def exit_code(work: Callable[[], int]) -> int:
    """Do the command's work, and turn however it ends into a message and an exit code."""
    if sys.stderr is None:  # started with `2>&-`: `print` would fall back on standard output
        sys.stderr = io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # SIGTERM and a closed terminal stop a run as Ctrl-C does, which also ends any Codex that it started.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:  # nohup
            signal.signal(getattr(signal, name), lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        return work()
    except CouncilError as error:
        err(f"council: {worded(error.message, flag)}")
        return error.exit_code
    except UnicodeEncodeError:
        if sys.getfilesystemencoding() == "utf-8":
            raise
        err(f"council: {NotUtf8()}")
        return NotUtf8.exit_code
    except KeyboardInterrupt:
        if is_terminal(sys.stderr):
            err("")  # after the echoed ^C
        err("council: interrupted. Any finished calls are saved, and the same command pays only for the rest.")
        return INTERRUPTED
    except BrokenPipeError:  # as in `council list | head`
        _discard(sys.stdout)
        return 1
