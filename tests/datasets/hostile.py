"""Small files that claim to be huge, or are past a limit. Each writer fills a task folder."""

import io
import struct
import zipfile
import zlib

import h5py
import numpy as np
import openpyxl
import scipy.io

from supfl_core.base import limits
from tests.datasets.samples import cells

HUGE = (2_000_000, 60_000)
LARGE = (200_000, 4096)  # 3.1 GiB, which is under the limit.


def npy_header(shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": shape}
    )
    return header.getvalue()


def sparse_npy(path, shape):
    """A whole array of zeros that takes no room on disk."""
    with path.open("wb") as file:
        file.write(npy_header(shape))
        file.truncate(file.tell() + 4 * shape[0] * shape[1])


def write_zip(path, members, claimed=None):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
        if claimed:
            archive.filelist[-1].file_size = claimed
    return path


def mat_file(kind, shape, body=b"", claimed=None, name=b"grammar"):
    def element(code, content):
        return struct.pack("<II", code, len(content)) + content + bytes(-len(content) % 8)

    head = element(6, struct.pack("<II", kind, 0)) + element(5, struct.pack("<2i", *shape))
    content = head + element(1, name) + body
    packed = zlib.compress(struct.pack("<II", 14, claimed or len(content)) + content)
    return b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed)) + packed


def nested_cells(path):
    value = np.ones(1)
    for _ in range(limits.MAX_NESTING + 1):
        value = cells(value)
    scipy.io.savemat(path, {"grammar": value})


def unwritten_hdf5(path, shape, **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", shape, "f4", **options)


def workbook(path, change):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["video", "time"])
    book.save(saved)
    with zipfile.ZipFile(saved) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    write_zip(path, parts | {sheet: change(parts[sheet])})


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def index_of(path, count):
    """A zip whose index lists one empty file `count` times."""
    content = write_zip(path, {"a": b""}).read_bytes()
    start, end = content.index(b"PK\1\2"), content.index(b"PK\5\6")
    index = content[start:end] * count
    zip64 = struct.pack("<4sQ2H2I4Q", b"PK\6\6", 44, 45, 45, 0, 0, count, count, len(index), start)
    locator = struct.pack("<4sIQI", b"PK\6\7", 0, start + len(index), 1)
    path.write_bytes(content[:start] + index + zip64 + locator + content[end:])


# The file's name, how to write it, and words of the refusal. A .zip is opened itself.
CASES = {
    "npy past the limit": ("features/a.npy", lambda p: p.write_bytes(npy_header(HUGE)), "limit"),
    "npy claims 3 GiB": ("features/a.npy", lambda p: p.write_bytes(npy_header(LARGE)), "too short"),
    "npy header claims 4 GiB": (
        "features/a.npy",
        lambda p: p.write_bytes(b"\x93NUMPY\2\0\xff\xff\xff\xff"),
        "damaged.*array header",
    ),
    "npz claims 3 GiB": (
        "features/a.npz",
        lambda p: write_zip(p, {"x.npy": npy_header(LARGE)}, claimed=7 * 2**30),
        "too small",
    ),
    "h5 past the limit": ("features/a.h5", lambda p: unwritten_hdf5(p, HUGE), "limit"),
    "h5 claims 3 GiB": ("features/a.h5", lambda p: unwritten_hdf5(p, LARGE), "not written"),
    "h5 chunks claim 3 GiB": (
        "features/a.h5",
        lambda p: unwritten_hdf5(p, LARGE, chunks=True),
        "not written",
    ),
    "mat claims 3 GiB": (
        "features/a.mat",
        lambda p: p.write_bytes(mat_file(7, LARGE)),
        "too short",
    ),
    "mat element claims 4 GiB": (
        "features/a.mat",
        lambda p: p.write_bytes(mat_file(7, (150_000, 4096), claimed=2**32 - 8)),
        "too short",
    ),
    "mat claims 10^11 cells": ("data.mat", lambda p: p.write_bytes(mat_file(1, HUGE)), "damaged"),
    "mat has an unknown type code": (
        "data.mat",
        lambda p: p.write_bytes(mat_file(6, (1, 1), struct.pack("<IId", 200, 8, 1))),
        "unknown type",
    ),
    "mat claims 3 GiB of text": (
        "data.mat",
        lambda p: p.write_bytes(mat_file(4, LARGE, struct.pack("<II", 16, 0))),
        "damaged",
    ),
    "nested cells": ("data.mat", nested_cells, "nested"),
    "too many segments": ("features/a.npy", lambda p: sparse_npy(p, (10**8, 4)), "stride_frames"),
    "too many dimensions": ("features/a.npy", lambda p: sparse_npy(p, (100, 70_000)), "size of"),
    "annotations of 1 GiB": ("steps.csv", lambda p: sparse(p, 2**30), "limit is 32 MiB"),
    "too many rows": (
        "marks.csv",
        lambda p: p.write_text("video,time\n" + "a,1\n" * 10**6),
        "rows",
    ),
    "a step a frame": (
        "groundTruth/a",
        lambda p: p.write_text("x\ny\n" * 10**5),
        "steps and marks",
    ),
    "too many labels": ("groundTruth/a", lambda p: p.write_text("x\n" * 6 * 10**6), "labels, and"),
    "too many cues": ("a.srt", lambda p: p.write_text("0:01 --> 0:02\nx\n" * 10**6), "rows"),
    "nested JSON": ("a.json", lambda p: p.write_text("[" * 10**6), "nested"),
    "nested XML": ("a.eaf", lambda p: p.write_text("<ANNOTATION_DOCUMENT>" * 10**5), "nested"),
    "xlsx claims 10^9 rows": (
        "marks.xlsx",
        lambda p: workbook(p, lambda xml: xml.replace(b'<row r="1"', b'<row r="1000000000"')),
        "rows",
    ),
    "xlsx unpacks to 40 MiB": (
        "marks.xlsx",
        lambda p: workbook(p, lambda xml: xml + b" " * 40 * 2**20),
        "limit",
    ),
    "zip of 2 MiB claims 1.5 GiB": (
        "t.zip",
        lambda p: write_zip(p, {"a.npy": np.random.default_rng(0).bytes(2**21)}, 3 * 2**29),
        "limit",
    ),
    "zip claims 100 GiB": ("t.zip", lambda p: write_zip(p, {"a.npy": b"0"}, 100 * 2**30), "small"),
    "zip claims 0.5 GiB": ("t.zip", lambda p: write_zip(p, {"a.npy": b"0"}, 2**29), "too small"),
    "too many entries": ("t.zip", lambda p: index_of(p, limits.MAX_ARCHIVE_ENTRIES + 1), "entries"),
}


def make(case, folder):
    """Write the case into a task folder, and return the path to open."""
    name, writer, _ = CASES[case]
    (folder / "features").mkdir(parents=True)
    (folder / "task.toml").write_text('orientation = "rows"')
    if not name.startswith("features/"):
        np.save(folder / "features/a.npy", np.ones((100, 4)))
    (folder / name).parent.mkdir(exist_ok=True)
    writer(folder / name)
    return folder / name if name.endswith(".zip") else folder
