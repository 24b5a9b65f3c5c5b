"""What SupFL exports reads back as annotations."""

import warnings
from dataclasses import replace

import pytest

from supfl_core.datasets import load_task
from supfl_core.export import Item, export
from supfl_core.methods.registry import make_method
from tests.datasets.folders import load, steps_of

NAMES = ["=1+1", "<b>Salt</b> & x --> y", '-5°, "cold"; ok', "007", "'@home", "NOTE 3:15 茶"]


@pytest.mark.parametrize(("suffix", "precision"), [(".csv", 1e-3), (".vtt", 1e-3), (".txt", 0.5)])
def test_exported_chapters_read_back(tmp_path, suffix, precision):
    video = load(tmp_path).video("a")
    summary = make_method("even").summarize(video, k=len(NAMES))
    chapters = tuple(replace(c, name=n) for c, n in zip(summary.steps, NAMES, strict=True))
    export([Item(video, replace(summary, steps=chapters))], tmp_path / f"a{suffix}", credit="Us")
    names, starts, ends = zip(*steps_of(load_task(tmp_path)), strict=True)
    assert list(names) == NAMES
    assert starts == pytest.approx([chapter.start for chapter in chapters], abs=precision)
    assert ends == pytest.approx([chapter.end for chapter in chapters], abs=precision)


@pytest.mark.parametrize("suffix", [".vtt", ".txt"])
@pytest.mark.parametrize("k", [4, 12, 30, 60])
@pytest.mark.parametrize("name", ["Fold flap {} in half, and press it flat.", "M{} at 2.5 Nm, 4 x"])
def test_many_quick_steps_read_back_though_they_look_like_speech(tmp_path, suffix, k, name):
    video = load(tmp_path).video("a")
    summary = make_method("even").summarize(video, k=k)
    chapters = tuple(replace(c, name=name.format(i)) for i, c in enumerate(summary.steps))
    items = [Item(video, replace(summary, steps=chapters))]
    with warnings.catch_warnings(action="ignore"):
        for _ in range(2):  # The first is known for an export, and replaced.
            export(items, tmp_path / f"a{suffix}")
    assert [step[0] for step in steps_of(load_task(tmp_path))] == [c.name for c in chapters]
