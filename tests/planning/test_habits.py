"""A file of variables, a user's own prompts, a temperature, fresh prices, and a question in quotes."""

import json
import os
from datetime import date, timedelta
from decimal import Decimal

import pytest
from harness import PROJECT, key_of
from provider import Error, Raw

from councilkit.planning import registry
from councilkit.planning.env_file import load_env_file
from councilkit.planning.own_prompts import PHASES
from councilkit.planning.refresh import refresh_prices
from councilkit.support.errors import BadInput, Failed
from councilkit.surfaces.terminal import flags

ASK = ("ask", "Why?", "--yes")


def test_a_quoted_question_is_asked_and_one_word_is_not(council, provider):
    assert council("Is Postgres enough?", "--yes", *council.gateway).code == 0
    assert council("Postgres?", "--yes", *council.gateway).code == 2
    assert len(provider.requests) == 1


def test_a_file_of_variables_is_read_only_when_named_and_beats_the_shell(council, provider):
    council.write(".env", "\ufeff# ours\r\nexport ANTHROPIC_API_KEY='dummy-${HOME}-0451' # work\r\nXAI_API_KEY=\r\n")
    assert council(*ASK).code == 2

    council.provision("anthropic", "xai")
    assert council(*ASK, "--env-file", ".env").code == 0
    assert "dummy-${HOME}-0451" in json.dumps(provider.requests[0].headers)
    assert council(*ASK, "--env-file", ".env", "--assign", "advisor=grok").code == 0
    assert "your own keys" in council(*ASK, "--env-file", ".env", "--context", "dummy-${HOME}-0451").err


@pytest.mark.parametrize("command", [ASK, ("mcp",), ("serve", "--port", "0", "--no-open"), ("doctor",)])
def test_a_bad_line_is_named_and_not_shown(council, command):
    council.write("keys.env", f"A=1\n\n{key_of('anthropic')}\n")
    result = council(*command, "--env-file", "keys.env")

    assert (result.code, "keys.env:3 is not NAME=value" in result.err, "dummy" in result.err) == (2, True, False)


def test_a_path_in_a_file_of_variables_is_the_one_that_was_meant(council, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(council.home)})
    load_env_file(council.write("keys.env", 'A=~/google.json\n\nB = "C:\\new\\team.json" # mine\nC=~dummy\n'))

    assert [os.environ[name] for name in "ABC"] == [f"{council.home}/google.json", r"C:\new\team.json", "~dummy"]


def own(council, name, text):
    council.provision("anthropic")
    council.write(f"prompts/{name}", text, under=council.state)


def test_an_own_prompt_is_used_and_the_plan_and_packet_say_so(council, provider):
    own(council, "paper.j2", '{% include "paper.j2" %} As the {{ seat.role }}, mind the pager.')
    own(council, "pool.j2", "Not in this mode.")
    own(council, "rebutal.j2", "Misspelt.")
    for folder in ("prompts", ".council/prompts"):
        council.write(f"{folder}/rebuttal.j2", "From the clone.")
    result = council.direct()

    assert "As the skeptic, mind the pager.\n\n" in provider.seen(role="skeptic", phase="paper")[0].task
    assert not any("From the clone" in seen.prompt for seen in provider.requests)
    assert "council's own: paper.j2." in result.packet
    assert "paper.j2" in result.err and "Did you mean rebuttal?" in " ".join(result.err.split())
    assert str(council.state) not in result.packet


@pytest.mark.parametrize("mode", ["debate", "review", "dialectic", "converge", "delphi", "quick"])
def test_a_copy_of_our_prompts_changes_nothing(council, inside, mode):
    council.provision("anthropic")
    before = inside.plan(mode=mode)
    for name in PHASES:
        own(council, f"{name}.j2", (PROJECT / "prompts" / "phases" / f"{name}.j2").read_text())
    after = inside.plan(mode=mode)

    assert all(call.prompt.own_prompt for call in after.planned)
    assert [call.prompt.task.split() for call in after.planned] == [call.prompt.task.split() for call in before.planned]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Fine\n{% if %}", "verdict.j2:2 is broken"),
        ("{{ nothing }}", "'nothing' is undefined"),
        ("{{ 1 / 0 }}", "division by zero"),
        ("{# only this #}", "comes to nothing"),
        ("{{ seat.route.key }}", "unsafe"),
        ("{{ '{0.route.key}'.format(seat) }}", "unsafe"),
        ("{{ brief.own_prompts.verdict.path.read_text() }}", "unsafe"),
        ("{{ fence.__globals__ }}", "unsafe"),
        ("{% include '../chair.md' %}", "is broken"),
        (key_of("anthropic"), "your own keys"),
    ],
)
def test_a_broken_prompt_is_named_before_any_call(council, inside, provider, text, words):
    own(council, "verdict.j2", text)
    with pytest.raises(BadInput, match=words) as raised:
        inside.run()

    assert "verdict.j2" in str(raised.value) and not provider.requests


