"""`council mcp`, driven by the official client."""

import asyncio
import base64
import json
import re
import signal
import subprocess
import threading
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path

import anyio
import httpx2
import pytest
from harness import front_matter, key_of
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter
from provider import Error, Hang, Say, verdict

from councilkit import __version__

pytestmark = pytest.mark.anyio

QUESTION = "Move the job queue to Postgres?"
GATEWAY = ("--backend", "gateway")
TOKEN = "dummy-http-token-0451"
PRIVATE = "The merger closes in May."
SECRET = "AKIA" + "Q7W3E9R5T2Y8U4I6"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
TRANSPORTS = [pytest.param("stdio", marks=pytest.mark.slow), "http"]  # the client starts a new Python for stdio
TOOLS = {
    *("ask_council", "consult", "offload_task", "read_context", "poll_run", "cancel_run"),
    *("answer_seat", "resume_run", "decisions_for"),
    *("list_decisions", "read_decision", "check_decisions", "council_status"),
    *("read_settings", "change_settings"),
}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def gateway(council, provider):
    council.env |= {"COUNCIL_GATEWAY_URL": provider.url, "COUNCIL_GATEWAY_TOKEN": key_of("gateway")}


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def ask(self, question=QUESTION, **arguments):
        return await self("ask_council", question=question, **arguments)

    async def refused(self, tool="ask_council", **arguments):
        usual = {"question": QUESTION} if tool in ("ask_council", "consult", "read_context") else {}
        result = await self.client.call_tool(tool, usual | arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


@contextmanager
def http_server(council, *flags):
    """The process, its address, its token, and what it printed at the start."""
    with council.start("mcp", "--http", "--port", "0", *flags) as process:
        try:
            said = "".join(process.stderr.readline().decode() for _ in range(4))
            token = council.env.get("COUNCIL_HTTP_TOKEN") or re.search(r"Bearer (\S+)", said)[1]
            yield process, re.search(r"http://\S+", said)[0], token, said
        finally:
            process.kill()


@asynccontextmanager
async def over_http(url, token, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode, read_timeout_seconds=120) as client,
    ):
        yield Agent(client)


@asynccontextmanager
async def over_pipes(council, words, cwd):
    """A forked server's standard input and output. The client's own launcher takes seconds to start one."""
    to_client, from_server = anyio.create_memory_object_stream()
    to_server, from_client = anyio.create_memory_object_stream()

    async def read():
        while line := await anyio.to_thread.run_sync(process.stdout.readline):
            with suppress(anyio.BrokenResourceError):
                await to_client.send(SessionMessage(jsonrpc_message_adapter.validate_json(line)))

    async def write():
        async for sent in from_client:
            line = sent.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n"
            await anyio.to_thread.run_sync(process.stdin.write, line.encode())
            process.stdin.flush()
        process.stdin.close()

    process = council.start(*words, cwd=cwd, stdin=subprocess.PIPE)
    with to_client, from_client, (council.folder / "server.log").open("ab") as log:
        async with anyio.create_task_group() as tasks:
            for work in (read, write, partial(anyio.to_thread.run_sync, log.writelines, process.stderr)):
                tasks.start_soon(work)
            with from_server, to_server:
                yield from_server, to_server
    council.finish(process)


@asynccontextmanager
async def connect(council, *flags, transport="pipes", mode="auto", backend=GATEWAY, cwd=None):
    async with AsyncExitStack() as stack:
        if transport == "http":
            _, url, token, _ = stack.enter_context(http_server(council, *backend, *flags))
            yield await stack.enter_async_context(over_http(url, token, mode))
            return
        if transport == "stdio":
            program, *words = council.command("mcp", *backend, *flags)
            server = StdioServerParameters(command=program, args=words, env=council.env, cwd=cwd or council.cwd)
            streams = stdio_client(server, errlog=stack.enter_context((council.folder / "server.log").open("a")))
        else:
            streams = over_pipes(council, ("mcp", *backend, *flags), cwd)
        yield Agent(await stack.enter_async_context(Client(streams, mode=mode, read_timeout_seconds=120)))
    assert "Traceback" not in (council.folder / "server.log").read_text()


def hold(provider, **match):
    """These calls are answered only once the event is set."""
    release = threading.Event()
    provider.on(lambda seen: Say() if release.wait(60) else Error(400), **match)
    return release


async def reached(provider, number=1, **match):
    await asyncio.to_thread(provider.wait_for, number, **match)


