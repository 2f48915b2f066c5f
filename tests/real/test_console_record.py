"""The console says what a decision's file says, and leaves no dead end. In Chromium."""

import re

import test_console
from harness import front_matter
from playwright.sync_api import expect
from provider import ballot, verdict
from test_console import PACKET, compose, convene, press, question, sign, visit
from test_web_api import SLUG

browser, page, console = test_console.browser, test_console.page, test_console.console

OPTIONS = ("--mode", "compare", "--option", "Postgres", "--option", "Redis")


def edit(council, pattern, replacement, name=PACKET):
    text, times = re.subn(pattern, replacement, (council.cwd / name).read_text(), count=1, flags=re.MULTILINE)
    assert times == 1
    council.write(name, text)


def front(council, name=PACKET):
    return front_matter((council.cwd / name).read_text())


def test_what_a_teammate_wrote_under_the_title_is_shown_and_the_chart_marks_the_owners_option(console, page, council):
    council.debate(*OPTIONS)
    visit(page, console(), f"packet/{SLUG}")
    expect(page.locator(".lane small")).to_have_text(["council's choice"])
    expect(page.locator(".notice")).to_have_count(0)
    edit(council, r"^(# .*)$", r"\1\n\nDo not accept before **legal** has signed.")
    edit(council, r"^(Debated on .*)$", r"\1 Ask finance too.")
    page.reload()
    expect(page.locator(".notice")).to_contain_text(re.compile("before legal has signed.*Ask finance", re.DOTALL))
    press(page, "Accept")
    expect(page.get_by_role("dialog")).to_contain_text("Do not accept before legal has signed.")
    page.get_by_role("radio", name="Redis").check()
    sign(page, "Accept", note="Signed today.")
    expect(page.locator(".lane")).to_contain_text(["Redisdecided", "Postgrescouncil's choice"])
    expect(page.locator(".notice")).not_to_contain_text("Accepted by")


def test_the_advice_to_supersede_names_the_files_keys_and_works(console, page, council, provider):
    council.debate(*OPTIONS)
    council("accept", SLUG, "--by", "Test Owner")
    provider.on(verdict("Redis"), role="chair")
    council.debate(*OPTIONS, "--follow", SLUG, "--slug", "after")
    visit(page, console(), "packet/after")
    press(page, "Accept")
    sign(page, "Accept")
    advice = page.locator(".notice", has_text="Recorded").locator("code")
    expect(advice).to_have_text(["follows", "supersedes"])
    edit(council, f"^{advice.first.inner_text()}:", f"{advice.last.inner_text()}:", "council-packets/after.md")
    page.reload()
    press(page, "Accept again")
    sign(page, "Accept")
    expect(page.locator(".listing li", has_text="Supersedes").locator(".badge")).to_have_text("Superseded")
    assert council("check").code == 0


def test_a_broken_link_has_its_cause_and_remedy_on_its_page(console, page, council):
    council.debate(*OPTIONS)
    council("accept", SLUG, "--by", "Test Owner")
    edit(council, "^status:", "follows: docs/gone.md\nstatus:")
    visit(page, console(), "decisions")
    page.locator(".look a", has_text="docs/gone.md").click()
    expect(page.locator(".notice")).to_contain_text(re.compile("docs/gone.md, which is gone.*remove its line"))
    edit(council, "^follows: .*\n", "")
    page.reload()
    expect(page.locator(".decision")).to_be_visible()
    expect(page.locator(".notice")).to_have_count(0)


def test_search_stays_in_view_filters_every_list_and_reads_the_recommendation(console, page, council, provider):
    council.write("queue.md", "Peak is 40.\n")
    provider.on(verdict(recommendation="Keep it small.\n\n" * 400 + "Use advisory locks."), role="chair", times=1)
    council.debate("--mode", "compare", "--topic", "Which lock?", "--slug", "lock")
    council("accept", "lock", "--by", "Test Owner", "--option", "Zookeeper")
    council.debate("--mode", "compare", "--context-files", "queue.md")
    council("accept", SLUG, "--by", "Test Owner")
    for number in range(24):
        council.write(f"council-packets/copy-{number}.md", (council.cwd / PACKET).read_text())
    council.write("queue.md", "Peak is 400.\n")
    server = console()
    visit(page, server, "decisions")
    expect(page.locator(".look li")).to_have_count(25)
    search = page.get_by_label("Search", exact=True)
    expect(search).to_be_in_viewport()
    search.fill("copy-23")
    expect(page.locator(".look li")).to_have_count(1)
    page.get_by_role("radio", name="Proposed").check()
    expect(page.locator("main")).to_contain_text("Nothing matches")
    for route in ("decisions", "history"):
        for words in ("advisory", "zookeeper"):
            visit(page, server, f"{route}?q={words}")
            expect(search).to_have_value(words)
            expect(page.locator(".entry b")).to_have_text(["Which lock?"])


