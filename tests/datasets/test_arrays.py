"""Feature files of every kind, written by the libraries that users write them with."""

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io

from supfl_core.base.errors import AmbiguousError, FormatError, InputError
from supfl_core.datasets import load_task, read_embeddings
from tests.datasets.folders import frames, load, noted, write

VALUES = (frames(40, size=6) * 8).round() / 8  # Exact in every float type.


def save_hdf5(path, arrays, **options):
    with h5py.File(path, "w") as file:
        for key, values in arrays.items():
            file.create_dataset(key, data=values, **options)


def save_matlab_73(path, values):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["x"] = values.T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


WRITERS = {
    "float16.npy": lambda p, x: np.save(p, x.astype("f2")),
    "big-endian.npy": lambda p, x: np.save(p, np.asfortranarray(x.astype(">f8"))),
    "spare-axes.npy": lambda p, x: np.save(p, x[:, :, None, None]),
    "a.npz": lambda p, x: np.savez_compressed(p, x, names=np.array(["a"], object), fps=1),
    "a.h5": lambda p, x: save_hdf5(p, {"deep/down": x}, compression="gzip"),
    "usual-key.h5": lambda p, x: save_hdf5(p, {"features": x, "other": x + 1}),
    "a.mat": lambda p, x: scipy.io.savemat(p, {"x": x, "who": "me", "s": {"a": 1}, "z": 1j * x}),
    "compressed.mat": lambda p, x: scipy.io.savemat(p, {"x": x.astype("f8")}, do_compression=True),
    "v73.mat": save_matlab_73,
    "a.txt": lambda p, x: np.savetxt(p, x, header="made by me"),
    "pandas.csv": lambda p, x: pd.DataFrame(x).to_csv(p),
    "no-index.csv": lambda p, x: pd.DataFrame(x).to_csv(p, index=False),
    "named.csv": lambda p, x: pd.DataFrame(x).add_prefix("f").to_csv(p, index_label="frame"),
    "labelled.csv": lambda p, x: pd.DataFrame(x).add_prefix("f").assign(label=1).to_csv(p),
    "german.csv": lambda p, x: pd.DataFrame(x).to_csv(p, sep=";", decimal=",", index=False),
    "spaces.txt": lambda p, x: pd.DataFrame(x).to_csv(p, sep=" ", decimal=",", index=False),
    "windows.tsv": lambda p, x: pd.DataFrame(x).to_csv(
        p, sep="\t", encoding="utf-16", lineterminator="\r\n\r\n", header=False, index=False
    ),
}


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("name", WRITERS)
def test_every_kind_of_file_gives_the_same_features(tmp_path, name, transposed):
    path = write(tmp_path, {"features/z.npy": frames(25, size=6)}) / "features" / name
    WRITERS[name](path, VALUES.T if transposed else VALUES)
    task = load_task(tmp_path, fps=1)
    np.testing.assert_array_equal(task.video(path.stem).features, VALUES)
    assert noted(task, "transposed", path.stem) == transposed


def test_several_arrays_need_a_choice(tmp_path):
    np.savez(tmp_path / "a.npz", rgb=VALUES, flow=-VALUES)
    for wanted in (None, "depth"):
        with pytest.raises(AmbiguousError) as asked:
            load_task(tmp_path, array=wanted)
        assert (asked.value.option, asked.value.choices) == ("array", ("rgb", "flow"))
    np.testing.assert_array_equal(
        load_task(tmp_path, fps=1, array="flow").videos[0].features, -VALUES
    )


def test_one_file_may_hold_every_video(tmp_path):
    arrays = {"v1/features": VALUES, "v1/picks": np.arange(40), "v2/features": VALUES[:30]}
    save_hdf5(tmp_path / "features.h5", arrays)
    task = load_task(tmp_path, fps=1)
    assert [(video.name, video.n_segments) for video in task.videos] == [("v1", 40), ("v2", 30)]


