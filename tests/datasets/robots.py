"""Small LeRobot data sets, written from the format's description with pyarrow and PyAV alone."""

import json
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FPS = 10
CAMERA = "observation.images.top"
PATHS = {
    "v2.1": (
        "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
        "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4",
    ),
    "v3.0": (
        "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
        "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4",
    ),
}


def state(episode, length):
    """The episode's number, the frame's number, and a gripper that closes half way."""
    frame = np.arange(length, dtype=np.float32)
    return np.column_stack([np.full(length, episode, np.float32), frame, frame >= length / 2])


def write_data_set(root, version, lengths=(33, 47, 40), write_video=None, columns=None, meta=None):
    """`write_video(path, frames)` makes a camera's file. In v3 all episodes share their files.

    `columns(episode, length)` and `meta(episode)` add to an episode's frames and to its row.
    """
    ends = list(accumulate(lengths))
    tables, rows = [], []
    for episode, (length, end) in enumerate(zip(lengths, ends, strict=True)):
        table = {
            "observation.state": list(state(episode, length)),
            "action": list(-state(episode, length)),
            "next.reward": np.zeros(length, np.float32),
            "timestamp": np.arange(length, dtype=np.float32) / FPS,
            "episode_index": np.full(length, episode),
            "index": np.arange(end - length, end),
        }
        tables.append(pa.table(table | (columns(episode, length) if columns else {})))
        rows.append({"episode_index": episode, "tasks": ["Pick"], "length": length})
        if version == "v3.0":
            for prefix in ("data", f"videos/{CAMERA}"):
                rows[-1] |= {f"{prefix}/chunk_index": 0, f"{prefix}/file_index": 0}
            rows[-1][f"videos/{CAMERA}/from_timestamp"] = (end - length) / FPS
            rows[-1][f"videos/{CAMERA}/to_timestamp"] = end / FPS
        rows[-1] |= meta(episode) if meta else {}

    def place(pattern, episode=0):
        numbers = {"episode_index": episode, "episode_chunk": episode // 1000}
        path = root / pattern.format(chunk_index=0, file_index=0, video_key=CAMERA, **numbers)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    data_path, video_path = PATHS[version]
    if version == "v3.0":
        tables = [pa.concat_tables(tables)]
        pq.write_table(
            pa.Table.from_pylist(rows), place("meta/episodes/chunk-000/file-000.parquet")
        )
    else:
        place("meta/episodes.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for episode, table in enumerate(tables):
        pq.write_table(table, place(data_path, episode))
        if write_video:
            write_video(place(video_path, episode), len(table))
    features = {name: {"dtype": "int64", "shape": [1]} for name in tables[0].column_names}
    for name in ("observation.state", "action"):
        names = {"motors": ["base", "arm", "gripper"]}
        features[name] = {"dtype": "float32", "shape": [3], "names": names}
    features[CAMERA] = {"dtype": "video", "shape": [64, 128, 3]}
    info = {"codebase_version": version, "fps": FPS, "chunks_size": 1000, "features": features}
    info |= {"data_path": data_path, "video_path": video_path}
    place("meta/info.json").write_text(json.dumps(info))
    return root
