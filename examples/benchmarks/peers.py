"""Train and test another library's model, for the benchmarks: python peers.py {river,sklearn} LEARNER TRAIN TEST"""

import io
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

LEARNERS_BY_LIBRARY = {
    "river": ["perceptron", "pa1", "logistic"],
    "sklearn": ["perceptron", "pa1", "averaged", "default"],
}
EPOCHS, MARGIN = 10, 0.6

type Counts = tuple[int, int]  # (correct predictions, test examples)


class PaddedLibsvmFile(io.TextIOWrapper):
    """Appends a zero-valued feature to each row that has no features, because river's reader fails on such a row."""

    def __next__(self) -> Any:
        line = super().__next__()
        return line if ":" in line else f"{line.strip()} 0:0"


def create_river_model(learner: str, class_count: int) -> Any:
    from river import linear_model, optim

    if learner == "perceptron":  # river's own Perceptron is this class with margin 0
        model = linear_model.LogisticRegression(optim.SGD(1), optim.losses.Hinge(threshold=MARGIN), intercept_lr=0)
    elif learner == "pa1":
        model = linear_model.PAClassifier(C=1.0, mode=1, learn_intercept=False)
    else:
        model = linear_model.LogisticRegression()
    if class_count > 2:
        from river import multiclass

        return multiclass.OneVsRestClassifier(model)
    return model


def get_river_stream_factories(class_count: int) -> dict[str, Callable[[], Any]]:
    from river import forest, linear_model, preprocessing, tree

    linear_classifier = linear_model.LogisticRegression if class_count == 2 else linear_model.SoftmaxRegression
    return {
        "linear": lambda: preprocessing.StandardScaler() | linear_classifier(),
        "tree": tree.HoeffdingTreeClassifier,
        "forest": lambda: forest.ARFClassifier(seed=0),
    }


def iter_river_examples(path: str) -> Iterator[tuple[Any, Any]]:
    from river import stream

    with open(path, "rb") as file:
        yield from stream.iter_libsvm(PaddedLibsvmFile(file))


def evaluate_river_forest(train_path: str, test_path: str) -> Counts:
    """Train for one epoch in file order, without keeping the examples in memory."""
    model = get_river_stream_factories(class_count=2)["forest"]()
    for x, y in iter_river_examples(train_path):
        model.learn_one(x, int(y))
    is_correct = [model.predict_one(x) == y for x, y in iter_river_examples(test_path)]
    return sum(is_correct), len(is_correct)


def evaluate_river(learner: str, train_path: str, test_path: str) -> Counts:
    if learner == "forest":
        return evaluate_river_forest(train_path, test_path)
    examples = list(iter_river_examples(train_path))
    labels = {y for _, y in examples}
    model = create_river_model(learner, len(labels))
    encoded_labels = {y: y == max(labels) if len(labels) == 2 else y for y in labels}  # binary labels must be bools
    rng = random.Random(0)
    for _ in range(1 if learner == "logistic" else EPOCHS):
        rng.shuffle(examples)
        for x, y in examples:
            model.learn_one(x, encoded_labels[y])
    is_correct = [model.predict_one(x) == encoded_labels.get(y) for x, y in iter_river_examples(test_path)]
    return sum(is_correct), len(is_correct)


def create_sklearn_model(learner: str) -> Any:
    if learner == "boosting":
        from sklearn.ensemble import HistGradientBoostingClassifier

        return HistGradientBoostingClassifier(early_stopping=False, random_state=0)
    if learner == "svm":
        from sklearn.model_selection import GridSearchCV, StratifiedKFold
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import MaxAbsScaler
        from sklearn.svm import LinearSVC

        grid = {"linearsvc__C": [0.01, 0.1, 1, 10, 100], "linearsvc__multi_class": ["ovr", "crammer_singer"]}
        folds = StratifiedKFold(3, shuffle=True, random_state=0)
        return GridSearchCV(make_pipeline(MaxAbsScaler(), LinearSVC(random_state=0)), grid, cv=folds)
    from sklearn.linear_model import SGDClassifier

    unregularized = {"penalty": None, "tol": None, "max_iter": EPOCHS, "fit_intercept": False}
    pa1 = {**unregularized, "learning_rate": "pa1", "eta0": 1.0}
    hyperparameters = {
        "perceptron": {**unregularized, "learning_rate": "constant", "eta0": 1 / MARGIN},  # learns our w / MARGIN
        "pa1": pa1,
        "averaged": {**pa1, "eta0": 0.1, "average": True, "max_iter": 1, "fit_intercept": True},
        "default": {},
    }
    return SGDClassifier(random_state=0, **hyperparameters[learner])


def evaluate_sklearn(learner: str, train_path: str, test_path: str) -> Counts:
    from sklearn.datasets import load_svmlight_files

    x_train, y_train, x_test, y_test = load_svmlight_files([train_path, test_path])
    for matrix in x_train, x_test:  # the loader returns 64-bit indices, which the estimators reject
        matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")
    if learner == "boosting":
        x_train, x_test = x_train.toarray(), x_test.toarray()
    model = create_sklearn_model(learner).fit(x_train, y_train)
    if learner == "boosting":
        from sklearn.metrics import log_loss

        print(f"Log loss: {log_loss(y_test, model.predict_proba(x_test), labels=model.classes_):.6f}")
    return int((model.predict(x_test) == y_test).sum()), len(y_test)


if __name__ == "__main__":
    evaluators = {"river": evaluate_river, "sklearn": evaluate_sklearn}
    if len(sys.argv) != 5 or sys.argv[1] not in evaluators:
        sys.exit(__doc__)
    correct_count, test_count = evaluators[sys.argv[1]](*sys.argv[2:])
    print(f"Accuracy: {correct_count}/{test_count}")
