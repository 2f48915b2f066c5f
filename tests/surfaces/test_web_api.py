"""The REST API. Its rules run in this process; what needs a port, a signal or an open stream runs `council serve`."""

import base64
import json
import os
import re
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx2
import pytest
from harness import front_matter, key_of
from hooked import DIRECTIVE, govern
from jsonschema import Draft202012Validator
from provider import Error, Hang, Say, ballot
from sample import QUEUE
from starlette.testclient import TestClient

from councilkit.surfaces.terminal.flags import parse
from councilkit.surfaces.web.app import build_app
from councilkit.surfaces.web.server import engine_for

ASK = {"goal": "Halve on-call pages", "topic": "Move the job queue to Postgres?"}
SLUG = "move-the-job-queue-to-postgres"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
HOSTILE = (
    "<script>window.hacked = 1</script>\n\n<img src=x onerror='window.hacked = 1'>\n\n"
    "![pixel]({url}/pixel.png) [click](javascript:window.hacked=1) <{url}/link>\n\n"
    "## Dissents\n\n<style>body {{ display: none }}</style>\n\n| a |\n| --: |\n| 1 |\n\n**Bold** stays."
)


def through_gateway(council):
    council.env |= {"COUNCIL_GATEWAY_URL": council.provider.url, "COUNCIL_GATEWAY_TOKEN": key_of("gateway")}
    return "--backend", "gateway"


class RunCalls:
    def start(self, **fields):
        response = self.post("/api/runs", json=ASK | fields)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def events(self, run, query="", **headers):
        with self.sse(f"/api/runs/{run}/events{query}", headers=headers) as source:
            for event in source:
                yield {"id": event.id, **event.json()}

    def wait(self, run):
        list(self.events(run))
        return self.get(f"/api/runs/{run}").json()

    def run(self, **fields):
        return self.wait(self.start(**fields))


class Server(RunCalls, httpx2.Client):
    def __init__(self, council, *flags, gateway=True):
        flags += through_gateway(council) if gateway else ()
        self.council = council
        self.process = council.start("serve", "--port", "0", "--no-open", *flags)
        self.address = self.process.stdout.readline().decode().strip()
        assert self.address, council.finish(self.process).err
        origin, _, token = self.address.partition("#token=")
        self.token = token or council.env["COUNCIL_HTTP_TOKEN"]
        super().__init__(
            base_url=origin, headers={"Authorization": f"Bearer {self.token}"}, timeout=60, trust_env=False
        )

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.council.finish(self.process, seconds=60)


@contextmanager
def serving(council, *flags, **options):
    with Server(council, *flags, **options) as server:
        try:
            yield server
        finally:
            if server.process.returncode is None:
                assert "unexpected" not in server.stop().err


@pytest.fixture
def launch(council):
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(serving(council, *flags, **options))


class InProcess(RunCalls, TestClient):
    token = "the-test-token"


@pytest.fixture
def serve(council, inside):
    def open_app(*flags, gateway=True):
        flags += through_gateway(council) if gateway else ()
        stack.enter_context(inside.environment())
        engine = engine_for(parse(["serve", *flags]), council.cwd)
        app, headers = build_app(engine, council.cwd, InProcess.token), {"Authorization": f"Bearer {InProcess.token}"}
        client = stack.enter_context(InProcess(app, base_url="http://127.0.0.1:8765", headers=headers))
        stack.callback(client.portal.call, engine.close)
        return client

    with ExitStack() as stack:
        yield open_app


def test_a_goal_and_a_topic_are_enough_for_a_debate_and_its_packet(launch, council, provider):
    server = launch()
    run = server.run()
    assert (run["state"], run["record"]["decision"], len(provider.requests)) == ("finished", "Postgres", 9)
    assert run["spent_usd"] == run["record"]["cost_usd"] > 0
    on_disk = (council.cwd / "council-packets" / f"{SLUG}.md").read_text()
    for name in (SLUG, f"council-packets/{SLUG}.md", run["record"]["run"]):
        packet = server.get(f"/api/packets/{name}").json()
        assert (packet["markdown"], packet["in_repository"]) == (on_disk, True)
        assert packet["record"]["run"] == run["record"]["run"]
    assert [row["id"] for row in server.get("/api/history?q=QUEUE+postgres").json()["runs"]] == [run["record"]["run"]]
    assert len(server.get("/api/history?q=one+job+type").json()["runs"]) == 1
    assert server.get("/api/history?q=kafka").json()["runs"] == []
    assert [row["state"] for row in server.get("/api/runs").json()["runs"]] == ["finished"]


def test_a_plan_calls_nothing_and_writes_nothing(serve, council, provider):
    plan = serve().post("/api/plan", json=ASK | {"mode": "Review"}).json()
    assert plan["phases"] == ["answers", "scores", "verdict"]
    assert sum(plan["cost_by_seat"].values()) == pytest.approx(plan["estimate_usd"], abs=1e-5)
    assert (provider.requests, council.journals(), list(council.cwd.iterdir())) == ([], [], [])


