"""Classes that are not linearly separable, and three feature maps that separate them. The points are synthetic.

The update rule is the same in every chart, and linear in its features: only the features change.
`bins` expands each feature into a linear spline, so the score is additive: f(x1) + g(x2). That can enclose a disc.
`pairs` adds the pairwise interaction x1 x2, so the effect of x1 can depend on x2. No additive model can do that.
`cells` adds random binning features: an indicator for each bin of many random grids, which approximates a kernel.
That can fit any boundary, such as a checkerboard, but it needs more examples, and its boundary is less smooth.
"""

import random
from collections.abc import Callable
from itertools import product
from typing import Any

import common  # noqa: F401
import svg

from online_toolkit import PA1, Classifier

type TargetFunction = Callable[[float, float], bool]

TARGET_FUNCTIONS: dict[str, TargetFunction] = {
    "Disc": lambda x1, x2: (x1 - 0.2) ** 2 + x2**2 < 0.45,
    "XOR": lambda x1, x2: (x1 > 0) != (x2 > 0),
    "Checkerboard": lambda x1, x2: (int(1.5 * (x1 + 1)) + int(1.5 * (x2 + 1))) % 2 == 0,
}
FEATURE_MAPS: dict[str, dict[str, Any]] = {
    "linear": {},
    "bins=8": {"bins": 8},
    "pairs=True": {"pairs": True},
    "cells=48": {"bins": 8, "cells": 48},
}


def generate_examples(target: TargetFunction, count: int, rng: random.Random) -> list[tuple[dict[int, float], bool]]:
    points = [(rng.uniform(-1, 1), rng.uniform(-1, 1)) for _ in range(count)]
    return [({1: x1, 2: x2}, target(x1, x2)) for x1, x2 in points]


def find_decision_boundary(model: Classifier) -> svg.Points:
    """Return the points of a 100 by 100 grid at which the prediction changes."""
    step = 1 / 50
    grid = [(n + 0.5) * step for n in range(-50, 50)]
    y_pred = {(i, j): model.predict_one({1: x1, 2: x2}) for (i, x1), (j, x2) in product(enumerate(grid), repeat=2)}
    return [
        (grid[i] + step / 2, grid[j] + step / 2)
        for i, j in product(range(len(grid) - 1), repeat=2)
        if not y_pred[i, j] == y_pred[i + 1, j] == y_pred[i, j + 1]
    ]


def main() -> None:
    rng = random.Random(0)
    charts = []
    for target_name, target in TARGET_FUNCTIONS.items():
        train, test = generate_examples(target, 600, rng), generate_examples(target, 2000, rng)
        scatter: dict[str, svg.Points] = {
            str(label): [(x[1], x[2]) for x, y in train[:120] if y == label] for label in (True, False)
        }
        for map_name, options in FEATURE_MAPS.items():
            model = Classifier(PA1(average=True), **options).fit(train, epochs=20)
            title = f"{target_name}, {map_name}: accuracy {model.accuracy(test):.0%}"
            print(title)
            boundary = find_decision_boundary(model)
            charts.append(svg.Chart(title, "x1", "x2", {}, scatter, limits=(-1, 1), contour=boundary))
    print("If the shape of the boundary is unknown, use all three feature maps, or let auto_fit select them.")
    svg.save_charts("beyond_lines.svg", *charts, column_count=len(FEATURE_MAPS))


if __name__ == "__main__":
    main()
