"""Tables of sensors and trackers, in the shapes that their tools write.

Each has 20 s at 10 rows a second, with a first channel that steps from 0 to 100 at 8 s.
"""

import json
import pickle
import shutil
from datetime import datetime, timedelta

import h5py
import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.errors import AmbiguousError, FormatError, InputError, RolesError
from supfl_core.datasets.parsing import columns
from tests.datasets.folders import noted, steps_of, write
from tests.datasets.test_cases import CASES
from tests.video.clips import write_clip

NOISE = np.random.default_rng(0).normal(size=400).round(2)


def table(header, row, frames=range(200)):
    """`row` is a format, or a function of a row's number that gives one."""
    lines = [header] if header else []
    for i in frames:
        values = {"x": 100 * (i >= 80) + NOISE[i], "y": NOISE[i + 200], "t": i / 10}
        lines.append((row(i) if callable(row) else row).format(i=i, n=i + 1, **values))
    return "\n".join(lines) + "\n"


def dated(pattern, start="2024-01-01 23:59:55"):
    first = datetime.fromisoformat(start)
    return lambda i: (first + timedelta(seconds=i / 10)).strftime(pattern) + ",{x},{y}"


def opened(folder, text, settings=None, **options):
    return sf.load_task(write(folder, {"signals/s/a.csv": text, "task.toml": settings}), **options)


def rise(video, signal="s", channel=0):
    times, values = video.raw_signals[signal].read()
    return pytest.approx(times[np.argmax(values[:, channel] > 50)], abs=0.11)


