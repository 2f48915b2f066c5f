"""Credentials that a format states in its own way, with no `name = value` to tell by.

The patterns run on the text in lower case. To be quick, each begins with a literal or has a word that it needs.
"""

import re
from collections.abc import Iterator

from councilkit.secrets.values import UUID, SecretSpan, compiled, is_password, is_random_token, looks_generated

_PASSWORD = "pass(?:word|wd|phrase)", "pwd"
_KEY_KINDS = ("api", "access", "secret", "private", "account", "auth", "client", "license", "signing")
_TOKEN = "secret", "token", f"key(?:{'|'.join(f'(?<={kind}key)|(?<={kind}[_.-]key)' for kind in _KEY_KINDS)})"
_QUOTED = r"""["'](?P<value>[^\s"'\\]{8,400}+)["']"""
_BARE = r"""["']?(?P<value>[^\s"'\\;]{8,400}+)"""
_SESSION = r"(?:sess|sid\b|auth|token|jwt|remember)[\w.-]{0,40}+"
_COOKIE_VALUE = r"(?P<value>[\w%.:+/=~|-]{16,4000}+)"


def _named_apart(name: str) -> tuple[str, ...]:
    """The forms in which a name and its value are two attributes, two fields or two arguments."""
    return (
        rf"""{name}["'][ \t\r\n]{{1,80}}+value ?= ?{_QUOTED}""",  # web.config, Spring
        rf"""{name}["']>\s{{0,80}}+(?:<value>)?(?P<value>[^\s<]{{8,400}}+)</""",  # Spring, Android
        rf"""{name}</(?:[\w-]{{0,20}}name|key)>\s{{0,80}}+<(?:[\w-]{{0,20}}value|string)>(?P<value>[^\s<]{{8,400}}+)</""",
        rf"""{name}["'],\s{{0,80}}+["']?value["']?: ?{_QUOTED}""",  # a HAR, Postman
        rf"""{name}" ?\{{[^{{}}]{{0,400}}?\bdefault\s{{0,40}}+= ?{_QUOTED}""",  # a Terraform variable
        rf"""{name}\( ?{_QUOTED}(?:\.tochararray\(\))? ?\)""",  # a setter or a builder
    )


_PASSWORDS = (
    *((name[:3], form) for name in _PASSWORD for form in _named_apart(name)),
    (
        "password |",
        r"(?m)(?:^|\| )(?:[\w-]{1,20} )?password \| (?P<value>[^\s|`]{8,400}+)(?: \||[ \r]*$)",
    ),  # a sheet's row
    ("requirepass", rf"requirepass[ \t]{{1,40}}+{_BARE}"),
    ("masterauth", rf"masterauth[ \t]{{1,40}}+{_BARE}"),
    ("identified ", rf"identified (?:with \w{{1,40}} )?by {_BARE}"),
    ("machine ", rf"machine \S{{1,200}}+\s{{1,40}}+login \S{{1,200}}+\s{{1,40}}+password {_BARE}"),
    ("@tcp(", r""":(?P<value>[^\s"'`:]{6,100}?)@tcp\("""),  # Go's MySQL driver
    ("@unix(", r""":(?P<value>[^\s"'`:]{6,100}?)@unix\("""),
    ("jdbc:oracle:", r"""jdbc:oracle:\w{1,8}:\w{1,64}/(?P<value>[^\s"'@]{6,100}+)@"""),
    ("mysql", rf"mysql(?:dump|admin)? [^\n]{{0,200}}?(?<= )-p{_BARE}"),
    ("sshpass", rf"sshpass -p ?{_BARE}"),
    ("redis-cli", rf"redis-cli [^\n]{{0,200}}?(?<= )-a {_BARE}"),
    ("docker login", rf"docker login [^\n]{{0,200}}?(?<= )-p {_BARE}"),
)
_TOKENS = (
    *((name[:3], form) for name in _TOKEN for form in _named_apart(name)),
    ("_authtoken", r"""_authtoken ?= ?["']?(?P<value>[\w.+/=-]{16,400}+)"""),  # .npmrc
    ("sig=", r"(?:[?&;]|\\u0026)sig=(?P<value>[\w%+/=]{40,200}+)"),  # an Azure shared access signature
    ("x-amz-signature=", r"x-amz-signature=(?P<value>[0-9a-f]{64})"),
    ("authorization", r"""authorization",\s{0,80}+"value": ?"(?:\w{1,12} )?(?P<value>[\w.~+/=-]{16,4000}+)"""),
    ("cookie", rf"""{_SESSION}",\s{{0,80}}+"value": ?"{_COOKIE_VALUE}"""),
)
_COOKIE_HEADER = r"""(?:["']?: ?["']?|",\s{0,80}+"value": ?")(?P<cookies>[^\n"']{16,8000}+)"""


def stated_credentials(text: str, lowered: str) -> Iterator[SecretSpan]:
    for start, end in _values(lowered, _PASSWORDS):
        value = text[start : min(end, start + 200)]
        if is_password(value, quoted=True) or looks_generated(value):
            yield SecretSpan(start, end, "a password")
    for start, end in (*_values(lowered, _TOKENS), *_session_cookies(lowered)):
        value = text[start : min(end, start + 200)]
        is_identifier = re.fullmatch(UUID, value) and "_authtoken" not in lowered[max(start - 16, 0) : start]
        if is_random_token(value) and not is_identifier:
            yield SecretSpan(start, end, "a credential")


def _values(lowered: str, forms: tuple[tuple[str, str], ...]) -> Iterator[tuple[int, int]]:
    for word, form in forms:
        if word in lowered:
            yield from (match.span("value") for match in compiled("", form).finditer(lowered))


def _session_cookies(lowered: str) -> Iterator[tuple[int, int]]:
    for header in compiled("cookie", _COOKIE_HEADER).finditer(lowered):
        cookies = compiled("", rf"{_SESSION}={_COOKIE_VALUE}").finditer(lowered, *header.span("cookies"))
        yield from (cookie.span("value") for cookie in cookies)
