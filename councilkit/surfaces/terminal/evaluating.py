"""`council eval`: cases -> plan -> confirm -> runs -> figures."""

import asyncio
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich.progress import MofNCompleteColumn, Progress, TextColumn

from councilkit.decisions.decisions import Decisions
from councilkit.engine.engine import Engine
from councilkit.engine.relay import Waiting, WaitingSeat
from councilkit.evaluation.cases import from_packets, read_cases
from councilkit.evaluation.evaluation import Design, Evaluation
from councilkit.evaluation.scoring import score
from councilkit.evaluation.trials import mode_of, read_arms
from councilkit.experiments.laboratory import consent
from councilkit.packets.store import check_writable
from councilkit.support.errors import DEGRADED, BadInput, Failed
from councilkit.support.files import real, typed_path, write_atomically
from councilkit.support.jsonable import jsonable
from councilkit.support.text import count, one_line, usd
from councilkit.surfaces import wording
from councilkit.surfaces.terminal import figures, report, run_flags
from councilkit.surfaces.terminal.output import console, err, is_terminal, out, out_json, table

MAX_REPEATS = 50
AGREEMENT = "These cases are the team's own decisions, so this measures agreement with the team, not truth."


def evaluate(args: Namespace) -> int:
    base = run_flags.to_request(args, Path.cwd())
    arms, page = read_arms(args.arms), args.report and typed_path(args.report, base.cwd)
    if bool(args.cases) == args.from_packets:
        raise BadInput("Give a file of cases, or --from-packets.")
    if not 1 <= args.repeat <= MAX_REPEATS:
        raise BadInput(f"--repeat is from 1 to {MAX_REPEATS}.")
    if page:
        if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
            raise BadInput("--report takes a file whose name ends in .html.")
        check_writable(page)
    with TemporaryDirectory(prefix="council-") as trees:
        explores = any(mode_of(arm) != arm for arm in arms)
        if args.from_packets:
            cases, notes = from_packets(Decisions(base.cwd), real(Path(trees)) if explores else None)
            notes.insert(0, AGREEMENT)
        else:
            file = typed_path(args.cases, base.cwd)
            cases, notes, base = read_cases(file), [], replace(base, withheld=[real(file)])
        if explores and (blind := sum(case.repo is None for case in cases)):
            notes.append(f"For {count(blind, 'case')} there is no repo, and so nothing to explore.")
        base = replace(base, withheld=[*base.withheld, *([real(page)] if page else [])])
        design = Design(cases=cases, arms=arms, seed=args.seed, repeats=args.repeat)
        return _carry_out(Evaluation(Engine(wording.flag), base, design, dry_run=args.dry_run), notes, page, args)


def _carry_out(evaluation: Evaluation, notes: list[str], page: Path | None, args: Namespace) -> int:
    if any(mode_of(arm) == "quick" for arm in evaluation.design.arms):
        notes.append(f"In the quick arms only {evaluation.alone} answers; --assign advisor=MODEL names another.")
    plan = _plan(evaluation, notes)
    if args.dry_run and args.json:
        out_json(jsonable(plan))
    else:
        (out if args.dry_run else err)(_describe(plan, evaluation))
    if refusal := evaluation.refusal:
        raise refusal
    if args.dry_run:
        return 0
    if evaluation.to_do and not args.yes:
        report.confirm([trial.planned for trial in evaluation.to_do])
    with _progress(evaluation) as advance:
        waiting = asyncio.run(evaluation.run(advance))
    if waiting:
        return _show_waiting(waiting, args)

    results = [trial.result for trial in evaluation.trials if trial.result]
    failures = list(dict.fromkeys(result.failure for result in results if result.failure))
    if all(result.failure and not result.first for result in results):
        raise Failed(f"Every run failed, so there are no figures. The first: {failures[0]}")
    notes += [f"A run failed, and counts as wrong; the same command tries it again. {why}" for why in failures[:3]]
    scored = score(evaluation) | {"seats": plan["seats"], "notes": notes}
    if args.json:
        out_json(scored)
    else:
        out(figures.as_text(scored))
    if page:
        try:
            write_atomically(page, figures.as_page(scored), replace=True)
        except OSError as error:
            raise Failed(f"{page} cannot be written: {error.strerror}. The same command pays for nothing.") from None
    err(f"Spent {usd(evaluation.spent)} in all." + (f" The report is {page}." if page else ""))
    return DEGRADED if failures or any(result.degraded for result in results) else 0


