"""Comparisons of groups, held against SciPy's tests."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import supfl_core as sf
from supfl_core.marking.files import set_attributes
from supfl_core.procedure.groups import Groups
from supfl_core.project.project import Project
from tests.procedure.scripted import Reader, scripted

LEVEL = 0.95  # For each of two steps, so that both hold 9 times in 10.


def report_of(lengths, **columns):
    """Runs in which step b takes so many tens of seconds."""
    videos = scripted(*("a" + "b" * n for n in lengths))
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    videos = [replace(video, attributes=row) for video, row in zip(videos, rows, strict=True)]
    return sf.report(Reader(), videos)


def of_b(report, by):
    (row,) = report.compare(by=by).query("step == 'b'").itertuples()
    return row


def test_each_person_counts_once():
    report = report_of([7, 9, 8, 5, 6, 1, 4, 0], person="pppqrstt", skill="nnnnneee")
    row = of_b(report, "skill")
    welch = stats.ttest_ind([80, 50, 60], [10, 20], equal_var=False).confidence_interval(LEVEL)
    assert (row.group, row.against) == ("n", "e")
    assert (row.difference, row.low, row.high) == pytest.approx((145 / 3, *welch))
    words = Groups(report, "skill").in_words(("n", "e")).notes[0]
    assert "in “b”: 48 s more" in words and "3 people against 2 people" in words
    assert sf.plots.group_differences(report, "skill", ("e", "n")).data[0].x[1] == -row.difference


def test_people_in_both_groups_are_paired():
    row = of_b(report_of([2, 5, 9, 1, 3, 8], person="pqrpqr", day="111222"), "day")
    paired = stats.ttest_rel([20, 50, 90], [10, 30, 80]).confidence_interval(LEVEL)
    assert (row.low, row.high) == pytest.approx(paired)


def test_one_person_gives_no_interval_and_a_run_without_a_value_is_left_out():
    report = report_of([4, 5, 1, 2, 9], person="ppqrs", skill=["n", "n", "e", "e", ""])
    row = of_b(report, "skill")
    assert row.difference == 30 and np.isnan(row.low)
    assert "no telling" in Groups(report, "skill").in_words(("n", "e")).notes[0]
    with pytest.raises(sf.InputError, match="can be compared: skill, person"):
        report.compare(by="day")


def test_a_number_gives_a_trend():
    lengths, trials = [9, 7, 6, 8, 7, 3, 6, 5, 4], [1, 2, 3] * 3
    report = report_of(lengths, person="pppqqqrrr", trial=trials)
    slopes = [np.polyfit([1, 2, 3], own, 1)[0] for own in 10 * np.reshape(lengths, (3, 3))]
    row, each = of_b(report, "trial"), stats.ttest_1samp(slopes, 0).confidence_interval(LEVEL)
    assert (row.difference, row.low, row.high) == pytest.approx((np.mean(slopes), *each))
    assert list(sf.plots.group_differences(report, "trial").data[1].x) == trials


def test_edited_columns_follow_a_renamed_video_and_travel_with_the_work(tmp_path):
    folder = tmp_path / "task"
    (folder / "features").mkdir(parents=True)
    for video in scripted("ab", "abb"):
        np.save(folder / "features" / f"{video.name}.npy", video.features)
    (folder / "task.toml").write_text("fps = 1")
    (folder / "recordings.csv").write_text("video,day,skill\nv0,mon,new\n")
    edits = {"v0": {"day": "", "person": "P"}, "v1": {"day": "tue"}}
    set_attributes(Project(sf.load_task(folder)).work, edits)
    (tmp_path / "work.zip").write_bytes(sf.pack_work(sf.load_task(folder)))
    (folder / "features" / "v1.npy").rename(folder / "features" / "z.npy")

    task, elsewhere = sf.load_task(folder), sf.Workspace(tmp_path / "elsewhere")
    set_attributes(Project(task, elsewhere).work, {"v0": {"person": "Q"}})
    sf.load_work(task, tmp_path / "work.zip", elsewhere)
    for workspace, person in ((None, "P"), (elsewhere, "Q")):
        first, second = sf.with_marks(task, workspace).videos
        assert first.attributes == {"skill": "new", "person": person}
        assert second.attributes == {"day": "tue"}
