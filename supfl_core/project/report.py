"""`report`: a procedure's steps, times, order and findings, from any method and any videos."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from supfl_core.base.errors import InputError
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.video import Video, as_videos
from supfl_core.export.report import Document, writer_for
from supfl_core.methods.protocol import Method, capabilities
from supfl_core.procedure.findings import LEAST_RUNS
from supfl_core.procedure.groups import Groups
from supfl_core.procedure.naming import named_alike
from supfl_core.procedure.runs import cycles, runs_of, sequence, shows_cycles
from supfl_core.procedure.tables import Procedure
from supfl_core.system.outputs import files_of, write_output
from supfl_core.system.workspace import Workspace


class Report(Procedure):
    """A procedure's tables, which can be compared by groups and exported. `report` makes one.

    All times are seconds in the video. A table's `run` is the name of one of `runs`, and its
    `video` that of the run's video. An unfamiliar run is only in `cycles` and `findings`.

    Args:
        runs: The runs, with their steps named alike.
        reference: The runs that findings take for normal. Without three, those are `runs`.
        order: Names of steps in an order that holds whatever the runs do.
        proposed: The names that nobody has confirmed.

    Attributes:
        runs: Each `Run` by its name, in the order of the videos.
        order: The steps' names in their usual order.
        reference: As given, or empty if there were too few.
        proposed: Those of `order` that nobody has confirmed.
        notes: What the work instruction says of each step, by its name. Empty until you fill it.
    """

    def compare(self, by: str) -> pd.DataFrame:
        """Compare groups of runs step by step, or follow the steps' times along a number.

        Args:
            by: A column of recordings.csv, such as "skill". Runs with no value are left out.

        Returns:
            A row for each `step`, `group`, and quicker group that it is held `against`: the
            `difference` of their mean seconds in a run, from `low` to `high`. For a pair of
            groups, all steps' intervals hold at once 9 times in 10. Each person counts once, if
            there is a column `person`, and a group of one has NaN for an interval. For a column of
            numbers, `group` is its name, `against` is "per unit", and `difference` is the slope.

        Raises:
            InputError: There is no such column, or it has one value, or too many.
        """
        groups = Groups(self, by)
        return pd.concat(map(groups.table, groups.pairs), ignore_index=True)

    def as_dict(self, by: str | None = None) -> dict[str, Any]:
        """Give the steps, and each video's findings and cycles, as `supfl report --json` does.

        Args:
            by: Add the rows of `compare` by this column, as "comparison".

        Returns:
            Values that JSON can hold.
        """
        videos: dict[str, dict[str, Any]] = {}
        for run in self.runs.values():
            empty = {"name": run.video.name, "findings": [], "cycles": []}
            videos.setdefault(run.video.name, empty)["cycles"].append([run.start, run.end])
        for finding in self.findings.to_dict("records"):
            videos[finding.pop("video")]["findings"].append(finding)
        content = {"steps": self.steps.to_dict("records"), "videos": list(videos.values())}
        if by is not None:
            content["comparison"] = self.compare(by).replace(np.nan, None).to_dict("records")
        return content

    def export(
        self,
        path: str | Path,
        *,
        instruction: bool = False,
        by: str | None = None,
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
            by: A column of recordings.csv, by which the `.html` report compares groups.
            title: The task's name. `supfl_core.export.about(task)` gives this and the next two.
            credit: Where the recordings come from.
            steps: The step names in the order that gives them their colours.
            workspace: Where pictures are cached. By default `Workspace.default()`.
            force: Replace any file. Without it, only an unchanged output of SupFL's is replaced.

        Returns:
            The path of the file.

        Raises:
            InputError: The suffix or the column is unknown, or a file may not be replaced.
            StorageError: The file cannot be written.
        """
        path = Path(path).expanduser()
        document = Document(self, title, credit, steps, workspace, by)
        content = writer_for(path, instruction)(document)
        read_from = files_of(run.video for run in self.runs.values())
        return write_output(path, content, force=force, read_from=read_from)