PLAIN = table("time,x,y", "{t},{x},{y}")
ACTIGRAPH = (
    "--- Data File Created By ActiGraph GT3X+ date format M/d/yyyy at {} Hz  Filter Normal ---\n"
    "Start Time 09:00:00\nEpoch Period (hh:mm:ss) 00:00:0{}\nCurrent Battery Voltage: 4,03\n-----"
)
TOOLS = {
    "optitrack, rigid body": (
        "Format Version,1.23,Capture Frame Rate,120,Export Frame Rate,10\n\n,Type,Bone,Bone,Bone\n"
        ",Name,Cup,Cup,Cup\n,ID,1,1,1\n,,Rotation,Position,Mean Marker Error\n"
        "Frame,Time (Seconds),X,X,",
        "{i},{t},{x},{y},{y}",
        ("Cup Rotation X", "Cup Position X", "Cup Mean Marker Error"),
    ),
    "vicon, devices": (
        "Devices\n10\n,,Plate - Force,\nFrame,Sub Frame,Fx,Mx\n,,N,N.mm",
        lambda i: f"{i // 5 + 1},{i % 5},{{x}},{{y}}",
        ("Plate - Force Fx", "Plate - Force Mx"),
    ),
    "xsens dot, whose clock wraps": (
        "PacketCounter,SampleTimeFine,Acc_X,Acc_Y,",
        lambda i: f"{{i}}, {(2**32 - 3_000_000 + 100_000 * i) % 2**32}, {{x}}, {{y}}, ",
        ("Acc_X", "Acc_Y"),
    ),
    "xsens mt": (
        "// Start Time: Unknown\n// Update Rate: 10.0Hz\nPacketCounter\tSampleTimeFine\tA\tB",
        lambda i: f"{(65500 + i) % 65536}\t\t{{x}}\t{{y}}",
        ("A", "B"),
    ),
    "shimmer": (
        '"sep=\t"\nS_1B20_TimestampSync_Unix_CAL\tS_Accel_X\tS_GSR\t\nms\tm/(s^2)\tkOhms\t',
        lambda i: f"{1.7e12 + 100 * i:.12E}\t{{x}}\t{{y}}\t",
        ("S_Accel_X", "S_GSR"),
    ),
    "actigraph, no titles": (ACTIGRAPH.format(10, 0), "{x},{y},{y}", ("0", "1", "2")),
    "axivity, iso times": ("", dated("%Y-%m-%d %H:%M:%S.%f"), ("0", "1")),
    "axivity, milliseconds": ("", lambda i: f"{1700000000000 + 100 * i},{{x}},{{y}}", ("0", "1")),
    "metawear": (
        "epoch (ms),time (01:00),elapsed (s),x-axis (g),y-axis (g)",
        lambda i: f"{1547219408270 + 100 * i},2019-01-11T16-10-{i},{{t}},{{x}},{{y}}",
        ("x-axis (g)", "y-axis (g)"),
    ),
    "bagpy, with too many titles": (
        "Time,header.seq,header.stamp.secs,header.stamp.nsecs,header.frame_id,x,y,data_0,data_1",
        lambda i: f"{1.6e9 + i / 10},{{n}},{1600000000 + i // 10},{i % 10}00000000,,{{x}},{{y}}",
        ("x", "y"),
    ),
    "openface": (
        "frame, face_id, timestamp, confidence, success, x_0, y_0",
        "{n}, 0, {t}, 0.98, 1, {x}, {y}",
        ("confidence", "success", "x_0", "y_0"),
    ),
    "openseeface, timed by its tracking": (
        "Frame,Time,FPS,FaceID,Euler.X",
        lambda i: f"{{n}},{1.7e9 + i / 3},10,0,{{x}}",
        ("FPS", "Euler.X"),
    ),
    "days first, across midnight": ("Time,x,y", dated("%d/%m/%Y %H:%M:%S.%f"), ("x", "y")),
    "months first, across midnight": ("When,x,y", dated("%m/%d/%y %I:%M:%S.%f %p"), ("x", "y")),
    "date and time apart": ("Date,Time,x,y", dated("%d.%m.%Y,%H:%M:%S.%f"), ("x", "y")),
    "a clock of whole seconds": ("Time,x,y", dated("%H:%M:%S"), ("x", "y")),
    "a rate in a comment": ("# low-pass 2 Hz\n# Glove 3, 10Hz\nx,y", "{x},{y}", ("x", "y")),
    "a remark below the titles": ("time,x,y\nStarted", "{t},{x},{y}", ("x", "y")),
    "a line break in a cell": (
        "time,x,note",
        lambda i: "{t},{x}," + ("fine" if i else '"two\nlines"'),
        ("x",),
    ),
    "a foreign title": ("x,Zeit (s),y", "{x},{t},{y}", ("x", "y")),
    "an untitled clock": ("", "{t} {x}  {y} ", ("0", "1")),
    "r's row names": ('"time" "x" "y"', '"{n}" {t} {x} {y}', ("x", "y")),
    "an odometer": ("time,x,distance", lambda i: f"{{t}},{{x}},{i * i / 7}", ("x",)),
    "names above two columns": ("time,Acc,,Gyro,\n,x,y,x,y", "{t},{x},{y},{y},{y}", None),
    "remarks": ("Glove\ntime,x,y", lambda i: "{t},{x},{y}" + "\n# hm\nEnd" * (i % 99 == 9), None),
}


@pytest.mark.parametrize(("header", "row", "channels"), TOOLS.values(), ids=TOOLS)
def test_a_tools_table_has_its_times_and_channels(tmp_path, header, row, channels):
    (video,) = opened(tmp_path, table(header, row)).videos
    signal = video.raw_signals["s"]
    stepping = int(np.argmax(signal.read()[1][-1]))
    assert video.duration == pytest.approx(20, abs=0.11) and rise(video, channel=stepping) == 8
    assert signal.channels == (channels or signal.channels) and signal.fps == 10


def test_actigraphs_epoch_goes_before_its_sampling_rate(tmp_path):
    assert opened(tmp_path, table(ACTIGRAPH.format(30, 5), "{x},{y},1")).videos[0].duration == 1000


