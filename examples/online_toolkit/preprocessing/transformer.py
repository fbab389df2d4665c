"""Transformer composes the stages: scaling or splines first, and then interactions and random binning."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, repeat, starmap
from math import comb
from operator import mul
from typing import Any, NamedTuple, Self

from online_linear import Key, Values

from .interactions import PairwiseInteractions, clip_factors, validate_row_length
from .knots import EMPTY_SPLINE
from .one_hot import Rows
from .random_binning import CELL_VALUE, compute_cell_ids, find_cell_columns
from .scaling import MaxAbsScaler
from .spline import SplineTransformer


class TransformedRow(NamedTuple):
    inputs: Values  # without bins, the row's own features, perhaps scaled
    basis: Values = {}  # with bins, the spline basis functions
    factors: Values = {}  # with pairs, the numbers that the interactions multiply
    quantiles: Values = {}  # with cells, the point that the grids locate
    cell_ids: Sequence[int] = ()

    def iter_derived_features(self) -> Iterator[Any]:
        return chain(self.basis, combinations(self.factors, 2), zip(self.cell_ids))

    def count_derived_features(self) -> int:
        return len(self.basis) + comb(len(self.factors), 2) + len(self.cell_ids)

    def iter_derived_values(self) -> Iterator[float]:
        products = starmap(mul, combinations(self.factors.values(), 2))
        return chain(self.basis.values(), products, repeat(CELL_VALUE))

    def split_derived_features(self) -> dict[Key, list[tuple[Any, float]]]:
        """Return {input feature: its (derived feature, value) pairs}, dividing each value among its sources."""
        sources: Iterator[Any] = chain(
            ([feature] for feature, _, _ in self.basis),
            combinations(self.factors, 2),
            find_cell_columns(self.quantiles, len(self.cell_ids)),
        )
        parts = defaultdict(list)
        for features, derived, value in zip(sources, self.iter_derived_features(), self.iter_derived_values()):
            for feature in features:
                parts[feature].append((derived, value / len(features)))
        return parts


@dataclass
class Transformer:
    """Turns a one-hot encoded row into the features that get weights. Each stage is optional.

    An update has two phases, so that rejected rows change nothing: stage_update returns a transformer for those rows,
    and commit_update merges it into this one.
    """

    scaler: MaxAbsScaler | None
    spline: SplineTransformer | None
    interactions: PairwiseInteractions | None
    grid_count: int

    def __post_init__(self) -> None:
        # Interactions and cells are feature crosses: their number is not bounded by the number of input features.
        self.has_feature_crosses = bool(self.interactions or self.grid_count)

    @classmethod
    def from_options(cls, scale: bool, bins: int, pairs: bool, cells: int) -> Self:
        scaler = MaxAbsScaler() if scale and not bins else None  # a spline is scale-invariant
        return cls(scaler, SplineTransformer(bins) if bins else None, PairwiseInteractions() if pairs else None, cells)

    def stage_update(self, rows: Rows) -> Self:
        columns: dict[Key, list[float]] = defaultdict(list)
        for x, _ in rows if self.scaler or self.spline else ():
            for feature, value in _drop_zeros(x).items():
                columns[feature].append(float(value))
        scaler = self.scaler and self.scaler.stage_update(columns)
        spline = self.spline and self.spline.stage_update(columns, len(rows))
        return type(self)(scaler, spline, self.interactions, self.grid_count)

    def iter_new_knots(self, staged: Self) -> Iterator[tuple[Any, Values]]:
        return self.spline.iter_new_knots(staged.spline) if self.spline and staged.spline else iter(())

    def is_unchanged_by(self, staged: Self) -> bool:
        return self.spline.is_unchanged_by(staged.spline) if self.spline and staged.spline else not self.scaler

    def commit_update(self, staged: Self) -> None:
        if self.scaler and staged.scaler:
            self.scaler.commit_update(staged.scaler)
        if self.spline and staged.spline:
            self.spline.commit_update(staged.spline)

    def build_full_row(self) -> TransformedRow:
        """Return a row that has every output feature of the scaler or the splines."""
        splines = self.spline.splines if self.spline else {}
        basis = {(feature, "~", knot): 1.0 for feature, spline in splines.items() for knot in spline.knots}
        return TransformedRow(self.scaler.max_abs if self.scaler else {}, basis)

    def transform_row(self, x: Any, is_training: bool = True, cell_ids: Sequence[int] = ()) -> TransformedRow:
        """Transform a validated x. cell_ids are those of an earlier call, which saves their computation."""
        values = _drop_zeros(x)
        if self.scaler:
            values = self.scaler.scale_values(values)
        if not self.spline and not self.interactions:
            return TransformedRow(values)
        zeros = self.spline.find_explicit_zeros(values) if self.spline else ()
        ordered = values
        if zeros or isinstance(x, dict):  # an interaction's name depends on the order, so the order is canonical
            ordered = {feature: values.get(feature, 0.0) for feature in sorted([*values, *zeros], key=_get_sort_key)}
        if not self.spline:
            validate_row_length(len(ordered))
            return TransformedRow(values, factors=clip_factors(ordered))
        basis, quantiles = self.spline.transform_values(ordered, self.has_feature_crosses)
        if not self.has_feature_crosses:
            return TransformedRow({}, basis)
        if is_training and self.interactions:
            validate_row_length(len(quantiles))
        if infrequent := self.spline.infrequent:
            quantiles = {feature: quantile for feature, quantile in quantiles.items() if feature not in infrequent}
        factors = self.interactions.scale_quantiles(quantiles, self.spline.nonzero_counts) if self.interactions else {}
        if self.grid_count and not cell_ids:
            cell_ids = compute_cell_ids(quantiles, self.grid_count)
        return TransformedRow({}, basis, factors, quantiles, cell_ids)

    def describe_feature(self, feature: Any) -> tuple[Key, float]:
        """Return an output feature's display name, and the number by which scaling divides it."""
        max_abs = self.scaler.max_abs if self.scaler else {}
        match feature:
            case (cell_id,):
                return f"cell {cell_id}", 1.0
            case (first, second):
                return f"{first}*{second}", max_abs.get(first, 1.0) * max_abs.get(second, 1.0)
            case (source, _, knot):
                is_only_knot = self.spline and self.spline.splines.get(source, EMPTY_SPLINE).knots == [knot]
                return source if is_only_knot else f"{source}~{knot:.15g}", 1.0
        return feature, max_abs.get(feature, 1.0)


def _drop_zeros(x: Any) -> Values:
    return {feature: value for feature, value in (x.items() if isinstance(x, dict) else x) if value}


def _get_sort_key(feature: Key) -> tuple[bool, Key]:
    return isinstance(feature, str), feature
