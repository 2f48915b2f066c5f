"""Bringing prices and windows up to date from LiteLLM's public catalogue. Only numbers are taken from it."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2

from councilkit.planning.config import load_settings
from councilkit.planning.endpoints import checked_url
from councilkit.planning.registry import Registry, catalogue_file
from councilkit.support.errors import BadInput, Failed
from councilkit.support.files import state_dir, write_atomically
from councilkit.support.jsonable import jsonable
from councilkit.support.network import client_options
from councilkit.support.text import one_line

ADDRESS = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json"
MAX_BYTES = 50_000_000


def refresh_prices(cwd: Path) -> dict[str, Any]:
    """Read today's prices, and return what changed as JSON. The user's own prices never change."""
    old = load_settings(cwd).registry
    url = checked_url(os.environ.get("COUNCIL_CATALOGUE_URL", "").strip() or ADDRESS, "COUNCIL_CATALOGUE_URL")
    families = {family.catalogue: family.name for family in old.families.values() if family.catalogue}
    text = json.dumps({"dated": date.today().isoformat(), "models": _download(url, families)})
    try:
        state_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(catalogue_file(), text, replace=True)
    except OSError as error:
        raise Failed(f"{catalogue_file()} cannot be written: {error.strerror}.") from None
    new = load_settings(cwd).registry
    before, after = _facts(old), _facts(new)
    return {
        "source": url,
        "changed": [
            {"model": name, "fact": fact, "from": before[name][fact], "to": value}
            for name, facts in after.items()
            for fact, value in facts.items()
            if name in before and before[name][fact] != value
        ],
        "added": [name for name in after if name not in before],
        "removed": [name for name in before if name not in after],
        "not_found": [name for name in new.rows if "" < new.find(name).priced_on < new.dated],
    }


def _facts(registry: Registry) -> dict[str, dict[str, Any]]:
    facts = {}
    for name in (*registry.rows, *registry.catalogued):
        model = registry.find(name)
        rates = jsonable(model.price) or {}
        facts[name] = {f"{rate}_usd": rates.get(rate) for rate in ("input", "output", "cached")}
        facts[name]["window"] = model.window
    return facts


def _download(url: str, families: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """Download the catalogue, as rows of ours. `families` maps the catalogue's names to our families."""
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
