"""Pointing the real `codex` and `claude` at a server on loopback, and a server that plays their makers' APIs."""

import base64
import json
import shlex
import shutil
from dataclasses import dataclass

from harness import NOWHERE, key_of
from provider import Provider, Say, Seen, _Handler, usual_reply

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PNG = base64.b64decode(  # one pixel
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)
# Whatever either program might send anywhere but loopback goes to a proxy that is not there.
OFFLINE = {"HTTPS_PROXY": NOWHERE, "HTTP_PROXY": NOWHERE, "NO_PROXY": "127.0.0.1"}
CODEX_CONFIG = """\
model_provider = "loop"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
{more}
[features]
plugins = false
remote_plugin = false
apps = false
daemon_auto_start = false
daemon_updates = false
api_key_model_discovery = false

[model_providers.loop]
name = "loop"
base_url = "{url}/v1"
wire_api = "responses"
requires_openai_auth = true
request_max_retries = 0
stream_max_retries = 0
"""


def wrap(council, name, program, variables):
    """A command that starts `program` with variables of its own, since council passes no key to a child.

    It first notes the environment that it was given, in `<name>.env`.
    """
    path = f"{council.bin}:/usr/bin:/bin"
    if not (council.bin / "node").exists():
        (council.bin / "node").symlink_to(shutil.which("node"))
    env, settings = shutil.which("env"), [f"{key}={value}" for key, value in {**variables, "PATH": path}.items()]
    note = f"{env} >> {shlex.quote(str(council.folder / f'{name}.env'))}"
    script = council.write(
        name, f'#!/bin/sh\n{note}\nexec {shlex.join([env, *settings, str(program)])} "$@"\n', council.bin
    )
    script.chmod(0o755)
    return script


def real_codex(council, tools, url, more="", login=True):
    """Returns Codex's home. `more` goes into its config."""
    home = council.home / ".codex"
    council.write("config.toml", CODEX_CONFIG.format(url=url, more=more), home)
    if login:
        council.write("auth.json", json.dumps({"auth_mode": "apikey", "OPENAI_API_KEY": key_of("codex")}), home)
    variables = {**OFFLINE, "CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{url}/oauth/token"}
    wrap(council, "codex", tools / "npm/node_modules/.bin/codex", variables)
    return home


def real_claude(council, tools, url, login=True):
    variables = {**OFFLINE, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "ANTHROPIC_BASE_URL": url}
    if login:
        variables["ANTHROPIC_API_KEY"] = key_of("claude")
    script = wrap(council, "my-claude", tools / "npm/node_modules/.bin/claude", variables)
    council.env |= {"COUNCIL_CLAUDE_COMMAND": str(script), "COUNCIL_CLAUDE_CLI_BASE_URL": url}


@dataclass
class Use:
    """The model calls a tool. Text for `arguments` makes it one of Codex's free-form tools; a list, a batch."""

    tool: str
    arguments: dict | str | list


class AgentProvider(Provider):
    """Adds OpenAI's /responses, and tool calls. `seen.sent` is a request's whole body, as text."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _AgentHandler


def _texts(messages):
    contents = [message["content"] for message in messages if message.get("role") == "user"]
    blocks = [block for content in contents for block in ([{"text": content}] if isinstance(content, str) else content)]
    return [block["text"] for block in blocks if "text" in block]


def _events(*events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class _AgentHandler(_Handler):
    def do_HEAD(self):
        self.send_error(404)

    def do_POST(self):
        sent = self.rfile.read(int(self.headers["content-length"])).decode()
        if not self.path.partition("?")[0].endswith(("/responses", "/messages")):
            return self.do_GET(sent)
        body = json.loads(sent)
        prompt = "".join(_texts(body.get("input") or body["messages"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = Seen(self.path, headers, {**body, "messages": [{"content": prompt}]})
        seen.body, seen.sent = body, sent
        self._act(self.server.action_for(seen), seen)

    def _say(self, action, seen):
        if seen.path.endswith("/responses"):
            stream = _responses(action, seen)
        elif isinstance(action, Use):
            stream = _tool_use(action, len(self.server.requests))
        else:
            return super()._say(action, seen)
        self._begin(200, "text/event-stream")
        self._send(stream)
        return True


def _responses(action, seen):
    if isinstance(action, Say):
        text = usual_reply(seen) if action.text is None else action.text
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    elif isinstance(action.arguments, str):
        item = {"type": "custom_tool_call", "call_id": "call_1", "name": action.tool, "input": action.arguments}
    else:
        arguments = json.dumps(action.arguments)
        item = {"type": "function_call", "call_id": "call_1", "name": action.tool, "arguments": arguments}
    usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
    return _events(
        {"type": "response.created", "response": {"id": "resp_1"}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": "resp_1", "usage": usage}},
    )


def _tool_use(use, number):
    usage = {"input_tokens": 1000, "output_tokens": 100}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "m", "content": []}
    blocks = []
    for at, arguments in enumerate(use.arguments if isinstance(use.arguments, list) else [use.arguments]):
        block = {"type": "tool_use", "id": f"toolu_{number}_{at}", "name": use.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        blocks += [
            {"type": "content_block_start", "index": at, "content_block": block},
            {"type": "content_block_delta", "index": at, "delta": delta},
            {"type": "content_block_stop", "index": at},
        ]
    return _events(
        {"type": "message_start", "message": {**message, "usage": usage}},
        *blocks,
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage},
        {"type": "message_stop"},
    )
