"""A team's ADRs are read as the team wrote them, or left out with the cause."""

import pytest

from councilkit.decisions.adr_folders import home_of, twins
from councilkit.decisions.adr_record import MAX_ADR_BYTES, left_out_lines, parse_adr, settled

REST = "\n\n## Context\n\nJobs get lost.\n\n## Decision\n\nJobs go through Redis.\n"


def read(text, name="0001-redis.md", home="docs/adr"):
    return parse_adr(text if isinstance(text, bytes) else text.encode(), f"{home}/{name}", home)


def headed(head):
    return f"# 1. Use Redis\n\n{head}{REST}"


def folder(files):
    return {adr.name.removeprefix("docs/adr/"): adr for adr in settled([read(*pair[::-1]) for pair in files.items()])}


def statuses(files):
    return [adr.status for adr in folder(files).values()]


HEADS = {
    "accepted": [
        "| Status | Date | Author |\n|---|---|---|\n| Accepted | 2024-03-01 | Platform |",
        "Date | Status\n--- | ---\n2024-03-01 | **Accepted**",
        "| Status | Date |\n|:--|:--|\n| Proposed | 2024-01-01 |\n| Accepted | 2024-03-01 |",
        "| Author | | Status |\n|-|-|-|\n|Platform||Accepted|",
        "| Status | Accepted |\n|---|---|\n| Date | 2024-03-01 |",
        "| | |\n|-|-|\n| **Date** | 2024-03-01 |\n| **Status:** | Approved |",
        "| Field | Value |\n|-|-|\n| Status | Accepted |\n| Superseded by | N/A |",
        "| Field | Value |\n|-|-|\n| Status | Accepted |",
        "* Status: accepted <!-- optional -->\n* Deciders: Platform",
        "**Status:** Accepted | **Date:** 2024-03-01",
        "**Date**: 2024-03-01 **Status**: Accepted",
        "Date: 2024-03-01<br>Status: Accepted",
        "**Status: Accepted**",
        "> **Status**: ✅ Accepted",
        "Status: :white_check_mark: `ACCEPTED`",
        "Status: Accepted\n---",
        "**Status**\n\nAccepted",
        "Date: 2024-03-01\nstatus: accepted",
        "**Status:**\n\nAccepted",
        "Status: Accepted\nSuperseded by: —",
        "## Status\n\nAccepted\n\nSuperseded by: none",
        "## Status\n\nAccepted\n\n- Supersedes: N/A\n- **Superseded by:** N/A",
        "## Status\n\nAccepted\n\nSuperseded by:",
        "Status: Accepted\nSuperseded by:\n\nWe met in March 2024.",
        "## Status\n\nAccepted\n\nSuperseded by ADR-XXXX",
        "## Status: Accepted",
        "Status\n------\n\nAccepted",
        "## 1. Status\n\nAccepted (2024-03-01)",
        "## **Status**\nAccepted",
        "##\xa0Status\n\nAccepted",
        "## Status ##\n\n2024-03-01: Accepted",
        "## Status\n\nAccepted; superseded in part by ADR-0009",
        "## Status\n\nAccepted\n\nSuperseded by [ADR 9](0009-x.md) in part",
        "## Status\n\nAccepted (superseded by ADR-9 for the retry policy)",
        "## Status\n\nPartially superseded by [9. Retries](0009-retries.md)",
        "## Status\n\nAccepted\n\nThe advice that we followed before was\nsuperseded by the 2023 handbook.",
        "## Status\n\nAccepted. The advice that we followed before was\nsuperseded by the 2023 handbook.",
        "## Status\n\nAccepted\nThe advice that we followed before was\nsuperseded by the 2023 handbook.",
        "Status: Accepted\n\nThe advice that we followed before was\nsuperseded by the 2023 handbook.",
        "## Status\n\nAccepted\n\nDeprecated endpoints stay until 2026.",
        "## Status\n\nAccepted, to be superseded by ADR-9",
        "## Status\n\nSupersedes [0. Cron](0000-cron.md)\n\nAccepted\n\nAmended by [3. TLS](0003-tls.md)",
        "## Status\n\n- [ ] Proposed\n- [x] Accepted\n- [ ] Superseded",
        "## Status\n\n- 2024-03-01 Accepted\n- 2024-01-01 Proposed",
        "## Status\n\n~~Proposed~~ Accepted",
        "## Status\n\nProposed → Accepted",
        "## Status\n\nProposed 2024-01-01, accepted 2024-03-01",
        "## Status\n\n<!-- Proposed | Rejected -->\nAccepted",
        "## Status\n\n| Date | Status |\n|-|-|\n| 2024-03-01 | Accepted |",
        "```\nStatus: Rejected\n```\n\n## Status\n\nAccepted",
        "Use `<!--` with care.\n\n## Status\n\nAccepted",
        "## Context\n\nNone.\n\n## Status\n\nAccepted",
        "![status](https://img.shields.io/badge/status-accepted-green)",
        "<table><tr><td>Status</td><td>Accepted</td></tr></table>",
        "## Status\n\nThis decision is currently in effect.",
        "Status: Accepted\n\nDeprecated in Python 3.12, distutils must go.",
        "## Status\n\nAccepted\n\nReplaced by hand each year, the keys are a burden.\n\nProposed by Platform",
        "## Status\n\nProposed on 2024-01-01\n\nAccepted on 2024-02-01",
        "Status: Accepted\n\n## State\n\nWe keep it in Redis.",
        "## Summary\n\n### Issue\n\nLost jobs.\n\n### Status\n\nDecided.",
        "| Status | Date |\n|-|-|\n| Accepted | 2024 |\n\n| Approver | Status |\n|-|-|\n| Legal | Pending |",
        "Status: Accepted\n\n## Links\n\n- Superseded by [ADR-XXX](2020-xxx.md)",
        "## État\n\nAccepté",
        "Statut\xa0: Acceptée",
        "## Estado\n\nAceptado",
        "- Status: Angenommen",
        "## Статус\n\nПринято",
        "## ステータス\n\n承認済み",
        "状态：已接受",
    ],
    "proposed": ["Status: In review", "Status: on hold", "## Status\n\nDraft\n\nAmended by [3. TLS](0003-tls.md)"],
    "rejected": ["## Status\n\nRejected", "## Estado\n\nRechazada", "Status: Proposed, then rejected on 2024-03-01"],
    "deprecated": ["## Status\n\nAccepted\n\nDeprecated on 2025-01-01", "> **Deprecated**\n\nStatus: Accepted"],
    "superseded": [
        "## Status\n\nSuperceded by [9. Partial indexes, in part](0009-partial-indexes.md)",
        "## Status\n\nSuperseded by docs/adr/0009-partly-cloudy.md",
        "## Status\n\nAccepted\nSuperseded by ADR-0009",
        "## Status\n\nAccepted, but later superseded by ADR-0009",
        "## Status\n\n~~Accepted~~ Superseded by ADR-0009",
        "Status: Accepted\nSuperseded by: ADR-0009",
        "Status: Accepted\nSuperseded by:\n\n- [ADR 9](0009-x.md)",
        "> ⚠️ This ADR has been superseded by [ADR 9](0009-x.md).\n\n## Status\n\nAccepted",
        "> [!WARNING]\n> Superseded by [ADR 9](0009-x.md).\n\n## Status\n\nAccepted",
        "## Status\n\nAccepted\n\n**Update 2024:** superseded by ADR 9",
        "Status: Accepted\n\n## Links\n\n- Superseded by [ADR 9](0009-x.md)",
        "## Statut\n\nRemplacé par ADR-9",
    ],
    "unknown": [
        "Status: {proposed | rejected | accepted}",
        "Status: Proposed, Accepted, Deprecated, Superseded",
        "## Status\n\nAccepted / Rejected",
        "## Status\n\nAccepted if legal agrees",
        "## Status\n\nNot accepted",
        "## Status\n\n- Proposed\n- Accepted\n- Rejected",
        "## Status\n\nProvisional\n\nImplemented by: a pull request",
        "Status: Accepted\n\n## Status\n\nRejected",
        "| Status | Owner |\n|-|-|\n| Green | Platform |",
        "## Options\n\n### Kafka\n\nStatus: Accepted",
        "<<<<<<< HEAD\nStatus: Accepted\n=======\nStatus: Accepted\n>>>>>>> main",
    ],
}


