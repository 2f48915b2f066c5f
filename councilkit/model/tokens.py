"""How many tokens a text will be, without a tokenizer: a likely count for the plan, and a bound for the ceiling."""

import re
import string
import unicodedata
from collections import Counter
from functools import cache, lru_cache
from pathlib import Path

IMAGE_TOKENS = 3000  # providers scale images down, to between about 1,000 and 4,800 tokens
MOST_IMAGE_TOKENS = 5000

# Each kind of byte: the letter that stands for it below, its members, and the tokens that one of them adds.
_KINDS = (
    (b"a", string.ascii_lowercase.encode(), 0.2),
    (b"A", string.ascii_uppercase.encode(), 0.4),
    (b"0", string.digits.encode(), 0.75),  # some tokenizers take three digits at once, and some take one
    (b" ", b" ", 0.1),
    (b"2", bytes(range(0xC0, 0xE0)), 0.67),  # the first byte of a character of two, three and four bytes
    (b"3", bytes(range(0xE0, 0xF0)), 1),
    (b"4", bytes(range(0xF0, 0x100)), 2.5),
    (b"-", bytes(range(0x80, 0xC0)), 0),
    (b".", bytes(range(0x80)), 0.7),  # whatever else is ASCII
)
_KIND_OF = bytes(next(kind[0] for kind, members, _ in _KINDS if byte in members) for byte in range(256))
# Where one kind meets another, a token ends. This is what tells base64 and hashes from words.
_SEAMS = {b"aA": 1, b"0a": 0.8, b"0A": 0.8, b"AAa": 0.7, b" 0": 0.9}
_WORD = re.compile(rb" ([A-Za-z]++)(?!['\x80-\xff])")


def tokens(text: str) -> int:
    """A cautious guess. Prose is three bytes a token, as Claude's tokenizer needs; denser text goes by its kinds."""
    kinds = text.encode(errors="replace").translate(_KIND_OF)
    dense = sum(kinds.count(kind) * each for kind, _, each in _KINDS)
    dense += sum(kinds.count(seam) * each for seam, each in _SEAMS.items())
    unindented = len(kinds) - 3 * kinds.count(b"    ")
    return max(-(-unindented // 3), int(dense))


@lru_cache(maxsize=8)  # every call of a run asks about the same brief
def most_tokens(text: str) -> int:
    """A token holds at least one byte. Only common words and indentation are trusted to take less than that.

    Some tokenizers normalise first, which can turn one character into many.
    """
    forms = {text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFKC", text)}
    return max(_at_most(form.encode(errors="replace")) for form in forms)


def _at_most(data: bytes) -> int:
    words = Counter(_WORD.findall(data))
    # With its space, a common word is one token. A long one is allowed more, for a vocabulary that lacks it.
    saved = sum((len(word) - len(word) // 6) * words[word] for word in words.keys() & common_words())
    return len(data) - saved - 2 * data.count(b"    ")


@cache
def common_words() -> frozenset[bytes]:
    return frozenset(Path(__file__).with_name("common_words.txt").read_bytes().split())