def test_the_door_wants_the_token_and_its_own_host_and_origin(serve, provider):
    server = serve()
    paths = server.get("/api/openapi.json").json()["paths"]
    assert len(paths) > 10
    for path, methods in paths.items():
        for method in methods:
            answer = server.request(method, re.sub("{.*?}", "x", path), headers={"Authorization": "Bearer wrong"})
            assert answer.status_code == (200 if path == "/api/health" else 401), path
    for foreign in ({"Host": "example.com"}, {"Origin": "http://example.com"}, {"Origin": "http://127.0.0.1:1"}):
        assert server.post("/api/runs", json=ASK, headers=foreign).status_code == 403
        assert server.get("/", headers=foreign).status_code == 403
    assert server.get("/static/%2e%2e/server.py").status_code == 404
    assert server.get("/api/roles", headers={"Authorization": f"bearer {server.token}"}).status_code == 200
    assert provider.requests == []


def test_pages_come_from_the_package_under_a_strict_policy(serve):
    server = serve()
    for path in ("/", "/docs"):
        page = server.get(path, headers={"Authorization": ""})
        policy = page.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        addresses = re.findall(r'(?:src|href)="([^"#]+)"', page.text)
        assert "/static/js/main.js" in addresses
        assert all(address.startswith("/") and server.get(address).is_success for address in addresses)


def test_a_chosen_token_is_never_printed_and_no_answer_holds_a_key(launch, council, provider):
    council.env["COUNCIL_HTTP_TOKEN"] = key_of("http")
    council.provision("moonshot")
    provider.on(Error(401, f"Bad key {key_of('gateway')}"), role="skeptic")
    provider.on(ballot(prose=f"I saw {key_of('http')} and {key_of('moonshot')}."), role="builder")
    server = launch()
    run = server.start()
    said = [server.address, json.dumps(list(server.events(run, "?html=true")))]
    for path in (f"runs/{run}", "models", "history", "packets", f"packets/{SLUG}?html=true"):
        said.append(server.get(f"/api/{path}").raise_for_status().text)
    ending = server.stop()
    assert "I saw" in said[1]
    assert "key-0451" not in "".join([*said, ending.out, ending.err])


def test_a_bad_field_is_named_and_a_key_in_it_is_not_repeated(serve, provider):
    server, value = serve(), key_of("gateway")
    cases = [
        *(({name: value}, name) for name in ("mode", "tier", "effort", "preset", "follow", "rounds", "max_cost")),
        *(({name: True}, name) for name in ("allow_secrets", "repo_access", "allow_unpriced", "out", "gateway_url")),
        ({"assign": {"chair": value}}, "assign"),
        ({"assign": {value: "opus"}}, "assign"),
        ({"members": [value + "!"]}, "members[0]"),
        ({"members": ["skeptic", 3]}, "members[1]"),
        ({"context_files": [value]}, "context_files[0]"),
        ({"attachments": [{"name": "a.md", "base64": value}]}, "attachments[0].base64"),
        ({"attachments": [{"name": "a.md"}]}, "attachments[0]"),
        ({"options": [value]}, "options[0]"),
        ({"confirmation": value}, "confirmation"),
        ({"max_cost": 5.01}, "max_cost"),
        ({"rounds": 3}, "rounds"),
        ({"goal": " "}, "goal"),
        ({"topic": ""}, "topic"),
        ({"topic": None}, "topic"),
        ({value: 1}, "(unnamed)"),
    ]
    for fields, name in cases:
        answer = server.post("/api/runs", json=ASK | fields)
        assert (answer.status_code, answer.json()["field"]) == (422, name), answer.text
        assert "0451" not in answer.text
    for body in ("{" + value, "[]", ""):
        answer = server.post("/api/runs", content=body, headers={"Content-Type": "application/json"})
        assert (answer.status_code, answer.json()["field"]) == (422, "body")
    assert provider.requests == []


def test_an_error_stays_readable_and_names_its_field(serve):
    server = serve()
    for fields, name, words in (
        ({"mode": "debat"}, "mode", "Unknown mode 'debat'. Did you mean debate?"),
        ({"options": ["A"]}, "options", "Give `options` for each choice."),
        ({"attachments": [{"name": ".env", "text": "A=1"}]}, "attachments[0]", ".env is a key file"),
        ({"context_files": ["gone"]}, "context_files[0]", "gone does not exist"),
        ({"assign": {"chair": "opsu"}}, "assign", "'opsu'"),
        ({"members": ["Bad One!"]}, "members[0]", "one!"),
        ({"follow": "nothing"}, "follow", "There is no packet 'nothing'"),
        ({"preset": "nothing"}, "preset", "'nothing'"),
    ):
        answer = server.post("/api/plan", json=ASK | fields).json()
        assert answer["field"] == name and words.lower() in answer["detail"].lower(), answer


