"""The console, in Chromium."""

import json
import os
import re
import shutil
import signal
import subprocess
import threading
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from harness import front_matter, key_of
from playwright.sync_api import expect, sync_playwright
from provider import Error, Hang, Say, ballot, score_sheet, verdict
from test_web_api import ASK, HOSTILE, PNG, SLUG, serving

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PACKET = f"council-packets/{SLUG}.md"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH. Install Debian's package of that name."
    env = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": os.defpath}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE, env=env)


@pytest.fixture
def page(browser):
    """Fails its test on any script error or breach of the content security policy."""
    errors = []

    def note(message):
        if not message.text.startswith("Failed to load resource") or "/api/" not in message.location["url"]:
            errors.append(message.text)  # Chromium also logs the API's refusals, which some tests ask for

    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
    assert errors == []


@pytest.fixture
def console(council, page):
    with ExitStack() as stack:

        def open_console(*flags, **options):
            server = stack.enter_context(serving(council, *flags, **options))
            page.goto(server.address)
            return server

        yield open_console


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).last.click()


def question(page):
    return page.get_by_label("Question", exact=True)


def compose(page, topic=ASK["topic"]):
    question(page).fill(topic)
    page.locator("[name=goal]").fill(ASK["goal"])


def visit(page, server, route):
    page.goto(f"{server.base_url}#/{route}")


