"""Files, ranges, folders, globs, standard input and free text, through the real command."""

import json
import os
import re
import subprocess
import sys
from hashlib import sha256

import pytest
from harness import PROJECT

from councilkit.repository.folders import walk

MB = 2**20


def sent(council, *words, **options):
    """Each source as a seat receives it, by name, without the numbers of its lines."""
    result = council.debate("--mode", "quick", *words, **options)
    assert result.code == 0, result.err
    fenced = re.findall(r"^<<<(\w+): (.*?)>>>\n(.*?)\n<<<end \1>>>", council.provider.requests[-1].shared, re.S | re.M)
    return {name: re.sub(r"(?m)^\d+\| ?", "", text) for _, name, text in fenced}


def planned(council, *words, **options):
    result = council.debate("--dry-run", "--json", *words, **options)
    assert result.code == 0, result.err
    return [source["name"] for source in result.json["sources"]], result.json["left_out"]


def refused(council, *words, **options):
    result = council.debate(*words, **options)
    assert (result.code, council.provider.requests) == (2, []), result.err
    return result.err


def write(council, *names):
    for name in names:
        council.write(name, f"The text of {name}\n")


def test_any_text_file_is_read_whatever_its_name_or_line_ends(council):
    names = ["main.zig", "Makefile", "plan é v2.md", "a,b.txt", "[id].tsx", "notes:12"]
    for name, form in zip(names, ["a\nb\n", "a\r\nb\r\n", "\ufeffa\nb", "a\rb\r", "\ufeffa\r\nb", "a\nb"], strict=True):
        council.write(name, form)
    assert sent(council, *(f"--context-files={name}" for name in names)) == dict.fromkeys(names, "a\nb")


def test_lists_are_taken_as_people_type_them_and_each_file_is_sent_once(council):
    write(council, "a.md", "b.md")
    council.write("c.md", "At home", under=council.home)
    words = ("--context-files", " a.md, ./b.md,", "--context-files", council.cwd / "a.md", "--context-files", "~/c.md")
    assert planned(council, *words) == (["a.md", "b.md", "c.md"], [])


def test_a_range_sends_only_its_lines(council):
    council.write("src/a.ts", "one\r\ntwo\fstill two\r\nthree\r\nfour")
    assert sent(council, "--context-files", "src/a.ts:2-3,src/a.ts:1,src/a.ts#L3-L99") == {
        "src/a.ts:2-3": "two\fstill two\nthree",
        "src/a.ts:1-1": "one",
        "src/a.ts:3-4": "three\nfour",
    }


@pytest.mark.parametrize("lines", ["3-9", "2-1", "0-1"])
def test_a_range_that_is_not_in_the_file_is_refused(council, lines):
    council.write("a.ts", "one\ntwo\n")
    assert f"a.ts has 2 lines, so {lines} is not a range" in refused(council, "--context-files", f"a.ts:{lines}")


def test_the_plan_shows_sizes_and_hosts_and_the_packet_records_path_range_and_hash(council, provider):
    council.write("docs/a.md", "x" * 2999 + "\n")
    council.write("b.md", "one\ntwo\nthree\n")
    council.commit()
    result = council.debate("--mode", "quick", "--context-files", "a.md,../b.md:2-3", cwd=council.cwd / "docs")
    assert re.search(r"docs/a\.md +1,000 tokens", result.err)
    assert f"Sent to {provider.url.removeprefix('http://')}" in result.err
    whole, ranged = result.front["context"]
    assert whole == {"path": "docs/a.md", "sha256": sha256(b"x" * 2999 + b"\n").hexdigest()}
    assert (ranged["path"], ranged["lines"], ranged["sha256"]) == ("b.md", "2-3", sha256(b"two\nthree\n").hexdigest())


def test_free_text_and_standard_input_reach_the_seats(council):
    words = ("--context", "Two engineers.", "--context-files", "-", "--context-files", "-")
    assert sent(council, *words, stdin="\ufeffa log\r\né\r\n".encode()) == {"standard input": "a log\né"}
    assert "## The owner's context\n\nTwo engineers.\n" in council.provider.requests[-1].shared


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"\n", "is empty"), (b"\0\1\2", "is binary"), (b"x" * (2 * MB + 1), "limit of 2 MB")],
    ids=["empty", "binary", "large"],
)
def test_standard_input_that_cannot_be_used_is_refused(council, data, cause):
    assert cause in refused(council, "--context-files", "-", stdin=data)


def test_a_folder_holds_what_git_would_list(council):
    council.git("init", "-q")
    council.write(".gitignore", "\ufeff*.log\r\n!keep.log\r\nbuild/\r\n/src/top.md\r\nbin\\\n!\n")
    council.write("src/deep/.gitignore", "*.tmp\n!again.log\n")
    council.write(".git/info/exclude", "mine.md\n")
    write(council, *(f"src/{name}" for name in ("a.py", "x.log", "keep.log", "build/out.js", "top.md", "mine.md")))
    write(council, *(f"src/deep/{name}" for name in ("top.md", "b.tmp", "again.log", "build")))
    listed = council.git("ls-files", "--others", "--exclude-standard", "src").split()
    assert len(listed) == 6
    assert sorted(planned(council, "--context-files", "src")[0]) == listed


