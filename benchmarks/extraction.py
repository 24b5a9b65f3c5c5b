"""What feature extraction costs beyond decoding and the network: `python -m benchmarks.extraction`.

It takes a video's path. Without one it uses a robot video from SUPFL_DATA, or else a demo video.
"""

import multiprocessing
import os
import resource
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import av

from supfl_core.base.segments import FeatureSpec
from supfl_core.system.bundled import DEMO_FOLDER
from supfl_core.system.workspace import Workspace
from supfl_core.video import default_spec, frame_count, probe, segment_features
from supfl_core.video.backbones import fetched_weights
from supfl_core.video.backbones.dinov2 import Dinov2

DEMO_VIDEO = DEMO_FOLDER / "videos" / "pancakes-01.mp4"
ROUNDS = {"quick": 7, "dinov2": 3}


def default_video() -> Path:
    robot = Path(os.environ.get("SUPFL_DATA", ""), "robot-bottle/videos/episode_000001.mp4")
    return robot if robot.is_file() else DEMO_VIDEO


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def bare_decoding(video: Path) -> None:
    """Every frame, on all cores, with no conversion."""
    with av.open(str(video)) as container:
        container.streams.video[0].thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def bare_network(video: Path, spec: FeatureSpec) -> Callable[[], None]:
    """DINOv2 alone, on ready tensors of the number and the size that extraction feeds it."""
    import torch

    info, backbone = probe(video), Dinov2(fetched_weights(spec))
    width, height = backbone.picture_size(info.width, info.height)
    pixels = torch.randn(frame_count(info.duration, spec), 3, height, width)
    batches = pixels.to(backbone.device, backbone.dtype).split(backbone.batch_size)

    @torch.inference_mode()
    def run() -> None:
        for batch in batches:
            backbone.network(pixel_values=batch).pooler_output.cpu()

    return run


def speed_rows(video: Path, backbone: str, folder: Path, fresh: count) -> list[str]:
    """Ours and the bare work take turns. Imports and loading the network are in neither."""
    info = probe(video)
    spec = default_spec([info.duration], backbone, precision="float32")
    network = bare_network(video, spec) if backbone == "dinov2" else lambda: None
    segment_features(video, replace(spec, fps=1), Workspace(folder / "warm-up"))
    rounds = []
    for _ in range(ROUNDS[backbone]):
        # New names, so that nothing remembered in this process helps either run.
        first, second = (shutil.copy(video, folder / f"{next(fresh)}{video.suffix}") for _ in "12")
        workspace = Workspace(folder / str(next(fresh)))
        bare = seconds(bare_decoding, video) + seconds(network)
        ours = seconds(segment_features, first, spec, workspace)
        rounds.append((bare, ours, seconds(segment_features, second, spec, workspace)))
    bare, ours, again = map(statistics.median, zip(*rounds, strict=True))
    what = f"`{backbone}`, {info.codec} {info.width} × {info.height}, {info.duration:.0f} s"
    against = "decoding + network" if backbone == "dinov2" else "decoding"
    return [
        f"| {what} | {ours:.2f} s | {against}, {bare:.2f} s | {ours / bare:.2f} |",
        f"| … second run | {1000 * again:.0f} ms | the first | {again / ours:.3f} |",
    ]


def repeated(video: Path, times: int, path: Path) -> Path:
    """The same packets, so many times over."""
    with av.open(str(path), "w") as output:
        for number in range(times):
            with av.open(str(video)) as source:
                stream = source.streams.video[0]
                if number == 0:
                    copy = output.add_stream_from_template(stream, opaque=True)
                shift = round(number * probe(video).duration / stream.time_base)
                for packet in source.demux(stream):
                    if packet.size:
                        packet.pts += shift
                        packet.dts = None if packet.dts is None else packet.dts + shift
                        packet.stream = copy
                        output.mux(packet)
    return path


def peak_megabytes(videos: list[Path], spec: FeatureSpec, folder: Path) -> list[float]:
    """This process's peak after each video in turn, less the features."""
    unit = 1 if sys.platform == "darwin" else 1024
    peaks = []
    for video in videos:
        features = segment_features(video, spec, Workspace(folder))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
        peaks.append((peak - features.nbytes) / 1e6)
    return peaks


def memory_row(videos: list[Path], spec: FeatureSpec, folder: Path) -> str:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        short, long = process.submit(peak_megabytes, videos, spec, folder).result()
    return (
        f"| `{spec.backbone}`, peak memory, ten times as long | {long:.0f} MB | "
        f"the video once, {short:.0f} MB | {long / short:.2f} |"
    )


def main() -> None:
    video = Path(sys.argv[1]) if len(sys.argv) > 1 else default_video()
    print("| Case | Measured | Against | Ratio |\n|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        folder, fresh = Path(scratch), count()
        # Memory goes first, because a child's peak starts from its parent's.
        videos = [video, repeated(video, 10, folder / "long.mkv")]
        for spec in (FeatureSpec(6, 2, 1, "quick"), FeatureSpec(1, 2, 1, "dinov2")):
            print(memory_row(videos, spec, folder / "memory"), flush=True)
        cases = dict.fromkeys([(DEMO_VIDEO, "quick"), (video, "quick"), (video, "dinov2")])
        for case in cases:
            print(*speed_rows(*case, folder, fresh), sep="\n", flush=True)


if __name__ == "__main__":
    main()
