"""Store a release's models with their results: python write.py DIRECTORY_OF_THE_RELEASE

The tests compare every later version with these results. Run this once for each release, with scikit-learn and river
installed, and never rewrite an older release's files. All the data is synthetic.
"""

import json
import pickle
import random
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

FEATURES = [0, 300, 10**30, "1"]

type Examples = list[tuple[Any, Any]]


def generate_examples(labels: list[Any], categorical: bool = True) -> Examples:
    """Return examples in which each label has its own mean."""
    rng = random.Random(0)
    means = {(y, feature): rng.gauss(0, 1.5) for y in labels for feature in FEATURES}
    examples = []
    for y in rng.choices(labels, k=60):
        x: list[Any] = [(f, round(rng.gauss(means[y, f], 1), 1)) for f in FEATURES if rng.random() < 0.7]
        if categorical:
            x.append(("country", rng.choice(["DE", "None", None])))
        examples.append((x, y))
    return examples


def generate_records(labels: list[str]) -> Examples:
    """Return (record, label) examples with every column type."""
    rng = random.Random(0)
    examples = []
    for index, y in enumerate(rng.choices(labels, k=80)):
        shift = labels.index(y)
        record = {
            "order_id": f"C-{index}",
            "customer": str(index // 2),
            "price": rng.choice([f"{rng.gauss(9 + 3 * shift, 2):.2f}".replace(".", ",")] * 5 + ["<0,5", "open", ""]),
            "share": f"{rng.randint(1, 40)}%",
            "day": f"{rng.randint(13, 28)}.{rng.randint(1, 12)}.2023 {8 + 6 * shift}:30",
            "paid": rng.choice(["Yes", "no", ""]),
            "region": rng.choice(["NA", "None", "", "EU"]),
            "tags": rng.choice(["red;large", "red;sale", f"{y};sale"]),
            "note": " ".join(rng.sample(["दिन", "สวัสดี", "café", "Room 12", "late", y], 3)),
        }
        examples.append((record, y))
    return examples


def define_decaying_learner(release: Any) -> Any:
    """Return a learner class whose update rule changes an attribute and a hyperparameter."""

    class Tiring(release.PA1):  # type: ignore[misc]  # the saved models have this name
        calls = 0

        def update(self, x: Any, y: float) -> None:
            super().update(x, y)
            self.calls += 1
            self.C: float = 1 / self.calls

    return Tiring


def iter_models(toolkit: Any) -> Iterator[tuple[str, Any, Examples]]:
    """Yield (name, model, examples that it has not learned) for each kind of model that can be saved."""
    numeric = generate_examples([0, "x", 5, 7], categorical=False)
    yield "learner_multiclass", toolkit.AROW(average=True).fit(numeric[:50]), numeric[50:]
    numeric = generate_examples([-1, 1], categorical=False)
    yield "learner_binary", toolkit.FTRL(l1=0.1).fit(numeric[:50]), numeric[50:]

    binary, multiclass = generate_examples(["a", "b"]), generate_examples(["a", "b", "c"])
    yield "one_hot", toolkit.Classifier(toolkit.FTRL()).fit(binary[:50]), binary[50:]
    model = toolkit.Classifier(toolkit.FTRL(), bins=3, pairs=True, cells=6)
    yield "stream", model.partial_fit(multiclass[:50] * 9), multiclass[50:]
    model = toolkit.Classifier(toolkit.PA1(average=True), scale=True, pairs=True)
    yield "balanced", model.fit(binary[:40], class_weight="balanced").calibrate(binary[40:50]), binary[50:]
    model = toolkit.Classifier(toolkit.AROW(), bins=3, pairs=True, cells=6)
    infrequent = [([*x, ("surname", 1.0)], y) for x, y in binary[:2]]
    yield "infrequent", model.fit(binary[:40] * 6 + infrequent).calibrate(binary[40:50]), infrequent + binary[50:]
    yield "late_class", toolkit.auto_fit(binary[:50]).partial_fit([({0: 9.0}, "late")] * 2), binary[50:]

    column_types = {"customer": "group", "region": "category", "note": "text"}
    for name, labels in ("table_binary", ["no", "yes"]), ("table_balanced", ["low", "mid", "top"]):
        examples = generate_records(labels)
        records = [{**record, "y": y} for record, y in examples[:70]]
        yield name, toolkit.fit_table(records, "y", kinds=column_types, balance=len(labels) > 2), examples[70:]


def summarize_model(model: Any, examples: Examples, with_probabilities: bool) -> Any:
    """Return the model's observable results as JSON data."""
    summary = {
        "zeros": list(model.count_zeros()),
        "weights": [list(pair) for pair in model.weights(examples[0][1]).items()],
        "scores": [list(model.scores_one(x).values()) for x, _ in examples[:5]],
    }
    if with_probabilities:
        summary["probabilities"] = [list(model.predict_proba_one(x).values()) for x, _ in examples[:5]]
    return summary


def generate_matrix() -> tuple[list[list[float]], list[str]]:
    """Return X and y for the scikit-learn adapter."""
    examples = generate_examples(["a", "b", "c"], categorical=False)
    return [[dict(x).get(feature, 0.0) for feature in FEATURES] for x, _ in examples], [y for _, y in examples]


def generate_stream() -> Examples:
    """Return examples for the river adapter, with each type of feature name."""
    names = dict(zip(FEATURES, [1, import_module("numpy").int64(2), ("a", "b"), "c"], strict=True))
    return [({names.get(feature, feature): value for feature, value in x}, y) for x, y in generate_examples([0, 1])]


def write_fixture(path: Path, model: Any, results: Any) -> None:
    path.with_suffix(".pickle").write_bytes(pickle.dumps(model))
    path.with_suffix(".expected").write_text(json.dumps(results, separators=(",", ":")) + "\n")


def write_fixtures() -> None:
    major_version = import_module("online_linear").__version__.partition(".")[0]
    directory = Path(__file__).resolve().parent / f"release_{major_version}"
    directory.mkdir()
    for name, model, examples in iter_models(import_module("online_toolkit")):
        model.save(directory / f"{name}.json")
        continued = pickle.loads(pickle.dumps(model)).partial_fit(examples)
        results = {"rows": examples}
        for stage, staged_model in ("saved", model), ("continued", continued):
            results[stage] = summarize_model(staged_model, examples, hasattr(model, "predict_proba_one"))
        write_fixture(directory / name, model, results)

    X, y = generate_matrix()
    estimator = import_module("online_toolkit.sklearn_adapter").OnlineLinearClassifier("pa1", {"bins": 3}).fit(X, y)
    write_fixture(directory / "sklearn_adapter", estimator, estimator.decision_function(X[:5]).tolist())
    stream = generate_stream()
    classifier = import_module("online_toolkit.river_adapter").OnlineLinearClassifier("arow", bins=3, cells=6)
    for x, label in stream:
        classifier.learn_one(x, label, w=1.3)
    write_fixture(directory / "river_adapter", classifier, [classifier.predict_proba_one(x)[1] for x, _ in stream[:9]])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.path[:0] = sys.argv[1], f"{sys.argv[1]}/examples"
    write_fixtures()
