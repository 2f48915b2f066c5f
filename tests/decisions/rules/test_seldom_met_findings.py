"""What `check` says where a tripwire, a link or a file's name is out of the ordinary."""

from governed import change, found, on_a_branch, on_main
from hooked import BOOK, RULES, WORKER, govern
from sample import QUEUE, edit, plant

from councilkit.decisions.checking import check_all, check_change
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.rules.rulebook import MAX_FILE_BYTES


def said(council, kind, **metrics):
    return [one.message for one in check_all(Decisions(council.cwd), metrics).findings if one.kind == kind]


def test_a_reading_can_be_too_low_and_a_misspelt_one_is_named(council):
    govern(council, "tripwires: [{id: idle, metric: jobs, below: 5, action: Stop.}]")
    assert "jobs is 2, below 5" in said(council, "tripwire", jobs=2)[0]
    assert said(council, "tripwire", jobs=5) == []
    assert "no tripwire in force reads job" in said(council, "unwatched", job=2)


def test_a_file_that_cannot_be_counted_is_named(council):
    govern(council, "tripwires: [{id: many, count: Worker, above: 5, action: Stop.}]")
    council.write("src/queue/big.txt", "x" * (MAX_FILE_BYTES + 1))
    (council.cwd / "src/queue/outside.py").symlink_to(council.write("workers.py", "Worker\n" * 9, council.home))
    (council.cwd / "src/queue/dangling.py").symlink_to("nothing")
    why = "is over the limit of 5 MB or cannot be read, so tripwire many did not count it"
    assert said(council, "unread") == [f"src/queue/big.txt {why}", f"src/queue/outside.py {why}"]


def test_a_rule_reaches_a_file_that_the_base_has_since_moved_into_its_scope(council):
    on_a_branch(council, scope="[src/jobs/**]")
    on_main(council, lambda: (council.git("mv", "src/queue", "src/jobs"), council.write(RULES, BOOK)))
    edit(council.cwd / WORKER, "worker_0", "import redis\nworker_0")
    broken = [(one.file, one.line, one.level) for one in check_change(change(council)).findings if one.rule]
    assert broken == [(WORKER, 1, "error")]


def test_a_change_answers_only_for_the_links_that_it_breaks(council):
    on_a_branch(council)
    plant(council, "council-packets/next.md", status="accepted", follows=QUEUE, amends="council-packets/lost.md")
    assert ("link", "council-packets/lost.md") in found(council)
    council.commit()
    (council.cwd / QUEUE).unlink()
    assert [path for kind, path in found(council, None) if kind == "link"] == [QUEUE]
