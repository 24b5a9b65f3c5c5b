"""Commands that can be left alone: they do the rest, list what they skipped, and say so."""

import json
import runpy
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import supfl_core as sf
from tests.cli.test_main_commands import supfl
from tests.datasets.folders import write
from tests.video.clips import write_clip

FRAMES = np.repeat(np.eye(3), 10, axis=0)
LABELS = "cut\n" * 10 + "mix\n" * 10 + "fry\n" * 10


def task_of(folder, names):
    files = {f"features/{name}.npy": FRAMES + ord(name[-1]) / 1000 for name in names}
    files |= {f"groundTruth/{name}.txt": LABELS for name in names}
    return write(folder, files | {"task.toml": "fps = 1"})


def skipped(result):
    entries = json.loads(result.stdout)["skipped"]
    assert all(f"{each['name']}: {each['reason']}" in result.stderr for each in entries)
    return {each["name"]: each["reason"] for each in entries}


@pytest.mark.parametrize(
    "command",
    [
        ["summarize", "--out", "{}/steps.csv"],
        ["report", "--out", "{}/steps.csv"],
        ["train", "--method", "even", "--out", "{}/m.supfl"],
        ["benchmark", "--methods", "even", "--workers", "1", "--out", "{}/scores.csv"],
        ["info"],
    ],
    ids=lambda command: command[0],
)
def test_faulty_arrays_are_skipped(tmp_path, command):
    task = task_of(tmp_path / "task", "abcdef")
    np.save(task / "features" / "b.npy", np.where(np.arange(30)[:, None] == 7, np.nan, FRAMES))
    (task / "features" / "e.npy").write_bytes((task / "features" / "e.npy").read_bytes()[:40])
    arguments = [each.format(tmp_path) for each in command]
    reasons = skipped(supfl(*arguments, task, "--json", status=1))
    assert reasons.keys() == {"b", "e"} and "NaN" in reasons["b"] and "e.npy" in reasons["e"]
    assert "--out" not in command or Path(arguments[-1]).stat().st_size


@pytest.mark.parametrize("command", ["summarize", "extract"])
def test_a_broken_video_is_skipped(tmp_path, command):
    write_clip(tmp_path / "a.mp4", seconds=3)
    write(tmp_path, {"b.mp4": b"No video.", "task.toml": 'backbone = "quick"'})
    assert skipped(supfl(command, tmp_path, "--json", status=1)).keys() == {"b"}


def test_a_recording_whose_signal_is_faulty_or_lacking_is_skipped(tmp_path):
    files = {f"signals/{signal}/{name}.npy": FRAMES for signal in "xy" for name in "abc"}
    files |= {"signals/x/b.npy": b"No array.", "signals/y/c.npy": None, "task.toml": "fps = 1"}
    reasons = skipped(supfl("summarize", write(tmp_path, files), "--json", status=1))
    assert reasons.keys() == {"b", "c"} and "b.npy" in reasons["b"] and "'y'" in reasons["c"]
    with pytest.raises(sf.FormatError, match=r"b\.npy"):
        sf.load_task(tmp_path)


def test_a_video_whose_file_cannot_be_made_costs_no_other(tmp_path):
    task = task_of(tmp_path / "task", "ab")
    (task / "videos").mkdir()
    write_clip(task / "videos" / "b.mp4", seconds=30, fps=1)
    write(task, {"videos/a.mp4": b"No video."})
    done = supfl("summarize", task, "--out", tmp_path / "out.mp4", "--json", status=1)
    assert skipped(done).keys() == {"a"}
    assert [path.name for path in tmp_path.glob("*.mp4")] == ["out-b.mp4"]


def test_a_video_that_was_not_asked_for_is_not_skipped_and_a_sound_batch_says_so(tmp_path):
    task = write(task_of(tmp_path, "ab"), {"features/b.npy": b"No array."})
    assert skipped(supfl("summarize", task, "--video", "a", "--json")) == {}


def test_a_skipped_video_renames_no_other_file(tmp_path):
    task = task_of(tmp_path / "task", "ab")
    write(task, {"features/a.npy": FRAMES * np.nan})
    supfl("summarize", task, "--out", tmp_path / "out.vtt", status=1)
    assert [path.name for path in tmp_path.glob("*.vtt")] == ["out-b.vtt"]


@pytest.mark.parametrize("format", ["vtt", "frames", "steps", "json"])
def test_new_adds_only_what_is_lacking(tmp_path, format):
    task, out = task_of(tmp_path / "task", ["a", "=b"]), tmp_path / "out"

    def run(k, status=0):
        options = ("--format", format, "--out", f"{out}/", "--new", "--json", "-k", k)
        done = supfl("summarize", task, *options, status=status)
        return [video["name"] for video in json.loads(done.stdout)["videos"]]

    assert run(2) == ["=b", "a"]
    write(task_of(task, "cd"), {"features/d.npy": FRAMES * np.nan})
    assert run(3, status=1) == ["c"]
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert run(3, status=1) == []
    assert {path: path.read_bytes() for path in out.iterdir()} == before
    if format == "steps":
        assert pd.read_csv(out / "steps.csv")["video"].tolist() == ["'=b"] * 2 + [*"aaccc"]
    elif format == "json":
        assert [len(v["steps"]) for v in json.loads(*before.values())["videos"]] == [2, 2, 3]
    else:
        assert len(before) == 3


def test_new_refuses_a_file_that_it_would_have_to_replace(tmp_path):
    command = ("summarize", task_of(tmp_path / "task", "ab"), "--out", tmp_path / "a.html", "--new")
    supfl(*command)
    assert "cannot add" in supfl(*command, status=2).stderr


@pytest.mark.parametrize("command", ["train", "summarize", "report", "benchmark"])
def test_an_unwritable_out_is_found_before_the_work(tmp_path, monkeypatch, command):
    monkeypatch.setattr(sf.Method, "fit", None)
    monkeypatch.setattr(sf.Method, "summarize", None)
    task = task_of(tmp_path, "abc")
    refused = supfl(command, task, "--out", task / "task.toml" / "new" / "a.csv", status=2)
    assert "Could not write" in refused.stderr


def test_output_that_is_cut_short_does_not_exit_with_0(tmp_path):
    task = write(tmp_path, {"features/a.npy": np.ones((20_000, 1)), "task.toml": "fps = 1"})
    command = [sys.executable, "-u", "-m", "supfl_core.cli", "summarize", task, "--json"]
    with subprocess.Popen([*command, "--method", "even", "-k", "2"], stdout=subprocess.PIPE) as run:
        assert run.stdout.read(10) == b'{"videos":'
        run.stdout.close()
    assert run.returncode


def test_the_app_says_where_it_is_only_once_it_listens(monkeypatch):
    said, servers = [], []

    def streamlit(*_, **__):
        port = int(next(x for x in sys.argv if x.startswith("--server.port=")).partition("=")[2])
        time.sleep(0.3)
        assert not said
        servers.append(socket.create_server(("127.0.0.1", port)))
        assert announced.wait(10)

    announced = threading.Event()
    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setattr(runpy, "run_module", streamlit)
    monkeypatch.setattr(
        "supfl_core.cli.commands.app.say", lambda text: (said.append(text), announced.set())
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    supfl("app", "--no-browser", "--port", port)
    servers[0].close()
    assert f":{port}/" in said[0]
