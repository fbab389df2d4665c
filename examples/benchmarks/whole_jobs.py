"""Time online_linear.py end to end (start, read, train, test) beside river, scikit-learn and LIBLINEAR, if installed.

Every ratio is the peer's time divided by ours, so above 1 we are faster.
"""

import shutil
import tempfile
from collections import defaultdict
from importlib.util import find_spec

import timing
from peers import LEARNERS_BY_LIBRARY

FLAGS_BY_LEARNER = {  # a peer's learner of the same name has the same update rule, hyperparameters and epochs
    "perceptron": "10 0.6",
    "pa1": "10 -a pa1 --bias 0",
    "averaged": "-a pa1 --C 0.1 --average",
    "arow": "-a arow",
}

type ResultsByLearner = dict[str, timing.Result]


def build_programs(train: str, test: str, output_directory: str) -> dict[str, timing.Program]:
    """Return the programs by "LIBRARY LEARNER"."""
    programs = {
        f"ours {learner}": [[*timing.MODULE_COMMAND, train, test, *flags.split()]]
        for learner, flags in FLAGS_BY_LEARNER.items()
    }
    for library in filter(find_spec, LEARNERS_BY_LIBRARY):
        for learner in LEARNERS_BY_LIBRARY[library]:
            programs[f"{library} {learner}"] = [[*timing.PEER_COMMAND, library, learner, train, test]]
    if shutil.which("liblinear-train"):
        programs["LIBLINEAR default"] = [
            ["liblinear-train", "-q", train, f"{output_directory}/model"],
            ["liblinear-predict", test, f"{output_directory}/model", f"{output_directory}/predictions"],
        ]
    return programs


def format_time_to_accuracy(ours: ResultsByLearner, target: timing.Result) -> str:
    """Return the ratio for our fastest learner that is at least as accurate as `target`."""
    candidates = [(result.seconds, learner) for learner, result in ours.items() if result.accuracy >= target.accuracy]
    if not candidates:
        return "not reached"
    seconds, learner = min(candidates)
    return f"{target.seconds / seconds:.2f}, with {learner}"


def print_report(results: dict[str, timing.Result]) -> None:
    by_library: dict[str, ResultsByLearner] = defaultdict(dict)
    for name, result in results.items():
        library, learner = name.split()
        by_library[library][learner] = result
    ours = by_library.pop("ours")
    for learner, result in ours.items():
        print(f"{'ours':9} {learner:10} {result}")
    for library, peer_results in by_library.items():
        for learner, result in peer_results.items():
            ratio = f"  same update rule: {result.seconds / ours[learner].seconds:.2f}" if learner in ours else ""
            print(f"{library:9} {learner:10} {result}{ratio}")
    for library, peer_results in by_library.items():
        learner, best = max(peer_results.items(), key=lambda item: item[1].accuracy)
        print(
            f"Time to the accuracy of {library}'s best ({learner}): {format_time_to_accuracy(ours, best)}", flush=True
        )


def main() -> None:
    path_pairs, run_count = timing.parse_arguments(__doc__, default_run_count=3)
    with tempfile.TemporaryDirectory() as directory:
        for train, test in path_pairs:
            print(f"\n{train}: medians of {run_count} runs")
            print_report(timing.compare_programs(build_programs(train, test, directory), run_count))


if __name__ == "__main__":
    main()
