"""Classifier: the thread-safe public interface of a pipeline."""

from copy import copy
from functools import partial
from threading import RLock
from typing import Any, NoReturn, Self

from online_linear import (
    FTRL,
    EpochCallback,
    Examples,
    Features,
    Key,
    Learner,
    Path,
    State,
    Values,
    clone_model,
    get_best_label,
    iter_examples,
    run_epochs,
    validate_label,
    write_model,
)

from .batch import Batch
from .calibration import TemperatureCalibrator, fit_calibrator
from .metrics import ConfusionMatrix
from .pipeline import Pipeline, validate_options
from .resampling import ClassWeight
from .serialization import deserialize_pipeline, serialize_pipeline

PREPROCESSING_OPTIONS = "scale", "bins", "pairs", "cells"


class Classifier:
    """Wraps a copy of any learner in preprocessing and calibration, and has its attributes. Models are thread-safe.

    x is as for a learner, and a value may also be:

        a string         a category, which is one-hot encoded: {"town": "Rome"} is the feature "town=Rome". To catch
                         unconverted numbers, "42" is rejected unless its feature has at least two word categories.
                         fit also rejects a feature if 90% of its strings are numbers.
        a missing value  None, NaN, or pandas' NA or NaT: {"age": None} is the indicator feature "age=None".
                         The string "None" is an ordinary category, named "age='None'".

    The preprocessing options are fixed at construction:

        bins   fit a linear spline with about this many intervals to each feature, which makes the model insensitive to
               units, offsets and outliers. Tabular data needs this: try 8. A batch of at least 100 rows skips a new
               feature that occurs only once, such as an id.
        pairs  add pairwise interactions: the product of every two features in a row, or with bins, of their quantiles.
               A training row may then have 1,000 features. With bins, a new feature gets no interactions or cells
               while it is in at most 10 of the rows and at most 1% of them, such as an id or a surname.
        cells  with bins, add random binning features from this many random grids over the quantiles: try 48. They fit
               decision boundaries that splines and interactions cannot, such as a checkerboard.
        scale  without bins, apply max-abs scaling to each feature. It suits neither years nor tf-idf.

    >>> from online_linear import PA1
    >>> rows = [({"year": year, "town": "Rome"}, 1970 < year < 2000) for year in range(1950, 2020)]
    >>> Classifier(PA1(), bins=8).fit(rows, epochs=9).predict_one({"year": 1985, "town": None})
    True
    """

    __slots__ = "__dict__", "__weakref__", "_lock", "pipeline"  # any other attribute belongs to the learner

    def __init__(
        self, learner: Learner, *, scale: bool = False, bins: int = 0, pairs: bool = False, cells: int = 0
    ) -> None:
        if not isinstance(learner, Learner):
            raise ValueError(f"learner must be a Learner, as in Classifier(AROW(), bins=8), got {learner!r:.60}")
        options = validate_options(scale, bins, pairs, cells)
        if any(options.values()) and learner.t:
            raise ValueError(f"with preprocessing options, learner must be untrained, got one with t={learner.t}")
        self.pipeline = Pipeline(copy(learner), options)  # a copy, so that two models never share weights
        self._lock = RLock()

    # ---- Training ----

    def learn_one(self, x: Features, y: Key) -> None:
        """Train on one example. An invalid one raises ValueError, and changes nothing.

        The example is scored before it is learned, and that progressive validation keeps the probabilities calibrated.
        It is biased if the model has learned the example before, so for several epochs use fit, and then calibrate.
        """
        label = validate_label(y)
        with self._lock:
            self.pipeline.learn_one(x, label)

    def replay_examples(self, examples: Examples) -> None:
        """Train on examples that the model has already learned, which must not update the calibration."""
        for x, label in iter_examples(examples):
            with self._lock:
                self.pipeline.learn_one(x, label, calibrate=False)

    def fit(
        self, examples: Examples, *, epochs: int = 1, shuffle: bool = True, seed: int = 0,
        class_weight: ClassWeight = None, on_epoch: EpochCallback = None,
    ) -> Self:  # fmt: skip
        """Train from zero weights on the examples, and return self. A failure changes nothing.

        epochs, shuffle, seed and on_epoch are as for a learner's fit. class_weight is "balanced", or {label: weight}
        with a default of 1. Heavier classes are oversampled; where that would add over 1,000 rows to an epoch, lighter
        ones are undersampled instead.
        """
        trained = self.clone()
        batch = Batch(trained.pipeline, examples, class_weight, is_incremental=False)
        trained._learn_batch(batch, epochs, shuffle, seed, on_epoch)
        with self._lock:
            for name, value in vars(self.learner).items():
                if not hasattr(trained.learner, name):  # as a learner's fit does, keep the user's own attributes
                    setattr(trained.learner, name, value)
            trained.pipeline.keeps_learner_format = self.pipeline.keeps_learner_format
            self.pipeline = trained.pipeline
        return self

    def partial_fit(
        self, examples: Examples, *, epochs: int = 1, shuffle: bool = False, seed: int = 0,
        class_weight: ClassWeight = None, on_epoch: EpochCallback = None,
    ) -> Self:  # fmt: skip
        """Continue training from the current weights, and return self. The parameters are those of fit.

        With the defaults, it streams the examples to learn_one, so those before an invalid one stay learned.
        With epochs, shuffle, class_weight or on_epoch, it holds them in memory, and validates all of them first.
        Such a batch updates the calibration before it is learned, unless it has more rows than the model has learned.
        A class_weight dict means the same in a batch of any size: with {"rare": 3}, each such row is learned three
        times. If a weight is below 1, all are scaled up until it is 1; if one then exceeds 1,000, all are scaled down.

        >>> from online_linear import PA
        >>> Classifier(PA()).partial_fit([({"a": 1}, "rare"), ({"b": 1}, "usual")], class_weight={"rare": 3}).t
        4
        """
        if epochs != 1 or shuffle or class_weight or on_epoch:
            batch = Batch(self.pipeline, examples, class_weight, is_incremental=True)
            self._learn_batch(batch, epochs, shuffle, seed, on_epoch)
        else:
            for x, y in iter_examples(examples):
                self.learn_one(x, y)
        return self

    def _learn_batch(self, batch: Batch, epochs: int, shuffle: bool, seed: int, on_epoch: EpochCallback) -> None:
        callback = on_epoch and partial(on_epoch, self)
        resample = batch.resample_rows if batch.sampling_rates else None
        learner, lock = batch.pipeline.learner, self._lock
        run_epochs(learner, lock, batch.prepare_rows, epochs, shuffle, seed, callback, resample, batch.encode_rows)

    def clone(self) -> Self:
        """Return an untrained model with the same hyperparameters and options."""
        return type(self)(clone_model(self.learner), **self.pipeline.options)

    def calibrate(self, examples: Examples) -> Self:
        """Fit the probabilities to a calibration set of (x, y) examples that the model has not learned. Return self.

        A model that predicts its most probable class, as auto_fit's does, continues to. Any other predicts by the
        learner's own scores, so the most probable class may differ from the predicted one. A failure keeps the earlier
        calibration, and fit discards it.

        >>> from online_linear import PA
        >>> model = Classifier(PA()).fit([({"a": 1}, "yes"), ({"a": -1}, "no")])
        >>> calibration_set = [({"a": 1}, "yes"), ({"a": -1}, "no")] * 4
        >>> round(model.calibrate(calibration_set).predict_proba_one({"a": 1})["yes"], 2)
        0.9
        """
        pipeline = self.pipeline  # a concurrent fit replaces it, and must not get this calibration
        outcomes = []
        for x, y in iter_examples(examples):
            with self._lock:
                outcomes.append((pipeline.compute_scores(x), y))
        calibrator = fit_calibrator(outcomes)
        with self._lock:
            calibrator.adjusts_logits = pipeline.calibrator.adjusts_logits
            pipeline.calibrator = calibrator
            pipeline.keeps_learner_format = False
        return self

    # ---- Prediction ----

    def predict_one(self, x: Features) -> Key | None:
        """Return the highest-scoring label for x, the first in self.labels on a tie, or None before any training."""
        return get_best_label(self.scores_one(x))

    def scores_one(self, x: Features) -> Values:
        """Return the decision function, {label: score}. Unseen features score zero."""
        with self._lock:
            pipeline = self.pipeline
            return pipeline.calibrator.adjust_scores(pipeline.compute_scores(x))

    def predict_proba_one(self, x: Features) -> Values:
        """Return {label: probability} for x.

        auto_fit returns a calibrated model, and a model that trains online calibrates itself. After fit, this raises
        ValueError until calibrate is called, or about 200 more rows are learned online. Until then, only FTRL with
        two classes has probabilities: the sigmoid of its scores.
        """
        with self._lock:
            scores = self.pipeline.compute_scores(x)
            calibrator = self.pipeline.calibrator
            if not calibrator.is_fitted:
                if len(scores) > (2 if isinstance(self.learner, FTRL) else 1):
                    raise ValueError("the model is uncalibrated: call calibrate first, with a holdout set")
                calibrator = TemperatureCalibrator()
            return calibrator.compute_probabilities(scores)

    def accuracy(self, examples: Examples) -> float:
        """Return the fraction of the (x, y) examples that are predicted correctly."""
        return ConfusionMatrix((y, self.predict_one(x)) for x, y in iter_examples(examples, allow_empty=False)).accuracy

    # ---- Inspection ----

    def explain_one(self, x: Features, label: Key | None = None) -> Values:
        """Return {feature: its contribution to a label's score for x}, by default the predicted label's.

        The key None has the constant term, and the contributions sum to the score. A category's contribution is under
        its column's name. An interaction or a cell is divided equally among its features. With bins, a feature that x
        omits is a zero, and is listed if a zero contributes.

        >>> from online_linear import Perceptron
        >>> model = Classifier(Perceptron()).fit([({"area": 2, "town": "Rome"}, "yes")])
        >>> model.explain_one({"area": 3, "town": "Rome", "new": 5})
        {'area': 6.0, 'town': 1.0, 'new': 0.0, None: 1.0}
        """
        with self._lock:
            return self.pipeline.compute_contributions(x, label)

    def weights(self, label: Key | None = None) -> Values:
        """Return {feature: weight} for a label, as a learner does, in the units of the input features.

        With bins, "age~42" is the coefficient of age's spline at the knot 42. With pairs, "age*income" is an
        interaction. A cell has only an id. For the contributions to one row's score, use explain_one.
        """
        with self._lock:
            transformer = self.pipeline.transformer
            weights = {}
            for feature, weight in self.learner.weights(label).items():
                name, divisor = transformer.describe_feature(feature) if transformer else (feature, 1.0)
                weights[name] = weight / divisor
            return weights

    def intercept(self, label: Key | None = None) -> float:
        """Return a label's score for an example without features. The default label is as for weights."""
        with self._lock:
            label, sign = self.pipeline.backend.resolve_label(label)
            return sign * self.scores_one([])[label] + 0.0  # adding 0.0 turns -0.0 into 0.0

    def count_zeros(self) -> tuple[int, int]:
        """Return (zero weights, all weights)."""
        with self._lock:
            return self.learner.count_zeros()

    @property
    def learner(self) -> Learner:
        return self.pipeline.learner

    @property
    def settings(self) -> State:
        """The learner's hyperparameters, and the preprocessing options."""
        return self.learner.settings | self.pipeline.options

    def __repr__(self) -> str:
        options = [f"{name}={value}" for name, value in self.pipeline.options.items() if value]
        return f"{type(self).__name__}({', '.join([repr(self.learner), *options])})"

    def __getattr__(self, name: str) -> Any:
        """Return a preprocessing option, or an attribute of the learner, such as t, labels or a hyperparameter."""
        if name in self.__slots__:
            raise AttributeError(name)
        return self.pipeline.options[name] if name in PREPROCESSING_OPTIONS else getattr(self.learner, name)

    def __setattr__(self, name: str, value: Any) -> None:
        """Forward a hyperparameter to the learner, where it takes effect."""
        if name in PREPROCESSING_OPTIONS:
            raise AttributeError(f"cannot set {name}, which is fixed at construction: create a new model")
        if hasattr(type(self), name):
            super().__setattr__(name, value)
        else:
            setattr(self.learner, name, value)

    # ---- Serialization ----

    def save(self, path: Path) -> None:
        """Write the model atomically to a JSON file, which online_toolkit.load opens.

        A model that was loaded from a learner's file still opens in online_linear, unless calibrate has been called.
        """
        with self._lock:  # held until the file is replaced, so that the last save wins
            write_model(path, self.to_dict())

    def to_dict(self) -> State:
        """Return the data that save writes, for from_dict. Models can also be pickled and copied."""
        with self._lock:
            return serialize_pipeline(self.pipeline, self.learner.to_dict())

    def export_predictor(self, min_weight: float = 0.0) -> NoReturn:
        """Raise ValueError: a Predictor would lack this model's preprocessing and calibration."""
        raise ValueError(
            "a Classifier cannot be exported, because a Predictor has no preprocessing or calibration: use save. "
            "To export a saved learner, open it with online_linear.load"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            _, (learner_state, learner_class), attributes = self.learner.__reduce__()
            return type(self).from_dict, (serialize_pipeline(self.pipeline, learner_state), learner_class), attributes

    def __setstate__(self, attributes: State) -> None:
        vars(self.learner).update(attributes)

    @classmethod
    def from_dict(cls, state: State, learner: type[Learner] | None = None) -> Self:
        """Return the model that a Classifier's or a learner's to_dict serialized, in this or any earlier version."""
        model = cls(Learner())
        model.pipeline = deserialize_pipeline(state, learner)
        return model


def create_classifier(learner_class: type[Learner], settings: State) -> Classifier:
    """Return a new model from one dict of hyperparameters and preprocessing options."""
    option_names = set(PREPROCESSING_OPTIONS) - learner_class.defaults().keys()
    hyperparameters = {name: value for name, value in settings.items() if name not in option_names}
    options = {name: value for name, value in settings.items() if name in option_names}
    return Classifier(learner_class(**hyperparameters), **options)
