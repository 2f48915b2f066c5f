"""What breaks the rules: what a change adds, and what is there already."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from councilkit.decisions.rules.matching import WORD, Content, Hit, hits, rule_out
from councilkit.decisions.rules.rulebook import MAX_FILE_BYTES, InForce, Rule
from councilkit.decisions.rules.waivers import Waiver, newly
from councilkit.decisions.scope import covered
from councilkit.repository.languages import grammar_for

if TYPE_CHECKING:
    from councilkit.repository.changes import Edit

_FEW = 50  # with more kinds of match than this, it is quicker to search every old file than to rule some out
_WHOLE_FILE = ("require", "forbid_files")


class Breach(NamedTuple):
    decision: str
    rule: str  # its id
    file: str
    line: int
    message: str
    level: Literal["error", "warning"]
    unchecked: bool = False  # the file is past the limit or cannot be read, so nobody knows


class Versions(NamedTuple):
    """One file, before and after a change. The two paths differ if it was renamed."""

    old: Content | None
    new: Content | None


class _Found(NamedTuple):
    edit: int  # which one of the change
    content: Content
    hit: Hit


def versions_of(edit: "Edit") -> Versions:
    return Versions(
        None if edit.before is None else Content(edit.file.old or "", edit.before),
        None if edit.after is None else Content(edit.file.new or "", edit.after, is_link=edit.is_link),
    )


def added_by_change(standing: Iterable[InForce], edits: Sequence[Versions]) -> list[Breach]:
    """What was there before, or only moved within a rule's reach, is left out. The rules must have been proved."""
    change, rules = _Edits(edits), [(one, rule) for one in standing for rule in one.book.rules]
    change.sift(rules)
    return [breach for one, rule in rules for breach in change.breaches(one, rule)]


def added_waivers(edits: Iterable[Versions]) -> list[Waiver]:
    return [one for old, new in edits if new and new.waivers for one in newly(old.waivers if old else (), new.waivers)]


def present(standing: Iterable[InForce], paths: Sequence[str], read: Callable[[str], bytes | None]) -> Iterator[Breach]:
    """All that breaks a rule in the sorted `paths`. One file at a time is in memory."""
    watching: dict[str, list[tuple[InForce, Rule]]] = {}
    for one in standing:
        for rule in one.book.rules:
            pair = (one, rule)
            for path in () if rule.kind == "together_with" else one.reach(rule, paths):
                watching.setdefault(path, []).append(pair)
    for path in sorted(watching):
        content = Content(path, (data := read(path)) or b"")
        for one, rule in watching[path]:
            if data is None and rule.kind != "forbid_files":
                why = "it cannot be read, and was not checked"
                yield Breach(one.decision, rule.id, path, 1, why, rule.level, unchecked=True)
            else:
                yield from _unchecked(one, rule, content)
                yield from (_breach(one, rule, content, hit) for hit in _unwaived(rule, content))


class _Edits:
    def __init__(self, edits: Sequence[Versions]) -> None:
        self._edits = _with_renames(edits)
        self._old = {old.path: (at, old) for at, (old, _) in enumerate(self._edits) if old}
        self._new = {new.path: (at, new) for at, (_, new) in enumerate(self._edits) if new}
        self._old_paths, self._new_paths = sorted(self._old), sorted(self._new)

    def sift(self, rules: Iterable[tuple[InForce, Rule]]) -> None:
        """Try the code patterns that reach each new file together, before each is tried alone."""
        reaching: dict[str, list[Rule]] = {}
        for one, rule in rules:
            for path in one.reach(rule, self._new_paths) if rule.kind == "forbid_code" else ():
                reaching.setdefault(path, []).append(rule)
        for path, some in reaching.items():
            rule_out(some, self._new[path][1])

    def breaches(self, one: InForce, rule: Rule) -> Iterator[Breach]:
        if rule.kind == "together_with":
            yield from self._alone(one, rule)
            return
        reached = one.reach(rule, self._new_paths)
        for path in reached:
            yield from _unchecked(one, rule, self._new[path][1])
        now = _found(rule, reached, self._new)
        before = _found(rule, self._sources(now, one.reach(rule, self._old_paths)), self._old) if now else []
        for key in (_same_file,) if rule.kind in _WHOLE_FILE else (_same_place, _same_text, _moved, _same_opening):
            now, before = _without(now, before, key), _without(before, now, key)
        yield from (_breach(one, rule, found.content, found.hit) for found in now)

    def _sources(self, now: Sequence[_Found], paths: Iterable[str]) -> Iterator[str]:
        """The old files that these matches may have come from: their own, and any that holds the words of one."""
        own, wordings = {found.edit for found in now}, {frozenset(WORD.findall(found.hit.text)) for found in now}
        for path in paths:
            at, content = self._old[path]
            if at in own or len(wordings) > _FEW or any(words <= content.words for words in wordings):
                yield path

    def _alone(self, one: InForce, rule: Rule) -> Iterator[Breach]:
        """Only a waiver that the change adds counts here: an old one would hold for every later change."""
        paths = sorted({*self._old, *self._new})
        if covered(rule.globs, paths):
            return
        edits = [self._edits[(self._new.get(path) or self._old[path])[0]] for path in one.reach(rule, paths)]
        changed = [new or old for old, new in edits if not (old and new and old.data == new.data)]
        waived = any(waiver.id == rule.id and waiver.reason for waiver in added_waivers(self._edits))
        if changed and changed[0] and not waived:
            message = f"{rule.message} (nothing in {', '.join(rule.globs)} has changed)"
            yield Breach(one.decision, rule.id, changed[0].path, 1, message, rule.level)


