"""`council key` against GNOME Keyring, on a session bus of the test's own."""

import json
import os
import pty
import shutil
import signal
import subprocess

import pytest
from harness import key_of
from sample import plant

ASK = ("ask", "Why?", "--yes")
BUS = """<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""
SESSION = """printf secret | gnome-keyring-daemon --foreground --unlock --components=secrets > /dev/null &
until dbus-send --session --print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets/aliases/default \
  org.freedesktop.DBus.Properties.Get string:org.freedesktop.Secret.Collection string:Locked > /dev/null 2>&1
do kill -0 $! || exit; sleep 0.1; done
echo "$DBUS_SESSION_BUS_ADDRESS"; wait"""


@pytest.fixture
def secret_service(council):
    assert shutil.which("gnome-keyring-daemon"), "Run `bash .ci/run`, which installs GNOME Keyring."
    config = council.write("bus.conf", BUS, under=council.folder)  # the stock one would start services on demand
    env = {"PATH": os.defpath, "HOME": str(council.home), "XDG_RUNTIME_DIR": str(council.folder)}
    command = ["dbus-run-session", f"--config-file={config}", "--", "sh", "-c", SESSION]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True) as session:
        try:
            council.env["DBUS_SESSION_BUS_ADDRESS"] = session.stdout.readline().strip()
            yield
        finally:
            os.killpg(session.pid, signal.SIGKILL)


def keep(council, family):
    result = council("key", "set", family, stdin=f"dummy-kept-{family}-0451\n".encode())
    assert result.code == 0, result.err
    return result


def test_a_kept_key_comes_last_and_is_in_no_file(council, provider, secret_service):
    def sent(*words):
        assert council(*ASK, *words).code == 0
        return json.dumps(provider.requests[-1].headers)

    keep(council, "anthropic")
    assert "dummy-kept-anthropic" in sent()
    assert council(*ASK, "--keys", "env").code == council(*ASK, "--keys", "op").code == 2

    council.provision("anthropic")
    assert key_of("anthropic") in sent()
    assert "dummy-kept-anthropic" in sent("--keys", "keyring")
    assert council("key", "list", "--json").json == {"keys": [{"family": "anthropic", "behind": "ANTHROPIC_API_KEY"}]}

    del council.env["ANTHROPIC_API_KEY"]
    council.env["COUNCIL_OP_VAULT"] = "Work"
    council.fake_op({}, locked=True)
    assert "dummy-kept-anthropic" in sent("--assign", "advisor=sonnet")
    assert "dummy-kept" not in council.everything_stored()


def test_a_kept_key_is_refused_in_a_note(council, secret_service):
    path = plant(council)
    keep(council, "anthropic")
    refused = council("accept", "queue", "--note", "Paid with dummy-kept-anthropic-0451.")
    assert refused.code == 2 and "one of your own keys" in refused.err and "dummy-kept" not in path.read_text()


def test_a_key_is_typed_without_echo(council, provider, secret_service):
    ours, theirs = pty.openpty()
    process = council.start("key", "set", "grok", stdin=theirs, start_new_session=True)
    assert process.stderr.read(9) == b"xAI key: "
    os.write(ours, b"dummy-typed-0451\n")
    assert council.finish(process).code == 0
    os.write(theirs, b"end")
    assert b"dummy" not in os.read(ours, 1000)
    for end in (ours, theirs):
        os.close(end)

    assert council(*ASK, "--assign", "advisor=grok").code == 0
    assert provider.requests[0].headers["authorization"] == "Bearer dummy-typed-0451"


def test_keys_are_removed_one_by_one_or_all(council, secret_service):
    for family in ("anthropic", "xai", "openrouter"):
        keep(council, family)
    for typed in (b"", b"two words"):
        assert council("key", "set", "xai", stdin=typed).code == 2

    assert council("key", "remove").code == 2
    assert council("key", "remove", "xai").out == "Removed 1 key: xai.\n"
    assert council("key", "remove", "--all").out == "Removed 2 keys: anthropic, openrouter.\n"
    assert council("key", "list", "--json").json == {"keys": []}


def test_a_keyring_out_of_reach_stops_the_run_and_not_a_dry_one(council, provider, secret_service):
    keep(council, "anthropic")
    council.provision("moonshot")
    del council.env["DBUS_SESSION_BUS_ADDRESS"]

    assert council(*ASK, "--dry-run", "--json").json["credentials"]["anthropic"] == "the keyring (not read yet)"
    result = council(*ASK)
    assert (result.code, "no system keyring" in result.err, provider.requests) == (2, True, [])


@pytest.mark.parametrize("setting", [{}, {"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring"}])
def test_with_no_keyring_nothing_is_kept(council, setting):
    council.env |= setting
    result = council("key", "set", "anthropic", stdin=key_of("anthropic").encode())

    assert (result.code, "no system keyring" in result.err, council.everything_stored()) == (2, True, "")


def test_a_key_in_the_wrong_place_is_not_repeated(council):
    for words in (["set", key_of("xai")], [key_of("xai")], ["set", "xai", key_of("xai")]):
        result = council("key", *words)
        assert (result.code, "dummy" in result.err) == (2, False)
