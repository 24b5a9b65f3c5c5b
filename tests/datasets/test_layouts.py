"""Finding a task's files, and what becomes of labels that do not fit."""

import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from supfl_core.base.errors import AmbiguousError, FormatError, InputError
from supfl_core.base.segments import FeatureSpec
from supfl_core.datasets import load_task
from tests.datasets.folders import frames, load, marks_of, noted, steps_of, task_folder, write

HEADER = "video,start,end,step\n"
STRAYS = {
    ".DS_Store": b"\0\1",
    "features/._a.npy": b"\0\5",
    "features/Thumbs.db": b"\0",
    "features/README.txt": "0:42 is where it starts",
    "README.txt": "0:42 is where it starts",
    "__MACOSX/features/._b.npy": b"\0",
    "~$steps.xlsx": b"\0",
}


def zipped(folder, path, top=""):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.rglob("*"):
            archive.write(file, top + file.relative_to(folder).as_posix())
    return path


def test_segments_average_their_frames_and_a_steps_middle_represents_it(tmp_path):
    settings = "fps = 10\nsegment_frames = 20\nstride_frames = 10"
    task = load(tmp_path, {"steps.csv": HEADER + "a,10,20,x", "task.toml": settings})
    video = task.video("a")
    assert video.times[3].tolist() == [3, 5]
    np.testing.assert_allclose(video.features[3], frames(1000)[30:50].mean(axis=0), atol=1e-6)
    assert video.centres[video.representatives].tolist() == [15]


def test_features_are_read_on_first_use_and_a_task_can_be_sent_to_a_worker(tmp_path):
    task = pickle.loads(pickle.dumps(load(tmp_path)))
    assert task.video("a").features.shape == (124, 4)
    write(tmp_path, {"features/a.npy": frames(1000) * 0, "features/b.npy": frames(1100) * 0})
    assert [video.features.any() for video in task.videos] == [True, False]


def test_keywords_override_a_model_which_overrides_task_toml(tmp_path):
    task_folder(tmp_path, {"task.toml": 'FPS = "10"\nsegment-frames = 4\nstrides_frames = 1'})
    task = load_task(tmp_path)
    assert task.spec == FeatureSpec(10, 4, 2) and noted(task, "strides_frames (for stride_frames?)")
    assert load_task(tmp_path, spec=FeatureSpec(5, 6, 3)).spec == FeatureSpec(10, 12, 6)
    assert load_task(tmp_path, spec=FeatureSpec(10, 6, 3), stride_frames=1).spec.stride_frames == 1


@pytest.mark.parametrize(
    "text", ["fps = 0", "fps = nan", "fps = true", "segment_frames = 1.5", "marks = 'end'", "fps 3"]
)
def test_a_faulty_setting_is_refused(tmp_path, text):
    with pytest.raises(FormatError, match=r"task\.toml"):
        load(tmp_path, {"task.toml": text})


def test_the_task_says_what_is_background(tmp_path):
    files = {
        "steps.csv": HEADER + "a,0,9,idle\na,9,20,SIL",
        "task.toml": "fps = 10\nbackground = ['Idle']",
    }
    assert steps_of(load(tmp_path, files)) == [("SIL", 9, 20)]


def test_an_unstated_rate_is_noted_or_asked_for(tmp_path):
    assert noted(load(tmp_path, {"task.toml": None}), "15 frames a second was assumed")
    with pytest.raises(AmbiguousError, match="how many of the 1,000 rows") as asked:
        load(tmp_path, {"task.toml": None, "steps.csv": HEADER + "a,10,25,x"})
    assert asked.value.option == "fps"


def test_overlapping_steps_stay_as_annotated_and_the_later_holds_the_time(tmp_path):
    task = load(tmp_path, {"steps.csv": HEADER + "a,10,60,outer\na,20,30,inner"})
    video = task.video("a")
    assert steps_of(task) == [("outer", 10, 60), ("inner", 20, 30)]
    assert video.labels[video.segment_at([15, 25, 50])].tolist() == ["outer", "inner", "outer"]
    assert noted(task, "overlap", "inner at 0:20.0 in a")


def test_a_step_shorter_than_a_segment_is_listed_but_not_represented(tmp_path):
    task = load(tmp_path, {"steps.csv": HEADER + "a,10,20,long\na,30,30.3,blink"})
    assert task.steps == ("long", "blink") and task.video("a").representative_names == ("long",)
    assert noted(task, "too short", "blink at 0:30.0 in a")
    finer = load_task(tmp_path, segment_frames=2)
    assert len(finer.video("a").representatives) == 2 and not noted(finer, "too short")


