"""What `check` says of rules, waivers and measured tripwires."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from posixpath import dirname

from councilkit.decisions.catalog import Catalog
from councilkit.decisions.change import Change
from councilkit.decisions.decision import Decision
from councilkit.decisions.finding import Finding, Kind
from councilkit.decisions.rules.breaches import Breach, Versions, added_by_change, added_waivers, present, versions_of
from councilkit.decisions.rules.proving import prove
from councilkit.decisions.rules.reading import read_rulebook, rules_file_in
from councilkit.decisions.rules.rulebook import ENDING, MAX_FILE_BYTES, InForce, Rule, Rulebook, Unusable, rules_path
from councilkit.decisions.rules.tripwires import TripwireReading, moved_by, take_reading
from councilkit.decisions.rules.waivers import Waiver
from councilkit.decisions.rules_in_force import also_moved, in_force
from councilkit.decisions.signoffs import last_words
from councilkit.packets.packet import Packet
from councilkit.repository.changes import ChangedFile, Edit
from councilkit.repository.worktree import Tree, WorkTree
from councilkit.support.text import fold, one_line

Metrics = Mapping[str, float]
_BY_LINE = ("forbid", "forbid_code")


def whole_repository(catalog: Catalog, metrics: Metrics) -> Iterator[Finding]:
    """What breaks a rule here is debt, so a warning."""
    standing, broken = proved(catalog.accepted, catalog)
    yield from broken
    yield from _strays(catalog, catalog.tree.names)
    for breach in present(standing, files_of(catalog.tree) if standing else [], catalog.tree.read):
        if not breach.unchecked or os.path.isfile(catalog.tree.root / breach.file):  # noqa: PTH113  (not a submodule)
            yield replace(_finding(breach), level="warning")
    for reading in readings(standing, catalog.tree, metrics):
        yield from about_reading(reading, catalog.by_name[reading.decision])
    yield from _unused(metrics, standing)


def one_change(change: Change, metrics: Metrics) -> Iterator[Finding]:
    """The rules are the base's, so a change cannot switch off its own. Those that it brings only warn."""
    standing, broken = proved(change.standing, change.records_on_base)
    now = change.records_now
    for finding in broken:  # a change may mend it, and is then held to the mended file
        if finding.file not in change.touched:
            yield finding
        elif mended := [one for one in now.accepted if one.path == change.name_now(finding.packet)]:
            standing += [one for one in proved(mended, now)[0] if one.file == change.name_now(finding.file)]
    yield from _edited_rules(change, standing)
    records = {*now.by_name, *now.problems, *change.records_before.by_name, *change.records_on_base.by_name}
    standing = [also_moved(one._replace(records=records), change.moved_folders) for one in standing]
    today = {one.path: one.scope for one in now.accepted}  # first, so that its `!` takes nothing from the base's
    standing = [
        one._replace(scope=[*today.get(change.name_now(one.decision), ()), *one.scope]) if one.scope else one
        for one in standing
    ]
    yield from (_waived(waiver, change, standing) for waiver in new_waivers(change))
    yield from _unused(metrics, standing)
    brought = rules_brought(change)
    if not (standing or brought):
        return

    edits = change.edits(change.files)
    versions = list(map(_versions, edits))
    by_path = {side.path: edit for (old, new), edit in zip(versions, edits, strict=True) if (side := new or old)}
    every = [(one.decision, rule) for one in (*standing, *brought) for rule in one.book.rules]
    lineless = {(decision, rule.id) for decision, rule in every if rule.kind not in _BY_LINE}
    breaches = list(added_by_change(standing, versions))
    known = {(breach.rule, breach.file) for breach in breaches}
    breaches += [
        breach._replace(level="warning", message=f"{breach.message} (a rule that comes with this change)")
        for breach in added_by_change(brought, versions)
        if (breach.rule, breach.file) not in known
    ]
    for breach in breaches:
        edit = by_path[breach.file]
        if (breach.decision, breach.rule) in lineless:  # a pull request shows a finding only on a line that it changes
            breach = breach._replace(line=edit.first_line or 1)
        if not edit.merged or breach.line in dict(edit.added):  # else it came with the branch that is being merged
            yield _finding(breach._replace(file=edit.file.path))
    for one in standing:
        for wire in one.book.tripwires:
            step = moved_by(one, wire, versions) if wire.count else 0
            if step or (wire.metric and metrics):
                reading = _reading(one, wire.id, change.now, metrics)
                if not step or reading.crossed.startswith("above" if step > 0 else "below"):
                    record = change.records_on_base.by_name[one.decision]
                    yield from about_reading(reading, record)


