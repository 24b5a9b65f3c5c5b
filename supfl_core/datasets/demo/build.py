"""Writing the demo as an ordinary task folder."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from supfl_core.base.progress import Progress
from supfl_core.base.segments import FeatureSpec
from supfl_core.datasets.demo.canvas import HEIGHT, WIDTH
from supfl_core.datasets.demo.scene import draw
from supfl_core.datasets.demo.script import Script, write_script
from supfl_core.system.storage import atomic_path, write_atomically
from supfl_core.system.workspace import Workspace
from supfl_core.video.encode import PictureTrack, writing_mp4
from supfl_core.video.features import Extraction

SPEC = FeatureSpec(fps=4, segment_frames=2, stride_frames=1, backbone="quick")
CREDIT = (
    "Synthetic: these videos of making pancakes were drawn by a program, which also wrote their "
    "steps. They show how SupFL works, and are no evidence of how well."
)
_FPS = 20
# One thread, because x264's output depends on their number.
_H264 = {"crf": "29", "preset": "medium", "tune": "animation", "g": "80", "threads": "1"}


def build_demo(
    folder: str | Path, seed: int = 0, *, videos: int = 12, progress: Progress | None = None
) -> Path:
    """Draw synthetic videos of making pancakes, and write them as a task folder.

    The folder gets videos/, features/ (the `quick` backbone's, from the decoded pixels), steps.csv
    and task.toml. `load_task("demo")` opens a copy that ships with SupFL.

    Args:
        folder: Where to write. Files of the same names are replaced.
        seed: The same seed gives the same videos.
        videos: How many to draw.
        progress: Called with the videos that are done, their total, and the latest one's name.

    Returns:
        The folder.

    Raises:
        StorageError: The folder cannot be written to.
    """
    folder = Path(folder)
    rows = ["video,start,end,step"]
    for number in range(1, videos + 1):
        name, script = f"pancakes-{number:02d}", write_script(number, seed)
        video = folder / "videos" / f"{name}.mp4"
        _film(script, video)
        with TemporaryDirectory() as scratch:
            frames = Extraction(video, SPEC, Workspace(Path(scratch))).table()
        with atomic_path(folder / "features" / f"{name}.npy") as draft:
            np.save(draft, frames.astype(np.float16))
        rows += [f"{name},{step.start},{step.end},{step.name}" for step in script.steps]
        if progress is not None:
            progress(number, videos, name)
    write_atomically(folder / "steps.csv", "\n".join(rows) + "\n")
    write_atomically(
        folder / "task.toml",
        f"fps = {SPEC.fps:g}\nsegment_frames = {SPEC.segment_frames}\n"
        f'stride_frames = {SPEC.stride_frames}\nbackbone = "{SPEC.backbone}"\n'
        f'credit = "{CREDIT}"\n',
    )
    return folder


def _film(script: Script, path: Path) -> None:
    with writing_mp4(path) as output:
        track = PictureTrack(output, (WIDTH, HEIGHT), _FPS, _H264)
        for time in np.arange(round(script.duration * _FPS)) / _FPS:
            track.show(draw(script, time), until=time + 1 / _FPS)
        track.close()
