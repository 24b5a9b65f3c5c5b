"""What pages show of jobs that have ended, and of errors that nobody foresaw."""

import io
import shutil

import pandas as pd
import pytest

import supfl_core as sf
from supfl_core.compare.dpp_sweep import sweep_stamp
from supfl_core.datasets import DOWNLOADS
from supfl_core.marking import Add, Finish
from supfl_core.project import targets
from supfl_core.project.jobs import latest_job
from supfl_core.project.project import Project
from supfl_core.system.bundled import DEMO_FOLDER
from supfl_core.system.storage import write_document
from tests.app.test_pages import button, private, run, visit, words  # noqa: F401
from tests.marking.folders import recordings

POINTS = [{"omega": omega, "precision": 0.5, "recall": 0.5, "picks": 7} for omega in (None, 1, 2)]


def ended_job(kind, number, state, result=None, **details):
    folder = sf.Workspace.default().jobs / kind / str(number)
    write_document(folder / "job.json", "job", 1, {"arguments": {}, "pid": 0})
    status = {"state": state, "result": result, "details": details}
    write_document(folder / "status.json", "job-status", 1, {"status": status})


@pytest.mark.parametrize("state", ["done", "failed"])
def test_a_download_opens_once_and_only_for_who_asked_for_it(state, monkeypatch):
    name, opened = next(iter(DOWNLOADS)), []

    def start_job(workspace, kind, target, **arguments):
        assert (target, arguments) == (targets.fetch, {"name": name})
        ended_job(kind, 1, state)
        return latest_job(workspace, kind)

    monkeypatch.setattr("supfl_ui.home.start_job", start_job)
    monkeypatch.setattr("supfl_ui.home._open", opened.append)
    app = visit("home", task="demo")
    button(app, "Download and open").click()
    run(run(app))
    visit("home", task="demo")
    assert opened == [name] * (state == "done")


def test_dpp_keeps_its_curve_and_says_what_it_rests_on():
    task = sf.load_task("demo")
    kind = Project(task).job_kind("dpp-sweep")
    ended_job(kind, 2, "done", POINTS, learned=9, scored=1, of=sweep_stamp(task))
    ended_job(kind, 3, "stopped")
    app = visit("dpp", task="demo")
    assert "7.0 to 7.0" in words(app.caption)
    assert "scored on **1 test video**" in words(app.caption) and not app.warning

    store, video = sf.MarkStore(task), task.videos[0].name
    for edit in (Add({"new": sf.Mark(1.0, "new")}), Finish()):
        store.apply(video, edit)
    assert "is older than" in words(run(app).warning)


def test_compare_lists_its_runs_and_shows_the_finished_one(tmp_path):
    task = sf.load_task("demo")
    experiment = sf.Experiment(task, split=1, workers=1)
    finished = experiment.benchmark([])
    experiment.plan("benchmark", ["supfl-linear"])
    app = visit("compare", task="demo")
    runs = next(box for box in app.selectbox if box.label == "Results of")
    assert len(runs.options) == 2 and "unfinished · supfl-linear" in runs.options[0]
    assert runs.value == finished.path.stem and "highest F1" in words(app.markdown)

    shutil.copytree(DEMO_FOLDER, tmp_path / "other")
    other = visit("compare", task=tmp_path / "other")
    assert "Results of" not in [box.label for box in other.selectbox]


def test_jobs_and_runs_follow_a_renamed_folder_and_not_its_old_name(tmp_path):
    def labelled(seed):
        (recordings(tmp_path / "tea", seed=seed) / "steps.csv").write_text(
            "video,start,end,step\n" + "".join(f"{v},0,9,x\n{v},9,20,y\n" for v in "abc")
        )
        return sf.load_task(tmp_path / "tea")

    task, workspace = labelled(0), sf.Workspace.default()
    kind = Project(task, workspace).job_kind("dpp-sweep")
    ended_job(kind, 1, "done", POINTS, learned=2, scored=1, of=sweep_stamp(task))
    sf.Experiment(task, split=1, workers=1).benchmark([])
    folder = (tmp_path / "tea").rename(tmp_path / "coffee")
    app = visit("compare", task=folder)
    assert "Every method on one video" in words(app.subheader) and not app.warning
    app = visit("dpp", task=folder)
    assert "7.0 to 7.0" in words(app.caption) and not app.warning
    assert Project(labelled(10), workspace).job_kind("dpp-sweep") != kind


def test_the_epochs_study_exports_its_curve(monkeypatch):
    quick = {"split": 1, "workers": 1, "settings": {"supfl-linear": {"epochs": 2}}}
    results, offered = sf.Experiment(sf.load_task("demo"), **quick).curves("supfl-linear"), {}
    monkeypatch.setattr(
        "streamlit.download_button", lambda _, content, name, **__: offered.update({name: content})
    )
    visit("compare", task="demo", study="curves")
    curve = pd.read_csv(io.StringIO(offered["demo-curves-by-epoch.csv"]))
    assert set(curve.epoch) == {0, 1, 2}
    pd.testing.assert_frame_equal(curve, results.gains())


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("broken", ["frame.context.Project", "train.training_plan"])
def test_an_unexpected_error_leaves_a_way_back(monkeypatch, shared, broken):
    app = visit("train")
    monkeypatch.setattr("supfl_ui.frame.shell.is_shared", lambda: shared)
    monkeypatch.setattr(f"supfl_ui.{broken}", lambda *_, **__: {}["/srv/secret"])
    app.run()
    assert "did not expect" in words(app.error) and "secret" not in words(app.error)
    assert {"Mark", "Back to Home"} <= {link.proto.label for link in app.get("page_link")}
    assert len(app.exception) == (not shared)
