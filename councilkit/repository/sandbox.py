"""Running a command under bubblewrap, which does the confining. Nothing here ever runs one without it.

The command sees an empty root with the system's programs, what `Mounts` adds, and a copy that is unpacked in memory.
So nothing is left on disk, however we end.
"""

import json
import os
import selectors
import shutil
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from time import monotonic
from typing import IO

from councilkit.model.experiments import SandboxLimits
from councilkit.support.errors import Failed
from councilkit.support.files import real, state_dir
from councilkit.support.text import one_line

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
OURS = "/council"
KILLED = 128 + 9
_SETTINGS = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/mime.types", "/etc/protocols", "/etc/services")
NOT_PROGRAMS = ("/usr/src", "/usr/etc", "/usr/local/src", "/usr/local/etc", "/usr/local/var")
_NOBODY = 65534
_FILES = {
    "/etc/passwd": f"nobody:x:{_NOBODY}:{_NOBODY}::{OURS}/home:/bin/sh\n",
    "/etc/group": f"nobody:x:{_NOBODY}:\n",
    "/etc/hosts": "127.0.0.1 localhost sandbox\n",
}
_VARIABLES = {
    "HOME": f"{OURS}/home",
    "LANG": "C.UTF-8",
    "NO_COLOR": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    "OMP_NUM_THREADS": "2",  # numerical libraries start a thread for each core, which the limit counts
}
_NAMESPACES = ("--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try")
_NO_PRIVILEGE = ("--unshare-user", "--disable-userns", "--uid", str(_NOBODY), "--gid", str(_NOBODY))
_READY = b"ready\n"  # tells a command that failed from a sandbox that did
_START = 'tar -xif - && echo ready && exec sh -c "$1" < /dev/null'
_LOOK_EVERY = 0.05  # seconds
_MB = 2**20
_EMPTY_ARCHIVE = bytes(10240)
INSTALL = "install bubblewrap 0.8 or newer (`apt install bubblewrap`, `dnf install bubblewrap`)"


class NoSandbox(Failed):
    """The command was not run."""


@dataclass
class Mounts:
    """What is there beside the system. Each path is the same inside as outside."""

    shown: list[Path] = field(default_factory=list)  # read-only
    hidden: list[Path] = field(default_factory=list)  # inside those
    links: dict[Path, Path] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)


@dataclass
class Finished:
    exit: int
    output: bytes  # both streams
    limit: str = ""  # the one at which it was stopped


