"""Change the hyperparameters of a trained Classifier, for the scikit-learn and river adapters.

In each function, remedy ends the error message, and tells the caller how to get an untrained model instead.
"""

from online_linear import Learner, State

from .classifier import Classifier


def check_algorithm(model: Classifier, learner_class: type[Learner], remedy: str) -> None:
    """Raise ValueError unless model wraps a learner_class."""
    # Compare by name, because a class that was pickled by value comes back as a new object.
    current, requested = type(model.learner).__name__, learner_class.__name__
    if requested != current:
        raise ValueError(f"algorithm cannot change from {current} to {requested} in an existing model: {remedy}")


def set_hyperparameters(model: Classifier, values: State, remedy: str) -> None:
    """Assign validated values. If one that is fixed at construction differs, raise ValueError and assign none."""
    current = model.settings
    changes = {name: value for name, value in values.items() if value != current[name]}
    for name, value in changes.items():
        if name in ("bias", "average", *model.pipeline.options):
            raise ValueError(
                f"{name} is fixed at construction, and cannot change from {current[name]!r} to {value!r}: {remedy}"
            )
    for name, value in changes.items():
        setattr(model, name, value)
