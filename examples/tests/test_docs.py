"""Checks the Markdown pages: their snippets, commands and links, and that they cover the public names and flags.

The README's snippets and commands also run in the default suite, in test_online_linear.Readme.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from statistics import mean
from unittest import mock

import online_linear as ol
import online_toolkit as tk
from online_toolkit.cli.csv import main as run_csv_command
from test_online_linear import BUILT_IN, ROOT, SCRIPT, Case, needs_linux, slow

DOCS = ROOT / "examples/docs"
PAGES = [ROOT / "README.md", ROOT / "examples/online_toolkit/README.md", *sorted(DOCS.glob("*.md"))]
RUNNABLE_PAGES = [page for page in PAGES if page.name != "benchmarks.md"]  # its commands need public data
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def extract_code_blocks(page, language):
    return [code for tag, code in CODE_BLOCK.findall(page.read_text("utf-8")) if tag == language]


def read_prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def extract_anchors(page):
    """Return the anchors that GitHub generates for the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", read_prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def extract_code_words(*page_names):
    """Return the identifiers and flags in the inline code of these pages."""
    spans = [span for name in page_names for span in re.findall(r"`([^`]+)`", read_prose(DOCS / name))]
    return set(re.findall(r"[-\w]+", " ".join(spans)))


def get_public_members(cls):
    return {name for name in vars(cls) if not name.startswith("_")}


class Links(unittest.TestCase):
    def test_relative_links_and_anchors_resolve(self):
        for page in [*PAGES, ROOT / "examples/README.md"]:
            for link in re.findall(r"\]\((?!https?:)([^)]+)\)", read_prose(page)):
                with self.subTest(page=str(page.relative_to(ROOT)), link=link):
                    path, _, anchor = link.partition("#")
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, extract_anchors(target))

    def test_readme_links_to_every_page(self):
        linked = re.findall(r"\]\(examples/docs/([^)#]+)\)", read_prose(ROOT / "README.md"))
        self.assertEqual(set(linked), {page.name for page in DOCS.glob("*.md")})


class Coverage(unittest.TestCase):
    def assert_documented(self, names, *page_names):
        self.assertTrue(names)
        self.assertEqual(set(names) - extract_code_words(*page_names), set())

    def test_module_names_are_documented(self):
        self.assert_documented(ol.__all__, "python-api.md")

    def test_toolkit_names_are_documented(self):
        names = set(tk.__all__) - set(ol.__all__)
        self.assert_documented(names, "preprocessing.md", "model-selection.md", "csv-tables.md")

    def test_public_methods_are_documented(self):
        for cls in ol.Learner, ol.Predictor, ol.Backend:
            self.assert_documented(get_public_members(cls), "python-api.md")
        steps = {name for name in get_public_members(ol.Command) if callable(getattr(ol.Command, name))}
        self.assert_documented(steps, "python-api.md")

    @mock.patch.dict(ol.LEARNERS, {learner.__name__.lower(): learner for learner in BUILT_IN}, clear=True)
    def test_flags_are_documented(self):
        for main, page_name in (ol.main, "cli.md"), (tk.main, "cli.md"), (run_csv_command, "csv-tables.md"):
            with self.subTest(main.__module__), mock.patch.dict(os.environ, PYTHON_COLORS="0", COLUMNS="200"):
                with redirect_stdout(io.StringIO()) as out:
                    self.assertEqual(main(["--help"]), 0)
                help_text = out.getvalue().replace(" -m ", " ")  # the usage line may name "python -m unittest"
                self.assert_documented(re.findall(r"(?<![-\w])--?[a-zA-Z][-\w]*", help_text), page_name)


@slow
class Snippets(Case):
    def test_python_blocks_print_commented_output(self):
        """They run in an empty directory, so none can depend on the clone's sample files."""
        blocks = [(page, block) for page in RUNNABLE_PAGES for block in extract_code_blocks(page, "python")]
        self.assertTrue(blocks)
        for page, block in blocks:
            with self.subTest(page=str(page.relative_to(ROOT)), block=block), mock.patch.dict(ol.LEARNERS):
                for package in re.findall(r"(?m)^from (sklearn|river)\b", block):
                    if not find_spec(package):
                        self.skipTest(f"{package} is not installed")
                with redirect_stdout(io.StringIO()) as out:
                    exec(block, {"__name__": "snippet"})
                self.assertEqual(out.getvalue().splitlines(), re.findall(r"print\(.*  # (.*)", block))


@slow
@needs_linux
class Commands(Case):
    def setUp(self):
        super().setUp()
        shutil.copy(SCRIPT, ".")
        shutil.copytree(ROOT / "examples", "examples", copy_function=shutil.copy)

    def run_shell(self, command):
        """Return the command's standard error, followed by its standard output."""
        command = command.replace("python ", f"{shlex.quote(sys.executable)} ")
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        result = subprocess.run(["sh", "-ec", command], capture_output=True, text=True, env=environment, timeout=600)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr + result.stdout

    def test_console_blocks_print_documented_output(self):
        blocks = [block for page in RUNNABLE_PAGES for block in extract_code_blocks(page, "console")]
        transcripts = re.split(r"(?m)^\$ ", "".join(blocks))[1:]
        self.assertTrue(transcripts)
        for transcript in transcripts:
            command, expected = transcript.split("\n", 1)
            with self.subTest(command):
                self.assertEqual(self.run_shell(command), expected)

    def test_shell_blocks_train_predict_and_update(self):
        output = self.run_shell("".join(block for page in RUNNABLE_PAGES for block in extract_code_blocks(page, "sh")))
        self.assertIn("The table has no new rows", output)
        outcomes = re.findall(r"(?m),(yes|no),(yes|no),[01]\.\d+,[01]\.\d+$", Path("predicted.csv").read_text())
        self.assertEqual(len(outcomes), 300)
        self.assertGreater(mean(y_true == y_pred for y_true, y_pred in outcomes), 0.88)
