"""Convert a pickle that no longer loads: python upgrade_pickle.py OLD.pickle NEW.json

This applies to all pickles of version 1.0, and to those of versions 2 to 4 whose model now needs the toolkit. If the
pickle contains anything other than a single model, such as a scikit-learn pipeline, name the output NEW.pickle.

Unpickling can execute arbitrary code, so convert only trusted files. The module of a custom learner must be importable;
alternatively, import this file in the program that defines the class, and call `upgrade`.
"""

import pickle
import sys
from array import array
from pathlib import Path
from typing import Any

import common  # noqa: F401

import online_linear
from online_toolkit import Classifier, Learner, from_dict


class LegacyObject:
    """A placeholder for an object of version 1.0, which only stores its attributes."""


class LegacyAveragedWeights(array):  # type: ignore[type-arg]
    """A placeholder for the array subclass in which version 1.0 stored averaged weights."""


class LegacyUnpickler(pickle.Unpickler):
    uses_from_dict = False  # since version 2.0, a model is pickled as a call to from_dict

    def find_class(self, module: str, name: str) -> Any:
        if module.rpartition(".")[2] in ("sklearn_adapter", "river_adapter"):
            module = f"online_toolkit.{module.rpartition('.')[2]}"
        if name in ("_Store", "_Averaged"):
            return LegacyObject if name == "_Store" else LegacyAveragedWeights
        resolved = super().find_class(module, name)
        if resolved is online_linear.from_dict:
            self.uses_from_dict = True
            return from_dict
        if isinstance(resolved, type) and issubclass(resolved, Learner) and not self.uses_from_dict:
            return type(name, (LegacyObject,), {"learner": resolved})
        return resolved


def upgrade(path: str) -> Any:
    """Return the pickled object, with each model converted to a Classifier."""
    with open(path, "rb") as file:
        unpickler = LegacyUnpickler(file)
        unpickled = unpickler.load()
    if unpickler.uses_from_dict:
        return unpickled
    if not isinstance(getattr(unpickled, "_store", None), LegacyObject):
        raise ValueError(f"{path} contains neither a model of versions 2 to 4 nor a single model of version 1.0")
    return from_dict(build_state(unpickled), unpickled.learner)


def build_state(model: Any) -> dict[str, Any]:
    """Convert an unpickled model of version 1.0 to the dict of model format 1."""
    store = model._store
    features = [*range(store.width), *(feature for feature in store.slots if feature is not None)]
    offsets = [store.slots.get(feature, feature) * store.stride for feature in [*features, None]]  # None is the bias
    buffers = {
        name: [[buffer[offset + class_index] for offset in offsets] for class_index in range(store.blocks)]
        for name, buffer in store.buffers.items()
    }
    hyperparameter_names = [*model.learner.defaults(), "scale"]
    return {
        "version": 1,
        "settings": {name: value for name, value in vars(model).items() if name in hyperparameter_names},
        "t": model.t,
        "labels": store.arrivals,
        "features": features,
        "buffers": buffers,
        "peaks": list(store.peaks.items()),  # each feature's maximum absolute value
    }


def convert_file(input_path: str, output_path: str) -> None:
    upgraded = upgrade(input_path)
    if output_path.endswith(".pickle"):
        Path(output_path).write_bytes(pickle.dumps(upgraded))
    elif isinstance(upgraded, Classifier):
        upgraded.save(output_path)
    else:
        raise ValueError(
            f"{input_path} contains a {type(upgraded).__name__}, not a single model, "
            f"so the output path must end in .pickle, got {output_path}"
        )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    if Path(sys.argv[2]).exists():
        sys.exit(f"error: the output file {sys.argv[2]} already exists")
    try:
        convert_file(sys.argv[1], sys.argv[2])
    except (AttributeError, EOFError, ImportError, OSError, ValueError, pickle.UnpicklingError) as error:
        sys.exit(f"error: {error}")
