"""Loading a saved model of any type."""

__lazy_modules__ = ["online_toolkit.tables.model"]

from typing import Any

import online_linear
from online_linear import Learner, Path, State, read_model, translate_load_errors

from .classifier import Classifier
from .tables.model import TableModel


def from_dict(state: State, learner: type[Learner] | None = None) -> Any:
    """Return the model that to_dict serialized, in this or any earlier version. A corrupt one raises ValueError.

    That is a Predictor if it was exported, a TableModel if it has a table schema, and otherwise a Classifier.
    The learner's class is looked up by name in LEARNERS, so define your own first, or pass it as learner.
    """
    with translate_load_errors():
        has_schema = state.get("table") is not None
    if "intercepts" in state:
        return online_linear.from_dict(state)
    return (TableModel if has_schema else Classifier).from_dict(state, learner)


def load(path: Path) -> Any:
    """Return the model in a file that the module or the toolkit saved. Loading runs no code from the file."""
    return read_model(path, from_dict)
