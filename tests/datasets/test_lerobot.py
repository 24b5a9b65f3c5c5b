"""LeRobot data sets, read and written."""

import json
import shutil
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import supfl_core as sf
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.summary import FoundStep
from supfl_core.datasets import pending
from supfl_core.export import Item, export, export_archive
from supfl_core.video import playable, probe, segment_features, thumbnails
from tests.cli.test_main_commands import supfl
from tests.datasets.folders import load, noted, steps_of
from tests.datasets.robots import CAMERA, FPS, state, write_data_set
from tests.video.clips import beep_in, number_in, shown, write_clip

VERSIONS = ("v2.1", "v3.0")
NAMES = ["episode_000000", "episode_000001", "episode_000002"]


def film(path, frames):
    write_clip(path, seconds=frames / FPS, fps=FPS, sound="aac", beep=4.3)


def no_film(path, frames):
    path.write_bytes(b"Not a video.")


def contents(root):
    return {p.relative_to(root): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def said(content, time, style="subtask"):
    row = {"role": "assistant", "content": content, "style": style, "timestamp": time}
    return row | {"camera": None, "tool_calls": None}


def with_language(episode, length):
    rows = [said("lift", 2.0), said("reach", 0.5), said("a plan", 0.0, "plan")]
    return {"language_persistent": [rows] * length}


def item_of(video, *steps):
    summary = sf.make_method("even").summarize(video, k=1)
    found = tuple(FoundStep(name, start, end, None, 0) for name, start, end in steps)
    return Item(video, sf.Summary(**{**vars(summary), "steps": found}))


@pytest.fixture(scope="module")
def shared_video(tmp_path_factory):
    root = write_data_set(tmp_path_factory.mktemp("robot"), "v3.0", write_video=film)
    return sf.load_task(root, backbone="quick")


@pytest.mark.parametrize("version", VERSIONS)
def test_episodes_are_listed_with_their_signals_and_no_video_is_opened(
    tmp_path, version, monkeypatch
):
    monkeypatch.setattr(av, "open", None)
    write_data_set(tmp_path, version, write_video=no_film)
    (tmp_path / "marks.csv").write_text("video,time,step\nepisode_000001,3,lift\n")
    task = sf.load_task(tmp_path)
    video = task.video("episode_000001")
    assert [(v.name, v.duration) for v in task.videos] == list(
        zip(NAMES, [3.3, 4.7, 4], strict=True)
    )
    assert task.spec.signals == ("action", "motion", CAMERA, "observation.state")
    assert video.marks == (sf.Mark(3, "lift"),) and len(pending(task)) == 3
    camera, joints = video.raw_signals[CAMERA], video.raw_signals["observation.state"]
    assert (camera.kind, camera.file.is_file(), camera.path) == ("camera", True, video.path)
    assert camera.stretch == ((3.3, 8.0) if version == "v3.0" else None)
    assert (joints.kind, joints.fps, joints.channels) == ("sensor", FPS, ("base", "arm", "gripper"))
    np.testing.assert_array_equal(joints.read()[1], state(1, 47))

    alone = sf.load_task(tmp_path, signals=["state"]).video(video.name)
    np.testing.assert_array_equal(alone.times, video.times)
    assert list(alone.signals) == ["observation.state"] and alone.path == video.path
    assert alone.source.content() == video.source.content() != task.videos[0].source.content()


def test_a_partial_download_opens(tmp_path):
    write_data_set(tmp_path, "v2.1", (30, 30, 30, 30), no_film)
    for file in tmp_path.rglob("episode_000000.*"):
        file.unlink()
    next(tmp_path.rglob("episode_000001.mp4")).write_text("version https://git-lfs.github.com/spec")
    task = sf.load_task(tmp_path)
    assert [video.name[-1] for video in task.videos] == ["2", "3"]
    assert noted(task, "3 of the data set's 4") and noted(task, CAMERA, "episode_000001")
    shutil.rmtree(tmp_path / "videos")
    task = sf.load_task(tmp_path)
    assert len(task.videos) == 3 and noted(task, "not downloaded", CAMERA)
    shutil.rmtree(tmp_path / "data")
    with pytest.raises(InputError, match="none of its episodes"):
        sf.load_task(tmp_path)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"codebase_version": "v1.6"}, "version v1.6"),
        ({"fps": 0}, "fps must be"),
        ({"features": []}, "info.json is damaged"),
        ({"data_path": "../{episode_index}.parquet"}, "no path inside"),
        ({"data_path": "{episode_index.real}"}, "no path inside"),
    ],
)
def test_a_faulty_description_is_refused(tmp_path, change, words):
    info = write_data_set(tmp_path, "v2.1") / "meta" / "info.json"
    info.write_text(json.dumps(json.loads(info.read_text()) | change))
    with pytest.raises(FormatError, match=words):
        sf.load_task(tmp_path)


