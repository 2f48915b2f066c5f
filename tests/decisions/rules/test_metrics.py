"""Readings for tripwires, as people type and save them."""

import pytest

from councilkit.decisions.rules.metrics import read_metrics
from councilkit.support.errors import BadInput


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_may_nest_and_what_is_typed_wins(tmp_path, encoding):
    (file := tmp_path / "m.json").write_text('{"a": 1, "db": {"lag": "3.5"}, "gone": null}', encoding=encoding)
    assert read_metrics([" a = -2e1 "], file) == {"a": -20, "db.lag": 3.5}


@pytest.mark.parametrize("typed", [["a"], ["=1"], ["a=50ms"], ["a=1,5"], ["a=nan"], ["a=1", "a=2"]])
def test_a_reading_that_is_no_number_is_refused(typed):
    with pytest.raises(BadInput, match=r"NAME=NUMBER|two values"):
        read_metrics(typed)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not JSON"),
        ("[1]", "one object"),
        ('{"a": NaN}', "a is not a number"),
        ('{"a": true}', "a is not a number"),
        ('{"a":' * 5000, "not JSON"),
        (" " * 2**21, "limit of 1 MB"),
        (None, "cannot be read"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_file_gets_its_cause(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "m.json").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_metrics([], tmp_path / "m.json")
