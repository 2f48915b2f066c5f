"""`init --agents`: telling coding agents of the repository's decisions."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from councilkit.decisions.decisions import Decisions
from councilkit.surfaces.agents.installing import SETTINGS, install, named_hosts
from councilkit.surfaces.terminal.output import err, out, table


def init_agents(typed: Sequence[str]) -> None:
    hosts, decisions = named_hosts(typed), Decisions(Path.cwd())
    changed = install(decisions, hosts)
    rows = [("removed" if text is None else "wrote", name) for name, text in changed.items()]
    out(table(rows) if rows else "The files for coding agents are current.")
    if not any(one.directives for one in decisions.library.catalog(outline=True).accepted):
        err("No accepted decision has directives yet. `council rules DECISION` drafts them.")
    if SETTINGS["codex"][0] in changed:
        err("Codex skips a hook until you trust it: start `codex` here, and open /hooks.")
    if SETTINGS.keys() & hosts and not shutil.which("council"):
        err("There is no `council` on the PATH, and the hook does nothing until there is: see docs/agents.md.")
