"""The app and the command line read a task for a model in one way."""

import json
import shutil
from dataclasses import replace
from functools import partial

import pytest

from supfl_core.base.segments import FeatureSpec
from supfl_core.cli.batch import TaskOptions
from supfl_core.project.opening import (
    keep_options,
    load_source,
    open_project,
    source_for_model,
    source_for_training,
)
from supfl_core.system.bundled import DEMO_FOLDER
from supfl_core.system.workspace import Workspace

MODEL = FeatureSpec(2, 6, 3, "quick")


@pytest.fixture
def video(tmp_path):
    return shutil.copy(DEMO_FOLDER / "videos/pancakes-01.mp4", tmp_path / "new.mp4")


def in_the_app(path, spec, **options):
    load = partial(load_source, workspace=Workspace.default())
    return source_for_model({"path": str(path), **options}, spec, load)


def in_a_job(source):
    return open_project(json.loads(json.dumps(source)), Workspace.default())[1]


@pytest.mark.parametrize("conflict", [{}, {"stride_frames": 1}, {"fps": 1}, {"backbone": "dinov2"}])
def test_an_option_overrides_only_itself(video, conflict):
    expected = replace(MODEL, **conflict)
    assert TaskOptions(**conflict).open(video, MODEL).spec == expected
    assert in_a_job(in_the_app(video, MODEL, **conflict)).spec == expected


def test_another_backbone_does_not_get_the_models_weights(video):
    model = FeatureSpec(2, 6, 3, "c3d", str(video.with_name("c3d.pt")))
    assert TaskOptions(backbone="quick").open(video, model).spec == MODEL
    assert in_a_job(in_the_app(video, model, backbone="quick")).spec == MODEL


def test_a_model_of_arrays_keeps_the_duration_of_its_segments(video):
    model, options = FeatureSpec(8, 8, 4), {"backbone": "quick", "fps": 4}
    for path, given in ((video, options), ("demo", {})):
        assert TaskOptions(**given).open(path, model).spec == FeatureSpec(4, 4, 2, "quick")
        assert in_a_job(in_the_app(path, model, **given)).spec == FeatureSpec(4, 4, 2, "quick")


def test_models_that_read_alike_share_a_source_and_so_their_jobs():
    assert in_the_app("demo", FeatureSpec(8, 4, 2)) == {"path": "demo"}
    assert in_the_app("demo", FeatureSpec(8, 8, 4)) == in_the_app("demo", FeatureSpec(4, 4, 2))


def test_a_model_that_cannot_read_the_task_leaves_it_open(video):
    assert in_the_app(video, FeatureSpec()) == {"path": str(video)}


def test_a_new_model_keeps_the_backbone_of_the_last_and_takes_motion_too(video):
    workspace, source = Workspace.default(), in_the_app(video, MODEL)

    def trained():
        load = partial(load_source, workspace=workspace)
        return in_a_job(source_for_training(source, load, workspace)).spec

    assert trained() == FeatureSpec(2, 2, 1, "quick", signals=("motion", "video"))
    keep_options(video, None, workspace, {"signals": "motion", "stride_frames": 2})
    assert trained() == FeatureSpec(2, 4, 2, "quick", signals=("motion",))
