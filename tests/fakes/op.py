"""Stands in for 1Password's `op read`, with its documented error texts. It logs each read."""

import json
import os
import sys
import time
from pathlib import Path

settings, reference = json.loads(Path(sys.argv[1]).read_text()), sys.argv[-1]
started = time.time()
time.sleep(0.05)
with Path(settings["log"]).open("a") as log:
    print(json.dumps({"reference": reference, "from": started, "to": time.time(), "env": dict(os.environ)}), file=log)
if settings["locked"]:
    sys.exit("[ERROR] 2026/12/25 10:00:00 error initializing client: You are not currently signed in.")
if reference not in settings["items"]:
    sys.exit(f"[ERROR] 2026/12/25 10:00:00 could not read secret '{reference}': \"item\" isn't an item in the vault.")
if settings["items"][reference] is None:
    sys.exit(
        f"[ERROR] 2026/12/25 10:00:00 could not read secret '{reference}': item does not have a field 'credential'"
    )
print(settings["items"][reference])
