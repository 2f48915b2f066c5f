"""What goes wrong on either side of the embedded engine's thread ends the try, and frees the engine."""

import asyncio
import sys
from itertools import repeat
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from councilkit.providers import embedded
from councilkit.providers.wire import Fault, ReplyStream
from councilkit.support.shutdown import ENGINE


class Panic(BaseException):
    """As a Rust library raises one."""


def chunk(text, finish=None):
    choice = SimpleNamespace(delta=SimpleNamespace(content=text), finish_reason=finish)
    return SimpleNamespace(choices=[choice], usage=None)


@pytest.fixture
def hear(monkeypatch):
    def hear(chunks, reply):
        monkeypatch.setitem(sys.modules, "mistralrs", Mock())
        monkeypatch.setattr(embedded, "warm_up", lambda model: Mock(send_chat_completion_request=lambda _: chunks))
        call = Mock(seat=Mock(words=0), prompt=Mock(schema={}, follow_up=""))
        asyncio.run(asyncio.wait_for(embedded.send(call, reply), 10))

    yield hear
    assert ENGINE.acquire(timeout=10)
    ENGINE.release()


def test_the_reply_is_whole_when_the_try_ends(hear):
    reply = ReplyStream()
    hear([chunk("Post"), chunk("gres", "stop")], reply)
    assert (reply.text, reply.stop) == ("Postgres", "end")


def test_a_listener_that_fails_ends_the_try(hear):
    with pytest.raises(BrokenPipeError):
        hear(repeat(chunk("on and "), 1000), ReplyStream(on_event=Mock(side_effect=BrokenPipeError)))


@pytest.mark.parametrize(
    ("error", "kind"),
    [(ValueError("over the sequence length"), "overflow"), (ValueError("no"), "rejected"), (Panic("no"), "rejected")],
)
def test_an_engine_that_fails_halfway_is_a_fault(hear, error, kind):
    def chunks():
        yield chunk("Post")
        raise error

    with pytest.raises(Fault) as raised:
        hear(chunks(), ReplyStream())
    assert (raised.value.kind, raised.value.words) == (kind, str(error))
