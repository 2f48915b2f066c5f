"""A request may end up in a log or a traceback."""

from councilkit.model.request import Request


def test_it_shows_neither_its_token_nor_what_was_piped():
    shown = repr(Request(topic="Move?", gateway_token="dummy-token", piped=b"private"))
    assert "Move?" in shown and "dummy-token" not in shown and "private" not in shown
