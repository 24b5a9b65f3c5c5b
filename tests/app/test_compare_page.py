"""What Compare shows of stored runs, and how it finishes them."""

from functools import partial

import supfl_core as sf
from supfl_core.base.content import fingerprint
from supfl_core.project.project import Project
from tests.app.test_pages import button, private, run, visit, words  # noqa: F401


def test_a_run_of_another_version_is_shown_whole_and_not_called_outdated(monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(sf, "__version__", "0.1.0")
        earlier.setattr("supfl_core.compare.studies.fingerprint", partial(fingerprint, "old"))
        sf.Experiment(sf.load_task("demo"), split=1, workers=1).benchmark([])
    app = visit("compare", task="demo")
    assert "from SupFL 0.1.0" in words(app.info).replace("\\", "") and not app.warning
    assert len(app.get("plotly_chart")) == 3


def test_an_older_stopped_run_is_finished_as_it_was_planned():
    task = sf.load_task("demo")
    stopped = sf.Experiment(task, split=3, workers=1).plan("benchmark", ["double-greedy"])
    sf.Experiment(task, split=1, workers=1).benchmark([])
    app = visit("compare", task="demo", run=stopped.path.stem, score="overlap_f1")
    button(app, "Finish this run").click()
    run(app)
    assert Project(task).jobs("compare-benchmark")[-1].wait().state == "done"
    finished = sf.Results.load(stopped.path)
    assert not finished.pending and len(list(stopped.path.parent.glob("*.json"))) == 2
    shown = run(app).dataframe[0].value
    assert shown.values.tolist() == finished.tables("overlap_f1")[0].rows


def test_a_run_that_other_code_planned_is_not_offered_for_finishing():
    sf.Experiment(sf.load_task("demo"), split=1, code="earlier").plan("benchmark", [])
    app = visit("compare", task="demo")
    assert "starts a new one" in words(app.info)
    assert "Finish this run" not in [each.label for each in app.button]
