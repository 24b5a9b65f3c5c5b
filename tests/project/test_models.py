import os
from unittest.mock import patch

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.methods import model_file
from supfl_core.project.models import (
    add_model,
    cautions,
    delete_model,
    facts_path,
    models_for,
    rename_model,
)
from tests.marking.folders import mark, recordings


def fitted(fps):
    frames = np.random.default_rng(0).normal(size=(200, 4))
    task = sf.Task.from_arrays({"a": frames}, marks={"a": [1.0, 3.0]}, fps=fps)
    return task, sf.make_method("even").fit(task.videos)


def test_a_saved_model_is_read_again_only_once_it_has_changed(tmp_path):
    workspace, (task, method) = sf.Workspace(tmp_path), fitted(10)
    path = add_model(method, task, workspace)

    with patch.object(model_file, "read_spec", wraps=model_file.read_spec) as read:
        assert [models_for(task, workspace)[path.name].spec.fps for _ in range(3)] == [10] * 3
        assert read.call_count == 1

        later = path.stat().st_mtime + 10
        fitted(20)[1].save(path)
        os.utime(path, (later, later))
        assert models_for(task, workspace)[path.name].spec.fps == 20


def test_models_are_renamed_and_deleted_and_say_when_to_doubt_them(tmp_path):
    workspace, task = sf.Workspace.default(), mark(recordings(tmp_path), a=1).task

    def listed():
        models = (model for model in models_for(task, workspace).values() if model.path)
        return {model.title: cautions(model, sf.with_marks(task), workspace) for model in models}

    whole = add_model(sf.make_method("even"), sf.with_marks(task), workspace)
    short = add_model(sf.make_method("even"), sf.with_marks(task), workspace, stopped=True)
    with pytest.raises(sf.InputError, match="Another model"):
        rename_model(short, "even")
    short = rename_model(short, "../first try")
    assert listed() == {"even": [], "first_try": ["stopped early"]}

    facts_path(whole).unlink()  # As the first release saved models.
    assert listed()["even"] == []
    mark(tmp_path, b=2)
    assert [words[-1] for words in listed().values()] == ["older than the marks"] * 2
    delete_model(short)
    assert list(workspace.models(task).iterdir()) == [whole]
