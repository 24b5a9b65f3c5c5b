import colorsys
import json
import re

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from supfl_core.base.annotations import Mark
from supfl_core.cli.main import app
from supfl_core.scores.keyframes import (
    compare_keyframes,
    count_pairs,
    greedy_oracle,
    hue_histogram,
    oracle_marks,
)

RED, GREEN, BLUE = (0, 0, 255), (0, 255, 0), (255, 0, 0)


def folder_of(folder, colours):
    folder.mkdir()
    for i, colour in enumerate(colours):
        cv2.imwrite(str(folder / f"Frame{i}.png"), np.full((4, 4, 3), colour, np.uint8))
    return str(folder)


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


@pytest.mark.parametrize("matching", ["maximum", "first"])
def test_every_score_of_the_original_tool_is_reproduced(data, matching):
    example = data / "vsumm-example"
    printed = re.findall(r"CUS[ae] = ([\d.]+)", (example / "output.txt").read_text())
    ours, means = [], {"VSUMM1": [], "VSUMM2": []}
    for video in (example / "video1", example / "video2"):
        for approach, per_video in means.items():
            result = compare_keyframes(video / approach, sorted(video.glob("user*")), matching)
            rows = [(user.cus_a, user.cus_e) for user in result.users]
            per_video.append(np.mean(rows, axis=0))
            ours += [*rows, per_video[-1]]
    ours += [np.mean(per_video, axis=0) for per_video in means.values()]
    assert len(printed) == 52
    assert np.ravel(ours).round(2).tolist() == [float(value) for value in printed]


def test_hues_agree_with_the_standard_library():
    pixels = np.random.default_rng(0).integers(0, 256, (3000, 3), dtype=np.uint8)
    pixels[:100] = pixels[:100, :1]
    degrees = [int(360 * colorsys.rgb_to_hsv(*pixel)[0] + 1e-9) for pixel in pixels.tolist()]
    expected = np.bincount([255 * hue // 360 // 16 for hue in degrees], minlength=16) / 3000
    np.testing.assert_allclose(hue_histogram(pixels[None]), expected)


def test_the_first_match_can_block_a_better_one():
    alike = np.array([[True, True], [True, False]])
    assert (count_pairs(alike, "first"), count_pairs(alike, "maximum")) == (1, 2)


@pytest.mark.parametrize("seed", range(20))
def test_oracle_equals_a_greedy_search_that_matches_from_scratch(seed):
    rng = np.random.default_rng(seed)
    alike = [rng.random((14, size)) < 0.25 for size in rng.integers(2, 8, 3)]

    def f_score(chosen):
        scores = [2 * count_pairs(a[chosen]) / (len(chosen) + a.shape[1]) for a in alike]
        return round(np.mean(scores), 12)

    expected = []
    while True:
        best = max(
            (i for i in range(14) if i not in expected), key=lambda i: f_score([*expected, i])
        )
        if f_score([*expected, best]) <= f_score(expected):
            break
        expected.append(best)
    assert greedy_oracle(alike) == expected


def test_oracle_marks_keep_the_central_mark_and_drop_a_lone_one():
    times = {"a": (9, 31, 50), "b": (10, 29, 52, 200), "c": (11, 30, 51), "idle": ()}
    marks = {user: tuple(Mark(time, user) for time in own) for user, own in times.items()}
    assert oracle_marks(marks) == (Mark(10, "b"), Mark(30, "c"), Mark(51, "c"))
    assert oracle_marks({"b": marks["b"]}) == marks["b"]
    assert oracle_marks({"idle": ()}) == ()


def test_commands_print_the_promised_json(tmp_path):
    auto = folder_of(tmp_path / "auto", [RED, RED, BLUE])
    users = [folder_of(tmp_path / "a", [RED, GREEN]), folder_of(tmp_path / "b", [RED])]
    result = json.loads(run("compare-keyframes", auto, *users, "--json").stdout)
    assert [(user["cus_a"], user["cus_e"]) for user in result["users"]] == [(0.5, 1), (1, 2)]
    assert [result[key] for key in ("precision", "recall", "f1")] == pytest.approx(
        [1 / 3, 0.75, 0.45]
    )
    assert "recall 75.0%" in run("compare-keyframes", auto, *users, "--matching", "first").stdout
    assert json.loads(run("oracle", *users, "--json").stdout) == {
        "frames": [str(tmp_path / "a" / "Frame0.png")],
        "precision": 1,
        "recall": 0.75,
        "f1": pytest.approx(5 / 6),
    }


def test_bad_folders_are_named(tmp_path):
    good = folder_of(tmp_path / "good", [RED])
    broken = folder_of(tmp_path / "broken", [])
    (tmp_path / "broken" / "Frame1.jpeg").touch()
    for folder, cause in (
        (tmp_path / "no", "not a folder"),
        (tmp_path, "inside"),
        (broken, "Frame1"),
    ):
        for command in ("compare-keyframes", "oracle"):
            result = run(command, good, folder)
            assert result.exit_code == 2 and cause in result.stderr


def test_oracle_agrees_with_people_better_than_any_one_of_them(data):
    users = sorted((data / "ovp-users" / "v21").iterdir())
    oracle = json.loads(run("oracle", *users, "--json").stdout)
    assert oracle["f1"] > max(compare_keyframes(user, users).f1 for user in users)