def test_a_request_cannot_send_a_secret_or_reach_outside_the_repository(serve, council, provider):
    server = serve()
    server.run()
    packet = (council.cwd / "council-packets" / f"{SLUG}.md").read_text()
    outside = council.write("outside.md", packet, under=council.folder)
    provider.reset()
    for fields in ({"context_files": ["../outside.md"]}, {"context_files": ["-"]}, {"follow": str(outside)}):
        assert server.post("/api/runs", json=ASK | fields).status_code == 422
    for name in (str(outside), "..%2Foutside.md"):
        assert server.get(f"/api/packets/{name}").status_code == 404
        assert server.post(f"/api/packets/{name}/accept", json={"by": "Owner"}).status_code == 404
    upload = {"name": "notes.md", "text": f"Notes\n{key_of('gateway')}"}
    refusal = server.post("/api/runs", json=ASK | {"attachments": [upload]}).json()
    assert refusal["field"] == "attachments[0]"
    assert "--allow-secrets" not in refusal["detail"] and "0451" not in refusal["detail"]
    assert (provider.requests, outside.read_text()) == ([], packet)


def test_uploads_reach_the_seats(serve, provider):
    uploads = [
        {"name": "vendor.pdf", "text": "Peak is 40 jobs a second."},
        {"name": "load.txt", "base64": base64.encodebytes(b"Nights are quiet. " * 9).decode()},
        {"name": "graph.png", "base64": base64.b64encode(PNG).decode()},
    ]
    assert serve().run(attachments=uploads, mode="quick")["state"] == "finished"
    [seen] = provider.requests
    assert "Peak is 40 jobs a second." in seen.prompt and "Nights are quiet." in seen.prompt
    assert uploads[2]["base64"] in json.dumps(seen.body)


@pytest.mark.slow
def test_too_much_gets_413(launch):
    server = launch()
    for fields in ({"topic": "why " * 6000}, {"attachments": [{"name": "log.txt", "text": "line\n" * 600_000}]}):
        assert server.post("/api/plan", json=ASK | fields).status_code == 413
    unmeasured = (b" " * 2**20 for _ in range(80))
    assert server.post("/api/runs", content=unmeasured, headers={"Content-Type": "application/json"}).status_code == 413


def test_the_lowest_ceiling_holds(serve, council, provider):
    council.configure("presets:\n  frugal: {max_cost: 0.01}\n  lavish: {max_cost: 50}\n")
    server = serve("--max-cost", "2")
    for fields, ceiling in (({}, 2), ({"max_cost": 1}, 1), ({"preset": "frugal"}, 0.01), ({"preset": "lavish"}, 2)):
        assert server.post("/api/plan", json=ASK | fields).json()["ceiling_usd"] == ceiling
    assert server.post("/api/runs", json=ASK | {"max_cost": 0.01}).status_code == 402
    assert provider.requests == []


def test_the_total_cap_refuses_what_would_pass_it(serve, provider):
    provider.on(Say(usage=(1000, 8000)))
    server = serve("--total-cost", "0.1")
    assert server.run(mode="quick")["spent_usd"] > 0.08
    refusal = server.post("/api/runs", json=ASK | {"mode": "quick"})
    assert (refusal.status_code, len(provider.requests)) == (402, 1)


@pytest.mark.slow
def test_nothing_is_spent_when_the_keys_seat_another_council_than_was_confirmed(serve, council, provider):
    council.env["COUNCIL_OP_VAULT"] = "Team"
    council.fake_op({})
    council.provision("moonshot")
    server = serve(gateway=False)
    shown = server.post("/api/plan", json=ASK).json()
    assert shown["chair"]["family"] == "anthropic" and council.op_reads() == []
    answer = server.post("/api/runs", json=ASK | {"confirmation": shown["confirmation"]})
    assert (answer.status_code, provider.requests) == (409, [])
    real = answer.json()["plan"]
    assert real["chair"]["family"] == "moonshot"
    assert server.run(confirmation=real["confirmation"])["state"] == "finished"


def test_nothing_is_spent_when_a_file_or_a_price_has_changed_since_the_plan(serve, council, provider):
    server, ask = serve(), ASK | {"context_files": ["notes.md"]}
    council.write("notes.md", "Peak is 40.")
    order = ask | {"confirmation": server.post("/api/plan", json=ask).json()["confirmation"]}
    council.write("notes.md", "Peak is 90.")
    assert server.post("/api/runs", json=order).status_code == 409
    council.write("notes.md", "Peak is 40.")
    council.configure("prices:\n  opus: {input: 40, output: 200}\n")
    assert "costs more" in server.post("/api/runs", json=order).json()["detail"]
    assert provider.requests == []
    council.configure("prices:\n  opus: {input: 1, output: 2}\n")
    assert server.run(**order)["state"] == "finished"


