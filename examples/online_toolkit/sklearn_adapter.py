"""Use any learner as a scikit-learn estimator. Requires scikit-learn 1.6 or later."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from online_linear import LEARNERS, Key, Learner, State, Vector

from .classifier import create_classifier
from .hyperparameters import check_algorithm, set_hyperparameters

_VALIDATION_OPTIONS = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan"}


class OnlineLinearClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier. For probabilities, wrap it in CalibratedClassifierCV.

    algorithm     a learner's class, or its name as on the command line.
    settings      a dict of that learner's hyperparameters. It may also hold a Classifier's options, such as bins.
    epochs        the number of passes that fit makes.
    seed          seeds the shuffling.
    class_weight  "balanced", or {label: weight}.

    NaN in X is a missing value, and gets a missing-value indicator with its own weight.
    After fitting, model_ is the underlying Classifier, whose labels are indices into classes_.
    """

    def __init__(
        self,
        algorithm: str | type[Learner] = "arow",
        settings: Any = None,
        epochs: int = 1,
        seed: int = 0,
        class_weight: Any = None,
    ) -> None:
        self.algorithm = algorithm
        self.settings = settings
        self.epochs = epochs
        self.seed = seed
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any) -> Self:
        """Train a new model on X and y. If this raises, the estimator is unchanged."""
        with self._restore_attributes_on_error():
            X, y = validate_data(self, X, y, **_VALIDATION_OPTIONS)
            self._initialize_model(y)
            examples = zip(_iter_vectors(X), self._encode_labels(y))
            self.model_.fit(examples, epochs=self.epochs, seed=self.seed, class_weight=self._encode_class_weight())
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Make one pass over the rows, in order. On an unfitted estimator, classes must list every label.

        If the first call raises, the estimator stays unfitted. If a later call raises at a row, such as one with a
        value above 1e100, the rows before it may have been learned.
        """
        if self.class_weight == "balanced":
            raise ValueError(
                "class_weight='balanced' is not supported by partial_fit, because one batch does not give the class "
                "frequencies: pass {label: weight}, which sklearn.utils.compute_class_weight can estimate from a sample"
            )
        is_first_call = not hasattr(self, "model_")
        if is_first_call and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        with self._restore_attributes_on_error() if is_first_call else nullcontext():
            X, y = validate_data(self, X, y, reset=is_first_call, **_VALIDATION_OPTIONS)
            if is_first_call:
                self._initialize_model(classes)
            elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
                raise ValueError(f"classes must equal classes_, {self.classes_}, not {np.unique(classes)}")
            examples = zip(_iter_vectors(X), self._encode_labels(y))
            class_weight = self._encode_class_weight()
            self._sync_hyperparameters()  # only after the arguments are validated, because it modifies model_
            self.model_.partial_fit(examples, seed=self.seed, class_weight=class_weight)
        return self

    def decision_function(self, X: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_VALIDATION_OPTIONS)
        return self._build_class_array([self.model_.scores_one(x) for x in _iter_vectors(X)])

    def predict(self, X: Any) -> Any:
        scores = self.decision_function(X)  # unlike model_.predict_one, this covers the classes not yet seen
        class_indices = scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)
        return self.classes_[class_indices]

    @property
    def coef_(self) -> Any:
        return self._get_coefficients(list(range(self.n_features_in_)))

    @property
    def missing_coef_(self) -> Any:
        """The weights of the missing-value indicators: a NaN adds this to the score, instead of its value * coef_."""
        return self._get_coefficients([f"{column_index}=None" for column_index in range(self.n_features_in_)])

    @property
    def intercept_(self) -> Any:
        return self._build_class_array([self.model_.scores_one([])]).ravel()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> State:
        """Include the class that algorithm names: n_jobs workers do not run the script that registers it."""
        learners = {name: learner for name, learner in LEARNERS.items() if name == self.algorithm}
        return {**super().__getstate__(), "learners": learners}

    def __setstate__(self, state: State) -> None:
        LEARNERS.update(state.pop("learners", {}))
        super().__setstate__(state)

    @contextmanager
    def _restore_attributes_on_error(self) -> Iterator[None]:
        """Undo the block's assignments if it raises. validate_data sets n_features_in_ before training starts."""
        attributes = vars(self).copy()
        try:
            yield
        except BaseException:
            self.__dict__ = attributes
            raise

    def _initialize_model(self, labels: Any) -> None:
        check_classification_targets(labels)
        self.model_ = create_classifier(_resolve_learner_class(self.algorithm), self.settings or {})
        self.given_ = self.model_.settings  # the requested hyperparameters; an update rule may change the model's
        self.classes_ = np.unique(labels)

    def _sync_hyperparameters(self) -> None:
        """Apply to model_ what set_params has changed since the last call of fit or partial_fit."""
        remedy = "call fit instead of partial_fit"
        learner_class = _resolve_learner_class(self.algorithm)
        check_algorithm(self.model_, learner_class, remedy)
        requested = create_classifier(learner_class, self.settings or {}).settings
        previous = getattr(self, "given_", self.model_.settings)  # older pickles have no given_
        changes = {name: value for name, value in requested.items() if value != previous.get(name)}
        set_hyperparameters(self.model_, changes, remedy)
        self.given_ = requested

    def _encode_class_weight(self) -> Any:
        """Return class_weight for model_: a mapping becomes {class index: weight}, with every class."""
        if not isinstance(self.class_weight, Mapping):
            return self.class_weight
        classes = self.classes_.tolist()
        unknown = self.class_weight.keys() - classes
        unweighted = set(classes) - self.class_weight.keys()
        if unknown and unweighted:  # as in scikit-learn: only the combination indicates a typo
            raise ValueError(f"class_weight has the unknown labels {unknown}, and omits the classes {unweighted}")
        return {class_index: self.class_weight.get(label, 1.0) for class_index, label in enumerate(classes)}

    def _encode_labels(self, y: Any) -> list[int]:
        """Return each label's index in classes_."""
        labels = y.tolist()
        index_by_label = {label: class_index for class_index, label in enumerate(self.classes_.tolist())}
        if unknown := set(labels) - index_by_label.keys():
            raise ValueError(f"y has the labels {unknown}, which are not in classes, {self.classes_}")
        return [index_by_label[label] for label in labels]

    def _get_coefficients(self, features: list[Key]) -> Any:
        if self.model_.bins or self.model_.pairs:
            raise AttributeError(
                f"a column has no single coefficient with bins={self.model_.bins} and pairs={self.model_.pairs}: "
                "use model_.weights()"
            )
        weights = {label: self.model_.weights(label) for label in self.model_.labels}
        columns = [{label: weights[label].get(feature, 0.0) for label in weights} for feature in features]
        return np.atleast_2d(self._build_class_array(columns).T)

    def _build_class_array(self, rows: list[dict[Any, float]]) -> Any:
        """Convert {class index: value} dicts to an array with a column per class, and 0 for a class not yet seen.

        For two classes, follow scikit-learn's convention: return one value per row, that of the positive class.
        """
        values = np.array([[row.get(class_index, 0.0) for class_index in range(len(self.classes_))] for row in rows])
        return (values[:, 1] - values[:, 0]) / len(self.model_.labels) if len(self.classes_) == 2 else values


def _resolve_learner_class(algorithm: str | type[Learner]) -> type[Learner]:
    if not isinstance(algorithm, str):
        return algorithm
    if algorithm not in LEARNERS:
        raise ValueError(
            f"algorithm must be a learner's class or one of {sorted(LEARNERS)}, not {algorithm!r}. "
            "In a parameter grid with n_jobs, pass a custom learner as its class"
        )
    return LEARNERS[algorithm]


def _iter_vectors(X: Any) -> Iterator[Vector]:
    X = csr_array(X, dtype=float)
    for start, end in zip(X.indptr, X.indptr[1:]):
        yield list(zip(X.indices[start:end].tolist(), X.data[start:end].tolist()))
