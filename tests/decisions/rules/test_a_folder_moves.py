"""A change moves a folder that a decision governs. Its debt stays debt, and what is added there is still found."""

import pytest
from governed import STORE, WORKER, change, code, on_a_branch
from hooked import RULES

from councilkit.decisions.checking import check_change
from councilkit.decisions.uncommitted import judge_uncommitted

BAD = "import redis\n"


def forbid(council, within):
    council.write(RULES, f"rules: [{{id: no-redis, message: No., forbid: redis, in: {within}}}]")


def with_debt(council):
    on_a_branch(council).write("src/queue/deep/old.py", BAD + code("old"))
    council.write(WORKER, BAD + code("worker"))
    council.write("src/queue/__init__.py", "")
    council.commit()
    return council


def objections(council):
    """The files that the agents' hook names at the stop, which must be those that `check` names."""
    at_stop = [line.partition(":")[0] for line in judge_uncommitted(council.cwd).errors]
    assert at_stop == [finding.file for finding in check_change(change(council, None)).findings if finding.rule]
    return at_stop


@pytest.mark.parametrize("within", ["[]", "[src/jobs/**]", "[src/jobs/deep/**]", "[src/queue/deep/**]"])
def test_a_rule_that_comes_with_the_move_finds_only_what_is_added(council, within):
    with_debt(council).git("mv", "src/queue", "src/jobs")
    forbid(council, within)
    council.write("src/jobs/deep/new.py", BAD)
    assert objections(council) == ["src/jobs/deep/new.py"]


@pytest.mark.parametrize(
    "within", ["[src/queue/deep/**]", "[src/queue/deep/old.py]", "[src/**, '!src/queue/store.py']"]
)
def test_a_committed_rule_for_a_part_of_the_folder_moves_with_it(council, within):
    forbid(with_debt(council), within)
    council.commit()
    council.write(STORE, BAD + code("store"))
    council.git("mv", "src/queue", "src/jobs")
    council.write("src/jobs/deep/old.py", BAD + code("old") + "from redis import Redis\n")
    assert objections(council) == ["src/jobs/deep/old.py"]


@pytest.mark.parametrize(
    ("within", "named"), [("[src/jobs/**]", []), ("[src/**, '!src/jobs/**']", ["src/queue/__init__.py"])]
)
def test_a_rule_that_names_the_new_folder_does_not_mean_what_was_left_behind(council, within, named):
    with_debt(council).git("mv", "src/queue", "src/jobs")
    council.git("rm", "-qf", "src/jobs/__init__.py")
    council.write("src/queue/__init__.py", BAD)
    forbid(council, within)
    assert objections(council) == named


def test_code_that_moves_in_from_outside_the_folder_is_new(council):
    with_debt(council).write("lib/cache.py", "from redis import Redis\n" + code("cache"))
    council.commit()
    council.git("mv", "src/queue", "src/jobs")
    council.git("mv", "lib/cache.py", "src/jobs")
    forbid(council, "[src/jobs/**]")
    assert objections(council) == ["src/jobs/cache.py"]


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("holder", ["scope", "rule"])
def test_an_exempt_folder_that_is_merged_into_another_does_not_exempt_that_one(council, holder, committed):
    globs = "[src/**, '!src/cache/**']"
    on_a_branch(council, scope=globs if holder == "scope" else "[src/**]").write("src/cache/lru.py", code("lru"))
    forbid(council, globs if holder == "rule" else "[]")
    council.commit()
    council.git("mv", "src/cache/lru.py", "src/queue")
    (council.cwd / "src/cache").rmdir()
    if committed:
        council.commit()
    council.write(WORKER, BAD + code("worker"))
    assert objections(council) == [WORKER]


@pytest.mark.parametrize("committed", [False, True])
def test_an_exempt_folder_that_is_renamed_stays_exempt(council, committed):
    on_a_branch(council, scope="[src/**, '!src/cache/**']").write("src/cache/lru.py", code("lru"))
    forbid(council, "[]")
    council.commit()
    council.git("mv", "src/cache", "src/memo")
    if committed:
        council.commit()
    for path in ("src/memo/new.py", "src/new.py"):
        council.write(path, BAD)
    assert objections(council) == ["src/new.py"]
