"""Hold a real repository's history, and planted violations, to the rules in its work tree. The method is in
docs/quality.md.

    python benchmarks/replay.py REPOSITORY [PLANTED.jsonl]

A planted line is {"adr", "what", "pattern", "edits": [{"file", "old", "new"}]}. `old` is null for a new file, and
`pattern` says whether a pattern could catch it. Whether an error on a real commit is false is left to the reader.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from harness import Council
from provider import Provider

COMMITS = 50
BOT = re.compile(r"(?i)\[bot\]|dependabot|renovate")


def todays_decisions(council, source):
    """The ADRs and their rules files, by name, to lay over every commit."""
    adrs = [row["path"] for row in council("list", "--adrs", "--json", cwd=source).json]
    names = [*adrs, *(str(Path(adr).with_suffix(".rules.yaml")) for adr in adrs)]
    return {name: (source / name).read_bytes() for name in names if (source / name).exists()}


def lay_out(council, commit, decisions):
    council.git("read-tree", "--reset", "-u", commit)
    for name, content in decisions.items():
        council.write(name, content)
    council.git("add", "-A")


def start_from(council, commit, decisions):
    lay_out(council, commit, decisions)
    council.git("commit", "-q", "--allow-empty", "-m", "Base")


def findings(council):
    return [one for one in council("check", "--base", "HEAD", "--json").json["findings"] if one["level"] != "note"]


def replay(council, decisions):
    log = [line.split(" ", 1) for line in council.git("log", "--no-merges", "--format=%h %an", "newest").splitlines()]
    commits = [commit for commit, author in log[:-1] if not BOT.search(author)][:COMMITS]
    failed = warned = 0
    for commit in commits:
        start_from(council, f"{commit}^", decisions)
        lay_out(council, commit, decisions)
        found = findings(council)
        failed += any(one["level"] == "error" for one in found)
        warned += any(one["level"] == "warning" for one in found)
        for one in found:
            print(commit, one["level"], one["rule"] or one["kind"], f"{one['file']}:{one['line']}")
    print(f"Of {len(commits)} commits, {failed} get an error and {warned} a warning.")


def plant(council, decisions, planted):
    start_from(council, "newest", decisions)
    results = []
    for change in planted:
        for edit in change["edits"]:
            old, file = edit["old"], council.cwd / edit["file"]
            council.write(edit["file"], edit["new"] if old is None else file.read_text().replace(old, edit["new"]))
        council.git("add", "-A")
        own = [one for one in findings(council) if one["kind"] == "rule" and one["packet"] == change["adr"]]
        results.append((change["pattern"], min((one["level"] for one in own), default="missed")))
        print(*results[-1], change["adr"], change["what"])
        council.git("reset", "-q", "--hard")
    for label, wanted in (("that a pattern could catch", True), ("others", False)):
        levels = [level for pattern, level in results if pattern == wanted]
        print(f"Of {len(levels)} {label}: {levels.count('error')} errors, {levels.count('warning')} only warnings.")


def main(source, planted=None):
    provider = Provider()
    with tempfile.TemporaryDirectory() as folder:
        council = Council(Path(folder).resolve(), provider)
        decisions = todays_decisions(council, source)
        council.git("fetch", "-q", "--no-tags", str(source), "HEAD:newest")
        replay(council, decisions)
        if planted:
            plant(council, decisions, [json.loads(line) for line in planted.read_text().splitlines()])
    provider.close()


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
