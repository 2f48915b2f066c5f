"""The one comment that the action keeps on a pull request."""

import re
from itertools import count
from typing import Any

import httpx2

from councilkit.support.network import client_options

MARKER = "<!-- council -->"
_ROOM = 65_000  # GitHub takes 65,536 characters. These are bytes, of which there are never fewer
_PAGE = 100
_CUT = "\nThe rest is in the job's summary.\n\n"


def comment_body(summary: str, footer: str) -> str:
    """The summary cut to fit in a comment. Each report gets a share, so a long check leaves room for the review."""
    reports = [report for report in re.split(r"(?m)^(?=### )", summary) if report]
    room = _ROOM - len(footer.encode())
    shortest_first = sorted(range(len(reports)), key=lambda at: len(reports[at].encode()))
    for done, at in enumerate(shortest_first):  # what a short one does not need is shared among the rest
        share, data = room // (len(reports) - done), reports[at].encode()
        if len(data) > share:
            reports[at] = data[: data.rfind(b"\n", 0, share - len(_CUT)) + 1].decode() + _CUT
        room -= len(reports[at].encode())
    return f"{MARKER}\n{''.join(reports)}{footer}"


class PullRequest:
    """One pull request, through GitHub's API. Its methods raise `httpx2.HTTPError`."""

    def __init__(self, repository_url: str, graphql_url: str, token: str, number: int) -> None:
        self._url, self._graphql_url, self._number = repository_url, graphql_url, number
        self._headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}

    def keep_comment(self, body: str, head: str, *, start_one: bool) -> None:
        """Bring our comment up to date. A late or repeated run for an older commit leaves it alone."""
        earlier = self._our_comment()
        if not (earlier or start_one) or self._ask("GET", f"{self._url}/pulls/{self._number}")["head"]["sha"] != head:
            return
        if earlier:
            self._ask("PATCH", f"{self._url}/issues/comments/{earlier}", json={"body": body})
        else:
            self._ask("POST", f"{self._url}/issues/{self._number}/comments", json={"body": body})

    def _our_comment(self) -> int | None:
        """The id of our earlier comment, if any. Anyone can write the marker, so the author must match too."""
        url, marked = f"{self._url}/issues/{self._number}/comments", []
        for page in count(1):
            comments = self._ask("GET", url, params={"per_page": _PAGE, "page": page})
            marked += [each for each in comments if each["user"] and (each["body"] or "").startswith(MARKER)]
            if len(comments) < _PAGE:
                break
        if not marked:
            return None
        # REST's /user refuses a workflow's token and an app's.
        login = self._ask("POST", self._graphql_url, json={"query": "{viewer{login}}"})["data"]["viewer"]["login"]
        return next((each["id"] for each in marked if each["user"]["login"] in (login, f"{login}[bot]")), None)

    def _ask(self, method: str, url: str, **sent: Any) -> Any:
        with httpx2.Client(headers=self._headers, timeout=30, **client_options(url)) as client:
            return client.request(method, url, **sent).raise_for_status().json()
