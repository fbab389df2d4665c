"""Online linear classifiers in one file: perceptron, Pegasos, Passive-Aggressive, AROW and FTRL.

Each keeps a weight vector w, predicts by the sign of w·x, and learns one example (x, y) at a time by a short update
rule. With y either +1 or -1, this is the whole perceptron:

    def update(self, x, y):
        if y * dot(self.w, x) <= self.margin:
            add(self.w, y, x)

On libsvm files, run: python online_linear.py train.txt test.txt 10 0.6
In a program, start with AROW(), and see help(Learner):

>>> model = AROW()
>>> model.learn_one({"cheap": 1, "pills": 2}, "spam")
>>> model.learn_one({"lunch": 1}, "ham")
>>> model.predict_one({"cheap": 1})
'spam'

To study the algorithms, read the base class, the update rules, and the weight store (multiclass and averaging).
The Predictor, validation, serialization, the extension API, the libsvm reader, splitting and the CLI follow.
Preprocessing, calibration and model selection are in online_toolkit, an optional package in the project's examples/.

Requires Python 3.15. Copyright (c) 2027 The online_linear authors. MIT License: https://opensource.org/license/mit
"""

# These load on first use, which shortens the import.
__lazy_modules__ = ["annotationlib", "argparse", "copy", "inspect", "json", "random", "re", "threading", "typing"]

import argparse
import errno
import gc
import inspect
import io
import json
import os
import random
import re
import sys
import time
import warnings
from annotationlib import Format
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout, suppress
from copy import copy, deepcopy
from functools import lru_cache, partial
from importlib import import_module
from itertools import chain, compress, count, filterfalse, groupby, islice, repeat, tee
from math import exp, hypot, inf, isfinite, isnan, nan, sqrt, sumprod
from operator import countOf, itemgetter
from struct import Struct
from threading import RLock
from typing import IO, Any, ClassVar, NoReturn, Self

__version__ = "6.0.0"
__all__ = ["AROW", "FTRL", "LEARNERS", "PA", "PA1", "PA2", "Learner", "Pegasos", "Perceptron", "Predictor"]
__all__ += ["TINY", "Key", "Row", "State", "Vector", "add", "dot", "setting"]
__all__ += ["from_dict", "load", "main", "read_libsvm", "replacing", "train_test_split"]

type Key = int | str  # a feature name or a class label
type Features = Iterable[Any]  # x as the caller passes it: a dict, or (feature, value) pairs
type Vector = list[tuple[int, float]]  # x as update receives it: (index into w, nonzero value), with unique indices
type Examples = Iterable[tuple[Features, Key]]
type Row = tuple[list[tuple[Any, float]], Any]  # an example as read_libsvm yields it
type Values = dict[Any, float]  # a number for each feature, or for each label
type State = dict[str, Any]  # serializable data, by name
type Path = str | os.PathLike[str]
type EpochCallback = Callable[[Any], object] | None

LEARNERS: dict[str, type[Learner]] = {}  # every subclass that defines update, yours too, by lowercase class name
MAX_MAGNITUDE, TINY = 1e100, 1e-100  # the largest value, and the smallest positive hyperparameter

# ---- Sparse vectors ----


def dot(w: Sequence[float], x: Vector) -> float:
    """Return the dot product w·x."""
    total = 0.0
    for i, value in x:
        total += w[i] * value
    return total


def add(w: array[float], step: float, x: Iterable[tuple[int, float]]) -> None:
    """Compute w += step x, in place."""
    for i, value in x:
        w[i] += step * value


# ---- The base class ----


