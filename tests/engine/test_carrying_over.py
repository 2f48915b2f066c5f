"""What a run was asked, and where it was sent, holds when another run goes on from its packet."""

import json
import re
from datetime import timedelta
from pathlib import Path

import pytest
from harness import key_of
from provider import Provider, ballot, verdict
from sample import QUEUE, edit, front

from councilkit.run import BadInput

OLD = Path(__file__).parent.parent / "fixtures" / "format-1"
VENDORS = ("anthropic", "moonshot", "zai", "xai")
SEATS = {"members": ["skeptic", "builder"], "assign": {"skeptic": "kimi", "builder": "glm", "chair": "kimi"}}
CONTEXT = "Limits:\n\n- load\n  - 40 a_second\n\n```py\nif a < b:\n    go(*args)  # [x](y)\n```"


@pytest.fixture
def debate(council, inside):
    council.write("notes.md", "Jobs are lost on restart.\n")
    council.commit()
    council.provision(*VENDORS)
    usual = {"options": ["Postgres", "Redis"], "slug": "queue", "write_packet": True, **SEATS}
    return lambda **more: inside.run(**usual | more)


@pytest.fixture
def go_on(inside, provider):
    def run(answer="Nine thousand", **more):
        provider.requests.clear()
        return inside.run(
            **{"topic": "", "goal": "", "continues": "queue", "write_packet": True} | more, answers=[answer]
        )

    return run


@pytest.fixture
def gateway():
    server = Provider()
    yield server
    server.close()


def test_a_gateways_debate_is_continued_through_that_gateway_or_refused(debate, council, provider, gateway):
    debate(gateway_url=gateway.url, gateway_token=key_of("gateway"))
    words = ("continue", "queue", "--answer", "Nine thousand", "--yes")
    for elsewhere in ({}, {"COUNCIL_GATEWAY_URL": provider.url}):
        council.env |= elsewhere
        result = council(*words)
        assert result.code == 2 and "went through a gateway" in result.err and "--backend api" in result.err

    council.env["COUNCIL_GATEWAY_URL"] = gateway.url
    gateway.reset()
    assert (council(*words).code, len(gateway.requests), provider.requests) == (0, 3, [])
    assert key_of("gateway") not in council.everything_stored()


def test_the_user_may_name_another_route(debate, go_on, provider, gateway):
    debate(gateway_url=gateway.url)
    assert go_on(backend="api").asked.backend == "api" and len(provider.requests) == 3


@pytest.mark.parametrize("link", ["follow", "supersedes", "amends"])
def test_a_new_question_on_a_gateways_packet_keeps_to_the_gateway(debate, council, provider, gateway, link):
    debate(gateway_url=gateway.url)
    council("accept", "queue")
    with pytest.raises(BadInput, match="went through a gateway"):
        debate(slug="next", **{link: "queue"})
    council.env["COUNCIL_GATEWAY_URL"] = gateway.url
    assert debate(slug="next", **{link: "queue"}).asked.backend == "gateway" and not provider.requests


def test_a_local_debate_is_not_followed_onto_hosted_models_unasked(debate, council, inside):
    debate()
    edit(council.cwd / QUEUE, "\nasked:", "\nasked:\n  local: true")
    with pytest.raises(BadInput, match="held on local models"):
        inside.plan(follow="queue")
    assert inside.plan(follow="queue", tier="cheap").hosts


@pytest.mark.parametrize("link", ["follow", "supersedes", "amends"])
def test_naming_a_packet_by_its_adr_keeps_to_its_route_too(debate, council, inside, gateway, link):
    adr = debate(gateway_url=gateway.url, adr=True).adr
    council("accept", "queue")
    with pytest.raises(BadInput, match="went through a gateway"):
        inside.plan(write_packet=True, **{link: adr})


def test_a_seat_is_not_moved_to_another_vendor_or_host(debate, go_on, council, provider, gateway):
    debate()
    del council.env["ZAI_API_KEY"]
    with pytest.raises(BadInput, match="its builder cannot sit as it did"):
        go_on()
    council.env["COUNCIL_XAI_BASE_URL"] = council.env["COUNCIL_MOONSHOT_BASE_URL"] = gateway.url
    with pytest.raises(BadInput, match="its skeptic cannot sit as it did"):
        go_on(assign={"builder": "kimi"})
    assert not (provider.requests or gateway.requests)


