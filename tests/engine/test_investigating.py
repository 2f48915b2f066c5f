"""What seats are shown before they ask, who is asked again, and requests that end a paper."""

import json

import pytest
from provider import Error, ballot

LIMIT = "The vendor allows nine connections."
SEND = "def send(batch):\n    assert batch is not far_above\n" + "    step()\n" * 10 + "    return {}\n"
CALLER = "from jobs.send import send\n\n\ndef flush(rows):\n    sent = send(rows)\n    tidy()\n    return sent.total\n"


@pytest.fixture
def shop(council):
    council.write("ops/limits.md", f"# Limits\n\n{LIMIT}\n")
    council.write("jobs/send.py", SEND.format("batch") + "\n\ndef retry():\n    pass\n")
    council.write("jobs/flush.py", CALLER)
    council.write("cron/night.py", "def night():\n    retry()\n")
    council.write("legal/billing.py", "def bill():\n    send(private_rows)\n")
    council.write(".councilignore", "legal/\n")
    council.commit()
    return council


def asks(provider, role, **wanted):
    provider.on(lambda seen: json.dumps(wanted) if seen.phase == "explore" else ballot(), role=role)


def explorers(provider):
    return [seen.role for seen in provider.requests if seen.phase == "explore"]


def test_a_diff_comes_with_its_functions_and_the_callers_of_what_changed_or_went(shop, provider):
    shop.write("jobs/send.py", SEND.format("None"))
    result = shop.debate("--mode", "quick", "--git-ref", "uncommitted", "--explore")
    first = provider.requests[0].shared
    assert result.code == 0 and len(provider.requests) == 2
    assert "2|     assert batch is not far_above" in first and "return sent.total" in first
    assert "cron/night.py:1-2 in night" in first and "private_rows" not in first
    assert "their neighbours:\njobs/send.py" in first
    rows = [(row["path"], row["asked_by"]) for row in result.front["context"][1:]]
    assert rows == [(name, ["the diff"]) for name in ("jobs/send.py", "jobs/flush.py", "cron/night.py")]


@pytest.mark.parametrize(("ending", "encoding"), [("\r\n", "utf-8-sig"), ("\n", "cp1252"), ("\r\n", "utf-16")])
def test_the_function_around_a_hunk_is_found_however_its_file_was_saved(shop, provider, ending, encoding):
    for value in ("batch", "None  # a café's order"):
        shop.write("jobs/café send.py", ("# Café\n" + SEND.format(value)).replace("\n", ending).encode(encoding))
        shop.commit()
    shop.debate("--mode", "quick", "--git-ref", "HEAD~1", "--explore")
    assert "jobs/café send.py:1-14>>>" in provider.requests[0].shared


def test_no_code_is_shown_around_a_diff_that_is_not_explored_or_is_not_what_is_on_disk(shop, provider):
    shop.write("jobs/send.py", SEND.format("None"))
    shop.commit()
    shop.debate("--mode", "quick", "--git-ref", "HEAD~1")
    shop.write("jobs/send.py", SEND.format("later"))
    shop.debate("--mode", "quick", "--git-ref", "HEAD^!", "--explore")
    assert len(provider.requests) == 3 and not [seen for seen in provider.requests if "far_above" in seen.prompt]
    assert "is not shown, and a read gives other text:\njobs/send.py" in provider.requests[-1].shared


def test_a_resumed_run_keeps_what_it_was_shown_and_pays_for_one_call(shop, provider):
    shop.write("jobs/send.py", SEND.format("None"))
    provider.on(lambda seen: ballot(read=["ops/limits.md"]), role="skeptic", phase="paper")
    provider.on(Error(400), role="chair", times=1)
    assert shop.debate("--git-ref", "uncommitted", "--explore").code == 1
    paid = len(provider.requests)
    shop.write("cron/day.py", "def day():\n    send(1)\n")
    assert shop.debate("--git-ref", "uncommitted", "--explore").code == 0
    assert len(provider.requests) == paid + 1 and LIMIT in provider.requests[-1].prompt