def test_blocks_read_as_one_and_a_fault_has_its_row(tmp_path, monkeypatch):
    whole = opened(tmp_path, PLAIN).videos[0].raw_signals["s"].read()
    monkeypatch.setattr(columns, "_BLOCK_CHARACTERS", 300)
    task = pickle.loads(pickle.dumps(opened(tmp_path, PLAIN.replace("-", "−", 3) + "\n" * 700)))
    np.testing.assert_equal(task.videos[0].raw_signals["s"].read(), whole)
    with pytest.raises(FormatError, match="row 152, column 'time': 'soon'"):
        opened(tmp_path, PLAIN.replace("\n15.0,", "\nsoon,"))


def test_a_column_that_only_rises_is_a_channel_if_asked_or_if_it_falls_elsewhere(tmp_path):
    text = table("time,x,height", "{t},{x},{i}.5")
    task = opened(tmp_path, text)
    assert task.tables[0].roles == {"time": "time", "x": "channel", "height": "counter"}
    assert noted(task, "only rise", "height")
    asked = opened(tmp_path, text, '[signals.s.columns]\nchannels = ["height"]\nignore = "x"')
    assert asked.videos[0].raw_signals["s"].channels == ("height",)
    write(tmp_path, {"signals/s/b.csv": table("time,x,height", "{t},{x},{y}"), "task.toml": ""})
    assert sf.load_task(tmp_path).videos[0].raw_signals["s"].channels == ("x", "height")


def named(i):
    return ["", "Fold", "Cut"][(i >= 20) + (i >= 80)]


@pytest.mark.parametrize(
    ("titles", "cells"),
    [
        ("Behavior", named),
        ("step", lambda i: named(i).upper() if i == 20 else named(i)),
        ("activity_id,activity", lambda i: f"{len(named(i))},{named(i)}"),
        ("labelFold,labelCut", lambda i: f"{named(i) == 'Fold':d},{named(i) == 'Cut':d}"),
        ("class", lambda i: str(len(named(i)))),
    ],
)
def test_labels_are_steps_on_the_signals_clock_and_never_channels(tmp_path, titles, cells):
    write(tmp_path, {"mapping.txt": "0 background\n4 Fold\n3 Cut"})
    text = table(f"time,x,{titles}", lambda i: "{t},{x}," + cells(i))
    task = opened(tmp_path, text, "[signals.s]\noffset = 1")
    assert steps_of(task) == [("Fold", 3, 9), ("Cut", 9, 21)]
    assert task.videos[0].raw_signals["s"].channels == ("x",)


def test_labels_that_disagree_wait_for_a_choice(tmp_path):
    text = table("time,x,phase,action", lambda i: f"{{t}},{{x}},p{i // 100},{named(i)}")
    task = opened(tmp_path, text)
    assert not task.annotated and noted(task, "disagree", "phase, action")
    assert sf.load_task(tmp_path, signal_columns="s.label=action").steps == ("Fold", "Cut")


QUESTIONS = {
    "unit": (table("time,x", lambda i: f"{5e13 + i * 1e8:.0f},{{x}}"), "s.unit=nanoseconds", 1),
    "recording": (
        table("time,x,wer", "{t},{x},Ann") + table("", "{t},{x},Bob"),
        "s.recording=wer",
        2,
    ),
    "track": (table("time,x,kind", "{t},{x},acc\n{t}1,{y},gyr"), "s.track=kind", 1),
}


@pytest.mark.parametrize(("text", "answer", "n_videos"), QUESTIONS.values(), ids=QUESTIONS)
def test_an_unclear_table_asks_and_takes_the_answer(tmp_path, text, answer, n_videos):
    with pytest.raises(RolesError, match=r"^signals.s.a\.csv: [^?]+\? Set") as asked:
        opened(tmp_path, text)
    assert answer in pickle.loads(pickle.dumps(asked.value)).choices
    videos = sf.load_task(tmp_path, signal_columns=answer).videos
    assert [rise(video) for video in videos] == [8] * n_videos


