"""`list`, `show`, `accept`, `reject` and `object`."""

from argparse import Namespace
from pathlib import Path

from councilkit.decisions import signoffs
from councilkit.decisions.decisions import Decisions, front_matter
from councilkit.decisions.rules.metrics import read_metrics
from councilkit.decisions.signing import sign
from councilkit.engine import history
from councilkit.packets.markdown import code
from councilkit.packets.packet import Packet
from councilkit.support.files import typed_path
from councilkit.support.text import count, one_line, usd
from councilkit.surfaces.terminal.commands.history import show_unfinished
from councilkit.surfaces.terminal.output import err, out, out_json, out_markdown, table


def list_packets(args: Namespace) -> None:
    decisions = Decisions(Path.cwd())
    packets, problems = decisions.search(args.status, args.terms, adrs=args.adrs)
    for problem in problems:
        err(f"council: {one_line(problem)}")
    if args.json and args.adrs:
        found = decisions.as_decisions(packets)
        out_json(
            [front_matter(one.source) | {"kind": one.kind, "title": one.title, "scope": one.scope} for one in found]
        )
    elif args.json:
        out_json([front_matter(packet) for packet in packets])
    elif packets:
        heading = ("DATE", "STATUS", "TOPIC", "DECISION", "VOTE", "COST", "REVISIT", "PACKET")
        out(table([heading, *(_row(packet, decisions.approvals) for packet in packets)]))
    elif args.status or args.terms:
        err("No packet matches.")
    else:
        adrs = len(decisions.library.adrs())
        more = f" `council list --adrs` shows the repository's {count(adrs, 'ADR')}." if adrs else ""
        err(f"There are no packets here yet.{more}")


def _row(packet: Packet, approvals: int) -> tuple[str, ...]:
    front, so_far = packet.front, signoffs.pending(packet)
    vote = front.vote or "-"
    if vote.endswith(")"):  # how it stood before the rebuttals
        vote = vote.rpartition(" (")[0] or vote
    return (
        front.date or "-",
        f"{packet.status} ({len(so_far.by)} of {approvals})" if so_far else packet.status,
        one_line(front.topic or front.title or "-", 48),
        one_line(packet.choice or "-", 28),
        one_line(vote, 32),
        "-" if front.cost_usd is None else usd(front.cost_usd),
        front.revisit or "-",
        packet.name,
    )


def show(args: Namespace) -> None:
    run = history.find(args.packet) if history.is_run_id(args.packet) else None
    if run and run.markdown is None:
        return show_unfinished(run, args)
    from councilkit.engine.history import open_packet  # `list` and `accept` need no journal

    decisions = Decisions(Path.cwd())
    packet = open_packet(decisions, args.packet)
    others = decisions.read_with(packet)
    text = packet.body if args.full else packet.summary
    if args.json:
        return out_json({**front_matter(packet), "markdown": text} | ({"read_with": others} if others else {}))
    if run:  # the journal's copy never learns what became of the packet
        err(f"{packet.name}: {run.state}" + (f", and written to {run.packet}" if run.packet else ""))
    else:
        err(f"{packet.name}: {packet.status}, {packet.front.date or 'undated'}")
    for other in others:
        text += f"\n\n---\n\nRead it together with {code(other['path'])}, which is accepted:\n\n{other['markdown']}"
    out_markdown(text)


def decide(args: Namespace) -> None:
    decisions, accepting = Decisions(Path.cwd()), args.command == "accept"
    decided = sign(
        decisions,
        args.packet,
        args.command,
        by=args.by,
        note=args.note,
        option=None if args.command == "reject" else args.option,
        scope=args.scope if accepting else None,
        metrics=read_metrics(args.metric, args.metrics and typed_path(args.metrics, Path.cwd())) if accepting else {},
    )
    for notice in decided.notices:
        err(notice)
    packet = decided.packet
    if args.json:
        return out_json(front_matter(packet))
    if not decided.in_effect:
        did = "an approval" if accepting else "an objection"
        return out(one_line(f"{packet.name}: still {packet.status}, with {did} by {packet.front.signoffs[-1].by}"))
    outcome = f"{packet.name}: {packet.status} by {packet.front.decided_by}"
    out(one_line(f"{outcome}: {packet.choice}" if accepting and packet.choice else outcome))
    for path in decided.others:
        out(f"{decisions.library.name_of(path)}: {'updated' if path.exists() else 'removed'}")
    if accepting:
        scope = one_line(", ".join(decisions.as_decisions([packet])[0].scope), 400)
        err(f"It governs {scope or 'no path'}." + ("" if args.scope else " To change that, accept with --scope GLOB."))
