"""Prices and windows from LiteLLM's public catalogue, kept in the state folder. Only numbers are taken from it."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from councilkit.support.errors import BadInput, Failed
from councilkit.support.files import state_dir, write_atomically
from councilkit.support.text import one_line

ADDRESS = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json"
MAX_BYTES = 50_000_000
_FACTS = {"price", "long", "window", "max_output", "vision"}

Rows = dict[str, dict[str, Any]]


def catalogue_file() -> Path:
    return state_dir() / "catalogue.json"


def refreshed() -> tuple[str, Rows]:
    """The day of the last refresh, and its rows. A damaged file is as good as none."""
    try:
        kept = json.loads(catalogue_file().read_bytes())
        rows = {name: {fact: row[fact] for fact in _FACTS & set(row)} for name, row in kept["models"].items()}
        if all(len(row["price"]) in (2, 3) and min(row["price"]) > 0 for row in rows.values()):
            return date.fromisoformat(kept["dated"]).isoformat(), rows
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        pass
    return "", {}


def keep(rows: Rows) -> None:
    try:
        state_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        text = json.dumps({"dated": date.today().isoformat(), "models": rows})
        write_atomically(catalogue_file(), text, replace=True)
    except OSError as error:
        raise Failed(f"{catalogue_file()} cannot be written: {error.strerror}.") from None


def address() -> str:
    return os.environ.get("COUNCIL_CATALOGUE_URL", "").strip() or ADDRESS


def download(url: str, families: Mapping[str, str]) -> Rows:
    """`families` are ours, by the catalogue's name for each."""
    import httpx2

    from councilkit.support.network import client_options

    body = bytearray()
    try:
        with httpx2.Client(timeout=30, **client_options(url)) as client, client.stream("GET", url) as response:
            if not response.is_success:
                raise ValueError(f"it answered {response.status_code}")
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise ValueError(f"it is over {MAX_BYTES // 10**6} MB")
        entries = json.loads(body)
        if not (rows := dict(_rows(entries, families)) if isinstance(entries, dict) else {}):
            raise ValueError("it prices no model of any family here")
    except httpx2.InvalidURL:
        raise BadInput("COUNCIL_CATALOGUE_URL is not an address.") from None
    except (httpx2.HTTPError, ValueError, RecursionError) as error:
        why = "it is not JSON" if isinstance(error, json.JSONDecodeError) else one_line(str(error), 200).rstrip(".")
        raise Failed(f"The catalogue at {urlsplit(url).netloc} cannot be read: {why}. No price was changed.") from None
    return rows


def _rows(entries: Mapping[str, Any], families: Mapping[str, str]) -> Iterator[tuple[str, dict[str, Any]]]:
    today = date.today().isoformat()
    for key, entry in entries.items():
        if not (isinstance(entry, dict) and entry.get("mode") == "chat"):
            continue
        provider = str(entry.get("litellm_provider"))
        model = key.removeprefix(f"{provider}/")
        retired = str(entry.get("deprecation_date") or "9") <= today
        usable = provider in families and not retired and re.fullmatch(r"\w[\w./-]{0,99}", model, re.ASCII)
        if usable and (row := _row(entry)):
            yield f"{families[provider]}:{model}", row


def _row(entry: Mapping[str, Any]) -> dict[str, Any]:
    """An entry as a row of ours, or {} if it has no price. Zero there often means "not known"."""

    def rate(name: str) -> float:
        value = entry.get(name)
        return round(value * 1e6, 6) if isinstance(value, float) and 0 < value < 1 else 0

    given, output, cached = map(rate, ("input_cost_per_token", "output_cost_per_token", "cache_read_input_token_cost"))
    if not (given and output):
        return {}
    row: dict[str, Any] = {"price": [given, output, cached] if cached else [given, output]}
    for name in entry:
        if (tier := re.fullmatch(r"input(_cost_per_token_above_(\d{1,5})k_tokens)", name)) and rate(name):
            factors = rate(name) / given, (rate(f"output{tier[1]}") or output) / output
            row["long"] = [int(tier[2]) * 1000, *(round(factor, 4) for factor in factors)]
    for fact, name in (("window", "max_input_tokens"), ("max_output", "max_output_tokens")):
        if isinstance(size := entry.get(name), int) and 1000 <= size < 10**9:
            row[fact] = size
    if isinstance(entry.get("supports_vision"), bool):
        row["vision"] = entry["supports_vision"]
    return row
