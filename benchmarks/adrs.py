"""What reading a team's ADRs adds to `council for`: python benchmarks/adrs.py"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

COUNCIL = Path(__file__).resolve().parents[1] / "council.py"
SIZES, TRIES = (0, 100, 1000), 7
PROSE = "Workers poll the table, e.g. once a second, and an operator sees each failure in the log.\n" * 8
RECORD = (
    "# {0}. Part {0}\n\nDate: 2024-03-01\n\n## Status\n\nAccepted\n\n## Context\n\n{1}\n"
    "## Decision\n\nAll of `src/part{0}/` uses the queue.\n\n## Consequences\n\n{1}"
)


def repository(folder: Path, records: int) -> Path:
    (folder / "docs/adr").mkdir(parents=True)
    for number in range(1, max(SIZES) + 1):
        (folder / f"src/part{number}").mkdir(parents=True)
        (folder / f"src/part{number}/main.py").touch()
        if number <= records:
            (folder / f"docs/adr/{number:04}-part.md").write_text(RECORD.format(number, PROSE))
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(
            ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", *words], cwd=folder, check=True
        )
    return folder


def cpu_seconds(folder: Path, records: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, str(COUNCIL), "for", "src/part7/main.py"]
    clean = {"HOME": str(folder), "PATH": "/usr/bin:/bin:/usr/local/bin"}
    printed = subprocess.run(command, cwd=folder, env=clean, check=True, capture_output=True, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert ("0007-part.md" in printed) == bool(records)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = {size: repository(Path(scratch, str(size)), size) for size in SIZES}
        tries = [[cpu_seconds(folder, size) for size, folder in folders.items()] for _ in range(TRIES)]
    for size, seconds in zip(SIZES, zip(*tries, strict=True), strict=True):
        print(f"{size:5} ADRs: {min(seconds) * 1000:.0f} ms of CPU")


if __name__ == "__main__":
    main()
