"""Findings as CI systems read them. tests/real checks the SARIF against its schema."""

import json

import pytest
from markdown_it import MarkdownIt

from councilkit.support.errors import BadInput
from councilkit.surfaces.terminal.formats import Remark, Report, choose_format, print_report

ODD = Remark(
    level="note", file="::a, b|c.py", line=3, message="50%\n::error::x | <b> [y](z) @team ##[error]", rule="quote"
)


@pytest.fixture
def printed(capsys):
    def run(form, remarks=(ODD,), **more):
        print_report(Report(title="council check", remarks=remarks, summary="Done.", data={"ok": True}, **more), form)
        return capsys.readouterr().out

    return run


def test_github_gets_one_command_for_each_finding(printed):
    assert printed("github").splitlines() == [
        "::notice file=%3A%3Aa%2C b|c.py,line=3,title=council check (quote)"
        "::::a, b|c.py:3: 50%25 ::error::x | <b> [y](z) @team ##[error]",
        "Done.",
    ]


def test_text_gives_a_runner_no_command(printed):
    line, _ = printed("text").splitlines()
    assert not line.startswith("::") and "##[" not in line and "c.py:3: note: 50%" in line


def test_markdown_is_one_inert_row_for_each_finding_and_fits_a_comment(printed):
    page = MarkdownIt().enable("table").render(printed("markdown"))
    assert page.count("<td>") == 3 and not any(live in page for live in ("<b>", "<a", "@team"))
    long = printed("markdown", [ODD] * 2000)
    assert len(long) < 65_536 and long.endswith(" more.\n")


def test_work_that_failed_is_no_clean_result(printed):
    assert printed("github", [], complete=False) == "::error::Done.\n"
    assert not json.loads(printed("sarif", [], complete=False))["runs"][0]["invocations"][0]["executionSuccessful"]


def test_a_format_is_chosen_once():
    assert (choose_format(None), choose_format(None, as_json=True), choose_format("SARIF")) == ("text", "json", "sarif")
    with pytest.raises(BadInput, match="not both"):
        choose_format("github", as_json=True)
