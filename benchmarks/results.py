"""The paper's methods and their baselines on the real tasks: the tables of results.md.

    SUPFL_DATA=folder python -m benchmarks.results --write

It takes about 70 minutes of one core. Finished fits are stored, so it can be stopped, or given
`--minutes`, and run again. It exits with 3 while fits remain.
"""

import argparse
import math
import os
import re
import time
from dataclasses import replace
from pathlib import Path

import supfl_core as sf
from benchmarks import results_tables
from supfl_core.compare.results import failure_lines
from supfl_core.system.storage import write_atomically

PAGE = Path(__file__).with_suffix(".md")
TASKS = ("salads-video-1", "salads-video-2", "salads-video-3", "salads-sensors", "robot-bottle")
METHODS = [name for name, entry in sf.METHODS.items() if entry.learns_from == "marks"]
VIDEO_TASKS = tuple(name for name in TASKS if name != "salads-sensors")
STUDY_TASKS = {
    "benchmark": TASKS,
    "ablation": VIDEO_TASKS,
    "curves": VIDEO_TASKS,
    "sweep": ("salads-video-1", "robot-bottle"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="update the page's tables")
    parser.add_argument("--minutes", type=float, default=math.inf, help="begin no fit after this")
    parser.add_argument("--studies", nargs="+", choices=STUDY_TASKS, default=list(STUDY_TASKS))
    parser.add_argument(
        "--methods", nargs="+", default=METHODS, help="fit only these in the benchmark"
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tuning", type=int, default=2)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--scheduler")
    parser.add_argument("--code", help="keep the fits that were stored under this fingerprint")
    arguments = parser.parse_args()

    deadline = time.monotonic() + 60 * arguments.minutes
    folder = Path(os.environ["SUPFL_DATA"])
    tasks = {name: sf.load_task(folder / name, precision="float32") for name in TASKS}
    sections, unfinished = {}, []
    for study in arguments.studies:
        experiment = sf.Experiment(
            [replace(tasks[name], name=name) for name in STUDY_TASKS[study]],
            seeds=arguments.seeds,
            tuning=arguments.tuning,
            workers=arguments.workers,
            scheduler=arguments.scheduler,
            code=arguments.code,
            stop=lambda: time.monotonic() > deadline,
        )
        methods = arguments.methods if study == "benchmark" else None
        results = experiment.run(experiment.plan(study, methods))
        unfinished += failure_lines(results)
        if results.pending:
            unfinished.append(f"{study}: {results.pending} fits to go")
        elif not results.failures:
            sections |= results_tables.sections(results)
    print(*sections.values(), *unfinished, sep="\n")
    if arguments.write:
        write_atomically(PAGE, with_sections(PAGE.read_text(encoding="utf-8"), sections))
    raise SystemExit(3 if unfinished else 0)


def with_sections(page: str, sections: dict[str, str]) -> str:
    """Replace what stands between `<!-- NAME -->` and `<!-- end -->`."""

    def filled(found: re.Match[str]) -> str:
        name = found[1]
        return f"<!-- {name} -->\n{sections[name]}<!-- end -->" if name in sections else found[0]

    return re.sub(r"<!-- (\w+) -->\n.*?<!-- end -->", filled, page, flags=re.DOTALL)


if __name__ == "__main__":
    main()
