"""`symbol`, `history` and outlines: what a seat gets, and what it never gets."""

import subprocess

import pytest

from councilkit.briefing.explored import Explored
from councilkit.briefing.exploring import cost, serve
from councilkit.model.brief import Brief
from councilkit.model.exploring import Exploring, Wanted
from councilkit.repository.offered import OfferedFiles
from councilkit.repository.outlines import outline
from councilkit.secrets.guard import Guard

TOKEN = "ghp_" + "q7Zr" * 9
WORKER = """\
class Worker:
    # Takes one job.
    @locked
    def claim(self):
        return self.queue.pop()


class Insurer:
    def claim(self):
        return "money"
"""
LOOP = (
    "from jobs.worker import claim\n\n\ndef run(worker):\n    # claim it\n    return worker.claim()\n\n\nreclaim = 1\n"
)


@pytest.fixture
def git(council):
    def run(*words):
        identity = "-c", "user.name=Owner", "-c", "user.email=owner@example.com"
        subprocess.run(["git", "-C", council.cwd, *identity, *words], check=True, capture_output=True)

    council.write("jobs/worker.py", WORKER)
    council.write("jobs/loop.py", LOOP)
    council.commit()
    return run


@pytest.fixture
def commit(council, git):
    def one(message, files):
        for name, text in files.items():
            council.write(name, text)
        git("add", "-A")
        git("commit", "-m", message)

    return one


@pytest.fixture
def ask(council, git):
    def one(verb, text, room=30_000, again=False, folder="."):
        brief = Brief(goal="", topic="", exploring=Exploring(1, room, "shop"), asks_again=again)
        files = Explored(OfferedFiles(council.cwd / folder, council.cwd, ""), Guard())
        return serve(files, brief, {"skeptic": [Wanted(verb, text)]})

    return one


@pytest.mark.parametrize(
    ("name", "text", "span"),
    [
        ("a.py", "class W:\n  @d(\n    1)\n  def c(s):\n    local = 1\n", (2, 5)),
        ("tool", "#!/usr/bin/env python3\nclass W:\n  def c(s): pass\n", (3, 3)),
        ("a.go", "package a\n// c claims.\nfunc (w *W) c() {\n}\n", (2, 4)),
        ("a.rs", "impl<T> Job for W<T> {\n  #[inline]\n  fn c() {}\n}\n", (2, 3)),
        ("a.ts", "class W {\n  c = () => {\n    const local = 1\n  }\n}\n", (2, 4)),
        ("a.cpp", "int *W::c(struct job *next) {\n}\n", (1, 2)),
        ("a.java", "class W {\n  void c() { int local = 1; }\n}\n", (2, 2)),
        ("a.cs", "class W {\n  void c() {}\n}\n", (2, 2)),
        ("a.kt", "class W {\n  fun c() {}\n}\n", (2, 2)),
        ("a.rb", "class W\n  def c\n  end\nend\n", (2, 3)),
        ("a.php", "<?php class W {\n  function c() {}\n}\n", (2, 2)),
    ],
)
def test_a_method_is_outlined_with_its_class_and_without_its_locals(name, text, span):
    last = outline(name, text)[-1]
    assert (last.name, last.first, last.last) == ("W.c", *span)


def test_prose_is_outlined_by_its_headings():
    text = "---\ntitle: Queues\n---\n```sh\n# no heading\n```\n## Limits\nNine.\n\nCosts\n-----\n"
    found = [(one.name, one.first, one.last) for one in outline("a.md", text)]
    assert found == [("Queues", 1, 6), ("Limits", 7, 9), ("Costs", 10, 11)]


@pytest.mark.parametrize(
    "typed", ["Worker.claim", "`Worker.claim()`", "jobs.Worker::claim", "jobs/worker.py:Worker.claim"]
)
def test_a_symbol_gives_its_whole_definition_then_its_uses_with_their_functions(ask, typed):
    definition, uses = ask("symbol", typed)
    assert definition.file.label == "jobs/worker.py:2-5"
    assert "jobs/loop.py:5-7 in run (4-6)" in uses.listing and len(uses.excerpts) == 1


