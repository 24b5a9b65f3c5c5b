"""A small task folder whose recordings all differ, and what its videos train on."""

import numpy as np

from supfl_core.base.annotations import Mark
from supfl_core.datasets import load_task
from supfl_core.marking import Add, Finish, MarkStore, with_marks


def record(folder, name, seed):
    """Twenty seconds at 4 frames a second."""
    (folder / "features").mkdir(parents=True, exist_ok=True)
    np.save(folder / "features" / f"{name}.npy", np.random.default_rng(seed).normal(size=(80, 3)))


def recordings(folder, names="abc", seed=0):
    for i, name in enumerate(names):
        record(folder, name, seed + i)
    (folder / "task.toml").write_text("fps = 4\n")
    return folder


def mark(folder, workspace=None, **times):
    """Give each named video one finished mark."""
    store = MarkStore(load_task(folder), workspace)
    for name, time in times.items():
        store.apply(name, Add({"x": Mark(time, "pour")}))
        store.apply(name, Finish())
    return store


def marked(folder, workspace=None, **options):
    task = with_marks(load_task(folder, **options), workspace)
    return {video.name: video.marks[0].time for video in task.annotated}


def work_notes(folder):
    notes = with_marks(load_task(folder)).notes
    return " ".join(note for note in notes if getattr(note, "kind", "") == "work")
