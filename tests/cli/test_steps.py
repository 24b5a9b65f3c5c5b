"""Steps, idle time, unmarked videos and the field's scores on the command line."""

import json
import re

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.system.bundled import DEMO_MODEL
from tests.cli.test_main_commands import supfl
from tests.datasets.folders import write


def test_summarize_prints_each_step_with_its_confidence_and_the_idle_time():
    video = sf.load_task("demo").videos[0]
    summary = sf.load_method(DEMO_MODEL).summarize(video)
    printed = supfl("summarize", "demo", "--video", video.name)
    for step in summary.steps:
        assert re.search(rf"{step.name} .* {step.confidence:.0%}", printed.stdout)
    assert printed.stdout.count("(idle)") == len(summary.idle) > 0
    assert "unlike" not in printed.stderr


def test_a_lone_unfamiliar_video_gets_a_warning_on_standard_error(tmp_path):
    features = sf.load_task("demo").videos[0].features
    np.save(tmp_path / "other.npy", np.random.default_rng(0).normal(size=(200, features.shape[1])))
    options = ("--model", DEMO_MODEL, "--fps", 4, "--orientation", "rows", "--json")
    printed = supfl("summarize", tmp_path / "other.npy", *options)
    assert "other: This video is unlike all" in printed.stderr
    assert json.loads(printed.stdout)["videos"][0]["familiar"] is False


def test_min_length_holds_for_steps_and_chapters():
    def shortest(*options):
        videos = json.loads(supfl("summarize", "demo", "--json", *options).stdout)["videos"]
        return min(s["end"] - s["start"] for v in videos for s in v["steps"] + v["chapters"])

    assert shortest() < 8 <= shortest("--min-length", 8) + 1e-6
    assert "at most" in supfl("summarize", "demo", "--min-length", 30, "-k", 9, status=2).stderr


@pytest.fixture
def half_marked(tmp_path):
    frames = np.repeat(np.eye(3), 10, axis=0)
    files = {f"features/{name}.npy": frames for name in ("a", "b", "c", "extra", "hidden")}
    files["features/spoilt.npy"] = frames * np.nan
    files |= {
        f"groundTruth/{name}.txt": "cut\n" * 10 + "mix\n" * 10 + "fry\n" * 10 for name in "abc"
    }
    files["splits/train.split1.bundle"] = "a.txt\nb.txt\n"
    files["splits/test.split1.bundle"] = "c.txt\nhidden.txt\n"
    write(tmp_path / "task", files | {"task.toml": "fps = 1"})
    return tmp_path / "task"


def test_train_reads_no_unmarked_video_and_scores_the_test_split(half_marked):
    model = half_marked.parent / "m.supfl"
    printed = supfl("train", half_marked, "--out", model, "--set", "epochs=1", "--json")
    video = sf.load_task(half_marked).video("c")
    expected = sf.score_steps([video], [sf.load_method(model).summarize(video)]).as_dict()
    assert expected.items() < json.loads(printed.stdout)["test"].items()
    verdict, said = sf.load_method(model).verdict, json.loads(printed.stdout)["verdict"]
    assert said["low"] <= said["named_right"] == verdict.named_right <= said["high"]
    assert [step["step"] for step in said["steps"]] == ["cut", "mix", "fry"]
    printed = supfl("train", half_marked, "--out", model, "--set", "epochs=1")
    assert printed.stdout.index(verdict.headline) < printed.stdout.index("F1@50")

    printed = supfl("train", half_marked, "--out", model, "--method", "even")
    assert printed.stdout.index("F1@50") < printed.stdout.index("Overlap F1")
    assert "has no verdict" in printed.stderr


def test_steps_without_names_are_called_the_same_on_screen_and_in_the_files(tmp_path):
    orders = {"a": [0, 1, 2], "b": [0, 1, 2], "c": [0, 1, 2], "skips": [0, 2]}
    files = {f"features/{n}.npy": np.repeat(np.eye(3)[own], 20, 0) for n, own in orders.items()}
    task = write(tmp_path / "task", files | {"task.toml": "fps = 1"})

    def names(*command, out=None):
        printed = supfl(*command, *(["--out", tmp_path / out] if out else [])).stdout
        text = (tmp_path / out).read_text(encoding="utf-8") if out else printed
        return set(re.findall(r"(?:Step|Chapter) \d+", text))

    for out in None, "a.csv", "a.json", "a.vtt", "a.txt", "a.html":
        assert names("summarize", task, "--video", "skips", out=out) == {"Chapter 1", "Chapter 2"}
    for out in None, "b.csv", "b.html", "b.md":
        assert names("report", task, out=out) == {"Step 1", "Step 2", "Step 3"}
