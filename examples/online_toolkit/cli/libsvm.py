"""classify-libsvm: the CLI of online_linear.py, with the toolkit's options."""

import argparse
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from statistics import fmean
from typing import Any

import online_linear
from online_linear import Command, Examples, Key, Predictor, State, Values, read_model, validate_integer

from ..classifier import Classifier
from ..loading import from_dict
from ..metrics import ConfusionMatrix, compute_roc_auc
from ..model_selection.cross_validation import cross_validate
from ..model_selection.racing import Trial, run_search
from ..preprocessing.one_hot import Rows

_PREPROCESSING_FLAGS = "--scale --bins --pairs --cells"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the CLI on argv, by default sys.argv[1:], and return its exit status, as online_linear.main does."""
    return LibsvmCommand().main(argv)


class LibsvmCommand(Command):
    auto = balance = report = all_scores = scale = pairs = False
    bins = cells = folds = top = 0

    conflicts = [
        ("--auto", f"--algorithm SETTINGS {_PREPROCESSING_FLAGS} --epochs --no-shuffle --stream"),
        ("--auto", "--load --compare --folds"),
        ("--load", f"{_PREPROCESSING_FLAGS} --folds"),
        ("--compare", "--folds --report --top"),
        ("--folds", "TEST --train-size --no-shuffle --stream --curve --report --top --predictions --save"),
        ("--stream", "--balance"),
        ("--bins", "--scale"),
        (Command.TRAIN_ONLY, "--report"),
        (Command.TEST_ONLY, "--balance"),
        *Command.conflicts,
    ]

    def build_parser(self) -> argparse.ArgumentParser:
        parser = super().build_parser()
        parser.epilog = f"{parser.epilog}\n  %(prog)s data.txt --auto --save m.json    select a model"
        option = parser.add_argument_group("preprocessing, model selection and reports").add_argument
        option("--auto", action="store_true", help="select the learner and its hyperparameters by cross-validation")
        option("--bins", type=int, help="fit a linear spline with this many intervals to each feature")
        option("--pairs", action="store_true", help="add the pairwise interactions of each row's features")
        option("--cells", type=int, help="with --bins, add random binning features from this many grids: try 48")
        option("--scale", action="store_true", help="divide each feature by its largest absolute value in training")
        option("--balance", action="store_true", help="resample the rows so that every class has the same weight")
        option("--folds", type=int, help="cross-validate on TRAIN with this many folds")
        option("--report", action="store_true", help="print each class's precision, recall and F1, and for two the AUC")
        option("--top", type=int, help="print this many of the highest-weighted features of each class")
        option("--all-scores", action="store_true", help="add label:score for every class to each prediction")
        return parser

    def parse_arguments(self, argv: Sequence[str]) -> None:
        super().parse_arguments(argv)
        self.class_weight = "balanced" if self.balance else None
        self.baseline_hint = "" if self.auto or self.balance else "--auto"
        self.positive_scores: dict[Key, list[float]] = {}  # for the AUC: the greatest label's scores, by true label

    def select_mode(self, options: State) -> str:
        is_cross_validation = "folds" in options and options.keys().isdisjoint({"test", "train_size", "load"})
        return self.TRAIN_ONLY if is_cross_validation else super().select_mode(options)

    def validate_options(self, options: State) -> None:
        super().validate_options(options)
        if self.all_scores and not self.predictions:
            raise ValueError("--all-scores requires --predictions")
        for name, minimum in ("top", 1), ("folds", 2):
            validate_integer(name, options.get(name, minimum), minimum)

    # A learner is wrapped only if an option requires it, so that the module alone can load the saved model.

    def create_model(self, algorithm: str) -> Any:
        learner = super().create_model(algorithm)
        model = Classifier(learner, scale=self.scale, bins=self.bins, pairs=self.pairs, cells=self.cells)
        return model if model.pipeline.transformer or self.balance else learner

    def load_model(self, path: str) -> Any:
        def deserialize_model(state: State) -> Any:
            if not self.balance:
                with suppress(ValueError):
                    return online_linear.from_dict(state)
            return from_dict(state)

        model = read_model(path, deserialize_model)
        if isinstance(model, Predictor) and (self.top or self.balance):
            raise ValueError(f"{path}: --top and --balance need the original model, got an exported Predictor")
        return model

    def run_job(self) -> None:
        if not self.folds:
            return super().run_job()
        model = self.create_model(self.algorithm)
        rows = self.iter_training_rows(self.read_examples(self.train), model)
        accuracies = cross_validate(
            model, rows, folds=self.folds, epochs=self.epochs, seed=self.seed, class_weight=self.class_weight
        )
        for fold, accuracy in enumerate(accuracies, 1):
            print(f"Fold {fold}: accuracy {accuracy:g}")
        print(f"Mean accuracy: {fmean(accuracies):g}")

    def train_model(self, model: Any, train: Examples, test: Examples, **options: Any) -> Any:
        if self.balance:
            options["class_weight"] = self.class_weight
        if not self.auto:
            return super().train_model(model, train, test, **options)
        train = list(train)
        winner = self._select_model(train)
        self.epochs = winner.epochs
        return winner.copy_calibration(super().train_model(winner.model, train, test, **options))

    def stream_epoch(self, model: Any, rows: Examples, epoch: int) -> None:
        """With several epochs, only the first updates a calibration, and a new model gets none, as after fit."""
        if isinstance(model, Classifier) and self.epochs > 1 and (epoch or not model.pipeline.calibrator.is_fitted):
            model.replay_examples(rows)
        else:
            super().stream_epoch(model, rows, epoch)

    def _select_model(self, train: Rows) -> Trial:
        """Print the validation results of --auto's candidates, and return the winner."""
        self.validate_classes({y for _, y in train}, len(train))
        on_progress = partial(self.show_progress, "searching")
        trials = run_search(train, seed=self.seed, class_weight=self.class_weight, on_progress=on_progress)
        self.show_progress("")
        for trial in trials:
            metrics = f"{'balanced ' * self.balance}accuracy {trial.accuracy:.4f}, log loss {trial.log_loss:.4f}"
            print(f"Validation {metrics} on {len(trial.outcomes)} rows: {self._format_flags(trial)}")
        winner = trials[0]
        if any(trial.log_loss < winner.log_loss and len(trial.outcomes) == len(winner.outcomes) for trial in trials):
            self.print_stderr("note: the lowest log loss is within half a standard error of a more regularized model's")
        print(f"Chosen: {self._format_flags(winner)}")
        return winner

    def _format_flags(self, trial: Trial) -> str:
        """Return the options that train the same model, apart from its calibration."""
        flags = ["-a", type(trial.model.learner).__name__.lower()]
        for name, value in {**trial.model.settings, "balance": self.balance}.items():
            if value:
                flags.append(f"--{name}" if value is True else f"--{name} {value:g}")
        return f"{' '.join(flags)} --epochs {trial.epochs} --seed {self.seed}"

    def record_prediction(self, y_true: Key, y_pred: Any, scores: Values) -> list[Any]:
        if self.report and y_true in scores:
            self.positive_scores.setdefault(y_true, []).append(scores[next(reversed(scores))])
        fields = super().record_prediction(y_true, y_pred, scores)
        if self.all_scores:
            fields += [f"{self.format_key(label)}:{score}" for label, score in scores.items()]
        return fields

    def print_results(self, model: Any, confusion: Counter[tuple[Any, Any]]) -> None:
        super().print_results(model, confusion)
        if self.report and confusion:
            self._print_report(model.labels, ConfusionMatrix(confusion.elements()))
        for label in model.labels if self.top else ():
            print(f"Top features for {self.format_key(label)}:")
            for feature, weight in Counter(model.weights(label)).most_common(self.top):
                if weight > 0:
                    print(f"{weight:12g}  {self.format_key(feature)}")

    def _print_report(self, labels: list[Key], matrix: ConfusionMatrix) -> None:
        print(f"{'class':12} {'precision':>9} {'recall':>9} {'F1':>9} {'rows':>9}")
        for label in dict.fromkeys([*labels, *matrix.support]):
            metrics = matrix.compute_precision(label), matrix.compute_recall(label), matrix.compute_f1(label)
            print(f"{self.format_key(label):12}", *(f"{value:9.4f}" for value in metrics), f"{matrix.support[label]:9}")
        majority_class, support = matrix.get_majority_class()
        ratio = f"{support}/{matrix.row_count}={support / matrix.row_count:g}"
        print(f"Majority-class baseline ({self.format_key(majority_class)}): {ratio}")
        if len(labels) == 2 and matrix.support.keys() >= set(labels):
            print(f"AUC: {compute_roc_auc(*(self.positive_scores[label] for label in labels)):g}")
