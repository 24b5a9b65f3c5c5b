"""Results for people: tables in percent, their notes, and a sentence on what they show."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import TYPE_CHECKING

from supfl_core.base.text import counted
from supfl_core.compare.estimates import FEWEST_VIDEOS, Estimate, Row
from supfl_core.compare.studies import LADDER, REFERENCE, STUDIES
from supfl_core.export.tables import ResultTable
from supfl_core.methods.registry import METHODS
from supfl_core.scores.segmentation import ALL_SCORE_TITLES, STEP_SCORE_TITLES

if TYPE_CHECKING:
    from supfl_core.compare.results import Results

_MISSING = "–"
_OWN_COUNT = "Each method chooses the number of steps."
_GIVEN_K = "Each method is given k, the number of picks."
MEANINGS = {
    "f1_50": "F1@50, the field's score, counts a step as found if it has the right name and "
    f"overlaps the true one by half. Extra steps cost as much as missed ones. {_OWN_COUNT}",
    "f1": "F1, the paper's score, asks whether each segment shows the same step as its pick, and "
    f"whether each step has a pick. Names and order do not count. {_GIVEN_K}",
    "overlap_f1": "Overlap F1 counts a step as found if one unbroken stretch overlaps it by more "
    f"than half, under any name, so clusters that are scattered in time lose. {_GIVEN_K}",
    "mark_f1": "Mark F1 matches picks to marks one to one in time. It serves where there are no "
    f"true steps, and says nothing of boundaries. {_GIVEN_K}",
    "accuracy": f"Accuracy is the share of frames that are named right, or rightly idle."
    f" {_OWN_COUNT}",
    "edit": f"Edit scores the order of the steps' names, and not their times. {_OWN_COUNT}",
    "f1_10": f"F1@10 is F1@50 with an overlap of a tenth. {_OWN_COUNT}",
    "f1_25": f"F1@25 is F1@50 with an overlap of a quarter. {_OWN_COUNT}",
    "precision": f"Precision is the share of segments that show their pick's step. {_GIVEN_K}",
    "recall": f"Recall is the share of the steps that have a pick. {_GIVEN_K}",
}
"""What each score measures. They measure different things, and so rank the methods differently."""


def signed(fraction: float) -> str:
    return f"{100 * fraction:+z.1f}".replace("-", "−")


def mean_text(estimate: Estimate) -> str:
    spread = "" if estimate.spread is None else f" ± {100 * estimate.spread:.1f}"
    return f"{100 * estimate.mean:.1f}{spread}"


def difference_text(estimate: Estimate) -> str:
    if estimate.difference is None:
        return _MISSING
    if estimate.low is None or estimate.high is None:
        return signed(estimate.difference)
    return f"{signed(estimate.difference)} [{signed(estimate.low)}, {signed(estimate.high)}]"


def _entry(
    rows: Iterable[Row], method: str, score: str, text: Callable[[Estimate], str] = mean_text
) -> str:
    for row in rows:
        if row.method == method and score in row.scores:
            return text(row.scores[score]) + ("" if row.complete else " *")
    return _MISSING


def tables(results: Results, score: str) -> list[ResultTable]:
    """See `Results.tables`."""
    rows, several = results.overall_rows, len(results.record.credits) > 1
    scores = [name for name in ALL_SCORE_TITLES if any(name in row.scores for row in rows)]
    everything = ResultTable(
        "All scores, averaged over the tasks" if several else "All scores",
        ["Method", *(ALL_SCORE_TITLES[name] for name in scores)],
        [[row.method, *(_entry(rows, row.method, name) for name in scores)] for row in rows],
    )
    by_group = [_by_group(results, score)] if results.groups else []
    return [_lead_table(results, score), *by_group, everything]


def _lead_table(results: Results, score: str) -> ResultTable:
    """Tables 1 to 3 of the paper: a line per method, and a column per task."""
    tasks, overall = list(results.record.credits), results.overall_rows
    columns: dict[str, Iterable[Row]] = {ALL_SCORE_TITLES[score]: overall}
    if len(tasks) > 1:
        columns = {task: [row for row in results.rows if row.task == task] for task in tasks}
        columns[f"Average {ALL_SCORE_TITLES[score]}"] = overall
    methods = list(dict.fromkeys(row.method for row in results.rows))
    if results.study == "benchmark":
        means = {row.method: row.scores[score].mean for row in overall if score in row.scores}
        methods.sort(key=lambda method: -means.get(method, -1))
    lines = []
    for method in methods:
        title = f"{method}: {LADDER[method]}" if results.study == "ceiling" else method
        entries = [_entry(column, method, score) for column in columns.values()]
        gain = _entry(overall, method, score, difference_text)
        had = dict.fromkeys(row.supervision for row in results.rows if row.method == method)
        lines.append([title, *entries, gain, "; ".join(had)])
    of_losses = results.study not in ("benchmark", "ceiling")
    studied = f" in {results.record.cells[-1].method}," if of_losses else ""
    where = tasks[0] if len(tasks) == 1 else counted(len(tasks), "task")
    header = ["Method", *columns, f"Less {REFERENCE}'s", "Supervision"]
    title = f"{STUDIES[results.study]}{studied} on {where}"
    return ResultTable(title, header, lines, _notes(results, score))


def _by_group(results: Results, score: str) -> ResultTable:
    lines = []
    for (task, group), own in groupby(results.groups, lambda row: (row.task, row.group)):
        rows, name = list(own), f"{task}: {group}" if len(results.record.credits) > 1 else group
        entries = (_entry(rows, method, score) for method in results.methods)
        lines.append([name, str(max(row.n_videos for row in rows)), *entries])
    title = f"{ALL_SCORE_TITLES[score]} by the {results.record.design.hold_out} that was held out"
    return ResultTable(title, ["Group", "Videos", *results.methods], lines)


def _notes(results: Results, score: str) -> list[str]:
    """How to read a table, how it was made, whose data it is, and what is missing."""
    record, rows = results.record, results.rows + results.averages
    estimates = [row.scores[score] for row in rows if score in row.scores]
    legend = "Scores are in percent, on test videos."
    if any(estimate.spread is not None for estimate in estimates):
        legend += " ± is the standard deviation over splits and seeds."
    if any(estimate.low is not None for estimate in estimates):
        legend += " Brackets hold the 95% paired bootstrap interval, over videos."
    elif any(row.complete and row.n_videos < FEWEST_VIDEOS for row in rows):
        legend += f" An interval needs {FEWEST_VIDEOS} test videos; folds give more."
    notes = [MEANINGS[score], legend]
    if score in STEP_SCORE_TITLES:  # How the steps got their names, or why there is no such score.
        said = dict.fromkeys((t.outcome.remark, r.method) for r in results.rows for t in r.trials)
        for remark in dict.fromkeys(remark for remark, _ in said if remark):
            notes.append(f"{', '.join(name for own, name in said if own == remark)}: {remark}")
    if any("exact middles" in row.supervision for row in rows):
        notes.append("Exact middles of the true steps are better marks than people make.")
    # A stored run may have a user's own method, which this process need not know.
    if any(cell.method not in METHODS or METHODS[cell.method].learns for cell in record.cells):
        seeds = counted(len(record.design.seeds), "seed")
        tried = record.design.tuning if record.study == "benchmark" else 1
        tuned = f"the best of up to {tried} settings on validation" if tried > 1 else "no tuning"
        notes.append(f"Learned methods: {seeds}, {tuned}.")
    for task, credit in record.credits.items():
        folds = [fold for fold in record.folds if fold.task == task]
        tested = counted(len({video for fold in folds for video in fold.test}), "test video")
        ks = " or ".join(map(str, sorted({fold.k for fold in folds})))
        divided = counted(len(folds), folds[0].kind)
        notes.append(f"{task}: {divided}, {tested}, k = {ks}. {credit}".strip())
    if not all(row.complete for row in results.rows):
        notes.append("* Some of its splits or seeds are missing, so it is on other videos.")
    if results.pending:
        notes.append(f"Unfinished: {counted(results.pending, 'fit')} to go.")
    return notes + failure_lines(results)


def failure_lines(results: Results) -> list[str]:
    lines = (f"{cell.variant} failed on {cell.task}: {error}" for cell, error in results.failures)
    return list(dict.fromkeys(lines))


def finding(results: Results, score: str) -> str:
    """What the complete rows show by this score. Empty where there is nothing to say yet."""
    if results.study == "sweep":
        return ""
    say = {"curves": _of_training, "ceiling": _of_the_ceiling}.get(results.study, _of_the_best)
    text = say(results, score)
    return f"On average over the tasks: {text}" if text and results.averages else text


def _means(results: Results, score: str) -> dict[str, float]:
    rows = results.overall_rows
    return {r.method: r.scores[score].mean for r in rows if r.complete and score in r.scores}


def _of_the_best(results: Results, score: str) -> str:
    """A lead is clear if the 95% interval of the difference from every other row is above zero."""
    means = _means(results, score)
    if len(means) < 2:
        return ""
    best, *rivals = sorted(means, key=lambda method: -means[method])
    highest = f"the highest {ALL_SCORE_TITLES[score]}, {100 * means[best]:.1f}%."
    # A lead that would be printed as 0.0 is none.
    if level := [rival for rival in rivals if means[best] - means[rival] < 0.0005]:
        return f"{', '.join([best, *level[:-1]])} and {level[-1]} tie for {highest}"
    lows = {rival: results.versus(best, rival)[score].low for rival in rivals}
    unbeaten = [rival for rival, low in lows.items() if low is None or low <= 0]
    if not unbeaten:
        trust = "a clear lead"
    elif lows[unbeaten[0]] is None:
        trust = "but too few videos were tested to tell that from chance"
    else:
        which = "that" if unbeaten[0] == rivals[0] else f"its lead over {unbeaten[0]}"
        trust = f"but on these videos {which} could be chance"
    lead = 100 * (means[best] - means[rivals[0]])
    return (
        f"{best} has {highest} That is {lead:.1f} points above the runner-up, {rivals[0]}, {trust}."
    )


def _of_training(results: Results, score: str) -> str:
    """Training is judged against epoch 0, since a method may be far from `ufl` before any."""
    gains = results.gains().query("score == @score")
    if gains.empty:
        return ""
    trials = gains.groupby(["task", "split", "seed"]).gain
    start, change = trials.first(), trials.last() - trials.first()
    mean_start, mean_change = (own.groupby("task").mean().mean() for own in (start, change))
    span = f" ({signed(change.min())} to {signed(change.max())} over the splits and seeds)"
    return (
        f"At epoch 0, before any training, {results.methods[-1]} is {signed(mean_start)} points of "
        f"{ALL_SCORE_TITLES[score]} from {REFERENCE}. By the last epoch, training has changed that "
        f"by {signed(mean_change)}{span if len(change) > 1 else ''}."
    )


def _of_the_ceiling(results: Results, score: str) -> str:
    means = _means(results, score)
    if means.keys() != LADDER.keys():
        return ""
    gains = [
        f"{signed(means[method] - means[REFERENCE])} from {what}"
        for method, what in LADDER.items()
        if method != REFERENCE
    ]
    algorithm, ceiling = (results.row(name).scores[score].low for name in ("supfl-linear", "lda"))
    if algorithm is None or ceiling is None:
        lesson = "Too few videos were tested to tell these from chance."
    elif algorithm > 0:
        lesson = "Here Algorithm 1 gains clearly."
    elif ceiling > 0:
        lesson = "A map has something to give here, but Algorithm 1 shows no clear gain."
    else:
        lesson = "Algorithm 1 shows no clear gain here, and nor does a map that knows every label."
    return f"{lesson} Over the raw features, {ALL_SCORE_TITLES[score]} moves by {', '.join(gains)}."
