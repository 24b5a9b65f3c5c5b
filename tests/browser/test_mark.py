import numpy as np
import pytest
from playwright.sync_api import expect

from supfl_core.base.annotations import Mark
from supfl_core.datasets import load_task, prepare
from supfl_core.marking import Add, Finish, MarkStore, rename_step, with_marks
from supfl_core.system.workspace import Workspace
from tests.browser.driver import pick, settle
from tests.browser.editor import Editor, unlabelled_folder
from tests.browser.slow_line import SlowLine
from tests.marking.clips import sheet_path

MARKUP = '<img src=x onerror="throw 1"> **a** :red[b]'


@pytest.fixture
def workspace(app_home):
    return Workspace(app_home)


@pytest.fixture
def store(tmp_path, workspace):
    """Two videos with features and no labels."""
    task = load_task(unlabelled_folder(tmp_path, 2), workspace=workspace)
    return MarkStore(prepare(task, workspace=workspace), workspace)


def shares(store):
    """The saved times of the first video, as shares of its length."""
    video = store.task.videos[0]
    times = [pin.time / video.duration for pin in store.sheet(video.name).marks]
    return pytest.approx(times, abs=0.005)


def test_marks_are_made_moved_and_kept_through_a_reload(page, app, store, workspace):
    editor = Editor.open(page, app, store.task.path)
    editor.seek(0.2).press("m").type_name("mix, fold 1z", key_by_key=True)  # Full of shortcuts.
    editor.seek(0.5).press("1").seek(0.7).press("m").drag(editor.dots.nth(2), 0.9).saved()
    assert shares(store) == [0.2, 0.5, 0.9]
    editor.dots.nth(1).click()
    editor.press("Delete").saved()

    page.reload()
    expect(editor.rows).to_have_count(2)
    editor.press("z").saved()
    assert editor.names() == ["mix, fold 1z", "mix, fold 1z", ""]
    assert not with_marks(store.task, workspace).annotated

    editor.press("f")
    expect(page.get_by_text("1 of 2 videos finished")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="marks.csv").click()
    download.value.save_as(store.task.path / "marks.csv")
    assert load_task(store.task.path).video("take1").marks == store.sheet("take1").marks

    page.get_by_role("button", name="Next: take2").click()
    expect(editor.rows).to_have_count(0)
    expect(editor.part("chips")).to_contain_text("mix, fold 1z")
    for share, name in [(0.2, "a"), (0.4, "b"), (0.6, "c")]:  # Each reruns the page.
        editor.seek(share).press("m").type_name(name)
    editor.part("finish").click()
    expect(page.get_by_text("2 of 2 videos finished")).to_be_visible()
    assert "video=take2" in page.url and len(store.sheet("take2").pins) == 3
    assert not editor.press("Space").video("paused") and editor.part("tick").is_checked()
    settle(page)


def test_playback_goes_on_and_no_key_is_lost_while_the_server_is_away(page, app, store):
    editor = Editor.open(page, app, store.task.path)
    editor.part("video").evaluate(
        "v => { v.breaks = 0; v.onpause = v.onemptied = v.onseeking = () => v.breaks++ }"
    )
    page.wait_for_function("v => v.readyState > 2", arg=editor.part("video").element_handle())
    editor.part("speed").select_option("0.5")
    editor.press("Space", "m", "f")
    expect(page.get_by_text("1 of 2 videos finished")).to_be_visible()  # The page has rerun.
    assert (editor.video("paused"), editor.video("breaks")) == (False, 0)

    editor.press("Space", "Delete").saved().seek(0.05)
    page.route("**/sync", lambda route: route.abort())
    editor.press(*["Shift+ArrowRight", "m"] * 15)
    expect(editor.part("saved")).to_have_text("Not saved")
    assert editor.dots.count() == 15 and not store.sheet("take1").pins

    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(editor.part("saved")).to_have_text("Not saved")
    page.unroute("**/sync")
    editor.saved()
    times = [mark.time for mark in store.sheet("take1").marks]
    assert np.diff(times) == pytest.approx([0.1] * 14, abs=0.002)


def test_the_box_of_videos_is_not_replaced_by_its_own_use(page, app, store):
    """Streamlit would show the old box, which has the focus, beside the new one."""
    store.apply("take2", Add({"only": Mark(5.0)}))
    editor = Editor.open(page, app, store.task.path)
    box = page.get_by_role("combobox", name="Video to mark").element_handle()
    pick(page, "Video to mark", "take2 · started")
    expect(editor.rows).to_have_count(1)
    settle(page)
    assert box.is_visible()