# The tools


@pytest.mark.slow_after_first
@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_every_tool_works(council, provider, transport, mode):
    council.write("queue.py", "jobs = []\n")
    council.write("app.log", "disk full at 03:12\n" * 500)
    council.commit()
    async with connect(council, transport=transport, mode=mode) as agent:
        tools = (await agent.client.list_tools()).tools
        assert {tool.name for tool in tools} == TOOLS
        assert all("Use it" in tool.description and tool.output_schema for tool in tools)

        result = await agent.ask(goal="Halve on-call pages", files=["queue.py"])
        packet = council.cwd / "council-packets" / "move-the-job-queue-to-postgres.md"
        front = front_matter(packet.read_text())
        assert (result["state"], result["decision"], result["packet"]) == ("finished", "Postgres", str(packet))
        assert (result["tldr"], result["vote"]) == ("One database is less to run.", front["vote"])
        assert [(each["role"], each["option"]) for each in result["dissents"]] == [("skeptic", "Redis")]
        assert result["open_questions"] == ["Who owns the migration?"]
        assert result["cost_usd"] == pytest.approx(front["cost_usd"], abs=1e-4)
        assert "for you to verify" in result["notice"]
        assert "The rebuttal of the builder." not in json.dumps(result)
        assert len(provider.requests) == 9

        polled = await agent("poll_run", run=result["run"], verbose=True)
        assert "The rebuttal of the builder." in polled["transcript"]
        assert await agent("cancel_run", run=result["run"]) == result

        provider.reset()
        advice = await agent("consult", role="Security", question="Is this safe?", files="queue.py")
        assert advice["answer"] == "The quick of the security."
        provider.on("Done.")
        assert (await agent("offload_task", task="Sort these", context="b, a"))["answer"] == "Done."
        provider.on("At 03:12.")
        read = await agent("read_context", question="When did the disk fill?", files=["app.log"])
        assert read["answer"] == "At 03:12."
        assert "disk full" not in json.dumps(read)
        consulted, offloaded, reading = provider.requests
        assert "jobs = []" in consulted.prompt and "b, a" in offloaded.prompt and "disk full" in reading.prompt
        assert "haiku" in offloaded.model and "haiku" in reading.model
        assert list(packet.parent.iterdir()) == [packet]

        [row] = (await agent("list_decisions", search="queue"))["decisions"]
        assert (row["status"], row["decision"]) == ("proposed", "Postgres")
        assert (await agent("list_decisions", status=["accepted"]))["decisions"] == []
        short, whole = [await agent("read_decision", packet=row["path"], verbose=flag) for flag in (False, True)]
        assert "## TL;DR" in short["markdown"] and "## Appendix" not in short["markdown"]
        assert "## Appendix" in whole["markdown"]
        assert council("accept", packet).code == 0
        assert await agent("check_decisions") == {"ok": True, "accepted": 1, "findings": []}
        council.write("queue.py", "jobs = {}\n")
        assert [each["kind"] for each in (await agent("check_decisions"))["findings"]] == ["changed"]
        for name in ("one", "two"):
            council.write(f"docs/adr/0001-{name}.md", f"# {name}\n")
        assert await agent("check_decisions") == council("check", "--json").json

        status = await agent("council_status")
        assert (status["limits"]["ceiling_usd"], status["limits"]["total_cap_usd"]) == (5, 25)
        assert status["limits"]["spent_usd"] > result["cost_usd"]
        assert "skeptic" in [role["name"] for role in status["roles"]] and "code-review" in status["presets"]


