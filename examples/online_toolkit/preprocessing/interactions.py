"""Pairwise interactions, for Classifier(pairs=True): the product of every two factors, named (first, second)."""

from dataclasses import dataclass
from heapq import nlargest
from math import copysign, sqrt

from online_linear import Values

MAX_INTERACTING_FEATURES = 1000  # in one row


@dataclass
class PairwiseInteractions:
    max_unscaled_length: int = 4  # with bins, each interaction in a longer row of k features is scaled by this over k

    def scale_quantiles(self, quantiles: Values, nonzero_counts: Values) -> Values:
        """Return quantiles as factors, scaled down in a long row, whose many interactions would dominate the score."""
        if len(quantiles) > MAX_INTERACTING_FEATURES:  # too long to learn, but its most frequent features can be scored
            kept = set(nlargest(MAX_INTERACTING_FEATURES, quantiles, key=lambda f: nonzero_counts.get(f, 0)))
            quantiles = {feature: quantile for feature, quantile in quantiles.items() if feature in kept}
        if len(quantiles) <= self.max_unscaled_length:
            return quantiles
        scale = sqrt(self.max_unscaled_length / len(quantiles))
        return {feature: scale * quantile for feature, quantile in quantiles.items()}


def clip_factors(values: Values) -> Values:
    """Return raw values as factors, clipped so that the product of two is at most 1e100."""
    return {feature: value if abs(value) < 1e50 else copysign(1e50, value) for feature, value in values.items()}


def validate_row_length(feature_count: int) -> None:
    if feature_count > MAX_INTERACTING_FEATURES:
        raise ValueError(
            f"with pairs=True, a row must have at most {MAX_INTERACTING_FEATURES:,} features, got {feature_count:,}"
        )