def test_from_a_question_through_a_reload_to_an_accepted_packet(console, page, council, provider):
    chair_may_answer = threading.Event()
    provider.on(lambda seen: Say() if chair_may_answer.wait(120) else Error(400), role="chair")
    provider.on(ballot("Redis"), role="operator", phase="paper")
    console()
    compose(page)
    assert "token" not in page.url
    page.locator("[name=options]").fill("Postgres\nRedis\n")
    page.get_by_label("Model for builder").select_option("xai:grok-4.7")
    page.locator("[type=file]").set_input_files({"name": "graph.png", "mimeType": "image/png", "buffer": PNG})
    dropped = page.evaluate_handle(
        "() => { const data = new DataTransfer(); data.items.add(new File(['Peak is 40.'], 'notes.md')); return data }"
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    expect(page.locator(".files li")).to_have_count(2)
    press(page, "See the plan")
    for shown in ("grok-4.7", "notes.md", "graph.png", provider.url.removeprefix("http://"), "Convene for about $0."):
        expect(page.locator(".columns")).to_contain_text(shown)
    assert provider.requests == []

    press(page, "Convene")
    expect(page.locator(".speech[data-state=done]")).to_have_count(8)
    page.reload()
    expect(page.locator(".speech[data-state=done]")).to_have_count(8)
    expect(page.locator("[aria-current=step]")).to_have_text("Verdict")
    expect(page.locator("[data-role=operator]").last).to_contain_text("was Redis")
    expect(page.locator(".money b")).not_to_have_text("$0.00")
    chair_may_answer.set()

    press(page, "Read the result")
    expect(page.locator(".decision h2")).to_have_text("Postgres")
    expect(page.get_by_role("img", name="Operator: Redis, then Postgres.")).to_be_visible()
    expect(page.locator(".costs li")).to_have_count(5)
    assert len(provider.requests) == 9 and "Peak is 40." in provider.requests[0].prompt

    press(page, "Accept")
    page.get_by_role("radio", name="Redis").check()
    page.get_by_label("Your name").fill("Test Owner")
    page.get_by_label("Note").fill("Until March.")
    press(page, "Accept")
    expect(page.locator(".decision .badge")).to_have_text("Accepted")
    packet = (council.cwd / "council-packets" / f"{SLUG}.md").read_text()
    front = front_matter(packet)
    assert (front["status"], front["accepted_option"], front["decided_by"]) == ("accepted", "Redis", "Test Owner")
    with page.expect_download() as download:
        press(page, "Download")
    assert (download.value.suggested_filename, Path(download.value.path()).read_text()) == (f"{SLUG}.md", packet)

    press(page, "Follow up")
    question(page).fill("And the scheduler?")
    press(page, "See the plan")
    press(page, "Convene")
    expect(page.get_by_role("link", name="Read the result")).to_be_visible()
    assert "Until March." in provider.requests[-1].prompt


def test_accepting_again_says_what_was_recorded(console, page, council):
    council.write("queue.md", "Peak is 40.\n")
    council.commit()
    council.debate("--context-files", "queue.md")
    council("accept", SLUG, "--by", "Test Owner")
    council.write("queue.md", "Peak is 400.\n")
    visit(page, console(), "decisions")
    page.locator(".look a", has_text="queue.md has changed").click()
    expect(page.locator("ins")).to_have_text("+Peak is 400.")
    expect(page.locator(".notice")).to_contain_text("queue.md has changed")
    press(page, "Accept again")
    page.get_by_label("Your name").fill("Test Owner")
    expect(page.get_by_role("dialog")).to_contain_text("Today's files become its evidence")
    page.get_by_role("dialog").get_by_role("button", name="Accept").click()
    expect(page.locator("main")).to_contain_text("Recorded as today's evidence: queue.md has changed.")


def test_hostile_text_does_nothing_on_any_page(console, page, provider):
    hostile, tag = HOSTILE.format(url=provider.url), "<img src=x onerror=window.hacked=1>"
    provider.on(ballot(tag, hostile, objection=hostile))
    provider.on(verdict(tag, tldr=hostile, recommendation=hostile, next_step=hostile), role="chair")
    provider.on(Error(400, hostile), role="operator")
    provider.on(Hang(), role="builder", phase="rebuttal", times=1)
    provider.on(Say(hostile, error={"message": tag}), role="skeptic", times=1)
    server = console()

    def check(text):
        expect(page.locator("main")).to_contain_text(text)
        expect(page.locator("main")).to_contain_text(tag)
        assert page.locator("main :is(script, style, img, iframe), .prose a, .speech h2").count() == 0
        assert page.evaluate("window.hacked") is None

    compose(page, f"Is {tag} safe?")
    press(page, "See the plan")
    check("What leaves this machine")
    press(page, "Convene")
    provider.wait_for(role="builder", phase="rebuttal")
    check("<script>window.hacked = 1</script>")
    press(page, "Cancel the run")
    press(page, "Plan the rest")
    check("Already paid")
    press(page, "Resume for")
    check("Read the result")
    press(page, "Read the result")
    check("How the votes moved")
    expect(page.locator(".decision strong")).to_contain_text(["Bold"])
    for route, text in (("history", "Your runs"), ("decisions", "The packets")):
        visit(page, server, route)
        check(text)
    assert provider.visits == []


def test_a_reply_that_never_ends_is_shown_as_plain_text_beside_the_failure(console, page, provider):
    provider.on(Say("The <b>first</b> words. " * 8, break_off=True))
    server = console()
    visit(page, server, f"run/{server.start(mode='quick')}")
    expect(page.locator(".stream")).to_contain_text("The <b>first</b> words.")
    expect(page.get_by_role("alert")).to_contain_text("The run failed")


def test_a_plan_that_the_keys_changed_is_shown_again_before_anything_is_spent(console, page, council, provider):
    council.env["COUNCIL_OP_VAULT"] = "Team"
    council.fake_op({})
    council.provision("moonshot")
    console(gateway=False)
    compose(page)
    press(page, "See the plan")
    expect(page.locator(".rows").first).to_contain_text("anthropic")
    press(page, "Convene")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was spent")
    expect(page.locator(".rows").first).not_to_contain_text("anthropic")
    assert provider.requests == []
    press(page, "Convene")
    expect(page.get_by_role("link", name="Read the result")).to_be_visible()


def test_refusals_say_why_and_keep_the_draft(console, page, council, provider):
    council.git("status")
    console()
    compose(page)
    secret = {"name": "notes.md", "mimeType": "text/plain", "buffer": key_of("gateway").encode()}
    page.locator("[type=file]").set_input_files(secret)
    expect(page.locator(".files li")).to_have_count(1)
    press(page, "See the plan")
    expect(page.locator(".files li")).to_contain_text("notes.md:1")
    expect(page.get_by_role("alert")).to_contain_text("1 file cannot be sent")
    press(page, "Remove notes.md")
    page.get_by_text("More choices").click()
    for name, typed, why in (("git_ref", "nope", "“Changes” 'nope'"), ("criteria", "Cost = 0", "a weight above 0")):
        page.locator(f"[name={name}]").fill(typed)
        press(page, "See the plan")
        expect(page.get_by_role("alert")).to_contain_text(why)
        expect(page.locator(f"[name={name}]")).to_be_focused()
        page.locator(f"[name={name}]").fill("")
    page.get_by_label("Ceiling").fill("0.01")
    press(page, "See the plan")
    expect(page.get_by_role("alert")).to_contain_text("over the ceiling")
    expect(page.get_by_role("button", name="Convene")).to_be_disabled()
    assert provider.requests == []


def test_a_review_shows_its_troubles_first_and_fits_a_narrow_screen(console, page, council, provider):
    provider.on(Error(401), role="operator", phase="scores")
    provider.on(verdict("Redis"), role="chair")
    page.set_viewport_size({"width": 380, "height": 800})
    server = console()
    run = server.run(mode="review", topic=ASK["topic"] + " " + "long" * 40)
    result = f"packet/{run['record']['run']}"
    pages = {"new": "Save as preset", f"run/{run['id']}": "Read the result", "history": "1 entry", "api": "/api/plan"}
    for route, text in {**pages, result: "Review scores"}.items():
        visit(page, server, route)
        expect(page.locator("main")).to_contain_text(text)
        assert page.evaluate("document.documentElement.scrollWidth") == 380, route
    expect(page.locator(".notice strong, .decision h2")).to_have_text(["Degraded", re.compile("majority"), "Redis"])
    marks = [mark for sheet in run["record"]["reviews"][0]["scores"].values() for mark in sheet.values()]
    assert sorted(map(float, page.locator(".scores td:not(.blank, .mean)").all_inner_texts())) == sorted(marks)

    for journal in council.journals():  # as a teammate who has only the packet sees it
        journal.unlink()
    visit(page, server, "decisions")
    page.get_by_label("Search", exact=True).fill("kafka")
    expect(page.locator("main")).to_contain_text("Nothing matches")
    page.get_by_label("Search", exact=True).fill("queue")
    press(page, "Move the job queue")
    expect(page.get_by_role("img", name="Skeptic: Redis")).to_be_visible()
    press(page, "Reject")
    press(page, "Reject")
    expect(page.get_by_role("alert")).to_contain_text("who decides")
    page.get_by_label("Your name").fill("Test Owner")
    press(page, "Reject")
    expect(page.locator(".decision .badge")).to_have_text("Rejected")


@pytest.mark.parametrize("mode", ["quick", "panel", "compare", "delphi", "converge", "dialectic"])
def test_each_mode_is_drawn_to_its_result(console, page, provider, mode):
    console()
    compose(page)
    page.get_by_role("radio", name=mode).check()
    press(page, "See the plan")
    press(page, "Convene")
    expect(page.get_by_role("link", name="Read the result")).to_be_visible()
    expect(page.locator(".speech[data-state=done]")).to_have_count(len(provider.requests))
    press(page, "Read the result")
    expect(page.locator(".costs li")).to_have_count(len({seen.role for seen in provider.requests}))


def test_the_keyboard_is_enough(console, page, council):
    def tab_to(text):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.matches('a, button') && document.activeElement.innerText") == text:
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reached {text}")

    council.env["COUNCIL_HTTP_TOKEN"] = key_of("http")
    council.git("status")
    console()
    for token, then in (("wrong", page.get_by_role("alert")), (key_of("http"), question(page))):
        expect(page.get_by_label("Token")).to_be_focused()
        page.keyboard.type(f"{token}\n")
        expect(then).to_be_visible()
    page.keyboard.type(ASK["topic"])
    page.keyboard.press("Tab")
    page.keyboard.type(ASK["goal"])
    tab_to("+ Add members")
    page.keyboard.press("Space")
    tab_to("Add")
    expect(page.locator(".seats li")).to_have_count(6)
    tab_to("Save as preset")
    page.keyboard.type("Five seats\n")
    expect(page.get_by_text("Saved as five-seats.")).to_be_visible()
    assert len(json.loads(council("roles", "--json").out)["presets"]["five-seats"]["members"]) == 5
    tab_to("See the plan")
    for name in ("Convene", "Read the result", "Accept"):
        tab_to(page.locator(".button", has_text=name).inner_text())
    tab_to("Accept")
    expect(page.locator(".decision")).to_contain_text("by Test Owner")
    expect(page.locator(".decision")).to_be_focused()


def test_a_preset_is_seated_as_the_command_seats_it_and_takes_its_ceiling_with_it(console, page, council):
    council.configure("presets:\n  audit: {mode: quick, members: [security], max_cost: 0.5}\n")
    console()
    page.get_by_label("Preset").select_option("advisors")
    page.get_by_label("Preset").select_option("audit")
    expect(page.get_by_label("Model for security")).to_be_visible()
    expect(page.get_by_label("Ceiling")).to_have_attribute("placeholder", "0.50")
    compose(page)
    with page.expect_response("**/api/plan") as answer:
        page.keyboard.press("Control+Enter")
    assert [seat["role"] for seat in answer.value.json()["seats"]] == ["security"]
    page.go_back()
    page.get_by_label("Preset").select_option("advisors")
    expect(page.get_by_label("Ceiling")).to_have_attribute("placeholder", "5.00")


def upload(page, name, text):
    page.locator("[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})


def convene(page):
    press(page, "See the plan")
    press(page, "Convene")
    expect(page.locator(".bar")).to_be_visible()


def sign(page, verb, name="Test Owner", note=""):
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Your name").fill(name)
    dialog.locator("[name=note]").fill(note)
    dialog.get_by_role("button", name=verb).click()
    expect(dialog).to_have_count(0)


def hold(provider, **match):
    release = threading.Event()
    provider.on(lambda seen: Say() if release.wait(120) else Error(400), **match)
    return release


def speaks_plainly(page):
    assert not re.search(r'`|(?<![\w-])--[a-z]|\{\s*"', page.locator("body").inner_text())


# Nothing of the user's is lost, or sent by surprise


def test_a_second_question_outlasts_the_first_ones_cancelling_resuming_and_follow_up(console, page, provider):
    provider.on(Hang(), role="chair", times=1)
    console()
    compose(page)
    convene(page)
    provider.wait_for(role="chair")
    press(page, "Ask")
    expect(question(page)).to_have_value("")
    compose(page, "Buy a bigger server?")
    upload(page, "prices.md", "It costs 900.")
    press(page, ASK["topic"])
    press(page, "Cancel the run")
    press(page, "Plan the rest")
    expect(page.locator("h1")).to_have_text(ASK["topic"])
    expect(page.locator("main")).to_contain_text("8 calls reused")
    press(page, "Resume for")
    press(page, "Read the result")
    press(page, "Follow up")
    expect(page.locator("h1")).to_have_text("Follow up")
    question(page).fill("And the scheduler?")
    assert len(provider.requests) == 10 and not any("bigger server" in seen.prompt for seen in provider.requests)

    page.get_by_role("link", name="Ask", exact=True).click()
    expect(page.locator(".notice", has_text="Your last question was answered")).to_contain_text(ASK["topic"])
    expect(question(page)).to_have_value("Buy a bigger server?")
    convene(page)
    provider.wait_for(11)
    assert "It costs 900." in provider.requests[-1].prompt and "One database" not in provider.requests[-1].prompt


def test_files_are_replaced_by_name_judged_each_on_its_row_and_never_left_behind(console, page, council, provider):
    council.write("src/queue.py", "JOBS = 40\n")
    council.write("src/.env", "A=1\n")
    council.commit()
    console()
    compose(page)
    page.get_by_role("radio", name="quick").check()
    upload(page, "queue.md", f"The key is {key_of('gateway')}")
    upload(page, "id_rsa", "x")
    expect(page.locator(".files .lost")).to_have_text([re.compile("queue.md:1 holds"), re.compile("key file")])
    speaks_plainly(page)
    press(page, "Remove id_rsa")
    upload(page, "queue.md", "The second version.")
    expect(page.locator(".files li")).to_have_text([re.compile("in place of the earlier one")])
    expect(page.locator("main")).to_contain_text("An upload is never watched")
    press(page, "Pick from the repository")
    expect(page.locator(".checks .tick")).to_have_text(["src/", "src/queue.py"])
    page.get_by_label("src/queue.py").check()
    page.get_by_role("dialog").get_by_role("button", name="Add").click()
    expect(page.locator(".files li")).to_have_count(2)
    # In one turn of the page's loop, so that the file cannot have been read yet, nor the closed dialog removed.
    page.evaluate(
        """() => {
            document.querySelector("button.drop").click();
            document.querySelector("dialog").close();
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File(["Dropped on the menu."], "late.md"));
            document.querySelector("nav").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
            dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", ctrlKey: true }));
        }"""
    )
    press(page, "Convene")
    press(page, "Read the result")
    [seen] = provider.requests
    assert all(text in seen.prompt for text in ("The second version.", "JOBS = 40", "Dropped on the menu."))
    expect(page.locator(".listing li small")).to_have_text(["watched", "not watched", "not watched"])


def test_a_reload_keeps_the_latest_upload_and_names_one_that_it_could_not_keep(console, page, provider):
    console()
    compose(page)
    page.get_by_role("radio", name="quick").check()
    upload(page, "queue.md", "The first version.")
    upload(page, "queue.md", "The second version.")
    page.locator("[type=file]").set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": PNG * 30_000})
    press(page, "See the plan")
    expect(page.get_by_role("button", name="Convene")).to_be_visible()
    page.reload()
    expect(page.locator(".files li")).to_have_text([re.compile("queue.md.*uploaded"), re.compile("add it again")])
    press(page, "See the plan")
    expect(page.get_by_role("alert")).to_contain_text("1 file cannot be sent")
    press(page, "Remove a.png")
    convene(page)
    expect(page.get_by_role("link", name="Read the result")).to_be_visible()
    [seen] = provider.requests
    assert "The second version." in seen.prompt and "first version" not in seen.prompt
    assert not page.evaluate("Object.keys(sessionStorage).includes('council/uploads/')")


def test_ask_that_is_opened_while_a_run_is_starting_does_not_offer_it_again(console, page):
    held = []
    console()
    compose(page)
    page.route("**/api/runs", lambda route: held.append(route) if route.request.post_data else route.continue_())
    press(page, "See the plan")
    press(page, "Convene")
    page.get_by_role("link", name="Ask", exact=True).click()
    expect(question(page)).to_have_value(ASK["topic"])
    held[0].continue_()
    expect(question(page)).to_have_value("")


def test_a_teammates_decision_is_not_overwritten(console, page, council):
    council.debate()
    visit(page, console(), f"packet/{SLUG}")
    press(page, "Accept")
    council("reject", SLUG, "--by", "Teammate")
    sign(page, "Accept", note="Ship it.")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("is rejected by Teammate.*Ship it.", re.DOTALL))
    expect(page.locator(".decision .badge")).to_have_text("Rejected")
    assert front_matter((council.cwd / PACKET).read_text())["status"] == "rejected"


def test_a_preset_is_replaced_only_after_asking(console, page, council):
    def save(name):
        press(page, "Save as preset")
        page.keyboard.type(f"{name}\n")

    console()
    save("My Team")
    expect(page.get_by_text("Saved as my-team.")).to_be_visible()
    page.get_by_role("radio", name="panel").check()
    save("my team")
    expect(page.get_by_role("dialog")).to_contain_text("Replace that preset?")
    assert "mode: debate" in (council.state / "presets" / "my-team.yaml").read_text()
    press(page, "Replace it")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert "mode: panel" in (council.state / "presets" / "my-team.yaml").read_text()


# The page tells the truth


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_server_that_stops_says_so_and_the_run_is_resumed_after_a_restart(console, page, council, provider, how):
    provider.on(Hang(), role="chair", times=1)
    server = console()
    compose(page)
    upload(page, "notes.md", "Peak is 40.")
    convene(page)
    expect(page.locator("[data-role=chair] .time")).to_have_text(re.compile(r"0:\d\d of \d+:00"))
    provider.wait_for(role="chair")
    server.stop(how)
    expect(page.get_by_role("alert")).to_contain_text(re.compile("server has stopped.*8 finished calls are saved"))
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator(".bar .badge")).to_have_text("Stopped")
    with serving(council, "--port", server.base_url.port) as again:
        expect(page.get_by_role("alert")).to_contain_text("open the address that it printed")
        speaks_plainly(page)
        tab = page.context.new_page()
        tab.goto(again.address)
        expect(page.get_by_role("button", name="Resume for")).to_be_visible()
        press(tab, "History")
        press(tab, "8 calls saved")
        press(tab, "Resume for")
        expect(tab.get_by_role("link", name="Read the result")).to_be_visible()
    assert len(provider.requests) == 10 and "Peak is 40." in provider.requests[-1].prompt


