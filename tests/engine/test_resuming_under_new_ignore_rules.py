"""An unfinished exploring run goes on after an edit of `.councilignore`, unless a file that it offered is kept out."""

import json

import pytest
from provider import Error

WORDS = ("--mode", "quick", "--explore", "--explore-rounds", "1")


def stop(council, provider, **asked):
    """Pays for one round of exploring, or with nothing `asked` for no call. The provider then answers as usual."""
    council.write("ops/limits.md", "Nine.\n")
    council.write("ops/merger.md", "Private.\n")
    council.write("legal/a.md", "Private.\n")
    council.write(".councilignore", "legal/\n")
    council.write(".env", "A=1\n")
    provider.on(Error(400), times=1)
    if asked:
        provider.on(json.dumps(asked), phase="explore")
    assert council.debate(*WORDS).code == 1
    provider.requests.clear()


def assert_refused(council, provider, name):
    result = council.debate(*WORDS)
    assert (result.code, provider.requests) == (2, []) and f"{name}, which is kept out" in result.err


@pytest.mark.parametrize("rules", ["# Ask first.\nlegal/\n*.absent\n.env\n", "\n"])
def test_an_edit_that_keeps_no_further_file_out_costs_nothing(council, provider, rules):
    stop(council, provider, list=["ops"])
    council.write(".councilignore", rules)
    assert council.debate(*WORDS).code == 0
    assert [seen.phase == "explore" for seen in provider.requests] == [False]


def test_a_file_that_is_gone_from_the_disk_is_still_in_the_saved_map(council, provider):
    stop(council, provider, read=["ops/limits.md"])
    (council.cwd / "ops/merger.md").unlink()
    council.write(".councilignore", "legal/\nmerger.md\n")
    assert_refused(council, provider, "ops/merger.md")


def test_a_commits_message_may_tell_of_a_file_that_only_git_has(council, provider):
    council.write("ops/limits.md", "Nine.\n")
    offer = council.write("offer.md", "Private.\n")
    council.commit()
    offer.unlink()
    council.commit()
    stop(council, provider, history=["ops/limits.md"])
    council.write(".councilignore", "legal/\noffer.md\n")
    assert_refused(council, provider, "offer.md")


def test_a_journal_that_lists_no_offered_files_is_judged_by_its_map(council, provider):
    stop(council, provider)
    (journal,) = council.journals()
    journal.write_text("".join(line for line in journal.read_text().splitlines(True) if '"cleared ' not in line))
    council.write(".councilignore", "legal/\nmerger.md\n")
    assert_refused(council, provider, "ops/merger.md")
    council.write(".councilignore", "legal/\n")
    assert council.debate(*WORDS).code == 0