def test_gitignore_is_honoured_outside_git_but_what_is_named_is_read(council):
    council.write(".gitignore", "*.log\nbuild/\n")
    write(council, "src/a.py", "src/a.log", "build/report.md", "run.log")
    assert planned(council, "--context-files", "src,build,run.log")[0] == ["src/a.py", "build/report.md", "run.log"]


@pytest.mark.parametrize("where", [".config/git/ignore", "xdg/git/ignore", "named"])
def test_a_folder_leaves_out_what_git_ignores_globally(council, where):
    council.git("init", "-q")
    council.write(where, "*.private\n", under=council.home)
    if where == "named":
        council.write(".gitconfig", "[core]\nexcludesFile = ~/named\n", under=council.home)
    elif where.startswith("xdg"):
        council.env["XDG_CONFIG_HOME"] = str(council.home / "xdg")
    council.write(".gitignore", "!kept.private\n")
    write(council, "src/a.py", "src/notes.private", "src/kept.private")
    assert planned(council, "--context-files", "src")[0] == ["src/a.py", "src/kept.private"]


def test_a_gitignore_that_cannot_be_understood_stops_the_run(council):
    council.write("src/.gitignore", "private.md\r\n".encode("utf-16"))
    write(council, "src/private.md")
    assert ".gitignore is not UTF-8" in refused(council, "--context-files", "src")


@pytest.mark.parametrize(
    ("glob", "names"),
    [
        ("*.md", ["top.md"]),
        ("**/*.md", ["app/[id]/page.md", "pkg/one/src/b.md", "top.md"]),
        ("pkg/*/src", ["pkg/one/src/b.md", "pkg/two/src/c.py"]),
        ("pkg/**", ["pkg/one/src/b.md", "pkg/one/test.py", "pkg/two/src/c.py"]),
        ("app/[id]/*.m?", ["app/[id]/page.md"]),
    ],
)
def test_a_glob_matches_as_in_a_shell_less_what_is_ignored(council, glob, names):
    council.write(".gitignore", "ignored.md\n")
    write(
        council, "top.md", "ignored.md", "app/[id]/page.md", "pkg/one/src/b.md", "pkg/one/test.py", "pkg/two/src/c.py"
    )
    assert planned(council, "--context-files", glob)[0] == names


def test_what_git_excludes_is_left_out_in_a_linked_work_tree_and_in_a_submodule(council):
    write(council, "docs/open.md")
    council.commit()
    council.git("worktree", "add", "-q", "../linked")
    council.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(council.cwd), "vendor")
    council.write(".git/info/exclude", "private.md\n")
    council.write(".git/modules/vendor/info/exclude", "draft.md\n")
    council.write("../linked/docs/private.md", "Salaries")
    council.write("vendor/docs/draft.md", "Unfinished")

    def found(folder):
        return [path.name for path in walk(folder, ("**", "*.md"), council.cwd)]

    assert found(council.folder / "linked/docs") == found(council.cwd / "vendor/docs") == ["open.md"]
    assert found(council.cwd) == ["open.md", "open.md"]


def test_what_a_folder_cannot_send_is_left_out_and_listed(council, provider):
    write(council, "src/fine.md")
    council.write("src/.env", "MODE=left-out-marker\n")
    council.write("src/app.bin", b"\0" * (3 * MB))
    os.mkfifo(council.cwd / "src/pipe")
    (council.cwd / "src/out").symlink_to(council.write("private.md", "left-out-marker", under=council.home))
    (council.cwd / "src/self").symlink_to(".")
    result = council.debate("--mode", "quick", "--context-files", "src")
    assert [source["path"] for source in result.front["context"]] == ["src/fine.md"]
    assert "left-out-marker" not in provider.requests[0].prompt
    causes = [".env is a key file", "app.bin is binary", "pipe is not a regular file"]
    for cause in [*causes, "out is a link that leads out", "self is a folder or a link to one"]:
        assert cause in result.err
        assert cause in result.packet


