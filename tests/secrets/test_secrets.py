"""The secret guard. Every credential here is made up at run time."""

import json
import random
import string
import textwrap
from base64 import b64encode

import pytest
from harness import PROJECT, key_of
from hypothesis import given
from hypothesis import strategies as st
from provider import ballot, verdict

from councilkit.calls.listening import SafeStream
from councilkit.secrets.guard import MASK, Guard
from councilkit.secrets.key_files import is_key_file

RANDOM = random.Random(7)
HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(RANDOM.choices(alphabet, k=length))


TOKENS = {
    "anthropic": f"sk-ant-api03-{noise(40)}_{noise(52)}AA",
    "openai": f"sk-proj-{noise(70)}-{noise(80)}",
    "moonshot": f"sk-{noise(48)}",
    "deepseek": f"sk-{noise(32, HEX)}",
    "openrouter": f"sk-or-v1-{noise(64, HEX)}",
    "xai": f"xai-{noise(80)}",
    "groq": f"gsk_{noise(52)}",
    "google": f"AIza{noise(35)}",
    "hugging face": f"hf_{noise(34, string.ascii_letters)}",
    "github": f"ghp_{noise(36)}",
    "github, fine-grained": f"github_pat_{noise(22)}_{noise(59)}",
    "gitlab": f"glpat-{noise(20)}",
    "aws": "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "stripe": f"sk_live_{noise(24)}",
    "slack": f"xoxb-{noise(12, string.digits)}-{noise(13, string.digits)}-{noise(24)}",
    "slack webhook": f"hooks.slack.com/services/T{noise(8)}/B{noise(8)}/{noise(24)}",
    "npm": f"npm_{noise(36)}",
    "pypi": f"pypi-AgE{noise(150)}",
    "sendgrid": f"SG.{noise(22)}.{noise(43)}",
    "jwt": f"eyJ{noise(33)}.eyJ{noise(120)}.{noise(43)}",
}
TOKEN, VALUE, PASSWORD = TOKENS["github"], noise(32), "Tr0ub" + "4dor!x"
KEY_LINES = textwrap.wrap(b64encode(RANDOM.randbytes(247)).decode(), 64)


def pem(label="RSA PRIVATE KEY", *headers):
    return "\n".join([f"-----BEGIN {label}-----", *headers, *KEY_LINES, f"-----END {label}-----"]) + "\n"


@pytest.mark.parametrize("vendor", TOKENS)
def test_a_vendors_token_is_masked_whole_wherever_it_stands(vendor):
    for form in ("%s", "Use %s.", '{"a": "x\\n%s"}', "?k%%3D%s&b", "\x1b[1m%s\x1b[0m", "@@\n+%s\n", "密钥%s"):
        assert Guard().mask(form % TOKENS[vendor]) == form % MASK


KEY_FORMS = {
    "plain": pem(),
    "openssh, crlf": pem("OPENSSH PRIVATE KEY").replace("\n", "\r\n"),
    "encrypted": pem("RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED", f"DEK-Info: AES-128-CBC,{noise(32, HEX)}", ""),
    "pgp": pem("PGP PRIVATE KEY BLOCK", "Version: 2", ""),
    "json": json.dumps({"a": pem("PRIVATE KEY")}),
    "json in json": json.dumps(json.dumps({"a": pem("PRIVATE KEY")}).replace("/", "\\/")),
    "yaml": "tls: |\n" + textwrap.indent(pem("EC PRIVATE KEY"), "    "),
    "added": textwrap.indent(pem(), "+"),
    "added yaml": textwrap.indent(pem(), "+    "),
    "removed": textwrap.indent(pem(), "-"),
    "comment": textwrap.indent(pem(), "// "),
    "strings": " +\n".join(f'  "{line}\\n"' for line in pem().splitlines()),
    "one line": pem().replace("\n", " "),
}


