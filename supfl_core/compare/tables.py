"""Rows of results as tables for people, in percent, with notes on how to read them."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from supfl_core.base.text import ResultTable, counted
from supfl_core.compare.estimates import FEWEST_VIDEOS, Estimate, Row
from supfl_core.compare.store import RunRecord
from supfl_core.compare.studies import LADDER, REFERENCE, STUDIES
from supfl_core.export.item import one_line
from supfl_core.methods.registry import METHODS
from supfl_core.scores.segmentation import ALL_SCORE_TITLES, STEP_SCORE_TITLES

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

_LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
    # After the \\ that ends a row, LaTeX would read [ or * as an argument to it.
    "[": "{[}", "]": "{]}", "*": "{*}",
    "±": r"$\pm$", "−": "$-$", "–": "--", "λ": r"$\lambda$", "ρ": r"$\rho$",
    **{special: f"\\{special}" for special in "&%$#_{}"},
}  # fmt: skip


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


def all_scores(record: RunRecord, rows: Sequence[Row]) -> ResultTable:
    scores = [name for name in ALL_SCORE_TITLES if any(name in row.scores for row in rows)]
    return ResultTable(
        "All scores, averaged over the tasks" if len(record.credits) > 1 else "All scores",
        ["Method", *(ALL_SCORE_TITLES[name] for name in scores)],
        [[row.method, *(_entry(rows, row.method, name) for name in scores)] for row in rows],
    )


def lead_table(
    record: RunRecord, rows: Sequence[Row], overall: Sequence[Row], score: str, troubles: list[str]
) -> ResultTable:
    """Tables 1 to 3 of the paper: a line per method, and a column per task."""
    tasks = list(record.credits)
    columns: dict[str, Iterable[Row]] = {ALL_SCORE_TITLES[score]: overall}
    if len(tasks) > 1:
        columns = {task: [row for row in rows if row.task == task] for task in tasks}
        columns[f"Average {ALL_SCORE_TITLES[score]}"] = overall
    methods = list(dict.fromkeys(row.method for row in rows))
    if record.study == "benchmark":
        means = {row.method: row.scores[score].mean for row in overall if score in row.scores}
        methods.sort(key=lambda method: -means.get(method, -1))
    lines = []
    for method in methods:
        title = f"{method}: {LADDER[method]}" if record.study == "ceiling" else method
        entries = [_entry(column, method, score) for column in columns.values()]
        gain = _entry(overall, method, score, difference_text)
        had = dict.fromkeys(row.supervision for row in rows if row.method == method)
        lines.append([title, *entries, gain, "; ".join(had)])
    of_losses = record.study not in ("benchmark", "ceiling")
    studied = f" in {record.cells[-1].method}," if of_losses else ""
    where = tasks[0] if len(tasks) == 1 else counted(len(tasks), "task")
    header = ["Method", *columns, f"Less {REFERENCE}'s", "Supervision"]
    title = f"{STUDIES[record.study]}{studied} on {where}"
    return ResultTable(title, header, lines, _notes(record, rows, overall, score) + troubles)


def by_group(
    record: RunRecord, groups: Sequence[Row], methods: list[str], score: str
) -> ResultTable:
    lines = []
    for (task, group), own in groupby(groups, lambda row: (row.task, row.group)):
        rows, name = list(own), f"{task}: {group}" if len(record.credits) > 1 else group
        entries = (_entry(rows, method, score) for method in methods)
        lines.append([name, str(max(row.n_videos for row in rows)), *entries])
    title = f"{ALL_SCORE_TITLES[score]} by the {record.design.hold_out} that was held out"
    return ResultTable(title, ["Group", "Videos", *methods], lines)


def _notes(record: RunRecord, rows: Sequence[Row], overall: Sequence[Row], score: str) -> list[str]:
    """How to read a table, how it was made, and whose data it is."""
    estimates = [row.scores[score] for row in (*rows, *overall) if score in row.scores]
    legend = "Scores are in percent, on test videos."
    if any(estimate.spread is not None for estimate in estimates):
        legend += " ± is the standard deviation over splits and seeds."
    if any(estimate.low is not None for estimate in estimates):
        legend += " Brackets hold the 95% paired bootstrap interval, over videos."
    elif any(row.complete and row.n_videos < FEWEST_VIDEOS for row in rows):
        legend += f" An interval needs {FEWEST_VIDEOS} test videos; folds give more."
    notes = [MEANINGS[score], legend]
    if score in STEP_SCORE_TITLES:  # How the steps got their names, or why there is no such score.
        said = dict.fromkeys((t.outcome.remark, r.method) for r in rows for t in r.trials)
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
    if not all(row.complete for row in rows):
        notes.append("* Some of its splits or seeds are missing, so it is on other videos.")
    return notes


# Markdown and LaTeX. Whatever a name holds, it stays text.


def to_markdown(table: ResultTable) -> str:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(map(_markdown, cells)) + " |"

    rule = "|---|" + "---:|" * (len(table.header) - 1)
    lines = [f"**{_markdown(table.title)}**", "", line(table.header), rule, *map(line, table.rows)]
    if table.notes:
        # A note that starts like a list item or a heading must not become one.
        notes = (re.sub(r"^(\d*)([-+#.)])", r"\1\\\2", _markdown(note)) for note in table.notes)
        lines += ["", *(f"- {note}" for note in notes)]
    return "\n".join(lines) + "\n"


def to_latex(table: ResultTable) -> str:
    """A `table` environment. It needs the booktabs package."""

    def line(cells: Sequence[object]) -> str:
        return " & ".join(map(_latex, cells)) + r" \\"

    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex(table.title)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"\toprule",
        line(table.header),
        r"\midrule",
        *map(line, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        *(rf"\par{{\footnotesize {_latex(note)}}}" for note in table.notes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _markdown(cell: object) -> str:
    # Brackets make a link only before a parenthesis, so an interval can stay readable.
    return re.sub(r"[\\`*_<>|&~$]|(?<=\])\(|(?<=\]):", r"\\\g<0>", one_line(cell))


def _latex(cell: object) -> str:
    return "".join(_LATEX.get(character, character) for character in one_line(cell))
