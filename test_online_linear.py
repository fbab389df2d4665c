"""Tests of online_linear.py, and the helpers that the tests in examples/tests import.

    python -m unittest                          the default suite, including examples/tests
    python -m unittest -k LibsvmReader          only the tests whose names match
    ONLINE_LINEAR_SLOW=1 python -m unittest     also the tests marked @slow, as in CI

A test that needs a third-party package is skipped if it is not installed. The tests on public data are in the slow
suite, and also need ONLINE_LINEAR_DATA: a directory that contains each data set as NAME.train and NAME.test.
"""

import bz2
import copy
import doctest
import errno
import functools
import gc
import gzip
import inspect
import io
import json
import lzma
import math
import os
import pickle
import random
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import tracemalloc
import unittest
import warnings
from array import array
from collections import Counter
from compression import zstd
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import redirect_stderr, redirect_stdout
from datetime import date
from decimal import Decimal
from importlib import import_module
from importlib.util import find_spec
from itertools import combinations, count, cycle, product
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import online_linear as ol
from online_linear import AROW, FTRL, PA, PA1, PA2, Pegasos, Perceptron

# ---- Helpers ----

ROOT = Path(__file__).resolve().parent
SCRIPT, TRAIN, TEST = (str(ROOT / name) for name in ("online_linear.py", "examples/train.txt", "examples/test.txt"))
DATA = Path(os.environ.get("ONLINE_LINEAR_DATA", ""))
BUILT_IN = [Perceptron, Pegasos, PA, PA1, PA2, AROW, FTRL]

slow = unittest.skipUnless(os.environ.get("ONLINE_LINEAR_SLOW"), "ONLINE_LINEAR_SLOW is not set")
needs_data = unittest.skipUnless(os.environ.get("ONLINE_LINEAR_DATA"), "ONLINE_LINEAR_DATA is not set")
needs_windows = unittest.skipUnless(sys.platform == "win32", "needs Windows")
needs_linux = unittest.skipUnless(sys.platform == "linux", "needs Linux")


def needs_package(module):
    return unittest.skipUnless(find_spec(module), f"{module} is not installed")


with mock.patch.dict(ol.LEARNERS):  # defining a learner registers it; tests that need these register them again

    class Counting(ol.Learner):
        """A custom learner with its own hyperparameter, buffer and counter, which writes to w directly."""

        buffers = {"hits": 1.0}

        def __init__(self, step_size=0.5, **options):
            super().__init__(**options)
            self.step_size = step_size
            self.steps = 0

        def update(self, x, y):
            if y * ol.dot(self.w, x) < 1:
                self.steps += 1
                for i, value in x:
                    self.w[i] += self.step_size * y * value / (self.hits[i] + self.steps / 100)
                    self.hits[i] += 1

    class MistakeCounter(Perceptron):
        """A perceptron that counts its mistakes in an attribute."""

        def __init__(self, **options):
            super().__init__(**options)
            self.mistakes = 0

        def update(self, x, y):
            self.mistakes += y * ol.dot(self.w, x) <= 0
            super().update(x, y)


def generate_examples(size=120, labels=(-1, 1), features=range(12), seed=0):
    """Return synthetic sparse examples, drawn from one Gaussian per class."""
    rng = random.Random(seed)
    means = {(y, feature): rng.gauss(0, 1) for y in labels for feature in features}
    rows = []
    for y in rng.choices(labels, k=size):
        rows.append(([(f, means[y, f] + rng.gauss(0, 1)) for f in features if rng.random() < 0.6], y))
    return rows


def measure_peak_memory(action, *arguments):
    tracemalloc.start()
    try:
        action(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def format_libsvm(rows):
    return "".join(f"{y} " + " ".join(f"{feature}:{value!r}" for feature, value in x) + "\n" for x, y in rows)


def parse_libsvm(text, **options):
    return list(ol.read_libsvm(io.StringIO(text), **options))


def read_dataset(name, part):
    return list(ol.read_libsvm(DATA / f"{name}.{part}"))


def run_python(*argv, **options):
    return subprocess.run([sys.executable, *map(str, argv)], capture_output=True, timeout=600, **options)


def start_interruptible(command, **options):
    """Start a process with the default SIGINT handler. In a background run it would inherit SIG_IGN."""
    restore_handler = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=restore_handler, **options
    )


