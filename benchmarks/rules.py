"""`check --base` with many rules on a large change, beside semgrep with the same rules and files.

    python benchmarks/rules.py PATH/TO/semgrep

Both must report the same lines, or no time is taken. It exits 1 if a target is missed.
"""

import json
import random
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

import yaml
from harness import NOWHERE, Council
from measuring import missed, report
from provider import Provider

FILES, CHANGED, RULES, PLANTED = 20_000, 500, 100, 50
ROUNDS = 3


def source(seed):
    """About 130 lines that use every rule's module in an allowed way now and then, so that no rule is idle."""
    chance = random.Random(seed)
    lines = [f"import lib{chance.randrange(RULES)}x" for _ in range(5)]
    for number in range(18):
        name = f"store{chance.randrange(RULES)}"
        lines += [
            f"\ndef step_{seed}_{number}(jobs, limit={number}):",
            f'    """Never {name}.execute here."""',
            "    for job in jobs[:limit]:",
            f"        if job.retries > {chance.randrange(9)}:",
            f"            {name}.enqueue(job, timeout=limit * 2)",
            "    return [job.name for job in jobs if job.done]",
        ]
    return "\n".join(lines) + "\n"


def violation(number):
    return f"import lib{number}" if number % 2 else f"store{number}.execute(query)"


def rule(number):
    """Half are patterns and half are syntax. Ours, and the same as semgrep writes it."""
    about = {"id": f"r{number}", "message": "Do it the agreed way."}
    theirs = about | {"languages": ["python"], "severity": "ERROR", "paths": {"include": ["/src/**"]}}
    ours = about | {"examples": {"bad": [violation(number)]}}
    if number % 2:
        pattern = rf"^[ \t]*(import|from) lib{number}\b"
        return ours | {"forbid": pattern}, theirs | {"pattern-regex": f"(?m){pattern}"}
    ours |= {"forbid_code": f"store{number}.execute($$$)", "language": "python"}
    return ours, theirs | {"pattern": f"store{number}.execute(...)"}


def name(number):
    return f"src/p{number % 200}/m{number}.py"


def arrange(council, rules, changed):
    """Ten rules to a decision on `main`, and the change as one commit after it. Returns the changed files."""
    council.git("checkout", "-q", "main")
    council.git("rm", "-rq", "--ignore-unmatch", "docs")
    for start in range(0, rules, 10):
        stem = f"docs/adr/{start // 10 + 1:04}-topic"
        council.write(f"{stem}.md", "---\nstatus: accepted\nscope: [src/**]\n---\n# Topic\n\n## Decision\n\nSo.\n")
        council.write(f"{stem}.rules.yaml", yaml.safe_dump({"rules": [rule(start + at)[0] for at in range(10)]}))
    council.commit()
    council.git("checkout", "-q", "-B", "change")
    for number in range(changed):
        added = violation(number) if number < PLANTED else "VERSION = 2"
        council.write(name(number), f"{source(number)}{added}\n")
    council.commit()
    return [name(number) for number in range(changed)]


def timed(council, command):
    """Seconds on the clock, seconds of CPU, and what it printed."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, cwd=council.cwd, env=council.env, capture_output=True, text=True)
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode > 1 or not done.stdout:
        sys.exit(done.stderr)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, json.loads(done.stdout)


def medians(council, *commands):
    """For each command, its median wall and CPU seconds. They take turns, so that a busy machine slows all alike."""
    rounds = [[timed(council, command)[:2] for command in commands] for _ in range(ROUNDS)]
    return [
        [statistics.median(column) for column in zip(*samples, strict=True)] for samples in zip(*rounds, strict=True)
    ]


def compare(title, ours, other, target):
    for at, clock in enumerate(("wall", "CPU")):
        report(f"{title}, {clock} time", ours[at] / other[at], target, f"{ours[at]:.1f} s, {other[at]:.1f} s")


def main(council, semgrep):
    council.env["PATH"] += f":{semgrep.parent}:/usr/bin:/bin"
    council.env |= {"SEMGREP_SEND_METRICS": "off", "SEMGREP_ENABLE_VERSION_CHECK": "0", "SEMGREP_URL": NOWHERE}
    for number in range(FILES):
        council.write(name(number), source(number))
    council.git("config", "gc.auto", "0")
    council.commit()
    council.git("repack", "-adq")
    files = arrange(council, RULES, CHANGED)
    config = council.write("semgrep.yaml", yaml.safe_dump({"rules": [rule(n)[1] for n in range(RULES)]}), council.home)
    check = council.command("check", "--base", "main", "--json")
    scan = [semgrep, "scan", "--config", config, "--metrics=off", "--disable-version-check", "--json", "-q", *files]

    ours = {(one["file"], one["line"]) for one in timed(council, check)[2]["findings"] if one["kind"] == "rule"}
    theirs = {(one["path"], one["start"]["line"]) for one in timed(council, scan)[2]["results"]}
    if ours != theirs or len(ours) != PLANTED:
        sys.exit(f"Of {PLANTED} planted lines, we report {len(ours)} and semgrep {len(theirs)}.")
    usual, rival = medians(council, check, scan)
    compare("`check --base` / semgrep", usual, rival, 0.33)
    for title, rules, changed in (
        ("1,000 rules / 100", 10 * RULES, CHANGED),
        ("5,000 files / 500", RULES, 10 * CHANGED),
    ):
        arrange(council, rules, changed)
        compare(title, medians(council, check)[0], usual, 10)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with TemporaryDirectory() as folder:
        main(Council(Path(folder).resolve(), Provider()), Path(sys.argv[1]).absolute())
    sys.exit(bool(missed))
