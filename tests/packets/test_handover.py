"""The data at the end of a packet comes back as it was written."""

from hypothesis import given, settings
from hypothesis import strategies as st

from councilkit.model.debate import Ballot, Speech
from councilkit.packets.handover import Handover, Lookup, as_section, read_handover
from councilkit.packets.packet import parse_packet

AWKWARD = [
    "\n",
    "\r\n",
    "```",
    "~~~json\n",
    "### Data for continuing\n",
    "<script>",
    "\\<",
    "](",
    "\n<<<<<<< a",
    "\u2028",
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=6).map("".join)


@settings(max_examples=100)
@given(texts, texts, st.booleans())
def test_any_text_comes_back_and_none_is_html(one, other, ready):
    handover = Handover(
        context=one,
        lookups=(Lookup(request=other, asked_by=("skeptic",), listing=one),),
        positions=(Speech(role="skeptic", prose=other, ballot=Ballot(option=one, ready=ready)),),
        questions=(other,),
    )
    section = as_section(handover)
    assert read_handover(parse_packet(f"---\nformat: 1\nstatus: proposed\n---\n# T\n{section}", "p.md")) == handover
    assert "<" not in section
