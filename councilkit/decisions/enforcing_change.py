"""What `check` says of rules, waivers and tripwires in one change."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from councilkit.decisions import enforcing
from councilkit.decisions.change import Change
from councilkit.decisions.decision import Decision
from councilkit.decisions.finding import Finding
from councilkit.decisions.rules.breaches import Versions, added_by_change, added_waivers, versions_of
from councilkit.decisions.rules.proving import prove
from councilkit.decisions.rules.reading import read_rulebook, rules_file_in
from councilkit.decisions.rules.rulebook import ENDING, InForce, Rule, Rulebook, Unusable, label, rules_path, terms_of
from councilkit.decisions.rules.tripwires import moved_by
from councilkit.decisions.rules.waivers import Waiver
from councilkit.decisions.scope import moved
from councilkit.repository.changes import ChangedFile, Edit
from councilkit.repository.renames import Moves

_BY_LINE = ("forbid", "forbid_code")


def one_change(change: Change, metrics: enforcing.Metrics) -> Iterator[Finding]:
    """The findings of rules on one change. The base's rules hold; those that the change brings only warn."""
    standing, broken = enforcing.proved(change.standing, change.records_on_base)
    now = change.records_now
    for finding in broken:  # a change may mend it, and is then held to the mended file
        if finding.file not in change.touched:
            yield finding
        elif mended := [one for one in now.accepted if one.path == change.name_now(finding.packet)]:
            standing += [one for one in enforcing.proved(mended, now)[0] if one.file == change.name_now(finding.file)]
    yield from _left_broken(change, standing)
    yield from _weakened(change)
    moves = folders_moved(change, standing)
    standing = _reaching_the_change(change, standing, moves)
    yield from (_about_waiver(waiver, change, standing) for waiver in new_waivers(change))
    yield from enforcing.unused_metrics(metrics, standing)
    brought = new_rules(change, attrgetter("id", "pattern"))  # one that only gets new globs is not new
    if standing or brought:
        edits = {_as_on_base(edit): edit for edit in change.edits(change.files)}
        yield from _breaches(standing, brought, edits, moves)
        yield from _tripwires(change, standing, list(edits), metrics)


def new_rules(change: Change, identity: Callable[[Rule], Hashable]) -> list[InForce]:
    """The rules that the change adds or puts in force. Within a decision, rules with one `identity` are the same."""
    now, earlier = change.records_now, (*change.standing, *change.records_before.accepted)
    untouched = {name for one in earlier for name in one.rulebooks} - change.touched.keys()
    known = {
        (change.name_now(one.path), identity(rule))
        for one in earlier
        for book in one.readable.values()
        for rule in book.rules
    }
    return [
        one._replace(book=Rulebook(scope=one.book.scope, rules=rules))
        for one in enforcing.proved([one for one in now.accepted if one.rulebooks.keys() - untouched], now)[0]
        if (rules := tuple(rule for rule in one.book.rules if (one.decision, identity(rule)) not in known))
    ]


def new_waivers(change: Change) -> list[Waiver]:
    """The waivers that the change adds, other than in a decision or a rules file, which only speaks of them."""
    if not change.standing:
        return []
    code = [file for file in change.files if file.new and not file.new.endswith(ENDING)]
    edits = change.edits(file for file in code if file.path not in change.records_now.by_name)
    return list(added_waivers(map(versions_of, edits)))


def folders_moved(change: Change, standing: Sequence[InForce]) -> Moves:
    """Where the change takes what the base's scopes and rules name."""
    return change.moved_folders | change.moves_of(glob for one in standing for glob in enforcing.places(one.book))


def _reaching_the_change(change: Change, standing: Sequence[InForce], moves: Moves) -> list[InForce]:
    """The base's rules, which also reach the folders that the change moves and the scopes that it widens."""
    now, renamed = change.records_now, {old: new for old, new in moves.items() if not change.before.exists(new)}

    def follow(globs: Sequence[str]) -> list[str]:
        """The globs under their new names. A `!` follows only a rename, or it would exempt all of another folder."""
        return [name for glob in globs for name in moved([glob], renamed if glob.startswith("!") else moves)]

    records = {*now.by_name, *now.problems, *change.records_before.by_name, *change.records_on_base.by_name}
    scopes_now, reaching = {one.path: one.scope for one in now.accepted}, []
    for one in standing:
        # Today's scope comes first, so that its `!` takes nothing from the base's.
        today = scopes_now.get(change.name_now(one.decision), ()) if one.scope else ()
        scope = [*today, *enforcing.both_names(one.scope, follow)]
        reaching.append(one._replace(scope=scope, book=enforcing.widened(one.book, follow), records=records))
    return reaching


