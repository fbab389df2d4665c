"""Pure dict-to-dict steps that upgrade each older saved format to the current one."""

from online_linear import State

LEARNER_VERSION, CLASSIFIER_VERSION = 4, 6
TABLE_VERSION = 3
WRAPPER_DEFAULTS = {"draws": 0, "none_is_gap": True}  # of a learner's file that a Classifier loads


def migrate_classifier(state: State) -> State:
    """Return a Classifier's or a learner's state in the format of CLASSIFIER_VERSION."""
    if state["version"] < 5:
        state = _migrate_to_format_5(state)
    if state["version"] < 6:
        state = _migrate_to_format_6(state)
    return {**state, **state.get("wrapper", {})}  # a Classifier's keys in a file that has kept the learner's format


def _migrate_to_format_5(state: State) -> State:
    """Formats 1 to 4 have the preprocessing options among the hyperparameters, and each lacks some keys."""
    settings = dict(state["settings"])
    option_names = settings.keys() & {"scale", "bins", "pairs"} if "peaks" in state else ()
    options = {name: settings.pop(name) for name in option_names}
    splines = state.get("knots", [])
    nonzero_counts = state.get("sightings", [[feature, state["t"]] for feature, _ in state.get("peaks", [])])
    counts_by_feature = dict(nonzero_counts)
    priors = state.get("priors", [[label, 1.0] for label in state["labels"]])
    defaults = {
        "rows": 10**15,  # unknown, and so large that no feature becomes explicit-zero
        "sightings": nonzero_counts,
        "knots": [],
        "counts": [[0.0] * (len(knots) + 1) for _, knots in splines],
        "settled": [knots if counts_by_feature.get(feature, 0) >= 300 else [] for feature, knots in splines],
        "dense": [],
        "rare": [],
        "short_row": 1000,  # interactions were not scaled
        "priors": priors,
        "calibration": {"classes": len(priors), "steers": False, "tests": 1000, "mean_square": 1.0, "late_priors": []},
    }
    return {**defaults, **WRAPPER_DEFAULTS, **state, "version": 5, "settings": settings, "toolkit": options}


def _migrate_to_format_6(state: State) -> State:
    """Format 5 has no calibration warm-up, and no separate logit adjustment for late classes."""
    calibration = {"fitted": True, "adjusts_late": False, **state.get("calibration", {})}
    return {**state, "version": 6, "calibration": calibration}


def migrate_river_adapter(attributes: State) -> State:
    """An adapter that was pickled before 6.0 has its weights under repr(key), so it must keep those names."""
    return {"_uses_legacy_names": True, **attributes}


def migrate_table(layout: State) -> State:
    """Return a saved model's "table" in the layout of TABLE_VERSION. A newer layout is returned unchanged."""
    if layout["version"] == 1:
        columns = [{"parts": [], "rules": 1, **column} for column in layout["columns"]]
        layout = {"class_counts": None, **layout, "version": 2, "columns": columns}
    if layout["version"] == 2:
        layout = {**layout, "version": 3, "row_hashes": ""}
    return layout
