"""A run knows every key in the keyring, whichever families sit."""

import pytest

from councilkit.secrets import keyring
from councilkit.support.errors import BadInput

KEY = "dummy-kept-xai-0451"


@pytest.fixture(autouse=True)
def _kept(council):
    council.provision("moonshot")
    council.write("in-keyring/xai", "", under=council.state)


def test_the_stored_key_of_a_family_that_does_not_sit_is_refused(inside, provider, monkeypatch):
    opened = []
    monkeypatch.setattr(keyring, "read", lambda family: opened.append(family) or KEY)
    inside.seat("kimi", context=f"We pay with {KEY}.")
    assert opened == []
    assert "one of your own keys" in inside.failure("kimi", context=f"We pay with {KEY}.")
    assert provider.requests == []


def test_a_keyring_that_no_seat_needs_and_that_is_locked_is_a_warning(inside, monkeypatch):
    def locked(family):
        raise BadInput("The keyring cannot be used.")

    monkeypatch.setattr(keyring, "read", locked)
    assert "not searched for your stored keys of xai" in str(inside.ask("kimi").warnings)
