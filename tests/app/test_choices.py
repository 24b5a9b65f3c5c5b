"""Choices about a task stay with it, and Home has no dead end."""

import io
import shutil
import zipfile

import pytest
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

import supfl_core as sf
from supfl_core.cli.batch import TaskOptions
from supfl_core.cli.main import app as cli
from supfl_core.project.models import bundled_model
from supfl_core.project.opening import keep_options, kept_options, path_work
from supfl_core.project.project import Project
from supfl_core.project.uploads import collections, store_uploads
from supfl_core.system.bundled import DEMO_FOLDER
from tests.app.test_pages import button, private, run, visit, words  # noqa: F401
from tests.datasets.folders import frames, steps_of, task_folder
from tests.marking.folders import mark, marked, recordings


def test_choices_follow_the_folder_and_give_way_to_a_model(tmp_path):
    workspace, folder = sf.Workspace.default(), task_folder(tmp_path / "tea")
    files = sorted(folder.rglob("*"))
    keep_options(folder, None, workspace, {"tier": "mine", "stride_frames": 2})
    assert sorted(folder.rglob("*")) == files
    folder = folder.rename(tmp_path / "coffee")
    assert kept_options(folder, None, workspace) == {"stride_frames": 2, "tier": "mine"}
    assert kept_options(folder, None, workspace, sf.load_task(folder).spec) == {"tier": "mine"}
    assert kept_options(folder, "other", workspace) == {}
    (path_work(folder, workspace).folder / "choices.json").write_text(
        '{"format": "supfl-choices", "version": 2}'
    )
    with pytest.raises(sf.FormatError, match="newer SupFL"):
        keep_options(folder, None, workspace, {"tier": None})


def test_a_choice_that_does_not_load_is_not_kept(tmp_path):
    app = visit("home", task=task_folder(tmp_path))
    next(box for box in app.text_input if box.label.startswith("Columns")).set_value("unit=weeks")
    button(app, "Read it this way").click()
    assert "columns.unit must be" in words(run(app).error)
    assert kept_options(tmp_path, None, sf.Workspace.default()) == {}


def test_the_demo_read_another_way_says_so_and_can_be_undone():
    app = visit("home", task="demo")
    app.number_input[2].set_value(2)
    button(app, "Read it this way").click()
    assert "read another way" in words(run(app).info) and not app.error
    button(app, "Back to the defaults").click()
    assert "never saw" in words(run(app).markdown)


def test_a_path_with_a_stray_tilde_gets_a_message():
    assert "does not exist" in words(visit("home", task="~Videos/task").error)


def zipped(folder):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(folder.parent))
    return [("task.zip", io.BytesIO(content.getvalue()))]


def test_a_corrected_zip_replaces_the_first_and_another_task_takes_the_typed_name(tmp_path):
    workspace = sf.Workspace.default()
    for name in ("typo", "Boil"):
        folder = task_folder(tmp_path / "tea", {"a.csv": f"start,end,step\n1,9,{name}"})
        task = sf.load_task(store_uploads(zipped(folder), "", workspace))
        assert (task.name, steps_of(task)) == ("tea", [(name, 1, 9)])
    task_folder(folder, {"features/a.npy": frames(500), "features/b.npy": frames(600)})
    with pytest.raises(sf.InputError, match="Type another name"):
        store_uploads(zipped(folder), "", workspace)
    assert sf.load_task(store_uploads(zipped(folder), "coffee", workspace)).name == "coffee"
    assert len(collections(workspace)) == 2


def test_an_upload_is_removed_and_its_marks_wait_for_the_next_one(tmp_path):
    workspace, folder = sf.Workspace.default(), recordings(tmp_path / "tea")

    def upload(name):
        files = [(path.name, io.BytesIO(path.read_bytes())) for path in folder.rglob("*.*")]
        return store_uploads(files, name, workspace)

    path, other = upload("tea"), store_uploads(zipped(task_folder(tmp_path / "x")), "", workspace)
    mark(path, a=3)
    app = visit("home", task=path)
    button(app, "Remove tea").click()
    assert "never saw" in words(run(app).markdown) and collections(workspace) == [other]
    assert marked(upload("tea")) == {"a": 3}


def test_the_demo_model_keeps_its_stride():
    keep_options("demo", None, sf.Workspace.default(), {"stride_frames": 2})
    model = bundled_model(sf.load_task("demo"))
    assert kept_options("demo", None, sf.Workspace.default(), model.spec) == {}

    def page():
        import streamlit as st

        from supfl_ui.frame.context import Context

        st.text(Context.current(applies_model=True).task.spec.stride_frames)
        st.text(Context.current(applies_model=False).task.spec.stride_frames)

    assert [text.value for text in AppTest.from_function(page).run(timeout=60).text] == ["1", "2"]


def test_a_model_summarizes_as_it_learned_and_training_follows_the_kept_choice(tmp_path):
    shutil.copy(DEMO_FOLDER / "videos/pancakes-01.mp4", tmp_path / "a.mp4")
    (tmp_path / "marks.csv").write_text("video,time\na,5\na,20")
    workspace, task = sf.Workspace.default(), sf.load_task(tmp_path, backbone="quick", fps=1)
    model = sf.make_method("ufl").fit(task.videos)
    Project(task, workspace).add_model(model)
    keep_options(tmp_path, None, workspace, {"fps": 2, "stride_frames": 2, "backbone": "dinov2"})
    assert TaskOptions().open(tmp_path, model.spec).spec == task.spec
    app = visit("summaries", task=tmp_path)
    assert "yet to look" not in words(app.info) and len(app.dataframe[0].value) == 1
    assert "yet to look" in words(visit("train", task=tmp_path).info)


def test_home_and_info_show_the_order(tmp_path):
    task_folder(tmp_path, {"order.txt": "Boil\nPour", "task.toml": 'fps = 10\norder = "fixed"'})
    assert "each step once:** Boil → Pour" in words(visit("home", task=tmp_path).markdown)
    assert "Boil, Pour (fixed)" in CliRunner().invoke(cli, ["info", str(tmp_path)]).stdout


@pytest.mark.parametrize(("answer", "marks"), [("Take it over", {"a": 3}), ("Keep them apart", {})])
def test_home_offers_the_work_of_a_folders_original_once(tmp_path, answer, marks):
    mark(recordings(tmp_path / "tea"), a=3)
    copy = shutil.copytree(tmp_path / "tea", tmp_path / "copy")
    app = visit("home", task=copy)
    button(app, answer).click()
    for page in (run(app), visit("home", task=copy)):
        assert "There is work" not in words(page.markdown)
        assert "taken over" not in words(page.info) and not page.error
    assert marked(copy) == marks and marked(tmp_path / "tea") == {"a": 3}
