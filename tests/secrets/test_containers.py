"""Credentials that only their surroundings give away, and the user's own keys. All are made up at run time."""

import json
import textwrap
from base64 import b64encode

import pytest

from councilkit.secrets.guard import MASK, Guard
from councilkit.secrets.own_keys import own_guard

WORDS, PASSWORD, VALUE = "plainhorsestaple", "r7Kq2mXv" + "9LpZ4wTb", "Zx81LmQ4" + "vT7pRk2Ns9WbY3cH"


def encoded(text):
    return b64encode(text.encode()).decode()


SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: billing\ndata:\n  username: YmlsbGluZw==\n  db: %s\n"
SECRETS = [
    SECRET,
    SECRET.replace("\n", "\r\n"),
    textwrap.indent(SECRET, "+"),
    f"Apply this:\n\n```yaml\n{SECRET}```\n",
    "kind: ConfigMap\ndata:\n  colour: aquamarine\n---\nstringData:\n  db: '%s'\nkind: Secret\n",
    "kind: Secret\ndata:\n  key: %s\n",
    "kind: Secret\ndata:\n  tls.key: |\n    %s\ntype: kubernetes.io/tls\n",
    "items:\n- kind: Secret\n  data: {db: %s}\n",
    json.dumps({"kind": "Secret", "data": {"db": "%s"}}, indent=2),
    json.dumps({"kind": "Secret", "data": {"db": "%s"}}, separators=(",", ":")),
]


@pytest.mark.parametrize("form", SECRETS)
def test_a_kubernetes_secret_is_masked_whatever_its_value_looks_like(form):
    assert Guard().mask(form % encoded(WORDS)) == form % MASK


@pytest.mark.parametrize("value", ["{{ .Values.db | b64enc }}", "${DB}", "<base64>", encoded("changeme")])
def test_a_kubernetes_secret_with_a_stand_in_passes(value):
    assert Guard().first(SECRET % value) is None


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("The database password is %s.", PASSWORD),
        ("I changed the password to `%s` today", PASSWORD),
        ("Our API key is %s, so", VALUE),
        ("password:\n  %s\nuser: app", PASSWORD),
        ("api_key: >-\n  %s\n", VALUE),
        ("API_KEY_ACME=%s", VALUE),
        ("user,password\nann,\nbob,%s\n", PASSWORD),
        ("| Host | Admin password |\n| --- | --- |\n| db | `%s` |\n", PASSWORD),
        ("blob: %s\n", encoded(f"ghp_{'q7Zr' * 9}")),
        ("+%s\n", encoded(f"postgres://app:{PASSWORD}@db/app")),
    ],
)
def test_a_credential_is_found_in_a_sentence_a_table_the_next_line_or_base64(form, value):
    assert Guard().mask(form % value) == form % MASK


def test_the_same_forms_pass_without_one():
    text = (
        "The password is required. The token is base64-encoded.\npassword:\n  minLength8chars: true\n"
        f"user,password\nann,changeme123\n\nblob: {encoded('An ordinary sentence, encoded.')}\n"
    )
    assert Guard().mask(text) == text


def test_a_range_from_the_middle_of_a_private_key_is_refused(council):
    key = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *[VALUE * 2] * 4, "-----END PRIVATE KEY-----"])
    council.write("notes.txt", f"Before\n{key}\nAfter\n")
    result = council.debate("--dry-run", "--context-files", "notes.txt:4-5")
    assert result.code == 2 and "notes.txt:4 holds what looks like a private key" in result.err
    assert council.debate("--dry-run", "--context-files", "notes.txt:1-1,notes.txt:8-8").code == 0


OWN = "AWS_SECRET_ACCESS_KEY DEPLOY_TOKEN AWS_BEARER_TOKEN_BEDROCK DB_PASSWORD PGPASSWORD SMTP_PASS GITHUB_PAT"
OWN += " CLIENT_SECRET SECRET_KEY_BASE acme_api_key TOKEN_PROD"


@pytest.mark.parametrize(
    ("name", "setting", "key"),
    [
        *((name, WORDS, WORDS) for name in OWN.split()),
        ("ACME_KEY", f" {VALUE}\n", VALUE),
        ("DATABASE_URL", f"postgres://app:{WORDS}@db/app", WORDS),
    ],
)
def test_a_key_in_the_environment_is_known_by_its_value(monkeypatch, name, setting, key):
    monkeypatch.setenv(name, setting)
    assert own_guard().mask(f"Try {key} or {encoded(key)} now") == f"Try {MASK} or {MASK} now"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("POSTGRES_PASSWORD", "postgres"),
        ("DB_PASSWORD", "myshop_dev"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/shop/google.json"),
        ("TOKEN_URL", "https://login.example/oauth2"),
        ("SECRET_NAME", "Billing-Database-2"),
        ("SORT_KEY", "created_at"),
        ("GPG_KEY", VALUE),
        ("STRIPE_PUBLISHABLE_KEY", VALUE),
        ("MAX_TOKENS", "10000000"),
    ],
)
def test_a_setting_that_is_no_key_is_an_ordinary_word(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert own_guard().first(f"We use {value} here") is None


@pytest.mark.parametrize(("name", "start"), [("STRIPE_SK", ""), ("CHAT_WEBHOOK_URL", "https://chat.example/hooks/")])
def test_a_key_is_known_by_a_short_name_or_at_the_end_of_a_webhook(monkeypatch, name, start):
    key = "Zq81mWx7" + "Lp02KdRt55aB"
    monkeypatch.setenv(name, start + key)
    assert own_guard().mask(f"see {start}{key}") == f"see {start}[secret removed]"


def test_the_brief_and_a_sign_off_know_the_same_keys(council, provider):
    keys = {"AWS_SECRET_ACCESS_KEY": "plainhorse", "DEPLOY_TOKEN": "plainstaple", "WORK": "plainbattery"}
    council.env |= keys
    council.configure("endpoints: {work: {url: 'http://127.0.0.1:9/v1', key_variable: WORK}}\n")
    for key in keys.values():
        result = council.debate("--context", f"It failed with {key}")
        assert result.code == 2 and "one of your own keys" in result.err and key not in result.err
    assert not provider.requests

    assert council.debate("--mode", "quick", "--slug", "queue").code == 0
    for key in keys.values():
        result = council("accept", "queue", "--by", "Owner", "--note", f"Rotate {key}")
        assert result.code == 2 and "--note holds what looks like one of your own keys" in result.err
