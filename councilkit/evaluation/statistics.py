"""What a few cases can and cannot show. A case scores from 0 to 1: the share of its repeats that were right."""

from collections.abc import Sequence
from math import comb, sqrt
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)


def wilson(right: float, cases: int) -> tuple[float, float]:
    """The 95% interval. Repeats make a case's score less noisy, so with them it is a little too wide."""
    middle, spread = right + Z**2 / 2, Z * sqrt(right * (cases - right) / cases + Z**2 / 4)
    return max((middle - spread) / (cases + Z**2), 0), min((middle + spread) / (cases + Z**2), 1)


def sign_test(wins: int, losses: int) -> float:
    """The p-value of an exact two-sided sign test. Without repeats it is McNemar's test."""
    tail = sum(comb(wins + losses, fewer) for fewer in range(min(wins, losses) + 1))
    return min(2 * tail / (1 << (wins + losses)), 1)


def paired_interval(differences: Sequence[float]) -> tuple[float, float]:
    """Agresti and Min's 95% interval for the mean difference: half a case is added to each kind of outcome."""
    cases = len(differences) + 2
    mean = sum(differences) / cases
    spread = Z * sqrt(((sum(each**2 for each in differences) + 1) / cases - mean**2) / cases)
    return max(mean - spread, -1), min(mean + spread, 1)
