"""What reads only a part of the history, or of a packet, does not pass it off as the whole."""

import pytest
from governed import WORKER, become_clone, change, code, on_a_branch
from sample import QUEUE, packet_text

from councilkit.decisions.checking import check_all, check_change
from councilkit.decisions.decisions import Decisions
from councilkit.packets.packet import parse_packet
from councilkit.support.errors import BadInput


@pytest.mark.parametrize(("depth", "unseen"), [("1", True), ("50", False)])
def test_a_shallow_clone_notes_the_moves_that_it_cannot_see_and_fails_nothing(council, depth, unseen):
    on_a_branch(council).git("mv", "src/queue", "src/jobs")
    council.commit()
    council.write(WORKER, code("another"))
    council.commit()
    become_clone(council, "--depth", depth)
    council.write("src/jobs/store.py", code("edited"))
    for checked in (check_all(Decisions(council.cwd)), check_change(change(council, "HEAD"))):
        assert [one.level for one in checked.findings if one.kind == "shallow"] == ["note"] * unseen
    for words in (["check", "--base", "HEAD", "--strict"], ["for", "src/jobs/store.py"]):
        result = council(*words)
        assert (result.code, "--unshallow" in result.out + result.err) == (0, unseen)
    if unseen:
        result = council("review", "--base", "HEAD")
        assert result.code == 0 and "--unshallow" in result.out + result.err


def read(text, **how):
    try:
        packet = parse_packet(text, QUEUE, **how)
    except BadInput as error:
        return str(error)
    return packet.status, packet.front.scope


@pytest.mark.parametrize(
    "lines",
    [
        'owner: "never closed',
        "owner: [a, b",
        "owner: a: b",
        "owner: a\nowner: b",
        "owner: a\nOwner: b",
        "owner: *team",
        "owner: {{name}}",
        "owner:\xa0a",
        "owner:\n\t- a",
        "decided_on: 25/03/2027",
        'owner: "one\nscope: [other/**]\nend: two"',
    ],
)
def test_an_outline_says_what_the_whole_packet_says(lines):
    text = packet_text(status="accepted").replace("\nstatus:", f"\n{lines}\nstatus:", 1)
    assert read(text, outline=True) == read(text)


def test_a_sound_packet_is_still_read_in_outline():
    assert parse_packet(packet_text(status="accepted"), QUEUE, outline=True).front.seats == []
