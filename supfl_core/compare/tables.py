"""Results as tables: in percent for people, and one long table of fractions for programs."""

from collections.abc import Callable, Iterable, Sequence

from supfl_core.base.text import counted
from supfl_core.compare.estimates import AVERAGE, FEWEST_VIDEOS, Estimate, Row, average_row
from supfl_core.compare.scored import ScoredRun
from supfl_core.compare.studies import REFERENCE, STUDIES
from supfl_core.export.tables import Table
from supfl_core.methods.registry import METHODS
from supfl_core.scores.segmentation import STEP_SCORE_TITLES
from supfl_core.scores.tally import ALL_SCORE_TITLES, SCORE_TITLES

_MISSING = "–"
_LONG_HEADER = (
    "task", "method", "score", "mean", "spread", "difference", "low", "high", "validation",
    "videos", "trials", "planned", "credit",
)  # fmt: skip


def tables_of(results: ScoredRun) -> list[Table]:
    """The field's scores, and then the paper's. The notes on the whole run come last."""
    papers = _group(results, SCORE_TITLES, results.scores, "", notes_of(results))
    if not results.step_scores:
        return papers
    notes = _remarks(results)
    return _group(results, STEP_SCORE_TITLES, ["f1_50"], ", with no k given", notes) + papers


def _group(
    results: ScoredRun, scores: Iterable[str], main: Sequence[str], how: str, notes: Sequence[str]
) -> list[Table]:
    """For one task, the scores in full. For several, the `main` ones by task, and the averages."""
    tasks = list(results.record.credits)
    if len(tasks) == 1:
        return [_in_full(results, f"on {tasks[0]}{how}", results.rows, scores, main, notes)]
    tables = []
    for score in main:
        title = ALL_SCORE_TITLES[score]
        tables.append(by_task(results, score, f"{title} (%){how}", mean_text))
        tables.append(by_task(results, score, f"{title} less {REFERENCE}'s", difference_text))
    where = f"averaged over the tasks{how}"
    return [*tables, _in_full(results, where, results.averages, scores, main, notes)]


def _remarks(results: ScoredRun) -> list[str]:
    methods: dict[str, dict[str, None]] = {}
    for row in results.rows:
        for remark in filter(None, (trial.outcome.remark for trial in row.trials)):
            methods.setdefault(remark, {})[row.method] = None
    return [
        "Here each method chooses the number of steps. Below, it is given k, as in the paper.",
        *(f"{', '.join(names)}: {remark}" for remark, names in methods.items()),
    ]


def by_task(results: ScoredRun, score: str, title: str, text: Callable[[Estimate], str]) -> Table:
    """Tables 1 and 2: a line per method and a column per task."""
    tasks = list(results.record.credits)
    columns = [{row.method: row for row in results.rows if row.task == task} for task in tasks]
    columns.append({row.method: row for row in results.averages})
    lines = [
        [method, *(_entry(column.get(method), score, text) for column in columns)]
        for method in results.methods
    ]
    return Table(title, ["Method", *tasks, AVERAGE], lines)


def long_table(results: ScoredRun, rows: Sequence[Row]) -> Table:
    credits = results.record.credits
    every_credit = " ".join(dict.fromkeys(filter(None, credits.values())))
    lines = []
    for row in rows:
        counts = (row.n_videos, len(row.trials), row.planned)
        for score, found in row.scores.items():
            figures = (found.mean, found.spread, found.difference, found.low, found.high)
            rest = (row.validation.get(score), *counts, credits.get(row.task, every_credit))
            lines.append([row.task, row.method, score, *figures, *rest])
    return Table(STUDIES[results.record.study], _LONG_HEADER, lines)


def mean_text(estimate: Estimate) -> str:
    spread = "" if estimate.spread is None else f" ± {100 * estimate.spread:.1f}"
    return f"{100 * estimate.mean:.1f}{spread}"


def difference_text(estimate: Estimate) -> str:
    if estimate.difference is None:
        return _MISSING
    if estimate.low is None or estimate.high is None:
        return _signed(estimate.difference)
    return f"{_signed(estimate.difference)} [{_signed(estimate.low)}, {_signed(estimate.high)}]"