@pytest.mark.parametrize("form", KEY_FORMS)
def test_a_private_key_is_masked_whole_in_any_wrapping(form):
    text = f"Before.\n{KEY_FORMS[form]}\nAfter."
    masked = Guard().mask(text)
    assert Guard().first(text).kind == "a private key"
    assert not [piece for line in KEY_LINES for piece in line.split("/") if len(piece) > 5 and piece in masked]
    assert masked.startswith("Before.") and masked.endswith("After.")


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("postgres://app:%s@db.internal/app", PASSWORD),
        ("redis://:%s@cache:6379", VALUE),
        ("DB_PASSWORD=%s", PASSWORD),
        ("SMTP_PASS: '%s'", PASSWORD),
        ("Server=db;Pwd=%s; next", PASSWORD),
        ('password: str = "%s"', "k9(Lm" + "[2qZx"),
        ("<password>%s</password>", PASSWORD),
        ('{"clientSecret": "%s"}', VALUE),
        ('{\\"api_key\\": \\"%s\\"}', VALUE),
        ('os.environ["MISTRAL_API_KEY"] = "%s"', VALUE),
        ("İ ZAI_API_KEY=%s", f"{noise(32, HEX)}.{noise(16)}"),
        ("aws_secret_access_key = %s", f"{noise(13)}/{noise(10)}+{noise(15)}"),
        ("SECRET_KEY_BASE: %s", noise(128, HEX)),
        ("//registry.example/:_authToken=%s", VALUE),
        ("/v1?access_token=%s&page=2", VALUE),
        ("auth_token: %s", "qwzkrt4mbvxplh7" + "gdsnfj2ywc"),
        ("AccountKey=%s;", noise(86) + "=="),
        ('curl -H "Authorization: Bearer %s"', VALUE),
        ("password: %s", "hunter2" * 2),
        *(("DB_PASSWORD=%s next", f"{PASSWORD}{mark}3q") for mark in ("&", ",", ";", "<", "\\", "&k;")),
        ("DB_PASSWORD=%s", "k8&" + "Qz!r4Tp"),
        ("DB_PASSWORD=%s", "Tom&" + "Jerry2024"),
        ("docker run -e DB_PASSWORD=%s app", "HO&HH1K" + "@Ex6GCsQ7"),
        ("JWT_SECRET=%s", f"k8Qz&{VALUE}"),
        ("JWT_SECRET=%s", f"{VALUE}&k8Qz"),
        ('{"password": "%s"}', f"{PASSWORD}\\\\3q"),
        ("ENV DB_PASSWORD %s", f"{VALUE}&3q"),
        ("/login?password=%s&next=/home", PASSWORD),
        ("/login?password=%s&amp;next=/home", PASSWORD),
        ("Password=%s;User ID=app", PASSWORD),
        ("{password:%s,user:app} next", PASSWORD),
        ("PGPASSWORD=%s&&psql app", PASSWORD),
        ("/v1?api_key=%s&${query}", "7f3c2a9e-41d8-" + "4b6a-9c05-e2b7d1f08a63"),
        ("postgres://app:%s@db.internal/app", "k8@Qz/" + "r4Tp!w"),
        ("DB_PASSWORD=%s", "{q7$Z(" + "r4;Tp<w"),
        ("password=%s\\nuser=app", PASSWORD),
        ("login(password=%s) or fail()", PASSWORD),
        ('AZURE_OPENAI_KEY = "%s"', noise(32, HEX)),
    ],
    ids=lambda item: item if "%s" in item else "",
)
def test_a_value_is_known_by_the_name_or_address_around_it(form, value):
    assert Guard().mask(form % value) == form % MASK


LOOSE_FORMS = """
- name: DB_PASSWORD\\n  value: "%s"
API_KEY_STAGING="%s"
**Password:** %s
**API key**: `%s`
STRIPE_KEY=%s
ZAI_KEY=%s
ACME_KEY=%s
DB_PASSWORD_DEV=%s
API_KEYS=%s,%s
dbPass = "%s"
const apiKey string = "%s"
const API_KEY: &str = "%s";
API_KEY: Final = "%s"
os.getenv("API_KEY", "%s")
process.env.API_KEY || "%s"
define('DB_PASSWORD','%s');
ENV API_TOKEN %s
CREATE USER app WITH PASSWORD '%s';
curl -u admin:%s localhost
deploy --token %s --yes
"""