class Learner:
    """The base class. A subclass defines one method, update, and inherits the rest. Models are thread-safe.

    An example is (x, y). The label y is an int, a bool or a string, and there may be two classes or many.
    x is a dict or a list of (feature, value) pairs. A feature is a string or a nonnegative int, and a value is a number
    of magnitude up to 1e100. A zero equals an absent feature, and duplicates are summed. One-hot encode a category, as
    in {"town=Rome": 1}. Other input raises ValueError, as do over 2,000 classes or 4 GiB of weights.

    A subclass's hyperparameters ("settings"), such as model.C, can be assigned at any time; fit and save validate them.
    Every learner has two more, which are fixed at construction:

        bias     the value of a constant feature, whose weight gives the intercept; 0 fits no intercept.
        average  predict with the weights averaged over all training steps, which reduces their variance.
    """

    buffers: ClassVar[Values] = {}  # per-weight state arrays of the update rule: {attribute name: initial value}
    signed: ClassVar[Sequence[str]] = ()  # the buffers that change sign with y, as w does; a third class splits them
    w: array[float]  # the weights

    def __init__(self, *, bias: float = 1.0, average: bool = False) -> None:
        self.bias = setting("bias", bias)
        self.average = bool(average)
        self._lock = RLock()
        self._weight_store = _WeightStore(self)
        self._bind_arrays()

    def update(self, x: Vector, y: float) -> None:
        """The update rule: modify self.w in place, given the vector x and its label y, which is +1 or -1.

        learn_one and fit call it, with the bias feature appended to x. With two classes, y is +1 for the first label
        seen, unless that is -1, 0 or False. With more, y is +1, and x is φ(x, true class) - φ(x, best incorrect class).
        fit does not call learn_one, so count mistakes here. self.t counts the earlier examples.

        Store each hyperparameter under its parameter's name, and pass **options to the base class. Declare per-weight
        state in buffers and signed, as FTRL does. Initialize other state in __init__ or in the class: fit resets it,
        and save writes numbers, strings and None, and rejects any other attribute that it would lose.

        An index means the same in w and in every buffer, and unused weights are zero. Between calls, the arrays may
        grow, be reindexed or be rewritten (a third class halves w), so cache no index, and no norm or sum of w.

        >>> class Counting(Learner):
        ...     mistakes = 0
        ...     def update(self, x, y):
        ...         if y * dot(self.w, x) <= 0:
        ...             add(self.w, y, x)
        ...             self.mistakes += 1
        >>> Counting(bias=0).fit([({"a": 1}, 1), ({"b": 1}, -1)], epochs=5).mistakes
        2
        """
        raise NotImplementedError(f"{type(self).__name__} must define a method update(self, x, y)")

    def learn_one(self, x: Features, y: Key) -> None:
        """Train on one example, which may have new features or a new class. An invalid one changes nothing."""
        features = validate_features(x)
        label = validate_label(y)
        with self._lock:
            self._learn_vectors([(self._weight_store.encode_example(features, label), label)])

    def fit(
        self, examples: Examples, *, epochs: int = 1, shuffle: bool = True, seed: int = 0,
        on_epoch: EpochCallback = None,
    ) -> Self:  # fmt: skip
        """Train from zero weights with the current hyperparameters, and return self. A failure changes nothing.

        examples  any iterable of (x, y). It is read once, and held in memory.
        epochs    the number of passes over the examples.
        shuffle   whether to shuffle them before each epoch, with this random seed.
        on_epoch  is called after each epoch with the model in training, which is a clone until fit returns.
        """
        trained = clone_model(self)
        trained._learn_batch(examples, epochs, shuffle, seed, on_epoch)
        with self._lock:
            user_attributes = {name: value for name, value in vars(self).items() if not hasattr(trained, name)}
            attributes = {**vars(trained), **user_attributes, "_lock": self._lock}
            trained.__dict__ = self.__dict__ = attributes  # one assignment to self is atomic, even under Ctrl-C
        return self

    def partial_fit(
        self, examples: Examples, *, epochs: int = 1, shuffle: bool = False, seed: int = 0,
        on_epoch: EpochCallback = None,
    ) -> Self:  # fmt: skip
        """Continue training from the current weights, and return self. The parameters are those of fit.

        With the defaults, it streams the examples to learn_one, so those before an invalid one stay learned.
        With epochs, shuffle or on_epoch, it holds them in memory, and validates all of them first.
        """
        if epochs != 1 or shuffle or on_epoch:
            self._learn_batch(examples, epochs, shuffle, seed, on_epoch)
        else:
            for x, y in iter_examples(examples):
                self.learn_one(x, y)
        return self

    def _learn_batch(self, examples: Examples, epochs: int, shuffle: bool, seed: int, on_epoch: EpochCallback) -> None:
        rows = [(validate_features(x), y) for x, y in iter_examples(examples, allow_empty=False)]
        callback = on_epoch and partial(on_epoch, self)
        run_epochs(self, self._lock, lambda: self._weight_store.encode_batch(rows), epochs, shuffle, seed, callback)

    def _learn_vectors(self, examples: Iterable[tuple[Vector, Key]], scores: list[float] | None = None) -> None:
        """The training loop: reduce each (vector, label) to a binary example, and pass it to the update rule."""
        store, update, average = self._weight_store, self.update, self.average
        label_codes, is_multiclass = store.label_codes, store.column_count > 1
        if self.w is not store.arrays["w"]:  # the arrays have been reallocated
            self._bind_arrays()
        for x, label in examples:
            try:
                column, y = label_codes[label]
            except KeyError:  # a new class
                store.set_labels([*store.labels, label])
                self._bind_arrays()
                label_codes, is_multiclass = store.label_codes, store.column_count > 1
                column, y = label_codes[label]
            if is_multiclass:
                x = store.build_kesler_vector(x, column, scores or store.score_columns("w", x))
            if average:
                store.arrays["w"].t = float(store.t)  # see _AveragedWeights; float * float is faster than int * float
            update(x, y)
            store.t += 1

    def _bind_arrays(self) -> None:
        """Expose the stored arrays to the update rule, as self.w, self.s and so on."""
        for name in *self.buffers, "w":  # w is last, because _learn_vectors checks it for all of them
            object.__setattr__(self, name, self._weight_store.arrays[name])

    def predict_one(self, x: Features) -> Key | None:
        """Return the highest-scoring label for x, the first in self.labels on a tie, or None before any training."""
        return get_best_label(self.scores_one(x))

    def scores_one(self, x: Features) -> Values:
        """Return the decision function, {label: score}. Two classes score s and -s. Unseen features score zero."""
        with self._lock:
            store = self._weight_store
            return store.try_binary_scores(x) or store.score_vector(store.encode_features(validate_features(x)))

    def accuracy(self, examples: Examples) -> float:
        """Return the fraction of the (x, y) examples that are predicted correctly."""
        is_correct = [self.predict_one(x) == y for x, y in iter_examples(examples, allow_empty=False)]
        return sum(is_correct) / len(is_correct)

    def weights(self, label: Key | None = None) -> Values:
        """Return a label's nonzero coefficients as {feature: weight}. A positive weight favours that label.

        The default is the greater of two labels, or w itself while there is only one. More classes require a label.
        """
        with self._lock:
            return self._weight_store.get_weights(label)

    def intercept(self, label: Key | None = None) -> float:
        """Return a label's score for an example without features. The default label is as for weights."""
        with self._lock:
            label, sign = self._weight_store.resolve_label(label)
            return sign * self.scores_one([])[label] + 0.0  # adding 0.0 turns -0.0 into 0.0

    def count_zeros(self) -> tuple[int, int]:
        """Return (zero weights, all weights). Their ratio is the sparsity, which the CLI calls "Zerofication rate".

        It counts the bias, each string feature, each integer feature from 2**26 up, and every smaller integer up to
        the highest seen: once for two classes, and once per class for more.
        """
        with self._lock:
            return self._weight_store.count_zeros()

    def save(self, path: Path) -> None:
        """Write the model atomically to a JSON file. load(path) returns one that predicts and trains identically."""
        with self._lock:  # held until the file is replaced, so that the last save wins
            write_model(path, self.to_dict())

    def to_dict(self) -> State:
        """Return the data that save writes, for from_dict. Models can also be pickled and copied."""
        with self._lock:
            _require_json_scalars(self.settings)
            return _serialize_model(self) | {"attributes": _require_json_scalars(_get_changed_attributes(self))}

    def export_predictor(self, min_weight: float = 0.0) -> Predictor:
        """Return a small, immutable Predictor with the weights whose magnitude exceeds min_weight."""
        with self._lock:
            return Predictor(_serialize_predictor(self, setting("min_weight", min_weight)))

    @property
    def t(self) -> int:
        """The number of training steps: the examples learned, counting every epoch."""
        return self._weight_store.t

    @property
    def labels(self) -> list[Key]:
        """The class labels seen in training, sorted, with numbers before strings."""
        return list(self._weight_store.label_codes)

    @property
    def settings(self) -> State:
        """The hyperparameters, as {constructor parameter: current value}."""
        return {name: getattr(self, name) for name in self.defaults()}

    @classmethod
    def defaults(cls) -> State:
        """Return {constructor parameter: default}, including the parameters that it accepts through **options."""
        return _get_defaults(cls)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({arguments})"

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if any(vars(base).get("__slots__") for base in cls.__mro__):
            raise TypeError(f"{cls.__name__} must not have __slots__, because fit and save would lose their values")
        if cls.update is not Learner.update:
            LEARNERS[cls.__name__.lower()] = cls

    def __setattr__(self, name: str, value: Any) -> None:
        """Reject an assignment that would not reach the weight store."""
        if name == "w" or name in self.buffers:
            raise AttributeError(f"cannot set {name}: modify the array in place, as in self.{name}[i] *= 0.5")
        if name in _FIXED_ATTRIBUTES and hasattr(self, "_weight_store"):
            raise AttributeError(f"cannot set {name}, which is fixed at construction: create a new model")
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles and copies use the saved format, and also keep the attributes that JSON cannot represent."""
        with self._lock:
            return from_dict, (_serialize_model(self), type(self)), deepcopy(_get_changed_attributes(self))


# ---- Update rules ----
# Each rule receives one example: a vector x and a label y, +1 or -1. The weights w start at zero.
# The margin y (w·x) is positive when w classifies x correctly. **options are Learner's parameters, bias and average.


class Perceptron(Learner):
    """The margin perceptron: update on every example that is misclassified, or correct by too small a margin.

    If y (w·x) <= margin: w += y x. Rosenblatt 1958; the margin is from Krauth and Mézard 1987.
    A larger margin trades sparsity for accuracy. On noisy data, pass average=True; see Learner for the options.
    """

    def __init__(self, margin: float = 0.0, **options: Any) -> None:
        super().__init__(**options)
        self.margin = setting("margin", margin)

    def update(self, x: Vector, y: float) -> None:
        if y * dot(self.w, x) <= self.margin:
            add(self.w, y, x)


class Pegasos(Learner):
    """A linear support vector machine, written as a perceptron whose margin grows with the step count t.

    If y (w·x) <= l2 t: w += y x. This is SGD on the L2-regularized hinge loss with learning rate 1/(l2 t).
    It stores w times l2 t, which changes no prediction and avoids decaying every weight at each step.
    Shalev-Shwartz, Singer, Srebro and Cotter 2011, without the projection step.
    A larger l2 regularizes more, and tolerates more label noise. See Learner for the options.
    """

    def __init__(self, l2: float = 1e-4, **options: Any) -> None:
        super().__init__(**options)
        self.l2 = setting("l2", l2)

    def update(self, x: Vector, y: float) -> None:
        if y * dot(self.w, x) <= self.l2 * self.t:
            add(self.w, y, x)


class PA(Learner):
    """Passive-Aggressive: make the smallest change to w that gives this example a margin of 1.

    If the hinge loss 1 - y (w·x) > 0 and q = x·x > 0: w += tau y x, with tau = loss / q. Crammer et al. 2006.
    It has no hyperparameter of its own. See Learner for bias and average.
    """

    def update(self, x: Vector, y: float) -> None:
        loss = 1.0 - y * dot(self.w, x)
        if loss > 0.0:
            q = 0.0
            for _, value in x:
                q += value * value
            if q > 1e-200:  # q > 0, by enough that loss / q is finite
                add(self.w, self.tau(loss, q) * y, x)

    def tau(self, loss: float, q: float) -> float:
        """Return the step size for an example with this hinge loss and squared norm q."""
        return loss / q


class PA1(PA):
    """PA-I caps the step size, which limits the effect of a wrong label: tau = min(C, loss / q). Crammer et al. 2006.

    A smaller C regularizes more. See Learner for the options.
    """

    def __init__(self, C: float = 1.0, **options: Any) -> None:
        super().__init__(**options)
        self.C = setting("C", C, least=TINY)

    def tau(self, loss: float, q: float) -> float:
        return min(self.C, loss / q)


class PA2(PA1):
    """PA-II damps every step instead: tau = loss / (q + 1/(2C)). Crammer et al. 2006.

    A smaller C regularizes more. See Learner for the options.
    """

    def tau(self, loss: float, q: float) -> float:
        return loss / (q + 1 / (2 * self.C))


class AROW(Learner):
    """Keep a variance s for each weight, so that infrequent features take large steps, and frequent ones small steps.

    If loss = 1 - y (w·x) > 0: alpha = loss / (Σ s_i x_i² + r); w_i += alpha y s_i x_i; 1/s_i += x_i² / r.
    Adaptive Regularization of Weights, with a diagonal covariance. Crammer, Kulesza and Dredze 2009.
    One epoch is usually enough for text. A larger r regularizes more. See Learner for the options.
    """

    buffers = {"s": 1.0}
    s: array[float]

    def __init__(self, r: float = 1.0, **options: Any) -> None:
        super().__init__(**options)
        self.r = setting("r", r, least=TINY)

    def update(self, x: Vector, y: float) -> None:
        w, s, r = self.w, self.s, self.r
        loss = 1.0 - y * dot(w, x)
        if loss > 0.0:
            variance = 0.0
            for i, value in x:
                variance += s[i] * value * value
            step = y * min(loss, MAX_MAGNITUDE) / (variance + r)  # alpha y; the cap keeps w finite on any data
            for i, value in x:
                s_i = s[i]
                sx = s_i * value
                w[i] += step * sx
                s[i] = s_i * r / (r + sx * value)  # 1/s_i += x_i² / r


class FTRL(Learner):
    """FTRL-Proximal: logistic regression with per-feature learning rates and L1 regularization. McMahan et al. 2013.

    For each weight's gradient g: n_i += g², and d = (1 + √n_i) / rate + l2. If w_i = 0, z_i += g; otherwise
    z_i = g - w_i d - sign(w_i) l1. Then w_i = 0 if |z_i| <= l1, and otherwise -(z_i - sign(z_i) l1) / d.
    This equals the paper's update, but derives z from w, so that assigning rate or l2 does not rescale the weights.
    rate is the learning rate, l1 makes the weights sparse, and l2 shrinks them. See Learner for the options.
    """

    buffers = {"z": 0.0, "n": 0.0}
    signed = ["z"]
    z: array[float]
    n: array[float]

    def __init__(self, rate: float = 0.5, l1: float = 0.0, l2: float = 0.0, **options: Any) -> None:
        super().__init__(**options)
        self.rate = setting("rate", rate, least=TINY)
        self.l1 = setting("l1", l1)
        self.l2 = setting("l2", l2)

    def update(self, x: Vector, y: float) -> None:
        w, z, n, rate, l1, l2 = self.w, self.z, self.n, self.rate, self.l1, self.l2
        slope = -y * _sigmoid(-y * dot(w, x))  # the derivative of the log loss with respect to w·x
        for i, value in x:
            g = slope * value
            n[i] = n_i = n[i] + g * g
            d = (1.0 + sqrt(n_i)) / rate + l2  # the inverse of this weight's learning rate
            w_i = w[i]
            if w_i:
                z[i] = z_i = g - w_i * d - (l1 if w_i > 0.0 else -l1)
            else:
                z[i] = z_i = z[i] + g
            w[i] = (l1 - z_i) / d if z_i > l1 else (-l1 - z_i) / d if z_i < -l1 else 0.0  # soft thresholding

    def predict_proba_one(self, x: Features) -> Values:
        """Return {label: the sigmoid of its score}, uncalibrated. More than two classes raise ValueError.

        While the only label is 0, -1 or False, the remaining probability goes to the label 1 or True.
        """
        return _compute_probabilities(self.scores_one(x))


def _sigmoid(score: float) -> float:
    return 1 / (1 + exp(min(-score, 700)))  # exp overflows a little above 700


def _compute_probabilities(scores: Values) -> Values:
    if len(scores) > 2:
        raise ValueError(f"probabilities need 2 classes, got {len(scores)}: calibrate an online_toolkit.Classifier")
    if list(scores) in ([0], [-1]):
        [(label, score)] = scores.items()
        scores = {label: score, True if label is False else 1: -score}
    return {label: _sigmoid(score) for label, score in scores.items()}


# ---- Weight storage: multiclass, averaging and named features ----
#
# An update rule handles only two classes, and offsets into an array. _WeightStore maps any features and classes to
# those. It treats w, and each buffer, as a row-major matrix with one row per feature:
#
#   feature index    0   1  ...  direct_count-1   direct_count  ...                                  -2       -1
#                  [ direct: small integers, as is | mapped: strings and large integers | unused | unknown | bias ]
#
# After the first string feature, new integer features are mapped too. In prediction, every unseen feature reads the
# unknown row, which stays zero.
#
# Two classes share one column, as y = +1 and y = -1. With more, each class has its own. A row has capacity for stride
# columns, so an entry's offset in the array is feature_index * stride + column.

_MAX_CLASSES, _MAX_ARRAY_BYTES = 2000, 4 * 2**30
_BIAS_INDEX, _UNKNOWN_INDEX = -1, -2
_MAX_DIRECT_ENTRIES = 2**22  # the entries of an array (32 MiB) that direct features may occupy
_MIN_HASHED_FEATURE = 2**26  # a larger integer feature is an id or a hash, so the smaller ones need not exist
_LATE_CLASS_STEPS = 20  # a class is late if it arrives after this many examples per known class
_MIN_SLICED_COLUMNS = 16  # from this many classes, scoring by row slices is faster than by dot
_get_value = itemgetter(1)  # of an (index, value) pair
_set_item = array.__setitem__


class _AveragedWeights(array):  # type: ignore[type-arg]
    """The array w when average=True. It intercepts each w[i] = ..., so that every update rule supports averaging.

    The average is over w after each of the t steps. A change made after k steps is absent from k of those vectors,
    so lag accumulates k times each change, and the averaged weights are w - lag / t.
    """

    __slots__ = "lag", "t"
    lag: array[float]
    t: float  # the number of steps before the current one

    def __setitem__(self, i: Any, value: Any) -> None:
        try:
            self.lag[i] += self.t * (value - self[i])
        except TypeError:  # i is a slice; testing for that first would slow every write
            for offset, weight in zip(range(len(self))[i], value):
                self.lag[offset] += self.t * (weight - self[offset])
        _set_item(self, i, value)


class _WeightStore:
    """A model's w and buffers, laid out as shown above. The caller of any method holds the model's lock.

    Invariants: the arrays have capacity for every mapped feature, and growing them changes no score. An array is never
    resized: larger ones are filled first, and swapped in by commit_staged.
    """

    def __init__(self, model: Learner | _WeightStore) -> None:
        self.bias: float = model.bias
        self.average: bool = model.average
        self.buffers: Values = model.buffers
        self.signed: Sequence[str] = model.signed
        self.initial_values = {"w": 0.0, **self.buffers}  # by array name
        if not self.initial_values.keys() >= set(self.signed):
            raise ValueError(f"signed must name only buffers, got {self.signed}")
        if self.average:
            if "lag" in self.buffers:
                raise ValueError("with average=True, buffers must not use the name lag")
            self.initial_values["lag"] = 0.0
        self.bias_vector = [(_BIAS_INDEX, self.bias)] if self.bias else []  # appended to every vector
        self.t = 0
        self.labels: list[Key] = []  # in order of arrival
        self.label_codes: dict[Key, tuple[int, float]] = {}  # {label: (its column, the y for update)}, sorted by label
        self.column_count = 1
        self.reserved_column_count = 1  # includes the labels that were passed to reserve_features, but not yet learned
        self.direct_count = 0  # an integer feature below this is its own feature index
        self.feature_indices: dict[Any, int] = {}  # for all other features
        self.active_batch_count = 0  # while a batch holds encoded vectors, no feature index may change
        self.allocate_arrays(capacity=2, stride=1)

    def allocate_arrays(self, capacity: int, stride: int) -> None:
        """Replace the arrays with new ones of capacity rows and stride columns, filled with their initial values."""
        self.capacity = capacity
        self.stride = stride
        self.arrays: State = {}
        self.columns: State = {}  # views: columns[name][column][feature_index]; writes bypass _AveragedWeights
        for name, initial_value in self.initial_values.items():
            values = (_AveragedWeights if self.average and name == "w" else array)("d", [initial_value])
            values *= capacity * stride
            self.arrays[name] = values
            self.columns[name] = [memoryview(values)[column::stride] for column in range(stride)]
        if self.average:
            self.arrays["w"].lag = self.arrays["lag"]
            self.arrays["w"].t = float(self.t)

    def commit_staged(self, staged: _WeightStore) -> None:
        """Take all of staged's attributes in one assignment, which is atomic even under Ctrl-C."""
        self.__dict__ = {**vars(staged)}  # CPython reads attributes faster from a plain dict than from vars(staged)

    # Multiclass and averaging

    def build_kesler_vector(self, x: Vector, true_column: int, scores: list[float]) -> Vector:
        """Return x in the true class's column, and -x in the column of the highest-scoring incorrect class.

        This is Kesler's construction: the result's dot product with w is the difference between those two scores,
        so any binary update rule can learn many classes. scores must come from w, never from the averaged weights.
        """
        scores[true_column] = -inf
        incorrect_column = scores.index(max(scores))
        stride = self.stride
        joint = [(index * stride + true_column, value) for index, value in x]
        joint += [(index * stride + incorrect_column, -value) for index, value in x]
        return joint

    def score_columns(self, name: str, x: Vector) -> list[float]:
        """Return the dot product of x with each column of the named array."""
        column_count = self.column_count
        if column_count < _MIN_SLICED_COLUMNS or not x:
            return [dot(column, x) for column in self.columns[name][:column_count]]
        matrix, stride = self.arrays[name], self.stride
        rows = [matrix[(start := i * stride) : start + column_count or None] for i, _ in x]  # the bias row may end at 0
        return _sum_rows(rows, [value for _, value in x])

    def score_vector(self, x: Vector) -> Values:
        """Return {label: score}, using the averaged weights if average is set."""
        if self.column_count == 1:
            score = dot(self.arrays["w"], x)
            if self.average and self.t:
                score -= dot(self.columns["lag"][0], x) / self.t
            return self.expand_binary_score(score)
        scores = self.score_columns("w", x)
        if self.average and self.t:
            t = float(self.t)
            for column, lag in enumerate(self.score_columns("lag", x)):
                scores[column] -= lag / t
        if isnan(sum(scores)):
            raise ValueError(_DIVERGENCE_MESSAGE)
        return {label: scores[column] for label, (column, _) in self.label_codes.items()}

    def expand_binary_score(self, score: float) -> Values:
        if isnan(score):
            raise ValueError(_DIVERGENCE_MESSAGE)
        return {label: y * score + 0.0 for label, (_, y) in self.label_codes.items()}  # adding 0.0 turns -0.0 into 0.0

    def try_binary_scores(self, x: Any) -> Values | None:
        """Fast path: score two classes without validating x first, which predicts text 1.7 times as fast.

        Return None if x needs validation after all. A finite value over MAX_MAGNITUDE passes if its weight is zero.
        """
        if self.column_count > 1 or self.average or not isinstance(x, (dict, list)):
            return None
        w, get_index, direct_count = self.arrays["w"], self.feature_indices.get, self.direct_count
        total = 0.0
        previous = -1
        try:
            for feature, value in x.items() if isinstance(x, dict) else x:
                if type(feature) is str:
                    total += w[get_index(feature, _UNKNOWN_INDEX)] * value
                elif type(feature) is int and feature > previous:
                    total += w[feature if feature < direct_count else get_index(feature, _UNKNOWN_INDEX)] * value
                    previous = feature
                else:
                    return None
        except OverflowError, TypeError, ValueError:
            return None
        is_valid = type(total) is float and abs(total) < 1e50
        return self.expand_binary_score(total + dot(w, self.bias_vector)) if is_valid else None

    def set_labels(self, labels: list[Key]) -> None:
        """Assign a column and a y to each label. labels is in order of arrival, so the known ones come first."""
        staged = copy(self)
        staged.labels = labels
        staged.column_count = _count_columns(labels)
        staged.label_codes = _encode_labels(labels)
        if staged.column_count > self.stride:
            stride = max(staged.column_count, self.reserved_column_count, self.stride * 5 // 4)
            staged.allocate_arrays(self.capacity, stride)
            for name in self.columns:
                for source, destination in zip(self.columns[name], staged.columns[name]):
                    destination[:] = source
            if self.column_count == 1:
                staged.split_binary_column()
        if staged.column_count > self.column_count and self.t >= _LATE_CLASS_STEPS * len(self.labels) > 0:
            staged.initialize_late_class_buffers()
        self.commit_staged(staged)

    def split_binary_column(self) -> None:
        """When a third class arrives, the first two get w/2 and -w/2, so that their scores still differ by w·x.

        lag and the signed buffers are split likewise. An unsigned buffer, such as AROW's variances, is copied.
        """
        for name, (first, second, *_) in self.columns.items():
            if name in self.signed or name not in self.buffers:
                for index in range(self.capacity):
                    first[index] /= 2
                    second[index] = -first[index]
            else:
                second[:] = first

    def initialize_late_class_buffers(self) -> None:
        """Start each unsigned buffer of a late class at the other classes' value that is nearest to the initial value.

        With the initial value itself, its first step would be huge beside theirs, and one wrong label would dominate.
        """
        new_column = self.column_count - 1
        for name in self.buffers.keys() - set(self.signed):
            matrix, initial_value = self.arrays[name], self.initial_values[name]
            for index, value in enumerate(self.columns[name][0]):
                if value != initial_value:  # otherwise, that is the nearest value
                    offset = index * self.stride
                    row = matrix[offset : offset + new_column]
                    if initial_value not in row:
                        matrix[offset + new_column] = min(row, key=lambda other: abs(other - initial_value))

    # From features to indices

    def encode_features(self, x: _ValidFeatures, extra_entries: Iterable[tuple[int, float]] = ()) -> Vector:
        """Return the nonzero values of x as (feature index, value) pairs, followed by extra_entries and the bias."""
        if isinstance(x, list):
            if not x or x[-1][0] < self.direct_count:  # fast path: no feature is mapped
                return [*filter(_get_value, x), *extra_entries, *self.bias_vector]
            x = dict(x)
        values = x.values()
        return [*compress(zip(self.get_indices(x), values), values), *extra_entries, *self.bias_vector]

    def get_indices(self, features: Iterable[Any]) -> Iterable[int]:
        get_index, direct_count = self.feature_indices.get, self.direct_count
        if not direct_count:  # fast path: every feature is mapped
            return map(get_index, features, repeat(_UNKNOWN_INDEX))
        return [f if type(f) is int and f < direct_count else get_index(f, _UNKNOWN_INDEX) for f in features]

    def encode_example(self, x: _ValidFeatures, label: Key) -> Vector:
        """Reserve capacity for one example, and return its vector. Most examples need at most a few new names."""
        if isinstance(x, dict):
            new_features = list(filterfalse(self.feature_indices.__contains__, x))
            needs_only_names = not new_features or type(new_features[0]) is str  # integer features come first
        else:
            new_features = []
            needs_only_names = not x or x[-1][0] < self.direct_count
        if not needs_only_names or label not in self.label_codes:
            self.reserve_features([x], [label])
        elif new_features:
            self.add_features(self.direct_count, new_features, self.reserved_column_count)
        return self.encode_features(x)

    def encode_batch(self, rows: list[Any]) -> list[tuple[Vector, Key]]:
        """Reserve capacity for validated (x, label) rows, and return them as (vector, label)."""
        self.reserve_features((x for x, _ in rows), {y for _, y in rows})
        for row_index, (x, label) in enumerate(rows):
            rows[row_index] = self.encode_features(x), label  # in place, which halves the peak memory
        return list(rows)  # a copy to shuffle: freeing the rows is fastest in their order of allocation

    def reserve_features(self, xs: Iterable[Any], labels: Collection[Key]) -> None:
        """Give an index to each new feature of the validated xs. If they or labels exceed a limit, change nothing."""
        column_count = _count_columns({*self.label_codes, *labels})
        if self.direct_count * column_count > 2 * _MAX_DIRECT_ENTRIES and not self.active_batch_count:
            # Compact: each unused index wastes an entry in every column, and reloading maps the large indices.
            self.commit_staged(_WeightStore(self).load_state(self.get_state(), labels))
        limit = self.direct_count  # of the integer features that are direct
        if not self.feature_indices:
            limit = max(limit, _MAX_DIRECT_ENTRIES // column_count)
        features: Values = {}
        for x in xs:
            is_direct = isinstance(x, list) and x and x[-1][0] < limit
            features.update(x[-1:] if is_direct else x)  # the highest direct feature reserves all lower ones
        direct = {feature for feature in features if type(feature) is int and feature < limit}
        mapped = [feature for feature in features if feature not in direct and feature not in self.feature_indices]
        self.add_features(max(self.direct_count, max(direct, default=-1) + 1), mapped, column_count)

    def add_features(self, direct_count: int, mapped_features: list[Any], column_count: int) -> None:
        """Grow the arrays if necessary, and only then assign the indices."""
        first_index = direct_count + len(self.feature_indices)
        row_count = first_index + len(mapped_features) + 2  # with the unknown and bias rows
        if 8 * row_count * column_count * len(self.initial_values) > _MAX_ARRAY_BYTES:
            raise ValueError(f"{row_count:,} features by {column_count:,} columns exceed the limit of 4 GiB of weights")
        if row_count > self.capacity:
            staged = copy(self)
            staged.allocate_arrays(max(row_count, self.capacity * 5 // 4 + 64), self.stride)  # amortizes the copying
            tail = 2 * self.stride  # the unknown and bias rows stay last
            for name, old_array in self.arrays.items():
                memoryview(staged.arrays[name])[: len(old_array) - tail] = memoryview(old_array)[:-tail]
                memoryview(staged.arrays[name])[-tail:] = memoryview(old_array)[-tail:]
            self.commit_staged(staged)
        self.reserved_column_count = column_count
        self.direct_count = direct_count
        for index, feature in enumerate(mapped_features, first_index):
            self.feature_indices[feature] = index

    # Reading and writing the weights

    def resolve_label(self, label: Any) -> tuple[Key, float]:
        """Return the label whose weights are requested, and the sign to multiply them by."""
        if label in self.label_codes:
            return label, 1.0
        if label is None and len(self.label_codes) == 2:
            return next(reversed(self.label_codes)), 1.0
        if label is None and len(self.label_codes) == 1:  # w itself, even if the only label scores -w·x
            [(label, (_, y))] = self.label_codes.items()
            return label, y
        raise ValueError(f"label must be one of the model's labels, {list(self.label_codes)!r:.200}, got {label!r:.60}")

    def get_weights(self, label: Key | None) -> Values:
        label, sign = self.resolve_label(label)
        column, y = self.label_codes[label]
        w = self.compute_column(column)
        return {feature: sign * y * w[index] for feature, index in self.iter_features() if w[index]}

    def iter_features(self) -> Iterator[tuple[Any, int]]:
        """Yield each (feature, feature index)."""
        return chain(enumerate(range(self.direct_count)), self.feature_indices.items())

    def compute_column(self, column: int) -> Sequence[float]:
        """Return the weights with which one column predicts: w, or the averaged weights."""
        w: Sequence[float] = self.columns["w"][column]
        if self.average and self.t:
            return array("d", (weight - lag / self.t for weight, lag in zip(w, self.columns["lag"][column])))
        return w

    def count_zeros(self) -> tuple[int, int]:
        indices = list(filter(_is_small_integer, self.feature_indices))
        highest_index = max([self.direct_count - 1, *indices])
        other_count = len(self.feature_indices) - len(indices) + 1  # names, ids and the bias
        weight_count = (highest_index + 1 + other_count) * self.column_count
        columns = map(self.compute_column, range(self.column_count))
        return weight_count - sum(self.capacity - countOf(column, 0.0) for column in columns), weight_count

    def get_state(self) -> State:
        """Return the arrays as JSON data, by feature. Of the integer features, keep the highest and the updated."""
        integers = [*range(self.direct_count), *sorted(filter(_is_small_integer, self.feature_indices))]
        integer_indices = list(self.get_indices(integers))
        kept = set(integers[-1:])
        for name, initial_value in self.initial_values.items():
            for column in self.columns[name]:
                kept.update(f for f, index in zip(integers, integer_indices) if column[index] != initial_value)
        features = [*sorted(kept), *filterfalse(_is_small_integer, self.feature_indices)]
        indices = [*self.get_indices(features), _BIAS_INDEX]
        buffers = {}
        for name, initial_value in self.initial_values.items():
            columns = self.columns[name][: self.column_count]
            buffers[name] = [_pack_column(column, indices, initial_value) for column in columns]
        return {"features": features, "t": self.t, "labels": list(self.labels), "buffers": buffers}

    def load_state(self, state: State, new_labels: Iterable[Key] = ()) -> Self:
        """Fill this empty store from get_state's result. Corrupt data raises what translate_load_errors catches."""
        # A wrapper names its derived features by tuples. A duplicate feature fails the length check of _unpack_column.
        features = dict.fromkeys(f if isinstance(f, tuple) else _validate_feature(f) for f in state["features"])
        labels = list(map(validate_label, state["labels"]))
        self.reserve_features([features], [*labels, *new_labels])
        self.set_labels(labels)
        self.t = validate_integer("t", state["t"], 0)
        indices = [*self.get_indices(features), _BIAS_INDEX]
        for name in {*self.initial_values, *state["buffers"]}:
            columns = self.columns[name][: self.column_count]
            for packed, column in zip(state["buffers"][name], columns, strict=True):
                _unpack_column(packed, indices, column)
        return self


_DIVERGENCE_MESSAGE = "a score is NaN, so the weights have diverged: scale the features, or lower the learning rate"


def _sum_rows(rows: list[Any], values: list[float]) -> list[float]:
    """Return the sum of the rows, each multiplied by its value. The loops over the entries run in C."""
    columns = zip(*rows)
    if values[0] == 1.0 and values.count(1.0) == len(values):  # fast path: indicator features score 1.3 times as fast
        return list(map(sum, columns, repeat(0.0)))
    return list(map(sumprod, columns, repeat(values)))


def _count_columns(labels: Collection[Key]) -> int:
    if len(labels) > _MAX_CLASSES:
        raise ValueError(f"{len(labels):,} labels exceed the limit of {_MAX_CLASSES:,} classes: are they row ids?")
    return len(labels) if len(labels) > 2 else 1


def _encode_labels(labels: list[Key]) -> dict[Key, tuple[int, float]]:
    """Return {label: (column, y)} in sorted order, given the labels in order of arrival."""
    codes = [(column, 1.0) for column in range(len(labels))] if len(labels) > 2 else [(0, 1.0), (0, -1.0)]
    if labels and labels[0] in (-1, 0):  # a first label of -1, 0 or False is the negative class
        codes[0], codes[1] = codes[1], codes[0]
    return dict(sorted(zip(labels, codes), key=lambda item: (isinstance(item[0], str), item[0])))


def _is_small_integer(feature: Any) -> bool:
    return type(feature) is int and feature < _MIN_HASHED_FEATURE


def get_best_label(scores: Values) -> Key | None:
    """Return the first label with the highest score, or None if scores is empty."""
    best_label, best_score = None, -inf
    for label, score in scores.items():
        if score > best_score:
            best_label, best_score = label, score
    return best_label


# ---- Exported models ----

_ENTRY = Struct("=Hd")  # a column and its weight


class Predictor:
    """An immutable model for inference, from Learner.export_predictor or load. It can be saved and pickled.

    It holds only the nonzero weights that predict: the averaged ones, if the model has average=True.

    >>> Perceptron(bias=0).fit([({"a": 1}, "yes"), ({"b": 1}, "no")]).export_predictor().scores_one({"a": 3})
    {'no': -3.0, 'yes': 3.0}
    """

    _header: State  # all of the saved state but the weights
    _rows: dict[Key, Any]  # by feature: packed entries, or for speed a dense tuple if at least a third are nonzero

    def __init__(self, state: State) -> None:
        """state is the result of to_dict."""
        header = {key: deepcopy(state[key]) for key in ("version", "learner", "probabilities", "weight_count")}
        header["labels"] = labels = list(dict.fromkeys(map(validate_label, state["labels"])))
        header["intercepts"] = intercepts = [_validate_weight(weight) for weight in state["intercepts"]]
        if not labels or len(intercepts) != _count_columns(labels):
            raise ValueError(f"{len(intercepts)} intercepts do not match the {len(labels)} labels")
        validate_integer("weight_count", header["weight_count"], 1)
        rows: dict[Key, Any] = {}
        for feature, columns, weights in state["weights"]:
            entries = dict(zip(columns, map(_validate_weight, weights), strict=True))
            if not all(type(column) is int and 0 <= column < len(intercepts) for column in entries):
                raise ValueError(f"columns must be integers from 0 to {len(intercepts) - 1}, got {columns!r:.60}")
            if 3 * len(entries) >= len(intercepts):
                rows[_validate_feature(feature)] = tuple(map(entries.get, range(len(intercepts)), repeat(0.0)))
            else:
                rows[_validate_feature(feature)] = b"".join(map(_ENTRY.pack, entries, entries.values()))
        vars(self).update(_header=header, _rows=rows)

    def _compute_scores(self, x: Features) -> list[float]:
        """Return the score of each label."""
        features = validate_features(x)
        dense_rows, dense_values, sparse_rows = [self._header["intercepts"]], [1.0], []
        for feature, value in features.items() if isinstance(features, dict) else features:
            row = self._rows.get(feature)
            if type(row) is tuple:
                dense_rows.append(row)
                dense_values.append(value)
            elif row:
                sparse_rows.append((row, value))
        scores: Any = _sum_rows(dense_rows, dense_values)
        for row, value in sparse_rows:
            add(scores, value, _ENTRY.iter_unpack(row))
        return [0.0 - scores[0], scores[0]] if len(self._header["labels"]) == 2 else scores

    def predict_one(self, x: Features) -> Key:
        """Return the highest-scoring label for x, or the first in self.labels on a tie."""
        scores = self._compute_scores(x)
        return self._header["labels"][scores.index(max(scores))]  # type: ignore[no-any-return]

    def scores_one(self, x: Features) -> Values:
        """Return the decision function, {label: score}."""
        return dict(zip(self._header["labels"], self._compute_scores(x)))

    def predict_proba_one(self, x: Features) -> Values:
        """Return {label: probability}, as FTRL does. If the model was another learner, raise ValueError."""
        if not self._header["probabilities"]:
            raise ValueError(f"probabilities need an FTRL model, got one exported from {self._header['learner']}")
        return _compute_probabilities(self.scores_one(x))

    @property
    def labels(self) -> list[Key]:
        """The class labels, sorted, with numbers before strings."""
        return list(self._header["labels"])

    def count_zeros(self) -> tuple[int, int]:
        """Return (zero weights, all weights), where the second is the original model's."""
        state = self.to_dict()
        nonzero_count = sum(map(bool, state["intercepts"])) + sum(len(columns) for _, columns, _ in state["weights"])
        return state["weight_count"] - nonzero_count, state["weight_count"]

    def save(self, path: Path) -> None:
        """Write the predictor atomically to a JSON file, which load opens."""
        write_model(path, self.to_dict())

    def to_dict(self) -> State:
        """Return the data that save writes, for from_dict."""
        weights = []
        for feature, row in self._rows.items():
            entries = dict(filter(_get_value, enumerate(row)) if type(row) is tuple else _ENTRY.iter_unpack(row))
            weights.append([feature, list(entries), list(entries.values())])
        return deepcopy(self._header) | {"weights": weights}

    def __reduce__(self) -> tuple[Any, ...]:
        return from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        return f"<Predictor exported from {self._header['learner']}>"

    def _reject_change(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError("a Predictor is immutable, and cannot be trained: train the original model, and export again")

    learn_one = fit = partial_fit = __setattr__ = __delattr__ = _reject_change


def _serialize_predictor(model: Learner, min_weight: float) -> State:
    if not model.labels:
        raise ValueError("export_predictor needs a trained model, got one with t=0")
    column_labels = model.labels if len(model.labels) > 2 else model.labels[-1:]  # two classes share one column
    rows: dict[Key, Values] = {}
    for column, label in enumerate(column_labels):
        for feature, weight in model.weights(label).items():
            if abs(_validate_weight(weight)) > min_weight:
                rows.setdefault(feature, {})[column] = weight
    return {
        "version": _PREDICTOR_FORMAT,
        "learner": type(model).__name__,
        "probabilities": isinstance(model, FTRL),
        "weight_count": model.count_zeros()[1],
        "labels": model.labels,
        "intercepts": list(map(model.intercept, column_labels)),
        "weights": [(feature, entries, entries.values()) for feature, entries in rows.items()],
    }


# ---- Input validation ----

type _ValidFeatures = Vector | Values  # (integer, value) pairs in ascending order, or a dict if x has any names

_EXAMPLES_MESSAGE = (
    "examples must be (x, y) pairs, such as read_libsvm(path), or zip(X.to_dict('records'), y) for a DataFrame X"
)
_FEATURES_MESSAGE = (
    "x must be a dict or a list of (feature, value) pairs, such as collections.Counter(words) for a list of tokens, "
    "or dict(enumerate(row)) for a dense list or a NumPy row"
)


def validate_features(x: Any) -> _ValidFeatures:
    """Return a validated copy of x: sorted pairs if all features are integers, else a dict with the integers first."""
    if isinstance(x, dict) and _is_canonical_dict(x):
        return dict(x)
    try:
        pairs = list(x if type(x) is list or not hasattr(x, "items") else x.items())
        if _is_canonical_list(pairs):
            return pairs
        values = dict(pairs)
    except TypeError, ValueError:
        raise ValueError(f"{_FEATURES_MESSAGE}; got {x!r:.60}") from None
    has_duplicates = len(values) < len(pairs)
    return values if not has_duplicates and _is_canonical_dict(values) else _canonicalize_features(pairs)


def _is_canonical_dict(x: Values) -> bool:
    """Fast path: test for string features with built-in numbers in range. Text trains 3 times as fast with it."""
    try:
        has_only_names = countOf(map(type, x), str) == len(x)
        has_builtin_numbers = has_only_names and type(sum(x.values(), 0.0)) is float  # NumPy's would change the type
        return has_builtin_numbers and hypot(*x.values()) <= MAX_MAGNITUDE
    except OverflowError, TypeError:
        return False


def _is_canonical_list(pairs: list[Any]) -> bool:
    """Fast path: test for ascending integer features with floats in range, as most libsvm files have."""
    previous = -1
    for feature, value in pairs:
        if type(feature) is int and feature > previous and type(value) is float and value * value <= 1e200:
            previous = feature
        else:
            return False
    return True


def _canonicalize_features(pairs: list[Any]) -> _ValidFeatures:
    """Validate each pair, sum duplicate features, and sort the integer features."""
    by_integer: Values = {}
    by_name: Values = {}
    for pair in pairs:
        if isinstance(pair, (str, bytes)):  # a string of two characters would unpack as a pair
            raise ValueError(f"{_FEATURES_MESSAGE}; got {pairs!r:.60}")
        feature, value = pair
        feature = _validate_feature(feature)
        sums = by_name if isinstance(feature, str) else by_integer
        sums[feature] = _validate_value(feature, sums.get(feature, 0.0) + _validate_value(feature, value))
    ascending = sorted(by_integer.items())
    return dict(ascending, **by_name) if by_name else ascending


def _validate_feature(feature: Any) -> Key:
    if isinstance(feature, str):
        return str(feature)
    if type(feature) is int and feature >= 0:
        return feature
    return validate_integer("a non-string feature", feature, 0)


def _validate_value(feature: Key, value: Any) -> float:
    number = value if type(value) is float else _convert_to_float(value)
    if abs(number) <= MAX_MAGNITUDE:
        return number
    message = f"feature {feature!r:.60} must be a finite number of magnitude up to 1e100, got {value!r:.60}"
    if _is_numpy_time(value) or hasattr(value, "toordinal"):
        message += ": convert it to days, with date.toordinal(), or in NumPy (date - start) / timedelta64(1, 'D')"
    elif isnan(number):
        message += f": convert it with float(). For a category or a missing value, pass {{{f'{feature}={value}'!r:.60}"
        message += ": 1}, or wrap the learner in online_toolkit.Classifier"
    raise ValueError(message)


def validate_label(label: Any) -> Key:
    """Return a class label as an int, a bool or a string, or raise ValueError."""
    if hasattr(label, "item") and not _is_numpy_time(label):  # a NumPy scalar
        label = label.item()
    if isinstance(label, (int, str)):
        return label
    if not _convert_to_float(label).is_integer():
        raise ValueError(f"labels must be classes, which are integers or strings, got {label!r:.60}")
    return int(label)


def setting(name: str, value: float, least: float = 0.0) -> float:
    """Validate a hyperparameter: return value as a float, or raise ValueError unless least <= value <= 1e100.

    In a constructor, write self.rate = setting("rate", rate). If the value must be positive, pass least=TINY.
    """
    if not least <= _convert_to_float(value) <= MAX_MAGNITUDE:
        raise ValueError(f"{name} must be a {'positive ' * (least > 0)}number from {least:g} to 1e100, got {value!r}")
    return float(value)


def validate_integer(name: str, value: Any, minimum: int) -> int:
    """Return value as an int, or raise a ValueError that names the parameter."""
    if not minimum <= _convert_to_float(value) <= MAX_MAGNITUDE or value % 1:
        raise ValueError(f"{name} must be an integer >= {minimum}, got {value!r:.60}")
    return int(value)


def _convert_to_float(value: Any) -> float:
    """Return any numeric type as a float, and any other value as NaN, which fails every range check."""
    try:
        return nan if isinstance(value, (str, bytes)) or _is_numpy_time(value) else float(value)
    except OverflowError, TypeError:
        return nan


def _is_numpy_time(value: Any) -> bool:
    """Test for datetime64 and timedelta64, which float() and item() would silently convert to nanoseconds."""
    return hasattr(value, "dtype") and getattr(value.dtype, "kind", "") in ("M", "m")


def iter_examples(examples: Examples, allow_empty: bool = True) -> Iterator[tuple[Features, Key]]:
    """Yield each (x, y) with y validated. Raise ValueError if examples is not an iterable of pairs."""
    _require_row_iterable(examples)
    example = None
    for example in examples:
        try:
            x, y = example
        except TypeError, ValueError:
            raise ValueError(f"{_EXAMPLES_MESSAGE}; got the item {example!r:.60}") from None
        yield x, validate_label(y)
    if example is None and not allow_empty:
        raise ValueError("examples must not be empty, got no examples; an iterator can be read only once")


def _require_row_iterable(examples: Any) -> None:
    """Reject an iterable that does not yield rows: a DataFrame yields column names, and a string characters."""
    if hasattr(examples, "columns") or isinstance(examples, (Mapping, str, os.PathLike)):
        raise ValueError(f"{_EXAMPLES_MESSAGE}; got a {type(examples).__name__}")


# ---- Hyperparameters and attributes ----

_FIXED_ATTRIBUTES = {"bias", "average", "buffers", "signed", "_weight_store"}


def _get_parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Return a signature's parameters. FORWARDREF tolerates annotations that are imported only for type checking."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters


def _get_defaults(learner_class: type[Learner]) -> State:
    defaults: State = {}
    for base in learner_class.__mro__:
        _, *parameters = _get_parameters(base.__init__).values()  # type: ignore[misc]
        for parameter in parameters:
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                defaults.setdefault(parameter.name, parameter.default)
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters):
            break
    return defaults


def _construct_model[L: Learner](learner_class: type[L], settings: State) -> L:
    """Return a new model with these hyperparameters.

    A subclass may pass one such as average=True to its base class, and passing it again would be a TypeError.
    So pass the class's own parameters first, and then add only the inherited ones whose values differ.
    """
    own = {name: settings[name] for name in _get_parameters(learner_class) if name in settings}
    model = learner_class(**own)
    actual = model.settings
    inherited = {name: value for name, value in settings.items() if name not in own and value != actual.get(name)}
    return learner_class(**own, **inherited) if inherited else model


def clone_model[L: Learner](model: L) -> L:
    """Return an untrained model with the same hyperparameters. Raise ValueError if that would discard an option."""
    clone = _construct_model(type(model), model.settings)
    for name, value in _get_attributes(model).items():
        if not model.t and _is_json_scalar(value) and value != getattr(clone, name, value):
            raise ValueError(f"{name}={value!r:.60} would be lost: make it a parameter of __init__ with that name")
    return clone


def _get_attributes(model: Learner) -> State:
    """Return the subclass's own attributes: its hyperparameters and its training state."""
    reserved = {"w", "_lock", *model.buffers, *_FIXED_ATTRIBUTES}
    return {name: value for name, value in vars(model).items() if name not in reserved}


def _get_changed_attributes(model: Learner) -> State:
    """Return the attributes that differ from a new model's. A mutable container always counts as changed."""
    new_model = _construct_model(type(model), model.settings)  # raises if load would reject the hyperparameters
    return {
        name: value
        for name, value in _get_attributes(model).items()
        if type(value).__hash__ is None or _describe_value(value) != _describe_value(getattr(new_model, name, ...))
    }


def _describe_value(value: Any) -> str:
    """Return text to compare a value by, including its inner state. Unlike ==, it matches NaNs and equal lambdas."""
    if inspect.isfunction(value):
        return repr([value.__code__, value.__defaults__, vars(value), inspect.getclosurevars(value).nonlocals])
    return repr([value, getattr(value, "__dict__", None)])


def _is_json_scalar(value: Any) -> bool:
    return isfinite(value) if isinstance(value, float) else value is None or isinstance(value, (int, str))


def _require_json_scalars(attributes: State) -> State:
    for name, value in attributes.items():
        if not _is_json_scalar(value):
            raise ValueError(
                f"{name} cannot be saved: it must be a finite number, a string or None, got {value!r:.60}. "
                "Use one attribute per number, declare per-weight state in buffers, or use pickle"
            )
    return attributes


# ---- Serialization ----

_LEARNER_FORMAT, _PREDICTOR_FORMAT = 4, 6  # online_toolkit writes 5 and 6, with the key "toolkit"
_TOOLKIT_SETTINGS = "scale", "bins", "pairs"  # releases before 5.0 saved these among a learner's hyperparameters
_TOOLKIT_MESSAGE = (
    "this model has preprocessing, calibration or a table schema: open it with online_toolkit.load or "
    "examples/classify_libsvm.py, or convert a pickle with examples/upgrade_pickle.py"
)


def _serialize_model(model: Learner) -> State:
    header = {"version": _LEARNER_FORMAT, "learner": type(model).__name__, "settings": deepcopy(model.settings)}
    return header | model._weight_store.get_state()


def _pack_column(column: Sequence[float], indices: list[int], initial_value: float) -> list[Any]:
    """Return the column's entries at these indices, run-length encoded: [n] stands for n initial values."""
    packed: list[Any] = []
    for is_initial, run in groupby(map(column.__getitem__, indices), float(initial_value).__eq__):
        entries = list(run)
        packed += [[len(entries)]] if is_initial else entries
    return packed


def _unpack_column(packed: list[Any], indices: list[int], column: Any) -> None:
    entry_count = 0
    for item in packed:
        if isinstance(item, list):
            entry_count += validate_integer("a run length", item[0], 1)
        else:
            column[indices[entry_count]] = _validate_weight(item)
            entry_count += 1
    if entry_count != len(indices):
        raise ValueError(f"a column must have {len(indices)} entries, got {entry_count}")


def _validate_weight(weight: float) -> float:
    if not isfinite(weight):
        raise ValueError(f"weights must be finite, got {weight}")
    return float(weight)


def from_dict(state: State, learner: type[Learner] | None = None) -> Any:
    """Return the model that to_dict serialized, in this or any earlier version. It raises ValueError as load does.

    The model's class is looked up by name in LEARNERS, so define your own first, or pass it as learner.

    >>> from_dict(PA1(C=0.5).to_dict())
    PA1(C=0.5, bias=1.0, average=False)
    """
    with translate_load_errors():
        version = validate_integer("version", state["version"], 1)
        learner = learner or LEARNERS.get(state.get("learner", "").lower())
        is_before_5_0 = "peaks" in state  # those releases could preprocess, and always wrote this key if they did
        has_preprocessing = is_before_5_0 and any(map(state["settings"].get, _TOOLKIT_SETTINGS))
        needs_toolkit = has_preprocessing or any(map(state.get, ("toolkit", "table", "temperature")))
    if needs_toolkit:
        raise ValueError(_TOOLKIT_MESSAGE)
    if version == _PREDICTOR_FORMAT:
        with translate_load_errors():
            return Predictor(state)
    if version > _LEARNER_FORMAT:
        raise ValueError(f"the model has a newer format (version {version}): update online_linear.py")
    if not learner:
        raise ValueError(f"unknown learner {state.get('learner')!r:.60}: import its class before loading")
    with translate_load_errors():
        return _deserialize_model(learner, state)


def _deserialize_model(learner_class: type[Learner], state: State) -> Learner:
    obsolete = set(_TOOLKIT_SETTINGS) - learner_class.defaults().keys()
    settings = {name: value for name, value in state["settings"].items() if name not in obsolete}
    model = _construct_model(learner_class, settings)
    model._weight_store.load_state(state)
    model._bind_arrays()
    if type(model) is AROW and min(model.s) < 0 or type(model) is FTRL and min(model.n) < 0:
        raise ValueError("AROW's variances and FTRL's sums of squares must be nonnegative")
    attributes = _require_json_scalars(state.get("attributes", {}))  # absent before format 4
    vars(model).update(attributes)
    if reserved := [name for name in attributes if name not in _get_attributes(model) or name in vars(Learner)]:
        raise ValueError(f"attributes must not use the base class's names, got {reserved}")
    return model


@contextmanager
def translate_load_errors() -> Iterator[None]:
    """In a with statement, convert any error that malformed model data causes into one ValueError."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"the model is corrupt, or has an invalid structure: {error!r:.150}") from None


def load(path: Path) -> Any:
    """Return the Learner or Predictor that save wrote to path, in this or any earlier version. It runs no code.

    The model's class is looked up by name, so a class of yours overrides a built-in learner of the same name.
    A corrupt file, a newer format, an undefined learner or a model that needs online_toolkit raises ValueError.
    """
    return read_model(path, from_dict)


def read_model[T](path: Path, deserialize: Callable[[State], T]) -> T:
    """Return deserialize(the JSON data at path), and prefix any ValueError with the path."""
    with open(path, encoding="utf-8-sig") as file:
        try:
            return deserialize(json.load(file))
        except (RecursionError, UnicodeError, json.JSONDecodeError) as error:
            raise ValueError(f"{path}: the file is corrupt, or is not a model: {error}") from None
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None


def write_model(path: Path, state: State) -> None:
    """Write state to path as JSON, atomically."""
    with replacing(path) as file:
        print(json.dumps(state, separators=(",", ":"), allow_nan=False), file=file)


@contextmanager
def replacing(path: Path) -> Iterator[IO[str]]:
    """Atomic write: in a with statement, open a temporary UTF-8 text file that replaces path if the block succeeds.

    After an error, the temporary file is removed, and path is unchanged. A read-only file is never replaced.
    """
    if os.path.exists(path):
        if not os.path.isfile(path):
            raise ValueError(f"{path}: cannot write to this path, because it is not a regular file")
        if not os.access(path, os.W_OK) or not os.stat(path).st_mode & 0o222:  # os.access always passes for root
            raise PermissionError(errno.EACCES, "the file is read-only", os.fspath(path))
    target = os.path.realpath(os.fsdecode(path))
    directory, name = os.path.split(target)
    temporary = os.path.join(directory, f"{name[:40]}.{os.urandom(4).hex()}.tmp")  # within the limit on name length
    try:
        with open(temporary, "x", encoding="utf-8") as file:
            with suppress(FileNotFoundError):
                os.rename(target, target)  # fails early on an invalid name, or on Windows if the file is open
                os.chmod(temporary, os.stat(target).st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        if not error.errno or error.filename not in (temporary, target, None):  # a failed write has no filename
            raise
        hint = "; if another program has it open, close it there" if isinstance(error, PermissionError) else ""
        raise OSError(error.errno, f"cannot write to this path ({error.strerror}){hint}", os.fspath(path)) from None
    finally:
        if os.path.exists(temporary):
            os.remove(temporary)
    with suppress(OSError), ExitStack() as stack:  # Windows and some file systems cannot sync a directory
        descriptor = os.open(directory, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        os.fsync(descriptor)  # makes the rename durable


# ---- The extension API, for code that wraps a learner ----

__all__ += ["Backend", "Command", "clone_model", "create_rng", "get_best_label", "run_epochs"]
__all__ += ["MAX_MAGNITUDE", "iter_examples", "validate_features", "validate_integer", "validate_label"]
__all__ += ["read_model", "translate_load_errors", "write_model"]
__all__ += ["EpochCallback", "Examples", "Features", "Path", "Values"]


class Backend:
    """Vector-level access to a learner, for a wrapper that transforms features, as online_toolkit.Classifier does.

    A wrapper validates (validate_features, validate_label, iter_examples), reserves features, encodes them, and then
    scores or learns the vectors. Beside x, it may have derived features: {tuple: value}, where the tuple is a name
    that no input feature can have. It trains batches with run_epochs, and extends the CLI by subclassing Command.
    These methods neither validate nor lock. Outside run_epochs, a vector is valid only until features are reserved.

    >>> backend = Backend(Perceptron(bias=0))
    >>> x, derived = validate_features({"a": 3}), {("a", "squared"): 9.0}
    >>> backend.reserve_features([x, dict.fromkeys(derived)], ["yes"])
    >>> backend.learn_vector(backend.encode_features(x, derived, derived.values()), "yes")
    >>> backend.learner.weights()
    {'a': 3.0, ('a', 'squared'): 9.0}
    """

    def __init__(self, learner: Learner) -> None:
        self.learner = learner

    @property
    def feature_indices(self) -> Mapping[Any, int]:
        """{feature: index} for the reserved names and derived features, in order of arrival. Do not modify it."""
        return self.learner._weight_store.feature_indices

    def reserve_features(self, xs: Iterable[Any], labels: Collection[Key]) -> None:
        """Allocate weights for labels, and for the features of each validated x or dict in xs, or raise ValueError."""
        self.learner._weight_store.reserve_features(xs, labels)

    def encode_features(self, x: Any, derived: Iterable[Any] = (), derived_values: Iterable[float] = ()) -> Vector:
        """Return the vector of a validated x and its reserved derived features. Any bias is its last entry."""
        store = self.learner._weight_store
        if not derived:
            return store.encode_features(x)
        indices = list(map(store.feature_indices.get, derived))
        entries: Iterable[Any] = filter(_get_value, zip(indices, derived_values))
        if None in indices:
            entries = [entry for entry in entries if entry[0] is not None]
        return store.encode_features(x, entries)

    def encode_example(self, x: Any, label: Key) -> Vector:
        """Reserve the features of a validated example, and return its vector."""
        return self.learner._weight_store.encode_example(x, label)

    def encode_batch(self, rows: list[Any]) -> list[tuple[Vector, Key]]:
        """Reserve the features of validated (x, label) rows, replace each x by its vector, and return a copy."""
        return self.learner._weight_store.encode_batch(rows)

    def score_vector(self, vector: Vector) -> Values:
        """Return {label: score}."""
        return self.learner._weight_store.score_vector(vector)

    def learn_vector(self, vector: Vector, label: Key, scores: Values | None = None) -> None:
        """Train on one example whose features are reserved. Passing its current scores saves computing them again."""
        store = self.learner._weight_store
        column_scores = None
        if store.column_count > 1 and scores and label in scores and not store.average:
            column_scores = [scores[each] for each in sorted(scores, key=store.label_codes.__getitem__)]
        self.learner._learn_vectors([(vector, label)], column_scores)

    def interpolate_feature(self, feature: Any, sources: Values) -> None:
        """Set a reserved feature's weights and buffers to a weighted sum of others', given as {feature: fraction}."""
        store = self.learner._weight_store
        vector = list(zip(store.get_indices(sources), sources.values()))
        for columns in store.columns.values():
            for column in columns[: store.column_count]:
                column[store.feature_indices[feature]] = dot(column, vector)

    def resolve_label(self, label: Key | None) -> tuple[Key, float]:
        """Return the label that weights(label) describes, and the sign by which it multiplies that label's weights."""
        return self.learner._weight_store.resolve_label(label)


def run_epochs(
    learner: Learner, lock: Any, prepare_rows: Callable[[], list[Any]], epochs: int, shuffle: bool, seed: int,
    on_epoch: Callable[[], object] | None, resample_rows: Callable[[], list[Any]] | None = None,
    encode_rows: Callable[[list[Any]], Iterable[tuple[Vector, Key]]] = iter,
) -> None:  # fmt: skip
    """Train a learner on a batch for several epochs, holding lock except during on_epoch.

    prepare_rows() reserves the batch's features, and returns its rows. In each epoch, resample_rows() may replace
    the rows, they may be shuffled, and encode_rows(rows) yields their (vector, label) pairs.
    """
    epochs = validate_integer("epochs", epochs, 1)
    rng = create_rng(seed)
    with nullcontext() if on_epoch else lock:  # on_epoch may wait for another thread that needs the lock
        with lock:
            store = learner._weight_store
            rows = prepare_rows()
            store.active_batch_count += 1
        try:
            for _ in range(epochs):
                with lock:
                    if learner._weight_store is not store:  # a concurrent fit has replaced the weights
                        return
                    if resample_rows:
                        rows = resample_rows()
                    if shuffle:
                        rng.shuffle(rows)
                    learner._learn_vectors(encode_rows(rows))
                if on_epoch:
                    on_epoch()
        finally:
            with lock:
                store.active_batch_count -= 1


def create_rng(seed: Any) -> random.Random:
    """Return a random number generator. Unlike random.Random, it accepts a NumPy integer as seed."""
    return random.Random(seed.item() if hasattr(seed, "item") else seed)


# ---- The libsvm reader ----

_MAX_LINE_LENGTH = 64 * 2**20
_TOKEN_CACHE_SIZE = 2**12
_SMALL_INTEGERS = {str(i): i for i in range(1000)}  # fast path: a lookup in place of int() reads 1.1 times as fast
_COMPRESSION_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "compression.zstd"}
_COMMON_LABELS = {None, -1, 0, 1}  # never a header
_PUNCTUATION = "\"',;+-−–"  # around a number
_INTEGER = r"([-+]?\d+)(\.0*)?"
_NUMBER = r"""(?i) [-+]?
    ( (\d+ (\.\d*)? | \.\d+)  # 1, 1., 1.5 or .5
      (e [-+]? \d+)?          # an exponent
    | nan | inf | infinity
    )"""
_COMMENT_START = r"""          # any other # is part of a label or a name, as in C#
    ( ^ | \s                   # the start of the line, or a space,
    | : [^\s:\#]+              # or a value,
    | ^ \s* [-+.\d]+ (?!.*:)   # or a numeric label without features,
    ) \#"""
_AMBIGUOUS_MESSAGE = "is ambiguous without features: if it is a header, start the line with #; if it is a row, "
_SYNTAX_MESSAGE = (
    "expected `label index:value ...`; for a table, use examples/classify_csv.py; for a comment, start the line with #"
)


@lru_cache(None)
def _compile_regex(pattern: str) -> re.Pattern[str]:
    """Compile on first use, so that a program that reads no libsvm file does not import re."""
    return re.compile(pattern, re.VERBOSE)


def read_libsvm(path: Any, *, encoding: str = "utf-8", labelled: bool = True) -> Iterator[Row]:
    """Lazily yield (x, y) for each `label feature:value ...` line. x is a list of (feature, value), in file order.

    path is a text, .gz, .bz2, .xz or .zst file in this encoding, or "-" for standard input, or an open file.
    Labels are integers or strings, and features are integers or names. The features 404 and 007 are always integers,
    never the string "404" or "007". # comments, qid: fields and a one-word header are skipped. An invalid line raises
    a ValueError that names the file, the line and the cause. With labelled=False, a line may start with a row id, and y
    is None if it starts with ? or with a feature.

    >>> import io
    >>> list(read_libsvm(io.StringIO("+1 3:0.5 10:1\\nspam cheap:2  # a comment")))
    [([(3, 0.5), (10, 1.0)], 1), ([('cheap', 2.0)], 'spam')]
    """
    with _open_text(path, encoding) as file:
        name = getattr(file, "name", "<file>") if path == "-" or hasattr(path, "read") else os.fsdecode(path)
        [rows] = tee(_iter_numbered_rows(file, name, labelled), 1)  # so that a copy can look ahead
        has_header = _has_header(copy(rows), name, labelled)
        seen_labels = set(_COMMON_LABELS)
        for x, y, line_number in islice(rows, 1 if has_header else 0, None):
            if has_header:
                if not x and y not in seen_labels:  # it may be the header of a second, concatenated file
                    raise ValueError(f"{name}, line {line_number}: {y!r:.60} {_AMBIGUOUS_MESSAGE}add the feature 0:0")
                seen_labels.add(y)
            yield x, y


def _has_header(rows: Iterator[Any], name: str, labelled: bool) -> bool:
    """A one-word first line is a header, unless one of the next 1,000 rows has that label and features."""
    x, word, line_number = next(rows, ([], None, 0))
    if x or word in _COMMON_LABELS:
        return False
    labels = [y for x, y, _ in islice(rows, 1000) if x]
    if word in labels:
        return False
    if not labelled and len(set(labels) - _COMMON_LABELS) > len(labels) / 2:  # the rows have ids, and it may be one
        raise ValueError(f"{name}, line {line_number}: {word!r:.60} {_AMBIGUOUS_MESSAGE}replace it with ?")
    warnings.warn(f"{name}: skipped the first line, {word!r:.60}, as a header", stacklevel=3)
    return True


class _NonClosingWrapper(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the caller's file open."""


def _open_text(path: Any, encoding: str) -> Any:
    decoding: Any = {"encoding": encoding, "errors": "surrogateescape", "newline": None}
    try:
        if path == "-":
            with suppress(AttributeError, io.UnsupportedOperation):  # stdin has been replaced, or partly read
                sys.stdin.reconfigure(**decoding)  # type: ignore[union-attr]
            path = sys.stdin
        if hasattr(path, "read"):
            return _NonClosingWrapper(path, **decoding) if path.read(0) == b"" else nullcontext(path)
        module_name = _COMPRESSION_MODULES.get(os.path.splitext(os.fsdecode(path))[1].lower(), "io")
        return import_module(module_name).open(path, "rt", **decoding)
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None


def _iter_numbered_rows(file: IO[str], name: str, labelled: bool) -> Iterator[Any]:
    """Yield (x, y, line number)."""
    cache = _TokenCache()
    line = ""
    for line_number in count(1):
        previous_line = line
        try:
            line = file.readline(_MAX_LINE_LENGTH + 1)
        except Exception as error:  # each decompressor has its own exception types
            cause = "pass the file's --encoding" if isinstance(error, UnicodeError) else "the file is corrupt"
            raise ValueError(f"{name}, line {line_number}: {cause} ({error})") from None
        if not line:
            return
        try:
            label, text = _split_line(line, labelled)
            if text and not label and previous_line.isspace():
                raise ValueError("without labels, the blank line above could be a row: write ? on it, or remove it")
            if label or text:
                y = _parse_label(label, text != "", labelled)
                yield _parse_features(text, cache), y, line_number
        except ValueError as error:
            raise ValueError(f"{name}, line {line_number}: {line[:60].strip()!r}: {error}") from None


def _split_line(line: str, labelled: bool) -> tuple[str, str]:
    """Return the label and the text of the features, without any comment."""
    if "\0" in line or not line.isascii() and re.search("[\udc80-\udcff]", line):  # undecodable bytes
        raise ValueError("cannot decode this line: pass the file's --encoding (in Python, encoding=), or decompress it")
    if len(line) > _MAX_LINE_LENGTH:
        raise ValueError("the line exceeds the limit of 64 MiB")
    line = line.strip("\ufeff\x1a")  # a byte order mark, or the DOS end-of-file character
    if "#" in line and (match := _compile_regex(_COMMENT_START).search(line)):
        line = line[: match.end(1)]
    fields = line.split(None, 1)
    label = fields[0] if fields else ""
    if ":" in label and not labelled:
        return "", line.strip()
    if len(fields) < 2:
        return label, ""
    if ":" not in line:
        raise ValueError(_SYNTAX_MESSAGE)
    return label, fields[1]


@lru_cache(_TOKEN_CACHE_SIZE)
def _parse_label(label: str, has_features: bool, labelled: bool) -> Key | None:
    if "," in label and has_features and ":" not in label:
        raise ValueError("multi-label data is not supported")
    if re.search("[,;|]|:$", label):
        raise ValueError(_SYNTAX_MESSAGE)
    if ":" in label:
        raise ValueError("the label is missing, and label:weight is not supported")
    if labelled:
        if label == "?":
            raise ValueError("these rows have no labels, so they can only be predicted, with --load and --predictions")
        return validate_label(_parse_key(label))
    with suppress(ValueError):
        return None if label in ("", "?") else validate_label(_parse_key(label))
    return label  # a row id need not be a valid label


def _parse_features(text: str, cache: _TokenCache) -> list[Any]:
    if "q" in text:  # query ids are for ranking
        text = re.sub(r"(?<!\S)qid:\s*[-+]?\w+(?!\S)", "", text).strip()
    if len(cache) == _TOKEN_CACHE_SIZE and "_" not in text:  # float() would accept 1_0
        try:
            return _parse_numeric_features(text)
        except ValueError:
            pass  # the general parser reads the line, or reports the cause
    try:
        x = list(map(cache.__getitem__, text.split()))
    except ValueError:
        x = _parse_irregular_features(text, cache)
    if "s" in text:  # the line may have cost: or sid:
        names = {feature if isinstance(feature, str) else int for feature, _ in x}
        if {int} < names <= {int, "cost", "sid"}:  # among other names, these are ordinary features
            raise ValueError("cost: and sid: are SVMlight's example cost and slack id, not features: remove them")
    return x


def _parse_irregular_features(text: str, cache: _TokenCache) -> list[Any]:
    """Accept a space after a colon. In a row that has a name, also accept "4.5" or "2019," as a name."""
    tokens = re.sub(r":\s+(?=[^\s:]+(\s|$))", ":", text).split()
    try:
        return list(map(cache.__getitem__, tokens))
    except ValueError:
        names = [token.partition(":")[0] for token in tokens]
        if all(not name or _compile_regex(_NUMBER).fullmatch(name.strip(_PUNCTUATION)) for name in names):
            raise
        return [_parse_token(token, allow_numeral=True) for token in tokens]


class _TokenCache(dict[str, tuple[int | str, float]]):
    """{"3:0.5": (3, 0.5)} for the first few thousand distinct tokens, which is all that many files have.

    Each is then parsed only once, and the rows share its tuple, which saves most of their memory.
    """

    def __missing__(self, token: str) -> Any:
        pair = _parse_token(token)
        if len(self) < _TOKEN_CACHE_SIZE:
            self[token] = pair
        return pair


def _parse_token(token: str, allow_numeral: bool = False) -> Any:
    name, colon, value = token.partition(":")
    try:
        if "," in value:
            raise ValueError("use a decimal point, not a comma, and spaces between pairs")
        if not name or not _compile_regex(_NUMBER).fullmatch(value):
            raise ValueError("malformed pair; expected index:value" if colon else _SYNTAX_MESSAGE)
        if isnan(number := float(value)):
            raise ValueError("the value must be finite; for a missing value, omit the pair")
        try:
            feature = name if name.isalpha() else _validate_feature(_parse_key(name))  # nan and inf are valid names
        except ValueError:
            if not allow_numeral:
                raise
            feature = name
        return feature, _validate_value(feature, number)
    except ValueError as error:
        raise ValueError(f"at {token[:60]!r}: {error}") from None


def _parse_key(text: str) -> Key | float:
    """Return an integer as an exact int, any other number as a float, and a name unchanged."""
    if match := _compile_regex(_INTEGER).fullmatch(text):
        return int(match[1])
    if not _compile_regex(_NUMBER).fullmatch(text.strip(_PUNCTUATION)):
        return text
    if not _compile_regex(_NUMBER).fullmatch(text):
        raise ValueError("a number must have no quotes or punctuation, and at most one ASCII sign")
    return float(text)


def _parse_numeric_features(text: str) -> list[Any]:
    """Fast path: parse integer features twice as fast once the token cache is full. Other input raises ValueError."""
    if len(text) > 300:  # a long row of text often has one value throughout, which this parses 1.4 times as fast
        data = text.strip().encode() + b" "
        last_value = data[data.rfind(b":") :]  # such as b":0.5 "
        indices = data.split(last_value)[:-1]
        if b"".join(indices).isdigit():
            return list(zip(map(int, indices), repeat(_validate_value(0, float(last_value[1:])))))
    x = []
    for token in text.split():
        name, _, number = token.partition(":")
        index = _SMALL_INTEGERS.get(name) or int(name)
        value = float(number)
        if index < 0 or not -1e100 <= value <= 1e100:
            raise ValueError
        x.append((index, value))
    return x


# ---- Splitting ----


def train_test_split[T](examples: Iterable[T], train_size: float = 0.75, seed: int = 0) -> tuple[list[T], list[T]]:
    """Shuffle the examples with this random seed, and return (training set, test set).

    train_size is a fraction, or a count if it is an integer. If either set would be empty, it raises ValueError.

    >>> train, test = train_test_split(range(100), train_size=0.8)
    >>> len(train), len(test)
    (80, 20)
    """
    _require_row_iterable(examples)
    rows = list(examples)
    if 0 < _convert_to_float(train_size) <= 1 and not hasattr(train_size, "__index__"):
        train_count = int(len(rows) * train_size + 1e-9)  # without the epsilon, 0.29 of 100 would be 28
    else:
        train_count = validate_integer("a train_size that is not a fraction", train_size, 0)
    if not 0 < train_count < len(rows):
        empty_set = "test" if train_count else "training"
        raise ValueError(f"train_size={train_size:g} leaves the {empty_set} set empty: there are {len(rows)} rows")
    create_rng(seed).shuffle(rows)
    return rows[:train_count], rows[train_count:]


# ---- The command-line interface ----

_USAGE = "TRAIN [TEST [EPOCHS [MARGIN [BIAS]]]] [options]"
_DESCRIPTION = """Each line of a data file is a label and its features, which are indices or names:
  1 3:0.5 10:1
  spam cheap:2 pills:1   # a comment
The defaults are the perceptron, 1 epoch, margin 0 and bias 0. A single input file is shuffled and split."""
_EPILOG = """examples:
  %(prog)s train.txt test.txt 10 0.6        perceptron, 10 epochs, margin 0.6
  %(prog)s data.txt -a arow                 split one file 75/25
  %(prog)s data.txt -a arow --save m.json   train on every row
  %(prog)s new.txt --load m.json --predictions out.tsv"""
_TOOLKIT_FLAGS = "--auto --bins --pairs --cells --scale --balance --folds --report --top --all-scores"
_MODEL_PATTERN = rb'\W* version \W+ \d+ \W+ learner"'  # {"version":4,"learner"
_PREDICTIONS_PATTERN = rb"""[^\t\n]* \t  # a label,
    -? (\d+ [.e] [-+\de]+ | inf)  # its score,
    (\t .* : | \r?\n)  # and then label:score, or the end of the line
"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the CLI on argv, by default sys.argv[1:], and return its exit status.

    The status is 0, or 1 after printing an error, 130 after Ctrl-C, or 141 after a closed pipe. A failed run leaves
    existing output files unchanged. main(["--help"]) lists the options, with the hyperparameters of your own learners.
    """
    return Command().main(argv)


class Command:
    """The CLI, as steps that a subclass can override. Each option is an attribute, and has its default here."""

    train: str | None
    test: str | None = None
    algorithm = "perceptron"
    no_shuffle = stream = compare = curve = False
    epochs = 1
    seed = 0
    train_size = 0.75
    predictions: str | None = None
    save: str | None = None
    load: str | None = None
    encoding = "utf-8"

    # The modes: how a single input file is used. With two files, the mode is "TEST".
    SPLIT = "a single input file that is split"
    TRAIN_ONLY = "a single input file that is only for training"
    TEST_ONLY = "a single input file that is only for testing"
    conflicts = [  # (an option or mode, the options that it would ignore); SETTINGS stands for any hyperparameter
        ("--load", "--algorithm SETTINGS --compare"),
        ("--compare", "--algorithm --stream --curve --predictions --save"),
        ("--stream", "--seed"),
        ("--no-shuffle", "--seed"),
        ("TEST", "--train-size"),
        (SPLIT, "--stream"),
        (TRAIN_ONLY, "--curve --predictions"),
        (TEST_ONLY, "--epochs --seed --no-shuffle --curve"),
    ]
    baseline_hint = "--auto in examples/classify_libsvm.py"  # suggested below the majority-class baseline

    def main(self, argv: Sequence[str] | None) -> int:
        """Call parse_arguments and run, and convert any error into one line and an exit status."""
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
        try:
            try:
                self.parse_arguments(sys.argv[1:] if argv is None else argv)
            except SystemExit as stop:  # argparse exits after --help and --version
                return int(stop.code or 0)
            self.run()
            sys.stdout.flush()
            return 0
        except KeyboardInterrupt:
            return 130
        except (ImportError, MemoryError, OSError, ValueError) as error:
            # Windows reports a closed pipe as EINVAL. An error on a model or predictions file has a filename.
            if isinstance(error, OSError) and error.errno in (errno.EPIPE, errno.EINVAL) and not error.filename:
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the flush at exit would fail too
                return 141
            message = str(error) or "out of memory"
        self.print_stderr(f"error: {message}")  # after the except block, which frees the command's memory
        return 1

    # Options

    def build_parser(self) -> argparse.ArgumentParser:
        parser = argparse.ArgumentParser(
            usage=f"%(prog)s {_USAGE}", description=_DESCRIPTION, epilog=_EPILOG, allow_abbrev=False,
            formatter_class=argparse.RawDescriptionHelpFormatter, argument_default=argparse.SUPPRESS,
            exit_on_error=False,
        )  # fmt: skip
        option = parser.add_argument
        option("train", metavar="TRAIN", help="libsvm file (text, .gz, .bz2, .xz or .zst), or - for standard input")
        option("test", metavar="TEST", type=_parse_test_path, nargs="?", help="the same, for testing")
        option("EPOCHS", type=int, nargs="?", help="as --epochs")
        option("MARGIN", type=float, nargs="?", help="as --margin")
        option("BIAS", type=float, nargs="?", help="as --bias")
        option("--version", action="version", version=f"online_linear {__version__}")

        option = parser.add_argument_group("training and testing").add_argument
        option("-a", "--algorithm", type=str.lower, choices=LEARNERS, help="default: perceptron")
        option("--epochs", type=int, help="passes over the training set (default: 1)")
        option("--seed", type=int, help="random seed for shuffling (default: 0)")
        option("--no-shuffle", action="store_true", help="keep the file order, in training and in splitting")
        option("--stream", action="store_true", help="train in file order, rereading each epoch, and hold no rows")
        option("--train-size", type=float, help="fraction or count of a single input file to train on (default: 0.75)")
        option("--compare", action="store_true", help="print a table of every learner")
        option("--curve", action="store_true", help="print the test errors after every epoch")

        option = parser.add_argument_group("files").add_argument
        option("--predictions", metavar="FILE", help="write each predicted label and its score; - is standard output")
        option("--save", metavar="FILE", help="save the model; a single input file is then only for training")
        option("--load", metavar="FILE", help="start from a saved model; by default, only test a single input file")
        option("--encoding", help="text encoding of the data (default: utf-8)")
        return parser

    def parse_arguments(self, argv: Sequence[str]) -> None:
        """Set an attribute for each option, and self.settings to the learner's hyperparameters."""
        parser = self.build_parser()
        defaults_by_parameter = _add_hyperparameter_options(parser)
        flags = {argument.partition("=")[0] for argument in argv}
        if unsupported := flags.intersection(_TOOLKIT_FLAGS.split()).difference(parser._option_string_actions):
            raise ValueError(f"{min(unsupported)} is an option of examples/classify_libsvm.py: run that script instead")
        try:
            options = vars(parser.parse_intermixed_args(argv))
        except argparse.ArgumentError as error:
            raise ValueError(f"{error}; usage: {_USAGE}, or --help") from None
        for positional, name in ("EPOCHS", "epochs"), ("MARGIN", "settings.margin"), ("BIAS", "settings.bias"):
            if positional in options:
                if name in options:
                    raise ValueError(f"--{positional.lower()} cannot be used with {positional}: pass it only once")
                options[name] = options.pop(positional)
        setting_keys = [key for key in options if key.startswith("settings.")]
        self.settings = {key.removeprefix("settings."): options.pop(key) for key in setting_keys}
        vars(self).update(options)
        self.mode = self.select_mode(options)
        self.validate_options(options)
        for name in self.settings:
            if not self.compare and self.algorithm not in defaults_by_parameter[name]:
                algorithms = ", ".join(defaults_by_parameter[name])
                raise ValueError(f"{self.algorithm} has no {name}: {_format_flag(name)} is for -a {algorithms}")
        if self.mode == self.TEST_ONLY:
            self.train, self.test = None, self.train
        if self.predictions == "/dev/stdout":
            self.predictions = "-"
        self.allows_row_ids = bool(self.load and self.predictions and not self.curve)  # in place of test labels

    def select_mode(self, options: State) -> str:
        if "test" in options:
            return "TEST"
        if "train_size" in options:
            return self.SPLIT
        if "save" in options:
            return self.TRAIN_ONLY
        return self.TEST_ONLY if "load" in options else self.SPLIT

    def validate_options(self, options: State) -> None:
        """Reject any option that would be ignored, or is out of range."""
        setting_flags = list(map(_format_flag, self.settings))
        present = {self.mode, *map(_format_flag, options), *setting_flags}
        for option, ignored in self.conflicts:
            conflicting = present.intersection(ignored.replace("SETTINGS", " ".join(setting_flags)).split())
            if option in present and conflicting:
                raise ValueError(f"{min(conflicting)} cannot be used with {option}")
        validate_integer("epochs", self.epochs, 1)

    def _validate_paths(self) -> None:
        """Reject an unreadable input or an unsafe output before any training."""
        paths = [path for path in (self.train, self.test) if path is not None]
        if self.stream and self.epochs > 1:
            paths.append(paths[0])  # the training file is read again
        for path in paths:
            if path != "-" and (os.path.isdir(path) or not os.access(path, os.R_OK)):
                raise ValueError(f"{path}: there is no such file, or it cannot be read")
            if paths.count(path) > 1 and not os.path.isfile(path):
                raise ValueError(f"{path}: standard input or a pipe cannot be read twice: save it to a file first")
        if self.save is not None:
            self.validate_output_path(self.save, paths)
            paths.append(self.save)
        if self.predictions not in (None, "-"):
            self.validate_output_path(self.predictions, paths, "predictions", _PREDICTIONS_PATTERN)

    @staticmethod
    def validate_output_path(
        path: str, other_paths: list[str], file_type: str = "model", pattern: bytes = _MODEL_PATTERN
    ) -> None:
        """Require a writable path that is new, empty, or a file whose start matches the verbose regex pattern."""
        if os.path.basename(path) in ("", "-"):
            raise ValueError(f"{path}: cannot write to this path, because it is not a regular file")
        with suppress(InterruptedError), replacing(path):
            raise InterruptedError  # a dry run, which replaces nothing
        head = b""
        with suppress(FileNotFoundError), open(path, "rb") as file:
            head = file.read(2**20)
        if head and not re.match(pattern, head, re.VERBOSE):
            raise ValueError(f"{path}: this is not a {file_type} file, and it would be overwritten")
        canonical_path, *others = (os.path.normcase(os.path.realpath(each)) for each in (path, *other_paths))
        if canonical_path in others:
            raise ValueError(f"{path}: this file is named twice, and it would be overwritten")

    # Training and testing

    def run(self) -> None:
        self._validate_paths()
        self._stdout = sys.stdout
        with warnings.catch_warnings(), ExitStack() as stack:
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: self.print_stderr(f"warning: {message}")
            if self.predictions == "-":
                stack.enter_context(redirect_stdout(sys.stderr))
            if gc.isenabled():  # the rows have no reference cycles, and not scanning them saves up to 10%
                stack.callback(gc.enable)
                gc.disable()
            self.run_job()

    def run_job(self) -> None:
        model = self.create_model(self.algorithm) if self.load is None else self.load_model(self.load)
        train, test = self._read_train_and_test()
        if self.compare:
            return self._compare_learners(list(train), list(test))
        if self.curve:
            test = list(test)
        if self.train:
            model = self.train_model(model, train, test)
        elif not model.labels:
            raise ValueError(f"{self.load}: the model is untrained")
        confusion = self._predict_examples(model, test)
        if self.save:  # last, so that a failed run leaves the old model
            model.save(self.save)
        self.print_results(model, confusion)

    def create_model(self, algorithm: str) -> Any:
        learner_class = LEARNERS[algorithm]
        settings = {name: value for name, value in self.settings.items() if name in learner_class.defaults()}
        if algorithm == "perceptron":
            settings.setdefault("bias", 0.0)
        return learner_class(**settings)

    def load_model(self, path: str) -> Any:
        return load(path)

    def read_examples(self, path: str | None, labelled: bool = True) -> Examples:
        """Return a file's rows lazily, but read the first at once, to detect a wrong file before any training."""
        if path is None:
            return []
        rows = read_libsvm(path, encoding=self.encoding, labelled=labelled)
        for first_row in rows:
            return chain([first_row], rows)
        raise ValueError(f"{path}: the file is empty: it has no examples")

    def _read_train_and_test(self) -> tuple[Examples, Examples]:
        if self.mode != self.SPLIT:
            return self.read_examples(self.train), self.read_examples(self.test, labelled=not self.allows_row_ids)
        rows = list(self.read_examples(self.train))
        train_indices, test_indices = train_test_split(range(len(rows)), self.train_size, self.seed)
        if self.no_shuffle:
            return rows[: len(train_indices)], rows[len(train_indices) :]
        return [rows[index] for index in train_indices], [rows[index] for index in sorted(test_indices)]

    def iter_training_rows(self, rows: Examples, model: Any) -> Examples:
        """Yield the rows. After the last, validate their labels, and print what is being trained."""
        known_labels = model.labels
        label_counts: dict[Key, int] = {}
        run_count, previous_label = 0, None  # a run is a sequence of rows with the same label
        for row in rows:
            label = row[1]
            label_counts[label] = label_counts.get(label, 0) + 1
            run_count += label != previous_label
            previous_label = label
            yield row
        row_count = sum(label_counts.values())
        labels = {*known_labels, *label_counts}
        self.validate_classes(labels, row_count, len(known_labels))
        self.print_stderr(f"{model}: epochs={self.epochs}, {row_count} rows, {len(labels)} classes")
        expected_changes = row_count - sum(size * size for size in label_counts.values()) / row_count  # if shuffled
        if (self.stream or self.no_shuffle) and run_count - 1 < 0.01 * expected_changes:
            self.print_stderr(f"warning: {self.train} is sorted by label, which trains badly in file order: shuffle it")

    def validate_classes(self, labels: set[Key], row_count: int, known_count: int = 0) -> None:
        """Reject training rows that have only one label, or labels that look like row ids."""
        if len(labels) < 2:
            hint = "; after a split, raise --train-size, or pass a TEST file" if self.mode == self.SPLIT else ""
            raise ValueError(f"{self.train}: the training set has only one class, {labels.pop()!r}{hint}")
        if row_count >= 20 and len(labels) - known_count > 0.9 * row_count:
            raise ValueError(
                f"{self.train}: these rows have no labels: with {len(labels) - known_count} distinct new values in "
                f"{row_count} rows, the first field looks like a row id"
            )

    def train_model(self, model: Any, train: Examples, test: Examples, **options: Any) -> Any:
        """Train the model, and return it. options are passed to partial_fit."""
        epoch_numbers = count(1)

        def report_epoch(model: Any) -> None:
            epoch = next(epoch_numbers)
            if self.curve:
                errors = [model.predict_one(x) != y for x, y in test]
                print(f"Epoch {epoch}: {sum(errors)} mistakes, error rate {sum(errors) / len(errors):g}", flush=True)
            else:
                self.show_progress("training", epoch / self.epochs)

        rows = self.iter_training_rows(train, model)
        if self.stream:
            for epoch in range(self.epochs):
                self.stream_epoch(model, self.read_examples(self.train) if epoch else rows, epoch)
                report_epoch(model)
        else:
            options.update(epochs=self.epochs, shuffle=not self.no_shuffle, seed=self.seed)
            model.partial_fit(rows, on_epoch=report_epoch, **options)
        self.show_progress("")
        return model

    def stream_epoch(self, model: Any, rows: Examples, epoch: int) -> None:
        model.partial_fit(rows)

    def _compare_learners(self, train: list[Any], test: list[Any]) -> None:
        width = max(12, *map(len, LEARNERS))
        table = [f"{'learner':{width}} {'accuracy':>9} {'zerofication':>12} {'seconds':>8}"]
        for algorithm in LEARNERS:
            start = time.perf_counter()
            model = self.train_model(self.create_model(algorithm), train, test)
            seconds = time.perf_counter() - start
            zero_count, weight_count = model.count_zeros()
            sparsity = zero_count / weight_count
            table.append(f"{algorithm:{width}} {model.accuracy(test):9.6f} {sparsity:12.6f} {seconds:8.2f}")
        self._warn_unknown_labels(Counter(y for _, y in test), model.labels)
        print(*table, sep="\n")

    def _predict_examples(self, model: Any, test: Examples) -> Counter[tuple[Any, Any]]:
        """Write any predictions, and return the count of each (y_true, y_pred), or no counts if rows have ids."""
        confusion: Counter[tuple[Any, Any]] = Counter()
        has_row_ids = False
        with nullcontext(self._stdout) if self.predictions in (None, "-") else replacing(self.predictions) as file:
            for x, y_true in test:
                scores = model.scores_one(x)
                y_pred = get_best_label(scores)
                if self.allows_row_ids and y_true not in scores:
                    has_row_ids = True
                else:
                    confusion[y_true, y_pred] += 1
                if fields := self.record_prediction(y_true, y_pred, scores):
                    print(*fields, sep="\t", file=file, flush=file is self._stdout)
        if has_row_ids:
            self.print_stderr("note: no accuracy, because not every row has a label that the model knows")
            confusion.clear()
        return confusion

    def record_prediction(self, y_true: Key, y_pred: Any, scores: Values) -> list[Any]:
        """Called for each test row. Return the fields of its line in the predictions file, if there is one."""
        return [self.format_key(y_pred), scores[y_pred]] if self.predictions else []

    # Output

    def print_results(self, model: Any, confusion: Counter[tuple[Any, Any]]) -> None:
        """Print the accuracy and the sparsity. confusion counts the test rows by (y_true, y_pred)."""
        label_counts = Counter(y_true for y_true, _ in confusion.elements())
        row_count = label_counts.total()
        correct_count = sum(confusion[y, y] for y in label_counts)
        self._warn_unknown_labels(label_counts, model.labels)
        if row_count:
            print(f"Accuracy: {_format_ratio(correct_count, row_count)}")
        print(f"Zerofication rate: {_format_ratio(*model.count_zeros())}")
        if correct_count < row_count and self.baseline_hint and not self.load:
            baseline_count = max(label_counts.values())
            if correct_count < baseline_count:
                hint = self.baseline_hint if model.average else f"--average, or {self.baseline_hint}"
                baseline = _format_ratio(baseline_count, row_count)
                self.print_stderr(f"note: the majority-class baseline gets {baseline}; try {hint}")
            if correct_count <= baseline_count and not model.bias:
                self.print_stderr("note: without a bias, the decision boundary passes through the origin; try --bias 1")

    def _warn_unknown_labels(self, label_counts: Counter[Key], known_labels: list[Key]) -> None:
        if unknown := ", ".join(f"{y!r} in {label_counts[y]} rows" for y in label_counts if y not in known_labels):
            self.print_stderr(f"warning: test labels that were not in training count as errors: {unknown:.200}")

    @staticmethod
    def format_key(key: Key) -> str:
        """Return a label or a feature name as text, escaped if it has control characters."""
        return str(key) if str(key).isprintable() else repr(key)

    @classmethod
    def print_stderr(cls, text: str) -> None:
        cls.show_progress("")
        print(text, file=sys.stderr)

    @staticmethod
    def show_progress(text: str, fraction: float | None = None) -> None:
        """On a terminal, show a status line that the next one overwrites, with a progress bar if fraction is given."""
        if sys.stderr.isatty():
            bar = "" if fraction is None else f" [{'#' * int(30 * fraction):30}] {fraction:.0%}"
            print(f"{text + bar:50}", end="\r", file=sys.stderr, flush=True)


def _add_hyperparameter_options(parser: argparse.ArgumentParser) -> dict[str, State]:
    """Add an option for each hyperparameter of any learner, and return {hyperparameter: {algorithm: default}}."""
    defaults_by_parameter: dict[str, State] = {}
    for algorithm, learner_class in LEARNERS.items():
        for name, default in learner_class.defaults().items():
            defaults_by_parameter.setdefault(name, {})[algorithm] = default
    option = parser.add_argument_group("hyperparameters").add_argument
    option("--bias", dest="settings.bias", type=float, metavar="X", help="default: 0 for perceptron, 1 for the others")
    option("--average", dest="settings.average", action="store_true", help="predict with the averaged weights")
    for name, defaults in defaults_by_parameter.items():
        text = ", ".join(f"{default} for {algorithm}" for algorithm, default in defaults.items()).replace("%", "%%")
        with suppress(argparse.ArgumentError):  # an existing option, such as --seed, keeps its own meaning
            option(_format_flag(name), dest=f"settings.{name}", type=float, metavar="X", help=f"default: {text}")
    return defaults_by_parameter


def _parse_test_path(text: str) -> str:
    if re.fullmatch(r"[\d.]*\d", text) and not os.path.exists(text):
        options = f"--epochs {text}, and --margin for a margin" if text.isdecimal() else f"--margin {text}"
        raise argparse.ArgumentTypeError(f"must be a file, got {text}; to split a single input file, pass {options}")
    return text


def _format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _format_ratio(numerator: int, denominator: int) -> str:
    return f"{numerator}/{denominator}={numerator / denominator:g}"


if __name__ == "__main__":
    sys.exit(main())
