"""Random binning features, for Classifier(cells=N): indicators of the cells of N random grids, named (cell id,).

Each grid takes a few of the row's columns, and partitions each column's quantiles into equal intervals.
Nothing is stored: a column's name seeds its random numbers, so a new column takes part at once. Saved models
therefore depend on every constant here.

A column has a code for each grid: a large random number, plus a small multiple of its interval's index.
A grid takes the columns with the smallest codes, and the sum of those codes is the cell id.
"""

import random
from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import cycle
from math import floor
from operator import getitem
from typing import Any

from online_linear import Key, Values

CELL_VALUE = 0.25  # of each indicator
_GRID_DIMENSIONS = range(2, 8)  # the grids cycle through these column counts
_GRID_SLICES = [slice(dimension) for dimension in _GRID_DIMENSIONS]
_QUANTIZATION_LEVELS = 32  # per unit of quantile, so that codes can be cached


def compute_cell_ids(quantiles: Values, grid_count: int) -> Sequence[int]:
    """Return the id of the row's cell in each grid."""
    sorted_codes = map(sorted, _iter_grid_codes(quantiles, grid_count))
    smallest_codes = map(getitem, sorted_codes, cycle(_GRID_SLICES))
    return array("q", map(int, map(sum, smallest_codes)))


def find_cell_columns(quantiles: Values, grid_count: int) -> list[list[Key]]:
    """Return the columns that each grid takes from this row."""
    columns_by_grid = []
    for dimension, codes in zip(cycle(_GRID_DIMENSIONS), _iter_grid_codes(quantiles, grid_count)):
        codes_by_column = dict(zip(quantiles, codes))
        columns_by_grid.append(sorted(quantiles, key=codes_by_column.__getitem__)[:dimension])
    return columns_by_grid


def _iter_grid_codes(quantiles: Values, grid_count: int) -> Iterator[Any]:
    """Yield, for each grid, every column's code."""
    max_dimension = min(len(quantiles), _GRID_DIMENSIONS[-1])
    codes_by_column = [
        _compute_codes(column, floor(quantile * _QUANTIZATION_LEVELS), max_dimension, grid_count)
        for column, quantile in quantiles.items()
    ]
    return zip(*codes_by_column)


@lru_cache(2**12)
def _compute_codes(column: Key, level: int, max_dimension: int, grid_count: int) -> list[float]:
    """Return a column's code for each grid. They are integers stored as floats, which sort quickly and sum exactly."""
    quantile = level / _QUANTIZATION_LEVELS
    partitions = _generate_partitions(column, max_dimension, grid_count)
    return [base + step * floor(quantile * resolution + offset) for resolution, offset, base, step in partitions]


@lru_cache(2**10)
def _generate_partitions(column: Key, max_dimension: int, grid_count: int) -> list[tuple[float, float, float, float]]:
    """For each grid, return the column's intervals per unit of quantile, their offset, its base code and code step."""
    draw = random.Random(repr(column)).random  # a string seed gives the same numbers on every Python version
    partitions = []
    for grid, dimension in zip(range(grid_count), cycle(_GRID_DIMENSIONS)):
        fineness = 0.5 + grid * 0.6180339887 % 1  # a golden-ratio sequence, which covers 0.5 to 1.5 evenly
        resolution = fineness * 6 / min(dimension, max_dimension)
        partitions.append((resolution, draw(), draw() * 2**48 // 1, draw() * 2**30 // 1))
    return partitions