def test_another_tools_info_file_makes_no_data_set(tmp_path):
    assert len(load(tmp_path, {"meta/info.json": '{"camera": "left"}'}).videos) == 2


def test_subtasks_are_read_in_each_of_their_forms(tmp_path):
    expected = [("reach", 0.5, 2.0), ("lift", 2.0, 4.7)]
    language = write_data_set(tmp_path / "language", "v2.1", columns=with_language)
    columns = {"names": ["reach", "lift"], "start_times": [0.5, 2], "end_times": [2, 4.7]}
    row = {f"sparse_subtask_{key}": values for key, values in columns.items()}
    sarm = write_data_set(tmp_path / "sarm", "v3.0", meta=lambda _: row)
    indexed = write_data_set(
        tmp_path / "indexed",
        "v3.0",
        columns=lambda _, n: {"subtask_index": np.digitize(np.arange(n), [5, 20]) - 1},
    )
    pd.DataFrame({"subtask_index": [0, 1]}, ["reach", "lift"]).to_parquet(
        indexed / "meta" / "subtasks.parquet"
    )
    for root in (language, sarm, indexed):
        assert steps_of(sf.load_task(root), NAMES[1]) == expected
    (language / "steps.csv").write_text(f"video,start,end,step\n{NAMES[1]},1,2,wave\n")
    assert steps_of(sf.load_task(language), NAMES[1]) == [("wave", 1, 2)]


@pytest.mark.parametrize(("episode", "first", "length"), [(0, 0, 33), (1, 33, 47), (2, 80, 40)])
def test_a_stretch_of_a_shared_video_is_shown_and_played_on_its_own_clock(
    shared_video, episode, first, length
):
    path = shared_video.videos[episode].path
    assert probe(path).duration == pytest.approx(length / FPS)
    stills = thumbnails(path, [0, 2.05, 99], height=64)
    pictures = [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) for jpeg in stills]
    assert list(map(number_in, pictures)) == [first, first + 20, first + length - 1]
    times, numbers = zip(*shown(playable(path)), strict=True)
    assert numbers == tuple(range(first, first + length))
    assert times == pytest.approx(np.arange(length) / FPS, abs=0.002)


def test_a_stretch_is_extracted_and_exported_like_a_file_of_its_own(shared_video, tmp_path):
    task = sf.prepare(shared_video)
    video = task.videos[1]
    assert pending(task) == [] and video.features.shape[0] == video.n_segments
    (movie,) = export([item_of(video)], tmp_path / "episode.mp4")
    assert [number for _, number in shown(movie)] == list(range(33, 80))
    assert beep_in(movie) == pytest.approx((1.0, 1.5), abs=0.05)
    own, rows = segment_features(movie, task.spec), video.signals[CAMERA]
    assert np.linalg.norm(rows - own) < 0.2 * np.linalg.norm(rows[1:] - own[:-1])


def sarm_columns(level, names, starts, ends):
    parts = {"names": names, "start_times": starts, "end_times": ends}
    return {f"{level}_subtask_{part}": values for part, values in parts.items()}


