"""From an evaluation's runs to its figures."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean, mean
from typing import Any

from councilkit.evaluation.evaluation import Evaluation
from councilkit.evaluation.statistics import paired_interval, sign_test, wilson
from councilkit.evaluation.trials import Result, Trial

Row = dict[str, Any]
Answers = Mapping[str, Sequence[Row]]  # an arm's: by the case's id, one for each repeat


def leader(votes: Mapping[str, str | None]) -> str | None:
    """The option with most votes. A tie has none."""
    top = Counter(filter(None, votes.values())).most_common(2)
    return top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None


def score(evaluation: Evaluation) -> Row:
    design, by_kind = evaluation.design, defaultdict(list)
    for trial in evaluation.trials:
        by_kind[trial.kind].append(trial)
    answers, arms, singles = {}, {}, {}
    for arm in design.arms:
        tried = {kind.removeprefix("single "): _answers(by_kind[kind], arm) for kind in evaluation.kinds_of(arm)}
        figures = {name: _figures(tried[name]) for name in tried}
        best = max(figures, key=lambda name: (figures[name]["right"], -figures[name]["cost_usd"]))
        answers[arm], arms[arm] = tried[best], figures[best]
        if arm == "single":
            singles, arms[arm] = figures, figures[best] | {"model": best}
        elif arm != "vote":
            arms[arm] |= _dynamics(by_kind[arm])
    return {
        "arms": arms,
        "models": singles,
        "pairs": [_pair(second, first, answers) for first, second in combinations(answers, 2)],
        "cases": [
            {
                "id": case.id,
                "topic": case.topic,
                "answer": case.answer,
                "arms": {arm: answers[arm][case.id] for arm in arms},
            }
            for case in design.cases
        ],
        "seed": design.seed,
        "repeat": design.repeats,
        "cost_usd": round(float(evaluation.spent), 6),
    }


def _answers(trials: Sequence[Trial], arm: str) -> Answers:
    by_case = defaultdict(list)
    for trial in trials:
        by_case[trial.case.id].append(_answer(trial, arm))
    return by_case


def _answer(trial: Trial, arm: str) -> Row:
    result = trial.result or Result(failure="It was not run.")
    if arm == "vote":
        chosen, votes, cost = leader(result.first), result.first, result.papers_usd
    else:
        chosen, votes, cost = result.decision if result.chaired else leader(result.final), result.final, result.cost_usd
    return {
        "options": trial.order,
        "chosen": chosen,
        "right": chosen == trial.case.answer,
        "votes": votes,
        "first_votes": result.first,
        "cost_usd": cost,
        "degraded": result.degraded,
        "failure": "" if arm == "vote" and len(result.first) > 1 else result.failure,
        "run": result.run,
    }


def _scores(answers: Answers) -> list[float]:
    """For each case, the share of its repeats that were right."""
    return [fmean(row["right"] for row in repeats) for repeats in answers.values()]


def _figures(answers: Answers) -> Row:
    rows = [row for repeats in answers.values() for row in repeats]
    scores, cost, rights = _scores(answers), sum(row["cost_usd"] for row in rows), sum(row["right"] for row in rows)
    right = round(sum(scores), 4)
    return {
        "right": int(right) if right.is_integer() else right,
        "cases": len(scores),
        "accuracy": round(mean(scores), 4),
        "interval": [round(end, 4) for end in wilson(right, len(scores))],
        "cost_usd": round(cost, 6),
        "cost_per_right_usd": round(cost / rights, 6) if rights else None,
        "abstentions": sum(row["chosen"] is None and not row["failure"] for row in rows),
        "failures": sum(bool(row["failure"]) for row in rows),
        "degraded": sum(row["degraded"] for row in rows),
    }


def _dynamics(trials: Sequence[Trial]) -> Row:
    """How later rounds and the chair moved the answer. The first three figures count votes, and the rest count runs."""
    runs = [(trial.result, trial.case.answer) for trial in trials if trial.result and not trial.result.failure]
    moves = [
        (first == answer, last == answer)
        for run, answer in runs
        for role, first in run.first.items()
        if run.rebutted and first and (last := run.final[role])
    ]
    chaired = [(leader(run.final) == answer, run.decision, answer) for run, answer in runs if run.chaired]
    unready = [(run.decision or leader(run.final)) != answer for run, answer in runs if not run.ready]
    of_the_chair = {
        "chair_overruled_right": sum(had_it and decision not in (None, answer) for had_it, decision, answer in chaired),
        "chair_corrected_wrong": sum(not had_it and decision == answer for had_it, decision, answer in chaired),
    }
    return {
        "votes_reconsidered": len(moves),
        "right_to_wrong": moves.count((True, False)),
        "wrong_to_right": moves.count((False, True)),
        **(of_the_chair if chaired else {}),
        "not_ready": len(unready),
        "not_ready_and_wrong": sum(unready),
    }


def _pair(arm: str, against: str, answers: Mapping[str, Answers]) -> Row:
    differences = [ours - theirs for ours, theirs in zip(_scores(answers[arm]), _scores(answers[against]), strict=True)]
    wins, losses = sum(each > 0 for each in differences), sum(each < 0 for each in differences)
    chance = sign_test(wins, losses)
    return {
        "arm": arm,
        "against": against,
        "difference": round(mean(differences), 4),
        "interval": [round(end, 4) for end in paired_interval(differences)],
        "wins": wins,
        "losses": losses,
        "p": chance,
        "distinguishable": chance < 0.05,
    }
