"""Time three epochs of PA1 with averaging and with each preprocessing option, through the CLI and the library."""

import timing

MODEL_BY_FLAGS = {
    "": "PA1(0.1)",
    "--average": "PA1(0.1, average=True)",
    "--scale": "Classifier(PA1(0.1), scale=True)",
    "--bins 8": "Classifier(PA1(0.1), bins=8)",
    "--pairs": "Classifier(PA1(0.1), pairs=True)",
    "--bins 8 --pairs": "Classifier(PA1(0.1), bins=8, pairs=True)",
}
SOURCE_TEMPLATE = """from online_toolkit import PA1, Classifier, read_libsvm
model = {model}.fit(read_libsvm(sys.argv[1]), epochs=3)
is_correct = [model.predict_one(x) == y for x, y in read_libsvm(sys.argv[2])]
print(f"Accuracy: {{sum(is_correct)}}/{{len(is_correct)}}")
"""


def main() -> None:
    path_pairs, run_count = timing.parse_arguments(__doc__, default_run_count=3)
    for train, test in path_pairs:
        print(f"{train}: medians of {run_count} runs")
        for flags, model in MODEL_BY_FLAGS.items():
            programs = {
                "CLI": [[*timing.LIBSVM_COMMAND, train, test, *f"3 -a pa1 --C 0.1 {flags}".split()]],
                "library": [timing.build_python_command(SOURCE_TEMPLATE.format(model=model), train, test)],
            }
            results = timing.compare_programs(programs, run_count)
            print(f"  {flags or 'none':16}", *(f"  {name} {result}" for name, result in results.items()), flush=True)


if __name__ == "__main__":
    main()
