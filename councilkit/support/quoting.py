"""When a text holds a quote. The debate and `check` both ask here, so that they cannot disagree.

A quote may leave out what a reader does not read aloud: markup, the marks that carry a comment over a line, the hyphen
of a broken word. It may change no word, figure or sign, so struck text, superscripts and operators keep their marks.
"""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import cached_property
from pathlib import PurePosixPath

from councilkit.support.text import plain, squash

SHORTEST_QUOTE = 4  # letters and digits; fewer are found in almost any text

# In any other file, `*`, `_`, `-` and `>` are operators or parts of names.
_PROSE = "md markdown mdx rmd qmd rst txt text adoc org html htm xhtml pdf docx odt pptx xlsx ipynb eml"
# Ligatures, and characters that only guide a line break. NFKC would also make 106 of 10⁶.
_TYPESET = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_TYPESET |= dict.fromkeys((0xAD, 0x200B, 0x2060), "") | dict.fromkeys((0x2010, 0x2011), "-")

_SPACED = r"(?=[\0-\u0dff])[^\W_]"  # a letter or digit of a script that parts its words
_BEGINS_INSIDE = re.compile(rf"(?<={_SPACED}){_SPACED}|(?:(?<=\d[.,])|(?<=[ (=][-−]))\d")
_ENDS_INSIDE = re.compile(rf"(?<={_SPACED}){_SPACED}|(?<=\d)[.,]\d")
_MOST_PLACES = 50

_COMMENT_MARK = re.compile(r"(?:^|(?<=\s))(#[:']?|//[/!]?|--|;+|%+|REM)(?=\s|$)")
_BLOCK_COMMENT = re.compile(r"/\*(?:[^*/]|\*(?!/)|/(?!\*))*+\*/")
_LINE_MARKS = re.compile(r"(?m)^[ \t]*+(?:(?:>++|[-*+]|#{1,6})[ \t](?![ \t]*\d)[ \t]*+|>++$)++")
_BROKEN_WORD = re.compile(r"\b([^\W\d_]{2,}+)-[ \t]*+[\n\f]\s*+(?=([^\W\d_]{2,}))")
_HYPHENATED = re.compile(r"\b([^\W\d_]{2,}+)-(?=\s*+([^\W\d_]{2,}))")
_TAGS = (
    "a|abbr|b|blockquote|br|cite|code|dd|dfn|div|dl|dt|em|font|h[1-6]|i|ins|kbd|li|mark|ol|p|pre|q|samp|section|small"
    "|span|strong|table|tbody|td|th|thead|time|tr|tt|u|ul|var|wbr"
)
_TARGET = r"\((?:[^()\s]|\([^()\s]*+\))*+(?:\s\"[^\"\n]*+\")?\)"
_ANYWHERE = [
    r":[\w:+-]{1,30}:`[~!]?(?P<role>[^`]{1,300}?)(?:\s<[^`<>]*+>)?`",
    r"`(?P<reference>[^`<]{1,300}+)(?:<[^`<>]*+>)?`__?(?!\w)",
    r"(?<!`)(?P<ticks>`{1,2})(?P<code>(?!`)(?s:.){1,300}?)(?<!`)(?P=ticks)(?!`)",
    r"\{@(?:code|link)\s(?P<javadoc>[^{}]{1,300}+)\}",
    rf"(?<![A-Za-z0-9_\])])!?\[(?P<link>[^\[\]]{{1,300}}+)\](?:{_TARGET}|\[[^\[\]\d][^\[\]]{{0,80}}+\]|\[\d*\])",
    rf"(?i:</?(?:{_TAGS})(?:\s++[\w:-]++(?:=(?:\"[^\"]{{0,999}}+\"|'[^']{{0,999}}+'|[^\s<>]++)|(?=\s++[\w:-]++=)))*+\s*+/?>)",
    r"(?<![A-Za-z0-9*)\]])\*\*(?![\s*])(?P<bold>(?s:.){1,500}?)(?<!\s)\*\*(?![A-Za-z0-9*])",
    r"(?P<entity>&#?\w{1,30};)",
]
_IN_PROSE = [
    r"\\(?P<escaped>[*_`\[\]<>#|$.()!-])",
    r"(?<![A-Za-z0-9*)\]])(?P<stars>\*\*\*|\*)(?![\s*.])(?P<italic>(?s:.){1,500}?)(?<![\s*\\])(?P=stars)(?![A-Za-z0-9*])",
    r"(?<!\w)(?P<lines>_{1,3})(?![\s_])(?P<underlined>(?s:.){1,500}?)(?<![\s_\\])(?P=lines)(?!\w)",
]
_MARKUP = {False: "|".join(_ANYWHERE), True: "|".join(_ANYWHERE + _IN_PROSE)}  # slow to compile, so left until needed


