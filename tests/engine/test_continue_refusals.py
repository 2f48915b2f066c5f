"""What `continue` refuses before it spends, and what it leaves alone afterwards."""

import pytest
from provider import verdict
from sample import QUEUE, edit

from councilkit.run import BadInput

ANSWER = "About nine thousand"


@pytest.fixture
def again(council, inside, provider):
    """The fields that continue a small debate, which has two open questions and an ADR."""
    council.write("ops/limits.md", "Nine connections.\n")
    council.commit()
    provider.on(verdict(open_questions=["How many jobs?", "Who runs it?"]), role="chair")
    usual = {"gateway_url": provider.url, "write_packet": True}
    inside.run(**usual, slug="queue", members=["skeptic"], adr=True, explore_in="ops", explore_rounds=1)
    provider.reset()
    return usual | {"topic": "", "goal": "", "continues": "queue", "answers": [ANSWER]}


def test_a_request_that_cannot_continue_the_packet_is_refused(again, council, inside):
    council.write(".councilignore", "ops\n")
    for change, why in [
        ({"continues": None, "topic": "Why?"}, "`answers` needs `continues`"),
        ({"mode": "panel"}, "`mode` cannot be given when continuing"),
        ({"answers": []}, "(?s)nothing new.*2. Who runs it"),
        ({"answers": ["x" * 20_001]}, "over 20,000 characters"),
        ({"answers": ["Nine", "1: Ten"]}, "Two answers are for question 1"),
        ({"questions": ["One?", "Two?"]}, "one entry for each"),
        ({"explore": True}, "explored a folder that this repository lacks or ignores"),
    ]:
        with pytest.raises(BadInput, match=why):
            inside.plan(**again | change)

    assert inside.plan(**again | {"answers": ["2: Billing"]}).brief.earlier.answers == (("Who runs it?", "Billing"),)
    edit(council.cwd / QUEUE, "\nasked:", "\nasked:\n  local: perhaps")
    with pytest.raises(BadInput, match="`asked` in its front matter cannot be read"):
        inside.plan(**again)


def test_an_edited_adr_is_left_and_the_same_answers_are_not_paid_for_twice(again, council, inside, provider):
    [adr] = council.cwd.glob("docs/**/*.md")
    adr.write_text(edited := adr.read_text() + "\nOur own note.\n")
    provider.on(verdict("Redis"), role="chair")

    assert "may have been edited" in inside.run(**again).degraded[-1] and adr.read_text() == edited
    with pytest.raises(BadInput, match="already has these answers"):
        inside.plan(**again)


def test_with_no_verdict_the_packet_is_left_as_it_was(again, council, inside, provider):
    before = (council.cwd / QUEUE).read_text()
    provider.on("I would rather not say.", role="chair")

    assert "is left as it was" in inside.run(**again).degraded[-1] and (council.cwd / QUEUE).read_text() == before