def test_files_from_elsewhere_have_distinct_names_that_show_no_private_path(council):
    for name in ("v1/spec.md", "v2/spec.md", "docs/a/index.md", "docs/b/index.md"):
        council.write(name, name, under=council.home)
    names, _ = planned(council, "--context-files", "~/v1/spec.md,~/v2/spec.md,~/docs")
    assert names == ["spec.md", "spec.md (2)", "docs/a/index.md", "docs/b/index.md"]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("missing.md", "missing.md does not exist"),
        ("fine.md,missing.md:1-2", "missing.md does not exist"),
        ("fine.md:10-", "a range needs its end"),
        ("app.bin", "app.bin is binary"),
        ("old.xls", "old.xls is binary, in a format that is not read. Save it as .xlsx"),
        ("pipe", "pipe is not a regular file"),
        ("loop", "loop cannot be read"),
        ("*.zig", "*.zig matches no file"),
        ("empty", "empty matches no file"),
        ("*.{md,txt}", "braces are not expanded"),
        ("", "empty name"),
        ("n" * 300, "cannot be read"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_by_name(council, entry, cause):
    write(council, "fine.md")
    council.write("app.bin", b"\x7fELF\0\0")
    council.write("old.xls", b"\xd0\xcf\x11\xe0" + b"\0" * 600)
    os.mkfifo(council.cwd / "pipe")
    (council.cwd / "loop").symlink_to("loop")
    (council.cwd / "empty").mkdir()
    assert cause in refused(council, "--context-files", entry)


def test_a_text_file_may_have_2_mb_and_no_more(council):
    path = council.write("big.log", "x" * (2 * MB))
    assert planned(council, "--mode", "quick", "--context-files", "big.log")[0] == ["big.log"]
    council.write("big.log", "x" * (2 * MB + 1))
    assert "big.log is over the limit of 2 MB" in refused(council, "--context-files", "big.log")
    os.truncate(path, 2**37)  # sparse, and far too large to read
    assert "big.log is over the limit of 2 MB" in refused(council, "--context-files", ".")


@pytest.mark.slow
def test_all_the_text_together_may_have_4_mb(council):
    for name in ("a.log", "b.log"):
        council.write(name, "x" * (2 * MB))
    write(council, "c.log")
    assert "With c.log, the context is over the limit of 4 MB" in refused(council, "--context-files", "*.log")


@pytest.mark.slow
def test_there_may_be_500_files_and_no_more(council):
    write(council, *(f"src/{number:03}.md" for number in range(500)))
    assert len(planned(council, "--context-files", "src")[0]) == 500
    write(council, "src/last.md")
    assert "With src/last.md, the context is over the limit of 500 files" in refused(council, "--context-files", "src")


def test_a_topic_may_have_20_000_characters_and_no_more(council):
    assert planned(council, "--topic", "x" * 20_000) == ([], [])
    assert "the topic is over 20,000 characters" in refused(council, "--topic", "x" * 20_001)


def test_a_brief_that_a_window_cannot_hold_is_refused_with_the_seat_and_the_largest_sources(council):
    """It fits the first call of this seat; the rebuttal, with the others' papers, is what does not."""
    council.write("big.md", "word " * 74_500)
    write(council, "small.md")
    words = ("--context-files", "small.md,big.md", "--assign", "builder=groq:openai/gpt-oss-20b")
    assert planned(council, *words, "--mode", "panel")[0] == ["small.md", "big.md"]
    complaint = refused(council, *words)
    assert re.search(r"builder \(.*gpt-oss-20b\).*rebuttal.*big\.md \(124,167 tokens\), small\.md", complaint)


CONFINED = """
import json, sys
from pathlib import Path
from councilkit.support.errors import BadInput
from councilkit.engine.prepare import prepare
from councilkit.model.request import Request

for fields in json.loads(sys.argv[1]):
    try:
        request = Request(topic="Why?", goal="To know", confine_to=[Path.cwd()], **fields)
        brief = prepare(request, dry_run=True).plan.brief
        print([source.text for source in brief.sources], *brief.left_out)
    except BadInput as error:
        print(error)
"""


def test_a_confined_request_reads_nothing_outside_its_workspace(council):
    council.provision("anthropic")
    secret = council.write("private/plan.md", "outside-marker")
    council.write("inside/docs/fine.md", "Fine")
    council.commit()
    workspace = council.cwd / "inside"
    (workspace / "docs/link.md").symlink_to(secret)
    (workspace / "door").symlink_to(secret.parent)
    entries = [str(secret), "../private/plan.md:1", "../missing.md", "..", "../*/*.md", "docs/link.md", "door/plan.md"]
    outside = [{"context_files": [entry]} for entry in [*entries, "door", "door/*"]]
    outside += [{"images": [str(secret)]}, {"git_ref": "HEAD^!"}]
    requests = [*outside, {"context_files": ["-"]}, {"context_files": ["docs"]}]
    command, env = [sys.executable, "-c", CONFINED, json.dumps(requests)], council.env | {"PYTHONPATH": str(PROJECT)}
    out = subprocess.run(command, cwd=workspace, env=env, input="outside-marker", capture_output=True, text=True).stdout
    *refusals, stdin, folder = out.splitlines()
    assert ["is outside the workspace" in line for line in refusals] == [True] * len(outside)
    assert "Standard input (-) cannot be read here" in stdin
    assert folder.startswith("['Fine'] inside/docs/link.md is outside the workspace")
    assert "outside-marker" not in out
