"""What has changed is measured from the text that was recorded, whether or not that was committed."""

import shutil

import pytest
from sample import EVIDENCE, RANGED, edit, front, plant

from councilkit.decisions.decisions import Decisions
from councilkit.decisions.evidence_diff import evidence_diff
from councilkit.secrets.guard import Guard


def changed_lines(council):
    diffs = evidence_diff(Decisions(council.cwd).library.find("queue"), council.cwd, Guard())
    return [line for diff in diffs.values() for line in diff.split("\n")[2:] if line[:1] in ("+", "-")]


def add(council, line, name=EVIDENCE):
    council.write(name, (council.cwd / name).read_text() + line + "\n")


@pytest.mark.parametrize("committed", [True, False])
def test_accepting_again_is_the_new_start(council, provider, committed):
    path = plant(council, status="accepted")
    add(council, "Seen.")
    if committed:
        council.commit()
    council("accept", "queue")
    assert front(path)["renewed_commit"] == council.git("rev-parse", "HEAD").strip()
    add(council, "New.")

    assert changed_lines(council) == ["+New."]
    council.debate("--supersedes", "queue", "--mode", "quick")
    assert "\n+New." in provider.requests[0].shared and "+Seen." not in provider.requests[0].shared


@pytest.mark.parametrize(("clone", "shown"), [("the same", ["+New."]), ("has it", ["+New."]), ("lacks it", [])])
def test_lines_that_were_uncommitted_at_the_debate_are_not_new(council, clone, shown):
    council.write(EVIDENCE, "Old.\n")
    council.commit()
    add(council, "Uncommitted.")
    council.debate("--context-files", EVIDENCE, "--slug", "queue", "--mode", "quick")
    if clone == "has it":
        council.commit()
    if clone != "the same":
        shutil.rmtree(council.cwd / ".git" / "council-evidence")
    add(council, "New.")
    council.commit()
    assert changed_lines(council) == shown


def test_of_a_range_only_the_changes_near_it_are_shown(council):
    plant(council, status="accepted")
    add(council, "filler\n" * 20 + "Far away.", RANGED)
    council.commit()
    third = (council.cwd / RANGED).read_text().split("\n")[2]
    edit(council.cwd / RANGED, third, "Near.")
    edit(council.cwd / RANGED, "Far away.", "Still far.")
    assert changed_lines(council) == [f"-{third}", "+Near."]


def test_a_file_that_may_not_be_sent_is_neither_copied_nor_shown(council):
    plant(council, status="accepted")
    council.write(".councilignore", "docs/\n")
    add(council, "Private.")
    council("accept", "queue")
    add(council, "More.")
    assert changed_lines(council) == [] and not (council.cwd / ".git" / "council-evidence").exists()
