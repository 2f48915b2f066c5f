"""A clone of the action's own, with the whole history of both sides.

The job's checkout is not used. It is usually shallow and of a merge commit, it may have no credentials, and earlier
steps may have written to it.
"""

import os
import shutil
import subprocess
from base64 import b64encode
from pathlib import Path

from councilkit.support.errors import Failed
from councilkit.surfaces.action.event import Occasion

_BASE = "refs/remotes/origin/base"
# Over any .gitattributes: files are checked out as they were committed, and start no filter, such as LFS's.
_AS_COMMITTED = "* -text -filter -ident !working-tree-encoding\n"


def clone(folder: Path, url: str, token: str, occasion: Occasion) -> str | None:
    """Check the head out in `folder`, and return the commit to compare it with."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    settings = {"core.hooksPath": os.devnull}  # a runner's own setting could name a folder of the pull request's
    if token:
        login = b64encode(f"x-access-token:{token}".encode()).decode()
        settings[f"http.{url}.extraHeader"] = f"Authorization: Basic {login}"
    # As variables, the token is neither on a command line nor left on disk.
    env = {**os.environ, "GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": str(len(settings))}
    for at, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}

    def git(*words: str) -> str:
        done = subprocess.run(["git", *words], cwd=folder, env=env, capture_output=True, text=True, errors="replace")
        if done.returncode:
            remedies = ["give the job `contents: read`, if it lacks that"] if words[0] == "fetch" else []
            raise Failed(f"git {words[0]} failed: {done.stderr.strip().rstrip('.')}.", *remedies)
        return done.stdout.strip()

    fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", url)
    git("init", "--quiet", "--template=")
    (folder / ".git/info").mkdir()
    (folder / ".git/info/attributes").write_text(_AS_COMMITTED)
    git(*fetch, occasion.head, *([f"{occasion.base}:{_BASE}"] if occasion.base else []))
    git("checkout", "--quiet", "--detach", occasion.head)
    if not occasion.base:
        return None
    if occasion.base_once_merged and not git("rev-list", "-1", f"{_BASE}..HEAD"):
        git(*fetch, f"+{occasion.base_once_merged}:{_BASE}")
    return git("rev-parse", _BASE)
