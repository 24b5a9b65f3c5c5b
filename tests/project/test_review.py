import shutil
from pathlib import Path

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.project.review import Review
from tests.procedure.scripted import Reader, scripted

STORED = Path(__file__).parents[1] / "fixtures" / "v2" / "review.json"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "features").mkdir()
    for video in scripted(*["abcd"] * 6, "abd", "abc.....d"):
        np.save(tmp_path / "features" / f"{video.name}.npy", video.features)
    (tmp_path / "task.toml").write_text("fps = 1\nsegment_frames = 1\nstride_frames = 1")
    return tmp_path


def opened(folder):
    task = sf.load_task(folder)
    return Review(task), sf.report(Reader(), task.videos)


def finding(report, kind):
    return next(row for row in report.findings.itertuples() if row.kind == kind)


def test_verdicts_and_notes_follow_a_renamed_video_into_the_reports(folder):
    review, report = opened(folder)
    review.judge(finding(report, "not_found"), "confirmed")
    review.judge(finding(report, "stall"), "dismissed")
    review.set_note("a", "Mind the lid")
    (folder / "features" / "v6.npy").rename(folder / "features" / "z.npy")

    review, report = opened(folder)
    reviewed = review.applied_to(report)
    first = reviewed.findings.iloc[0]
    assert (first.video, first.kind, first.step, first.confidence) == ("z", "skipped", "c", 1)
    for suffix in (".html", ".csv"):
        before, after = (r.export(folder / f"r{suffix}").read_text() for r in (report, reviewed))
        assert "Hardly anything changed" in before and "Hardly anything changed" not in after
    assert "Mind the lid" in reviewed.export(folder / "r.md").read_text()

    review.judge(finding(report, "stall"), None)
    assert len(review.applied_to(report).findings) == len(report.findings)


def test_a_download_of_the_work_carries_the_review_and_replaces_none(folder, tmp_path_factory):
    review, report = opened(folder)
    review.judge(finding(report, "not_found"), "confirmed")
    review.judge(finding(report, "stall"), "dismissed")
    review.set_note("a", "Theirs")
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "work.zip").write_bytes(sf.pack_work(sf.load_task(folder)))
    (folder / "features" / "v6.npy").rename(folder / "features" / "z.npy")

    task, workspace = sf.load_task(folder), sf.Workspace(elsewhere)
    review, report = Review(task, workspace), sf.report(Reader(), task.videos)
    review.judge(finding(report, "stall"), "confirmed")
    review.set_note("a", "Ours")
    for _ in range(2):
        sf.load_work(task, elsewhere / "work.zip", workspace)
    assert list(filter(None, review.verdicts(report))) == ["confirmed"] * 2
    assert review.applied_to(report).notes == {"a": "Ours\nTheirs"}


def test_a_dismissed_stall_does_not_hide_one_at_another_time(folder):
    review, report = opened(folder)
    review.judge(finding(report, "stall")._replace(start=0.0, end=1.0), "dismissed")
    assert not any(review.verdicts(report))


def test_merged_steps_keep_both_notes(folder):
    review, report = opened(folder)
    review.set_note("a", "One")
    review.set_note("b", "Two")
    review.rename({"a": "b"})
    assert review.applied_to(report).notes == {"b": "One\nTwo"}


def test_the_first_version_opens_and_a_damaged_file_is_kept(folder):
    review, report = opened(folder)
    shutil.copy(STORED, review.path)
    assert review.applied_to(report).notes == {"a": "Mind the lid"}
    assert review.verdicts(report).count("confirmed") == 1
    review.path.write_text(damaged := STORED.read_text().replace("confirmed", "?"))
    with pytest.raises(sf.FormatError, match="is damaged"):
        review.set_note("a", "New")
    assert review.path.read_text() == damaged
