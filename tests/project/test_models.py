import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.methods import model_file
from supfl_core.project.project import Project
from supfl_core.task import Split
from tests.marking.folders import mark, recordings


def fitted(fps):
    frames = np.random.default_rng(0).normal(size=(200, 4))
    task = sf.Task.from_arrays({"a": frames}, marks={"a": [1.0, 3.0]}, fps=fps)
    return task, sf.make_method("even").fit(task.videos)


def test_a_saved_model_is_read_again_only_once_it_has_changed(tmp_path):
    workspace, (task, method) = sf.Workspace(tmp_path), fitted(10)
    path = Project(task, workspace).add_model(method)

    with patch.object(model_file, "read_model", wraps=model_file.read_model) as read:
        assert [Project(task, workspace).models[path.name].spec.fps for _ in range(3)] == [10] * 3
        assert read.call_count == 1

        later = path.stat().st_mtime + 10
        fitted(20)[1].save(path)
        os.utime(path, (later, later))
        assert Project(task, workspace).models[path.name].spec.fps == 20


def test_models_are_renamed_and_deleted_and_say_when_to_doubt_them(tmp_path):
    workspace, task = sf.Workspace.default(), mark(recordings(tmp_path), a=1).task

    project = Project(task)

    def listed():
        models = (model for model in Project(task, workspace).models.values() if model.path)
        return {model.title: project.cautions(model, sf.with_marks(task)) for model in models}

    whole = Project(task, workspace).add_model(sf.make_method("even"))
    short = Project(task, workspace).add_model(sf.make_method("even"), stopped=True)
    with pytest.raises(sf.InputError, match="Another model"):
        project.rename_model(project.models[short.name], "even")
    short = project.rename_model(project.models[short.name], "../first try")
    assert listed() == {"even": [], "first_try": ["stopped early"]}

    whole.with_suffix(".json").unlink()  # As the first release saved models.
    assert listed()["even"] == []
    mark(tmp_path, b=2)
    assert [words[-1] for words in listed().values()] == ["older than the marks"] * 2
    project.delete_model(project.models[short.name])
    assert list(workspace.models(task).iterdir()) == [whole]


def roles(task, trained_on):
    Project(task).add_model(sf.make_method("even").fit([task.video(name) for name in trained_on]))
    return Project(task).roles(task)


def test_roles_follow_the_split_that_the_model_was_trained_on():
    demo = sf.load_task("demo")
    task = replace(demo, videos=demo.videos[:4])
    a, b, c, d = (video.name for video in task.videos)
    assert roles(task, []) == {}
    assert roles(task, [a]) == {a: "training", b: "test", c: "test", d: "test"}

    splits = {1: Split(train=(a, b), validation=(), test=(c, d)), 2: Split((c, d), (), (a, b))}
    task = replace(task, splits=splits)
    assert roles(task, []) == {a: "training", b: "training", c: "test", d: "test"}
    assert roles(task, [c]) == {a: "test", b: "test", c: "training", d: "training"}


def test_a_renamed_training_video_stays_one(tmp_path):
    task = sf.with_marks(mark(recordings(tmp_path), a=1, b=2).task)
    method = sf.make_method("supfl-linear", epochs=1).fit([task.video("a")])
    Project(sf.load_task(tmp_path)).add_model(method)
    for old, new in [("a", "z"), ("b", "a")]:
        (tmp_path / f"features/{old}.npy").rename(tmp_path / f"features/{new}.npy")
    project = Project(sf.load_task(tmp_path))
    assert project.roles(project.marked()) == {"z": "training", "a": "test"}
    assert [v.name for v in project.task.videos if project.load().learned_from(v)] == ["z"]


def test_the_user_overrules_unfamiliar_for_every_model_and_under_any_name(tmp_path):
    np.save(recordings(tmp_path) / "features/c.npy", np.zeros((80, 3)))
    task = mark(tmp_path, a=1, b=2).task
    method = sf.make_method("supfl-linear", epochs=1).fit(sf.with_marks(task).videos)
    Project(task).add_model(method)

    def familiar(name, **options):
        project = Project(sf.load_task(tmp_path))
        return project.load().summarize(project.task.video(name), **options).familiar

    assert not familiar("c") and familiar("c", marks=[sf.Mark(3, "pour")])
    key = Project(task).model_key
    Project(task).trust("c")
    assert Project(task).model_key != key
    Project(task).add_model(method)
    (tmp_path / "features/c.npy").rename(tmp_path / "features/z.npy")
    assert familiar("z")
    Project(sf.load_task(tmp_path)).trust("z", sound=False)
    assert not familiar("z")


def test_models_that_are_saved_at_once_under_one_name_are_all_kept():
    task, method = fitted(10)
    with ThreadPoolExecutor(6) as threads:
        paths = set(threads.map(lambda _: Project(task).add_model(method, "mine"), range(12)))
    assert len(paths) == 12 and paths == set(sf.Workspace.default().models(task).glob("*.supfl"))
