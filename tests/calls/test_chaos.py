"""Random faults, and kills at random moments. The seed fixes the choices; the machine's timing adds its own."""

import random
import re
import signal
import time
from collections import Counter

import pytest
from harness import QUESTION, front_matter, key_of
from provider import Error, Raw, Say, usual_reply

PRICES = {"claude-sonnet-5-6": (2, 10), "gpt-6.2-sol": (2, 10), "kimi-k3.1-pro": (2, 10), "claude-opus-5-5": (4, 20)}
KEY = key_of("gateway")
NO_WAIT = {"retry-after": "0"}
STORMY_RUNS = 5


class Storm:
    """Numbers each answer, and bills each request that it takes, whether or not the client hears the end."""

    def __init__(self, seed):
        self.seed, self.calm = seed, False
        self.prompts = {}  # an answer's number -> what it answered
        self.charges = []
        self._tries = Counter()

    def __call__(self, seen):
        self._tries[seen.role, seen.phase] += 1
        name = f"{seen.role}-{seen.phase}-{self._tries[seen.role, seen.phase]}"
        dice = random.Random(f"{self.seed} {name}")
        refusals = [
            Error(500, f"Broken for {KEY}", NO_WAIT),
            Error(429, "Slow down", NO_WAIT),
            Error(401, f"Bad key {KEY}"),
            Raw(f"<html>{KEY}</html>", 200, "text/html"),
        ]
        if not self.calm and dice.random() < 0.15:
            return dice.choice(refusals)
        usage = (len(seen.prompt) // 4, dice.choice([seen.cap, seen.cap, seen.cap // 8]))
        self.charges.append(sum(count * rate for count, rate in zip(usage, PRICES[seen.model], strict=True)) / 1e6)
        self.prompts[name] = seen.prompt
        text = f"Answer <{name}>, sent with {KEY}.\n\n{usual_reply(seen)}"
        mishaps = [{"break_off": True}, {"stop": None}, {"error": {"message": f"Overloaded {KEY}"}}, {"text": ""}]
        mishap = dice.choice(mishaps) if not self.calm and dice.random() < 0.12 else {}
        return Say(**{"text": text, "usage": usage, "seconds": dice.uniform(0, 0.08), **mishap})

    def answered_in(self, text):
        return {self.prompts[name] for name in re.findall(r"Answer <([\w-]+)>", text)}


def kill_at_random(process, provider, dice):
    """Count from a request, so that a slow machine does not spend every kill on the interpreter's start."""
    awaited = len(provider.requests) + dice.choice([0, 1, 1, 2, 4, 5, 8, 9])
    stop = dice.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
    if awaited == len(provider.requests):
        stop = signal.SIGKILL
        time.sleep(dice.uniform(0, 0.5))
    while len(provider.requests) < awaited and process.poll() is None:
        time.sleep(0.002)
    time.sleep(dice.uniform(0, 0.12))
    process.send_signal(stop)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_paid_work_the_ceiling_and_the_key_survive_faults_and_kills(council, provider, seed):
    dice, storm = random.Random(seed), Storm(seed)
    provider.on(storm)
    ceiling = dice.choice([0.6, 1, 2, 5])
    finished, packets = set(), []
    for run in range(STORMY_RUNS + 1):
        storm.calm = run == STORMY_RUNS
        ceiling = 100 if storm.calm else ceiling
        before = len(provider.requests)
        process = council.start(*QUESTION, *council.gateway, "--yes", "--max-cost", ceiling)
        if not storm.calm:
            kill_at_random(process, provider, dice)
        result = council.finish(process)

        requests, stored = provider.requests[before:], council.everything_stored()
        assert not [(seen.role, seen.phase) for seen in requests if seen.prompt in finished]
        # Finished: on disk, or quoted to another seat, which shows that the run had gone on.
        finished |= storm.answered_in(stored + "".join(seen.prompt for seen in requests))
        assert sum(storm.charges) <= ceiling
        assert KEY not in result.out + result.err + stored + "".join(seen.prompt for seen in requests)
        assert result.code in (0, 1, 3, 4, 130, -signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT), result.err
        if packets := list(council.cwd.rglob("*.md")):
            break
        if "ceiling" in result.err.partition("council: ")[2]:
            ceiling += 0.5

    (packet,) = (path.read_text() for path in packets)
    assert front_matter(packet)["decision"] == "Postgres"
    assert "By phase" in packet and packet.endswith("```\n")  # its last section is whole
    assert len(finished) >= 5
