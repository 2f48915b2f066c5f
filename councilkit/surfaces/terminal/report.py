"""A run on the command line: the plan, the question whether to go on, and the result."""

import asyncio
import os
import shutil
import sys
import textwrap
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TextIO

from councilkit.engine.engine import Engine
from councilkit.engine.planned_run import PlannedRun
from councilkit.engine.relay import Waiting
from councilkit.model.brief import Brief
from councilkit.model.modes import MODES
from councilkit.model.plan import Plan
from councilkit.model.proposals import ProposedRules
from councilkit.model.record import Record
from councilkit.model.request import Request
from councilkit.model.seat import FREE, Seat
from councilkit.model.tokens import IMAGE_TOKENS
from councilkit.packets.packet import parse_packet
from councilkit.support.errors import Refused, Unwritten
from councilkit.support.files import shown
from councilkit.support.text import count, one_line, usd
from councilkit.surfaces.terminal import progress
from councilkit.surfaces.terminal.output import err, is_terminal, out, out_json, out_markdown, table

PREVIEW = 700
LISTED_SOURCES = 12  # before a real run; a dry run lists them all


def show_plan(planned: PlannedRun, args: Namespace) -> None:
    plan = planned.plan
    if args.dry_run and args.json:
        out_json({**plan.to_json(), "previews": planned.previews(PREVIEW)})
    elif args.dry_run:
        previews = (
            f"Prompt preview: {name}\n{textwrap.indent(text, '  | ', lambda _: True)}\n"
            for name, text in planned.previews(PREVIEW).items()
        )
        out("\n".join([*previews, describe(plan, whole=True)]))
    else:
        err(describe(plan, whole=False))


def describe(plan: Plan, *, whole: bool) -> str:
    """The plan as text. The cost comes last, next to the question whether to go on."""
    brief, mode = plan.brief, plan.mode + (f" (auto: {plan.reason})" if plan.reason else "")
    seats = [(seat.role, seat.model.id, seat.model.family, seat.effort, _cost(plan, seat)) for seat in plan.seats]
    lines = [f"Plan: {one_line(brief.topic, 200)}", f"Mode {mode}, tier {plan.tier}", *_origins(plan)]
    lines.append(table(seats, "  "))
    by_relay = any(seat.route.transport.by_relay for seat in plan.seats)
    places = [*plan.hosts, "whoever answers by relay"] if by_relay else plan.hosts
    lines.append(f"Sent to {', '.join(places)}:" if places else "Read on this machine, and sent nowhere:")
    lines.append(table(_what_is_sent(brief, whole=whole), "  "))
    if brief.search:
        lines.append(f'Search: "{brief.search.query}" goes to {brief.search.engine} ({brief.search.host})')
    answers = brief.earlier.answers if brief.earlier else ()
    for heading, items in (
        ("Earlier decisions (--no-prior leaves them out):", plan.prior),
        ("Left out:", brief.left_out),
        ("Your answers:", [f"{asked or 'Also:'} -> {one_line(answer, 200)}" for asked, answer in answers]),
    ):
        lines += [heading, *(f"  {one_line(item)}" for item in items)] if items else []
    if whole:
        lines += ["Credentials:", table(list(plan.credentials.items()), "  ")]
    lines += [_wrapped(f"Warning: {warning}") for warning in plan.warnings]
    if plan.destination:
        lines.append(f"Packet: {shown(plan.destination, Path.cwd())}")
    if plan.reused or plan.spent_usd:
        saved = f"{count(plan.reused, 'saved call')} reused, {usd(plan.spent_usd)} already spent"
        lines.append(f"Resuming: {saved} (--fresh starts again)")
    may_stop_early = brief.exploring or (MODES[plan.mode].rounds and plan.calls > 2 * len(plan.members) + 1)
    calls = ("at most " if may_stop_early else "") + count(plan.calls - plan.reused, "call")
    limits = f"ceiling {usd(plan.ceiling_usd)}; prices of {plan.prices_dated}"
    lines.append(f"Estimate: {usd(plan.estimate_usd)} for {calls}; {limits}")
    return "\n".join(lines)


