"""Compare auto_fit and --auto with scikit-learn's gradient boosting, tuned linear SVM and SGD, if it is installed."""

from importlib.util import find_spec
from statistics import fmean

import timing

AUTO_FIT_SOURCE = """import math
from online_toolkit import auto_fit, read_libsvm
model = auto_fit(read_libsvm(sys.argv[1]))
outcomes = [(model.predict_proba_one(x), y) for x, y in read_libsvm(sys.argv[2])]
print(f"Accuracy: {sum(max(p, key=p.get) == y for p, y in outcomes)}/{len(outcomes)}")
print(f"Log loss: {-sum(math.log(max(p.get(y, 0), 1e-15)) for p, y in outcomes) / len(outcomes):.6f}")
"""


def main() -> None:
    path_pairs, run_count = timing.parse_arguments(__doc__, default_run_count=1)
    peer_learners = ["boosting", "svm", "default"] if find_spec("sklearn") else []
    all_results = []
    for train, test in path_pairs:
        programs = {
            "--auto": [[*timing.LIBSVM_COMMAND, train, test, "--auto"]],
            "auto_fit": [timing.build_python_command(AUTO_FIT_SOURCE, train, test)],
        }
        programs |= {name: [[*timing.PEER_COMMAND, "sklearn", name, train, test]] for name in peer_learners}
        results = timing.compare_programs(programs, run_count)
        print(train, *(f"  {name:9} {result}" for name, result in results.items()), sep="\n", flush=True)
        all_results.append(results)
    for name in all_results[0]:
        print(f"Mean {name:9}", timing.Result(*map(fmean, zip(*(results[name] for results in all_results)))))


if __name__ == "__main__":
    main()
