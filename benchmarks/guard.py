"""How often the secret guard refuses an ordinary file, and how fast it reads.

    python benchmarks/guard.py [FOLDER ...]

The default is this Python's installed packages. Each refusal is listed, to tell a real key from a false alarm.
"""

import sys
import sysconfig
import time
from pathlib import Path

from councilkit.secrets.guard import Guard

LARGEST = 1_000_000


def main() -> int:
    folders = [Path(name) for name in sys.argv[1:]] or [Path(sysconfig.get_path("purelib"))]
    files = refused = size = 0
    seconds = 0.0
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        if not path.is_file() or path.stat().st_size > LARGEST or b"\0" in (data := path.read_bytes()):
            continue
        text, began = data.decode(errors="replace"), time.perf_counter()
        found = Guard().first(text)
        seconds, files, size = seconds + time.perf_counter() - began, files + 1, size + len(data)
        if found:
            refused += 1
            print(f"{path}:{text.count(chr(10), 0, found.start) + 1}: {found.kind}")
    print(f"{refused} of {files:,} files refused; {size / 1e6:.0f} MB at {size / 1e6 / seconds:.1f} MB/s")
    return refused * 1000 >= files


if __name__ == "__main__":
    sys.exit(main())