def test_rows_that_share_a_frame_and_a_column_that_is_not_there_are_asked_about(tmp_path):
    with pytest.raises(RolesError, match="several rows for a frame"):
        opened(tmp_path, table("frame,x", "{i},{x}\n{i},{y}"), fps=10)
    with pytest.raises(RolesError, match="no column 'Zeit' can be its time"):
        opened(tmp_path, PLAIN, signal_columns={"s": {"time": "Zeit"}})


def test_sets_are_recordings_and_trials_that_run_on_are_not(tmp_path):
    sets = table(
        "epoch (ms),x,set", lambda i: f"{1.7e12 + 100 * i + 6e4 * (i // 100)},{{x}},{i // 100}"
    )
    assert [(v.name, v.duration) for v in opened(tmp_path, sets).videos] == [("0", 10), ("1", 10)]
    trials = opened(tmp_path, table("time,x,trial", lambda i: f"{{t}},{{x}},{i // 50}"))
    assert [(v.name, v.raw_signals["s"].channels) for v in trials.videos] == [("a", ("x",))]


def test_a_second_face_in_one_recording_gives_all_the_same_channels(tmp_path):
    second = "\n{n},1,{t},{y}"
    text = table("frame,face_id,timestamp,x", lambda i: "{n},0,{t},{x}" + second * (i % 50 == 0))
    write(tmp_path, {"signals/s/b.csv": table("frame,face_id,timestamp,x", "{n},0,{t},{x}")})
    for video in opened(tmp_path, text).videos:
        assert video.raw_signals["s"].channels == ("0 x", "1 x") and rise(video) == 8


def test_one_faulty_table_among_several_is_skipped(tmp_path):
    task = opened(write(tmp_path, {"signals/s/b.csv": PLAIN}), PLAIN.replace("\n9.0,", "\nsoon,"))
    assert [video.name for video in task.videos] == ["b"]
    assert any("'soon'" in note.skipped.get("a", "") for note in task.notes)


def test_a_cached_reading_of_a_slow_sensor_does_not_start_the_clock(tmp_path):
    fixes = "time,speed\n" + "".join(f"{1.7e9 + t},{NOISE[t]}\n" for t in (-9, *range(20)))
    write(tmp_path, {"signals/gps/a.csv": fixes})
    assert (
        rise(opened(tmp_path, table("time,x", lambda i: f"{1.7e9 + i / 10},{{x}}")).videos[0]) == 8
    )


DEEPLABCUT = table(
    "scorer"
    + ",DLC_net" * 6
    + "\nindividuals,m1,m1,m1,m2,m2,m2\nbodyparts"
    + ",nose" * 6
    + "\ncoords,x,y,likelihood,x,y,likelihood",
    lambda i: (
        "{i},,,,,,"
        if i == 0
        else "{i},900,9,0.01,{y},{y},1"
        if i == 30
        else "{i},{x},{y},0.9,{y},{y},1"
    ),
)
SLEAP = table("track,frame_idx,instance.score,n.x,n.y,n.score", ",{i},,{x},{y},0.9", range(30, 120))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "a.mp4"
    write_clip(path, seconds=20)
    return path.read_bytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("aDLC_resnet50_benchJan1shuffle1_1000_filtered.csv", DEEPLABCUT),
        ("aDeepCut_resnet50_bench.h5", CASES / "pandas-h5/signals/pose/take1.h5"),
        ("a.csv", DEEPLABCUT),
        ("labels.v001.000_a.analysis.csv", SLEAP),
        ("a.mp4.predictions.analysis.h5", CASES / "pose-h5/signals/pose/take1.h5"),
    ],
    ids=range(5),
)
@pytest.mark.parametrize("folder", ["", "videos/"])
def test_a_pose_beside_its_video_has_the_videos_rate(tmp_path, clip, folder, name, content):
    content = content if isinstance(content, str) else content.read_bytes()
    files = {"a.mp4": clip, "aDLC_resnet50_bench_labeled.mp4": clip, name: content}
    write(tmp_path / folder, files)
    for path in (tmp_path, tmp_path / folder / name, tmp_path / folder / "a.mp4"):
        (video,) = sf.load_task(path, backbone="quick", fps=2).videos
        assert (video.name, video.path.name) == ("a", "a.mp4")
        assert rise(video, "pose", int(content == SLEAP)) == 8


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_pose_keeps_to_a_video_whose_rate_varies(tmp_path, suffix):
    times = np.append(np.arange(100) / 20, 5 + np.arange(100) / 10)
    write_clip(tmp_path / f"a.{suffix}", times)
    write(tmp_path, {"aDLC_resnet50_bench.csv": DEEPLABCUT})
    (video,) = sf.load_task(tmp_path, backbone="quick", fps=2).videos
    assert rise(video, "pose") == pytest.approx(times[80])