@pytest.mark.parametrize(("status", "head"), [(status, head) for status, heads in HEADS.items() for head in heads])
def test_the_status_is_read_however_it_is_written(status, head):
    for newline in ("\n", "\r\n", "\r"):
        (adr,) = settled([read(headed(head).replace("\n", newline))])

        assert (adr.status, bool(adr.left_out)) == (status, status == "unknown")
        assert (adr.title, adr.choice) == ("1. Use Redis", "Jobs go through Redis.")


RST = """\
.. _ADR-1:

############
1. Use Redis
############

Status
******

**Accepted** *2024-03-01*

.. Rejected

Decision
********

Jobs go through
Redis.

.. code-block:: text

   Status
   ******
"""
ADOC = (
    "= 1. Use Redis\n:toc:\n\n// Status: Rejected\n\n== Status\n\nAccepted\n\n== Decision\n\nJobs go through Redis.\n"
)
WHOLE = [
    ("1.rst", RST),
    ("1.rst", "1. Use Redis\n===\n\n:Status: Accepted\n\nDecision\n--------\n\nJobs go through Redis.\n"),
    ("1.adoc", ADOC),
    ("1.adoc", ADOC.replace("== Status\n\nAccepted", "|===\n|Status\n|Accepted\n|===")),
    ("1.adoc", ADOC.replace("== Status\n\nAccepted", ":status: accepted")),
    ("1.adoc", ADOC.replace("== Status\n\nAccepted", '[cols="1,3"]\n|===\n|Status |Accepted\n|Owner |Platform\n|===')),
    ("1.md", f'---\ntitle: 1. Use Redis\nStatus: "accepted" # in March\n---{REST}'),
    ("1.md", f"\ufeff---\nstatus: [accepted]\nsuperseded_by: null\nbroken: a: b\n---\n# 1. Use Redis{REST}"),
    ("1.md", f'+++\ntitle = "1. Use Redis"\nstatus = "Accepted"\n+++{REST}'),
    ("1.md", f"1. Use Redis\n===\n\nStatus: Accepted{REST}".replace("1. ", "1\\. ")),
    ("1.md", f"# Title\n\n1\\. Use Redis\n\n# Status\n\nAccepted{REST}"),
    ("1.md", f"\ufeff# 1. Use Redis\n\nStatus: Accepted{REST}".encode("utf-16-le")),
    ("accepted/1.md", f"# 1. Use Redis{REST}"),
]