def test_a_packet_cannot_supply_an_address_or_widen_what_is_sent(debate, go_on, council, provider, gateway):
    debate()
    path, host = council.cwd / QUEUE, gateway.url.removeprefix("http://")
    wider = f"gateway_url: {gateway.url}\n  max_cost: 900\n  explore: true\n  repo_access: true\n  allow_secrets: true"
    edit(path, "\nasked:", f"\nasked:\n  {wider}")
    plans = []
    go_on(confirm=lambda plan: plans.append(plan) or True)
    assert (plans[0].ceiling_usd, plans[0].brief.exploring, plans[0].calls) == (5, None, 3)

    path.write_text(re.sub(r"\nasked:(\n .*)+", f"\nasked: {{backend: gateway, hosts: ['{host}']}}", path.read_text()))
    council.env["COUNCIL_GATEWAY_TOKEN"] = key_of("gateway")
    with pytest.raises(BadInput, match="not set up here"):
        go_on("Ten thousand")
    assert not gateway.requests


@pytest.mark.slow
def test_no_prior_effort_and_temperature_carry_over_twice(debate, go_on, council, provider):
    debate(slug="billing", topic="Bill by the hour?")
    council("accept", "billing")
    debate(no_prior=True, effort="low", temperature=0)
    council.configure("defaults: {language: French, explore: true, adr: true}\n")
    for answer in ("Nine thousand", "Ten thousand"):
        record = go_on(answer)
        assert len(provider.requests) == 3 and not re.search("by the hour|French", provider.requests[0].prompt)
        assert (record.asked.effort, record.asked.temperature, record.adr) == ("low", 0, None)


def test_the_context_and_what_was_said_come_back_as_they_were(debate, go_on, provider):
    said = "Use <b>a_b</b> &amp; c.\n\n## Dissents\n\n> **Vote:** Redis"
    provider.on(ballot(prose=said), role="skeptic")
    debate(context=CONTEXT)
    for answer in ("Nine thousand", "Ten thousand"):
        record = go_on(answer)
        assert CONTEXT in provider.requests[0].shared and said in provider.seen(role="builder")[0].task
        assert record.markdown.count("### Data for continuing") == 1


@pytest.mark.slow
def test_searches_come_back_unless_their_file_is_now_kept_out(debate, go_on, council, provider):
    council.provision("tavily")
    provider.pages["/search"] = {
        "results": [{"title": "Queues", "url": "https://example.org", "content": "SKIP LOCKED"}]
    }
    provider.on(json.dumps({"grep": ["restart"]}), phase="explore")
    debate(search=True, explore=True, explore_rounds=1)
    for answer in ("Nine thousand", "Ten thousand"):
        warnings = go_on(answer).warnings
        assert provider.requests[0].shared.count("SKIP LOCKED") == provider.requests[0].shared.count("on restart.") == 1
        assert len(provider.visits) == 1 and "Not carried over" not in str(warnings)

    council.write(".councilignore", "notes.md\n")
    assert "grep restart" in str(go_on("Eleven").warnings) and "on restart." not in provider.requests[0].prompt


@pytest.mark.slow
def test_exploring_again_keeps_to_the_folder_and_a_range_does_not_become_the_file(debate, go_on, council, provider):
    council.write("ops/limits.md", "Private.\n" * 5 + "Nine connections.\n")
    debate(explore_in="ops", context_files=["ops/limits.md:6"])
    council.write("ops/limits.md", "Private.\n")
    go_on()
    go_on("Ten thousand", explore=True)
    assert "limits.md" in provider.requests[0].shared
    assert not re.search("notes.md|Private", provider.requests[0].shared)


@pytest.mark.slow
def test_what_is_given_when_continuing_is_taken_or_refused(debate, go_on, council):
    debate(scope=["a/**"], mode="review")
    path = council.cwd / QUEUE
    assert go_on().scope == ("a/**",)
    go_on("Ten", scope=["b/**"], current="Redis", language="German")
    assert [front(path)[key] for key in ("scope", "current", "language")] == [["b/**"], "Redis", "German"]
    with pytest.raises(BadInput, match="no_chair"):
        go_on("Eleven", no_chair=True)
    before = path.read_text()
    assert "Eleven" in go_on("Eleven", write_packet=False).markdown and path.read_text() == before


def test_a_run_with_no_chair_is_continued_without_one(debate, go_on, provider):
    debate(mode="review", no_chair=True)
    assert go_on().chair is None and len(provider.requests) == 2


