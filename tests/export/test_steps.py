"""Steps, idle time and warnings in the exports."""

import json
import re
import shutil
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import supfl_core as sf
from supfl_core.base.summary import UNFAMILIAR, FoundStep
from supfl_core.export import FORMATS, ExportWarning, Item, cautions, export
from supfl_core.marking.colours import NEUTRAL, PALETTE
from supfl_core.system.bundled import DEMO_FOLDER, DEMO_MODEL
from tests.cli.test_main_commands import supfl
from tests.export.summaries import OF_ANY_SUMMARY, item
from tests.export.test_formats import chapters_in
from tests.video.clips import write_clip

STEPS = (FoundStep("cut it", 0.5, 1.0, 0.25, 1), FoundStep("mix", 3.0, 10.0, 0.9, 8, "person"))


def with_steps(one, **changes):
    return replace(one, summary=replace(one.summary, steps=STEPS, **changes))


def labelled_task(folder, labels):
    for kind in "features", "groundTruth":
        (folder / kind).mkdir(parents=True)
    (folder / "task.toml").write_text("fps = 2")
    for name in "take 1", "b.rgb":
        np.save(folder / "features" / f"{name}.npy", np.ones((len(labels), 3)))
    (folder / "groundTruth" / "take 1.txt").write_text("\n".join(labels) + "\n")
    return folder


def test_json_has_steps_and_idle_time(tmp_path):
    (path,) = export([with_steps(item())], tmp_path / "out.json")
    (video,) = json.loads(path.read_text())["videos"]
    mix = {"name": "mix", "start": 3, "end": 10, "confidence": 0.9, "source": "person"}
    assert video["steps"][1] == mix and video["steps"][0]["source"] == "model"
    assert video["idle"] == [[0, 0.5], [1, 3], [10, 12]]
    assert video["familiar"] is True and "warning" not in video


def test_every_format_has_the_steps_own_times_or_says_that_it_covers_the_video(tmp_path):
    one = with_steps(item(path=write_clip(tmp_path / "a.mp4", seconds=12)))
    with warnings.catch_warnings(action="ignore"):
        csv, vtt, html, reel, txt, mp4 = (
            export([one], tmp_path / f"out{suffix}")[0]
            for suffix in (".csv", ".vtt", ".html", ".reel.mp4", ".txt", ".mp4")
        )
    rows = pd.read_csv(csv)[["step", "start", "end", "source"]].to_numpy().tolist()
    assert rows == [["cut it", 0.5, 1, "model"], ["mix", 3, 10, "person"]]
    cues = re.findall(r"00:00:(\S+) --> 00:00:(\S+)\n(.*)", vtt.read_text())
    assert cues == [("00.500", "01.000", "cut it"), ("03.000", "10.000", "mix")]
    cards = re.findall(r"<h3>(.*?)</h3><p.*?>(.*?)<br>", html.read_text(encoding="utf-8"))
    assert cards == [("cut it", "0:00.5 – 0:01.0"), ("mix", "0:03.0 – 0:10.0")]
    assert chapters_in(reel) == ([0, 0.5, 0.5, 2.5], ("cut it", "mix"))

    assert txt.read_text() == "0:00 cut it\n0:03 mix\n"
    assert chapters_in(mp4) == ([0, 3, 3, 12], ("cut it", "mix"))
    assert [key for key, kind in FORMATS.items() if kind.covers_video] == ["chapters", "mp4"]


@pytest.mark.filterwarnings("ignore::supfl_core.export.ExportWarning")
@pytest.mark.parametrize("key", OF_ANY_SUMMARY)
def test_a_video_with_no_step_can_be_exported(tmp_path, key):
    one = item(path=write_clip(tmp_path / "a.mp4", seconds=12))
    idle = replace(one, summary=replace(one.summary, steps=(), clusters=None))
    assert export([idle], tmp_path, format=key)[0].stat().st_size


@pytest.mark.filterwarnings("ignore::supfl_core.export.ExportWarning")
@pytest.mark.parametrize("format", ["steps", "csv", "vtt"])
@pytest.mark.parametrize("familiar", [True, False])
def test_the_steps_load_back_as_a_tasks_steps(tmp_path, familiar, format):
    (tmp_path / "features").mkdir()
    np.save(tmp_path / "features" / "clip.npy", np.ones((180, 3)))
    export([with_steps(item(), familiar=familiar)], tmp_path, format=format)
    loaded = sf.load_task(tmp_path, fps=15).videos[0].steps
    assert [(s.name, s.start, s.end) for s in loaded] == [("cut it", 0.5, 1), ("mix", 3, 10)]