def test_steps_and_marks_past_the_end(tmp_path):
    files = {"steps.csv": HEADER + "a,90,105,x\na,105,120,y", "marks.csv": "video,time\na,5\na,101"}
    task = load(tmp_path, files)
    assert steps_of(task) == [("x", 90, 105)] and marks_of(task) == [("", 5)]
    assert noted(task, "run past", "x at 1:30.0") and noted(task, "start after", "y at 1:45.0")
    assert noted(task, "Marks after", "1:41.0")


def test_two_marks_in_one_segment_count_as_one(tmp_path):
    task = load(tmp_path, {"marks.csv": "video,time,step\na,8,x\na,8.1,y"}, segment_frames=16)
    assert len(task.video("a").marks) == 2 and task.video("a").representative_names == ("x",)
    assert noted(task, "one segment", "y at 0:08.1 in a")


def test_labels_without_a_video_and_videos_without_labels(tmp_path):
    rows = "a,1,9,x\n" + "".join(f"gone{i},1,9,y\n" for i in range(1000))
    task = load(tmp_path, {"steps.csv": HEADER + rows})
    assert task.steps == ("x",) and [video.name for video in task.annotated] == ["a"]
    assert task.video("b").steps is None and len(task.notes) == 2
    assert noted(task, "not in the task", "gone0", "gone999") and noted(task, "no steps", ": b.")


def test_steps_csv_comes_before_subtitles(tmp_path):
    task = load(tmp_path, {"steps.csv": HEADER + "a,1,9,x", "a.srt": "0:01 --> 0:05\nHello"})
    assert task.steps == ("x",) and noted(task, "not used", "a.srt")


@pytest.mark.parametrize(
    ("n_labels", "duration", "end", "note"),
    [
        (1000, 100, 100, None),
        (997, 99.7, 99.7, "trimmed"),
        (1003, 100, 100, "trimmed"),
        (2000, 100, 100, "resampled"),
        (2999, 100, 2999 / 30, "resampled"),
        (500, 100, 100, "resampled"),
    ],
)
def test_labels_of_another_length_are_trimmed_or_resampled(tmp_path, n_labels, duration, end, note):
    ratio = round(n_labels / 500) / 2
    idle = int(200 * ratio)
    task = load(tmp_path, {"groundTruth/a.txt": "SIL\n" * idle + "x\n" * (n_labels - idle)})
    assert steps_of(task) == [("x", 20, pytest.approx(end))]
    assert task.video("a").duration == pytest.approx(duration)
    assert len(task.video("a").features) == task.video("a").n_segments
    assert len(task.notes) == 1 if note is None else noted(task, note, f"{n_labels} labels")


def test_labels_that_fit_no_way_are_refused_with_both_lengths(tmp_path):
    with pytest.raises(InputError, match="1000 frames of features but 1300 labels"):
        load(tmp_path, {"groundTruth/a.txt": "x\n" * 1300})


def test_empty_lines_are_background_where_the_length_says_so(tmp_path):
    task = load(tmp_path, {"groundTruth/a.txt": "\n" * 200 + "x\n" * 300 + "\n" * 500})
    assert steps_of(task) == [("x", 20, 50)]


def test_clutter_changes_nothing(tmp_path):
    task = load(tmp_path, {"steps.csv": HEADER + "a,1,9,x\nb,1,9,x", **STRAYS})
    assert [video.name for video in task.videos] == ["a", "b"] and task.notes == ()


def test_what_is_not_read_is_noted(tmp_path):
    files = {"old/steps.csv": HEADER, "todo.txt": "Buy milk", "pca.npy": frames(4)}
    task = load(tmp_path, files | {"features/c.pkl": b"", "d.rm": b""})
    assert noted(task, "c.pkl", "d.rm")
    assert noted(task, "folders", ": old") and noted(task, "todo.txt") and noted(task, "pca.npy")


@pytest.mark.parametrize("top", ["", "tea/", "export/tea/"])
def test_a_zip_reads_as_its_folder(tmp_path, home, top):
    folder = task_folder(tmp_path / "source", {"steps.csv": HEADER + "a,1,9,x", **STRAYS})
    task = load_task(zipped(folder, tmp_path / "tea.zip", top))
    assert (task.name, task.path, steps_of(task)) == ("tea", tmp_path / "tea.zip", [("x", 1, 9)])
    np.testing.assert_array_equal(task.video("b").features, load_task(folder).video("b").features)
    next(home.rglob("a.npy")).write_bytes(b"damaged")
    assert load_task(task.path).video("a").features.shape == (124, 4)


