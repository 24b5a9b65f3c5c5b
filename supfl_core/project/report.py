"""`report`: a procedure's steps, times, order and findings, from any method and any videos."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from supfl_core.base.errors import InputError
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video, as_videos
from supfl_core.export.report import Document, report_writer
from supfl_core.methods.protocol import Method, capabilities
from supfl_core.procedure.runs import runs_of
from supfl_core.procedure.tables import Procedure
from supfl_core.system.outputs import files_of, write_output
from supfl_core.system.workspace import Workspace


class Report(Procedure):
    """A procedure's tables, which can be written to a file. `report` makes one.

    All times are seconds in the video. A table's `run` is the name of one of `runs`, and its
    `video` that of the run's video. An unfamiliar run is only in `cycles` and `findings`.

    Args:
        runs: The runs, with their steps named alike.
        found: The model's record on held-out videos, as in `Capabilities.found`.

    Attributes:
        runs: Each `Run` by its name, in the order of the videos.
        order: The steps' names in their usual order.
        notes: What the work instruction says of each step, by its name. Empty until you fill it.
    """

    def export(
        self,
        path: str | Path,
        *,
        instruction: bool = False,
        title: str = "",
        credit: str = "",
        steps: Sequence[str] = (),
        workspace: Workspace | None = None,
        force: bool = False,
    ) -> Path:
        """Write the report, or a work instruction, as one file that holds its own pictures.

        Args:
            path: Its suffix gives the format: `.html` for the report, `.csv` for the times and the
                findings, and `.md` for the work instruction.
            instruction: Write the work instruction, also as `.html`. It has each step's name,
                clearest picture, usual time and note.
            title: The task's name. `supfl_core.export.about(task)` gives this and the next two.
            credit: Where the recordings come from.
            steps: The step names in the order that gives them their colours.
            workspace: Where pictures are cached. By default `Workspace.default()`.
            force: Replace any file. Without it, only an unchanged output of SupFL's is replaced.

        Returns:
            The path of the file.

        Raises:
            InputError: The suffix is unknown, or there is a file that may not be replaced.
            StorageError: The file cannot be written.
        """
        path = Path(path).expanduser()
        content = report_writer(path, instruction)(Document(self, title, credit, steps, workspace))
        read_from = files_of(run.video for run in self.runs.values())
        return write_output(path, content, force=force, read_from=read_from)


def report(
    method: Method[Any], videos: Sequence[Video], summaries: Sequence[Summary] | None = None
) -> Report:
    """Find a procedure's steps in many recordings, their times, and which runs went differently.

    A video that repeats the procedure is cut into its cycles, and each is a run. Steps without
    names are grouped into steps by their looks. The videos' true steps are not looked at.

    Args:
        method: Any method that is ready to summarize. Only one that was tried on held-out videos,
            as `supfl-time` is, can tell a skipped step from one that it missed.
        videos: Recordings of one procedure.
        summaries: One for each video, in the same order. By default the method's own, with no k.
            Pass what `corrected` gives to count the user's work. Only in a `finished` summary is a
            missing step certain to have been skipped.

    Returns:
        The report. Its `steps`, `findings`, `cycles` and other tables are DataFrames.

    Raises:
        InputError: There is no video, two have one name, or the summaries are not theirs.
        ModelError: The method is untrained, or was trained on other features.

    Examples:
        >>> import numpy as np
        >>> import supfl_core as sf
        >>> sizes = {"a": (5, 5, 5), "b": (5, 6, 5), "c": (6, 5, 5), "d": (5, 5, 6), "e": (5, 0, 5)}
        >>> frames = {name: np.repeat(np.eye(3), own, axis=0) for name, own in sizes.items()}
        >>> videos, method = sf.Task.from_arrays(frames, fps=1).videos, sf.make_method("chapters")
        >>> found = sf.report(method, videos, [method.summarize(v, lam=1) for v in videos])
        >>> found.steps["median_seconds"].tolist()
        [5.0, 5.0, 5.0]
        >>> found.findings.query("kind == 'not_found'")[["video", "step"]].to_numpy().tolist()
        [['e', 'Step 2']]
    """
    found, videos = capabilities(method).found, as_videos(videos)
    if not videos:
        raise InputError("A report needs at least one video.")
    name, count = Counter(video.name for video in videos).most_common(1)[0]
    if count > 1:
        raise InputError(f"Several videos are named {name!r}. Give each a name of its own.")
    if summaries is None:
        summaries = [method.summarize(video) for video in videos]
    if [video.name for video in videos] != [getattr(each, "video", None) for each in summaries]:
        raise InputError("Give one summary for each video, in the same order.")
    return Report(runs_of(method, videos, summaries), found)
