"""95% intervals by the percentile bootstrap. Seeds are resampled whole, so a ratio keeps its runs paired."""

from collections.abc import Sequence
from random import Random
from statistics import fmean, quantiles
from typing import NamedTuple

_RESAMPLES = 10_000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def text(self, digits: int) -> str:
        if self.low == self.high:
            return f"{round(self.value, digits):g}"
        return f"{self.value:.{digits}f} ({self.low:.{digits}f}-{self.high:.{digits}f})"


def mean(values: Sequence[float]) -> Estimate:
    return ratio(values, [1] * len(values))


def ratio(values: Sequence[float], baseline: Sequence[float]) -> Estimate:
    """Of the two means. Both lists are in the order of their seeds."""

    def of(pairs: Sequence[tuple[float, float]]) -> float:
        return fmean(value for value, _ in pairs) / fmean(base for _, base in pairs)

    pairs, chance = list(zip(values, baseline, strict=True)), Random(0)
    low, *_, high = quantiles((of(chance.choices(pairs, k=len(pairs))) for _ in range(_RESAMPLES)), n=40)
    return Estimate(of(pairs), round(low, 9), round(high, 9))