@pytest.mark.parametrize(
    ("first", "between", "last"),
    [("SIL", "SIL", "SIL"), ("background",) * 3, ("action_start", "background", "action_end")],
)
def test_frames_are_as_the_evaluation_script_reads_them(tmp_path, first, between, last):
    task = sf.load_task(labelled_task(tmp_path / "task", [first] * 5 + ["mix"] * 15 + [last] * 5))
    items = [Item(video, with_steps(item()).summary) for video in task.videos]
    export(items, tmp_path / "new", format="frames")
    expected = [first, "cut_it", *[between] * 4, *["mix"] * 14, *[last] * 5]
    for listed in "take 1.txt", "b.rgb.txt":
        text = (tmp_path / "new" / listed.split(".")[0]).read_text()
        assert text.split("\n")[1].split() == expected


@pytest.mark.parametrize(("n_labels", "first"), [(100, 1), (103, 1), (97, 1), (200, 2), (201, 2)])
def test_there_is_a_frame_for_each_label(tmp_path, n_labels, first):
    task = labelled_task(tmp_path / "task", ["mix"] * 100)
    (task / "groundTruth" / "take 1.txt").write_text("mix\n" * n_labels)
    video = sf.load_task(task).video("take 1")
    to_the_end = (FoundStep("mix", 0.5, video.duration, None, 0),)
    summary = replace(item().summary, steps=to_the_end)
    (path,) = export([Item(video, summary)], tmp_path / "new", format="frames")
    labels = path.read_text().split("\n")[1].split()
    assert labels == ["background"] * first + ["mix"] * (n_labels - first)


@pytest.mark.parametrize(
    ("format", "files"), [("steps", ["steps.csv"]), ("frames", ["b", "take 1"])]
)
def test_the_command_makes_the_folder(tmp_path, format, files):
    task = labelled_task(tmp_path / "task", ["mix"] * 20)
    for _ in range(2):
        supfl(
            "summarize",
            task,
            "--method",
            "even",
            "-k",
            2,
            "--format",
            format,
            "--out",
            tmp_path / "new",
        )
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == files


def test_an_unfamiliar_video_is_flagged_wherever_the_rows_allow(tmp_path):
    known = with_steps(item(path=write_clip(tmp_path / "clip.mp4", seconds=12)))
    strange = with_steps(known, familiar=False)
    for key in (
        "csv",
        "chapters",
        "json",
        "vtt",
        "mp4",
        "reel",
        "storyboard",
        "embeddings",
        "steps",
        "frames",
    ):
        (folder := tmp_path / key).mkdir()
        with warnings.catch_warnings(action="ignore"):
            before = export([known], folder, format=key)[0].read_bytes()
        with pytest.warns(ExportWarning) as given:
            (path,) = export([strange], folder, format=key)
        assert str(given[0].message) == f"clip: {UNFAMILIAR}"
        assert UNFAMILIAR.encode() not in before
        if key == "chapters":
            assert path.read_bytes() == before
        else:
            assert UNFAMILIAR.encode() in path.read_bytes()


@pytest.mark.parametrize(
    ("cuts", "fault"),
    [
        ((0, 10, 20, 30), None),
        ((0, 9.6, 20.4, 30), None),
        ((0, 10.6, 20.4, 40), "under 10 s"),
        ((0, 10, 20, 29), "under 10 s"),
        ((0, 20, 40), "too few"),
        ((2, 20, 40, 60), "start at 0:00"),
    ],
)
def test_a_list_that_youtube_would_ignore(cuts, fault):
    found = cautions([item(cuts=cuts)], FORMATS["chapters"])
    assert [fault in text and "--min-length" in text for text in found] == [True] * bool(fault)


def test_the_command_warns_of_it_once_and_says_that_chapters_cover_the_video(tmp_path):
    arguments = ("--video", "pancakes-01", "--out", tmp_path / "a.txt")
    said = supfl("summarize", "demo", *arguments).stderr
    assert said.count("--min-length") == 1 and "cannot show idle time" in said


def test_the_storyboard_has_the_screens_colours_and_the_confidences(tmp_path):
    def colours(one, steps):
        (path,) = export([one], tmp_path / "out.html", steps=steps)
        return re.findall(r'<li [^>]*--colour:(#\w+)"', path.read_text(encoding="utf-8"))

    unnamed = item(names=("Chapter 1", "Chapter 2", "Chapter 3"))
    assert colours(unnamed, ["cut", "mix"]) == list(PALETTE[:3])
    truth = (sf.Step("mix", 0, 6), sf.Step("cut", 6, 12))
    known = with_steps(replace(unnamed, video=replace(unnamed.video, steps=truth)))
    assert colours(known, ["cut", "mix"]) == [NEUTRAL, PALETTE[1]]
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert re.findall(r"<br>(.*?)</p>", page) == ["25% sure", "set by a person"]


def test_the_commands_storyboard_gives_a_models_step_one_colour_in_all_videos(tmp_path):
    shutil.copytree(DEMO_FOLDER / "features", tmp_path / "features")
    shutil.copy(DEMO_FOLDER / "task.toml", tmp_path)
    supfl("summarize", tmp_path, "--model", DEMO_MODEL, "--out", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    found = set(re.findall(r'title="(.*?)" style="--colour:(#\w+)', page))
    assert found == set(zip(sf.load_method(DEMO_MODEL).step_names, PALETTE, strict=False))
