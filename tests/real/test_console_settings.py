"""The console's export and import of settings, in Chromium."""

import test_console
from harness import key_of
from playwright.sync_api import expect
from test_console import press, visit

browser, page, console = test_console.browser, test_console.page, test_console.console

THEIRS = """\
defaults: {tier: cheap, language: "<b>Français</b>", assign: {chair: glm}, max_cost: 900}
endpoints: {work: {url: "http://127.0.0.1:9/v1", key_variable: XAI_API_KEY}}
presets: {data: {members: [architect, operator], mode: panel}}
"""


def choose(page, content):
    with page.expect_file_chooser() as chooser:
        press(page, "Import a file")
    chooser.value.set_files({"name": "theirs.yaml", "mimeType": "application/yaml", "buffer": content})


def test_settings_are_exported_and_an_import_asks_and_takes_only_the_lineup(console, page, council, tools):
    mine = "# Mine\nmonthly_budget: 20\ndefaults:\n  effort: low\n"
    config = council.configure(mine)
    council.provision("xai")
    council.write("roles/dba.md", f"Use {key_of('xai')}.", under=council.state)
    page.set_viewport_size({"width": 380, "height": 800})
    page.emulate_media(reduced_motion="reduce")
    visit(page, console(), "settings")

    with page.expect_download() as download:
        press(page, "Export")
    exported = download.value.path().read_text()
    assert download.value.suggested_filename == "council-settings.yaml"
    assert exported == council("config", "export").out and key_of("xai") not in exported
    expect(page.locator(".notice.warn")).to_contain_text("roles/dba.md")

    choose(page, b"defaults: {teir: cheap}")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean tier?")
    choose(page, mine.encode())
    expect(page.locator("main")).to_contain_text("Nothing would change")

    choose(page, THEIRS.encode("utf-16"))
    for shown in ("<b>Français</b>", "chair: glm", "was low", "presets.data", "endpoints", "max_cost"):
        expect(page.locator("dialog")).to_contain_text(shown)
    page.evaluate(f"() => {{ {(tools / 'npm/node_modules/axe-core/axe.min.js').read_text()} }}")
    found = page.evaluate("axe.run({preload: false})")["violations"]
    assert [one["id"] for one in found if one["impact"] in ("serious", "critical")] == []
    press(page, "Cancel")
    assert config.read_text() == mine

    choose(page, THEIRS.encode())
    page.locator("dialog").get_by_role("button", name="Import").click()
    expect(page.get_by_label("Language")).to_have_value("<b>Français</b>")
    now = council("config", "--json").json
    assert now["defaults"] == {"tier": "cheap", "language": "<b>Français</b>", "assign": {"chair": "glm"}}
    assert (now["monthly_budget"], now["endpoints"], now["presets"]["data"]["mode"]) == (20, {}, "panel")
    assert config.read_text().startswith("# Mine")


def test_a_config_that_cannot_be_used_is_shown_with_its_cause_until_it_is_mended(console, page, council):
    server = console()
    for name in ("new", "settings"):
        council.configure("defaults: {assign: {chair: opsu}}\n")
        visit(page, server, name)
        for words in ("config.yaml: defaults.assign.chair", "Unknown model 'opsu'", "take it out"):
            expect(page.locator("main")).to_contain_text(words)
        council.configure("defaults: {assign: {chair: opus}}\n")
        press(page, "Try again")
        expect(page.locator("main form").first).to_be_visible()
