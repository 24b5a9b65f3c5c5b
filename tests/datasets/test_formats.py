"""Each annotation format, as tools write it and as people change it."""

import csv
import json
import shutil

import numpy as np
import pytest
import scipy.io

from supfl_core.base.errors import AmbiguousError, FormatError, InputError
from supfl_core.datasets import load_task
from tests.datasets import samples
from tests.datasets.folders import frames, load, marks_of, noted, steps_of, task_folder, write

SAVED = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "padded": lambda text: ("\n" + text.replace("\n", "  \n") + "\n\n").encode(),
    "fenced": lambda text: f"```text\n{text}\n```\n".encode(),
    "double-spaced": lambda text: text.replace("\n", "\n\n").encode(),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("kind", samples.TEXTS)
def test_every_text_format_gives_the_same_steps(tmp_path, kind, saved):
    name, text = samples.TEXTS[kind]
    files = {name: saved(text), "mapping.txt": saved(samples.MAPPING)}
    assert steps_of(load(tmp_path, files)) == samples.STEPS


@pytest.mark.parametrize("name", ["a.en.vtt", "A.mp4.VTT", "features/a.vtt", "annotations/a.txt"])
def test_a_side_car_is_found_under_its_usual_names(tmp_path, name):
    assert steps_of(load(tmp_path, {name: samples.TEXTS["webvtt"][1]})) == samples.STEPS


@pytest.mark.parametrize(
    "text",
    [
        "My tea, filmed at 14:30\n\nChapters:\n0:02 Pour milk\n0:20 Sauté\n\nhttps://x.test:80/a",
        "Pour milk 0:02\nSauté - 00:20",
        "1. Pour milk (0:02)\n2. Sauté (0:20)",
        "• [00:00:02] – Pour milk\n• [00:00:20] – Sauté",
        "Time\n0:20: Sauté\n0:02: Pour milk",
        "0:02 Pour milk\nSauté 0:20",
        "0:02\tPour milk\n0:20\tSauté",
        "0:02 - 0:20 Pour milk\n0:20 - 1:40 Sauté",
        "From start to end, step by step\n0:02 Pour milk\n0:20 Sauté",
        "0:02 Pour milk\n0:20 Sauté\nShot in 16:90",
        "Pour milk:0:02\nSauté:0:20",
    ],
)
def test_chapter_lists(tmp_path, text):
    assert steps_of(load(tmp_path, {"a.txt": text})) == [("Pour milk", 2, 20), ("Sauté", 20, 100)]


def test_chapter_names_may_hold_numbers(tmp_path):
    task = load(tmp_path, {"a.txt": "0:00 3 eggs, 2 pans\n0:20 -5 degrees\n0:40 Wait until 1:00"})
    assert task.steps == ("3 eggs, 2 pans", "-5 degrees", "Wait until 1:00")
    assert load(tmp_path, {"a.txt": "Step 1 0:00\nStep 2 0:42"}).steps == ("Step 1", "Step 2")
    assert load(tmp_path, {"a.txt": "0:00 Cut\n0:42 Mix, 2, 3"}).steps == ("Cut", "Mix, 2, 3")


def test_cue_text_loses_its_markup_and_keeps_its_words(tmp_path):
    text = (
        "WEBVTT\n\nSTYLE\n::cue { color: red }\n\n00:01.000 --> 00:09.000 align:start\n"
        "<v Ann><b>Salt</b> &amp;\nx &lt;b&gt; 2\n\nNOTE so\n\n"
        "second\n00:10.000 --> 00:19.000\n42\n\n"
        "00:20.000 --> 00:29.000\n\n00:30.000 --> 00:39.000\nNOTE the time"
    )
    assert load(tmp_path, {"a.vtt": text}).steps == (
        "Salt & x <b> 2",
        "42",
        "(unnamed)",
        "NOTE the time",
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.vtt", "WEBVTT\n\n00:01.000 --> later\nx", "row 3: 'later' is not a time"),
        ("a.srt", "1\n00:00:09,000 --> 00:00:01,000\nx", "row 2: the step ends at 1"),
        ("a.srt", "just words", "row 1: 'just,words' starts no known format"),
        ("a.txt", "1-30 SIL\n31-60 x\n61 y", "row 3: '61 y' is not like"),
        ("a.csv", "#DIV/0!,2.5,x\n3,4,y", "row 1: '#div/0!' is not a time"),
        ("annotations/7700_a.csv", "1,,2.5\n2,3,4.5", "row 1: a time is missing"),
        ("x.json", "// mine\n" + samples.TEXTS["label studio"][1], "is not valid JSON"),
        ("a.csv", "1,20,30\n2,40,50", "row 1: the columns may be"),
        ("a.txt", "1.0\t2.0\tx\n3.0\tsoon\ty", "row 2: 'soon' is not a time"),
        ("a.eaf", samples.TEXTS["elan"][1][:-30], "is not valid XML"),
        (
            "a.eaf",
            samples.TEXTS["elan"][1].replace('ID="t1"', 'ID="t9"'),
            "a time slot that is not",
        ),
        ("x.json", samples.TEXTS["label studio"][1][:-9], "is not valid JSON"),
        (
            "x.json",
            samples.TEXTS["label studio"][1].replace("ranges", "spans"),
            "task 1: it is not as",
        ),
    ],
)
def test_a_faulty_file_is_refused_with_its_place(tmp_path, name, text, message):
    with pytest.raises(FormatError, match=f"{name}.*{message}"):
        load(tmp_path, {name: text})


