"""The time of the hook on one edit, and of `for`, beside `for` in another checkout. docs/performance.md explains.

python benchmarks/hook.py FOLDER-OF-1a3d33d
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from harness import Council
from hooked import BOOK, MESSAGE, writing
from measuring import missed, report
from provider import Provider
from sample import packet_text

ROUNDS = 11
MORE_RULES = """\
- {id: no-sql, message: Use the store., forbid_code: 'cursor.execute($$$)', language: python,
   examples: {bad: ['cursor.execute(sql)']}}
- {id: no-sleep, message: Use the clock., forbid: 'sleep_%(number)d\\(', in: ['src/%(number)d/**/*.py']}
"""
FILE = "src/7/worker.py"


def timed(council, command, event=None):
    """Wall seconds, processor seconds (git's too), and what was printed."""
    started, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(
        command, input=json.dumps(event), cwd=council.cwd, env=council.env, capture_output=True, text=True, check=True
    )
    return time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used, done.stdout


def fill(council, total):
    del council.env["COUNCIL_HOME"]  # as most users have it
    for number in range(total):
        council.write(f"council-packets/{number}.md", packet_text(status="accepted", scope=f"[src/{number}/**]"))
        council.write(f"council-packets/{number}.rules.yaml", BOOK + MORE_RULES % {"number": number})
        council.write(f"src/{number}/worker.py", "import os\n")
    council.commit()
    time.sleep(2)  # until then, the hook reads a new file as well as its times


def one_round(council, old, session):
    hook = council.command("hook")
    for kept in council.home.rglob("hook/*.json"):
        kept.unlink()
    runs = {
        "first": (hook, writing(council, "import sys\n", FILE, session=f"{session}a"), "additionalContext"),
        "edit": (hook, writing(council, "import sys\n", FILE, session=f"{session}b"), "additionalContext"),
        "denial": (hook, writing(council, "import redis\n", FILE), MESSAGE),
        "our for": (council.command("for", FILE), None, "council-packets/7.md"),
        "for": ([sys.executable, old, "for", FILE], None, "council-packets/7.md"),
    }
    for name, (command, event, expected) in runs.items():
        wall, processor, printed = timed(council, command, event)
        assert expected in printed, printed
        yield name, (wall, processor)


def main(old_checkout):
    provider, medians = Provider(), {}
    with tempfile.TemporaryDirectory() as folder:
        councils = {total: Council(Path(folder, str(total)).resolve(), provider) for total in (100, 1000)}
        for total, council in councils.items():
            fill(council, total)
        old = str(Path(old_checkout, "council.py").resolve())
        rounds = [
            {(total, name): times for total, council in councils.items() for name, times in one_round(council, old, at)}
            for at in range(ROUNDS + 1)
        ][1:]
    provider.close()
    for key in rounds[0]:
        medians[key] = [statistics.median(times) for times in zip(*(one[key] for one in rounds), strict=True)]
    print("| Measure | Result | At most | Detail |\n| --- | --: | --: | --- |")
    for name, ours, theirs, target in (
        ("`for` / `for` at 1a3d33d, 100 decisions", (100, "our for"), (100, "for"), 0.5),
        ("an edit / the same", (100, "edit"), (100, "for"), 0.333),
        ("a denial / the same", (100, "denial"), (100, "for"), 0.333),
        ("an edit with no digest / the same", (100, "first"), (100, "for"), None),
        ("an edit, 1,000 decisions / 100", (1000, "edit"), (100, "edit"), 3),
        ("a denial, 1,000 decisions / 100", (1000, "denial"), (100, "denial"), 3),
        ("an edit with no digest, 1,000 decisions / 100", (1000, "first"), (100, "first"), None),
    ):
        (wall, processor), (its_wall, its_processor) = medians[ours], medians[theirs]
        detail = f"{processor:.3f} s, {its_processor:.3f} s; by the wall clock {wall / its_wall:.2f}"
        report(name, processor / its_processor, target, detail)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
