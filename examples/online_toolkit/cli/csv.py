"""Learn to predict one column of a CSV table from the others, predict it for other tables, and learn more rows.

    python examples/classify_csv.py examples/table.csv --label sold --save houses.json
    python examples/classify_csv.py new.csv --load houses.json > predicted.csv
    python examples/classify_csv.py more.csv --load houses.json --save houses.json

Training infers each column's type, evaluates a model on a holdout set, and refits it on all rows. The types are saved
with the model. Prediction writes the table again, with each row's prediction and its probability appended.
With --load and --save, the model is evaluated on the rows that it has not learned, and then learns them.
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO

from online_linear import Command, replacing

from ..loading import load
from ..tables.encoders import ENCODERS
from ..tables.formats import FORMAT_OPTIONS, FORMATS, build_overrides
from ..tables.model import TableModel
from ..tables.readers import CsvTable, open_table
from ..tables.training import train_model
from ..tables.writer import PREDICTIONS_SIGNATURE, write_predictions


def main(argv: list[str] | None = None) -> int:
    """Run the command on argv, by default sys.argv[1:], and return its exit status."""
    return CsvCommand().main(argv)


class CsvCommand(Command):
    """Inherits the conversion of errors into one line and an exit status."""

    def parse_arguments(self, argv: Sequence[str]) -> None:
        self.args = parse_arguments(argv)

    def run(self) -> None:
        if self.args.load and not self.args.save:
            run_prediction(self.args)
        else:
            run_training(self.args)


def run_training(args: argparse.Namespace) -> None:
    """Train a new model, or update a saved one."""
    if args.save:  # first, so that an unwritable path fails before training
        Command.validate_output_path(args.save, [args.table])
    on_progress = partial(Command.show_progress, "training")
    if args.load:
        model = load_model(args)
        if args.balance and model.class_counts is None:
            model.class_counts = Counter()
        with open_input(args, [model.label_encoder.name, *model.get_required_names()]) as table:
            model.update_from_table(table, on_progress)
    else:
        overrides = build_overrides(args.decimal, args.dates)
        with open_input(args, [args.label]) as table:
            model = train_model(table, args.label, dict(args.column_types), overrides, args.balance, on_progress)
    if args.save:
        model.save(args.save)
    Command.show_progress("")
    print(model.report)


def run_prediction(args: argparse.Namespace) -> None:
    has_output_file = args.output not in (None, "-")
    if has_output_file:
        Command.validate_output_path(args.output, [args.table, args.load], "predictions", PREDICTIONS_SIGNATURE)
    model = load_model(args)
    with replacing(args.output) if has_output_file else open_deferred_stdout() as output:
        disable_newline_translation(output)
        with open_input(args, model.get_required_names()) as table:
            messages = write_predictions(model, table, output)
    for message in messages:
        Command.print_stderr(message)


def load_model(args: argparse.Namespace) -> TableModel:
    model = load(args.load)
    if not isinstance(model, TableModel):
        raise ValueError(f"{args.load}: this model has no columns saved with it: train one with --label and --save")
    model.decimal, model.dates = args.decimal, args.dates
    return model


@contextmanager
def open_input(args: argparse.Namespace, expected_names: list[str]) -> Iterator[CsvTable]:
    Command.show_progress("reading")
    with open_table(args.table, args.encoding, expected_names) as table:
        yield table
    for note in table.iter_notes():
        Command.print_stderr(f"note: {note}")


@contextmanager
def open_deferred_stdout() -> Iterator[IO[str]]:
    """Open a temporary file that is copied to standard output on success, so that a rejected table prints no rows."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as file:
        yield file
        file.seek(0)
        Command.show_progress("")
        disable_newline_translation(sys.stdout)
        shutil.copyfileobj(file, sys.stdout)
        sys.stdout.flush()


def disable_newline_translation(file: IO[str]) -> None:
    """On Windows, text mode would change the newlines inside quoted fields."""
    if hasattr(file, "reconfigure"):
        file.reconfigure(newline="")


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", metavar="TABLE.csv", help="the table, or - for standard input")
    parser.add_argument("--encoding", default="utf-8", help="the table's text encoding (default: utf-8)")
    for column_type, name in FORMAT_OPTIONS.items():
        parser.add_argument(f"--{name}", choices=FORMATS[column_type], help=f"the format of an ambiguous {column_type}")
    add_option = parser.add_argument_group("training").add_argument
    add_option("--label", metavar="COLUMN", help="the column to learn to predict")
    add_option("--save", metavar="FILE", help="save the model and its column types; with --load, after updating it")
    as_help = f"declare a column's type: {', '.join(ENCODERS)}; may be repeated"
    add_option(
        "--as", metavar="COLUMN=TYPE", dest="column_types", type=parse_column_type, action="append", help=as_help
    )
    add_option("--balance", action="store_true", help="weight all classes equally, to raise a minority class's recall")
    add_option = parser.add_argument_group("prediction").add_argument
    add_option("--load", metavar="FILE", help="the saved model")
    add_option("--output", metavar="FILE", help="write the table to FILE instead of standard output")
    parser.set_defaults(column_types=[])
    args = parser.parse_args(argv)
    if (args.label is None) == (args.load is None) or args.load == "":
        parser.error("pass either --label COLUMN to train, or --load FILE to predict or update")
    if args.load and (args.column_types or args.balance and not args.save):
        parser.error("--as and --balance apply only to training, and are saved with the model")
    if args.output and (args.save or not args.load):
        parser.error("--output applies only to prediction, with --load and without --save")
    return args


def parse_column_type(text: str) -> tuple[str, str]:
    name, _, column_type = text.rpartition("=")
    if not name or column_type.lower() not in ENCODERS:
        raise argparse.ArgumentTypeError(f"expected COLUMN=TYPE, with a type among {', '.join(ENCODERS)}, got {text!r}")
    return name, column_type.lower()