def rules_brought(change: Change) -> list[InForce]:
    """Those that the change adds or puts in force. One that only gets new globs, as when a folder moves, is not new."""
    now, earlier = change.records_now, (*change.standing, *change.records_before.accepted)
    settled = {name for one in earlier for name in one.rulebooks} - change.touched.keys()
    known = {
        (change.name_now(one.path), rule.id, rule.pattern)
        for one in earlier
        for book in one.rulebooks.values()
        for rule in (book.rules if isinstance(book, Rulebook) else ())
    }
    return [
        one._replace(book=Rulebook(scope=one.book.scope, rules=rules))
        for one in proved([one for one in now.accepted if one.rulebooks.keys() - settled], now)[0]
        if (rules := tuple(rule for rule in one.book.rules if (one.decision, rule.id, rule.pattern) not in known))
    ]


def rules_altered(change: Change) -> list[InForce]:
    """Those whose terms the change alters, such as their globs. A folder that it moves is reached under both names."""
    before = [
        (change.name_now(one.path), entry)
        for one in change.records_before.accepted
        for book in one.rulebooks.values()
        for entry in _terms(book).values()
    ]
    now, back = change.records_now, {new: old for old, new in change.moved_folders.items()}
    return [
        also_moved(one._replace(book=Rulebook(scope=one.book.scope, rules=rules)), back)
        for one in proved([one for one in now.accepted if one.rulebooks.keys() & change.touched.keys()], now)[0]
        if (rules := tuple(rule for rule in one.book.rules if (one.decision, _rule_terms(rule)) not in before))
    ]


def new_waivers(change: Change) -> list[Waiver]:
    """Those that the change adds. A decision or a rules file only speaks of them."""
    if not change.standing:
        return []
    code = [file for file in change.files if file.new and not file.new.endswith(ENDING)]
    edits = change.edits(file for file in code if file.path not in change.records_now.by_name)
    return added_waivers(map(versions_of, edits))


def proved(decisions: Sequence[Decision], catalog: Catalog) -> tuple[list[InForce], list[Finding]]:
    """The rules files whose examples hold, and a finding for each of the others."""
    broken = [
        _broken(one.path, name, book)
        for one in decisions
        for name, book in one.rulebooks.items()
        if isinstance(book, Unusable)
    ]
    standing = []
    for one in in_force(decisions, catalog.by_name):
        try:
            prove(one.book)
            standing.append(one)
        except Unusable as error:
            broken.append(_broken(one.decision, one.file, error))
    return standing, broken


def readings(standing: Iterable[InForce], tree: Tree, metrics: Metrics) -> list[TripwireReading]:
    return [_reading(one, wire.id, tree, metrics) for one in standing for wire in one.book.tripwires]


def _reading(one: InForce, name: str, tree: Tree, metrics: Metrics) -> TripwireReading:
    wire = next(wire for wire in one.book.tripwires if wire.id == name)
    names = files_of(tree) if wire.count else []
    tree.fetch(one.reach(wire, names))
    return take_reading(one, wire, metrics, names, tree.read)


def files_of(tree: Tree) -> list[str]:
    """Sorted. Where git cannot list them the folders are walked, so that rules never pass for want of files."""
    if not isinstance(tree, WorkTree) or tree.listed is not None:
        return tree.names
    from councilkit.repository.folders import walk

    return sorted(path.relative_to(tree.root).as_posix() for path in walk(tree.root, ("**",), tree.root))


def about_reading(reading: TripwireReading, record: Packet) -> Iterator[Finding]:
    wire, decision = reading.tripwire, reading.decision
    on = Finding(decision, "tripwire", "", reading.file, line=wire.line, rule=wire.id, value=reading.value)
    if reading.value is None:
        yield replace(on, kind="unwatched", level="note", message=f"{wire.id} is unwatched: {reading.said}")
    elif reading.crossed:
        reopen = shlex.join(["council", "--supersedes", decision, "--topic", one_line(record.title, 200)])
        dissents = "; ".join(_dissents(record)) or "none"
        said = f"tripwire {wire.id} has fired: {reading.said}. {wire.action.rstrip('.')}."
        yield replace(on, message=f"{said} Dissents on record: {dissents}. To reopen it: {reopen}")
    for path in reading.uncounted:
        why = f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MB, so tripwire {wire.id} did not count it"
        yield Finding(decision, "unread", why, path, level="warning", rule=wire.id)