@pytest.mark.parametrize(("name", "text"), WHOLE)
def test_other_markups_and_front_matters_are_read(name, text):
    adr = read(text, name)

    assert (adr.status, adr.title.replace("\\", ""), adr.choice) == (
        "accepted",
        "1. Use Redis",
        "Jobs go through Redis.",
    )


@pytest.mark.parametrize(
    ("written", "day"),
    [("2024/3/1", "2024-03-01"), ("1st March 2024", "2024-03-01"), ("Mar 1, 2024", "2024-03-01"), ("01/03/2024", "")],
)
def test_a_date_is_read_unless_it_is_ambiguous(written, day):
    assert read(headed(f"Date: {written}")).date == day


@pytest.mark.parametrize("title", ["Data", "State (Redux)", "Decision: Use X", "Drop the old API (deprecated)"])
def test_a_title_may_use_the_words_of_a_label_or_a_status(title):
    adr = read(f"# {title}\n\nStatus: Accepted{REST}")

    assert (adr.status, adr.title) == ("accepted", title)


def test_a_code_page_keeps_its_signs():
    text = headed("Status: Accepted").replace("Redis.", "Redis, at £1200 a year.")

    assert read(text.encode("cp1252")).choice == "Jobs go through Redis, at £1200 a year."


@pytest.mark.parametrize(
    ("section", "decision"),
    [
        ("**Key conventions:**\n\n1. Colour comes from one helper.\n2. No emoji.", "Colour comes from one helper."),
        ("### Storage\n\n![plan](plan.png)\n\nWe use\nPostgres.\n\nMore.", "We use Postgres."),
        (
            "From today we will:\n\n- use Postgres,\n- drop Redis.\n\nMore.",
            "From today we will: use Postgres; drop Redis",
        ),
        ("There are two exit codes:\n\n| a | b |\n|-|-|\n\nMore.", "There are two exit codes:"),
        ('Chosen option: "A "thin" client", because "less" is more.', 'A "thin" client'),
        ('```sh\n# Chosen option: "No"\n```\n\nWe use Postgres.', "We use Postgres."),
    ],
)
def test_the_decision_is_a_sentence(section, decision):
    assert read(f"# A\n\n## Decision\n\n{section}\n\n## Consequences\n\nSome.\n").choice == decision


