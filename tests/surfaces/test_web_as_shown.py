"""The rules behind what the console shows, without a browser."""

import re

import pytest
import test_web_api
from hooked import govern
from provider import ballot
from test_web_api import ASK, SLUG

serve = test_web_api.serve


def test_an_exact_preset_ignores_the_defaults_and_can_leave_out_the_chair(serve, council):
    council.configure("defaults: {effort: max, assign: {skeptic: glm}, max_cost: 2}\n")
    server, lineup = serve(), {"mode": "review", "members": ["skeptic", "builder"], "no_chair": True}
    for name, exact in (("open", False), ("fixed", True)):
        server.put(f"/api/presets/{name}", json=lineup | {"exact": exact}).raise_for_status()
        seating = server.post("/api/lineup", json={"preset": name}).json()
        assert [(seat["role"], seat["assigned"]) for seat in seating["seats"]] == [
            ("skeptic", not exact),
            ("builder", False),
        ]
        assert (seating["effort"], seating["ceiling_usd"]) == (None if exact else "max", 2)
    for more in ({"mode": "review"}, {"assign": {"chair": "opus"}}):
        assert server.post("/api/plan", json=ASK | {"preset": "fixed"} | more).json()["chair"]


@pytest.mark.parametrize(
    ("lineup", "field"),
    [
        ({"mode": "Delphi", "members": ["skeptic"]}, "members"),
        ({"members": ["skeptic", "ops (EU)"]}, "members[1]"),
        ({"mode": "debate", "no_chair": True}, "no_chair"),
        ({"mode": "converge", "rounds": 1}, "rounds"),
    ],
)
def test_a_preset_that_cannot_sit_is_not_saved(serve, council, lineup, field):
    assert serve().put("/api/presets/mine", json=lineup).json()["field"] == field
    assert list(council.state.glob("presets/*")) == []


def test_turning_exploring_off_beats_its_other_options(serve, council):
    council.write("src/queue.py", "JOBS = 40\n")
    server = serve()
    for more in ({"explore_in": "src"}, {"explore_rounds": 1}, {"explore_tokens": 900}):
        assert server.post("/api/plan", json=ASK | more).json()["explore"]
        assert server.post("/api/plan", json=ASK | more | {"explore": False}).json()["explore"] is None


def test_only_peoples_words_under_the_title_are_set_apart(serve, council):
    def preface():
        return server.get(f"/api/packets/{SLUG}?html=true").json()["html"]["preface"]

    council.write("council.yaml", "approvals: 2\n")
    server, path = serve(), council.cwd / "council-packets" / f"{SLUG}.md"
    server.run(mode="compare", slug=SLUG, topic="Use *R&D's* <queue>, " + "or not " * 20, goal="Pay_less [soon]")
    assert preface() == ""
    for verb, by in (("object", "One"), ("accept", "Two"), ("accept", "Three"), ("reject", "One")):
        server.post(f"/api/packets/{SLUG}/{verb}", json={"by": by, "note": "Why *not*."}).raise_for_status()
        assert preface() == "", verb
    path.write_text(
        path.read_text().replace("\n# ", "\n# ON HOLD: ", 1).replace("\n## TL;DR", "\nAsk legal.\n\n## TL;DR")
    )
    assert "ON HOLD" in preface() and "Ask legal." in preface()


def test_an_unknown_model_in_the_config_is_named_with_a_way_out(serve, council):
    server = serve()
    config = council.configure("defaults: {assign: {chair: opsu}}\n")
    for route in ("models", "roles", "presets", "settings"):  # what Ask and Settings load
        said = server.get(f"/api/{route}").json()["detail"]
        assert f"{config}: defaults.assign.chair: Unknown model 'opsu'" in said and "take it out" in said


def test_a_decisions_rules_are_shown_with_their_debt_waivers_and_tripwires(serve, council):
    rule = "{id: no-redis, message: Use Postgres., forbid: import redis, in: [src/**], level: warning}"
    govern(council, f"rules: [{rule}]\ntripwires: [{{id: many, count: redis, above: 1, action: Reopen it.}}]\n")
    council.write("src/queue/old.py", "import redis\n\nimport redis  # council: allow no-redis -- a cache\n")
    [book] = serve().get("/api/packets/queue?rules=true").json()["rulebooks"]
    [rule], [wire] = book["rules"], book["tripwires"]
    assert (rule["pattern"], rule["within"], rule["level"]) == ("import redis", ["src/**"], "warning")
    assert (rule["matches"], rule["debt"], rule["unchecked"]) == (1, ["src/queue/old.py:1"], 0)
    assert book["waivers"] == [{"id": "no-redis", "reason": "a cache", "file": "src/queue/old.py", "line": 3}]
    assert (wire["action"], wire["limit"], wire["value"], wire["fired"]) == ("Reopen it.", "above 1", 2, True)


@pytest.mark.slow
def test_a_packet_that_names_no_run_is_matched_to_it_by_its_path(serve, council):
    server, path = serve(), council.cwd / "council-packets" / f"{SLUG}.md"
    run = server.run()["run"]
    text, removed = re.subn(r"(?m)^run: .*\n", "", path.read_text())
    path.write_text(text)
    assert removed == 1 and server.get(f"/api/packets/{SLUG}").json()["record"]["run"] == run
    assert server.get("/api/history").json()["runs"][0]["filed"]["path"] == f"council-packets/{SLUG}.md"


@pytest.mark.slow
def test_a_restarted_server_takes_replies_only_while_the_brief_is_the_same(serve, council):
    council.write("queue.md", "Peak is 40.\n")
    run = serve().run(assign={"skeptic": "relay", "builder": "relay"}, context_files=["queue.md"])["run"]
    server = serve()

    def reply(role):
        return server.post(f"/api/runs/{run}/replies", json={"role": role, "text": ballot()})

    assert [seat["role"] for seat in reply("skeptic").json()["waiting"]] == ["builder"]
    assert reply("skeptic").json() == {"detail": "This run waits for builder (papers).", "field": "role"}
    council.write("queue.md", "Peak is 400.\n")
    refused = reply("builder")
    assert refused.status_code == 402 and "have changed" in refused.json()["detail"]
