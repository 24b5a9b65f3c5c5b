"""The training job, run in this process."""

import pytest

import supfl_core as sf
from supfl_core.jobs import Job, targets
from supfl_core.jobs.worker import JobContext, _Stopped


class Watched(JobContext):
    """Keeps the bar's positions, and presses Stop at report number `stop_at`."""

    def __init__(self, folder, stop_at=None):
        super().__init__(Job(folder), sf.Workspace.default())
        self.shares, self.stop_at = [], stop_at

    def update(self, done, total, what, **details):
        if "history" in details:
            if len(self.shares) == self.stop_at:
                self._job.stop()
            self.shares.append(done / total)


def train(context, method):
    return targets.train(context, {"path": "demo"}, method, 0, {"epochs": 2}, {})


def saved():
    return list(sf.Workspace.default().models(sf.load_task("demo")).glob("*.supfl"))


@pytest.mark.parametrize("method", ["supfl-time", "supfl-linear", "dpp-mle"])
def test_stop_keeps_a_model_only_once_it_has_learned(method, tmp_path):
    with pytest.raises(_Stopped):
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
