"""The second release's work, as its `pack_work` wrote it. Never rewrite the file.

It has marks of "a", in which "grsap" was renamed to "grasp"; a model that was fitted to "a";
discovered steps, of which the third was named; a boundary moved in "b"; notes, a verdict and a
choice.
"""

import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import supfl_core as sf
from supfl_core.marking import Clear
from supfl_core.marking.steps import Steps
from supfl_core.project.opening import kept_options
from supfl_core.project.project import Project

STORED = Path(__file__).parents[1] / "fixtures/v2/whole-work.zip"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tea/features").mkdir(parents=True)
    for i, name in enumerate("abcd"):
        np.save(tmp_path / f"tea/features/{name}.npy", np.repeat(np.eye(3), [10, 10 + i, 10], 0))
    (tmp_path / "tea/task.toml").write_text("fps = 1\n")
    (tmp_path / "tea/steps.csv").write_text("video,start,end,step\nc,0,10,grsap\nc,10,22,pour\n")
    return tmp_path / "tea"


@pytest.fixture(params=["in the workspace", "loaded"])
def task(folder, request):
    """With its training video renamed since."""
    if request.param == "loaded":
        sf.load_work(sf.load_task(folder), STORED)
        assert kept_options(folder, None, sf.Workspace.default()) == {"stride_frames": 1}
    else:
        with zipfile.ZipFile(STORED) as archive:
            archive.extractall(Project(sf.load_task(folder)).work.folder)
    (folder / "features/a.npy").rename(folder / "features/z.npy")
    return sf.load_task(folder)


def test_it_opens_whole_and_follows_a_renaming(task):
    models = Project(task).models
    project, video = Project(task, model=models["discovered.supfl"]), task.video("b")
    skip = {"kind": "not_found", "video": "d", "run": "d", "start": 0.0, "end": 0.0}
    for grasp, second in [("grasp", "Step 2"), ("hold", "tip")]:
        marked = project.marked()
        assert marked.video("z").marks == (sf.Mark(5, grasp), sf.Mark(15, "pour"))
        assert marked.video("c").representative_names == (grasp, "pour")
        assert project.notes == {grasp: "By the handle", second: "Slowly", "serve": "Hot"}
        report = SimpleNamespace(findings=pd.DataFrame([skip | {"step": grasp}]))
        assert project.answers(report) == ["confirmed"]
        summary = project.corrected(video, project.load().summarize(video))
        assert [(step.name, step.start, step.source) for step in summary.steps] == [
            ("Step 1", 0, "person"),
            (second, 9.5, "person"),
            ("serve", 21, "person"),
        ]
        project.change_steps(lambda steps, old=grasp: steps.renamed(old, "hold"))
        project.change_steps(lambda s, old=second: s.renamed(old, "tip", in_model=True))
    for _ in range(4):
        project.change_steps(Steps.undone)
    assert project.load().steps == ("Step 1", "Step 2", "serve")
    assert not project.apply("b", Clear(), "chapters").pins


def test_a_video_that_the_release_saw_renamed_is_still_a_training_video(task):
    catalogue = Project(task).work.folder / "recordings.json"
    catalogue.write_text(catalogue.read_text().replace('"name": "a"', '"name": "z"'))
    project = Project(task, model=Project(task).models["even.supfl"])
    assert project.roles(project.marked())["z"] == "training"


def test_a_model_that_knew_only_names_keeps_its_training_video(task):
    project = Project(task, model=Project(task).models["even.supfl"])
    assert project.roles(project.marked()) == {"z": "training", "c": "test"}
    assert (
        Project(task, model=Project(task).models["discovered.supfl"])
        .load()
        .learned_from(task.video("z"))
    )
