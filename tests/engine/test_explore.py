"""`--explore` and `--url`."""

import json

import pytest
from provider import ballot

TOKEN = "ghp_" + "q7Zr" * 9
LIMIT = "The vendor allows nine connections."


@pytest.fixture
def explore(council, provider):
    council.write("ops/limits.md", f"# Limits\n\n{LIMIT}\n")
    council.write("ops/deploy.sh", f"# connections\nexport T={TOKEN} # connections\n")
    council.write("legal/deal.md", "Private connections.\n")
    council.write(".councilignore", "legal/\n")
    council.write(".gitignore", "build/\n")
    council.write("build/out.txt", "Private connections.\n")
    council.write(".env", "A=Private connections\n")
    council.write("logo.bin", bytes(range(256)) + b"Private connections")
    (council.cwd / "link.md").symlink_to(council.write("diary.md", "Private connections.\n", under=council.home))
    council.commit()

    def run(*words, **wanted):
        provider.on(
            lambda seen: json.dumps(wanted) if seen.phase == "explore" else ballot(quotes=[LIMIT]),
            role="skeptic",
        )
        return council.debate("--explore", *words)

    return run


def test_a_seat_finds_a_file_and_the_packet_quotes_it(explore, provider):
    result = explore(read=["ops/limits.md"])
    assert result.code == 0 and "Exploring: any file in" in result.err
    assert result.front["quotes"] == [{"path": "ops/limits.md", "text": LIMIT}]
    assert result.front["context"][0]["asked_by"] == ["skeptic"]
    first, last = provider.requests[0], provider.requests[-1]
    assert LIMIT not in first.prompt and LIMIT in last.prompt and last.shared.startswith(first.shared.rstrip())


@pytest.mark.parametrize(("window", "example"), [(16384, False), (200000, True)])
def test_a_small_model_is_shown_no_example_path_to_copy(council, explore, provider, window, example):
    council.configure(f"prices: {{sonnet: {{window: {window}}}}}")
    explore("--assign", "skeptic=sonnet", read=["ops/limits.md"])
    prompt = provider.seen(role="skeptic")[0].prompt
    assert '- "read": files' in prompt and ("docs/queue.md" in prompt) == example


def test_a_file_that_a_seat_asks_to_list_is_read_through_the_guard(explore, provider):
    result = explore(list=["ops/limits.md", "ops/deploy.sh", "link.md"])
    assert [row["path"] for row in result.front["context"]] == ["ops/limits.md"]
    assert result.packet.count("**refused:**") == 2 and TOKEN not in provider.requests[-1].prompt


def test_what_must_stay_in_is_refused_by_name_and_the_run_goes_on(explore, council, provider):
    asked = ["../home/diary.md", str(council.home / "diary.md"), "link.md", "build/out.txt", "legal/deal.md"]
    asked += [".git/config", ".env", "logo.bin"]
    for at in range(0, len(asked), 2):
        result = explore("--fresh", read=asked[at : at + 2])
        assert result.code == 0 and result.packet.count("**refused:**") == 2
    assert explore(read=["ops/deploy.sh"], grep=["connections"], list=["legal"]).code == 0
    sent = "".join(seen.prompt for seen in provider.requests)
    assert LIMIT in sent
    assert not [word for word in ("Private connections", TOKEN, "owner@example.com") if word in sent]


def test_a_thousand_requests_are_bounded(explore, provider):
    result = explore("--explore-rounds", "1", read=[f"file-{number}.md" for number in range(1000)])
    assert (result.code, len(provider.requests)) == (0, 13) and len(result.packet) < 20_000


def test_a_debate_with_no_evidence_is_told_of_exploring_and_a_default_turns_it_on(explore, council):
    assert "--explore lets them" in council.debate("--dry-run").out
    council.configure("defaults: {explore: true}\n")
    assert "Exploring: any file" in council.debate("--dry-run").out
    assert "Exploring" not in council.debate("--dry-run", "--no-explore").out


def test_a_page_is_fetched_only_after_the_confirmation_and_recorded(council, provider):
    provider.pages["/terms"] = {"limit": LIMIT}
    address = f"{provider.url}/terms"
    council.debate("--url", address, "--dry-run")
    assert not provider.visits
    [entry] = council.debate("--url", address).front["context"]
    assert entry["path"] == address and entry["fetched"] and len(entry["sha256"]) == 64
    assert LIMIT in provider.requests[-1].prompt