def test_a_failed_chair_is_changed_and_only_its_call_is_paid_for(console, page, provider):
    provider.on(Error(401), role="chair", times=1)
    server = console()
    visit(page, server, f"run/{server.start()}")
    expect(page.get_by_role("alert")).to_contain_text("choose another model for the chair")
    speaks_plainly(page)
    press(page, "Plan the rest")
    press(page, "Change a model")
    page.get_by_label("Model for chair").select_option("xai:grok-4.7")
    press(page, "See the plan")
    expect(page.locator(".rows").first).to_contain_text("grok-4.7")
    press(page, "Resume for")
    expect(page.get_by_role("link", name="Read the result")).to_be_visible()
    assert len(provider.requests) == 10 and "grok-4.7" in provider.requests[-1].model


def test_history_resumes_a_terminals_run_or_says_why_it_cannot(console, page, council, provider):
    provider.on(Error(401), role="chair", times=2)
    council.debate("--mode", "compare", "--out", "docs/queue.md")
    council.debate("--mode", "compare", "--topic", "Buy a server?", "--out", council.folder / "outside.md")
    visit(page, console(), "history")
    beyond = page.locator(".entry", has_text="Buy a server?")
    expect(beyond).to_contain_text(re.compile(r"outside.md, where this server may not write.*council resume \d"))
    speaks_plainly(page)
    press(page, ASK["topic"])
    press(page, "Resume for")
    press(page, "Read the result")
    expect(page.locator(".about")).to_contain_text("docs/queue.md")
    assert len(provider.requests) == 11


