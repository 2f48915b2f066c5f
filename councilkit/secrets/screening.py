"""Refusing a brief that holds a secret, by file and line but never by value."""

from pathlib import PurePath

from councilkit.model.places import patched_files, place
from councilkit.model.source import Source
from councilkit.secrets.guard import Guard
from councilkit.secrets.key_files import is_key_file
from councilkit.support.errors import BadInput
from councilkit.support.messages import Message, say
from councilkit.support.text import split_lines


class SecretFound(BadInput):
    def __init__(self, finding: str) -> None:
        remedies = "take it out", say("pass {allow_secrets} to send it anyway")
        super().__init__(Message(finding, ". Nothing was sent."), *remedies)
        self.finding = finding


def screen(guard: Guard, name: str, text: str) -> None:
    if found := guard.first(text):
        line = text.count("\n", 0, found.start) + 1
        raise SecretFound(Message(name, f":{line} holds what looks like {found.kind}"))


class Screen:
    """Refuses what holds a secret. With `allow`, the guard learns the secret instead, to mask it if it comes back."""

    def __init__(self, guard: Guard, *, allow: bool) -> None:
        self._guard = guard
        self.allow = allow

    def text(self, name: str, text: str) -> None:
        if self.allow:
            self._guard.learn_from(text)
        else:
            screen(self._guard, name, text)

    def file_name(self, name: str, *paths: PurePath | str) -> bool:
        """Refuse a key file. Returns True for one that `allow` lets through."""
        key_file = any(map(is_key_file, paths))
        if key_file:
            self.refuse(f"{name} is a key file")
        return key_file

    def refuse(self, finding: str) -> None:
        if not self.allow:
            raise SecretFound(finding)

    def part(self, whole: Source, lines: tuple[int, int]) -> None:
        """Screen a range in its whole file: what marks a secret, such as a key's BEGIN line, may lie outside it."""
        if self.allow:
            return self._guard.learn_from(whole.text)
        start = len("".join(split_lines(whole.text)[: lines[0] - 1]))
        found = self._guard.first(whole.text, start)
        if found and (line := max(whole.text.count("\n", 0, found.start) + 1, lines[0])) <= lines[1]:
            raise SecretFound(f"{whole.name}:{line} holds what looks like {found.kind}")

    def in_its_file(self, hunks: str, whole: str) -> str:
        """A file's part of a diff, with a mask on any line of a private key whose BEGIN lies outside the hunks."""
        if self.allow or "PRIVATE KEY" not in whole or self._guard.first(hunks):
            return hunks
        (informed := Guard()).learn_from(whole)
        return informed.mask(hunks)

    def source(self, source: Source, *, key_file: bool = False) -> None:
        if key_file:
            self._guard.learn_from_key_file(source.text)
        for old, new, changes in patched_files(source.text):  # a patch also comes as a file, or through a pipe
            if self.file_name(f"{old if is_key_file(old) else new} (in {source.name})", old, new):
                self._guard.learn_from_key_file(changes)
        if self.allow:
            self._guard.learn_from(source.text)
        elif found := self._guard.first(source.text):
            where = place(source, source.text.count("\n", 0, found.start))
            raise SecretFound(f"{where} holds what looks like {found.kind}")
