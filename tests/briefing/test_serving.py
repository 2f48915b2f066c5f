"""What a seat gets when it reads or searches, and what it never gets."""

import json
import subprocess
from base64 import b64encode
from io import BytesIO

import docx
import pytest
from provider import ballot

from councilkit.briefing import explored
from councilkit.briefing.explored import Explored
from councilkit.briefing.exploring import serve
from councilkit.model.brief import Brief
from councilkit.model.exploring import Exploring, Wanted
from councilkit.repository.offered import OfferedFiles
from councilkit.repository.sending import SendRules
from councilkit.secrets.guard import Guard

WORDS = "plain horse staple"
SECRET = f"apiVersion: v1\nkind: Secret\nmetadata: {{name: db}}\ndata:\n  db: {b64encode(WORDS.encode()).decode()}\n"
PACKET = "---\nformat: 1\nstatus: proposed\ntopic: Which backlog?\nseats: []\n---\n# Backlog\n"


@pytest.fixture
def ask(council):
    council.write("README.md", "A shop.\n")
    council.commit()

    def one(verb, text):
        brief = Brief(goal="", topic="", exploring=Exploring(1, 30_000, "shop"))
        files = Explored(OfferedFiles(council.cwd, council.cwd, "Which backlog?"), Guard())
        [found] = serve(files, brief, {"skeptic": [Wanted(verb, text)]})
        return found

    return one


def git(folder, *words):
    identity = "-c", "user.name=Owner", "-c", "user.email=owner@example.com"
    subprocess.run(["git", "-C", folder, *identity, *words], check=True, capture_output=True)


def word_file(text):
    document, saved = docx.Document(), BytesIO()
    document.add_paragraph(text)
    document.save(saved)
    return saved.getvalue()


KEPT = """
secrets/db_password.txt .vault_pass .vault_pass.txt ansible/vault-password deploy/.secrets/db config/secrets.prod.yaml
db-password.txt github_token api-key.txt ApiKey.txt client_secret_123.apps.json prod.tfvars .aws/config .ssh/deploy
.docker/config.json gcp-service-account.json group_vars/all/vault.yml Secrets/smtp creds.json .my.cnf .bash_history
app-secrets/redis.conf k8s/db-secret.yaml prod.kubeconfig passwords.xlsx id_rsa_work rootpw.secret
prod.env.local db.pgpass
"""
SENT = """
secrets/guard.py docs/secrets.md secrets/README.md auth/password_reset.html tokens.json config/secrets.example.yaml
password_policy.yaml keyboard.json monkey.txt bypass.txt compass.yaml package.json .github/workflows/ci.yml .nvmrc
"""


def test_a_file_that_nobody_chose_stays_if_its_name_suggests_keys(tmp_path):
    rules = SendRules(tmp_path)
    assert [name for name in (KEPT + SENT).split() if rules.why_not(name)] == KEPT.split()


def test_naming_a_file_lifts_suspicion_but_does_not_send_a_key_file(council):
    council.write(".councilignore", "legal/\n")
    rules = SendRules(council.cwd)
    assert rules.why_not("legal/deal.md") == "is kept out by .councilignore"
    assert not rules.why_not("legal/deal.md", named=True) and not rules.why_not("secrets/db.txt", named=True)
    assert rules.why_not(".vault_pass", named=True) == "is a key file"


def test_a_packet_cannot_lead_to_a_file_through_a_link_or_past_gitignore(council):
    council.write(".gitignore", "build/\n")
    for name in ("build/out.txt", "secrets/db", "notes.txt"):
        council.write(name, WORDS)
    (council.cwd / "link.txt").symlink_to("secrets/db")
    council.commit()
    causes = [SendRules(council.cwd).why_not_on_disk(name) for name in ("build/out.txt", "link.txt", "notes.txt")]
    assert causes == ["is ignored by git", "may hold keys, and is sent only if named", None]


@pytest.mark.parametrize(
    "data",
    [
        SECRET.encode(),
        SECRET.replace("\n", "\r").encode(),
        SECRET.replace("\n", "\r\n").encode("utf-16"),
        f"kind: ConfigMap\n---\nstringData:\n  db: {WORDS}\nkind: 'Secret'\n".encode(),
        json.dumps({"data": {"db": "cGxhaW4="}, "kind": "Secret"}).encode(),
        b"r7Kq2mXv" + b"9LpZ4wTb\n",
    ],
    ids=["secret", "cr", "utf-16", "second document", "json", "one random word"],
)
def test_a_file_that_nobody_chose_stays_if_its_content_suggests_keys(ask, council, data):
    council.write("deploy/db.yaml", data)
    assert ask("read", "deploy/db.yaml").refused
    assert not ask("grep", "7Kq2").shown and not ask("grep", "db").shown


