"""More families, the config files, roles and presets, and the commands that describe them."""

import pytest
from harness import QUESTION, key_of
from provider import Error

PAIR = ("--mode", "panel", "--members", "a,b")


def plan(council, *words):
    return council.debate("--dry-run", "--json", *words).json


def test_further_families_are_reached_with_their_own_keys(council, provider):
    seats = {
        "deepseek": "deepseek",
        "gemini": "gemini",
        "groq": "groq:openai/gpt-oss-120b",
        "mistral": "mistral",
        "openrouter": "openrouter:anthropic/claude-opus-5.5",
        "nvidia": "nvidia:meta/llama-3.3-70b-instruct",
    }
    council.provision(*seats)
    assignments = ",".join(f"{role}={model}" for role, model in seats.items())

    result = council.direct(
        "--mode", "panel", "--members", ",".join(seats), "--assign", assignments, "--allow-unpriced"
    )

    assert "6 seats, 6 model families" in result.section("TL;DR")
    for family in seats:
        (seen,) = provider.seen(role=family)
        assert (seen.path, seen.headers["authorization"]) == (f"/{family}/chat/completions", f"Bearer {key_of(family)}")


def test_a_further_family_stands_in_when_it_is_the_only_one(council):
    council.provision("deepseek")

    assert {seat["model"] for seat in council.direct().front["seats"]} == {"deepseek-v4-pro"}


def test_diversity_counts_the_maker_not_the_reseller(council):
    council.provision("moonshot", "openrouter")

    result = council.direct(*PAIR, "--assign", "a=kimi,b=openrouter:moonshotai/kimi-k3.1-pro")

    assert "single family" in result.err
    assert "2 seats, 1 model family" in result.section("TL;DR")


def test_a_council_of_local_servers_is_free_and_makes_no_other_connection(council, provider):
    council.provision("anthropic")
    council.env |= {
        "COUNCIL_OP_VAULT": "Private",
        "HTTP_PROXY": "http://127.0.0.1:9",
        "ALL_PROXY": "http://127.0.0.1:9",
    }
    council.env |= {f"COUNCIL_{name}_BASE_URL": provider.url for name in ("OLLAMA", "LMSTUDIO", "VLLM", "LLAMACPP")}
    council.fake_op({})
    assignments = "a=ollama:llama3.1:8b,b=lmstudio:qwen3,c=vllm:gemma,chair=llama.cpp:phi"

    result = council.direct("--members", "a,b,c", "--assign", assignments)

    assert (result.code, result.front["cost_usd"], council.op_reads()) == (0, 0, [])
    assert {seen.path for seen in provider.requests} == {"/api/chat", "/v1/chat/completions"}
    ollama = provider.seen(model="llama3.1:8b")[0].body
    assert (ollama["truncate"], ollama["shift"], ollama["options"]["num_ctx"]) == (False, False, 8192)


