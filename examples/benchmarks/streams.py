"""Progressive validation of the stream recipe, beside three of river's models if it is installed.

Each libsvm file gives a stream of at most 10,000 examples. A synthetic year of temperatures is always included, and so
are four streams that ship with river. Overconfidence is the mean confidence minus the accuracy, in percentage points.
"""

import argparse
import math
import random
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import Any

import timing  # noqa: F401
from peers import get_river_stream_factories

from online_toolkit import FTRL, Classifier, read_libsvm

type Stream = list[tuple[dict[Any, float], Any]]

MAX_STREAM_LENGTH = 10_000
HOURS_PER_YEAR = 8760


def read_stream(path: str, shuffle: bool) -> Stream:
    """Return examples with explicit zeros, because river's trees treat an absent feature as a missing value."""
    examples = list(read_libsvm(path))
    if shuffle:
        random.Random(0).shuffle(examples)
    zeros = {feature: 0.0 for x, _ in examples for feature, _ in x}
    return [(zeros | dict(x), y) for x, y in examples[:MAX_STREAM_LENGTH]]


def generate_temperatures() -> Stream:
    """Return a synthetic year of hourly temperatures, starting in midwinter. The label is `degrees > 60`."""
    rng = random.Random(0)
    stream: Stream = []
    for hour in range(HOURS_PER_YEAR):
        annual_cycle = -14 * math.cos(2 * math.pi * hour / HOURS_PER_YEAR)
        daily_cycle = 5 * math.sin(2 * math.pi * hour / 24)
        degrees = 52 + annual_cycle + daily_cycle + rng.gauss(0, 1)
        stream.append(({"degrees": degrees}, degrees > 60))
    return stream


def iter_river_streams() -> Iterator[tuple[str, Stream]]:
    from river import datasets

    for dataset in datasets.Phishing(), datasets.Bananas(), datasets.ImageSegments():
        yield type(dataset).__name__, list(dataset)
    before_drift = datasets.synth.Agrawal(classification_function=0, seed=1).take(4000)
    after_drift = datasets.synth.Agrawal(classification_function=6, seed=2).take(4000)
    yield "Agrawal, with drift", [*before_drift, *after_drift]


def create_stream_model() -> Classifier:
    return Classifier(FTRL(), bins=8, pairs=True, cells=48)


def run_progressive_validation(model: Any, stream: Stream) -> tuple[float, float]:
    """Predict each example and then learn it. Return the accuracy and the microseconds per example."""
    correct_count = 0
    start = time.perf_counter()
    for x, y in stream:
        correct_count += model.predict_one(x) == y
        model.learn_one(x, y)
    return correct_count / len(stream), 1e6 * (time.perf_counter() - start) / len(stream)


def measure_overconfidence(stream: Stream) -> float:
    """Return the mean probability of the predicted class minus the accuracy, after the first fifth of the stream."""
    warmup_length = len(stream) // 5
    model = create_stream_model().partial_fit(stream[:warmup_length])
    differences = []
    for x, y in stream[warmup_length:]:
        probabilities = model.predict_proba_one(x)
        y_pred = max(probabilities, key=probabilities.__getitem__)
        differences.append(probabilities[y_pred] - (y_pred == y))
        model.learn_one(x, y)
    return fmean(differences)


def report_stream(name: str, stream: Stream) -> None:
    labels = {y for _, y in stream}
    if len(labels) == 2:  # river's logistic regression requires bool labels
        stream = [(x, y == max(labels)) for x, y in stream]
    factories: dict[str, Callable[[], Any]] = {"ours": create_stream_model}
    if find_spec("river"):
        factories |= get_river_stream_factories(len(labels))
    columns = []
    for model_name, create_model in factories.items():
        accuracy, microseconds = run_progressive_validation(create_model(), stream)
        columns.append(f"  {model_name} {accuracy:6.2%} {microseconds:5.0f} us")
    print(f"{name:26}", *columns, f"  our overconfidence {100 * measure_overconfidence(stream):+.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="libsvm files to shuffle")
    parser.add_argument("--in-order", action="append", default=[], metavar="FILE", help="a libsvm file not to shuffle")
    args = parser.parse_args()
    for path in args.files:
        report_stream(Path(path).name, read_stream(path, shuffle=True))
    if find_spec("river"):
        for name, stream in iter_river_streams():
            report_stream(name, stream)
    for path in args.in_order:
        report_stream(f"{Path(path).name}, in order", read_stream(path, shuffle=False))
    report_stream("temperatures, in order", generate_temperatures())


if __name__ == "__main__":
    main()
