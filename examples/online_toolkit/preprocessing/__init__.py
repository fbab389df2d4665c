"""The transformers that turn a row's input features into the features that get weights."""