def _plan(evaluation: Evaluation, notes: list[str]) -> dict[str, Any]:
    plans = [trial.planned.plan for trial in evaluation.to_do]
    repos = dict.fromkeys(plan.brief.exploring.folder for plan in plans if plan.brief.exploring)
    exploring = (
        f"Exploring: any file that git would track in {count(len(repos), 'repository', 'repositories')} may be sent."
    )
    running = dict.fromkeys(line for plan in plans for line in consent(plan.brief))
    left_out = dict.fromkeys(f"Left out: {why}" for plan in plans for why in plan.brief.left_out)
    return {
        "cases": len(evaluation.design.cases),
        "arms": evaluation.design.arms,
        "seats": [
            {"role": seat.role, "model": seat.model.id, "family": seat.model.family} for seat in evaluation.lineup.seats
        ],
        "runs": len(evaluation.trials),
        "done": len(evaluation.trials) - len(plans),
        "calls": sum(plan.calls - plan.reused for plan in plans),
        "hosts": list(dict.fromkeys(host for plan in plans for host in plan.hosts)),
        "estimate_usd": evaluation.estimate,
        "spent_usd": evaluation.spent,
        "ceiling_usd": evaluation.ceiling,
        "warnings": [*notes, *([exploring] if repos else []), *running, *evaluation.warnings, *list(left_out)[:10]],
        "refusal": evaluation.refusal and str(evaluation.refusal.cause),
    }


def _describe(plan: dict[str, Any], evaluation: Evaluation) -> str:
    repeats = f", each asked {evaluation.design.repeats} times" if evaluation.design.repeats > 1 else ""
    lines = [
        f"Plan: {count(plan['cases'], 'case')}{repeats}; arms {', '.join(plan['arms'])}; {count(plan['runs'], 'run')}",
        table([tuple(seat.values()) for seat in plan["seats"]], "  "),
        *([f"The cases and their files are sent to {', '.join(plan['hosts'])}."] if plan["hosts"] else []),
        *(f"Warning: {one_line(warning)}" for warning in plan["warnings"]),
    ]
    if plan["done"] or plan["spent_usd"]:
        lines.append(
            f"Resuming: {count(plan['done'], 'run')} done, {usd(plan['spent_usd'])} spent (--fresh starts again)"
        )
    calls = f"at most {count(plan['calls'], 'call')}"
    return "\n".join([*lines, f"Estimate: {usd(plan['estimate_usd'])} for {calls}; ceiling {usd(plan['ceiling_usd'])}"])


@contextmanager
def _progress(evaluation: Evaluation) -> Iterator[Callable[[], None]]:
    total = len(evaluation.trials)
    if is_terminal(sys.stderr):
        columns = *Progress.get_default_columns(), MofNCompleteColumn(), TextColumn("{task.fields[spent]}")
        with Progress(*columns, console=console(stderr=True), transient=True) as bar:
            task = bar.add_task("Runs", total=total, completed=total - len(evaluation.to_do), spent="")
            yield lambda: bar.update(task, advance=1, spent=usd(evaluation.spent))
        return
    reported = total - len(evaluation.to_do)

    def in_tenths() -> None:
        nonlocal reported
        done = total - len(evaluation.to_do)
        if done * 10 // total > reported * 10 // total:
            reported = done
            err(f"{done} of {total} runs; {usd(evaluation.spent)}")

    yield in_tenths


def _show_waiting(waiting: list[tuple[str, WaitingSeat]], args: Namespace) -> int:
    rows = sorted(
        ({"arm": kind.partition(" ")[0], **seat.to_json()} for kind, seat in waiting),
        key=lambda row: (row["arm"], row["role"], row["prompt"]),
    )
    for row in (row for row in rows if "problem" in row):
        err(f"{row['reply']} cannot be read, and was left as it is. {row['problem']}")
    if args.json:
        out_json({"state": "waiting", "waiting": rows})
    else:
        out("\n".join("{arm}: {role} ({phase})\n  prompt: {prompt}\n  reply:  {reply}".format(**row) for row in rows))
    err(
        f"Waiting for {count(len(rows), 'relay seat')}. Write each reply to its file, then run the same command,"
        " without --fresh. Whoever answers for one arm must not see another's prompts."
    )
    return Waiting.exit_code
