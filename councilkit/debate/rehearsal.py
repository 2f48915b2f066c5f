"""Running a protocol without a model, to learn which calls it may make and how large their prompts will be."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from councilkit.debate.floor import Fetch, Floor
from councilkit.debate.forms import CRITERIA, VERDICTS
from councilkit.debate.protocols import hold
from councilkit.model.brief import Brief
from councilkit.model.call import CallResult
from councilkit.model.plan import Prompt
from councilkit.model.seat import Seat


class Rehearsed(NamedTuple):
    seat: Seat
    prompt: Prompt
    saved: CallResult | None  # what an earlier attempt made of this call


async def rehearse(
    protocol: str,
    brief: Brief,
    seats: Sequence[Seat],
    rounds: int,
    saved: Callable[[Seat, Prompt], CallResult | None],
    fetch: Fetch,
) -> list[Rehearsed]:
    calls = []

    async def ask(seat: Seat, prompt: Prompt) -> CallResult:
        result = saved(seat, prompt)
        calls.append(Rehearsed(seat, prompt, result))
        return result or CallResult(role=seat.role, text=_stand_in(seat, prompt))

    await hold(protocol, Floor(brief, seats, ask, rounds), fetch)
    return calls


def _stand_in(seat: Seat, prompt: Prompt) -> str:
    """A reply of the usual size that never agrees with another, so that every optional round takes place."""
    filler = ("[to be written] " * prompt.reply_tokens)[: prompt.reply_tokens * 3]
    name = f"[{seat.role}'s choice {prompt.step}]"
    # Each scorer reads the answers in its own rotation, so marks that fall with position cancel out.
    labels = prompt.labels
    scores = {label: dict.fromkeys(CRITERIA, 10 - 9 * at / len(labels)) for at, label in enumerate(labels)}
    reply = {"option": name, "decision": name, "tldr": name, "recommendation": name, "scores": scores, "findings": []}
    if prompt.form == "requests":
        return json.dumps({"read": [name]})
    if prompt.form == "options" or prompt.form in VERDICTS:
        return json.dumps(reply | {"options": [{"name": name, "pros": [filler]}]})
    return f"{filler}\n{json.dumps(reply | ({'read': [name]} if prompt.may_ask else {}))}"
