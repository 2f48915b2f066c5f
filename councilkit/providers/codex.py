"""GPT through `codex exec`, as a blind seat: no shell, no repository, none of the user's instructions or tools."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from councilkit.model.seat import FREE, Route, Usage
from councilkit.providers.process import converse
from councilkit.providers.wire import Call, Fault, ReplyStream, classify, mapping, whole
from councilkit.support.codex import codex_config, codex_home, own_login, provider_variables
from councilkit.support.programs import child_environment

_SHELL = ("shell_tool", "unified_exec")
_OTHER_FEATURES = (
    *("view_image", "image_generation", "goals", "hooks", "memories", "sleep_tool", "tool_suggest"),
    *("shell_snapshot", "browser_use", "computer_use", "plugins", "apps"),
    *("daemon_auto_start", "unbounded_connection_retries"),  # a daemon would outlive the call
)
_BLIND: dict[str, Any] = {
    "approval_policy": "never",
    "service_tier": "default",  # the user's "fast" would cost twice what the plan says
    "web_search": "disabled",
    "developer_instructions": "",
    "notify": [],
    "project_doc_max_bytes": 0,
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "agents.enabled": False,
    "include_permissions_instructions": False,
    "include_apps_instructions": False,
    "include_collaboration_mode_instructions": False,
    "include_environment_context": False,
    "tools.experimental_request_user_input.enabled": False,
    **{f"features.{name}": False for name in _OTHER_FEATURES},
}
# A Codex that does not know one of these cannot be blinded, and so does not sit.
_ESSENTIAL = ("features.shell_tool", "web_search", "project_doc_max_bytes", "mcp_servers", "projects")
# `$name` makes Codex load the skill of that name, which may be this one. A zero-width space prevents it.
_MENTION = re.compile(r"\$(?=[\w-]*[A-Za-z])", re.ASCII)
_NO_MENTION = "$\u200b"


async def send(call: Call, reply: ReplyStream) -> None:
    with TemporaryDirectory(prefix="council-codex-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        settings, environment = _settings(call, scratch), _environment(call.seat.route, scratch)
        prompt = _MENTION.sub(_NO_MENTION, call.text)
        while True:
            events = _CodexEvents(reply, paid=call.seat.model.price != FREE)
            command = _command(call, settings, scratch)
            code, complaints = await converse(command, prompt, scratch, environment, events.take)
            # Settings come and go between versions, and an unknown one is fatal before any request is made.
            unknown = re.search(r"unknown configuration field `([^`]+)`", complaints) if code else None
            dropped = [key for key in settings if unknown and f".{unknown[1]}." in f".{key}."]
            if not dropped or any(key in _ESSENTIAL for key in dropped):
                return events.finish(code, complaints)
            settings = {key: value for key, value in settings.items() if key not in dropped}


def _settings(call: Call, scratch: Path) -> dict[str, Any]:
    instructions = scratch / "instructions.md"  # replaces some 8,000 tokens about being a coding agent
    instructions.write_text(call.prompt.system, encoding="utf-8")
    settings = {**_BLIND, "model_instructions_file": str(instructions)}
    if repository := call.seat.route.repository:
        # A trusted repository's own .codex/config.toml could start servers.
        settings["projects"] = {str(repository): {"trust_level": "untrusted"}}
    else:
        settings |= {f"features.{name}": False for name in _SHELL}
    if call.seat.effort:
        settings["model_reasoning_effort"] = call.seat.effort
    # The rest of the user's config stays, since it may name their provider. Servers go only one by one, by name.
    if servers := _mcp_servers():
        settings["mcp_servers"] = {server: {"enabled": False} for server in servers}
    return settings


def _mcp_servers() -> list[str]:
    try:
        return list(mapping(codex_config().get("mcp_servers")))
    except (OSError, ValueError) as error:
        raise Fault("rejected", f"its config.toml could not be read, to turn off its MCP servers: {error}") from None


def _toml(value: Any) -> str:
    """A value as TOML, for Codex's `-c`. A table goes inline, since `-c` cannot spell a key that has a dot."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _environment(route: Route, scratch: Path) -> dict[str, str]:
    """Codex's variables. They name a private home where that is the only way to hide the user's AGENTS.md."""
    environment, home = child_environment(route.withheld) | provider_variables(), codex_home()
    if "CODEX_HOME" in environment:
        environment["CODEX_HOME"] = str(home)
    if any(home.glob("AGENTS*.md")) and (own_login() or (home / "auth.json").is_file()):
        private = scratch / "home"
        private.mkdir(mode=0o700)
        try:
            for name in ("auth.json", "config.toml"):
                if (home / name).is_file():
                    _link(private / name, home / name)
        except OSError as error:
            raise Fault("rejected", f"Codex's AGENTS.md could not be kept from the seat: {error.strerror}") from None
        environment["CODEX_HOME"] = str(private)
    return environment