def _as_on_base(edit: Edit) -> Versions:
    """The edit's two versions, under the base's name for the file, since the rules are the base's."""
    file = edit.file
    if file.also and file.old in (None, file.new):
        edit = replace(edit, file=ChangedFile(file.also[0], file.also[0]))
    return versions_of(edit)


def _breaches(
    standing: list[InForce], brought: list[InForce], edits: dict[Versions, Edit], moves: Moves
) -> Iterator[Finding]:
    breaches = list(added_by_change(standing, list(edits)))
    known = {(breach.rule, breach.file) for breach in breaches}
    breaches += [
        breach._replace(level="warning", message=f"{breach.message} (a rule that comes with this change)")
        for breach in added_by_change(brought, list(edits), moves)
        if (breach.rule, breach.file) not in known
    ]
    by_path = {side.path: edit for (old, new), edit in edits.items() if (side := new or old)}
    lineless = {
        (one.decision, rule.id) for one in standing + brought for rule in one.book.rules if rule.kind not in _BY_LINE
    }
    for breach in breaches:
        edit = by_path[breach.file]
        # A pull request shows a finding only on a line that it changes.
        line = edit.first_line or 1 if (breach.decision, breach.rule) in lineless else breach.line
        if not edit.merged or line in dict(edit.added):  # else it came with the branch that is being merged
            yield enforcing.about_breach(breach._replace(file=edit.file.path, line=line))


def _tripwires(
    change: Change, standing: Sequence[InForce], edits: Sequence[Versions], metrics: enforcing.Metrics
) -> Iterator[Finding]:
    """The tripwires' findings: a count only if the change moves it the wrong way, a metric only if any were given."""
    for in_force in standing:
        for wire in in_force.book.tripwires:
            step = moved_by(in_force, wire, edits) if wire.count else 0
            if step or (wire.metric and metrics):
                reading = enforcing.reading_in(change.now, in_force, wire, metrics)
                if not step or reading.crossed.startswith("above" if step > 0 else "below"):
                    yield from enforcing.about_reading(reading, change.records_on_base.by_name[in_force.decision])


def _about_waiver(waiver: Waiver, change: Change, standing: Sequence[InForce]) -> Finding:
    owners = [one.decision for one in standing if any(rule.id == waiver.id for rule in one.book.rules)]
    owners += [one.path for one in change.standing if waiver.id in one.names]
    message = waiver.said if owners else f"this change waives {waiver.id}, which is no rule or decision in force"
    decision = owners[0] if owners else waiver.file
    return Finding(decision, "waiver", message, waiver.file, level="note", line=waiver.line, rule=waiver.id)


def _left_broken(change: Change, standing: Sequence[InForce]) -> Iterator[Finding]:
    """The rules files that cannot be used after the change, or that it parts from their decision."""
    for name in change.records_now.by_name:
        path = rules_path(name)
        if change.touched.keys() & {name, path} and change.now.exists(path):
            try:
                prove(read_rulebook(rules_file_in(change.now, path)))
            except Unusable as why:
                yield enforcing.about_unusable(name, path, why)
    written = {file.new for file in change.files if file.new}
    left_behind = {one.file for one in standing if one.decision in change.touched and change.now.exists(one.file)}
    yield from enforcing.stray_rules_files(change.records_now, sorted(written | left_behind))


def _weakened(change: Change) -> Iterator[Finding]:
    """The decisions from whose rules the change takes something."""
    after = {one.path: one for one in change.records_now.accepted}
    for was in change.records_before.accepted:
        if (today := after.get(change.name_now(was.path))) and change.touched.keys() & {was.path, *was.rulebooks}:
            kept = set(_terms(today))
            if lost := [name for name, terms in _terms(was) if (name, terms) not in kept]:
                message = f"this change alters or removes {', '.join(lost)}. It was held to the base's rules"
                yield Finding(today.path, "edited", message, level="warning")


def _terms(decision: Decision) -> Iterator[tuple[str, Hashable]]:
    """Each thing that its rules files enforce, with a name for it."""
    for book in decision.readable.values():
        yield from ((label(entry), terms_of(entry)) for entry in book.entries)
        if book.scope:
            yield "the scope of its rules file", book.scope
