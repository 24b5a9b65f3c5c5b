"""How far a report can be trusted, with models from five loosely marked recordings.

    python -m benchmarks.procedure MODELS [TASK ...] [--on train] [--draws 3]

MODELS is a folder for the models of `five_marked`, which are trained if they are not there.
`--on train` judges train-split recordings that were not marked. Choose every rule that way.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import supfl_core as sf
from benchmarks import five_marked
from supfl_core.base.video import FeatureSource
from supfl_core.procedure.groups import Groups
from supfl_core.procedure.runs import totals
from supfl_core.project.report import labelled_summaries

MOST_RUNS, RANDOM_GROUPS = 12, 10
TRULY_SLOW = 1.5  # Times the median of the true steps.
Rows = Iterator[tuple[str, bool]]
"""Each case of a measure, and whether it counts."""


def opened(models: Path, one: five_marked.Draw, names: Sequence[str]) -> tuple[Any, list[sf.Video]]:
    """The model, and these recordings with their true steps, which no report looks at."""
    path = models / f"{one.task}-loose-{one.number}.supfl"
    if not path.exists():
        five_marked.train(one, *five_marked.annotations(one, "loose"))[0].save(path)
    method = sf.load_method(path)
    task = sf.load_task(five_marked.data(one.task), spec=method.spec)
    return method, [method.check(task.video(name)) for name in names]


def by_labels(videos: Sequence[sf.Video]) -> sf.Report:
    method = sf.make_method("chapters")
    return sf.report(method, videos, list(labelled_summaries(method, videos).values()))


def order(report: sf.Report, videos: Sequence[sf.Video]) -> Rows:
    starts = pd.DataFrame([{s.name: s.start for s in reversed(v.steps)} for v in videos])
    for first, second in combinations([name for name in report.order if name in starts], 2):
        against = (starts[second] < starts[first]).mean() >= 0.8
        yield "Pairs against the order of four fifths", against


def groups(report: sf.Report, true: sf.Report, rng: np.random.Generator) -> Rows:
    """Whole people are dealt into two groups at random. Knots also has real groups."""
    for _ in range(RANDOM_GROUPS):
        people = sorted({run.video.attributes["person"] for run in true.runs.values()})
        sides = dict(zip(rng.permutation(people), "ab" * len(people), strict=False))
        for run in (*report.runs.values(), *true.runs.values()):
            run.video.attributes["dealt"] = sides[run.video.attributes["person"]]
        found, real = (Groups(each, "dealt").table(("a", "b")) for each in (report, true))
        if found["low"].notna().all():
            yield "Random groups called different", ((found.low > 0) | (found.high < 0)).any()
            yield from holding("Random groups", found, real)
    if "skill" in next(iter(true.runs.values())).video.attributes:
        found, real = (Groups(r, "skill").table(("novice", "expert")) for r in (report, true))
        dearest = {table.step[table.difference.idxmax()] for table in (found, real)}
        yield "The novices' dearest step as by the labels", len(dearest) == 1
        yield from holding("Novices and experts", found, real)


def holding(title: str, found: pd.DataFrame, real: pd.DataFrame) -> Rows:
    for row in found.merge(real, on="step", suffixes=("", "_true")).itertuples():
        yield f"{title}: intervals that hold the truth", row.low <= row.difference_true <= row.high


def planted(video: sf.Video, rng: np.random.Generator) -> Iterator[tuple[str, Any, sf.Video]]:
    """Copies with one step at a third of its pace, and with the signals frozen for 10 s."""
    step, every = (
        rng.choice(sorted(set(video.labels) - {video.background})),
        np.arange(len(video.times)),
    )
    paces = np.where(video.labels == step, 3, 1)
    rows = np.interp(np.arange(paces.sum()), paces.cumsum() - (paces + 1) / 2, every)
    yield "slow", step, of_rows(video, rows)
    inside = np.flatnonzero(video.occurrences >= 0)
    at, count = (
        rng.choice(inside[len(inside) // 10 : -len(inside) // 10]),
        10 / np.diff(video.edges)[1],
    )
    yield "stall", None, of_rows(video, np.insert(every, [at] * round(count), at).astype(float))


def of_rows(video: sf.Video, rows: np.ndarray) -> sf.Video:
    """The video made of these segments. One between two segments is interpolated."""

    def taken(values: np.ndarray) -> np.ndarray:
        below, above, part = rows.astype(int), np.ceil(rows).astype(int), rows[:, None] % 1
        return ((1 - part) * values[below] + part * values[above]).astype(np.float32)

    times = video.times[0] + np.diff(video.times[:2, 0]) * np.arange(len(rows))[:, None]
    signals = {name: taken(values) for name, values in video.signals.items()}
    # A sensor's movement within a segment goes with the pace.
    pace = np.gradient(rows)[:, None].astype(np.float32)
    unrest = {name: pace * taken(values) for name, values in video.source.unrest().items()}
    source = FeatureSource(taken(video.features), signals=signals, unrest=unrest)
    copy = replace(video, times=times, source=source)
    origins = video.centres[rows.round().astype(int)]
    steps = (
        sf.Step(step.name, *copy.edges[origins.searchsorted([step.start, step.end])])
        for step in video.steps
    )
    return replace(copy, steps=tuple(steps))


def seconds(video: sf.Video) -> dict[str, float]:
    """The true time of each step, and under "" that of the whole."""
    return totals(video.steps) | {"": video.steps[-1].end - video.steps[0].start}


def findings(method: Any, videos: Sequence[sf.Video], usual: pd.Series, seed: int) -> Rows:
    """Each run is judged alone, against the model's reference. Only a planted stall is true."""
    rng = np.random.default_rng(seed)
    for video in videos:
        for fault, step, copy in (("", None, video), *planted(video, rng)):
            said, true, wrong = sf.report(method, [copy]).findings, seconds(copy), False
            for each in said.itertuples():
                right = {
                    "slow": true.get(each.step or "", 0) >= TRULY_SLOW * usual[each.step or ""],
                    "not_found": each.step not in true,
                }.get(each.kind, each.kind == fault)
                wrong |= not right and each.kind != "not_found"
                yield f"Precision of {each.kind}", right
            if fault:
                hits = said[said.kind == fault]
                yield f"Recall of {fault}", step in set(hits.step) if step else len(hits) > 0
            else:
                yield "Untouched runs with a false finding", wrong


