"""Runs the product in this process, with a harness's environment: for a rule's many cases."""

import asyncio
import io
import os
import signal
import tempfile
import threading
import time
from contextlib import ExitStack, chdir
from pathlib import Path
from unittest.mock import patch

import forking
from harness import Council, Result

from council import main
from councilkit import run as api

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class CouncilInside(Council):
    """Calls the command's `main`. It still gets a process where it is started, fed, or run beside another."""

    def __call__(self, *words, stdin=None, cwd=None, **options):
        if stdin is not None or options or not _alone() or not forking.usual(self.env):
            return super().__call__(*words, stdin=stdin, cwd=cwd, **options)
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
        with ExitStack() as stack:
            for number in SIGNALS:
                stack.callback(signal.signal, number, signal.getsignal(number))
            stack.callback(time.tzset)
            stack.enter_context(patch.dict(os.environ, self.env, clear=True))
            time.tzset()
            stack.enter_context(chdir(cwd or self.cwd))
            stack.enter_context(patch.object(tempfile, "tempdir", None))
            stack.enter_context(patch("councilkit.calls.caller.BACKOFF", 0.01))
            nothing = stack.enter_context(Path(os.devnull).open(encoding="utf-8"))
            argv = self.command(*words)[1:]
            stack.enter_context(patch.multiple("sys", argv=argv, stdin=nothing, stdout=out, stderr=err))
            try:
                code = main()
            except SystemExit as ended:
                code = ended.code or 0
        result = Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode(), cwd or self.cwd)
        assert "Traceback" not in result.err, result.err
        return result


def _alone():
    """Whether the command could have this thread's signals and event loop to itself."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return threading.current_thread() is threading.main_thread()
    return False


class Inside:
    def __init__(self, council):
        self.council = council

    def environment(self):
        return patch.dict(os.environ, self.council.env, clear=True)

    def request(self, **more):
        usual = {"goal": "Halve on-call pages", "topic": "Move the job queue to Postgres?", "write_packet": False}
        return api.Request(cwd=self.council.cwd, **usual | more)

    def plan(self, **more):
        with self.environment():
            return api.plan(self.request(**more))

    def run(self, confirm=lambda plan: True, **more):
        with self.environment():
            return api.run(self.request(**more), confirm=confirm)

    def ask(self, model, **more):
        """One call to one model."""
        return self.run(mode="quick", assign={"advisor": model}, fresh=True, **more)

    def seat(self, model, **more):
        return self.plan(mode="quick", assign={"advisor": model}, **more).members[0]

    def failure(self, model, **more):
        """Why that call could not be planned, or was lost."""
        try:
            self.ask(model, **more)
        except api.CouncilError as error:
            return str(error)
        raise AssertionError("the call was answered")
