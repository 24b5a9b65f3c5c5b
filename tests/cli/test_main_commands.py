import json
import re
import shutil
import socket

import numpy as np
import pytest
from typer.testing import CliRunner

import supfl_core as sf
from supfl_core.cli.main import app
from supfl_core.system.bundled import DEMO_FOLDER, DEMO_MODEL
from tests.datasets.folders import frames, write


def supfl(*arguments, status=0):
    result = CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "task" / "features").mkdir(parents=True)
    (tmp_path / "task" / "task.toml").write_text("fps = 1")
    np.save(tmp_path / "task" / "features" / "a.npy", np.repeat(np.eye(3), 10, axis=0))
    return tmp_path / "task"


def test_summarize_prints_only_json_and_agrees_with_the_library():
    videos = json.loads(supfl("summarize", "demo", "--k", 6, "--json").stdout)["videos"]
    task, model = sf.load_task("demo"), sf.load_method(DEMO_MODEL)
    assert [video["name"] for video in videos] == [video.name for video in task.videos]
    expected = model.summarize(task.videos[0], k=6)
    assert videos[0]["representatives"] == expected.representatives.tolist()
    assert videos[0]["assignment"] == expected.assignment.tolist()
    assert len(videos[0]["segments"]) == task.videos[0].n_segments


def test_a_trained_model_reads_a_new_video_with_nothing_more(tmp_path):
    model, out = tmp_path / "m.supfl", tmp_path / "new.vtt"
    supfl("train", "demo", "--out", model, "--method", "supfl-linear", "--set", "epochs=1")
    assert len(sf.load_method(model).trained_on) == len(sf.load_task("demo").videos)
    shutil.copy(sorted((DEMO_FOLDER / "videos").iterdir())[0], tmp_path / "new.mp4")
    supfl("summarize", tmp_path / "new.mp4", "--model", model, "--k", 4, "--out", out)
    assert out.read_text().startswith("WEBVTT") and out.read_text().count("-->") == 4


def test_a_split_keeps_its_test_videos_out_and_scores_them(tmp_path):
    options = ("--method", "ufl", "--split", 1, "--json")
    report = json.loads(supfl("train", "demo", "--out", tmp_path / "m", *options).stdout)
    test = sf.load_task("demo").split(1)[2]
    assert not {video.name for video in test} & set(report["trained_on"])
    scores = [sf.score(v, sf.make_method("ufl").summarize(v, k=report["k"])).f1 for v in test]
    assert report["test"]["f1"] == pytest.approx(np.mean(scores))


def test_a_lone_unlabelled_task_gets_chapters(folder):
    (video,) = json.loads(supfl("summarize", folder, "--json").stdout)["videos"]
    assert [(c["start"], c["end"]) for c in video["chapters"]] == [(0, 10), (10, 20), (20, 30)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["summarize", "{}/absent"], "absent"),
        (["summarize", "{}", "--k", "31"], "from 1 to 30"),
        (["summarize", "{}", "--k", "2", "--lam", "1"], "not both"),
        (["summarize", "{}", "--lam", "-1"], "-1"),
        (["summarize", "{}", "--method", "best"], "no method 'best'"),
        (["summarize", "{}", "--model", "{}/absent.supfl"], "no model file"),
        (["summarize", "{}", "--model", str(DEMO_MODEL)], "features of size 3"),
        (["summarize", "{}", "--video", "b"], "no video named 'b'"),
        (["summarize", "{}", "--out", "{}/x.doc"], ".vtt"),
        (["train", "{}", "--out", "{}/m"], "steps or marks"),
        (["train", "demo", "--out", "{}"], "is a folder"),
        (["train", "demo", "--out", "{}/m", "--set", "epochs=many"], "epochs"),
        (["train", "demo", "--out", "{}/m", "--set", "epochs"], "--set takes"),
        (["train", "demo", "--out", "{}/task.toml/m", "--method", "even"], "Could not write"),
        (["app", "{}/absent"], "no folder or file"),
    ],
)
def test_bad_input_exits_with_2_and_the_cause(folder, arguments, cause):
    result = supfl(*(argument.format(folder) for argument in arguments), status=2)
    assert cause in result.stderr and not result.stdout


def test_nan_features_and_an_empty_folder_are_named(folder, tmp_path):
    np.save(folder / "features" / "a.npy", np.full((30, 3), np.nan))
    assert "NaN" in supfl("summarize", folder, status=2).stderr
    (tmp_path / "nothing").mkdir()
    assert "nothing" in supfl("summarize", tmp_path / "nothing", status=2).stderr


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in supfl("app", "--port", taken.getsockname()[1], status=2).stderr


def test_a_storyboard_has_the_apps_colour_for_each_step(tmp_path):
    task = sf.load_task("demo")
    video = next(video for video in task.videos if len(video.steps) < len(task.steps))
    supfl("summarize", "demo", "--video", video.name, "--out", tmp_path / "board.html")
    cards = re.findall(
        r"<li [^>]*colour:(#\w+).*?<h3>(.*?)<", (tmp_path / "board.html").read_text()
    )
    named = {name: colour for colour, name in cards if name in task.steps}
    assert len(named) > 3 and named.items() <= sf.plots.step_colours(task.steps).items()


def test_what_reading_embeddings_decided_is_said(folder, tmp_path):
    (tmp_path / "mine").mkdir()
    rows = "".join(f"{i // 10},{i % 2}\n" for i in range(30))
    (tmp_path / "mine" / "a.csv").write_text("x,y\n" + rows)
    assert "header" in supfl("summarize", folder, "--model", tmp_path / "mine").stderr


@pytest.mark.parametrize("change", ["supfl-net.name=x", "supfl-net.seed=1", "epochs=0.5"])
def test_a_benchmark_refuses_what_is_no_setting(change):
    assert "--set" in supfl("benchmark", "demo", "--set", change, status=2).stderr


def test_a_benchmark_takes_each_activity_however_deep_it_lies(tmp_path):
    for top, dishes in {"kitchen": ("coffee", "tea"), "bar": ("juice",)}.items():
        for name in (f"P0{i}_cam01_P0{i}_{dish}" for i in (3, 4) for dish in dishes):
            labels = {f"groundTruth/{name}.txt": "pour\n" * 50 + "stir\n" * 50}
            write(tmp_path / top, {f"features/{name}.npy": frames(100).T} | labels)
    ran = supfl("benchmark", tmp_path, "--methods", "even", "--workers", 1, "--json").stdout
    assert all(dish in ran for dish in ("coffee", "tea", "bar"))
    refused = supfl("benchmark", tmp_path, "--activity", "kitchen/soup", status=2).stderr
    assert "soup" in refused


def test_summarize_points_to_a_model_that_the_app_saved(folder):
    assert "--model" not in supfl("summarize", folder).stderr
    sf.make_method("even").save(sf.Workspace.default().models(sf.load_task(folder)) / "mine.supfl")
    for opened in (folder, folder / "features" / "a.npy"):
        assert "mine.supfl" in "".join(supfl("summarize", opened).stderr.split())