def test_in_a_folder_without_statuses_all_are_in_force_even_once_one_is_superseded_or_filed():
    bare = {"0001-a.md": headed(""), "0002-b.md": headed("")}
    filed = "---\nstatus: proposed\n---\n# C\n\nThe [decision packet](../c.md) has more.\n"

    assert statuses(bare) == ["accepted", "accepted"]
    assert statuses(bare | {"0003-c.md": filed, "0004-d.md": headed("Status: superseded by 3")}) == [
        *("accepted", "accepted", "proposed", "superseded")
    ]
    assert statuses(bare | {"0003-c.md": f"# [DEPRECATED] C{REST}", "rejected/0004-d.md": headed("")})[2:] == [
        *("deprecated", "rejected")
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("1.md", "# Redis\n\n## Tila\n\nHylätty\n\n## Päätös\n\nEmme käytä Redistä.\n"),
        ("1.md", "# Redis\n\n- Tila: Hylätty\n\n## Päätös\n\nEmme käytä Redistä.\n"),
        ("1.md", headed("<table><tr>\n<th>Status</th>\n<td>Rejected</td>\n</tr></table>")),
        ("1.rst", "Redis\n=====\n\n.. list-table::\n\n   * - Status\n     - Rejected\n"),
    ],
)
def test_a_status_that_was_not_read_is_not_taken_for_none(name, text):
    assert folder({name: text})[name].left_out == "what may be the status could not be read"


def test_every_record_that_is_left_out_is_counted_with_the_cause():
    files = {f"{number}-a.md": headed("") for number in range(1, 6)}
    files |= {"6-a.md": headed("Status: Provisional"), "7-a.docx": b"PK", "8-a.md": bytes(range(256))}
    files |= {"9-a.md": b" " * MAX_ADR_BYTES, "10-a.md": headed("Status: Rejected")}

    assert left_out_lines(folder(files).values()) == [
        "5 ADRs are left out, because there is no status, though other ADRs in the folder have one:"
        " docs/adr/1-a.md, docs/adr/2-a.md, docs/adr/3-a.md and 2 more.",
        "1 ADR is left out, because the status 'Provisional' is not understood: docs/adr/6-a.md.",
        "1 ADR is left out, because .docx files are not read: docs/adr/7-a.docx.",
        "1 ADR is left out, because the file is not text, or mixes encodings: docs/adr/8-a.md.",
        "1 ADR is left out, because the file is over the limit of 1 MB: docs/adr/9-a.md.",
    ]


