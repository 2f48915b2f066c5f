"""What breaks the rules: what a change adds, and what is there already."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from councilkit.decisions.rules.matching import WORD, Content, Hit, hits, rule_grammar, rule_out
from councilkit.decisions.rules.rulebook import MAX_FILE_BYTES, WHOLE_FILE_KINDS, InForce, Rule
from councilkit.decisions.rules.waivers import Waiver
from councilkit.decisions.scope import covered

if TYPE_CHECKING:
    from councilkit.repository.changes import Edit

_FEW = 50  # with more kinds of match than this, it is quicker to search every old file than to rule some out
_Item = TypeVar("_Item")
_Reach = tuple[InForce, Rule, list[str]]  # a rule, with the paths that it looks at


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


def versions_of(edit: "Edit") -> Versions:
    return Versions(
        None if edit.before is None else Content(edit.file.old or "", edit.before),
        None if edit.after is None else Content(edit.file.new or "", edit.after, is_link=edit.is_link),
    )


def present(standing: Iterable[InForce], paths: Sequence[str], read: Callable[[str], bytes | None]) -> Iterator[Breach]:
    """All that breaks a rule in the sorted `paths`. One file at a time is in memory."""
    for path, rules in _by_file(_reaches(standing, paths)):
        data = read(path)
        content = Content(path, data or b"")
        rule_out((rule for _, rule in rules), content)
        for in_force, rule in rules:
            if data is None and rule.kind != "forbid_files":
                why = "it cannot be read, and was not checked"
                yield Breach(in_force.decision, rule.id, path, 1, why, rule.level, unchecked=True)
            else:
                yield from _too_large(in_force, rule, content)
                yield from (_breach(in_force, rule, hit) for hit in _unwaived(rule, content))


def added_by_change(
    standing: Iterable[InForce], edits: Sequence[Versions], moves: Mapping[str, str] | None = None
) -> Iterator[Breach]:
    """The breaches that a change adds, without what was there before or only moved. The rules must be proved.

    Rules that come with the change may know a folder only by its new name, which `moves` gives.
    """
    change = _Edits(edits, moves or {})
    reaches = list(_reaches(standing, sorted(change.new)))
    for path, rules in _by_file(reaches):
        rule_out((rule for _, rule in rules), change.new[path])
    for in_force, rule, paths in reaches:
        if rule.kind == "together_with":
            yield from change.unaccompanied(in_force, rule)
        for path in paths:
            yield from _too_large(in_force, rule, change.new[path])
        if now := [hit for path in paths for hit in _unwaived(rule, change.new[path])]:
            yield from (_breach(in_force, rule, hit) for hit in change.without_debt(in_force, rule, now))


def added_waivers(edits: Iterable[Versions]) -> Iterator[Waiver]:
    for old, new in edits:
        if new and new.waivers:
            yield from _without(new.waivers, old.waivers if old else (), attrgetter("id", "reason"))


def _reaches(standing: Iterable[InForce], paths: Sequence[str]) -> Iterator[_Reach]:
    for in_force in standing:
        for rule in in_force.book.rules:
            yield in_force, rule, [] if rule.kind == "together_with" else in_force.reach(rule, paths)


def _by_file(reaches: Iterable[_Reach]) -> list[tuple[str, list[tuple[InForce, Rule]]]]:
    """Each path, in order, with the rules that look at it."""
    by_file = defaultdict(list)
    for in_force, rule, paths in reaches:
        pair = (in_force, rule)  # shared, since there may be millions
        for path in paths:
            by_file[path].append(pair)
    return sorted(by_file.items())


class _Edits:
    """A change's files by their new paths, and by their old ones as carried by the `moves` of their folders."""

    def __init__(self, edits: Sequence[Versions], moves: Mapping[str, str]) -> None:
        self._edits = _with_renames(edits)
        self._edit_of = {side: edit for edit in self._edits for side in edit if side}
        self.new = {new.path: new for _, new in self._edits if new}
        self.old = {
            old.path if old.path in self.new else _carried(old.path, moves): old for old, _ in self._edits if old
        }

    def without_debt(self, in_force: InForce, rule: Rule, now: list[Hit]) -> list[Hit]:
        """Each match from before the change cancels the one of `now` that is most like it."""
        sources = self._sources(now, in_force.reach(rule, sorted(self.old)))
        before = [hit for old in sources for hit in _unwaived(rule, old)]
        likeness = {hit: self._likeness(rule, hit) for hit in (*now, *before)}
        for step in range(len(likeness[now[0]])):
            key = {hit: ways[step] for hit, ways in likeness.items()}.get
            now, before = _without(now, before, key), _without(before, now, key)
        return now

    def _likeness(self, rule: Rule, hit: Hit) -> list[Hashable]:
        """The ways in which two matches can be the same one, from the strictest to the loosest."""
        edit = self._edit_of[hit.content]
        if rule.kind in WHOLE_FILE_KINDS:
            return [edit]
        # A formatter may change white space, quotation marks and trailing commas.
        text = "".join(hit.text.split()).replace("'", '"').replace(",)", ")").rstrip(",;")
        neighbours = hit.content.lines[max(hit.line - 2, 0) : hit.line + 1]
        return [
            (edit, text, *neighbours),  # so that of two equal lines it is the new one that is reported
            (edit, text),
            text,  # it moved to another file
            (edit, hit.text.partition("\n")[0].strip()),  # a class is not new because something inside it changed
        ]

    def _sources(self, now: Sequence[Hit], paths: Iterable[str]) -> Iterator[Content]:
        """The old files that these matches may have come from: their own, and any that holds the words of one."""
        own = {self._edit_of[hit.content].old for hit in now}
        wordings = {frozenset(WORD.findall(hit.text)) for hit in now}
        for old in (self.old[path] for path in paths):
            if old in own or len(wordings) > _FEW or any(words <= old.words for words in wordings):
                yield old

    def unaccompanied(self, in_force: InForce, rule: Rule) -> Iterator[Breach]:
        """The breach of a `together_with` rule, if any. Only a waiver that the change adds counts."""
        sides = self.old | self.new
        paths = sorted(sides)
        if covered(rule.globs, paths):
            return
        edits = [self._edit_of[sides[path]] for path in in_force.reach(rule, paths)]
        changed = [new or old for old, new in edits if not (old and new and old.data == new.data)]
        waived = any(waiver.id == rule.id and waiver.reason for waiver in added_waivers(self._edits))
        if changed and changed[0] and not waived:
            message = f"{rule.message} (nothing in {', '.join(rule.globs)} has changed)"
            yield Breach(in_force.decision, rule.id, changed[0].path, 1, message, rule.level)


