"""How far a report can be trusted: the tables of docs/procedure.md.

    SUPFL_DATA=folder python -m benchmarks.procedure [findings robot cycles discovery scale]

Each model learns from five marked videos, and is kept in the workspace: delete `runs/procedure`
there after a change to the method. `--on training` judges on training videos without marks in
place of the test videos. Use that to try out a rule or a threshold.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import supfl_core as sf
from benchmarks import procedure_faults as faults
from benchmarks.results import with_sections
from benchmarks.steps import load, marked
from supfl_core.procedure.findings import CONFIDENT
from supfl_core.system.storage import write_atomically

PAGE = Path(__file__).parents[1] / "docs" / "procedure.md"
SALADS = [f"salads-video-{i}" for i in (1, 2, 3)]
GROUPS = {
    "Salad video": SALADS,
    "Salad sensors": ["salads-sensors"],
    "GTEA": ["gtea-1", "gtea-2"],
    "Robot joints": ["robot"],
}
Videos = list[sf.Video]


def main() -> None:
    parts = {f.__name__: f for f in (findings, robot, cycles, discovery, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--on", choices=["test", "training"], default="test")
    parser.add_argument("--write", action="store_true", help="update the page's tables")
    arguments = parser.parse_args()
    for part in arguments.parts:
        sections = parts[part](arguments.on)
        print(*sections.values(), sep="\n", flush=True)
        if arguments.write and arguments.on == "test":
            write_atomically(PAGE, with_sections(PAGE.read_text(encoding="utf-8"), sections))


@cache
def angles() -> dict[str, np.ndarray]:
    files = sorted((Path(os.environ["SUPFL_DATA"]) / "robot-lerobot" / "data").rglob("*.parquet"))
    return {file.stem: np.stack(pd.read_parquet(file)["observation.state"]) for file in files}


@cache
def videos_of(task: str) -> dict[str, Videos]:
    """The five to mark, as many more training videos as are judged in a test, and the test's."""
    if task == "robot":
        table = pd.read_csv(Path(os.environ["SUPFL_DATA"]) / "robot-bottle" / "steps.csv")
        steps = {
            Path(name).stem: tuple(
                sf.Step(row.step, row.start, row.end) for row in own.itertuples()
            )
            for name, own in table.groupby("video")
        }
        videos = sf.Task.from_arrays(angles(), fps=30).videos
        videos = [replace(video, steps=steps[video.name]) for video in videos]
        pool, test = videos[::2], videos[1::2]
    else:
        train, validation, test = load(task).split()
        pool = train + validation
    pool = [pool[i] for i in np.random.default_rng(0).permutation(len(pool))]
    # The robot has too few, so some of its marked episodes are judged again.
    return {"marked": pool[:5], "training": pool[-len(test) :], "test": test, "all": pool + test}


def fitted(name: str, train: Sequence[sf.Video]) -> sf.Method[Any]:
    path = sf.Workspace.default().runs / "procedure" / f"{name}.supfl"
    if not path.exists():
        sf.make_method("supfl-time").fit(train).save(path)
    return sf.load_method(path)


def model(task: str) -> sf.Method[Any]:
    return fitted(task, [marked(video) for video in videos_of(task)["marked"]])


def with_one_changed(
    method: sf.Method[Any], videos: Videos
) -> Callable[[sf.Video], tuple[sf.Report, Videos]]:
    """Gives the report on the videos, with one replaced by a changed copy of the same name."""
    summaries = [method.summarize(replace(video, steps=None)) for video in videos]

    def report(changed: sf.Video) -> tuple[sf.Report, Videos]:
        i = [video.name for video in videos].index(changed.name)
        own = [*videos[:i], changed, *videos[i + 1 :]]
        summary = method.summarize(replace(changed, steps=None))
        return sf.report(method, own, [*summaries[:i], summary, *summaries[i + 1 :]]), own

    return report


def findings(on: str) -> dict[str, str]:
    said, planted, untouched = [], [], []
    for group, task in ((group, task) for group, tasks in GROUPS.items() for task in tasks):
        videos, rng = videos_of(task)[on], np.random.default_rng(0)
        report_with = with_one_changed(model(task), videos)
        report, _ = report_with(videos[0])
        rows = faults.judged(report.findings, videos)
        said.append(rows.assign(group=group))
        untouched.append(_untouched(report, videos, rows) | {"group": group})
        for video in videos:
            for kind, step, changed in faults.planted(video, rng):
                report, own = report_with(changed)
                rows = report.findings[report.findings.video == video.name]
                said.append(faults.judged(rows, own, kind).assign(group=group))
                if faults.is_true(kind, step, changed, own, kind):
                    planted.append({"group": group, "kind": kind} | _caught(rows, kind, step))
    tables = pd.concat(said), pd.DataFrame(planted), pd.DataFrame(untouched)
    return dict(zip(("untouched", "kinds", "confidence"), _tables(*tables), strict=True))


def _untouched(report: sf.Report, videos: Videos, rows: pd.DataFrame) -> dict[str, Any]:
    true = pd.DataFrame([faults.true_seconds(video) for video in videos]).median()
    errors = (report.steps.set_index("name").median_seconds.reindex(true.index) / true - 1).abs()
    wrong = rows[~rows.right]
    return {
        "runs": len(videos),
        "cut": len(report.runs) - len(videos),
        "skips": wrong[wrong.kind == "skipped"].video.nunique(),
        "accused": wrong[wrong.confidence >= CONFIDENT].video.nunique(),
        "errors": errors.fillna(1).tolist(),
    }


