"""What is on offer here: roles, presets, models, and how each family would be reached. Never a key."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

from councilkit import providers
from councilkit.calls.allowance import Allowance
from councilkit.debate.prompts import render
from councilkit.engine import monthly
from councilkit.engine.engine import Engine
from councilkit.engine.planned_run import PlannedRun
from councilkit.engine.prepare import prepare
from councilkit.model.request import Request
from councilkit.model.seat import CHAIR
from councilkit.planning.config import load_settings
from councilkit.planning.credentials import Credentials
from councilkit.planning.logins import Access
from councilkit.planning.registry import Family
from councilkit.planning.roles import find_roles
from councilkit.providers.wire import Fault
from councilkit.support.errors import BadInput, CouncilError
from councilkit.support.jsonable import jsonable
from councilkit.support.messages import worded
from councilkit.support.text import count, one_line, usd


class LiveCheck(TypedDict):
    """How a family's live calls went."""

    ok: bool
    detail: str


class Status:
    """What `doctor`, `models` and `roles` report. Vaults are opened only with `read_keys`."""

    def __init__(self, cwd: Path, keys: str = "auto", *, read_keys: bool = False) -> None:
        self._cwd = cwd
        self._settings = load_settings(cwd)
        self._registry = self._settings.registry
        self._credentials = Credentials(self._registry, keys, read=read_keys)
        self._families: list[dict[str, Any]] | None = None
        self._forwarded: set[str] = set()  # a local server's models that run elsewhere
        self.prices_dated = self._registry.dated

    def roles(self) -> list[dict[str, str]]:
        rows = []
        for role in find_roles(self._settings.repository).values():
            try:
                lines = role.method().split("\n")
                summary = next((line for line in lines if line.strip() and not line.startswith("#")), lines[0])
            except BadInput as error:  # one bad file must not hide the rest
                summary = str(error)
            rows.append({"name": role.name, "origin": role.origin, "summary": one_line(summary, 160)})
        return sorted(rows, key=lambda row: (row["name"] == CHAIR, row["name"]))

    def presets(self) -> dict[str, Any]:
        return dict(jsonable(self._settings.presets))

    def tiers(self) -> dict[str, Any]:
        return self._registry.tiers

    def families(self) -> list[dict[str, Any]]:
        """A row for each family, on how it is reached. Its `offers` lists the models of a running local server."""
        if self._families is None:
            self._families = [self._family(family) for family in self._registry.families.values()]
        return self._families

    def models(self, *, catalogued: bool = False) -> list[dict[str, Any]]:
        """A row for each model. With `catalogued`, also the hundreds that a refresh adds."""
        families = {row["family"]: row for row in self.families()}
        offered = [f"{name}:{model}" for name, row in families.items() for model in row["offers"]]
        offered += self._registry.catalogued if catalogued else ()
        rows = []
        for name in dict.fromkeys([*self._registry.rows, self._registry.aliases["local"], *offered]):
            with suppress(BadInput):  # a server may list a name that cannot be typed
                model = self._registry.find(name)
                model = self._registry.as_hosted(model) if name in self._forwarded else model
                rows.append(
                    {
                        "name": name,
                        "aliases": [alias for alias, target in self._registry.aliases.items() if target == name],
                        "family": model.family,
                        "maker": model.maker,
                        "input_usd": model.price and float(model.price.input),
                        "output_usd": model.price and float(model.price.output),
                        "priced_on": model.priced_on or None,
                        "window": model.window,
                        "vision": model.vision,
                        "efforts": list(model.efforts),
                        "provisioned": families.get(model.family, {}).get("provisioned", False),
                    }
                )
        return rows

    def probes(self) -> dict[str, list[PlannedRun]]:
        """For each family that is ready, one tiny call to each model that a default run would seat, or else to its
        cheapest. None where we know of no model that it has."""
        ready = [row["family"] for row in self.families() if row["provisioned"]]
        try:
            seated = [seat.model for seat in prepare(self._ping(), credentials=self._credentials).plan.seats]
        except BadInput:  # the list of families says why
            seated = []
        probes = {}
        for family in ready:
            names = [model.full_name for model in seated if model.family == family] or self._cheapest(family)
            # An embedded model has no key to test, and trying it could mean a download.
            names = [] if self._registry.families[family].transport.extra else names
            probes[family] = [self._probe(name) for name in dict.fromkeys(names)]
        return probes

    def _cheapest(self, family: str) -> list[str]:
        priced = [row for row in self.models() if row["family"] == family and row["output_usd"] is not None]
        if probe := self._registry.families[family].probe:
            return [f"{family}:{probe}"]
        return [min(priced, key=lambda row: row["output_usd"])["name"]] if priced else []

    def _ping(self) -> Request:
        return Request(
            topic=render("ping"), fresh=True, no_prior=True, needs_goal=False, write_packet=False, cwd=self._cwd
        )

    def _probe(self, model: str) -> PlannedRun:
        request = replace(self._ping(), assign={"advisor": model}, mode="quick", effort="low", timeout=120, chore=True)
        return prepare(request, credentials=self._credentials)

    async def try_probes(self, engine: Engine, probes: Mapping[str, list[PlannedRun]]) -> dict[str, LiveCheck]:
        """All the families at once. They share what is left of the month, and so wait for each other if they must."""
        month = monthly.allowance(self._settings.monthly_budget)

        async def try_family(runs: list[PlannedRun]) -> LiveCheck:
            checks = [await _try_probe(engine, planned, month) for planned in runs]
            return {
                "ok": all(check["ok"] for check in checks),
                "detail": "; ".join(check["detail"] for check in checks),
            }

        return dict(zip(probes, await asyncio.gather(*map(try_family, probes.values())), strict=True))

    def _family(self, family: Family) -> dict[str, Any]:
        try:
            access = self._credentials.access(family)
        except BadInput as error:
            access = Access(None, one_line(str(error)))
        route, status, offers = access.route, access.status, []
        if family.transport.by_relay:  # always open, but it reaches no model
            route = None
        elif route and family.local and family.transport.lists_models:
            try:
                here, remote = providers.offered(route)
                offers = [one_line(model, 200) for model in here + remote]
                self._forwarded |= {f"{family.name}:{model}" for model in remote}
                status = f"running at {route.host}, with {count(len(offers), 'model')}"
            except Fault as fault:
                remedy = f"set {family.variable}" if fault.kind == "auth" and family.variable else "start it"
                route, status = None, f"{fault.words}; {remedy}, or set {family.setting('BASE_URL')}"
            except BadInput as error:
                route, status = None, one_line(str(error))
        return {
            "family": family.name,
            "label": family.label,
            "provisioned": route is not None,
            "status": status,
            "offers": offers,
        }


async def _try_probe(engine: Engine, planned: PlannedRun, month: Allowance) -> LiveCheck:
    try:
        async with month.share(planned.ample_share) as share:
            record = await engine.execute(planned, allowance=share)
    except CouncilError as error:
        # This very model is being tried, so another one is no remedy.
        detail = worded(error.message, lambda field: None if field == "assign" else engine.wording(field))
        return {"ok": False, "detail": one_line(detail.partition("\n")[0])}
    took = f"{record.bill[-1].seconds:.1f} s for {usd(record.cost_usd)}"
    return {"ok": True, "detail": f"{record.seats[0].model} answered in {took}"}
