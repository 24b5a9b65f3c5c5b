"""Work belongs to the recordings, and the editor knows idle time."""

import shutil

import numpy as np
from playwright.sync_api import expect

import supfl_core as sf
from supfl_core.project.project import Project
from supfl_core.system.bundled import DEMO_FOLDER, DEMO_MODEL
from tests.browser.driver import pick, settle
from tests.browser.editor import Editor
from tests.marking.folders import marked, record, recordings


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_work_follows_the_recordings(page, app, app_home, tmp_path):
    workspace, folder = sf.Workspace(app_home), recordings(tmp_path / "eggs", seed=100)
    editor = Editor.open(page, app, folder, video="a")
    editor.seek(0.25).press("m").type_name("pour").press("f", "z").saved()
    assert editor.rows.count() == 1 and not editor.part("tick").is_checked()
    editor.press("f").part("clear").click()
    assert editor.press("z").saved().part("tick").is_checked()
    Project(sf.load_task(folder), workspace).add_model(sf.make_method("even"), stopped=True)

    renamed = folder.rename(tmp_path / "omelette")
    (renamed / "features/a.npy").rename(renamed / "features/first.npy")
    Editor.open(page, app, renamed, video="first")
    expect(page.get_by_text("1 of 3 videos finished")).to_be_visible()
    press(page, "Rename a step")
    pick(page, "Step", "pour")
    page.get_by_label("New name").fill("fill")
    page.get_by_role("button", name="Rename", exact=True).click()
    expect(editor.rows.locator("input")).to_have_value("fill")
    page.keyboard.press("Escape")
    settle(page)
    press(page, "Rename a step")
    pick(page, "Step", "fill")
    press(page, "Drop it")
    expect(editor.rows).to_have_count(0)
    page.reload()
    press(page, "Rename a step")
    press(page, "Undo the last change")
    expect(editor.rows.locator("input")).to_have_value("fill")
    page.keyboard.press("Escape")
    press(page, "All work")
    with page.expect_download() as download:
        press(page, "Download all work")
    download.value.save_as(tmp_path / "work.zip")

    copy = shutil.copytree(renamed, tmp_path / "copy")
    record(copy, "first", 999)
    Editor.open(page, app, copy, video="first")
    press(page, "Take it over")
    page.get_by_text("Marks that no video has now: first").click()
    assert editor.rows.count() == 0
    press(page, "Give them to it")
    expect(editor.rows.locator("input")).to_have_value("fill")

    page.get_by_role("link", name="Train").click()
    expect(page.get_by_text("stopped early")).to_be_visible()
    expect(page.get_by_text("older than the marks")).to_have_count(0)  # A renaming is no news.
    press(page, "Change")
    page.get_by_label("Name", exact=True).fill("best")
    page.get_by_role("button", name="Rename", exact=True).click()
    expect(page.get_by_role("combobox", name="Model", exact=True)).to_have_value("best")
    settle(page)
    press(page, "Change")
    press(page, "Delete for good")
    expect(page.get_by_text("stopped early")).to_have_count(0)

    shutil.rmtree(app_home / "tasks" / workspace.work(sf.load_task(renamed)).folder.name)
    Editor.open(page, app, renamed, video="first")
    press(page, "All work")
    page.locator("input[type=file]").set_input_files(tmp_path / "work.zip")
    expect(page.get_by_text("work.zip")).to_be_visible()
    settle(page)
    press(page, "Add the work")
    expect(page.get_by_text("Added the marks of 1 video, and 1 model.")).to_be_visible()
    assert list(marked(renamed, workspace)) == ["first"]
    settle(page)


def test_idle_time_and_an_unfamiliar_video(page, app, app_home, tmp_path):
    (tmp_path / "features").mkdir()
    shutil.copy(DEMO_FOLDER / "task.toml", tmp_path)
    frames = np.load(DEMO_FOLDER / "features/pancakes-03.npy")
    np.save(tmp_path / "features/real.npy", frames)
    np.save(tmp_path / "features/frozen.npy", np.tile(frames[:1], (100, 1)))
    workspace, task, model = (
        sf.Workspace(app_home),
        sf.load_task(tmp_path),
        sf.load_method(DEMO_MODEL),
    )
    Project(task, workspace).add_model(model)
    video = task.video("real")
    found = [step.name for step in model.summarize(video).steps]

    editor = Editor.open(page, app, tmp_path, video="real")
    expect(editor.pale).to_have_count(len(found))
    _, start, end = editor.shown()[2]
    left = [step[0] for step in editor.seek((start + end) / 2).press("0").shown()]
    assert left != found and sf.with_marks(task, workspace).video("real").idle
    assert [step[0] for step in editor.press("z").shown()] == found

    pick(page, "Model", "chapters (no training)")
    expect(editor.pale).to_have_count(0)
    editor.seek(0.02).press("m").seek(0.06).press("m", "f")
    expect(editor.part("caution")).to_contain_text("stop long before the end")
    editor.seek(0.1).press("i").seek(0.2).press("i").seek(0.9).press("u").seek(0.5).press("u")
    expect(editor.saved().part("caution")).to_be_hidden()
    trains = sf.with_marks(task, workspace).video("real")
    shares = np.array([*trains.idle[0], trains.marked_until]) / video.duration
    assert len(trains.marks) == 2 and shares.round(2).tolist() == [0.1, 0.2, 0.5]

    pick(page, "Model", "supfl-time")
    pick(page, "Video to mark", "frozen · not marked")
    expect(editor.part("caution")).to_contain_text("unlike all that the model learned from")
    settle(page)
