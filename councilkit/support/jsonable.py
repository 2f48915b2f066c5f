"""Our data as JSON and YAML hold it."""

import datetime
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

Data = TypeVar("Data")


def jsonable(value: Any) -> Any:
    """Our data as the plain values that JSON and YAML hold."""
    if is_dataclass(value):
        return {item.name: jsonable(getattr(value, item.name)) for item in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, Decimal):
        return float(round(value, 6))
    return str(value) if isinstance(value, datetime.date | Path) else value


def without_defaults(value: Any) -> Any:
    """`jsonable`, less the fields of dataclasses that are as their class would make them."""
    if is_dataclass(value):
        usual = {
            item.name: item.default_factory() if callable(item.default_factory) else item.default
            for item in fields(value)
        }
        return {name: without_defaults(item) for name, item in vars(value).items() if item != usual[name]}
    return list(map(without_defaults, value)) if isinstance(value, tuple) else jsonable(value)


def read_as(kind: type[Data], plain: Any) -> Data:
    """Plain values as a dataclass, or ValueError with the first field that is wrong. Other keys are ignored."""
    from pydantic import ValidationError  # a run that reads nothing back does not wait for it

    try:
        return cast(Data, _adapter(cast(Any, kind)).validate_python(plain))
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc'])) or 'all of it'}: {first['msg'].lower()}") from None


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
