"""A decision's rules files for its page: what each holds, and how the repository stands against it today."""

from collections import defaultdict
from collections.abc import Iterator

from councilkit.decisions.decision import Decision
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.enforcing import files_of, proved, readings
from councilkit.decisions.rules.breaches import Breach, present
from councilkit.decisions.rules.matching import Content
from councilkit.decisions.rules.rulebook import InForce, Rule, is_unedited, rules_path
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
        yield from (RulebookJson(file=finding.file, problem=finding.message) for finding in broken)
        yield from (_measured(in_force, decision) for in_force in standing)


def _measured(in_force: InForce, decision: Decision) -> RulebookJson:
    tree, names = decision.tree, {rule.id for rule in in_force.book.rules} | decision.names
    waivers, breaches = list[Waiver](), defaultdict[str, list[Breach]](list)

    def read_noting_waivers(path: str) -> bytes | None:
        data = tree.read(path)
        waivers.extend(waiver for waiver in Content(path, data or b"").waivers if waiver.id in names)
        return data

    for breach in present([in_force], files_of(tree), read_noting_waivers):
        breaches[breach.rule].append(breach)
    is_the_chairs = decision.kind == "packet" and is_unedited(tree.read(in_force.file) or b"")
    return RulebookJson(
        file=in_force.file,
        only_for=decision.source.front.decision if is_the_chairs else None,
        directives=list(in_force.book.directives),
        rules=[_rule(rule, breaches[rule.id]) for rule in in_force.book.rules],
        waivers=[WaiverJson(**waiver._asdict()) for waiver in waivers],
        tripwires=list(map(_tripwire, readings([in_force], tree, {}))),
    )


def _rule(rule: Rule, breaches: list[Breach]) -> RuleJson:
    debt = [f"{breach.file}:{breach.line}" for breach in breaches if not breach.unchecked]
    today = {
        "pattern": rule.pattern or ", ".join(rule.globs),
        "matches": None if rule.kind == "together_with" else len(debt),
        "debt": debt[:_LISTED],
        "unchecked": len(breaches) - len(debt),
    }
    return RuleJson.model_validate(rule._asdict() | today)


def _tripwire(reading: TripwireReading) -> TripwireJson:
    limits = {"above": reading.tripwire.above, "below": reading.tripwire.below}
    return TripwireJson(
        **reading.tripwire._asdict(),
        limit=" or ".join(f"{side} {figure(limit)}" for side, limit in limits.items() if limit is not None),
        value=reading.value,
        fired=bool(reading.crossed),
        unchecked=len(reading.uncounted),
    )
