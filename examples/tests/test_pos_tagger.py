"""Tests of pos_tagger.py."""

import re

from online_linear import Perceptron
from test_online_linear import ROOT, Case, run_python

CORPUS = "They\tPRP\nbook\tVBP\nflights\tNNS\n\nThe\tDT\nbook\tNN\n€\t$\n\n"


class PosTagger(Case):
    def setUp(self):
        super().setUp()
        self.tagger = self.import_example("pos_tagger")

    def test_features_cover_affixes_window_and_previous_tags(self):
        features = self.tagger.extract_features(["In", "1984", "Winston", "worked"], 2, ["IN", "CD"])
        expected = ["bias", "word=winston", "prefix=W", "suffix=ton"]
        expected += ["word-2=in", "word-1=0000", "word+1=worked", "word+2=</s>", "suffix-1=000", "suffix+1=ked"]
        expected += ["tag-2=IN", "tag-1=CD", "tag-2,tag-1=IN CD", "tag-1,word=CD winston"]
        self.assertEqual(features, dict.fromkeys(expected, 1.0))

    def test_examples_use_gold_tags_and_restart_at_each_sentence(self):
        examples = self.tagger.iter_examples([[("a", "A"), ("b", "B"), ("c", "C")], [("d", "D")]])
        histories = [(name, tag) for x, tag in examples for name in x if name.startswith("tag-2,tag-1=")]
        expected = [("<s> <s>", "A"), ("<s> A", "B"), ("A B", "C"), ("<s> <s>", "D")]
        self.assertEqual(histories, [(f"tag-2,tag-1={history}", tag) for history, tag in expected])

    def test_decoding_feeds_each_predicted_tag_to_the_next_token(self):
        transitions = [({"tag-1=<s>": 1}, "A"), ({"tag-1=A": 1}, "B"), ({"tag-1=B": 1}, "C"), ({"tag-1=C": 1}, "A")]
        predictor = Perceptron(bias=0).fit(transitions, epochs=3).export_predictor()
        self.assertEqual(self.tagger.predict_tags(predictor, ["word"] * 4), ["A", "B", "C", "A"])
        self.assertEqual(self.tagger.compute_accuracy(predictor, [[("word", "A"), ("word", "C")], [("x", "A")]]), 2 / 3)

    def test_reader_accepts_bom_crlf_repeated_blank_lines_and_no_final_newline(self):
        path = self.write_file("\ufeff\r\na\tA\r\nNew York\tB\r\n\r\n \r\n#\tC")
        self.assertEqual(self.tagger.read_sentences(path), [[("a", "A"), ("New York", "B")], [("#", "C")]])

    def test_script_tags_synthetic_sentences(self):
        self.assertGreater(self.parse_last_number(self.run_example("pos_tagger")), 98)

    def test_script_splits_a_single_file(self):
        output = self.run_example("pos_tagger", self.write_file(CORPUS * 10))
        self.assertEqual(re.findall(r"(\d+) (?:test )?tokens", output), ["45", "15"])

    def test_script_evaluates_on_the_second_file(self):
        train = self.write_file(CORPUS * 10, "train")
        test = self.write_file("The\tDT\nbook\tNN\n€\tUNSEEN\n", "test")
        output = self.run_example("pos_tagger", train, test)
        self.assertIn("60 tokens with 6 tags", output)
        self.assertIn("'The/DT book/NN \\u20ac/$'\nAccuracy on 3 test tokens: 66.67%", output)

    def test_error_names_the_invalid_file(self):
        train = self.write_file(CORPUS, "train")
        for argv, message in [
            ([train, self.write_file("a\tA\nb B\n", "spaces")], "spaces: line 2: expected word<TAB>tag, got 'b B'"),
            ([self.write_file("\n", "empty"), train], "empty: expected word<TAB>tag lines, got an empty file"),
            (["absent"], "absent: "),
        ]:
            with self.subTest(argv):
                result = run_python("-B", ROOT / "examples/pos_tagger.py", *argv, text=True)
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertStartsWith(result.stderr, f"error: {message}")
