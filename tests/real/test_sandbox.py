"""The confinement, with the real bubblewrap. Each command is bounded by itself too, in case a limit fails."""

import os
import socket
import subprocess
import sys
import threading
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from councilkit.experiments.copies import CopiedFile, archive
from councilkit.experiments.dependencies import Dependencies
from councilkit.model.experiments import SandboxLimits
from councilkit.repository.sandbox import KILLED, Sandbox, check_sandbox


def running(mark):
    """The processes that have this in their command line."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [path] if mark.encode() in path.read_bytes() else []
    return found


def unique_sleep():
    return f"20.{uuid.uuid4().int % 10**9}"


@pytest.fixture
def top(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def run(top):
    def run(command, stop=None, names=(), **limits):
        sandbox = Sandbox(top, Dependencies(top, names).mounts(), SandboxLimits(**limits))
        return sandbox.run(command, [archive({"kept.txt": CopiedFile(b"kept\n")})], stop)

    return run


def test_a_command_has_its_copy_and_gives_its_exit_and_both_streams(run):
    check_sandbox()
    finished = run("cat kept.txt; echo two >&2; echo new > kept.txt; exit 3")
    assert (finished.exit, finished.output, finished.limit) == (3, b"kept\ntwo\n", "")
    assert run("cat kept.txt").output == b"kept\n"


def test_a_server_on_loopback_is_out_of_reach(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        finished = run(f'python -c "import socket; socket.create_connection({server.getsockname()!r}, 2)"')
        assert b"ConnectionRefusedError" in finished.output
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_home_the_tree_and_the_variables_are_not_there(run, top, tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    for path in (home / "diary", top / ".env"):
        path.write_text("private words")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("MINE", "private words")
    finished = run(f"cat {home}/diary ~/diary {top}/.env; env; cat /proc/[0-9]*/environ")
    assert b"private words" not in finished.output and finished.output.count(b"No such file") >= 3


def test_nothing_that_it_writes_reaches_the_disk(run, top, tmp_path):
    assert run(f"touch {top}/new /tmp/{tmp_path.name}.new ~/new").exit == 0
    assert list(top.iterdir()) == [] and not Path(f"/tmp/{tmp_path.name}.new").exists()
    assert run("for folder in / /usr /etc /dev /council; do [ -w $folder ] && echo $folder; done").output == b""


def test_it_has_no_privilege(run):
    assert run("id -u; grep -c '^Cap\\(Eff\\|Prm\\):.0*$' /proc/self/status").output == b"65534\n2\n"


@pytest.mark.parametrize(
    ("command", "limits", "words"),
    [
        ("sleep {sleep}", {"seconds": 1}, "1 seconds"),
        ("(setsid sleep {sleep} &); exec >&- 2>&-; sleep {sleep}", {"seconds": 1}, "1 seconds"),
        ("yes | head -c 5000000; sleep {sleep}", {"output_bytes": 10_000}, "10,000 bytes"),
        ("for n in $(seq 24); do sleep {sleep} & done; wait", {"processes": 20}, "20 processes"),
        (
            "for n in 1 2 3; do python -c 'import time; x = b\"x\" * 40_000_000; time.sleep({sleep})' & done; wait",
            {"memory_mb": 100},
            "100 MB of memory",
        ),
    ],
)
def test_it_is_stopped_at_each_limit_and_leaves_nothing_running(run, command, limits, words):
    finished = run(command.format(sleep=(mark := unique_sleep())), **limits)
    assert finished.exit == KILLED and words in finished.limit
    assert len(finished.output) <= 10_000 and not running(mark)


def test_the_kernel_also_holds_the_processes_and_the_memory(run):
    """Between two looks at it, and also when root runs it."""
    assert run("ulimit -p; ulimit -d", processes=20, memory_mb=100).output.split() == [b"40", b"204800"]
    assert b"Cannot fork" in run("prlimit --nproc=2 sh -c 'sleep 1 & sleep 1 & sleep 1 & wait'").output


@pytest.mark.parametrize("folder", [".", "/tmp", "/dev/shm", "~"])
def test_what_it_may_write_is_limited(run, folder):
    finished = run(f"for n in 1 2 3 4 5 6; do head -c 900000 /dev/zero > {folder}/$n || exit 9; done", disk_mb=1)
    assert finished.exit == 9 and b"No space left" in finished.output


def test_a_child_that_is_left_behind_ends_with_the_command(run):
    assert run(f"setsid sleep {(mark := unique_sleep())} &").exit == 0 and not running(mark)


def test_it_can_be_stopped(run):
    stop = threading.Event()
    threading.Timer(0.3, stop.set).start()
    assert run(f"sleep {(mark := unique_sleep())}", stop).exit == KILLED and not running(mark)


def test_a_stop_before_it_is_set_up_does_not_blame_the_sandbox(run):
    (stop := threading.Event()).set()
    assert run(f"sleep {(mark := unique_sleep())}", stop).exit == KILLED and not running(mark)


def test_keys_and_sockets_among_the_dependencies_are_hidden(run, top, tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", top / ".venv"], check=True)
    site = next(top.glob(".venv/lib/*/site-packages"))
    (site / "helper.py").write_text("print('helper')")
    (top / "node_modules/.cache").mkdir(parents=True)
    (tmp_path / "diary").write_text("private words")
    (site / "link").symlink_to(tmp_path / "diary")
    private = [site / ".env", top / ".venv/bin/activate", top / ".venv/pip.conf", top / "node_modules/id_rsa"]
    private.append(top / "node_modules/.cache/bundle.js")
    for path in private:
        path.write_text("private words")
    monkeypatch.chdir(site)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("door")
        files = " ".join(map(str, [*private, site / "link"]))
        finished = run(
            f"cat {files}; python -m helper; [ ! -S {site}/door ] && [ ! -w {site} ]", names=["package.json"]
        )
    assert finished.exit == 0 and finished.output.endswith(b"helper\n") and b"private" not in finished.output


def test_dependencies_that_came_with_the_clone_are_not_mounted(run, top, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", elsewhere], check=True)
    (elsewhere / "lib" / "diary").write_text("private words")
    for name in (".venv", "node_modules"):
        (top / name).symlink_to(elsewhere)
    for words in (["init", "-q"], ["add", "-A"]):
        subprocess.run(["git", *words], cwd=top, env={"PATH": os.defpath}, check=True)
    finished = run(f"cat .venv/lib/diary node_modules/lib/diary {elsewhere}/lib/diary", names=["package.json"])
    assert finished.output.count(b"No such file") == 3
