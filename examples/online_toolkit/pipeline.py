"""The steps behind a Classifier: one-hot encoder -> transformer -> learner -> calibrator."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, filterfalse, repeat
from math import inf
from typing import Any

from online_linear import Backend, Features, Key, Learner, State, Values, Vector, get_best_label, validate_integer

from .calibration import TemperatureCalibrator
from .preprocessing.interactions import MAX_INTERACTING_FEATURES
from .preprocessing.one_hot import OneHotEncoder, is_numeral, may_be_numeric
from .preprocessing.scaling import bound_vector
from .preprocessing.transformer import TransformedRow, Transformer

MAX_FEATURES = 5_000_000  # in a model with interactions or cells
_MAX_WEIGHTS = 100_000_000  # features times classes, which keeps such a model within the learner's memory limit


def validate_options(scale: bool = False, bins: int = 0, pairs: bool = False, cells: int = 0) -> State:
    bins, cells = validate_integer("bins", bins, 0), validate_integer("cells", cells, 0)
    if cells and not bins:
        raise ValueError(f"cells={cells} requires bins, which provides the quantiles: try bins=8")
    return {"scale": bool(scale), "bins": bins, "pairs": bool(pairs), "cells": cells}


@dataclass(slots=True)
class Prediction:
    """The work done for the latest row, which predict_proba_one and learn_one reuse if they get the same row."""

    features: Values  # after one-hot encoding
    step_count: int  # the learner's t
    row: TransformedRow
    vector: Vector
    scores: Values


class Pipeline:
    """All of a Classifier's state, so that fit can replace it in one assignment. The caller holds the model's lock."""

    def __init__(self, learner: Learner, options: State) -> None:
        self.options = options  # scale, bins, pairs and cells
        self.encoder = OneHotEncoder()
        self.transformer = Transformer.from_options(**options) if any(options.values()) else None
        self.learner = learner
        self.backend = Backend(learner)
        self.calibrator = TemperatureCalibrator()
        self.resampled_count = 0  # the rows that class weights have resampled, which continues their sequence
        self.keeps_learner_format = False  # true if it was loaded from a learner's file, until calibrate is called
        self._latest_prediction: Prediction | None = None

    @property
    def vocabulary(self) -> Mapping[Any, Any]:
        """A mapping whose keys include the one-hot features that the model has learned."""
        spline = self.transformer and self.transformer.spline
        return spline.splines if spline else self.backend.feature_indices

    def encode_categories(self, x: Features) -> Any:
        return self.encoder.encode_row(x, self._validate_category)

    def _validate_category(self, feature: Key, value: Any, _name: str) -> None:
        if is_numeral(value):
            self.encoder.validate_numeral(feature, self.vocabulary)

    def encode_row(self, row: TransformedRow) -> Vector:
        if not row.factors and not row.cell_ids:  # fast path: the only derived features are the spline basis
            return self.backend.encode_features(row.inputs or [], row.basis, row.basis.values())
        return self.backend.encode_features(row.inputs or [], row.iter_derived_features(), row.iter_derived_values())

    def encode_training_row(self, row: TransformedRow) -> Vector:
        vector = self.encode_row(row)
        is_scaled = self.transformer and self.transformer.scaler
        return bound_vector(vector, has_bias=bool(self.learner.bias)) if is_scaled else vector

    # ---- Prediction ----

    def compute_scores(self, x: Features) -> Values:
        """Return the learner's scores, before any logit adjustment."""
        if not self.transformer:
            if may_be_numeric(x):
                try:
                    return self.learner.scores_one(x)
                except ValueError:
                    pass
            return self.backend.score_vector(self.backend.encode_features(self.encode_categories(x)))
        features = self.encode_categories(x)
        if not self.transformer.has_feature_crosses:  # the row is too cheap to be worth storing
            return self.backend.score_vector(self.encode_row(self.transformer.transform_row(features)))
        values = dict(features)
        if not (prediction := self._find_prediction(values)):
            row = self.transformer.transform_row(features, is_training=False)
            vector = self.encode_row(row)
            scores = self.backend.score_vector(vector)
            prediction = self._latest_prediction = Prediction(values, self.learner.t, row, vector, scores)
        return prediction.scores.copy()

    def _find_prediction(self, features: Values) -> Prediction | None:
        latest = self._latest_prediction
        return latest if latest and latest.features == features and latest.step_count == self.learner.t else None

    def compute_contributions(self, x: Features, label: Key | None) -> Values:
        """Return {feature of x: its contribution to a label's score}, with the intercept under None."""
        sources: dict[Key, Key] = {}  # the feature of x that each indicator encodes

        def record_source(feature: Key, value: Any, name: str) -> None:
            self._validate_category(feature, value, name)
            sources[name] = feature

        backend = self.backend
        x = self.encoder.encode_row(x, record_source)
        row = self.transformer.transform_row(x, is_training=False) if self.transformer else TransformedRow(dict(x))
        if label is None:
            label = get_best_label(self.calibrator.adjust_scores(backend.score_vector(self.encode_row(row))))
        label, _ = backend.resolve_label(label)
        contributions: Values = {sources.get(feature, feature): 0.0 for feature in dict(x)}
        derived = row.split_derived_features()
        for feature in {**row.inputs, **derived}:
            inputs = {feature: row.inputs[feature]} if feature in row.inputs else {}
            vector = backend.encode_features(inputs, *zip(*derived.get(feature, ())))
            score = backend.score_vector(vector[:-1] if self.learner.bias else vector)[label]
            source = sources.get(feature, feature)
            contributions[source] = contributions.get(source, 0.0) + score
        intercepts = self.calibrator.adjust_scores(backend.score_vector(backend.encode_features([])))
        return contributions | {None: intercepts[label]}

    # ---- Training ----

    def learn_one(self, x: Features, label: Key, calibrate: bool = True) -> None:
        features = self.encode_categories(x)
        if self.transformer:
            vector, scores = self._update_transformer(self.transformer, features, label)
        else:
            vector, scores = self.backend.encode_example(features, label), None
        scores = scores or self.backend.score_vector(vector)
        if calibrate:
            self.calibrator.update_temperature(scores, label, self.learner.t)
            self.calibrator.update_class_priors([label])
        self.backend.learn_vector(vector, label, scores)

    def _update_transformer(self, transformer: Transformer, features: Any, label: Key) -> tuple[Vector, Values | None]:
        """Update the transformer with one example, and return its vector, and its scores if they are already known."""
        staged = transformer.stage_update([(features, label)])
        latest = self._latest_prediction and self._find_prediction(dict(features))
        if not latest or len(latest.row.basis) > MAX_INTERACTING_FEATURES or not transformer.is_unchanged_by(staged):
            row, scores = staged.transform_row(features), None
        else:
            row, scores = latest.row, latest.scores  # reserving new features changes no score
            entry_count = row.count_derived_features() + bool(self.learner.bias)
            if label in scores and not row.inputs and len(latest.vector) == entry_count:  # nothing is left to reserve
                transformer.commit_update(staged)
                return latest.vector, scores
        self.commit_transformer(staged, [row], [label])
        return self.encode_training_row(row), scores

    def commit_transformer(self, staged: Transformer, rows: Iterable[TransformedRow], labels: Collection[Key]) -> None:
        """Reserve the output features of a staged update's rows, or raise ValueError. Then commit the update.

        At the feature limit, a trained model adds no more interactions or cells, and keeps learning the other features.
        """
        assert self.transformer
        reserved, known_labels = self.backend.feature_indices, self.learner.labels
        limit = min(MAX_FEATURES, _MAX_WEIGHTS // len(known_labels)) if known_labels else inf
        has_crosses = staged.has_feature_crosses
        new_features: dict[Any, None] = {}  # an ordered set
        for row in rows:
            has_capacity = len(reserved) + len(new_features) < limit
            derived = row.iter_derived_features() if has_crosses and has_capacity else row.basis
            new_features.update(zip(filterfalse(reserved.__contains__, chain(row.inputs, derived)), repeat(None)))
            if not known_labels and has_crosses and len(new_features) > MAX_FEATURES:
                raise ValueError(f"with pairs or cells, these rows exceed the limit of {MAX_FEATURES:,} features")
        if new_features or not set(known_labels).issuperset(labels):
            self.backend.reserve_features([new_features], labels)
        for knot, basis in self.transformer.iter_new_knots(staged):
            self.backend.interpolate_feature(knot, basis)
        self._latest_prediction = None
        self.transformer.commit_update(staged)
