"""The run is the one that the screen shows, and nothing that a person typed is lost. In Chromium."""

import json
import re

import test_console
from playwright.sync_api import expect
from provider import Error, ballot, verdict
from test_console import PACKET, compose, convene, press, question, speaks_plainly, turn_of, visit
from test_web_api import SLUG, serving

browser, page, console = test_console.browser, test_console.page, test_console.console


def ask_anew(page):
    page.get_by_role("link", name="Ask", exact=True).click()
    expect(question(page)).to_have_value("")


def save_defaults(page, **choices):
    press(page, "Settings")
    for name, value in choices.items():
        page.locator(f"select[name={name}]").select_option(value)
    page.get_by_role("button", name="Save", exact=True).click()


def models(page):
    return page.locator(".seats select option:checked")


def test_a_new_question_starts_from_the_defaults(console, page, provider):
    console()
    compose(page)
    page.get_by_role("radio", name="quick").check()
    page.get_by_role("radio", name="cheap").check()
    convene(page)
    press(page, "Read the result")
    ask_anew(page)
    expect(page.get_by_role("radio", name="standard")).to_be_checked()
    page.get_by_role("radio", name="cheap").check()
    save_defaults(page, tier="relay")
    expect(page.locator("main")).to_contain_text("New questions start from these")
    ask_anew(page)
    expect(page.get_by_role("radio", name="relay")).to_be_checked()
    compose(page, "Buy a server?")
    convene(page)
    expect(page.locator(".bar .badge")).to_have_text("Waiting")
    assert len(provider.requests) == 1

    press(page, "Cancel the run")
    expect(page.locator(".bar .badge")).to_have_text("Cancelled")
    press(page, "History")
    expect(page.locator(".entry", has_text="Buy a server?").locator(".badge")).to_have_text("Unfinished")


def test_the_explore_box_decides_and_the_plan_lists_it(console, page, council, provider):
    council.write("src/queue.py", "JOBS = 40\n")
    council.commit()
    console()
    compose(page)
    page.get_by_role("radio", name="quick").check()
    page.get_by_text("More choices").click()
    page.locator("[name=explore_in]").fill("src")
    expect(page.locator("[name=explore]")).to_be_checked()
    press(page, "See the plan")
    sent = page.locator(".card", has_text="What leaves this machine")
    expect(sent).to_contain_text(re.compile(r"Exploring src.*up to [\d,]+ tokens"))
    press(page, "Change something")
    page.locator("[name=explore]").uncheck()
    press(page, "See the plan")
    expect(sent).not_to_contain_text("Exploring")
    press(page, "Convene")
    press(page, "Read the result")
    [seen] = provider.requests
    assert "queue.py" not in seen.prompt


def test_the_explore_box_also_decides_when_a_packet_is_continued(console, page, council):
    council.write("src/queue.py", "JOBS = 40\n")
    council.commit()
    council.debate("--mode", "compare")
    visit(page, console(), f"new/continue%2F{SLUG}")
    page.get_by_label("Who owns the migration?").fill("The platform team.")
    page.get_by_text("More choices").click()
    page.locator("[name=explore_in]").fill("src")
    page.locator("[name=explore]").uncheck()
    press(page, "See the plan")
    expect(page.locator(".card", has_text="What leaves this machine")).not_to_contain_text("Exploring")


def test_a_preset_is_the_council_that_was_shown(console, page, council):
    def save(name):
        press(page, "Save as preset")
        page.keyboard.type(f"{name}\n")
        expect(page.get_by_text(f"Saved as {name}.")).to_be_visible()

    console()
    page.get_by_role("radio", name="review").check()
    page.get_by_label("No chair").check()
    expect(models(page)).to_have_count(4)
    page.get_by_label("Rounds").fill("2")
    shown = models(page).all_inner_texts()
    save("first")
    page.get_by_label("Preset").select_option("first")
    expect(page.get_by_label("Rounds")).to_have_value("")
    save("second")
    council.configure("defaults: {tier: cheap, effort: max, members: [security, builder], assign: {skeptic: glm}}\n")
    page.get_by_label("Preset").select_option("second")
    page.reload()
    expect(page.get_by_label("No chair")).to_be_checked()
    expect(models(page)).to_have_text(shown)
    plan = council.debate("--preset", "second", "--dry-run", "--json").json
    assert ([seat["model"] for seat in plan["seats"]], plan["chair"], plan["calls"]) == (shown, None, 16)
    assert "max" not in [seat["effort"] for seat in plan["seats"]]
    page.get_by_label("No chair").click()
    expect(page.get_by_label("Model for chair")).to_be_visible()


def test_a_weight_is_read_or_refused_and_the_refusal_goes_with_its_cause(console, page):
    console()
    compose(page)
    page.locator("[name=criteria]").fill("Cost 3")
    press(page, "See the plan")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Not ready.*write Cost=3"))
    page.locator("[name=criteria]").fill("Cost x3\nSpeed × 2")
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "See the plan")
    expect(page.locator(".chips", has_text="Scored on").locator(".chip")).to_have_text(["Cost × 3", "Speed × 2"])


def test_the_picker_takes_what_is_typed_on_enter(console, page, council):
    council.write("src/queue.py", "JOBS = 40\nLIMIT = 9\n")
    council.commit()
    console()
    for typed in ("src/*.py", "src/queue.py:1-2", "src", "que"):
        press(page, "Pick from the repository")
        page.keyboard.type(f"{typed}\n")
        expect(page.get_by_role("dialog")).to_have_count(1 if typed == "que" else 0)
    expect(page.get_by_role("alert")).to_contain_text("Tick a file")
    expect(page.locator(".files li")).to_contain_text(["src/*.py", "src/queue.py:1-2", "src/"])


