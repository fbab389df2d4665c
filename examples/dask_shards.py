"""Distributed training on shard files with Dask, by iterative parameter mixing (McDonald, Hall and Mann 2010).

In each round, a replica of the model trains for one epoch on each shard, and then the replicas are averaged.
On an existing cluster, the scheduler and the workers all need online_linear, and the workers must see the shards
at the same paths. Training tolerates the failure of a worker.

The paper averages perceptrons uniformly. This differs in two ways. A feature is averaged only over the replicas that
have seen it; otherwise a token that occurs in one shard of four would get a quarter of its weight. AROW's variances
are averaged too, so that the next round does not update converged weights at the initial step size.
"""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

from common import SAMPLE_PATHS

from online_linear import AROW, Key, State, from_dict, read_libsvm

INITIAL_VALUES = {"w": 0.0, **AROW.buffers}
SAMPLE_SHARD_COUNT = 4


def read_labels(shard_path: str) -> list[Key]:
    return list(dict.fromkeys(y for _, y in read_libsvm(shard_path)))


def train_replica(shard_path: str, model_json: str, seed: int) -> State:
    model: AROW = from_dict(json.loads(model_json))
    return model.partial_fit(read_libsvm(shard_path), shuffle=True, seed=seed).to_dict()


def decode_column(state: State, buffer_name: str, class_index: int) -> list[float]:
    """Return a value for each feature, then the bias. A saved model run-length encodes n initial values as [n]."""
    values = []
    for item in state["buffers"][buffer_name][class_index]:
        values += [INITIAL_VALUES[buffer_name]] * item[0] if isinstance(item, list) else [item]
    return values


def mix_parameters(replicas: list[State], initial_state: State) -> State:
    """Average each weight and variance over the replicas that have its feature. Requires AROW with average=False."""
    features = list(dict.fromkeys(chain.from_iterable(replica["features"] for replica in replicas)))

    def average_column(buffer_name: str, class_index: int) -> list[float]:
        values_by_feature = defaultdict(list)
        for replica in replicas:
            for feature, value in zip([*replica["features"], None], decode_column(replica, buffer_name, class_index)):
                values_by_feature[feature].append(value)
        return [fmean(values_by_feature[feature]) for feature in [*features, None]]  # None is the bias

    buffers = {
        name: [average_column(name, class_index) for class_index in range(len(columns))]
        for name, columns in initial_state["buffers"].items()
    }
    t = initial_state["t"] + sum(replica["t"] - initial_state["t"] for replica in replicas)
    return {**initial_state, "t": t, "features": features, "buffers": buffers}


def create_client(scheduler_address: str | None) -> Any:
    """Connect to the scheduler. Without an address, start a local cluster that listens only on loopback."""
    try:
        from dask import config
        from dask.distributed import Client
    except ImportError:
        sys.exit('This example needs Dask: pip install "dask[distributed]"')
    config.set({"distributed.admin.large-graph-warning-threshold": "4 GiB"})  # the task graph contains the model
    if scheduler_address:
        return Client(scheduler_address)
    return Client(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # Each process starts an HTTP server, even without a dashboard.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    )


def check_cluster(client: Any) -> None:
    """Raise ValueError unless the scheduler and every worker can import online_linear."""
    has_module = {"the scheduler": client.run_on_scheduler(lambda: bool(find_spec("online_linear")))}
    has_module |= client.run(lambda: bool(find_spec("online_linear")))
    if nodes := [node for node in has_module if not has_module[node]]:
        raise ValueError(f"online_linear is missing on {', '.join(nodes)}: install it there, or add it to PYTHONPATH")


def train_model(client: Any, shard_paths: list[str], round_count: int) -> State:
    # All replicas must use the same class indices, so register every label first.
    labels = dict.fromkeys(chain(*client.gather(client.map(read_labels, shard_paths))))
    state = AROW().partial_fit([([], y) for y in labels]).to_dict()
    for round_index in range(round_count):
        # Dask recomputes a task's result if its worker fails, whereas scattered data would be lost.
        model_json = client.submit(str, json.dumps(state), pure=False)
        futures = [client.submit(train_replica, path, model_json, round_index) for path in shard_paths]
        state = mix_parameters(client.gather(futures), state)
        print(f"Round {round_index + 1} of {round_count}", file=sys.stderr, flush=True)
    return state


def write_sample_shards(output_directory: str) -> list[Path]:
    lines = Path(SAMPLE_PATHS[0]).read_text("utf-8").splitlines(keepends=True)
    paths = [Path(output_directory, f"{index}.txt") for index in range(SAMPLE_SHARD_COUNT)]
    for index, path in enumerate(paths):
        path.write_text("".join(lines[index::SAMPLE_SHARD_COUNT]), "utf-8")
    return paths


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shards", nargs="*", help="libsvm files (default: four shards of the synthetic sample)")
    parser.add_argument("--test", help="a libsvm file to evaluate on")
    parser.add_argument("--save", help="the output path for the model, which must not exist")
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler (default: start a local cluster)")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error(f"--rounds must be at least 1, got {args.rounds}")
    if args.shards and not (args.test or args.save):
        parser.error("shard files require --test or --save; otherwise the trained model is discarded")
    if args.save and (Path(args.save).exists() or not Path(args.save).parent.is_dir()):
        parser.error(f"--save must be a new file in an existing directory, got {args.save}")
    if args.test and not Path(args.test).is_file():
        parser.error(f"--test must be an existing file, got {args.test}")
    return args


def main() -> None:
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as directory, create_client(args.scheduler) as client:
        check_cluster(client)
        shard_paths = [str(Path(shard).resolve()) for shard in args.shards or write_sample_shards(directory)]
        model = from_dict(train_model(client, shard_paths, args.rounds))
    if args.save:
        model.save(args.save)
    if args.test or not args.shards:
        accuracy = model.accuracy(read_libsvm(args.test or SAMPLE_PATHS[1]))
        print(f"Accuracy after {args.rounds} rounds on {len(shard_paths)} shards: {accuracy:.4f}")


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