def _carried(path: str, moves: Mapping[str, str]) -> str:
    """The path, under the new name of the innermost folder that moved."""
    folder = path
    while folder and folder not in moves:
        folder = folder.rpartition("/")[0]
    return moves[folder] + path.removeprefix(folder) if folder else path


def _with_renames(edits: Sequence[Versions]) -> list[Versions]:
    """Git sees no rename to a file that it does not track yet, so a removed file is paired with its exact copy."""
    gone: dict[bytes, list[Content]] = {}
    for old, new in edits:
        if old and not new:
            gone.setdefault(old.data, []).append(old)
    paired = [Versions(old or (gone[new.data].pop() if gone.get(new.data) else None), new) for old, new in edits if new]
    return paired + [Versions(old, None) for left in gone.values() for old in left]


def _without(these: Iterable[_Item], those: Iterable[_Item], key: Callable[[_Item], Hashable]) -> list[_Item]:
    """`these`, less one item for each of `those` that has the same key."""
    spare, left = Counter(map(key, those)), []
    for item in these:
        spare[key(item)] -= 1
        if spare[key(item)] < 0:
            left.append(item)
    return left


def _unwaived(rule: Rule, content: Content) -> list[Hit]:
    return [hit for hit in hits(rule, content) if not _waiver_reason(rule, hit)]


def _waiver_reason(rule: Rule, hit: Hit) -> str | None:
    """The reason of the waiver that covers a hit: None if there is no waiver, and empty if it gives no reason."""
    return hit.content.waiver_reasons.get((rule.id, None if rule.kind in WHOLE_FILE_KINDS else hit.line))


def _breach(in_force: InForce, rule: Rule, hit: Hit) -> Breach:
    idle = "" if _waiver_reason(rule, hit) is None else " (its waiver gives no reason after --, so it does not count)"
    return Breach(in_force.decision, rule.id, hit.content.path, hit.line, rule.message + idle, rule.level)


def _too_large(in_force: InForce, rule: Rule, content: Content) -> Iterator[Breach]:
    if content.is_too_large and rule.kind != "forbid_files" and (not rule.language or rule_grammar(rule, content)):
        why = f"it is over the limit of {MAX_FILE_BYTES // 2**20} MB, and was not checked. Take it out of `in` with !"
        yield Breach(in_force.decision, rule.id, content.path, 1, why, rule.level, unchecked=True)