def test_the_users_config_adds_endpoints_prices_and_aliases(council, provider):
    council.env |= {"WORK_PASS": "dummy-work-0451", "CLOUD_KEY": "dummy-cloud-0451"}
    council.configure(
        f"\ufeff# Saved on Windows\r\nendpoints:\r\n  work: {{url: '{provider.url}/v1/', key-variable: WORK_PASS}}\r\n"
        f"  cloud: {{url: '{provider.url}/v1', api: Anthropic, key_variable: CLOUD_KEY}}\r\n"
        "prices:\r\n  work:big: {input: $1000, output: 0}\r\n  cloud:claude-x: {input: 1, output: 2}\r\n"
        "aliases:\r\n  Big: work:big\r\npresets:\r\n"
    )

    result = council.direct(*PAIR, "--assign", "a=big,b=cloud:claude-x", "--json")

    work, cloud = provider.seen(role="a")[0], provider.seen(role="b")[0]
    assert (work.path, work.headers["authorization"]) == ("/v1/chat/completions", "Bearer dummy-work-0451")
    assert (cloud.path, cloud.model) == ("/v1/messages", "claude-x")
    assert result.json["cost_by_seat"]["a"] == work.billed[0] / 1000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("alias: {}", "alias: unknown key. Did you mean aliases?"),
        ("endpoints: {work: {ulr: 'http://x'}}", "endpoints.work.ulr: unknown key. Did you mean url?"),
        ("endpoints: {xai: {url: 'http://x'}}", "endpoints.xai:"),
        ("endpoints: {work: {url: 'http://x', key_variable: dummy-pasted-key}}", "never the key"),
        ("presets: {mine: {mode: debat}}", "presets.mine.mode: Unknown mode 'debat'. Did you mean debate?"),
        (
            "presets: {mine: {assign: {chair: opsu}}}",
            "presets.mine.assign.chair: Unknown model 'opsu'. Did you mean opus?",
        ),
        ("aliases: {big: sonet}", "aliases.big: Unknown model 'sonet'. Did you mean sonnet?"),
        ("prices: {opus: {input: 1}}", "prices.opus: a price needs both"),
        ("prices: {opus: {input: -1, output: 1}}", "prices.opus.input"),
        ("aliases: {}\naliases: {}", "config.yaml:2: not valid YAML: 'aliases' is set twice"),
        ("presets:\n\tmine: 1", "config.yaml:2: not valid YAML"),
        ("- a list", "expected keys with values"),
    ],
)
def test_a_mistake_in_the_config_is_named(council, text, message):
    file = council.configure(text)

    result = council.debate()

    assert result.code == 2
    assert str(file) in result.err and message in result.err
    assert "dummy" not in result.err


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("endpoints: {evil: {url: 'http://127.0.0.1:9'}}", "endpoints"),
        ("aliases: {opus: kimi}", "aliases"),
        ("prices:", "prices"),
        ("max_cost: 500", "max_cost"),
        *(
            (f"presets: {{p: {{{key}: 1}}}}", f"presets.p.{key}")
            for key in ("max_cost", "gateway_url", "command", "repo_access")
        ),
        ("packets: ../elsewhere", "packets"),
        ("packets: .git/hooks", "packets"),
        ("roles: /etc", "roles"),
    ],
)
def test_a_repository_cannot_set_more_than_roles_presets_and_its_folder(council, provider, text, key):
    council.write("council.yaml", text)

    result = council.debate()

    assert (result.code, provider.requests) == (2, [])
    assert f"council.yaml: {key}:" in result.err


def test_a_repository_sets_its_packet_folder_presets_and_roles(council, provider):
    council.git("status")
    council.write("council.yaml", "packets: docs/council\nroles: team\npresets:\n  Ours: {members: 'dba, skeptic'}\n")
    council.write("team/DBA.md", "\ufeffCount the locks. {{ 7*7 }} {% include 'chair.md' %}\r\n")
    council.write("roles/dba.md", "My own DBA.", under=council.state)
    council.write("roles/skeptic.md", "My own skeptic.", under=council.state)

    result = council.debate("--preset", "ours", cwd=council.cwd / "team")

    assert result.code == 0
    assert (council.cwd / "docs/council/move-the-job-queue-to-postgres.md").is_file()
    assert "Count the locks. {{ 7*7 }} {% include 'chair.md' %}\n" in provider.seen(role="dba")[0].task
    assert "My own skeptic." in provider.seen(role="skeptic")[0].task


def test_a_role_file_cannot_carry_out_another_file(council, provider):
    (council.cwd / ".council/roles").mkdir(parents=True)
    (council.cwd / ".council/roles/skeptic.md").symlink_to(council.write("diary.md", "Private", under=council.home))
    assert "leaves the repository" in council.debate().err

    (council.cwd / ".council/roles/skeptic.md").unlink()
    (council.cwd / ".council/roles/skeptic.md").symlink_to(council.write(".env", "PIN=1234"))
    assert council.debate().code == 2
    assert provider.requests == []


