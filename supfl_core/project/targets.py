"""The functions that the app runs as jobs, but for those in `training`.

Each takes a `JobContext` and JSON arguments.
"""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from supfl_core import datasets
from supfl_core.base.signals import Stretch
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.compare.dpp_sweep import omega_sweep, sweep_stamp, sweep_videos
from supfl_core.compare.experiment import Experiment
from supfl_core.compare.results import Results
from supfl_core.dpp.synthetic import synthetic_study
from supfl_core.export import Item, about, export_archive
from supfl_core.marking import MarkStore, with_marks
from supfl_core.project.jobs import JobContext
from supfl_core.project.opening import TaskRequest, file_stamp, load_source, open_project
from supfl_core.system.outputs import unrecorded
from supfl_core.teaching.training import separable_task
from supfl_core.video import playable


def extract(context: JobContext, source: TaskRequest) -> dict[str, Any]:
    context.update(0, 0, "Reading the task")
    store = MarkStore(load_source(source, context.workspace), context.workspace)
    task = with_marks(store.task, context.workspace)  # They may raise the rate of motion.
    prepared = datasets.prepare(task, workers=None, progress=context.progress, first=store.sheets)
    kept = {video.name for video in prepared.videos}
    skipped = {video.name: file_stamp(video) for video in task.videos if video.name not in kept}
    return {"skipped": skipped, "notes": prepared.notes[len(task.notes) :]}


def make_proxy(context: JobContext, path: str, stretch: list[float] | None = None) -> None:
    footage = Stretch(Path(path), *stretch) if stretch else path
    playable(footage, context.workspace, context.progress, copy=True)


def fetch(context: JobContext, name: str) -> str:
    return str(datasets.fetch(name, workspace=context.workspace, progress=context.progress))


def compare(
    context: JobContext,
    source: TaskRequest,
    others: list[TaskRequest],
    typed: list[str],
    study: str,
    methods: list[str],
    design: dict[str, Any],
) -> None:
    """Publish where the run is stored before it starts, so that the page can follow its cells.

    `others` are further tasks. `typed` names them as the user did, and is kept for the form.
    """
    context.update(0, 0, "Reading the task")
    tasks = [open_project(one, context.workspace)[1] for one in (source, *others)]
    experiment = Experiment(tasks, **design, workspace=context.workspace, progress=context.progress)
    planned = experiment.plan(study, methods)
    context.update(0, 0, "Planned", run=str(planned.path))
    experiment.run(planned)
    if study == "ceiling":
        # The contrast: a task on which Algorithm 1 does gain. After the first time it is stored.
        common: dict[str, Any] = {"workspace": context.workspace, "progress": context.progress}
        synthetic = Experiment(separable_task(), fractions=(55, 15, 30), **common).ceiling()
        context.update(1, 1, "Done", synthetic=str(synthetic.path))


def finish_comparison(
    context: JobContext, source: TaskRequest, others: list[TaskRequest], run: str
) -> None:
    """Make the fits that a stored run lacks, on its tasks under the names that it has for them."""
    context.update(0, 0, "Reading the task", run=run)
    planned = Results.load(run)
    sources = zip((source, *others), planned.record.credits, strict=True)
    tasks = [replace(open_project(one, context.workspace)[1], name=name) for one, name in sources]
    design = planned.record.design.arguments()
    Experiment(tasks, **design, workspace=context.workspace, progress=context.progress).run(planned)


def dpp_sweep(context: JobContext, source: TaskRequest) -> list[dict[str, Any]]:
    """Also publish how many videos the curve rests on, and a `sweep_stamp` of them."""
    _, task = open_project(source, context.workspace)
    learned, scored = sweep_videos(task)
    context.update(0, 0, "Planned", learned=len(learned), scored=len(scored), of=sweep_stamp(task))
    return [asdict(point) for point in omega_sweep(task, progress=context.progress)]


def dpp_study(context: JobContext, seeds: int) -> list[dict[str, Any]]:
    return [asdict(trial) for trial in synthetic_study(seeds, context.progress)]


def summaries_for_export(summaries: Iterable[Summary]) -> list[dict[str, Any]]:
    """As JSON."""
    return [
        {"video": own.video, "method": own.method, "familiar": own.familiar}
        | {"steps": [vars(step) for step in own.steps]}
        for own in summaries
    ]


def export(
    context: JobContext,
    source: TaskRequest,
    summaries: list[dict[str, Any]],
    format: str,
    step: str | None = None,
) -> str:
    """Make a large export, such as a video, of the steps that a page shows. Returns its path."""
    task, items = open_project(source, context.workspace)[1], []
    for own in summaries:
        video, steps = task.video(own["video"]), tuple(FoundStep(**each) for each in own["steps"])
        items.append(Item(video, Summary(**{**own, "steps": steps, "edges": video.edges})))
    options: dict[str, Any] = {"step": step, "progress": context.progress, **about(task)}
    with unrecorded():
        return str(export_archive(items, context.folder, format, **options))
