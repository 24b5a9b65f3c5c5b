from pathlib import Path

import numpy as np

import supfl_core as sf
from supfl_core.methods.supfl_time.method import SupflTime
from supfl_core.project.opening import kept_options
from supfl_core.project.project import Project
from supfl_core.system.bundled import DEMO_MODEL
from tests.app.test_jobs import ended_job
from tests.app.test_pages import button, private, run, unlabelled, visit, words  # noqa: F401
from tests.marking.folders import mark, recordings
from tests.methods.test_verdict import verdict


def test_answering_which_array_loads_that_one(unlabelled, tmp_path_factory):  # noqa: F811
    task, folder = sf.load_task(unlabelled), tmp_path_factory.mktemp("embeddings")
    video = task.video("v1")
    np.savez(folder / "v1.npz", rgb=video.features[:, :2], flow=video.features[:, 2:].T)
    app = visit("train", task=unlabelled, video="v0")
    next(box for box in app.text_input if "its path" in box.label).set_value(str(folder))
    button(app, "Load").click()
    assert "several arrays" in words(run(app).warning)
    next(box for box in app.selectbox if box.label == "Array").select("flow")
    button(app, "Load").click()
    assert not run(app).warning and not app.error
    (saved,) = sf.Workspace.default().models(task).glob("*.supfl")
    assert np.array_equal(sf.load_method(saved).embed(video), video.features[:, 2:])


def test_folds_are_drawn_over_each_other_and_kinds_of_run_side_by_side():
    stages = ["fold 1 of 2", "fold 2 of 2", "fold 1 of 2, unmarked videos", "refit 1 of 2"]
    history = [sf.Epoch(i, 1, {"inter": 1.0}, stage=stage) for stage in stages for i in (0, 1)]
    figure = sf.plots.loss_curves(history)
    assert figure.data[0].x == (0, 1, None, 0, 1, None, 2, 3, None, 4, 5)
    assert figure.layout.xaxis.ticktext == ("first<br>runs", "unmarked<br>videos", "refit")


def test_a_stopped_model_is_still_known_after_it_is_renamed():
    project = Project(sf.load_task("demo"))
    saved = project.add_model(sf.load_method(DEMO_MODEL), stopped=True, job="1")
    ended_job(project.job_kind("train"), 1, "stopped", saved.name)
    project.rename_model(project.models[saved.name], "best")
    app = visit("train", task="demo")
    assert "is saved as **best**" in words(app.success) and "no model" not in words(app.info)
    ended_job(project.job_kind("train"), 2, "stopped")
    assert "no model was saved" in words(visit("train", task="demo").info)


def with_verdict(monkeypatch, **changes):
    monkeypatch.setattr(SupflTime, "verdict", verdict(**changes))


def test_the_verdict_leads_to_the_video_to_mark(monkeypatch, tmp_path):
    folder = recordings(tmp_path)
    task = mark(folder, a=5, b=5).task
    Project(task).add_model(sf.make_method("supfl-time", epochs=0).fit(sf.with_marks(task).videos))
    with_verdict(monkeypatch, named_right=0.3, idle_unclear=True)
    started = []
    monkeypatch.setattr(Project, "start_job", lambda *_, **arguments: started.append(arguments))
    app = visit("train", task=folder)
    assert "no better than a guess" in words(app.error) and "about 30%" in words(app.subheader)
    assert "Mark another recording: c." in words(app.markdown)

    button(app, "No pauses").click()
    assert "Are there pauses" not in words(run(app).markdown)
    assert started[0]["source"]["idle"] is False
    assert kept_options(folder, None, sf.Workspace.default()) == {"idle": False}
    button(app, "Mark it").click()
    assert run(app).title[0].value == "Mark" and app.session_state["choices"]["video"] == "c"


def test_an_old_model_says_how_to_get_a_verdict():
    released = Path(__file__).parents[1] / "fixtures/v2/models/supfl-time.supfl"
    Project(sf.load_task("demo")).add_model(sf.load_method(released))
    assert "no verdict: it comes from an earlier release" in words(visit("train", task="demo").info)


def test_a_model_from_the_background_is_taken_up_once():
    project, app = Project(sf.load_task("demo")), visit("train", task="demo", model="even")
    project.add_model(sf.make_method("even"), "asked-for")
    assert run(app).session_state["choices"]["model"] == "even"
    project.add_model(sf.make_method("even"), "unasked", automatic=True)
    assert run(app).session_state["choices"]["model"] == "unasked.supfl"
    app.button(key="use-asked-for.supfl").click()
    assert run(app).session_state["choices"]["model"] == "asked-for.supfl"