def test_the_page_follows_an_edit_that_is_taken_back_during_its_rerun(page, app, store):
    for edit in (Add({"only": Mark(5.0)}), Finish(True)):
        store.apply("take1", edit)
    line, editors_data = SlowLine(page), "at_starts"
    editor = Editor.open(page, app, store.task.path)
    settle(page)
    line.hold()
    editor.press("f").saved()
    line.wait_for(editors_data)
    editor.press("f").saved()
    line.pass_up_to(editors_data)
    expect(page.get_by_text("0 of 2 videos finished")).to_be_visible()
    line.release()
    expect(page.get_by_text("1 of 2 videos finished")).to_be_visible()


def test_two_tabs_mark_one_video(page, app, store):
    left = Editor.open(page, app, store.task.path)
    right = Editor.open(page.context.new_page(), app, store.task.path)
    left.seek(0.2).press("m").saved()
    right.seek(0.6).press("m").saved()
    left.seek(0.4).press("m").saved()
    assert shares(store) == [0.2, 0.4, 0.6]
    right.press("z", "z").saved()
    assert shares(store) == [0.2, 0.4]
    assert right.rows.count() == 2


def test_a_tab_follows_what_another_has_made_of_the_steps(page, app, store):
    store.apply("take2", Add({"a": Mark(1, "pour"), "b": Mark(5, "stir"), "c": Mark(9, "serve")}))
    editor = Editor.open(page, app, store.task.path, video="take1")
    rename_step(store, "stir", "whisk")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(editor.part("chips")).to_contain_text("whisk")
    assert editor.seek(0.5).press("2").saved().names() == ["whisk"]
    settle(page)

    page.get_by_role("button", name="Rename a step").click()
    pick(page, "Step", "serve")
    rename_step(store, "pour", "fill")  # This tab has not heard of it when it drops a step.
    page.get_by_role("button", name="Drop it").click()
    expect(page.get_by_test_id("stToast")).to_contain_text("now counts as idle time")
    assert store.step_names() == ("fill", "whisk")


def test_steps_are_corrected_with_no_model_and_no_video(page, app, tmp_path, workspace):
    (tmp_path / "features").mkdir()
    looks = np.repeat(np.eye(4), 100, axis=0)
    np.save(tmp_path / "features" / "**a** <b>.npy", looks)
    (tmp_path / "task.toml").write_text('fps = 10\nstride_frames = 16\norientation = "rows"\n')
    store = MarkStore(load_task(tmp_path), workspace)
    video = store.task.videos[0]
    editor = Editor.open(page, app, tmp_path)
    proposed = editor.shown()
    assert len(proposed) == 4

    ring = editor.part("map").locator(".ring")
    editor.seek(video.centres[5] / video.duration)
    expect(ring).to_have_attribute("data-segment", "5")
    # Segments that look the same share a dot, which the ring goes round.
    dots = editor.part("map").locator(".inside")
    around, dot = ring.bounding_box(), dots.first.bounding_box()
    for start, size in (("x", "width"), ("y", "height")):
        assert abs(around[start] + around[size] / 2 - dot[start] - dot[size] / 2) < 1.5
    dots.last.click(force=True, delay=80)
    expect(ring).not_to_have_attribute("data-segment", "5")

    editor.drag(editor.cuts.nth(1), 0.2).saved().cuts.nth(2).click(position={"x": 7, "y": 9})
    editor.press("Delete").saved().seek(0.9).press("b").saved().seek(0.95).type_name(MARKUP)
    last = proposed[3][1]
    expected = [("", 0, 0.2), ("", 0.2, last), ("", last, 0.9), (MARKUP, 0.9, 1)]
    assert editor.shown() == expected

    page.reload()
    expect(editor.part("chips")).to_contain_text(MARKUP)
    assert editor.shown() == expected and page.locator('img[src="x"]').count() == 0
    editor.part("clear").click()
    assert editor.shown() == proposed
    assert editor.press("z").shown() == expected
    settle(page)


def test_a_damaged_file_is_explained_and_can_be_set_aside(page, app, store):
    store.folder.mkdir(parents=True)
    sheet_path(store, "take1").write_text("{")
    page.goto(f"{app}/mark?task={store.task.path}")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("is damaged")
    page.get_by_role("button", name="Set the file aside").click()
    Editor(page).saved()
    assert [path.read_text() for path in store.folder.glob("*.set-aside*")] == ["{"]
