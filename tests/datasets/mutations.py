"""Seeded damage to valid task folders. Loading must then succeed or raise a SupFLError.

`python -m tests.datasets.mutations SECONDS [FIRST_SEED]` goes on for longer than the tests do.
"""

import io
import random
import sys
import tempfile
import time
import traceback
from pathlib import Path

import numpy as np
import openpyxl
import scipy.io

from supfl_core.base.errors import SupFLError
from supfl_core.datasets import load_task
from supfl_core.system.workspace import Workspace
from tests.datasets import hostile, samples
from tests.datasets.folders import frames, task_folder, write

PIECES = [
    *(b"\0", b"\xff\xff\xff\x7f", b"\xff\xfe", b'"', b"\n", b"\r", b",", b";", b"\t", b" ", b"-"),
    *(b":", b".", b"0", b"1e999", b"nan", b"9" * 30, b"9" * 5000, b"-->", b"[", b"{}", b"null"),
    *(b"<", b"&#0;", b"\\", b"\\ud800", b"=", b"#", "²".encode(), "٣".encode(), b"start", b"/"),
]


def _saved(save):
    content = io.BytesIO()
    save(content)
    return content.getvalue()


def _workbook(file):
    book = openpyxl.Workbook()
    for row in (["video", "time"], ["a", 5.5]):
        book.active.append(row)
    book.save(file)


def _procel(folder):
    write(folder, {"features/tea_01.npy": frames(300)})
    samples.write_procel(folder, compressed=False)
    return (folder / "data.mat").read_bytes()


def _archive(folder):
    members = {"t/features/a.npy": _saved(lambda f: np.save(f, frames(9))), "t/a.txt": "0:00 x"}
    members["t/task.toml"] = "fps = 15"
    return hostile.write_zip(folder / "t.zip", members).read_bytes()


_TCN = {"A": frames(9), "Y": np.ones((9, 1))}
_TEXTS = samples.TEXTS | {
    "marks": ("marks.csv", "Title\nvideo;time (s);step;user\na;1,5;x;ann\na;0:20;y;bob\n"),
    "mapping": ("mapping.txt", samples.MAPPING),
    "split": ("splits/test.split1.bundle", "a.txt\n"),
    "settings": ("task.toml", 'fps = 10\nsegment_frames = 4\nbackground = ["x"]\ntier = "a"\n'),
    "sensor": (
        "signals/imu/a.csv",
        "Rate:,1\ntime,x,label\n" + "".join(f"{i},{i % 3}.5,x\n" for i in range(100)),
    ),
    "text features": ("features/c.csv", ",0,1,2,3\n" + "0,1.5,2,3e1,4\n" * 6),
}
# By kind: the file's name, and how to make its valid content in a folder.
SEEDS = {kind: (name, lambda _, text=text: text.encode()) for kind, (name, text) in _TEXTS.items()}
SEEDS |= {
    "npy": ("features/c.npy", lambda _: _saved(lambda f: np.save(f, frames(5)))),
    "npz": ("features/c.npz", lambda _: _saved(lambda f: np.savez_compressed(f, frames(5)))),
    "mat": ("features/c.mat", lambda _: _saved(lambda f: scipy.io.savemat(f, _TCN))),
    "xlsx": ("marks.xlsx", lambda _: _saved(_workbook)),
    "procel": ("data.mat", _procel),
    "zip": ("t.zip", _archive),
}
# What the valid file must give, in the form of `_facts`, where that is not `samples.STEPS`.
_EXPECTED = {
    "marks": {("x", 1.5), ("y", 20)},
    "split": {(1, "a")},
    "settings": {("a", "segment", 0.4)},
    "text features": {("c", 0.6)},
    "sensor": {("x", 0, 100)},
    "npy": {("c", 0.5)},
    "npz": {("c", 0.5)},
    "mat": {("Pour milk", 0, 0.9)},
    "xlsx": {("", 5.5)},
    "procel": {("boil", 0, 2), ("boil", 5, 10), ("pour", 1.5, 5)},
    "zip": {("x", 0, 0.6)},
}


def mutated(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, span = rng.randrange(len(data) + 1), rng.choice([1, 1, 4, 20, 2000])
        piece = rng.choice([*PIECES, *[rng.randbytes(1)] * 10, data[at : at + span] * 2])
        start, end = rng.choice([(at, at), (at, at + len(piece)), (at, at + span)])
        data[start:end] = piece if rng.random() < 0.85 else b""
    return bytes(data)


def try_mutations(kind, seeds, folder):
    """Returns how many damaged folders loaded unchanged. The others must be sound or refused.

    The valid file is read first, so a reader that refuses or ignores everything fails here.
    """
    name, make = SEEDS[kind]
    task = task_folder(folder / "task", {"mapping.txt": samples.MAPPING})

    def load(content):
        write(task, {name: content})
        opened = task / name if kind == "zip" else task
        found = load_task(opened, workspace=Workspace(folder / "home"))
        _check(found)
        return _facts(found)

    valid, unchanged = make(task), 0
    if kind == "mapping":
        write(task, dict([samples.TEXTS["label ids"]]))
    whole = load(valid)
    assert _EXPECTED.get(kind, set(samples.STEPS)) <= whole
    for seed in seeds:
        try:
            unchanged += load(mutated(valid, random.Random(seed))) == whole
        except SupFLError:
            continue
        except Exception as error:
            error.add_note(f"{kind}, seed {seed}")
            raise
    return unchanged


def _facts(task):
    """The task's steps, marks, durations, segment lengths and splits, as a set of tuples."""
    facts = {(number, *split.test) for number, split in task.splits.items()}
    for video in task.videos:
        facts.add((video.name, round(video.duration, 6)))
        facts.add((video.name, "segment", round(float(np.diff(video.times[0])[0]), 6)))
        facts |= {(s.name, round(s.start, 6), round(s.end, 6)) for s in video.steps or ()}
        for marks in (video.marks, *video.user_marks.values()):
            facts |= {(mark.name, mark.time) for mark in marks}
    return facts


def _check(task):
    repr(task.notes + task.steps).encode()
    for video in task.videos:
        assert all(0 <= step.start <= step.end < np.inf for step in video.steps or ())
        assert np.isfinite(video.times).all() and (video.representatives < video.n_segments).all()
        if video.name not in ("a", "b"):
            assert np.isfinite(video.features).all()


if __name__ == "__main__":
    deadline, first = time.monotonic() + float(sys.argv[1]), int([*sys.argv, 0][2])
    seed = first
    while time.monotonic() < deadline:
        for kind in SEEDS:
            with tempfile.TemporaryDirectory() as scratch:
                try:
                    try_mutations(kind, range(seed, seed + 25), Path(scratch))
                except Exception:
                    traceback.print_exc(limit=-2)
        seed += 25
    print(f"Tried {(seed - first) * len(SEEDS):,} damaged files.")
