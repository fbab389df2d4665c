"""A spam filter on raw text: learn online, explain a prediction, save, reload and resume training.

The optional argument is a file of `label<TAB>text` lines, such as SMSSpamCollection. Without it, the messages
are synthetic.
"""

import random
import sys
import tempfile
from pathlib import Path

import common  # noqa: F401
from texts import Message, read_messages

from online_linear import AROW, Learner, load
from online_toolkit.tables.tokenizer import tokenize_text


def generate_messages() -> list[Message]:
    """Return synthetic messages, each a mixture of common words and words specific to its class."""
    rng = random.Random(0)
    common_words = "you the a to now call today your for is free"
    class_words = {
        "spam": "win prize cash claim offer urgent cheap winner",
        "ham": "lunch home sorry later meeting ok love mum",
    }
    labels = rng.choices(["spam", "ham"], weights=[1, 3], k=600)
    return [(label, " ".join(rng.choices(f"{common_words} {class_words[label]}".split(), k=7))) for label in labels]


def run_progressive_validation(model: Learner, messages: list[Message]) -> None:
    """Predict each message before learning it, which estimates the accuracy without a holdout set."""
    error_count = 0
    for label, text in messages:
        x = tokenize_text(text)
        error_count += model.predict_one(x) != label
        model.learn_one(x, label)
    print(f"{error_count} errors in {len(messages)} messages: accuracy {1 - error_count / len(messages):.2%}")


def explain_prediction(model: Learner, text: str) -> None:
    """Print the terms of the predicted class's score: the weight of each token, and the intercept."""
    x = tokenize_text(text)
    label = model.predict_one(x)
    weights = model.weights(label)
    print(f"{text!a} is {label}, with score {max(model.scores_one(x).values()):.2f}:")
    for token in sorted(x, key=lambda token: -abs(weights.get(token, 0.0))):
        print(f"  {weights.get(token, 0.0):+.2f} {token!a}")
    print(f"  {model.intercept(label):+.2f} intercept")


def main() -> None:
    messages = read_messages(sys.argv[1]) if sys.argv[1:] else generate_messages()
    midpoint = len(messages) // 2
    model = AROW(r=10)
    run_progressive_validation(model, messages[:midpoint])
    explain_prediction(model, "Urgent! Call now to claim your prize")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "spam.json"
        model.save(path)
        reloaded = load(path)
    print("Saved and reloaded the model. Resuming training:")
    run_progressive_validation(reloaded, messages[midpoint:])


if __name__ == "__main__":
    main()
