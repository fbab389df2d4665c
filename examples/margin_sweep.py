"""The trade-off between accuracy and sparsity: sweep the perceptron's margin and FTRL's l1. Arguments: [TRAIN [TEST]].

Sparsity is the fraction of the weights that are exactly zero, which the CLI prints as the zerofication rate.
"""

import common
import svg

from online_linear import FTRL, Learner, Perceptron, Row

MARGINS = [0, 0.1, 0.3, 0.6, 1, 3, 6, 20, 100, 1000]
L1_PENALTIES = [0, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]
EPOCHS = 10


def evaluate_model(name: str, model: Learner, train: list[Row], test: list[Row]) -> tuple[float, float]:
    """Fit the model, then print and return its sparsity and test accuracy."""
    accuracy = model.fit(train, epochs=EPOCHS).accuracy(test)
    zero_count, weight_count = model.count_zeros()
    sparsity = zero_count / weight_count
    print(f"{name:24} {accuracy:8.4f} {sparsity:8.4f}", flush=True)
    return sparsity, accuracy


def main() -> None:
    train, test = common.load_train_test()
    print(f"{f'{EPOCHS} epochs, no bias':24} accuracy sparsity")
    by_margin = {
        margin: evaluate_model(f"perceptron, margin {margin}", Perceptron(margin, bias=0), train, test)
        for margin in MARGINS
    }
    by_l1 = [evaluate_model(f"FTRL, l1 {l1}", FTRL(rate=4, l1=l1, bias=0), train, test) for l1 in L1_PENALTIES]
    margin_curves: dict[str, svg.Points] = {
        "accuracy": [(1 + margin, accuracy) for margin, (_, accuracy) in by_margin.items()],
        "sparsity": [(1 + margin, sparsity) for margin, (sparsity, _) in by_margin.items()],
    }
    tradeoff_curves: dict[str, svg.Points] = {"by margin": list(by_margin.values()), "FTRL, by l1": by_l1}
    svg.save_charts(
        "margin_sweep.svg",
        svg.Chart("The perceptron's margin", "1 + margin", "fraction", margin_curves, log_x=True),
        svg.Chart("Accuracy against sparsity", "sparsity", "test accuracy", tradeoff_curves),
    )


if __name__ == "__main__":
    main()
