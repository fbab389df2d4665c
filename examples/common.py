"""Shared by the examples: importing this module puts the clone's root on sys.path. It also loads their libsvm data."""

import sys
from pathlib import Path

EXAMPLES_DIRECTORY = Path(__file__).resolve().parent
SAMPLE_PATHS = [str(EXAMPLES_DIRECTORY / "train.txt"), str(EXAMPLES_DIRECTORY / "test.txt")]
sys.path.insert(0, str(EXAMPLES_DIRECTORY.parent))

from online_linear import Row, read_libsvm, train_test_split  # noqa: E402


def parse_paths() -> list[str]:
    """Return the command-line arguments [TRAIN [TEST]], or the paths of the synthetic samples if there are none."""
    if len(sys.argv) > 3 or {"-h", "--help"} & set(sys.argv):
        sys.exit(f"usage: python {sys.argv[0]} [TRAIN [TEST]], with files in libsvm format")
    return sys.argv[1:] or SAMPLE_PATHS


def read_examples(path: str) -> list[Row]:
    examples = list(read_libsvm(path))
    if not examples:
        raise ValueError(f"{path} has no examples")
    return examples


def load_train_test() -> tuple[list[Row], list[Row]]:
    """Return the training and test sets that the command line names. A single input file is split 75/25."""
    try:
        datasets = [read_examples(path) for path in parse_paths()]
        return (datasets[0], datasets[1]) if len(datasets) == 2 else train_test_split(datasets[0])
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
