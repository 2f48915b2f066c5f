"""Most of the time of `for` goes to imports, so it leaves out the slow ones that it can do without."""

import subprocess
import sys

from hooked import DIRECTIVE, WORKER, govern

SLOW = {"dataclasses", "decimal", "pydantic", "jinja2", "re2", "rich", "ruamel", "councilkit.decisions.evidence"}


def test_for_imports_nothing_slow(council):
    command = [sys.executable, "-X", "importtime", *govern(council).command("for", WORKER)[1:]]
    done = subprocess.run(command, cwd=council.cwd, env=council.env, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert DIRECTIVE in done.stdout
    assert imported & {"yaml", *SLOW} == {"yaml"}