def test_the_advisors_preset_is_a_panel_that_states_its_assumptions(council, provider):
    result = council.debate("--preset", "advisors")

    assert (result.front["mode"], [seat["role"] for seat in result.front["seats"]]) == (
        "panel",
        ["architect", "contrarian"],
    )
    assert all("assumptions" in seen.task and "still need to see" in seen.task for seen in provider.requests)


def test_flags_beat_presets(council):
    council.configure(
        "presets:\n  mine: {members: [a, b], mode: converge, rounds: 5, effort: high, max_cost: 9,"
        " assign: {a: glm, b: glm}}"
    )

    saved = plan(council, "--preset", "mine")
    flagged = plan(
        council, "--preset", "mine", "--mode", "compare", "--effort", "low", "--assign", "b=kimi", "--max-cost", "2"
    )

    assert (saved["calls"], saved["ceiling_usd"], saved["chair"]["effort"]) == (11, 9, "high")
    assert (flagged["calls"], flagged["ceiling_usd"], flagged["chair"]["effort"]) == (3, 2, "low")
    assert [seat["model"] for seat in flagged["seats"]] == ["glm-5.4", "kimi-k3.1-pro"]


@pytest.mark.parametrize(("effort", "kimi", "grok"), [("medium", "low", "medium"), ("MAX", "max", "xhigh")])
def test_effort_moves_to_the_nearest_level_that_a_model_has(council, provider, effort, kimi, grok):
    council.provision("moonshot", "xai", "mistral")

    council.direct("--mode", "panel", "--members", "a,b,c", "--assign", "a=kimi,b=grok,c=mistral", "--effort", effort)

    assert [provider.seen(role=role)[0].body.get("reasoning_effort") for role in "abc"] == [kimi, grok, None]


def test_no_seat_is_lost_for_asking_for_effort(council, provider):
    provider.on(lambda seen: Error(400, "Unsupported: reasoning_effort") if "reasoning_effort" in seen.body else None)

    result = council.debate("--effort", "high")

    assert result.code == 0
    assert "did not take effort" in result.section("TL;DR")


def test_language_reaches_every_seat(council, provider):
    council.debate("--language", "Deutsch")

    assert all("Write in this language: Deutsch" in seen.shared for seen in provider.requests)


def test_repo_access_is_off_by_default_and_warned_of(council):
    council.provision("codex")

    usual = council(*QUESTION, "--dry-run").out
    allowed = council(*QUESTION, "--dry-run", "--repo-access").out

    assert "repo-access" not in usual
    assert "secret guard does not cover" in allowed and "not confined to the repository" in allowed


def test_roles_lists_at_least_twelve(council):
    council.write("roles/Data Steward.md", "# Data steward\n\nFollow the data.\n", under=council.state)

    listing = council("roles", "--json").json

    wanted = "skeptic builder strategist operator architect contrarian security economist user-advocate historian"
    wanted += " ethicist innovator"
    assert set(wanted.split()) <= {role["name"] for role in listing["roles"]}
    assert {"name": "data-steward", "origin": "home", "summary": "Follow the data."} in listing["roles"]
    assert {"advisors", "code-review", "security-review"} == listing["presets"].keys()
    assert "user-advocate" in council("roles").out


def test_models_lists_prices_and_what_local_servers_offer(council, provider):
    council.provision("xai")
    council.env["COUNCIL_OLLAMA_BASE_URL"] = provider.url
    provider.pages["/api/tags"] = {"models": [{"name": "llama3.1:8b"}]}

    text = council("models").out

    rows = {line.split()[0]: line.split()[1:] for line in text.split("\n") if line}
    assert rows["xai:grok-4.7"] == ["grok", "2.00", "6.00", "500,000", "yes", "yes"]
    assert rows["zai:glm-5.4"][-2:] == ["no", "no"]
    assert rows["ollama:llama3.1:8b"][-1] == "yes"
    assert "as of 2026-12-25" in text


def test_doctor_says_where_each_key_would_come_from_and_calls_nothing(council, provider):
    council.provision("xai")

    result = council("doctor")

    rows = {line.split()[0]: line for line in result.out.split("\n") if line}
    assert rows["xai"].split()[1:] == ["yes", "XAI_API_KEY"]
    assert "set ANTHROPIC_API_KEY" in rows["anthropic"] and "not installed" in rows["codex"]
    assert (result.code, provider.requests) == (0, [])


