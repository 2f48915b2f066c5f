"""The stopwatch, the slow provider and the table that every benchmark shares."""

import json
import random
import statistics
import subprocess
import sys
import time
from functools import cache
from math import inf

from provider import Say, usual_reply

REPEATS = 5
FIRST_EVENT = 0.1  # of each call's one second
SENTENCE = "the queue worker retries a job when latency grows and the team is paged because failover loses writes"

# A child's peak memory starts from its parent's, so a process smaller than any that it measures does the waiting.
STOPWATCH = """
import os, sys, time
started = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_WRONLY, 0) for number in (1, 2)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - started, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""
missed = []


@cache
def prose(size, seed=0):
    chance, lines = random.Random(seed), []
    while size > 0:
        lines.append(" ".join(chance.choices(SENTENCE.split(), k=14)).capitalize() + ".\n")
        size -= len(lines[-1])
    return "".join(lines)


def reply(seen):
    """About 400 words, the length that the prompts ask for."""
    text = usual_reply(seen)
    return text if text.startswith("{") else f"{prose(2400, len(seen.role))}\n{text}"


def slow_reply(seen):
    text = reply(seen)
    time.sleep(FIRST_EVENT)
    return Say(text, seconds=1 - (time.monotonic() - seen.at))


def measure(council, command, repeats=REPEATS):
    """The median seconds and the largest peak MiB, after one run that warms the caches."""
    samples = []
    for _ in range(repeats + 1):
        watch = [sys.executable, "-S", "-c", STOPWATCH, *command]
        seconds, peak, code = subprocess.check_output(watch, cwd=council.cwd, env=council.env, text=True).split()
        if code != "0":
            sys.exit(f"{command} exited with {code}")
        samples.append((float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10)))
    return statistics.median(seconds for seconds, _ in samples[1:]), max(peak for _, peak in samples[1:])


def report(name, value, target=None, detail=""):
    """Without a target, the figure is only shown."""
    over = target is not None and value > target
    print(f"| {name} | {value:.2f} | {target or ''} | {detail} |" + (" MISSED" if over else ""), flush=True)
    if over:
        missed.append(name)


def billed_share(requests):
    """Anthropic's rules: a write costs 1.25 and a read 0.1, and an entry can be read once its reply has begun."""
    readable_from, billed, sent = {}, 0, 0
    for seen in requests:
        system = seen.body.get("system") or seen.body["messages"][0]["content"]
        setting = seen.model, json.dumps(seen.body.get("output_config") or seen.body.get("reasoning"))
        marks = [at + 1 for at, block in enumerate(seen.blocks) if "cache_control" in block]
        prefixes = [
            system + "".join(block["text"] for block in seen.blocks[:end]) for end in range(max(marks, default=0) + 1)
        ]
        read = max((len(one) for one in prefixes if readable_from.get((setting, one), inf) <= seen.at), default=0)
        for end in marks:
            readable_from.setdefault((setting, prefixes[end]), seen.at + FIRST_EVENT)
        marked, size = len(prefixes[-1]) if marks else 0, len(system + seen.prompt)
        billed += read * 0.1 + (marked - read) * 1.25 + size - marked
        sent += size
    return billed / sent