def test_a_chair_whose_verdict_was_unreadable_is_asked_again(console, page, council, provider):
    provider.on("I cannot say.", role="chair", times=2)
    server = console()
    server.run(mode="compare")
    visit(page, server, "history")
    press(page, "the chair can be asked again")
    expect(page.locator(".notice")).to_contain_text("Asking the chair again reuses")
    press(page, "Ask the chair again")
    press(page, "Resume for")
    press(page, "Read the result")
    expect(page.locator(".decision h2")).to_have_text("Postgres")
    expect(page.get_by_role("link", name="Ask the chair again")).to_have_count(0)
    assert len(provider.requests) == 7 and [path.name for path in council.cwd.glob("*/*.md")] == [f"{SLUG}.md"]


def test_a_review_is_ranked_as_its_packet_ranks_it_and_says_whose_answer_is_which(console, page, council, provider):
    # The builder is placed first twice, but the strategist has the best mean score.
    marks = {"skeptic": (6, 5, 1), "strategist": (6, None, 1), "operator": (3, 2, None), "builder": (None, 10, 9)}

    def score(seen):
        given = dict(zip(("builder", "strategist", "operator"), marks[seen.role], strict=True))
        return score_sheet(seen, lambda text: next((mark for role, mark in given.items() if role in text), 1))

    provider.on(score, phase="scores")
    server = console()
    run = server.run(mode="review")
    standings = run["record"]["reviews"][0]["standings"]
    assert standings[0]["role"] == "builder" and standings[0]["score"] < standings[1]["score"]
    visit(page, server, f"run/{run['id']}")
    expect(page.locator("[data-role=builder] .key").last).to_have_text("A: Strategist · B: Operator · C: Skeptic")
    press(page, "Read the result")
    expect(page.locator(".decision")).to_contain_text("Ranking: builder, strategist")
    expect(page.locator(".scores tbody tr").first).to_contain_text("Builder1")


