import os
import signal
import time

import pytest

import supfl_core as sf
from supfl_core.jobs import latest_job, start_job
from tests.browser.driver import ROOT
from tests.jobs import targets


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    started = []

    def start(name, **arguments):
        target = getattr(targets, name)
        started.append(start_job(sf.Workspace.default(), "test", target, **arguments))
        return started[-1]

    yield start
    for job in started:
        job.kill()


def under_way(job):
    while job.running and job.status().what != "counting":
        time.sleep(0.02)
    return job


def test_a_job_is_found_again_with_its_result(start):
    start("add", a=2, b=3)
    status = latest_job(sf.Workspace.default(), "test").wait()
    assert (status.state, status.result, status.details) == ("done", 5, {"seen": [2, 3]})
    assert latest_job(sf.Workspace.default().for_visitor("other"), "test") is None


@pytest.mark.parametrize(
    ("name", "reason"), [("refuse", "The folder is empty."), ("crash", "ZeroDivisionError")]
)
def test_a_job_that_raises_has_failed_with_the_reason(start, name, reason):
    status = start(name).wait()
    assert status.state == "failed" and status.error.startswith(reason)


def test_a_job_that_dies_has_failed(start):
    job = under_way(start("count"))
    os.kill(job.request["pid"], signal.SIGKILL)
    status = job.wait()
    assert status.state == "failed" and "killed, or ran out of memory" in status.error


def test_one_job_of_a_kind_runs_until_it_is_stopped(start):
    job = under_way(start("count"))
    assert start("count") == job
    job.stop()
    assert job.wait().state == "stopped"
    assert start("add", a=1, b=1) != job


def test_a_wrong_call_is_refused_before_a_process_starts(start):
    with pytest.raises(TypeError, match="'b'"):
        start("add", a=2)
    assert latest_job(sf.Workspace.default(), "test") is None
