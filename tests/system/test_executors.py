"""Local workers and a real Dask cluster give what this process gives, whatever befalls them."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import supfl_core as sf
from supfl_core.compare import runner
from supfl_core.compare.experiment import Experiment
from supfl_core.system import executors
from supfl_core.system.executors import executor
from tests.system.cluster import running_cluster, wait_until
from tests.toy import toy_task

SETTINGS = {"supfl-net": {"epochs": 3, "learning_rate": 0.05}}


def found(folder, **options):
    """Every cell's scores and picks, computed in a fresh workspace."""
    task = toy_task(noise=2.5)
    experiment = Experiment(task, settings=SETTINGS, workspace=sf.Workspace(folder), **options)
    results = experiment.benchmark(["uniform", "supfl-net"])
    assert (results.failures, results.pending) == ([], 0)
    return {key: (o.validation, o.test, o.stretches) for key, o in results.outcomes.items()}


@pytest.fixture(scope="module")
def here(tmp_path_factory):
    return found(tmp_path_factory.mktemp("here"), workers=1)


@pytest.mark.filterwarnings("error:A worker stopped")
def test_local_workers_give_the_same_results(here, tmp_path):
    assert found(tmp_path, workers=2) == here


def test_a_cluster_gives_the_same_results_though_it_loses_a_worker(here, tmp_path):
    with running_cluster(tmp_path) as (address, _, workers):

        def kill_one(done, total, what):
            if done == total - 7:  # The untrained methods are done, and the fits under way.
                workers[0].kill()

        assert found(tmp_path / "caller", scheduler=address, progress=kill_one) == here
        assert workers[0].poll() is not None


def test_a_scheduler_without_workers_or_that_goes_away_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 3)
    monkeypatch.setattr(executors, "WORKER_SECONDS", 0.2)
    with running_cluster(tmp_path, n_workers=0) as (address, scheduler, _):
        with pytest.raises(sf.NetworkError, match="no workers"), executor(scheduler=address):
            pass
        monkeypatch.setattr("distributed.Client.wait_for_workers", lambda *_, **__: None)
        with pytest.raises(sf.NetworkError, match="went away"), executor(scheduler=address) as pool:
            future = pool.submit(abs, -1)
            scheduler.kill()
            future.result(timeout=60)


def test_a_closed_port_is_reported(monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(sf.NetworkError, match=f"No Dask scheduler answers at {address}"):
            Experiment(toy_task(), scheduler=address).benchmark([])


@pytest.mark.parametrize("address", ["", "127.0.0.1", "tcp://127.0.0.1:http", "tcp://:1"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(sf.InputError, match="not a scheduler's"), executor(scheduler=address):
        pass


def test_a_local_worker_that_dies_costs_no_result(tmp_path):
    def die_once(flag):
        if not flag.exists():
            flag.touch()
            os._exit(1)
        return os.environ["OMP_NUM_THREADS"]

    with executor(2) as pool:
        hopeless = pool.submit(os._exit, 1)
        assert pool.submit(die_once, tmp_path / "died").result() == "1"
        with pytest.raises(sf.SupFLError, match="died twice"):
            hopeless.result()
        assert pool.submit(abs, -1).result() == 1


def test_leaving_the_block_ends_the_workers_at_once():
    with executor(1) as pool:
        worker = pool.submit(os.getpid).result()
        pool.submit(time.sleep, 10_000)
    assert not psutil.pid_exists(worker)


def test_a_script_needs_no_main_guard_and_leaves_no_worker_when_killed(tmp_path):
    script = tmp_path / "plain.py"
    script.write_text(
        "import os, time\n"
        "from supfl_core.system.executors import executor\n"
        "print('top', flush=True)\n"
        "with executor(1) as pool:\n"
        "    print(pool.submit(os.getpid).result(), flush=True)\n"
        "    pool.submit(time.sleep, 120).result()\n"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(sf.__file__).parents[1])}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, script], env=environment, **pipes) as caller:
        try:
            assert caller.stdout.readline().strip() == b"top"
            worker = psutil.Process(int(caller.stdout.readline()))
        finally:
            caller.kill()
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, 30)


def test_a_small_job_starts_no_workers(monkeypatch):
    monkeypatch.setattr(runner, "_PATIENCE_SECONDS", 10_000)
    monkeypatch.setattr(runner, "executor", lambda *_: pytest.fail("started workers"))
    results = Experiment(toy_task(), split=1, tuning=1, settings=SETTINGS).benchmark("supfl-net")
    assert results.row("supfl-net").complete


def test_a_program_ends_without_waiting_for_a_worker_of_low_priority():
    code = (
        "import os, time\n"
        "from supfl_core.system.executors import LocalProcesses\n"
        "pool = LocalProcesses(1, niceness=19)\n"
        "print(pool.submit(os.nice, 0).result())\n"
        "pool.submit(time.sleep, 10_000)\n"
        "time.sleep(0.2)\n"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=100)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, b"19", b"")


def test_a_worker_imports_nothing_from_the_current_folder(tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "random.py").write_text("open('ran', 'w')")
    (script := tmp_path / "script.py").write_text(
        "from supfl_core.system.executors import LocalProcesses\n"
        "assert LocalProcesses(1).submit(abs, -1).result() == 1\n"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(sf.__file__).parents[1])}
    subprocess.run([sys.executable, script], cwd=data, env=environment, check=True)
    assert not (data / "ran").exists()
