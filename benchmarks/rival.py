"""`llm-council-core`, the nearest tool of this kind, in an environment of its own and aimed at our provider."""

import json
import subprocess
import sys
import time

from harness import NOWHERE, PROJECT
from measuring import prose
from provider import Raw

PACKAGE = "llm-council-core==0.53.0"
ENVIRONMENT = PROJECT / ".ci" / "tools" / "rival"
PROGRAM = """
import asyncio, sys
from llm_council.council import run_full_council
from llm_council.gateway.resolver import resolve_endpoint

assert resolve_endpoint()[0].startswith("http://127.0.0.1:")
answers, rankings, verdict, _ = asyncio.run(run_full_council(open(sys.argv[1]).read(), bypass_cache=True))
assert (len(answers), len(rankings)) == (4, 4) and "queue" in verdict["response"]
"""


def command(council, file):
    """Four members answer, four rank, and a chair sums up: nine calls in three phases, as in our debate."""
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", PACKAGE], check=True, capture_output=True)
    provider = {"enabled": True, "base_url": f"{council.provider.url}/rival/chat/completions"}
    settings = {"council": {"gateways": {"default": "openrouter", "providers": {"openrouter": provider}}}}
    council.env |= {
        "LLM_COUNCIL_CONFIG": str(council.write("rival.yaml", json.dumps(settings), under=council.folder)),
        "LLM_COUNCIL_MODELS": "a/one,b/two,c/three,d/four",
        "LLM_COUNCIL_CHAIRMAN": "e/five",
        "LLM_COUNCIL_TELEMETRY": "off",
        "OPENROUTER_API_KEY": "dummy",
        "HTTPS_PROXY": NOWHERE,  # so that nothing else that it might call can leave this machine
    }
    council.provider.on(_reply, path="/rival/chat/completions")
    return [str(python), "-c", PROGRAM, file]


def _reply(seen):
    """It does not stream, so its reply comes whole after the second."""
    labels = [f"Response {letter}" for letter in "ABCD"]
    ranking = json.dumps({"ranking": labels, "scores": dict.fromkeys(labels, 7)})
    choice = {"message": {"content": f"{prose(2400)}\n```json\n{ranking}\n```"}, "finish_reason": "stop"}
    usage = {"prompt_tokens": len(seen.prompt) // 4, "completion_tokens": 600, "total_tokens": 0}
    time.sleep(max(1 - (time.monotonic() - seen.at), 0))
    return Raw(json.dumps({"choices": [choice], "usage": usage}), content_type="application/json")
