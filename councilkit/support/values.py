"""Values as people type them."""

from collections.abc import Iterable
from decimal import Decimal, InvalidOperation

from councilkit.support.errors import BadInput
from councilkit.support.messages import FieldName, Message, say
from councilkit.support.text import did_you_mean


def choose(what: str, typed: str, valid: Iterable[str], field: str | None = None) -> str:
    """One of `valid`, typed in any letter case."""
    name, names = typed.strip().lower(), list(valid)
    if name not in names:
        hint = did_you_mean(name, names)
        raise BadInput(say("Unknown {what} '{typed}'. {hint}", what=what, typed=typed, hint=hint), field=field)
    return name


def positive(field: str, typed: Decimal | float | str) -> Decimal:
    try:
        number = Decimal(str(typed).strip().removeprefix("$"))
    except InvalidOperation:
        number = Decimal("NaN")
    if not (number.is_finite() and 0 < number < 10**9):
        cause = Message(FieldName(field), f" must be a positive number, such as 2 or 0.50, not '{typed}'.")
        raise BadInput(cause, field=field)
    return number
