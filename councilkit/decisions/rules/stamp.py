"""The first line of a rules file that the chair proposed. It tells whether anybody has edited the file since."""

from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput
from councilkit.support.text import text_hash, unix_lines

_STAMP = "# Proposed by the chair. Once it is edited, council leaves this file alone. {}\n"


def stamped(text: str) -> str:
    return _STAMP.format(text_hash(text)[:12]) + text


def is_unedited(data: bytes) -> bool:
    try:
        text = unix_lines(decode_any(data, "it")[0])
    except BadInput:
        return False
    return text == stamped(text.partition("\n")[2])