def test_sarms_placeholder_is_no_step(tmp_path):
    placeholder = sarm_columns("sparse", ["task"], [0], [4])
    dense = sarm_columns("dense", ["reach", "lift"], [0, 2], [2, 3])
    both = write_data_set(tmp_path / "both", "v3.0", meta=lambda _: placeholder | dense)
    assert steps_of(sf.load_task(both), NAMES[1]) == [("reach", 0, 2), ("lift", 2, 3)]
    alone = write_data_set(tmp_path / "alone", "v3.0", meta=lambda _: placeholder)
    assert not sf.load_task(alone).annotated


def test_every_column_is_a_signal_or_bookkeeping_or_named_in_a_note(tmp_path):
    shapes = {"state": [4], "gripper_position": [1], "observation.depth": [24, 32]}
    shapes |= {"observation.hand": [21, 3], "is_intervention": [1], "action_label": [1]}

    def columns(_, n):
        return {key: list(np.ones((n, np.prod(shape)))) for key, shape in shapes.items()}

    info = write_data_set(tmp_path, "v2.1", columns=columns) / "meta" / "info.json"
    described = json.loads(info.read_text())
    described["features"] |= {key: {"dtype": "float32", "shape": s} for key, s in shapes.items()}
    info.write_text(json.dumps(described))
    task = sf.load_task(tmp_path)
    used = {"state", "gripper_position", "observation.hand", "observation.state", "action"}
    assert set(task.spec.signals) == used
    assert noted(task, "depth maps", "observation.depth")
    assert noted(task, "not read: is_intervention, action_label.")


@pytest.mark.parametrize(
    ("a_frame", "filmed", "seconds", "words"),
    [
        (0.125, None, 5, "were used"),
        (0.125, 5, 5, "were used"),
        (0.125, 4, 4, "the video's"),
        (100, None, 4, "no rising seconds"),
        (0, None, 4, "no rising seconds"),
    ],
)
def test_timestamps_set_the_clock_unless_they_cannot_be_right(
    tmp_path, a_frame, filmed, seconds, words
):
    def camera(path, _):
        write_clip(path, seconds=filmed, fps=FPS)

    stamps = {"timestamp": 7 + a_frame * np.arange(40, dtype=np.float32)}
    root = write_data_set(tmp_path / "a", "v2.1", [40], filmed and camera, lambda *_: stamps)
    task = sf.load_task(root, signals="state")
    (video,) = task.videos
    times, values = video.raw_signals["observation.state"].read()
    assert (video.duration, times[values[:, 2].argmax()]) == pytest.approx((seconds, seconds / 2))
    assert noted(task, "Timestamps", words)
    export([item_of(video, ("hold", seconds / 2, seconds))], tmp_path / "b", format="lerobot")
    assert subtasks_in(tmp_path / "b")[0] == ["background"] * 20 + ["hold"] * 20


