"""Cross-validation, and the search that chooses a learner and its hyperparameters."""
