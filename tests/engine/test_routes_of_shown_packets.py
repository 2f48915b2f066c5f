"""However a packet's verdict comes to be shown to seats, it goes where its debate went."""

import re

import pytest
import test_carrying_over
from sample import QUEUE, edit

from councilkit.run import BadInput

debate, gateway = test_carrying_over.debate, test_carrying_over.gateway


def test_an_amendment_that_is_shown_with_a_packet_keeps_to_its_own_route(debate, council, inside, gateway):
    debate()
    council("accept", "queue")
    debate(slug="retries", amends="queue", gateway_url=gateway.url)
    council("accept", "retries")
    with pytest.raises(BadInput, match=r"retries\.md went through a gateway"):
        inside.plan(follow="queue")
    assert inside.plan(follow="queue", no_prior=True).hosts
    council.env["COUNCIL_GATEWAY_URL"] = gateway.url
    assert inside.plan(follow="queue").hosts == [gateway.url.removeprefix("http://")]


def test_an_adr_that_was_renamed_keeps_to_its_packets_route(debate, council, inside, gateway):
    adr = council.cwd / debate(gateway_url=gateway.url, adr=True).adr
    council("accept", "queue")
    with pytest.raises(BadInput, match="went through a gateway"):
        inside.plan(follow=adr.rename(adr.with_name("0007-jobs.md")))


def test_each_run_of_a_conversation_keeps_to_its_route(debate, inside, gateway):
    first = debate(write_packet=False, slug=None, gateway_url=gateway.url).run
    second = debate(write_packet=False, slug=None, follow=first, backend="api").run
    with pytest.raises(BadInput, match=f"{first} went through a gateway"):
        inside.plan(follow=second)


def test_drafting_rules_keeps_to_the_packets_route(debate, council, gateway):
    debate(gateway_url=gateway.url)
    council("accept", "queue")
    assert "went through a gateway" in council("rules", "queue", "--dry-run").err
    assert council("rules", "queue", "--dry-run", "--backend", "api").code == 0
    edit(council.cwd / QUEUE, "backend: gateway", "backend: api\n  local: true")
    assert "held on local models" in council("rules", "queue", "--dry-run").err
    assert council("rules", "queue", "--dry-run", "--tier", "cheap").code == 0


def test_an_older_packet_keeps_to_the_gateway_that_the_history_records(council, inside):
    council.provision(*test_carrying_over.VENDORS)
    run = council.debate("--slug", "queue", "--mode", "quick", "--json").json["run"]
    packet, (journal,) = council.cwd / QUEUE, council.journals()
    packet.write_text(re.sub(r"\nasked:(\n .*)+", "", packet.read_text()))
    journal.write_text(journal.read_text().replace(r"\nasked:", r"\nother:"))
    for name in ("queue", run):
        with pytest.raises(BadInput, match="went through a gateway"):
            inside.plan(follow=name)
