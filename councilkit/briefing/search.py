"""One web search, whose results every seat gets."""

import os
import re
from html import unescape
from typing import Any

import httpx2

from councilkit.model.brief import Search
from councilkit.model.source import Source
from councilkit.support.errors import BadInput
from councilkit.support.install import require
from councilkit.support.messages import say
from councilkit.support.network import client_options
from councilkit.support.text import one_line, text_hash
from councilkit.support.values import choose

RESULTS = 6
EXCERPT = 600
SECONDS = 20
Rows = list[tuple[Any, Any, Any]]  # each result's title, address and excerpt
_USUAL_ADDRESSES = {
    "tavily": "https://api.tavily.com",
    "brave": "https://api.search.brave.com",
    "duckduckgo": "https://html.duckduckgo.com",
}
_KEY_VARIABLES = {"tavily": "TAVILY_API_KEY", "brave": "BRAVE_API_KEY", "duckduckgo": ""}


def _address(engine: str) -> str:
    return os.environ.get(f"COUNCIL_{engine.upper()}_BASE_URL", "").strip().rstrip("/") or _USUAL_ADDRESSES[engine]


def _key(engine: str) -> str:
    return os.environ.get(_KEY_VARIABLES[engine], "").strip()


def plan_search(query: str) -> Search:
    """The engine that COUNCIL_SEARCH names, else the first that has a key. Nothing is sent."""
    usual = next(filter(_key, _KEY_VARIABLES), "duckduckgo")
    engine = choose("search engine in COUNCIL_SEARCH", os.environ.get("COUNCIL_SEARCH") or usual, _USUAL_ADDRESSES)
    if engine == "duckduckgo":
        require("search", say("{search} without TAVILY_API_KEY or BRAVE_API_KEY"))
    elif not _key(engine):
        raise BadInput(f"COUNCIL_SEARCH is {engine}, but {_KEY_VARIABLES[engine]} is not set.")
    host = re.match(r"https?://(?:[^/]*@)?([^/?#@\s]+)", _address(engine))
    if not host:
        raise BadInput(f"COUNCIL_{engine.upper()}_BASE_URL must be an address that starts with http:// or https://.")
    # Brave takes 400 characters and 50 words.
    return Search(engine, host[1], one_line(" ".join(query.split()[:50]), 400))


def run_search(search: Search) -> list[dict[str, str]]:
    try:
        rows = {"tavily": _tavily, "brave": _brave, "duckduckgo": _duckduckgo}[search.engine](search.query)
        results = [
            {"title": _words(title, 150), "url": one_line(url, 500), "excerpt": _words(excerpt, EXCERPT)}
            for title, url, excerpt in rows[:RESULTS]
        ]
        if not results:
            raise LookupError("no results")
    except Exception as error:  # each service and library fails in its own way, and the remedy is the same
        raise BadInput(
            f"The {search.engine} search failed ({_cause(search.engine, error)}), so no model was called.",
            say("try another {search_query}"),
            say("leave {search} out"),
            field="search",
        ) from None
    return results


def _cause(engine: str, error: Exception) -> str:
    """Why the search failed. The library's words about a request are not used: they can hold its headers."""
    variable = _KEY_VARIABLES[engine]
    if isinstance(error, httpx2.HTTPStatusError):
        status = error.response.status_code
        if status in (401, 403, 422):
            return f"HTTP {status}: check {variable}"
        return f"HTTP {status}: over its limit" if status in (429, 432, 433) else f"HTTP {status}"
    if isinstance(error, httpx2.LocalProtocolError | UnicodeEncodeError):
        return f"{variable} holds a character that no key has"
    if isinstance(error, KeyError | TypeError | AttributeError | ValueError):
        return "its answer is not a list of results"
    return one_line(str(error).partition("\n")[0] or type(error).__name__, 200)


def as_source(results: list[dict[str, str]]) -> Source:
    text = "\n\n".join(f"[{at}] {row['title']}\n{row['url']}\n{row['excerpt']}" for at, row in enumerate(results, 1))
    return Source(name="web search", kind="search", text=text, sha256=text_hash(text))


def allowance() -> Source:
    """Stands in for the results in the estimate, since the search runs only after the plan is confirmed."""
    largest = {"title": "[to be searched]", "url": "", "excerpt": "[excerpt] " * (EXCERPT // 10 + 20)}
    return as_source([largest] * RESULTS)


def _words(html: Any, limit: int) -> str:
    return one_line(unescape(re.sub(r"</?(?:strong|b|em)>", "", str(html or ""))), limit)


def _json(method: str, url: str, **options: Any) -> Any:
    with httpx2.Client(timeout=SECONDS, **client_options(url)) as client:
        return client.request(method, url, **options).raise_for_status().json()


def _tavily(query: str) -> Rows:
    headers, body = {"Authorization": f"Bearer {_key('tavily')}"}, {"query": query, "max_results": RESULTS}
    answer = _json("POST", f"{_address('tavily')}/search", headers=headers, json=body)
    return [(row.get("title"), row["url"], row.get("content")) for row in answer["results"]]


def _brave(query: str) -> Rows:
    url = f"{_address('brave')}/res/v1/web/search"
    headers = {"X-Subscription-Token": _key("brave"), "Accept": "application/json"}
    answer = _json("GET", url, headers=headers, params={"q": query, "count": RESULTS})
    return [(row.get("title"), row["url"], row.get("description")) for row in answer.get("web", {}).get("results", [])]


def _duckduckgo(query: str) -> Rows:
    """Ask DuckDuckGo alone: `DDGS().text` can fall back to others, which the plan did not name."""
    from ddgs.engines.duckduckgo import Duckduckgo

    engine: Any = Duckduckgo(timeout=SECONDS)
    engine.search_url = f"{_address('duckduckgo')}/html/"
    if (answer := engine.search(query)) is None:  # any status but 200
        raise LookupError("it turned the request away; it limits how often one address may search")
    return [(row.title, row.href, row.body) for row in answer]
