"""The readings that `--metric` and `--metrics` give to tripwires."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import isfinite
from pathlib import Path
from typing import Any

from councilkit.repository.disk import read_start
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.text import one_line

MAX_METRICS_BYTES = 2**20


def read_metrics(typed: Iterable[str], file: Path | None = None) -> dict[str, float]:
    """The readings from `NAME=VALUE` pairs and a JSON file. A typed value wins over the file's."""
    given: dict[str, float] = {}
    for pair in typed:
        name, _, value = map(str.strip, pair.partition("="))
        if not name or (number := _number(value)) is None:
            raise BadInput(f"'{one_line(pair, 80)}' is not NAME=NUMBER, such as p99_ms=42.5.", field="metric")
        if given.setdefault(name, number) != number:
            raise BadInput(f"{one_line(name, 80)} is given two values.", field="metric")
    return (_from_file(file) if file else {}) | given


def _from_file(file: Path) -> dict[str, float]:
    try:
        data = read_start(str(file), MAX_METRICS_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}.", field="metrics") from None
    if data is None:
        raise BadInput(f"{file} is not a regular file.", field="metrics")
    if len(data) > MAX_METRICS_BYTES:
        raise TooLarge(f"{file} is over the limit of 1 MB.", field="metrics")
    try:
        if isinstance(top := json.loads(decode_any(data, str(file))[0]), dict):
            return dict(_readings(top, "", file))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file} is not JSON: {one_line(str(error), 200)}.", field="metrics") from None
    raise BadInput(f'{file} must hold one object, such as {{"p99_ms": 42.5}}.', field="metrics")


def _readings(values: dict[str, Any], prefix: str, file: Path) -> Iterator[tuple[str, float]]:
    """A JSON object's numbers as (name, value). A nested one is named `outer.inner`, and a null is skipped."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _readings(value, f"{prefix}{key}.", file)
        elif (number := _number(str(value))) is not None:
            yield prefix + key.strip(), number
        elif value is not None:
            raise BadInput(f"{file}: {one_line(prefix + key, 80)} is not a number.", field="metrics")


def _number(text: str) -> float | None:
    with suppress(ValueError):
        if isfinite(number := float(text)):
            return number
    return None
