"""The current saved format of a Classifier: its learner's state, with the pipeline's keys beside it.

The keys are stable, and some predate the attributes' names. JSON keys must be strings, so a dict by feature or by label
is stored as a list of pairs.
"""

from collections.abc import Iterable
from typing import Any

import online_linear
from online_linear import (
    TINY,
    Learner,
    State,
    Values,
    setting,
    translate_load_errors,
    validate_features,
    validate_integer,
)

from .calibration import TemperatureCalibrator
from .migrations import CLASSIFIER_VERSION, LEARNER_VERSION, WRAPPER_DEFAULTS, migrate_classifier
from .pipeline import Pipeline, validate_options
from .preprocessing.knots import Spline
from .preprocessing.spline import SplineTransformer
from .preprocessing.transformer import Transformer


def serialize_pipeline(pipeline: Pipeline, learner_state: State) -> State:
    calibrator = pipeline.calibrator
    state = {
        **(_serialize_transformer(pipeline.transformer) if pipeline.transformer else {}),
        **(_serialize_calibrator(calibrator) if calibrator != TemperatureCalibrator() else {}),
        "draws": pipeline.resampled_count,
        "none_is_gap": pipeline.encoder.none_is_missing,
    }
    if pipeline.keeps_learner_format:  # the module ignores the key "wrapper"
        return learner_state if state == WRAPPER_DEFAULTS else {**learner_state, "wrapper": state}
    features = [list(feature) if isinstance(feature, tuple) else feature for feature in learner_state["features"]]
    header = {"version": CLASSIFIER_VERSION, "toolkit": dict(pipeline.options), "features": features}
    return learner_state | header | state


def deserialize_pipeline(state: State, learner_class: type[Learner] | None) -> Pipeline:
    """Invert serialize_pipeline, for this or any earlier format. A learner's own state gets an empty pipeline."""
    with translate_load_errors():
        version = validate_integer("version", state["version"], 1)
    if version > CLASSIFIER_VERSION:
        raise ValueError(f"the model has a newer format (version {version}): update online_toolkit")
    with translate_load_errors():
        is_uncalibrated_learner = version <= LEARNER_VERSION and state.get("temperature") is None
        state = migrate_classifier(state)
        options = validate_options(**state["toolkit"])
        features = list(map(_deserialize_feature, state["features"]))
    learner_state = {**state, "version": LEARNER_VERSION, "features": features, "toolkit": None, "temperature": None}
    pipeline = Pipeline(online_linear.from_dict(learner_state, learner_class), options)
    with translate_load_errors():
        if pipeline.transformer:
            _load_transformer(pipeline.transformer, state)
        if state.get("temperature") is not None:
            pipeline.calibrator = _deserialize_calibrator(state)
        pipeline.resampled_count = validate_integer("draws", state["draws"], 0)
        pipeline.encoder.none_is_missing = bool(state["none_is_gap"])
    pipeline.keeps_learner_format = is_uncalibrated_learner and not pipeline.transformer
    return pipeline


def _deserialize_feature(feature: Any) -> Any:
    """A derived feature is a list: a cell, an interaction, or a knot, whose third item is a number."""
    if not isinstance(feature, list):
        return feature
    if not all(type(part) in (int, str) for part in feature[:2]):
        raise ValueError(f"a derived feature must consist of integers and strings, got {feature!r:.60}")
    return (*feature[:2], *map(float, feature[2:]))


def _serialize_transformer(transformer: Transformer) -> State:
    scaler, spline = transformer.scaler, transformer.spline or SplineTransformer(bins=0)
    return {
        "rows": spline.row_count,
        "sightings": serialize_values((scaler or spline).nonzero_counts),
        "peaks": serialize_values(scaler.max_abs if scaler else {}),
        "knots": [[feature, list(each.knots)] for feature, each in spline.splines.items()],
        "counts": [list(each.counts) for each in spline.splines.values()],
        "settled": [list(each.frozen_knots) for each in spline.splines.values()],
        "dense": list(spline.explicit_zero),
        "rare": list(spline.infrequent),
        "short_row": transformer.interactions.max_unscaled_length if transformer.interactions else 4,
    }


def _load_transformer(transformer: Transformer, state: State) -> None:
    if transformer.interactions:
        transformer.interactions.max_unscaled_length = validate_integer("short_row", state["short_row"], 1)
    if scaler := transformer.scaler:
        scaler.max_abs = deserialize_values(state["peaks"])
        scaler.nonzero_counts = deserialize_values(state["sightings"])
    if spline := transformer.spline:
        spline.row_count = validate_integer("rows", state["rows"], 0)
        spline.nonzero_counts = deserialize_values(state["sightings"])
        for (feature, knots), counts, frozen in zip(state["knots"], state["counts"], state["settled"], strict=True):
            [feature] = dict(validate_features([(feature, 0.0)]))
            counts = [setting("a count", counts[interval]) for interval in range(len(knots) + 1)]
            spline.splines[feature] = Spline(_deserialize_knots(knots), counts, _deserialize_knots(frozen))
        spline.infrequent = dict.fromkeys(state["rare"])
        spline.explicit_zero = dict.fromkeys(state["dense"])
        if without_knots := spline.explicit_zero.keys() - spline.splines.keys():
            raise ValueError(f"an explicit-zero feature must have knots, got {without_knots!r:.60}")


def _deserialize_knots(knots: list[Any]) -> list[float]:
    return sorted(setting("a knot", knot, least=-online_linear.MAX_MAGNITUDE) for knot in knots)


def _serialize_calibrator(calibrator: TemperatureCalibrator) -> State:
    return {
        "temperature": calibrator.temperature,
        "priors": serialize_values(calibrator.priors),
        "calibration": {
            "fitted": calibrator.is_fitted,
            "adjusts_late": calibrator.adjusts_late_logits,
            "classes": calibrator.class_count,
            "steers": calibrator.adjusts_logits,
            "tests": calibrator.outcome_count,
            "mean_square": calibrator.mean_squared_gradient,
            "late_priors": serialize_values(calibrator.late_priors),
        },
    }


def _deserialize_calibrator(state: State) -> TemperatureCalibrator:
    online_state = state["calibration"]
    return TemperatureCalibrator(
        is_fitted=bool(online_state["fitted"]),
        adjusts_late_logits=bool(online_state["adjusts_late"]),
        temperature=setting("temperature", state["temperature"], TINY),
        priors=deserialize_values(state["priors"]),
        class_count=validate_integer("classes", online_state["classes"], 0),
        adjusts_logits=bool(online_state["steers"]),
        outcome_count=validate_integer("tests", online_state["tests"], 0),
        mean_squared_gradient=setting("mean_square", online_state["mean_square"]),
        late_priors=deserialize_values(online_state["late_priors"]),
    )


def serialize_values(values: Values) -> list[Any]:
    return list(map(list, values.items()))


def deserialize_values(pairs: Iterable[Any]) -> Values:
    """Invert serialize_values, and reject a number that is not positive."""
    return {key: setting("a stored value", number, TINY) for key, number in pairs}
