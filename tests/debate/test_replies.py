"""JSON as models write it is read, and what is cut or unclear is never a vote."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from councilkit.debate.replies import read_ballot, split_reply
from councilkit.debate.tally import Names
from councilkit.model.brief import Brief

STYLES = Path(__file__).parents[3] / "shared/inputs/ballots.jsonl"


def vote(reply, options=("Postgres", "Redis"), cut=False):
    ballot = read_ballot(split_reply(reply, cut=cut)[1], Brief(goal="", topic="", options=tuple(options)))
    return ballot and Names(options).of(ballot.option)


@pytest.mark.skipif(not STYLES.exists(), reason="the collected ballot styles are not beside this checkout")
def test_every_collected_style_gives_its_vote():
    rows = [json.loads(line) for line in STYLES.read_text().splitlines()]
    assert [(row["style"], vote(row["reply"], row["options"])) for row in rows] == [
        (row["style"], row["vote"]) for row in rows
    ]


LOOSE = [
    ("{'option': 'Redis', 'objection': 'It's slow, isn't it'}", "It's slow, isn't it"),
    (r"{'objection': 'It\'s {slow}', 'option': 'Redis', 'ready': True}", "It's {slow}"),
    ("{‘option’: ‘Redis’, ‘objection’: ‘It’s slow.’}", "It’s slow."),
    ("{“option”: “Redis”, “objection”: “The “peak” is, well, low.”}", "The “peak” is, well, low."),
    ('{\n  // not "option": "Postgres" }\n  "option": "Redis", # close\n  "objection": "http://a/b"\n}', "http://a/b"),
    ('{objection: "Slow.", option: Redis,}', "Slow."),
    ('{"option": "Redis" "objection": "Slow."}', "Slow."),
    ('{"objection": "A 5" disk.", "option": "Redis"}', 'A 5" disk.'),
    ('{"objection": "He said "no", and left.", "option": "Redis"}', 'He said "no", and left.'),
    ('{"option": "Redis", "objection": "It is "slow""}', 'It is "slow"'),
    ('{"option": "Redis", "objection": "Run:\n```sh\necho "hi"\n```\nDone."}', 'Run:\n```sh\necho "hi"\n```\nDone.'),
    ("{'my_ballot': {'Option': ['Redis'], 'objection': 'Slow.'}}", "Slow."),
    ('[\n{"option": "Redis", "objection": "a\\\\b\\n\\u00e9",}\n]', "a\\b\né"),
]


@pytest.mark.parametrize(("written", "objection"), LOOSE)
@pytest.mark.parametrize("wrapping", ["{}", "```json\n{}\n```"])
def test_a_loose_ballot_is_read_whole_and_leaves_the_prose(written, objection, wrapping):
    prose, data = split_reply("My case.\n\n" + wrapping.format(written))
    ballot = read_ballot(data, Brief(goal="", topic=""))
    assert (prose, ballot.option, data["objection"]) == ("My case.", "Redis", objection)


@pytest.mark.parametrize("written", [written for written, _ in LOOSE])
def test_no_ballot_is_a_vote_before_its_last_brace(written):
    for end in range(written.rindex("}") + 1):
        assert vote(f"My case.\n```json\n{written[:end]}") is None, written[:end]


@pytest.mark.parametrize(
    "written",
    [
        '{"option": "Redis" or "Postgres"}',
        '{"option": "Redis" | "Postgres"}',
        '{"option": "Redis"/"Postgres"}',
        '{"option": "Redis", "Postgres"}',
        '{"option": "Redis"\n"Postgres"}',
        "{'option': 'Redis' or 'Postgres'}",
        '{"option": Redis or Postgres}',
        '{"option": "Red}',
        '{"option": ...}',
        '{"option": <your choice>}',
        '{"option": undefined}',
        "{'option': None}",
        '{"option": "Redis", "Option": "Postgres"}',
        "{'option': 'Redis', 'option': 'Postgres'}",
        '[\n{"option": "Redis"},\n{"option": "Postgres"}\n]',
        '{"a": {"option": "Redis"}, "b": {"option": "Postgres"}}',
        '{"objection": "Slow.", "rejected": {"option": "Redis"}',
        '{"option": "Redis", "objection": "Slow."\n```\nSo }',
        '{"option": "Postgres"}\nNo, rather:\n{option: "Red',
    ],
)
def test_an_unclear_ballot_is_no_vote(written):
    assert vote(f"My case.\n\n{written}") is None


def test_a_reply_that_was_cut_is_not_mended():
    assert vote('{"option": "Redis", "objection": "It prints "}', cut=True) == "Redis"
    assert vote('{"option": "Redis", "objection": "It prints "a"}', cut=True) is None


def test_code_after_the_ballot_does_not_hide_it():
    assert vote('{"option": "Redis"}\n\nThen call start({retries: 3}).') == "Redis"


@pytest.mark.parametrize("write", [json.dumps, repr])
@pytest.mark.parametrize(
    "data",
    [
        {"read": ["a.py"], "grep": [], "list": ["src"]},
        {"findings": [{"title": "One", "line": 3}, {"title": "Two", "line": 4}]},
        {"scores": {"A": {"accuracy": 3}}},
        {"option": "Redis", "ready": False, "needs": ["A test"], "scores": {"Redis": {"cost": 2}}},
        {"decision": None, "tldr": "Wait.", "options": [{"option": "A"}, {"option": "B"}]},
    ],
)
def test_an_object_comes_back_whatever_its_keys(data, write):
    assert split_reply(f"Text.\n\n{write(data)}") == ("Text.", data)


@pytest.mark.parametrize("ending", ["}", ",}"])
@pytest.mark.parametrize(
    "typed",
    [
        r"C:\Data\Queue",
        r"C:\temp\new\file.txt",
        r"C:\new\table",
        r"C:\Users\nina\reports",
        r"C:\Program Files\tool\bin",
        "C:\\Data\\",
        r"\\server\share\tmp",
        r"%APPDATA%\temp",
        r"^\s*\t\w+\n$",
        r"src\main\tests",
        r"^\d+\.\w+$",
        r"\bjob\b and \b\d+\b",
        r"$\frac{a}{b} \times 2$",
        r"$\beta \neq \theta \to \nu$, \(\rho \ne \text{load}\)",
        r"\underline{x} \rightarrow \begin{cases}",
    ],
)
def test_backslashes_are_kept_as_typed(typed, ending):
    assert split_reply(f'{{"tldr": "{typed}"{ending}')[1] == {"tldr": typed}
    assert split_reply(f'{{"tldr": "{typed}.\\nThen stop."{ending}')[1] == {"tldr": f"{typed}.\nThen stop."}


PIECES = [
    "\n",
    "\n\t",
    "\r\n",
    "\\",
    '"',
    " ",
    "é",
    "$5",
    "C:",
    "Plan B:",
    "new",
    "to",
    "text",
    "Then",
    "frac",
    "{",
    "/",
]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join), st.booleans())
def test_well_written_json_reads_as_json_does(text, ascii_only):
    assert split_reply(json.dumps({"tldr": text}, ensure_ascii=ascii_only))[1] == {"tldr": text}


@pytest.mark.parametrize("text", ["Plan B:\nuse it", "if a:\n\ttimes = 1", "$5 a month\nnot $6", "a\\times\nb", "a\tb"])
def test_real_escapes_stay_escapes(text):
    assert split_reply(json.dumps({"tldr": text}))[1] == {"tldr": text}
