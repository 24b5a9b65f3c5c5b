import os
import signal
import time
from dataclasses import replace
from unittest.mock import Mock

import pytest

import supfl_core as sf
from supfl_core.base.errors import LimitError
from supfl_core.project.jobs import advance, latest_job, start_job, unseen_jobs
from supfl_core.project.opening import extraction_job, job_kind
from supfl_core.project.targets import extract
from tests.browser.driver import ROOT
from tests.project import toy_jobs


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    started = []

    def start(name, kind="test", visitor=None, **arguments):
        workspace = replace(sf.Workspace.default(), visitor=visitor)
        started.append(start_job(workspace, kind, getattr(toy_jobs, name), **arguments))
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


@pytest.mark.parametrize("refused", ["write_atomically", "write_document"])
def test_a_start_that_is_cut_short_leaves_no_job_that_waits_for_ever(start, monkeypatch, refused):
    with monkeypatch.context() as full_disk, pytest.raises(sf.StorageError):
        full_disk.setattr(f"supfl_core.project.jobs.{refused}", Mock(side_effect=OSError))
        start("add", a=1, b=1)
    assert not unseen_jobs(sf.Workspace.default())
    assert start("add", a=2, b=2).wait(60).result == 4


def test_jobs_wait_their_turn_and_each_starts_the_next(start, monkeypatch):
    monkeypatch.setenv("SUPFL_JOBS", "1")
    first, dropped, last = start("count", "a"), start("count", "b"), start("add", "c", a=1, b=2)
    assert [job.waiting for job in (first, dropped, last)] == [False, True, True]
    assert last.running and start("add", "c", a=5, b=5) == last
    dropped.stop()
    assert dropped.status().state == "stopped" and last.waiting
    first.stop()
    assert last.wait().result == 3  # Started by the first job's process, and not by this one.
    assert dropped.request["pid"] is None


def test_eight_videos_are_copied_one_at_a_time_the_latest_first(start):
    copies = [start("count", f"proxy-{i}") for i in range(8)]
    assert [job for job in copies if not job.waiting] == copies[:1]
    os.kill(copies[0].request["pid"], signal.SIGKILL)  # As when the computer is turned off.
    assert copies[0].wait().state == "failed"
    advance(sf.Workspace.default().root)
    assert [job for job in copies[1:] if not job.waiting] == copies[-1:]


def test_a_visitor_has_a_limit_and_does_not_keep_others_waiting(start):
    own = [start("count", f"job-{i}", "ann") for i in range(4)]
    with pytest.raises(LimitError, match="4 jobs"):
        start("count", "job-5", "ann")
    other = start("count", "job-1", "bob")
    own[0].kill()
    own[0].wait()
    advance(sf.Workspace.default().root)
    assert not other.waiting and own[2].waiting


def test_an_extraction_is_found_under_another_model(start, monkeypatch):
    monkeypatch.setenv("SUPFL_JOBS", "1")
    workspace, source = sf.Workspace.default(), {"path": "demo"}
    start("count")
    job = start_job(workspace, job_kind("extract", source), extract, source=source)
    assert extraction_job(source | {"segment_frames": 8}, workspace) == job
    assert extraction_job({"path": "elsewhere"}, workspace) is None
    job.stop()


def test_the_last_finished_job_outlasts_any_number_of_stopped_ones(start):
    assert (finished := start("add", a=1, b=1)).wait().state == "done"
    for _ in range(8):
        (job := start("count")).kill()
        job.wait()
    assert finished.status().result == 2