def report(
    method: Method[Any],
    videos: Sequence[Video],
    summaries: Sequence[Summary] | None = None,
    *,
    reference: Report | None = None,
    order: Sequence[str] = (),
) -> Report:
    """Find a procedure's steps in many recordings, their times, and which runs went differently.

    A video is one run, unless the task or a person's marks say that recordings repeat the
    procedure: then each cycle is. Steps without names are grouped into steps by their looks. The
    videos' true steps are not looked at.

    Args:
        method: Any method that is ready to summarize.
        videos: Recordings of one procedure.
        summaries: One for each video, in the same order. By default the method's own, with no k.
            Pass what `corrected` gives to count the user's work. Only in a `finished` summary is a
            missing step certain to have been skipped.
        reference: A report on normal runs, to judge these against. By default those that the model
            learned from, and for a model that has none, these runs themselves.
        order: The steps' names in an order that goes before the runs' own, such as `task.order`.

    Returns:
        The report. Its `steps`, `findings`, `cycles` and other tables are DataFrames.

    Raises:
        InputError: There is no video, two have one name, the summaries are not theirs, or the
            reference has fewer than three runs, or none of these steps.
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
    capabilities(method)  # Refuses what is no method.
    videos = as_videos(videos)
    if not videos:
        raise InputError("A report needs at least one video.")
    name, count = Counter(video.name for video in videos).most_common(1)[0]
    if count > 1:
        raise InputError(f"Several videos are named {name!r}. Give each a name of its own.")
    if summaries is None:
        summaries = [method.summarize(video) for video in videos]
    if [video.name for video in videos] != [getattr(each, "video", None) for each in summaries]:
        raise InputError("Give one summary for each video, in the same order.")
    summaries = named_alike(method, videos, summaries)
    names = {step.name for own in summaries for step in own.steps}
    known = set(method.step_names)
    normal = [run for run in method.reference if run.steps and known >= set(sequence(run.steps))]

    n_steps = len(names | known)
    given = [sequence(video.marks) for video in videos] + [sequence(run.steps) for run in normal]
    given += [sequence(step for step in own.steps if step.source == "person") for own in summaries]
    # One answer holds for all recordings, or half and whole runs would be pooled.
    is_said = any(video.many_runs for video in videos) or any(run.many_runs for run in normal)
    repeats = is_said or any(shows_cycles(own, n_steps) for own in given)
    cycles_of = n_steps if repeats else 0

    normal = [replace(run, steps=part) for run in normal for part in cycles(run.steps, cycles_of)]
    if reference is not None:
        normal = reference.as_reference
        if len(normal) < LEAST_RUNS or names.isdisjoint(reference.order):
            raise InputError(
                f"A reference takes {LEAST_RUNS} or more runs with these steps. {reference.basis}"
            )
    pairs = zip(map(method.check, videos), summaries, strict=True)
    runs = [run for video, summary in pairs for run in runs_of(video, summary, cycles_of)]
    return Report(runs, normal, order, getattr(method, "proposed", ()))


def labelled_summaries(method: Method[Any], videos: Sequence[Video]) -> dict[str, Summary]:
    """By a video's name, its labels as a summary, where the app and the command go by those.

    They do if the method names no steps, or learned these steps from this video. On any other
    video, a model that the user chose speaks for itself.
    """
    summaries = {}
    for video in (method.check(video) for video in videos if video.steps and not video.marks):
        labels = video.steps or ()
        knows = {step.name for step in labels} <= set(method.step_names)
        if method.finds_steps and not (knows and method.learned_from(video)):
            continue
        middles = video.segment_at([(step.start + step.end) / 2 for step in labels]).tolist()
        steps = tuple(
            FoundStep(step.name, step.start, step.end, 1.0, middle, "person")
            for step, middle in zip(labels, middles, strict=True)
        )
        whole = video.marked_until is None
        summaries[video.name] = Summary(video.name, "labels", steps, video.edges, finished=whole)
    return summaries
