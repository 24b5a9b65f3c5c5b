"""Files and folders as other tools and data sets name them and lay them out."""

import json
import os
import shutil
from fractions import Fraction

import av
import h5py
import numpy as np
import pandas as pd
import pytest
import torch

from supfl_core.base.errors import AmbiguousError, FormatError
from supfl_core.datasets import load_task
from supfl_core.export import Item, export
from supfl_core.methods.registry import make_method
from tests.datasets import samples
from tests.datasets.folders import frames, load, noted, steps_of, write
from tests.video.clips import write_clip

VALUES = frames(40)
TABLE = "start,end,step\n1,9,x"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "a.mp4"
    write_clip(path, seconds=10)
    return path


def copy_of(clip, path, chapters=()):
    """The clip in the container that `path` asks for, with chapters."""
    with av.open(clip) as source, av.open(path, "w") as target:
        stream, tick = target.add_stream_from_template(source.streams.video[0]), Fraction(1, 1000)
        target.set_chapters(
            [
                {"id": i, "start": s, "end": e, "time_base": tick, "metadata": {"title": name}}
                for i, (name, s, e) in enumerate(chapters, 1)
            ]
        )
        for packet in source.demux(video=0):
            if packet.dts is not None:
                packet.stream = stream
                target.mux(packet)


@pytest.mark.parametrize("suffix", [".mkv", ".mp4"])
def test_embedded_chapters_are_steps_unless_a_file_says_otherwise(clip, tmp_path, suffix):
    copy_of(clip, tmp_path / f"a{suffix}", [("Falten", 0, 4500), ("切る", 4500, 10_000)])
    task = load_task(tmp_path, backbone="quick")
    assert steps_of(task) == [("Falten", 0, 4.5), ("切る", 4.5, 10)] and noted(task, "inside")
    task = load_task(write(tmp_path, {"marks.csv": "video,time\na,3"}), backbone="quick")
    assert task.video("a").steps is None


def test_an_exported_video_reads_back(clip, tmp_path):
    video = load_task(clip, backbone="quick").videos[0]
    summary = make_method("even").summarize(video, k=3)
    export([Item(video, summary)], tmp_path / "a.mp4")
    starts = [start for _, start, _ in steps_of(load_task(tmp_path, backbone="quick"))]
    assert starts == pytest.approx([chapter.start for chapter in summary.chapters], abs=1e-3)


@pytest.mark.parametrize("name", ["a.flv", "a.ts", "a.mpg"])
def test_recorders_containers_are_decoded(clip, tmp_path, name):
    with av.open(clip) as source, av.open(tmp_path / name, "w") as target:
        stream = target.add_stream("flv" if name == "a.flv" else "mpeg2video", rate=25)
        picture = next(source.decode(video=0)).reformat(64, 48, "yuv420p")
        stream.width, stream.height = 64, 48
        for number in range(100):
            picture.pts, picture.time_base = number, Fraction(1, 25)
            target.mux(stream.encode(picture))
        target.mux(stream.encode())
    video = load_task(tmp_path, backbone="quick").video("a")
    assert video.duration == pytest.approx(4, abs=0.1) and np.isfinite(video.features).all()


SAVED = {
    "columns.parquet": lambda path: (
        pd.DataFrame(VALUES, columns=list("wxyz"))
        .assign(frame=range(40), label=1, video="a")
        .to_parquet(path)
    ),
    "lists.parquet": lambda path: pd.DataFrame({"t": range(40), "v": list(VALUES)}).to_parquet(
        path
    ),
    "tensor.pt": lambda path: torch.save(torch.tensor(VALUES, requires_grad=True)[:, None], path),
    "named.pth": lambda path: torch.save({"feats": torch.tensor(VALUES), "fps": 1}, path),
}


@pytest.mark.parametrize("folder", ["", "features"])
@pytest.mark.parametrize("name", SAVED)
def test_parquet_and_tensors_are_features(tmp_path, name, folder):
    SAVED[name](write(tmp_path / folder, {}) / name)
    np.testing.assert_array_equal(load_task(tmp_path, fps=1).videos[0].features, VALUES)


