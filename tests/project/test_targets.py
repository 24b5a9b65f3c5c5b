"""Jobs, run in this process."""

import pytest

import supfl_core as sf
from supfl_core.marking import Add
from supfl_core.project import jobs, targets, training
from supfl_core.project.jobs import Abandoned, Job, JobContext
from tests.video.clips import write_clip


class Watched(JobContext):
    """Keeps the bar's positions, and presses Stop at report number `stop_at`."""

    def __init__(self, folder, stop_at=None):
        super().__init__(Job(folder), sf.Workspace.default())
        self.shares, self.stop_at = [], stop_at

    def update(self, done, total, what, **details):
        if "history" in details:
            if len(self.shares) == self.stop_at:
                self.job.stop()
            self.shares.append(done / total)


def train(context, method):
    return training.train(
        context, {"path": "demo"}, method=method, seed=0, settings={"epochs": 2}, plan={}
    )


def saved():
    return list(sf.Workspace.default().models(sf.load_task("demo")).glob("*.supfl"))


@pytest.mark.parametrize("method", ["supfl-time", "supfl-linear", "dpp-mle"])
def test_stop_keeps_a_model_only_once_it_has_learned(method, tmp_path):
    with pytest.raises(Abandoned):
        train(Watched(tmp_path / "early", stop_at=0), method)
    assert not saved()
    name = train(Watched(tmp_path / "later", stop_at=1), method)
    assert [path.name for path in saved()] == [name]


@pytest.mark.parametrize("method", ["supfl-time", "supfl-linear"])
def test_the_bar_fills_once_over_the_whole_run(method, tmp_path):
    train(context := Watched(tmp_path), method)
    assert context.shares == sorted(context.shares)
    assert 0 < context.shares[2] <= 0.5  # The first run is over, and more are planned.
    assert context.shares[-1] == 1 or len(context.shares) == 3  # A refit may prove needless.


def test_refused_writes_of_the_status_do_not_fail_a_job(tmp_path, monkeypatch):
    refusals, write = iter([True] * 3), jobs.write_document

    def refuse_at_first(*arguments):
        if next(refusals, False):
            raise sf.StorageError("Access is denied.")
        return write(*arguments)

    monkeypatch.setattr(jobs, "write_document", refuse_at_first)
    context = JobContext(made := Job(tmp_path), sf.Workspace.default())
    context.update(1, 2, "adding")
    context.finish(state="done", result=5)
    assert (made.status().state, made.status().result) == ("done", 5)


def test_the_video_that_the_user_marks_is_extracted_first(tmp_path):
    for seconds, name in enumerate("ab", 1):
        write_clip(tmp_path / f"{name}.mp4", seconds=seconds)
    source = {"path": str(tmp_path), "backbone": "quick"}
    sf.MarkStore(sf.load_task(**source)).apply("b", Add({"pin": sf.Mark(0.5)}))
    context, names = JobContext(Job(tmp_path / ".job"), sf.Workspace.default()), []
    context.progress = lambda done, total, name: names.append(name)
    targets.extract(context, source)
    assert list(dict.fromkeys(names)) == ["b", "a"]
