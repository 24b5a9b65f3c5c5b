"""Choices about a task stay with it, and Home has no dead end."""

import io
import zipfile

import pytest

import supfl_core as sf
from supfl_core.workflow.choices import Choices
from supfl_core.workflow.uploads import collections, store_uploads
from tests.app.test_pages import button, private, run, visit, words  # noqa: F401
from tests.datasets.folders import frames, steps_of, task_folder


def test_choices_follow_the_folder_and_give_way_to_a_model(tmp_path):
    workspace, folder = sf.Workspace.default(), task_folder(tmp_path / "tea")
    files = sorted(folder.rglob("*"))
    Choices(folder, None, workspace).change({"tier": "mine", "stride_frames": 2})
    assert sorted(folder.rglob("*")) == files
    folder = folder.rename(tmp_path / "coffee")
    choices = Choices(folder, None, workspace)
    assert choices.read() == {"stride_frames": 2, "tier": "mine"}
    assert choices.read(sf.load_task(folder).spec) == {"tier": "mine"}
    assert Choices(folder, "other", workspace).read() == {}
    (workspace.work_at(folder) / "choices.json").write_text(
        '{"format": "supfl-choices", "version": 2}'
    )
    with pytest.raises(sf.FormatError, match="newer SupFL"):
        choices.change({"tier": None})


def test_a_choice_that_does_not_load_is_not_kept(tmp_path):
    app = visit("home", task=task_folder(tmp_path))
    next(box for box in app.text_input if box.label.startswith("Columns")).set_value("unit=weeks")
    button(app, "Read it this way").click()
    assert "columns.unit must be" in words(run(app).error)
    assert Choices(tmp_path, None, sf.Workspace.default()).read() == {}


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
