"""A file name that is not UTF-8, or half of a surrogate pair in a request, fails neither server."""

import json
import os
import sys

import pytest
import test_web_api
from hooked import WORKER, govern
from sample import QUEUE
from test_mcp import connect

serve = test_web_api.serve
SHOWN = "council-packets/caf\ufffd.md"


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def latin_1_names(council):
    if sys.platform != "linux":
        pytest.skip("Only Linux allows such names.")
    govern(council)
    council.write(os.fsdecode(b"council-packets/caf\xe9.md"), (council.cwd / QUEUE).read_text())
    council.write(os.fsdecode(b"src/queue/caf\xe9.py"), "import redis\n")


def test_rest_lists_checks_opens_and_accepts_such_a_packet(serve, latin_1_names):
    server = serve()
    assert {row["path"] for row in server.get("/api/packets").json()["packets"]} == {QUEUE, SHOWN}
    assert "src/queue/caf\ufffd.py" in server.get("/api/check").text
    assert server.get("/api/packets/caf").json()["front"]["path"] == SHOWN
    assert server.post("/api/packets/caf/accept").json()["front"]["path"] == SHOWN
    assert server.get("/api/packets/queue?rules=true").json()["rulebooks"][0]["rules"][0]["matches"] == 1


@pytest.mark.anyio
async def test_mcp_lists_checks_and_opens_such_a_packet(council, latin_1_names):
    async with connect(council, backend=()) as agent:
        for listed in (await agent("list_decisions"), await agent("decisions_for", paths=[WORKER])):
            assert {row["path"] for row in listed["decisions"]} == {QUEUE, SHOWN}
        assert "src/queue/caf\ufffd.py" in str(await agent("check_decisions"))
        assert (await agent("read_decision", packet="caf"))["about"]["path"] == SHOWN


def test_half_a_surrogate_pair_in_a_path_is_refused_by_its_field(serve):
    def post(route, **body):
        return server.post(f"/api/{route}", content=json.dumps(body), headers={"Content-Type": "application/json"})

    server, half = serve(), "notes\ud83d.md"
    problems = post("files/check", context_files=[half], images=[half]).json()["problems"]
    assert [problem["field"] for problem in problems] == ["context_files[0]", "images[0]"]
    for field, value in (("context_files", [half]), ("images", [half]), ("explore_in", half), ("follow", half)):
        refused = post("plan", **test_web_api.ASK, **{field: value})
        assert refused.status_code == 422 and refused.json()["field"].startswith(field)
