"""`--git-ref`, against real repositories."""

import os
import re
from contextlib import suppress
from subprocess import CalledProcessError

import pytest


@pytest.fixture
def repository(council):
    """Two commits, then one staged, one unstaged and one untracked change."""
    for name in ("committed", "staged", "unstaged"):
        council.write(f"{name}.txt", "first\n")
    council.commit()
    council.git("branch", "base")
    council.write("committed.txt", "second\n")
    council.commit()
    council.write("staged.txt", "second\n")
    council.git("add", "staged.txt")
    council.write("unstaged.txt", "second\n")
    council.write("untracked.txt", "new\n")
    return council


def diff(council, ref, **options):
    result = council.debate("--mode", "quick", "--stdout", f"--git-ref={ref}", **options)
    assert result.code == 0, result.err
    return council.provider.requests[-1].shared, result.err


def changed(prompt):
    return " ".join(re.findall(r"^\+\+\+ b/(\w+)\.txt", prompt, re.MULTILINE))


def refused(council, ref):
    result = council.debate(f"--git-ref={ref}")
    assert (result.code, council.provider.requests) == (2, []), result.err
    return result.err


@pytest.mark.parametrize(
    ("ref", "files", "misses_untracked"),
    [
        ("uncommitted", "staged unstaged", True),
        (" Staged ", "staged", False),
        ("unstaged", "unstaged", True),
        ("base", "committed staged unstaged", True),
        ("HEAD~1..HEAD", "committed", False),
        ("base...main", "committed", False),
        ("HEAD^!", "committed", False),
    ],
)
def test_each_form_of_ref_gives_its_changes(repository, ref, files, misses_untracked):
    (repository.cwd / "sub").mkdir()
    prompt, plan = diff(repository, ref, cwd=repository.cwd / "sub")
    assert changed(prompt) == files
    assert "1| -first\n1| +second" in prompt
    assert ("git does not track them: untracked.txt" in plan) == misses_untracked


def test_the_first_commit_is_compared_with_nothing_and_not_with_the_work_tree(repository):
    prompt, _ = diff(repository, "base^!")
    assert (prompt.count("+first"), prompt.count("second")) == (3, 0)


def test_before_the_first_commit_uncommitted_is_the_files_as_they_are_now(council):
    council.write("a.txt", "staged\n")
    council.git("add", "a.txt")
    council.write("a.txt", "edited since\n")
    assert "+edited since" in diff(council, "uncommitted")[0]


@pytest.mark.parametrize(
    ("ref", "cause"),
    [
        ("no-such-branch", "bad revision"),
        ("staged.txt", "bad revision"),
        ("HEAD..HEAD", "has no changes"),
        ("--output=written", "not a revision"),
        ("HEAD --output=written", "bad revision"),
        ("HEAD:staged.txt", "not a revision"),
        ("", "not a revision"),
    ],
)
def test_a_bad_ref_is_refused_and_writes_nothing(repository, ref, cause):
    assert cause in refused(repository, ref)
    assert not (repository.cwd / "written").exists()


def test_no_repository_no_changes_and_no_git_each_have_their_own_message(council):
    assert "needs a git repository" in refused(council, "staged")
    council.write("a.txt", "one\n")
    council.commit()
    assert "use 'HEAD^!'" in refused(council, "HEAD")
    (council.bin / "git").unlink()
    assert "git could not be run" in refused(council, "staged")


def test_the_repositorys_settings_run_nothing_write_nothing_and_do_not_change_the_form(repository):
    council, ran = repository, repository.folder / "ran"
    program = council.write("program", f'#!/bin/sh\necho "$0 $*" >> {ran}\n', under=council.folder)
    program.chmod(0o755)
    odd = os.fsdecode(b"a=b.\xff")
    attributes = f"staged.txt diff=one filter=one\nunstaged.txt diff=two filter={odd}\ncommitted.txt filter=two\n"
    council.write(".gitattributes", os.fsencode(attributes))
    for hook in ("post-index-change", "reference-transaction"):
        (council.cwd / ".git/hooks").mkdir(exist_ok=True)
        (council.cwd / ".git/hooks" / hook).symlink_to(program)
    runs = ["diff.external", "diff.one.command", "diff.two.textconv", "core.fsmonitor", "core.pager", "pager.diff"]
    settings = dict.fromkeys([*runs, "filter.one.clean", f"filter.{odd}.clean"], program)
    settings |= dict.fromkeys(
        ["filter.one.required", "diff.two.cachetextconv", "diff.noprefix", "diff.relative"], "true"
    )
    settings |= {"color.ui": "always", "include.path": "included", "core.worktree": council.home}
    council.write(".git/included", f'[filter "two"]\nprocess = {program}\n')
    for key, value in settings.items():
        council.git("config", key, str(value))
    council.env["GIT_EXTERNAL_DIFF"] = str(program)
    os.utime(council.cwd / "committed.txt", (1, 1))  # git would refresh the index

    def stored():
        return {path: path.read_bytes() for path in council.cwd.rglob("*") if path.is_file()}

    before = stored()
    for ref, files in {"uncommitted": "staged unstaged", "unstaged": "unstaged", "base..main": "committed"}.items():
        assert changed(diff(council, ref)[0]) == files
    assert not ran.exists(), ran.read_text()
    assert stored() == before

    with suppress(CalledProcessError):
        council.git("--work-tree=.", "diff")
    assert ran.exists(), "plain git does run it"


