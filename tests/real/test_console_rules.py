"""The console shows a decision's rules and a run's experiments. In Chromium, with the real sandbox."""

import re

import pytest
import test_console
import test_experiments
from playwright.sync_api import expect
from provider import verdict
from test_console import PACKET, compose, press, sign, visit
from test_experiments import EMPTY, finding, probe, seats_ask
from test_web_api import SLUG, serving

browser, page, console = test_console.browser, test_console.page, test_console.console
project = test_experiments.project

TAG = "<img src=x onerror=window.hacked=1>"
RULES = PACKET.replace(".md", ".rules.yaml")
OPTIONS = ("--mode", "compare", "--option", "Postgres", "--option", "Redis", "--scope", "src/**")
PROPOSAL = {
    "directives": [f"Enqueue only through `queue.enqueue()`, never with --mode or {TAG}"],
    "rules": [
        {
            "id": "no-redis",
            "message": f"Jobs go through Postgres. {TAG}",
            "forbid": r"^\s*(import|from) redis\b",
            "examples": {"bad": ["import redis"], "good": ["import psycopg"]},
        },
        {"id": "migrate", "message": "Add a migration.", "together_with": ["migrations/**"], "level": "warning"},
    ],
}
TRIPWIRES = f"""\
tripwires:
- {{id: workers, count: 'class \\w+Worker', above: 1, action: 'Reopen it with --mode {TAG}'}}
- {{id: slow, metric: p99_ms, above: 50, action: Roll back.}}
"""
both_screens = pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 380)])