async def test_each_parameter_reaches_the_seats(council, provider):
    council.write("notes.txt", "one\ntwo\nthree\n")
    council.write("app.py", "old = 1\n")
    council.commit()
    council.write("app.py", "new = 2\n")
    council.write("chart.png", PNG)
    async with connect(council) as agent:
        result = await agent.ask(
            goal="Halve on-call pages",
            options=["Postgres", "Redis"],
            mode="Converge",
            rounds=2,
            members=["skeptic", "builder"],
            tier="cheap",
            reasoning_effort="high",
            context="We are {{ four }} people.",
            constraints=["No new vendor"],
            prior_decisions="We stay on AWS",
            success_criteria=["Two pages a week"],
            files=["notes.txt:2-2"],
            documents=[{"name": "plan.pdf", "text": "Step one: copy."}],
            images=["chart.png"],
            git_ref="uncommitted",
            verbose=True,
        )
        seen = provider.requests[0]
        for words in (
            *("Goal: Halve on-call pages", "- Redis", "We are {{ four }} people.", "Constraints:\n- No new vendor"),
            *("Already decided:\n- We stay on AWS", "Success criteria:\n- Two pages a week", "notes.txt:2-2"),
            *("Step one: copy.", "+new = 2", "chart.png"),
        ):
            assert words in seen.shared
        assert "three" not in seen.shared
        assert seen.body["reasoning_effort"] == "high" and "image_url" in [block["type"] for block in seen.blocks]
        assert [each.phase for each in provider.seen(role="skeptic")] == ["paper", "conflicts"]
        assert list(result["models"]) == ["skeptic", "builder", "chair"]
        assert all("sonnet" in model for model in result["models"].values())
        assert "The paper of the skeptic." in result["transcript"]

        panel = await agent.ask(preset="advisors", files=None)
        assert panel["answers"] == {role: f"The answer of the {role}." for role in ("architect", "contrarian")}


async def test_a_runs_id_is_the_one_in_the_history_also_when_it_is_resumed(council, provider):
    release = hold(provider, role="chair", times=1)
    async with connect(council) as agent:
        run = (await agent.ask(wait_seconds=0, verbose=None))["run"]
        await reached(provider, role="chair")
        await agent("cancel_run", run=run)
        release.set()
        assert (await agent.ask())["run"] == run
        assert (await agent("poll_run", run=run))["state"] == "finished"
    assert [each["id"] for each in council("history", "--json").json["runs"]] == [run]


@pytest.mark.slow
async def test_an_agent_can_follow_supersede_search_file_an_adr_and_choose_the_language(council, provider):
    council.provision("tavily")
    council.write("README.md", "Hello")
    council.commit()
    elsewhere = council("ask", "Why?", "--backend", "gateway", "--yes", "--json", cwd=council.home).json["run"]
    async with connect(council) as agent:
        first = await agent.ask(mode="quick")
        name = f"council-packets/{Path(first['packet']).name}"
        later = await agent.ask("And then?", mode="quick", follow=name, language="Danish")
        assert front_matter(Path(later["packet"]).read_text())["follows"] == name
        assert "Danish" in provider.requests[-1].prompt
        again = front_matter(Path((await agent.ask("Undo it?", supersedes=name, adr=True))["packet"]).read_text())
        assert again["supersedes"] == name and (council.cwd / again["adr"]).is_file()
        assert (await agent.ask(search=True, dry_run=True))["plan"]["search"]["engine"] == "tavily"
        assert "outside the workspace" in await agent.refused(follow=elsewhere)


async def test_a_dry_run_and_bad_input_spend_nothing(council, provider):
    async with connect(council) as agent:
        plan = (await agent.ask(dry_run=True))["plan"]
        assert (plan["mode"], plan["calls"], plan["sources"]) == ("debate", 9, [])
        assert plan["estimate_usd"] > 0
        assert "Did you mean dry_run?" in await agent.refused(dryrun=True)
        assert "Did you mean debate?" in await agent.refused(mode="debat")
        assert "rounds" in await agent.refused(rounds="many")
        assert "empty" in await agent.refused(question=" ")
        assert "`git_ref` needs a git repository" in await agent.refused(git_ref="HEAD")
        assert "Give `options` for each" in await agent.refused(options=["Postgres"])
        assert "Raise `max_cost`" in await agent.refused(max_cost=0.001)
        assert "gone.py does not exist" in await agent.refused(files=["gone.py"])
        assert "Standard input" in await agent.refused(files=["-"])
        assert "over the limit" in await agent.refused(documents=[{"name": "big.txt", "text": "word " * 500_000}])
        assert "nothing to read" in await agent.refused("read_context")
        assert "one role" in await agent.refused("consult", role="skeptic, builder")
        assert "no such run" in await agent.refused("poll_run", run="0")
    assert (provider.requests, list(council.cwd.iterdir()), council.journals()) == ([], [], [])


async def test_accepting_its_packet_does_not_make_the_same_call_pay_again(council, provider):
    council.write("notes.md", "Peak is 40.\n")
    async with connect(council) as agent:
        first = await agent.ask(files=["."])
        assert council("accept", first["packet"], "--by", "Finance").code == 0
        assert ((await agent.ask(files=["."]))["run"], len(provider.requests)) == (first["run"], 9)