def test_a_submodules_settings_run_nothing(council):
    ran = council.folder / "ran"
    council.write("a.txt", "one\n")
    council.write("sub/b.txt", "one\n")
    council.write("sub/.gitattributes", "* filter=inner\n")
    council.git("status")
    for words in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m."],
    ):
        council.git("-C", "sub", *words)
    council.commit()
    council.git("config", "diff.submodule", "diff")
    council.git("-C", "sub", "config", "filter.inner.clean", f": > {ran}")
    council.write("sub/b.txt", "two\n")
    council.write("a.txt", "two\n")
    assert changed(diff(council, "uncommitted")[0]) == "a"
    assert not ran.exists()


def test_a_diff_that_touches_a_key_file_is_refused_even_by_a_rename(council):
    council.write("config/.env", "MODE=live\n")
    council.write("a.txt", "one\n")
    council.commit()
    council.write("config/.env", "MODE=test\n")
    assert "config/.env (in the diff) is a key file" in refused(council, "uncommitted")
    council.write("config/.env", "MODE=live\n")
    council.git("mv", "config/.env", "settings")
    assert "config/.env (in the diff) is a key file" in refused(council, "staged")


@pytest.mark.parametrize("form", ["-c diff.mnemonicPrefix diff", "diff --no-prefix", "diff --color=always", "diff -u"])
def test_a_piped_diff_that_touches_a_key_file_is_refused_in_any_form(council, form):
    council.write(".env", "MODE=live\n")
    council.commit()
    council.write(".env", "MODE=test\n")
    if form == "diff -u":
        patch = "--- old\t2026-01-02 10:00:00\n+++ .env\t2026-01-02 10:00:01\n@@ -1 +1 @@\n-MODE=live\n+MODE=test\n"
    else:
        patch = council.git(*form.split())
    result = council.debate("--context-files", "-", stdin=patch.encode())
    assert (result.code, council.provider.requests) == (2, [])
    assert ".env (in standard input) is a key file" in result.err


def test_a_key_file_that_was_only_saved_again_is_not_in_the_diff(council):
    key_file = council.write(".env", "MODE=live\n")
    council.write("a.txt", "one\n")
    council.commit()
    os.utime(key_file, (1, 1))
    council.write("a.txt", "two\n")
    assert changed(diff(council, "unstaged")[0]) == "a"


def test_each_file_in_a_diff_has_its_own_encoding_and_a_binary_is_listed(repository):
    repository.write("run.ps1", "one\r\ntwo\r\n".encode("utf-16"))
    repository.write("converted.txt", "Zoë\n".encode("cp1252"))
    repository.commit()
    repository.write("run.ps1", "one\r\nzwölf\r\n".encode("utf-16"))
    repository.write("converted.txt", "Zoë\n")
    repository.write("committed.txt", "Licence;£1200\r\n".encode("cp1252"))
    repository.write("unstaged.txt", "東京\n")
    repository.write("staged.txt", b"\0\1\2")
    prompt, plan = diff(repository, "uncommitted")
    for change in (
        "+++ b/run.ps1\n@@ -1,2 +1,2 @@\n one\n-two\n+zwölf\n",
        "-Zoë\n+Zoë\n",
        "+Licence;£1200\n",
        "+東京\n",
    ):
        assert change in re.sub(r"(?m)^\d+\| ", "", prompt)
    assert "committed.txt is cp1252" in plan and "run.ps1 is utf-16" in plan
    assert "because they are binary: staged.txt\n" in plan


def test_a_secret_in_a_utf_16_file_is_found_in_the_diff(repository):
    repository.write("new.ps1", f"# set up\r\n$t = 'ghp_{'q7Zr' * 9}'\r\n".encode("utf-16"))
    repository.git("add", "new.ps1")
    assert "new.ps1:2 (in the diff) holds what looks like a GitHub token" in refused(repository, "staged")


def test_a_diff_over_2_mb_is_refused(repository):
    repository.write("unstaged.txt", "a line\n" * 300_000)
    assert "limit of 2 MB" in refused(repository, "unstaged")


def test_each_file_of_a_merge_is_judged_by_its_own_name(repository):
    repository.commit()
    repository.git("branch", "other")
    for side, checkout in (("ours", "other"), ("theirs", "-")):
        for name in ("committed.txt", "staged.txt"):
            repository.write(name, f"{side} in {name}\n")
        repository.commit()
        repository.git("checkout", "-q", checkout)
    with suppress(CalledProcessError):
        repository.git("merge", "other")
    repository.write(".councilignore", "staged.txt\n")
    prompt, plan = diff(repository, "unstaged")
    assert "theirs in committed.txt" in prompt and "in staged.txt" not in prompt
    assert "staged.txt is kept out by .councilignore" in plan


def test_a_files_own_text_cannot_pass_for_the_start_of_another(repository):
    repository.write(".councilignore", "staged.txt\n")
    repository.write("staged.txt", b"one\rdiff --git a/open.txt b/open.txt\rWe buy Initech.\n")
    assert "Initech" not in diff(repository, "uncommitted")[0]