@pytest.mark.parametrize("form", LOOSE_FORMS.strip().split("\n"))
def test_under_a_looser_name_or_form_only_a_random_value_is_a_secret(form):
    form = form.replace("\\n", "\n")
    assert Guard().mask(form.replace("%s", VALUE[:20])) == form.replace("%s", MASK)
    for value in (
        "your-key-goes-here",
        "${FROM_THE_VAULT}",
        "production-eu-west-2",
        "7f3c2a9e-41d8-4b6a-9c05-e2b7d1f08a63",
    ):
        assert Guard().first(form.replace("%s", value)) is None


HARMLESS = f"""
function derive(password: Uint8Array, salt: Uint8Array) and check(password: Uint8Array): void
login(password="wrongpassword1")
password = "argon2id"
password: PBKDF2-SHA256
Password: 8-character minimum
first_pass = layer2norm
OLDPWD=/Users/bob2/x
CACHE_KEY={VALUE} PUBLIC_KEY={VALUE} primary_key = "{VALUE}" BUILD_KEY={noise(40, HEX)}
password_hash = "{VALUE}", API_KEY_ID={VALUE}, key: {VALUE}
commit {noise(40, HEX)}, sha256:{noise(64, HEX)}, id 7f3c2a9e-41d8-4b6a-9c05-e2b7d1f08a63
"js-tokens": {{"version": "4.0.0", "integrity": "sha512-{noise(86)}=="}}, "next-auth": "^4.24.5"
golang.org/x/oauth2 v0.21.0 h1:{noise(43)}=
checksum = "{noise(64, HEX)}"
"secret": "sha256:{noise(64, HEX)}"
"next_page_token": "{noise(40)}", "cache_key": "{noise(32, HEX)}", "public_key": "{noise(44)}"
PublicKeyToken={noise(16, HEX)}
data:image/png;base64,{noise(30)}{TOKENS["aws"]}{noise(30)}
ANTHROPIC_API_KEY=sk-ant-api03-your-key-goes-here-please
OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
aws_access_key_id = AKIAIOSFODNN7EXAMPLE
api_key: ${{{{ secrets.API_KEY_2024 }}}}
password: ${{DB_PASSWORD_2}}
password = "changeme123"
password = request.form2.password
/login?password=test&$top=10 and PGPASSWORD=$PW1&sleep 5
fn login(password: &Secret2String) and /login?password=&user2name=app
password = base64.b64decode(blob)
password_label = "Password"; password: "Passwort"
token = tokenizer.next_token_v2()
private_key: Ed25519PrivateKey, api_key: ApiGatewayApiKey
max_token: 128000000, "secret": "projects/app/secrets/db-2"
postgres://user:password@localhost/db and amqp://rabbit:rabbit@queue and https://x:${{TOKEN}}@host
the task-queue-and-worker-pool-design, sk-learn-compatible-estimator-v2
if line == "-----BEGIN RSA PRIVATE KEY-----":
{pem("CERTIFICATE")}{pem("PUBLIC KEY")}
"""


def test_hashes_lock_files_placeholders_and_code_are_not_secrets():
    assert Guard().mask(HARMLESS) == HARMLESS


def test_key_files_are_known_by_name():
    keys = ".env .ENV.local prod.env .env.pubsub id_ed25519 republic.key cert.p12 privkey.pem .netrc app.tfstate"
    others = ".env.example .env.sample example.env id_ed25519.pub public.key pubkey.pem cert.pem env.py keys.md"
    assert [name for name in f"{keys} {others}".split() if is_key_file(name)] == keys.split()


@given(*[st.lists(st.sampled_from(["token=", "sk-", "://", "@", "İ", "\ud800", " ", "\n", "a", '"'])).map("".join)] * 2)
def test_no_text_around_a_secret_hides_it(before, after):
    for secret, text in ((TOKEN, TOKEN), (VALUE, f"api_key={VALUE}")):
        assert secret not in Guard().mask(f"{before}\n{text}\n{after}")