def run_with_closed_pipe(*argv):
    """Run Python, close its stdout pipe after one line, and return its exit status and stderr."""
    with subprocess.Popen([sys.executable, *map(str, argv)], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.readline()
        child.stdout.close()
        errors = child.stderr.read()
        return child.wait(60), errors


class Interruption(BaseException):
    """Simulates KeyboardInterrupt."""


def interrupt_at_line(action, line_count):
    """Call action, and raise inside it after line_count lines of library code. Return whether it was interrupted."""
    line_counter = count()

    def trace_lines(frame, event, _):
        if not re.search(r"[\\/]online_(linear.py|toolkit)", frame.f_code.co_filename):
            return None
        if event == "line" and next(line_counter) == line_count:
            raise Interruption
        return trace_lines

    previous_trace = sys.gettrace()
    sys.settrace(trace_lines)
    try:
        action()
    except Interruption:
        return True
    finally:
        sys.settrace(previous_trace)
    return False


# Examples that make learn_one reallocate the weight arrays.
NEW_CLASS_EXAMPLE = {"c": 1.0, 9: 1.0}, "c"
NEW_FEATURES_EXAMPLE = dict.fromkeys(map(str, range(70)), 1.0), "b"


class Case(unittest.TestCase):
    """Runs each test in an empty temporary directory. Override main to test another CLI."""

    main = staticmethod(ol.main)

    def run_main(self, *argv):
        """Call main, and return its exit status, stdout and stderr."""
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            return self.main(list(map(str, argv))), out.getvalue(), err.getvalue()

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(directory.name)

    def write_file(self, content, name="data.txt"):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def get_output(self, *argv):
        status, out, err = self.run_main(*argv)
        self.assertEqual(status, 0, err)
        return out

    def assert_rejected(self, argv, *phrases):
        status, out, err = self.run_main(*argv)
        self.assertEqual((status, out, len(err.splitlines())), (1, "", 1), err)
        for phrase in phrases:
            self.assertIn(phrase, err)

    def run_example(self, name, *argv):
        """Run an example script and return its stdout. It must add no file to the checkout, and write valid SVG."""
        original_paths = {*ROOT.iterdir(), *(ROOT / "examples").iterdir()}
        result = run_python(
            "-B", ROOT / f"examples/{name}.py", *argv, env={**os.environ, "TMPDIR": os.getcwd()}, text=True
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual({*ROOT.iterdir(), *(ROOT / "examples").iterdir()}, original_paths)
        for svg_path in re.findall("Picture: (.*)", result.stdout):
            self.assertTrue(ElementTree.parse(svg_path).findall(".//{*}svg/{*}path"))
        return result.stdout

    def run_with_copied_files(self, name, program):
        """Run program beside copies of the module and the toolkit, after `from name import *`. Return its stdout."""
        shutil.copy(SCRIPT, ".")
        shutil.copytree(
            ROOT / "examples/online_toolkit", "online_toolkit", copy_function=shutil.copy, dirs_exist_ok=True
        )
        result = run_python("-B", self.write_file(f"from {name} import *\n{program}", "script.py"), text=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def import_example(self, name):
        with mock.patch.object(sys, "path", [str(ROOT / "examples"), *sys.path]):
            return import_module(name)

    def assert_survives_interruptions(self, trained, example, from_dict):
        """Interrupt learn_one(*example) at each line in turn. The model must keep its scores and keep learning."""

        def compute_margin(model):
            scores = model.scores_one(rows[0][0])
            return (scores["a"] - scores["b"]) / (2 if len(scores) == 2 else 1)

        rows = [({"a": 1.0, 1: 1.0}, "a"), ({"b": 1.0, 2: 1.0}, "b")] * 5
        state = trained.fit(rows).to_dict()
        x, y = example
        for line_count in count():
            model = from_dict(state)
            if not interrupt_at_line(functools.partial(model.learn_one, x, y), line_count):
                break
            reloaded = from_dict(json.loads(json.dumps(model.to_dict())))
            self.assertAlmostEqual(compute_margin(model), compute_margin(trained), delta=0.02 * model.average + 1e-12)
            for resumed in model, reloaded:
                self.assertEqual(resumed.partial_fit([example] * 3).accuracy([*rows, example]), 1, line_count)
            self.assertEqual(model.scores_one(x), reloaded.scores_one(x))
            self.assertEqual(model.scores_one({"?": 1})["a"], 0)
        self.assertGreater(line_count, 50)

    def parse_last_number(self, text):
        return float(re.findall(r"\d+\.\d+", text)[-1])

    def assert_close(self, actual, expected):
        for key in {*actual, *expected}:
            self.assertAlmostEqual(actual.get(key, 0.0), expected.get(key, 0.0), places=9, msg=key)


# ---- Update rules ----


def iter_reference_weights(name, rows, feature_count, margin=0.0, C=1.0, r=0.1, rate=0.5, l1=0.0, l2=0.0):
    """Yield the weights after each example, from a dense implementation of the published update rules."""
    w, s, z, n = [0.0] * feature_count, [1.0] * feature_count, [0.0] * feature_count, [0.0] * feature_count
    for t, (pairs, y) in enumerate(rows):
        x = [dict(pairs).get(i, 0.0) for i in range(feature_count)]
        m, q = y * sum(a * b for a, b in zip(w, x)), sum(a * a for a in x)
        if name == "Perceptron" and m <= margin:
            w = [a + y * b for a, b in zip(w, x)]
        elif name == "Pegasos":  # the explicit gradient step, with weight decay
            w = [(1 - 1 / (t + 1)) * a + (m < 1) * y * b / (l2 * (t + 1)) for a, b in zip(w, x)]
        elif name.startswith("PA") and m < 1 and q > 0:
            tau = {"PA": (1 - m) / q, "PA1": min(C, (1 - m) / q), "PA2": (1 - m) / (q + 1 / (2 * C))}[name]
            w = [a + tau * y * b for a, b in zip(w, x)]
        elif name == "AROW" and m < 1:
            alpha = (1 - m) / (sum(a * b * b for a, b in zip(s, x)) + r)
            w = [a + alpha * y * b * c for a, b, c in zip(w, s, x)]
            s = [1 / (1 / a + b * b / r) for a, b in zip(s, x)]
        elif name == "FTRL":
            g = [-y * a / (1 + math.exp(m)) for a in x]
            z = [z[i] + g[i] - w[i] * ((n[i] + g[i] ** 2) ** 0.5 - n[i] ** 0.5) / rate for i in range(feature_count)]
            n = [a + b * b for a, b in zip(n, g)]
            w = [-(abs(a) > l1) * (a - math.copysign(l1, a)) / ((1 + b**0.5) / rate + l2) for a, b in zip(z, n)]
        yield [a * l2 * (t + 1) for a in w] if name == "Pegasos" else w


class UpdateRules(Case):
    HYPERPARAMETERS = [
        {"margin": 0.6},
        {"l2": 0.03},
        {},
        {"C": 0.05},
        {"C": 0.05},
        {"r": 2},
        {"rate": 0.3, "l1": 2, "l2": 1},
    ]

    def test_weights_and_averaged_weights_match_dense_reference(self):
        rows = generate_examples() + [([], 1)]
        for (learner, hyperparameters), bias in product(zip(BUILT_IN, self.HYPERPARAMETERS), (0.0, 2.0)):
            history = list(
                iter_reference_weights(
                    learner.__name__, [(x + [(12, bias)], y) for x, y in rows], 13, **hyperparameters
                )
            )
            for average, w in (False, history[-1]), (True, [sum(column) / len(rows) for column in zip(*history)]):
                with self.subTest(learner=learner, bias=bias, average=average):
                    model = learner(**hyperparameters, bias=bias, average=average).fit(rows, shuffle=False)
                    self.assert_close(model.weights(), dict(enumerate(w[:12])))
                    self.assertAlmostEqual(model.intercept(), w[12] * bias)
                    self.assertIsInstance(model.w, array)

    def test_multiclass_update_matches_multiclass_perceptron(self):
        rows = [([], y) for y in "abcd"] + generate_examples(labels="abcd")
        w = {y: dict.fromkeys(range(12), 0.0) for y in "abcd"}
        for x, y in rows:
            scores = {label: sum(w[label][i] * value for i, value in x) for label in w}
            best_incorrect = max((label for label in w if label != y), key=scores.get)
            for i, value in x if scores[y] - scores[best_incorrect] <= 1 else ():
                w[y][i] += value
                w[best_incorrect][i] -= value
        model = Perceptron(1.0, bias=0).fit(rows, shuffle=False)
        for y in w:
            self.assert_close(model.weights(y), w[y])

    def test_update_receives_conventional_label_signs(self):
        for labels in [-1, 1], [1, -1], [0, 1], [True, False]:
            with mock.patch.object(Perceptron, "update") as update:
                Perceptron().partial_fit([([], y) for y in labels])
            self.assertEqual([call.args[1] for call in update.call_args_list], [1 if y > 0 else -1 for y in labels])

    @needs_package("sklearn")
    def test_weights_match_scikit_learn(self):
        from sklearn.linear_model import SGDClassifier

        rows = generate_examples()
        dense, labels = [[dict(x).get(i, 0.0) for i in range(12)] for x, _ in rows], [y for _, y in rows]
        shared_options = {"penalty": None, "shuffle": False, "fit_intercept": False, "tol": None, "max_iter": 3}
        cases = [(Perceptron, {}, "perceptron", "constant", 1), (PA, {}, "hinge", "pa1", 1e30)]
        cases += [(Perceptron, {"margin": 1}, "hinge", "constant", 1)]
        cases += [(PA1, {"C": 0.05}, "hinge", "pa1", 0.05), (PA2, {"C": 0.05}, "hinge", "pa2", 0.05)]
        for (learner, hyperparameters, loss, schedule, step), average in product(cases, (False, True)):
            with self.subTest(learner=learner, average=average):
                reference = SGDClassifier(
                    loss=loss, learning_rate=schedule, eta0=step, average=average, **shared_options
                )
                model = learner(**hyperparameters, bias=0, average=average).fit(rows, epochs=3, shuffle=False)
                self.assert_close(model.weights(), dict(enumerate(reference.fit(dense, labels).coef_[0])))


# ---- Invariants of every learner ----


def iter_pairwise_configurations(option_sets):
    """Yield (learner, labels, average, options), so that each pair of values of two parameters occurs at least once."""
    label_sets = ("spam", "ham"), (3, "3", -1, "b", 0, 7)
    for i, learner in enumerate([*BUILT_IN, Counting]):
        for j in range(max(2, len(option_sets))):  # each learner needs both label sets and both values of average
            # labels and average alternate with different periods in i and j, so they are not correlated.
            average = (i // 2 + j + j // 2) % 2 == 1
            yield learner, label_sets[(i + j) % 2], average, option_sets[j % len(option_sets)]


@mock.patch.dict(ol.LEARNERS, counting=Counting)
class Invariants(Case):
    """The toolkit's tests subclass this, to check the same invariants on a Classifier."""

    FEATURES = [0, 1, 2, 7, 300, 2**22 + 5, 10**30, "1", "cheap"]
    OPTION_SETS = [{}]  # keyword arguments for wrap_learner
    INCREMENTAL_OPTION_SETS = [{}]  # those with which fit is equivalent to repeated learn_one
    INVALID_VALUES = [date(2024, 5, 1), -math.inf, 1e101, 10**400, "2", [2]]
    load = staticmethod(ol.load)

    def wrap_learner(self, learner):
        return learner

    def get_learned_state(self, model):
        return model.to_dict()

    def check_configurations(self, check_model, option_sets=None):
        """Call check_model(untrained model, rows) for each configuration of a pairwise covering array."""
        for learner, labels, average, options in iter_pairwise_configurations(option_sets or self.OPTION_SETS):
            with self.subTest(learner=learner, labels=labels, average=average, **options):
                model = self.wrap_learner(learner(average=average), **options)
                check_model(model, generate_examples(30, labels, self.FEATURES))

    def test_configurations_cover_every_pair_of_values(self):
        for option_count in range(1, len(self.OPTION_SETS) + 1):
            configurations = list(iter_pairwise_configurations(range(option_count)))
            value_counts = len(BUILT_IN) + 1, 2, 2, option_count
            for i, j in combinations(range(4), 2):
                pairs = {(configuration[i], configuration[j]) for configuration in configurations}
                self.assertEqual(len(pairs), value_counts[i] * value_counts[j], (option_count, i, j))

    def test_fit_equals_repeated_learn_one(self):
        def check_model(model, rows):
            batch = copy.copy(model).fit(rows[:9]).fit(iter(rows), epochs=2, shuffle=False)
            for x, y in rows * 2:
                model.learn_one(x, y)
            self.assertEqual(self.get_learned_state(model), self.get_learned_state(batch))

        self.check_configurations(check_model, self.INCREMENTAL_OPTION_SETS)

    def test_saved_pickled_and_copied_models_resume_identically(self):
        def check_model(model, rows):
            for split_index in 0, 1, 20:
                original = copy.deepcopy(model).partial_fit(rows[:split_index])
                original.save("model.json")
                clones = [self.load("model.json"), pickle.loads(pickle.dumps(original)), copy.copy(original)]
                original.partial_fit(rows[split_index:])
                for clone in clones:
                    self.assertEqual(repr(clone.partial_fit(rows[split_index:]).to_dict()), repr(original.to_dict()))
                    self.assertEqual(clone.count_zeros(), original.count_zeros())

        self.check_configurations(check_model)

    def test_prediction_is_read_only_and_ignores_unknown_features(self):
        def check_model(model, rows):
            before = pickle.dumps(model.fit(rows))
            for x, _ in rows[:5]:
                for unknown in 3, 301, 10**6, 2**40, "new":
                    self.assertEqual(model.scores_one([(unknown, 9.0), *x]), model.scores_one(x))
            model.accuracy(rows)
            self.assertEqual(pickle.dumps(model), before)

        self.check_configurations(check_model)

    def test_explicit_zero_equals_omitted_feature(self):
        def check_model(model, rows):
            dense_rows = [({**dict.fromkeys(self.FEATURES, 0.0), **dict(x)}, y) for x, y in rows]
            dense_model = copy.copy(model).fit(dense_rows[:20]).partial_fit(dense_rows[20:])
            model.fit(rows[:20]).partial_fit(rows[20:])
            for (x, _), (dense_x, _) in zip(rows[:5], dense_rows):
                self.assert_close(dense_model.scores_one(x), model.scores_one(dense_x))

        self.check_configurations(check_model)

    def test_invalid_example_leaves_model_unchanged(self):
        pairs = [*((1, value) for value in self.INVALID_VALUES), (-1, 1.0), (0.5, 1.0)]
        invalid_examples = [([("new", 5.0), (900, 1.0), pair], "new") for pair in [*pairs, (None, 1.0), (1,), 3]]
        invalid_examples += [
            ({"new": 1.0, feature: value}, y)
            for feature, value in [(None, 1), ("a", math.inf), ("a", 1j)]
            for y in (3, "ham")
        ]
        invalid_examples += [({"new": 1.0}, y) for y in (0.5, math.nan, None, (1, 2))] + [("text", 1), (None, 1)]

        def check_model(model, rows):
            before = model.fit(rows).to_dict()
            for x, y in invalid_examples:
                self.assertRaises(ValueError, model.learn_one, x, y)
            for x, _ in invalid_examples[:17]:
                self.assertRaises(ValueError, model.predict_one, x)
            self.assertRaises(ValueError, model.fit, rows + invalid_examples[:1])
            self.assertRaises(ValueError, model.fit, rows, epochs=0)
            self.assertRaises(ValueError, model.fit, [])
            self.assertEqual(model.to_dict(), before)

        self.check_configurations(check_model)

    def test_score_equals_dot_product_plus_intercept(self):
        def check_model(model, rows):
            x = {0: 0.5, 7: -90.0, "cheap": 2.0}
            terms = {**x, "0*7": -45.0, "0*cheap": 1.0, "7*cheap": -180.0}
            for y, score in model.fit(rows).scores_one(x).items():
                weights = model.weights(y)
                total = model.intercept(y) + sum(weights.get(name, 0) * value for name, value in terms.items())
                self.assertAlmostEqual(total, score)
                self.assertNotIn(0, weights.values())

        self.check_configurations(check_model, [options for options in self.OPTION_SETS if "bins" not in options])

    def test_dict_and_pair_list_inputs_are_equivalent(self):
        def check_model(model, rows):
            rows = [([(f"w{n % 9}{feature}", value) for feature, value in x[:4]], y) for n, (x, y) in enumerate(rows)]
            rows = [(list(dict(x).items()), y) for x, y in rows]
            dict_model = copy.copy(model)
            for x, y in rows:
                self.assertEqual(dict_model.scores_one(dict(x)), model.scores_one(x))
                model.learn_one(x, y)
                dict_model.learn_one(dict(x), y)
            self.assertEqual(dict_model.to_dict(), model.to_dict())

        self.check_configurations(check_model, self.OPTION_SETS[:3])

    def test_extreme_values_keep_weights_finite(self):
        rng = random.Random(0)
        magnitudes = [0.0, 5e-324, 1e-160, 1e-100, 1e-50, 1.0, 1e50, 1e100]

        def check_model(model, rows):
            state = model.to_dict()
            Path("unbiased.json").write_text(json.dumps({**state, "settings": {**state["settings"], "bias": 0}}))
            for model in model, self.load("unbiased.json"):  # noqa: B020
                for x, y in rows * 2:
                    model.learn_one(
                        [(feature, rng.choice(magnitudes) * rng.choice((-1, 1))) for feature, _ in x[:3]], y
                    )
                json.dumps(model.to_dict(), allow_nan=False)
                self.assertTrue(all(map(math.isfinite, model.weights(y).values())))

        self.check_configurations(check_model)


# ---- Exception safety ----


class ExceptionSafety(Case):
    def test_arrays_grow_while_memoryview_is_exported(self):
        model = AROW().partial_fit([({"cheap": 1.0}, "spam"), ({"lunch": 1.0}, "ham")])
        views = [memoryview(model.w)]
        for label, x in ("work", {"memo": 1.0}), ("bulk", dict.fromkeys(range(999), 1.0)):
            model.learn_one(x, label)
            views.append(memoryview(model.w))
        self.assertEqual([model.predict_one({token: 9.0}) for token in ("cheap", "lunch")], ["spam", "ham"])

    @slow
    def test_learn_one_survives_interruption_while_adding_class(self):
        for model in AROW(bias=0), PA(bias=0, average=True):
            self.assert_survives_interruptions(model, NEW_CLASS_EXAMPLE, ol.from_dict)

    @slow
    def test_learn_one_survives_interruption_while_adding_features(self):
        self.assert_survives_interruptions(AROW(bias=0), NEW_FEATURES_EXAMPLE, ol.from_dict)

    def test_interrupted_fit_is_atomic(self):
        old_rows, new_rows = generate_examples(6), generate_examples(3, "ab", range(2))
        states = [MistakeCounter().fit(rows).to_dict() for rows in (old_rows, new_rows)]
        for line_count in count():
            model = MistakeCounter().fit(old_rows)
            if not interrupt_at_line(functools.partial(model.fit, new_rows), line_count):
                break
            self.assertIn(model.to_dict(), states)
        self.assertGreater(line_count, 100)


# ---- Concurrency ----


class ThreadSafety(Case):
    @mock.patch.dict(ol.LEARNERS)
    def test_readers_never_observe_partial_update(self):
        readers = [
            lambda m: m.scores_one({"a": 1, "b": 1}),
            ol.Learner.to_dict,
            ol.Learner.weights,
            ol.Learner.count_zeros,
        ]
        futures = []

        class TwoStepLearner(ol.Learner):
            def update(self, x, y):
                ol.add(self.w, y, x[:1])
                futures.extend(pool.submit(read, self) for read in readers)
                wait(futures, timeout=0.2)
                ol.add(self.w, y, x[1:])

        model = TwoStepLearner()
        with ThreadPoolExecutor(len(readers)) as pool:
            model.learn_one({"a": 1.0, "b": 1.0}, 1)
        self.assertEqual([future.result() for future in futures], [read(model) for read in readers])

    def test_concurrent_training_equals_serial_training(self):
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1e-5)
        update_order, done = [], threading.Event()

        with mock.patch.dict(ol.LEARNERS):

            class RecordingAROW(AROW):
                def update(self, x, y):
                    update_order.append(rows[int(abs(x[0][1])) - 1])
                    super().update(x, y)

            rows = [({"n": n + 1, f"w{n}": 1.0, f"c{n // 40}": 1.0}, n // 40) for n in range(400)]
            model = RecordingAROW(average=True)

            def repeat_until_done(action):
                while not done.is_set():
                    action()

            def save_and_load():
                model.save("m.json")
                ol.load("m.json")

            with ThreadPoolExecutor(6) as pool:
                jobs = [save_and_load, lambda: model.predict_one({"c1": 1.0}), model.count_zeros]
                readers = [pool.submit(repeat_until_done, job) for job in jobs]
                try:
                    list(pool.map(model.partial_fit, [rows[n::3] for n in range(3)]))
                finally:
                    done.set()
                for reader in readers:
                    reader.result()
        serial = AROW(average=True).partial_fit(update_order)
        self.assertEqual((model.t, {**model.to_dict(), "learner": "AROW"}), (400, serial.to_dict()))


class ConcurrentAccess(Case):
    """Access to a model during training, from other threads and from on_epoch. The toolkit's tests subclass this."""

    create_model = PA
    load = staticmethod(ol.load)

    def test_readers_see_old_model_during_and_after_failed_fit(self):
        model = self.create_model().fit(generate_examples())
        before = model.to_dict()

        def check_state_and_raise(_):
            with ThreadPoolExecutor() as pool:
                self.assertEqual(pool.submit(model.to_dict).result(60), before)
            raise MemoryError

        self.assertRaises(MemoryError, model.fit, generate_examples(labels="abc"), on_epoch=check_state_and_raise)
        self.assertEqual(model.to_dict(), before)

    def test_last_concurrent_save_determines_file_contents(self):
        model, replace, second_save = self.create_model(), os.replace, []

        def replace_after_delay(*paths):
            if not second_save:
                second_save.append(pool.submit(lambda: model.partial_fit(generate_examples(5)).save("m.json")))
                wait(second_save, timeout=0.3)
            replace(*paths)

        with mock.patch("os.replace", replace_after_delay), ThreadPoolExecutor(1) as pool:
            model.save("m.json")
        self.assertEqual(self.load("m.json").t, 5)

    def test_on_epoch_can_wait_for_another_thread(self):
        rows, accuracies = generate_examples(), []
        for method in "fit", "partial_fit":
            with ThreadPoolExecutor(1) as pool:
                train = getattr(self.create_model(), method)
                train(rows, epochs=2, on_epoch=lambda m: accuracies.append(pool.submit(m.accuracy, rows).result(30)))
        self.assertEqual([accuracy > 0.8 for accuracy in accuracies], [True] * 4)

    @slow
    def test_on_epoch_can_add_class_while_large_indices_are_in_use(self):
        rows = [({3_000_000 + n: 1.0}, n % 2) for n in range(20)]
        for method in "fit", "partial_fit":
            train = getattr(self.create_model(bias=0), method)
            model = train(rows, epochs=3, on_epoch=lambda m: m.learn_one({"new": 1.0}, 2))
            self.assertEqual((model.accuracy([*rows, ({"new": 1.0}, 2)]), model.t), (1, 63))

    def test_nested_fit_cancels_remaining_epochs(self):
        other_rows = generate_examples(labels="abc", features="xyz")
        model = self.create_model().partial_fit(
            generate_examples(), epochs=3, on_epoch=lambda m: m.t == 120 and m.fit(other_rows, epochs=2)
        )
        self.assertEqual(model.to_dict(), self.create_model().fit(other_rows, epochs=2).to_dict())


# ---- Custom learners ----


@mock.patch.dict(ol.LEARNERS)
class CustomLearners(Case):
    def test_rebinding_weights_or_buffer_raises(self):
        for model, name in product((AROW(), AROW().fit(generate_examples())), "ws"):
            self.assertRaisesRegex(AttributeError, f"cannot set {name}: .*in place", setattr, model, name, [0.0])

    def test_mistake_counter_is_exact_and_reset_by_fit(self):
        rows, w, mistakes = generate_examples(400), [0.0] * 12, 0
        for x, y in rows:
            if y * ol.dot(w, x) <= 0:
                ol.add(w, y, x)
                mistakes += 1
        model = MistakeCounter(bias=0)
        for _ in range(2):
            self.assertEqual(model.fit(rows, shuffle=False).mistakes, mistakes)
        model.mistakes = 999
        self.assertEqual(model.fit(rows, shuffle=False).mistakes, mistakes)
        self.assertEqual(MistakeCounter(bias=0).partial_fit(rows).mistakes, mistakes)

    def test_failed_fit_preserves_attributes(self):
        model = MistakeCounter().fit(generate_examples())
        before = model.mistakes
        self.assertRaises(ZeroDivisionError, model.fit, generate_examples(9), on_epoch=lambda _: 1 / 0)
        self.assertEqual(model.mistakes, before)

    def test_fit_resets_attribute_set_only_by_update(self):
        class Skipping(ol.Learner):
            skipped = 0

            def update(self, x, y):
                if not x:
                    self.skipped += 1

        model = Skipping(bias=0)
        model.note = 7
        self.assertEqual([model.fit([(x, 1)]).skipped for x in ({}, {"a": 1})], [1, 0])
        self.assertEqual(model.note, 7)

    def test_hyperparameter_changed_by_update_persists(self):
        class DecayingPA1(PA1):
            def update(self, x, y):
                super().update(x, y)
                self.C *= 0.9

        rows = generate_examples()
        model = DecayingPA1(0.5).fit(rows)
        state = model.to_dict()
        self.assertEqual((state["settings"]["C"], state["attributes"]), (model.C, {}))
        for clone in ol.from_dict(state), copy.copy(model), model:
            self.assertLess(clone.C, 1e-5)
            self.assertEqual(clone.fit(rows).to_dict(), DecayingPA1(state["settings"]["C"]).fit(rows).to_dict())

    def test_assigned_hyperparameter_is_used_and_validated(self):
        model = PA1().fit(generate_examples())
        model.C = 0.01
        self.assertEqual(ol.from_dict(model.to_dict()).C, 0.01)
        self.assertEqual(model.fit(generate_examples()).to_dict(), PA1(0.01).fit(generate_examples()).to_dict())
        model.C = -1
        self.assertRaisesRegex(ValueError, "C must be", model.save, "m.json")

    def test_mutable_state_is_copied_but_rejected_by_save(self):
        class History(Perceptron):
            def __init__(self):
                super().__init__()
                self.seen = []

            def update(self, x, y):
                self.seen.append(y)

        model = History().fit(generate_examples(5)).fit(generate_examples(7))
        clone = copy.copy(model).partial_fit(generate_examples(2))
        self.assertEqual((len(model.seen), len(clone.seen)), (7, 9))
        self.assertRaisesRegex(ValueError, "seen cannot be saved", model.save, "m.json")
        self.assertEqual(os.listdir(), [])

    def test_save_rejects_values_that_do_not_round_trip(self):
        class Adam(Perceptron):
            def __init__(self, betas=None, **options):
                super().__init__(**options)
                self.betas = betas
                self.constants = 1, 2
                self.largest = -math.inf

        for value in (0.9, 0.999), [0.9], {1: 2}, math.inf, math.nan, Decimal(1), math.sqrt:
            self.assertRaisesRegex(
                ValueError, "betas cannot be saved", Adam(value).fit(generate_examples()).save, "m.json"
            )
        self.assertEqual(os.listdir(), [])
        for value in 3, 0.1, True, None, "word":
            model = Adam(value).fit(generate_examples())
            model.largest = value
            model.save("m.json")
            reloaded = ol.load("m.json")
            self.assertEqual(repr((reloaded.betas, reloaded.largest, reloaded.constants)), repr((value, value, (1, 2))))

    def test_function_attribute_is_state_only_if_update_changes_it(self):
        class Switching(Perceptron):
            def __init__(self):
                super().__init__()
                self.loss = lambda margin: -margin

            def update(self, x, y):
                if self.t == 5:
                    self.loss = abs

        self.assertEqual(Switching().fit(generate_examples(5)).to_dict()["attributes"], {})
        model = Switching().fit(generate_examples(9))
        self.assertIs(copy.copy(model).loss, abs)
        self.assertRaisesRegex(ValueError, "loss cannot be saved", model.save, "m.json")

    def test_fit_raises_instead_of_discarding_assigned_attribute(self):
        class Configurable(Perceptron):
            mode, step_size = "constant", 1

        for name, value in ("mode", "adaptive"), ("step_size", 2):
            model = Configurable()
            setattr(model, name, value)
            self.assertRaisesRegex(ValueError, f"{name}={value!r} would be lost", model.fit, generate_examples())

    def test_hyperparameter_changed_by_on_epoch_persists(self):
        def apply_decay(model):
            model.C /= 2

        model = PA1().fit(generate_examples(), epochs=2, on_epoch=apply_decay)
        self.assertEqual((model.C, repr(model)), (0.25, repr(PA1(0.25))))

    def test_hyperparameter_can_be_property(self):
        class PropertyLearner(Perceptron):
            rate = property(lambda self: self._rate, lambda self, value: setattr(self, "_rate", value))

            def __init__(self, rate=1.0):
                super().__init__()
                self.rate = rate

            def update(self, x, y):
                ol.add(self.w, self.rate * y, x)

        model = PropertyLearner()
        for rate in 0.5, 0.25:
            model.rate = rate
            self.assertEqual(ol.from_dict(model.fit([({"a": 1}, 1)]).to_dict()).weights(), {"a": rate})

    def test_bias_and_average_are_read_only(self):
        for model, name in product((PA1(), PA1().fit(generate_examples())), ("bias", "average")):
            before = model.to_dict()
            self.assertRaisesRegex(AttributeError, f"cannot set {name}", setattr, model, name, 1)
            self.assertEqual(model.to_dict(), before)

    def test_invalid_buffer_declarations_raise(self):
        for namespace in {"buffers": {"lag": 1.0}}, {"buffers": {"z": 0.0}, "signed": ["zz"]}:
            self.assertRaisesRegex(
                ValueError, "signed must name|the name lag", type("Invalid", (PA,), namespace), average=True
            )

    def test_subclass_with_slots_raises(self):
        mixin = type("Mixin", (), {"__slots__": ("k",)})
        for bases, namespace in ((PA,), {"__slots__": ("k",)}), ((mixin, PA), {}):
            self.assertRaisesRegex(TypeError, "__slots__", type, "Slotted", bases, namespace)

    def test_annotation_may_be_imported_only_for_type_checking(self):
        class Annotated(Perceptron):
            def __init__(self, scale: Undefined = 2.0, **options):  # noqa: F821
                super().__init__(**options)
                self.scale = scale

        self.assertEqual(ol.from_dict(Annotated(3.0).fit(generate_examples()).to_dict()).scale, 3)

    def test_stateful_callable_is_rejected_by_save(self):
        class CallCounter:
            calls = 0

            def __call__(self):
                self.calls += 1
                return self.calls

        def make_closure():
            calls = []
            return lambda: calls.append(1) or len(calls)

        for factory in CallCounter, make_closure:

            class CallbackLearner(Perceptron):
                def __init__(self, factory=factory):
                    super().__init__()
                    self.callback = factory()

                def update(self, x, y):
                    self.callback()

                defaults = classmethod(lambda cls: {})

            model = CallbackLearner().fit(generate_examples(5)).fit(generate_examples(7))
            self.assertRaisesRegex(ValueError, "callback cannot be saved", model.save, "m.json")
            if factory is CallCounter:
                self.assertEqual(copy.copy(model).callback(), 8)
            self.assertEqual(model.callback(), 8)

    def test_closure_over_self_is_rebound_by_fit_and_copy(self):
        class Bound(MistakeCounter):
            def __init__(self):
                super().__init__()
                self.report = lambda: self.mistakes

        model = Bound().fit(generate_examples())
        clone = copy.copy(model)
        model.partial_fit(generate_examples(seed=1))
        self.assertEqual((model.report(), clone.report()), (model.mistakes, clone.mistakes))
        self.assertGreater(model.mistakes, clone.mistakes)

    def test_update_receives_no_zero_values(self):
        for x in {0: 0, 1: 1}, [(0, 0.0), (1, 1.0)], {"a": 0.0, "b": 1.0}, [(0, 2), (0, -2), ("b", 1)]:
            with mock.patch.object(PA, "update") as update:
                PA(bias=0).fit([(x, 1)]).learn_one(x, 1)
            self.assertEqual([[value for _, value in call.args[0]] for call in update.call_args_list], [[1.0]] * 2)

    def test_averaging_tracks_slice_assignment(self):
        class Decay(ol.Learner):
            def update(self, x, y):
                self.w[:] = array("d", [0.5 * weight for weight in self.w])
                ol.add(self.w, y, x)

        model = Decay(average=True, bias=0).partial_fit([({"a": 1.0}, 1), ({"b": 1.0}, -1)])
        self.assertEqual(model.weights(), {"a": 0.75, "b": -0.5})

    def test_saved_attributes_cannot_overwrite_reserved_names(self):
        for attributes in {"w": 1}, {"s": 1}, {"_lock": 1}, {"average": True}, {"k": [1]}, [1]:
            self.assertRaisesRegex(ValueError, "corrupt", ol.from_dict, {**AROW().to_dict(), "attributes": attributes})

    def test_averaging_tracks_in_place_weight_decay(self):
        class Decay(ol.Learner):
            def update(self, x, y):
                for i in range(len(self.w)):
                    self.w[i] *= 0.5
                ol.add(self.w, y, x)

        model = Decay(average=True, bias=0).partial_fit([({"a": 1.0}, 1), ({"b": 1.0}, -1)])
        self.assertEqual(model.weights(), {"a": 0.75, "b": -0.5})

    def test_decorated_constructor_keeps_hyperparameters_or_raises(self):
        def initialize_learner(self, step_size=0.5, **options):
            Perceptron.__init__(self, **options)
            self.step_size = step_size
            self.double = 2 * step_size

        def call_initializer(self, *args, **options):
            initialize_learner(self, *args, **options)

        opaque = type("Opaque", (Perceptron,), {"__init__": call_initializer})(3)
        self.assertRaisesRegex(ValueError, "step_size=3 would be lost", opaque.fit, generate_examples())
        self.assertEqual(ol.from_dict(opaque.to_dict()).step_size, 3)
        model = type("Wrapped", (Perceptron,), {"__init__": functools.wraps(initialize_learner)(call_initializer)})(
            3, margin=2
        )
        reloaded = ol.from_dict(model.fit(generate_examples()).to_dict())
        self.assertEqual((reloaded.step_size, reloaded.double, reloaded.margin, os.listdir()), (3, 6, 2, []))

    def test_subclass_without_update_is_not_registered(self):
        class Helper(ol.Learner):
            pass

        self.assertNotIn("helper", self.get_output(TRAIN, TEST, "--compare"))
        self.assertRaisesRegex(NotImplementedError, "Helper must define a method update", Helper().learn_one, {}, 1)

    def test_subclass_can_hard_code_base_hyperparameters(self):
        class Doubled(Perceptron):
            def __init__(self, half=1, **options):
                super().__init__(margin=2 * half, average=True, **options)
                self.half = half

        state = Doubled(3, bias=2).fit(generate_examples()).to_dict()
        self.assertEqual((ol.from_dict(state).to_dict(), state["settings"]["margin"]), (state, 6))

    def test_pickle_keeps_class_when_name_is_shadowed(self):
        model = Perceptron().fit(generate_examples())
        type("Perceptron", (PA,), {})
        self.assertIs(type(pickle.loads(pickle.dumps(model))), Perceptron)


# ---- Default behaviour ----


class Defaults(Case):
    def test_arow_learns_binary_bag_of_words(self):
        rng = random.Random(0)
        for class_count in 2, 4:
            labels = rng.choices(range(class_count), k=2500)
            documents = [[*rng.sample(range(200), 20), *(f"{y}.{k}" for k in rng.sample(range(30), 3))] for y in labels]
            rows = [(dict.fromkeys(map(str, x), 1.0), y) for x, y in zip(documents, labels)]
            self.assertGreater(AROW().fit(rows[:2000]).accuracy(rows[2000:]), 0.97)

    def test_late_third_class_preserves_averaged_accuracy(self):
        rows = generate_examples(600, "ab")
        for learner, first_label in product(BUILT_IN, "ab"):
            model = learner(average=True).partial_fit([([], first_label), *rows[:400]])
            before = model.accuracy(rows[400:])
            model.learn_one(rows[0][0], "c")
            self.assertGreater(model.accuracy(rows[400:]), before - 0.02, model)

    def test_third_class_splits_signed_buffers_and_copies_unsigned(self):
        model = FTRL(bias=0).partial_fit([({"a": 1.0}, 0), ({"b": 1.0}, 1)])
        binary = model.to_dict()["buffers"]
        multiclass = model.partial_fit([({}, 2)]).to_dict()["buffers"]
        for name, factors in {"w": (0.5, -0.5), "z": (0.5, -0.5), "n": (1, 1)}.items():
            expected = [[factor * number for number in binary[name][0][:2]] for factor in factors]
            self.assertEqual([column[:2] for column in multiclass[name][:2]], expected)

    def test_categorical_or_missing_value_error_suggests_one_hot_encoding(self):
        model = PA().fit(generate_examples())
        for value in "Rome", None, math.nan:
            pattern = f"{{'town={value}': 1}}.*online_toolkit.Classifier"
            self.assertRaisesRegex(ValueError, pattern, model.learn_one, {"town": value}, 1)
            self.assertRaisesRegex(ValueError, pattern, model.predict_one, {"town": value})
        self.assertRaisesRegex(ValueError, "omit the pair", parse_libsvm, "1 1:nan")

    def test_ftrl_predicts_binary_probabilities(self):
        model = FTRL().fit(generate_examples(labels=("ham", "spam")))
        spam = 1 / (1 + math.exp(-model.scores_one({1: 0.5})["spam"]))
        self.assert_close(model.predict_proba_one({1: 0.5}), {"spam": spam, "ham": 1 - spam})
        self.assertEqual(FTRL().predict_proba_one({}), {})
        self.assertRaisesRegex(
            ValueError, "Classifier", FTRL().fit(generate_examples(labels="abc")).predict_proba_one, {}
        )

    def test_ftrl_with_one_label_predicts_its_sigmoid(self):
        for label, complement in (0, 1), (-1, 1), (False, True), (1, None), ("a", None):
            model = FTRL().partial_fit([({"x": 1.0}, label)] * 3)
            p = 1 / (1 + math.exp(-model.scores_one({"x": 1.0})[label]))
            actual = model.predict_proba_one({"x": 1.0})
            expected = {label: p, complement: 1 - p} if complement else {label: p}
            self.assert_close(actual, expected)
            self.assertEqual((repr(list(actual)), 0.5 < p < 0.9), (repr(list(expected)), True))

    def test_assigning_ftrl_hyperparameter_does_not_rescale_weights(self):
        rows = generate_examples(900)
        for name, value in ("rate", 0.001), ("l2", 1e4):
            model = FTRL(l1=0.1).partial_fit(rows[:850])
            before = model.weights()
            setattr(model, name, value)
            after = model.partial_fit(rows[850:]).weights()
            self.assertLess(max(abs(after[feature] - weight) for feature, weight in before.items()), 0.01)
            self.assertNotEqual(after, before)

    @mock.patch.dict(ol.LEARNERS)
    def test_third_class_copies_unsigned_buffer_named_lag(self):
        model = type("Lagging", (PA,), {"buffers": {"lag": 1.0}})().partial_fit([({}, y) for y in "abc"])
        self.assertEqual(set(model.lag), {1.0})

    def test_late_class_starts_at_nearest_unsigned_buffer_value(self):
        for labels, (learner, name, nearest) in product(("ab", "abcd"), [(AROW, "s", max), (FTRL, "n", min)]):
            for is_late in False, True:
                model = learner().partial_fit(generate_examples(20 * len(labels) - (not is_late), labels, range(3)))
                with mock.patch.object(learner, "update"):
                    model.learn_one({}, "new")
                *others, new = ([column[i] for i in (0, 1, 2, -1)] for column in model._weight_store.columns[name])
                expected = list(map(nearest, zip(*others))) if is_late else [learner.buffers[name]] * 4
                self.assertEqual(new, expected)
                self.assertEqual(model.weights("new"), {})

    def test_one_mistyped_label_keeps_accuracy(self):
        rows = [([(i, 30 + 10 * value) for i, value in x], y) for x, y in generate_examples(3000, "abc")]
        for learner in FTRL, AROW:
            model = learner().fit(rows[:2500])
            before = model.accuracy(rows[2500:])
            model.learn_one(rows[0][0], "typo")
            self.assertGreater(model.accuracy(rows[2500:]), before - 0.05, model)

    def test_unsupported_x_error_suggests_conversion(self):
        lists = ["the", "cat"], ["of", "to"], [("cat", 1.0), "of"], [0.5, 2.0]
        for x in *lists, (1, 2), {"the", "cat"}, "the cat", array("d", [1.0]):
            self.assertRaisesRegex(ValueError, r"Counter\(words\).*dict\(enumerate\(row\)\)", PA().learn_one, x, 1)


# ---- Library API ----


class Library(Case):
    def test_exception_in_on_epoch_leaves_compaction_enabled(self):
        model = PA()
        rows = [({3_000_000 + y: 1.0}, y) for y in range(2)]
        self.assertRaises(ZeroDivisionError, model.partial_fit, rows, on_epoch=lambda _: 1 / 0)
        model.learn_one({1: 1.0}, 2)
        self.assertLess(len(model.w), 1000)

    def test_row_slices_score_as_dot_products_do(self):
        weighted = generate_examples(300, range(18), [0, 1, 2, 7, "a", "b"]) + [([], 3)]
        indicators = [([(feature, 1) for feature, value in x if value > 0], y) for x, y in weighted]
        for rows, bias in product((weighted, indicators), (0, 1)):
            sliced = PA1(bias=bias, average=True).partial_fit(rows)
            with mock.patch.object(ol, "_MIN_SLICED_COLUMNS", 99):
                looped = copy.copy(sliced)
                expected = [looped.scores_one(x) for x, _ in rows]
            for (x, _), scores in zip(rows, expected):
                self.assert_close(sliced.scores_one(x), scores)
        with mock.patch.object(ol, "_MIN_SLICED_COLUMNS", 99):
            looped = PA1().fit(weighted)
        self.assert_close(PA1().fit(weighted).weights(3), looped.weights(3))

    def test_every_public_definition_is_in_all(self):
        defined = {name for name, value in vars(ol).items() if getattr(value, "__module__", "") == ol.__name__}
        self.assertEqual({name for name in defined if not name.startswith("_")} - set(ol.__all__), set())

    def test_counter_uses_prediction_fast_path(self):
        model = PA().fit([({"a": 1.0}, 1), ({"b": 1.0}, -1)])
        with mock.patch.object(ol, "validate_features", side_effect=AssertionError):
            self.assertEqual(model.scores_one(Counter("aab")), model.scores_one({"a": 2, "b": 1}))

    @needs_package("numpy")
    def test_numpy_integer_train_size_is_a_count(self):
        import numpy as np

        sizes = [len(ol.train_test_split(range(10), size)[0]) for size in (np.int64(1), np.float64(0.5))]
        self.assertEqual(sizes, [1, 5])

    @mock.patch.dict(ol.LEARNERS)
    def test_doctests_pass(self):
        results = doctest.testmod(ol)
        self.assertEqual((results.failed, results.attempted > 15), (0, True))

    def test_public_api_documents_every_parameter(self):
        methods = [getattr(ol.Learner, name) for name in vars(ol.Learner) if re.match("(?!_|buffers|signed)", name)]
        exported = [getattr(ol, name) for name in ol.__all__]
        for member in methods + [member for member in exported if getattr(member, "__module__", "") == ol.__name__]:
            self.assertTrue(member.__doc__, member)
        for member in ol.Learner.fit, ol.read_libsvm, ol.train_test_split, *BUILT_IN:
            for parameter in inspect.signature(member).parameters.keys() - {"self"}:
                self.assertIn(parameter, member.__doc__)

    def test_labels_keep_their_type_and_value(self):
        for labels in (0, 1), (2, 4), (False, True), ("ham", "spam"), (1, "1"), (10**30, 10**30 + 1, -5):
            for order in labels, labels[::-1]:
                model = AROW().partial_fit([({n: 1.0}, y) for n, y in enumerate(order)] * 3)
                for predictor in model, ol.from_dict(json.loads(json.dumps(model.to_dict()))):
                    self.assertEqual(
                        [repr(predictor.predict_one({n: 1})) for n in range(len(order))], [*map(repr, order)]
                    )

    def test_ties_predict_smaller_label_and_weights_default_to_larger(self):
        for order in "ab", "ba":
            model = Perceptron(bias=0).partial_fit([({y: 2.0}, y) for y in order])
            self.assertEqual((model.predict_one({}), model.weights()), ("a", {"a": -2, "b": 2}))
            self.assertEqual(model.scores_one({"b": 1}), {"a": -2, "b": 2})
        model.learn_one({"c": 1.0}, "c")
        self.assertEqual([model.predict_one({y: 1}) for y in "abc?"], list("abca"))
        self.assertRaisesRegex(ValueError, "must be one of the model's labels", model.weights)
        self.assertRaisesRegex(ValueError, "must be one of the model's labels", model.intercept, "d")

    def test_weights_default_to_raw_w_with_single_label(self):
        for negative, positive in (-1, 1), (0, 1), (False, True):
            model = Perceptron().partial_fit([({0: 1, 1: 2}, negative)])
            self.assertEqual((model.weights(), model.intercept()), ({0: -1, 1: -2}, -1))
            self.assertEqual((model.weights(negative), model.intercept(negative)), ({0: 1, 1: 2}, 1))
            model.learn_one({2: 1}, positive)
            self.assertEqual((model.weights(), model.intercept()), ({0: -1, 1: -2, 2: 1}, 0))

    def test_untrained_model_predicts_none(self):
        model = AROW(average=True)
        self.assertEqual((model.predict_one({"a": 1}), model.scores_one({})), (None, {}))
        self.assertRaisesRegex(ValueError, "no examples", model.accuracy, [])

    def test_equivalent_inputs_give_same_weights(self):
        inputs = [{1: 3, "a": 1}, [("a", True), (1.0, 1), (True, 2.0)], iter([[1, 3.0], ["a", 1.0]])]
        inputs += [{"a": Decimal(1), 1.0: 3}]
        for x in inputs:
            self.assertEqual(PA(bias=0).fit([(x, 1.0)]).weights(1), {1: 3 * 0.1, "a": 0.1})

    def test_feature_value_pairs_can_be_lists(self):
        rows = [([(1, 1.0), (2**40, 1.0)], 1), ([(3, 1.0)], 0)]
        model, x = AROW().fit(json.loads(json.dumps(rows))), [[1, 1.0], [9, 1.0]]
        self.assertEqual(model.scores_one(x), AROW().fit(rows).scores_one({1: 1.0}))

    def test_nan_weights_raise_on_prediction(self):
        model = PA().fit(generate_examples())
        model.w[-1] = math.nan
        self.assertRaisesRegex(ValueError, "diverged", model.predict_one, {})

    @needs_package("numpy")
    def test_numpy_scalars_equal_python_scalars(self):
        import numpy as np

        rows = [([(np.int64(1), np.float32(0.5)), (np.str_("a"), np.float64(2))], np.bool_(True)), ({}, np.int8(0))]
        python_rows = [([(1, 0.5), ("a", 2.0)], True), ({}, 0)]
        model = AROW().fit(rows, epochs=np.int64(2), seed=np.int64(1))
        self.assertEqual(repr(model.to_dict()), repr(AROW().fit(python_rows, epochs=2, seed=1).to_dict()))
        self.assertEqual(repr(model.scores_one({"a": np.float32(0.5)})), repr(model.scores_one({"a": 0.5})))
        self.assertEqual(ol.train_test_split(range(9), seed=np.int64(1)), ol.train_test_split(range(9), seed=1))
        self.assertRaisesRegex(ValueError, r"dict\(enumerate\(row\)\)", model.predict_one, np.ones(3))

    def test_fit_is_deterministic_and_has_no_side_effects(self):
        rows, random_state = generate_examples(), random.getstate()
        first, same_seed, other_seed = (PA().fit(rows, epochs=2, seed=seed).weights() for seed in (1, 1, 2))
        self.assertEqual(first, same_seed)
        self.assertNotEqual(first, other_seed)
        self.assertEqual((rows, random.getstate(), gc.isenabled()), (generate_examples(), random_state, True))

    def test_only_the_cli_disables_garbage_collection(self):
        gc_states = []
        PA().fit((gc_states.append(gc.isenabled()) or row for row in generate_examples()), on_epoch=lambda _: None)
        self.assertEqual(set(gc_states), {True})
        with mock.patch.object(PA, "update", lambda *_: gc_states.append(gc.isenabled())):
            self.get_output(TRAIN, TEST, "-a", "pa", "--stream")
        self.assertEqual((gc_states[-1], gc.isenabled()), (False, True))

    def test_fit_reshuffles_every_epoch(self):
        with mock.patch.object(PA, "update") as update:
            PA(bias=0).fit([({n: 1.0}, 1) for n in range(200)], epochs=2)
        order = [call.args[0][0][0] for call in update.call_args_list]
        self.assertEqual([sorted(order[:200]), sorted(order[200:])], [list(range(200))] * 2)
        self.assertNotEqual(order[:200], order[200:])

    def test_partial_fit_consumes_rows_lazily(self):
        model, step_counts = PA(), []
        model.partial_fit(step_counts.append(model.t) or row for row in generate_examples(5))
        self.assertEqual(
            (step_counts, model.partial_fit(generate_examples(5), epochs=2, shuffle=True).t), ([0, 1, 2, 3, 4], 15)
        )

    def test_multiclass_weights_survive_reallocation(self):
        model = PA(bias=0).partial_fit([({y: 1.0, n: 1.0}, y) for n, y in enumerate("abc")])
        before = [model.weights(y) for y in "abc"]
        model.learn_one({500: 0.0, **dict.fromkeys(map(str, range(200)), 0.0)}, "a")
        self.assertEqual([model.weights(y) for y in "abc"], before)

    def test_large_feature_ids_allocate_little_memory(self):
        model = AROW().fit([({200_000_000: 1.0, 2**63: 1.0}, 1), ({"cheap": 2.0}, -1)])
        self.assertEqual(set(model.weights()), {200_000_000, 2**63, "cheap"})
        self.assertLess(len(model.w), 100)
        model = PA().partial_fit([({2_000_000 - y: 1.0}, y) for y in range(50)])
        self.assertEqual(model.predict_one({2_000_000 - 49: 1.0}), 49)
        self.assertLess(len(model.w), 20_000)

    def test_fit_allocates_buffers_once(self):
        rows = [({f"{y} {n}": 1.0 for n in range(20)}, y) for y in range(100)]
        for model in AROW(), PA(average=True):
            self.assertLess(measure_peak_memory(model.fit, rows), 1.3 * 2 * 8 * len(model.w))

    def test_exceeding_limit_raises_and_leaves_model_unchanged(self):
        model = PA().fit(generate_examples(labels="abc"))
        before = model.to_dict()
        self.assertRaisesRegex(ValueError, "2,000 classes", model.fit, [([], y) for y in range(2001)])
        with mock.patch.object(ol, "_MAX_CLASSES", 5):  # in a stream, the fifth class reserves capacity for a sixth
            self.assertRaisesRegex(ValueError, "classes", PA().partial_fit, [([], y) for y in range(6)])
        with mock.patch.object(ol, "_MAX_CLASSES", 3):
            self.assertRaisesRegex(ValueError, "classes", model.learn_one, {"new": 1.0}, "d")
        for label in "a", "d":
            with mock.patch.object(ol, "_MAX_ARRAY_BYTES", 1000):
                self.assertRaisesRegex(ValueError, "4 GiB", model.learn_one, {"new": 1.0, 500: 1.0}, label)
        self.assertEqual(model.to_dict(), before)

    def test_hyperparameters_are_validated_and_shown_in_repr(self):
        self.assertEqual(repr(Perceptron(0.6)), "Perceptron(margin=0.6, bias=1.0, average=False)")
        for learner, value in (PA1, 0), (PA2, -1), (AROW, 0), (Perceptron, math.nan), (FTRL, math.inf), (Pegasos, "1"):
            self.assertRaisesRegex(ValueError, "must be", learner, value)

    def test_train_test_split_accepts_fraction_or_count(self):
        train, test = ol.train_test_split(iter(range(100)))
        self.assertEqual((len(train), sorted(train + test)), (75, list(range(100))))
        self.assertNotIn(train, [sorted(train), ol.train_test_split(range(100), seed=1)[0]])
        self.assertEqual([len(ol.train_test_split(range(100), size)[0]) for size in (0.29, 1, 40.0)], [29, 1, 40])
        for size in 0, 0.001, 1.0, 100, 1.5, -1, math.nan:
            self.assertRaises(ValueError, ol.train_test_split, range(100), size)

    def test_on_epoch_receives_model_after_each_epoch(self):
        snapshots = []
        PA().fit(generate_examples(9), epochs=2, on_epoch=lambda model: snapshots.append((model.t, model.labels)))
        self.assertEqual(snapshots, [(9, [-1, 1]), (18, [-1, 1])])


# ---- libsvm reader ----

CANONICAL_ROWS = [([(1, 1.0), (3, 0.5)], 1), ([(2, 0.5)], -1)]
VALID_FILES = {  # {file contents: expected rows}
    "1 1:1 3:0.5\n-1 2:0.5\n": CANONICAL_ROWS,
    "\n \t1\t1:1  \t3:0.5 \n\n\n-1\u00a02:0.5": CANONICAL_ROWS,
    "1 1:1 3:0.5\r\n-1 2:0.5\r\n\x1a": CANONICAL_ROWS,
    "# note\r1 1:1 3:0.5\r-1 2:0.5\r": CANONICAL_ROWS,
    "\ufeff1 1:1 3:0.5\n\ufeff-1 2:0.5\n": CANONICAL_ROWS,
    "# né, 1:2\n1 1:1 3:0.5 # doc 7\n-1 2:0.5#x": CANONICAL_ROWS,
    "1 qid:7 1:1 3:0.5\n-1 qid:-1 2:0.5": CANONICAL_ROWS,
    "1 1: 1 3:\t .5\n-1 qid: 3 2: 0.5": CANONICAL_ROWS,
    "+1 01:1. 3:.5\n-1.0 +2:5E-01": CANONICAL_ROWS,
    "1e0 1:+.25 3:0.5 1:.75\n-10e-1 2e+00:0.5": [([(1, 0.25), (3, 0.5), (1, 0.75)], 1), CANONICAL_ROWS[1]],
    "C# linq:1 #x\nF1#2 c#:1 a#b:2#x\n-1#x": [([("linq", 1.0)], "C#"), ([("c#", 1.0), ("a#b", 2.0)], "F1#2"), ([], -1)],
    "1 cost:5 size:1\n0 sid:2": [([("cost", 5.0), ("size", 1.0)], 1), ([("sid", 2.0)], 0)],
    "1 0:1 5:0\n-1\n1 1:1e-160": [([(0, 1.0), (5, 0.0)], 1), ([], -1), ([(1, 1e-160)], 1)],
    "spam 9223372036854775808:1 cheap:2\n<=50K nan:1 né:2 aqid:1 $:3": [
        ([(2**63, 1.0), ("cheap", 2.0)], "spam"),
        ([("nan", 1.0), ("né", 2.0), ("aqid", 1.0), ("$", 3.0)], "<=50K"),
    ],
    "9007199254740993 1:1\n-9007199254740993.0 1:1e100": [([(1, 1.0)], 2**53 + 1), ([(1, 1e100)], -(2**53) - 1)],
    "pos rated:1 4.5:1 2019,:1 404:1\nneg -1: 2 $:1": [
        ([("rated", 1.0), ("4.5", 1.0), ("2019,", 1.0), (404, 1.0)], "pos"),
        ([("-1", 2.0), ("$", 1.0)], "neg"),
    ],
    "0\n1 1:1": [([], 0), ([(1, 1.0)], 1)],
    "1001#1 cheap:1\n2024-05-01#1 a:1#b:2": [([("cheap", 1.0)], "1001#1"), ([("a", 1.0)], "2024-05-01#1")],
    "0 1:1\n2 \n1 2:1\n2 \nempty": [([(1, 1.0)], 0), ([], 2), ([(2, 1.0)], 1), ([], 2), ([], "empty")],
    "4\n2 1:1\n4 2:1": [([], 4), ([(1, 1.0)], 2), ([(2, 1.0)], 4)],
}
INVALID_LINES = {  # {line: expected phrases of the error message}
    "1 1:0,5 2:1,25": ["'1:0,5'", "decimal point"],
    **dict.fromkeys(
        ["name,age", "1,0.5,0.2", "1;0,5", "1 0.5 0.2", "1, 0.5, 0.2", "1\t0.5", "1|0.5|0.2"],
        ["expected `label index:value", "examples/classify_csv.py"],
    ),
    **dict.fromkeys(["1,3 1:1", "a,b 1:1", "1, 3 1:1"], ["multi-label"]),
    **dict.fromkeys(["1:1 2:1", " 2:3.5", "qid:1 1:1"], ["label is missing"]),
    **dict.fromkeys(["0.37 1:1", "-1.5", "1e-3 1:1"], ["labels must be classes"]),
    **dict.fromkeys(["My data set", "Source: a survey"], ["start the line with #"]),
    **{f"1 {pair} 9:1": [repr(pair)] for pair in ["2:", ":3", "1:0.52:0.3", "-1:2", "1.5:2", "1:1_0", "1:a", ",2:1"]},
    "1 1: 2:5": ["'1:'", "malformed pair"],
    "1:2.5 1:1": ["label:weight"],
    **dict.fromkeys(["? 1:1", "?"], ["no labels"]),
    **dict.fromkeys(["1 cost:5 1:1", "1 sid:3 1:1", "1 qid:1 sid:3 cost:0.5 2:1"], ["SVMlight"]),
    **{f"1 1:{value}": [f"'1:{value}'", "finite"] for value in ["nan", "-inf", "Infinity", "1e999", "1.1e100"]},
    **{f"{label} 1:1": [label, "classes"] for label in ["nan", "NaN", "-inf", "1e999"]},
    **dict.fromkeys(["−1 1:1", '"1" 1:1', "--1 1:1"], ["ASCII sign"]),
}


class LibsvmReader(Case):
    def test_valid_files_parse_like_canonical_files(self):
        for text, rows in VALID_FILES.items():
            with self.subTest(text=text):
                self.assertEqual(repr(list(ol.read_libsvm(self.write_file(text)))), repr(rows))
                canonical_path = self.write_file(format_libsvm(rows), "canonical.txt")
                results = [self.run_main(path, path, "--predictions", "-") for path in ("data.txt", canonical_path)]
                self.assertEqual(results, [(0, *results[1][1:])] * 2)

    def test_errors_report_file_line_and_cause(self):
        for line, phrases in INVALID_LINES.items():
            for prefix in "", "1 1:1\n\n# note\n":
                with self.subTest(line=line, before=prefix):
                    location = f"{self.write_file(prefix + line)}, line {prefix.count('\n') + 1}: "
                    self.assertRaisesRegex(ValueError, location, list, ol.read_libsvm("data.txt"))
                    self.assert_rejected(["data.txt", TEST], location, *phrases)

    def test_header_is_skipped_with_warning(self):
        for header in "1355191", "news", "# note\n\n3 # features":
            with self.assertWarnsRegex(UserWarning, "header"):
                self.assertEqual(parse_libsvm(header + "\n" + format_libsvm(CANONICAL_ROWS)), CANONICAL_ROWS)
            self.assertIn(
                "as a header",
                self.run_main(self.write_file(header + "\n" + format_libsvm(CANONICAL_ROWS)), "data.txt")[2],
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.assertEqual([parse_libsvm("7\n" + "1\n" * n + "7 1:1\n")[0][1] for n in (999, 1000)], [7, 1])

    def test_second_header_raises_instead_of_becoming_class(self):
        for first, second, repeat_count in product(("9\n", "12\n"), ("9\n", "news\n"), (1, 600)):
            rows = format_libsvm(CANONICAL_ROWS) * repeat_count
            line_number = (first + rows).count("\n") + 1
            with warnings.catch_warnings(), self.assertRaisesRegex(ValueError, f"line {line_number}: .* is ambiguous"):
                warnings.simplefilter("ignore")
                parse_libsvm(first + rows + second + rows)

    def test_known_label_without_features_is_row_after_header(self):
        with self.assertWarnsRegex(UserWarning, "header"):
            self.assertEqual(parse_libsvm("9\n2 1:1\n2\n-1\n"), [([(1, 1.0)], 2), ([], 2), ([], -1)])

    @needs_package("sklearn")
    def test_reads_scikit_learn_class_with_only_empty_rows(self):
        from sklearn.datasets import dump_svmlight_file

        dump_svmlight_file([[1, 0], [0, 0], [0, 2], [0, 0]], [3, 4, 5, 4], "data.txt")
        self.assertEqual(list(ol.read_libsvm("data.txt")), [([(0, 1.0)], 3), ([], 4), ([(1, 2.0)], 5), ([], 4)])

    def test_duplicate_and_unsorted_features_are_canonicalized(self):
        self.assertEqual(*(PA().fit(parse_libsvm(text)).to_dict() for text in ("1 3:1 1:1 1:2", "1 1:3 3:1")))
        self.assertRaisesRegex(ValueError, "1e100", PA().fit, parse_libsvm("1 1:1e100 1:1e100"))

    def test_unlabelled_rows_accept_ids_and_placeholders(self):
        rows = parse_libsvm("1:1 2:1\n12e4567 1:1\n9\n? 3:1\n?\n1001#1 4:1", labelled=False)
        self.assertEqual([y for _, y in rows], [None, "12e4567", 9, None, None, "1001#1"])
        self.assertEqual([x for x, _ in rows], [[(1, 1.0), (2, 1.0)], [(1, 1.0)], [], [(3, 1.0)], [], [(4, 1.0)]])

    def test_unlabelled_file_can_have_header(self):
        for body in "1:1\n2:1\n", "? 1:1\n", format_libsvm(CANONICAL_ROWS), "a 1:1\nb 1:1\n" * 3:
            with self.assertWarnsRegex(UserWarning, "header"):
                self.assertEqual(parse_libsvm("7\n" + body, labelled=False), parse_libsvm(body, labelled=False))

    def test_single_token_above_row_ids_is_ambiguous(self):
        for text in "tickets\nT1 cheap:1\nT2 lunch:1\n", "7\n8 1:1\n9\n", "T0\nT1 1:1\nT1 1:1\nT2 1:1\n":
            self.assertRaisesRegex(ValueError, r"line 1: .*header.*#.*row.*\?", parse_libsvm, text, labelled=False)

    def test_blank_line_among_unlabelled_rows_is_ambiguous(self):
        self.assertRaisesRegex(ValueError, "line 3: .*blank line", parse_libsvm, "1:1\n \n2:1\n", labelled=False)
        self.assertEqual(len(parse_libsvm("1:1\n# note\n2:1\n\n? 3:1\n\n", labelled=False)), 3)

    def test_binary_file_object_is_decoded_and_left_open(self):
        file = io.BytesIO("né 1:1\r0 2:1\n".encode("latin-1"))
        self.assertEqual([y for _, y in ol.read_libsvm(file, encoding="latin-1")], ["né", 0])
        gc.collect()
        self.assertFalse(file.closed)

    def test_reads_partially_consumed_stdin(self):
        for stream in "stdin", "stdin.buffer":
            program = f"import sys, online_linear as o; sys.{stream}.readline(); print(len(list(o.read_libsvm('-'))))"
            self.assertEqual(
                run_python("-c", program, input=b"title\n" + b"1 1:0.5 2:1\n" * 2000, cwd=ROOT).stdout.strip(), b"2000"
            )

    def test_compressed_files_are_read_or_reported_corrupt(self):
        text = format_libsvm(generate_examples()).encode()
        for suffix, module in ("gz", gzip), ("BZ2", bz2), ("xz", lzma), ("zst", zstd):
            compressed = module.compress(text)
            self.assertEqual(
                list(ol.read_libsvm(Path(self.write_file(compressed, f"d.{suffix}")))), generate_examples()
            )
            for corrupt in compressed[: len(compressed) // 2], text:
                self.assert_rejected([self.write_file(corrupt, f"d.{suffix}")], f"d.{suffix}", "corrupt")

    def test_non_utf8_file_requires_encoding(self):
        text = "迷惑 1:1\n普通 2:1\n"
        for encoding in "utf-16", "utf-16-le", "shift-jis":
            self.assert_rejected([self.write_file(text.encode(encoding))], "data.txt, line 1", "--encoding")
            self.assertEqual(list(ol.read_libsvm("data.txt", encoding=encoding)), parse_libsvm(text))
            self.assertIn("2/2", self.get_output("data.txt", "data.txt", "--encoding", encoding))
        self.assert_rejected([self.write_file(b"1 1:1\n" * 5000 + b"1 caf\xe9:1\n")], "line 5001", "--encoding")
        self.assert_rejected([self.write_file(bytes(range(256)))], "--encoding")
        self.assert_rejected([TRAIN, "--encoding", "utf-16"], "--encoding")
        self.assert_rejected([TRAIN, "--encoding", "nonsense"], "unknown encoding")

    def test_reader_is_lazy_and_leaves_file_open(self):
        file = io.StringIO("1 1:1\nbad line\n")
        self.assertEqual((next(ol.read_libsvm(file)), file.readline()), (([(1, 1.0)], 1), "bad line\n"))

    def test_random_number_formats_round_trip(self):
        rng = random.Random(0)
        rows, text = [], ""
        for _ in range(2000):  # enough distinct tokens to fill the token cache, so later lines take the fast path
            values = [rng.randint(-999, 999) / 8 for _ in range(rng.choice((1, 9)))]
            x = [(i, rng.choice(values)) for i in rng.sample(range(50), rng.choice((0, 1, 5, 30)))]
            y = rng.randint(0, 1)
            number_format, delimiter = (
                rng.choice(["{}", "{:+.3f}", "{:.9E}", "{:g}"]),
                rng.choice([" ", " ", "\t", "  "]),
            )
            pairs = [f"{i:0{rng.randint(1, 3)}}:{number_format.format(value)}" for i, value in x]
            text += delimiter.join([number_format.format(y), *pairs]) + rng.choice(["\n", " \r\n", " #1:2\n", "\n\n"])
            rows.append((x, y))
        self.assertEqual(parse_libsvm(text), rows)

    @slow
    def test_fast_path_matches_general_parser(self):
        """The reader switches to its fast path once the token cache is full."""

        def try_parse(text):
            try:
                return repr(parse_libsvm(text)[-1])
            except ValueError as error:
                return str(error).partition(": ")[2]

        rng, rejected_count = random.Random(0), 0
        cache_filler = format_libsvm([([(n, 0.5) for n in range(4200)], 1)])
        valid_lines = []
        for _ in range(3000):
            line = list(rng.choice([" ".join(f"{n}:0.5" for n in range(22)), "1:1 12:-2e3 30:.5", "7:1e100"]))
            for _ in range(rng.randint(1, 3)):
                offset = rng.randrange(len(line))
                line[offset : offset + rng.randint(0, 1)] = rng.choice([*"019:.,-+eE_ \tn٣", "", "  "]) or " "
            text = "1 " + "".join(line) + "\n"
            expected = try_parse(text)
            if expected.startswith("(["):
                valid_lines.append(text)
            elif (rejected_count := rejected_count + 1) <= 150:
                self.assertEqual(try_parse(cache_filler + text), expected, text)
        for text in "1 -1:1", "1 1:1 -2:1", "1 1: 2:", "1 :1 2:3", "1 1:1e101", "1 1e1:2":
            self.assertEqual(try_parse(cache_filler + text), try_parse(text))
        self.assertEqual(
            parse_libsvm(cache_filler + "".join(valid_lines))[1:], [parse_libsvm(text)[0] for text in valid_lines]
        )
        self.assertGreater(min(len(valid_lines), rejected_count), 300)

    @needs_linux
    @slow
    def test_limits_are_enforced_within_one_gibibyte(self):
        many_classes = "".join(f"{y} 1:1\n" for y in range(2000)) * 2
        many_features = "0 " + " ".join(f"w{n}:1" for n in range(300_000)) + "\n" + many_classes
        cases = {"64 MiB": "1 " + "1:1 " * 2**24, "2,000": many_classes + "2000 1:1", "4 GiB": many_features}
        set_memory_limit = (
            "import resource, sys, online_linear; resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)); "
        )
        for limit, text in cases.items():
            path = os.path.abspath(self.write_file(text))
            result = run_python(
                "-c", set_memory_limit + "sys.exit(online_linear.main())", path, TEST, cwd=ROOT, text=True
            )
            self.assertRegex(result.stderr.splitlines()[-1], f"^error: .*limit of {limit}")


# ---- Saved models ----

VERSION_1 = """{"version":1,"learner":"AROW","settings":{"r":1.0,"bias":1.0,"average":true,"scale":false},"t":2,
"labels":["spam",1],"features":[1,"1"],"buffers":{"w":[[0.25,-0.5,0.125]],"s":[[0.5,0.5,0.25]],
"lag":[[0.0,-0.5,-0.25]]},"peaks":[]}"""

VERSION_2 = """{"version":2,"learner":"PA","settings":{"bias":1.0,"average":false,"scale":false,"bins":0,"pairs":false},
"t":5,"labels":["a","b","c"],"features":[1,2,"a","b"],"buffers":{"w":[[0.25,[3],1.5],[[2],0.5,-1.0,[1]],[[5]]]},
"temperature":null}"""


class SavedModels(Case):
    @needs_linux
    def test_save_accepts_longest_file_name(self):
        for name in "m" * 255, "é" * 127:
            PA().save(name)
            self.assertIs(type(ol.load(name)), PA)

    @needs_linux
    def test_save_syncs_file_and_then_directory(self):
        synced = []
        with mock.patch("os.fsync", lambda descriptor: synced.append((os.fstat(descriptor).st_ino, os.listdir()))):
            PA().save("m.json")
        self.assertEqual([inode for inode, _ in synced], [os.stat("m.json").st_ino, os.stat(".").st_ino])
        self.assertEqual(synced[1][1], ["m.json"])

    def test_loads_format_versions_1_and_2(self):
        model = ol.load(self.write_file(VERSION_1))
        self.assertEqual((model.weights(), model.intercept(), model.t), ({1: 0.25, "1": -0.25}, 0.25, 2))
        self.assertEqual(ol.load(self.write_file(VERSION_2)).weights("b"), {"a": 0.5, "b": -1.0})

    def test_toolkit_model_is_rejected(self):
        state = json.loads(VERSION_1)
        toolkit_fields = [{"temperature": 0.5}, {"table": {"version": 1}}, {"version": 5, "toolkit": {"bins": 0}}]
        toolkit_fields += [{"settings": {**state["settings"], name: 1}} for name in ("scale", "bins", "pairs")]
        for fields in toolkit_fields:
            self.assertRaisesRegex(ValueError, "online_toolkit.load", ol.from_dict, {**state, **fields})

    def test_save_never_replaces_read_only_file(self):
        os.chmod(self.write_file(VERSION_1, "m.json"), 0o444)
        self.assertRaisesRegex(PermissionError, "read-only", PA().save, "m.json")
        self.assertEqual(Path("m.json").read_text(), VERSION_1)

    def test_only_changed_weights_are_stored(self):
        model = PA(bias=0).partial_fit([({f"w{n}": 1.0}, n % 45) for n in range(900)])
        numbers = [item for column in model.to_dict()["buffers"]["w"] for item in column if not isinstance(item, list)]
        self.assertEqual(len(numbers), 45 * 901 - model.count_zeros()[0])
        self.assertLessEqual(len(numbers), 2 * 900)

    def test_file_size_depends_on_updated_features_only(self):
        AROW().fit([({1_000_000: 1.0}, 1), ({5: 1.0}, -1)]).save("model.json")
        self.assertLess(os.path.getsize("model.json"), 500)
        self.assertEqual(ol.load("model.json").count_zeros(), (999_999, 1_000_002))

    def test_failed_or_killed_save_preserves_old_file(self):
        self.write_file(VERSION_1, "m.json")
        with mock.patch("os.fsync", side_effect=OSError("disk full")):
            self.assertRaises(OSError, PA().save, "m.json")
        self.assertEqual(os.listdir(), ["m.json"])
        program = (
            "import os, sys, online_linear; os.fsync = lambda _: os._exit(9); online_linear.PA().save(sys.argv[1])"
        )
        self.assertEqual(run_python("-c", program, os.path.abspath("m.json"), cwd=ROOT).returncode, 9)
        self.assertEqual(Path("m.json").read_text(), VERSION_1)

    def test_save_error_names_target_instead_of_temporary_file(self):
        self.assertRaisesRegex(FileNotFoundError, r"cannot write to this path.*m\.json'$", PA().save, "nowhere/m.json")

    @needs_linux
    def test_save_preserves_symlinks_and_permissions(self):
        os.chmod(self.write_file(VERSION_1, "m.json"), 0o600)
        os.symlink("m.json", "link.json")
        PA().save("link.json")
        self.assertEqual((type(ol.load("m.json")), os.stat("m.json").st_mode & 0o777), (PA, 0o600))

    @needs_linux
    def test_save_never_replaces_fifo(self):
        os.mkfifo("pipe")
        self.assertRaisesRegex(ValueError, "not a regular file", PA().save, "pipe")


class ExportedPredictors(Case):
    """A subclass overrides library and main to test another loader and CLI."""

    library = ol

    def test_scores_match_the_models_after_saving_and_pickling(self):
        label_sets = [0], ["only"], ["spam", "ham"], [-1, 1], [3, "3", False], range(20)
        for (labels, average), learner in zip(product(label_sets, (False, True)), cycle(BUILT_IN)):
            rows = generate_examples(150, labels, [0, 1, 300, 10**30, "1"])
            rows = [([*x, (f"word {index % 40}", 2)], y) for index, (x, y) in enumerate(rows)]
            model = learner(average=average, bias=2 * average).fit(rows)
            exported = model.export_predictor()
            exported.save("p.json")
            for predictor in exported, self.library.load("p.json"), pickle.loads(pickle.dumps(exported)):
                self.assertIsInstance(predictor, ol.Predictor)
                self.assertEqual(repr(predictor.labels), repr(model.labels))
                self.assertEqual(predictor.count_zeros(), model.count_zeros())
                for x in {}, {"unseen": 1}, {"word 3": 1, "1": 1}, *(x for x, _ in rows[:20]):
                    self.assert_close(predictor.scores_one(x), model.scores_one(x))
                    self.assertEqual(predictor.predict_one(x), model.predict_one(x))

    def test_format_6_file_loads(self):
        text = """{"version":6,"learner":"PA","probabilities":false,"weight_count":12,"labels":[1,"a","b","c"],
        "intercepts":[0.5,0.0,0.0,-0.5],"weights":[["x",[2],[1.5]],[7,[0,3],[-1.0,2.0]]]}"""
        predictor = self.library.load(self.write_file(text))
        self.assertEqual(predictor.scores_one({"x": 2, 7: 1}), {1: -0.5, "a": 0, "b": 3, "c": 1.5})
        self.assertEqual(predictor.to_dict(), json.loads(text))

    def test_min_weight_drops_weights_up_to_that_magnitude(self):
        model = Perceptron().partial_fit([({"a": 1, "b": -2, "c": 3}, 1), ({"c": 6}, -1)])
        x = dict.fromkeys("abc", 1)
        self.assertEqual([model.export_predictor(limit).scores_one(x)[1] for limit in (0, 1, 2, 3)], [-4, -5, -3, 0])
        self.assertRaisesRegex(ValueError, "min_weight must be", model.export_predictor, -1)

    def test_only_ftrl_with_two_classes_has_probabilities(self):
        for labels in [0], [0, 1], "ab":
            model = FTRL().fit(generate_examples(labels=labels))
            predictor = self.library.from_dict(model.export_predictor().to_dict())
            self.assert_close(predictor.predict_proba_one({1: 0.5}), model.predict_proba_one({1: 0.5}))
        for model in AROW().fit(generate_examples()), FTRL().fit(generate_examples(labels="abc")):
            self.assertRaisesRegex(ValueError, "probabilities need", model.export_predictor().predict_proba_one, {})

    def test_input_is_validated_as_by_the_model(self):
        predictor = PA().fit(generate_examples()).export_predictor()
        for x in {1: "2"}, {"unseen": math.nan}, {1: 1e101}, {-1: 1.0}, ["of"], None:
            self.assertRaises(ValueError, predictor.predict_one, x)
        self.assertEqual(predictor.scores_one([(3, 1), (1.0, 2), (3, 1)]), predictor.scores_one({1: 2.0, 3: 2.0}))

    def test_predictor_is_immutable_and_independent_of_the_model(self):
        rows = generate_examples()
        model = PA().fit(rows)
        predictor = model.export_predictor()
        before = predictor.to_dict()
        model.partial_fit(generate_examples(labels="abc"))
        predictor.labels.clear()
        predictor.to_dict()["intercepts"].clear()
        self.assertRaisesRegex(ValueError, "cannot be trained", predictor.learn_one, *rows[0])
        for train in predictor.fit, predictor.partial_fit:
            self.assertRaisesRegex(ValueError, "cannot be trained", train, rows, epochs=2)
        self.assertRaisesRegex(ValueError, "immutable", setattr, predictor, "labels", [])
        self.assertEqual(predictor.to_dict(), before)

    def test_untrained_or_diverged_model_is_not_exported(self):
        self.assertRaisesRegex(ValueError, "trained model", PA().export_predictor)
        model = PA().fit(generate_examples())
        model.w[1] = math.nan
        self.assertRaisesRegex(ValueError, "finite", model.export_predictor)

    def test_file_size_depends_only_on_nonzero_weights(self):
        rows = [({f"word {index % 300}": 1.0, f"id {index}": 1.0}, index % 2) for index in range(9000)]
        model = FTRL(l1=1, bias=0).fit(rows)
        model.export_predictor().save("p.json")
        self.assertEqual(len(model.weights()), 300)
        self.assertLess(os.path.getsize("p.json"), 20_000)

    def test_corrupt_file_is_rejected(self):
        state = PA().fit(generate_examples(labels=range(9))).export_predictor().to_dict()
        changes = [{"labels": [0] * 9}, {"labels": []}, {"intercepts": [0.0]}, {"weight_count": 0}, {"weights": None}]
        rows = ["a", [9], [1.0]], ["a", [-1], [1.0]], ["a", [0, 1], [1.0]], ["a", [0], [math.inf]], [None, [0], [1.0]]
        for change in *changes, *({"weights": [row]} for row in rows):
            path = self.write_file(json.dumps(state | change), "p.json")
            self.assertRaisesRegex(ValueError, "p.json: the model is corrupt", self.library.load, path)

    def test_cli_tests_and_predicts_but_does_not_train(self):
        self.get_output(TRAIN, "-a", "arow", "--save", "m.json")
        ol.load("m.json").export_predictor().save("p.json")
        self.assertEqual(self.get_output(TEST, "--load", "p.json"), self.get_output(TEST, "--load", "m.json"))
        outputs = [self.get_output(TEST, "--load", path, "--predictions", "-") for path in ("p.json", "m.json")]
        self.assertEqual(*(output.split()[::2] for output in outputs))
        for options in ["--save", "p.json"], [TEST], [TEST, "--stream"]:
            self.assert_rejected([TRAIN, *options, "--load", "p.json"], "cannot be trained")


class CorruptModels(Case):
    library = ol
    MODEL_TEXTS = VERSION_1, VERSION_2
    UNSUPPORTED_VERSION = 5

    def test_errors_name_file_and_cause(self):
        first, second = self.MODEL_TEXTS
        texts_by_cause = {"corrupt": [first[:90], "[" * 10**5, "", "[]", "{}", first.replace("0.125", "NaN")]}
        texts_by_cause["invalid structure"] = [
            first.replace(*replacement) for replacement in [("0.25,-0.5,", ""), ('[1,"1"]', "[1,1]")]
        ]
        texts_by_cause["corrupt"] += [first.replace("0.5,0.5,", "0.5,-1,"), second.replace("[[5]]", "[[4]]")]
        texts_by_cause["unknown learner"] = [first.replace("AROW", "os.system")]
        texts_by_cause["newer format"] = [json.dumps({"version": self.UNSUPPORTED_VERSION})]
        for cause, texts in texts_by_cause.items():
            for text in texts:
                self.assertRaisesRegex(
                    ValueError, f"m.json: .*{cause}", self.library.load, self.write_file(text, "m.json")
                )
                self.assert_rejected([TEST, "--load", "m.json"], cause)

    def test_randomly_corrupted_model_is_rejected_or_usable(self):
        first, second = self.MODEL_TEXTS
        rng, rejected_count = random.Random(0), 0
        replacements = ["null", "true", "-1", "0", "0.5", "1e999", "9" * 400, '"w"', "[]", "{}", "[[]]", ""]
        current = json.dumps(self.library.from_dict(json.loads(second)).to_dict(), separators=(",", ":"))
        for text in [first, second, current] * 700:
            tokens = re.findall(r'"[\w~]*"|[\w.-]+|.', text)
            tokens[rng.choice([n for n, token in enumerate(tokens) if token not in ",:"])] = rng.choice(replacements)
            try:
                model = self.library.load(self.write_file("".join(tokens)))
            except ValueError:
                rejected_count += 1
            else:
                model.learn_one({1: 1.0, "a": 2.0, "new": 1.0}, "new")
                reloaded = self.library.from_dict(model.to_dict())
                self.assertEqual(
                    (reloaded.scores_one({1: 1.0}), reloaded.weights("new")),
                    (model.scores_one({1: 1.0}), model.weights("new")),
                )
        self.assertGreater(rejected_count, 1500)


# ---- Command line ----


class CommandLine(Case):
    """The toolkit's tests subclass this, so run the CLI only through self.main and self.SCRIPT."""

    SCRIPT = SCRIPT
    REPORT_FLAGS = ()  # flags that add to the summary
    EXTRA_COLUMN_FLAGS = ()  # flags that add columns to the predictions file
    EXTRA_TRAINING_FLAGS = ()  # other training modes, one string of flags each
    EXTRA_INVALID_COMMANDS = {}  # {arguments: expected phrase of the error message}

    def setUp(self):
        super().setUp()
        self.train, self.test = generate_examples(160)[:100], generate_examples(160)[100:]
        self.files = [
            self.write_file(format_libsvm(self.train), "train"),
            self.write_file(format_libsvm(self.test), "test"),
        ]

    def assert_matches_model(self, argv, model, test=None):
        test, (zero_count, weight_count) = test or self.test, model.count_zeros()
        correct_count = sum(model.predict_one(x) == y for x, y in test)
        summary = f"Accuracy: {correct_count}/{len(test)}={correct_count / len(test):g}\n"
        summary += f"Zerofication rate: {zero_count}/{weight_count}="
        self.assertIn(summary, self.get_output(*argv, "--predictions", "out"))
        expected = [f"{model.predict_one(x)}\t{max(model.scores_one(x).values())}" for x, _ in test]
        self.assertEqual(Path("out").read_text().splitlines(), expected)

    def test_prints_accuracy_and_zerofication_rate(self):
        train, test = self.write_file("1 1:1\n-1 4:1\n", "a"), self.write_file("1 1:1\n-1 9:1\n1 4:1\n", "b")
        expected_out = "Accuracy: 2/3=0.666667\nZerofication rate: 4/6=0.666667\n"
        expected_err = "Perceptron(margin=0.0, bias=0.0, average=False): epochs=1, 2 rows, 2 classes\n"
        expected_err += "note: without a bias, the decision boundary passes through the origin; try --bias 1\n"
        self.assertEqual(self.run_main(train, test), (0, expected_out, expected_err))

    def test_options_match_library(self):
        self.assert_matches_model([*self.files, 3, 0.6, 2], Perceptron(0.6, bias=2).fit(self.train, epochs=3))
        self.assert_matches_model(["-a", "AROW", "train", "--r", 2, "test", 2], AROW(2).fit(self.train, epochs=2))
        model = PA2(0.1, average=True).fit(self.train, seed=4)
        self.assert_matches_model([*self.files, "-a", "pa2", "--C", 0.1, "--average", "--seed", 4], model)
        for flag in "--no-shuffle", "--stream":
            self.assert_matches_model([*self.files, 2, "-a", "ftrl", flag], FTRL().partial_fit(self.train * 2))

    def test_single_input_file_is_split(self):
        for flags, size, seed in ([], 0.75, 0), (["--train-size", 30, "--seed", 5], 30, 5):
            train, test = ol.train_test_split(self.train, size, seed)
            model = PA().fit(train, seed=seed)
            self.assert_matches_model(["train", "-a", "pa", *flags], model, sorted(test, key=self.train.index))
        self.assert_matches_model(
            ["train", "-a", "pa", "--no-shuffle"], PA().partial_fit(self.train[:75]), self.train[75:]
        )

    def test_saved_model_resumes_training(self):
        model = AROW().fit(self.train)
        self.assertRegex(self.get_output("train", "-a", "arow", "--save", "m"), r"\AZerofication.*\n\Z")
        self.assert_matches_model(["test", "--load", "m"], model)
        self.get_output("test", "--load", "m", "--save", "m", "--stream")
        self.assertEqual(ol.load("m").to_dict(), model.partial_fit(self.test).to_dict())
        for flags in [], ["--stream"]:
            status, _, err = self.run_main(
                "train", self.write_file("1 1:1\nbad line"), "--load", "m", "--save", "m", *flags
            )
            self.assertEqual((status, "line 2" in err), (1, True))
        self.assertEqual(ol.load("m").to_dict(), model.to_dict())

    def test_curve_prints_test_errors_per_epoch(self):
        models = [Perceptron(bias=0).fit(self.train, epochs=n) for n in (1, 2)]
        mistake_counts = [round(60 * (1 - model.accuracy(self.test))) for model in models]
        expected = [
            f"Epoch {n}: {mistake_count} mistakes, error rate {mistake_count / 60:g}"
            for n, mistake_count in enumerate(mistake_counts, 1)
        ]
        self.assertEqual(self.get_output(*self.files, 2, "--curve").splitlines()[:2], expected)
        self.assertEqual(*(self.get_output(*self.files, 2, "--curve", flag) for flag in ("--stream", "--no-shuffle")))

    def test_compare_matches_individual_runs(self):
        shared_flags, learner_flags = (
            [2, "--average", "--seed", 3],
            {"arow": ["--r", 50], "perceptron": ["--margin", 9]},
        )
        lines = self.get_output(
            *self.files, *shared_flags, "--compare", *learner_flags["arow"], *learner_flags["perceptron"]
        ).splitlines()
        table = [line.split() for line in lines[1:]]
        self.assertEqual([row[0] for row in table], [learner.__name__.lower() for learner in BUILT_IN])
        for name, *metrics, _ in table:
            expected = re.findall(
                "=(.*)", self.get_output(*self.files, *shared_flags, "-a", name, *learner_flags.get(name, []))
            )
            self.assertEqual(metrics, [f"{float(metric):.6f}" for metric in expected])

    def test_unlabelled_rows_get_one_prediction_each_and_no_accuracy(self):
        self.get_output("train", "--save", "m")
        model, xs = ol.load("m"), [[], *(x for x, _ in self.test * 40)]
        expected = [str(model.predict_one(x)) for x in xs]
        for labels in (
            ["?", *[""] * len(xs)],
            "?" * len(xs),
            count(),
            ["?", *range(7, 7 + len(xs))],
            ["?", *map("id{}".format, range(len(xs)))],
            "0" * len(xs),
        ):
            status, out, err = self.run_main(
                self.write_file(format_libsvm(zip(xs, labels))),
                "--load",
                "m",
                "--predictions",
                "-",
                *self.REPORT_FLAGS[:1],
            )
            self.assertEqual((status, [line.split("\t")[0] for line in out.splitlines()]), (0, expected))
            self.assertRegex(err, r"\Anote: no accuracy.*\nZerofication.*\n\Z")

    def test_accuracy_is_reported_only_if_all_labels_are_known(self):
        self.get_output("train", "--save", "m")
        for extra_row in "", "0 1:1\n", "? 1:1\n":
            _, _, err = self.run_main(
                self.write_file(format_libsvm(self.test) + extra_row), "--load", "m", "--predictions", "-"
            )
            self.assertEqual("Accuracy" in err, not extra_row, err)

    def test_training_on_unlabelled_rows_is_rejected(self):
        self.get_output("train", "--save", "m")
        before = Path("m").read_text()
        for labels in "?" * 60, count(7), map("id{}".format, count()), ["id0", *map("id{}".format, range(59))]:
            self.write_file(format_libsvm(zip((x for x, _ in self.test), labels)))
            for flags in "--load m --save m", "--load m --save m --stream", *self.EXTRA_TRAINING_FLAGS:
                self.assert_rejected(["data.txt", *flags.split()], "no labels")
        self.assertEqual(Path("m").read_text(), before)

    def test_update_accepts_one_row_per_known_class(self):
        rows = [([(y, 1.0)], y) for y in range(30)]
        self.get_output(self.write_file(format_libsvm(rows * 2)), "--save", "m")
        self.get_output(self.write_file(format_libsvm(rows)), "--load", "m", "--save", "m")
        self.assertEqual(ol.load("m").t, 90)

    def test_save_failure_is_reported_for_any_errno(self):
        for error_code in errno.EINVAL, errno.EPIPE, errno.ENOSPC:
            with mock.patch("os.fsync", side_effect=OSError(error_code, "simulated failure")):
                status, _, err = self.run_main(*self.files, "--save", "m")
            self.assertRegex(err, "error: .*simulated failure.*'m'")
            self.assertEqual((status, sorted(os.listdir())), (1, ["test", "train"]))

    def test_and_gate_without_bias_suggests_bias(self):
        gate = self.write_file("-1\n-1 1:1\n-1 2:1\n1 1:1 2:1\n")
        self.assertIn("try --bias 1", self.run_main(gate, gate, 20)[2])
        _, out, err = self.run_main(gate, gate, 20, "--bias", 1)
        self.assertEqual(("4/4" in out, "note" in err), (True, False))

    def test_single_class_training_split_is_reported(self):
        self.assert_rejected(
            [self.write_file("0 1:1\n0 2:1\n0 3:1\n1 4:1\n"), "--no-shuffle"], "only one class", "after a split", "TEST"
        )

    def test_accuracy_below_majority_baseline_prints_hint(self):
        train, test = self.write_file("a x:1\nb y:1\n", "a"), self.write_file("a x:1\na y:1\na y:1\nb y:1\n", "b")
        note = "note: the majority-class baseline gets 3/4=0.75; try "
        self.assertIn(note + "--average, or --auto", self.run_main(train, test)[2])
        self.assertIn(note + "--auto", self.run_main(train, test, 9, "--average")[2])

    def test_file_order_warns_only_for_file_sorted_by_label(self):
        rows = generate_examples(600, "abc", range(2))
        by_label = sorted(rows, key=lambda row: row[1])
        imbalanced = [(x, "rare" if index == 300 else "usual") for index, (x, _) in enumerate(rows)]
        for flag in "--stream", "--no-shuffle", "--average":
            for train in rows, by_label, by_label[::2] + by_label[1::2], imbalanced:
                _, _, err = self.run_main(self.write_file(format_libsvm(train)), "test", flag)
                self.assertEqual("sorted by label" in err, train is by_label and flag != "--average")

    @mock.patch.dict(ol.LEARNERS)
    def test_hyperparameter_may_be_named_like_an_option(self):
        expected = self.get_output(*self.files, "--seed", 3)

        class Seeded(Perceptron):
            def __init__(self, seed=7, help="5%", test=1.0, run=1.0, **options):
                super().__init__(**options)
                self.seed, self.help, self.test, self.run = seed, help, test, run

        self.assertEqual(self.get_output(*self.files, "--seed", 3), expected)
        _, _, err = self.run_main(*self.files, "-a", "seeded", "--seed", 3, "--test", 2, "--run", 4)
        self.assertIn("Seeded(seed=7, help='5%', test=2.0, run=4.0,", err)
        self.assertIn("--run X", self.get_output("--help"))

    def test_outputs_overwrite_only_files_of_same_format(self):
        text = format_libsvm(self.train)
        unrelated_contents = [
            text,
            text.encode("utf-16"),
            gzip.compress(b"1 1:1"),
            "name,age\nx,3\n",
            "1\t0.5\t2\n",
            '{"version": 1}',
        ]
        for content, flag in product(unrelated_contents, ("--save", "--predictions")):
            self.assert_rejected([*self.files, flag, self.write_file(content)], "overwritten")
        self.write_file("", "m")
        self.write_file("", "out")
        for flags in [], self.EXTRA_COLUMN_FLAGS, []:
            self.get_output(*self.files, "--save", "m", "--predictions", "out", *flags)
        self.get_output(*self.files, "--save", self.write_file(VERSION_1))
        self.assert_rejected([*self.files, "--predictions", "m"], "overwritten")
        self.assert_rejected([*self.files, "--save", "out"], "overwritten")
        os.chmod("m", 0o444)
        self.assert_rejected([*self.files, "--save", "m"], "read-only")

    def test_failed_run_preserves_old_predictions(self):
        self.get_output(*self.files, "--predictions", "out")
        before = Path("out").read_text()
        self.assertEqual(self.run_main("train", self.write_file("1 1:1\nbad line"), "--predictions", "out")[0], 1)
        self.assertEqual(Path("out").read_text(), before)

    def test_predictions_on_stdout_move_summary_to_stderr(self):
        _, summary, note = self.run_main(*self.files, 2, "--curve", *self.REPORT_FLAGS, "--predictions", "out")
        for name in "-", "/dev/stdout":
            result = self.run_main(*self.files, 2, "--curve", *self.REPORT_FLAGS, "--predictions", name)
            self.assertEqual(result, (0, Path("out").read_text(), note + summary))

    def test_piped_predictions_are_flushed_per_row(self):
        self.get_output("train", "--save", "m")
        command = [sys.executable, self.SCRIPT, "-", "--load", "m", "--predictions", "-"]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        buffered_environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
        with (
            ThreadPoolExecutor() as pool,
            subprocess.Popen(command, text=True, env=buffered_environment, **pipes) as child,
        ):
            try:
                for line in "?", "id7 2:1", "id8", "1:1":
                    print(line, file=child.stdin, flush=True)
                    self.assertRegex(pool.submit(child.stdout.readline).result(60), r"^-?1\t\d")
            finally:
                child.stdin.close()

    def test_system_exit_propagates_to_caller(self):
        with mock.patch.object(Perceptron, "update", lambda *_: sys.exit(143)), self.assertRaises(SystemExit) as raised:
            self.run_main(*self.files)
        self.assertEqual((raised.exception.code, gc.isenabled()), (143, True))

    @mock.patch.dict(ol.LEARNERS, counting=Counting)
    def test_custom_learner_hyperparameters_become_flags(self):
        self.assert_matches_model([*self.files, "-a", "counting", "--step-size", 2], Counting(2).fit(self.train))

    def test_invalid_arguments_are_rejected_before_training(self):
        self.write_file("# nothing\n", "empty")
        self.write_file("1 1:1\n1 2:1\n", "one")
        cases = {
            "": "TRAIN",
            "train test 0": "epochs must be",
            "train test 0.6": "EPOCHS",
            "train test 1 nan": "margin must be",
            "train test 1 0 0 7": "usage",
            "train 10": "--epochs 10",
            "train 10 0.6": "TEST: must be a file, got 10; to split a single input file, pass --epochs 10",
            "train 0.6": "--margin 0.6",
            "train test 3 --epochs 5": "--epochs cannot be used with EPOCHS",
            "train test 3 0 --margin 0": "--margin cannot be used with MARGIN",
            "train test 3 0.6 1 --bias 2": "--bias cannot be used with BIAS",
            "train test 1 0.6 -a arow": "--margin is for -a perceptron",
            "train -a pa1 --C 0": "C must be a positive",
            "train -a arow --r -1": "r must be a positive",
            "train -a svm": "invalid choice",
            "train --load m --bias 0": "--bias cannot be used with --load",
            "train --load m --epochs 2": "only for testing",
            "train --save m --curve": "only for training",
            "train test --train-size 5": "TEST",
            "train --stream": "split",
            "train --train-size 100": "test set empty",
            "train --train-size 0.001": "training set empty",
            "empty test": "empty: the file is empty",
            "train empty": "empty: the file is empty",
            "one test": "only one class",
            "one test --stream": "only one class",
            "train tset": "tset: there is no such file",
            "train .": "cannot be read",
            "train --load m": "'m'",
            "- test 2 --stream": "cannot be read twice",
            "- -": "cannot be read twice",
            "train test --save ./test": "overwritten",
            "train test --predictions train": "overwritten",
            "--save train test": "overwritten",
            "train test --save m --predictions m": "overwritten",
            "train test --save nowhere/m": "cannot write",
            "train test --predictions .": "cannot write",
        }
        for command, phrase in {**cases, **self.EXTRA_INVALID_COMMANDS}.items():
            with self.subTest(command=command):
                self.assert_rejected(command.split(), phrase)
        self.assertEqual(Path("train").read_text(), format_libsvm(self.train))

    def test_non_ascii_and_unprintable_names_work_in_c_locale(self):
        names = ["né", "two words", "tab\tline\n\x1b[31m", "\udc80"]
        PA(bias=0).fit([({name: 1.0, n: 1.0}, name) for n, name in enumerate(names)], epochs=3).save("m.json")
        self.assertEqual([ol.load("m.json").predict_one({name: 1.0}) for name in names], names)
        flags = ["--load", "m.json", *self.REPORT_FLAGS, "--predictions", "out"]
        ascii_environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        data = self.write_file("né 0:1\nné 1:1\nné 2:1\nné 3:1\n")
        result = run_python(self.SCRIPT, data, *flags, env=ascii_environment, encoding="utf-8", errors="replace")
        self.assertIn("Accuracy: 1/4", result.stdout)
        self.assertTrue(all(map(str.isprintable, result.stdout.split("\n"))) and not result.returncode)
        printed_labels = [line.split("\t")[0] for line in Path("out").read_text("utf-8").splitlines()]
        self.assertEqual(printed_labels, [*names[:2], *map(repr, names[2:])])

    def test_help_and_version(self):
        self.assertRegex(self.get_output("--help"), r"(?s)3:0\.5.*\nfiles:.*--rate X +default: 0\.5 for ftrl.*10 0\.6")
        self.assertRegex(self.get_output("--help"), r"--l2 X +default: 0\.0001 for pegasos, 0\.0 for ftrl")
        self.assertIn(ol.__version__, self.get_output("--version"))

    def test_progress_bar_is_shown_on_terminal(self):
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as err:
            err.isatty = lambda: True
            self.main([*self.files, "2"])
        self.assertRegex(err.getvalue(), r"training \[#+ +\] 5\d% *\r")

    def test_script_reads_training_rows_from_stdin(self):
        result = run_python(self.SCRIPT, "-", "test", input=format_libsvm(self.train), text=True)
        self.assertEqual(result.stdout, self.get_output(*self.files))

    @needs_linux
    def test_sigint_exits_without_traceback(self):
        with start_interruptible([sys.executable, self.SCRIPT, *self.files, "1000000", "--curve"]) as child:
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
            self.assertEqual((child.wait(60), len(child.stderr.readlines())), (130, 1))

    def test_closed_pipe_exits_without_traceback(self):
        large_file = self.write_file("1 1:1\n" * 10**5)
        for argv in [*self.files, "1000000", "--curve"], ["train", large_file, "--predictions", "-"]:
            status, errors = run_with_closed_pipe(self.SCRIPT, *argv)
            self.assertEqual((status, len(errors.splitlines())), (141, 1), errors)

    def test_piped_predictions_are_utf8(self):
        data = self.write_file("東 a:1\nné b:1\n")
        for variables in {}, {"PYTHONIOENCODING": "cp1252"}:
            out = run_python(self.SCRIPT, data, data, "--predictions", "-", env={**os.environ, **variables}).stdout
            self.assertEqual(out.decode("utf-8").split()[::2], ["東", "né"])

    @needs_windows
    def test_locked_output_file_is_reported_before_training(self):
        for flag in "--save", "--predictions":
            with open("locked", "w"):
                self.assert_rejected([*self.files, flag, "locked"], "'locked'", "another program")
                self.assertRaisesRegex(OSError, "another program.*'locked'", PA().save, "locked")
            self.assertEqual(sorted(os.listdir()), ["locked", "test", "train"])

    @needs_windows
    def test_output_paths_follow_windows_naming_rules(self):
        self.assert_rejected([*self.files, "--save", "Out.txt", "--predictions", "out.txt"], "overwritten")
        self.assert_rejected([*self.files, "--save", "what?.json"], "cannot write", "what?.json")

    def test_stream_memory_is_independent_of_row_count(self):
        peaks = []
        for repeat_count in 1, 2, 20:
            self.write_file(format_libsvm(self.train) * repeat_count)
            peaks.append(
                measure_peak_memory(self.get_output, "data.txt", "data.txt", "--stream", "--predictions", "out")
            )
        self.assertLess(peaks[2], peaks[1] + 100_000)


class ModuleCommandLine(Case):
    """Behaviour that the toolkit's CLI does not share."""

    def test_toolkit_option_names_the_toolkits_script(self):
        for options in "--bins 8", "--bins=8", "--auto", "--pairs", "--folds 5", "--report", "--top 3", "--all-scores":
            self.assert_rejected([TRAIN, *options.split()], re.match("[-a-z]+", options)[0], "classify_libsvm.py")

    def test_copied_module_runs_in_isolation_and_reads_stdin(self):
        result = run_python("-I", "-S", shutil.copy(SCRIPT, "."), "-", TEST, input=Path(TRAIN).read_text(), text=True)
        self.assertEqual(result.stdout, self.get_output(TRAIN, TEST))


# ---- Public data ----


@slow
@needs_data
class PublicData(Case):
    TABULAR_DATASETS = "a9a w8a ijcnn1 svmguide1 australian cancer phishing mushrooms splice dna pendigits letter"

    def test_a9a_results_are_reproduced(self):
        expected = "Accuracy: 12459/16281=0.765248\nZerofication rate: 16/125=0.128\n"
        self.assertEqual(self.get_output(DATA / "a9a.train", DATA / "a9a.test", 10, 0.6), expected)
        correct_counts = {"arow --r 0.0001": 13838, "pa1 --C 0.1": 13442, "pa2 --C 0.1": 12948, "perceptron": 12978}
        for flags, correct_count in correct_counts.items():
            out = self.get_output(
                DATA / "a9a.train", DATA / "a9a.test", "--no-shuffle", "--bias", 0, "-a", *flags.split()
            )
            self.assertRegex(out, rf"Accuracy: {correct_count}/16281=.*\nZerofication rate: \d+/125=")

    def test_twenty_newsgroups_accuracy(self):
        model = AROW().fit(ol.read_libsvm(DATA / "news20multi.train"))
        self.assertGreaterEqual(model.accuracy(ol.read_libsvm(DATA / "news20multi.test")), 0.885)

    def test_reads_sample_files_of_other_tools(self):
        samples = sorted((DATA / "format").iterdir())
        self.assertTrue(samples)
        for path in samples:
            if "multilabel" in path.name or "isotonic" in path.name:
                self.assert_rejected([path], "multi-label" if "multilabel" in path.name else "must be classes")
            else:
                lines = [line for line in path.read_text().splitlines() if line.partition("#")[0].strip()]
                self.assertEqual(len(list(ol.read_libsvm(path))), len(lines))

    @needs_package("sklearn")
    def test_parsed_rows_match_scikit_learn(self):
        from sklearn.datasets import load_svmlight_file

        for name, part in product([*self.TABULAR_DATASETS.split(), "news20like", "news20multi"], ("train", "test")):
            matrix, labels = load_svmlight_file(str(DATA / f"{name}.{part}"), zero_based=True)
            for n, row in enumerate(ol.read_libsvm(DATA / f"{name}.{part}")):
                span = slice(*matrix.indptr[n : n + 2])
                self.assertEqual(row, (list(zip(matrix.indices[span].tolist(), matrix.data[span].tolist())), labels[n]))
            self.assertEqual(n + 1, len(labels))


# ---- README ----


class Readme(Case):
    def extract_code_blocks(self, language):
        shutil.copytree(ROOT / "examples", "examples", copy_function=shutil.copy)
        blocks = re.findall(f"```{language}\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
        self.assertTrue(blocks)
        return blocks

    @mock.patch.dict(ol.LEARNERS)
    def test_python_blocks_print_commented_output(self):
        for block in self.extract_code_blocks("python"):
            with self.subTest(block=block):
                with redirect_stdout(io.StringIO()) as out:
                    exec(block, {"__name__": "readme"})
                self.assertEqual(out.getvalue().splitlines(), re.findall(r"print\(.*  # (.*)", block))

    def test_commands_print_documented_output(self):
        for transcript in "".join(self.extract_code_blocks("console")).split("$ python online_linear.py ")[1:]:
            command, expected = transcript.split("\n", 1)
            _, out, err = self.run_main(*shlex.split(command))
            self.assertEqual(err + out, expected)


# ---- Discovery of examples/tests ----


def load_tests(loader, tests, _pattern):
    """Add examples/tests, which unittest does not discover because it is not a package."""
    directory = str(ROOT / "examples/tests")
    if os.path.isdir(directory):
        sys.path.append(str(ROOT / "examples"))
        tests.addTests(copy.copy(loader).discover(directory, top_level_dir=directory))
    return tests
