"""The Compare page's job."""

from typing import Any

from supfl_core.experiments.compare.experiment import Experiment
from supfl_core.experiments.jobs.sources import Source, open_task
from supfl_core.experiments.jobs.worker import Report


def compare(
    report: Report,
    source: Source,
    others: list[Source],
    typed: list[str],
    study: str,
    methods: list[str],
    design: dict[str, Any],
) -> None:
    """Publish where the run is stored before it starts, so that the page can follow its cells.

    `others` are further tasks. `typed` names them as the user did, and is kept for the form.
    """
    report.update(0, 0, "Reading the task")
    tasks = [open_task(one, report.workspace) for one in (source, *others)]
    experiment = Experiment(tasks, **design, workspace=report.workspace, progress=report.progress)
    planned = experiment.plan(study, methods)
    report.update(0, 0, "Planned", run=str(planned.path))
    experiment.run(planned)
