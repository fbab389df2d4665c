"""K-fold cross-validation."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import cycle

from online_linear import Examples, Learner, clone_model, create_rng, validate_integer

from ..classifier import Classifier
from ..preprocessing.one_hot import Rows, encode_examples
from ..resampling import ClassWeight, compute_sampling_rates

type Groups = Iterable[Hashable] | None  # a value for each row; rows with the same value stay in one fold


def cross_validate(
    model: Classifier | Learner, examples: Examples, *, folds: int = 5, epochs: int = 1, seed: int = 0,
    class_weight: ClassWeight = None,
) -> list[float]:  # fmt: skip
    """Split the (x, y) examples into folds, and return the accuracy on each of a clone trained on the others.

    model itself is not changed. seed also determines the folds; epochs and class_weight are as for fit.

    >>> from online_linear import PA
    >>> cross_validate(PA(), [({"a": 1}, "yes"), ({"b": 1}, "no")] * 6, folds=3)
    [1.0, 1.0, 1.0]
    """
    rows = encode_examples(examples)
    folds = validate_integer("folds", folds, 2)
    if folds > len(rows):
        raise ValueError(f"folds must not exceed the {len(rows)} examples, got {folds}")
    class_weight = class_weight and compute_sampling_rates(class_weight, rows)  # a fold may lack a class
    classifier = Classifier(clone_model(model)) if isinstance(model, Learner) else model
    return [
        classifier.clone().fit(train, epochs=epochs, seed=seed, class_weight=class_weight).accuracy(test)
        for train, test in iter_folds(rows, folds, seed)
    ]


def iter_folds(rows: Rows, fold_count: int, seed: int, groups: Groups = None) -> Iterator[tuple[Rows, Rows]]:
    """Yield the shuffled (training set, test set) of each fold. There are no more folds than groups."""
    row_groups = list(range(len(rows)) if groups is None else groups)
    if len(row_groups) != len(rows):
        raise ValueError(f"groups must have a value for each of the {len(rows):,} examples, got {len(row_groups):,}")
    order = create_rng(seed).sample(range(len(rows)), len(rows))
    shuffled_groups = dict.fromkeys(row_groups[index] for index in order)
    if len(shuffled_groups) < 2:
        raise ValueError(f"cross-validation needs at least 2 rows in different groups, got {len(shuffled_groups)}")
    group_folds = dict(zip(shuffled_groups, cycle(range(fold_count))))
    for fold in range(min(fold_count, len(group_folds))):
        train = [rows[index] for index in order if group_folds[row_groups[index]] != fold]
        test = [rows[index] for index in order if group_folds[row_groups[index]] == fold]
        yield train, test
