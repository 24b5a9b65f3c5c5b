"""The jobs that the DPP page starts."""

from dataclasses import asdict
from typing import Any

from supfl_core.dpp.synthetic import synthetic_study
from supfl_core.experiments.dpp import omega_sweep
from supfl_core.experiments.jobs.sources import Source, open_task
from supfl_core.experiments.jobs.worker import Report


def sweep(report: Report, source: Source) -> list[dict[str, Any]]:
    task = open_task(source, report.workspace)
    return [asdict(point) for point in omega_sweep(task, progress=report.progress)]


def study(report: Report, seeds: int) -> list[dict[str, Any]]:
    return [asdict(trial) for trial in synthetic_study(seeds, report.progress)]
