"""A repository in which an accepted packet governs `src/queue/**`, and ways to ask about its changes in process."""

import shutil
import subprocess

from sample import plant

from councilkit.decisions.change import Change
from councilkit.decisions.checking import check_all, check_change
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.governing import governing
from councilkit.engine.reviewing import under_review

WORKER, STORE = "src/queue/worker.py", "src/queue/store.py"


def code(word, lines=12):
    return "".join(f"{word}_{at} = {at}\n" for at in range(lines))


def on_a_branch(council, scope="[src/queue/**]"):
    plant(council, status="accepted", scope=scope)
    council.write(WORKER, code("worker"))
    council.write(STORE, code("store"))
    council.write("README.md", "Read me.\n")
    council.commit()
    council.git("checkout", "-qb", "work")
    return council


def on_main(council, work):
    council.git("checkout", "-q", "main")
    work()
    council.commit()
    council.git("checkout", "-q", "work")


def start_merging(council):
    """It stops before the commit, whether or not there are conflicts."""
    try:
        council.git("merge", "-q", "--no-commit", "--no-ff", "main")
    except subprocess.CalledProcessError:
        assert (council.cwd / ".git/MERGE_HEAD").exists()


def become_clone(council, *options):
    """Go on in a clone of the branch, which has a `main` of its own."""
    source = council.cwd.rename(council.folder / "origin")
    shutil.copytree(source / ".git/info", council.cwd / ".git/info")  # so that the harness does not start a repository
    council.git("clone", "-q", "--no-single-branch", *options, f"file://{source}", str(council.folder / "clone"))
    shutil.rmtree(council.cwd)
    (council.folder / "clone").rename(council.cwd)
    council.git("branch", "-q", "main", "origin/main")
    council.git("config", "user.name", "Test Owner")
    council.git("config", "user.email", "owner@example.com")


def change(council, ref="main", **options):
    return Change(Decisions(council.cwd), ref, **options)


def found(council, ref="main", **options):
    """What `check` says of the change."""
    return [(one.kind, one.path) for one in check_change(change(council, ref, **options)).findings]


def found_in_all(council):
    return [(one.kind, one.path) for one in check_all(Decisions(council.cwd)).findings]


def governed_by_for(council, *paths):
    answer = governing(Decisions(council.cwd).library, [str(council.cwd / path) for path in paths])
    return sorted({path for _, governed in answer.found for path in governed})


def reviewed(council):
    return under_review(council.cwd, "main")
