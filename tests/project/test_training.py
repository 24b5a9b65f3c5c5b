"""Retraining in the background. The jobs run in this process."""

import pytest
from typer.testing import CliRunner

import supfl_core as sf
from supfl_core.cli.main import app
from supfl_core.marking import Add
from supfl_core.methods.supfl_time.method import SupflTime
from supfl_core.project import training
from supfl_core.project.jobs import Abandoned, Job, JobContext
from supfl_core.project.project import Project
from tests.marking.folders import mark, recordings

RECIPE = {"method": "supfl-linear", "seed": 3, "settings": {"epochs": 1}, "plan": {}}


@pytest.fixture
def folder(tmp_path):
    return recordings(tmp_path / "task", "abcde")


def run(folder, job, **options):
    context = JobContext(Job(folder.parent / job), sf.Workspace.default())
    return training.train(context, {"path": str(folder)}, **RECIPE, **options)


def titles(folder):
    return [m.title for m in Project(sf.load_task(folder)).models.values() if m.path]


def test_automatic_models_do_not_pile_up_and_the_users_own_stay(folder):
    for name in "abcde":
        mark(folder, **{name: 5})
        saved = run(folder, name, automatic=name != "a")
        if name == "b":
            project = Project(sf.load_task(folder))
            project.rename_model(project.models[saved], "kept")
    assert titles(folder) == [
        "supfl-linear-5-videos",
        "supfl-linear-4-videos",
        "kept",
        "supfl-linear-1-video",
    ]


def test_a_recording_that_is_finished_during_a_training_is_learned_next(folder, monkeypatch):
    mark(folder, a=5)
    add = Project.add_model

    def finish_another(*arguments, **facts):
        monkeypatch.setattr(Project, "add_model", add)
        mark(folder, b=5)
        Job(folder.parent / "job").ask_again()
        return add(*arguments, **facts)

    monkeypatch.setattr(Project, "add_model", finish_another)
    run(folder, "job")
    project = Project(sf.load_task(folder))
    assert project.load().trained_on == ("a", "b") and project.model.facts.automatic


def test_a_stopped_retraining_leaves_no_model(folder, monkeypatch):
    mark(folder, a=5)
    monkeypatch.setattr(
        JobContext, "update", lambda context, done, *_, **__: done and context.job.stop()
    )
    with pytest.raises(Abandoned):
        run(folder, "job", automatic=True)
    assert not titles(folder)


def test_it_retrains_as_before_unless_the_model_knows_more_than_is_marked(folder, monkeypatch):
    monkeypatch.setattr(Project, "start_job", lambda *_, **arguments: arguments)
    task = sf.load_task(folder)
    assert training.retrain(Project(task), {}) is None
    mark(folder, a=5)
    assert training.retrain(Project(task), {})["method"] == "supfl-time"
    run(folder, "job")
    assert training.retrain(Project(task), {}) == RECIPE | {"source": {}, "automatic": True}
    Project(task).add_model(sf.make_method("even").fit(sf.load_task("demo").videos))
    assert training.retrain(Project(task), {}) is None


def test_answers_in_an_unfinished_recording_train_in_the_app_and_the_command(folder, monkeypatch):
    mark(folder, a=5, b=6).apply("c", Add({"x": sf.Mark(4, "pour"), "y": sf.Mark(15, "pour")}))
    offered, fit = [], SupflTime._fit

    def spy(method, train, validation, on_epoch):
        offered.append({video.name: len(video.marks) for video in train if not video.exhaustive})
        fit(method, train, validation, on_epoch)

    monkeypatch.setattr(SupflTime, "_fit", spy)
    context = JobContext(Job(folder.parent / "job"), sf.Workspace.default())
    saved = training.train(
        context, {"path": str(folder)}, method="supfl-time", seed=0, settings={"epochs": 0}, plan={}
    )
    assert saved == "2-videos-2-answers.supfl"
    arguments = ["train", str(folder), "--out", str(folder.parent / "m"), "--set", "epochs=0"]
    printed = CliRunner().invoke(app, arguments)
    assert printed.exit_code == 0 and "Mark another recording: " in printed.stdout
    assert offered == [{"c": 2}] * 2
    plan = training.training_plan(sf.with_marks(sf.load_task(folder)))
    assert plan.learns_from(type(sf.make_method("ms-tcn"))) == ["2 videos"]
