"""A weight is read or refused. It never becomes a part of the name in silence."""

import pytest

from councilkit.briefing.criteria import read_criteria
from councilkit.support.errors import BadInput


@pytest.mark.parametrize(
    "typed",
    [
        *("Cost=3", "Cost = 3;", "Cost: 3", "Cost x3", "Cost X 3", "Cost × 3", "Cost×3", "Cost * 3", "Cost 3x"),
        *("Cost (x3)", "Cost (3×)", "Cost (weight 3)", "Cost weight=3", "Cost, weight 3", "3x Cost", "Cost = x3"),
    ],
)
def test_a_marked_weight_is_read(typed):
    assert read_criteria([typed]) == {"Cost": 3}


@pytest.mark.parametrize(
    "typed",
    [
        *("Cost 3", "Cost\t3", "Cost (3)", "Cost [3]", "Cost - 3", "Cost 30%", "Cost x30", "Cost 3, Speed=2"),
        *("Cost：3", "Cost->3", "Cost → 3", "Cost ^3", "Cost 3 points", "Cost (3 pts)"),
    ],
)
def test_a_number_that_could_be_either_is_refused_with_both_spellings(typed):
    with pytest.raises(BadInput, match=r"write Cost=30?\. If not, write Cost.*=1\."):
        read_criteria([typed])


@pytest.mark.parametrize(
    "name", ["Latency p99", "Latency < 200", "Latency <= 200", "Cost, in dollars", "5 year cost", "Linux"]
)
def test_a_name_keeps_its_own_numbers_and_commas(name):
    assert read_criteria([name]) == {name: 1}
    assert read_criteria([f"{name}=2"]) == {name: 2}


def test_several_share_a_line():
    typed = ["Cost x3, Speed × 1,5; Risk: 2, SOC 2=1, Taste"]
    assert read_criteria(typed) == {"Cost": 3, "Speed": 1.5, "Risk": 2, "SOC 2": 1, "Taste": 1}


def test_the_command_refuses_before_any_call(council, provider):
    result = council.debate("--criterion", "Cost 3")
    assert (result.code, provider.requests) == (2, []) and "--criterion: is the number in 'Cost 3'" in result.err