@pytest.mark.parametrize("rest", ["&remember_me", "&..."])
def test_a_password_is_found_whatever_follows_its_ampersand(rest):
    assert "Winter2024" not in Guard().mask(f"/login?password=Winter2024{rest}")


def test_generated_passwords_are_seldom_missed():
    draw, marks = random.Random(1), string.ascii_letters + string.digits + "!@#$%^&*"
    passwords = ["".join(draw.choices(marks, k=16)) for _ in range(500)]
    for form in ("DB_PASSWORD=%s", '{"password": "%s"}', "postgres://app:%s@db/app"):
        assert sum(Guard().first(form % password) is None for password in passwords) < 25


def test_djangos_secret_key_is_seldom_missed():
    draw, marks = random.Random(1), string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)"
    keys = ["".join(draw.choices(marks, k=50)) for _ in range(500)]
    for form in ("SECRET_KEY = '%s'", "SECRET_KEY = 'django-insecure-%s'", "SECRET_KEY=%s"):
        assert sum(Guard().mask(form % key) != form.replace("django-insecure-", "") % MASK for key in keys) < 25


SECRETS = [f"password: {PASSWORD}", f"curl -u admin:{VALUE}", pem(), pem().rpartition("\n-----END")[0], TOKEN]


@given(st.lists(st.sampled_from([*SECRETS, "\n", " ", '"', ",", "text"]), max_size=5).map(" ".join))
def test_masking_leaves_a_ballot_readable(objection):
    masked = json.loads(Guard().mask(json.dumps({"objection": objection, "option": "Redis"})))
    assert masked["option"] == "Redis"


@given(st.integers(1, 40))
def test_a_stream_is_masked_as_the_whole_text_is_however_it_is_cut(size):
    text = f"Use {TOKEN} and password: {PASSWORD} or API_KEYS={VALUE}, {VALUE[::-1]} then\n{pem()}and no more."
    stream = SafeStream(Guard().mask)
    pieces = [stream.take(text[at : at + size]) for at in range(0, len(text), size)]
    assert "".join([*pieces, stream.rest()]) == Guard().mask(text)


def test_a_local_servers_stock_key_is_an_ordinary_word(council):
    council.env["LMSTUDIO_API_KEY"] = "lm-studio"
    result = council.debate("--mode", "quick", "--gateway-token", "anything", "--goal", "Run anything on lm-studio")
    assert result.front["goal"] == "Run anything on lm-studio"


@pytest.mark.slow
def test_the_public_cases_and_our_own_source_pass(council, shared):
    for folder in (shared / "cases", PROJECT / "councilkit", PROJECT / "prompts"):
        plan = council.debate("--mode", "quick", "--dry-run", "--json", "--context-files", folder).json
        assert len(plan["sources"]) > 3
        assert [why for why in plan["left_out"] if "binary" not in why and "picture" not in why] == []


@pytest.mark.parametrize(
    ("words", "finding"),
    [
        (["--context-files", ".env"], ".env is a key file"),
        (["--context-files", "innocent.md"], "innocent.md is a key file, or a link to one"),
        (["--context-files", "deploy.txt"], "deploy.txt:2 holds what looks like a private key"),
        (["--context-files", "notes.md"], "notes.md:3 holds what looks like a GitHub token"),
        (["--context-files", "notes.md:2-3"], "notes.md:3 holds"),
        (["--context-files", "change.patch"], ".env (in change.patch) is a key file"),
        (["--context-files", "-"], "standard input:1 holds what looks like one of your own keys"),
        (["--context", f"We use {TOKEN}"], "the owner's context holds"),
        (["--goal", f"Rotate {TOKEN}"], "the goal:1 holds"),
        (["--topic", f"Rotate {TOKEN}?", "--dry-run"], "the topic:1 holds"),
        (["--option", "Keep", "--option", TOKEN], "--option:1 holds"),
        (["--search-query", TOKEN], "--search-query:1 holds"),
    ],
    ids=lambda item: item if isinstance(item, str) else "",
)
def test_a_secret_is_refused_before_any_call_by_place_and_never_by_value(council, provider, words, finding):
    council.provision("xai")
    council.write(".env", f"A={VALUE}\n")
    (council.cwd / "innocent.md").symlink_to(".env")
    council.write("deploy.txt", "The key:\n" + pem())
    council.write("notes.md", f"# Notes\r\n\r\nUse {TOKEN} for CI.\r\n")
    council.write("change.patch", f"diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -0,0 +1 @@\n+A={VALUE}\n")
    result = council.debate(*words, stdin=key_of("xai").encode())
    assert (result.code, provider.requests, provider.visits, council.journals()) == (2, [], [], [])
    assert finding in result.err
    assert not [value for value in (TOKEN, VALUE, KEY_LINES[0], key_of("xai")) if value in result.out + result.err]