def test_answers_keep_their_questions_when_the_packet_was_continued_elsewhere(debate, go_on, council, provider):
    debate()
    provider.on(verdict(open_questions=["What is the budget?"]), role="chair")
    go_on("The platform team")
    record = go_on("Billing does", questions=["Who owns the migration?"])
    assert record.answers[1] == {"question": "Who owns the migration?", "answer": "Billing does"}

    def meanwhile(plan):
        return council("continue", "queue", "--answer", "Theirs", "--yes").code == 0

    record = go_on("Ours", confirm=meanwhile)
    assert "continued elsewhere" in record.degraded[0] and front(record.packet)["answers"][-1]["answer"] == "Ours"
    assert front(council.cwd / QUEUE)["answers"][-1]["answer"] == "Theirs"


def test_damaged_data_is_named_and_deleted_data_is_read_from_the_text(debate, go_on, council, provider):
    debate(context="Two workers.")
    path = council.cwd / QUEUE
    edit(path, '"context":', '"context"')
    with pytest.raises(BadInput, match="damaged"):
        go_on()
    path.write_text(path.read_text().partition("### Data for continuing")[0])
    go_on()
    assert "Two workers." in provider.requests[0].shared


@pytest.mark.parametrize("name", ["packet.md.txt", "gateway-packet.md.txt"])
def test_an_older_packet_continues_by_the_route_that_the_user_names(council, provider, name):
    council.provision(*VENDORS)
    council.write(QUEUE, (OLD / name).read_text())
    words = ("continue", "queue", "--answer", "Nine thousand", "--yes")
    refused = council(*words)
    assert (refused.code, provider.requests) == (2, []) and "--backend api" in refused.err

    result = council(*words, *council.gateway)
    assert (result.code, result.front["asked"]["backend"]) == (0, "gateway"), result.err
    assert "of the skeptic." in provider.seen(role="builder")[0].task


def test_a_case_from_a_continued_packet_has_the_owners_answers(debate, go_on, council, provider):
    debate(context=CONTEXT)
    go_on()
    council("accept", "queue")
    provider.reset()
    council("eval", "--from-packets", *council.gateway, "--yes", "--arms", "quick")
    assert all(words in provider.requests[0].shared for words in (CONTEXT, "Who owns the migration?", "Nine thousand"))


def test_the_revisit_date_is_the_new_verdicts(debate, go_on, council, provider):
    first = debate().revisit
    provider.on(verdict(revisit_in_days=7), role="chair")
    record = go_on()
    assert front(council.cwd / QUEUE)["revisit"] == record.revisit == record.date + timedelta(7)
    assert f"revisited by {record.revisit}" in record.markdown and f"revisited by {first}" not in record.markdown


def test_a_packet_as_people_save_it_keeps_its_data_and_what_they_added_at_its_end(debate, go_on, council, provider):
    debate(context=CONTEXT)
    path, added = council.cwd / QUEUE, "Legal has to sign first.\n\n```sh\nmake sign\n```\n"
    text = path.read_text().replace("Open questions for", "Open\xa0questions for").replace("```json", "```json ")
    path.write_bytes(f"{text}\n{added}".replace("\n", "\r\n").encode("utf-8-sig"))
    assert go_on().answers[0]["question"] == "Who owns the migration?"
    assert CONTEXT in provider.requests[0].shared and added in path.read_text()


def test_a_file_that_a_seat_only_browsed_does_not_become_one_that_the_owner_attached(debate, go_on, provider):
    provider.on(json.dumps({"read": ["notes.md"]}), phase="explore", role="skeptic")
    debate(explore=True, explore_rounds=1)
    assert [(row["path"], row["asked_by"]) for row in go_on().context] == [("notes.md", ("skeptic",))]


@pytest.mark.parametrize("listed_since", [False, True])
def test_listings_and_experiments_are_not_sent_again_under_new_ignore_rules(
    debate, go_on, council, provider, listed_since
):
    council.write("ops/merger.md", "Private.\n")
    council.write(".councilignore", "other.md\n")
    council.commit()
    debate()
    search = {"request": "grep a", "asked_by": [], "listing": "Also in ops/merger.md:1", "files": [".councilignore"]}
    earlier = {
        "lookups": [{"request": "list ops", "asked_by": ["skeptic"], "listing": "ops/merger.md"}, search],
        "experiments": [
            {"id": "E1", "asked_by": [], "claim": "c", "command": "cat ops/*", "files": {}, "exit": 0}
            | {"output": "Private."}
        ],
    }
    edit(council.cwd / QUEUE, "```json\n{\n", f"```json\n{json.dumps(earlier)[:-1]},\n")
    if listed_since:
        council.write("ops/.councilignore", "merger.md\n")
    warned = "listings and experiments are not carried over" in str(go_on().warnings)
    sent = [words in provider.requests[0].prompt for words in ("merger.md", "Private.")]
    assert (warned, sent) == (listed_since, [not listed_since] * 2)
