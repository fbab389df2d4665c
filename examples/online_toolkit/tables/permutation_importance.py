"""Permutation importance: the increase in log loss when one column is shuffled among the rows."""

import random
from math import fsum
from typing import Any

from ..classifier import Classifier
from ..metrics import compute_log_loss
from .encoders import Features, merge_features
from .evaluation import MIN_PROBABILITY

MAX_COLUMNS = 20
MAX_ROWS = 1000
MAX_SCREENING_ROWS = 100

type EncodedRow = tuple[list[Features], Any]  # each column's features, and the label


def compute_permutation_importance(model: Classifier, holdout: list[EncodedRow]) -> dict[int, float]:
    """Return the importances by column index."""
    rng = random.Random(0)
    rows, row_weights = sample_by_class(holdout, rng)
    permuted = [columns for columns, _ in rng.sample(holdout, len(rows))]

    def compute_loss(indices: list[int]) -> float:
        examples = ((replace_columns(columns, other, indices), y) for (columns, y), other in zip(rows, permuted))
        return fsum(
            row_weights[y] * compute_log_loss(model.predict_proba_one(x)[y], MIN_PROBABILITY) for x, y in examples
        )

    baseline = compute_loss([])
    selected = select_columns(model, rows[:MAX_SCREENING_ROWS], permuted, rng)
    return {index: compute_loss([index]) - baseline for index in selected}


def sample_by_class(holdout: list[EncodedRow], rng: random.Random) -> tuple[list[EncodedRow], dict[Any, float]]:
    """Return a sample that keeps the minority classes' rows, and by class the weight that makes its mean unbiased."""
    rows_by_class: dict[Any, list[EncodedRow]] = {}
    for row in holdout:
        rows_by_class.setdefault(row[1], []).append(row)
    sample: list[EncodedRow] = []
    row_weights = {}
    for rank, (y, rows) in enumerate(sorted(rows_by_class.items(), key=lambda item: len(item[1]))):
        quota = max(1, (MAX_ROWS - len(sample)) // (len(rows_by_class) - rank))
        class_sample = rng.sample(rows, min(len(rows), quota))
        sample += class_sample
        row_weights[y] = len(rows) / len(class_sample) / len(holdout)
    rng.shuffle(sample)
    return sample, row_weights


def replace_columns(columns: list[Features], replacements: list[Features], indices: list[int]) -> Features:
    """Return a row's features, with the columns at indices taken from replacements."""
    mixed = list(columns)
    for index in indices:
        mixed[index] = replacements[index]
    return merge_features(mixed)


def select_columns(
    model: Classifier, rows: list[EncodedRow], permuted: list[list[Features]], rng: random.Random
) -> list[int]:
    """Return the indices of the columns to measure: all, or in a wide table the MAX_COLUMNS best in a screening.

    Permuting each column would take time quadratic in the width. So each row is scored with a few random subsets of
    columns permuted, and the drop in score is attributed to every column of the subset.
    """
    indices = list(range(len(permuted[0])))
    if len(indices) <= MAX_COLUMNS:
        return indices
    score_drops = dict.fromkeys(indices, 0.0)
    for (columns, y), other in zip(rows, permuted):
        baseline = model.scores_one(merge_features(columns))[y]
        rng.shuffle(indices)
        for offset in range(MAX_COLUMNS):
            subset = indices[offset::MAX_COLUMNS]
            score_drop = baseline - model.scores_one(replace_columns(columns, other, subset))[y]
            for index in subset:
                score_drops[index] += score_drop
    return sorted(score_drops, key=score_drops.__getitem__, reverse=True)[:MAX_COLUMNS]