def verdict(results: ScoredRun, score: str) -> str:
    """Name the complete row that scores highest, and say whether its lead is more than chance.

    A lead is clear if the 95% interval of the difference from every other row lies above zero.
    """
    rows = results.averages if len(results.record.credits) > 1 else results.rows
    means = {r.method: r.scores[score].mean for r in rows if r.complete and score in r.scores}
    if len(means) < 2:
        return ""
    best, second, *rest = sorted(means, key=lambda method: -means[method])

    def is_beaten(rival: str) -> bool:
        own, theirs = ([r for r in results.rows if r.method == name] for name in (best, rival))
        low = average_row(own, theirs).scores[score].low
        return low is not None and low > 0

    unbeaten = next((rival for rival in (second, *rest) if not is_beaten(rival)), None)
    which = "that" if unbeaten == second else f"its lead over {unbeaten}"
    return (
        f"{best} has the highest {ALL_SCORE_TITLES[score]}, {100 * means[best]:.1f}%. That is "
        f"{100 * (means[best] - means[second]):.1f} points above the runner-up, {second}, "
        + (f"but on these videos {which} could be chance." if unbeaten else "a clear lead.")
    )


def notes_of(results: ScoredRun) -> list[str]:
    """How to read the tables, how they were made, whose data it is, and what is missing."""
    record = results.record
    notes = [
        "Scores are in percent, on test videos. ± is the standard deviation over splits and seeds. "
        f"Brackets hold the 95% paired bootstrap interval, over videos, of the difference from "
        f"{REFERENCE}."
    ]
    # A stored run may have a user's own method, which this process need not know.
    if any(cell.method not in METHODS or METHODS[cell.method].learns for cell in record.cells):
        seeds = counted(len(record.design.seeds), "seed")
        tried = record.design.tuning if record.study == "benchmark" else 1
        tuned = f"the best of up to {tried} settings on validation" if tried > 1 else "no tuning"
        notes.append(f"Learned methods: {seeds}, {tuned}.")
    if "mark_f1" in results.scores:
        notes.append("Mark F1 matches picks to marks in time. It is not comparable with F1.")
    for task, credit in record.credits.items():
        folds = [fold for fold in record.folds if fold.task == task]
        kind = folds[0].name.split()[0]
        tested = counted(len({video for fold in folds for video in fold.test}), "test video")
        ks = " or ".join(map(str, sorted({fold.k for fold in folds})))
        notes.append(f"{task}: {counted(len(folds), kind)}, {tested}, k = {ks}. {credit}".strip())
    if any(row.n_videos < FEWEST_VIDEOS for row in results.rows if row.complete):
        notes.append(f"An interval needs {FEWEST_VIDEOS} test videos. Cross-validation gives more.")
    if not all(row.complete for row in results.rows):
        notes.append("* Some of its splits or seeds are missing, so it is on other videos.")
    if results.pending:
        notes.append(f"Unfinished: {counted(results.pending, 'fit')} to go.")
    return notes + failure_lines(results)


def failure_lines(results: ScoredRun) -> list[str]:
    lines = (f"{cell.variant} failed on {cell.task}: {error}" for cell, error in results.failures)
    return list(dict.fromkeys(lines))


def _in_full(
    results: ScoredRun,
    where: str,
    rows: Sequence[Row],
    scores: Iterable[str],
    main: Sequence[str],
    notes: Sequence[str],
) -> Table:
    """Table 3's layout: a column for each of the scores, and the `main` ones beside their gain."""
    columns: list[tuple[str, str, Callable[[Estimate], str]]] = []
    for score in scores:
        title = ALL_SCORE_TITLES[score]
        if any(score in row.scores for row in rows):
            columns.append((title, score, mean_text))
            if score in main:
                columns.append((f"{title} − {REFERENCE}", score, difference_text))
    lines = [
        [row.method, *(_entry(row, score, text) for _, score, text in columns)] for row in rows
    ]
    record = results.record
    studied = "" if record.study == "benchmark" else f" in {record.cells[-1].method},"
    header = ["Method", *(title for title, _, _ in columns)]
    return Table(f"{STUDIES[record.study]}{studied} {where}", header, lines, notes)


def _entry(row: Row | None, score: str, text: Callable[[Estimate], str]) -> str:
    if row is None or score not in row.scores:
        return _MISSING
    return text(row.scores[score]) + ("" if row.complete else " *")


def _signed(fraction: float) -> str:
    return f"{100 * fraction:+z.1f}".replace("-", "−")