def _caught(rows: pd.DataFrame, kind: str, step: str | None) -> dict[str, bool]:
    rows = rows[rows.step == step] if step else rows
    kinds = ["skipped", "not_found"] if kind == "skipped" else [kind]
    return {
        "sure": (rows[rows.kind == kind].confidence >= CONFIDENT).any(),
        "at_all": rows.kind.isin(kinds).any(),
    }


def _tables(said: pd.DataFrame, planted: pd.DataFrame, untouched: pd.DataFrame) -> Iterator[str]:
    yield table(
        [
            "Task",
            "Runs",
            "With a false “skipped”",
            "With any false confident finding",
            "Cut into cycles",
            "Error of a step's median time",
        ],
        [
            [
                group,
                *own[["runs", "skips", "accused", "cut"]].sum(),
                f"{np.median(own.errors.sum()):.0%}",
            ]
            for group, own in untouched.groupby("group", sort=False)
        ],
    )
    lines = []
    for kind in faults.KINDS:
        for group in GROUPS:
            own = said[(said.kind == kind) & (said.group == group)]
            plant = "skipped" if kind == "not_found" else kind
            cases = planted[(planted.kind == plant) & (planted.group == group)]
            if kind == "not_found":
                lines.append([kind, group, "", "", share(own.right), share(cases.at_all)])
                continue
            sure = own[own.confidence >= CONFIDENT]
            hinted = ["", ""] if kind == "skipped" else [share(own.right), share(cases.at_all)]
            lines.append([kind, group, share(sure.right), share(cases.sure), *hinted])
    yield table(
        ["Kind", "Task", "Precision", "Recall", "Precision with hints", "Recall with hints"], lines
    )
    bands = said.groupby(pd.cut(said.confidence, [0, 0.25, 0.5, 0.75, 1], right=False)).right
    rows = [[f"{band.left:.0%} to {band.right:.0%}", share(own)] for band, own in bands]
    yield table(["Confidence", "Right"], rows)


def robot(on: str) -> dict[str, str]:
    videos = videos_of("robot")[on]
    report_with = with_one_changed(model("robot"), videos)

    def sure(changed: sf.Video) -> pd.DataFrame:
        found = report_with(changed)[0].findings
        return found[found.confidence >= CONFIDENT]

    rows = []
    for fault, (change, fitting) in faults.ROBOT.items():
        kinds = []
        for video in videos:
            changed = sf.Task.from_arrays({video.name: change(angles()[video.name])}, fps=30)
            found = sure(changed.videos[0])
            kinds.append(set(found[found.video == video.name].kind) & fitting)
        seen = ", ".join(sorted(set().union(*kinds)))
        rows.append([fault, f"{sum(map(bool, kinds))} of {len(videos)}", seen])
    sound = sure(videos[0])
    rows.append(["None", f"{sound.video.nunique()} of {len(videos)}", ", ".join(set(sound.kind))])
    return {"robot": table(["Fault", "Episodes with a confident finding", "Of kind"], rows)}


def cycles(on: str) -> dict[str, str]:
    """Three marked videos and nine to judge, as one recording and apart."""
    rows = []
    for task in SALADS:
        taught, judged = videos_of(task)["marked"][:3], videos_of(task)[on][:9]
        joined = faults.joined([*taught, *judged])
        cuts = np.cumsum([0, *(video.n_segments for video in (*taught, *judged))])
        method = fitted(f"{task} joined", [marked(joined, joined.edges[cuts[3]])])
        apart = fitted(f"{task} apart", [marked(video) for video in taught])
        unseen = replace(joined, steps=None)
        summary = method.summarize(unseen)
        report = sf.report(method, [unseen], [summary])
        scores = [faults.f1_from(joined.edges[cuts[3]], joined, summary)]
        scores.append(sf.score_steps(judged, list(map(apart.summarize, judged))).f1_50)
        gaps = np.abs(report.cycles.start.to_numpy()[:, None] - joined.edges[cuts[1:-1]]).min(
            axis=0
        )
        rows.append(
            [
                task,
                len(report.cycles),
                f"{np.median(gaps):.0f} s",
                *(f"{100 * x:.1f}" for x in scores),
            ]
        )
    header = ["Task", "Cycles", "Median error of a cut", "F1@50", "F1@50, apart"]
    return {"cycles": table(header, rows)}


def discovery(on: str) -> dict[str, str]:
    """Steps are found in the test videos too, without their labels, as a user would have it."""
    rows = []
    for task in (*SALADS, "salads-sensors", "gtea-1", "gtea-2", "robot"):
        own = videos_of(task)
        videos = own["all"] if on == "test" else [v for v in own["all"] if v not in own["test"]]
        unlabelled = [replace(video, steps=None) for video in videos]
        count = len({step.name for video in videos for step in video.steps or ()})
        method = sf.discover_steps(unlabelled, count)
        scores = sf.score_steps(own[on], [method.summarize(video) for video in own[on]])
        figures = [f"{100 * score:.1f}" for score in (scores.accuracy, scores.f1_50)]
        rows.append([task, count, sf.suggest_steps(unlabelled), *figures])
    return {"discovery": table(["Task", "Steps", "Suggested", "Accuracy", "F1@50"], rows)}


def scale(on: str) -> dict[str, str]:
    """The processor time of a whole report, summaries included."""
    method, originals, seconds = model(SALADS[0]), load(SALADS[0]).videos, []
    for count in (5, 50, 500):  # The first compiles the kernels.
        videos = [replace(originals[i % 50], name=f"run {i}") for i in range(count)]
        began = time.process_time()
        sf.report(method, videos).as_dict()
        seconds.append(time.process_time() - began)
    return {"scale": f"500 videos take {seconds[2] / seconds[1]:.1f} times as long as 50.\n"}


def share(right: pd.Series) -> str:
    return f"{right.mean():.0%} of {len(right)}" if len(right) else "none"


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)


if __name__ == "__main__":
    main()
