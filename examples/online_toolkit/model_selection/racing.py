"""Model selection by racing: the candidates are evaluated fold by fold, and the significantly worse are eliminated."""

from collections.abc import Callable
from copy import deepcopy
from itertools import count
from math import fsum, sqrt
from operator import attrgetter
from statistics import fmean

from online_linear import EpochCallback, Examples, Values, get_best_label

from ..calibration import Outcome, TemperatureCalibrator, fit_calibrator
from ..classifier import Classifier
from ..metrics import compute_log_loss
from ..preprocessing.one_hot import Rows, encode_examples
from ..resampling import ClassWeight, compute_sampling_rates
from .candidates import Candidate, build_candidates
from .cross_validation import Groups, iter_folds

# The compute budget is in operations, not seconds, so that every machine selects the same model.
MAX_BUDGET = 400_000_000  # to train the winner; the search gets at most half as much
_BUDGET_PER_ROW, _BUDGET_PER_VALUE = 120_000, 3000  # so that small data is quick
_MIN_TRAINING_ROWS = 100  # in a round, whatever they cost
_CALIBRATION_ROWS = 2000  # enough to calibrate the winner
_MAX_TEST_ROWS = 5000  # in a fold
_ELIMINATION_THRESHOLD, _TIE_THRESHOLD = 2.0, 0.5  # standard errors of the difference in log loss

type ProgressCallback = Callable[[float], object] | None  # is called with the completed fraction, from 0 to 1

_get_log_loss = attrgetter("log_loss")


def auto_fit(
    examples: Examples, *, seed: int = 0, class_weight: ClassWeight = None, groups: Groups = None,
    on_progress: ProgressCallback = None,
) -> Classifier:  # fmt: skip
    """Select a model by cross-validation on the (x, y) examples, and return it trained on all of them, and calibrated.

    It compares log loss, which unlike accuracy is sensitive to a minority class. On tabular data it tries bins, pairs
    and cells, so the columns need no scaling. It takes at most a minute or two, except on very large data.

    seed, class_weight  are as for fit. Without class weights, the model predicts its most probable class.
    groups              has a value for each example, such as its customer. A group's rows stay in one fold.
    on_progress         is called periodically with the completed fraction of the work, from 0 to 1.

    >>> model = auto_fit([({"year": year}, year > 1990) for year in range(1950, 2030)])
    >>> model.predict_one({"year": 2010}), model.predict_proba_one({"year": 1970})[False] > 0.9
    (True, True)
    """
    report = on_progress or (lambda _: None)
    rows = encode_examples(examples)
    winner, *_ = _RacingSearch(rows, seed, class_weight, lambda fraction: report(fraction / 2)).run_race(groups)
    on_epoch = create_epoch_callback(winner.epochs, lambda fraction: report(0.5 + fraction / 2))
    return winner.fit(rows, seed, class_weight, on_epoch)


def rank_learners(
    examples: Examples, *, seed: int = 0, class_weight: ClassWeight = None, groups: Groups = None,
    on_progress: ProgressCallback = None,
) -> list[tuple[float, Classifier, int]]:  # fmt: skip
    """Return (validation accuracy, untrained model, epochs) for each of auto_fit's candidates.

    The parameters are those of auto_fit. The winner is first, although its accuracy need not be the highest.
    """
    trials = run_search(examples, seed=seed, class_weight=class_weight, groups=groups, on_progress=on_progress)
    return [(trial.accuracy, trial.model, trial.epochs) for trial in trials]


def run_search(
    examples: Examples, *, seed: int = 0, class_weight: ClassWeight = None, groups: Groups = None,
    on_progress: ProgressCallback = None,
) -> list[Trial]:  # fmt: skip
    """Return a Trial for each of auto_fit's candidates, the winner first. The parameters are those of auto_fit."""
    return _RacingSearch(encode_examples(examples), seed, class_weight, on_progress).run_race(groups)


def create_epoch_callback(epoch_count: int, on_progress: Callable[[float], object]) -> EpochCallback:
    """Return an on_epoch callback that passes the completed fraction of the epochs to on_progress."""
    epochs = count(1)
    return lambda model: on_progress(next(epochs) / epoch_count)


