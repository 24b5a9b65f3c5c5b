"""Recordings with cameras and sensors, from the folder to what is written."""

import re
import shutil
import zipfile
from itertools import groupby
from time import monotonic
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import supfl_core as sf
from supfl_core.base.errors import NetworkError
from supfl_core.datasets import pending
from supfl_core.video.backbones import fetched_weights, hub_revision
from tests.browser.driver import pick, settle
from tests.browser.editor import Editor
from tests.browser.explorer import Explorer
from tests.browser.test_own_videos import follow
from tests.datasets.robots import FPS, write_data_set
from tests.video.clips import write_clip

SUBTASKS = ["reach", "grasp", "carry"]
MARKS = {  # Seconds, in the middles of the model-labelled steps of robot-bottle.
    "episode_000012": [1.8, 3.8, 6.8],
    "episode_000016": [2.1, 3.8, 6.3],
    "episode_000020": [2.1, 3.8, 5.9],
}
UNMARKED = "episode_000024"
UNDER_THE_PEAK = """path => {
    const along = (_, i) => path.getPointAtLength((i / 500) * path.getTotalLength());
    const [peak] = Array.from({length: 500}, along).sort((a, b) => a.y - b.y);
    const {x, y} = peak.matrixTransform(path.getScreenCTM());
    return [x, y + 20];
}"""


def train(page):
    follow(page, "Train")
    settle(page)
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Epochs").fill("3")
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_text("Training is done")).to_be_visible(timeout=300_000)


def test_from_a_lerobot_folder_to_a_data_set_with_subtasks(page, app, data, tmp_path):
    def others(_, names):
        return [n for n in names if n.startswith("episode_") and n[:14] not in (*MARKS, UNMARKED)]

    folder = shutil.copytree(data / "robot-lerobot", tmp_path / "robot", ignore=others)
    page.goto(f"{app}/?{urlencode({'task': folder})}")
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(4)
    page.get_by_role("button", name="Use quick features instead").click()
    expect(page.get_by_text("from the quick backbone")).to_be_visible()

    follow(page, "Mark")
    editor, task = Editor(page).saved(), sf.load_task(folder)
    expect(editor.part("curves").locator("path")).to_have_count(26)
    for i, (name, times) in enumerate(MARKS.items()):
        if i:
            pick(page, "Video to mark", f"{name} · not marked")
            expect(editor.rows).to_have_count(0)
        for number, (time, subtask) in enumerate(zip(times, SUBTASKS, strict=True), 1):
            editor.seek(time / task.video(name).duration)
            editor.press(str(number)) if i else editor.press("m").type_name(subtask)
        editor.press("f")
        expect(page.get_by_text(f"{i + 1} of 4 videos finished")).to_be_visible()

    train(page)
    expect(page.get_by_text(re.compile("The signal .* alone, and .* without it"))).to_have_count(4)
    follow(page, "Summaries")
    settle(page)
    page.get_by_role("combobox", name="Export as").fill("LeRobot")  # It is far down the list.
    page.get_by_role("option", name="LeRobot data set").click()
    expect(page.get_by_role("button", name="Make the file")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Make the file").click()
    with page.expect_download() as download:
        page.get_by_role("link", name=re.compile(r"Download .*\.zip")).click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "written")

    (info,) = (tmp_path / "written").rglob("info.json")
    assert len(sf.load_task(info.parents[1]).annotated) == 4
    names = pd.read_parquet(info.with_name("subtasks.parquet")).index
    (table,) = info.parents[1].rglob(f"{UNMARKED}.parquet")
    frames = names[pd.read_parquet(table)["subtask_index"]]
    assert [name for name, _ in groupby(frames) if name != "background"] == SUBTASKS


def test_an_episode_plays_only_its_stretch_of_a_shared_video(page, app, tmp_path):
    def film(path, frames):
        write_clip(path, seconds=frames / FPS, fps=FPS)

    write_data_set(tmp_path, "v3.0", write_video=film)
    editor = Editor.open(page, app, tmp_path, signals="state", video="episode_000001")
    expect(editor.part("video")).to_have_js_property("videoWidth", 128, timeout=60_000)
    assert editor.video("duration") == pytest.approx(4.7, abs=0.05)