def test_a_video_is_not_read_through_for_a_faster_sensor(tmp_path, clip, monkeypatch):
    monkeypatch.setattr("supfl_core.datasets.signals.timing.frame_times", None)
    rows = table("x,y", "{x},{y}", [i // 5 for i in range(1000)])
    (video,) = opened(write(tmp_path, {"a.mp4": clip}), rows, backbone="quick").videos
    assert video.raw_signals["s"].fps == 50 and rise(video) == 8


def test_poor_points_are_gaps(tmp_path):
    task = opened(tmp_path, DEEPLABCUT, fps=10)
    signal = task.videos[0].raw_signals["s"]
    assert signal.channels[:4] == ("m1 nose x", "m1 nose y", "m1 nose likelihood", "m2 nose x")
    assert np.isnan(signal.read()[1][30]).tolist() == [True, True, False, False, False, False]
    assert task.videos[0].signals["s"][:, 0].max() < 102 and noted(task, "likelihood below 0.6")
    kept = opened(tmp_path, DEEPLABCUT, "fps = 10\n[signals.s]\nmin_likelihood = 0")
    assert kept.videos[0].raw_signals["s"].read()[1][30, 0] == 900


def test_sleaps_scores_make_gaps_and_no_code_in_a_pandas_file_runs(tmp_path):
    sleap = shutil.copytree(CASES / "pose-h5", tmp_path / "sleap")
    with h5py.File(sleap / "signals/pose/take1.h5", "a") as file:
        file["point_scores"] = np.where(np.arange(200) == 30, 0.1, np.ones((2, 3, 200)))
    signal = sf.load_task(sleap).videos[0].raw_signals["pose"]
    assert np.isnan(signal.read()[1][29:32, 0]).tolist() == [False, True, False]
    pandas = shutil.copytree(CASES / "pandas-h5", tmp_path / "pandas")
    with h5py.File(pandas / "signals/pose/take1.h5", "a") as file:
        trap = f"cos\nmkdir\n(V{tmp_path / 'ran'}\ntR.".encode()
        file["df_with_missing/table"].attrs["values_block_0_kind"] = np.bytes_(trap)
    with pytest.raises(FormatError, match="more than text"):
        sf.load_task(pandas)
    assert not (tmp_path / "ran").exists()


def test_mediapipe_needs_frame_numbers_where_it_skipped_frames(tmp_path, clip):
    seen = [*range(40), *range(70, 200)]
    write(tmp_path, {"a.mp4": clip})
    with pytest.raises(InputError, match=r"170 rows.*200 frames.*`frame`"):
        opened(tmp_path, table("x0,y0,visibility0", "{x},{y},1", seen), backbone="quick")
    long = table("frame,landmark,x,y,visibility", "{i},0,{x},{y},1\n{i},1,{y},{y},1", seen)
    (video,) = opened(tmp_path, long, backbone="quick").videos
    assert len(video.raw_signals["s"].channels) == 6 and rise(video) == 8


def test_openpose_leaves_gaps_where_it_saw_nobody(tmp_path):
    for i in range(20):
        people = [{"pose_keypoints_2d": [100 * (i >= 8), 1, 0.9]}] * (not 2 < i < 6)
        write(tmp_path, {f"out/a_{i:012}_keypoints.json": json.dumps({"people": people})})
    assert rise(sf.load_task(tmp_path, fps=1).video("a"), "pose") == 8


OTHER = table("time,u", "{t},{x}")
METAWEAR = "{}_MetaWear_2019-01-11T16.10.08.270_C42732BE255C_{}_12.500Hz_1.4.4.csv"
BOTH = ("Accelerometer", "Gyroscope")
FOLDERS = {
    "a folder for each sensor": ({"imu/{r}.csv": PLAIN, "gps/{r}.csv": PLAIN}, ("gps", "imu")),
    "sensors known by their titles": (
        {"hand/{r}.csv": PLAIN, "toe/{r}.csv": OTHER},
        ("hand", "toe"),
    ),
    "recordings known by titles": ({"{r}/hand.csv": PLAIN, "{r}/toe.csv": OTHER}, ("hand", "toe")),
    "sensor logger": (
        {f"export/{{r}}/{name}.csv": PLAIN for name in BOTH}
        | {"export/{r}/Metadata.csv": "version,device name,recording time\n3,P,2024-01-01_10-00"}
        | {
            "export/{r}/Annotation.csv": "",
            "export/{r}/Pedometer.csv": table("time,steps", "{t},{i}"),
        },
        BOTH,
    ),
    "recordings in signals/": ({f"signals/{{r}}/{name}.csv": PLAIN for name in BOTH}, BOTH),
    "metawear": ({METAWEAR.format("{r}", name): PLAIN for name in BOTH}, BOTH),
    "sensors in the names": ({"{r}_acc.csv": PLAIN, "{r}_gyro.csv": PLAIN}, ("acc", "gyro")),
    "a folder for each day": ({"day of {r}/{r}.csv": PLAIN}, ("sensor",)),
}


@pytest.mark.parametrize(("files", "signals"), FOLDERS.values(), ids=FOLDERS)
def test_a_folder_of_tables_opens_as_it_comes(tmp_path, files, signals):
    write(tmp_path, {name.format(r=r): text for name, text in files.items() for r in ("r1", "r2")})
    task = sf.load_task(write(tmp_path, {"r2_labels.csv": "start,end,step\n1,9,x"}))
    assert [video.name for video in task.videos] == ["r1", "r2"] and task.spec.signals == signals
    assert steps_of(task, "r2") == [("x", 1, 9)] and rise(task.videos[0], signals[-1]) == 8


def test_folders_that_could_be_either_get_a_question(tmp_path):
    write(tmp_path, {f"{who}/{what}.csv": PLAIN for who in ("ann", "bob") for what in ("a", "b")})
    with pytest.raises(AmbiguousError) as asked:
        sf.load_task(tmp_path)
    found = {
        c: [v.name for v in sf.load_task(tmp_path, folders=c).videos] for c in asked.value.choices
    }
    groups = ["ann_a", "ann_b", "bob_a", "bob_b"]
    assert found == {"recordings": ["ann", "bob"], "signals": ["a", "b"], "groups": groups}
    assert rise(sf.load_task(tmp_path / "ann/a.csv").video("a"), "sensor") == 8


def test_hapt_as_published(tmp_path):
    rows = table("", "{x} {y} {y}")
    files = {f"RawData/{name}_exp01_user02.txt": rows for name in ("acc", "gyro")}
    files |= {"RawData/labels.txt": "1 2 5 51 100\n1 2 1 101 200\n", "Train/X_train.txt": rows}
    task = sf.load_task(write(tmp_path, files | {"activity_labels.txt": "1 WALKING  \n5 STANDING"}))
    assert steps_of(task, "exp01_user02") == [("STANDING", 1, 2), ("WALKING", 2, 4)]
    assert task.spec.signals == ("acc", "gyro") and noted(task, "X_train.txt")


def test_an_older_gopros_parts_are_not_taken_for_recordings(tmp_path, clip):
    with pytest.raises(InputError, match=r"split into parts.*GP010007"):
        sf.load_task(write(tmp_path, {"GOPR0007.MP4": clip, "GP010007.MP4": clip}))
