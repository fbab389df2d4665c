"""Compare the averaged perceptron with NLTK's, if it is installed, on part-of-speech tagging.

Both get the same precomputed features (those of pos_tagger.py, with gold previous tags), and the same tokens in the
same order in each epoch. Times are CPU time, as medians of interleaved runs. Memory is what tracemalloc counts after
loading the model from its file, feature names included.
"""

import argparse
import gc
import json
import random
import tempfile
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

import timing
from pos_tagger import EPOCHS, Features, iter_examples, load_corpus

from online_linear import Perceptron, load

type Examples = list[tuple[Features, str]]


def train_with_fit(examples: Examples, epochs: int) -> Perceptron:
    return Perceptron(bias=0, average=True).fit(examples, epochs=epochs, shuffle=False)


def train_with_learn_one(examples: Examples, epochs: int) -> Perceptron:
    model = Perceptron(bias=0, average=True)
    for _ in range(epochs):
        for x, y in examples:
            model.learn_one(x, y)
    return model


def train_nltk(examples: Examples, epochs: int) -> Any:
    model = create_nltk_model()
    model.classes = {y for _, y in examples}
    for _ in range(epochs):
        for x, y in examples:
            y_pred, _ = model.predict(x)
            model.update(y, y_pred, x)
    model.average_weights()
    return model


def create_nltk_model(weights: dict[str, dict[str, float]] | None = None) -> Any:
    from nltk.tag.perceptron import AveragedPerceptron

    return AveragedPerceptron(weights)


def save_nltk_model(model: Any, path: Path) -> None:
    """Write the JSON that NLTK's own `save` writes. That method accepts only paths in NLTK's data directories."""
    path.write_text(json.dumps(model.encode_json_obj()), "utf-8")


def load_nltk_model(path: Path) -> Any:
    return create_nltk_model(json.loads(path.read_text("utf-8")))


def time_call[T](function: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    """Return the CPU seconds of a call, and its result."""
    gc.collect()
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def predict_all(predict: Callable[[Features], Any], examples: Examples) -> list[Any]:
    return [predict(x) for x, _ in examples]


def measure_loaded_size(load_model: Callable[[Path], Any], path: Path) -> int:
    """Return the bytes that stay allocated while the loaded model is referenced."""
    tracemalloc.start()
    try:
        model = load_model(path)
        gc.collect()
        byte_count, _ = tracemalloc.get_traced_memory()
        del model
        return byte_count
    finally:
        tracemalloc.stop()


def format_ratio(numerator: float | None, denominator: float | None) -> str:
    """Return the ratio, or a dash without NLTK or if a time was below the clock's resolution."""
    return f"{numerator / denominator:.2f}" if numerator and denominator else "-"


def report_training(examples: Examples, epochs: int, run_count: int) -> dict[str, Any]:
    """Print the training times, and return the trained models by name."""
    trainers = {"fit": train_with_fit, "learn_one": train_with_learn_one}
    if find_spec("nltk"):
        create_nltk_model()  # imports NLTK outside the timed region
        trainers["NLTK"] = train_nltk
    times, models = defaultdict(list), {}
    for _ in range(run_count):
        for name, train_model in trainers.items():
            elapsed, models[name] = time_call(train_model, examples, epochs)
            times[name].append(elapsed)
    seconds = {name: median(values) for name, values in times.items()}
    print(f"\n{'Training':10} {'seconds':>8} {'speed/NLTK':>11}")
    for name in trainers:
        print(f"{name:10} {seconds[name]:8.2f} {format_ratio(seconds.get('NLTK'), seconds[name]):>11}", flush=True)
    return models


def report_prediction(models: dict[str, Any], examples: Examples, run_count: int) -> None:
    times, accuracies = defaultdict(list), {}
    for _ in range(run_count):
        for name, model in models.items():
            elapsed, outputs = time_call(predict_all, model.predict if name == "NLTK" else model.predict_one, examples)
            times[name].append(1e6 * elapsed / len(examples))
            predictions = [label for label, _ in outputs] if name == "NLTK" else outputs
            accuracies[name] = sum(y_pred == y for y_pred, (_, y) in zip(predictions, examples)) / len(examples)
    microseconds = {name: median(values) for name, values in times.items()}
    print(f"\n{'Prediction':10} {'us':>8} {'speed/NLTK':>11} {'accuracy':>9}")
    for name in models:
        speed = format_ratio(microseconds.get("NLTK"), microseconds[name])
        print(f"{name:10} {microseconds[name]:8.1f} {speed:>11} {accuracies[name]:9.2%}", flush=True)


def report_sizes(models: dict[str, Any]) -> None:
    memory_bytes, file_bytes = {}, {}
    with tempfile.TemporaryDirectory() as directory:
        for name, model in models.items():
            path = Path(directory) / f"{name}.json"
            if name == "NLTK":
                save_nltk_model(model, path)
            else:
                model.save(path)
            file_bytes[name] = path.stat().st_size
            memory_bytes[name] = measure_loaded_size(load_nltk_model if name == "NLTK" else load, path)
    print(f"\n{'Size':10} {'memory MB':>9} {'memory/NLTK':>12} {'file MB':>8} {'file/NLTK':>10}")
    for name in models:
        memory = f"{memory_bytes[name] / 1e6:9.2f} {format_ratio(memory_bytes[name], memory_bytes.get('NLTK')):>12}"
        file = f"{file_bytes[name] / 1e6:8.2f} {format_ratio(file_bytes[name], file_bytes.get('NLTK')):>10}"
        print(f"{name:10} {memory} {file}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", nargs="?", metavar="TRAIN", help="`word<TAB>tag` lines (default: synthetic sentences)")
    parser.add_argument("test", nargs="?", metavar="TEST", help="default: a quarter of TRAIN's sentences")
    parser.add_argument("--epochs", type=timing.parse_positive_int, default=EPOCHS, help="default: %(default)s")
    parser.add_argument("--runs", type=timing.parse_positive_int, default=3, help="default: %(default)s")
    args = parser.parse_args()

    train, test = (list(iter_examples(sentences)) for sentences in load_corpus(args.train, args.test))
    random.Random(0).shuffle(train)
    gc.freeze()  # so that the garbage collector does not scan the precomputed features in the timed regions
    tag_count = len({y for _, y in train})
    print(f"{len(train)} training and {len(test)} test tokens, {tag_count} tags, {args.epochs} epochs")

    trained = report_training(train, args.epochs, args.runs)
    models = {"model": trained["fit"], "exported": trained["fit"].export_predictor()}
    if "NLTK" in trained:
        models["NLTK"] = trained["NLTK"]
    report_prediction(models, test, args.runs)
    report_sizes(models)


if __name__ == "__main__":
    main()