@pytest.mark.parametrize(
    ("shape", "files", "n_frames"),
    [
        ((2048, 300), {"groundTruth/a.txt": "x\n" * 300}, 300),
        ((30, 90), {"groundTruth/a.txt": "x\n" * 30}, 30),
        ((30, 90), {"groundTruth/a.txt": "x\n" * 180}, None),
        ((2048, 300), {"groundTruth/a.txt": "x\n" * 600}, None),
        ((300, 20), {"groundTruth/a.txt": "x\n" * 600}, 300),
        ((385, 25), {"groundTruth/a.txt": "x\n" * 400}, 400),
        ((25, 385), {"groundTruth/a.txt": "x\n" * 400}, 400),
        ((30, 90), {"marks.csv": "video,time\na,80"}, 90),
        ((30, 90), {"marks.csv": "video,time\na,28"}, 30),
        ((2048, 300), {"marks.csv": "video,time\na,290"}, 300),
        ((90, 384), {}, 90),
        ((300, 20), {}, 300),
        ((2048, 300), {}, None),
        ((30, 90), {}, None),
        ((50, 50), {}, None),
    ],
)
def test_the_orientation_of_a_lone_array(tmp_path, shape, files, n_frames):
    write(tmp_path, {"features/a.npy": np.ones(shape, "f2"), **files})
    if n_frames is None:
        with pytest.raises(AmbiguousError) as asked:
            load_task(tmp_path, fps=1)
        assert (asked.value.option, asked.value.choices) == ("orientation", ("rows", "columns"))
        assert load_task(tmp_path, fps=1, orientation="columns").videos[0].duration == shape[1]
    else:
        assert load_task(tmp_path, fps=1).videos[0].duration == n_frames


def test_features_of_different_sizes_are_refused(tmp_path):
    with pytest.raises(
        InputError, match=r"differ in feature size: \(1000, 4\) in a.npy, \(90, 5\)"
    ):
        load(tmp_path, {"features/b.npy": frames(90, size=5)})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.npy", np.vstack([frames(9), np.full((1, 4), np.nan)]), "NaN or infinite.*row 9"),
        ("c.npy", np.zeros((0, 4)), r"shape \(frames, dimensions\), not \(0, 4\)"),
        ("c.npy", np.zeros((2, 3, 4)), r"not \(2, 3, 4\)"),
        ("c.npy", np.zeros((9, 4), complex), "does not hold real numbers"),
        ("c.npy", b"", "not a NumPy"),
        ("c.csv", "1,?,3,4\n1,2,3,4\n1,2,3,4", r"row 1: '\?' is not a number"),
        ("c.csv", "1,2,3,4\n\n1,2,3\n1,2,3,4", "NaN or infinite.*row 1"),
        ("c.csv", "#DIV/0!,2,3,4\n1,2,3,4\n1,2,3,4", "row 1: '#DIV/0!' is not a number"),
        ("c.csv", "a,b", "no rows of numbers"),
    ],
)
def test_faulty_features_are_refused_by_name(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load(tmp_path, {f"features/{name}": content}).video("c").features.sum()


def test_a_file_that_changed_after_listing_is_not_misread(tmp_path):
    task = load(tmp_path)
    write(tmp_path, {"features/a.npy": frames(2000)})
    with pytest.raises(FormatError, match="changed after it was listed"):
        task.video("a").features.sum()


def test_embeddings_come_from_a_folder_or_one_file(tmp_path):
    arrays = {"a.1": VALUES, "Küche": VALUES[:1]}
    write(tmp_path / "folder", {f"{k}.npy": v for k, v in arrays.items()} | {"README.txt": "Hi"})
    np.savez(tmp_path / "all.npz", **arrays)
    save_hdf5(tmp_path / "all.h5", arrays)
    for name in ("folder", "all.npz", "all.h5"):
        np.testing.assert_equal(read_embeddings(tmp_path / name), arrays)
    with pytest.raises(InputError, match="does not exist"):
        read_embeddings(tmp_path / "none.npz")


def test_real_matlab_files_read_as_scipy_reads_them(data):
    for video in load_task(data / "formats/tcn-mat", segment_frames=1).videos:
        theirs = scipy.io.loadmat(data / f"formats/tcn-mat/{video.name}.avi.mat")
        np.testing.assert_array_equal(video.features, theirs["A"])
        assert video.labels.tolist() == [str(y) if y else "background" for y in theirs["Y"].ravel()]
