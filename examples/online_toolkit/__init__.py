"""Preprocessing, calibration, model selection and CSV tables for the learners of online_linear.

    Classifier(AROW(), bins=8)   adds one-hot encoding, missing values, splines, class weights and probabilities
    auto_fit(examples)           selects such a model by cross-validation, and trains it
    fit_table(records, label)    does the same for a CSV table or a DataFrame, and infers its schema
    load(path)                   opens any saved model

The module's own names, other than its extension API, can be imported from here too.
"""

__lazy_modules__ = ["online_toolkit.cli.libsvm", "online_toolkit.tables.model", "online_toolkit.tables.training"]

from online_linear import (
    AROW,
    FTRL,
    LEARNERS,
    PA,
    PA1,
    PA2,
    TINY,
    Key,
    Learner,
    Pegasos,
    Perceptron,
    Predictor,
    Row,
    State,
    Vector,
    add,
    dot,
    read_libsvm,
    replacing,
    setting,
    train_test_split,
)

from .classifier import Classifier
from .cli.libsvm import main
from .loading import from_dict, load
from .model_selection.cross_validation import cross_validate
from .model_selection.racing import auto_fit, rank_learners
from .tables.model import TableModel
from .tables.training import fit_table

__all__ = ["Classifier", "auto_fit", "cross_validate", "from_dict", "load", "main", "rank_learners"]
__all__ += ["TableModel", "fit_table"]
__all__ += ["AROW", "FTRL", "LEARNERS", "PA", "PA1", "PA2", "Learner", "Pegasos", "Perceptron", "Predictor"]
__all__ += ["TINY", "Key", "Row", "State", "Vector", "add", "dot", "setting"]
__all__ += ["read_libsvm", "replacing", "train_test_split"]
