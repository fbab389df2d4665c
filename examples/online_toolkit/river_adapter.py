"""Use any learner as a river classifier."""

from collections.abc import Hashable, Iterable
from fractions import Fraction
from numbers import Number
from typing import Any, Self

import numpy as np
from river import base

from online_linear import LEARNERS, Key, State, setting

from .classifier import create_classifier
from .hyperparameters import check_algorithm, set_hyperparameters
from .migrations import migrate_river_adapter

_ENCODED_KEY_PREFIX = "\0"  # separates the names of non-string keys from ordinary strings
_INTEGER_TYPES = frozenset([int, np.int32, np.int64])
_CANONICAL_TYPES = frozenset([int, str])  # their repr is already canonical


class OnlineLinearClassifier(base.Classifier):  # type: ignore[misc]
    """A river classifier that calibrates its probabilities online, by progressive validation.

    algorithm is a learner's name, as on the command line. The other keywords are that learner's hyperparameters, or
    a Classifier's options, such as bins. The attribute model is the underlying Classifier.

    A key of x may be any hashable, such as an n-gram tuple. Equal keys are one feature: see encode_feature_name.
    """

    _multiclass = True

    def __init__(self, algorithm: str = "arow", **settings: Any) -> None:
        self.algorithm = algorithm
        self.settings = settings
        self.model = create_classifier(LEARNERS[algorithm], settings)
        self._spare_weight: dict[Key, float] = {}  # the fractional sample weight that each label carries over
        self._uses_legacy_names = False

    def learn_one(self, x: dict[Any, Any], y: Key, w: float = 1.0, **_: Any) -> None:
        """Learn the example w times. The fractional part of w carries over to the next example with label y."""
        weight = setting("w", w) + self._spare_weight.get(y, 0.0)
        if weight >= 1:
            self.model.learn_one(self._encode_features(x), y)
        if weight >= 2:  # a repeat is scored in-sample, so it must not update the calibration
            self.model.replay_examples([(self._encode_features(x), y)] * int(weight - 1))
        self._spare_weight[y] = weight % 1

    def predict_one(self, x: dict[Any, Any], **_: Any) -> Key | None:
        return self.model.predict_one(self._encode_features(x))

    def predict_proba_one(self, x: dict[Any, Any], **_: Any) -> dict[Key, float]:
        return self.model.predict_proba_one(self._encode_features(x))

    def calibrate(self, examples: Iterable[tuple[dict[Any, Any], Key]]) -> None:
        """Calibrate the probabilities on (x, y) examples that the model has not learned."""
        self.model.calibrate((self._encode_features(x), y) for x, y in examples)

    def clone(self, new_params: State | None = None, include_attributes: bool = False) -> Self:
        """Return an untrained copy, or with include_attributes a trained one, with new_params applied.

        For a trained copy, a new value of algorithm, bias, average or a Classifier's option raises ValueError.
        """
        if not (include_attributes and new_params):
            clone: Self = super().clone(new_params, include_attributes)
            return clone
        remedy = "clone with include_attributes=False"
        check_algorithm(self.model, LEARNERS[new_params.get("algorithm", self.algorithm)], remedy)
        untrained = self.clone(new_params)  # its constructor validates new_params
        trained = self.clone(include_attributes=True)
        values = {name: value for name, value in untrained.model.settings.items() if name in new_params}
        set_hyperparameters(trained.model, values, remedy)
        trained.settings = untrained.settings
        return trained

    def __setstate__(self, state: State) -> None:
        self.__dict__ = migrate_river_adapter(state)

    def _encode_features(self, x: dict[Any, Any]) -> dict[str, Any]:
        """Return x with a string for each key."""
        if self._uses_legacy_names:
            return {key if isinstance(key, str) else repr(key): value for key, value in x.items()}
        # Fast path: an ordinary string needs no function call.
        return {
            key if type(key) is str and _ENCODED_KEY_PREFIX not in key else encode_feature_name(key): value
            for key, value in x.items()
        }


def encode_feature_name(key: Hashable) -> str:
    """Return the name under which the Classifier stores the feature key.

    A string is its own name, unless it contains NUL. Any other name starts with NUL, so 1 differs from "1", also in
    a one-hot name such as "1=red". Strings, numbers, NumPy scalars, and tuples and frozensets of them get equal names
    exactly if they are equal as dict keys. A key of any other type is identified by its repr.
    """
    # Fast paths for column indices and n-grams, which give the same text as _format_key.
    if type(key) in _INTEGER_TYPES:
        return _ENCODED_KEY_PREFIX + str(key)
    if type(key) is tuple and _CANONICAL_TYPES.issuperset(map(type, key)):
        return _ENCODED_KEY_PREFIX + repr(key)
    if isinstance(key, str) and _ENCODED_KEY_PREFIX not in key:
        return str.__str__(key)  # str(key) would give an enum member's name, not its value
    return _ENCODED_KEY_PREFIX + _format_key(key)


def _format_key(key: Any) -> str:
    """Return a canonical repr, which is the same for equal keys of different types."""
    if isinstance(key, str):
        return str.__repr__(key)
    if isinstance(key, int):
        return int.__repr__(key)
    if isinstance(key, tuple):
        items = ", ".join(map(_format_key, key))
        return f"({items},)" if len(key) == 1 else f"({items})"
    if isinstance(key, frozenset):
        return f"{{{', '.join(sorted(map(_format_key, key)))}}}"
    if isinstance(key, np.generic):
        if key.dtype.kind in "Mm":  # item() can turn a datetime64 or timedelta64 into an int
            return f"<{key!r}>"
        key = key.item()
    return _format_number(key) if isinstance(key, Number) else f"<{key!r}>"


def _format_number(number: Any) -> str:
    """Return the exact value, as an integer or a ratio."""
    if number.imag:
        return f"{_format_number(number.real)}+{_format_number(number.imag)}j"
    try:
        return str(Fraction(number.real))
    except OverflowError, ValueError:  # infinity or NaN
        return repr(float(number.real))