def test_a_successor_starts_from_the_criteria_the_scope_and_todays_names(console, page, council):
    council.write("queue.md", "Peak is 40.\nNights are quiet.\n")
    council.write("src/queue.py", "JOBS = 40\n")
    council.commit()
    council.debate(*OPTIONS, "--criterion", "Cost=3", "--context-files", "queue.md", "--scope", "src/**")
    council("accept", SLUG)
    council.commit()
    council.git("mv", "queue.md", "load.md")
    council.commit()
    visit(page, console(), f"packet/{SLUG}")
    press(page, "Supersede")
    expect(page.locator("[name=criteria]")).to_have_value("Cost = 3")
    expect(page.locator("[name=scope]")).to_have_value("src/**")
    expect(page.locator(".files li")).to_have_text([re.compile("load.mdFrom the repository")])
    convene(page)
    press(page, "Read the result")
    expect(page.locator("aside")).to_contain_text("If accepted, it governs src/**")
    press(page, "Accept")
    page.get_by_role("dialog").get_by_label("Governs").fill("")
    sign(page, "Accept")
    expect(page.locator(".decision .badge")).to_have_text("Accepted")
    expect(page.locator("aside")).not_to_contain_text("It governs src")
    assert "postgres" not in council("for", "src/queue.py", "load.md").out.lower()


def test_a_successor_is_given_a_range_where_its_lines_now_are(console, page, council):
    council.write("queue.md", "Peak is 40.\nNights are quiet.\nMondays are not.\n")
    council.commit()
    council.debate(*OPTIONS, "--context-files", "queue.md:2-3")
    council("accept", SLUG)
    council.write("queue.md", "# Load\nPeak is 40.\nNights are quiet.\nMondays are not.\n")
    visit(page, console(), f"new/supersede%2F{SLUG}")
    expect(page.locator(".files li")).to_contain_text(["queue.md:3-4"])


def test_what_changed_starts_at_the_last_acceptance_and_a_later_edit_is_not_recorded(console, page, council, provider):
    council.write("queue.md", "Peak is 40.\n")
    council.commit()
    council.write("queue.md", "Peak is 40.\nUncommitted at the debate.\n")
    council.debate(*OPTIONS, "--context-files", "queue.md")
    council("accept", SLUG)
    council.write("queue.md", "Peak is 400.\nUncommitted at the debate.\n")
    council.commit()
    visit(page, console(), f"packet/{SLUG}")
    expect(page.locator("ins")).to_have_text(["+Peak is 400."])
    press(page, "Accept again")
    council.write("queue.md", "Peak is 900.\nUncommitted at the debate.\n")
    sign(page, "Accept")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was written")
    expect(page.locator("ins")).to_have_text(["+Peak is 900."])
    press(page, "Accept again")
    sign(page, "Accept")
    council.write("queue.md", "Peak is 5.\nUncommitted at the debate.\n")
    page.reload()
    expect(page.locator("del, ins")).to_have_text(["-Peak is 900.", "+Peak is 5."])
    press(page, "Supersede")
    convene(page)
    press(page, "Read the result")
    assert "-Peak is 900." in provider.requests[-1].prompt and "-Peak is 40." not in provider.requests[-1].prompt


def test_continuing_gives_the_new_verdicts_date_to_revisit(console, page, council, provider):
    provider.on(verdict(revisit_in_days=30), role="chair", times=1)
    council.debate(*OPTIONS)
    first = str(front(council)["revisit"])
    provider.on(verdict(revisit_in_days=400), role="chair")
    server = console()
    visit(page, server, f"new/continue%2F{SLUG}")
    page.get_by_label("Who owns the migration?").fill("The platform team.")
    convene(page)
    press(page, "Read the result")
    second = front(council)["revisit"]
    assert str(second) > first and first not in (council.cwd / PACKET).read_text().split("## Appendix")[0]
    expect(page.locator(".about")).to_contain_text(re.compile(rf"revisit by \w+ {second.day}, {second.year}"))


