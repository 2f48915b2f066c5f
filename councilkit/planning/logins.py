"""Seats that are another program: whether it is installed and logged in, and what that means for a run."""

import json
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from councilkit.model.seat import Route
from councilkit.planning.registry import Family
from councilkit.support.codex import codex_config, codex_home
from councilkit.support.errors import BadInput
from councilkit.support.programs import ask_program, child_environment

LOGIN_SECONDS = 20


@dataclass
class Access:
    route: Route | None  # None: not provisioned
    status: str  # where the key comes from, or what to do about there being none
    subscription: bool = False
    cautions: tuple[str, ...] = ()  # for the plan
    repository_cautions: tuple[str, ...] = ()  # for the plan, if it may read the repository


def logged_in(family: Family, route: Route) -> Access:
    typed = os.environ.get(family.command, "").strip() or family.program
    try:
        words = [typed] if shutil.which(typed) else shlex.split(typed, posix=os.name != "nt")
    except ValueError as error:
        raise BadInput(f"{family.command} is not a command: {error}.") from None
    program = shutil.which(os.path.expanduser(words[0]))  # noqa: PTH111
    if program is None:
        return Access(None, f"`{words[0]}` is not installed; install it and log in, or set {family.command}")
    # Seats run in a folder of their own, so paths must not depend on ours.
    command = tuple(os.path.abspath(word) if os.path.isfile(word) else word for word in (program, *words[1:]))  # noqa: PTH100, PTH113
    route = replace(route, command=command)
    try:
        return _LOGINS[family.program](route)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return Access(None, f"`{words[0]}` did not say whether it is logged in ({type(error).__name__})")


def _codex_login(route: Route) -> Access:
    answer = ask_program([*route.command, "login", "status"], LOGIN_SECONDS, child_environment(route.withheld))
    if answer.returncode:
        return Access(None, "not logged in; run `codex login`")
    if "ChatGPT" in answer.stdout + answer.stderr:  # the line can show part of a key, so it is never repeated
        route = replace(route, url=_codex_provider() or route.url)
        access = Access(route, "Codex's ChatGPT login; adds nothing to the bill", subscription=True)
    else:
        route = replace(route, url=_codex_provider() or "https://api.openai.com")
        access = Access(route, "Codex's API-key login; priced at OpenAI's rates")
    if any(codex_home().glob("AGENTS*.md")) and not (codex_home() / "auth.json").is_file():
        access.cautions = ("Codex keeps its login in a keyring, so its seat also reads the AGENTS.md in Codex's home.",)
    access.repository_cautions = (
        "Codex's reads are not confined to the repository: it can read any file that you can.",
    )
    return access


def _codex_provider() -> str | None:
    """Where Codex's own config sends it instead of OpenAI, so that the plan names the real host."""
    try:
        config = codex_config()
        parts = urlsplit(config["model_providers"][config["model_provider"]]["base_url"])
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _claude_login(route: Route) -> Access:
    environment = child_environment(route.withheld, keep=("CLAUDE_CODE_OAUTH",))
    status = json.loads(ask_program([*route.command, "auth", "status"], LOGIN_SECONDS, environment).stdout)
    if not (isinstance(status, dict) and status.get("loggedIn")):
        return Access(None, "not logged in; run `claude auth login`")
    if status.get("authMethod") in ("claude.ai", "oauth_token"):
        return Access(route, "Claude Code's subscription login; adds nothing to the bill", subscription=True)
    return Access(route, "Claude Code's API-key login; billed by Anthropic")


_LOGINS = {"codex": _codex_login, "claude": _claude_login}