def _with_renames(edits: Sequence[Versions]) -> list[Versions]:
    """Git sees no rename to a file that it does not track yet, so a removed file is paired with its exact copy."""
    gone: dict[bytes, list[Content]] = {}
    for old, new in edits:
        if old and not new:
            gone.setdefault(old.data, []).append(old)
    paired = [Versions(old or (gone[new.data].pop() if gone.get(new.data) else None), new) for old, new in edits if new]
    return paired + [Versions(old, None) for left in gone.values() for old in left]


def _found(rule: Rule, paths: Iterable[str], side: Mapping[str, tuple[int, Content]]) -> list[_Found]:
    return [_Found(*side[path], hit) for path in paths for hit in _unwaived(rule, side[path][1])]


def _without(these: Sequence[_Found], those: Sequence[_Found], key: Callable[[_Found], Hashable]) -> list[_Found]:
    """Each of `those` cancels one of `these` that has the same key."""
    spare, left = Counter(map(key, those)), []
    for found in these:
        spare[same := key(found)] -= 1
        if spare[same] < 0:
            left.append(found)
    return left


def _same_file(found: _Found) -> Hashable:
    return found.edit


def _same_place(found: _Found) -> Hashable:
    """With its neighbours, so that of two equal lines it is the new one that is reported."""
    return _same_text(found), *found.content.lines[max(found.hit.line - 2, 0) : found.hit.line + 1]


def _same_text(found: _Found) -> Hashable:
    return found.edit, _moved(found)


def _moved(found: _Found) -> Hashable:
    """A formatter may change white space, quotation marks and trailing commas."""
    return "".join(found.hit.text.split()).replace("'", '"').replace(",)", ")").rstrip(",;")


def _same_opening(found: _Found) -> Hashable:
    """A match of many lines, such as a class, is not new because something inside it changed."""
    return found.edit, found.hit.text.partition("\n")[0].strip()


def _waiver(rule: Rule, content: Content, hit: Hit) -> Waiver | None:
    return content.waiver(rule.id, None if rule.kind in _WHOLE_FILE else hit.line)


def _unwaived(rule: Rule, content: Content) -> list[Hit]:
    return [hit for hit in hits(rule, content) if not ((waiver := _waiver(rule, content, hit)) and waiver.reason)]


def _breach(one: InForce, rule: Rule, content: Content, hit: Hit) -> Breach:
    idle = " (its waiver gives no reason after --, so it does not count)" if _waiver(rule, content, hit) else ""
    return Breach(one.decision, rule.id, content.path, hit.line, rule.message + idle, rule.level)


def _unchecked(one: InForce, rule: Rule, content: Content) -> Iterator[Breach]:
    if not content.is_too_large or rule.kind == "forbid_files":
        return
    if not rule.language or grammar_for(rule.language, content.path, content.data[:200]):
        why = f"it is over the limit of {MAX_FILE_BYTES // 2**20} MB, and was not checked. Take it out of `in` with !"
        yield Breach(one.decision, rule.id, content.path, 1, why, rule.level, unchecked=True)