def measure(models: Path, task: str, number: int, on: str) -> Rows:
    one = five_marked.draw(task, number)
    judged = one.scored if on == "test" else one.unmarked
    # Order and groups take many people. None of these was marked.
    method, videos = opened(models, one, sorted({*judged, *one.unmarked}))
    videos = [
        replace(v, attributes={**v.attributes, "person": five_marked.person(task, v.name)})
        for v in videos
    ]
    report = sf.report(method, videos)
    yield from order(report, videos)
    yield from groups(report, by_labels(videos), np.random.default_rng(number))
    usual = pd.DataFrame(map(seconds, videos)).median()
    chosen = [video for video in videos if video.name in judged][:MOST_RUNS]
    yield from findings(method, chosen, usual, number)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument(
        "tasks", nargs="*", default=five_marked.VIDEO_TASKS + five_marked.ARRAY_TASKS
    )
    parser.add_argument("--on", choices=("test", "train"), default="test")
    parser.add_argument("--draws", type=int, default=3)
    options = parser.parse_args()
    cases = pd.DataFrame(
        [
            (title, task, bool(counts))
            for task in options.tasks
            for number in range(options.draws)
            for title, counts in measure(options.models, task, number, options.on)
        ],
        columns=["measure", "task", "counts"],
    )
    both = pd.concat([cases, cases.assign(task="All")]).groupby(["measure", "task"], sort=False)
    shares = both["counts"].agg(lambda own: f"{own.sum()} of {len(own)}")
    print(shares.unstack(fill_value="").to_csv(sep="|"))


if __name__ == "__main__":
    main()