def test_a_secret_in_a_diff_is_placed_in_its_file(council):
    council.write("app.py", "a\n" * 20)
    council.commit()
    council.write("app.py", "a\n" * 20 + f"b\nclient = Client('{TOKEN}')\n")
    result = council.debate("--git-ref", "uncommitted")
    assert result.code == 2
    assert "app.py:22 (in the diff) holds what looks like a GitHub token" in result.err


def test_a_folder_is_sent_without_the_files_that_hold_secrets(council, provider):
    council.write("app/.env.example", HARMLESS)
    council.write("app/notes.md", TOKEN)
    result = council.debate("--mode", "quick", "--context-files", "app")
    assert [source["path"] for source in result.front["context"]] == ["app/.env.example"]
    assert "app/notes.md:1 holds what looks like a GitHub token" in result.err
    assert TOKEN not in provider.requests[0].prompt + result.err + result.packet


def test_a_secret_in_a_reply_is_masked_in_the_packet_the_json_and_the_journal(council, provider):
    provider.on(ballot(prose=f"Use {TOKEN}.\n\n{pem()}", objection=f"password: {PASSWORD}"), role="skeptic")
    provider.on(verdict(tldr=f"Rotate {TOKEN} and {key_of('gateway')}."), role="chair")
    result = council.debate("--json")
    assert result.code == 0
    assert result.json["tldr"] == f"Rotate {MASK} and {MASK}."
    assert council.journals()
    everything = result.out + result.err + council.everything_stored() + provider.seen(role="chair")[0].prompt
    assert not [value for value in (TOKEN, PASSWORD, KEY_LINES[1], key_of("gateway")) if value in everything]


def test_allowed_secrets_are_sent_but_never_printed_or_stored_even_when_a_reply_repeats_them_bare(council, provider):
    values = (TOKEN, PASSWORD, VALUE, KEY_LINES[1], "correct horse battery")
    files = [
        council.write(".env", f"STAGE=production\nOTHER={VALUE}\nDB_PASS='correct horse battery'\n"),
        council.write("deploy.txt", pem()),
    ]
    provider.on(ballot(prose=f"In production I saw {', '.join(values)}.", quotes=[VALUE]), role="skeptic")
    words = ("--allow-secrets", "--context-files", ".env,deploy.txt", "--goal", f"Rotate {TOKEN}")
    words += ("--context", f"password={PASSWORD}")
    results = [council.debate(*words, *more) for more in (["--dry-run"], [])]
    assert all(value in provider.requests[0].shared for value in values)
    assert "In production I saw" in results[1].packet
    for file in files:
        file.unlink()
    everything = "".join(result.out + result.err for result in results) + council.everything_stored()
    assert not [value for value in values if value in everything]


@pytest.mark.parametrize("form", [["--dry-run"], ["--dry-run", "--json"], ["--json"], []], ids=" ".join)
def test_an_allowed_secret_in_the_question_is_sent_but_not_printed_or_stored(council, provider, form):
    question = ("--goal", f"Hide {TOKEN}", "--topic", f"Rotate {TOKEN}?", "--option", "No", "--option", TOKEN)
    result = council.debate(*question, "--allow-secrets", "--mode", "panel", *form)
    assert result.code == 0
    assert any(f"Rotate {TOKEN}?" in seen.shared for seen in provider.requests) == ("--dry-run" not in form)
    assert TOKEN[4:].lower() not in (result.out + result.err + council.everything_stored()).lower()