def test_events_go_on_from_the_last_one_seen(serve, provider):
    provider.on(Say(ballot(prose="A first try."), break_off=True), role="builder", times=1)
    server = serve()
    run = server.start()
    whole = list(server.events(run, "?html=true"))
    assert (whole[-1]["kind"], whole[-1]["state"]) == ("ended", "finished")
    at, done = next((at, e) for at, e in enumerate(whole) if e["kind"] == "done" and e["role"] == "builder")
    assert (done["html"], done["vote"]) == ("<p>The paper of the builder.</p>\n", "Postgres")
    assert list(server.events(run, "?html=true", **{"Last-Event-ID": whole[at - 1]["id"]})) == whole[at:]


def test_runs_beyond_the_limit_wait_their_turn(serve, provider):
    provider.on(Hang(), times=1)
    server = serve("--max-runs", "1")
    first = server.start(mode="quick")
    provider.wait_for(1)
    second, third = (server.start(mode="quick", topic=topic) for topic in ("Second?", "Third?"))
    assert server.get(f"/api/runs/{second}").json()["state"] == "queued"
    assert server.post(f"/api/runs/{third}/cancel").json()["state"] == "cancelled"
    assert len(provider.requests) == 1
    server.post(f"/api/runs/{first}/cancel")
    assert (server.wait(second)["state"], len(provider.requests)) == ("finished", 2)


@pytest.mark.slow
def test_a_run_that_has_left_memory_still_gives_its_result(serve):
    server = serve()
    first = server.run(mode="quick")
    for run in [server.start(mode="quick", topic=f"Question {number}?") for number in range(20)]:
        assert server.wait(run)["state"] == "finished"
    assert len(server.get("/api/runs").json()["runs"]) == 20
    assert server.get(f"/api/runs/{first['id']}").json() == first | {"plan": None}
    assert server.get("/api/runs/unknown").status_code == 404


@pytest.mark.slow
def test_stopping_does_not_wait_for_1password(launch, council):
    council.env["COUNCIL_OP_VAULT"] = "Team"
    os.mkfifo(prompt := council.folder / "prompt")
    council.write("op", f"#!/bin/sh\nread answer < {prompt}\n", council.bin).chmod(0o755)
    server = launch(gateway=False)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(server.post, "/api/runs", json=ASK)
        with prompt.open("w"):  # this returns once `op` is waiting, and `op` waits until it is closed
            assert server.post("/api/plan", json=ASK).status_code == 200
            ending = server.stop()
    assert "stopping" in answer.result().json()["detail"]
    assert ending.code == 0 and "ERROR" not in ending.err


def test_a_cancelled_run_is_finished_for_the_price_of_the_rest(serve, provider):
    provider.on(Hang(), role="chair", times=1)
    server = serve()
    run = server.start()
    provider.wait_for(role="chair")
    assert server.post(f"/api/runs/{run}/cancel").json()["state"] == "cancelled"
    events = list(server.events(server.start(), "?html=true"))
    reused = [event["html"] for event in events if event["kind"] == "reused"]
    assert len(reused) == 8 and "<p>The rebuttal of the skeptic.</p>\n" in reused
    assert (events[-1]["state"], len(provider.requests)) == ("finished", 10)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_stopping_ends_open_streams_and_loses_no_finished_call(launch, council, provider, how):
    provider.on(Hang(), role="chair", times=1)
    server = launch()
    events = server.events(server.start())
    next(events)
    provider.wait_for(role="chair")
    ending = server.stop(how)
    assert list(events)[-1]["state"] == "cancelled"
    assert ending.code == 0 and "ERROR" not in ending.err
    assert (council.debate().code, len(provider.requests)) == (0, 10)


def test_a_failed_run_says_why(serve, provider):
    provider.on(Error(401), role="chair")
    run = serve().run()
    assert (run["state"], run["record"]) == ("failed", None)
    assert "chair" in run["error"] and "8 finished calls" in run["error"]
    assert "use `assign` chair=MODEL" in run["error"] and "--" not in run["error"]


def test_a_packet_that_cannot_be_written_is_in_the_answer(serve, council, provider):
    def take_the_folders_name(seen):
        council.write("council-packets", "a file")

    provider.on(take_the_folders_name, role="chair")
    run = serve().run()
    assert run["state"] == "failed" and front_matter(run["markdown"])["decision"] == "Postgres"


def test_a_decision_in_the_console_reaches_the_coding_agents(serve, council):
    govern(council, status="proposed")("init", "--agents", "codex")
    server = serve()
    for verb in ("accept", "reject"):
        changed = server.post(f"/api/packets/{QUEUE}/{verb}", json={"by": "Owner"}).json()["also_changed"]
        assert (changed, DIRECTIVE in (council.cwd / "AGENTS.md").read_text()) == (["AGENTS.md"], verb == "accept")


