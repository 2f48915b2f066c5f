"""The registry of families and models, with the user's additions, and how a typed name finds its model."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from councilkit.model.seat import FREE, RELAY, UNDECLARED, Model, Price
from councilkit.model.transports import TRANSPORTS, Transport
from councilkit.support.errors import BadInput
from councilkit.support.files import state_dir
from councilkit.support.text import did_you_mean, one_line

_LEVELS = ("low", "medium", "high", "xhigh", "max")
_REFRESHED_FACTS = {"price", "long", "window", "max_output", "vision"}


@dataclass(kw_only=True)
class Family:
    """A row of `families` in registry.yaml, which explains the fields."""

    name: str
    label: str
    transport: Transport
    url: str = ""
    variable: str = ""
    url_variable: str = ""
    item: str = ""
    command: str = ""
    program: str = ""
    default: str = ""
    probe: str = ""
    core: bool = False
    local: bool = False
    irreplaceable: bool = False
    resells: bool = False
    parallel: int | None = None
    efforts: Sequence[str] = ()
    gateway_name: str = ""
    openrouter_name: str = ""
    default_effort: str | None = None
    any_model_takes_effort: bool = False
    passes_cache_marks: bool = False
    usual_port: bool = False
    cloud: str = ""
    beyond_subscription: str = ""
    header_variables: Mapping[str, str] = field(default_factory=dict)
    temperature: float | None = None
    catalogue: str = ""
    place: Mapping[str, str] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)
    wires: Mapping[str, str] = field(default_factory=dict)
    image_bytes: int | None = None
    image_types: Sequence[str] = ()

    @property
    def takes_key(self) -> bool:
        return bool(self.variable or self.item)

    def setting(self, suffix: str) -> str:
        """The name of one of this family's variables."""
        return f"COUNCIL_{self.name.upper().replace('-', '_')}_{suffix}"


def _family(name: str, transport: str = "openai", quirks: Mapping[str, Any] = {}, **row: Any) -> Family:
    return Family(name=name, transport=replace(TRANSPORTS[transport], **quirks), **row)


