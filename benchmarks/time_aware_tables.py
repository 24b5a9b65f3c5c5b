"""The tables of docs/time-aware.md, from a row of measures for each variant and test video."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from supfl_core.export.tables import ResultTable, to_markdown
from supfl_core.methods.supfl_time.settings import PARTS

VIDEO, SENSORS, ROBOT = "salad video", "sensors", "robot"
GROUPS = [VIDEO, SENSORS, ROBOT]
OURS = "supfl-time"


class Figures:
    """Percentages by variant (rows) and task (columns)."""

    def __init__(self, rows: Sequence[Mapping[str, Any]]) -> None:
        self.frame = pd.DataFrame(rows)
        groups = {"salads-sensors": SENSORS, "robot-bottle": ROBOT}
        self.frame["group"] = self.frame["task"].map(groups).fillna(VIDEO)

    def of(self, measure: str, how: str = "mean") -> pd.DataFrame:
        table = 100 * self.frame.pivot_table(measure, "variant", "group", aggfunc=how)[GROUPS]
        table.loc["KernelCPD"] = table.loc[["KernelCPD linear", "KernelCPD rbf"]].max()
        return table


def sections(rows: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    figures = Figures(rows)
    tables = {
        "methods": _methods(figures),
        "ablation": _ablation(figures),
        "videos": _by_videos(figures),
        "matched": _matched(figures),
    }
    return {name: to_markdown(table) for name, table in tables.items()}


def _methods(figures: Figures) -> ResultTable:
    """What docs/results.md lacks. The methods' own scores stand there, and are not repeated."""
    titles = {
        "KernelCPD": "KernelCPD",
        "anywhere": f"{OURS}, marks anywhere in their step",
        "5 videos": f"{OURS}, five videos",
        "practitioner": "Trees + KernelCPD, five videos",
    }
    f1, named = figures.of("f1"), figures.of("named")
    table = _table("F1 / overlap F1 (%)", titles, f1, figures.of("overlap_f1"))
    lost = f1.loc[OURS] - f1.loc["anywhere"]
    count_error = figures.of("count_error", "median").loc[OURS]
    notes = [
        _note("Points of F1 lost with marks anywhere, not mid-step", lost, "{:.1f}"),
        _note("Median error in the number of chapters, with no k given", count_error, "{:.1f}%"),
        _note(f"Chapters named correctly by {OURS}", named.loc[OURS]),
        _note(f"Chapters named correctly by {OURS} from five videos", named.loc["5 videos"]),
        _note("Chapters named correctly by trees + KernelCPD", named.loc["practitioner"]),
    ]
    return ResultTable(table.title, table.header, table.rows, notes)


def _note(title: str, values: pd.Series, form: str = "{:.0f}%") -> str:
    return f"{title}: " + ", ".join(f"{form.format(values[g])} ({g})" for g in GROUPS) + "."


def _ablation(figures: Figures) -> ResultTable:
    titles = {OURS: "All four parts"} | {f"no {part}": f"{part}=False" for part in PARTS}
    titles["unnamed"] = "All four, marks without names"
    scores = [figures.of(name) for name in ("f1", "overlap_f1")]
    return _table("F1 / overlap F1 (%)", titles, *scores)


def _by_videos(figures: Figures) -> ResultTable:
    titles = {f"{n} videos": str(n) for n in (1, 3, 5, 10)}
    return _table("F1 (%) by marked videos", titles, figures.of("f1"))


def _matched(figures: Figures) -> ResultTable:
    titles = {name: name for name in ("even", "ufl", "chapters")}
    titles |= {"unnamed": f"{OURS}, marks without names", OURS: f"{OURS}, named marks"}
    return _table("Accuracy after Hungarian matching (%)", titles, figures.of("matched"))


def _table(title: str, titles: Mapping[str, str], *scores: pd.DataFrame) -> ResultTable:
    rows = [
        (shown, *(" / ".join(f"{table.loc[name, g]:.1f}" for table in scores) for g in GROUPS))
        for name, shown in titles.items()
    ]
    return ResultTable(title, ("", *GROUPS), rows)
