"""Measures whole processes against a loopback provider that takes one second a call. docs/performance.md explains.

python benchmarks/run.py [debate] [cache] [openrouter] [explore] [context] [packets] [change] [tree] [server]
"""

import json
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import httpx2

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

import rival
from harness import QUESTION, Council, key_of
from measuring import FIRST_EVENT, billed_share, measure, missed, prose, reply, report, slow_reply
from provider import Provider, Say


def debate(council):
    council.write("41.md", prose(41_000))
    ours = council.command(*QUESTION, "--yes", "--context-files", "41.md")
    seconds, peak = measure(council, [*ours, *council.gateway])
    council.provision("anthropic")
    claude_seconds, claude_peak = measure(council, [*ours, "--tier", "cheap"])
    its_seconds, its_peak = measure(council, rival.command(council, "41.md"))
    report("wall time, ours / llm-council-core's", seconds / its_seconds, 1, f"{seconds:.2f} s, {its_seconds:.2f} s")
    report("peak memory, ours / llm-council-core's", peak / its_peak, 1, f"{peak:.0f} MiB, {its_peak:.0f} MiB")
    report(
        "wall time with Claude seats / llm-council-core's",
        claude_seconds / its_seconds,
        None,
        f"{claude_seconds:.2f} s",
    )
    report("peak memory with Claude seats / llm-council-core's", claude_peak / its_peak, None, f"{claude_peak:.0f} MiB")


def cache(council):
    council.write("41.md", prose(41_000))
    council.provision("anthropic")
    assert council.direct("--tier", "cheap", "--context-files", "41.md").code == 0
    report("input billed / input sent, `--tier cheap`", billed_share(council.provider.requests), 0.40)


def openrouter(council):
    council.write("41.md", prose(41_000))
    council.provision("openrouter")
    assert council.direct("--tier", "cheap", "--context-files", "41.md").code == 0
    report("the same, through OpenRouter", billed_share(council.provider.requests), 0.40)


def explore(council):
    """Each seat reads a file of its own in each round."""

    def asking(seen):
        if not (asked := re.search(r"This is round (\d)", seen.prompt)):
            return slow_reply(seen)
        time.sleep(FIRST_EVENT)
        return Say(json.dumps({"read": [f"docs/{seen.role}-{asked[1]}.md"]}), seconds=1 - FIRST_EVENT)

    council.write("41.md", prose(41_000))
    for role, number in product(("skeptic", "builder", "strategist", "operator"), "12"):
        council.write(f"docs/{role}-{number}.md", prose(5000, role + number))
    council.commit()
    council.provision("anthropic")
    council.provider.on(asking)
    assert council.direct("--tier", "cheap", "--context-files", "41.md", "--explore").code == 0
    report("the same, with `--explore`", billed_share(council.provider.requests), 0.40)


def change(council):
    """Each decision has a scope and evidence of its own. The diff is the same, and ten decisions govern it."""
    council.write("docs/0.md", prose(5000))
    council.commit()
    council.provider.on(reply)
    path = council.cwd / council.debate("--context-files", "docs/0.md", "--scope", "src/0/**").out.strip()
    council("accept", path)
    packet, seconds = path.read_text(), {}
    path.unlink()
    changed = [f"src/{number % 10}/{number}.py" for number in range(500)]
    for total in (10, 1000):
        for number in range(total):
            council.write(f"docs/{number}.md", prose(5000))
            own = packet.replace("docs/0.md", f"docs/{number}.md").replace("src/0/", f"src/{number}/")
            council.write(f"council-packets/{number}.md", own)
        for turn in ("before", "after"):
            for name in changed:
                council.write(name, f"{turn} = {total}\n")
            council.commit()
        commands = {"for": ("for", *changed), "check --base": ("check", "--base", "HEAD^")}
        seconds[total] = {name: measure(council, council.command(*words))[0] for name, words in commands.items()}
    for name, few in seconds[10].items():
        many = seconds[1000][name]
        report(f"`{name}`, 500 files, 1,000 decisions / 10", many / few, 5, f"{many:.2f} s, {few:.2f} s")


def tree(council):
    """Four seats ask for two files, two searches and a folder each. Serving is the wait until the next request."""

    def asking(seen):
        at = len(seen.role)
        wanted = {"read": [f"p{at}/m0/f{at * 1000 + one}.py" for one in (0, 1)], "list": [f"p{at}"]}
        wanted["grep"] = [f"name_{seen.role}", f"marker_{at}77 "]
        return json.dumps(wanted) if "This is round" in seen.prompt else reply(seen)

    for number in range(50_000):
        council.write(
            f"p{number // 1000}/m{number // 50 % 20}/f{number}.py", f"{prose(2000, number % 100)}marker_{number} = 1\n"
        )
    council.git("config", "gc.auto", "0")  # git would pack in the background while we measure
    council.commit()
    council.provider.on(asking)
    grep = measure(council, [shutil.which("git"), "grep", "-Fin", "marker_777 "])[0]
    whole, peak = measure(council, council.command(*QUESTION, *council.gateway, "--yes", "--explore-rounds", "1"))
    times = [seen.at for seen in council.provider.requests]
    serving = statistics.median(times[at + 4] - times[at + 3] for at in range(13, len(times), 13))
    report("serving a round / one `git grep`, 50,000 files", serving / grep, 3, f"{serving:.2f} s, {grep:.2f} s")
    report("exploring 50,000 files, peak MiB", peak, 200, f"the whole run takes {whole:.1f} s")


