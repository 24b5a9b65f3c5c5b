"""The tables of docs/steps.md, from a row of scores for each fit."""

import numpy as np
import pandas as pd

from supfl_core.export.tables import ResultTable, to_markdown

FIELD = ["accuracy", "edit", "f1_10", "f1_25", "f1_50"]
TITLES = ["Accuracy", "Edit", "F1@10", "F1@25", "F1@50"]
SALADS, FIRST = "salad video", "first salads"
# Lea et al. (CVPR 2017): their published predictions on the same features and splits.
ED_TCN = {SALADS: (66.3, 63.8, 71.6, 67.2, 55.8), "GTEA": (61.3, 66.4, 69.1, 63.3, 49.2)}


def sections(fits: pd.DataFrame) -> dict[str, str]:
    def of(study: str, group: str) -> pd.DataFrame:
        return fits[(fits["study"] == study) & (fits["group"] == group)]

    def mean(study: str, group: str, *scores: str) -> list[str]:
        return [f"{100 * of(study, group).get(s, pd.Series()).mean():.1f}" for s in scores]

    def field(title: str, rows: dict[str, tuple[str, str]]) -> ResultTable:
        scores = [(name, *mean(*where, *FIELD, "f1")) for name, where in rows.items()]
        return ResultTable(f"{title} (%)", ("", *TITLES, "The paper's F1"), scores)

    main = field(
        "From a mark in each step of every training video",
        {
            "Salad video": ("all", SALADS),
            "GTEA": ("all", "GTEA"),
            "Sensors, one seed": ("all, one seed", "sensors"),
            "Robot": ("twelve", "robot"),
        },
    )
    peers = [(f"ED-TCN, {group}", *map(str, row), "–") for group, row in ED_TCN.items()]
    few = {
        f"{_titled(group)}{title}": (study, group)
        for group in (SALADS, "sensors")
        for title, study in (("", "five"), (", and 35 unmarked", "five and unmarked"))
    }
    signals = {
        "Salad video and sensors, 40 videos": ("joined", SALADS),
        "The same from five": ("joined five", SALADS),
        "Robot from three episodes: video": ("three, video", "robot"),
        "Joints": ("three, joints", "robot"),
        "Video and joints": ("three, joined", "robot"),
    }
    noise = of("joined five", SALADS).query("task == 'salads-video-1'")["f1_50"].mean()
    half, twice, usual = mean("all", SALADS, "half", "twice", "f1_50")
    slips = [
        ("The test videos at half their length", usual, half),
        ("The test videos at twice their length", usual, twice),
        *(
            (title, *mean("five", FIRST, "f1_50"), *mean(study, FIRST, "f1_50"))
            for study, title in {
                "spike": "A value of 10⁴ standard deviations in a training video",
                "loud": "A channel of noise at 100 times the scale",
                "partial": "Two more videos, marked on their first quarter only",
            }.items()
        ),
        (
            "A third signal, of loud noise, beside video and sensors",
            f"{100 * noise:.1f}",
            *mean("joined five, noise", FIRST, "f1_50"),
        ),
    ]
    ours, even, chapters = mean("two axes", FIRST, "f1", "even", "chapters")
    weak = (
        f"With the features cut down to two principal axes, the paper's F1 is {ours}, where "
        f"even has {even} and chapters {chapters}."
    )
    losses = [
        (_titled(group), *(mean(f"losses {w}", group, "f1_50")[0] for w in (1, 0)), chosen)
        for group in (SALADS, "GTEA", "sensors")
        for own in [fits[fits["study"].isin(["all", "all, one seed"]) & (fits["seed"] == 0)]]
        for chosen in [f"{100 * own[own['group'] == group]['f1_50'].mean():.1f}"]
    ]
    tables = {
        "field": ResultTable(main.title, main.header, [*main.rows, *peers]),
        "few": field("From five marked videos", few),
        "signals": field("With several signals", signals),
        "slips": ResultTable("F1@50 (%)", ("", "Without", "With"), slips, [weak]),
        "losses": ResultTable(
            "F1@50 (%), one seed", ("", "Weight 1", "Weight 0", "Chosen"), losses
        ),
        "confidence": _confidence(fits),
    }
    return {name: to_markdown(table) for name, table in tables.items()}


def _confidence(fits: pd.DataFrame) -> ResultTable:
    titles = {"all": "all marked", "five": "five marked", "three, joined": "three marked"}
    fits, rows = fits[fits["study"].isin(titles) & (fits["group"] != FIRST)], []
    for (study, group), own in fits.groupby(["study", "group"], sort=False):
        steps = np.concatenate(list(own["steps"])).astype(float)
        quarters = np.array_split(steps[steps[:, 0].argsort(kind="stable")], 4)
        said, right = np.transpose([quarter.mean(axis=0) for quarter in quarters])
        cells = [f"{100 * a:.0f} / {100 * b:.0f}" for a, b in zip(said, right, strict=True)]
        accused = f"{own['accused'].sum()} of {own['videos'].sum()}"
        error = f"{100 * np.abs(said - right).mean():.1f}"
        rows.append((f"{_titled(group)}, {titles[study]}", *cells, error, accused))
    header = ("", "Least sure quarter", "2nd", "3rd", "Surest", "Mean error", "Called unfamiliar")
    noticed = f"{fits['noticed'].sum():.0f} of {fits['strangers'].sum():.0f}"
    note = f"Another task's videos, zeros and frozen features were called unfamiliar: {noticed}."
    return ResultTable("Confidence / share named right (%)", header, rows, [note])


def _titled(group: str) -> str:
    return group[0].upper() + group[1:]