def test_check_counts_the_records_that_govern_no_file(council):
    council.write("docs/adr/0001-a.md", headed(""))
    council.commit()

    assert "1 accepted ADR (1 with no scope, and so governing no file)" in council("check").out


def test_each_command_says_what_it_left_out_or_dropped(council):
    council.write("src/a.py", "")
    council.write("docs/adr/0001-a.rst", RST + "\nIt governs ``src/a.py``.\n")
    council.write("docs/adr/0002-b.md", headed("Status: Provisional"))
    council.write("docs/adr/0003-c.md", headed("Status: Accepted") + "\nIn `src/`.\n")
    council.write("docs/adr/0004-d.md", headed("Status: Accepted\nSupersedes: 3"))
    council.commit()

    for words in (["check"], ["for", "src/a.py"], ["list", "--adrs"]):
        result = council(*words)
        assert "1 ADR is left out, because the status 'Provisional' is not understood" in result.out + result.err
    assert [row["path"] for row in council("for", "src/a.py", "--json").json] == ["docs/adr/0001-a.rst"]
    assert "docs/adr/0004-d.md says that it supersedes this ADR" in council("check").out
    council.write("src/a.py", "changed\n")
    assert "1 ADR is left out" in council("check", "--base", "HEAD").out
    assert "shows the repository's 4 ADRs" in council("list").err


@pytest.mark.parametrize(
    ("head", "is_dropped"),
    [
        ("## Status\n\nAccepted\n\nSupersedes 1", True),
        ("## Status\n\nAccepted\nSupersedes ADR 1", True),
        ("## Status\n\nAccepted\n\nSupersedes [1. Use Redis](0001-redis.md)", True),
        ("## Status\n\nAccepted (supersedes ADR-0001)", True),
        ("- Status: Accepted\n- **Supersedes:** ADR-7, ADR-1 and ADR-8", True),
        ("| Status | Replaces |\n|-|-|\n| Accepted | #1 |", True),
        ("Status: Accepted\n\n## Links\n\n- Supersedes [the first](./0001-redis.md#status)", True),
        ("Status: Accepted\n\n## Background\n\nThis decision supersedes\nADR-001.", True),
        ("Status: Superseded by 3\nSupersedes: 0001-redis", True),
        ("Status: Proposed\nSupersedes: 1", False),
        ("## Status\n\nAccepted\n\nSupersedes ADR 1 in part", False),
        ("## Status\n\nAccepted\n\nPartially supersedes ADR 1", False),
        ("## Status\n\nAccepted\n\nSupersedes ADR 1's retry policy", False),
        ("## Status\n\nAccepted\n\nSupersedes the retry section of ADR 1", False),
        ("## Status\n\nAccepted\n\nSupersedes 1 cron job", False),
        ("## Status\n\nAccepted\n\nSupersedes RFC 1", False),
        ("Status: Accepted\n\n```\nSupersedes 1\n```", False),
        ("Status: Accepted\nSupersedes: 2", False),
    ],
)
def test_a_record_that_another_supersedes_is_dropped(head, is_dropped):
    old = folder({"0001-redis.md": headed("Status: Accepted"), "0002-b.md": headed(head)})["0001-redis.md"]

    assert old.status == old.front.status == ("superseded" if is_dropped else "accepted")
    assert ("docs/adr/0002-b.md says that it supersedes" in (old.remark or "")) == is_dropped


def test_each_series_has_its_own_numbers():
    files = {
        "ARCH-001-a.md": headed(""),
        "GEN-001-a.md": headed(""),
        "GEN-002-a.md": "---\nsupersedes: [GEN-001]\n---\n# B",
    }

    assert statuses(files) == ["accepted", "superseded", "accepted"]
    assert twins([*files, "GEN-002-b.md", "http-2-only.md", "use-2-queues.md"]) == [["GEN-002-a.md", "GEN-002-b.md"]]


