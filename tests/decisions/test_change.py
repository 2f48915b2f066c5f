"""`for`, and `check` on a change."""

import json

import pytest
from sample import EVIDENCE, QUEUE, day, edit, findings, front, plant

ADR = "# 2. Keep the API stable\n\nDate: 2024-03-01\n\n## Status\n\nAccepted\n\n## Decision\n\n`src/api/` only grows.\n"


@pytest.fixture
def branch(council):
    """On a branch from a main that has an accepted packet and an ADR."""
    plant(council)
    council.write("src/api/users.py", "def users(): ...\n")
    council.write("doc/adr/0002-keep-the-api-stable.md", ADR)
    council.write("CHANGELOG.md", "Changes\n")
    assert council("accept", "queue", "--scope", "src/jobs/**", "docs/*.md").code == 0
    council.commit()
    council.git("checkout", "-qb", "work")
    return council


def checked(council, *words):
    result = council("check", "--json", *(words or ("--base", "main")))
    assert result.json["ok"] == (result.code == 0)
    return result.code, [(one["level"], one["kind"], one["path"]) for one in result.json["findings"]]


def test_for_names_the_decisions_of_files_folders_and_files_to_come(branch):
    def paths(*typed, **options):
        return [row["path"] for row in branch("for", "--json", *typed, **options).json]

    adr = "doc/adr/0002-keep-the-api-stable.md"
    assert paths("src/jobs/new.py") == paths(branch.cwd / EVIDENCE) == [QUEUE]
    assert paths("src") == paths("users.py", cwd=branch.cwd / "src/api") == paths("src\\api\\users.py") == [adr]
    assert paths("CHANGELOG.md") == []
    assert "Decision: Postgres" in branch("for", EVIDENCE).out
    assert branch("for", "../elsewhere").code == 2


def test_an_unrelated_change_passes_even_strictly_when_a_decision_is_stale_or_due(council):
    plant(council, status="accepted", revisit=day(-1))
    edit(council.cwd / EVIDENCE, "\n", "\nMore.\n")
    council.commit()
    council.git("checkout", "-qb", "work")
    council.write("CHANGELOG.md", "A line.\n")
    council.commit()
    assert checked(council, "--base", "main", "--strict") == (0, [])
    assert council("check").code == 1


def test_touching_evidence_is_a_warning_and_touching_a_scope_is_a_note(branch):
    branch.write("src/api/users.py", "def people(): ...\n")
    branch.write(EVIDENCE, (branch.cwd / EVIDENCE).read_text() + "More.\n")
    branch.commit()
    expected = [("warning", "changed", EVIDENCE), ("note", "governed", "src/api/users.py")]
    assert checked(branch) == (0, expected)
    assert checked(branch, "--base", "main", "--strict") == (1, expected)


def test_removing_a_file_or_a_quoted_passage_is_an_error_until_the_decision_is_accepted_again(branch):
    branch.write(EVIDENCE, "Nothing of it is left.\n")
    assert ("error", "quote", EVIDENCE) in checked(branch)[1]
    branch.git("rm", "-qf", EVIDENCE)
    code, found = checked(branch)
    assert code == 1 and ("error", "gone", EVIDENCE) in found
    assert branch("accept", "queue").code == 0
    assert checked(branch)[0] == 0


def test_a_quote_that_was_lost_on_the_base_is_not_this_changes_error(branch):
    branch.write(EVIDENCE, "Nothing of it is left.\n")
    branch.commit()
    branch.write(EVIDENCE, "Still nothing.\n")
    assert checked(branch, "--base", "HEAD") == (0, [("warning", "changed", EVIDENCE)])


def test_a_rename_is_followed_with_and_without_a_base(branch):
    branch.git("mv", EVIDENCE, "docs/jobs.md")
    branch.commit()
    assert findings(branch) == [] and checked(branch)[0] == 0
    branch("accept", "queue")
    assert "docs/jobs.md" in [entry["path"] for entry in front(branch.cwd / QUEUE)["context"]]
    edit(branch.cwd / "docs/jobs.md", "\n", "\nMore.\n")
    assert findings(branch) == [("changed", "docs/jobs.md")]


def test_breaking_or_removing_a_packet_is_reported(branch):
    edit(branch.cwd / QUEUE, "status: accepted", "status: acepted")
    assert checked(branch) == (1, [("error", "broken", None)])
    (branch.cwd / QUEUE).unlink()
    assert checked(branch) == (0, [("warning", "edited", None)])


def test_staged_looks_only_at_the_index(branch):
    kept = (branch.cwd / EVIDENCE).read_text()
    branch.write(EVIDENCE, "Nothing of it is left.\n")
    assert checked(branch, "--staged") == (0, [])
    branch.git("add", EVIDENCE)
    branch.write(EVIDENCE, kept)
    assert checked(branch, "--staged")[0] == 1


def test_two_adrs_with_one_number_are_a_warning(branch):
    branch.write("doc/adr/0002-use-grpc.md", ADR.replace("Accepted", "Proposed"))
    branch.commit()
    whole = branch("check")
    assert whole.code == 0 and "same number as doc/adr/0002-keep" in whole.out
    assert [kind for _, kind, _ in checked(branch)[1]] == ["twins"]


def test_a_shallow_clone_is_told_the_cure(branch):
    branch.write("CHANGELOG.md", "A line.\n")
    branch.commit()
    branch.git("clone", "-q", "--depth", "1", f"file://{branch.cwd}", str(branch.folder / "ci"))
    result = branch("check", "--base", "origin/main", cwd=branch.folder / "ci")
    assert result.code == 2 and "fetch-depth: 0" in result.err


def test_each_format_carries_the_finding(branch):
    branch.git("rm", "-q", EVIDENCE)

    def printed(form):
        return branch("check", "--base", "main", "--format", form).out

    assert printed("text").startswith(f"{EVIDENCE}: error: {QUEUE}: ")
    assert printed("github").startswith(f"::error file={EVIDENCE},")
    assert f"| error | `{EVIDENCE}` |" in printed("markdown")
    assert json.loads(printed("sarif"))["runs"][0]["results"][0]["ruleId"] == "gone"