def test_accept_and_reject_are_written_to_the_packet(serve, council):
    server = serve()
    server.run(options=["Postgres", "Redis"])
    path, route = council.cwd / "council-packets" / f"{SLUG}.md", f"/api/packets/council-packets/{SLUG}.md"
    assert server.post(f"{route}/accept").json()["field"] == "by"
    assert server.post(f"{route}/accept", json={"by": "Owner", "option": "Kafka"}).json()["field"] == "option"
    server.post(f"{route}/accept", json={"by": "Owner", "option": "Redis", "note": "For now."}).raise_for_status()
    front = front_matter(path.read_text())
    assert (front["status"], front["accepted_option"], front["notes"][0]["note"]) == ("accepted", "Redis", "For now.")
    assert len(server.get("/api/packets?status=accepted&q=queue").json()["packets"]) == 1
    assert server.post(f"{route}/reject", json={"by": "Owner"}).json()["front"]["status"] == "rejected"
    assert server.get("/api/packets?status=accepted").json()["packets"] == []
    assert server.get("/api/packets?status=maybe").json()["field"] == "status"


def test_accepting_tells_the_owner_what_the_command_would(serve, council):
    council.write("queue.md", "One\nTwo\nThree\n")
    server = serve()
    server.run(context_files=["queue.md:2-3"])

    def accept():
        return server.post(f"/api/packets/{SLUG}/accept", json={"by": "Owner"}).json()["notices"]

    assert accept() == []
    council.write("queue.md", "One\nFour\n")
    assert accept() == [
        "Recorded as today's evidence: queue.md:2-3 has changed.",
        "queue.md:2-3 cannot be located any more, so the whole file is now watched.",
    ]


def test_a_run_changes_no_setting_and_a_saved_preset_serves_the_command(serve, council):
    server, lineup = serve(), {"mode": "panel", "members": ["skeptic", "security"], "assign": {"security": "kimi"}}
    before = server.get("/api/presets").json()
    server.run(**lineup)
    assert (server.get("/api/presets").json(), list(council.home.rglob("*.yaml"))) == (before, [])
    assert server.put("/api/presets/My Pair", json=lineup).json() == {"name": "my-pair", "preset": lineup}
    assert council.debate("--preset", "my-pair").front["seats"][1]["family"] == "moonshot"
    assert server.put("/api/presets/advisors", json=lineup).status_code == 422
    assert server.put("/api/presets/dear", json={"max_cost": 50}).json()["field"] == "max_cost"


def test_model_text_becomes_only_harmless_html(serve, provider):
    provider.on(ballot(prose=HOSTILE.format(url=provider.url)), role="skeptic")
    server = serve()
    live = [event.get("html", "") for event in server.events(server.start(), "?html=true")]
    filed = server.get(f"/api/packets/{SLUG}?html=true").json()["html"]
    for html in ("".join(live), filed["speeches"][0][0], filed["whole"]):
        assert "&lt;script&gt;" in html and "<strong>Bold</strong>" in html
        assert not re.search(r"<(script|img|a|style)\b|<\w+ (?!class=)", html)
    assert "<h2" not in "".join(live)


def test_a_taken_port_is_a_clear_error(council):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = council("serve", "--no-open", "--port", taken.getsockname()[1])
    assert result.code == 2 and "--port" in result.err


def test_a_confirmed_order_that_is_sent_twice_is_one_run(serve, provider):
    provider.on(Hang())
    server = serve()
    confirmation = server.post("/api/plan", json=ASK).json()["confirmation"]
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: server.start(confirmation=confirmation), range(2))
    assert first == second
    server.post(f"/api/runs/{first}/cancel")
    assert server.start(confirmation=confirmation) != first


def test_the_total_cap_is_named_in_a_plan_and_when_it_stops_a_run(serve, provider):
    provider.on(Say(usage=(290_000, 100)), role="operator")
    server = serve("--total-cost", "0.6")
    error = server.run()["error"]
    assert "no useful answer fits" in error and "--total-cost" in error and "--max-cost" not in error
    assert "total cap" in server.post("/api/plan", json=ASK).json()["refusal"]


def test_every_error_has_a_detail_and_a_field(serve):
    server = serve()
    answers = [server.get("/api/nothing"), server.delete("/api/runs"), server.get("/api/runs", headers={"Host": "a.b"})]
    assert [(answer.status_code, list(answer.json())) for answer in answers] == [
        (status, ["detail", "field"]) for status in (404, 405, 403)
    ]
    assert server.post("/api/plan", json=ASK | {"members": ["chair"]}).json()["field"] == "members"


