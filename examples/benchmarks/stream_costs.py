"""Time one epoch of the stream recipe and a test, as separate processes, beside river's forest if it is installed."""

from importlib.util import find_spec

import timing

RECIPE_FLAGS = ["-a", "ftrl", "--bins", "8", "--pairs", "--cells", "48"]
RECIPE_SOURCE = """from online_toolkit import FTRL, Classifier, read_libsvm
model = Classifier(FTRL(), bins=8, pairs=True, cells=48)
for x, y in read_libsvm(sys.argv[1]):
    model.learn_one(x, y)
is_correct = [model.predict_one(x) == y for x, y in read_libsvm(sys.argv[2])]
print(f"Accuracy: {sum(is_correct)}/{len(is_correct)}")
"""


def main() -> None:
    path_pairs, run_count = timing.parse_arguments(__doc__, default_run_count=1)
    for train, test in path_pairs:
        programs = {
            "learn_one": [timing.build_python_command(RECIPE_SOURCE, train, test)],
            "--stream": [[*timing.LIBSVM_COMMAND, train, test, *RECIPE_FLAGS, "--stream"]],
        }
        if find_spec("river"):
            programs["forest"] = [[*timing.PEER_COMMAND, "river", "forest", train, test]]
        results = timing.compare_programs(programs, run_count)
        print(train, *(f"  {name:9} {result}" for name, result in results.items()), sep="\n", flush=True)


if __name__ == "__main__":
    main()