def test_a_packet_is_shown_as_its_file_is_after_an_edit_and_a_move(console, page, council, provider):
    provider.on(Error(401), role="operator")
    provider.on(Error(401), role="builder")
    provider.on("No ballot here.", role="skeptic", phase="paper")
    server = console()
    run = server.run()
    visit(page, server, f"run/{run['id']}")
    expect(page.locator("[data-role=skeptic] .status")).to_have_text(["unreadable", "done"])
    text = (council.cwd / PACKET).read_text().replace("One database is less to run.", "Edited by hand.", 1)
    (council.cwd / PACKET).unlink()
    council.write("docs/queue-choice.md", text)
    council("accept", "docs/queue-choice.md", "--by", "Test Owner", "--option", "Redis")
    visit(page, server, "history")
    press(page, "→ Redis · accepted, in docs/queue-choice.md")
    expect(page.locator(".decision")).to_contain_text("Edited by hand.")
    expect(page.locator(".decision")).to_contain_text(re.search(r"2 of 4 seats, \d model famil\w+", text)[0])
    expect(page.locator(".costs")).to_be_visible()
    speaks_plainly(page)


@pytest.mark.parametrize("mode", ["quick", "panel"])
def test_an_answer_is_shown_as_one_and_not_as_a_missing_decision(console, page, council, mode):
    council.debate("--mode", mode, "--out", PACKET)
    visit(page, console(), f"packet/{SLUG}")
    expect(page.locator(".result")).to_contain_text(re.compile("The (quick of the advisor|answer of the builder)"))
    assert page.locator(".result").inner_text().count("The quick of the advisor") == (mode == "quick")
    expect(page.locator(".decision h2")).to_have_count(0)
    expect(page.get_by_role("button", name="Accept")).to_have_count(0)