def test_a_council_that_cannot_sit_is_not_saved_and_ask_can_mend_one(console, page, council):
    config = council.configure("defaults: {members: [skeptic]}\n")
    console()
    save_defaults(page, mode="review")
    expect(page.get_by_role("alert")).to_contain_text("Review needs at least two members")
    assert council("config", "set", "mode", "review").code == 2 and "review" not in config.read_text()
    council.configure("defaults: {mode: review, members: [skeptic]}\n")
    ask_anew(page)
    expect(page.get_by_role("alert")).to_contain_text("This council cannot sit")
    press(page, "Add members")
    page.get_by_role("checkbox", name="Builder").check()
    page.get_by_role("dialog").get_by_role("button", name="Add").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator(".seats li")).to_contain_text(["Skeptic", "Builder", "Chair"])


def test_over_the_servers_ceiling_the_remedies_are_ones_that_work(console, page):
    console("--max-cost", "0.02")
    compose(page)
    for own_ceiling in ("", "0.01"):
        page.locator("[name=max_cost]").fill(own_ceiling)
        press(page, "See the plan")
        expect(page.get_by_role("alert")).to_contain_text(re.compile(r"\$0.02\. Send less context.*a higher ceiling"))
        speaks_plainly(page)
        press(page, "Change something")
    expect(question(page)).to_be_visible()


def test_an_unsent_reply_is_there_in_the_tab_that_a_restart_opens(console, page, council):
    server = console()
    visit(page, server, f"run/{server.start(mode='quick', tier='relay')}")
    page.locator("[name=prose]").first.fill("Half of a thought.")
    server.stop()
    with serving(council, "--port", server.base_url.port) as again:
        tab = page.context.new_page()
        tab.goto(again.address)
        press(tab, "Move the job queue")
        press(tab, re.compile("^Resume$"))
        expect(tab.locator("[name=prose]").first).to_have_value("Half of a thought.")


def test_a_sent_reply_is_offered_again_after_a_file_is_edited(console, page, council, provider):
    council.write("queue.md", "Peak is 40.\n")
    server = console()
    seats = {"members": ["skeptic", "builder"], "tier": "relay", "mode": "panel", "options": ["Postgres", "Redis"]}
    visit(page, server, f"run/{server.start(context_files=['queue.md'], **seats)}")
    for role in ("Skeptic", "Builder"):
        turn_of(page, role).get_by_label("Your case").fill(f"The {role} has never been paged.")
        turn_of(page, role).get_by_role("radio", name="Redis").check()
    press(page, "Send as the skeptic")
    expect(turn_of(page, "Skeptic")).to_have_count(0)
    council.write("queue.md", "Peak is 400.\n")
    press(page, "Send as the builder")
    press(page, re.compile("^Resume$"))
    for role in ("Skeptic", "Builder"):
        expect(turn_of(page, role)).to_contain_text("The prompt has changed")
        expect(turn_of(page, role).get_by_label("Your case")).to_have_value(f"The {role} has never been paged.")
    turn_of(page, "Skeptic").get_by_role("button", name="Send it again").click()
    press(page, "Send as the builder")
    press(page, "Read the result")
    assert "The Skeptic has never been paged." in (council.cwd / PACKET).read_text()


def test_an_answer_is_still_sent_when_the_packet_was_continued_elsewhere(console, page, council, provider):
    council.debate("--mode", "compare")
    visit(page, console(), f"new/continue%2F{SLUG}")
    page.get_by_label("Who owns the migration?").fill("The platform team.")
    press(page, "See the plan")
    expect(page.get_by_role("button", name="Convene")).to_be_visible()
    provider.on(verdict(open_questions=["When is the audit?"]), role="chair")
    assert council("continue", SLUG, "--answer", "Nobody yet.", *council.gateway, "--yes").code == 0
    press(page, "Convene")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was spent")
    expect(page.locator("main")).to_contain_text("Who owns the migration? The platform team.")
    press(page, "Change something")
    expect(page.get_by_label(re.compile("Who owns.*no longer asks"))).to_have_value("The platform team.")
    convene(page)
    press(page, "Read the result")
    assert "The platform team." in provider.requests[-1].prompt


def test_evidence_says_what_was_read_found_and_refused_also_after_resuming(console, page, council, provider):
    council.write("src/queue.py", "".join(f"JOB_{number} = {number}\n" for number in range(9)))
    council.commit()
    wanted = {"read": ["src/queue.py:1-2", "src/queue.py:4-5", "src/gone.py"], "grep": ["JOB_8"]}
    provider.on(json.dumps(wanted), phase="explore", role="builder", times=1)
    provider.on(ballot(), phase="answer")
    provider.on(Error(401), role="chair", times=1)
    server = console()
    run = server.start(mode="compare", explore=True, context_files=["src/queue.py:3-3", "src/queue.py:6-6"])
    visit(page, server, f"run/{run}")
    for then in (("Plan the rest", "Resume for"), ("Read the result",)):
        expect(page.get_by_role("link", name=then[0])).to_be_visible()
        expect(page.locator(".found li")).to_have_count(4)
        expect(page.locator(".found li", has_text="JOB_8")).to_contain_text("found in src/queue.py")
        expect(page.locator(".found .trouble")).to_contain_text("Refused to read src/gone.py")
        for name in then:
            press(page, name)
    rows = page.locator(".card", has=page.get_by_role("heading", name="Evidence")).locator("li span")
    expect(rows).to_contain_text(["src/queue.py:3", "src/queue.py:6"])
    assert len(set(rows.all_inner_texts())) == rows.count()