class Trial:
    """A candidate, and its validation results so far."""

    def __init__(self, candidate: Candidate) -> None:
        self.model, self.epochs, self.cost = candidate
        self.training_size = 0  # in the latest fold
        self.outcomes: list[Outcome] = []
        self.calibrator = TemperatureCalibrator(is_fitted=True)
        self.losses: list[float] = []  # the log loss of each outcome
        self.log_loss = 0.0
        self.accuracy = 0.0  # weighted by any class weights

    def fit(
        self, examples: Examples, seed: int = 0, class_weight: ClassWeight = None, on_epoch: EpochCallback = None
    ) -> Classifier:
        """Return a new model, trained on the examples, with the calibration from the validation folds."""
        model = self.model.clone()
        model.fit(examples, epochs=self.epochs, seed=seed, class_weight=class_weight, on_epoch=on_epoch)
        return self.copy_calibration(model)

    def copy_calibration(self, model: Classifier) -> Classifier:
        """Give the validation folds' calibration to a model that was trained as this candidate, and return it."""
        calibrator = model.pipeline.calibrator = deepcopy(self.calibrator)
        for label in model.labels:
            calibrator.priors.setdefault(label, 1.0)  # a class that the folds lacked is not a late class
        return model

    def compute_metrics(self, sampling_rates: Values, adjusts_logits: bool) -> None:
        """Calibrate on the outcomes, and measure them. A class that was absent from its training set has no loss."""
        if any(y in scores and len(scores) > 1 for scores, y in self.outcomes):
            self.calibrator = fit_calibrator(self.outcomes)
            self.calibrator.adjusts_logits = adjusts_logits
        calibrator = self.calibrator
        self.losses = [compute_log_loss(calibrator.compute_probabilities(s).get(y, 1.0)) for s, y in self.outcomes]
        self.log_loss = fmean(self.losses)
        correct = [y for scores, y in self.outcomes if get_best_label(calibrator.adjust_scores(scores)) == y]
        total_weight = fsum(sampling_rates[y] for _, y in self.outcomes)
        self.accuracy = fsum(sampling_rates[y] for y in correct) / (total_weight or 1.0)

    def is_worse(self, leader: Trial, standard_errors: float) -> bool:
        """A paired test on the rows' losses, which detects a difference much sooner than two means would."""
        differences = [own - other for own, other in zip(self.losses, leader.losses)]
        mean = fmean(differences)
        standard_error = sqrt(fsum((difference - mean) ** 2 for difference in differences)) / len(differences)
        return mean > standard_errors * standard_error


class _RacingSearch:
    """A round is one fold, and costs at most half of the search budget.

    If that is too little for the fold's training set, the round subsamples it, less so when fewer candidates remain.
    """

    def __init__(self, rows: Rows, seed: int, class_weight: ClassWeight, on_progress: ProgressCallback) -> None:
        self.rows = rows
        self.seed = seed
        self.sampling_rates = compute_sampling_rates(class_weight, rows)
        self.class_weight = class_weight and self.sampling_rates  # a fold may lack a class
        self.report_progress = on_progress or (lambda _: None)
        proportional_budget = sum(_BUDGET_PER_ROW + _BUDGET_PER_VALUE * len(x) for x, _ in rows)
        self.training_budget = min(proportional_budget, MAX_BUDGET)
        self.search_budget = min(proportional_budget, MAX_BUDGET / 2)
        self.spent = 0.0

    def run_race(self, groups: Groups) -> list[Trial]:
        """Return the trials, the winner first: the most regularized of those that tie with the best."""
        active = list(map(Trial, build_candidates(self.rows, self.training_budget)))
        eliminated: list[Trial] = []
        for train, test in iter_folds(self.rows, 5, self.seed, groups):
            cost_per_row = sum(trial.cost * trial.epochs for trial in active)
            size = min(len(train), max(int(self.search_budget / 2 / cost_per_row), _MIN_TRAINING_ROWS))
            if self.spent and self.spent + size * cost_per_row > self.search_budget:
                break
            if len(active) == 1 and (size < len(train) / 2 or len(active[0].outcomes) >= _CALIBRATION_ROWS):
                break
            for trial in active:
                self.evaluate_trial(trial, train[:size], test[:size])
            leader = min(active, key=_get_log_loss)
            worse = [trial for trial in active if trial.is_worse(leader, _ELIMINATION_THRESHOLD)]
            eliminated = sorted(worse, key=_get_log_loss) + eliminated
            active = [trial for trial in active if trial not in worse]
        winner = next(trial for trial in active if not trial.is_worse(leader, _TIE_THRESHOLD))
        active.remove(winner)
        if winner.training_size < len(train) / 2:  # scores grow with the rows, so it would be overconfident
            self.evaluate_trial(winner, train, test)
        self.report_progress(1.0)
        return [winner, *sorted(active, key=_get_log_loss), *eliminated]

    def evaluate_trial(self, trial: Trial, train: Rows, test: Rows) -> None:
        """Add one fold's outcomes to a trial, and discard any from a much smaller training set."""

        def count_epoch(_model: Classifier) -> None:
            self.spent += len(train) * trial.cost
            self.report_progress(min(1.0, self.spent / self.training_budget))

        model = trial.model.clone()
        model.fit(train, epochs=trial.epochs, seed=self.seed, class_weight=self.class_weight, on_epoch=count_epoch)
        if len(train) > 1.2 * trial.training_size:
            trial.outcomes = []
        trial.training_size = len(train)
        trial.outcomes += [(model.scores_one(x), y) for x, y in test[:_MAX_TEST_ROWS]]
        trial.compute_metrics(self.sampling_rates, adjusts_logits=not self.class_weight)