async def test_the_same_call_says_when_its_packet_is_gone(council, provider):
    async with connect(council) as agent:
        Path((await agent.ask())["packet"]).unlink()
        again = await agent.ask(verbose=True)
    assert ("packet" in again, len(provider.requests)) == (False, 9)
    assert "moved or deleted" in again["warnings"][-1]
    assert "## TL;DR" in again["transcript"]


@pytest.mark.parametrize("assign", [{}, {"chair": "kimi"}])
async def test_an_unreadable_verdict_is_asked_for_again_and_nothing_else_is(council, provider, assign):
    provider.on("Postgres, I think.", role="chair", times=2)
    async with connect(council) as agent:
        assert (await agent.ask())["state"] == "degraded"
        again = await agent.ask(assign=assign)
    assert (again["decision"], len(provider.requests)) == ("Postgres", 11)
    assert again["models"]["chair"].startswith("kimi" if assign else "claude")


async def test_a_degraded_result_says_so_first_and_a_failure_is_an_error(council, provider):
    async with connect(council) as agent:
        provider.on(Error(400), role="builder")
        reply = await agent.client.call_tool("ask_council", {"question": QUESTION})
        for result in (json.loads(reply.content[0].text), reply.structured_content):
            assert list(result)[:2] == ["state", "degraded"]
            assert result["state"] == "degraded" and "builder" in result["degraded"][0]

        provider.reset()
        provider.on(Error(400, f"Bad token {key_of('gateway')}"), role="chair")
        error = await agent.refused(question="Drop Redis?")
        assert "Bad token" in error and "8 finished calls" in error and key_of("gateway") not in error
        provider.reset()
        assert (await agent.ask("Drop Redis?"))["state"] == "finished"
        assert [seen.role for seen in provider.requests] == ["chair"]


async def test_a_packet_that_cannot_be_written_comes_with_the_error_and_is_not_paid_for_again(council, provider):
    release = hold(provider, role="chair")
    async with connect(council) as agent:
        run = (await agent.ask(wait_seconds=0))["run"]
        obstacle = council.write("council-packets", "A file, where the folder should be.")
        release.set()
        error = await agent.refused("poll_run", run=run)
        assert "could not be written" in error and "One database is less to run." in error
        obstacle.unlink()
        assert "packet" in await agent.ask()
    assert len(provider.requests) == 9


async def test_small_work_goes_to_the_cheapest_provisioned_model_and_status_shows_no_key(council, provider):
    council.provision("moonshot", "deepseek")
    async with connect(council, backend=()) as agent:
        await agent("offload_task", task="Name a colour")
        await agent("offload_task", task="Name a colour", model="kimi")
        status = await agent("council_status")
    assert [seen.model for seen in provider.requests] == ["deepseek-flash", "kimi-k3.1-pro"]
    assert {row["family"] for row in status["families"] if row["provisioned"]} - {"local"} == {"moonshot", "deepseek"}
    assert "deepseek:deepseek-flash" in [model["name"] for model in status["models"]]
    assert "-key-0451" not in json.dumps(status) + (council.folder / "server.log").read_text()


# Long runs


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.slow
async def test_progress_comes_at_once_and_goes_on_while_the_models_are_silent(council, provider, transport):
    release, reports = hold(provider, role="chair"), []

    async def on_progress(progress, total, message):
        if "8 of 9 calls" in message and message == reports[-1][1]:  # nothing has changed, and we still hear
            release.set()
        reports.append((progress, message))

    async with connect(council, transport=transport) as agent:
        result = await agent.client.call_tool("ask_council", {"question": QUESTION}, progress_callback=on_progress)
    assert result.structured_content["state"] == "finished"
    assert reports[0] == (0, "Planning")
    assert [progress for progress, _ in reports] == list(range(len(reports)))


@pytest.mark.slow
@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_a_call_repeated_after_a_timeout_is_paid_for_once(council, provider, transport):
    council.write("queue.py", "jobs = []\n")
    release, arguments = hold(provider, role="chair"), {"question": QUESTION, "files": ["."]}
    async with connect(council, transport=transport) as agent:
        first = asyncio.create_task(agent("ask_council", **arguments))
        await reached(provider, role="chair")
        first.cancel()
        with pytest.raises(MCPError, match="timed out"):
            await agent.client.call_tool("ask_council", arguments, read_timeout_seconds=0.5)
        joined = await agent("ask_council", **arguments, wait_seconds=0)
        assert (joined["state"], joined["repeated"]) == ("running", True)

        release.set()  # it finishes with nobody waiting, and its packet lands among the files that it was given
        while (await agent("council_status"))["runs"]:
            await asyncio.sleep(0.05)
        again = await agent("ask_council", **arguments)
        assert (again["decision"], again["run"], again["repeated"]) == ("Postgres", joined["run"], True)
        assert len(provider.requests) == 9

        council.write("queue.py", "jobs = {}\n")
        assert "repeated" not in await agent("ask_council", **arguments)
        assert len(provider.requests) == 18


