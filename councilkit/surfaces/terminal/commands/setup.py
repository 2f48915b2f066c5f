"""`doctor`, `models` and `roles`: what is on offer on this machine."""

import asyncio
from argparse import Namespace
from pathlib import Path
from typing import Any

from councilkit.engine.engine import Engine
from councilkit.model.seat import RELAY
from councilkit.planning.refresh import refresh_prices
from councilkit.repository.sandbox import NoSandbox, check_sandbox
from councilkit.setup.status import LiveCheck, Status
from councilkit.support.errors import BadInput
from councilkit.support.files import config_dir, state_dir
from councilkit.support.text import count, usd
from councilkit.surfaces.terminal.output import err, out, out_json, table
from councilkit.surfaces.terminal.report import confirm
from councilkit.surfaces.wording import flag


def roles(args: Namespace) -> None:
    status = Status(Path.cwd())
    if args.json:
        return out_json({"roles": status.roles(), "presets": status.presets()})
    out(table([("ROLE", "FROM", "LENS"), *(tuple(role.values()) for role in status.roles())]))
    rows = [
        (name, preset.get("mode"), ", ".join(preset.get("members", ()))) for name, preset in status.presets().items()
    ]
    out("\n" + table([("PRESET", "MODE", "MEMBERS"), *rows]))


def models(args: Namespace) -> None:
    if args.refresh:
        return _refresh(args)
    status = Status(Path.cwd())
    listed = status.models(catalogued=args.all)
    if args.json:
        return out_json({"prices_dated": status.prices_dated, "models": listed})
    rows = [("MODEL", "ALIAS", "IN", "OUT", "WINDOW", "VISION", "PROVISIONED"), *map(_model_row, listed)]
    out(f"{table(rows)}\n\nUS dollars per million tokens, as of {status.prices_dated}.")
    if older := [model["name"] for model in listed if "" < (model["priced_on"] or "") < status.prices_dated]:
        out(f"Older, because the catalogue lacks them: {', '.join(older)}.")
    out("Any other model is written family:model-id.")


def _refresh(args: Namespace) -> None:
    result = refresh_prices(Path.cwd())
    if args.json:
        return out_json(result)
    out(f"Read {result['source']}")
    rows = [
        (change["model"], change["fact"], *("?" if change[end] is None else change[end] for end in ("from", "to")))
        for change in result["changed"]
    ]
    out(table([("MODEL", "FACT", "WAS", "IS"), *rows]) if rows else "No price or window has changed.")
    if result["added"]:
        out(f"Added {count(len(result['added']), 'model')}, which `council models --all` lists.")
    if result["removed"]:
        out(f"No longer priced: {', '.join(result['removed'])}.")
    if result["not_found"]:
        out(f"Not in the catalogue, so as old as they were: {', '.join(result['not_found'])}.")


def _model_row(model: dict[str, Any]) -> tuple[str, ...]:
    words = {True: "yes", False: "no", None: "?"}
    prices = ("?" if model[rate] is None else f"{model[rate]:.2f}" for rate in ("input_usd", "output_usd"))
    window = f"{model['window']:,}" if model["window"] else "?"
    aliases = ",".join(model["aliases"])
    return (model["name"], aliases, *prices, window, words[model["vision"]], words[model["provisioned"]])


def doctor(args: Namespace) -> int:
    status = Status(Path.cwd(), args.keys, read_keys=args.live)
    families = status.families()
    sandbox = _try_sandbox()
    if not args.json:
        rows = [(row["family"], _ready(row), row["status"]) for row in families]
        out(table([("FAMILY", "READY", "HOW"), *rows]))
        out(f"\nSettings: {config_dir() / 'config.yaml'}\nJournal:  {state_dir() / 'runs'}")
        out(f"Sandbox:  {sandbox['detail']}")
    trials = _try_live(status, confirmed=args.yes) if args.live else {}
    if args.json:
        families = [row | {"live": trials[row["family"]]} if row["family"] in trials else row for row in families]
        out_json({"families": families, "sandbox": sandbox})
    elif trials:
        rows = [(family, "ok" if trial["ok"] else "FAILED", trial["detail"]) for family, trial in trials.items()]
        out("\n" + table(rows))
    return 0 if all(trial["ok"] for trial in trials.values()) else 1


def _try_sandbox() -> dict[str, Any]:
    try:
        check_sandbox()
    except NoSandbox as error:
        return {"works": False, "detail": f"none, so --experiments is refused. {error}"}
    return {"works": True, "detail": "bubblewrap confined a trial command, so --experiments can be used"}


def _ready(row: dict[str, Any]) -> str:
    return "yes" if row["provisioned"] else "-" if row["family"] == RELAY else "no"


def _try_live(status: Status, *, confirmed: bool) -> dict[str, LiveCheck]:
    ready = status.probes()
    probes = {family: runs for family, runs in ready.items() if runs}
    calls = [planned for runs in probes.values() for planned in runs]
    if not probes:
        raise BadInput("No family with a known model is ready, so there is nothing to call.")
    if untried := [family for family in ready if family not in probes]:
        err(f"Not called, having no key to test or no model with a known price: {', '.join(untried)}")
    costs = [(planned.plan.members[0].model, planned.plan.estimate_usd) for planned in calls]
    err(table([(model.family, model.id, usd(cost)) for model, cost in costs], "  "))
    err(f"Estimate: {usd(sum(cost for _, cost in costs))} for {count(len(calls), 'call')}")
    if not confirmed:
        confirm(calls)

    return asyncio.run(status.try_probes(Engine(flag), probes))