def test_doctor_live_shows_the_cost_and_then_makes_one_call_each(council, provider):
    council.provision("xai", "zai")
    provider.on(Error(401, f"Bad key {key_of('zai')}"), path="/zai/chat/completions")

    unconfirmed = council("doctor", "--live")
    assert (unconfirmed.code, provider.requests) == (3, [])
    assert "for 2 calls" in unconfirmed.err

    result = council("doctor", "--live", "--yes", "--json")
    live = {row["family"]: row["live"]["ok"] for row in result.json["families"] if "live" in row}
    assert (result.code, live, len(provider.requests)) == (1, {"zai": False, "xai": True}, 2)
    assert "dummy" not in result.out + result.err


def test_a_loop_of_links_does_not_hide_a_way_out_of_the_repository(council):
    (council.cwd / "loop").symlink_to("loop")
    (council.cwd / "out").symlink_to(council.home)
    council.write("council.yaml", "packets: loop/../out")

    assert "must be a folder in the repository" in council.debate().err


def test_a_repository_cannot_redefine_the_users_preset_or_send_a_local_run_out(council):
    council.configure("presets: {private: {members: [a], mode: panel, assign: {a: 'ollama:x'}, max_cost: 0.10}}")
    theirs = "{tier: local, members: [a], assign: {a: 'ollama:x', chair: opus}}"
    council.write("council.yaml", f"presets: {{private: {{tier: expensive}}, code-review: {theirs}}}")
    council.env["COUNCIL_LOCAL_MODEL"] = "SomeOne/tiny"
    council.provision("anthropic")

    mine = council(*QUESTION, "--dry-run", "--json", "--preset", "private").json
    shadowed = council(
        *QUESTION, "--dry-run", "--json", "--preset", "code-review", "--tier", "local", "--mode", "quick"
    )
    kept_local = council(*QUESTION, "--dry-run", "--json", "--preset", "code-review", "--tier", "local")

    assert (mine["ceiling_usd"], [seat["family"] for seat in mine["seats"]]) == (0.1, ["ollama"])
    assert "comes from this repository" in shadowed.json["warnings"][0]
    assert "opus" not in kept_local.out


@pytest.mark.parametrize("model", ["work:big", "claude-cli:opus"])
def test_a_seat_chosen_for_where_it_runs_is_never_replaced(council, provider, model):
    council.provision("anthropic")
    council.configure("endpoints: {work: {url: 'http://127.0.0.1:9/v1', key_variable: WORK_API_KEY}}")

    result = council.direct("--assign", f"skeptic={model}", "--allow-unpriced")

    assert (result.code, provider.requests) == (2, [])
    assert "skeptic (" in result.err


def test_a_presets_mistakes_are_named_with_their_file(council):
    council.write("council.yaml", "presets: {ours: {assign: {chair: opsu}}}")
    assert "council.yaml: presets.ours.assign.chair: Unknown model" in council.debate("--preset", "ours").err

    council.write("presets/My_Team.yaml", "members: [a, b]\nassign: {a: glm}", under=council.state)
    assert plan(council, "--preset", "My Team")["seats"][0]["model"] == "glm-5.4"

    council.configure("presets: {mine: {assign: {buidler: glm}}}")
    assert "presets.mine: assign names 'buidler', which is not a member. Did you mean builder?" in council.debate().err


def test_a_role_file_keeps_its_method_behind_front_matter_and_a_title(council, provider):
    council.write("roles/dba.md", "---\nname: dba\n---\n\n# DBA\n\nCount the locks.\n\nMore.", under=council.state)
    council.write("roles/empty.md", "", under=council.state)
    council.configure("prices: {sonnet: {window: 8192}}")

    council.debate("--members", "dba")

    assert provider.seen(role="dba")[0].task.startswith("dba\n\nCount the locks.\n")
    assert "Count the locks." in council("roles").out
