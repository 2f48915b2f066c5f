"""The suite on real components. A program or a model that is missing fails its tests: nothing here skips."""

import os
import re
from pathlib import Path

import pytest
from components import SMALL_MODEL, AgentProvider
from harness import PROJECT

from councilkit.providers.embedded import download

PROGRAMS = (
    "ollama/bin/ollama",
    *(f"npm/node_modules/.bin/{name}" for name in ("codex", "claude", "skills")),
)


@pytest.fixture(scope="session")
def tools():
    """The folder into which .ci/run installs other people's programs."""
    folder = Path(os.environ.get("COUNCIL_TEST_TOOLS") or PROJECT / ".ci" / "tools").resolve()
    absent = [program for program in PROGRAMS if not (folder / program).exists()]
    assert not absent, f"{folder} lacks {', '.join(absent)}. Run `bash .ci/run`, which installs them."
    return folder


@pytest.fixture
def agent_provider():
    server = AgentProvider()
    yield server
    server.close()


@pytest.fixture(scope="session")
def download_settings():
    """Of our own environment, what pip, uv, npm and Hugging Face need in order to download. No key is among it."""
    wanted = r"(HF_HUB|PIP|UV|NPM_CONFIG|SSL_CERT)_.*|.*_CA_BUNDLE|NODE_EXTRA_CA_CERTS|HF_ENDPOINT|(HTTPS?|NO)_PROXY"
    return {name: value for name, value in os.environ.items() if re.fullmatch(wanted, name, re.IGNORECASE)}


@pytest.fixture(scope="session")
def weights():
    """The folder of the small model, in the Hugging Face cache."""
    return download(SMALL_MODEL)
