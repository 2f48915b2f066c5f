"""A command is stopped at each of its writes in turn, and what follows must come out as if it had not been."""

import errno
import fcntl
import io
import os
import random
import runpy
import shutil
import sys
import traceback
from collections import Counter
from itertools import count

import pytest
from harness import PROJECT, QUESTION
from provider import Say, usual_reply
from sample import QUEUE, edit, front, plant

main = runpy.run_path(str(PROJECT / "council.py"))["main"]
KILLED = 137
SMALL = ("--members", "skeptic,builder", "--yes")
CHANGES = {"os.rename", "os.link", "os.remove", "os.mkdir", "os.chmod"}


def start(council, *words, prepare=lambda: None, cwd=None):
    """The real command in a fork, which is spared the interpreter's start."""
    if pid := os.fork():
        return pid
    code = 99
    try:
        os.chdir(cwd or council.cwd)
        os.environ.clear()
        os.environ.update(council.env)
        sys.argv, sys.stdin = ["council", *map(str, words)], io.StringIO()
        sys.stdout = sys.stderr = (council.folder / "said").open("w", buffering=1)
        prepare()
        code = main()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def wait(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def run(council, *words, **options):
    return wait(start(council, *words, **options))


def said(council):
    return (council.folder / "said").read_text()


def at_write(council, number, fault):
    """Call `fault` before that change to the disk; where a file is flushed, with the file, so that it can be torn."""
    counter = count(1)

    def reach(descriptor=None):
        if next(counter) == number:
            os.write(reached, b"!")
            fault(descriptor)

    def audit(event, args):
        writes = event in CHANGES or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR))
        if writes and str(args[0]).startswith(str(council.folder)):
            reach()

    reached = os.open(council.folder / "reached", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.fsync = reach
    sys.addaudithook(audit)


def kill(dice):
    def fault(descriptor):
        if descriptor is not None and dice.random() < 0.5:
            os.ftruncate(descriptor, os.fstat(descriptor).st_size - dice.randint(2, 40))
        os._exit(KILLED)

    return fault


def fill_disk(descriptor):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def each_write(council, words, fault):
    """The exit code of each stopped command, every one starting from the files as they are now."""
    kept = council.folder / "kept"
    shutil.copytree(council.cwd, kept)
    for number in count(1):
        shutil.rmtree(council.cwd)
        shutil.rmtree(council.state, ignore_errors=True)
        shutil.copytree(kept, council.cwd)
        council.provider.requests.clear()
        code = run(council, *words, prepare=lambda n=number: at_write(council, n, fault(random.Random(n))))
        if not (council.folder / "reached").read_text():
            assert (code, number > 5) == (0, True), said(council)
            return
        yield code


def files(council):
    paths = (path.relative_to(council.cwd) for path in council.cwd.rglob("*") if path.is_file())
    return {str(path): (council.cwd / path).read_text() for path in paths if path.parts[0] != ".git"}


@pytest.fixture(scope="module", autouse=True)
def _loaded():
    """Once, and not in every fork."""
    for name in ("engine.engine", "providers.openai_compatible", "surfaces.terminal.report", "surfaces.terminal.flags"):
        __import__(f"councilkit.{name}")


@pytest.mark.parametrize("place", [("--slug", "queue"), ("--out", QUEUE)])
@pytest.mark.slow
def test_a_run_killed_at_any_write_leaves_one_packet_and_one_adr_and_pays_for_nothing_twice(council, provider, place):
    council.git("init", "-q", "--template=")
    provider.on(lambda seen: Say(f"Said by {seen.role} in {seen.phase}.\n\n{usual_reply(seen)}"))
    words, adr = (*QUESTION, *council.gateway, *SMALL, "--adr", *place), "docs/decisions/0001-queue.md"
    words += ("--mode", "quick") if "--out" in place else ()

    for _ in each_write(council, words, kill):
        if [path.parent.name for path in council.journals()] == ["runs"]:
            assert QUEUE in said(council)  # it had printed its result, so the same command would be a new run
        else:
            whole = [line for path in council.journals() for line in path.read_text().splitlines(True) if "\n" in line]
            first = len(provider.requests)
            assert run(council, *words) == 0, said(council)
            asked = [f"Said by {seen.role} in {seen.phase}." for seen in provider.requests[first:]]
            assert not [reply for reply in asked if reply in "".join(whole)]
        assert sorted(files(council)) == [QUEUE, adr]
        assert front(council.cwd / QUEUE)["adr"] == adr and f"](../../{QUEUE})" in files(council)[adr]


@pytest.fixture
def four_files(council):
    """Accepting `again` changes it, the packet that it supersedes, and the ADR of each. Returns before and after."""
    plant(council, status="accepted", adr="adr/1.md")
    plant(council, "again.md", supersedes=QUEUE, adr="adr/2.md")
    council.write("adr/1.md", f"---\nstatus: accepted\n---\nThe [decision packet](../{QUEUE})\n")
    council.write("adr/2.md", "---\nstatus: proposed\n---\nThe [decision packet](../again.md)\n")
    before = files(council)
    assert run(council, "accept", "again") == 0
    after = files(council)
    assert sum(before[name] != after[name] for name in before) == 4
    for name, text in before.items():
        council.write(name, text)
    return before, after


@pytest.mark.slow
def test_the_command_after_a_killed_accept_finds_all_of_it_or_none(council, four_files):
    ends = Counter()
    for _ in each_write(council, ("accept", "again"), kill):
        halfway = {name: text for name, text in files(council).items() if ".tmp" not in name} not in four_files
        assert run(council, "list") == 0
        ends[halfway, four_files.index(files(council))] += 1
    assert set(ends) == {(False, 0), (True, 1), (False, 1)}


@pytest.mark.slow
def test_an_accept_whose_write_fails_changes_all_or_nothing_and_says_which(council, four_files):
    codes = set()
    for code in each_write(council, ("accept", "again"), lambda dice: fill_disk):
        assert {name: text for name, text in files(council).items() if ".tmp" not in name} == four_files[code == 0]
        assert code == 0 or ("No space left" in said(council) and files(council) == four_files[0])
        codes.add(code)
    assert codes == {0, 2}


@pytest.mark.slow
def test_a_half_done_change_never_overwrites_a_later_edit(council, four_files):
    for _ in each_write(council, ("accept", "again"), kill):
        if "superseded" in files(council)["adr/1.md"]:
            break
    edit(council.cwd / "again.md", "# Move", "# Ours: move")

    assert run(council, "check") == 2 and "its change to again.md can no longer be made" in said(council)
    assert run(council, "accept", "again") == 0
    # The packet that it replaces was superseded already, so its earlier status is no longer there to be noted.
    again = four_files[1]["again.md"].replace("# Move", "# Ours: move", 1).replace("superseded_was: accepted\n", "")
    assert files(council) == four_files[1] | {"again.md": again}


def without_folder_locks():
    """As on NFS, where only a file that is open for writing can be locked."""
    flock = fcntl.flock

    def refusing(descriptor, how):
        if not fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        flock(descriptor, how)

    fcntl.flock = refusing


@pytest.mark.parametrize("where", ["git", "no git", "no folder locks"])
@pytest.mark.slow
def test_accepts_at_once_keep_every_note(council, where):
    packet = plant(council)
    before, folders = set(files(council)), [council.cwd, packet.parent]
    if where == "no git":
        shutil.rmtree(council.cwd / ".git")
    options = {"prepare": without_folder_locks} if where == "no folder locks" else {}

    words = ("accept", "queue", "--by", "Finance", "--note")
    pids = [start(council, *words, f"Note {n}", cwd=folders[n % 2], **options) for n in range(8)]

    assert list(map(wait, pids)) == [0] * 8
    assert sorted(row["note"] for row in front(packet)["notes"]) == [f"Note {n}" for n in range(8)]
    assert set(files(council)) == before


@pytest.mark.slow
def test_twenty_runs_at_once_get_twenty_numbers(council):
    council.git("status")
    words = (*QUESTION, *council.gateway, *SMALL, "--mode", "quick", "--adr", "--slug")

    pids = [start(council, *words, f"queue-{n}") for n in range(20)]

    assert list(map(wait, pids)) == [0] * 20
    adrs = sorted(front(path)["adr"] for path in council.cwd.glob("council-packets/*"))
    assert [int(name.split("/")[2][:4]) for name in adrs] == list(range(1, 21))
    assert len(files(council)) == 40
