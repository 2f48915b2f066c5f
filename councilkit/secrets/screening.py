"""Refusing a brief that holds a secret, by file and line but never by value."""

from pathlib import PurePath

from councilkit.model.places import patched_files, place
from councilkit.model.source import Source
from councilkit.secrets.guard import Guard
from councilkit.secrets.key_files import is_key_file
from councilkit.support.errors import BadInput
from councilkit.support.messages import Message, say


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
    """With `allow`, nothing is refused; the guard learns each secret instead, to mask it wherever it comes back."""

    def __init__(self, guard: Guard, *, allow: bool) -> None:
        self._guard = guard
        self._allow = allow

    def text(self, name: str, text: str) -> None:
        if self._allow:
            self._guard.learn_from(text)
        else:
            screen(self._guard, name, text)

    def file_name(self, name: str, *paths: PurePath | str) -> bool:
        """Whether it is a key file that may be sent."""
        key_file = any(map(is_key_file, paths))
        if key_file and not self._allow:
            raise SecretFound(f"{name} is a key file, or a link to one")
        return key_file

    def source(self, source: Source, *, key_file: bool = False) -> None:
        if key_file:
            self._guard.learn_from_key_file(source.text)
        for old, new, changes in patched_files(source.text):  # a patch also comes as a file, or through a pipe
            if self.file_name(f"{old if is_key_file(old) else new} (in {source.name})", old, new):
                self._guard.learn_from_key_file(changes)
        if self._allow:
            self._guard.learn_from(source.text)
        elif found := self._guard.first(source.text):
            where = place(source, source.text.count("\n", 0, found.start))
            raise SecretFound(f"{where} holds what looks like {found.kind}")