def test_the_map_names_decisions_and_documents_by_their_titles(shop, provider):
    for number in range(30):
        shop.write(f"docs/adr/{number + 10:04}-colour.md", f"# Colour {number}\n\n## Status\n\nAccepted\n")
    shop.write("docs/adr/0001-storage.md", "# Keep the job queue in Redis\n\n## Status\n\nRejected\n")
    shop.write("notes/a/b/0042.md", "# Incident 42\n\n## Postgres ran out of locks\n")
    shop.write("notes/keys.md", "# Postgres logins\n\nghp_" + "q7Zr" * 9)
    shop.debate("--mode", "quick", "--explore")
    drawn = provider.requests[0].shared.partition("## The repository")[2]
    assert "Keep the job queue in Redis (rejected)" in drawn and "Colour" not in drawn
    assert "Incident 42 > Postgres ran out of locks" in drawn and "logins" not in drawn


def test_only_a_seat_that_asked_and_is_not_done_is_called_again(shop, provider):
    asks(provider, "skeptic", read=["ops/limits.md"])
    asks(provider, "strategist", read=["jobs/flush.py"], done=True)
    assert shop.debate("--explore").code == 0
    assert len(explorers(provider)) == 5 and explorers(provider)[-1] == "skeptic"


def test_a_key_that_is_not_known_is_told_to_its_seat_alone(shop, provider):
    replies = iter([{"open": ["ops/limits.md"]}, {"read": ["ops/limits.md"]}])
    provider.on(lambda seen: json.dumps(next(replies)), role="skeptic", phase="explore")
    assert shop.debate("--explore").code == 0
    told = [seen for seen in provider.requests if 'key "open": it is not known' in seen.prompt]
    assert (told[0].phase, {seen.role for seen in told}) == ("explore", {"skeptic"})
    assert LIMIT in provider.requests[-1].prompt


def test_a_papers_requests_are_served_before_the_rebuttals_at_no_extra_call(shop, provider):
    provider.on(lambda seen: ballot(read=["ops/limits.md", "absent.md"]), role="skeptic", phase="paper")
    assert shop.debate("--explore").code == 0
    assert [LIMIT in seen.prompt for seen in provider.requests] == [False] * 8 + [True] * 5
    assert [(seen.role, seen.phase) for seen in provider.requests if "absent.md" in seen.prompt] == [
        ("skeptic", "rebuttal")
    ]
    assert provider.requests[-1].shared.startswith(provider.requests[0].shared.rstrip())

    assert shop.debate("--fresh").code == 0
    assert len(provider.requests) == 13 + 9 and LIMIT not in provider.requests[-1].prompt


def test_continuing_with_explore_goes_after_what_the_packet_needs(shop, provider):
    provider.on(lambda seen: ballot(ready=False, needs=["the vendor's limits"]), phase="rebuttal")
    packet = shop.debate().out.strip()
    assert shop("continue", packet, "--explore", "--yes", *shop.gateway).code == 0
    seen = next(seen for seen in provider.requests if seen.phase == "explore")
    assert "the vendor's limits" in seen.task and "headings bear on it:\nops/limits.md" in seen.shared


def test_an_unfinished_run_with_a_folder_listing_stops_once_a_listed_file_is_kept_out(shop, provider):
    provider.on(lambda seen: json.dumps({"list": ["ops"]}) if seen.phase == "explore" else Error(400), role="advisor")
    words = ("--mode", "quick", "--explore")
    assert [shop.debate(*words).code for _ in range(2)] == [1, 1]
    provider.requests.clear()
    shop.write(".councilignore", "legal/\nlimits.md\n")
    result = shop.debate(*words)
    assert (result.code, "which is kept out by .councilignore" in result.err, provider.requests) == (2, True, [])


@pytest.mark.parametrize("rules", [".councilignore", "ops/.councilignore"])
def test_an_unfinished_run_does_not_send_its_map_again_under_new_ignore_rules(council, provider, rules):
    council.write("ops/merger.md", "Private.\n")
    provider.on(Error(400), role="advisor")
    words = ("--mode", "quick", "--explore")
    assert council.debate(*words).code == 1 and "ops/merger.md" in provider.requests[0].prompt
    provider.requests.clear()
    council.write(rules, "merger.md\n")
    result = council.debate(*words)
    assert (result.code, "which is kept out by .councilignore" in result.err, provider.requests) == (2, True, [])
