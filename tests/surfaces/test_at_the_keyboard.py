"""What a person at a real pseudo-terminal is asked: a relay seat's reply, and a packet's open questions."""

import os
from contextlib import suppress

import pytest
from harness import QUESTION
from provider import verdict

pty = pytest.importorskip("pty")

OPTIONS = ("--option", "Postgres", "--option", "Redis", "--slug", "queue")
SEATED = (*QUESTION, *OPTIONS, "--mode", "panel", "--assign", "operator=relay:person")


def typing(council, lines, *words):
    """The exit code and the screen, with these lines typed ahead."""
    device, theirs = pty.openpty()
    process = council.start(*words, *council.gateway, "--yes", stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.write(device, "".join(f"{line}\n" for line in lines).encode() + b"\x04")
    screen = b""
    with suppress(OSError):  # the command has closed the terminal
        while more := os.read(device, 65536):
            screen += more
    os.close(device)
    return process.wait(60), screen.decode()


def packet(council):
    return (council.cwd / "council-packets/queue.md").read_text()


def test_a_person_gives_a_view_and_votes_by_number_and_may_mend_the_vote(council):
    lines = ["y", "n", "Vacuum will hurt.", "", "", "y", "2", "Nobody has tried it."]
    code, screen = typing(council, lines, *SEATED)
    assert (code, screen.count("Try again?")) == (0, 1), screen
    assert "Vote: Redis 2, Postgres 2" in screen
    assert "Vacuum will hurt." in packet(council) and "Nobody has tried it." in packet(council)


@pytest.mark.slow
def test_a_vote_that_is_written_in_the_editor_is_not_asked_for(council):
    council.env["VISUAL"] = '/bin/sh -c \'printf "Vacuum will hurt.\\nVote: Redis\\nObjection: Untried.\\n" > "$0"\''
    code, screen = typing(council, ["y", ""], *SEATED)
    assert code == 0 and "Your vote:" not in screen and "Vote: Redis 2, Postgres 2" in screen, screen


@pytest.mark.slow
@pytest.mark.parametrize("lines", [["n"], ["y"]])
def test_a_person_who_declines_or_leaves_is_waited_for(council, lines):
    code, screen = typing(council, lines, *SEATED)
    assert code == 5 and "council resume" in screen


@pytest.mark.slow
def test_continue_asks_the_open_questions_one_by_one(council, provider):
    provider.on(verdict(open_questions=["Who is on call?", "How many jobs a second?"]), role="chair")
    council.debate(*OPTIONS)
    code, screen = typing(council, ["", "Nine thousand"], "continue", "queue")
    assert code == 0 and "How many jobs a second? -> Nine thousand" in screen and "on call? ->" not in screen
    assert "Nine thousand" in provider.requests[-1].prompt
