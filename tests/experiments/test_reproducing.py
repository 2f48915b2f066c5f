"""What counts as reproducing a fault, and how experiments are read and shown. tests/real runs them."""

import json
import random
import subprocess
from threading import Event

import pytest
from markdown_it import MarkdownIt

from councilkit.debate.replies import split_reply
from councilkit.debate.requests import read_requests
from councilkit.experiments.bench import Bench
from councilkit.experiments.copies import CopiedFile
from councilkit.experiments.doubts import doubt_of
from councilkit.model.experiments import Experiment, Probe, Ran
from councilkit.packets.markdown import verbatim
from councilkit.repository.sandbox import Finished, Sandbox
from councilkit.secrets.guard import Guard

BEFORE = {"app/jobs.py": CopiedFile(b"def old(rows, strict):\n    return rows.size\n")}
AFTER = {"app/jobs.py": CopiedFile(b"def new(rows):\n    return None\n")}
PIECES = [
    *"\\\"'$`{}[]^\n\t #",
    "\\b",
    "\\n",
    "\r\n",
    "neq",
    "times",
    "C:\\new",
    "END",
    "```",
    "## A",
    "---",
    "é",
    "to",
]


def experiment(**more):
    return Experiment(**{"id": "E1", "asked_by": ("skeptic",), "claim": "", "command": "true", "files": {}} | more)


def traceback(error, where="./probe.py"):
    return f'Traceback:\n  File "./probe.py", line 1, in <module>\n  File "{where}", line 2, in f\n{error}\n'


@pytest.mark.parametrize(
    ("text", "output", "doubt"),
    [
        ("assert run() == 1", traceback("AssertionError"), ""),
        ("run().size", traceback("AttributeError: 'NoneType' object has no attribute 'size'"), ""),
        ("run().upper()", traceback("AttributeError: 'int' object has no attribute 'upper'"), ""),
        ("import app.cli # old", traceback("ImportError: cannot import name 'old'", "./app/cli.py"), ""),
        ("run(open('input.txt'))", traceback("ValueError", "./app/jobs.py"), ""),
        ("from app.jobs import old", traceback("ImportError: cannot import name 'old' from 'app.jobs'"), "`old`"),
        ("import app.gone", traceback("ModuleNotFoundError: No module named 'app.gone'"), "`app.gone`"),
        ("jobs.old()", "probe.py:3: AttributeError\nE  AttributeError: module 'jobs' has no attribute 'old'", "`old`"),
        ("f(strict=1)", traceback("TypeError: f() got an unexpected keyword argument 'strict'"), "`strict`"),
        ("old(1, 2)", traceback("TypeError: old() takes 1 positional argument but 2 were given"), "`old`"),
        ("jobs.old()", "TypeError: jobs.old is not a function", "`old`"),
        ("run()", traceback("MemoryError", "./app/jobs.py"), "limit"),
        ("run()", traceback("OSError: [Errno 28] No space left on device", "./app/jobs.py"), "limit"),
        ("run()", traceback("OSError: [Errno 101] Network is unreachable", "./app/jobs.py"), "sandbox"),
        ("assert 'size' in inspect.getsource(jobs)", traceback("AssertionError"), "reads the source"),
        ("ast.parse(open('app/jobs.py').read())", traceback("AssertionError"), "reads the source"),
    ],
)
def test_how_a_probe_failed_may_rule_it_out(text, output, doubt):
    found = doubt_of(Probe("python probe.py", (("probe.py", text),)), Ran(1, output), BEFORE, AFTER)
    assert doubt in found and bool(found) == bool(doubt)


@pytest.mark.parametrize(
    ("command", "exit_code", "doubt"),
    [
        ("python -m app | grep -q 'a; b'", 1, ""),
        ("! grep -rq 'None | 1' . && echo fine", 1, "reads the source"),
        ("python -m app && grep -q size app/jobs.py", 1, "reads the source"),
        ("timeout 1 python -m app", 124, "timed out"),
        ("./run.sh", 127, "not found"),
    ],
)
def test_so_may_its_command(command, exit_code, doubt):
    found = doubt_of(Probe(command), Ran(exit_code, ""), BEFORE, AFTER)
    assert doubt in found and bool(found) == bool(doubt)


@pytest.mark.parametrize("odd_run", [None, *range(3, 11)])
def test_one_repeat_that_differs_rules_it_out(tmp_path, odd_run):
    exits = [1, 0, 1, *[0, 1] * 4]  # after, before, the control, and then each side again
    if odd_run:
        exits[odd_run] ^= 1

    class Scripted(Sandbox):
        def run(self, *_):
            return Finished(exits.pop(0), b"")

    done = Bench(Scripted(tmp_path), BEFORE, AFTER, Guard()).carry_out(experiment(), Probe("python -m app"), Event())
    assert (done.reproduces, "repeated" in done.doubt) == (not odd_run, bool(odd_run))


def texts(number):
    chance = random.Random(7)
    return ["x" + "".join(chance.choices(PIECES, k=12)).replace("\r", "\\r") + "x\n" for _ in range(number)]


def test_a_program_is_read_from_a_reply_as_it_was_written():
    for text in texts(500):
        reply = json.dumps({"run": [{"claim": "c", "files": {"probe.py": text}, "command": text}]})
        (wanted,) = read_requests(split_reply(f"Looking.\n```json\n{reply}\n```")[1])
        assert wanted.probe == Probe(text.strip(), (("probe.py", text),))


def test_an_engine_with_a_schema_gives_its_files_as_a_list():
    (wanted,) = read_requests({"run": [{"files": [{"name": "a.py", "text": "1"}], "command": "python a.py"}]})
    assert wanted.probe == Probe("python a.py", (("a.py", "1\n"),))


def test_the_packets_script_is_one_block_and_writes_the_same_files(tmp_path):
    files = {f"a folder/{at}.txt": text for at, text in enumerate(texts(30))}
    (block,) = MarkdownIt().parse(verbatim(experiment(files=files).script, "sh"))
    subprocess.run(["sh", "-c", block.content], cwd=tmp_path, check=True)
    assert {name: (tmp_path / name).read_text() for name in files} == files
