"""A part-of-speech tagger: train an averaged perceptron, export it, save it, reload it and tag.

Arguments: [TRAIN [TEST]], files of `word<TAB>tag` lines with a blank line after each sentence. Without TEST, a quarter
of the sentences are the test set. Without arguments, the sentences are synthetic.
"""

import argparse
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import common  # noqa: F401

from online_linear import Perceptron, Predictor, load, train_test_split

type Sentence = list[tuple[str, str]]  # (word, tag)
type Features = dict[str, float]

EPOCHS = 5
START, END = "<s>", "</s>"  # the words and tags beyond a sentence's boundaries


def extract_features(words: list[str], index: int, previous_tags: list[str]) -> Features:
    """Return 14 binary features of words[index]: its affixes, a window of five words, and the two previous tags."""
    window = [
        normalize_word(words[i]) if 0 <= i < len(words) else START if i < 0 else END
        for i in range(index - 2, index + 3)
    ]
    left2, left1, word, right1, right2 = window
    tag2, tag1 = [START, START, *previous_tags[-2:]][-2:]
    names = [
        "bias",
        f"word={word}",
        f"prefix={words[index][:1]}",  # not normalized, so it shows capitalization
        f"suffix={words[index][-3:]}",
        f"word-2={left2}",
        f"word-1={left1}",
        f"word+1={right1}",
        f"word+2={right2}",
        f"suffix-1={left1[-3:]}",
        f"suffix+1={right1[-3:]}",
        f"tag-2={tag2}",
        f"tag-1={tag1}",
        f"tag-2,tag-1={tag2} {tag1}",
        f"tag-1,word={tag1} {word}",
    ]
    return dict.fromkeys(names, 1.0)


def normalize_word(word: str) -> str:
    """Lowercase the word and replace each digit with 0, so that numbers of the same shape have the same features."""
    return re.sub(r"\d", "0", word.lower())


def iter_examples(sentences: list[Sentence]) -> Iterator[tuple[Features, str]]:
    """Yield (features, tag) for each token. The previous tags are the gold ones (teacher forcing)."""
    for sentence in sentences:
        words = [word for word, _ in sentence]
        previous_tags: list[str] = []
        for index, (_, tag) in enumerate(sentence):
            yield extract_features(words, index, previous_tags), tag
            previous_tags.append(tag)


def predict_tags(predictor: Predictor, words: list[str]) -> list[str]:
    """Decode greedily from left to right: each predicted tag is a feature of the next two tokens."""
    tags: list[str] = []
    for index in range(len(words)):
        tags.append(str(predictor.predict_one(extract_features(words, index, tags))))
    return tags


def compute_accuracy(predictor: Predictor, sentences: list[Sentence]) -> float:
    correct_count = 0
    for sentence in sentences:
        predicted_tags = predict_tags(predictor, [word for word, _ in sentence])
        correct_count += sum(predicted == tag for predicted, (_, tag) in zip(predicted_tags, sentence))
    return correct_count / sum(map(len, sentences))


def read_sentences(path: str) -> list[Sentence]:
    sentences: list[Sentence] = [[]]
    for line_number, line in enumerate(Path(path).read_text("utf-8-sig").split("\n"), 1):
        match line.strip().split("\t"):
            case [""]:
                sentences.append([])
            case [word, tag]:
                sentences[-1].append((word, tag))
            case _:
                raise ValueError(f"line {line_number}: expected word<TAB>tag, got {line[:60]!a}")
    if not any(sentences):
        raise ValueError("expected word<TAB>tag lines, got an empty file")
    return [sentence for sentence in sentences if sentence]


def generate_sentences(sentence_count: int = 800) -> list[Sentence]:
    """Return synthetic sentences. Nouns and verbs have the same stems, so only the context disambiguates them."""
    rng = random.Random(0)
    stems = ["book", "cook", "help", "look", "mark", "plant", "record", "report", "test", "walk"]
    lexicon = {
        "DT": ["the", "some", "these"],
        "JJ": ["old", "new", "small", "green"],
        "NNS": [stem + "s" for stem in stems],
        "NN": stems,
        "VBZ": [stem + "s" for stem in stems],
        "VBP": stems,
        "VBD": [stem + "ed" for stem in stems],
        "IN": ["near", "with", "under"],
        ".": ["."],
    }
    subjects_and_verbs = ["DT NN VBZ", "DT JJ NN VBZ", "NNS VBP", "DT JJ NNS VBP", "DT NN VBD", "JJ NNS VBD"]
    complements = ["", "NNS", "DT NN", "DT JJ NNS", "IN DT NN", "NNS IN JJ NNS"]
    patterns = [f"{rng.choice(subjects_and_verbs)} {rng.choice(complements)} ." for _ in range(sentence_count)]
    return [[(rng.choice(lexicon[tag]), tag) for tag in pattern.split()] for pattern in patterns]


def load_corpus(train_path: str | None, test_path: str | None) -> tuple[list[Sentence], list[Sentence]]:
    """Return the training and test sentences, or exit with an error message."""
    path = train_path
    try:
        train = read_sentences(path) if path else generate_sentences()
        if not test_path:
            return train_test_split(train)
        path = test_path
        return train, read_sentences(path)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {path}: {error}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", nargs="?", metavar="TRAIN")
    parser.add_argument("test", nargs="?", metavar="TEST")
    args = parser.parse_args()
    train, test = load_corpus(args.train, args.test)

    model = Perceptron(bias=0, average=True)  # the features include a bias
    model.fit(iter_examples(train), epochs=EPOCHS)
    print(f"Trained for {EPOCHS} epochs on {sum(map(len, train))} tokens with {len(model.labels)} tags.")

    # A predictor stores only the nonzero averaged weights: it is smaller and faster than the model, but cannot learn.
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "tagger.json"
        model.export_predictor().save(path)
        print(f"Exported the predictor to a file of {path.stat().st_size / 1000:.0f} kB, and reloaded it.")
        predictor = load(path)

    words = [word for word, _ in test[0]]
    print(ascii(" ".join(f"{word}/{tag}" for word, tag in zip(words, predict_tags(predictor, words)))))
    print(f"Accuracy on {sum(map(len, test))} test tokens: {compute_accuracy(predictor, test):.2%}")


if __name__ == "__main__":
    main()
