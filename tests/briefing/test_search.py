"""`--search`, against loopback servers in the shape of each engine."""

import json
from datetime import date
from urllib.parse import parse_qs, urlsplit

import pytest
from harness import key_of
from provider import Error, Raw

TOPIC = "Move the job queue to Postgres?"
URL = "https://example.org/queues"
EXCERPT = "Postgres & SKIP LOCKED"
TAVILY = {"query": TOPIC, "results": [{"title": "Queues", "url": URL, "content": EXCERPT, "score": 0.9}]}
BRAVE = {
    "web": {"results": [{"title": "Queues", "url": URL, "description": "<strong>Postgres</strong> &amp; SKIP LOCKED"}]}
}
DUCKDUCKGO = f"""<html><body><div class="result"><div class="links_main links_deep result__body">
<h2 class="result__title"><a class="result__a" href="{URL}">Queues</a></h2>
<a class="result__snippet" href="{URL}"><b>Postgres</b> &amp; SKIP LOCKED</a></div></div></body></html>"""


@pytest.fixture
def tavily(council, provider):
    council.provision("tavily")
    provider.pages["/search"] = TAVILY


def searched_once(council, provider, *words):
    """The one request to the engine, after checking that every seat got its results."""
    started = date.today()
    result = council.debate(*words)
    assert result.code == 0, result.err
    assert len(provider.requests) == 9
    assert len({seen.shared for seen in provider.requests}) == 1
    assert f"web search>>>\n[1] Queues\n{URL}\n{EXCERPT}\n<<<end" in provider.requests[0].shared
    assert any(f"searched on {day}:\n\n1. Queues: <{URL}>" in result.packet for day in (started, date.today()))
    [visit] = provider.visits
    return visit


def test_tavily_is_used_when_it_has_a_key(council, provider, tavily):
    _, headers, body = searched_once(council, provider, "--search")
    assert headers["authorization"] == f"Bearer {key_of('tavily')}"
    assert json.loads(body)["query"] == TOPIC


def test_brave_can_be_chosen_and_given_another_query(council, provider, tavily):
    council.provision("brave")
    council.env["COUNCIL_SEARCH"] = "Brave"
    provider.pages["/res/v1/web/search"] = BRAVE
    path, headers, _ = searched_once(council, provider, "--search-query", "queues & 锁")
    assert headers["x-subscription-token"] == key_of("brave")
    assert parse_qs(urlsplit(path).query)["q"] == ["queues & 锁"]


def test_duckduckgo_needs_no_key(council, provider):
    pytest.importorskip("ddgs")
    provider.pages["/html/"] = Raw(DUCKDUCKGO, content_type="text/html")
    _, _, body = searched_once(council, provider, "--search")
    assert parse_qs(body)["q"] == [TOPIC]


def test_duckduckgo_turning_us_away_stops_the_run(council, provider):
    pytest.importorskip("ddgs")
    provider.pages["/html/"] = Raw("Prove that you are human", 202, "text/html")
    result = council.debate("--search")
    assert (result.code, provider.requests, len(provider.visits)) == (2, [], 1)
    assert "turned the request away" in result.err


def test_the_plan_shows_the_query_and_nothing_is_sent_until_it_is_confirmed(council, provider, tavily):
    dry = council.debate("--search", "--dry-run")
    assert f'"{TOPIC}" goes to tavily ({provider.url.removeprefix("http://")})' in dry.out
    assert council("--goal", "Why", "--topic", TOPIC, *council.gateway, "--search").code == 3
    assert (provider.visits, provider.requests) == ([], [])


def test_a_run_that_is_resumed_uses_the_saved_results(council, provider, tavily):
    provider.on(Error(401), role="chair")
    assert council.debate("--search").code == 1
    provider.reset()
    provider.pages["/search"] = {"results": [{"title": "Newer", "url": URL, "content": "Changed"}]}
    result = council.debate("--search")
    assert (result.code, len(provider.visits)) == (0, 1)
    [chair] = provider.requests
    assert EXCERPT in chair.shared
    assert "1. Queues" in result.packet


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (Error(401, f"Bad key {key_of('tavily')}"), "HTTP 401: check TAVILY_API_KEY"),
        (Error(429), "HTTP 429: over its limit"),
        (Raw("<html>", content_type="text/html"), "not a list of results"),
        ({"results": [None]}, "not a list of results"),
        ({"results": []}, "no results"),
    ],
)
def test_a_search_that_fails_stops_the_run_before_any_model_is_paid(council, provider, tavily, page, cause):
    provider.pages["/search"] = page
    result = council.debate("--search")
    assert (result.code, provider.requests) == (2, [])
    assert cause in result.err
    assert key_of("tavily") not in result.err


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"COUNCIL_SEARCH": "brave"}, "BRAVE_API_KEY is not set"),
        ({"COUNCIL_SEARCH": "tavly"}, "Did you mean tavily?"),
        ({"COUNCIL_TAVILY_BASE_URL": "127.0.0.1:9"}, "starts with http://"),
        ({"TAVILY_API_KEY": "dummy-pasted\nin-two"}, "TAVILY_API_KEY holds a character"),
    ],
)
def test_a_bad_setting_is_named(council, tavily, variables, cause):
    council.env |= variables
    result = council.debate("--search")
    assert result.code == 2
    assert cause in result.err
    assert "dummy-pasted" not in result.err


def test_no_secret_goes_to_the_engine_and_none_from_it_goes_on(council, provider, tavily):
    ours, theirs = "ghp_" + "q7Zr" * 9, "ghp_" + "m2Kv" * 9
    provider.pages["/search"] = {"results": [{"title": "A leak", "url": URL, "content": f"Try {theirs}"}]}
    result = council.debate("--mode", "quick", "--search-query", f"revoke {ours}", "--allow-secrets")
    assert json.loads(provider.visits[0][2])["query"] == "revoke [secret removed]"
    assert "Try [secret removed]" in provider.requests[0].shared
    assert ours not in result.err + council.everything_stored()
