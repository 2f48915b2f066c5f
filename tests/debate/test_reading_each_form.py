"""The rarer forms of a reply: a person's labelled lines, findings that cite experiments, and scores for criteria."""

import pytest

from councilkit.debate.by_hand import read_by_hand
from councilkit.debate.findings import merged, read_findings
from councilkit.debate.replies import read_ballot, split_reply
from councilkit.debate.scorecard import score
from councilkit.debate.tally import Names
from councilkit.model.brief import Brief
from councilkit.model.debate import Speech, Tipping
from councilkit.model.experiments import Experiment, Experimenting, Ran
from councilkit.model.exploring import Exploring, Found
from councilkit.model.plan import Prompt
from councilkit.support.errors import BadInput

OPTIONS = ("Postgres", "Redis")


def from_person(form, text):
    prompt = Prompt(phase="", form=form, labels=("A",), step=1, system="", parts=(), shared_hash="", task="")
    return split_reply(read_by_hand(text, prompt, Brief(goal="", topic="", options=OPTIONS), from_person=True))[1]


@pytest.mark.parametrize(
    ("form", "text", "key", "value"),
    [
        ("ranking", "Ranking: redis > Postgres", "ranking", ["Redis", "Postgres"]),
        ("ballot", "Vote: Redis\nObjection: It is\nslow.", "objection", "It is slow."),
        ("requests", "Read: a.py\nSearch: retry", "grep", ["retry"]),
        ("findings", "Findings: none.", "findings", []),
        ("options", "Option: A\nFor: x\nAgainst: y", "options", [{"name": "A", "pros": ["x"], "cons": ["y"]}]),
        (
            "scores",
            "**Score a:** 7, 5 6; 10.",
            "scores",
            {"A": {"accuracy": 7, "completeness": 5, "practicality": 6, "insight": 10}},
        ),
    ],
)
def test_labelled_lines_are_read_as_the_form_that_was_asked_for(form, text, key, value):
    assert from_person(form, text)[key] == value


def test_a_persons_finding_has_its_place_and_may_hold_a_bar():
    (finding,) = read_findings(from_person("findings", "Finding: a.py:3 | High | d.md | No Redis. | It is a | b."))
    assert (finding.place, finding.severity, finding.message) == (("a.py", 3, "d.md"), "high", "It is a | b.")


@pytest.mark.parametrize(
    ("form", "text", "reason"),
    [
        ("ballot", " ", "It is empty"),
        ("ballot", "Vote: Redis\nVote: Postgres", "and has 2"),
        ("ranking", "Ranking: Redis > Kafka", "'Kafka' is not one of the options"),
        ("scores", "Score A: 7 5 6 11", "from 1 to 10"),
        ("scores", "Score B: 7 5 6 1", "Score A:"),
        ("findings", "Finding: a.py:3 | high", "Findings: none"),
        ("options", "For: x", "Option:"),
        ("rules", "No rules.", '"directives" and "rules"'),
    ],
)
def test_lines_that_cannot_be_read_go_back_with_the_reason(form, text, reason):
    with pytest.raises(BadInput, match=reason):
        from_person(form, text)


@pytest.mark.parametrize(
    ("cites", "experiment", "reproduced", "why_not"),
    [
        ("e1", "E1", True, ""),
        ("E2", "E2", False, "E2 passes before the change and passes after it"),
        ("E9", None, False, "there is no experiment E9"),
        (None, None, False, "it cites no experiment"),
    ],
)
def test_a_finding_is_reproduced_only_by_an_experiment_that_fails_after_the_change(
    cites, experiment, reproduced, why_not
):
    alike = {"asked_by": (), "claim": "", "command": "", "files": {}, "before": Ran(0, "")}
    runs = Experiment(id="E1", exit=1, reproduces=True, **alike), Experiment(id="E2", exit=0, **alike)
    served = tuple(Found(request="run", asked_by=(), experiment=run) for run in runs)
    exploring = Exploring(1, 100, ".", experiments=Experimenting(before="main"))
    claimed = read_findings({"findings": [{"severity": "high", "message": "Wrong.", "experiment": cites}]})

    (finding,) = merged(
        [Speech(role="skeptic", prose="", findings=claimed)],
        Brief(goal="", topic="", exploring=exploring, served=(served,)),
    )

    assert (finding.experiment, finding.reproduced, finding.why_not_reproduced) == (experiment, reproduced, why_not)


def test_the_scorecard_names_the_weight_that_would_tip_it_and_who_gave_no_scores():
    brief = Brief(goal="", topic="", options=OPTIONS, criteria={"cost": 4, "speed": 1})
    marks = {"postgres": {"Cost": "4/5", "speed": 2}, "Redis": {"cost": 3, "speed": 4}}
    ballot = read_ballot({"option": "Postgres", "scores": marks}, brief)

    card = score([Speech(role="a", prose="", ballot=ballot), Speech(role="b", prose="")], brief, Names(OPTIONS))

    assert (card.totals, card.left_out) == ({"Postgres": 3.6, "Redis": 3.2}, ("b: every score",))
    assert card.tipping == Tipping(criterion="cost", weight=2, winner="Redis")


def test_an_object_that_a_cut_reply_went_on_from_is_not_its_ballot():
    assert split_reply('Such as:\n{"option": "Redis"}\nBut I th', cut=True)[1] == {}
