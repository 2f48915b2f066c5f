"""Credentials as formats state them, and as editors and mailers change them. All are made up at run time."""

import json
import quopri
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from councilkit.secrets.guard import MASK, Guard
from councilkit.secrets.normalising import Normalised

RANDOM = random.Random(11)
HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(RANDOM.choices(alphabet, k=length))


PASSWORD, VALUE = "r7Kq2mXv" + "9LpZ4wTb", noise(32)
PASSWORD_FORMS = [
    '<add key="DbPassword" value="%s" />',
    '<property name="password"\n          value="%s"/>',
    '<property name="password"><value>%s</value></property>',
    "<key>Password</key>\n<string>%s</string>",
    'variable "db_password" {\n  type    = string\n  default = "%s"\n}',
    "requirepass %s",
    'dsn := "app:%s@tcp(db:3306)/app"',
    'source.setPassword("%s");',
    "CREATE USER app IDENTIFIED BY '%s';",
    "ALTER USER app IDENTIFIED WITH caching_sha2_password BY '%s';",
    "mysql -u app -p%s shop",
    "jdbc:oracle:thin:app/%s@db:1521/shop",
    "password = “%s”",
    "password\u00a0=\u00a0%s",
    "password：%s",
    '\x1b[36mpassword\x1b[0m = \x1b[33m"%s"',
    "Host | db\nAdmin password | %s\n",
    "password = &quot;%s&quot;",
]
TOKEN_FORMS = [
    ('<add key="ApiKey" value="%s"/>', VALUE),
    ("//registry.example/:_authToken=%s", "7f3c2a9e-41d8-" + "4b6a-9c05-e2b7d1f08a63"),
    ("https://a.blob.core.windows.net/b?sv=2024-11-04&sp=r&sig=%s", noise(43) + "%3D"),
    (json.dumps({"name": "Authorization", "value": "Bearer %s"}, indent=2), VALUE),
    (json.dumps({"name": "X-Api-Key", "value": "%s"}), VALUE),
    (json.dumps({"name": "Cookie", "value": "theme=dark; sessionid=%s"}), VALUE),
    (json.dumps({"cookies": [{"name": "connect.sid", "value": "%s"}]}, indent=1), VALUE),
    ("Set-Cookie: JSESSIONID=%s; Path=/", noise(32, HEX)),
    ("https://api.telegram.org/bot%s/getMe", f"{noise(10, string.digits)}:AA{noise(33)}"),
    ("Use %s.", f"glrt-{noise(20)}"),
    ("Use %s.", f"glsa_{noise(32)}_{noise(8, HEX)}"),
    ("Use %s.", f"M{noise(23)}.{noise(6)}.{noise(27)}"),
    ("Use %s.", f"{noise(32, HEX)}-us14"),
    ("Use %s.", f"sq0csp-{noise(43)}"),
    ("Use %s.", f"{noise(14)}.atlasv1.{noise(67)}"),
    ("Use %s now.", f"{noise(3)}8Q~{noise(34)}"),
]


@pytest.mark.parametrize(("form", "value"), [*((form, PASSWORD) for form in PASSWORD_FORMS), *TOKEN_FORMS])
def test_a_credential_is_found_as_its_format_states_it(form, value):
    assert Guard().mask(form % value) == form % MASK


@pytest.mark.parametrize("form", PASSWORD_FORMS)
@pytest.mark.parametrize("value", ["${DB_PASSWORD}", "changeme", "your-password-here"])
def test_a_stand_in_passes_in_every_form(form, value):
    assert Guard().first(form % value) is None


@pytest.mark.parametrize("margin", range(30, 76, 5))
def test_a_soft_line_break_does_not_hide_a_token(margin):
    token = f"ghp_{noise(36)}"
    mail = quopri.encodestring(f"{'w' * margin} {token} is the one.\n".encode()).decode()
    assert Guard().mask(mail).replace("=\n", "") == f"{'w' * margin} {MASK} is the one.\n"


def test_a_secret_that_was_allowed_in_curly_quotes_is_masked_when_it_comes_back_bare():
    guard = Guard()
    guard.learn_from(f"password = “{PASSWORD}”")
    assert guard.mask(f"It is {PASSWORD}.") == f"It is {MASK}."


@given(st.lists(st.sampled_from(["a", "b", "=\n", "=\r\n", "\u200b", "“", "&quot;", "=3D", "\u00a0"])).map("".join))
def test_every_letter_is_traced_to_its_place_in_the_given_text(text):
    plain = Normalised(text)
    for place, letter in enumerate(plain.text):
        if letter in "ab":
            assert text[slice(*plain.original(place, place + 1))] == letter


def test_a_password_in_curly_quotes_stops_the_run(council, provider):
    council.write("notes.md", f"Access\n\npassword = “{PASSWORD}”\n")
    result = council.debate("--context-files", "notes.md")
    assert result.code == 2 and "notes.md:3" in result.err and PASSWORD not in result.err
    assert not provider.seen()
