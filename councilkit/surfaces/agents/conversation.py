"""What one conversation has been told, so that it is told once."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from councilkit.support.files import repository_root, state_dir, within, write_atomically
from councilkit.support.text import text_hash

_KEPT_FOR = 30 * 24 * 3600  # seconds


class Conversation:
    """Remembers what an agent was told, as an empty file for each thing, so that of two hooks only one speaks."""

    def __init__(self, session: str, cwd: Path) -> None:
        self._folder = state_dir() / "hook" / "told" / text_hash(session)[:32]
        root = repository_root(cwd)
        self._remembers = bool(session) and not ((root / ".git").exists() and within(self._folder, [root]))

    def is_news(self, *words: str) -> bool:
        """Whether the agent has not been told this yet, and note it. Always true where nothing can be remembered."""
        if not self._remembers:
            return True
        try:
            self._open()
            (self._folder / text_hash("\0".join(words))[:32]).touch(exist_ok=False)
        except FileExistsError:
            return not self._folder.is_dir()
        except OSError:
            pass
        return True

    def news(self, kind: str, lines: Iterable[str]) -> list[str]:
        return [line for line in dict.fromkeys(lines) if self.is_news(kind, line)]

    def note(self, *words: str) -> None:
        """Keep these for `notes`."""
        with suppress(OSError):
            if self._remembers:
                self._open()
                text = json.dumps(words)
                write_atomically(self._folder / f"{text_hash(text)[:32]}.json", text, replace=True)

    def notes(self) -> list[list[str]]:
        with suppress(OSError, ValueError):
            return [json.loads(file.read_bytes()) for file in sorted(self._folder.glob("*.json"))]
        return []

    def _open(self) -> None:
        if self._folder.is_dir():
            return
        for folder in (state_dir(), self._folder.parent.parent, self._folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for other in self._folder.parent.iterdir():
            with suppress(OSError):
                if time.time() - other.stat().st_mtime > _KEPT_FOR:
                    for mark in other.iterdir():
                        mark.unlink()
                    other.rmdir()
