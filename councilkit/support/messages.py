"""Messages that name a request's fields, without knowing what the reader's surface calls them."""

from collections.abc import Callable, Iterable
from string import Formatter
from typing import NamedTuple, Self

Wording = Callable[[str], str | None]  # a field -> a surface's name for it, or None where it has no such field
SERVER = "server."  # before a field that, on a server, is set only by whoever starts it


class FieldName(NamedTuple):
    name: str


class Remedies(NamedTuple):
    """The remedies in a message. Any one of them would do."""

    choices: tuple[str, ...]


Part = str | FieldName | Remedies


def by_field_name(field: str) -> str:
    return f"`{field.removeprefix(SERVER)}`"


class Message(str):
    """A string that remembers which fields it names, so that each surface can word them.

    Build on one with `say`, since an f-string loses the fields.
    """

    parts: tuple[Part, ...]

    def __new__(cls, *parts: Part) -> Self:
        message = super().__new__(cls, "".join(worded(part, by_field_name) for part in parts))
        message.parts = parts
        return message


def say(template: str, /, **values: object) -> Message:
    """`say("Raise {max_cost} to {sum}.", sum=3)`: a name that is given no value is a field.

    The template is always a literal. Values are only inserted, so no text of a user's can pass for a field.
    """
    parts: list[Part] = []
    for text, name, style, _ in Formatter().parse(template):
        parts.append(text)
        if name in values:
            value = values[name]
            parts.append(value if isinstance(value, str) else format(value, style or ""))
        elif name:
            parts.append(FieldName(name))
    return Message(*parts)


def advise(cause: str, *remedies: str) -> Message:
    """A message of a cause and its remedies. The cause is a sentence; a remedy is in lower case, with no full stop."""
    return Message(cause, Remedies(remedies))


def joined(separator: str, messages: Iterable[str]) -> Message:
    return Message(*[part for message in messages for part in (separator, message)][1:])


def worded(part: Part, wording: Wording) -> str:
    """A message's text in one surface's terms, without the remedies that the surface cannot offer."""
    if isinstance(part, FieldName):
        return wording(part.name) or by_field_name(part.name)
    if isinstance(part, Remedies):
        offered = [worded(choice, wording) for choice in part.choices if all(map(wording, _fields(choice)))]
        sentence = ", or ".join(filter(None, [", ".join(offered[:-1]), *offered[-1:]]))
        return sentence and f" {sentence[0].upper()}{sentence[1:]}."
    return "".join(worded(inner, wording) for inner in part.parts) if isinstance(part, Message) else part


def _fields(part: Part) -> list[str]:
    if isinstance(part, Message):
        return [name for inner in part.parts for name in _fields(inner)]
    return [part.name] if isinstance(part, FieldName) else []