@pytest.mark.slow
async def test_identical_calls_at_once_share_a_run_and_its_result_outlasts_later_runs(council, provider):
    async with connect(council) as agent:
        results = await asyncio.gather(*(agent.ask() for _ in range(4)))
        assert len({result["run"] for result in results}) == 1
        assert len(provider.requests) == 9
        await asyncio.gather(*(agent("offload_task", task=f"Count to {number}") for number in range(25)))
        assert (await agent("poll_run", run=results[0]["run"]))["decision"] == "Postgres"
        assert (await agent.ask())["repeated"]
        assert "repeated" not in await agent.ask(tier="cheap")


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.slow
async def test_a_started_run_is_polled_cancelled_and_resumed(council, provider, transport):
    provider.on(Hang(), role="chair", times=1)
    async with connect(council, transport=transport) as agent:
        run = (await agent.ask(wait_seconds=0))["run"]
        await reached(provider, role="chair")
        polled = await agent("poll_run", run=run, wait_seconds=0.1)
        assert polled["state"] == "running" and "8 of 9 calls" in polled["progress"] and "decision" not in polled
        assert [each["run"] for each in (await agent("council_status"))["runs"]] == [run]
        cancelled = await agent("cancel_run", run=run)
        assert cancelled["state"] == "cancelled" and cancelled["cost_usd"] > polled["cost_usd"]

        provider.reset()
        resumed = await agent.ask(wait_seconds=0)
        result = await agent("poll_run", run=resumed["run"])
        assert result["decision"] == "Postgres"
        assert [seen.role for seen in provider.requests] == ["chair"]
        assert (await agent("council_status"))["limits"]["spent_usd"] == pytest.approx(result["cost_usd"], abs=1e-5)


@pytest.mark.slow
async def test_runs_past_the_stated_number_wait_their_turn(council, provider):
    release = hold(provider)
    async with connect(council, "--max-runs", "1") as agent:
        await agent("offload_task", task="First", wait_seconds=0)
        await reached(provider)
        second = await agent("offload_task", task="Second", wait_seconds=0.2)
        assert (second["state"], len(provider.requests)) == ("queued", 1)
        release.set()
        assert (await agent("poll_run", run=second["run"]))["state"] == "finished"


# Money


async def test_a_call_can_lower_the_ceiling_but_not_raise_it(council, provider):
    async with connect(council, "--max-cost", "2") as agent:
        assert "not raise it" in await agent.refused(max_cost=2.01)
        assert "not raise it" in await agent.refused("offload_task", task="Count", max_cost=3)
        assert "positive number" in await agent.refused(max_cost=0)
        assert "over the ceiling of $0.01" in await agent.refused(max_cost=0.01)
        assert (await agent.ask(dry_run=True))["plan"]["ceiling_usd"] == 2
        assert "No price is known" in await agent.refused("consult", role="skeptic", model="gateway:unlisted")
    assert provider.requests == []


@pytest.mark.slow_after_first
@pytest.mark.parametrize("habit", ["looping", "concurrent", "cancelling"])
async def test_the_total_cap_holds(council, provider, habit):
    """Each call costs all that it may. Sonnet is $2 a million tokens in, and $10 out."""
    provider.on(Hang() if habit == "cancelling" else lambda seen: Say(usage=(100, seen.cap)))
    cap = 0.5

    async def call(number):
        arguments = {"role": "skeptic", "question": f"Is {number} enough?", "context": "word " * 5000}
        if habit != "cancelling":
            return await agent.client.call_tool("consult", arguments)
        before = len(provider.requests)
        result = await agent.client.call_tool("consult", arguments | {"wait_seconds": 0})
        if not result.is_error:
            await reached(provider, before + 1)
            await agent("cancel_run", run=result.structured_content["run"])
        return result

    async with connect(council, "--total-cost", cap) as agent:
        if habit == "concurrent":
            results = await asyncio.gather(*map(call, range(12)))
        else:
            results = [await call(number) for number in range(12)]
        limits = (await agent("council_status"))["limits"]
    spent = limits["spent_usd"]
    assert (limits["counted_against_cap_usd"] > spent) == (habit == "cancelling")
    refusals = [result.content[0].text for result in results if result.is_error]
    assert refusals and all("total cap" in refusal for refusal in refusals)
    assert len(provider.requests) == 12 - len(refusals) > 0
    assert sum(seen.billed[0] * 2 + seen.billed[1] * 10 for seen in provider.requests) / 1e6 <= spent + 1e-6
    assert 0 < spent <= cap
    assert sum(seen.cap * 10 for seen in provider.requests) / 1e6 <= cap  # a cut call may be billed in full