def test_a_presets_members_are_split_at_commas_as_a_runs_are(serve):
    saved = serve().put("/api/presets/pair", json={"members": ["Skeptic, Builder"]}).json()
    assert saved["preset"]["members"] == ["skeptic", "builder"]


def test_an_error_blames_the_field_at_fault_and_no_other(serve, council):
    council.write("context", "Fine")
    server = serve()
    for fields, name in (
        ({"context_files": ["context", "gone.md"], "slug": "gone.md"}, "context_files[1]"),
        ({"members": ["skeptic", "builder"], "tier": "skeptic"}, "tier"),
        ({"options": ["opsu", "other"], "assign": {"chair": "opsu"}}, "assign"),
        ({"context_files": ["context"], "images": ["context"]}, "images[0]"),
    ):
        assert server.post("/api/plan", json=ASK | fields).json()["field"] == name


def test_a_confirmation_notices_another_language(serve, provider):
    server = serve()
    confirmation = server.post("/api/plan", json=ASK | {"language": "French"}).json()["confirmation"]
    answer = server.post("/api/runs", json=ASK | {"language": "Danish", "confirmation": confirmation})
    assert (answer.status_code, provider.requests) == (409, [])


@pytest.mark.slow
def test_an_endpoint_that_serves_one_request_at_a_time_does_so_across_runs(serve, council, provider):
    council.configure(f"endpoints:\n  box: {{url: '{provider.url}', local: true, parallel: 1}}\n")
    serving, most = [], []

    def slowly(seen):
        serving.append(seen)
        most.append(len(serving))
        time.sleep(0.5)
        serving.remove(seen)
        return Say()

    provider.on(slowly)
    server = serve(gateway=False)
    runs = [server.start(topic=f"Why {number}?", mode="quick", assign={"advisor": "box:m"}) for number in range(3)]
    assert ([server.wait(run)["state"] for run in runs], most) == (["finished"] * 3, [1, 1, 1])


@pytest.mark.slow
def test_every_answer_is_as_the_openapi_document_says(serve, council):
    council.write("queue.md", "Peak is 40.\n")
    server = serve()
    spec, tried = server.get("/api/openapi.json").json(), set()

    def call(method, route, body=None, **names):
        tried.add((method, f"/api/{route}"))
        answer = server.request(method, "/api/" + route.format(**names), json=body)
        [(kind, content)] = spec["paths"][f"/api/{route}"][method]["responses"][str(answer.status_code)][
            "content"
        ].items()
        assert "$ref" in content["schema"] and answer.headers["content-type"].startswith(kind)
        lines = re.findall("(?m)^data: (.*)", answer.text) if kind == "text/event-stream" else [answer.text]
        for line in lines:
            Draft202012Validator({**spec, **content["schema"]}).validate(json.loads(line))
        return json.loads(lines[-1])

    question = ASK | {"assign": {"chair": "relay"}, "context_files": ["queue.md"]}
    call("post", "lineup", question)
    call("post", "plan", question)
    run = call("post", "runs", question)["run"]
    assert call("get", "runs/{id}/events", id=run)["state"] == "waiting"
    call("post", "runs/{id}/cancel", id=run)
    call("post", "runs/{id}/plan", id=run)
    call("post", "runs/{id}/resume", id=run)
    server.wait(run)
    call("get", "runs/{id}", id=run)
    call(
        "post",
        "runs/{id}/replies",
        {"role": "chair", "text": "Less to run.\nDecision: Postgres", "from_person": True},
        id=run,
    )
    server.wait(run)
    for verb in ("object", "reject", "accept"):
        call("post", f"packets/{{name}}/{verb}", {"by": "Owner", "note": "Why."}, name=SLUG)
    council.write("queue.md", "Peak is 400.\n")
    call("get", "packets/{name}", name=SLUG)
    call("post", "files/check", {"context_files": ["gone"]})
    call("put", "presets/{name}", {"mode": "panel"}, name="mine")
    call("patch", "settings", {"language": "French"})
    call("post", "settings/import", {"name": "mine.yaml", "text": call("get", "settings/export")["text"]})
    for route in ("runs", "history", "packets", "check", "files", "models", "roles", "presets", "settings"):
        call("get", route)
    every = {(method, path) for path, methods in spec["paths"].items() for method in methods}
    assert every - tried == {("get", "/api/health")}


