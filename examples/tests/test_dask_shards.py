"""Tests of dask_shards.py."""

import copy
import os
import subprocess
import sys
import time

import online_linear as ol
from online_linear import AROW
from test_online_linear import (
    DATA,
    ROOT,
    Case,
    format_libsvm,
    needs_data,
    needs_package,
    read_dataset,
    run_python,
    slow,
)

SCRIPT = ROOT / "examples/dask_shards.py"


class DaskShards(Case):
    def test_mix_parameters_averages_over_replicas_that_have_the_feature(self):
        initial = AROW(bias=0).partial_fit([({}, "a"), ({}, "b"), ({}, "c")])
        replicas = [copy.copy(initial).partial_fit([(x, "a")]) for x in ({"both": 1.0, "one": 1.0}, {"both": 1.0})]
        mix_parameters = self.import_example("dask_shards").mix_parameters
        mixed = ol.from_dict(mix_parameters([replica.to_dict() for replica in replicas], initial.to_dict()))
        self.assert_close(mixed.weights("a"), {"both": (1 / 5 + 1 / 3) / 2, "one": 1 / 5})

    def test_round_count_below_one_is_rejected(self):
        for round_count in 0, -3:
            result = run_python("-B", SCRIPT, "--rounds", round_count, text=True)
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertIn(f"--rounds must be at least 1, got {round_count}", result.stderr)


@slow
@needs_package("dask")
class DaskCluster(Case):
    def start_cluster(self, scheduler_python_path):
        """Start a scheduler and two workers as subprocesses. Return the scheduler's address and the workers."""
        from dask.distributed import Client

        def start_process(python_path, *argv):
            command = [sys.executable, "-m", "dask", *argv, "--scheduler-file", "cluster.json"]
            command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            environment = {**os.environ, "PYTHONPATH": python_path}
            process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            self.addCleanup(process.wait)
            self.addCleanup(process.kill)
            return process

        scheduler = start_process(scheduler_python_path, "scheduler", "--port", "0")
        workers = [start_process(str(ROOT), "worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        deadline = time.monotonic() + 60
        while not os.path.exists("cluster.json") and time.monotonic() < deadline:
            time.sleep(0.1)
        with Client(scheduler_file="cluster.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            self.assert_listens_only_on_loopback([process.pid for process in (scheduler, *workers)])
            return client.scheduler.address, workers

    def assert_listens_only_on_loopback(self, process_ids):
        import psutil  # a dependency of Dask

        processes = [psutil.Process(process_id) for process_id in process_ids]
        processes += [child for process in processes for child in process.children(recursive=True)]
        connections = [connection for process in processes for connection in process.net_connections()]
        hosts = {connection.laddr.ip for connection in connections if connection.status == psutil.CONN_LISTEN}
        self.assertEqual(hosts, {"127.0.0.1"})

    def test_local_cluster_learns_the_sample(self):
        self.assertGreater(self.parse_last_number(self.run_example("dask_shards")), 0.9)

    def test_local_cluster_listens_only_on_loopback(self):
        command = [sys.executable, "-B", SCRIPT, "--rounds", "20"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as job:
            try:
                self.assertIn("Round 1", job.stderr.readline())
                self.assert_listens_only_on_loopback([job.pid])
            finally:
                job.communicate(timeout=300)

    @needs_data
    def test_accuracy_on_a9a_is_within_half_a_point_of_serial_training(self):
        train, test = read_dataset("a9a", "train"), read_dataset("a9a", "test")
        shards = [self.write_file(format_libsvm(train[index::4]), f"shard{index}") for index in range(4)]
        accuracy = self.parse_last_number(self.run_example("dask_shards", *shards, "--test", DATA / "a9a.test"))
        self.assertAlmostEqual(accuracy, AROW().fit(train, epochs=5).accuracy(test), delta=0.005)

    def test_worker_failure_does_not_change_the_model(self):
        address, workers = self.start_cluster(str(ROOT))
        arguments = ["--scheduler", address, "--rounds", "40", "--save"]
        self.run_example("dask_shards", *arguments, "expected.json")
        command = [sys.executable, "-B", SCRIPT, *arguments, "actual.json"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as job:
            self.assertIn("Round 1", job.stderr.readline())
            workers[0].kill()
            self.assertIn("Round 40", job.communicate(timeout=300)[1])
        self.assertEqual(ol.load("actual.json").to_dict(), ol.load("expected.json").to_dict())

    def test_error_names_the_scheduler_that_lacks_the_module(self):
        if not run_python("-Ic", "import online_linear").returncode:
            self.skipTest("online_linear is installed, so every scheduler can import it")
        address, _ = self.start_cluster("")
        result = run_python("-B", SCRIPT, "--scheduler", address, text=True)
        self.assertRegex(result.stderr, r"\Aerror: online_linear is missing on the scheduler: .*\n\Z")
