"""The river adapter in Pipeline, an ensemble and progressive_val_score."""

import sys

import common  # noqa: F401

try:
    from river import compose, datasets, ensemble, evaluate, metrics, preprocessing

    from online_toolkit.river_adapter import OnlineLinearClassifier
except ImportError:
    sys.exit("This example needs river: pip install river")


def main() -> None:
    arow = OnlineLinearClassifier("arow")
    ftrl = OnlineLinearClassifier("ftrl", pairs=True)
    bagging = ensemble.BaggingClassifier(OnlineLinearClassifier("pa1", C=0.1), n_models=5, seed=0)
    experiments = [  # both data sets ship with river
        (arow.model, arow, datasets.ImageSegments(), metrics.Accuracy()),
        (ftrl.model, ftrl, datasets.Phishing(), metrics.ROCAUC() + metrics.Accuracy()),
        ("five bagged PA1", bagging, datasets.Phishing(), metrics.ROCAUC() + metrics.Accuracy()),
    ]
    for title, classifier, dataset, metric in experiments:
        pipeline = compose.Pipeline(preprocessing.StandardScaler(), classifier)
        print(f"{type(dataset).__name__}, {title}")
        print(evaluate.progressive_val_score(dataset, pipeline, metric))


if __name__ == "__main__":
    main()
