"""Small task folders to read."""

import numpy as np

from supfl_core.datasets import load_task

FPS = 10
STEPS = [("Pour milk", 1.5, 20.25), ("Stir", 20.25, 83.5), ("Sauté", 83.5, 95.0)]


def frames(n, size=4, seed=0):
    return np.random.default_rng(seed).normal(size=(n, size)).astype(np.float32)


def write(folder, files):
    """Write text, bytes and arrays by their paths. None leaves a file out."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            np.save(path, content)
        elif content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def task_folder(folder, files=()):
    """Videos a (100 s) and b (110 s), with these files added or replaced."""
    usual = {
        "features/a.npy": frames(1000),
        "features/b.npy": frames(1100, seed=1),
        "task.toml": f"fps = {FPS}\n",
    }
    return write(folder, usual | dict(files))


def load(folder, files=(), **options):
    return load_task(task_folder(folder, files), **options)


def steps_of(task, name="a"):
    return [(s.name, round(s.start, 6), round(s.end, 6)) for s in task.video(name).steps]


def marks_of(task, name="a"):
    return [(mark.name, round(mark.time, 6)) for mark in task.video(name).marks]


def noted(task, *words):
    """Whether exactly one note has all of these words."""
    return sum(all(word in note for word in words) for note in task.notes) == 1