def test_a_tensor_of_a_type_that_numpy_lacks(tmp_path):
    torch.save(torch.tensor(VALUES).bfloat16(), tmp_path / "a.pt")
    np.testing.assert_allclose(load_task(tmp_path, fps=1).videos[0].features, VALUES, rtol=0.01)


@pytest.mark.parametrize("zipped", [True, False])
def test_no_code_in_a_torch_file_runs(tmp_path, zipped):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(MakesAFolder(), tmp_path / "a.pt", _use_new_zipfile_serialization=zipped)
    with pytest.raises(FormatError, match="never loaded"):
        load_task(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", SAVED)
def test_a_cut_file_is_refused_by_name(tmp_path, name):
    SAVED[name](tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-200])
    with pytest.raises(FormatError, match=f"{name} is damaged"):
        load_task(tmp_path)


@pytest.mark.parametrize("key", ["{}", "{}/features", "{}/pool5", "features/{}"])
@pytest.mark.parametrize("opened", ["", "my set.hdf5"])
def test_one_hdf5_file_of_any_name_holds_many_videos(tmp_path, key, opened):
    with h5py.File(tmp_path / "my set.hdf5", "w") as file:
        file[key.format("monday")], file[key.format("tuesday")] = VALUES, -VALUES[:30]
        file["fps"] = 1
    write(tmp_path, {"steps.csv": "video,start,end,step\ntuesday,1,9,x"})
    task = load_task(tmp_path / opened, fps=1)
    np.testing.assert_array_equal(task.video("tuesday").features, -VALUES[:30])
    assert len(task.videos) == 2 and steps_of(task, "tuesday") == [("x", 1, 9)]


