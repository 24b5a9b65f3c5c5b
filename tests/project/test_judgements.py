import shutil
from pathlib import Path

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.project.project import Project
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
    return Project(task), sf.report(Reader(), task.videos)


def finding(report, kind):
    return next(row for row in report.findings.itertuples() if row.kind == kind)


def test_verdicts_and_notes_follow_a_renamed_video_into_the_reports(folder):
    project, report = opened(folder)
    project.judge(finding(report, "not_found"), "confirmed")
    project.judge(finding(report, "stall"), "dismissed")
    project.set_note("a", "Mind the lid")
    (folder / "features" / "v6.npy").rename(folder / "features" / "z.npy")

    project, report = opened(folder)
    reviewed = project.reviewed(report)
    first = reviewed.findings.iloc[0]
    assert (first.video, first.kind, first.step, first.confidence) == ("z", "skipped", "c", 1)
    for suffix in (".html", ".csv"):
        before, after = (r.export(folder / f"r{suffix}").read_text() for r in (report, reviewed))
        assert "Hardly anything changed" in before and "Hardly anything changed" not in after
    assert "Mind the lid" in reviewed.export(folder / "r.md").read_text()

    project.judge(finding(report, "stall"), None)
    assert len(project.reviewed(report).findings) == len(report.findings)


def test_a_download_of_the_work_carries_the_review_and_replaces_none(folder, tmp_path_factory):
    project, report = opened(folder)
    project.judge(finding(report, "not_found"), "confirmed")
    project.judge(finding(report, "stall"), "dismissed")
    project.set_note("a", "Theirs")
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "work.zip").write_bytes(sf.pack_work(sf.load_task(folder)))
    (folder / "features" / "v6.npy").rename(folder / "features" / "z.npy")

    task, workspace = sf.load_task(folder), sf.Workspace(elsewhere)
    project, report = Project(task, workspace), sf.report(Reader(), task.videos)
    project.judge(finding(report, "stall"), "confirmed")
    project.set_note("a", "Ours")
    for _ in range(2):
        sf.load_work(task, elsewhere / "work.zip", workspace)
    assert list(filter(None, project.answers(report))) == ["confirmed"] * 2
    assert project.reviewed(report).notes == {"a": "Ours\nTheirs"}


def test_a_dismissed_stall_does_not_hide_one_at_another_time(folder):
    project, report = opened(folder)
    project.judge(finding(report, "stall")._replace(start=0.0, end=1.0), "dismissed")
    assert not any(project.answers(report))


def test_the_first_version_opens_and_a_damaged_file_is_kept(folder):
    project, report = opened(folder)
    project.work.folder.mkdir(parents=True)
    path = Path(shutil.copy(STORED, project.work.folder))
    assert project.reviewed(report).notes == {"a": "Mind the lid"}
    assert project.answers(report).count("confirmed") == 1
    path.write_text(damaged := STORED.read_text().replace("confirmed", "?"))
    with pytest.raises(sf.FormatError, match="is damaged"):
        project.judge(finding(report, "stall"), "dismissed")
    assert path.read_text() == damaged
