"""The models that auto_fit tries on a data set, and their estimated costs."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, combinations
from typing import Any, NamedTuple

from online_linear import AROW, FTRL, create_rng

from ..classifier import Classifier
from ..pipeline import MAX_FEATURES
from ..preprocessing.interactions import MAX_INTERACTING_FEATURES
from ..preprocessing.one_hot import Rows, name_missing_indicator

_ROW_OVERHEAD = 10  # operations per row, however short
_FTRL_OVERHEAD = 10  # operations per value, because FTRL updates on every row
_VOCABULARY_OVERHEAD = 15  # operations per value, to fit a spline for every token of a text
_DENSITY_SAMPLE_SIZE = 2000  # rows
_CHEAP_INTERACTIONS = 200  # per row; so few are worth trying on a table of any size
_MAX_INTERACTIONS = 6000  # per row; a table that is small enough to afford more has too few rows to learn them
_MAX_TOKEN_DENSITY = 0.2  # a token is a feature that is in at most this fraction of the rows
_MIN_SPLINE_DENSITY, _MIN_CROSSING_DENSITY = 0.4, 0.75  # of a numeric column beside text
_MAX_TABLE_LENGTH, _MAX_TEXT_LENGTH = 200, 30  # in a longer row, a grid rarely takes the informative features


class Candidate(NamedTuple):
    model: Classifier
    epochs: int
    cost: float  # operations to learn one row once


def build_candidates(rows: Rows, budget: float) -> list[Candidate]:
    """Return the candidates, the more regularized first, with no more epochs than the budget allows.

    None has average=True, which would delay learning a late class.
    """
    return [
        Candidate(model, max(1, min(epochs, int(budget / cost / len(rows)))), cost)
        for model, epochs, cost in _iter_candidates(rows, budget)
    ]


def _iter_candidates(rows: Rows, budget: float) -> Iterator[Candidate]:
    frequencies = Counter(chain.from_iterable(dict(x) for x, _ in rows))  # the number of rows with each feature
    lengths = [len(x) for x, _ in rows]
    length = sum(lengths) / len(rows) + _ROW_OVERHEAD
    class_count = len({y for _, y in rows})
    value_cost = class_count + 4 if class_count > 2 else 4  # a value is read once per class, and then learned
    linear_cost = length * value_cost
    spline_cost = 2 * linear_cost  # a value has two basis functions
    if _is_text(frequencies, len(rows), length):
        for r in 10.0, 1.0, 0.1:
            yield Candidate(Classifier(AROW(r)), 5, linear_cost)
        density = _compute_numeric_density(rows, frequencies)
        if density > _MIN_SPLINE_DENSITY:
            yield Candidate(Classifier(AROW(10.0), bins=8), 5, spline_cost + length * _VOCABULARY_OVERHEAD)
        if density <= _MIN_CROSSING_DENSITY or length > _MAX_TEXT_LENGTH:
            return  # only a table with a short text gets feature crosses
    else:
        yield Candidate(Classifier(AROW(100.0), bins=4), 10, spline_cost)
        yield Candidate(Classifier(FTRL(l2=2.0), bins=8), 5, spline_cost + length * _FTRL_OVERHEAD)
        yield Candidate(Classifier(AROW()), 10, linear_cost)
        if length > _MAX_TABLE_LENGTH:
            return

    interaction_count = sum(n * n for n in lengths) / 2 / len(rows)
    interaction_cost = interaction_count * (value_cost + 3)
    is_affordable = interaction_cost * len(rows) < budget / 4 and interaction_count < _MAX_INTERACTIONS
    pairs = (
        (interaction_count < _CHEAP_INTERACTIONS or is_affordable)
        and max(lengths) <= MAX_INTERACTING_FEATURES
        and _has_fewer_interactions(rows, frequencies, MAX_FEATURES / class_count)
    )
    for learner, cells, epochs in (FTRL(l1=0.5, l2=1.0), 48, 2), (AROW(10.0), 48, 4), (AROW(3.0), 144, 4):
        cost = spline_cost + pairs * interaction_cost + cells * (value_cost + 3)
        cost += cells * (15 + length) / epochs  # each grid sorts the row, once for all epochs
        if isinstance(learner, FTRL):
            cost += (pairs * interaction_count + cells) * _FTRL_OVERHEAD
        yield Candidate(Classifier(learner, bins=8, pairs=pairs, cells=cells), epochs, cost)


def _has_fewer_interactions(rows: Rows, frequencies: Counter[Any], limit: float) -> bool:
    """Test whether the rows have fewer distinct interactions than limit. A feature that occurs once has none."""
    if len(frequencies) ** 2 / 2 < limit:
        return True
    interactions: set[Any] = set()
    for x, _ in rows:
        interactions.update(combinations([feature for feature in dict(x) if frequencies[feature] > 1], 2))
        if len(interactions) >= limit:
            return False
    return True


def _is_text(frequencies: Counter[Any], row_count: int, length: float) -> bool:
    """Text has a large vocabulary, and most of its values belong to tokens."""
    token_count = sum(frequency for frequency in frequencies.values() if frequency <= _MAX_TOKEN_DENSITY * row_count)
    return len(frequencies) > 20 * length and token_count > frequencies.total() / 2


def _compute_numeric_density(rows: Rows, frequencies: Counter[Any]) -> float:
    """Estimate the largest fraction of rows in which one feature is numeric: missing, or a value other than 1."""
    sample = create_rng(0).sample(rows, min(len(rows), _DENSITY_SAMPLE_SIZE))
    counts = Counter(feature for x, _ in sample for feature, value in dict(x).items() if value != 1)
    densities = (n / len(sample) + frequencies[name_missing_indicator(f)] / len(rows) for f, n in counts.items())
    return max(densities, default=0.0)
