"""Linear splines and the quantile transform, for Classifier(bins=N)."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any, Self

from online_linear import Key, Values

from .knots import EMPTY_SPLINE, Spline, locate_value
from .one_hot import name_missing_indicator

_MAX_INFREQUENT_COUNT = 10  # a new feature is infrequent while it is in at most this many rows, and 1% of all rows
_MAX_IMPLICIT_ZEROS = 10  # after this many zeros, their score of 0 is learned, and they cannot move onto the spline


@dataclass
class SplineTransformer:
    """Expands each value into the basis functions of the two knots around it, named (feature, "~", knot).

    A knot's weight is the spline's coefficient there. A zero is omitted, and so scores 0, unless its feature is
    explicit-zero: mostly nonzero, so that 0 is a point on the spline like any other.
    """

    bins: int
    row_count: int = 0
    nonzero_counts: Values = field(default_factory=dict)
    splines: dict[Key, Spline] = field(default_factory=dict)
    explicit_zero: dict[Key, None] = field(default_factory=dict)  # an ordered set
    infrequent: dict[Key, None] = field(default_factory=dict)  # an ordered set; these get no interactions or cells

    def stage_update(self, columns: dict[Key, list[float]], batch_size: int) -> Self:
        """Return a transformer for the features that a batch needs, updated with their nonzero values."""
        staged = type(self)(self.bins, self.row_count + batch_size)
        columns = {feature: [] for feature in self.explicit_zero} | columns
        for feature, values in columns.items():
            count = staged.nonzero_counts[feature] = self.nonzero_counts.get(feature, 0.0) + len(values)
            if count == 1 and batch_size >= 100:  # such as an id: any weight for it would overfit
                continue
            is_frequent = feature in self.splines and feature not in self.infrequent  # once frequent, always frequent
            if not is_frequent and count <= min(_MAX_INFREQUENT_COUNT, staged.row_count / 100):
                staged.infrequent[feature] = None  # such as a surname: its many interactions would overfit
            spline = self.splines.get(feature, EMPTY_SPLINE).add_values(values, self.bins, count)
            is_mostly_nonzero = len(spline.knots) > 1 and count > staged.row_count / 2
            if feature in self.explicit_zero or is_mostly_nonzero and self._count_zeros(feature) < _MAX_IMPLICIT_ZEROS:
                staged.explicit_zero[feature] = None
                if len(values) < batch_size:
                    zero_count = batch_size - len(values) - len(columns.get(name_missing_indicator(feature), []))
                    spline = spline.add_values([0.0] * zero_count, self.bins, count)
            staged.splines[feature] = spline.freeze_knots(count)
        return staged

    def _count_zeros(self, feature: Key) -> float:
        counts = self.nonzero_counts
        return self.row_count - counts.get(feature, 0.0) - counts.get(name_missing_indicator(feature), 0.0)

    def iter_new_knots(self, staged: Self) -> Iterator[tuple[Any, Values]]:
        """Yield each basis function that staged adds to a spline, with its interpolation weights in the current basis.

        Initializing its coefficient to that interpolation changes no score.
        """
        for feature, spline in staged.splines.items():
            old_knots = self.splines.get(feature, spline).knots
            if len(spline.knots) > len(old_knots):
                for knot in set(spline.knots).difference(old_knots):
                    basis, _ = self.transform_values({feature: knot}, needs_quantiles=False)
                    yield (feature, "~", knot), basis

    def is_unchanged_by(self, staged: Self) -> bool:
        """Test whether staged transforms its batch exactly as this transformer does."""
        return len(staged.explicit_zero) == len(self.explicit_zero) and all(
            len(spline.knots) == len(self.splines.get(feature, EMPTY_SPLINE).knots)
            and (feature in staged.infrequent) == (feature in self.infrequent)
            for feature, spline in staged.splines.items()
        )

    def commit_update(self, staged: Self) -> None:
        self.row_count = staged.row_count
        self.nonzero_counts |= staged.nonzero_counts
        self.splines |= staged.splines
        self.explicit_zero |= staged.explicit_zero
        for feature in staged.splines if self.infrequent else ():
            self.infrequent.pop(feature, None)
        self.infrequent |= staged.infrequent

    def find_explicit_zeros(self, values: Values) -> list[Key]:
        """Return the explicit-zero features that a row has neither a nonzero value nor a missing value for."""
        absent = filterfalse(values.__contains__, self.explicit_zero)
        return [feature for feature in absent if name_missing_indicator(feature) not in values]

    def transform_values(self, values: Values, needs_quantiles: bool) -> tuple[Values, Values]:
        """Return the nonzero basis functions and, if needed, each value's quantile, scaled to run from -1 to 1."""
        basis, quantiles = {}, {}
        for feature, value in values.items():
            spline = self.splines.get(feature, EMPTY_SPLINE)
            knots = spline.knots
            if len(knots) == 1:  # fast path: a table of categories trains 1.1 to 1.2 times as fast
                basis[feature, "~", knots[0]] = quantiles[feature] = 1.0
            elif knots:
                upper, lower_weight = locate_value(value, knots)
                if lower_weight:
                    basis[feature, "~", knots[upper - 1]] = lower_weight
                basis[feature, "~", knots[upper]] = 1.0 - lower_weight
                if not needs_quantiles:
                    continue
                if 0 < len(spline.frozen_knots) < len(knots):
                    knots = spline.frozen_knots
                    upper, lower_weight = locate_value(value, knots)
                quantiles[feature] = 2 * (upper + 1 - lower_weight) / len(knots) - 1
        return basis, quantiles
