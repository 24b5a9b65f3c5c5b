import os
from unittest.mock import patch

import numpy as np

import supfl_core as sf
from supfl_core.methods import model_file
from supfl_core.workflow.models import add_model, models_for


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
