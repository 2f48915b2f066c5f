"""Ignore files hold for a name that is not UTF-8."""

import os

from councilkit.repository.folders import walk
from councilkit.repository.sending import SendRules

NAME = os.fsdecode(b"caf\xe9.txt")


def test_councilignore_keeps_it_home(tmp_path):
    (tmp_path / ".councilignore").write_text("*.txt\n")

    assert ".councilignore" in SendRules(tmp_path).why_not(NAME)


def test_gitignore_holds_outside_git(tmp_path):
    for name in (".gitignore", "kept.md", NAME):
        (tmp_path / name).write_text("*.txt\n")

    assert {path.name for path in walk(tmp_path, (), tmp_path)} - {".gitignore"} == {"kept.md"}
