"""Seats that are another program: whether it is installed and logged in, and what that means for a run."""

import json
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from councilkit.model.seat import Route
from councilkit.planning.registry import Family
from councilkit.support.claude import WITHOUT_SETTINGS, claude_environment
from councilkit.support.codex import codex_home, codex_provider, own_login, provider_variables
from councilkit.support.errors import BadInput
from councilkit.support.programs import ask_program, child_environment

LOGIN_SECONDS = 20


@dataclass
class Access:
    route: Route | None  # None: not provisioned
    status: str  # where the key comes from, or what to do about there being none
    subscription: bool = False


def logged_in(family: Family, route: Route, withheld: tuple[str, ...]) -> Access:
    """Find the family's command, and ask it about its login. It is never given the `withheld` variables."""
    typed = os.environ.get(family.command, "").strip() or family.program
    try:
        words = [typed] if shutil.which(typed) else shlex.split(typed, posix=os.name != "nt")
    except ValueError as error:
        raise BadInput(f"{family.command} is not a command: {error}.") from None
    program = shutil.which(os.path.expanduser(words[0]))  # noqa: PTH111
    if program is None:
        remedy = "install it" if family.takes_key else "install it and log in"
        return Access(None, f"`{words[0]}` is not installed; {remedy}, or set {family.command}")
    start = without_shim(program)
    if not start:
        return Access(None, f"{Path(program).name} is a batch file; set {family.command} to the program that it starts")
    # Seats run in a folder of their own, so paths must not depend on ours.
    command = tuple(os.path.abspath(word) if os.path.isfile(word) else word for word in (*start, *words[1:]))  # noqa: PTH100, PTH113
    route = replace(route, command=command, withheld=withheld)
    if family.takes_key:  # that is its login
        return Access(route, "")
    try:
        return _LOGINS[family.program](route)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return Access(None, f"`{words[0]}` did not say whether it is logged in ({type(error).__name__})")


def without_shim(program: str) -> list[str]:
    """What one of npm's batch files would start, or nothing. No argument is safe from `cmd.exe`."""
    shim = Path(program)
    if shim.suffix.lower() not in (".cmd", ".bat"):
        return [program]
    named = re.search(r'"%~?dp0%?\\([^"]+\.(exe|[cm]?js))"\s+%\*', shim.read_text(errors="replace"), re.IGNORECASE)
    if not named or not (target := shim.parent / named[1].replace("\\", "/")).is_file():
        return []
    if named[2].lower() == "exe":
        return [str(target)]
    node = shutil.which("node.exe", path=shim.parent) or shutil.which("node")
    return [node, str(target)] if node else []


def _codex_own_provider(route: Route) -> Access:
    variable = str(codex_provider().get("env_key") or "")
    key = provider_variables().get(variable, "")  # on the route, so that it is masked wherever it turns up
    if variable and not key:
        return Access(None, f"the provider in Codex's config.toml has no key; set {variable}")
    transport = replace(route.transport, no_login="check the key of the provider in Codex's config.toml")
    route = replace(route, url=_codex_address() or route.url, key=key, key_source=variable, transport=transport)
    return Access(route, "the provider in Codex's config.toml; priced at OpenAI's rates")


def _codex_login(route: Route) -> Access:
    if own_login():
        return _codex_own_provider(route)
    answer = ask_program([*route.command, "login", "status"], LOGIN_SECONDS, child_environment(route.withheld))
    if answer.returncode:
        return Access(None, "not logged in; run `codex login`")
    if any(codex_home().glob("AGENTS*.md")) and not (codex_home() / "auth.json").is_file():
        return Access(  # only a private home hides that file, and a login in the keyring does not follow it there
            None,
            "its login is in a keyring, so a seat would be sent your AGENTS.md;"
            ' set cli_auth_credentials_store = "file" in its config.toml, and run `codex login`',
        )
    if "ChatGPT" in answer.stdout + answer.stderr:  # the line can show part of a key, so it is never repeated
        route = replace(route, url=_codex_address() or route.url)
        return Access(route, "Codex's ChatGPT login; adds nothing to the bill", subscription=True)
    route = replace(route, url=_codex_address() or "https://api.openai.com")
    return Access(route, "Codex's API-key login; priced at OpenAI's rates")


def _codex_address() -> str | None:
    """Where Codex's own config sends it instead of OpenAI, so that the plan names the real host."""
    parts = urlsplit(str(codex_provider().get("base_url", "")))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if parts.netloc else None


def _claude_login(route: Route) -> Access:
    command = [*route.command, *WITHOUT_SETTINGS, "auth", "status"]
    status = json.loads(ask_program(command, LOGIN_SECONDS, claude_environment(route.withheld)).stdout)
    if not (isinstance(status, dict) and status.get("loggedIn")):
        return Access(None, "not logged in; run `claude auth login`")
    if status.get("apiProvider", "firstParty") != "firstParty":
        return Access(None, "its settings choose a cloud provider, whose host and prices the plan could not show")
    if status.get("authMethod") in ("claude.ai", "oauth_token"):
        return Access(route, "Claude Code's subscription login; adds nothing to the bill", subscription=True)
    return Access(route, "Claude Code's API-key login; billed by Anthropic")


_LOGINS = {"codex": _codex_login, "claude": _claude_login}
