"""A decision's rules files for its page: what each holds, and how the repository stands against it today."""

from collections import defaultdict
from collections.abc import Iterator

from councilkit.decisions.decision import Decision
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.enforcing import files_of, proved, readings
from councilkit.decisions.rules.breaches import Breach, present
from councilkit.decisions.rules.matching import Content
from councilkit.decisions.rules.rulebook import InForce, Rule, rules_path
from councilkit.decisions.rules.stamp import is_unedited
from councilkit.decisions.rules.tripwires import TripwireReading, figure
from councilkit.decisions.rules.waivers import Waiver
from councilkit.packets.packet import Packet
from councilkit.surfaces.web.answers import RulebookJson, RuleJson, TripwireJson, WaiverJson

_LISTED = 100  # places for one rule; `council check` has them all


def rulebooks_of(decisions: Decisions, packet: Packet) -> Iterator[RulebookJson]:
    (decision,) = decisions.as_decisions([packet])
    for name in filter(decision.tree.exists, map(rules_path, decision.files)):
        if name not in decision.rulebooks:
            yield RulebookJson(file=name, only_for=packet.front.decision, overruled=True)
    if decision.rulebooks:
        standing, broken = proved([decision], decisions.library.catalog())
        yield from (RulebookJson(file=one.file, problem=one.message) for one in broken)
        yield from (_measured(one, decision) for one in standing)


def _measured(one: InForce, decision: Decision) -> RulebookJson:
    tree, names = decision.tree, {rule.id for rule in one.book.rules} | decision.names
    waivers, breaches = list[Waiver](), defaultdict[str, list[Breach]](list)

    def read_noting_waivers(path: str) -> bytes | None:
        data = tree.read(path)
        waivers.extend(waiver for waiver in Content(path, data or b"").waivers if waiver.id in names)
        return data

    for breach in present([one], files_of(tree), read_noting_waivers):
        breaches[breach.rule].append(breach)
    is_the_chairs = decision.kind == "packet" and is_unedited(tree.read(one.file) or b"")
    return RulebookJson(
        file=one.file,
        only_for=decision.source.front.decision if is_the_chairs else None,
        directives=list(one.book.directives),
        rules=[_rule(rule, breaches[rule.id]) for rule in one.book.rules],
        waivers=[WaiverJson(**waiver._asdict()) for waiver in waivers],
        tripwires=list(map(_tripwire, readings([one], tree, {}))),
    )


def _rule(rule: Rule, breaches: list[Breach]) -> RuleJson:
    debt = [f"{one.file}:{one.line}" for one in breaches if not one.unchecked]
    return RuleJson(
        id=rule.id,
        message=rule.message,
        level=rule.level,
        kind=rule.kind,
        pattern=rule.pattern or ", ".join(rule.globs),
        within=list(rule.within),
        matches=None if rule.kind == "together_with" else len(debt),
        debt=debt[:_LISTED],
        unchecked=sum(one.unchecked for one in breaches),
    )


def _tripwire(reading: TripwireReading) -> TripwireJson:
    wire = reading.tripwire
    limits = {"above": wire.above, "below": wire.below}
    return TripwireJson(
        id=wire.id,
        action=wire.action,
        count=wire.count,
        metric=wire.metric,
        limit=" or ".join(f"{side} {figure(limit)}" for side, limit in limits.items() if limit is not None),
        value=reading.value,
        fired=bool(reading.crossed),
        unchecked=len(reading.uncounted),
    )
