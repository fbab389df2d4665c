"""Measure the latency of PA1's learn_one and predict_one on dicts with string keys, beside river's if it is installed.

Each file is split 75/25, and truncated to 4,500 training and 1,500 test examples.
Every ratio is river's time divided by ours, so above 1 we are faster.
"""

import argparse
import time
from collections.abc import Callable
from importlib.util import find_spec
from statistics import median
from typing import Any, NamedTuple

import timing
from peers import create_river_model
from texts import read_messages

from online_linear import PA1, read_libsvm, train_test_split
from online_toolkit.tables.tokenizer import tokenize_text

type Examples = list[tuple[dict[str, float], Any]]


class Measurement(NamedTuple):
    learn_microseconds: float
    predict_microseconds: float
    accuracy: float

    def __str__(self) -> str:
        latencies = f"learn {self.learn_microseconds:7.1f} us, predict {self.predict_microseconds:7.1f} us"
        return f"{latencies}, accuracy {self.accuracy:.2%}"


def measure_latency(model: Any, train: Examples, test: Examples) -> Measurement:
    learn_start = time.perf_counter()
    for x, y in train:
        model.learn_one(x, y)
    predict_start = time.perf_counter()
    predictions = [model.predict_one(x) for x, _ in test]
    end = time.perf_counter()
    return Measurement(
        1e6 * (predict_start - learn_start) / len(train),
        1e6 * (end - predict_start) / len(test),
        sum(y_pred == y for y_pred, (_, y) in zip(predictions, test)) / len(test),
    )


def report_latency(name: str, examples: Examples, run_count: int) -> None:
    class_count = len({y for _, y in examples})
    if class_count == 2:  # river's binary classifiers require bool labels
        examples = [(x, y == examples[0][1]) for x, y in examples]
    train, test = train_test_split(examples)
    train, test = train[:4500], test[:1500]
    factories: dict[str, Callable[[], Any]] = {"ours": lambda: PA1(bias=0)}
    if find_spec("river"):
        factories["river"] = lambda: create_river_model("pa1", class_count)
    runs = [
        {library: measure_latency(create_model(), train, test) for library, create_model in factories.items()}
        for _ in range(run_count)
    ]
    medians = {library: Measurement(*map(median, zip(*(run[library] for run in runs)))) for library in factories}
    print(f"{name}: {class_count} classes, {sum(len(x) for x, _ in train) / len(train):.0f} features per example")
    for library, measurement in medians.items():
        print(f"  {library:5} {measurement}")
    if "river" in medians:
        learn_ratio = medians["river"].learn_microseconds / medians["ours"].learn_microseconds
        predict_ratio = medians["river"].predict_microseconds / medians["ours"].predict_microseconds
        print(f"  ratio learn {learn_ratio:.2f}, predict {predict_ratio:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="libsvm files (default: the synthetic sample)")
    parser.add_argument("--text", action="append", default=[], metavar="FILE", help="a file of `label<TAB>text` lines")
    parser.add_argument("--runs", type=timing.parse_positive_int, default=9, help="default: %(default)s")
    args = parser.parse_args()
    for path in args.text:
        report_latency(path, [(tokenize_text(text), label) for label, text in read_messages(path)], args.runs)
    for path in args.files if args.files or args.text else timing.SAMPLE_PATHS[:1]:
        report_latency(path, [({f"w{i}": value for i, value in x}, y) for x, y in read_libsvm(path)], args.runs)


if __name__ == "__main__":
    main()
