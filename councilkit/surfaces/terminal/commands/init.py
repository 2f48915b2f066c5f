"""`init`: what council this machine makes, and an offer to keep it."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path

from councilkit.model.plan import Plan
from councilkit.model.seat import FREE
from councilkit.planning.config_files import user_file
from councilkit.setup.first_council import Offer, offer
from councilkit.setup.settings import change_defaults
from councilkit.support.files import PACKAGE
from councilkit.support.install import install_command, missing
from councilkit.support.text import count, usd
from councilkit.surfaces.terminal.commands.agents import init_agents
from councilkit.surfaces.terminal.commands.config import agrees, settings_rows
from councilkit.surfaces.terminal.output import out, table
from councilkit.surfaces.wording import flag


def init(args: Namespace) -> None:
    if args.agents is not None:
        return init_agents(args.agents)
    proposal = offer(Path.cwd(), args.tier, args.keys, flag)
    out("Ways in on this machine:\n" + table(list(proposal.ways_in.items()), "  "))
    if proposal.plan:
        out(_council(proposal.plan))
        _offer_to_save(proposal, confirmed=args.yes)
    else:
        out(f"\n{proposal.problem}\nThen run `council init` again.")
    out(_next_steps())


def _council(plan: Plan) -> str:
    rows = [
        (seat.role, seat.model.id, seat.model.family, "free" if seat.model.price == FREE else usd(plan.cost_of(seat)))
        for seat in plan.seats
    ]
    lines = [f"\nThey make this council, on the {plan.tier} tier:", table(rows, "  ")]
    lines += [f"Warning: {warning}" for warning in plan.warnings]
    cost = f"A debate on a short question: about {usd(plan.estimate_usd)} for {count(plan.calls, 'call')}."
    return "\n".join([*lines, cost + (" Files add to that." if plan.estimate_usd else "")])


def _offer_to_save(proposal: Offer, *, confirmed: bool) -> None:
    if proposal.defaults == proposal.saved:
        return out(f"\nThat is already the default in {user_file()}.")
    out(f"\nAs `defaults:` in {user_file()}, which flags and presets beat:")
    out(table(list(settings_rows(proposal.defaults)), "  "))
    if replaced := list(
        settings_rows({name: was for name, was in proposal.saved.items() if was != proposal.defaults[name]})
    ):
        out("In place of:\n" + table(replaced, "  "))
    if confirmed or agrees("Save it?"):
        change_defaults(proposal.defaults, Path.cwd())
        return out("Saved. After adding a key, run `council init` again.")
    out("Nothing was written." + ("" if sys.stdin and sys.stdin.isatty() else " To save it, add --yes."))


def _next_steps() -> str:
    project = PACKAGE.parent
    skill = shlex.quote(str(project)) if (project / "SKILL.md").is_file() else "PATH-TO-A-CLONE-OF-COUNCIL"
    council = (
        shlex.join([sys.executable, str(Path(sys.argv[0]).resolve())]) if sys.argv[0].endswith(".py") else "council"
    )
    rows = [
        ("Try it", f'{council} --goal "..." --topic "..." --dry-run'),
        ("Add the skill", f"npx skills add {skill}"),
        ("Tell coding agents", f"{council} init --agents claude,codex,cursor,copilot"),
        *([("Install MCP", install_command("mcp"))] if missing("mcp") else []),
        ("MCP in Claude Code", f"claude mcp add --scope user council -- {council} mcp"),
        ("MCP in Codex", f"codex mcp add council -- {council} mcp"),
    ]
    return f"\n{table(rows)}\nAn MCP client may pass on only the variables that you name: see docs/mcp.md."