@pytest.mark.parametrize(
    "declared",
    [
        'files: ["src/**/*.{ts,tsx}", "package.json"]',
        'paths:\n  - "src/**/*.{ts,tsx}" # all of it\n  - ./package.json',
        "applies_to:\n- src/**/*.{ts,tsx}\n\n- package.json",
        "globs: src/**/*.{ts,tsx}, package.json",
        "Applies-To: ['src\\**\\*.{ts,tsx}',\n  package.json]",
        "scope: the whole company\nfiles: src/**/*.{ts,tsx}\npaths: [package.json]",
    ],
)
def test_declared_globs_are_the_scope(declared):
    for newline in ("\n", "\r\n"):
        adr = read(f"---\n{declared}\nrules: true\n---\n# A\n\nSee `lib/a.py`.\n".replace("\n", newline))

        assert adr.declared_scope == adr.front.scope == ["src/**/*.{ts,tsx}", "package.json"]


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        ("---\nglobs: **/*.ts, *.md\n---\n# A", ["**/*.ts", "*.md"]),
        ("---\nfiles:\n  - **/*.ts\n  - '!gen/**'\n---\n# A", ["**/*.ts", "!gen/**"]),
        ("---\nfiles: [**/*.ts, *.md]\n---\n# A", ["**/*.ts", "*.md"]),
        ('+++\nfiles = [\n  "a/**",\n  "b/**",\n]\n+++\n# A', ["a/**", "b/**"]),
        ("# A\n\n- Applies to: `src/**`, `lib/`", ["src/**", "lib/"]),
        ("# A\n\nScope: all of our CI/CD", []),
        (f"# A\n\nScope: {'src/a/b/c.py, ' * 40}and their tests", []),
        ('+++\nfiles = ["a/**" "b/**"]\n+++\n# A', ["a/**", "b/**"]),
        ('---\nscope: - "a/**" - "b/**"\n---\n# A', ["a/**", "b/**"]),
        ("---\nscope: all of our CI/CD work\n---\n# A", []),
    ],
)
def test_globs_need_not_be_valid_yaml(text, scope):
    assert read(text).declared_scope == scope


@pytest.mark.parametrize(
    ("prose", "scope"),
    [
        ("**Zod/custom validators** and/or `application/json`, `@sentry/*` or `*.md`.", []),
        ("See app/[id]/page.tsx.", ["app/[id]/page.tsx"]),
        ("`app/[[...rest]]/` and (app/(shop)/cart.tsx)", ["app/[[...rest]]", "app/(shop)/cart.tsx"]),
        ("**src/queue.py** and `src/**/*.py`", ["src/**/*.py", "src/queue.py"]),
        ("[it](../../src/queue.py#L3), [2](0002-b.md) and https://example.com/src/queue.py", ["src/queue.py"]),
        ("Amended by [it](../../src/queue.py)", []),
    ],
)
def test_prose_gives_only_real_paths(prose, scope):
    files = ["app/[id]/page.tsx", "app/[[...rest]]/page.tsx", "app/(shop)/cart.tsx", "src/queue.py", ".archgate/adrs/x"]

    def exists(name):
        return name == "." or any(f"{file}/".startswith(f"{name}/") for file in files)

    assert read(f"# A\n\n{prose}\n", home=".archgate/adrs").named_scope(exists) == scope


@pytest.mark.parametrize(
    ("name", "is_record"),
    [
        *[
            (name, True)
            for name in ("0001-a.rst", "a.adoc", "0001-a.pdf", "0001-a/README.md", "0003-use-a-template.md")
        ],
        *[(name, False) for name in ("index.rst", "template.adoc", "0000-adr-template.md", "notes.txt", "0001-a.png")],
        ("0001-a.rules.yaml", False),
        (f"{1:060}.md", True),
    ],
)
def test_which_files_are_records(name, is_record):
    assert home_of(f"docs/adr/{name}", []) == ("docs/adr" if is_record else None)
