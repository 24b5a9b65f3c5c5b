"""Named signals in a task's folder."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import supfl_core as sf
from supfl_core.base.errors import AmbiguousError, FormatError, InputError, ModelError
from supfl_core.cli.main import app
from supfl_core.datasets import check_features, pending
from tests.datasets.folders import frames, load, noted, steps_of, write
from tests.video.clips import write_clip

JOINTS = {"signals/joints/a.npy": frames(5000, 2, 2), "signals/joints/b.npy": frames(5500, 2, 3)}
RATES = {"task.toml": "fps = 10\n[signals.joints]\nfps = 50\n"}
TIMES = np.arange(200) / 20
VALUES = np.column_stack([np.sin(TIMES), 1000 * abs(TIMES - 1)]).round(3)


def csv(times=TIMES, title="time", **options):
    table = pd.DataFrame({title: times, "grip": VALUES[:, 0], "force": VALUES[:, 1]})
    return table.to_csv(**{"index": False} | options)


def parquet(table):
    table.to_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def sensor(folder, content, suffix=".csv", settings=None):
    return sf.load_task(write(folder, {f"signals/hand/a{suffix}": content, "task.toml": settings}))


def test_signals_beside_features_keep_their_grid_and_agree_with_arrays_in_memory(tmp_path):
    plain = load(tmp_path).video("a")
    task = load(tmp_path, JOINTS | RATES)
    video = task.video("a")
    arrays = {"a": {"features": frames(1000), "joints": frames(5000, 2, 2)}}
    given = sf.Task.from_arrays(arrays, fps={"features": 10, "joints": 50})
    assert task.spec == given.spec and check_features(task) == 6
    np.testing.assert_array_equal(video.times, plain.times)
    np.testing.assert_allclose(video.signals["features"], plain.features, atol=1e-6)
    np.testing.assert_array_equal(video.features, given.videos[0].features)
    assert plain.source.content().items() <= video.source.content().items()


def test_signals_are_switched_off_and_can_still_be_shown(tmp_path):
    video = load(tmp_path, JOINTS | RATES, signals=["joints"]).video("a")
    assert list(video.signals) == ["joints"] and set(video.raw_signals) == {"features", "joints"}
    assert sf.load_task(tmp_path / "signals/joints/b.npy").video("b").duration == 110
    (tmp_path / "signals/joints/a.npy").write_text("damaged")
    assert sf.load_task(tmp_path, signals="features").spec.signals == ("features",)
    with pytest.raises(AmbiguousError, match="no signal 'hands', only features, joints"):
        sf.load_task(tmp_path, signals="hands")


def test_info_lists_the_signals_and_which_are_in_use(tmp_path):
    load(tmp_path, JOINTS | RATES)
    command = ["info", str(tmp_path), "--signals", "joints"]
    printed = CliRunner().invoke(app, command).stdout
    assert "features: sensor, 4 channels, 10 a second, not in use" in printed
    described = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)["signals"]
    assert described["joints"] == {
        "kind": "sensor",
        "fps": 50,
        "channels": ["0", "1"],
        "used": True,
    }


def test_a_model_opens_a_task_with_its_own_signals(tmp_path):
    unnamed, spec = load(tmp_path).spec, load(tmp_path, JOINTS | RATES).spec
    more = {f"signals/noise/{name}.npy": frames(n, 1) for name, n in (("a", 1000), ("b", 1100))}
    assert load(tmp_path, more | RATES, spec=spec).spec == spec
    assert sf.load_task(tmp_path, spec=unnamed).spec == unnamed
    with pytest.raises(ModelError, match="needs the signal 'audio', which the task lacks"):
        sf.load_task(tmp_path, spec=replace(spec, signals=("audio", "joints")))


def test_a_recording_without_a_signal_is_left_out_with_a_note(tmp_path):
    task = load(tmp_path, {"signals/joints/a.npy": frames(1000)[:, 0]})
    assert [video.name for video in task.videos] == ["a"] and noted(task, "'joints'", ": b.")


def test_a_wrong_rate_is_refused_and_columns_of_frames_are_found(tmp_path):
    with pytest.raises(InputError, match=r"'joints'.*agree in no recording.*`fps`"):
        load(tmp_path, JOINTS)
    turned = {name: rows.T for name, rows in JOINTS.items()}
    assert load(tmp_path, turned | RATES).video("a").raw_signals["joints"].channels == ("0", "1")


def test_an_offset_moves_a_signal_on_the_clock(tmp_path):
    ramps = {name: np.arange(len(rows)) / 50 for name, rows in JOINTS.items()}
    task = load(tmp_path, ramps | {"task.toml": RATES["task.toml"] + "offset = 2.5\n"})
    video = task.video("a")
    np.testing.assert_allclose(video.signals["joints"][4:, 0], video.centres[4:] - 2.51, atol=1e-3)
    assert video.signals["joints"][0, 0] == 0 and noted(task, "shorter", "from 2.5 to 102.5 s")
    with pytest.raises(FormatError, match=r"signals\.joints\.offset must be"):
        load(tmp_path, {"task.toml": '[signals.joints]\noffset = "late"\n'})


@pytest.mark.parametrize("rate", [10, 50])
def test_labels_count_the_frames_of_either_signal(tmp_path, rate):
    labels = {"groundTruth/a.txt": "cut\n" * 30 * rate + "mix\n" * 70 * rate}
    assert steps_of(load(tmp_path, JOINTS | RATES | labels)) == [("cut", 0, 30), ("mix", 30, 100)]


def test_rgb_and_flow_are_two_signals_of_one_video(tmp_path):
    files = {f"features/{v}_{s}.npy": frames(90) for v in "ab" for s in ("rgb", "flow")}
    task = sf.load_task(write(tmp_path, files))
    assert [video.name for video in task.videos] == ["a", "b"]
    assert task.spec.signals == ("flow", "rgb") and noted(task, "15 frames a second was assumed")


def test_cameras_are_extracted_onto_the_grid_and_give_a_sensor_its_rate(tmp_path):
    settings = 'backbone = "quick"\n[signals.side]\noffset = 1\n'
    write(tmp_path, {"signals/joints/a.npy": frames(200, 2), "task.toml": settings})
    for folder in ("videos", "signals/side"):
        (tmp_path / folder).mkdir()
        write_clip(tmp_path / folder / "a.mp4", seconds=4)
    task = sf.load_task(tmp_path)
    (video,) = pending(task)
    assert video.raw_signals["joints"].fps == 50 and video.path == tmp_path / "videos/a.mp4"
    assert pending(sf.prepare(task)) == [] and task.spec.fps == 6
    np.testing.assert_array_equal(video.signals["side"][6:], video.signals["video"][:-6])


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (".csv", csv()),
        (".csv", csv(index=True)),
        (".csv", csv(title="Time (s)", sep=";", decimal=",").encode("utf-16")),
        (".csv", "Glove 3,,\n\n" + csv(TIMES * 1000, "time_ms") + ",,\n"),
        (".txt", "# " + csv(title="t", sep=" ")),
        (".csv", csv(1_700_000_000_000 + 50 * np.arange(200), "timestamp")),
        (".csv", csv(pd.Timestamp("2024-05-31 14:00") + pd.to_timedelta(TIMES, "s"), "Date")),
        (".csv", csv([f"0:{time:05.2f}" for time in TIMES])),
        (".parquet", parquet(pd.read_csv(io.StringIO(csv()))[::-1])),
        (".parquet", parquet(pd.DataFrame(VALUES, pd.to_timedelta(TIMES, "s"), ["grip", "force"]))),
    ],
    ids=range(10),
)
def test_a_time_column_gives_what_a_rate_gives(tmp_path, suffix, content):
    video = sensor(tmp_path, content, suffix).videos[0]
    expected = sf.Task.from_arrays({"a": {"hand": VALUES}}, fps=20).videos[0]
    hand = video.raw_signals["hand"]
    assert (hand.channels, hand.fps) == (("grip", "force"), 20)
    np.testing.assert_allclose(video.times, expected.times, atol=1e-5)
    np.testing.assert_allclose(video.signals["hand"], expected.signals["hand"], rtol=1e-5)


def test_missing_rows_and_cells_are_filled_and_noted(tmp_path):
    table = pd.read_csv(io.StringIO(csv())).assign(remark="fine").drop(range(60, 120))
    table.loc[3, "grip"] = None
    task = sensor(tmp_path, table.to_csv(index=False))
    video = task.videos[0]
    inside = (video.times[:, 0] >= 3) & (video.times[:, 1] <= 6)
    force = video.signals["hand"][inside, 1]
    np.testing.assert_allclose(force, 1000 * video.centres[inside] - 1025, atol=0.01)
    assert noted(task, "Gaps", "1 of 140 rows", "no rows for 3.0 s") and noted(task, "remark")


def test_tables_without_times_and_with_columns_in_another_order(tmp_path):
    files = {"signals/hand/a.csv": "x,y\n1,2\n3,4\n", "signals/hand/b.csv": "y,x\n2,1\n4,3\n"}
    files["signals/hand/c.parquet"] = parquet(pd.DataFrame({"x": [1, 3], "y": [2, 4]}))
    files["signals/hand/d.csv"] = "1,2\n3,4\n"
    task = sf.load_task(write(tmp_path, files), fps=1)
    assert [video.signals["hand"].tolist() for video in task.videos] == [[[1, 2], [3, 4]]] * 4
    with pytest.raises(InputError, match=r"differ in the channels.*\(x, z\)"):
        sf.load_task(write(tmp_path, {"signals/hand/b.csv": "x,z\n1,2\n"}), fps=1)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (csv(np.arange(200) * 50), "advances by 50 a row.*milliseconds"),
        (csv().replace("0.1,0.1,", "0.1,oops,"), "row 4, column 'grip': 'oops' is not a number"),
        (csv().replace("0.1,0.1,", "0.1,0.1,7,"), "same number of values"),
        (csv(np.zeros(200)), "no times that advance"),
        ('time,force\n0.1,"1,200"\n0.2,"1,300"\n', "'1,200' is not a number, or could be two"),
        ("time,grip\n", "no rows of numbers"),
    ],
    ids=range(6),
)
def test_a_faulty_table_is_refused(tmp_path, content, words):
    with pytest.raises(FormatError, match=words):
        sensor(tmp_path, content)


def test_lists_that_differ_in_length_are_not_cut_into_equal_rows(tmp_path):
    table = pd.DataFrame({"time": [0, 0.1], "hands": [[1.0, 2.0, 3.0], [4.0]]})
    with pytest.raises(FormatError, match="differ in length"):
        sensor(tmp_path, parquet(table), ".parquet")


def test_bare_numbers_that_cannot_be_seconds_get_a_question(tmp_path):
    table = {"steps.csv": "video,start,end,step\na,0,40000,Boil\na,40000,99000,Pour"}
    with pytest.raises(AmbiguousError) as asked:
        load(tmp_path, JOINTS | RATES | table)
    assert asked.value.option == "columns"
    assert steps_of(sf.load_task(tmp_path, columns="unit=ms")) == [
        ("Boil", 0, 40),
        ("Pour", 40, 99),
    ]
