"""What a person types into a packet, or above it."""

import pytest
from sample import EVIDENCE, QUEUE, front, packet_text, plant

from councilkit.decisions.checking import check_all
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.signing import sign
from councilkit.model.own_files import is_packet
from councilkit.support.errors import BadInput

KEY = "q8ZrT2mW9xKv4LpN7bYc"  # no vendor's prefix


@pytest.mark.parametrize("field", ["note", "by", "option"])
def test_a_key_that_is_typed_into_a_decision_is_refused(council, monkeypatch, field):
    packet = plant(council)
    packet.write_text(packet.read_text().replace("\noptions:", "\nignored:"))
    monkeypatch.setenv("MOONSHOT_API_KEY", KEY)

    with pytest.raises(BadInput, match="one of your own keys") as refusal:
        sign(Decisions(council.cwd), "queue", "accept", **{"by": "Finance", field: f"Tried {KEY} today"})

    assert KEY not in packet.read_text() + str(refusal.value)
    assert refusal.value.field == field and front(packet)["status"] == "proposed"


@pytest.mark.parametrize("above", ["<!-- " + "x" * 1000 + " -->\n", "Licence.\n" * 5000, "<!--\n```\n-->\n"])
def test_text_above_a_packet_does_not_hide_it_from_check(council, above):
    plant(council)
    council.write(QUEUE, above + packet_text(status="accepted"))
    council.write(EVIDENCE, "Changed.\n")

    assert [finding.packet for finding in check_all(Decisions(council.cwd)).findings] == [QUEUE]


def test_an_example_in_a_fence_is_no_packet():
    assert not is_packet(("# Docs\n" + "Words.\n" * 500 + "`````\n" + packet_text() + "`````\n").encode())