def test_audacity_points_are_marks_and_frequency_lines_are_not_labels(tmp_path):
    task = load(
        tmp_path, {"a.txt": "1,5\t9,5\tcut, then peel\n\\\t100,0\t900,0\n20,0\t20,0\tstir\n"}
    )
    assert steps_of(task) == [("cut, then peel", 1.5, 9.5)]
    assert marks_of(task) == [("stir", 20)]


@pytest.mark.parametrize(
    ("stated", "label_fps", "rate"),
    [("", None, 24), (', "frameRate": "20"', None, 20), ("", 40, 40), (', "fps": 20', 40, 40)],
)
def test_label_studio_counts_24_frames_a_second_unless_told(tmp_path, stated, label_fps, rate):
    export = samples.TEXTS["label studio"][1].replace(',\n   "fps": 10', stated)
    task = load(tmp_path, {"export.json": export}, label_fps=label_fps)
    assert steps_of(task)[0] == ("Pour milk", round(20 / rate, 6), round(200 / rate, 6))
    assert label_fps or noted(task, f"at {rate} a second")


def test_a_file_named_after_a_video_is_about_it_if_it_names_just_one(tmp_path):
    task = load(
        tmp_path, {"a.json": samples.TEXTS["label studio"][1].replace("-a.mp4", "-old.mp4")}
    )
    assert steps_of(task) == samples.STEPS and noted(task, "named after", "a.json")
    write(tmp_path, {"b.csv": "video,time\nb,1\nother,2"})
    assert marks_of(load_task(tmp_path / "features/b.npy"), "b") == [("", 1)]


def test_label_studio_json_min(tmp_path):
    label = {"ranges": [{"start": 25, "end": 216}], "timelinelabels": ["x"]}
    tasks = [{"video": "/data/local-files/?d=clips%2Fa.mp4", "videoLabels": [label], "id": 1}]
    assert steps_of(load(tmp_path, {"export.json": json.dumps(tasks)})) == [("x", 1, 9)]


@pytest.mark.parametrize("delimiter", ",\t;")
def test_label_studios_csv(tmp_path, delimiter):
    label = {"ranges": [{"start": 25, "end": 216}], "timelinelabels": ["x, y"]}
    with (tmp_path / "export.csv").open("w", newline="") as file:
        rows = [["id", "video", "videoLabels"], [1, "/data/a.mp4", json.dumps([label])]]
        csv.writer(file, delimiter=delimiter).writerows(rows)
    assert steps_of(load(tmp_path)) == [("x, y", 1, 9)]


def test_step_ids_survive_a_spreadsheet(tmp_path):
    files = {"mapping.txt": samples.MAPPING, "annotations/7700_a.csv": "2.0;1,5;9\n01;9;20"}
    assert steps_of(load(tmp_path, files)) == [("Sauté", 1.5, 9), ("Pour milk", 9, 20)]


def test_crosstask_tasks_are_activities(tmp_path):
    files = {
        "tasks_primary.txt": "1100\nMake tea\nhttps://x.test\n2\nboil,pour\n\n"
        "2200\nFix a tyre\nhttps://x.test\n1\njack up\n",
        "annotations/1100_a.csv": "2,5,9\n1,1,4\n",
        "annotations/2200_b.csv": "1,1.5,4\n",
    }
    with pytest.raises(AmbiguousError) as asked:
        load(tmp_path, files)
    assert asked.value.choices == ("1100", "2200")
    assert steps_of(load_task(tmp_path, "1100")) == [("boil", 1, 4), ("pour", 5, 9)]
    assert load_task(tmp_path, "2200").steps == ("jack up",)