def test_tasks_that_change_are_steps_but_not_if_they_flicker(tmp_path):
    def tasks(episode, n):
        return {"task_index": [np.zeros(n, int), np.arange(n) // 20, np.arange(n) % 2][episode]}

    write_data_set(tmp_path, "v3.0", columns=tasks)
    names = pd.DataFrame({"task_index": range(3)}, ["reach", "lift", "drop"])
    names.to_parquet(tmp_path / "meta" / "tasks.parquet")
    task = sf.load_task(tmp_path)
    assert [video.name for video in task.annotated] == [NAMES[1]]
    assert steps_of(task, NAMES[1]) == [("reach", 0, 2), ("lift", 2, 4), ("drop", 4, 4.7)]
    assert noted(task, "task_index", "every few frames")


def subtasks_in(root):
    """Each episode's frames, named as LeRobot 0.4 does: by their place in the table of names."""
    names = pd.read_parquet(root / "meta" / "subtasks.parquet").index
    frames = pd.concat(map(pd.read_parquet, sorted(root.glob("data/*/*.parquet"))))
    return [names[own].tolist() for _, own in frames.groupby("episode_index")["subtask_index"]]


def features_of(root):
    return json.loads((root / "meta" / "info.json").read_text())["features"]


@pytest.mark.parametrize("version", VERSIONS)
def test_steps_are_written_as_subtasks_into_a_copy(tmp_path, version):
    root = write_data_set(tmp_path / "robot", version, write_video=no_film, columns=with_language)
    before, out = contents(root), tmp_path / "new"
    video = sf.load_task(root, signals="state").videos[1]
    steps = [("grasp", 0.5, 1.0), ("läuft", 1.0, 2.0), ("grasp", 3.0, 4.7)]
    assert export([item_of(video, *steps)], out, format="lerobot") == [out]

    assert contents(root) == before
    copy = sf.load_task(out)
    assert steps_of(copy, NAMES[1]) == steps and steps_of(copy, NAMES[0])[0][0] == "reach"
    assert features_of(out)["language_persistent"]["dtype"] == "language"
    file = video.raw_signals["action"].file
    old, new = pq.read_table(file), pq.read_table(out / file.relative_to(root))
    added = ["language_persistent", "subtask_index"]
    assert new.drop_columns(added) == old.drop_columns(added[0])
    starts = [("background", 0), ("grasp", 0.5), ("läuft", 1), ("background", 2), ("grasp", 3)]
    rows = [said("a plan", 0, "plan"), *(said(*start) for start in starts)]
    own = [row for row in new.to_pylist() if row["episode_index"] == 1]
    assert [row["language_persistent"] for row in own] == [rows] * 47
    assert all(contents(out)[name] == before[name] for name in before if name.suffix == ".mp4")


@pytest.mark.parametrize(
    ("version", "format", "language"),
    [("v2.1", "lerobot", False), ("v3.0", "lerobot", True), ("v3.0", "lerobot-0.5", False)],
)
def test_each_export_adds_subtasks_in_the_forms_that_its_readers_take(
    tmp_path, version, format, language
):
    root, out = write_data_set(tmp_path / "robot", version, (30, 20, 10)), tmp_path / "new"
    videos = sf.load_task(root).videos
    export(
        [item_of(videos[0], ("old", 0, 1)), item_of(videos[1], ("old", 0, 1))], out, format=format
    )
    export([item_of(videos[1], ("lift", 0.5, 1), ("drop", 1, 2))], out, format=format)

    idle = ["background"]
    frames = [["old"] * 10 + idle * 20, idle * 5 + ["lift"] * 5 + ["drop"] * 10, [""] * 10]
    assert subtasks_in(out) == frames
    columns = pq.read_schema(next(out.glob("data/*/*"))).names
    assert ("language_persistent" in columns) == language
    assert set(columns) == set(features_of(out)) - {CAMERA}
    if version == "v3.0":
        rows = pq.read_table(next(out.glob("meta/episodes/*/*"))).to_pylist()
    else:
        rows = list(map(json.loads, (out / "meta" / "episodes.jsonl").read_text().splitlines()))
    parts = ("names", "start_times", "end_times", "start_frames", "end_frames")
    assert [[row[f"dense_subtask_{part}"] for part in parts] for row in rows] == [
        [["old"], [0], [1], [0], [9]],
        [["lift", "drop"], [0.5, 1], [1, 2], [5, 10], [9, 19]],
        [None] * 5,
    ]
    shares = json.loads((out / "meta" / "temporal_proportions_dense.json").read_text())
    assert list(shares) == ["old", "lift", "drop"]
    assert list(shares.values()) == pytest.approx([1 / 2, 1 / 6, 1 / 3])
    assert [video.name for video in sf.load_task(out).annotated] == NAMES[:2]


def test_new_takes_the_episodes_that_were_recorded_since(tmp_path):
    root, out = write_data_set(tmp_path / "robot", "v3.0", (30, 40)), tmp_path / "new"
    command = ("summarize", root, "--format", "lerobot", "--out", out, "--new", "--json")
    assert "lerobot-0.5" in supfl(*command, "-k", 2).stderr
    write_data_set(root, "v3.0", (30, 40, 50))
    assert [v["name"] for v in json.loads(supfl(*command, "-k", 3).stdout)["videos"]] == NAMES[2:]
    assert [len(video.steps) for video in sf.load_task(out).videos] == [2, 2, 3]


@pytest.mark.parametrize("renames", [0, 1])
def test_an_export_that_dies_leaves_the_earlier_one_to_the_next(tmp_path, monkeypatch, renames):
    root, out = write_data_set(tmp_path / "robot", "v2.1", write_video=no_film), tmp_path / "new"
    first, *others = (item_of(v, ("a", 0, 1)) for v in sf.load_task(root, signals="state").videos)
    export([first], out, format="lerobot")
    before, allowed, rename = contents(out), iter(range(renames)), Path.rename

    def dying(*paths):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return rename(*paths)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", dying)
        export(others, out, format="lerobot")
    assert contents(out) == ({} if renames else before)
    export(others[:1], out, format="lerobot")
    assert [video.name for video in sf.load_task(out).annotated] == NAMES[:2]
    assert set(tmp_path.iterdir()) == {root, out}


def test_a_damaged_table_costs_only_its_episode(tmp_path):
    root, out = write_data_set(tmp_path / "robot", "v2.1"), tmp_path / "new"
    next(root.rglob("episode_000001.parquet")).write_bytes(b"PAR1, and then no more")
    done = supfl("summarize", root, "--format", "lerobot", "--out", out, "--json", status=1)
    assert [each["name"] for each in json.loads(done.stdout)["skipped"]] == [NAMES[1]]
    assert len(sf.load_task(out).annotated) == 2


def test_timestamps_that_are_no_numbers_cost_only_their_episode(tmp_path):
    def columns(episode, length):
        return {"timestamp": ["soon"] * length} if episode == 1 else {}

    task = sf.load_task(write_data_set(tmp_path, "v2.1", columns=columns))
    assert len(task.videos) == 2 and noted(task, "damaged table", NAMES[1])


def test_writing_replaces_only_an_earlier_export_and_never_the_original(tmp_path):
    root, out = write_data_set(tmp_path / "robot", "v3.0"), tmp_path / "new"
    items, before = [item_of(sf.load_task(root).videos[0], ("grasp", 0, 1))], contents(root)
    for inside in (root, root / "labelled", tmp_path):
        with pytest.raises(InputError, match="would change the data set"):
            export(items, inside, format="lerobot", force=True)
    other = shutil.copytree(root, tmp_path / "other")
    with pytest.raises(InputError, match="not an earlier export"):
        export(items, other, format="lerobot")
    export(items, other, format="lerobot", force=True)

    export(items, out, format="lerobot")
    (out / "remarks.md").write_text("Mine.")
    supfl("summarize", root, "--signals", "state", "-k", "2", "--format", "lerobot", "--out", out)
    assert [len(video.steps) for video in sf.load_task(out).videos] == [2, 2, 2]
    assert (out / "remarks.md").exists() and contents(root) == before

    # The same rig: nothing in meta/ differs.
    twin = write_data_set(
        tmp_path / "twin", "v3.0", columns=lambda _, n: {"action": [[1, 2, 3]] * n}
    )
    of_twin = [item_of(sf.load_task(twin).videos[1], ("push", 0, 1))]
    with pytest.raises(InputError, match="not an earlier export"):
        export(of_twin, out, format="lerobot")
    supfl("summarize", twin, "--format", "lerobot", "--out", out, "--new", status=2)
    export(of_twin, out, format="lerobot", force=True)
    assert sf.load_task(out).steps == ("push",)

    (out / "meta" / "info.json").write_text("Edited by hand.")
    with pytest.raises(InputError, match="not an earlier output"):
        export(of_twin, out, format="lerobot")
    assert len(sf.load_task(export_archive(items, tmp_path, "lerobot")).annotated) == 1
    with pytest.raises(InputError, match="one LeRobot data set"):
        export([item_of(sf.load_task("demo").videos[0])], tmp_path / "demo", format="lerobot")
