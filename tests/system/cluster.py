"""A real Dask scheduler and workers, each in its own process, all on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def running_cluster(folder, n_workers=2):
    """Yield the address, the scheduler's process and the workers'. Each has its own workspace."""
    processes = []

    def start(name, *arguments):
        environment = {**os.environ, "SUPFL_HOME": str(folder / name)}
        with (folder / f"{name}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            processes.append(
                subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
            )

    contact = folder / "scheduler.json"
    try:
        start("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(contact))
        wait_until(lambda: contact.exists() and contact.read_text().strip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        for number in range(n_workers):
            alone = ["--no-nanny", "--nthreads", "1", "--local-directory", str(folder)]
            start(f"worker-{number}", "worker", address, *alone)
        log = folder / "scheduler.log"
        wait_until(lambda: log.read_text().count("Starting worker compute stream") == n_workers)
        yield address, processes[0], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