def test_loading_writes_nothing_into_the_folder(tmp_path):
    before = sorted(task_folder(tmp_path).rglob("*"))
    assert load_task(tmp_path).videos[0].features.size and sorted(tmp_path.rglob("*")) == before


def test_one_file_brings_its_own_annotations(tmp_path):
    task_folder(tmp_path, {"steps.csv": HEADER + "a,1,9,x\nb,1,9,y", "b.vtt": "broken"})
    task = load_task(tmp_path / "features" / "a.npy")
    assert (task.name, len(task.videos), task.steps, task.spec.fps) == ("a", 1, ("x",), 10)


def test_videos_that_share_a_name_are_told_apart_by_folder(tmp_path):
    files = {f"features/{part}/a.npy": frames(900 + len(part)) for part in ("train", "test")}
    files |= {"steps.csv": HEADER + "test/a.mp4,1,9,x", "features/train/a.vtt": "0:02 --> 0:08\ny"}
    task = load_task(write(tmp_path, files), fps=10)
    assert steps_of(task, "test_a") == [("x", 1, 9)] and steps_of(task, "train_a") == [("y", 2, 8)]


def test_videos_and_streams_that_share_a_name_keep_to_their_folders(tmp_path):
    parts = ("test", "train")
    files = {f"features/{part}/a.npy": frames(900 + len(part)) for part in parts}
    write(tmp_path / "filmed", files | {f"videos/{part}/a.mp4": part for part in parts})
    videos = load_task(tmp_path / "filmed", fps=10).videos
    assert {video.name: video.path.read_text() for video in videos} == {f"{x}_a": x for x in parts}
    files = {
        f"features/{x}/a_{stream}.npy": frames(90) for x in parts for stream in ("rgb", "flow")
    }
    task = load_task(write(tmp_path / "streams", files), fps=10)
    assert [video.name for video in task.videos] == ["test_a", "train_a"]


BREAKFAST = [f"P0{i}_cam01_P0{i}_{dish}" for i in (3, 4, 5) for dish in ("coffee", "tea")]


@pytest.mark.parametrize("layout", ["ms-tcn", "cte", "folders"])
def test_a_folder_of_several_activities_asks_which(tmp_path, layout):
    for i, name in enumerate(BREAKFAST):
        dish = name.rpartition("_")[2]
        top = tmp_path / dish if layout == "folders" else tmp_path
        features = f"features/{dish}/{name}.npy" if layout == "cte" else f"features/{name}.npy"
        files = {features: frames(40 + i).T, f"groundTruth/{name}.txt": f"{dish}\n" * (40 + i)}
        files["splits/train.split1.bundle"] = "".join(f"{n}.txt\n" for n in BREAKFAST[:4])
        files["splits/test.split1.bundle"] = "".join(f"./gt/{n}.txt\n" for n in BREAKFAST[4:])
        write(top, files)
    with pytest.raises(AmbiguousError) as asked:
        load_task(tmp_path)
    assert (asked.value.option, asked.value.choices) == ("activity", ("coffee", "tea"))
    task = load_task(tmp_path, "tea")
    assert (task.name, task.steps, len(task.videos)) == ("tea", ("tea",), 3)
    assert task.splits[1].test == ("P05_cam01_P05_tea",) and len(task.splits[1].train) == 2
    with pytest.raises(AmbiguousError, match="coffee, tea"):
        load_task(tmp_path, "soup")


def test_a_split_that_tests_on_training_videos_is_refused(tmp_path):
    with pytest.raises(FormatError, match="Split 2 tests on videos that it also trains"):
        load(tmp_path, {"splits/train.split2.bundle": "a\nb", "splits/test.split2.bundle": "b"})


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        ({}, "nowhere", "does not exist"),
        ({".DS_Store": b""}, "", "is empty"),
        ({"steps.csv": HEADER}, "", "no videos and no features, only steps.csv"),
        ({"features/a.pkl": b""}, "", "only a.pkl"),
        ({"steps.csv": HEADER}, "steps.csv", "Open the task's folder"),
        ({"a.pdf": b""}, "a.pdf", "is not a video"),
        ({"a.zip": b"no"}, "a.zip", "is damaged"),
        ({"a.mp4": b"no"}, "", "cannot be opened as a video"),
    ],
)
def test_a_path_with_no_task_is_refused(tmp_path, files, path, message):
    with pytest.raises(InputError, match=message):
        load_task(write(tmp_path, files) / path)


