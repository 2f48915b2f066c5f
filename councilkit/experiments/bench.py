"""One experiment: before and after the change, and again where it seems to reproduce a fault."""

import re
import shlex
from dataclasses import replace
from pathlib import Path
from threading import Event
from time import monotonic

from councilkit.experiments.copies import CopiedFile, Copy, archive
from councilkit.experiments.doubts import RAN, READS_SOURCE, doubt_of, spoiled
from councilkit.model.experiments import Experiment, Probe, Ran
from councilkit.repository.sandbox import Sandbox
from councilkit.secrets.guard import Guard
from councilkit.support.text import plain

REPEATS, REPEAT_SECONDS = 4, 15  # of each side; a slow probe is repeated at least once


class Bench:
    """The sandbox, and the copies to run probes on. Without a change there is no `before`."""

    def __init__(self, sandbox: Sandbox, before: Copy | None, after: Copy, guard: Guard) -> None:
        self._sandbox, self._guard = sandbox, guard
        self._before, self._after = before, after
        self._archives = {"after": archive(after)} | ({} if before is None else {"before": archive(before)})

    def conflict(self, probe: Probe) -> str:
        """Why its files cannot be written into the copy, if they cannot."""
        top, mounts = self._sandbox.top, self._sandbox.mounts
        names = {*self._after, *(self._before or ()), *(name for name, _ in probe.files)}
        for name, _ in probe.files:
            if any(name.startswith(f"{other}/") or other.startswith(f"{name}/") for other in names):
                return f"{name} would make a folder of a file, or a file of a folder"
            path = top / name
            if any(path.is_relative_to(one) or one.is_relative_to(path) for one in (*mounts.shown, *mounts.links)):
                return f"{name} is among the dependencies, which are read-only"
        return ""

    def carry_out(self, asked: Experiment, probe: Probe, stop: Event) -> Experiment:
        """Run the experiment, and return it with its whole output, masked."""
        files = {name: CopiedFile(text.encode(), 0o755) for name, text in probe.files}

        def run(side: str, more: Copy | None = None, command: str = probe.command) -> tuple[Ran, str]:
            finished = self._sandbox.run(command, [self._archives[side], archive(files | (more or {}))], stop)
            stopped = f"\n[stopped at {finished.limit}]" if finished.limit else ""
            return Ran(finished.exit, self._shown(finished.output) + stopped), finished.limit

        def repeats_alike() -> bool:
            began = monotonic()
            for _ in range(REPEATS):
                if run("before")[0].exit or run("after")[0].exit != after.exit:
                    return False
                if monotonic() - began > REPEAT_SECONDS:
                    break
            return True

        after, limit = run("after")
        done = replace(asked, exit=after.exit, output=after.output)
        if self._before is None:
            return done
        done.before = run("before")[0]
        if done.before.exit or not after.exit:
            return done

        doubt = f"it was stopped at {limit}" if limit else doubt_of(probe, after, self._before, self._after)
        if not doubt and (unrunnable := spoiled(self._before, self._after)):
            passes_unrun = f"sh -c {shlex.quote(probe.command)} && [ ! -e {RAN} ]"
            doubt = "" if run("after", unrunnable, passes_unrun)[0].exit else READS_SOURCE
        if not (doubt or repeats_alike()):
            doubt = "it gave another result when it was repeated"
        return replace(done, doubt=doubt, reproduces=not doubt)

    def _shown(self, output: bytes) -> str:
        """The output as plain text, without secrets, and without the paths of this machine."""
        text, top, home = plain(output.decode(errors="replace")), str(self._sandbox.top), str(Path.home())
        for path, short in ((f"{top}/", "./"), (top, "."), (home, "~")):
            if len(path) > 1:
                end = "" if path.endswith("/") else r"(?![\w.-])"
                text = re.sub(rf"(?<![\w.-]){re.escape(path)}{end}", short, text)
        return self._guard.mask(text)