def _link(link: Path, target: Path) -> None:
    """Link a file into the private home. A copy would not do: a token that Codex renews stops the old one."""
    try:
        link.symlink_to(target)
    except OSError:  # on Windows, an ordinary account may not
        link.hardlink_to(target)


def _command(call: Call, settings: Mapping[str, Any], scratch: Path) -> list[str]:
    seat, empty = call.seat, scratch / "empty"
    empty.mkdir(exist_ok=True)
    command = [*seat.route.command, "exec", "--json", "--skip-git-repo-check", "--ephemeral", "--ignore-rules"]
    command += ["--sandbox", "read-only", "-C", str(seat.route.repository or empty)]
    command += ["-m", seat.model.id]
    for key, value in settings.items():
        command += ["-c", f"{key}={_toml(value)}"]
    for number, image in enumerate(call.prompt.images):
        file = scratch / f"image-{number}.{image.media_type.removeprefix('image/')}"
        file.write_bytes(image.data)
        command += ["-i", str(file)]
    return [*command, "--", "-"] if call.prompt.images else [*command, "-"]


@dataclass
class _CodexEvents:
    """Reads Codex's events into a reply. The last message of a completed turn is the answer; others are commentary."""

    reply: ReplyStream
    paid: bool
    message: str = ""
    notice: str = ""  # the latest error that did not end the turn
    failure: str = ""
    started: bool = False
    completed: bool = False
    reconnected: bool = False

    def take(self, event: Mapping[str, Any]) -> None:
        self.started = True
        item = mapping(event.get("item"))
        if event.get("type") == "item.completed" and item.get("type") == "agent_message":
            self.message = str(item.get("text") or "").replace(_NO_MENTION, "$")
            self.reply.add(reasoning=self.message)  # paid for, even if it proves not to be the answer
        elif event.get("type") == "error":
            self.notice = str(event.get("message") or "")
            self.reconnected |= "reconnecting" in self.notice.lower()
            if self.paid and self.reconnected and "stream disconnected" in self.notice:
                self.reply.accepted = True  # Codex would ask again and again, and report only the last bill
                raise Fault("transient", self.notice)
        elif event.get("type") == "turn.failed":
            self.failure = str(mapping(event.get("error")).get("message") or "the turn failed")
        elif event.get("type") == "turn.completed":
            self.completed = self.reply.accepted = True
            counts = mapping(event.get("usage"))
            if whole(counts.get("input_tokens")):
                self.reply.usage = Usage(
                    input=whole(counts.get("input_tokens")),
                    output=whole(counts.get("output_tokens")),
                    cached=whole(counts.get("cached_input_tokens")),
                    cache_written=whole(counts.get("cache_write_input_tokens")),
                    reasoning=whole(counts.get("reasoning_output_tokens")),
                )

    def finish(self, code: int, complaints: str) -> None:
        if code == 0 and self.completed and not self.failure:
            self.reply.parts, self.reply.stop = [self.message], "end"
        elif "reason: max_output_tokens" in self.failure:
            self.reply.parts, self.reply.stop = [self.message], "length"
            self.reply.accepted = True
        else:
            raise self._fault(code, complaints)

    def _fault(self, code: int, complaints: str) -> Fault:
        lines = [line for line in complaints.splitlines() if line.strip() and not line.startswith("WARNING")]
        words = self.failure or self.notice or " ".join(lines[-3:]) or f"codex exited with {code}"
        if not self.started:  # it did not like its flags or its config, and will not next time
            return Fault("rejected", words)
        if "reason: content_filter" in words:
            return Fault("refusal", words)
        status = 400 if "invalid_request_error" in words else None  # Codex passes on a 400's body alone
        if stated := re.search(r"status:? (\d{3})", words):
            status = int(stated[1])
        fault = classify(status, words)
        fault.final = self.reconnected
        return fault