def test_the_form_shows_the_seats_that_the_plan_will_have(console, page, council):
    def models():
        return page.locator(".seats select option:checked")

    council.write(
        "council.yaml", "presets:\n  ours: {mode: quick, members: [skeptic, builder], assign: {builder: kimi}}\n"
    )
    council.provision("anthropic", "moonshot", "xai")
    console(gateway=False)
    expect(page.locator(".seats li", has_text="Builder")).to_contain_text("Replaced by grok")
    before = models().all_inner_texts()
    press(page, "Remove skeptic")
    expect(models()).to_have_text(before[1:])
    page.get_by_label("Model for operator").select_option("xai:grok-4.7")
    page.get_by_role("radio", name="local").check()
    expect(page.get_by_label("Model for operator")).to_have_value("")
    page.get_by_role("radio", name="expensive").check()
    expect(page.get_by_label("Model for operator")).to_have_value("xai:grok-4.7")

    page.get_by_label("Preset").select_option("ours")
    expect(models()).to_have_text([re.compile("kimi")])
    expect(page.locator(".compose")).to_contain_text("comes from this repository's council.yaml")
    compose(page)
    page.locator("[name=options]").fill("Only one")
    page.get_by_label("Ceiling").fill("9")
    expect(page.locator(":is(input, textarea):invalid")).to_have_count(2)
    page.locator("[name=options]").fill("")
    page.get_by_label("Ceiling").fill("")
    press(page, "See the plan")
    expect(page.locator(".rows").first).to_contain_text(re.compile("Advisor.*kimi"))
    expect(page.locator(".notice")).to_contain_text("comes from this repository's council.yaml")


def test_with_no_key_the_page_says_what_to_do_next(console, page, council, provider):
    council.env["COUNCIL_VLLM_BASE_URL"] = f"{provider.url}/something-else"
    council.env["COUNCIL_OLLAMA_BASE_URL"] = f"{provider.url}/ollama"
    provider.pages["/ollama/api/tags"] = {"models": [{"name": "qwen3:8b"}]}
    provider.pages["/something-else/models"] = provider.pages["/something-else/v1/models"] = {"data": []}
    console(gateway=False)
    expect(page.locator(".notice")).to_contain_text(re.compile("Ollama is running here.*ANTHROPIC_API_KEY"))
    speaks_plainly(page)
    press(page, "Seat its models")
    expect(page.locator(".seats select option:checked")).to_have_text(["qwen3:8b"] * 5)
    expect(page.locator(".notice")).to_have_count(0)


def test_a_verdict_streams_as_words(console, page, provider):
    provider.on(Say(verdict(recommendation="Move it.\nSlowly. " * 40), break_off=True), role="chair")
    server = console()
    visit(page, server, f"run/{server.start(mode='compare')}")
    expect(page.locator("[data-role=chair] .stream")).to_contain_text("One database is less to run. Move it. Slowly.")
    expect(page.get_by_role("alert")).to_contain_text("The run failed")
    speaks_plainly(page)


# All that the command can do


def test_exploring_criteria_readiness_and_continuing(console, page, council, provider):
    council.write("src/queue.py", "JOBS = 40\n")
    council.commit()
    scores = {"Postgres": {"Cost": 5}, "Redis": {"Cost": 2}}
    provider.on(json.dumps({"read": ["src/queue.py"]}), phase="explore", role="builder", times=1)
    provider.on(ballot(ready=False, needs=["The peak load"], scores=scores), phase="rebuttal")
    papers_may_come = hold(provider, phase="paper")
    console()
    compose(page)
    page.locator("[name=options]").fill("Postgres\nRedis")
    page.locator("[name=criteria]").fill("Cost = 3")
    page.locator("[name=explore]").check()
    convene(page)
    expect(page.locator(".found")).to_contain_text("Read src/queue.py for builder")
    speaks_plainly(page)
    papers_may_come.set()
    press(page, "Read the result")
    expect(page.locator(".decision")).to_contain_text("Not ready to decide")
    expect(page.locator(".reading section", has_text="Criteria").first).to_contain_text("Cost")
    provider.reset()
    press(page, "Answer the questions")
    page.get_by_label("Who owns the migration?").fill("The platform team.")
    convene(page)
    press(page, "Read the result")
    expect(page.locator(".result")).to_contain_text("Answered: The platform team.")
    expect(page.locator(".costs")).to_be_visible()
    assert len(provider.requests) == 5 and [path.name for path in council.cwd.glob("*/*.md")] == [f"{SLUG}.md"]


def turn_of(page, name):
    return page.get_by_role("region", name=name)


def test_a_person_fills_in_relay_seats_and_a_reload_loses_no_words(console, page, council, provider):
    turn = partial(turn_of, page)
    console()
    compose(page)
    page.locator("[name=options]").fill("Postgres\nRedis")
    page.get_by_role("radio", name="review").check()
    for role in ("skeptic", "chair"):
        page.get_by_label(f"Model for {role}").select_option(label="A person, in a form")
        expect(page.locator(".seats option:checked", has_text="A person")).to_have_count(1 + (role == "chair"))
    convene(page)
    turn("Skeptic: answers").get_by_label("Your case").fill("Redis has never paged me.")
    page.reload()
    expect(page.locator(".bar .badge")).to_have_text("Waiting")
    speaks_plainly(page)
    assert not re.search("The answer of|Votes", page.locator("main").inner_text())
    turn("Skeptic: answers").get_by_role("radio", name="Redis").check()
    press(page, "Send as the skeptic")
    expect(turn("Skeptic: scores").get_by_role("spinbutton")).to_have_count(12)
    expect(turn("Skeptic: scores").get_by_role("group", name="Answer A")).to_contain_text("The answer of the builder.")
    assert not re.search("A: Builder|The answer of", page.locator(".live").inner_text())
    for box in turn("Skeptic: scores").get_by_role("spinbutton").all():
        box.fill("7")
    press(page, "Send as the skeptic")
    expect(page.locator("[data-role=builder] .words").first).to_be_visible()
    turn("Chair: verdict").get_by_role("radio", name="Postgres").check()
    turn("Chair: verdict").get_by_label("In short").fill("One store.")
    turn("Chair: verdict").get_by_label("Your reasons").fill("It is less to run.")
    press(page, "Send as the chair")
    press(page, "Read the result")
    expect(page.locator(".decision")).to_contain_text("One store.")
    front = front_matter((council.cwd / PACKET).read_text())
    assert (front["seats"][0]["final"], front["degraded"], len(provider.requests)) == ("Redis", [], 6)
    assert "Redis has never paged me." in provider.requests[-1].prompt


