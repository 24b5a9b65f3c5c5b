"""Small tasks in the shape of other tools' files, each held to its entry in expected.json.

An entry's `must` is one of:

- "read": the steps, marks and signals are right, with no further settings.
- "read or say": they are right, or the file is refused or left out with a message that has the
  entry's `words`, or else names the file.
- "say": a refusal or a note has the entry's `words`.

Under `signals`, a recording has its `seconds` and its number of sensor `channels` (`or_channels`
are right too). Some channel matches each of the `names`. `rises` gives, in the channels' order, the
seconds at which test channels step from 0 to 100. With `extract`, a note may wait for the features.
"""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from supfl_core.base.errors import SupFLError
from supfl_core.datasets import load_task, prepare

CASES = Path(__file__).parents[1] / "fixtures" / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
# Of the cases with signals that may be refused, only these are.
REFUSED = {"gopro-chapters", "image-sequence"}


def about(time):
    return pytest.approx(time, abs=0.5)


def names_a_file(message, folder):
    files = (path for path in folder.rglob("*") if path.suffix not in ("", ".toml", ".npy"))
    return any(path.name in message for path in files)


def check_signals(video, right):
    sensors = [signal for signal in video.raw_signals.values() if signal.reader]
    channels = [channel for signal in sensors for channel in signal.channels]
    assert video.duration == about(right["seconds"])
    assert len(channels) in (right["channels"], *right.get("or_channels", ()))
    assert all(any(re.search(name, one) for one in channels) for name in right.get("names", ()))
    rises = [
        times[np.argmax(values > 50)]
        for times, table in (signal.read() for signal in sensors)
        for values in table.T
        if (values > 50).any()
    ]
    assert rises == [about(time) for time in right["rises"]]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_is_read_right_or_not_at_all(name):
    case, folder = EXPECTED[name], CASES / name
    try:
        task = prepare(load_task(folder)) if case.get("extract") else load_task(folder)
        said, videos = " ".join(task.notes), task.videos
    except SupFLError as error:
        if case["must"] == "read":
            raise
        said, videos = str(error), ()
    has_steps = any(video.steps or video.marks for video in videos)
    is_left_out = case["must"] == "read or say" and "signals" not in case and not has_steps
    if name in REFUSED:
        assert {video.name for video in videos} < case["videos"].keys()
    if case["must"] == "say" or name in REFUSED or (is_left_out and "words" in case):
        assert re.search(case["words"], said.replace(str(folder), ""))
    elif is_left_out:
        assert names_a_file(said, folder)
    else:
        assert [video.name for video in videos] == list(case["videos"]), said
        for video, right in zip(videos, case["videos"].values(), strict=True):
            steps = [(step.name, step.start, step.end) for step in video.steps or ()]
            assert steps == [(n, about(start), about(end)) for n, start, end in right["steps"]]
            marks = [(mark.time, mark.name) for mark in video.marks]
            assert marks == [(about(time), n) for time, n in right["marks"]]
            if "signals" in case:
                check_signals(video, case["signals"][video.name])


@pytest.mark.parametrize(
    ("name", "unit"),
    [("excel-csv-hours", "mm:ss:00"), ("excel-days", "days"), ("excel-dot", "minutes.seconds")],
)
def test_the_first_answer_to_a_spreadsheets_question_is_the_right_one(name, unit):
    with pytest.raises(SupFLError) as asked:
        load_task(CASES / name)
    assert asked.value.choices[0] == f"unit={unit}" and asked.value.question.endswith("?")
    (video,) = load_task(CASES / name, columns=asked.value.choices[0]).videos
    steps = [[step.name, round(step.start, 3), round(step.end, 3)] for step in video.steps]
    assert steps == EXPECTED[name]["videos"]["take1"]["steps"]
