"""Knot placement for one feature's linear spline: quantiles at first, and then splits of crowded intervals."""

from bisect import bisect_left
from dataclasses import dataclass

_FREEZE_COUNT = 300  # nonzero values, after which a feature's quantile transform no longer changes


@dataclass(slots=True)
class Spline:
    """A piecewise linear function, constant beyond its end knots. Updates return a copy, and only add knots."""

    knots: list[float]  # ascending
    counts: list[float]  # the values since seen below the first knot, in each interval, and above the last knot
    frozen_knots: list[float]  # the knots that define the quantile transform; empty while it still follows knots

    def add_values(self, values: list[float], bins: int, nonzero_count: float) -> Spline:
        """Return the spline updated with these values. A value that falls in a crowded interval becomes a knot."""
        if not values:
            return self
        if not self.knots:
            knots = _compute_initial_knots(values, bins)
            return Spline(knots, [0.0] * (len(knots) + 1), [])
        knots, counts = self.knots, self.counts.copy()
        for value in values:
            interval = bisect_left(knots, value)
            is_above_all = interval == len(knots)
            if is_above_all or knots[interval] != value:
                counts[interval] += 1
                max_fraction = 1.5 / bins if interval and not is_above_all else 0.05
                total = sum(counts) + nonzero_count / 10  # earlier values count a little, so outliers add no knot
                if counts[interval] > 1 + max_fraction * total:
                    knots = [*knots[:interval], value, *knots[interval:]]
                    counts[interval] /= 2
                    counts.insert(interval, counts[interval])
        return Spline(knots, counts, self.frozen_knots)

    def freeze_knots(self, nonzero_count: float) -> Spline:
        """Return the spline with its quantile transform frozen, if the feature has had enough values."""
        if self.frozen_knots or nonzero_count < _FREEZE_COUNT:
            return self
        return Spline(self.knots, self.counts, self.knots)


EMPTY_SPLINE = Spline([], [], [])


def locate_value(value: float, knots: list[float]) -> tuple[int, float]:
    """Return the index of the upper of the two knots around value, and the interpolation weight of the lower one."""
    upper = bisect_left(knots, value)
    if upper == len(knots):
        return upper - 1, 0.0
    upper_knot = knots[upper]
    return upper, (upper_knot - value) / (upper_knot - knots[upper - 1]) if upper else 0.0


def _compute_initial_knots(values: list[float], bins: int) -> list[float]:
    """Return quantiles, with the end knots inside any outliers. Knots lost to ties go to the other values."""
    distinct = sorted(set(values))
    outlier_count = (len(distinct) + 190) // 200  # 0.5% at each end, and at least one from ten distinct values up
    knots = {distinct[outlier_count], *_compute_quantiles(sorted(values), bins), distinct[-1 - outlier_count]}
    if others := [value for value in distinct if value not in knots]:
        knots.update(_compute_quantiles(others, bins + 2 - len(knots)))
    return sorted(knots)


def _compute_quantiles(ascending: list[float], interval_count: int) -> list[float]:
    return [ascending[k * len(ascending) // interval_count] for k in range(1, interval_count)]