# Secrets and the workspace


async def test_the_secret_guard_and_repository_access_need_the_servers_leave(council, provider):
    council.write("deploy.sh", f"export ID={SECRET}\n")
    async with connect(council) as agent:
        for arguments in (
            {"files": ["deploy.sh"]},
            {"constraints": [SECRET]},
            {"documents": [{"name": "a.txt", "text": SECRET}]},
            {"context": key_of("gateway")},
        ):
            error = await agent.refused(**arguments)
            assert "Nothing was sent" in error and SECRET not in error and key_of("gateway") not in error
        assert "--allow-secrets" in await agent.refused("read_context", files=["deploy.sh"], allow_secrets=True)
        assert "not started with --repo-access" in await agent.refused(repo_access=True)
    assert provider.requests == []

    async with connect(council, "--allow-secrets", "--repo-access") as agent:
        assert "Nothing was sent" in await agent.refused("read_context", files=["deploy.sh"])
        await agent("read_context", question="Which id?", files=["deploy.sh"], allow_secrets=True)
        for asked in (False, True):
            warnings = (await agent.ask(repo_access=asked, dry_run=True))["plan"]["warnings"]
            assert any("`repo_access`" in warning for warning in warnings) == asked
    assert SECRET in provider.requests[0].prompt


async def test_nothing_outside_the_roots_is_read_or_written(council, provider):
    other = council.folder / "work-other"
    private = council.write("private.txt", PRIVATE, under=other)
    council.write("private.png", PNG, under=other)
    elsewhere = council.debate("--json", cwd=other).json
    provider.reset()
    council.write("src/app.py", "jobs = []\n")
    (council.cwd / "src" / "link.txt").symlink_to(private)
    (council.cwd / "door").symlink_to(other)
    council.commit()
    async with connect(council) as agent:
        for name in (private, "../work-other/private.txt:1-1", "../*/*.txt", "..", "src/link.txt", "door/*", "~"):
            assert "outside the workspace" in await agent.refused("read_context", files=[str(name)]), name
        for name in ("../work-other/private.png", "door/private.png"):
            assert "outside the workspace" in await agent.refused(images=[name])
        for tool in ("ask_council", "list_decisions", "check_decisions", "council_status"):
            for folder in (str(other), "door", ".."):
                assert "outside the workspace" in await agent.refused(tool, workspace_root=folder)
        for folder in (".git", "gone", "x" * 300):
            assert "not a folder" in await agent.refused(workspace_root=folder)
        for packet in (str(other / elsewhere["packet"]), f"door/{elsewhere['packet']}", elsewhere["run"]):
            assert re.search("no packet|was not read", await agent.refused("read_decision", packet=packet))
        assert "no such run" in await agent.refused("poll_run", run=elsewhere["run"])
        assert (await agent("list_decisions"))["decisions"] == []

        (council.cwd / "council-packets").symlink_to(other)
        assert "outside the workspace" in await agent.refused()
        assert provider.requests == []

        read = await agent("read_context", question="What is here?", files=["src"])
        assert any("link.txt" in warning for warning in read["warnings"])
        assert "jobs = []" in provider.requests[0].prompt and PRIVATE not in provider.requests[0].prompt


async def test_workspace_root_chooses_among_several_roots(council, provider):
    other = council.folder / "other"
    council.write("notes.txt", "From the other project.", under=other)
    async with connect(council, "--root", council.cwd, "--root", other, cwd=council.home) as agent:
        result = await agent.ask(mode="quick", files=["notes.txt"], workspace_root=str(other))
        assert result["packet"].startswith(str(other / "council-packets"))
        assert (await agent("list_decisions", workspace_root=str(other)))["total"] == 1
        assert (await agent("list_decisions"))["total"] == 0
    assert "From the other project." in provider.requests[0].prompt