def _dissents(record: Packet) -> Iterator[str]:
    for seat in record.front.seats:
        if seat.final and fold(seat.final) != fold(record.choice or ""):
            yield f"{seat.role} voted {one_line(seat.final, 100)}"
    for row in last_words(record):
        if row.action == "object":
            yield f"{one_line(row.by, 100)} objected: {one_line(row.note, 200)}"


def _unused(metrics: Metrics, standing: Sequence[InForce]) -> Iterator[Finding]:
    """A file of metrics may hold many that no tripwire reads. If it holds no other, a name is probably misspelt."""
    wanted = {wire.metric for one in standing for wire in one.book.tripwires}
    if metrics and not wanted & metrics.keys():
        message = f"no tripwire in force reads {one_line(', '.join(metrics), 200)}"
        yield Finding(standing[0].decision if standing else ".", "unwatched", message, level="warning")


def _versions(edit: Edit) -> Versions:
    """Under the name that the base has for the file, since the rules are the base's."""
    file = edit.file
    if file.also and file.old in (None, file.new):
        edit = replace(edit, file=ChangedFile(file.also[0], file.also[0]))
    return versions_of(edit)


def _finding(breach: Breach) -> Finding:
    kind: Kind = "unread" if breach.unchecked else "rule"
    message = f"{breach.rule}: {breach.message}"
    return Finding(breach.decision, kind, message, breach.file, level=breach.level, line=breach.line, rule=breach.rule)


def _broken(decision: str, name: str, error: Unusable) -> Finding:
    return Finding(decision, "broken", f"{name}:{error.line}: {error.cause}.", name, line=error.line)


def _waived(waiver: Waiver, change: Change, standing: Sequence[InForce]) -> Finding:
    owners = [one.decision for one in standing if any(rule.id == waiver.id for rule in one.book.rules)]
    owners += [one.path for one in change.standing if waiver.id in one.names]
    said = waiver.said if owners else f"this change waives {waiver.id}, which is no rule or decision in force"
    decision = owners[0] if owners else waiver.file
    return Finding(decision, "waiver", said, waiver.file, level="note", line=waiver.line, rule=waiver.id)


def _edited_rules(change: Change, standing: Sequence[InForce]) -> Iterator[Finding]:
    """The rules files that the change leaves broken, or takes something from."""
    now = change.records_now
    for name in now.by_name:
        if change.touched.keys() & {name, path := rules_path(name)} and change.now.exists(path):
            try:
                prove(read_rulebook(rules_file_in(change.now, path)))
            except Unusable as error:
                yield _broken(name, path, error)
    yield from _strays(now, sorted({file.new for file in change.files if file.new} | _left_behind(change, standing)))
    after = {one.path: one for one in now.accepted}
    for was in change.records_before.accepted:
        if (today := after.get(change.name_now(was.path))) and change.touched.keys() & {was.path, *was.rulebooks}:
            kept = {entry for book in today.rulebooks.values() for entry in _terms(book).values()}
            lost = [
                name for book in was.rulebooks.values() for name, entry in _terms(book).items() if entry not in kept
            ]
            if lost:
                message = f"this change alters or removes {', '.join(lost)}. It was held to the base's rules"
                yield Finding(today.path, "edited", message, level="warning")


def _left_behind(change: Change, standing: Sequence[InForce]) -> set[str]:
    return {one.file for one in standing if one.decision in change.touched and change.now.exists(one.file)}


def _terms(book: Rulebook | Unusable) -> dict[str, object]:
    """What it enforces, less its wording and its examples."""
    if isinstance(book, Unusable):
        return {}
    rules = {f"rule {one.id}": _rule_terms(one) for one in book.rules}
    wires = {f"tripwire {one.id}": one._replace(action="", line=1) for one in book.tripwires}
    return {**rules, **wires, **({"the scope of its rules file": book.scope} if book.scope else {})}


def _rule_terms(rule: Rule) -> Rule:
    return rule._replace(message="", bad=(), good=(), line=1)


def _strays(catalog: Catalog, names: Iterable[str]) -> Iterator[Finding]:
    """Rules files that nothing reads. Other tools use the ending too, so only those among the decisions count."""
    if not (candidates := [name for name in names if name.lower().endswith((ENDING, ".rules.yml"))]):
        return
    read = {rules_path(name) for name in (*catalog.by_name, *catalog.problems)}
    folders = set(map(dirname, read))
    for name in candidates:
        if name not in read and dirname(name) in folders:
            why = f"{name} is not read: a rules file has its decision's name, with the ending {ENDING}."
            yield Finding(name, "broken", why)
