"""`supfl benchmark` and `supfl extract`."""

import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

import supfl_core as sf
from supfl_core.cli.main import app
from supfl_core.datasets import pending
from supfl_core.system.bundled import DEMO_FOLDER
from tests.system.cluster import running_cluster
from tests.toy import toy_task


def supfl(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def write_task(folder, task):
    (folder / "features").mkdir(parents=True)
    lines = ["video,start,end,step"]
    for video in task.videos:
        np.save(folder / "features" / f"{video.name}.npy", video.features)
        lines += [f"{video.name},{s.start},{s.end - 0.5},{s.name}" for s in video.steps]
    (folder / "steps.csv").write_text("\n".join(lines))
    (folder / "task.toml").write_text("fps = 2\nsegment_frames = 1\nstride_frames = 1")
    return folder


@pytest.fixture
def folder(tmp_path):
    return write_task(tmp_path / "eggs", toy_task(noise=2))


@pytest.fixture
def films(tmp_path):
    folder = tmp_path / "films"
    folder.mkdir()
    for file in sorted(DEMO_FOLDER.rglob("*.mp4"))[:2]:
        shutil.copy(file, folder)
    return folder


def test_json_has_a_row_per_task_and_method_with_the_librarys_scores(folder, tmp_path):
    other = write_task(tmp_path / "toast", toy_task(seed=1))
    run = supfl("benchmark", folder, other, "--methods", "uniform", "--split", 2, "--json")
    assert run.exit_code == 0, run.output
    rows = {(row["task"], row["method"]): row for row in json.loads(run.stdout)["rows"]}
    methods = ("uniform", "even", "ufl", "chapters")
    assert list(rows) == [(task, method) for task in ("eggs", "toast") for method in methods]
    (video,) = sf.load_task(folder).split(2)[2]
    expected = sf.score(video, sf.make_method("ufl").summarize(video, k=4))
    for name in ("precision", "recall", "f1", "overlap_f1"):
        assert rows["eggs", "ufl"][name] == pytest.approx(getattr(expected, name))


@pytest.mark.parametrize(("seeds", "used"), [("2", [0, 1]), ("0", [0]), ("4,7", [4, 7])])
def test_seeds_are_a_count_or_a_list(folder, probe, seeds, used):
    flags = ["--seeds", seeds, "--fractions", "60/20/20", "--set", "probe.squeeze=0.9"]
    assert supfl("benchmark", folder, "--methods", "probe", "--workers", 1, *flags).exit_code == 0
    fits = [(seed, settings.squeeze, len(train)) for seed, settings, train, _ in probe.fits]
    assert fits == [(seed, 0.9, 4) for seed in used]


def test_a_study_is_printed_and_exported(folder, tmp_path):
    files = [tmp_path / f"out{suffix}" for suffix in (".csv", ".md", ".tex", ".html")]
    flags = ["--study", "ablation", "--methods", "supfl-linear", "--set", "supfl-linear.epochs=0"]
    outs = [part for file in files for part in ("--out", file)]
    run = supfl("benchmark", folder, "--split", 1, "--workers", 1, *flags, *outs)
    assert run.exit_code == 0, run.output
    assert "medoid" in run.stdout
    assert all("medoid + inter + intra" in file.read_text() for file in files)


def test_holding_out_a_column_prints_a_row_for_each_group(folder):
    people = [f"v{i},{name}" for i, name in enumerate(["Ann", "Bo"] * 4)]
    (folder / "recordings.csv").write_text("\n".join(["video,person", *people]))
    flags = ["benchmark", folder, "--methods", "even", "--hold-out", "person", "--score", "f1"]
    groups = json.loads(supfl(*flags, "--json").stdout)["groups"]
    rows = [row for row in groups if row["method"] == "even"]
    assert [(row["group"], row["videos"]) for row in rows] == [("Ann", 4), ("Bo", 4)]
    lines = supfl(*flags).stdout.splitlines()
    for row in rows:
        assert any(row["group"] in line and f"{100 * row['f1']:.1f}" in line for line in lines)


def test_a_failed_fit_gives_the_other_rows_and_status_1(folder, probe):
    flags = ["--methods", "probe", "--set", "probe.fail=true", "--workers", 1, "--json"]
    run = supfl("benchmark", folder, *flags)
    assert (run.exit_code, len(json.loads(run.stdout)["rows"])) == (1, 3)
    assert "on purpose" in run.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--methods", "magic"], "no method 'magic'"),
        (["--methods", ","], "--methods"),
        (["--seeds", "many"], "--seeds"),
        (["--fractions", "60/60/20"], "three shares"),
        (["--study", "table"], "no study"),
        (["--study", "sweep", "--methods", "supfl-net,supfl-linear"], "one method"),
        (["--study", "ceiling", "--methods", "even"], "its own methods"),
        (["--hold-out", "person"], "recordings.csv"),
        (["--score", "best"], "no score"),
        (["--set", "epochs=3"], "--set"),
        (["--out", "table.doc"], ".tex"),
        (["--scheduler", "nowhere", "--methods", "even"], "address"),
        (["--scheduler", "tcp://127.0.0.1:1", "--workers", 2], "not both"),
    ],
)
def test_bad_input_gives_a_message_and_status_2(folder, flags, message):
    run = supfl("benchmark", folder, *flags)
    assert (run.exit_code, run.stdout) == (2, "")
    assert message in run.stderr


def test_features_from_a_cluster_reach_our_cache_and_equal_our_own(films, tmp_path):
    with running_cluster(tmp_path) as (address, _, _):
        run = supfl("extract", films, "--backbone", "quick", "--scheduler", address, "--json")
    assert run.exit_code == 0, run.output
    assert len(json.loads(run.stdout)["extracted"]) == 2
    assert list(tmp_path.glob("worker-*/cache")), "the workers did the work, in their own workspace"
    task = sf.load_task(films, backbone="quick")
    assert not pending(task)
    fresh = sf.load_task(films, backbone="quick", workspace=sf.Workspace(tmp_path / "fresh"))
    for theirs, ours in zip(task.videos, fresh.videos, strict=True):
        np.testing.assert_array_equal(theirs.features, ours.features)
    assert "0 newly" in supfl("extract", films, "--backbone", "quick").stdout