def test_curves_keep_to_the_timeline_and_cameras_to_the_clock(page, app, tmp_path):
    """The sensor has one spike, at 4 s. The wrist camera starts a second late."""
    for name in ("videos", "signals/wrist", "signals/force"):
        (tmp_path / name).mkdir(parents=True)
    write_clip(tmp_path / "videos/a.mp4", seconds=6)
    write_clip(tmp_path / "signals/wrist/a.mp4", seconds=5, size=(64, 64))
    np.save(tmp_path / "signals/force/a.npy", np.arange(60) == 40)
    settings = "[signals.force]\nfps = 10\n[signals.wrist]\noffset = 1"
    (tmp_path / "task.toml").write_text(settings)

    def click_the_spike():
        x, y = page.locator(".curves path").evaluate(UNDER_THE_PEAK)
        page.mouse.click(x, y)
        playhead = page.locator(".playhead, #playhead").bounding_box()
        assert playhead["x"] == pytest.approx(x, abs=3) and playhead["y"] + playhead["height"] > y

    editor = Editor.open(page, app, tmp_path, signals="force")
    click_the_spike()
    expect(editor.part("clock")).to_contain_text("0:04.0 /")
    pick(page, "Camera", "wrist")
    expect(editor.part("video")).to_have_js_property("videoWidth", 64)
    assert editor.video("currentTime") == pytest.approx(3, abs=0.05)
    assert editor.press("m").saved().times() == ["0:04.0"]

    for name in ("videos", "signals/wrist"):
        shutil.rmtree(tmp_path / name)
    page.goto(f"{app}/explore?{urlencode({'task': tmp_path})}")
    Explorer(page).ready().zoom(0.5, 0.99)
    click_the_spike()
    expect(page.locator("#segment")).to_contain_text(re.compile(r"0:0(3\.[5-9]|4\.[0-5])"))


def test_from_a_deeplabcut_file_beside_its_video_to_marks_on_its_curves(
    page, app, app_home, tmp_path
):
    """The nose leaps at 4 s. At 1 s the tracker puts it further off, and doubts it."""
    write_clip(tmp_path / "mouse.mp4", seconds=6)
    rows = [
        f"{i},{900 if i == 10 else 50 * (i == 40)},7,{0.01 if i == 10 else 0.9}" for i in range(60)
    ]
    header = ["scorer" + ",DLC_resnet50" * 3, "bodyparts" + ",nose" * 3, "coords,x,y,likelihood"]
    (tmp_path / "mouseDLC_resnet50_trialshuffle1_1000.csv").write_text("\n".join(header + rows))
    (tmp_path / "task.toml").write_text('backbone = "quick"\nfps = 2')

    page.goto(f"{app}/?{urlencode({'task': tmp_path})}")
    expect(page.get_by_text("Columns of pose")).to_be_visible()
    expect(page.get_by_text("likelihood below 0.6 count as gaps")).to_be_visible()
    follow(page, "Mark")
    editor = Editor(page).saved()
    expect(editor.part("curves").locator("path")).to_have_count(3)
    page.mouse.click(*editor.part("curves").locator("path").first.evaluate(UNDER_THE_PEAK))
    assert editor.press("m").type_name("Leap").saved().times() == ["0:04.0"]
    (video,) = sf.with_marks(sf.load_task(tmp_path), sf.Workspace(app_home)).videos
    assert video.marks == (sf.Mark(pytest.approx(4, abs=0.05), "Leap"),)


def test_the_default_backbone_from_videos_to_a_model(page, app, app_home, tmp_path):
    try:
        fetched_weights(default := sf.FeatureSpec(backbone="dinov2"))
    except NetworkError:
        pytest.skip("needs DINOv2, from the model hub")
    for name, seconds in (("a", 2), ("b", 2.2)):
        write_clip(tmp_path / f"{name}.mp4", seconds=seconds)
    (tmp_path / "marks.csv").write_text("video,time,step\na,0.5,lift\na,1.5,drop")
    page.goto(f"{app}/?{urlencode({'task': tmp_path})}")
    page.get_by_role("button", name="Extract features").click()
    # Training is offered before the backbone has finished, and would then learn from motion alone.
    workspace, deadline = sf.Workspace(app_home), monotonic() + 300
    while pending(sf.load_task(tmp_path, workspace=workspace), workspace):
        assert monotonic() < deadline
        page.wait_for_timeout(200)
    train(page)
    follow(page, "Explore")
    assert Explorer(page).ready().picks

    (saved,) = sf.Workspace(app_home).models(sf.load_task(tmp_path)).glob("*.supfl")
    model = sf.load_method(saved)
    assert (model.spec.backbone, model.n_features) == ("dinov2", 384 + 48)  # And its motion.
    assert model.spec.revision == hub_revision(default)