class Quotable:
    """A text, and the name of its file, which tells prose from code. Lines count from 0."""

    def __init__(self, text: str, name: str) -> None:
        self._text = text
        self._is_prose = PurePosixPath(name).suffix[1:].lower() in ("", *_PROSE.split())

    def holds(self, quote: str) -> bool:
        return self.line_as_written(quote) is not None or self.line_as_read(quote) is not None

    def line_as_written(self, quote: str) -> int | None:
        """The line on which the quote starts, if it is there. Only white space and quotation marks may differ."""
        return _line_of(squash(quote), self._text, self._squashed)

    def line_as_read(self, quote: str) -> int | None:
        typed = self._whole_words(_composed(quote))
        keys = [key for key in map(squash, (typed, _unmarked(typed, self._is_prose))) if is_evidence(key)]
        for text, squashed in self._readings:
            for key in keys:
                if (line := _line_of(key, text, squashed)) is not None:
                    return line
        return None

    @cached_property
    def _squashed(self) -> str:
        return squash(self._text)

    @cached_property
    def _readings(self) -> list[tuple[str, str]]:
        """The text with more and more of its markup removed, each version with its squashed form. Lines are kept."""
        steps: list[Callable[[str], str]] = [
            _uncommented,
            lambda text: _unmarked(text, self._is_prose),
            lambda text: _LINE_MARKS.sub("", text) if self._is_prose else text,
        ]
        texts = [self._whole_words(_composed(self._text))]
        for step in steps:
            texts.append(step(texts[-1]))
        return [(text, squash(text)) for text in dict.fromkeys(texts)]

    @cached_property
    def _broken_words(self) -> set[tuple[str, ...]]:
        return set(_BROKEN_WORD.findall(_composed(self._text))) if self._is_prose else set()

    def _whole_words(self, text: str) -> str:
        """The text with words rejoined that a hyphen breaks at a line's end, so that they match either way."""
        if not self._broken_words:
            return text
        return _HYPHENATED.sub(lambda word: word[1] if word.groups() in self._broken_words else word[0], text)


def is_evidence(quote: str) -> bool:
    """Whether a quote is long enough to count. A Chinese, Japanese or Korean character counts as two letters."""
    letters = [character for character in quote if unicodedata.category(character)[0] in "LMN"]
    wide = [letter for letter in letters if unicodedata.east_asian_width(letter) == "W"]
    return len(letters) + len(wide) >= SHORTEST_QUOTE


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", plain(text.replace("\r", " ")).translate(_TYPESET))


def _uncommented(text: str) -> str:
    """The text without the marks that carry a comment on to its next line, so that a quote can span them."""
    text = _BLOCK_COMMENT.sub(lambda comment: re.sub(r"(?m)^[ \t]*\*(?!/)", "", comment[0]), text)
    lines, before = [], ""
    for line in text.split("\n"):
        mark = _COMMENT_MARK.match(bare := line.lstrip())
        lines.append(bare[mark.end() :] if mark and mark[1] in _COMMENT_MARK.findall(before) else line)
        before = line
    return "\n".join(lines)


def _unmarked(text: str, is_prose: bool) -> str:
    def words(markup: re.Match[str]) -> str:
        kind = markup.lastgroup
        inner = markup[kind] if kind else ""
        if kind == "entity":
            inner = _composed(html.unescape(inner)).replace("\n", " ")
        elif kind in ("link", "bold", "italic", "underlined"):
            inner = _unmarked(inner, is_prose)
        return inner + "\n" * (markup[0].count("\n") - inner.count("\n"))

    return re.sub(_MARKUP[is_prose], words, text)


def _line_of(key: str, text: str, squashed: str) -> int | None:
    """The line on which `key` first stands without cutting a word or a figure: `safe` is not in `unsafe`."""
    offset = -1
    for _ in range(_MOST_PLACES):
        if not key or (offset := squashed.find(key, offset + 1)) < 0:
            return None
        start, end = _place(text, offset), _place(text, offset + len(key) - 1) + 1
        if not (_BEGINS_INSIDE.match(text, start) or _ENDS_INSIDE.match(text, end)):
            return text.count("\n", 0, start)
    return None


def _place(text: str, offset: int) -> int:
    """Turn an offset in `squash(text)` into one in the text, by binary search."""
    low, high = 0, len(text)
    while high - low > 1:
        middle = (low + high) // 2
        before = len(squash(text[low:middle]))
        if offset < before:
            high = middle
        else:
            low, offset = middle, offset - before
    return low
