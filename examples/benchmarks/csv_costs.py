"""Time classify_csv.py's training, updating and prediction on synthetic tables, each as a separate process.

Updating and prediction both start from the trained model, and read a second table of the same size with new rows.
"""

import argparse
import csv
import random
import re
import subprocess
import tempfile
from collections.abc import Callable
from datetime import date
from typing import Any

import timing

DEFAULT_SHAPES = [(5000, 10), (50_000, 10), (5000, 100)]
DESCRIBE_SOURCE = "from online_toolkit import load\nprint(load(sys.argv[1]).classifier)"


def write_table(path: str, row_count: int, column_count: int, seed: int) -> None:
    """Cycle through amounts, counts with missing values, categories, dates and booleans. Columns 0-2 set the label."""
    rng = random.Random(seed)
    generators: list[Callable[[], Any]] = [
        lambda: round(rng.uniform(0, 1000), 2),
        lambda: rng.choice(["", *range(9)]),
        lambda: rng.choice(["north", "south", "east", "west"]),
        lambda: date.fromordinal(738_000 + rng.randrange(999)),
        lambda: rng.random() < 0.5,
    ]
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*(f"c{index}" for index in range(column_count)), "label"])
        for _ in range(row_count):
            fields = [generators[index % len(generators)]() for index in range(column_count)]
            writer.writerow([*fields, fields[0] + 50 * (fields[1] or 0) + 200 * (fields[2] == "north") > 700])


def describe_model(path: str) -> str:
    """Load the model in a subprocess, because this process's memory counts toward the peak of its later children."""
    return subprocess.check_output(timing.build_python_command(DESCRIBE_SOURCE, path), text=True).strip()


def report_costs(row_count: int, column_count: int) -> None:
    with tempfile.TemporaryDirectory() as directory:
        train_table, new_table, model = (f"{directory}/{name}" for name in ("train.csv", "new.csv", "model.json"))
        write_table(train_table, row_count, column_count, seed=0)
        write_table(new_table, row_count, column_count, seed=1)
        arguments_by_step = {
            "train": [train_table, "--label", "label", "--save", model],
            "update": [new_table, "--load", model, "--save", f"{directory}/updated.json"],
            "predict": [new_table, "--load", model, "--output", f"{directory}/predictions.csv"],
        }
        print(f"{row_count} x {column_count}")
        for step, arguments in arguments_by_step.items():
            print(f"  {step:7} {timing.measure_program([[*timing.CSV_COMMAND, *arguments]])}", flush=True)
        print(f"  model   {describe_model(model)}")


def parse_shape(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)x(\d+)", text)
    if not match or int(match[2]) < 3:
        raise argparse.ArgumentTypeError(f"must be ROWSxCOLUMNS with at least 3 columns, got {text}")
    return int(match[1]), int(match[2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "shapes", nargs="*", type=parse_shape, metavar="ROWSxCOLUMNS", help="default: 5000x10 50000x10 5000x100"
    )
    for row_count, column_count in parser.parse_args().shapes or DEFAULT_SHAPES:
        report_costs(row_count, column_count)


if __name__ == "__main__":
    main()
