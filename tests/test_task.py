from dataclasses import replace

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.text import timestamp
from supfl_core.system.escaping import from_spreadsheet_cell, spreadsheet_cell
from supfl_core.task import Split
from tests.toy import STEPS, toy_task


def names(parts):
    return [[video.name for video in part] for part in parts]


@pytest.mark.parametrize(
    ("n", "fractions", "sizes"),
    [
        (20, None, [14, 3, 3]),
        (20, (60, 20, 20), [12, 4, 4]),
        (20, (0.8, 0, 0.2), [16, 0, 4]),
        (3, None, [1, 1, 1]),
        (2, None, [1, 0, 1]),
        (1, None, [1, 0, 0]),
    ],
)
def test_a_seeded_split_deals_out_every_video_once(n, fractions, sizes):
    parts = names(toy_task(n).split(fractions=fractions))
    assert [len(part) for part in parts] == sizes
    assert len({name for part in parts for name in part}) == n


def test_a_split_depends_on_its_seed_and_not_on_the_order_of_the_videos():
    task = toy_task(20)
    assert names(task.split()) == names(replace(task, videos=task.videos[::-1]).split())
    assert names(task.split()) != names(task.split(seed=1)) != names(task.split(2))


def test_a_published_split_keeps_its_test_videos_and_lends_some_for_validation():
    published = Split(tuple(f"v{i}" for i in range(7)), test=("v7",))
    task = replace(toy_task(), splits={1: published})
    train, validation, test = names(task.split())
    assert (sorted(train + validation), len(validation), test) == (list(published.train), 1, ["v7"])
    with pytest.raises(sf.InputError, match=r"no split 2; it has \[1\]"):
        task.split(2)


def test_splits_that_cannot_be_made_say_why():
    with pytest.raises(sf.InputError, match="add up to"):
        toy_task().split(fractions=(50, 20, 20))
    with pytest.raises(sf.InputError, match="steps or marks"):
        sf.Task.from_arrays({"a": np.ones((5, 2))}).split()


def test_steps_are_listed_in_their_usual_order():
    assert toy_task().steps == STEPS


def test_names_stay_text_in_a_notebook():
    task = sf.Task.from_arrays({"<i>a": np.ones((5, 2))}, {"<i>a": ["<img src=x>"] * 5})
    assert "<img" not in task._repr_html_() and "<i>" not in task._repr_html_()
    assert "&lt;img src=x&gt;" in task._repr_html_()


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "0:00.0"), (83.5, "1:23.5"), (59.96, "1:00.0"), (3723, "1:02:03.0")]
)
def test_timestamps(seconds, text):
    assert timestamp(seconds) == text


@pytest.mark.parametrize("text", ["=1+1", " @x", "'=1", "-", "'quoted", "plain"])
def test_spreadsheet_cells_are_no_formulas_and_read_back(text):
    assert spreadsheet_cell(text).lstrip()[0] not in "=+-@"
    assert from_spreadsheet_cell(spreadsheet_cell(text)) == text
