"""Credentials that only the structure around them gives away: a Kubernetes Secret, a table's column, base64."""

import re
from base64 import b64decode
from collections.abc import Iterator

from councilkit.secrets.values import SecretSpan, compiled, is_password, is_stock_password, looks_random

# These allow for JSON, and for a diff's mark at the start of a line.
SECRET_KIND = r"""(?m)^[ +-]{0,40}+kind: {0,8}["']?Secret\b|"kind": {0,8}"Secret(?=")"""
_DATA = (
    r'(?m)"(?:data|stringData)":\s{0,40}+\{[^{}]*+'
    r"|^[+-]?(?P<indent> {0,40}+)(?:data|stringData):(?: {0,8}\{[^{}]*+"
    r"|.*+(?!\n[+-]? ++- )(?:\n[+-]?(?:(?P=indent) .*+|\r?$))*+)"  # a list there only refers to secrets
)
_ENTRY = (
    r"""(?<![\w.-])(?P<key>[\w.-]{1,250}+)["']?:(?: {1,8}+|(?="))(?:[|>][+-]?\r?\n[ +-]{1,80}+)?["']?"""
    r"""(?P<value>[^\s"',][^\n\r"',]{5,}+)"""
)
_NOT_SECRET = r"(?i)(?:user|login|host|port|name|namespace|type|region|database|bucket|url|email|[_.-]id|crt)\Z"
_COLUMN = r"""(?i)[\s"*`]*(?:\w+[ _-])?(?:password|passwd|secret|api[ _-]?key)[\s"*`]*"""


def from_base64(word: str) -> str:
    """The ASCII text that the word encodes, or nothing."""
    try:
        text = b64decode(word.rstrip("=") + "==").decode("ascii")
    except ValueError:
        return ""
    return text if re.fullmatch(r"[\s -~]+", text) else ""


def encoded_texts(text: str) -> Iterator[tuple[int, int, str]]:
    """The start and end of each word of base64 that encodes text, and that text."""
    for word in compiled("", r"[A-Za-z0-9+/]{12,}+={0,2}").finditer(text):
        start = word.start() + word[0].startswith("+")  # a diff's mark
        if (word[0][-1] == "=" or len(word[0]) >= 20) and (decoded := from_base64(text[start : word.end()])):
            yield start, word.end(), decoded


def kubernetes_secrets(text: str) -> Iterator[SecretSpan]:
    """Each value is a secret whatever it looks like, unless it is a stand-in or its key says that it is none."""
    if "Secret" not in text or not re.search(SECRET_KIND, text):
        return
    start = 0
    for end in (*(rule.start() for rule in re.finditer(r"(?m)^[ +-]?(?:---|```)", text)), len(text)):
        if compiled("", SECRET_KIND).search(text, start, end):
            for data in compiled("", _DATA).finditer(text, start, end):
                for entry in compiled("", _ENTRY).finditer(text, text.index(":", data.start()), data.end()):
                    value = entry["value"].partition(" #")[0].rstrip()
                    if not (re.search(_NOT_SECRET, entry["key"]) or _is_example(value)):
                        yield SecretSpan(entry.start("value"), entry.start("value") + len(value), "a Kubernetes Secret")
        start = end


def _is_example(value: str) -> bool:
    return is_stock_password(from_base64(value[:200]).strip() or value[:200])


def table_passwords(text: str, lowered: str) -> Iterator[SecretSpan]:
    """Under a heading such as `password`, in a CSV file or a Markdown table."""
    done = 0
    for word in compiled("", "passw|secret|api[ _-]?key").finditer(lowered):
        if word.start() < done:
            continue
        start, done = text.rfind("\n", 0, word.start()) + 1, text.find("\n", word.end()) + 1
        if not done:
            return
        heading = text[start:done]
        mark = max("|\t;,", key=heading.count)
        cells = heading.split(mark) if len(heading) < 2000 else []
        columns = [at for at, cell in enumerate(cells) if len(cell) < 60 and re.fullmatch(_COLUMN, cell)]
        while columns and len(cells) > 1 and (row := compiled("", r".+\n?").match(text, done)):
            if len(values := row[0].split(mark)) != len(cells):
                break
            for at in columns:
                value = values[at].strip(" \r\n\"'`*")
                if re.fullmatch(r"[^\s()\[\]=]{8,200}", value) and looks_random(value) and is_password(value, True):
                    place = done + sum(len(cell) + 1 for cell in values[:at]) + values[at].index(value)
                    yield SecretSpan(place, place + len(value), "a password")
            done = row.end()
