"""The first line of a rules file that the chair proposed. It tells whether anybody has edited the file since."""

from councilkit.support.text import text_hash, unix_lines

_STAMP = "# Proposed by the chair. Once it is edited, council leaves this file alone. {}\n"


def stamped(text: str) -> str:
    return _STAMP.format(text_hash(text)[:12]) + text


def is_unedited(data: bytes) -> bool:
    text = unix_lines(data.decode("utf-8-sig", errors="replace"))
    return text == stamped(text.partition("\n")[2])
