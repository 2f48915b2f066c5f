"""Bringing prices up to date, and saying what that changed."""

from pathlib import Path
from typing import Any

from councilkit.planning import catalogue
from councilkit.planning.config import load_settings
from councilkit.planning.endpoints import checked_url
from councilkit.planning.registry import Registry


def refresh_prices(cwd: Path) -> dict[str, Any]:
    """Read today's prices, and return what changed as JSON. The user's own prices never change."""
    old = load_settings(cwd).registry
    url = checked_url(catalogue.address(), "COUNCIL_CATALOGUE_URL")
    families = {family.catalogue: family.name for family in old.families.values() if family.catalogue}
    catalogue.keep(catalogue.download(url, families))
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
        price = model.price
        rates = (price.input, price.output, price.cached) if price else (None, None, None)
        facts[name] = {
            fact: None if rate is None else float(rate)
            for fact, rate in zip(("input_usd", "output_usd", "cached_usd"), rates, strict=True)
        } | {"window": model.window}
    return facts
