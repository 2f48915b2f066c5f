"""Runs council.py in a fork of a process that has already imported it, which saves a second on every command."""

import multiprocessing
import multiprocessing.forkserver
import os
import runpy
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from unittest.mock import patch

TESTS = Path(__file__).resolve().parent


@cache
def _server():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["preloaded"])
    clean = {"LANG": "C.UTF-8", "PYTHONPATH": os.pathsep.join(map(str, (TESTS, TESTS.parent)))}
    with patch.dict(os.environ, clean, clear=True):
        multiprocessing.forkserver.ensure_running()
    return context


def suits(env):
    """Python reads these as it starts, which a fork has already done."""
    return env.get("LANG") == "C.UTF-8" and not any(name.startswith(("PYTHON", "LC_")) for name in env)


def run(argv, env, cwd, seconds):
    """The exit code, stdout and stderr."""
    with tempfile.TemporaryDirectory() as folder:
        out, err = Path(folder, "out"), Path(folder, "err")
        process = _server().Process(target=_become, args=(argv, env, cwd, out, err))
        process.start()
        process.join(seconds)
        if process.exitcode is None:
            process.kill()
            process.join()
            raise subprocess.TimeoutExpired(argv, seconds)
        return process.exitcode, out.read_bytes(), err.read_bytes()


def _become(argv, env, cwd, out, err):
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    os.chdir(cwd)
    for number, path in enumerate((os.devnull, out, err)):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
    sys.stdin, sys.stdout, sys.stderr = (
        os.fdopen(number, mode, encoding="utf-8", closefd=False) for number, mode in enumerate("rww")
    )
    sys.argv = argv
    runpy.run_path(argv[0], run_name="__main__")
