"""The cases in benchmarks/, which `council eval` is measured on."""

import json
import subprocess
import sys
from collections import Counter

from harness import PROJECT


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def test_starter_cases_are_balanced_and_complete():
    root = PROJECT / "benchmarks" / "cases"
    cases, keys = rows(root / "starter.jsonl"), rows(root / "key.jsonl")
    assert [case["id"] for case in cases] == [key["id"] for key in keys] == [f"case-{n:02}" for n in range(1, 41)]

    balance = Counter()
    for case, key in zip(cases, keys, strict=True):
        assert {case["answer"], key["obvious"], key["status_quo"]} <= set(case["options"]), case["id"]
        for name in [*case["files"], key["deciding_file"]]:
            assert name.startswith(case["repo"]) and (root / name).is_file(), name
        right = key["kind"] == "obvious-right"
        assert (key["obvious"] == case["answer"]) == (key["deciding_file"] in case["files"]) == right, case["id"]
        balance[key["kind"], case["answer"] == key["status_quo"]] += 1
    assert balance == {(kind, stays): 10 for kind in ("obvious-right", "obvious-wrong") for stays in (True, False)}


def test_hiddenbench_facts_are_hidden_among_other_files(shared, tmp_path):
    source = shared / "cases" / "hiddenbench-part.json"
    command = [sys.executable, PROJECT / "benchmarks" / "hiddenbench.py", source, tmp_path]
    subprocess.run(command, env={}, capture_output=True, check=True)

    places = set()
    for task, case in zip(json.loads(source.read_bytes()), rows(tmp_path / "cases.jsonl"), strict=True):
        notes = {file.read_text(encoding="utf-8")[:-1]: file.name for file in (tmp_path / case["repo"]).iterdir()}
        assert (case["options"], case["answer"]) == (task["possible_answers"], task["correct_answer"])
        assert all(fact in case["context"] for fact in task["shared_information"])
        assert not any(fact in case["context"] for fact in task["hidden_information"])
        assert set(task["hidden_information"]) < set(notes)
        assert "rationale" not in task or task["rationale"] not in "".join([case["context"], *notes])
        places.add(frozenset(notes[fact] for fact in task["hidden_information"]))
    assert len(places) > 20

    again = subprocess.run(command, env={}, capture_output=True, text=True, check=False)
    assert again.returncode == 2 and "is not empty" in again.stderr
