"""Finding the JSON object that ends a reply, as models really write it.

`json_repair` mends the syntax. It also completes an object that was cut, and makes a value of anything, so it is given
only an object that closes, and its vote is believed only where the text states that vote once and whole.
"""

import json
import re
from typing import Any, NamedTuple

from councilkit.debate.backslashes import BACKSLASH, mark_backslashes

VOTE_KEYS = ("option", "decision", "ranking")
STATES_A_VOTE = re.compile(r"""["'“‘](?:option|decision)["'”’]\s*:""", re.IGNORECASE)

_QUOTES = "\"'“”‘’"
_COMMENT = r"(?://|\#\s)[^\n]*+|/\*(?s:.){0,500}?\*/"
_OPENING = re.compile(rf"""\{{\s*+(?:(?:{_COMMENT})\s*+){{0,5}}(?:["'“‘]|(?P<bare>\w++)\s*:)""")
# What follows a string's closing mark. Any other quotation mark is part of the string.
_AFTER_STRING = rf"""(?= \s*+[:}}\]] | \s*+(?://|/\*|\#\s) | \s++["'“‘][\w ]++["'”’]\s*:
    | [ \t\r]*+\n \s*+ (?: [{_QUOTES}] | \w++: )
    | \s*+,\s*+ (?: [{_QUOTES}{{}}\[\]\d/\#-] | \w++\s*: | (?:true|false|null)\b ) )"""
_STRING = "|".join(rf"{left}(?:[^\\]|\\.)*?{right}" for left, right in ['""', "''", ("[“”]", '[“”"]'), "‘’"])
_TOKEN = re.compile(
    rf"""\s*+(?: (?P<comment>{_COMMENT}) | (?P<string>(?:{_STRING}){_AFTER_STRING}) | (?P<mark>[{{}}\[\]:,])
        | (?P<word>(?!```|~~~)[^\s{{}}\[\]:,{_QUOTES}] (?:[^\s{{}}\[\]:,]|://)*+) )""",
    re.VERBOSE | re.DOTALL,
)
# In an object's outline, `s` is a string and `w` a bare word: one value, and then the next key or the end.
_ONE_VALUE = re.compile(r":([sw]|\[(?:[sw],?)*+\]),?(?:\}|[sw]:)")
_MAX_OPENINGS = 400  # each costs a pass over the text, and no real reply ends with more nested objects
_MAX_DEPTH = 8
_MAX_MENDED = 100_000  # characters


class JsonObject(NamedTuple):
    start: int
    end: int
    data: dict[str, Any]


def last_object(text: str, *, mend: bool = True) -> JsonObject | None:
    """The last JSON object in the text. None if that one is broken: an earlier one is only an example."""
    marked = mark_backslashes(text)
    found: JsonObject | None = None
    after_broken = False
    for opening in [opening for opening in _OPENING.finditer(text) if not _is_code(opening)][-_MAX_OPENINGS:]:
        if found is None or opening.start() >= found.end:
            found = _strict(marked, opening.start()) or (_mended(marked, opening.start()) if mend else None)
            after_broken |= found is None
    if found is None:
        return None
    before, after = text[: found.start].rstrip(), text[found.end :].lstrip()
    if after.startswith("]") and before.endswith("[") and not (after_broken and before[:-1].rstrip().endswith(":")):
        found = found._replace(start=len(before) - 1, end=len(text) - len(after) + 1)  # a list of one
    elif re.search(r"\}\s*,\Z", before[-80:]) or (
        after_broken and (after.startswith(("}", "]", ",")) or re.search(r"""["'”’]\s*:[\s\[]*\Z""", before[-80:]))
    ):
        return None  # one of several, or a part of the broken one
    written = json.dumps(found.data, ensure_ascii=False).replace(BACKSLASH, "\\\\")
    data = json.loads(written)
    if "run" in data and (exact := _strict(text, text.index("{", found.start))):
        data["run"] = exact.data["run"]  # a program means its backslashes as JSON does
    return found._replace(data=data)


def key_name(key: str) -> str:
    return key.replace("\\", "").strip().lower()


def _is_code(opening: re.Match[str]) -> bool:
    """Whether a brace opens code, as in `a { color: red }`, and no JSON. It goes by the key and the text before."""
    if not opening["bare"] or opening["bare"].lower() in VOTE_KEYS:
        return False
    before = opening.string[max(opening.start() - 40, 0) : opening.start()]
    return not re.search(r"(?:^|[\n:\[]|```\w*)[ \t]*\Z", before)


