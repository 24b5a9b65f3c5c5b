"""The tables of results.md, with the figures of Xu and Elhamifar (2019) beside ours."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

import supfl_core as sf
from supfl_core.base.text import ResultTable
from supfl_core.compare.estimates import Estimate
from supfl_core.compare.tables import difference_text, mean_text, to_markdown

# F1 in percent: the averages of the paper's Tables 1 and 2, and its Table 3.
PROCEL = {
    "uniform": 55.0, "ufl": 62.7, "dpplstm": 56.6, "submodmix": 63.2, "fcsn": 63.8,
    "supfl-linear": 67.0, "supfl-net": 67.8,
    "medoid": 61.6, "inter": 59.9, "intra": 59.3, "medoid + inter": 61.2, "medoid + intra": 61.8,
    "inter + intra": 58.2, "medoid + inter + intra": 67.8,
}  # fmt: skip
BREAKFAST = {
    "uniform": 60.2, "ufl": 64.5, "dpplstm": 61.1, "submodmix": 64.4,
    "supfl-linear": 66.9, "supfl-net": 65.7,
}  # fmt: skip
PAPER = {"Paper, other data: ProceL": PROCEL, "Paper, other data: Breakfast": BREAKFAST}
PAIRS = (
    ("supfl-net", "supfl-linear"),
    ("supfl-net", "submodmix"),
    ("supfl-net", "dpplstm"),
    ("supfl-net", "fcsn"),
    ("supfl-net", "chapters"),
    ("dpp-lme", "dpp-mle"),
)
EPOCHS = (0, 5, 10, 25, 50)


def sections(results: sf.Results) -> dict[str, str]:
    """Markdown by the name of its place in the page."""
    study = {"benchmark": _benchmark, "ablation": _ablation, "curves": _curves, "sweep": _sweep}
    return {name: to_markdown(table) for name, table in study[results.study](results).items()}


def _benchmark(results: sf.Results) -> dict[str, ResultTable]:
    f1 = _beside(by_task(results, "f1", "F1 (%)", mean_text), PAPER)
    learned = [name for name in results.methods if sf.METHODS[name].learns]
    return {
        "f1": replace(f1, notes=results.tables("f1")[0].notes),
        "overlap": by_task(results, "overlap_f1", "Overlap F1 (%)", mean_text),
        "gains": by_task(results, "f1", "F1 less ufl's, in points", difference_text),
        "pairs": _pairs(results, [*PAIRS, *((name, "uniform") for name in learned)]),
    }


def _ablation(results: sf.Results) -> dict[str, ResultTable]:
    table = by_task(results, "f1", "F1 (%) of supfl-net, by the losses it is given", mean_text)
    *fewer, every = results.methods[1:]
    leads = {name: difference_text(results.versus(every, name)["f1"]) for name in fewer}
    rows = [[*row, leads.get(str(row[0]), "–")] for row in table.rows]
    table = ResultTable(table.title, ["Losses", *table.header[1:], "Lead of all three"], rows)
    return {"ablation": _beside(table, {"Paper, other data: ProceL": PROCEL})}


def _curves(results: sf.Results) -> dict[str, ResultTable]:
    gains = results.gains().query("score == 'f1'").groupby(["task", "epoch"]).gain.mean()
    rows = [
        [task, *(f"{100 * gains[task, epoch]:+z.1f}".replace("-", "−") for epoch in EPOCHS)]
        for task in results.record.credits
    ]
    header = ["Task", *(f"Epoch {epoch}" for epoch in EPOCHS)]
    return {"curves": ResultTable("F1 of supfl-net less ufl's, in points", header, rows)}


def _sweep(results: sf.Results) -> dict[str, ResultTable]:
    tasks = list(results.record.credits)
    swept: dict[str, list[str]] = {}
    for name in results.methods[1:]:
        swept.setdefault(name.split(" = ")[0], []).append(name)
    rows = []
    for names in swept.values():
        scores = 100 * np.array(
            [[results.row(name, task).scores["f1"].mean for name in names] for task in tasks]
        )
        span = f"{names[0]} to {names[-1].split(' = ')[1]}"
        rows.append([span, *(f"{line.min():.1f} to {line.max():.1f}" for line in scores)])
    return {
        "sweep": ResultTable("Lowest and highest F1 (%) of supfl-net", ["Setting", *tasks], rows)
    }


def by_task(
    results: sf.Results, score: str, title: str, text: Callable[[Estimate], str]
) -> ResultTable:
    tasks = list(results.record.credits)
    rows = [
        [method, *(text(results.row(method, task).scores[score]) for task in (*tasks, None))]
        for method in results.methods
    ]
    return ResultTable(title, ["Method", *tasks, "Average"], rows)


def _pairs(results: sf.Results, pairs: list[tuple[str, str]]) -> ResultTable:
    tasks = list(results.record.credits)
    rows = [
        [
            f"{one} − {other}",
            *(difference_text(results.versus(one, other, task)["f1"]) for task in (*tasks, None)),
        ]
        for one, other in pairs
        if {one, other} <= set(results.methods)
    ]
    return ResultTable("Differences in F1, in points", ["Pair", *tasks, "Average"], rows)


def _beside(table: ResultTable, columns: dict[str, dict[str, float]]) -> ResultTable:
    rows = [[*row, *(c.get(str(row[0]), "–") for c in columns.values())] for row in table.rows]
    return replace(table, header=[*table.header, *columns], rows=rows)
