"""The tables of docs/time-aware.md, from a row of measures for each variant and test video."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from supfl_core.export.tables import Table, to_markdown
from supfl_core.learning.time_aware.settings import PARTS

VIDEO, SENSORS, ROBOT = "salad video", "sensors", "robot"
GROUPS = [VIDEO, SENSORS, ROBOT]
OURS = "supfl-time"
SPARED = ("split 3", "split 4", "split 5")  # Of the sensors: the studies leave them out.


class Figures:
    """Percentages by variant (rows) and task (columns)."""

    def __init__(self, rows: Sequence[Mapping[str, Any]]) -> None:
        self.frame = pd.DataFrame(rows)
        groups = {"salads-sensors": SENSORS, "robot-bottle": ROBOT}
        self.frame["group"] = self.frame["task"].map(groups).fillna(VIDEO)

    def of(self, measure: str, how: str = "mean", *, study: bool = False) -> pd.DataFrame:
        frame = self.frame
        if study:
            frame = frame[(frame["seed"] == 0) & ~frame["split"].isin(SPARED)]
        table = 100 * frame.pivot_table(measure, "variant", "group", aggfunc=how)[GROUPS]
        table.loc["KernelCPD"] = table.loc[["KernelCPD linear", "KernelCPD rbf"]].max()
        return table


def sections(rows: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    figures = Figures(rows)
    tables = {
        "targets": _targets(figures),
        "methods": _methods(figures),
        "ablation": _ablation(figures),
        "videos": _by_videos(figures),
        "matched": _matched(figures),
        "review": _review(figures),
    }
    return {name: to_markdown(table) for name, table in tables.items()}


def _targets(figures: Figures) -> Table:
    f1, named = figures.of("f1"), figures.of("named")
    ours, count_error = f1.loc[OURS], figures.of("count_error", "median").loc[OURS]
    at_least = [
        ("F1, salad video: ufl + 6", ours[VIDEO], f1.loc["ufl", VIDEO] + 6),
        ("F1, salad video: KernelCPD + 3", ours[VIDEO], f1.loc["KernelCPD", VIDEO] + 3),
        ("F1, sensors", ours[SENSORS], 84),
        ("F1, robot: even + 6", ours[ROBOT], f1.loc["even", ROBOT] + 6),
        *(
            (f"F1 from five videos, {g}: the practitioner", *f1[g][["5 videos", "practitioner"]])
            for g in GROUPS
        ),
        ("Chapters named from five videos, salad video", named.loc["5 videos", VIDEO], 70),
    ]
    at_most = [
        *((f"F1 lost with marks anywhere, {g}", ours[g] - f1[g]["anywhere"], 3) for g in GROUPS),
        *((f"Median error in the number of chapters, {g}", count_error[g], 20) for g in GROUPS),
    ]
    lines = [(name, f"≥ {bar:.1f}", value, value >= bar) for name, value, bar in at_least]
    # A count that is off by one in five must not miss by a rounding error.
    lines += [(name, f"≤ {bar}", value, value <= bar + 1e-9) for name, value, bar in at_most]
    rows = [(name, bar, f"{value:.1f}", "yes" if met else "no") for name, bar, value, met in lines]
    return Table("Targets (%)", ("Measure", "Target", "Measured", "Met"), rows)


def _methods(figures: Figures) -> Table:
    titles = {name: name for name in ("even", "ufl", "chapters", "KernelCPD", OURS)}
    titles |= {
        "anywhere": f"{OURS}, marks anywhere in their step",
        "5 videos": f"{OURS}, five videos",
        "practitioner": "The practitioner, five videos",
    }
    table = _table("F1 / overlap F1 (%)", titles, figures.of("f1"), figures.of("overlap_f1"))
    ours = figures.frame[figures.frame["variant"] == OURS]
    by_seed = 100 * ours.pivot_table("f1", "seed", "group")
    ranges = ", ".join(f"{by_seed[g].min():.1f} to {by_seed[g].max():.1f} ({g})" for g in GROUPS)
    named = figures.of("named")
    notes = [f"F1 of {OURS} over the three seeds: {ranges}."] + [
        f"Chapters named correctly by {who}: "
        + ", ".join(f"{named.loc[variant, g]:.0f}% ({g})" for g in GROUPS)
        + "."
        for variant, who in (
            (OURS, OURS),
            ("5 videos", f"{OURS} from five videos"),
            ("practitioner", "the practitioner"),
        )
    ]
    return Table(table.title, table.header, table.rows, notes)


def _ablation(figures: Figures) -> Table:
    titles = {OURS: "All four parts"} | {f"no {part}": f"{part}=False" for part in PARTS}
    titles["unnamed"] = "All four, marks without names"
    scores = [figures.of(name, study=True) for name in ("f1", "overlap_f1")]
    return _table("F1 / overlap F1 (%)", titles, *scores)


def _by_videos(figures: Figures) -> Table:
    titles = {f"{n} videos": str(n) for n in (1, 3, 5, 10)} | {OURS: "All: 40, robot 12"}
    return _table("F1 (%) by marked videos", titles, figures.of("f1", study=True))


def _matched(figures: Figures) -> Table:
    titles = {name: name for name in ("even", "ufl", "chapters")}
    titles |= {"unnamed": f"{OURS}, marks without names", OURS: f"{OURS}, named marks"}
    return _table(
        "Accuracy after Hungarian matching (%)", titles, figures.of("matched", study=True)
    )


def _review(figures: Figures) -> Table:
    """Videos are ranked against the others of their test set, so scores are centred there too."""
    rows = []
    for variant, title in ((OURS, OURS), ("5 videos", f"{OURS}, five videos"), ("chapters",) * 2):
        frame = figures.frame[figures.frame["variant"] == variant]
        test_sets = frame.groupby(["task", "split", "seed"])
        centred = frame[["f1", "free_overlap_f1"]] - test_sets[["f1", "free_overlap_f1"]].transform(
            "mean"
        )
        cells = []
        for group in GROUPS:
            own = frame["group"] == group
            both = centred[own].corrwith(-frame["concern"][own], method="spearman")
            cells.append(" / ".join(f"{value:.2f}" for value in both))
        rows.append((title, *cells))
    title = "Rank correlation of concern with low F1 / low overlap F1"
    return Table(title, ("", *GROUPS), rows)


def _table(title: str, titles: Mapping[str, str], *scores: pd.DataFrame) -> Table:
    rows = [
        (shown, *(" / ".join(f"{table.loc[name, g]:.1f}" for table in scores) for g in GROUPS))
        for name, shown in titles.items()
    ]
    return Table(title, ("", *GROUPS), rows)