def test_a_pasted_reply_pros_and_cons_and_a_ranking_reach_the_debate(console, page, provider):
    def paste(phase, text):
        turn_of(page, phase).get_by_label("whole reply").fill(text)
        turn_of(page, phase).get_by_role("button", name="Send its reply").click()

    server = console()
    run = server.start(mode="dialectic", members=["skeptic", "builder"], assign={"skeptic": "relay", "chair": "relay"})
    visit(page, server, f"run/{run}")
    turn_of(page, "answers").get_by_text("Or have a model").click()
    paste("answers", "Redis, I think.")
    expect(page.get_by_role("alert")).to_contain_text("The reply was not taken")
    paste("answers", ballot("Redis", "From elsewhere."))
    expect(turn_of(page, "defences").locator(".quoted")).to_contain_text(["From elsewhere.", "answer of the builder"])
    press(page, "Show it anyway")
    expect(page.locator("[data-role=builder] .words").first).to_be_visible()
    turn_of(page, "defences").get_by_text("Or have a model").click()
    paste("defences", ballot("Redis"))

    entries = turn_of(page, "pros and cons").get_by_role("group", name=re.compile(r"Option \d"))
    for at, name in enumerate(("Redis", "Postgres")):
        expect(entries).to_have_count(at + 1)
        entries.nth(at).get_by_label("Name").fill(name)
        entries.nth(at).get_by_label("Against").fill(f"{name} pages us\nIt costs")
    press(page, "Send as the chair")
    ranking = turn_of(page, "rankings")
    expect(ranking).to_contain_text("Postgres pages us")
    for label, text in (("Your case", "Least change."), ("first choice", "Redis"), ("Second", "Postgres")):
        ranking.get_by_label(label).fill(text)
    page.reload()
    press(page, "Send as the skeptic")
    expect(turn_of(page, "verdict")).to_contain_text(re.compile("Vote: Redis > Postgres.*Redis: 5", re.DOTALL))
    assert "Redis pages us" in provider.requests[-1].prompt


def test_a_person_gives_the_findings_of_a_review_that_began_in_a_terminal(console, page, council):
    adr, rule = "docs/adr/0001-use-postgres.md", "Jobs are kept in Postgres, and no second broker is added."
    council.write(adr, f"# 1. Use Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\n{rule} See `src/`.\n")
    council.write("src/queue.py", "import psycopg\n")
    council.commit()
    council.write("src/queue.py", "import psycopg\nimport redis\n")
    council("review", "--base", "HEAD", "--members", "skeptic", "--assign", "skeptic=relay", "--yes")
    server = console()
    visit(page, server, "history")
    press(page, "Resume")
    press(page, re.compile("^Resume$"))
    page.get_by_label("Does the change keep").fill("No.")
    finding = page.get_by_role("group", name="Finding 1")
    for label, text in (("File", "src/queue.py"), ("Line", "2"), ("goes against", adr), ("own words", rule)):
        finding.get_by_label(label).fill(text)
    expect(finding.locator(":is(input, textarea):invalid")).to_have_count(1)
    finding.get_by_label("What is wrong").fill("It adds Redis.")
    press(page, "Send as the skeptic")
    press(page, "Read the result")
    expect(page.locator(".result")).to_contain_text("It adds Redis.")
    [found] = server.get(f"/api/packets/{page.url.rpartition('/')[2]}").json()["record"]["findings"]
    assert (found["line"], found["severity"], found["verified"]) == (2, "high", True)


def test_an_adr_is_superseded_with_objections_and_two_sign_offs(console, page, council):
    council.write("council.yaml", "approvals: 2\n")
    council.write(
        "docs/adr/0001-use-redis.md", "# 1. Use Redis\n\n## Status\n\nAccepted\n\n## Decision\n\nWe use Redis.\n"
    )
    council.commit()
    visit(page, console(), "decisions")
    page.get_by_label("Search", exact=True).fill("redis")
    press(page, "Use Redis")
    expect(page.locator(".reading")).to_contain_text("We use Redis.")
    page.go_back()
    expect(page.get_by_label("Search", exact=True)).to_have_value("redis")
    press(page, "Use Redis")
    press(page, "Supersede")
    compose(page)
    convene(page)
    press(page, "Read the result")
    press(page, "Object")
    sign(page, "Object", "Objector", "Not before March.")
    expect(page.locator(".listing .badge", has_text="Objected")).to_be_visible()
    for name, then in (("First Owner", "1 of the 2 approvals"), ("Second Owner", "0001-use-redis.md was updated too")):
        press(page, "Accept")
        expect(page.get_by_role("dialog")).to_contain_text(re.compile("Use Redis.*superseded.*Not before March."))
        sign(page, "Accept", name)
        expect(page.locator("main")).to_contain_text(then)
    page.locator(".listing li", has_text="Supersedes").get_by_role("link").click()
    expect(page.locator(".decision .badge")).to_have_text("Superseded")
    expect(page.locator(".listing li", has_text="Superseded by")).to_contain_text(ASK["topic"])


