"""How little the description of motion depends on the filming, and what it adds to extraction.

    SUPFL_DATA=folder python -m benchmarks.motion [filming] [cost]

`filming` encodes the start of two training videos of each task anew, in several ways, and compares
the segments with those of a plain copy. `cost` compares processor time in one run.
"""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
import pandas as pd

import supfl_core as sf
from supfl_core.base.arrays import Floats
from supfl_core.video import probe, segment_features
from supfl_core.video.decode import Picture, pictures_at

RATES = {"knots": 4, "golf": 30, "robot-bottle": 6}
SECONDS = 12
MARGIN = 0.08  # Of each side, cropped from every copy, so that the camera has room to move.


def training_videos(task: str) -> list[Path]:
    loaded = sf.load_task(Path(os.environ["SUPFL_DATA"], task))
    videos = loaded.split()[0] if loaded.splits else loaded.videos[::2]
    return [Path(str(video.path)) for video in videos]


def pictures(path: Path, fps: int = 30) -> list[Picture]:
    info = probe(path)
    size = min(info.width, 320), min(info.height, 240)
    return list(pictures_at(path, np.arange(0, min(info.duration, SECONDS), 1 / fps), size))


def seen(picture: Picture, right: float = 0, down: float = 0, degrees: float = 0) -> Picture:
    """Through a camera that has moved by these shares of the picture, and rolled."""
    height, width = picture.shape[:2]
    move = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    move[:, 2] -= (MARGIN + right) * width, (MARGIN + down) * height
    size = [2 * round(side * (0.5 - MARGIN)) for side in (width, height)]
    return np.asarray(cv2.warpAffine(picture, move, size, flags=cv2.INTER_CUBIC))


def filmings(path: Path) -> Iterator[tuple[str, int, list[Picture]]]:
    """The name, frame rate and pictures of each copy. The plain one comes first."""
    own, rng = pictures(path), np.random.default_rng(0)
    plain = [seen(picture) for picture in own]
    yield "plain", 30, plain
    yield "shake", 30, [seen(picture, *rng.normal(0, (0.01, 0.01, 0.4))) for picture in own]
    yield "pan", 30, [seen(picture, 0.06 * np.sin(i / 15)) for i, picture in enumerate(own)]
    yield "15 fps", 15, plain[::2]
    yield "5 fps", 5, plain[::6]
    height, width = plain[0].shape[:2]
    yield "twice as large", 30, [cv2.resize(one, (2 * width, 2 * height)) for one in plain]
    yield "1.5 times as wide", 30, [cv2.resize(one, (width // 4 * 6, height)) for one in plain]
    # Every second, the picture turns upside down or back. It is compared with the same, uncut.
    yield "upside down", 30, [picture[::-1, ::-1] for picture in plain]
    yield "cuts", 30, [one[::-1, ::-1] if i // 30 % 2 else one for i, one in enumerate(plain)]


def written(frames: list[Picture], fps: int, path: Path, options: dict[str, str]) -> Path:
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", fps, options)
        stream.height, stream.width = frames[0].shape[:2]
        for frame in frames:
            rgb = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")
            output.mux(stream.encode(rgb))
        output.mux(stream.encode())
    return path


def likeness(one: Floats, other: Floats) -> float:
    """The correlation of the two descriptions, each channel taken about its mean."""
    n = min(len(one), len(other))
    one, other = (rows[:n] - rows[:n].mean(axis=0) for rows in (one, other))
    return float(np.corrcoef(one.ravel(), other.ravel())[0, 1])


def filming(folder: Path) -> pd.DataFrame:
    workspace, rows = sf.Workspace(folder), []
    for task, rate in RATES.items():
        spec = sf.FeatureSpec(rate, 2, 1)
        for path in training_videos(task)[:2]:
            found = {}
            for name, fps, frames in filmings(path):
                options = {"preset": "ultrafast", "crf": "18"}
                copy = written(frames, fps, folder / f"{task} {path.stem} {name}.mp4", options)
                found[name] = segment_features(copy, spec, workspace, motion=True)
            plain, turned = found.pop("plain"), found.pop("upside down")
            is_turned = (np.arange(len(plain)) + 1) // rate % 2 == 1
            for name, features in found.items():
                expected = np.where(is_turned[:, None], turned, plain) if name == "cuts" else plain
                rows.append({"task": task, "copy": name, "alike": likeness(features, expected)})
    return pd.DataFrame(rows).pivot_table("alike", "copy", "task", sort=False)


def cost(folder: Path) -> pd.DataFrame:
    """`prepare` on one video with DINOv2, with and without motion: the median of three turns."""
    videos = {task: training_videos(task)[0] for task in RATES}
    large = [
        cv2.resize(picture, (1920, 1080)) for picture in pictures(videos["robot-bottle"])[:120]
    ]
    videos["H.264, 1080p"] = written(large, 30, folder / "large.mp4", {"preset": "veryfast"})
    rows = []
    for name, path in videos.items():
        for turn in range(3):
            for signals in ("video", "video,motion"):
                workspace = sf.Workspace(folder / f"{name} {turn} {signals}")
                rate = 2 if name == "knots" else 6
                task = sf.load_task(path, fps=rate, signals=signals, workspace=workspace)
                start = time.process_time()
                sf.prepare(task)
                rows.append({"video": name, "signals": signals, "s": time.process_time() - start})
    table = pd.DataFrame(rows).pivot_table("s", "video", "signals", "median", sort=False)
    return table.assign(ratio=table["video,motion"] / table["video"])


def main() -> None:
    for name in sys.argv[1:] or ("filming", "cost"):
        with TemporaryDirectory() as scratch:
            print({"filming": filming, "cost": cost}[name](Path(scratch)).round(2).to_string())


if __name__ == "__main__":
    main()
