"""Class weights. An update rule takes no sample weight, so each epoch resamples the rows by class instead."""

from collections import Counter
from collections.abc import Mapping
from math import fsum
from typing import Any

from online_linear import TINY, Key, Values, setting

from .preprocessing.one_hot import Rows

type ClassWeight = str | Mapping[Any, float] | None  # "balanced" or {label: weight}


def compute_sampling_rates(class_weight: ClassWeight, rows: Rows, is_incremental: bool = False) -> Values:
    """Return {label: how many times an epoch samples each row of that class}. is_incremental is for partial_fit."""
    class_counts = Counter(y for _, y in rows)
    given = {y: 1 / class_counts[y] for y in class_counts} if class_weight == "balanced" else class_weight or {}
    if not isinstance(given, Mapping):
        raise ValueError(f'class_weight must be "balanced" or {{label: weight}}, got {given!r:.60}')
    weights = {y: setting(f"class_weight[{y!r:.60}]", given.get(y, 1.0)) for y in [*class_counts, *given]}
    if is_incremental and class_weight != "balanced":
        unit_weight = _compute_incremental_unit(weights)
    elif given.keys() - class_counts and class_counts.keys() - given:  # together, these suggest a typo
        unknown = given.keys() - class_counts
        raise ValueError(f"class_weight has unknown labels, {unknown}: correct them, or give every class a weight")
    else:
        unit_weight = _compute_batch_unit(weights, class_counts)
    return {y: weights[y] / unit_weight for y in class_counts}


def _compute_incremental_unit(weights: Values) -> float:
    """Return the weight whose sampling rate is 1: 1, or the smallest weight below that. No rate exceeds 1,000."""
    positive_weights = [1.0, *filter(None, weights.values())]
    return max(min(positive_weights), max(positive_weights) / 1000)


def _compute_batch_unit(weights: Values, class_counts: Counter[Key]) -> float:
    """Return the weight whose sampling rate is 1: the smallest, or more if an epoch would grow by over 1,000 rows."""
    total = setting("the sum of class_weight", fsum(weights[y] * class_counts[y] for y in class_counts), least=TINY)
    return max(min(weights[y] for y in class_counts), total / (class_counts.total() + 1000))


def resample_by_class(rows: Rows, sampling_rates: Values, start_index: int) -> Rows:
    """Return an epoch's rows. At a rate of 2.3, every row appears twice, and 30% of them a third time."""
    sample = []
    for index, row in enumerate(rows, start_index):
        offset = index * 0.6180339887 % 1  # a golden-ratio sequence, which covers 0 to 1 evenly
        sample += [row] * int(sampling_rates[row[1]] + offset)
    return sample