def test_one_videos_streams_are_not_taken_for_videos(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["rgb/features"], file["flow/features"] = VALUES, VALUES[1:]
    with pytest.raises(AmbiguousError) as asked:
        load_task(tmp_path)
    assert asked.value.option == "array"


@pytest.mark.parametrize(
    "name", ["a-Scenes.csv", "a_labels.csv", "a.mp4_annotations.csv", "step_labels/a - steps.csv"]
)
def test_a_tools_suffix_is_no_part_of_the_videos_name(tmp_path, name):
    assert steps_of(load(tmp_path, {name: TABLE})) == [("x", 1, 9)]


def test_a_video_with_the_longer_name_keeps_its_file(tmp_path):
    task = load(tmp_path, {"features/a_labels.npy": frames(900), "a_labels.csv": TABLE})
    assert [video.name for video in task.annotated] == ["a_labels"]


def test_only_files_beside_a_videos_features_describe_them(tmp_path):
    files = {"features/c_30_fps.npy": frames(900), "features/a_fps.npy": np.array(25.0)}
    assert [video.name for video in load(tmp_path, files).videos] == ["a", "b", "c_30_fps"]


def test_features_with_an_extractors_suffix_find_their_video_and_steps(clip, tmp_path):
    write(tmp_path, {"features/a_i3d.npy": VALUES, "a.csv": TABLE, "a.mp4": clip.read_bytes()})
    (video,) = load_task(tmp_path).videos
    assert (video.path.name, video.duration, len(video.steps)) == ("a.mp4", 10, 1)


@pytest.mark.parametrize(
    ("listed", "name", "video"),
    [
        ("annotation", "label", "a"),
        ("annotations", "label", "v_a"),
        ("annotations", "sentence", "a"),
    ],
    ids=["COIN", "ActivityNet", "YouCook2"],
)
def test_a_database_of_segments(tmp_path, listed, name, video):
    steps = [{"segment": [start, end], name: step} for step, start, end in samples.STEPS]
    database = {"a": {listed: steps}, "b": {listed: []}, "c": {listed: steps}}
    files = {"features/a.npy": None, f"features/{video}.npy": frames(1000)}
    task = load(tmp_path, files | {"set.json": json.dumps({"database": database})})
    assert steps_of(task, video) == samples.STEPS and task.video("b").steps is None
    assert noted(task, "not in the task", "1 in set.json")


def test_label_studio_renames_uploads(tmp_path):
    export = samples.TEXTS["label studio"][1].replace("-a.mp4", "-Küche_take_2.mp4")
    task = load(tmp_path, {"features/Küche take (2).npy": frames(1000), "export.json": export})
    assert steps_of(task, "Küche take (2)") == samples.STEPS


def elan(**origins):
    media = "".join(
        f'<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/my%20clips/{name.replace("_", ".")}" '
        f'TIME_ORIGIN="{origin}"/>'
        for name, origin in origins.items()
    )
    return samples.TEXTS["elan"][1].replace("<TIME_ORDER>", f"<HEADER>{media}</HEADER><TIME_ORDER>")


@pytest.mark.parametrize("name", ["a.eaf", "b.eaf", "session.eaf"])
def test_each_of_elans_media_has_its_own_origin(tmp_path, name):
    task = load(tmp_path, {name: elan(a_wav=700, b_mp4=5000, a_mp4=0)})
    assert steps_of(task) == samples.STEPS and steps_of(task, "b")[0] == ("Pour milk", 7, 25)


def test_an_elan_file_belongs_first_to_the_video_that_it_is_named_after(tmp_path):
    assert steps_of(load(tmp_path, {"a.eaf": elan(b_mp4=0)})) == samples.STEPS
    task = load(tmp_path, {"a.eaf": elan(a_mp4=0, b_mp4=5000), "b.eaf": elan(b_mp4=1000)})
    assert steps_of(task, "b")[0] == ("Pour milk", 3, 21)
    with pytest.raises(FormatError, match="start at different times"):
        load(tmp_path, {"a.eaf": elan(c_mp4=0, d_mp4=5000)})


@pytest.mark.parametrize("top", ["", "videos/", "BreakfastII_15fps_qvga_sync/"])
@pytest.mark.parametrize("beside", [False, True])
def test_breakfast_as_published(clip, tmp_path, top, beside):
    cameras = {"cam01": "", "webcam01": "", "stereo": "_ch0"}
    for dish in ("coffee", "tea"):
        for camera, channel in cameras.items():
            video = f"{top}P03/{camera}/P03_{dish}{channel}.avi"
            label = f"segmentation_coarse/{dish}/P03_{camera.removesuffix('01')}01_P03_{dish}.txt"
            lines = f"1-30 SIL\n31-150 {dish}_{camera}\n"
            write(tmp_path, {f"{video}.labels" if beside else label: lines})
            (tmp_path / video).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(clip, tmp_path / video)
    task = load_task(tmp_path, "tea", backbone="quick")
    assert len(task.videos) == 3 and not noted(task, "not in the task")
    for video in task.videos:
        assert steps_of(task, video.name) == [(f"tea_{video.path.parent.name}", 2, 10)]


def test_crosstask_as_published(tmp_path):
    files = {
        "crosstask_release/tasks_primary.txt": "1100\nMake tea\nhttps://x.test\n2\nboil,pour\n",
        "crosstask_release/tasks_related.txt": "2200\nMake coffee\nhttps://x.test\n1\ngrind\n",
        "crosstask_release/videos.csv": "1100,-a_B,https://x.test/a\n2200,c,https://x.test/c\n",
        "crosstask_release/annotations/1100_-a_B.csv": "2,15.5,19\n1,1,4\n",
        "crosstask_features/-a_B.npy": frames(40),
        "crosstask_features/c.npy": frames(50),
    }
    task = load_task(write(tmp_path, files))
    assert steps_of(task, "-a_B") == [("boil", 1, 4), ("pour", 15.5, 19)] and task.spec.fps == 1


@pytest.mark.parametrize("every", [1, 2])
def test_ms_tcns_50_salads(tmp_path, every):
    for name, n in (("rgb-01-1", 600), ("rgb-01-2", 660)):
        labels = "action_start\n" * 60 + "cut_tomato\n" * 300 + "action_end\n" * (n - 360)
        arrays = {f"features/{name}.npy": np.ones((2048, n // every), "f2")}
        write(tmp_path, arrays | {f"groundTruth/{name}.txt": labels})
    task = load_task(tmp_path)
    assert steps_of(task, "rgb-01-1") == [("cut_tomato", 2, 12)] and noted(task, "action_start")
    assert len(load_task(write(tmp_path, {"task.toml": "background = []"})).steps) == 3
