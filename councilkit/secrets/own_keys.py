"""The user's own keys. The guard knows them by value, so they are caught whatever they look like."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from councilkit.secrets import keyring
from councilkit.secrets.guard import Guard
from councilkit.secrets.values import STOCK_PASSWORD, looks_random
from councilkit.support.errors import BadInput
from councilkit.support.files import config_dir, read_text

_ALWAYS_A_KEY = r"\w*(?:API_?KEY|_TOKEN|SECRET_ACCESS_KEY)|AWS_BEARER_TOKEN_\w+"
_SECRET_WORD = r"SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|TOKEN(?![A-Z])|API_?KEY|_(?:PASS|PWD|PW|PAT)(?![A-Z])"
_KEY_WORD = r"KEYS?(?![A-Z])|(?<![A-Z])AUTH\Z|_SK\Z|\AOP_SESSION"
# These say where a secret is or what it is called, or hold a key that is meant to be seen.
_ABOUT_A_SECRET = (
    r"_(?:FILE|PATH|DIR|URL|URI|ENDPOINT|HOST|NAME|ID|ARN|REF|TYPE|HEADER|PREFIX|BACKEND|HELPER|COMMAND|CMD|STORE"
    r"|PROVIDER|MODE|VERSION|REGION|USER|USERNAME|EXPIRY|EXPIRATION|TTL)\Z"
    r"|PUBLI(?:C|SHABLE)|(?:CACHE|GPG|PROJECT|SITE|CONFIG|SESSION)_KEY"
)
_PLACE = r"(?:~|\.{0,2}|[A-Za-z]:)[/\\](?:[a-z._-]+|Users)[/\\].*|\w+://.*"


def own_guard(*others: str) -> Guard:
    """A guard that knows the keys in the environment, and `others`, such as one that was given by a flag."""
    return Guard([*_from_environment(), *others])


def keyring_keys_for(text: str) -> list[str]:
    """The keys in the keyring, if the text has a word that could be one. Opening the keyring may raise a prompt."""
    could_be_one = any(re.search(r"[\dA-Z]", word[1:]) for word in re.findall(r"[\w.+=-]{16,}", text))
    return list(map(keyring.read, keyring.kept())) if could_be_one else []


def _from_environment() -> Iterator[str]:
    configured = _configured_variables()
    for name, value in os.environ.items():
        if name in configured or _holds_a_key(name.upper(), value.strip()):
            yield value
        if "WEBHOOK" in name.upper():  # whoever has its address can post to it
            yield from filter(looks_random, re.findall(r"/([\w-]{16,})/?\Z", value.strip()))
        yield from filter(_is_distinctive, re.findall(r"://[^\s:/@]*:([^\s/@]+)@", value))  # as in DATABASE_URL


def _holds_a_key(name: str, value: str) -> bool:
    if re.fullmatch(_ALWAYS_A_KEY, name):
        return not re.fullmatch(STOCK_PASSWORD, value)
    if re.search(_ABOUT_A_SECRET, name) or re.fullmatch(_PLACE, value):
        return False
    if re.search(_SECRET_WORD, name):
        return _is_distinctive(value)
    return bool(re.search(_KEY_WORD, name)) and looks_random(value)


def _is_distinctive(password: str) -> bool:
    """Whether a password is unusual enough to look for. With `DB_PASSWORD=postgres`, most files would be refused."""
    return not (re.fullmatch(r"[a-z_-]{1,15}", password) or re.fullmatch(STOCK_PASSWORD, password))


def _configured_variables() -> set[str]:
    """Each `key_variable` in the user's config. It is read as text, so that a broken config hides none."""
    names = set[str]()
    for file in config_dir().glob("[Cc]onfig.y*ml"):
        with suppress(BadInput):
            names.update(re.findall(r"""key_variable["']?\s*:\s*["']?(\w+)""", read_text(file)))
    return names
