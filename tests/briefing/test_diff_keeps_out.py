"""No name or line of a file that `.councilignore` lists is in a diff, however git writes it."""

import os
import shutil
from contextlib import suppress
from subprocess import CalledProcessError

import pytest

LINES = "".join(f"clause {number}\n" for number in range(20))


def sent(council, ref):
    result = council.debate("--mode", "quick", "--stdout", f"--git-ref={ref}")
    assert result.code == 0, result.err
    prompt = council.provider.requests[-1].prompt
    assert "Public." in prompt and "merger" not in prompt and "Initech" not in prompt
    return result.err


def conflict(council, ours, theirs):
    council.commit()
    council.git("branch", "other")
    for change, checkout in ((ours, "other"), (theirs, "-")):
        change()
        council.commit()
        council.git("checkout", "-q", checkout)
    with suppress(CalledProcessError):
        council.git("merge", "other")


def test_whatever_its_name(council):
    folders = ['q"é\\', "tab\there", "line\nbreak", "x b/y", "end ", "/".join(["deep" * 50] * 6), "\x1b[1m"]
    folders += [os.fsdecode(b"caf\xe9"), os.fsdecode(b'caf\xe9"')]
    for folder in folders:
        council.write(f"{folder}/.councilignore", "merger*\n")
        council.write(f"{folder}/merger.md", LINES + folder.encode(errors="replace").hex())
    council.commit()
    council.write("open.md", "Public.\n")
    for folder in folders:
        council.write(f"{folder}/merger 2.md", "Initech\n")
        council.write(f"{folder}/merger.bin", b"\0")
    council.git("add", "-A")
    assert sent(council, "staged").count("is kept out by") == 2 * len(folders)
    for at, folder in enumerate(folders):
        (council.cwd / folder / "merger.md").rename(council.cwd / f"{at}.md")
    council.git("add", "-A")
    sent(council, "staged")


@pytest.mark.parametrize("ref", ["staged", "unstaged", "uncommitted"])
def test_in_a_conflict_of_which_git_gives_only_the_name(council, ref):
    council.write(".councilignore", "merger*\n")
    names = ("merger.md", "notes.md", "z/merger.md")
    files = [council.write(name, "Initech\n" * ("merger" in name)) for name in names][::2]
    conflict(
        council, lambda: [file.unlink() for file in files], lambda: [file.write_text("Initech!") for file in files]
    )
    council.write("notes.md", "Public.\n")
    council.git("add", "notes.md")
    council.write("notes.md", "Public.\nPublic.\n")
    sent(council, ref)


@pytest.mark.parametrize(("rules", "ref"), [(".councilignore", "uncommitted"), ("legal/.councilignore", "HEAD^!")])
def test_when_the_change_removes_the_rule_with_the_file(council, rules, ref):
    council.write(rules, "m*.md\n")
    council.write("legal/merger.md", "Initech\n")
    council.commit()
    (council.cwd / rules).unlink()
    shutil.rmtree(council.cwd / "legal")
    council.write("open.md", "Public.\n")
    council.commit() if ref == "HEAD^!" else council.git("add", "-A")
    assert "legal/merger.md is kept out by .councilignore" in sent(council, ref)


def test_in_a_merge_that_renames_it(council):
    council.write(".councilignore", "merger*\n")
    council.write("merger.md", LINES + "One\n")
    council.write("open.md", "One\n")

    def ours():
        council.write("merger.md", LINES + "Initech\n")
        council.write("open.md", "Ours\n")

    def theirs():
        (council.cwd / "merger.md").unlink()
        council.write("terms.md", LINES + "Two\n")
        council.write("open.md", "Theirs\n")

    conflict(council, ours, theirs)
    council.write("terms.md", LINES + "Three\n")
    council.write("open.md", "Public.\n")
    council.commit()
    sent(council, "HEAD^!")


@pytest.mark.parametrize("name", ['say "hi".bin', "back\\slash.bin", "tab\t.bin"])
def test_a_binary_file_with_an_odd_name_is_listed_as_left_out(council, name):
    council.write(name, b"\0")
    council.write("open.md", "Public.\n")
    council.git("add", "-A")
    assert f"because they are binary: {name.replace(chr(9), ' ')}" in sent(council, "staged")


def test_a_name_that_is_not_utf8_is_sent_and_still_judged(council):
    folder = os.fsdecode(b"caf\xe9")
    council.write(f"{folder}/open.md", "Public.\n".encode("utf-16"))
    council.git("add", "-A")
    sent(council, "staged")
    council.write(f"{folder}/.env", "A=1\n")
    council.git("add", "-A")
    assert council.debate("--git-ref=staged").code == 2


def test_a_submodule_that_is_listed_as_a_folder(council):
    council.write(".councilignore", "m*/\n")
    council.write("open.md", "Public.\n")
    council.git("add", "-A")
    council.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},merger")
    assert "merger/ is kept out" in sent(council, "staged")