@cache
def built_in() -> dict[str, Any]:
    """registry.yaml. Every caller gets the same object, so none may change it."""
    text = Path(__file__).with_name("registry.yaml").read_text(encoding="utf-8")
    return dict(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


def catalogue_file() -> Path:
    return state_dir() / "catalogue.json"


def refreshed() -> tuple[str, dict[str, dict[str, Any]]]:
    """The day of the last refresh, and its rows. A damaged file is as good as none."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        kept = json.loads(catalogue_file().read_bytes())
        rows = {name: {fact: row[fact] for fact in _REFRESHED_FACTS & set(row)} for name, row in kept["models"].items()}
        if all(len(row["price"]) in (2, 3) and min(row["price"]) > 0 for row in rows.values()):
            return date.fromisoformat(kept["dated"]).isoformat(), rows
    return "", {}


class Registry:
    def __init__(self, endpoints: Mapping[str, dict[str, Any]] = {}, aliases: Mapping[str, str] = {}) -> None:
        """registry.yaml and the last refresh, with the user's own families and aliases."""
        self.data = data = built_in()
        self.disabled: frozenset[str] = frozenset()  # the families that the user never wants to sit
        self.dated: str = data["dated"]
        self.tiers: dict[str, dict[str, Any]] = data["tiers"]
        self.families = {name: _family(name, **row) for name, row in {**data["families"], **endpoints}.items()}
        self.key_variables = tuple(family.variable for family in self.families.values() if family.variable)
        self.aliases: dict[str, str] = dict(data["aliases"])
        if chosen := os.environ.get("COUNCIL_LOCAL_MODEL", "").strip():
            self.aliases["local"] = f"local:{chosen}"
        self.aliases |= aliases
        self.rows: dict[str, dict[str, Any]] = {
            name: row | {"dated": self.dated} if "price" in row else row for name, row in data["models"].items()
        }
        self._listed = set(self.rows)
        # A bare `claude-opus-5.5` must not send the brief to whichever reseller spells it so.
        self._resold = {name for name in self.rows if self.families[name.partition(":")[0]].resells}
        self.catalogued: dict[str, dict[str, Any]] = {}  # what a refresh added; each sits only by its full name
        self._take_refreshed()

    def correct(self, name: str, facts: Mapping[str, Any]) -> None:
        """Put the user's own facts about a model over ours."""
        self.rows[name] = {**self.catalogued.pop(name, {}), **self.rows.get(name, {}), **facts}
        if "price" in facts:
            self.rows[name] |= {"from": None, "dated": ""}

    def _take_refreshed(self) -> None:
        """Update the price and window of each listed model from the last refresh, and note its other models."""
        dated, rows = refreshed()
        if dated < self.dated:  # an upgrade has brought newer prices
            return
        self.dated = dated
        for name, row in rows.items():
            family_name, _, model_id = name.partition(":")
            if not ((family := self.families.get(family_name)) and family.catalogue):
                continue
            ours = (self._original(model_id) if family.resells else None) or name
            if ours not in self._listed or ours.partition(":")[2] != model_id:
                self.catalogued[name] = row | {"dated": dated}
                continue
            facts = {"price": row["price"], "dated": dated}
            if "window" in row:  # Codex's windows are its own
                facts["window" if ours.startswith(f"{family_name}:") else "api_window"] = row["window"]
            if "long" in row and "long" not in self.rows[ours]:
                facts["long"] = row["long"]
            if "from" in self.rows[ours] and self.rows[ours]["from"][0] <= dated:
                facts["from"] = None
            self.rows[ours] = self.rows[ours] | facts

    def family_name(self, typed: str) -> str:
        """The family that a typed name means. A model's alias will do: people say `grok` for xai."""
        name = typed.strip().lower()
        name = self.data["spellings"].get(name, name)
        return self.find(name).family if name in self.aliases and name not in self.families else name

    def disabling(self, model: Model) -> str:
        """The disabled name that rules this model out, if one does: its family's, or its maker's.

        A maker's model may still sit where the user chose who gets the brief, such as on their own cloud.
        """
        family = self.families[model.family]
        names = [family.name] if family.irreplaceable or family.local else [family.name, self.family_name(model.maker)]
        return next((name for name in names if name in self.disabled), "")

    def find(self, typed: str) -> Model:
        """The model for an alias, a listed id, or `family:model-id`."""
        name = typed.strip()
        name = self.aliases.get(name.lower(), name)
        name = self.aliases.get(name.lower(), name)  # a user's alias may name one of ours
        by_id = {key.partition(":")[2].lower(): key for key in reversed(self.rows) if key not in self._resold}
        family, colon, model_id = (part.strip() for part in by_id.get(name.lower(), name).partition(":"))
        if not colon:
            hint = did_you_mean(name, [*self.aliases, *by_id])
            raise BadInput(f"Unknown model '{typed}'. {hint} Any other is written family:model-id.")
        family = self.data["spellings"].get(family.lower(), family.lower())
        if family not in self.families:
            raise BadInput(f"Unknown family '{family}' in '{typed}'. {did_you_mean(family, self.families)}")
        if family == RELAY:
            return self._relay(model_id)
        if not re.fullmatch(r"[^\x00-\x1f\x7f]+" if family == "local" else r"\w[!-~]*", model_id, re.ASCII):
            raise BadInput(f"'{typed}' needs a model id, without spaces, after the colon.")
        names = self.families[family].names
        if names and model_id.lower() in self.data["aliases"].keys() - names.keys():  # it would be sent as the id
            known = ", ".join(f"{family}:{name}" for name in names)
            raise BadInput(f"'{typed}' names no model there. Give the model's id, or one of {known}.")
        return self._model(self.families[family], names.get(model_id.lower(), model_id))

    def forwards_to(self, model: Model) -> str:
        """The cloud to which a local server passes this model's calls, where its name says so."""
        tagged = re.search(r":(?:[^:/]*-)?cloud$", model.id, re.IGNORECASE)
        return self.families[model.family].cloud if tagged else ""

    def as_hosted(self, model: Model) -> Model:
        """A local family's model as priced when it runs elsewhere: unpriced, unless the user gave it a price."""
        return replace(model, price=_price(self.rows.get(model.full_name, {}), self.families[model.family]))

    def through(self, reseller: Family, model: Model) -> Model | None:
        """The same model from OpenRouter or the `claude` command, if they have it."""
        home = self.families[model.family]
        if reseller.program:
            return self._model(reseller, model.id) if home.name == "anthropic" else None
        if not (home.openrouter_name and f"{home.name}:{model.id}" in self._listed):
            return None
        dotted = re.sub(r"(?<=\d)-(?=\d$)", ".", model.id)  # claude-opus-5.5
        return self._model(reseller, f"{home.openrouter_name}/{dotted}")

    def _relay(self, typed: str) -> Model:
        """A model for a relay seat. Its name says who answers, and nothing checks that."""
        name = one_line(typed, 60) or UNDECLARED
        return Model(id=name, family=RELAY, maker=_maker(name, self.data["makers"]) or RELAY, price=FREE, vision=True)

    def _model(self, family: Family, model_id: str) -> Model:
        name = f"{family.name}:{model_id}"
        if (alias := self.aliases.get(model_id.lower(), "")).startswith(f"{family.name}:") and name not in self.rows:
            name = alias
        name = next((key for key in self.rows if key.lower() == name.lower()), name)
        model_id = name.partition(":")[2]
        original = self._original(model_id) if family.resells else None
        row = {**self._row(original or ""), **self._row(name)}
        listed = name in self._listed or (original is not None and family.transport.lists_resold)
        home = self.families.get((original or "").partition(":")[0], family)
        named = _maker(model_id, self.data["makers"])
        maker = row.get("maker") or named or family.name
        model = Model(
            id=model_id,
            family=family.name,
            maker=maker,
            price=FREE if family.local else _price(row, home),
            window=(family.resells and row.get("api_window")) or row.get("window"),
            max_output=row.get("max_output"),
            vision=row.get("vision"),
            efforts=tuple(row.get("efforts", family.efforts if listed or family.any_model_takes_effort else ())),
            default_effort=row.get("default_effort") or home.default_effort or family.default_effort,
            most_temperature=self._most_temperature(family, model_id, named),
            priced_on="" if family.local else row.get("dated", ""),
            uncapped=not family.transport.cappable or maker == "xai",
        )
        return self.as_hosted(model) if self.forwards_to(model) else model

    def _row(self, name: str) -> dict[str, Any]:
        return self.rows.get(name) or self.catalogued.get(name, {})

    def _most_temperature(self, family: Family, model_id: str, maker: str | None) -> float | None:
        """The highest temperature that a model takes. A resold one keeps its maker's, unless its weights are open."""
        if family.local:
            return 2
        if family.temperature and family.resells and maker in self.families and "gpt-oss" not in model_id:
            return self.families[maker].temperature
        return family.temperature

    def _original(self, model_id: str) -> str | None:
        """The maker's row for a resold model, such as `anthropic/claude-opus-5.5` or `us.anthropic.claude-opus-5-5`."""
        if model_id.lower() in self.aliases:
            return self.aliases[model_id.lower()]
        wanted = re.sub(r"^.*/|(?:[\w-]+\.)?anthropic\.|@.*", "", model_id.lower()).replace(".", "-")
        makers = (key for key in (*self.rows, *self.catalogued) if not self.families[key.partition(":")[0]].resells)
        return next((key for key in makers if key.partition(":")[2].replace(".", "-") == wanted), None)

    def fallbacks(self, model: Model) -> list[Model]:
        row = self.rows.get(model.full_name, {})
        return [self.find(f"{model.family}:{name}") for name in row.get("fallbacks", ())]

    def with_effort(self, model: Model, asked: str | None, usual: str | None) -> tuple[Model, str | None]:
        """The nearest level that the model has; between two, the cheaper.

        A model that we do not know is sent a level only when the user asked for one.
        """
        row = self.rows.get(model.full_name, {})
        if asked and "efforts" not in row:
            model = replace(model, efforts=tuple(self.families[model.family].efforts))
        wanted = asked or usual
        if not (wanted and model.efforts):
            return model, None
        return model, min(model.efforts, key=lambda level: abs(_LEVELS.index(level) - _LEVELS.index(wanted)))


def _maker(model_id: str, makers: Mapping[str, str]) -> str | None:
    name = model_id.lower()
    return next((maker for words, maker in makers.items() if re.search(rf"(?<![a-z])(?:{words})", name)), None)


def _price(row: Mapping[str, Any], family: Family) -> Price | None:
    if "price" not in row:
        return None
    changed = row.get("from") and date.today().isoformat() >= row["from"][0]
    given, output, *cached = (Decimal(str(rate)) for rate in (row["from"][1] if changed else row["price"]))
    start, more_in, more_out = row.get("long", (None, 1, 1))
    return Price(
        input=given,
        output=output,
        cached=cached[0] if cached else None,
        cache_write_factor=Decimal(str(row.get("cache_write", family.transport.cache_write_factor))),
        long_from=start,
        long_factors=(Decimal(str(more_in)), Decimal(str(more_out))),
    )
