"""What SupFL exports reads back as annotations."""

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
    chapters = tuple(replace(c, name=n) for c, n in zip(summary.chapters, NAMES, strict=True))
    export([Item(video, replace(summary, chapters=chapters))], tmp_path / f"a{suffix}", credit="Us")
    names, starts, ends = zip(*steps_of(load_task(tmp_path)), strict=True)
    assert list(names) == NAMES
    assert starts == pytest.approx([chapter.start for chapter in chapters], abs=precision)
    assert ends == pytest.approx([chapter.end for chapter in chapters], abs=precision)
