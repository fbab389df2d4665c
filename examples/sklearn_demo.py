"""The scikit-learn adapter in Pipeline, GridSearchCV and CalibratedClassifierCV. Arguments: [TRAIN [TEST]]."""

import sys
from typing import Any

import common

try:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.model_selection import GridSearchCV, StratifiedKFold
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MaxAbsScaler

    from online_toolkit.sklearn_adapter import OnlineLinearClassifier
except ImportError:
    sys.exit("This example needs scikit-learn 1.6 or later: pip install -U scikit-learn")


def convert_to_dict(x: list[tuple[Any, float]]) -> dict[str, float]:
    """Return a sparse vector as a dict with string keys, for DictVectorizer. Duplicate features are summed."""
    values: dict[str, float] = {}
    for feature, value in x:
        values[repr(feature)] = values.get(repr(feature), 0.0) + value
    return values


def main() -> None:
    train, test = common.load_train_test()
    x_train, y_train = [convert_to_dict(x) for x, _ in train], [y for _, y in train]
    x_test, y_test = [convert_to_dict(x) for x, _ in test], [y for _, y in test]
    pipeline = make_pipeline(DictVectorizer(), MaxAbsScaler(), OnlineLinearClassifier(epochs=3))
    grid = {
        "onlinelinearclassifier__algorithm": ["pa1", "arow"],
        "onlinelinearclassifier__settings": [{}, {"average": True}],
    }
    # Explicit folds, because with cv=3 CalibratedClassifierCV rejects a class that has fewer than three examples.
    folds = list(StratifiedKFold(3).split(x_train, y_train))
    search = GridSearchCV(pipeline, grid, cv=folds).fit(x_train, y_train)
    print(f"Best model: {search.best_estimator_[-1].model_}")
    calibrated = CalibratedClassifierCV(search.best_estimator_, cv=folds).fit(x_train, y_train)
    confidence = calibrated.predict_proba(x_test).max(axis=1).mean()
    print(f"After calibration: mean confidence {confidence:.1%}, accuracy {calibrated.score(x_test, y_test):.1%}")
    print(f"Test accuracy: {search.score(x_test, y_test):.4f}")


if __name__ == "__main__":
    main()
