"""An evaluation's figures, as text and as one self-contained page."""

from collections.abc import Iterator, Mapping
from typing import Any

from councilkit.support.templates import environment
from councilkit.support.text import count, one_line, usd
from councilkit.surfaces.terminal.output import table

Figures = Mapping[str, Any]


def as_text(scored: Figures) -> str:
    parts = [
        table(_arms(scored)),
        table(_pairs(scored)) if scored["pairs"] else "",
        "\n".join(map(one_line, _remarks(scored))),
    ]
    return "\n\n".join(filter(None, parts))


def as_page(scored: Figures) -> str:
    page = environment("reports").overlay(autoescape=True).get_template("evaluation.html.j2")
    dearest = max(arm["cost_usd"] for arm in scored["arms"].values())
    values = {"arms": _arms(scored), "pairs": _pairs(scored), "remarks": list(_remarks(scored)), "dearest": dearest}
    return page.render(scored=scored, usd=usd, **values)


def _arms(scored: Figures) -> list[tuple[str, ...]]:
    def row(name: str, arm: Figures) -> tuple[str, ...]:
        each = "-" if arm["cost_per_right_usd"] is None else usd(arm["cost_per_right_usd"])
        shares = f"{arm['accuracy']:.0%}", "{:.0%} to {:.0%}".format(*arm["interval"])
        lost = str(arm["abstentions"]), str(arm["failures"])
        return name, f"{arm['right']:g} of {arm['cases']}", *shares, usd(arm["cost_usd"]), each, *lost

    heading = ("Arm", "Right", "Accuracy", "95% interval", "Cost", "Per right answer", "Abstained", "Failed")
    alone = scored["models"].items() if len(scored["models"]) > 1 else ()
    return [
        heading,
        *(row(*pair) for pair in scored["arms"].items()),
        *(row(f"alone: {name}", one) for name, one in alone),
    ]


def _pairs(scored: Figures) -> list[tuple[str, ...]]:
    rows = [
        (
            f"{pair['arm']} against {pair['against']}",
            f"{pair['difference'] * 100:+.0f} points",
            "{:+.0f} to {:+.0f}".format(*(end * 100 for end in pair["interval"])),
            f"{pair['wins']} won, {pair['losses']} lost",
            ("more than noise" if pair["distinguishable"] else "cannot be told from noise") + f" (p = {pair['p']:.2g})",
        )
        for pair in scored["pairs"]
    ]
    return [("Pair", "Difference", "95% interval", "Cases", "Verdict"), *rows]


def _remarks(scored: Figures) -> Iterator[str]:
    if len(scored["models"]) > 1:
        best = scored["arms"]["single"]["model"]
        yield f"single is {best}, the best of {len(scored['models'])}, picked after the fact. That flatters it."
    elif scored["models"]:
        yield f"single is {scored['arms']['single']['model']}, the only model seated."
    averaged = " Repeats are averaged within a case." if scored["repeat"] > 1 else ""
    yield f"Abstentions, ties and failures count as wrong.{averaged}"
    if scored["pairs"]:
        yield "A pair's verdict is from an exact sign test. Its interval is an approximation, and less cautious."
    for name, arm in scored["arms"].items():
        if arm.get("votes_reconsidered"):
            yield (
                f"{name}: of {count(arm['votes_reconsidered'], 'vote')}, later rounds turned {arm['right_to_wrong']}"
                f" from right to wrong and {arm['wrong_to_right']} from wrong to right."
            )
        if "chair_overruled_right" in arm:
            overruled = count(arm["chair_overruled_right"], "right majority", "right majorities")
            alone = count(arm["chair_corrected_wrong"], "time")
            yield f"{name}: the chair overruled {overruled}, and was right without one {alone}."
        if unready := arm.get("not_ready"):
            yield f"{name}: not ready in {count(unready, 'run')}, and wrong in {arm['not_ready_and_wrong']} of those."
        if arm["degraded"]:
            yield f"{name}: a seat or a reply was lost in {count(arm['degraded'], 'run')}."
    yield from scored["notes"]
