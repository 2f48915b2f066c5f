"""Telling a credential's value from a name, a template or an example."""

import re
from functools import cache
from typing import NamedTuple


class SecretSpan(NamedTuple):
    """Where a credential is. It never holds the value."""

    start: int
    end: int
    kind: str


def runs(text: str) -> list[str]:
    """Split text into words, runs of capitals and numbers: `getHTTP2` gives `get`, `HTTP` and `2`."""
    return re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", text)


def looks_random(value: str) -> bool:
    """Whether it keeps changing its kind of character. Words joined by punctuation or in camel case do not."""
    for part in re.findall(r"[A-Za-z0-9+]{8,}", value):
        pieces = runs(part)
        in_words = sum(len(run) for run in pieces if len(run) >= 4 and run[-1].islower())
        if (len(pieces) >= 4 and in_words < 0.6 * len(part)) or sum(map(str.isdigit, pieces)) >= 3:
            return True
    return False


# A pattern, a hash, a template, a call, a path or a query: these too have many marks and few words.
_NOT_GENERATED = (
    r"a-z|A-Z|0-9|\(\?[=:]|://|^\$\w{1,8}\$.*\$|^sha\d+[-:]|^ENC[\[(]|^\$[{(].*[})]$|\{\{.*\}\}|^<.*>$"
    r"|^[\w.$]+(?:\(.*\)|\[.*\])[,;]?$|^[.~]*/\w+/|&\w{2,}=|&\w{2,4};|\$\{\w+\}"
)


def looks_generated(value: str) -> bool:
    """Whether a password manager or Django may have made it: marks anywhere, few words, and mixed case or length."""
    pieces = runs(value)
    in_words = sum(len(run) for run in pieces if len(run) >= 3 and re.fullmatch(r"(?i)[a-z]*[aeiou][a-z]*", run))
    mixed = value.isascii() and (value.lower() != value != value.upper() or len(value) >= 40)
    jumbled = len(pieces) >= max(5, len(value) / 3) and in_words < 0.5 * len(value)
    studded = len(pieces) >= 10 and len(set(value) & set("!@#$%^&*")) >= 4
    return mixed and (jumbled or studded) and not (re.search(_NOT_GENERATED, value) or re.search(STAND_IN, value))


@cache
def compiled(literal: str, rest: str) -> re.Pattern[str]:
    return re.compile(re.escape(literal) + rest, re.ASCII)


# Stand-ins for a credential

_STAND_IN_WORDS = (
    "example sample placeholder changeme change_me change-me changeit changethis your dummy fake redacted replace"
    " insert todo notreal not-real not_real not-a-real xxxxx"
)
# Only as people write them: in any mixture of cases, the short ones would turn up in real keys.
STAND_IN = (
    "|".join(form for word in _STAND_IN_WORDS.split() for form in (word, word.upper(), word.title()))
    + r"|0{8}|\*{3}|\.{3}|…"
)
TYPED_BY_HAND = r"(?i)12345|abcde|abc123|a1b2c3|deadbeef"
_TEMPLATE = r"\$[{(]|\{\{|\{[\w.]*\}|^[<\[{].*[>\]}]$|^[<{]|^\$[\w:]+$|^%\w+%$|%[(s]|#\{|^ENC[\[(]"


def _is_stand_in(value: str) -> bool:
    return bool(re.search(STAND_IN, value) or re.search(_TEMPLATE, value))


TUTORIAL_JWT = ".eyJzdWIiOiIxMjM0NTY3ODkw"  # {"sub":"1234567890"
UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Digits that belong to the name of a type or an algorithm, or to a rule such as "8-character".
TECHNICAL_TERM = (
    r"(?i)(?:u?int|float|utf|base|sha|aes|md)-?(?:128|224|256|384|512|16|32|64|[158])(?!\d)|argon2|pbkdf2|oauth2"
    r"|^\d{1,3}(?:-\d{1,3})?\+?-?(?:char|digit|letter|byte|bit|word|day)"
)
STOCK_PASSWORD = (
    r"(?i)(?:a|my|db|test|some|the|super|top|user|admin|root|proxy"
    r"|wrong|bad|invalid|incorrect|valid|new|old|other)?[_-]?"
    r"(?:p[a@4]ss(?:w[o0]r?d)?|s[e3]cr[e3]t|token|postgres|admin|test(?:ing)?|hunter2|tiger)[_-]?(?:1|2|123|1234)?!?"
)
_NAME_OF_A_VALUE = r"[A-Z_]+|[a-z]+(?:[_-][a-z]+)*[_-](?:password|token|secret|key|basic)"


def is_stock_password(password: str) -> bool:
    return bool(
        _is_stand_in(password)
        or re.fullmatch(STOCK_PASSWORD, password)
        or re.fullmatch(_NAME_OF_A_VALUE, password)
        or re.search(TYPED_BY_HAND, password)
    )


def is_password(value: str, quoted: bool) -> bool:
    """Whether a value given to `password` is one. Mere words may be a label, and a bare `a_b2` a variable."""
    rest = re.sub(TECHNICAL_TERM, " ", value)
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"[0-9]", rest) and (quoted or "_" not in value)
    return bool(mixed or looks_random(rest)) and value.isascii() and not is_stock_password(value)


def is_random_token(value: str) -> bool:
    if len(value) < 16 or not value.isascii() or not (looks_random(value) or re.fullmatch(UUID, value)):
        return False
    return not (_is_stand_in(value) or re.search(TYPED_BY_HAND, value) or TUTORIAL_JWT in value)