def test_a_decision_whose_date_has_come_is_reopened_with_its_options_and_files(console, page, council, provider):
    council.write("queue.md", "Peak is 40.\n")
    council.commit()
    council.debate("--context-files", "queue.md", "--option", "Postgres", "--option", "Redis")
    council("accept", SLUG)
    council.write(PACKET, re.sub(r"(?m)^revisit: .*", "revisit: 2020-01-01", (council.cwd / PACKET).read_text()))
    provider.on(lambda seen: score_sheet(seen, lambda text: 5), phase="scores")
    visit(page, console(), "decisions")
    page.locator(".look a", has_text="2020-01-01, has come").click()
    expect(page.locator(".notice")).to_contain_text("It was to be revisited by")
    press(page, "Supersede")
    expect(page.locator("[name=options]")).to_have_value("Postgres\nRedis")
    expect(page.locator(".files li")).to_contain_text("queue.md")
    page.get_by_role("radio", name="review").check()
    convene(page)
    press(page, "Read the result")
    expect(page.locator(".scores .rank")).to_have_text(["1 (tied)"] * 4)
    page.locator(".listing li", has_text="Supersedes").get_by_role("link").click()
    expect(page.locator(".listing li", has_text="Reopened by")).to_contain_text("Proposed")


def test_settings_change_what_a_new_question_starts_from(console, page, council):
    config = council.configure("# Mine\nmonthly_budget: 20\ndefaults:\n  effort: low\n")
    visit(page, console(), "settings")
    expect(page.locator(".facts").first).to_contain_text("Monthly budget$20.00")
    page.locator("[name=mode]").select_option("panel")
    page.locator("[name=effort]").select_option("")
    page.get_by_label("Language").fill("French")
    page.get_by_role("checkbox", name="Security").check()
    page.get_by_label("Model for security").select_option("xai:grok-4.7")
    press(page, "Save")
    expect(page.locator("main")).to_contain_text("Saved")
    assert config.read_text().startswith("# Mine") and "effort" not in config.read_text()
    page.get_by_role("link", name="Ask", exact=True).click()
    expect(page.get_by_role("radio", name="panel")).to_be_checked()
    expect(page.locator(".seats option:checked")).to_have_text(["grok-4.7"])
    compose(page)
    press(page, "See the plan")
    expect(page.locator("main")).to_contain_text("Language: French, from your defaults.")


def test_the_references_example_works_as_it_stands(console, page):
    visit(page, console(), "api")
    example = page.locator("pre").inner_text()
    answer = subprocess.run(["sh", "-c", example], env={"PATH": os.defpath}, capture_output=True, check=True)
    assert json.loads(answer.stdout)["calls"] == 9


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 380)])
def test_axe_finds_nothing_serious_and_every_page_fits(console, page, council, provider, tools, scheme, width):
    def check(text):
        expect(page.locator("body")).to_contain_text(text)
        expect(page.locator("main")).to_have_css("opacity", "1")
        page.evaluate(f"() => {{ if (!window.axe) {{ {axe} }} }}")
        found = page.evaluate("axe.run({preload: false})")["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert [(one["id"], [node["html"] for node in one["nodes"]]) for one in serious] == [], text
        assert page.evaluate("document.documentElement.scrollWidth") == width, text

    axe = (tools / "npm/node_modules/axe-core/axe.min.js").read_text()
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    page.set_viewport_size({"width": width, "height": 800})
    long = [f"Move every queue to the shared Postgres cluster {when}" for when in ("this month", "after the audit")]
    provider.on(ballot(long[0]), phase="answer")
    provider.on(ballot(long[1]), phase="answer", role="skeptic")
    provider.on(verdict(long[0]), role="chair")
    provider.on(Error(401), role="operator", phase="scores")
    council.write("queue.md", "Peak is 40.\n")
    council.commit()
    server = console()
    run = server.run(mode="review", options=long, criteria=["Cost", "Speed", "Risk"], context_files=["queue.md"])
    waiting = server.run(topic="Buy a server?", assign={"skeptic": "relay:a person"}, options=long, criteria=["Cost"])
    visit(page, server, f"new/continue%2F{SLUG}")
    check("Who owns the migration?")
    council("accept", SLUG)
    council.write("queue.md", "Peak is 400.\n")
    pages = {"decisions": "Need a look", "history": "2 entries", "settings": "Your defaults", "api": "/api/plan"}
    pages |= {f"run/{run['id']}": "Read the result", f"run/{waiting['id']}": "Your vote"}
    for route, text in {**pages, f"packet/{SLUG}": "Review scores"}.items():
        visit(page, server, route)
        check(text)
    expect(page.locator(".legend li")).to_have_text(long)
    press(page, "Accept again")
    check("Accept this decision")
    visit(page, server, "new")
    check("What needs deciding?")
    press(page, "Pick from the repository")
    check("council-packets/")
    page.keyboard.press("Escape")
    compose(page)
    press(page, "See the plan")
    check("What leaves this machine")