@pytest.fixture
def check(page, tools, scheme, width):
    """Holds the page to axe and to its width, and sees that no markup in it came alive."""

    def look():
        expect(page.locator("main")).to_have_css("opacity", "1")
        page.evaluate(f"() => {{ if (!window.axe) {{ {axe} }} }}")
        found = page.evaluate("axe.run({preload: false})")["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert [(one["id"], [node["html"] for node in one["nodes"]]) for one in serious] == []
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator(":is(main, dialog) img").count() == 0 and page.evaluate("window.hacked") is None

    axe = (tools / "npm/node_modules/axe-core/axe.min.js").read_text()
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    page.set_viewport_size({"width": width, "height": 800})
    return look


@pytest.fixture
def proposed(council, provider):
    council.write("src/jobs.py", "import redis\nclass MailWorker: ...\n")
    council.write("src/cache.py", f"import redis  # council: allow no-redis -- not a queue {TAG}\n")
    council.write("src/locks.py", "import redis  # council: allow no-redis\n")
    council.commit()
    provider.on(verdict(**PROPOSAL), role="chair")
    council.debate(*OPTIONS)


@both_screens
def test_rules_are_shown_before_accepting_and_then_with_their_debt(console, page, council, proposed, check):
    server = console()
    visit(page, server, f"packet/{SLUG}")
    expect(page.locator(".rules")).to_contain_text("In force once it is accepted")
    press(page, "Accept")
    dialog = page.get_by_role("dialog")
    for shown in (f"never with --mode or {TAG}", f"Postgres. {TAG}", "It would start with debt: 2 places"):
        expect(dialog.get_by_text(shown)).to_be_visible()
    check()
    sign(page, "Accept")
    expect(page.locator(".rules")).to_contain_text(f"In force: {RULES}")
    expect(page.locator(".notice")).to_have_count(0)

    council.write(RULES, (council.cwd / RULES).read_text() + TRIPWIRES)
    visit(page, server, "decisions")
    expect(page.locator(".entry")).to_contain_text("Debt in 2 places · 1 tripwire unwatched")
    expect(page.locator(".look")).to_have_count(0)
    council.write("src/more.py", "class BillWorker: ...\n")
    page.reload()
    expect(page.locator(".look")).to_contain_text("workers has fired: the count of lines that match class")
    check()
    page.locator(".look a").click()
    expect(page.locator(".notice")).to_contain_text(re.compile(f"--mode {TAG}.*skeptic voted Redis.To hold a new"))
    page.get_by_text("Debt: 2 places").click()
    expect(page.locator(".rules .plain li")).to_have_text(["src/jobs.py:1", "src/locks.py:1"])
    rows = page.locator(".rules .entries > li")
    expect(rows.filter(has_text="src/cache.py:1")).to_contain_text(f"not a queue {TAG}")
    expect(rows.filter(has_text="no reason")).to_contain_text("src/locks.py:1")
    expect(rows.filter(has_text="workers")).to_contain_text(re.compile("Fired.*above 1. Today: 2."))
    expect(rows.filter(has_text="p99_ms")).to_contain_text("Unwatched")
    check()


def test_the_chairs_rules_go_with_its_option(console, page, proposed):
    visit(page, console(), f"packet/{SLUG}")
    press(page, "Accept")
    page.get_by_role("radio", name="Redis").check()
    expect(page.get_by_role("dialog").get_by_text("do not hold for another option")).to_be_visible()
    expect(page.get_by_role("dialog").get_by_text("Jobs go through Postgres")).to_be_hidden()
    sign(page, "Accept")
    expect(page.locator(".rules")).to_contain_text(re.compile("Not in force.*proposed these rules for Postgres"))


def test_rules_that_were_edited_after_the_dialog_opened_are_not_accepted(console, page, council, proposed):
    visit(page, console(), f"packet/{SLUG}")
    press(page, "Accept")
    council.write(RULES, "rules:\n- {id: odd, message: No., forbid: '(?=x)'}\n")
    sign(page, "Accept")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was written")
    expect(page.locator(".decision .badge")).to_have_text("Proposed")
    expect(page.locator(".rules")).to_contain_text(re.compile(r"Not in force.*rules\.yaml:2: .*no look-around"))


def test_an_adrs_rules_are_on_its_page(console, page, council):
    council.write("docs/adr/0001-queue.md", "# 1. Use Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\nYes.\n")
    council.write("docs/adr/0001-queue.rules.yaml", "rules:\n- {id: none, message: No., forbid_files: ['*.rdb']}\n")
    for number in range(101):
        council.write(f"{number}.rdb", "")
    council.commit()
    visit(page, console(), "decisions")
    press(page, "Debt in 101 places")
    page.get_by_text("Debt: 101 places").click()
    expect(page.locator(".rules .plain li")).to_have_count(100)
    expect(page.locator(".rules")).to_contain_text("And 1 more")


@both_screens
def test_each_experiment_is_shown_live_and_in_the_result(console, page, project, provider, check, width):
    loud = probe(f"print({TAG!r}, 'x' * 200)\n{EMPTY}", f"an empty batch raises {TAG}")
    renamed = probe("from jobs.batch import helper\n", "the helper is gone")
    seats_ask(provider, [loud, renamed], findings=[finding("E2", line=5), finding("E1")])
    console("--allow-experiments")
    compose(page, "What does this change break?")
    page.get_by_role("radio", name="quick").check()
    page.locator("[name=experiments]").check()
    page.get_by_text("More choices").click()
    page.locator("[name=git_ref]").fill("HEAD~1")
    check()
    press(page, "See the plan")
    expect(page.locator(".card", has_text="What leaves this machine")).to_contain_text("output of commands")
    expect(page.locator(".notice")).to_contain_text("commands that the seats write will run on this machine")
    check()
    press(page, "Convene")
    expect(page.get_by_role("link", name="Read the result")).to_be_visible()
    for is_live in (True, False):
        expect(page.locator(".experiment .badge")).to_have_text(["Reproduces a fault", "Ruled out"])
        before, after = page.locator(".experiment").first.locator(".sides > div").all()
        expect(before).to_contain_text(f"Before: passes{TAG}")
        expect(after).to_contain_text(re.compile(r"After: fails \(exit 1\).*ZeroDivisionError", re.DOTALL))
        assert (before.bounding_box()["y"] == after.bounding_box()["y"]) == (width > 400)
        page.locator(".experiment summary").first.click()
        expect(page.get_by_role("group", name="E1: probe.py")).to_contain_text("assert mean([]) == 0")
        check()
        if is_live:
            expect(page.locator(".speech").first).to_contain_text(f"raises {TAG}")
            expect(page.locator(".notice").first).to_contain_text("1 of 2 reproduced.lib/jobs/batch.py:2, by E1")
            press(page, "Read the result")
            expect(page.locator(".findings tbody tr")).to_contain_text(["Reproduced by E1", "Not reproduced"])


def test_a_cancelled_experiment_says_so(console, page, project, provider):
    seats_ask(provider, [{"claim": "it hangs", "command": "sleep 50"}])
    server = console("--allow-experiments")
    visit(page, server, f"run/{server.start(mode='quick', experiments=True)}")
    expect(page.locator(".experiment .badge")).to_have_text("Running")
    press(page, "Cancel the run")
    expect(page.locator(".experiment .badge")).to_have_text("Stopped")


def test_a_person_in_a_seat_can_run_an_experiment(console, page, project):
    server = console("--allow-experiments")
    visit(page, server, f"run/{server.start(mode='quick', tier='relay', experiments=True)}")
    page.get_by_label("A command to run").fill("echo tried")
    page.get_by_label("Files to read").fill(".gitignore")
    for phase in ("exploring 2", "answer"):
        press(page, "Send as the advisor")
        expect(page.get_by_role("region", name=f"Advisor: {phase}")).to_be_visible()
    expect(page.locator(".experiment .sides")).to_have_text("Result: passestried")
    expect(page.locator(".found li")).to_have_count(1)


def test_experiments_are_on_exactly_when_their_box_is_there_and_ticked(console, page, project):
    def planned(*expected):
        press(page, "See the plan")
        sent = page.locator(".card", has_text="What leaves this machine").inner_text()
        assert tuple(word for word in ("Exploring", "Experiments") if word in sent) == expected
        press(page, "Change something")

    project.configure("defaults: {experiments: true}\n")
    server = console("--allow-experiments")
    compose(page)
    explore, experiments = page.locator("[name=explore]"), page.locator("[name=experiments]")
    expect(explore).to_be_checked()
    planned("Exploring", "Experiments")
    experiments.uncheck()
    planned("Exploring")
    experiments.check()
    explore.uncheck()
    expect(experiments).not_to_be_checked()
    planned()
    experiments.check()
    page.goto("about:blank")
    server.stop()
    with serving(project, "--port", server.base_url.port) as strict:
        page.goto(strict.address)
        expect(explore).to_be_checked()
        expect(experiments).to_have_count(0)
        planned("Exploring")
        page.goto("about:blank")  # before its server goes
