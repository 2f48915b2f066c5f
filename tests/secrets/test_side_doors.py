"""What the guard or `.councilignore` refuses does not leave, and is not stored, by any other way."""

import gzip
import io
import json
import stat
import tarfile
import zipfile
from unittest.mock import Mock

import pytest
from governed import STORE, WORKER, code, on_a_branch, reviewed
from provider import Error, ballot
from sample import QUEUE, plant

from councilkit.briefing.diff import Sides
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.signing import sign
from councilkit.decisions.surroundings import Surroundings
from councilkit.experiments.copies import take_copies
from councilkit.repository.offered import OfferedFiles
from councilkit.secrets import keyring
from councilkit.secrets.guard import Guard
from councilkit.support.errors import BadInput

TOKEN = "ghp_" + "q7Zr" * 9
BODY = [f"MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8c{at:02}" for at in range(20)]
PEM = "\n".join(["-----BEGIN PRIVATE" + " KEY-----", *BODY, "-----END PRIVATE" + " KEY-----"])
QUICK = ("--mode", "quick")


def sent(provider):
    return "\n".join(seen.prompt for seen in provider.requests)


def asks(provider, role="advisor", **wanted):
    provider.on(lambda seen: json.dumps(wanted) if seen.phase == "explore" else ballot(findings=[]), role=role)


def adr(title):
    return f"# {title}\n\n## Status\n\nAccepted\n\n## Decision\n\nWe do so in `src/queue/`.\n"


def test_an_ignored_decision_is_not_among_the_accepted_ones_that_seats_hear_of(council, provider):
    council.write("docs/adr/0001-close.md", adr("1. Close the Leeds office"))
    council.write("docs/adr/0002-queue.md", adr("2. Keep one broker"))
    council.write(".councilignore", "0001-*\n")
    council.commit()
    result = council.debate(*QUICK)
    assert "one broker" in sent(provider) and "Leeds" not in sent(provider)
    assert "1 decision that .councilignore keeps out" in result.err


@pytest.mark.parametrize("on_the_base", [True, False])
def test_a_review_that_may_not_send_the_decision_is_incomplete(council, on_the_base):
    on_a_branch(council).write(".councilignore", "council-packets/\n")
    if on_the_base:
        council.commit()
        council.git("branch", "-f", "main")
    council.write(WORKER, "import redis\n")
    found = reviewed(council)
    assert not found.decisions and not found.diff.text
    assert [one.file for one in found.diff.left_out] == [WORKER] and QUEUE in found.gaps[0]


def test_a_change_cannot_release_a_file_to_reviewers_who_explore(council, provider):
    on_a_branch(council).write(".councilignore", "legal/\n")
    council.write("legal/terms.py", "margin = 40\n")
    council.write("legal/rates.py", code("rebate"))
    council.commit()
    council.git("branch", "-f", "main")
    council.git("rm", "-q", ".councilignore")
    council.git("mv", "legal/rates.py", "src/rates.py")
    council.write(WORKER, "import redis\n")
    council.commit()
    asks(provider, "skeptic", read=["legal/terms.py", "src/rates.py", STORE], grep=["margin"])
    council("review", "--base", "main", *council.gateway, "--yes", "--explore", "--members", "skeptic")
    assert "store_3" in sent(provider) and "= 40" not in sent(provider) and "rebate" not in sent(provider)


def test_a_run_does_not_go_on_with_a_file_that_was_ignored_since(council, provider):
    council.write("plans/merger.md", "We buy Initech.\n")
    council.commit()
    provider.on(Error(400), phase="quick", times=1)
    provider.on(json.dumps({"grep": ["buy"]}), phase="explore")
    assert council.debate(*QUICK, "--explore").code == 1
    council.write(".councilignore", "plans/\n")
    provider.requests.clear()

    refused = council.debate(*QUICK, "--explore")
    assert (refused.code, provider.requests) == (2, []) and "plans/merger.md" in refused.err
    assert council.debate(*QUICK, "--explore", "--fresh").code == 0 and "Initech" not in sent(provider)


def test_a_diff_shows_no_line_of_a_private_key_that_begins_above_its_hunk(council, provider):
    for debug in (False, True):
        council.write("settings.py", f'KEY = """\n{PEM}"""\nDEBUG = {debug}\n')
        council.commit()
    assert council.debate(*QUICK, "--git-ref", "HEAD~1").code == 0
    assert "+DEBUG = True" in sent(provider) and "MIIE" not in sent(provider)


