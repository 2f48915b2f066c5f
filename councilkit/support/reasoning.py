"""Taking out the reasoning that a model leaves in its reply. It is a draft, and may hold a vote that was not cast."""

import re

_NAME = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|scratchpad)"
# After the XML-like tags: Mistral's, Kimi's, OpenThoughts', and the channels of gpt-oss and Gemma.
_OPENS = (
    rf"<{_NAME}>|\[THINK\]|◁think▷|<\|begin_of_thought\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>|<\|channel>thought"
)
_CLOSES = rf"</{_NAME}>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>|<channel\|>"
_LONGEST_TAG = 64

_TAG = re.compile(f"{_OPENS}|{_CLOSES}", re.IGNORECASE)
_CLOSE = re.compile(_CLOSES, re.IGNORECASE)
_HALF_A_TAG = re.compile(r"[<\[◁][\w|/:<>]*\Z")
_CODE_OR_TAG = re.compile(
    r"^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n(?:(?![ \t>]*+(?P=fence))[^\n]*+\n)*+[ \t>]*+(?P=fence)[`~]*+(?!\w)"
    r"|(?<=\n\n)(?:(?: {4}|\t)[^\n]*+\n)++"
    r"|(?<!`)(?P<ticks>`++)[^`\n]++(?P=ticks)(?!`)"
    rf"|(?P<open>{_OPENS})|(?P<close>{_CLOSES})",
    re.IGNORECASE | re.MULTILINE,
)
_BEFORE_A_WORD = re.compile(r"\S |.?[\"'“‘(/…]", re.DOTALL)
_AFTER_A_WORD = {"open": re.compile(r"[ .,;:\"'”’)/…]"), "close": re.compile(r" [a-z(]|[.,;:\"'”’)]")}


def without_reasoning(text: str) -> str:
    """The answer alone. A tag that is in code, or is a word of a sentence, is the paper's subject and stays."""
    return _answer(text).rstrip()


def _answer(text: str) -> str:
    text = text.lstrip()
    if not _TAG.search(text):
        return text
    kept: list[str] = []
    start = at = 0
    while found := _CODE_OR_TAG.search(text, at):
        at, kind = found.end(), found.lastgroup or ""
        if kind not in _AFTER_A_WORD or _is_a_word(found, kind):
            continue
        if kind == "close":  # the chat template opened it, before the reply began
            kept = []
        else:
            kept.append(text[start : found.start()])
            close = _CLOSE.search(text, at)
            at = close.end() if close else len(text)
        start = at
    return "".join([*kept, text[start:]]).lstrip()


def _is_a_word(tag: re.Match[str], kind: str) -> bool:
    before = tag.string[max(tag.start() - 2, 0) : tag.start()]
    return bool(_BEFORE_A_WORD.fullmatch(before) and _AFTER_A_WORD[kind].match(tag.string, tag.end()))


class AnswerStream:
    """Removes the reasoning from a reply that is still arriving. Half a tag is held back until it is whole."""

    def __init__(self) -> None:
        self._text = ""
        self._shown = ""
        self._tagged = False
        self._read_again_at = 0

    def take(self, piece: str, *, may_be_reasoning: bool = False) -> str:
        """What can be shown now. With `may_be_reasoning`, that is nothing before the first tag."""
        self._text += piece
        self._tagged = self._tagged or bool(_TAG.search(self._text[-len(piece) - _LONGEST_TAG :]))
        if not self._tagged:
            return "" if may_be_reasoning else self._show(self._text.lstrip())
        if len(self._text) < self._read_again_at:
            return ""
        self._read_again_at = int(len(self._text) * 1.05)  # so that the work stays in proportion to the reply
        if self._text.count("```") % 2 or self._text.count("~~~") % 2:  # what follows may prove to be code
            return ""
        answer = _answer(self._text)
        return self._show(answer) if answer.startswith(self._shown) else ""

    def rest(self) -> str | None:
        """The answer's text that is not yet shown, or None if some of what was shown has proved to be reasoning."""
        answer = _answer(self._text)
        return answer[len(self._shown) :] if answer.startswith(self._shown) else None

    def _show(self, answer: str) -> str:
        half = _HALF_A_TAG.search(answer, max(len(answer) - _LONGEST_TAG, len(self._shown)))
        piece = answer[len(self._shown) : half.start() if half else None]
        self._shown += piece
        return piece