def test_loading_arrays_imports_no_heavy_library(tmp_path):
    task_folder(tmp_path, {"steps.csv": HEADER + "a,1,9,x"})
    code = (
        "import sys, supfl_core as sf; sf.load_task(sys.argv[1]).videos[0].features;"
        "print({'torch', 'scipy', 'pandas', 'av', 'cv2', 'h5py', 'openpyxl'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True) == "set()\n"


def test_real_ms_tcn(data):
    task = load_task(data / "salads-sensors")
    assert (len(task.videos), len(task.steps), list(task.splits)) == (50, 17, [1, 2, 3, 4, 5])
    raw = np.load(data / "salads-sensors/features/rgb-01-1.npy").astype(float)
    np.testing.assert_allclose(task.videos[0].features[2], raw[:, 6:12].mean(axis=1), atol=1e-5)


def test_real_cte(data):
    task = load_task(data / "breakfast-coffee")
    assert task.steps == ("take_cup", "pour_coffee", "pour_milk", "pour_sugar")
    raw = np.loadtxt(data / "breakfast-coffee/features/coffee/P08_webcam01_P08_coffee.txt")
    np.testing.assert_allclose(task.videos[3].features[2], raw[16:32].mean(axis=0), atol=1e-5)


def test_a_task_among_several_opens_by_its_folders_name_whatever_its_videos_are_called(tmp_path):
    task_folder(tmp_path / "kitchen")
    write(tmp_path / "breakfast", {f"features/{name}.npy": frames(40) for name in BREAKFAST})
    for opened in (tmp_path, tmp_path / "kitchen"):
        assert [video.name for video in load_task(opened, "kitchen").videos] == ["a", "b"]
    with pytest.raises(AmbiguousError) as asked:
        load_task(tmp_path, "breakfast")
    assert asked.value.choices == ("breakfast/coffee", "breakfast/tea")
    assert len(load_task(tmp_path, "breakfast/tea", orientation="rows").videos) == 3


def test_a_note_names_every_case(tmp_path):
    names = [f"stray{i}.bin" for i in range(30)]
    assert noted(load(tmp_path, dict.fromkeys(names, "")), *names)


@pytest.mark.parametrize(
    "text",
    [
        "video,person,day\na,Ann,01\nb,Bob,\ngone,Cy,3",
        "Who did what\n\nperson;File;day\nAnn;clips/A.mp4;01\nBob;b;\nCy;gone;3",
    ],
)
def test_recordings_csv_gives_each_video_its_attributes(tmp_path, text):
    task = load(tmp_path, {"recordings.csv": text})
    found = [video.attributes for video in task.videos]
    assert found == [{"person": "Ann", "day": "01"}, {"person": "Bob"}] and noted(task, "gone")
    assert load_task(tmp_path / "features/b.npy").videos[0].attributes == {"person": "Bob"}


@pytest.mark.parametrize(
    ("text", "message"),
    [("a,Ann", "needs a header"), ("video,person\na,Ann\na,Bob", "row 3: a has another row")],
)
def test_an_unclear_recordings_csv_is_refused(tmp_path, text, message):
    with pytest.raises(FormatError, match=message):
        load(tmp_path, {"recordings.csv": text})


def test_the_task_says_whether_it_has_pauses_and_many_runs(tmp_path):
    def said(task):
        return {(video.has_idle, video.many_runs) for video in task.videos}

    assert said(load(tmp_path)) == {(None, False)}
    settings = {"task.toml": 'fps = 10\nidle = false\nruns = "many"'}
    assert said(load(tmp_path, settings)) == {(False, True)}
    assert said(load_task(tmp_path, idle=True, runs="one")) == {(True, False)}


def test_settings_above_a_task_hold_unless_it_has_its_own(tmp_path):
    write(tmp_path, {"task.toml": "fps = 5", "order.txt": "y\nx"})
    task_folder(tmp_path / "day/clips", {"task.toml": None})
    assert (load_task(tmp_path).spec.fps, load_task(tmp_path).order) == (5, ("y", "x"))
    task_folder(tmp_path / "day/clips")
    assert load_task(tmp_path).spec.fps == 10


def test_a_question_about_a_zip_names_no_folder_of_the_cache(tmp_path, home):
    folder = task_folder(tmp_path / "tea", {"steps.csv": HEADER + "a,1000,90000,x"})
    with pytest.raises(AmbiguousError, match=r"^steps\.csv: .*milliseconds") as asked:
        load_task(zipped(folder, tmp_path / "tea.zip"))
    assert "unit=seconds" not in asked.value.choices and '"seconds"' not in str(asked.value)
    write(folder, {"steps.csv": HEADER + "a,9,1,x"})
    with pytest.raises(FormatError, match=r"tea\.zip.steps\.csv, row 2") as refused:
        load_task(zipped(folder, tmp_path / "tea.zip"))
    assert str(home) not in str(refused.value)