def test_a_sign_off_is_refused_once_the_file_has_changed_and_check_is_the_commands(serve, council):
    council.write("queue.md", "Peak is 40.\n")
    council.debate("--context-files", "queue.md")
    server, path = serve(), council.cwd / "council-packets" / f"{SLUG}.md"
    read = {"by": "Owner", "note": "Why.", "version": server.get(f"/api/packets/{SLUG}").json()["version"]}
    version = server.post(f"/api/packets/{SLUG}/object", json=read).json()["version"]
    text = path.read_text()
    for verb in ("accept", "reject", "object"):
        answer = server.post(f"/api/packets/{SLUG}/{verb}", json=read)
        assert (answer.status_code, answer.json()["field"], path.read_text()) == (409, "version", text)
    server.post(f"/api/packets/{SLUG}/accept", json=read | {"version": version}).raise_for_status()
    assert server.get("/api/check").json() == council("check", "--json").json
    council.write("queue.md", "Peak is 400.\n")
    council.write("docs/adr/0001-one.md", "# One\n")
    council.write("docs/adr/0001-two.md", "# Two\n")
    report = server.get("/api/check").json()
    assert report == council("check", "--json").json and report["warnings"] and not report["ok"]


@pytest.mark.slow
def test_a_run_leads_to_its_own_packet_and_decisions_link_both_ways(serve, council):
    server = serve()
    first = server.run(mode="compare")["record"]
    (council.cwd / first["packet"]).unlink()
    second = server.run(mode="compare")["record"]
    assert second["packet"] == first["packet"]
    assert not server.get(f"/api/packets/{first['run']}").json()["in_repository"]
    third = server.run(topic="", goal="", continues=SLUG, answers=["The platform team."])["record"]
    for run in (second, third):
        assert server.get(f"/api/packets/{run['run']}").json()["in_repository"]
    assert server.get(f"/api/packets/{SLUG}").json()["record"]["run"] == third["run"]

    server.run(mode="compare", follow=SLUG, slug="after")
    for name, relation in ((SLUG, "followed_by"), ("after", "follows")):
        assert [one["relation"] for one in server.get(f"/api/packets/{name}").json()["related"]] == [relation]


def test_the_rest_of_a_run_is_planned_first_and_changed_only_as_confirmed(serve, council, provider):
    council.write("queue.md", "Peak is 40.\n")
    provider.on(Error(401), role="chair", times=1)
    server = serve()
    route = f"/api/runs/{server.run(context_files=['queue.md'])['run']}"
    change = {"assign": {"chair": "kimi"}}
    plan = server.post(f"{route}/plan", json=change).json()
    assert (plan["reused"], plan["chair"]["family"]) == (8, "moonshot")
    assert server.post(f"{route}/resume", json=change).json()["field"] == "confirmation"
    assert server.post(f"{route}/plan", json={"max_cost": 6}).json()["field"] == "max_cost"
    council.write("queue.md", "Peak is 400.\n")
    answer = server.post(f"{route}/resume", json=change | {"confirmation": plan["confirmation"]})
    assert (answer.status_code, answer.json()["plan"]["reused"], len(provider.requests)) == (409, 0, 9)


def test_a_terminals_run_is_resumed_within_the_servers_limits(serve, council, provider):
    provider.on(Error(401), role="chair", times=1)
    council.write("docs/queue.md", "An old note.")
    words = "--out", "docs/queue.md", "--force", "--max-cost", "20", "--context-files", "-"
    council.debate("--mode", "compare", *words, stdin=b"Peak is 40.")
    server = serve()
    [run] = server.get("/api/history").json()["runs"]
    plan = server.post(f"/api/runs/{run['id']}/plan").json()
    assert (run["resumable"], plan["reused"], plan["ceiling_usd"]) == (True, 4, 5)
    assert any("overwrites" in warning for warning in plan["warnings"])
    assert server.wait(server.post(f"/api/runs/{run['id']}/resume").json()["id"])["state"] == "finished"
    assert front_matter((council.cwd / "docs/queue.md").read_text())["decision"] == "Postgres"
    assert len(provider.requests) == 6 and "Peak is 40." in provider.requests[-1].prompt


@pytest.mark.slow
def test_a_run_that_goes_beyond_the_servers_limits_is_left_to_the_terminal_with_the_reason(serve, council, provider):
    def wait(topic, *words, **options):
        council.debate("--mode", "quick", "--assign", "advisor=relay", "--topic", topic, *words, **options)

    outside = council.write("other/notes.md", "Private.", under=council.folder)
    (council.cwd / "link").symlink_to(outside.parent)
    wait("may not work", cwd=outside.parent)
    wait("may not write", "--out", "link/queue.md")
    wait("It reads", "--context-files", outside)
    wait("a gateway that this server does not use", "--gateway-url", f"{provider.url}/another")
    wait("a gateway", "--gateway-agent", "main")
    wait("was not kept", "--allow-secrets")
    kept = set(council.state.glob("pending/*/request.json"))
    wait("request was not kept")
    [damaged] = set(council.state.glob("pending/*/request.json")) - kept
    damaged.write_text("{}")
    server = serve()
    runs = server.get("/api/history").json()["runs"]
    assert len(runs) == 7
    for run in runs:
        assert not run["resumable"] and run["topic"] in run["why_not"] and f"{run['id']}`" in run["why_not"]
        for step in ("plan", "resume"):
            assert server.post(f"/api/runs/{run['id']}/{step}").json()["detail"] == run["why_not"]


