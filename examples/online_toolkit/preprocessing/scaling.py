"""Max-abs scaling, for Classifier(scale=True)."""

from dataclasses import dataclass, field
from math import inf
from typing import Self

from online_linear import TINY, Key, Values, Vector

_STABLE_COUNT = 50  # values, after which each can raise max_abs by only 1%, because the weights now depend on it


@dataclass
class MaxAbsScaler:
    """Divides each feature by its largest absolute value in training."""

    max_abs: Values = field(default_factory=dict)
    nonzero_counts: Values = field(default_factory=dict)

    def stage_update(self, columns: dict[Key, list[float]]) -> Self:
        """Return a scaler for these features alone, updated with their nonzero values."""
        staged = type(self)()
        for feature, values in columns.items():
            old_count, old_max = self.nonzero_counts.get(feature, 0.0), self.max_abs.get(feature, TINY)
            ceiling = old_max * (1 + len(values) / 100) if old_count >= _STABLE_COUNT else inf
            staged.max_abs[feature] = min(max(old_max, *map(abs, values)), ceiling)
            staged.nonzero_counts[feature] = old_count + len(values)
        return staged

    def commit_update(self, staged: Self) -> None:
        self.nonzero_counts |= staged.nonzero_counts
        self.max_abs |= staged.max_abs

    def scale_values(self, values: Values) -> Values:
        return {feature: value / self.max_abs.get(feature, 1.0) for feature, value in values.items()}


def bound_vector(vector: Vector, has_bias: bool) -> Vector:
    """If any scaled value exceeds 1, divide the vector by its maximum, to bound the step size."""
    maximum = max([abs(value) for _, value in (vector[:-1] if has_bias else vector)], default=0.0)
    if maximum <= 1.0:
        return vector
    return [(index, value / maximum) for index, value in vector if value / maximum]
