"""Trace the perceptron of ten_lines.py on six points, and plot its decision boundary after each update."""

import svg
from ten_lines import Perceptron

POINTS = [((1, 3), 1), ((3, 2), -1), ((3, 4), 1), ((1, 0), -1), ((-1, 1), 1), ((-2, -2), -1)]


def compute_boundary(a: float, b: float, c: float) -> svg.Points:
    """Return two points on the line a x1 + b x2 + c = 0, both outside the plot."""
    return [(x1, -(a * x1 + c) / b) for x1 in (-9, 9)] if b else [(-c / a, -9), (-c / a, 9)]


def main() -> None:
    model = Perceptron(size=3, margin=0.0)
    boundaries: dict[str, svg.Points] = {}
    for epoch in range(1, 100):
        previous_update_count = len(boundaries)
        print(f"Epoch {epoch}")
        for (x1, x2), y in POINTS:
            x = [(0, x1), (1, x2), (2, 1.0)]
            margin = y * model.compute_score(x) + 0.0  # adding 0.0 turns -0.0 into 0.0
            model.update(x, y)
            outcome = "correct, so no update"
            if margin <= model.margin:
                boundaries[f"update {len(boundaries) + 1}"] = compute_boundary(*model.w)
                outcome = "w += y x gives w = ({:g}, {:g}, {:g})".format(*model.w)
            print(f"  x = ({x1:2}, {x2:2}, 1)  y = {y:+}  margin {margin:3g}: {outcome}")
        if len(boundaries) == previous_update_count:
            break
    print(f"Converged: {len(boundaries)} updates separated the classes. The last 1 in x is the bias feature.")
    scatter: dict[str, svg.Points] = {f"y = {label:+}": [x for x, y in POINTS if y == label] for label in (1, -1)}
    chart = svg.Chart("The decision boundary w·x = 0", "x1", "x2", boundaries, scatter, limits=(-3, 5))
    svg.save_charts("perceptron_by_hand.svg", chart)


if __name__ == "__main__":
    main()
