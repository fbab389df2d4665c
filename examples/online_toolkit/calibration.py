"""Probability calibration by temperature scaling: a label's odds are its prior times exp(score / temperature)."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import exp, fsum, log, sqrt
from operator import mul, truediv

from online_linear import MAX_MAGNITUDE, TINY, Key, Values

type Outcome = tuple[Values, Key]  # a model's scores for a row that it had not learned, and the row's label

AVERAGING_WINDOW = 1000  # outcomes, for the mean squared gradient
_WARMUP_OUTCOMES = 200  # before an online calibrator of an already trained model counts as fitted
_LATE_CLASS_PRIOR = 1 / 64  # of a new class at its first row, if the other classes have priors
_MAX_GRADIENT = 5.0  # without clipping, a few huge scores would stall the temperature for thousands of rows


@dataclass
class TemperatureCalibrator:
    """It is fitted to a calibration set by fit_calibrator, or online by update_temperature, or by both in turn."""

    is_fitted: bool = False
    temperature: float = 2.0  # two classes score -s and s, so 2 gives sigmoid(s)
    class_count: int = 2  # when the temperature was last set
    priors: Values = field(default_factory=dict)
    late_priors: Values = field(default_factory=dict)  # of the classes that arrived after the priors were fitted
    adjusts_logits: bool = False  # whether the scores include the priors, so that the most probable class is predicted
    adjusts_late_logits: bool = False  # whether they include at least the late classes' priors
    outcome_count: int = 0
    mean_squared_gradient: float = 1.0  # normalizes the temperature's steps, as in RMSProp

    def compute_probabilities(self, scores: Values) -> Values:
        if len(scores) == 1 and scores.keys() <= {0, -1}:  # as FTRL does, imply the positive class
            [(label, score)] = scores.items()
            scores = {label: score, True if label is False else 1: -score}
        temperature = self._get_temperature(scores)
        max_score = max(scores.values()) if scores else 0.0
        odds = {label: exp((score - max_score) / temperature) for label, score in scores.items()}
        if self.priors:
            odds = {label: self._get_prior(label) * value for label, value in odds.items()}
        total = fsum(odds.values())
        return {label: value / total for label, value in odds.items()}

    def adjust_scores(self, scores: Values) -> Values:
        """Return the scores by which the model predicts, after any logit adjustment."""
        if self.adjusts_logits:
            priors = {label: self._get_prior(label) for label in scores}
        elif self.adjusts_late_logits:
            priors = {label: self.late_priors.get(label, 1.0) for label in scores}
        else:
            return scores
        temperature = self._get_temperature(scores)
        offsets = {label: temperature * log(prior) for label, prior in priors.items()}
        mean_offset = fsum(offsets.values()) / len(offsets)  # so that two classes still score s and -s
        return {label: score + offsets[label] - mean_offset for label, score in scores.items()}

    def _get_temperature(self, scores: Values) -> float:
        """A third class halves the scores of the first two."""
        return self.temperature / 2 if self.class_count == 2 < len(scores) else self.temperature

    def _get_prior(self, label: Key) -> float:
        return self.priors.get(label) or self.late_priors.get(label, _LATE_CLASS_PRIOR)

    def update_temperature(self, scores: Values, label: Key, step_count: int, is_weighted: bool = False) -> None:
        """Take a gradient step on one outcome's log loss. Class weights bias the scores, so then update the priors.

        step_count is the model's t. A model that learned many rows without calibration needs a warm-up.
        """
        if not self.is_fitted:
            self.is_fitted = self.outcome_count >= min(_WARMUP_OUTCOMES, step_count - self.outcome_count)
        if label not in scores or len(scores) < 2:
            return
        probabilities = self.compute_probabilities(scores)
        temperature = self._get_temperature(scores)
        expected_excess = fsum([p * (scores[other] - scores[label]) for other, p in probabilities.items()])
        gradient = min(_MAX_GRADIENT, expected_excess / temperature)  # positive if the model was overconfident
        self.outcome_count += 1
        window = min(self.outcome_count, AVERAGING_WINDOW)
        self.mean_squared_gradient += (gradient * gradient - self.mean_squared_gradient) / window
        rate = max(0.01, 1 / sqrt(self.outcome_count))
        temperature *= exp(rate * gradient / (sqrt(self.mean_squared_gradient) + 0.01))
        self.temperature = min(max(TINY, temperature), MAX_MAGNITUDE)
        self.class_count = len(scores)
        if is_weighted:
            old = {other: self._get_prior(other) if self.priors else 1.0 for other in scores}
            self.priors = {other: old[other] * exp(rate * ((other == label) - p)) for other, p in probabilities.items()}

    def update_class_priors(self, labels: Iterable[Key]) -> None:
        """Count training labels. A late class starts with a small prior, which each of its rows doubles, up to 1."""
        for label in labels if self.priors else ():
            if label in self.late_priors or label not in self.priors:
                self.adjusts_late_logits = True
                self.late_priors[label] = min(1.0, 2 * self.late_priors.get(label, _LATE_CLASS_PRIOR / 2))


def fit_calibrator(outcomes: list[Outcome]) -> TemperatureCalibrator:
    """Return the temperature and the priors that minimize the log loss.

    At that minimum, each label's expected count equals its observed count, and so does the true labels' total score.
    """
    outcomes = [(_subtract_maximum(scores), y) for scores, y in outcomes if y in scores and len(scores) > 1]
    if not outcomes:
        raise ValueError("calibrate needs a model with at least two classes, and examples of them; got no such example")
    smoothing = 2 / (len(outcomes) + 2)  # Platt's label smoothing, so that a few correct rows do not imply certainty
    observed_score = fsum(
        (1 - smoothing) * scores[y] + smoothing * fsum(scores.values()) / len(scores) for scores, y in outcomes
    )
    label_counts = Counter(y for _, y in outcomes)
    priors = {label: 1.0 for scores, _ in outcomes for label in scores}
    columns = {label: [scores.get(label, -1e300) for scores, _ in outcomes] for label in priors}  # a fold may lack one
    temperature, step = 1.0, 2.0**75
    while step > 1.0005:  # a line search on the temperature with shrinking steps, alternating with the priors
        odds = [[prior * exp(score / temperature) for score in columns[label]] for label, prior in priors.items()]
        totals = list(map(sum, zip(*odds)))
        expected_score = 0.0
        for (label, prior), label_odds in zip(priors.items(), odds):
            probabilities = list(map(truediv, label_odds, totals))
            expected_score += sum(map(mul, probabilities, columns[label]))
            priors[label] *= (label_counts[label] + 5) / (sum(probabilities) + 5 * prior)  # with a pseudocount of 5
        temperature *= step if expected_score > observed_score else 1 / step
        step **= 0.75
    outcome_count = max(len(outcomes), AVERAGING_WINDOW)
    return TemperatureCalibrator(True, temperature, len(priors), priors, outcome_count=outcome_count)


def _subtract_maximum(scores: Values) -> Values:
    max_score = max(scores.values())
    return {label: score - max_score for label, score in scores.items()}