async def test_a_root_that_is_part_of_a_repository_shows_none_of_the_rest(council, provider):
    council.write("part/app.py", "jobs = []\n")
    council.write("private.txt", "Nothing yet.")
    council.commit()
    packet = council.debate().out.strip()
    assert council("accept", packet).code == 0
    council.write("private.txt", PRIVATE)
    provider.reset()
    async with connect(council, "--root", "part", "--repo-access") as agent:
        assert "outside the workspace" in await agent.refused(git_ref="uncommitted")
        assert "outside the workspace" in await agent.refused("list_decisions")
        assert "outside the workspace" in await agent.refused("read_decision", packet=packet)
        assert "part of the repository" in await agent.refused(repo_access=True)
        result = await agent.ask("Rename it?", mode="quick", files=["app.py"])
        assert result["packet"] == str(council.cwd / "part" / "council-packets" / "rename-it.md")
        assert any("no accepted decisions" in warning for warning in result["warnings"])
        assert QUESTION not in provider.requests[0].prompt

        council.write("council.yaml", "packets: decisions\n")
        assert "council.yaml governs this folder" in await agent.refused()
    assert not (council.cwd / "decisions").exists()


@pytest.mark.parametrize("start", ["home", "above home"])
async def test_a_server_started_in_the_home_folder_answers_but_has_no_workspace(council, start):
    private = council.write("private.txt", PRIVATE, under=council.home)
    async with connect(council, cwd=council.home if start == "home" else council.folder) as agent:
        assert "--root" in await agent.refused(files=[str(private)])
        assert "--root" in await agent.refused(workspace_root=str(council.cwd))
        assert "--root" in await agent.refused("list_decisions")
        result = await agent.ask(verbose=True)
        assert result["decision"] == "Postgres" and "packet" not in result and "## TL;DR" in result["transcript"]
        assert any("No packet is written" in warning for warning in result["warnings"])
    assert list(council.folder.rglob("council-packets")) == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--root", "gone"], "not a folder"),
        (["--root", ""], "not a folder"),
        (["--port", "9000"], "--http"),
        (["--total-cost", "0"], "positive number"),
    ],
)
def test_a_bad_flag_stops_the_server_from_starting(council, flags, cause):
    result = council("mcp", *flags)
    assert (result.code, result.out) == (2, "")
    assert cause in result.err


# The transports


def test_http_needs_the_token_and_a_loopback_host_and_origin(council):
    council.env["COUNCIL_HTTP_TOKEN"] = TOKEN
    with http_server(council) as (process, url, _, said), httpx2.Client(trust_env=False, timeout=60) as http:
        usual = {"Authorization": f"Bearer {TOKEN}", "Accept": "application/json, text/event-stream"}

        def status(**headers):
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
            return http.post(url, json=message, headers=usual | headers).status_code

        assert url.startswith("http://127.0.0.1:")
        assert status() == 200
        assert status(Authorization="") == status(Authorization="Bearer wrong") == 401
        assert status(Origin="https://example.com") == status(Origin="null") == status(Host="example.com") == 403
        assert http.get(url.replace("/mcp", "/api/health")).json() == {"status": "ok", "version": __version__}
        assert http.post(url, content=b" " * 80 * 2**20, headers=usual).status_code == 413
        assert "cannot be used" in council("mcp", "--http", "--port", httpx2.URL(url).port).err
        process.terminate()
        result = council.finish(process)
    assert result.out == "" and TOKEN not in said + result.err


async def test_the_token_made_at_the_start_is_never_sent_to_a_model(council, provider):
    with http_server(council, *GATEWAY) as (_, url, token, _):
        council.write("notes.txt", f"It said {token}")
        async with over_http(url, token) as agent:
            assert "one of your own keys" in await agent.refused("read_context", files=["notes.txt"])
    assert provider.requests == []