def test_a_bare_name_gives_each_definition_and_an_unknown_one_says_so(ask):
    assert [found.file.lines for found in ask("symbol", "claim") if found.file] == [(2, 5), (9, 10)]
    assert ask("symbol", "Heir.run")[0].file.label == "jobs/loop.py:4-6"
    assert "no code that may be read has this name" in ask("symbol", "absent")[0].note
    assert ask("symbol", "a + b +")[0].refused


def test_a_symbol_tells_nothing_of_a_file_that_stays(ask, council):
    council.write(".councilignore", "legal/\n")
    council.write("legal/deal.py", "def price():\n    return 9\n")
    council.write("deploy.py", f"def price():\n    return '{TOKEN}'\n")
    [hidden], [absent] = ask("symbol", "price"), ask("symbol", "prize")
    assert (hidden.shown, hidden.note) == (False, absent.note)


def test_history_gives_whole_messages_with_no_address_and_no_old_content(ask, commit, council):
    body = "Pop from the left\n\nThe oldest job starved.\n\nSigned-off-by: Owner <owner@example.com>"
    commit(body, {"jobs/worker.py": WORKER.replace("pop()", "popleft()")})
    commit("Pay less", {"jobs/worker.py": WORKER.replace("pop()", "popleft()").replace("money", "coins")})
    whole, ranged = ask("history", "jobs/worker.py")[0].listing, ask("history", "jobs/worker.py:4-5")[0].listing
    assert whole.index("Pay less") < whole.index("Pop from the left\n\nThe oldest job starved.")
    assert "starved" in ranged and "Pay less" not in ranged
    assert not [word for word in ("@", "pop()", "money") if word in whole + ranged]

    # A range is that of the file on disk.
    council.write("jobs/worker.py", "# new\n" * 5 + (council.cwd / "jobs/worker.py").read_text())
    assert ask("history", "jobs/worker.py:9-10")[0].listing == ranged
    assert ask("history", "jobs/worker.py:2-3")[0].note == "these lines have not been committed"
    assert ask("history", "worker.py:9-10", folder="jobs")[0].listing == ranged


def test_history_withholds_a_message_with_a_secret_or_about_a_file_that_stays(ask, commit, council):
    commit("Keep deals home", {".councilignore": "legal/\n"})
    commit("Sell for nine million", {"legal/deal.md": "Nine.\n", "jobs/loop.py": LOOP + "a = 1\n"})
    commit(f"Log in with {TOKEN}", {"jobs/loop.py": LOOP})
    listing = ask("history", "jobs/loop.py")[0].listing
    assert listing.count("withheld") == 2 and "million" not in listing and "ghp_" not in listing
    council.write("new.py", "a = 1\n")
    for name in ("legal/deal.md", "../outside", "new.py", "--all"):
        assert ask("history", name)[0].refused


def test_history_runs_no_program_that_the_repository_names(ask, git, council):
    council.write(".gitattributes", "* diff=own filter=own\n")
    for key in ("diff.own.textconv", "diff.own.command", "diff.external", "filter.own.clean"):
        git("config", key, f"touch {council.home}/ran; cat")
    council.write("jobs/worker.py", WORKER + "more = 1\n")
    assert ask("history", "jobs/worker.py:4-5")[0].shown and ask("history", "jobs/worker.py")[0].shown
    assert not (council.home / "ran").exists()


def test_a_file_that_does_not_fit_comes_as_its_outline_and_at_the_last_chance_with_its_start(ask, council):
    council.write("big.py", "".join(f"def step_{at}():\n" + "    work(1, 2, 3)\n" * 49 for at in range(20)))
    [outlined] = ask("read", "big.py", room=2000, again=True)
    assert outlined.request == "outline big.py" and outlined.listing.endswith("\n951-1000 step_19")
    outlined, start = ask("read", "big.py", room=2000)
    assert outlined.is_outline and start.file.lines[0] == 1 and cost(outlined) + cost(start) <= 2000


@pytest.mark.parametrize(("ending", "encoding"), [("\r\n", "utf-8-sig"), ("\r", "cp1252"), ("\r\n", "utf-16")])
def test_a_symbol_is_found_however_its_file_was_saved(ask, council, ending, encoding):
    council.write("pay.py", "# Café prices\n\n\ndef charge():\n    pass\n".replace("\n", ending).encode(encoding))
    assert ask("symbol", "charge")[0].file.text == "def charge():\n    pass\n"
