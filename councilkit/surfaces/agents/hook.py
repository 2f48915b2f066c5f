"""`council hook`: one event of Claude Code or Codex in, and at most one answer out. The two speak one protocol.

It never answers "allow", which would skip the user's own permission prompt, and never exits 2, which would block.
"""

import json
import re
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from councilkit.decisions.digest import Digest
from councilkit.decisions.digest_cache import current_digest
from councilkit.decisions.judging import Judgement, judge_edit
from councilkit.decisions.rules.breaches import Versions
from councilkit.decisions.rules.matching import Content
from councilkit.support.files import real, repository_root
from councilkit.support.text import one_line, untagged
from councilkit.surfaces.agents.conversation import Conversation
from councilkit.surfaces.agents.edits import TOOLS, Rewrite

HostEvent = dict[str, Any]
HostAnswer = dict[str, Any]

MOST_LINES = 5  # of each kind, in one answer
_DENIED = "council refused this edit, which breaks an accepted decision:"
_OBJECTED = "council: the uncommitted changes break an accepted decision:"
_COMPLY = "Do it another way. If the decision seems wrong, ask the user: do not edit it or waive its rule unasked."
_MEND = "Mend what you changed. If that work is not yours, or the decision seems wrong, leave it and tell the user."
_GOVERNED = "council: accepted decisions govern what you are editing. Their records say:"
_LOOSENED = "council: tell the user of this, since only a person may loosen a decision:"
_UNCHECKED = "council could not check everything:"


def hook(_: object = None) -> int:
    if not find_spec("re2"):  # before the event is read, so that the next command of a chain can have it
        print("council hook: this Python lacks council's packages.", file=sys.stderr)
        return 1
    try:
        event = None if not sys.stdin or sys.stdin.isatty() else json.loads(sys.stdin.buffer.read())
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        print("council hook: expected an agent's event, as JSON on standard input.", file=sys.stderr)
    elif reply := answer(event):
        print(json.dumps(reply))
    return 0


def answer(event: HostEvent) -> HostAnswer:
    if not (respond := _EVENTS.get(str(event.get("hook_event_name")))):
        return {}
    told = Conversation("", Path())
    try:
        cwd = real(Path(event.get("cwd") or "."))
        told = Conversation(str(event.get("session_id") or ""), cwd)
        return respond(event, cwd, told)
    except Exception as error:  # whatever it is, the agent's work goes on, and the user hears that it went unchecked
        return _for_user(Judgement(unchecked=[str(error) or repr(error)]), told)


def _before_tool(event: HostEvent, cwd: Path, told: Conversation) -> HostAnswer:
    if not (rewrites_of := TOOLS.get(str(event.get("tool_name")))) or event.get("tool_target_is_remote"):
        return {}
    rewrites = list(rewrites_of(event["tool_input"], cwd))
    judgement = Judgement()
    for root in dict.fromkeys(_root_of(one.target or one.path, cwd) for one in rewrites):
        if root:
            _judge(root, rewrites, cwd, told, judgement)
    if judgement.errors:
        reason = "\n".join([*_listed(_DENIED, judgement.errors), _COMPLY])
        denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": denial} | _for_user(Judgement(unchecked=judgement.unchecked), told)

    agent = f"agent {event.get('agent_id') or ''}"  # a subagent does not see what its parent was told
    lines = _listed(_GOVERNED, told.news(agent, judgement.advice), "`council for PATH` lists them all")
    lines += _listed("council warns:", told.news(agent, judgement.warnings))
    lines += _listed(_LOOSENED, told.news(agent, judgement.loosened))
    lines += _listed(_UNCHECKED, told.news("context", judgement.unchecked))
    context = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "\n".join(lines)}}
    return (context if lines else {}) | _for_user(judgement, told)


def _at_stop(event: HostEvent, cwd: Path, told: Conversation) -> HostAnswer:
    root = repository_root(cwd)
    if not (root / ".git").exists():
        return {}
    digest, judgement = current_digest(root), Judgement()
    if digest.accepted or digest.unreadable:
        from councilkit.decisions.uncommitted import judge_uncommitted

        judgement = judge_uncommitted(root)
    judgement.loosened += _changed_since_denial(root, digest, told)
    unnumbered = {re.sub(r":\d+: ", ": ", line, count=1): line for line in judgement.errors}  # lines move between turns
    if event.get("stop_hook_active"):
        left = [unnumbered[key] for key in told.news("left", unnumbered)]
        return _for_user(
            judgement, told, _listed("council: the agent has stopped, and this still breaks a decision:", left)
        )
    errors = [unnumbered[key] for key in told.news("objection", unnumbered)]
    objection = {"decision": "block", "reason": "\n".join([*_listed(_OBJECTED, errors), _MEND])}
    return (objection if errors else {}) | _for_user(judgement, told)


_EVENTS = {"PreToolUse": _before_tool, "Stop": _at_stop}


def _root_of(path: Path, cwd: Path) -> Path | None:
    """The root of the repository that holds a file. Outside git it is `cwd`, if the file is in that."""
    if ((root := repository_root(path.parent)) / ".git").exists():
        return None if root / ".git" in path.parents else root
    return cwd if cwd in path.parents else None


def _judge(root: Path, rewrites: Sequence[Rewrite], cwd: Path, told: Conversation, judgement: Judgement) -> None:
    """Add what this repository's decisions say of those of the files that it holds."""

    def name(path: Path | None) -> str | None:
        return path.relative_to(root).as_posix() if path and _root_of(path, cwd) == root else None

    def content(path: str | None, text: str | None) -> Content | None:
        return None if path is None or text is None else Content(path, text.encode(errors="replace"))

    edits, paths = [], set()
    for rewrite in rewrites:
        old, new = name(rewrite.path), name(rewrite.target)
        paths |= {old, new}
        if rewrite.target is None or rewrite.new is not None:
            edits.append(Versions(content(old, rewrite.old), content(new, rewrite.new)))
    digest = current_digest(root)
    for held in judge_edit(root, digest, list(filter(any, edits)), sorted(filter(None, paths)), judgement):
        told.note(str(root), held.file, held.version)
    judgement.loosened += _changed_since_denial(root, digest, told)


def _changed_since_denial(root: Path, digest: Digest, told: Conversation) -> list[str]:
    """A line for each rules file that refused an edit and was then changed. Git may not show that change."""
    return [
        f"the rules in {file} refused an edit, and have since been changed or lifted"
        for place, file, version in told.notes()
        if place == str(root) and not any(one.file == file and one.version == version for one in digest.rules)
    ]


def _for_user(judgement: Judgement, told: Conversation, more: Sequence[str] = ()) -> HostAnswer:
    lines = [*more, *_listed("council: a decision is being loosened:", told.news("user", judgement.loosened))]
    lines += _listed(_UNCHECKED, told.news("user", judgement.unchecked))
    return {"systemMessage": "\n".join(lines)} if lines else {}


def _listed(heading: str, lines: Sequence[str], rest: str = "`council check --base HEAD` shows more") -> list[str]:
    shown = [f"- {untagged(one_line(line, 900))}" for line in lines[:MOST_LINES]]
    more = [f"- and {len(lines) - MOST_LINES} more: {rest}."] if len(lines) > MOST_LINES else []
    return [heading, *shown, *more] if lines else []
