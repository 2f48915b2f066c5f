"""An engine that can enforce a schema writes its prose freely."""

import importlib.util
import json

from harness import PROJECT
from provider import Say


def test_only_the_ballot_is_held_to_a_schema(council, provider):
    council.env["COUNCIL_OLLAMA_BASE_URL"] = provider.url
    provider.pages |= {"/api/tags": {"models": [{"name": "small"}]}, "/api/show": {}}
    vote = json.dumps({"position": "Stay", "option": "Redis", "objection": "Vacuum", "would_change": "A test"})
    provider.on(lambda seen: Say(vote if seen.body["format"] else "Stay on {Redis}.", usage=(100, 10)))
    words = ("--mode", "quick", "--assign", "advisor=ollama:small", "--option", "Postgres", "--option", "Redis")
    record = council.direct(*words, "--json").json

    first, second = (seen.body for seen in provider.requests)
    assert first["format"] is None and second["format"]["properties"]["option"]["enum"] == ["Postgres", "Redis"]
    assert second["messages"][-2] == {"role": "assistant", "content": "Stay on {Redis}."}
    assert (record["decision"], record["recommendation"], record["calls"]) == ("Redis", "Stay on {Redis}.", 1)
    assert record["bill"][0]["usage"]["input"] == 200


def test_the_demo_falls_back_and_says_so(monkeypatch, capsys):
    def download(model):
        if "3B" in model:
            raise OSError

    spec = importlib.util.spec_from_file_location("demo", PROJECT / "examples" / "demo.py")
    spec.loader.exec_module(demo := importlib.util.module_from_spec(spec))
    monkeypatch.setattr(demo, "download", download)
    for memory, why in ((64, "could not be downloaded"), (4, "of memory")):
        monkeypatch.setattr(demo, "memory_gb", lambda memory=memory: memory)
        assert "360M" in demo.choose_model() and why in capsys.readouterr().out
