"""`history`, and what `show` says of a run that has no result."""

from argparse import Namespace
from pathlib import Path

from councilkit.engine import history, monthly, pending
from councilkit.model.seat import ZERO
from councilkit.planning.config import load_settings
from councilkit.support.errors import BadInput
from councilkit.support.jsonable import jsonable
from councilkit.support.text import count, one_line, usd
from councilkit.surfaces.terminal.output import err, out, out_json, table


def list_runs(args: Namespace) -> None:
    if args.prune is not None:
        return _prune(args)
    runs, problems = history.runs()
    for problem in problems:
        err(f"council: {problem}")
    total = sum((run.cost_usd for run in runs), ZERO)
    months = monthly.spending()
    try:
        budget = load_settings(Path.cwd()).monthly_budget
    except BadInput as error:  # the history is no less true
        budget = None
        err(f"council: {error}")
    if args.json:
        spend = {"total_usd": total, "months": months, "monthly_budget": budget}
        return out_json({"runs": [run.to_json() for run in runs], **jsonable(spend)})
    rows = [(run.id, run.state, run.mode, usd(run.cost_usd), one_line(run.topic, 70)) for run in runs]
    if runs:
        out(table([("RUN", "STATE", "MODE", "COST", "TOPIC"), *rows]))
    by_month = [("MONTH", "MODEL", "COST")]
    for month in months:
        by_month.append((month["month"], "all", usd(month["total_usd"])))
        by_month += [("", model, usd(cost)) for model, cost in month["by_model"].items()]
    if months:
        out(f"\n{table(by_month)}")
    if budget is not None:
        out(f"Monthly budget: {usd(budget)}, of which {usd(monthly.allowance(budget).left)} is left.")
    out(f"Total: {usd(total)} in {count(len(runs), 'run')}.")


def _prune(args: Namespace) -> None:
    if not 0 <= args.prune <= 36_500:
        raise BadInput("--prune takes a number of days, from 0 to 36500.")
    removed = history.prune(args.prune)
    if args.json:
        return out_json({"removed": removed})
    out(f"Removed {count(removed, 'run')} older than {count(args.prune, 'day')}.")


def show_unfinished(run: history.HistoryEntry, args: Namespace) -> None:
    if args.json:
        return out_json(run.to_json())
    out(f"Run {run.id} is {run.state}: {one_line(run.topic, 200)}")
    out(f"{count(run.saved_calls, 'finished call')} saved, {usd(run.cost_usd)} spent.")
    for seat in run.waiting:
        out(f"{seat['role']} ({seat['phase']})\n  prompt: {seat['prompt']}\n  reply:  {seat['reply']}")
    if pending.kept_request(run.id):
        out(f"`council resume {run.id}` goes on with it, from any folder.")
    if run.finish_with:
        out("\n".join(["To finish it:", f"  {run.finish_with}", *run.finish_needs]))
    elif run.state in ("unfinished", "waiting"):
        out("To finish it, make the same request again.")
