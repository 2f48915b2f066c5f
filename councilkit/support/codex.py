"""Where Codex keeps its settings."""

import os
import tomllib
from pathlib import Path
from typing import Any


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def codex_config() -> dict[str, Any]:
    """Codex's config.toml, or {} if there is none. Raises OSError or ValueError if it cannot be read."""
    file = codex_home() / "config.toml"
    return tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}


def codex_provider() -> dict[str, Any]:
    """The table of the provider that the user's config chooses in place of OpenAI. Empty when there is none."""
    try:
        config = codex_config()
        return dict(config["model_providers"][config["model_provider"]])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def own_login() -> bool:
    """Whether that provider does without Codex's login to OpenAI."""
    provider = codex_provider()
    return bool(provider.get("env_key") or (provider and not provider.get("requires_openai_auth")))


def provider_variables() -> dict[str, str]:
    """The variables from which that provider takes its key and its headers, where they are set."""
    provider = codex_provider()
    headers = provider.get("env_http_headers")
    names = [provider.get("env_key"), *(headers.values() if isinstance(headers, dict) else ())]
    return {name: os.environ[name] for name in names if isinstance(name, str) and os.environ.get(name)}
