"""Shared by the benchmarks: importing this module puts the library and the examples on sys.path. It times programs."""

import argparse
import math
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

EXAMPLES_DIRECTORY = Path(__file__).resolve().parent.parent
IMPORT_PATHS = [str(EXAMPLES_DIRECTORY.parent), str(EXAMPLES_DIRECTORY)]
sys.path[1:1] = IMPORT_PATHS

MODULE_COMMAND = [sys.executable, str(EXAMPLES_DIRECTORY.parent / "online_linear.py")]
LIBSVM_COMMAND = [sys.executable, str(EXAMPLES_DIRECTORY / "classify_libsvm.py")]
CSV_COMMAND = [sys.executable, str(EXAMPLES_DIRECTORY / "classify_csv.py")]
PEER_COMMAND = [sys.executable, str(EXAMPLES_DIRECTORY / "benchmarks/peers.py")]
SAMPLE_PATHS = [str(EXAMPLES_DIRECTORY / "train.txt"), str(EXAMPLES_DIRECTORY / "test.txt")]

type Command = list[str]
type Program = list[Command]  # run in sequence; the last command prints `Accuracy: correct/total`


class Result(NamedTuple):
    seconds: float  # wall-clock time
    megabytes: float  # peak resident set size
    accuracy: float
    log_loss: float  # NaN unless the program prints `Log loss: number`

    def __str__(self) -> str:
        log_loss = "" if math.isnan(self.log_loss) else f", log loss {self.log_loss:.4f}"
        return f"{self.seconds:7.2f} s {self.megabytes:5.0f} MB {self.accuracy:7.2%}{log_loss}"


def build_python_command(source: str, *arguments: str) -> Command:
    """Return a command that runs `source` with these arguments, and with the library on sys.path."""
    return [sys.executable, "-c", f"import sys\nsys.path[:0] = {IMPORT_PATHS!r}\n{source}", *arguments]


def measure_program(program: Program) -> Result:
    """Run each command as a subprocess, so that the time includes startup. Requires Linux or macOS, for os.wait4."""
    start, peak_bytes = time.perf_counter(), 0
    for command in program:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
            output = process.stdout.read() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{' '.join(command)} exited with status {os.waitstatus_to_exitcode(status)}:\n{output}")
        peak_bytes = max(peak_bytes, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    seconds = time.perf_counter() - start
    correct_count, total_count = re.findall(r"Accuracy.*?(\d+)/(\d+)", output)[0]
    log_loss_match = re.search(r"Log loss: (\d+\.\d+)", output)
    log_loss = float(log_loss_match[1]) if log_loss_match else math.nan
    return Result(seconds, peak_bytes / 1e6, int(correct_count) / int(total_count), log_loss)


def compare_programs(programs: dict[str, Program], run_count: int) -> dict[str, Result]:
    """Return each program's median result. Runs are interleaved, so that a change in load affects all programs."""
    runs = [{name: measure_program(program) for name, program in programs.items()} for _ in range(run_count)]
    return {name: Result(*map(median, zip(*(run[name] for run in runs)))) for name in programs}


def parse_positive_int(text: str) -> int:
    """An argparse `type` for counts."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be an integer of at least 1, got {text}")
    return int(text)


def parse_arguments(description: str, default_run_count: int) -> tuple[list[tuple[str, str]], int]:
    """Return the (TRAIN, TEST) path pairs and the run count from the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "files", nargs="*", default=SAMPLE_PATHS, metavar="TRAIN TEST", help="default: the synthetic samples"
    )
    parser.add_argument(
        "--runs", type=parse_positive_int, default=default_run_count, help="runs of each program (default: %(default)s)"
    )
    args = parser.parse_args()
    if len(args.files) % 2:
        parser.error(f"expected TRAIN TEST pairs, got an odd number of files: {len(args.files)}")
    return list(zip(args.files[::2], args.files[1::2])), args.runs
