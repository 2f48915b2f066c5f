"""`make demo`: a real debate, by a model on this machine, with no key."""

import os
import subprocess
import sys
from pathlib import Path

from councilkit.providers.embedded import download

PROJECT = Path(__file__).resolve().parent.parent
PACKET = "demo/job-queue.md"
# Best first: the model, its download and the memory that it needs, in GB.
MODELS = (("HuggingFaceTB/SmolLM3-3B", 6.2, 11), ("HuggingFaceTB/SmolLM2-360M-Instruct", 0.7, 0))
DEBATE = (
    *("--goal", "Halve on-call pages", "--topic", "Where should the job queue run?"),
    *("--option", "Postgres", "--option", "Managed Redis", "--members", "skeptic,builder"),
    *("--context-files", "examples/job-queue.md", "--tier", "local", "--no-prior", "--yes", "--out", PACKET, "--force"),
)
NEXT = f"""
The packet is {PACKET}. A model this small shows how council works; do not take its advice.
For what a capable model writes, read the packet in council-packets/.
For real advice, `council init` says what this machine has. With no key at all, use --tier relay."""


def memory_gb() -> float:
    """The machine's, or its container's where that is less."""
    limit = Path("/sys/fs/cgroup/memory.max")
    allowed = limit.read_text().strip() if limit.exists() else "max"
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(physical, int(allowed) if allowed.isdigit() else physical) / 1e9


def choose_model() -> str:
    for model, size, memory in MODELS:
        if memory_gb() < memory:
            print(f"{model} needs {memory} GB of memory. A smaller model sits instead, and makes less sense.")
            continue
        print(f"{model}: a download of {size} GB, once. On two slow cores the debate takes 10 to 15 minutes.")
        try:
            download(model)
        except Exception as error:  # the hub's client raises many kinds
            print(
                f"{model} could not be downloaded ({type(error).__name__}). A smaller model is tried, if there is one."
            )
        else:
            return model
    sys.exit("No model could be downloaded. Name a folder that holds one: make demo DEMO_MODEL=PATH")


def main() -> int:
    model = "".join(sys.argv[1:]) or choose_model()
    sys.stdout.flush()
    command = [sys.executable, "council.py", *DEBATE]
    code = subprocess.run(command, cwd=PROJECT, env={**os.environ, "COUNCIL_LOCAL_MODEL": model}).returncode
    if code in (0, 4):
        print(NEXT)
    return code


if __name__ == "__main__":
    sys.exit(main())
