"""Runs council.py in a fork of a process that has already imported it, which saves a second on every command."""

import multiprocessing
import multiprocessing.forkserver
import os
import runpy
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from multiprocessing.connection import Connection
from pathlib import Path
from unittest.mock import patch

TESTS = Path(__file__).resolve().parent
STREAMS = {"stdin": "wb", "stdout": "rb", "stderr": "rb"}  # as the test opens its end of a pipe


@cache
def _server():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["preloaded"])
    clean = {"LANG": "C.UTF-8", "PYTHONPATH": os.pathsep.join(map(str, (TESTS, TESTS.parent)))}
    with patch.dict(os.environ, clean, clear=True):
        multiprocessing.forkserver.ensure_running()
    return context


def usual(env):
    """Whether Python starts with these variables as it does with none."""
    return env.get("LANG") == "C.UTF-8" and not any(name.startswith(("PYTHON", "LC_")) for name in env)


def suits(command, env, options):
    """Not for a test of how Python starts or ends: its variables, Popen's other options, a stream that fails."""
    plain = options.keys() <= {*STREAMS, "start_new_session", "preexec_fn"} and all(
        stream in (subprocess.PIPE, subprocess.DEVNULL) or (isinstance(stream, int) and os.isatty(stream))
        for stream in map(options.get, STREAMS)
    )
    can_be_sent = isinstance(options.get("preexec_fn"), partial | None)  # a lambda cannot be pickled
    return usual(env) and plain and can_be_sent and command[0] == sys.executable


class Fork:
    """As much of `subprocess.Popen` as the tests use. A stream is PIPE, DEVNULL or a terminal."""

    def __init__(self, command, cwd, env, start_new_session=False, preexec_fn=None, **streams):
        self.args = command
        (self.stdin, self.stdout, self.stderr), theirs = zip(*(_ends(streams[n], n) for n in STREAMS), strict=True)
        steps = [step for step in (start_new_session and os.setsid, preexec_fn) if step]
        self._process = _server().Process(target=_become, args=(command[1:], env, cwd, theirs, steps))
        self._process.start()
        self.pid = self._process.pid
        self._heard = None
        for end in theirs:
            end.close()

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def communicate(self, data=None, timeout=None):
        if self._heard is None:
            pool = ThreadPoolExecutor(3)
            pool.submit(_feed, self.stdin, data)
            self._heard = [pool.submit(_drain, stream) for stream in (self.stdout, self.stderr)]
            pool.shutdown(wait=False)
        self.wait(timeout)
        return tuple(heard.result(timeout) for heard in self._heard)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.communicate()


def _ends(stream, name):
    """The test's end of a stream, if it has one, and the command's, in a form that can be sent to the fork."""
    if stream != subprocess.PIPE:
        return None, Connection(os.open(os.devnull, os.O_RDWR) if stream == subprocess.DEVNULL else os.dup(stream))
    theirs, ours = os.pipe() if name == "stdin" else reversed(os.pipe())
    return os.fdopen(ours, STREAMS[name]), Connection(theirs)


def _feed(stream, data):
    if stream and not stream.closed:
        with suppress(BrokenPipeError), stream:
            stream.write(data or b"")


def _drain(stream):
    if stream and not stream.closed:
        with stream:
            return stream.read()
    return b""


def _become(argv, env, cwd, streams, steps):
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    os.chdir(cwd)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # and so does nohup
    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
        stream.close()
    for step in steps:
        step()
    sys.stdin = os.fdopen(0, "r", encoding="utf-8", errors="surrogateescape", closefd=False)
    sys.stdout = os.fdopen(1, "w", encoding="utf-8", errors="surrogateescape", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False)
    sys.argv = argv
    runpy.run_path(argv[0], run_name="__main__")