def test_neither_exploring_nor_a_folder_sends_what_is_kept_for_keys(council, provider):
    files = {"ops/db.yaml": SECRET, "ops/secrets/db_password.txt": WORDS, "ops/.vault_pass": WORDS}
    for name, text in {**files, "ops/README.md": "How we deploy.\n"}.items():
        council.write(name, text)
    council.commit()
    wanted = json.dumps({"read": list(files), "grep": ["horse", "db:"]})
    provider.on(lambda seen: wanted if seen.phase == "explore" else ballot(), role="skeptic")

    result = council.debate("--explore", "--context-files", "ops")

    assert result.code == 0 and result.packet.count("**refused:**") == 3
    assert all(name in result.err for name in files)
    assert not [seen for seen in provider.requests if WORDS in seen.prompt or SECRET[-20:-1] in seen.prompt]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", "Café licence;£1200\r\n".encode("cp1252")),
        ("a.ps1", "# CAFÉ LICENCE\r\n".encode("utf-16")),
        ("a.docx", word_file("The café licence ends in May.")),
        ("a.html", b"<p>The caf&eacute; licence</p>"),
        ("a.ipynb", json.dumps({"cells": [{"cell_type": "markdown", "source": ["café licence"]}]}).encode()),
        ("tracked.log", "café licence\n".encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_search_finds_what_a_read_would_show(ask, council, name, data):
    council.write(name, data)
    council.commit()
    council.write(".gitignore", "*.log\n")
    council.write(".gitattributes", "* binary\n")
    found = ask("grep", "café licence")
    assert [excerpt.name for excerpt in found.excerpts] == [name] and not found.note


def test_a_search_names_what_it_did_not_search(ask, council, monkeypatch):
    monkeypatch.setattr(explored, "SEARCHED_DOCUMENTS", 2)
    files = {"a.pdf": b"%PDF-1.4 damaged", "b.docx": word_file("One"), "c.docx": word_file("licence")}
    for name, data in {**files, "d.log": b"licence\n" * 300_000, "e.bin": bytes(range(256))}.items():
        council.write(name, data)
    note = ask("grep", "licence").note
    assert note == "no file that may be read holds these words; not searched: a.pdf, c.docx, d.log"


def test_a_seat_is_told_that_a_file_lies_in_a_submodule(ask, council):
    council.write("engine/core.py", "licence = 1\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(council.cwd / "engine", *words)
    for _ in ("untracked", "tracked"):
        assert "engine/, a submodule" in ask("read", "engine/core.py").note
        assert "engine/, a submodule" in ask("list", "engine").note
        assert ask("grep", "licence").note.endswith("not searched: engine/")
        git(council.cwd, "add", "engine")


def test_what_is_refused_takes_no_place_in_a_search(ask, council):
    for number in range(20):
        council.write(f"backlog-{number}.md", PACKET)
        council.write(f"backlog-{number}.txt", f"backlog ghp_{'q7Zr' * 9}\n")
    council.write("docs/deep/queue.md", "The backlog is short.\n")
    found = ask("grep", "backlog")
    assert (found.listing, found.note) == ("docs/deep/queue.md:1-1\n1| The backlog is short.", "")


def test_a_search_does_not_tell_whether_a_guess_at_a_secret_is_right(ask, council):
    council.write("deploy.sh", f"export T=ghp_{'q7Zr' * 9}\n")
    right, wrong = ask("grep", "ghp_q7"), ask("grep", "ghp_q8")
    assert (right.listing, right.note, right.refused) == (wrong.listing, wrong.note, wrong.refused)


def test_a_search_shows_some_files_and_names_more(ask, council):
    for number in range(10, 40):
        council.write(f"{number}.txt", "one\nlicence\n")
    found = ask("grep", "licence")
    assert len(found.excerpts) == 8 and found.listing.endswith("31.txt:2, 32.txt:2, and up to 7 more")


def test_a_search_of_many_large_files_misses_none(ask, council):
    holding = {0: "STRASSE", 7: "Straße", 8: "strasse", 19: "Strasse"}
    for number in range(20):
        council.write(f"f{number:02}.txt", "Filler.\n" * 6000 + holding.get(number, ""))
    found = ask("grep", "strasse")
    assert sorted(found.files) == [f"f{number:02}.txt" for number in holding]


def test_a_diff_leaves_out_and_names_the_files_that_must_stay(council, provider):
    council.write(".councilignore", "legal/\n")
    kept = ["legal/deal é.md", "secrets/db_password.txt", "ops/db.yaml"]
    for name in [*kept, "app.py"]:
        council.write(name, SECRET + "  a: b\n" * 9 if name == "ops/db.yaml" else "Before\n")
    council.commit()
    for name in kept:
        council.write(name, (council.cwd / name).read_text() + f"  last: {WORDS}\n")
    assert "No file in the diff may be sent" in council.debate("--git-ref", "uncommitted").err

    council.write("app.py", "After\n")
    result = council.debate("--mode", "quick", "--git-ref", "uncommitted")
    assert "+After" in provider.requests[0].prompt and WORDS not in provider.requests[0].prompt
    assert all(f"not in the diff: {name}" in " ".join(result.err.split()) for name in kept)


def test_allowing_secrets_sends_a_folders_key_files_but_not_what_is_listed(council):
    for name in ("ops/.env", "ops/secrets/db.txt", "ops/deal.md"):
        council.write(name, WORDS)
    council.write(".councilignore", "deal.md\n")
    plan = council.debate("--dry-run", "--json", "--allow-secrets", "--context-files", "ops").json
    assert len(plan["sources"]) == 2 and plan["left_out"] == ["1 file in ops that .councilignore keeps out"]