def context(council):
    council.provider.on(reply)  # at once, so that the provider's second does not hide our own work
    for size in (41, 410):
        council.write(f"{size}.md", prose(size * 1000))
    for number in range(440):
        council.write(f"{40 if number < 40 else 400}/{number // 20}/{number}.md", prose(2500, number))
    run = council.command(*QUESTION, *council.gateway, "--max-cost", "100")
    for name, flag, sizes in (
        ("a debate, 410 KB of context / 41 KB", "--yes", ("41.md", "410.md")),
        ("a dry run, 400 files / 40", "--dry-run", ("40", "400")),
    ):
        few, many = (measure(council, [*run, flag, "--context-files", size])[0] for size in sizes)
        report(name, many / few, 12, f"{many:.2f} s, {few:.2f} s")


def packets(council):
    """Copies of a real accepted packet, each with an evidence file of its own."""
    council.provider.on(lambda seen: reply(seen).replace('"option"', '"quotes": ["the queue worker"], "option"'))
    council.write("docs/0.md", prose(5000))
    council.commit()
    path = council.cwd / council.debate("--context-files", "docs/0.md").out.strip()
    council("accept", path)
    packet, seconds = path.read_text(), {}
    path.unlink()
    for total in (100, 1000):
        for number in range(total):
            council.write(f"docs/{number}.md", prose(5000))
            council.write(f"council-packets/{number}.md", packet.replace("docs/0.md", f"docs/{number}.md"))
        council.commit()
        seconds[total] = {name: measure(council, council.command(name))[0] for name in ("list", "check")}
    for name in ("list", "check"):
        many, few = seconds[1000][name], seconds[100][name]
        report(f"`{name}`, 1,000 packets / 100", many / few, 12, f"{many:.2f} s, {few:.2f} s")


def server(council):
    council.env |= {"COUNCIL_GATEWAY_URL": council.provider.url, "COUNCIL_HTTP_TOKEN": key_of("console")}
    process = council.start("serve", "--port", "0", "--no-open", "--backend", "gateway", stderr=subprocess.STDOUT)
    address = next(word for line in process.stdout for word in line.decode().split() if word.startswith("http://"))
    client = httpx2.Client(
        base_url=address.partition("#")[0],
        headers={"Authorization": f"Bearer {key_of('console')}"},
        timeout=120,
        trust_env=False,
    )
    note = prose(41_000)

    def one(number):
        body = {"goal": "Halve on-call pages", "topic": f"Question {number}?", "context": note}
        run = client.post("/api/runs", json=body).raise_for_status().json()["id"]
        client.get(f"/api/runs/{run}/events").raise_for_status()
        if (state := client.get(f"/api/runs/{run}").json()["state"]) != "finished":
            sys.exit(f"A run ended as {state}")

    def batch(size):
        started = time.perf_counter()
        with ThreadPoolExecutor(size) as pool:
            list(pool.map(one, range(size)))
        council.provider.requests.clear()
        return time.perf_counter() - started

    def memory(field="VmRSS"):
        return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024

    try:
        alone = statistics.median(batch(1) for _ in range(3))
        together, sizes = zip(*((batch(20), memory()) for _ in range(10)), strict=True)
        peak = memory("VmHWM")
    finally:
        process.terminate()
        process.communicate()
    many = statistics.median(together)
    report("server, 20 debates at once / one alone", many / alone, None, f"{many:.2f} s, {alone:.2f} s")
    report("server, peak MiB", peak, None)
    detail = f"{sizes[1]:.0f} MiB, then {sizes[-1]:.0f} MiB"
    report("server, memory after 200 runs / after 40", sizes[-1] / sizes[1], 1.25, detail)


def main():
    parts = {
        part.__name__: part for part in (debate, cache, openrouter, explore, context, packets, change, tree, server)
    }
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"Unknown part {', '.join(unknown)}. Choose from: {', '.join(parts)}.")
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Measure | Result | At most | Detail |\n| --- | --: | --: | --- |")
    for name in sys.argv[1:] or parts:
        folder, provider = Path(tempfile.mkdtemp()).resolve(), Provider()
        provider.on(slow_reply)
        try:
            parts[name](Council(folder, provider))
        finally:
            provider.close()
            shutil.rmtree(folder)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