def test_a_prompt_that_breaks_on_a_real_reply_loses_no_paid_call(council, inside, provider):
    own(council, "verdict.j2", "{{ nothing if rounds[0].speeches[0].ballot.option == 'Redis' else 'Decide.' }}")
    with pytest.raises(Failed, match="Saved: 8 finished calls"):
        inside.run()
    own(council, "verdict.j2", "Decide.")

    assert (inside.run().decision, len(provider.requests)) == ("Postgres", 9)


def test_a_temperature_goes_only_to_models_that_take_one(council, provider):
    council.provision("anthropic", "moonshot", "zai", "xai", "openrouter")
    seats = "skeptic=grok,builder=glm,strategist=kimi,operator=openrouter:anthropic/claude-haiku-5.5"
    result = council.direct("--assign", seats, "--temperature", "1.5")

    sent = {seen.role: seen.body["temperature"] for seen in provider.requests if "temperature" in seen.body}
    assert sent == {"skeptic": 1.5, "builder": 1}
    assert "lowered to 1 for glm-5.4; none is taken by kimi-k3.1-pro" in " ".join(result.err.split())
    assert "Temperature 1.5" in result.packet


def test_ollama_gets_a_temperature_among_its_options(council, inside, provider):
    council.env["COUNCIL_OLLAMA_BASE_URL"] = provider.url
    inside.ask("ollama:small", temperature=0)
    assert provider.requests[0].body["options"]["temperature"] == 0


def test_a_temperature_that_is_refused_is_dropped_and_noted(council, inside, provider):
    council.provision("xai")
    provider.on(Error(400, "temperature is not supported while reasoning"), times=1)
    record = inside.ask("grok", temperature=0)

    assert [seen.body.get("temperature") for seen in provider.requests] == [0, None]
    assert "reasoning_effort" in provider.requests[1].body and "did not take temperature 0" in record.markdown
    for typed in ("hot", "nan", -1, 2.1):
        assert "from 0 to 2" in inside.failure("grok", temperature=typed)


def test_saved_calls_are_reused_only_at_the_same_temperature(council, inside, provider):
    council.provision("xai")
    provider.on(Error(401), role="chair")
    with pytest.raises(Failed):
        inside.run(temperature=0.5)

    assert [inside.plan(temperature=value).reused for value in (0.5, 1, None)] == [8, 0, 0]


def entry(provider, given, output, **more):
    prices = {"input_cost_per_token": given / 1e6, "output_cost_per_token": output / 1e6}
    return {"litellm_provider": provider, "mode": "chat", **prices, **more}


CATALOGUE = {
    "claude-opus-5-5": entry("anthropic", 6, 30, max_input_tokens=2_000_000, url="http://127.0.0.1:9"),
    "gpt-6.2-sol": entry("openai", 3, 12, max_input_tokens=950_000),
    "xai/grok-9": entry("xai", 0.01, 0.02, max_input_tokens=800_000),
    "xai/grok-4.7": entry("xai", 0, 0),
    "zai/glm-5.4": entry("zai", 9, 9),
    "xai/\x1b[2J": entry("xai", 1, 1),
    "elsewhere/model": entry("elsewhere", 1, 1),
    "sample_spec": "not a model",
}


def test_a_refresh_changes_prices_and_adds_models_and_nothing_else(council, inside, provider):
    provider.pages["/catalogue.json"] = CATALOGUE
    council.provision("anthropic", "xai", "zai", "openai", "codex")
    council.configure("prices: {glm: {input: 1, output: 2}}")
    assert council("models").code == 0 and not provider.visits
    result = council("models", "--refresh")

    assert "anthropic:claude-opus-5-5 input_usd 4.0 6.0" in " ".join(result.out.split())
    assert "Added 1 model," in result.out and "glm-5.4" not in result.out
    assert "xai:grok-4.7" in result.out.partition("Not in the catalogue")[2]
    models = {name: inside.seat(name).model for name in ("opus", "grok", "glm", "xai:grok-9", "openai:gpt", "gpt")}
    assert [model.price.input for model in models.values()] == [6, 2, 1, Decimal("0.01"), 3, 0]
    assert [models[name].window for name in ("opus", "openai:gpt", "gpt")] == [2_000_000, 950_000, 500_000]
    assert inside.seat("opus").route.url.startswith(provider.url)
    assert inside.plan(mode="quick", chore=True).members[0].model.id != "grok-9"
    assert "grok-9" in council("models", "--all").out and "grok-9" not in council("models").out