@pytest.mark.slow
def test_resuming_neither_leaves_a_gateway_for_the_vendors_nor_overwrites_a_signed_packet(serve, council, provider):
    council.provision("anthropic")
    council.debate("--mode", "compare")
    provider.on(Error(401), role="chair")
    council.direct("--mode", "compare", "--force")
    council("accept", SLUG, "--by", "Teammate")
    council.env["COUNCIL_GATEWAY_URL"] = provider.url
    council.direct("--topic", "Buy a server?", "--mode", "compare", "--gateway-token", key_of("gateway"))
    server, calls = serve(gateway=False), len(provider.requests)
    runs = [run for run in server.get("/api/history").json()["runs"] if run["state"] == "unfinished"]
    for run, why in zip(runs, ("through a gateway", "which people have signed"), strict=True):
        assert why in server.post(f"/api/runs/{run['id']}/resume").json()["detail"]
    assert len(provider.requests) == calls


@pytest.mark.slow
def test_the_terminal_finishes_a_forced_run_that_a_server_tried_and_now_refuses(serve, council, provider):
    council.debate("--mode", "compare")
    provider.on(Error(401), role="chair", times=2)
    council.debate("--mode", "compare", "--force", "--no-prior")
    server = serve()
    run = server.get("/api/history").json()["runs"][0]["id"]
    assert server.wait(server.post(f"/api/runs/{run}/resume").json()["id"])["state"] == "failed"
    council("accept", SLUG, "--by", "Teammate")
    assert f"council resume {run}" in server.post(f"/api/runs/{run}/resume").json()["detail"]
    finished = council("resume", run, "--yes")
    assert finished.code == 0 and "sign-offs and notes are lost" in finished.err


def test_files_are_listed_as_a_run_takes_them_and_each_bad_one_is_named(serve, council):
    for name, text in {
        ".gitignore": "*.log",
        ".councilignore": "hr/",
        "a.log": "",
        "hr/pay.md": "",
        "id_rsa": "",
    }.items():
        council.write(name, text)
    council.write("src/queue.py", "jobs = []\n")
    council.write("outside.md", "Private.", under=council.folder)
    server = serve()
    assert server.get("/api/files").json()["paths"] == [".councilignore", ".gitignore", "src/", "src/queue.py"]
    assert server.get("/api/files?q=SRC+queue").json() == {"paths": ["src/queue.py"], "more": False}
    uploads = [{"name": "a.md", "text": key_of("gateway")}, {"name": "b.md", "text": "Fine."}]
    answer = server.post(
        "/api/files/check", json={"context_files": ["src/", "../outside.md", "gone"], "attachments": uploads}
    )
    assert [one["field"] for one in answer.json()["problems"]] == [
        "context_files[1]",
        "context_files[2]",
        "attachments[0]",
    ]
    assert "0451" not in answer.text


def test_only_the_line_up_and_the_language_can_be_changed(serve, council):
    config = council.configure("monthly_budget: 20  # agreed\ndefaults: {effort: low}\n")
    server, before = serve(), config.read_text()
    refused = [{"max_cost": 50}, {"monthly_budget": 500}, {"endpoints": {}}, {"explore": True}, {"mode": "debat"}]
    for body in (*refused, {"assign": {"chair": "opsu"}}, {"language": key_of("gateway")}):
        answer = server.patch("/api/settings", json=body)
        assert (answer.status_code, config.read_text()) == (422, before) and "0451" not in answer.text, body
    shown = server.patch("/api/settings", json={"mode": "panel", "effort": None}).json()
    assert (shown["defaults"], shown["monthly_budget"]) == ({"mode": "panel"}, 20) and "# agreed" in config.read_text()
    assert shown == server.get("/api/settings").json() and server.post("/api/plan", json=ASK).json()["mode"] == "panel"


@pytest.mark.slow
def test_an_amendment_comes_with_the_decision_that_it_amends(council, serve):
    council.debate("--slug", "queue")
    council("accept", "queue", "--by", "Platform")
    council.debate("--amends", "queue", "--slug", "mail")
    answer = serve().get("/api/packets/mail").json()
    assert [row["path"] for row in answer["read_with"]] == ["council-packets/queue.md"]
    assert [row["relation"] for row in answer["related"]] == ["amends"]


def test_the_token_made_at_the_start_is_never_sent_to_a_model(launch, council, provider):
    server = launch()
    council.write("notes.txt", f"It said {server.token}")
    answer = server.post("/api/runs", json=ASK | {"context_files": ["notes.txt"]})
    assert answer.status_code == 422 and "one of your own keys" in answer.json()["detail"]
    assert provider.requests == []