@pytest.mark.parametrize("n_rows", [300, 30, 3], ids=["frames", "every tenth", "segments"])
def test_procel_brings_its_own_segments(tmp_path, n_rows):
    values = frames(n_rows, size=7)
    write(tmp_path, {"features/tea_01.npy": values, "features/tea_03.npy": values})
    samples.write_procel(tmp_path)
    task = load_task(tmp_path)
    video = task.video("tea_01")
    assert steps_of(task, "tea_01") == [("boil", 0, 2), ("pour", 1.5, 5), ("boil", 5, 10)]
    assert steps_of(task, "tea_03") == [("pour", 2, 5)]
    assert video.times.tolist() == [[0, 2], [2, 5], [5, 10]]
    cuts = [1, 2] if n_rows == 3 else [n_rows // 5, n_rows // 2]
    means = [part.mean(axis=0) for part in np.split(values, cuts)]
    np.testing.assert_allclose(video.features, means, atol=1e-6)
    assert noted(task, "not in the task", "tea_02") and noted(task, "overlap")


def test_procel_refuses_features_of_another_length(tmp_path):
    write(tmp_path, {"features/tea_01.npy": frames(222), "features/tea_03.npy": frames(300)})
    samples.write_procel(tmp_path)
    with pytest.raises(InputError, match=r"222 frames.*300 frames"):
        load_task(tmp_path)


def test_tcn_files_hold_features_and_labels(tmp_path):
    features, ids = frames(60, size=8), np.repeat([0, 2, 1], 20)[:, None]
    arrays = {"A": features, "Y": ids, "X": frames(60, size=3), "S": frames(30, size=60)}
    scipy.io.savemat(tmp_path / "rgb-01-1.avi.mat", arrays)
    task = load_task(write(tmp_path, {"mapping.txt": "0 idle\n1 cut\n2 mix"}), fps=1)
    assert steps_of(task, "rgb-01-1") == [("mix", 20, 40), ("cut", 40, 60)]
    np.testing.assert_array_equal(task.videos[0].features, features)
    np.testing.assert_array_equal(
        load_task(tmp_path, fps=1, array="S").videos[0].features.T, arrays["S"]
    )


def test_keyframe_folders_are_peoples_marks(tmp_path):
    picked = {"user1": (101, 501), "user2": (101, 501, 901), "user3": (101, 501), "VSUMM1": (7,)}
    files = {f"a/{user}/Frame{n}.jpeg": b"" for user, numbers in picked.items() for n in numbers}
    task = load(tmp_path, files)
    assert marks_of(task) == [("", 10), ("", 50)]
    assert list(task.video("a").user_marks) == ["user1", "user2", "user3"]
    assert marks_of(load_task(tmp_path, user="user2", label_fps=20))[-1] == ("", 45)


def real(data, folder, sample, name, seconds=700, **options):
    """A real annotation file, beside features that are long enough for it."""
    write(folder, {"features/a.npy": frames(seconds * 10), "task.toml": "fps = 10"})
    shutil.copy(data / "formats" / sample, folder / name)
    return load_task(folder, **options)


def test_real_webvtt(data, tmp_path):
    steps = steps_of(real(data, tmp_path, "webvtt/chapters.en.vtt", "a.en.vtt"))
    assert steps[:2] == [("Prologue", 0, 27.5), ("Switchboard trap", 27.5, 70)]
    assert len(steps) == (data / "formats/webvtt/chapters.en.vtt").read_text().count("-->")


def test_real_audacity(data, tmp_path):
    sample = "audacity/405_marron1_June_14_2016_69640887.audacity.txt"
    rows = [line.split("\t") for line in (data / "formats" / sample).read_text().splitlines()]
    expected = [(n, round(float(s), 6), round(float(e), 6)) for s, e, n in rows if n != "SIL"]
    assert steps_of(real(data, tmp_path, sample, "a.audacity.txt")) == expected


def test_real_elan_asks_for_the_tier(data, tmp_path):
    with pytest.raises(AmbiguousError) as asked:
        real(data, tmp_path, "elan/test.eaf", "a.eaf")
    assert asked.value.option == "tier"
    by_tier = {tier: steps_of(load_task(tmp_path, tier=tier)) for tier in asked.value.choices}
    assert by_tier["Person1 (Utterance)"][0] == ("How do you read this?", 1.04, 2.33)
    assert by_tier["Person1 (Language)"][0] == ("en", 1.04, 2.33)


def test_real_label_studio_states_its_rate(data, tmp_path):
    write(tmp_path, {"features/opossum_snow_short.npy": frames(50)})
    task = real(data, tmp_path, "label-studio/test_timeline_labels_1.json", "export.json")
    assert steps_of(task, "opossum_snow_short") == [("Car", 0, 0.4), ("croquet_ball", 0.16, 0.6)]


def test_real_crosstask(data, tmp_path):
    shutil.copytree(data / "formats/crosstask", tmp_path / "t", copy_function=shutil.copyfile)
    (tmp_path / "t").chmod(0o755)
    files = {
        "features/5sOPNTbFe6A.npy": frames(160),
        "features/105222_L0MVdMNihGI.npy": frames(170),
    }
    task = load_task(write(tmp_path / "t", files))
    assert task.spec.fps == 1
    assert steps_of(task, "5sOPNTbFe6A")[0] == ("add_onion", 92.39, 114.3)
    assert steps_of(task, "105222_L0MVdMNihGI")[1] == ("stir_mixture", 63.46, 65.86)


def test_real_keyframe_folders(data, tmp_path):
    task_folder(tmp_path, {"features/v21.npy": frames(1200)})
    (tmp_path / "keyframes").symlink_to(data / "ovp-users")
    task = load_task(tmp_path, label_fps=30)
    counts = {user: len(marks) for user, marks in task.video("v21").user_marks.items()}
    assert counts == {"user1": 11, "user2": 5, "user3": 9, "user4": 9, "user5": 5}
    assert noted(task, "not in the task", "v22, v23, v24")
