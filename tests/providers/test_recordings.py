"""Replies that real servers sent, replayed through the real command."""

import json

import pytest
import yaml
from provider import Raw

CUT = "cut at the cap"
PARIS = "The capital of France is Paris."
JSON = "application/json"
OVERFLOW = "The prompt is too long"

# File -> the start of the text (None: no answer), the input, cached, output and reasoning tokens, and the trouble.
CHAT = {
    "hosted/zai-thinking-stream.yaml": ("4", (13, 0, 564, 561), ""),
    "hosted/xai-reasoning.chunks.txt": ("Hello", (12, 11, 291, 290), ""),
    "hosted/moonshot-usage.chunks.txt": ("OK", (90, 90, 50, 33), ""),
    "hosted/moonshot-empty-length.json": (None, (89, 89, 8, 5), "reasoning used up the token cap"),
    "hosted/moonshot-temperature-error.json": (None, (0, 0, 0, 0), "(400): invalid temperature: only 1 is allowed"),
    "hosted/openrouter-error-inside-200-stream.yaml": (None, (43, 0, 10, 11), "token cap (400): Token limit reached"),
    "local/llama-bad-json.txt": (None, (0, 0, 0, 0), "(500, 3 tries): [json.exception.parse_error.101]"),
    "local/llama-chat-length.txt": ("The capital of", (37, 36, 3, 0), CUT),
    "local/llama-chat-overflow.txt": (None, (0, 0, 0, 0), OVERFLOW),
    "local/llama-chat-schema.txt": ('{\n  "verdict": "no"\n}', (37, 36, 16, 0), ""),
    "local/llama-chat-stream.txt": (PARIS, (37, 0, 20, 0), CUT),
    "local/llama-wrong-model.txt": ("The capital", (37, 36, 2, 0), CUT),
}
OLLAMA_CHAT = {
    "local/ollama-bad-json.txt": (None, (0, 0, 0, 0), "rejected the request (400): unexpected EOF"),
    "local/ollama-chat-length.txt": (PARIS, (16, 0, 81, 0), ""),
    "local/ollama-chat-schema.txt": ('{\n  "verdict": "no"\n}', (16, 0, 15, 0), ""),
    "local/ollama-chat-stream.txt": (PARIS, (16, 0, 20, 0), CUT),
    "local/ollama-wrong-model.txt": (None, (0, 0, 0, 0), "does not offer this model (404): model 'nope' not found"),
    # We never ask for the Responses API. A server that answers in it has not answered.
    **{
        f"local/{server}-responses-{kind}.txt": (None, None, "ended before the reply did")
        for server in ("llama", "ollama")
        for kind in ("length", "schema", "stream")
    },
}
MESSAGES = {
    "hosted/anthropic-adaptive-thinking-stream.yaml": ("1. **Captain Scoop**\n2. **Gullet**", (34, 0, 44, 0), ""),
    "hosted/anthropic-json-schema-stream.yaml": ('{"name":"Biscuit","age":4,"bio":"Biscuit', (231, 0, 118, 0), ""),
    "hosted/anthropic-400-effort.yaml": (None, (0, 0, 0, 0), "does not support effort level 'xhigh'"),
    "hosted/anthropic-404-model.yaml": (None, (0, 0, 0, 0), "does not offer this model (404): model: claude-sonet-4-5"),
    "local/llama-messages-overflow.txt": (None, (0, 0, 0, 0), OVERFLOW),
    "local/llama-messages-schema.txt": (PARIS, (37, 36, 20, 0), CUT),
    "local/llama-messages-stream.txt": (PARIS, (37, 36, 20, 0), CUT),
    "local/ollama-messages-schema.txt": (PARIS, (16, 0, 20, 0), CUT),
    "local/ollama-messages-stream.txt": (PARIS, (16, 0, 20, 0), CUT),
}
NATIVE = {
    "local/ollama-overflow-notruncate.txt": (None, (0, 0, 0, 0), OVERFLOW),
    "local/ollama-overflow-silent.txt": (None, (256, 0, 1, 0), "the reply is empty"),
}


def recorded(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".yaml":
        response = yaml.safe_load(text)["interactions"][0]["response"]
        if "parsed_body" in response:
            return Raw(json.dumps(response["parsed_body"]), response["status"]["code"], JSON)
        return Raw(response["body"]["string"], response["status"]["code"])
    if path.suffix == ".json":
        return Raw(text, 400 if "error" in json.loads(text) else 200, JSON)
    if path.name.endswith(".chunks.txt"):
        return Raw("".join(f"data: {line}\n\n" for line in [*text.splitlines(), "[DONE]"]))
    head, _, body = text.partition("\nHTTP ")[2].partition("\n\n")
    status, _, content_type = head.partition(" ")
    return Raw(body + "\n", int(status), content_type or JSON)


@pytest.mark.parametrize(
    ("model", "expected"),
    [("kimi", CHAT), ("kimi", OLLAMA_CHAT), ("sonnet", MESSAGES), ("ollama:smol", NATIVE)],
    ids=["chat", "ollama-chat", "messages", "ollama"],
)
def test_real_replies_give_the_right_text_usage_or_error(council, provider, shared, model, expected):
    council.provision("moonshot", "anthropic")
    council.env["COUNCIL_OLLAMA_BASE_URL"] = provider.url
    roles = {name: f"seat-{number}" for number, name in enumerate(expected)}
    for name, role in roles.items():
        provider.on(recorded(shared / "recordings" / name), role=role)
    members = ["builder", "operator", *roles.values()]
    seating = ",".join(f"{role}={model}" for role in members)
    record = council.direct("--mode", "panel", "--members", ",".join(members), "--assign", seating, "--json").json

    said = {speech["role"]: speech["prose"] for speech in record["rounds"][0]["speeches"]}
    for name, (text, tokens, trouble) in expected.items():
        role = roles[name]
        assert said[role].startswith(text) if text else role not in said, name
        charge = next(charge for charge in record["bill"] if charge["role"] == role)
        counted = tuple(charge["usage"][kind] for kind in ("input", "cached", "output", "reasoning"))
        assert tokens in (counted, None), name
        # None of these replies was asked for a ballot.
        lines = [line for line in record["degraded"] if line.startswith(f"{role} (") and "ballot" not in line]
        assert trouble in " ".join(lines) if trouble else not lines, name
        if "xai" in name:
            assert (charge["basis"], charge["cost_usd"]) == ("reported", 0.000147)


def test_every_recording_is_replayed(shared):
    folder = shared / "recordings"
    files = {path.relative_to(folder).as_posix() for path in folder.glob("*/*-*") if not path.name.startswith("codex-")}
    assert files == {*CHAT, *OLLAMA_CHAT, *MESSAGES, *NATIVE}
