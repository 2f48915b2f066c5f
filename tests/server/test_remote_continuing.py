"""A server keeps a packet's debate to the route and the choices that it began with."""

import pytest
from test_mcp import connect
from test_web_api import serving

ANSWERED = {"continues": "queue", "answers": ["Nine thousand"]}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def debated(council, provider):
    council.provision("anthropic", "moonshot", "zai", "xai")
    council.debate("--slug", "queue", "--mode", "quick", "--no-prior")
    provider.reset()


def test_rest_refuses_to_send_a_gateways_brief_to_the_vendors(council, provider):
    with serving(council, gateway=False) as server:
        response = server.post("/api/runs", json=ANSWERED)
    assert (response.status_code, provider.requests) == (422, []) and "went through a gateway" in response.text


@pytest.mark.anyio
async def test_mcp_uses_the_gateway_that_the_debate_took(council, provider):
    council.env["COUNCIL_GATEWAY_URL"] = provider.url
    async with connect(council, backend=()) as agent:
        await agent("ask_council", **ANSWERED)
    assert [seen.path for seen in provider.requests] == ["/v1/chat/completions"]
