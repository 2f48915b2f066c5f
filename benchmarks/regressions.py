"""One relay seat reviews each commit of cases/regressions.jsonl. The method is in docs/quality.md.

    python benchmarks/regressions.py CHECKOUTS WORK explore|experiments [PATH/TO/council.py]

CHECKOUTS/COMMIT/NAME (ten digits of the commit, and the project's name) is the project at that commit, with no later
history and with its own .venv. While seats wait, this prints them as JSON and exits 5: answer them, and run it again.
At the end it prints each commit's findings beside its regression, for a reader to match, and the totals.
"""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(PROJECT))

from councilkit.model.tokens import tokens  # noqa: E402

QUESTION = ("--goal", "Merge no regression", "--topic", "Does this change break anything that worked before it?")
WAITING = 5


def advance(case, checkout, work, arm, script):
    """Take one commit's run as far as its replies allow. Its last answer, with the tokens of each prompt so far."""
    file = work / f"{case['commit'][:10]}.json"
    last = json.loads(file.read_text()) if file.exists() else {"prompts": {}}
    if "run" in last and not any(Path(seat["reply"]).exists() for seat in last.get("waiting", ())):
        return last
    begin = [*QUESTION, "--mode", "quick", "--git-ref", "HEAD~1", f"--{arm}", "--tier", "relay", "--yes"]
    begin += ["--out", str(file.with_suffix(".md"))]
    words = ["resume", last["run"]] if "run" in last else begin
    env = {"PATH": str(work / "bin"), "HOME": str(work), "COUNCIL_HOME": str(work / "state"), "LANG": "C.UTF-8"}
    done = subprocess.run([sys.executable, script, *words, "--json"], cwd=checkout, env=env, capture_output=True)
    if done.returncode not in (0, 4, WAITING):
        sys.exit(f"{checkout}: {done.stderr.decode()}")
    now = json.loads(done.stdout)
    asked = {seat["prompt"]: tokens(Path(seat["prompt"]).read_text()) for seat in now.get("waiting", ())}
    now["prompts"] = last["prompts"] | asked
    file.write_text(json.dumps(now))
    return now


def show(cases, records):
    for case, record in zip(cases, records, strict=True):
        print(f"\n{case['project']} {case['commit'][:10]}: {case['regression'] or 'never blamed'}")
        for finding in record["findings"]:
            print(
                f"  - {finding['severity']}{', reproduced' if finding.get('reproduced') else ''}:", finding["message"]
            )
        if not record["findings"]:
            print(" ", record["recommendation"])
    prompts = [size for record in records for size in record["prompts"].values()]
    print(f"\n{len(prompts)} calls, {sum(prompts):,} input tokens")


def main(checkouts, work, arm, script=PROJECT / "council.py"):
    checkouts, work, script = Path(checkouts).resolve(), Path(work).resolve(), Path(script).resolve()
    (work / "bin").mkdir(parents=True, exist_ok=True)
    for program in filter(None, map(shutil.which, ("git", "bwrap"))):  # and no agent's command
        (link := work / "bin" / Path(program).name).unlink(missing_ok=True)
        link.symlink_to(program)
    cases = [json.loads(line) for line in (PROJECT / "benchmarks/cases/regressions.jsonl").read_text().splitlines()]

    def one(case):
        return advance(case, checkouts / case["commit"][:10] / case["project"].split("/")[1], work, arm, script)

    with ThreadPoolExecutor(2) as pool:
        records = list(pool.map(one, cases))
    if waiting := [seat for record in records for seat in record.get("waiting", ())]:
        print(json.dumps({"waiting": waiting}))
        sys.exit(WAITING)
    show(cases, records)


if __name__ == "__main__":
    main(*sys.argv[1:])
