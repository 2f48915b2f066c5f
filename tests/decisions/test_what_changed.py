"""`for`, `check` and `review` agree on what changed and what governs it, however git came to be as it is."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import warnings

import pytest
from governed import (
    STORE,
    WORKER,
    become_clone,
    change,
    code,
    found,
    found_in_all,
    governed_by_for,
    on_a_branch,
    on_main,
    reviewed,
    start_merging,
)
from harness import PROJECT
from sample import EVIDENCE, QUEUE, edit, plant

from councilkit.briefing.diff import take_diff
from councilkit.decisions.scope import covered
from councilkit.repository.departures import commit_before
from councilkit.repository.worktree import WorkTree

ADR = "# 1. Keep it\n\n## Status\n\n{}\n\n## Decision\n\n{}\n"


@pytest.fixture
def repo(council):
    return on_a_branch(council)


def assert_held(repo, *paths):
    assert governed_by_for(repo, *paths) == sorted(paths)
    assert set(paths) <= {file.path for one in change(repo).governed for file in one.files}
    assert set(paths) <= set(reviewed(repo).diff.shown)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("how_far", ["moved on disk", "staged", "committed"])
def test_a_new_file_in_a_folder_that_the_change_moves_is_held(repo, how_far):
    (repo.cwd / "src/queue").rename(repo.cwd / "src/jobs")
    repo.write("src/jobs/cache.py", "import redis\n")
    if how_far != "moved on disk":
        repo.commit() if how_far == "committed" else repo.git("add", "-A")
    assert_held(repo, "src/jobs/cache.py", "src/jobs/worker.py")
    assert "+import redis" in reviewed(repo).diff.text and "worker_1" not in reviewed(repo).diff.text


def test_what_git_ignores_does_not_keep_a_moved_folder_in_its_old_place(repo):
    repo.git("mv", "src/queue", "src/jobs")
    repo.write(".gitignore", "*.pyc\n")
    repo.commit()
    repo.write("src/queue/__pycache__/worker.pyc", b"\0")
    assert governed_by_for(repo, "src/jobs/worker.py") == ["src/jobs/worker.py"]


def test_a_change_that_moves_the_folder_and_removes_the_decision_is_still_held_to_it(repo):
    repo.git("mv", "src/queue", "src/jobs")
    repo.git("rm", "-q", QUEUE)
    repo.write("src/jobs/cache.py", "import redis\n")
    assert "src/jobs/cache.py" in reviewed(repo).diff.shown and ("edited", None) in found(repo)


def test_a_file_that_is_renamed_and_then_rewritten_is_held(council):
    repo = on_a_branch(council, scope=f"[{WORKER}]")
    repo.git("mv", WORKER, "src/runner.py")
    repo.commit()
    repo.write("src/runner.py", "import redis\n")
    repo.commit()
    assert_held(repo, "src/runner.py")
    assert [(file.old, file.new) for file in change(repo).files] == [(WORKER, "src/runner.py")]


@pytest.mark.parametrize("rescoped", [False, True])
def test_a_folder_that_main_moved_after_the_branch_left_is_held(repo, rescoped):
    def move():
        repo.git("mv", "src/queue", "src/jobs")
        if rescoped:
            edit(repo.cwd / QUEUE, "src/queue/**", "src/jobs/**")

    on_main(repo, move)
    repo.write(WORKER, code("worker") + "import redis\n")
    repo.write("src/queue/cache.py", "import redis\n")
    assert_held(repo, WORKER, "src/queue/cache.py")
    assert reviewed(repo).edited == []


def test_a_decision_that_main_took_after_the_branch_left_holds_under_the_folders_old_name(repo):
    repo.write("lib/a.py", code("a"))
    repo.commit()
    repo.git("branch", "-f", "main")

    def decide():
        repo.git("mv", "lib", "core")
        plant(repo, "council-packets/core.md", status="accepted", scope="[core/**]")

    on_main(repo, decide)
    repo.write("lib/new.py", "import redis\n")
    assert reviewed(repo).diff.shown == ["lib/new.py"] and found(repo) == [("governed", "lib/new.py")]


def test_a_change_that_takes_files_out_from_under_a_scope_is_told(repo):
    repo.git("mv", STORE, "src/store.py")
    assert ("scope", "src/store.py") in found(repo) and "src/store.py" in reviewed(repo).diff.shown


@pytest.mark.slow_after_first
@pytest.mark.parametrize("how_far", ["moved on disk", "staged", "committed", "merged"])
def test_a_folder_that_moves_and_leaves_a_shim_is_governed_in_both_places(repo, how_far):
    (repo.cwd / "src/queue").rename(repo.cwd / "src/jobs")
    repo.write("src/queue/__init__.py", "from jobs import *\n")
    if how_far != "moved on disk":
        repo.git("add", "-A") if how_far == "staged" else repo.commit()
    if how_far == "merged":
        repo.git("branch", "-f", "main")
    repo.write("src/jobs/cache.py", "import redis\n")
    repo.write("src/queue/cache.py", "import memcache\n")
    assert_held(repo, "src/jobs/cache.py", "src/queue/cache.py")
    assert [kind for kind, _ in found(repo)] == ["governed"]


@pytest.mark.slow
def test_a_moved_folder_stays_governed_whichever_of_its_old_names_come_back(repo):
    repo.write("council-packets/queue.rules.yaml", "rules: {id: r, message: m, forbid: redis, in: src/queue/*.py}")
    repo.commit()
    for old, new in [("src/queue", "src/jobs"), ("src/jobs", "src/tasks"), ("src/tasks", "lib/work")]:
        (repo.cwd / new).parent.mkdir(exist_ok=True)
        repo.git("mv", old, new)
        repo.commit()
    for folder in ("src/queue", "src/jobs"):
        repo.write(f"{folder}/late.py", code(folder))
        repo.commit()
    repo.git("branch", "-f", "main")
    repo.write("lib/work/cache.py", "import redis\n")
    repo.write("src/queue/late.py", "import memcache\n")
    assert_held(repo, "lib/work/cache.py", "src/queue/late.py")
    assert ("rule", "lib/work/cache.py") in found(repo) and found_in_all(repo) == [("rule", "lib/work/cache.py")]
    edit(repo.cwd / QUEUE, "[src/queue/**]", "[src/queue/**, '!lib/work/**']")
    assert governed_by_for(repo, "lib/work/cache.py") == []


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("worker", "store", "governed", "free"),
    [
        ("src/jobs/job_worker.py", "src/jobs/job_store.py", ["src/jobs/new.py"], []),
        ("worker.py", "store.py", [], ["new.py"]),
        ("docs/worker.py", "db/store.py", [], ["docs/new.py"]),
        ("docs/worker.py", None, [], ["docs/new.py"]),
    ],
    ids=["renamed as well", "to the root", "split", "mostly removed"],
)
def test_a_folders_files_stay_governed_wherever_they_go_and_their_new_neighbours_do_not(
    repo, worker, store, governed, free
):
    repo.write("council-packets/queue.rules.yaml", "rules: {id: r, message: m, forbid: redis}")
    repo.commit()
    repo.git("branch", "-f", "main")
    repo.git("rm", "-qr", "src/queue")
    repo.write(worker, code("worker") + "import redis\n")
    if store:
        repo.write(store, code("store"))
    for name in (*governed, *free):
        repo.write(name, "import redis\n")
    repo.commit()
    assert {path for kind, path in found(repo) if kind != "governed"} == {worker, *governed}
    assert_held(repo, worker, *filter(None, [store]), *governed)
    assert governed_by_for(repo, "README.md", *free) == []


def test_a_rule_about_a_whole_file_is_on_the_changed_line(repo):
    repo.write("council-packets/queue.rules.yaml", "rules: {id: r, message: m, together_with: migrations/**}")
    repo.commit()
    edit(repo.cwd / STORE, "store_7", "changed_7")
    assert repo("check", "--base", "HEAD").out.startswith(f"{STORE}:8: error: r: ")


def test_only_the_history_since_the_decisions_is_searched_and_all_of_that(council):
    def pass_time():
        for _ in range(40):
            council.git("commit", "-qm", "Work", "--allow-empty")

    plant(council).unlink()
    pass_time()
    pass_time()
    repo = on_a_branch(council)
    repo.git("mv", "src/queue", "src/jobs")
    repo.write("src/queue/__init__.py", "from jobs import *\n")
    repo.commit()
    pass_time()
    assert commit_before(WorkTree(repo.cwd), ["council-packets"]) == repo.git("rev-parse", "HEAD~96").strip()
    assert governed_by_for(repo, "src/jobs/worker.py") == ["src/jobs/worker.py"]


def test_a_move_before_the_decision_is_not_what_it_means(repo):
    repo.git("mv", "src/queue", "src/legacy")
    repo.git("rm", "-q", QUEUE)
    repo.commit()
    repo.write(WORKER, code("new"))
    plant(repo, "council-packets/later.md", status="accepted", scope="[src/queue/**]")
    repo.commit()
    assert governed_by_for(repo, WORKER, "src/legacy/store.py") == [WORKER]


def test_a_scope_that_matches_no_file_is_named(repo):
    repo.git("rm", "-qr", "src/queue")
    assert ("scope", None) in found(repo)
    repo.commit()
    result = repo("check")
    assert (result.code, "no file matches src/queue/**" in result.out) == (0, True)
    repo.write("README.md", "More.\n")
    assert found(repo, "HEAD") == []


def test_a_new_file_counts_before_it_is_added_and_an_ignored_one_never(repo):
    repo.write("src/queue/cache.py", "import redis\n")
    repo.write(".git/info/exclude", "*.log\n")
    repo.write("src/queue/run.log", "noise\n")
    assert_held(repo, "src/queue/cache.py")
    assert len(change(repo).files) == 1 and change(repo, None, staged=True).files == []


def test_a_timestamp_a_copy_or_an_undone_edit_is_no_change(repo):
    repo.write("src/queue/logo.png", b"\x89PNG\0")
    repo.commit()
    repo.git("branch", "-f", "main")
    repo.write(WORKER, "gone\n")
    repo.commit()
    repo.write(WORKER, code("worker"))
    shutil.copytree(repo.cwd, repo.folder / "copy", copy_function=shutil.copy)
    index = (repo.cwd / ".git/index").read_bytes()
    for name in (STORE, "src/queue/logo.png"):
        os.utime(repo.cwd / name, (1, 1))
    assert change(repo).files == [] and (repo.cwd / ".git/index").read_bytes() == index
    assert repo("check", "--base", "main", "--strict", cwd=repo.folder / "copy").code == 0
    assert repo("review", "--base", "main", cwd=repo.folder / "copy").code == 0
    (repo.cwd / STORE).chmod(0o755)
    assert take_diff("main", repo.cwd).files == [STORE]
    assert [file.path for file in change(repo).files] == [STORE]


def test_what_main_did_is_not_part_of_the_commit_that_merges_it(repo):
    on_main(repo, lambda: (repo.git("rm", "-q", EVIDENCE), repo.write(STORE, code("store") + "theirs = 1\n")))
    repo.write(STORE, "ours = 1\n" + code("store"))
    repo.commit()
    start_merging(repo)
    assert repo("check", "--staged").code == 0 and found(repo) == [("governed", STORE)]
    repo.write(STORE, "ours = 1\n" + code("store") + "theirs = 1\nimport redis\n")
    repo.git("add", "-A")
    staged = change(repo, None, staged=True)
    assert [(one.file.path, one.added) for one in staged.edits(staged.files)] == [(STORE, [(15, "import redis")])]


def test_a_quote_that_main_removed_from_a_file_which_both_sides_edited_blocks_no_merge(repo):
    on_main(repo, lambda: repo.write(EVIDENCE, "Nothing is left.\n"))
    edit(repo.cwd / EVIDENCE, "\n", "\nMore.\n")
    repo.commit()
    start_merging(repo)
    repo.write(EVIDENCE, "Nothing is left.\nMore.\n")
    repo.git("add", "-A")
    assert found(repo, None, staged=True) == [("changed", EVIDENCE)]


def test_a_shallow_clone_that_lacks_a_rename_says_so_and_erases_nothing(repo):
    repo.git("checkout", "-q", "main")
    repo.git("mv", "src/queue", "src/jobs")
    repo.git("mv", EVIDENCE, "docs/jobs.md")
    for text in "abc":
        repo.write("README.md", text)
        repo.commit()
    repo.git("checkout", "-qB", "work")
    repo.write("src/jobs/worker.py", "import redis\n")
    repo.commit()
    become_clone(repo, "--depth", "2")
    kept = (repo.cwd / QUEUE).read_bytes()
    commands = {
        "for src/jobs/worker.py": 2,
        "check": 1,
        "check --base main": 1,
        "review --base main": 4,
        "accept queue": 2,
    }
    for words, exit_code in commands.items():
        result = repo(*words.split())
        assert (result.code, "shallow clone" in result.out + result.err) == (exit_code, True), words
        assert "is gone" not in result.out and "council accept" not in result.err
    assert (repo.cwd / QUEUE).read_bytes() == kept


def test_a_partial_clone_names_what_it_cannot_follow_or_read(repo):
    repo.git("mv", "src/queue", "src/jobs")
    for name in (WORKER, STORE):
        repo.write(name.replace("queue", "jobs"), (repo.cwd / name.replace("queue", "jobs")).read_text() + "x = 1\n")
    repo.write("guide/intro.md", "Hello.\n")
    repo.commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    become_clone(repo, "--filter=blob:none", "--sparse")
    assert repo("for", "README.md").err.startswith(f"council: This clone lacks the content of {QUEUE}. ")
    repo.git("sparse-checkout", "set", "council-packets", "src")
    result = repo("for", "src/jobs/worker.py")
    assert result.code == 2 and "partial clone cannot tell whether src/queue was renamed" in result.err
    repo.write("src/queue/late.py", "x = 1\n")
    assert repo("for", "src/jobs/worker.py").code == 2


def test_a_partial_clone_says_how_to_fetch_what_may_be_a_packet(repo):
    plant(repo, "guide/api.md", status="accepted", scope="[src/api/**]", topic="Another")
    repo.commit()
    repo.git("branch", "-f", "main")
    repo.git("config", "uploadpack.allowFilter", "true")
    become_clone(repo, "--filter=blob:none", "--sparse")
    repo.git("sparse-checkout", "set", "council-packets", "src", "docs")
    repo.write("src/api/users.py", "x = 1\n")
    assert ("unread", None) in found(repo) and ("broken", None) in found_in_all(repo)
    (gap,) = reviewed(repo).gaps
    assert "1 Markdown file, such as guide/api.md" in gap
    repo.git(*shlex.split(gap.split("`")[1])[1:])
    assert_held(repo, "src/api/users.py")
    assert reviewed(repo).gaps == []


def test_a_shallow_clone_that_holds_the_removal_calls_it_that(repo):
    repo.git("rm", "-q", EVIDENCE)
    repo.commit()
    become_clone(repo, "--depth", "2")
    assert ("gone", EVIDENCE) in found_in_all(repo) and ("gone", EVIDENCE) in found(repo)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("options", [["--cone"], ["--cone", "--sparse-index"], ["--no-cone"]])
def test_a_sparse_checkout_answers_as_a_full_one(repo, options):
    repo.write("docs/adr/0001-keep.md", ADR.format("Accepted", "`src/queue/` only grows."))
    repo.commit()
    repo.git("branch", "-f", "main")
    repo.write(WORKER, "import redis\n")

    def answers():
        return repo("for", "--json", "src", "docs").json, found(repo), found_in_all(repo), reviewed(repo).diff

    full = answers()
    repo.git("sparse-checkout", "set", *options, "src/queue")
    assert not (repo.cwd / "docs").exists() and answers() == full and len(full[0]) == 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("decision: Postgres", "decision: Redis"),
        ("## TL;DR\n", "## TL;DR\n\nRedis is fine too.\n"),
        ("queue/**", "x/**"),
        ("topic: Move", "topic: Never move"),
    ],
)
def test_an_edit_to_what_an_accepted_packet_says_is_a_warning(repo, old, new):
    edit(repo.cwd / QUEUE, old, new)
    assert found(repo) == [("edited", None)] and reviewed(repo).edited == [QUEUE]


def test_accepting_again_or_moving_a_packet_is_no_edit(repo):
    assert repo("accept", "queue", "--note", "It holds").code == 0
    assert found(repo) == []
    repo.git("mv", QUEUE, "council-packets/jobs.md")
    assert found(repo) == []


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("app/[locale]/**/*.tsx", ["app/[locale]/a/page.tsx"]),
        ("app/*/[id].tsx", ["app/e/[id].tsx"]),
        ("**/[[...rest]]/*.tsx", ["app/[[...rest]]/page.tsx"]),
        ("app/[[...rest]]", ["app/[[...rest]]/page.tsx"]),
        ("app/[d-f]/*.[jt]sx", ["app/e/[id].tsx", "app/e/i.tsx"]),
        ("[Mm]akefile", ["Makefile"]),
        ("app/[[x*", []),
    ],
)
def test_a_name_in_brackets_is_that_name_and_a_set_is_a_set(entry, expected):
    paths = ["Makefile", "app/[[...rest]]/page.tsx", "app/[locale]/a/page.tsx", "app/e/[id].tsx", "app/e/i.tsx"]
    with warnings.catch_warnings(action="error"):
        assert covered([entry], paths) == expected


def test_an_adr_that_names_a_file_in_brackets_governs_only_it(repo):
    for name in ("app/[id]/page.tsx", "app/i/page.tsx"):
        repo.write(name, "page\n")
    repo.write("docs/adr/0001-keep.md", ADR.format("Accepted", "Render app/[id]/page.tsx on the server."))
    assert governed_by_for(repo, "app") == ["app/[id]/page.tsx"]


def test_records_that_cannot_be_read_are_counted_and_nothing_says_that_all_is_well(repo):
    for number in range(1, 6):
        repo.write(f"docs/adr/000{number}-x.md", ADR.format("Blessed", "`README.md` is short."))
    repo.commit()
    repo.git("branch", "-f", "main")
    repo.write("README.md", "Long.\n")
    for words in ("check", "check --base main", "for README.md", "review --base main"):
        result = repo(*words.split())
        assert "5 ADRs are left out" in result.out + result.err and "nothing needs a look" not in result.out


def test_a_finding_is_on_the_changed_line(repo):
    repo.write(WORKER, code("worker", 80))
    repo.commit()
    repo.write(WORKER, code("worker", 80).replace("worker_60 = 60", "import redis"))
    repo.env["GITHUB_STEP_SUMMARY"] = str(repo.folder / "summary.md")
    repo.write(EVIDENCE, "Nothing is left.\n")
    words = ("check", "--base", "HEAD", "--format")
    assert f"file={WORKER},line=61," in repo(*words, "github").out
    assert f"`{WORKER}:61`" in (repo.folder / "summary.md").read_text()
    run = repo(*words, "sarif").json["runs"][0]
    places = [one["locations"][0]["physicalLocation"] for one in run["results"]]
    assert {one["artifactLocation"]["uri"]: one["region"]["startLine"] for one in places} == {WORKER: 61, EVIDENCE: 1}
    assert all(rule["help"] and rule["fullDescription"] for rule in run["tool"]["driver"]["rules"])


@pytest.mark.parametrize("words", [["for", WORKER], ["check", "--base", "main"]])
def test_upholding_loads_nothing_that_decides(repo, words):
    repo.write("council.yaml", "adrs: docs/adr\npresets:\n  ours: {mode: quick}\n")
    repo.write("docs/adr/0001-keep.md", ADR.format("Accepted", "`src/queue/` only grows."))
    repo.write(WORKER, "import redis\n")
    command = [sys.executable, "-X", "importtime", str(PROJECT / "council.py"), *words, "--json"]
    done = subprocess.run(command, cwd=repo.cwd, env=repo.env, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}
    deciding = {f"councilkit.{name}" for name in ("engine", "planning", "debate", "calls", "providers")}
    slow = {"pydantic", "jinja2", "rich", "markdown_it", "chardet", "ruamel", "filelock", "pathspec", "asyncio"}
    assert json.loads(done.stdout) and "yaml" in loaded and loaded & (deciding | slow) == set()