def _what_is_sent(brief: Brief, *, whole: bool) -> list[tuple[str, str]]:
    """Each source, with its size."""
    rows = [("goal, topic and roles" + (", and the repository's name" if brief.repository else ""), "")]
    for source in brief.sources:
        rows.append((source.label, ", ".join(filter(None, [count(source.tokens, "token"), source.remark]))))
    rows += [(image.name, f"image, about {IMAGE_TOKENS:,} tokens") for image in brief.images]
    rows += [(address, f"fetched once you confirm; up to {brief.page_tokens:,} tokens") for address in brief.addresses]
    if not whole and len(rows) > LISTED_SOURCES:
        rows[LISTED_SOURCES - 1 :] = [(f"and {len(rows) - LISTED_SOURCES + 1} more", "--dry-run lists them all")]
    return rows


def _origins(plan: Plan) -> Iterator[str]:
    for place in dict.fromkeys(origin["from"] for origin in plan.origins):
        taken = (f"{origin['setting']}: {origin['value']}" for origin in plan.origins if origin["from"] == place)
        yield _wrapped(f"From {place}: {'; '.join(taken)}")


def _cost(plan: Plan, seat: Seat) -> str:
    if seat.route.transport.by_relay:
        return "by relay"
    if seat.model.price in (None, FREE):
        return "free" if seat.model.price else "price unknown"
    return usd(plan.cost_of(seat))


def _wrapped(line: str) -> str:
    if not is_terminal(sys.stderr):
        return one_line(line)
    width = shutil.get_terminal_size().columns - 1
    return textwrap.fill(one_line(line), width, subsequent_indent="  ", break_on_hyphens=False)


def confirm(runs: Sequence[PlannedRun]) -> None:
    piped = any(planned.plan.brief.piped for planned in runs)
    with ExitStack() as stack:
        keyboard: TextIO | None = sys.stdin
        if piped and sys.stderr.isatty():  # the context took standard input, but the person is still there
            with suppress(OSError):
                keyboard = stack.enter_context(Path("CON" if os.name == "nt" else "/dev/tty").open())
        if not (keyboard and keyboard.isatty()):
            raise Refused("There is no terminal to confirm on. Check the cost above, then add --yes. No call was made.")
        for planned in runs:
            planned.load_providers()
        print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
        if keyboard.readline().strip().lower() not in ("y", "yes"):
            raise Refused("Declined. No call was made.")


def hold(engine: Engine, planned: PlannedRun, args: Namespace, show_review: Callable[[Record], None] | None) -> Record:
    """The run, with its progress and then its result. A packet that cannot be written is printed."""
    display = ExitStack()

    def show(record: Record) -> None:
        display.close()
        if show_review:
            show_review(record)
        elif planned.request.rules_for:
            _show_drafts(record, args)
        else:
            _show_result(record, planned.kind.given, args)

    try:
        with display:
            return asyncio.run(engine.execute(planned, display.enter_context(progress.watch(planned.plan)), show))
    except Unwritten as error:
        if args.json:
            out_json({"packet": None, "error": str(error), "markdown": error.markdown})
        else:
            out(error.markdown)
        raise


def show_waiting(waiting: Waiting, args: Namespace) -> None:
    for seat in waiting.waiting:
        if seat.problem:
            err(f"The reply of the {seat.role} cannot be read, and was left as it is. {seat.problem}")
        elif seat.earlier_reply:
            err(f"The {seat.role} answered this before the brief changed. If it still holds, send it again:")
            err(textwrap.indent(seat.earlier_reply, "  "))
    if args.json:
        out_json(waiting.to_json())
    else:
        out("\n".join(f"{s.role} ({s.phase})\n  prompt: {s.prompt}\n  reply:  {s.reply}" for s in waiting.waiting))
    seats = count(len(waiting.waiting), "relay seat")
    err(f"Waiting for {seats}. Write each reply to its file, then: council resume {waiting.run}")