def _without_contradictions(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object's pairs as a dict. A vote that is given twice, with different values, becomes None."""
    data = dict(pairs)
    votes = [(key, value) for key, value in pairs if key_name(key) in VOTE_KEYS]
    first = {key_name(key): value for key, value in reversed(votes)}
    torn = {key_name(key) for key, value in votes if value != first[key_name(key)]}
    return {key: None if key_name(key) in torn else value for key, value in data.items()}


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_without_contradictions)  # strings hold real line breaks


def _strict(text: str, start: int) -> JsonObject | None:
    try:
        data, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    return JsonObject(start, end, data)


def _mended(text: str, start: int) -> JsonObject | None:
    from json_repair import repair_json

    tokens = _tokens(text, start)
    if not tokens or re.match(r"""[^\n]*["}]""", text[tokens[-1].end() :]):  # the brace was inside a string
        return None
    outline = "".join(token["mark"] or ("s" if token["string"] else "w") for token in tokens)
    if re.search(r":[,}]", outline) or ":" not in outline:
        return None
    source = "".join(map(_for_library, tokens))
    try:
        data = repair_json(source, return_objects=True)
    except (ValueError, RecursionError):
        return None
    if isinstance(data, dict) and _vote_is_clear(tokens, outline, data):
        return JsonObject(start, tokens[-1].end(), data)
    return None


def _tokens(text: str, start: int) -> list[re.Match[str]]:
    """The tokens of the object that opens here, without comments; empty unless it closes."""
    tokens: list[re.Match[str]] = []
    closers: list[str] = []
    at = start
    while len(closers) <= _MAX_DEPTH and (token := _TOKEN.match(text, at, start + _MAX_MENDED)):
        at = token.end()
        if not token["comment"]:
            tokens.append(token)
        if token["mark"] in ("{", "["):
            closers.append("}" if token["mark"] == "{" else "]")
        elif token["mark"] in ("}", "]") and closers.pop() != token["mark"]:
            break
        if not closers:
            return tokens
    return []


def _for_library(token: re.Match[str]) -> str:
    """A token as `json_repair` needs it, which doubles an escaped backslash and keeps some curly marks as text."""
    written = token[0].replace("\\\\", BACKSLASH)
    if token["string"] and token["string"][0] in "“”‘":
        return ' "' + re.sub(r'(?<!\\)"', r'\\"', written.lstrip()[1:-1]) + '"'
    return written


def _vote_is_clear(tokens: list[re.Match[str]], outline: str, data: dict[str, Any]) -> bool:
    words = [token[0].strip() for token in tokens]
    keys = [(key_name(words[at - 1].strip(_QUOTES)), at) for at, kind in enumerate(outline) if kind == ":"]
    votes = [(key, at) for key, at in keys if key in VOTE_KEYS]
    if len(STATES_A_VOTE.findall("".join(words))) > len(votes):  # a string has swallowed one
        return False
    if any(key == "decision" for key, _ in votes):  # a verdict may have an "option" in each of its rows
        votes = [(key, at) for key, at in votes if key == "decision" or outline.count("{", 0, at) == 1]
    if len(dict(votes)) < len(votes):
        return False
    for key, at in votes:
        value = _ONE_VALUE.match(outline, at)
        if not value:
            return False
        stated = [words[index] for index in range(*value.span(1)) if outline[index] in "sw"]
        if not all(map(_is_one_name, stated)) or _letters(_value_of(key, data)) != _letters(stated):
            return False
    return True


def _is_one_name(word: str) -> bool:
    """Whether it is one name: not `"Redis" or "Postgres"`, and no placeholder."""
    if word[0] in _QUOTES:
        return not re.search(rf"(?<!\\){word[-1]}(?!\w)", word[1:-1])
    return bool(re.fullmatch(r"\w[\w.+-]*", word)) and word.lower() not in ("undefined", "nan", "nil", "string")


def _value_of(key: str, data: dict[str, Any]) -> Any:
    """The key's value, at the top or under one wrapping key."""
    for part in (data, *(value for value in data.values() if isinstance(value, dict))):
        for name, value in part.items():
            if key_name(name) == key:
                return value
    return ""


def _letters(value: Any) -> str:
    """What a value says, whatever its quotation marks and escapes."""
    text = "".join(map(str, value)) if isinstance(value, list) else str(value)
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
    return re.sub(r"\W", "", text).lower().replace("null", "none")
