"""Write synthetic data: documents in libsvm format, and a CSV table. The defaults reproduce the shipped samples."""

import argparse
import random
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import accumulate, islice
from pathlib import Path

VOCABULARY_SIZE = 2000
TABLE_ROW_COUNT = 300
UNIT_PRICE_BY_DISTRICT = {"centre": 5000, "harbour": 4000, "suburb": 3000}


def generate_documents(seed: int = 0) -> Iterator[str]:
    """Yield libsvm lines of two classes. Word frequencies follow Zipf's law, times a random factor for each class."""
    rng = random.Random(seed)
    words = range(1, VOCABULARY_SIZE + 1)
    log_factors = [rng.gauss(0, 0.55) for _ in words]
    cumulative_weights = {
        y: list(accumulate(2 ** (y * log_factors[word - 1]) / (word + 5) for word in words)) for y in (-1, 1)
    }
    while True:
        y = rng.choice((-1, 1))
        document = sorted(set(rng.choices(words, cum_weights=cumulative_weights[y], k=rng.randint(15, 45))))
        value = len(document) ** -0.5  # gives every row unit L2 norm
        yield f"{y:+d} " + " ".join(f"{word}:{value:.3f}" for word in document) + "\n"


def generate_houses(seed: int = 0) -> Iterator[str]:
    """Yield a CSV header, then listings. A house is sold if its best offer, which grows daily, exceeds its price."""
    rng = random.Random(seed)
    yield "built,area,price,district,listed,sold\n"
    while True:
        built = rng.randint(1950, 2020)
        area = round(rng.uniform(60, 160), 1)
        district = rng.choice(list(UNIT_PRICE_BY_DISTRICT))
        price = rng.randint(150, 750) * 1000
        days_listed = rng.randrange(365)
        listed = date(2024, 12, 31) - timedelta(days_listed)
        market_value = area * UNIT_PRICE_BY_DISTRICT[district] + 2000 * (built - 1985)
        best_offer = market_value + 300 * days_listed + rng.gauss(0, 20_000)
        sold = "yes" if best_offer > price else "no"
        built_or_missing = built if rng.random() > 0.05 else ""
        yield f"{built_or_missing},{area},{price},{district},{listed},{sold}\n"


def write_samples(output_directory: Path, row_count: int = 1500) -> list[Path]:
    """Write train.txt with row_count rows, test.txt with a third as many, and table.csv. Return their paths."""
    output_directory.mkdir(parents=True, exist_ok=True)
    documents = generate_documents()
    lines_by_path = {
        output_directory / "train.txt": islice(documents, row_count),
        output_directory / "test.txt": islice(documents, row_count // 3),
        output_directory / "table.csv": islice(generate_houses(), 1 + TABLE_ROW_COUNT),
    }
    for path, lines in lines_by_path.items():
        with open(path, "x", encoding="utf-8", newline="\n") as file:
            file.writelines(lines)
    return list(lines_by_path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", nargs="?", help="default: a new temporary directory")
    parser.add_argument("--rows", type=int, default=1500, help="training rows (default: %(default)s)")
    args = parser.parse_args()
    try:
        paths = write_samples(Path(args.output_directory or tempfile.mkdtemp(prefix="online_linear_")), args.rows)
        print("Wrote {}, {} and {}".format(*paths))
    except OSError as error:
        parser.error(str(error))