def test_an_old_diff_is_judged_by_its_own_files_and_not_by_those_on_disk(council, provider):
    for word in ("horse", "staple"):
        council.write("k/db.yaml", "kind: Secret\nstringData:\n" + "  a: b\n" * 9 + f"  note: battery {word}\n")
        council.write("k/settings.py", f'KEY = """\n{PEM}"""\nNAME = {len(word)}\n')
        council.commit()
    council.git("mv", "k", "moved")
    council.commit()
    result = council.debate(*QUICK, "--git-ref", "HEAD~1^!")
    assert "k/db.yaml may hold keys" in result.err and "+NAME = 6" in sent(provider)
    assert "battery" not in sent(provider) and "MIIE" not in sent(provider)


def test_evidence_with_a_secret_is_neither_copied_nor_shown_in_the_diff_since(council, provider):
    council.write("settings.py", f'KEY = """\n{PEM}"""\nDEBUG = False\n')
    council.commit()
    council.write("draft.md", f"Use {TOKEN}.\n")
    council.write("mine.md", "Private.\n").chmod(0o600)
    council.debate(*QUICK, "--context-files", "settings.py,draft.md,mine.md", "--allow-secrets", "--slug", "queue")
    council("accept", "queue")
    (copy,) = council.cwd.glob(".git/council-evidence/*")
    assert (copy.read_text(), stat.S_IMODE(copy.stat().st_mode)) == ("Private.\n", 0o600)

    council.write("settings.py", f'KEY = """\n{PEM}"""\nDEBUG = True\n')
    provider.requests.clear()
    council.debate(*QUICK, "--supersedes", "queue")
    assert "+DEBUG = True" in sent(provider) and "MIIE" not in sent(provider)


def test_the_packet_keeps_no_lines_of_a_folder_elsewhere(council, provider):
    council.write("notes.md", "The client pays 900 a month.\n", under=council.folder / "other")
    asks(provider, grep=["client"])
    result = council.debate(*QUICK, "--explore-in", council.folder / "other")
    assert "900 a month" in sent(provider) and "900 a month" not in result.packet


def test_a_history_names_nobody_from_a_trailer(council, provider):
    council.write("a.py", "a = 1\n")
    council.git("add", "-A")
    council.git("commit", "-qsm", "Add a\n\nIt was wanted.")
    asks(provider, history=["a.py"])
    council.debate(*QUICK, "--explore")
    assert "It was wanted." in sent(provider) and "Test Owner" not in sent(provider)


def test_drafting_rules_tells_nothing_of_what_a_refused_file_holds(council):
    council.write("deploy/db.yaml", "kind: Secret\ndata:\n  hunter22: eA==\n")
    council.write("legal/a.txt", "hunter22\n")
    council.write(".councilignore", "legal/\n")
    (council.cwd / "link.txt").symlink_to("legal/a.txt")
    council.write("app.py", "hunter22\n")
    council.commit()
    around = Surroundings(Decisions(council.cwd))
    assert around.where_terms_are("`hunter22`", around.in_scope([])) == "`hunter22` is in 1 file: app.py"


def test_an_experiment_gets_no_archive_to_unpack(council):
    council.write("dump.sql.gz", gzip.compress(TOKEN.encode() * 9))
    with zipfile.ZipFile(council.cwd / "runbook.docx", "w", zipfile.ZIP_DEFLATED) as document:
        document.writestr("word/document.xml", TOKEN * 9)
    with tarfile.open(council.cwd / "backup", "w") as tar:
        tar.addfile(tarfile.TarInfo(".env"), io.BytesIO())
    council.write("app.py", "PK = 1\n")
    council.commit()
    offered = OfferedFiles(council.cwd, council.cwd, "")
    kept = {}
    _, copy = take_copies(offered, Sides(), lambda name: False, Guard(), Mock(kept=kept, keep=kept.__setitem__))
    assert list(copy) == ["app.py"]


def test_a_note_is_held_against_the_keyring_only_if_it_could_hold_a_key(council, inside, monkeypatch):
    path, opened = plant(council), []
    council.write("in-keyring/xai", "", under=council.state)
    monkeypatch.setattr(keyring, "read", lambda family: opened.append(family) or "dummy-kept-xai-0451")
    with inside.environment():
        with pytest.raises(BadInput, match="one of your own keys"):
            sign(Decisions(council.cwd), "queue", "accept", note="Paid with dummy-kept-xai-0451.")
        sign(Decisions(council.cwd), "queue", "accept", note="Agreed at the 2026 review.")
    assert opened == ["xai"] and "dummy-kept" not in path.read_text()