def test_one_of_two_approvals_is_shown_and_its_option_is_preselected(console, page, council):
    council.write("council.yaml", "approvals: 2\n")
    council.debate(*OPTIONS)
    council("accept", SLUG, "--by", "First Owner", "--option", "Redis")
    text = (council.cwd / PACKET).read_text()
    assert "1 of 2" in text and "No person has accepted" not in text
    visit(page, console(), "decisions")
    press(page, "1 of 2 approvals")
    expect(page.locator(".decision")).to_contain_text(re.compile("1 of 2 approvals.*Redis.*First Owner"))
    expect(page.locator(".notice")).to_have_count(0)
    press(page, "Accept")
    expect(page.get_by_role("radio", name="Redis")).to_be_checked()
    sign(page, "Accept", "Second Owner")
    expect(page.locator(".decision .badge")).to_have_text("Accepted")
    expect(page.locator(".decision")).not_to_contain_text("1 of 2")


def test_a_dialectic_warns_only_when_the_chair_goes_against_the_points(console, page, provider):
    # Postgres has the most first places, and Redis the most points.
    orders = {"strategist": "PRK", "skeptic": "PRK", "operator": "RKP", "builder": "KRP", "security": "RKP"}
    orders |= {"architect": "PRK", "economist": "KRP"}
    names = {"P": "Postgres", "R": "Redis", "K": "Kafka"}
    for role, order in orders.items():
        ranking = [names[letter] for letter in order]
        provider.on(ballot(ranking[0], ranking=ranking), role=role, phase="ranking")
    server = console()
    for decision, warnings in (("Redis", 0), ("Postgres", 1)):
        provider.on(verdict(decision), role="chair", phase="verdict", times=1)
        run = server.run(mode="dialectic", members=list(orders), options=list(names.values()), slug=decision)
        visit(page, server, f"run/{run['id']}")
        expect(page.locator("main")).to_contain_text(f"Decision: {decision}")
        expect(page.locator(".notice", has_text="The chair decided against")).to_have_count(warnings)
        press(page, "Read the result")
        expect(page.locator(".decision h2")).to_have_text(decision)
        expect(page.locator(".notice", has_text="The chair decided against")).to_have_count(warnings)


def test_a_numbered_adrs_successor_has_one_number_and_a_quick_answer_is_shown_once(console, page, council):
    council.write(
        "docs/adr/0002-use-postgres.md", "# 2. Use Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\nYes.\n"
    )
    council.commit()
    visit(page, console(), "decisions")
    press(page, "Use Postgres")
    press(page, "Supersede")
    compose(page, question(page).input_value())
    page.locator("[name=options]").fill("Postgres\nRedis")
    page.get_by_role("radio", name="quick").check()
    convene(page)
    press(page, "Read the result")
    expect(page.locator(".decision h2")).to_have_text("Postgres")
    assert page.locator(".result").inner_text().count("The quick of the advisor") == 1
    press(page, "Accept")
    sign(page, "Accept")
    expect(page.locator(".decision .badge")).to_have_text("Accepted")
    assert sorted(path.name for path in council.cwd.glob("docs/adr/*")) == [
        "0002-use-postgres.md",
        "0003-use-postgres.md",
    ]


def test_an_amendment_is_made_from_the_page_and_both_stay_accepted(console, page, council):
    council.debate(*OPTIONS)
    council("accept", SLUG, "--by", "Test Owner")
    visit(page, console(), f"packet/{SLUG}")
    press(page, "Amend")
    question(page).fill("Keep the email jobs on Redis?")
    convene(page)
    press(page, "Read the result")
    press(page, "Accept")
    sign(page, "Accept")
    expect(page.locator(".decision .badge")).to_have_text("Accepted")
    page.locator(".listing li", has_text="Amends").get_by_role("link").click()
    expect(page.locator(".listing li", has_text="Amended by")).to_contain_text("Keep the email jobs")
    expect(page.locator(".decision .badge")).to_have_text("Accepted")
    expect(page.locator(".notice")).to_have_count(0)