def spending(record: Record) -> str:
    """What the run cost, and its id. If the result cannot be printed, that is the way back to it."""
    unknown = " plus calls of unknown cost" if any(charge.basis == "unknown" for charge in record.bill) else ""
    return f"Spent {usd(record.cost_usd)}{unknown} (estimate {usd(record.estimate_usd)}); run {record.run}"


def _show_result(record: Record, request: Request, args: Namespace) -> None:
    path = record.packet and shown(record.packet, Path.cwd())
    printing = args.stdout or (request.needs_goal and not request.write_packet)  # a resumed run keeps its way
    answering = not (request.write_packet or args.json or printing)
    for line in record.degraded:
        err(_wrapped(f"Degraded: {line}"))
    if not answering:
        err("\n".join(map(_wrapped, _tldr(record))))
    for proposed in record.rules:
        if proposed.file or proposed.unwritten:
            err(_describe_rules(proposed))
    try:
        if args.json:
            out_json(record.to_json() | {"packet": path} | ({"markdown": record.markdown} if printing else {}))
        elif printing:
            out(record.markdown)
        elif answering:
            out_markdown(_answer(record))
    finally:
        packet = f"; packet {path}" if path and (answering or printing) else ""
        err(spending(record) + packet + (f"; ADR {record.adr}" if record.adr else ""))
    if path and not (args.json or printing or answering):
        out(path)


def _show_drafts(record: Record, args: Namespace) -> None:
    for line in record.degraded:
        err(_wrapped(f"Degraded: {line}"))
    try:
        if args.json:
            data = record.to_json()
            out_json({key: data[key] for key in ("rules", "degraded", "run", "calls", "cost_usd")})
        else:
            out("\n".join(map(_describe_rules, record.rules)))
    finally:
        advice = " Read what was written, then commit it." if any(rules.file for rules in record.rules) else ""
        err(f"{spending(record)}.{advice}")


def _describe_rules(proposed: ProposedRules) -> str:
    nothing = f"nothing written: {proposed.unwritten}" if proposed.unwritten else "nothing to add"
    lines = [proposed.file or f"{proposed.decision or 'Rules'}: {nothing}"]
    if proposed.scope:
        lines.append(f"scope: {', '.join(proposed.scope)}")
    lines += [f"directive: {line}" for line in proposed.directives]
    for entry in proposed.entries:
        name = f"{entry.section.removesuffix('s')} {entry.id}"
        if entry.dropped:
            lines.append(f"dropped {name}: {entry.dropped}")
        else:
            today = "" if entry.matches is None else f"{count(entry.matches, 'match', 'matches')} today"
            facts = "; ".join(filter(None, [today, entry.note]))
            message = entry.fields.get("message") or entry.fields["action"]
            lines.append(f"{name}: {message} ({facts})" if facts else f"{name}: {message}")
    return "\n  ".join(one_line(line, 500) for line in lines)


def _answer(record: Record) -> str:
    """What `ask` prints: one model's own words, or else the packet from its TL;DR to its appendix."""
    if MODES[record.mode].alone and record.ready and not record.criteria:
        return f"Decision: {record.decision}\n\n{record.recommendation}" if record.decision else record.recommendation
    summary = parse_packet(record.markdown, record.run).summary
    return summary[summary.index("\n## ") + 1 :]


def _tldr(record: Record) -> Iterator[str]:
    if not record.ready:
        yield f"Not ready to decide. First find out: {'; '.join(record.needs) or 'the seats did not say what'}"
    if record.decision:
        yield f"Decision: {record.decision}. {one_line(record.tldr, 900)}"
    elif record.tldr:
        yield one_line(record.tldr, 900)
    if record.against_majority:
        yield "The chair decided against the majority."
    if record.vote:
        yield f"Vote: {record.vote}"
    for finding in record.findings:
        label = "Finding" if finding.verified else "Unverified"
        yield f"{label}: {finding.file}:{finding.line} ({finding.severity}) {finding.message}"
    for dissent in record.dissents:
        yield f"Dissent: {dissent.role} voted {dissent.option}. {one_line(dissent.objection, 200)}"