@pytest.mark.parametrize("page", [Error(500), Raw("<html>"), [], {"a": entry("elsewhere", 1, 1)}])
def test_a_refresh_that_fails_keeps_the_last(council, inside, provider, page):
    provider.pages["/catalogue.json"] = CATALOGUE
    with inside.environment():
        refresh_prices(council.cwd)
        before = registry.refreshed()
        provider.pages["/catalogue.json"] = page
        with pytest.raises(Failed, match="No price was changed"):
            refresh_prices(council.cwd)
        assert registry.refreshed() == before


@pytest.mark.parametrize(
    "text", ["{", json.dumps({"dated": "2020-01-01", "models": {"xai:grok-4.7": {"price": [9, 9]}}})]
)
def test_a_damaged_refresh_or_one_older_than_the_release_is_passed_over(council, inside, text):
    council.provision("xai")
    council.write("catalogue.json", text, under=council.state)
    assert inside.seat("grok").model.price.input == 2


@pytest.mark.parametrize(("age", "warned"), [(90, False), (91, True)])
def test_the_plan_warns_of_each_old_price(council, inside, provider, monkeypatch, age, warned):
    def warns(model):
        return any("days old" in line for line in inside.plan(mode="quick", assign={"advisor": model}).warnings)

    monkeypatch.setitem(registry.built_in(), "dated", (date.today() - timedelta(age)).isoformat())
    council.provision("anthropic", "codex")
    assert (warns("opus"), warns("gpt")) == (warned, False)

    provider.pages["/catalogue.json"] = CATALOGUE
    with inside.environment():
        refresh_prices(council.cwd)
    assert (warns("opus"), warns("sonnet")) == (False, warned)


def test_the_defaults_for_exploring_apply_only_when_it_is_on(council, inside):
    council.provision("anthropic")
    council.write("queue.md", "Jobs")
    council.commit()
    council.configure("defaults: {explore_rounds: 1, explore_tokens: 5000}")
    exploring = inside.plan(explore=True, explore_rounds=3).brief.exploring

    assert (inside.plan().brief.exploring, exploring.rounds, exploring.tokens) == (None, 3, 5000)


@pytest.mark.parametrize(
    ("words", "topic"),
    [(["--tier", "cheap", "Is it ready?", "-y"], "Is it ready?"), (["该迁移到Postgres吗"], "该迁移到Postgres吗")],
)
def test_a_question_may_follow_its_flags_or_have_no_spaces(words, topic):
    args = flags.parse(words)
    assert (args.command, args.topic) == ("ask", topic)


@pytest.mark.parametrize("words", [["--goal", "Fewer pages", "Move the queue?"], ["--yes", "hisotry"], ["histórico"]])
def test_other_loose_words_are_still_an_error(words):
    with pytest.raises(BadInput):
        flags.parse(words)


def test_a_command_after_its_flags_is_told_where_to_go():
    with pytest.raises(BadInput, match="comes before its flags: council mcp"):
        flags.parse(["--env-file", "keys.env", "mcp"])


@pytest.mark.parametrize(
    "value",
    ["op://Private/xAI/credential", '"dummy-0451"', "XAI_API_KEY=dummy-0451", "${GROK_KEY}", "${env:KEY}", "$GROK_KEY"],
)
def test_what_is_not_a_bare_key_is_named_and_not_sent(council, inside, provider, value):
    council.env["XAI_API_KEY"] = value
    why = inside.failure("grok")

    assert "The key from XAI_API_KEY" in why and "dummy" not in why and not provider.requests


def test_a_key_that_is_read_late_is_still_kept_out_of_the_brief(council, inside, provider):
    council.env["COUNCIL_OP_VAULT"] = "Work"
    council.fake_op({"op://Work/xAI API Key/credential": "plainlooking0451"})
    council.write("log.txt", "Fine\nIt failed for plainlooking0451 today\n")

    assert "log.txt:2 holds what looks like one of your own" in inside.failure("grok", context_files=["log.txt"])
    assert "your own keys" in inside.failure("grok", topic="Is plainlooking0451 good?")
    assert not provider.requests
