"""Synthetic data and evaluation helpers for the toolkit's tests."""

import math
import random
from statistics import mean
from unittest import mock

import online_toolkit as tk
import test_online_linear as module_tests
from online_toolkit import FTRL, Classifier


class Case(module_tests.Case):
    main = staticmethod(tk.main)


def generate_table(row_count, seed=0):
    """Return synthetic rows in mixed units, with missing values. The label depends on every column."""
    rng, rows = random.Random(seed), []
    for _ in range(row_count):
        x = {"year": rng.randint(2000, 2020), "price": rng.lognormvariate(10, 1), "latitude": rng.uniform(47, 55)}
        x["country"] = rng.choice(["DE", "FR", "PL", None])
        score = (x["year"] - 2010) / 3 - math.log(x["price"]) + 10 + abs(x["latitude"] - 51) - 2
        rows.append((x, score + (x["country"] == "DE") > 0))
    return rows


def generate_imbalanced_rows(row_count, seed):
    """Return synthetic rows in which the minority class, 1, has a prior of 2%."""
    rng = random.Random(seed)
    return [({"a": rng.gauss(2 * y, 1)}, y) for y in rng.choices((0, 1), (98, 2), k=row_count)]


def create_stream_model():
    """Return the configuration that the docs recommend for streams."""
    return Classifier(FTRL(), bins=8, pairs=True, cells=48)


def limit_search_budget(operation_count=10**6):
    """Return a patch, for use as a decorator or context manager, that lowers auto_fit's compute budget."""
    return mock.patch("online_toolkit.model_selection.racing.MAX_BUDGET", operation_count)


def get_knots(model):
    return dict(model.to_dict()["knots"])


def get_uncalibrated_state(model):
    """Return to_dict() without the calibration, which depends on how the rows were batched."""
    return {key: value for key, value in model.to_dict().items() if key not in ("temperature", "priors", "calibration")}


def compute_recall(model, rows, label=True):
    return model.accuracy([row for row in rows if row[1] == label])


def compute_balanced_accuracy(model, rows):
    return mean(compute_recall(model, rows, label) for label in model.labels)


def compute_log_loss(model, rows):
    return -sum(math.log(model.predict_proba_one(x)[y]) for x, y in rows) / len(rows)


def run_progressive_validation(model, rows):
    """Predict each row and then learn it. Return a list of (y_true, y_pred)."""
    outcomes = []
    for x, y in rows:
        outcomes.append((y, model.predict_one(x)))
        model.learn_one(x, y)
    return outcomes


def compute_progressive_recall(model, rows, label=True):
    return mean(y_pred == y_true for y_true, y_pred in run_progressive_validation(model, rows) if y_true == label)


def compute_overconfidence(model, rows):
    """Return mean confidence minus accuracy under progressive validation, excluding the first 20% as warm-up."""
    differences = []
    for x, y_true in rows:
        y_pred = model.predict_one(x)
        differences.append(model.predict_proba_one(x).get(y_pred, 0) - (y_pred == y_true))
        model.learn_one(x, y_true)
    return mean(differences[len(rows) // 5 :])
