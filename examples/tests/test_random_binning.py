"""Tests of random binning features, which the cells keyword enables."""

import random

from support import Case, create_stream_model

from online_toolkit import FTRL, Classifier
from online_toolkit.preprocessing.random_binning import compute_cell_ids, find_cell_columns


def generate_checkerboard(row_count, seed):
    rng = random.Random(seed)
    points = [(rng.uniform(0, 3), rng.uniform(0, 3)) for _ in range(row_count)]
    return [({"a": a, "b": b}, (int(a) + int(b)) % 2) for a, b in points]


class RandomBinning(Case):
    QUANTILES = {f"c{n}": n / 5 - 1 for n in range(10)}

    def test_learns_checkerboard_that_splines_and_interactions_cannot(self):
        train, test = generate_checkerboard(2000, 0), generate_checkerboard(500, 1)
        self.assertGreater(create_stream_model().partial_fit(train).accuracy(test), 0.9)
        self.assertLess(Classifier(FTRL(), bins=8, pairs=True).partial_fit(train).accuracy(test), 0.7)

    def test_column_added_mid_stream_is_used(self):
        model = create_stream_model().partial_fit(({"a": x["a"]}, y) for x, y in generate_checkerboard(400, 2))
        self.assertGreater(
            model.partial_fit(generate_checkerboard(2000, 0)).accuracy(generate_checkerboard(500, 1)), 0.88
        )

    def test_bin_depends_only_on_its_columns_and_not_on_their_order(self):
        columns = find_cell_columns(self.QUANTILES, 48)
        self.assertEqual(list(map(len, columns)), [2, 3, 4, 5, 6, 7] * 8)
        bin_ids = compute_cell_ids(self.QUANTILES, 48)
        self.assertEqual(compute_cell_ids(dict(reversed(self.QUANTILES.items())), 48), bin_ids)
        perturbed_ids = compute_cell_ids({**self.QUANTILES, "c0": 1.0}, 48)
        changed_grids = [grid for grid in range(48) if perturbed_ids[grid] != bin_ids[grid]]
        self.assertTrue(len(changed_grids) > 10 and all("c0" in columns[grid] for grid in changed_grids))

    def test_cells_requires_bins(self):
        self.assertRaisesRegex(ValueError, "requires bins", Classifier, FTRL(), cells=48)
