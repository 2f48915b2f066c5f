"""What the event that started a workflow asks us to look at."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Occasion:
    head: str  # a commit
    base: str | None = None  # a commit or a full ref. With none, every accepted decision is checked
    base_once_merged: str | None = None  # for when `base` already has `head`, and so would show no change
    pull_request: int | None = None
    why_no_review: str = "only a pull request is reviewed"  # empty if it may be


def read_event(name: str, event: dict[str, Any], commit: str) -> Occasion:
    """What to check, read from GitHub's event. `commit` is the one that the workflow runs on."""
    if pull := event.get("pull_request"):
        # Not the merge commit: annotations are shown on the head's lines, and the merge may have moved them.
        return Occasion(
            head=pull["head"]["sha"],
            base=f"refs/heads/{pull['base']['ref']}",  # its tip, since the event's own commit can be long out of date
            base_once_merged=pull["base"]["sha"],
            pull_request=pull["number"],
            why_no_review=_why_not_paid_for(pull),
        )
    if name == "merge_group":
        return Occasion(head=event["merge_group"]["head_sha"], base=event["merge_group"]["base_sha"])
    if name == "push" and event["ref"].startswith("refs/heads/") and not event["deleted"]:
        default = f"refs/heads/{event['repository']['default_branch']}"
        if event["ref"] != default:  # the whole branch, or a second push would turn a failure green
            return Occasion(head=commit, base=default)
        if not event["created"]:
            return Occasion(head=commit, base=event["before"])
    return Occasion(head=commit)


def _why_not_paid_for(pull: dict[str, Any]) -> str:
    """Why no paid review is run, or "". Forks and Dependabot never spend, even where they are given secrets."""
    source = pull["head"]["repo"]  # null once a fork is deleted
    if not source or source["id"] != pull["base"]["repo"]["id"]:
        return "this pull request comes from a fork"
    return "this pull request is Dependabot's" if pull["user"]["login"] == "dependabot[bot]" else ""