@dataclass
class Sandbox:
    top: Path  # where the copy appears. An editable install points at the user's tree, and so finds the copy there.
    mounts: Mounts = field(default_factory=Mounts)
    limits: SandboxLimits = field(default_factory=SandboxLimits)

    def run(self, command: str, archives: Sequence[bytes], stop: threading.Event | None = None) -> Finished:
        """Unpack the tar archives in order, and run the command on them. Setting `stop` ends it."""
        with ExitStack() as stack:
            given, facts = stack.enter_context(_file_of(*archives)), stack.enter_context(_file_of())
            files = {name: stack.enter_context(_file_of(text.encode())) for name, text in _FILES.items()}
            words = [_program("bwrap"), "--info-fd", str(facts.fileno()), *self._layout(files, sum(map(len, archives)))]
            try:
                process = subprocess.Popen(
                    [*words, *self._entry(), "sh", "-c", _START, "sh", command],
                    stdin=given,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    env={},  # bubblewrap's own process can be seen from inside
                    pass_fds=[file.fileno() for file in (facts, *files.values())],
                    start_new_session=True,
                )
            except OSError as error:
                raise NoSandbox(f"bubblewrap could not be started: {error.strerror}.", INSTALL) from None
            with process:
                try:
                    output, limit = self._watch(process, stop or threading.Event())
                finally:
                    _end(process, facts)
        if not (output.startswith(_READY) or (stop and stop.is_set())):
            said = one_line(output.decode(errors="replace"), 300) or f"it was stopped at {limit}"
            allow = (
                "let it make user namespaces (Ubuntu needs an AppArmor profile for that, and a container must allow it)"
            )
            raise NoSandbox(f"The sandbox could not be set up: {said.rstrip('.')}.", INSTALL, allow)
        return Finished(KILLED if limit else process.returncode, output.removeprefix(_READY), limit)

    def _layout(self, files: Mapping[str, IO[bytes]], size: int) -> list[str]:
        words = [*_NAMESPACES, "--die-with-parent", "--new-session", "--hostname", "sandbox", "--cap-drop", "ALL"]
        for path in map(Path, SYSTEM):
            words += ["--symlink", str(path.readlink())] if path.is_symlink() else ["--ro-bind-try", str(path)]
            words.append(str(path))
        words += ["--perms", "0755", "--dir", "/etc"]
        for name in _SETTINGS:
            words += ["--ro-bind-try", name, name]
        for name, file in files.items():
            words += ["--perms", "0644", "--file", str(file.fileno()), name]
        words += ["--proc", "/proc", "--dev", "/dev"]
        private = [*map(Path, NOT_PROGRAMS), real(Path.home()), real(state_dir())]
        emptied = [path for path in private if path.parts[1:2] == ("usr",) and path.parts[2:] and path.is_dir()]
        for path in emptied:
            words += ["--tmpfs", str(path)]

        room = self.limits.disk_mb * _MB
        for name in ("/tmp", "/dev/shm", f"{OURS}/home"):
            words += [*_parents(Path(name)), "--perms", "1777", "--size", str(room), "--tmpfs", name]
        # A file takes at least a page of memory, which is up to eight times its place in an archive.
        copy = size + min(size * 7, 64 * _MB) + room
        words += [*_parents(self.top), "--perms", "0777", "--size", str(copy), "--tmpfs", str(self.top)]
        for path in self.mounts.shown:
            words += [*_parents(path, self.top), "--ro-bind", str(path), str(path)]
        for path in self.mounts.hidden:
            words += ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
        for link, target in self.mounts.links.items():
            words += [*_parents(link, self.top), "--symlink", str(target), str(link)]
        for path in (*emptied, *filter(Path.is_dir, self.mounts.hidden), Path("/dev"), Path("/")):
            words += ["--remount-ro", str(path)] if path != self.top else []
        for name, value in {"PATH": SYSTEM_PATH, **_VARIABLES, **self.mounts.variables}.items():
            words += ["--setenv", name, value]
        return [*words, "--chdir", str(self.top)]

    def _entry(self) -> list[str]:
        """The end of bubblewrap's command line, which drops privileges and sets the kernel's limits."""
        limits = self.limits
        # Twice the limit, so that `_watch` sees it passed and can say so.
        held = [f"--nproc={limits.processes * 2}", f"--data={limits.memory_mb * _MB * 2}", "--core=0", "--nofile=1024"]
        limited = [_program("prlimit"), *held, f"--fsize={limits.disk_mb * _MB}"]
        if os.geteuid():
            return [*_NO_PRIVILEGE, *limited]
        # The kernel exempts root from the limit on processes, under any name. So root only mounts, and then gives way.
        nobody = [_program("setpriv"), f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups", "--inh-caps=-all"]
        again = [_program("bwrap"), *_NO_PRIVILEGE, "--dev-bind", "/", "/"]
        return ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", *nobody, *again, *limited]

    def _watch(self, process: "subprocess.Popen[bytes]", stop: threading.Event) -> tuple[bytes, str]:
        """Wait for the process, and return its output and the limit that it reached, if any."""
        assert process.stdout
        limits, output = self.limits, bytearray()
        began = looked = monotonic()
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            while True:
                if selector.select(_LOOK_EVERY):
                    if not (piece := os.read(process.stdout.fileno(), 65536)):  # bubblewrap holds it open to its end
                        process.wait()
                        return bytes(output), ""
                    output += piece
                reached = {
                    "the user's request": stop.is_set(),
                    f"the limit of {limits.seconds} seconds": monotonic() - began > limits.seconds,
                    f"the limit of {limits.output_bytes:,} bytes of output": len(output) > limits.output_bytes,
                }
                if monotonic() - looked > _LOOK_EVERY:
                    tasks, memory = _usage(process.pid, limits.memory_mb * _MB)
                    reached[f"the limit of {limits.processes} processes"] = tasks > limits.processes
                    reached[f"the limit of {limits.memory_mb} MB of memory"] = memory > limits.memory_mb * _MB
                    looked = monotonic()
                if limit := next((name for name, passed in reached.items() if passed), None):
                    return bytes(output[: limits.output_bytes]), limit


def check_sandbox() -> None:
    """Raise NoSandbox unless a real command runs, and finds itself confined."""
    if not sys.platform.startswith("linux"):
        cause = "Experiments need bubblewrap, which exists only on Linux."
        raise NoSandbox(cause, "run council on Linux, or in a Linux virtual machine")
    ours = Path("/proc/self/ns/net").readlink()
    facts = f'[ "$(readlink /proc/self/ns/net)" != "{ours}" ] && [ ! -e /etc/shadow ] && [ ! -w /usr ] && touch mine'
    if Sandbox(Path(OURS, "copy")).run(facts, [_EMPTY_ARCHIVE]).exit:
        raise NoSandbox("A trial command in bubblewrap was not confined.", INSTALL)


def _file_of(*parts: bytes) -> IO[bytes]:
    """A temporary file that holds these, ready to be read."""
    file = TemporaryFile()  # noqa: SIM115
    file.writelines(parts)
    file.seek(0)
    return file


def _program(name: str) -> str:
    """A program's path, from the system's folders only: the sandbox has those too, and no repository can add one."""
    if found := shutil.which(name, path=SYSTEM_PATH):
        return found
    remedy = INSTALL if name == "bwrap" else "install util-linux"
    raise NoSandbox(f"Experiments need a sandbox, and `{name}` is not installed.", remedy)


def _parents(path: Path, writable: Path | None = None) -> list[str]:
    """Options that make the folders above a mount. Left to itself, bubblewrap may close them to the command."""
    words = []
    for folder in list(reversed(path.parents))[1:]:
        words += ["--perms", "0777" if writable and folder.is_relative_to(writable) else "0755", "--dir", str(folder)]
    return words


def _end(process: "subprocess.Popen[bytes]", facts: IO[bytes]) -> None:
    """Kill the sandbox's first process. The kernel then kills the others, and bubblewrap exits when they are gone."""
    if process.poll() is not None:
        return
    with suppress(ValueError, KeyError, OSError, subprocess.TimeoutExpired):
        os.kill(json.loads(os.pread(facts.fileno(), 4096, 0))["child-pid"], signal.SIGKILL)
        process.wait(5)
    if process.poll() is None:  # it had not got as far as that process
        os.killpg(process.pid, signal.SIGKILL)


def _usage(first: int, most_memory: int) -> tuple[int, int]:
    """The threads and the bytes of memory of a process's descendants."""
    children = defaultdict(list)
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError, IndexError):
            stat = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()
            children[int(stat[1])].append((int(pid), int(stat[17]), int(stat[21]) * os.sysconf("SC_PAGE_SIZE")))
    inside = list(children.pop(first, ()))
    for parent, _, _ in inside:
        inside += children.pop(parent, ())
    memory = sum(resident for _, _, resident in inside)
    if memory > most_memory:  # that counted shared pages once for each process; the true figure is slow to get
        memory = sum(_own_share(pid, resident) for pid, _, resident in inside)
    return sum(threads for _, threads, _ in inside), memory


def _own_share(pid: int, resident: int) -> int:
    with suppress(OSError, IndexError):
        return int(Path("/proc", str(pid), "smaps_rollup").read_text().partition("Pss:")[2].split()[0]) * 1024
    return resident