async def finishes_with_only_the_chair(council, provider):
    provider.reset()
    async with connect(council) as agent:
        assert (await agent.ask())["decision"] == "Postgres"
    return [seen.role for seen in provider.requests] == ["chair"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
async def test_stopping_the_http_server_loses_no_finished_call(council, provider, stop):
    provider.on(Hang(), role="chair")
    with http_server(council, *GATEWAY) as (process, url, token, _):
        async with over_http(url, token) as agent:
            await agent.client.list_tools()  # or the client would ask for the result's schema after the stop
            waiting = asyncio.create_task(agent.client.call_tool("ask_council", {"question": QUESTION}))
            await reached(provider, role="chair")
            process.send_signal(stop)
            result = await asyncio.to_thread(council.finish, process)
            assert (await waiting).structured_content["state"] == "cancelled"
    assert (result.code, result.out) == (0, "")
    assert await finishes_with_only_the_chair(council, provider)


@pytest.mark.parametrize("stop", ["end of input", signal.SIGTERM])
async def test_stdout_holds_only_the_protocol_and_stopping_loses_no_finished_call(council, provider, stop):
    provider.on(Hang(), role="chair")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    call = {"name": "ask_council", "arguments": {"question": QUESTION}, "_meta": {"progressToken": 1}}
    with council.start("mcp", *GATEWAY, stdin=subprocess.PIPE) as process:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": call},
        ):
            process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        process.stdin.flush()
        await reached(provider, role="chair")
        if stop == signal.SIGTERM:
            process.send_signal(stop)
            process.wait(60)
        result = council.finish(process)
    assert result.code == 0
    assert {json.loads(line)["jsonrpc"] for line in result.out.splitlines()} == {"2.0"}
    assert await finishes_with_only_the_chair(council, provider)


async def test_an_agent_reads_the_settings_and_changes_only_the_line_up_and_the_language(council):
    config = council.configure("monthly_budget: 20\ndefaults: {language: French}\n")
    async with connect(council) as agent:
        assert (await agent("read_settings"))["monthly_budget"] == 20
        before = config.read_text()
        for arguments in ({"max_cost": 50}, {"unset": ["monthly_budget"]}, {"mode": "debat"}, {}):
            await agent.refused("change_settings", **arguments)
        assert config.read_text() == before
        shown = await agent("change_settings", members=["security"], reasoning_effort="low", unset="language")
        assert shown["defaults"] == {"members": ["security"], "effort": "low"}
        assert [seat["role"] for seat in (await agent.ask(dry_run=True))["plan"]["seats"]] == ["security"]


@pytest.mark.slow
async def test_an_agent_reads_adrs_sign_offs_and_what_came_after(council):
    council.write("docs/adr/0001-use-redis.md", "# Use Redis\n\n## Status\n\nAccepted\n")
    council.commit()
    async with connect(council) as agent:
        packet = (await agent.ask(supersedes="use-redis"))["packet"]
        council("object", packet, "--note", "Not before March.")
        about = (await agent("read_decision", packet=packet))["about"]
        assert (about["signoffs"][0]["note"], about["open_questions"]) == (
            "Not before March.",
            ["Who owns the migration?"],
        )
        [adr] = (await agent("list_decisions", adrs=True, status="accepted"))["decisions"]
        [later] = (await agent("read_decision", packet=adr["path"]))["about"]["related"]
        assert (adr["title"], later["relation"], later["path"]) == ("Use Redis", "challenged_by", about["path"])


@pytest.mark.slow
async def test_an_agent_that_reads_an_amended_decision_gets_the_amendment(council):
    council.write("docs/adr/0001-use-redis.md", "# Use Redis\n\n## Status\n\nAccepted\n")
    council.commit()
    async with connect(council) as agent:
        council("accept", (await agent.ask(amends="use-redis", slug="mail"))["packet"])
        [other] = (await agent("read_decision", packet="use-redis"))["about"]["read_with"]
        assert other["path"] == "council-packets/mail.md" and "## Recommendation" in other["markdown"]


@pytest.mark.slow
async def test_a_waiting_run_is_resumed_and_answered_after_a_restart_and_then_governs(council, provider):
    council.write("queue.py", "jobs = []\n")
    council.commit()
    async with connect(council) as agent:
        run = (await agent.ask(assign={"chair": "relay"}, files=["queue.py"]))["run"]
    async with connect(council) as agent:
        assert [(one["run"], one["state"]) for one in (await agent("council_status"))["unfinished"]] == [
            (run, "waiting")
        ]
        [seat] = (await agent("resume_run", run=run))["waiting"]
        assert "JSON" in await agent.refused("answer_seat", run=run, role=seat["role"], text="Postgres, I think.")
        result = await agent("answer_seat", run=run, role=seat["role"], phase=seat["phase"], text=verdict())
        assert (result["state"], result["decision"], len(provider.requests)) == ("finished", "Postgres", 8)
        council("accept", result["packet"])
        [found] = (await agent("decisions_for", paths="queue.py"))["decisions"]
        assert (found["decision"], found["governs"]) == ("Postgres", ["queue.py"])
