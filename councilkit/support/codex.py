"""Where Codex keeps its settings."""

import os
import tomllib
from pathlib import Path
from typing import Any


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def codex_config() -> dict[str, Any]:
    """Raises OSError or ValueError when there is one that cannot be read."""
    file = codex_home() / "config.toml"
    return tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
