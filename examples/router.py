"""A service that routes texts to queues: it predicts from several threads, learns from feedback and saves checkpoints.

It abstains when its confidence is low, and leaves those texts to manual review.
The optional argument is a file of `queue<TAB>text` lines. Without it, the texts are synthetic.
"""

import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock

import common  # noqa: F401
from texts import Message, read_messages

from online_toolkit import AROW, Classifier, Key, load
from online_toolkit.tables.tokenizer import tokenize_text

CONFIDENCE_THRESHOLD = 0.8  # the router abstains unless one queue has at least this probability
BATCH_SIZE = 100  # feedback examples per model update and checkpoint


class Router:
    """Thread-safe. After a restart, it resumes from the checkpoint at `path`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.model = load(path) if path.exists() else Classifier(AROW())
        self.pending: list[tuple[dict[str, float], str]] = []
        self.correct_count = 0
        self.lock = Lock()  # guards pending and correct_count; the model has its own lock

    def route_text(self, text: str) -> Key | None:
        """Return the text's queue, or None to abstain."""
        x = tokenize_text(text)
        try:
            probabilities = self.model.predict_proba_one(x)
        except ValueError:  # not calibrated yet
            return None
        confident = [queue for queue in probabilities if probabilities[queue] >= CONFIDENCE_THRESHOLD]
        return confident[0] if confident and len(probabilities) > 1 else None

    def record_feedback(self, text: str, queue: str) -> None:
        """Record the true queue. Predicting it before learning it (progressive validation) needs no holdout set."""
        x = tokenize_text(text)
        with self.lock:
            self.correct_count += self.model.predict_one(x) == queue
            self.pending.append((x, queue))
        self.flush_feedback(min_count=BATCH_SIZE)

    def flush_feedback(self, min_count: int = 1) -> None:
        """Learn the pending feedback and save. Calibrate on it first, while the model has not been trained on it."""
        with self.lock:
            if len(self.pending) < min_count:
                return
            calibration_set = [(x, queue) for x, queue in self.pending if queue in self.model.labels]
            if len(calibration_set) >= BATCH_SIZE / 2 and len(self.model.labels) > 1:
                self.model.calibrate(calibration_set)
            self.model.partial_fit(self.pending)
            self.pending = []
            self.model.save(self.path)


def generate_messages() -> list[Message]:
    """Return synthetic texts for twelve queues: 1 to 6 words of the queue's own vocabulary, and 4 of any queue's."""
    rng = random.Random(0)
    vocabularies = {queue: [queue + letter for letter in "abcdefghijklmnopqrst"] for queue in "abcdefghijkl"}
    all_words = [word for vocabulary in vocabularies.values() for word in vocabulary]
    messages = []
    for queue in rng.choices(list(vocabularies), k=3000):
        words = rng.choices(vocabularies[queue], k=rng.randint(1, 6)) + rng.choices(all_words, k=4)
        messages.append((queue, " ".join(words)))
    return messages


def main() -> None:
    messages = read_messages(sys.argv[1]) if sys.argv[1:] else generate_messages()
    with tempfile.TemporaryDirectory() as directory:
        router = Router(Path(directory) / "router.json")

        def handle_message(message: Message) -> str:
            queue, text = message
            predicted_queue = router.route_text(text)
            router.record_feedback(text, queue)
            if predicted_queue is None:
                return "abstained"
            return "correct" if predicted_queue == queue else "incorrect"

        with ThreadPoolExecutor(4) as executor:
            outcomes = Counter(executor.map(handle_message, messages))
        router.flush_feedback()
        restored_model = Router(router.path).model
    routed_count = len(messages) - outcomes["abstained"]
    print(f"The saved model has learned {restored_model.t} texts for {len(restored_model.labels)} queues.")
    print(f"Progressive validation accuracy: {router.correct_count / len(messages):.1%}")
    print(f"Abstention rate: {outcomes['abstained'] / len(messages):.1%}")
    print(f"Accuracy on the {routed_count} routed texts: {outcomes['correct'] / max(routed_count, 1):.1%}")


if __name__ == "__main__":
    main()
