"""Where a pattern matches in one file. RE2 takes linear time, so no pattern of a cloned repository can hang us."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from councilkit.decisions.rules.rulebook import MAX_FILE_BYTES, Rule, Unusable
from councilkit.decisions.rules.waivers import Waiver, read_waivers
from councilkit.repository.languages import call_in_context, grammar_for
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput
from councilkit.support.text import unix_lines

WORD = re.compile(r"\w+")
_PLAIN_WORD = re.compile(r"(?<![\w$])[A-Za-z_]\w+")


class Content:
    """One version of one file. It is decoded and parsed once, and only if a rule needs that."""

    def __init__(self, path: str, data: bytes, *, is_link: bool = False) -> None:
        self.path, self.data, self._is_link = path, data, is_link
        self._trees: dict[str, Any] = {}
        self.absent: set[tuple[str, str]] = set()  # each grammar and code pattern that is known not to match

    @cached_property
    def is_binary(self) -> bool:
        """Whether it has no lines, as a picture, a link or a submodule. UTF-16 and code with a stray NUL are text."""
        start = self.data[:8000]
        if b"\0" not in start:
            return self._is_link
        with suppress(BadInput):
            return not decode_any(start, self.path)[0]
        return start.decode(errors="replace").count("\ufffd") > 1

    @property
    def is_too_large(self) -> bool:
        return len(self.data) > MAX_FILE_BYTES and not self.is_binary

    @cached_property
    def text(self) -> str:
        if self.is_binary or self.is_too_large:
            return ""
        try:
            return unix_lines(decode_any(self.data, self.path)[0])
        except BadInput:  # one stray byte must not hide a file from the rules; this text is only searched
            return unix_lines(self.data.decode(errors="replace").replace("\0", ""))

    @cached_property
    def utf8(self) -> bytes:
        return self.text.encode(errors="replace")

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def words(self) -> set[str]:
        return set(WORD.findall(self.text))

    @cached_property
    def waivers(self) -> list[Waiver]:
        return list(read_waivers(self.path, self.text))

    @cached_property
    def waiver_reasons(self) -> dict[tuple[str, int | None], str]:
        """Each waiver's reason by (id, line), for its own line, the next, and None for the whole file."""
        waivers = sorted(self.waivers, key=lambda waiver: bool(waiver.reason))
        return {(waiver.id, line): waiver.reason for waiver in waivers for line in (waiver.line, waiver.line + 1, None)}

    def tree(self, grammar: str) -> Any:
        if grammar not in self._trees:
            from ast_grep_py import SgRoot

            self._trees[grammar] = SgRoot(self.text, grammar).root()
        return self._trees[grammar]


class Hit(NamedTuple):
    content: Content
    line: int = 1
    text: str = ""  # the line, or the matched code


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors, options.never_nl, options.never_capture = False, True, True
    try:
        return re2.compile(b"(?m)" + pattern.encode(errors="replace"), options)
    except re2.error as error:
        why = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        lacks = ". RE2 has no look-around and no back-references" if re.search(r"\(\?<?[=!]|\\[1-9]", pattern) else ""
        raise Unusable(f"its pattern cannot be used: {why}{lacks}") from None


def matching_lines(pattern: str, content: Content) -> Iterator[Hit]:
    search, data = compiled(pattern).search, content.utf8
    at, line = 0, 1
    while at < len(data) and (match := search(data, at)):
        if match.start() == len(data) and data.endswith(b"\n"):  # there is no line after the last
            return
        line += data.count(b"\n", at, match.start())
        yield Hit(content, line, content.lines[line - 1])
        at, line = data.find(b"\n", match.start()) + 1 or len(data), line + 1


def rule_out(rules: Iterable[Rule], content: Content) -> None:
    """Look for these rules' code patterns in one walk. Most files match none, and then need no walk for each."""
    by_grammar: dict[str, list[str]] = {}
    for rule in rules:
        if (grammar := rule_grammar(rule, content)) and _may_match(rule.pattern, grammar, content):
            by_grammar.setdefault(grammar, []).append(rule.pattern)
    for grammar, patterns in by_grammar.items():
        with suppress(RuntimeError):  # a pattern that this grammar refuses is named when it is tried alone
            if content.tree(grammar).find(any=[{"pattern": _query(pattern, grammar)} for pattern in patterns]) is None:
                content.absent |= {(grammar, pattern) for pattern in patterns}


def rule_grammar(rule: Rule, content: Content) -> str | None:
    """The grammar in which to parse the file for this rule. None unless the file is in the rule's language."""
    return grammar_for(rule.language, content.path, content.data[:200]) if rule.language else None


def matching_code(pattern: str, grammar: str, content: Content) -> list[Hit]:
    if not _may_match(pattern, grammar, content):
        return []
    try:
        nodes = content.tree(grammar).find_all(pattern=_query(pattern, grammar))
    except RuntimeError:
        raise Unusable(f"its pattern is not one piece of {grammar} code") from None
    return [Hit(content, node.range().start.line + 1, node.text()) for node in nodes]


def _may_match(pattern: str, grammar: str, content: Content) -> bool:
    """Whether a code pattern could match, so that a file which lacks one of its words need not be parsed."""
    return (grammar, pattern) not in content.absent and content.words.issuperset(_words(pattern))


def _query(pattern: str, grammar: str) -> str | dict[str, str]:
    context = call_in_context(grammar, pattern)
    return {"context": context, "selector": "call_expression"} if context else pattern


@lru_cache(maxsize=4096)
def _words(pattern: str) -> list[str]:
    return _PLAIN_WORD.findall(pattern)


def hits(rule: Rule, content: Content) -> list[Hit]:
    """Where a file in the rule's reach breaks it, waived or not. What is wrong with a whole file is on line 1."""
    if rule.kind == "forbid":
        return list(matching_lines(rule.pattern, content))
    if rule.kind == "forbid_code":
        grammar = rule_grammar(rule, content)
        return matching_code(rule.pattern, grammar, content) if grammar else []
    if rule.kind == "require":
        unread = content.is_binary or content.is_too_large
        return [] if unread or any(matching_lines(rule.pattern, content)) else [Hit(content)]
    return [Hit(content)] if rule.kind == "forbid_files" else []
