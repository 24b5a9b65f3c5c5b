"""How groups of runs differ, step by step, or how the steps' times follow a number.

Times are means, which add up to a run's time where medians do not. A run without a step has spent
0 s in it. One person's runs are alike, so each person counts once, in means and in intervals.
"""

from collections.abc import Iterable
from functools import cached_property
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from supfl_core.base.errors import InputError
from supfl_core.base.notes import listed
from supfl_core.base.text import ResultTable, counted, duration
from supfl_core.base.video import Video
from supfl_core.procedure.tables import Procedure

Pair: TypeAlias = tuple[str, str]
PERSON = "person"
MOST_GROUPS = 40
LEVEL = 0.9
"""The chance that the intervals of all steps hold at once, for one pair of groups."""

EXPLANATION = (
    "Differences are of mean seconds in a run, and a run without a step counts with 0 s. Each "
    "person counts once, where people are known. All the intervals hold at once 9 times in 10, as "
    "far as chance goes: a model that errs more in one group can shift them."
)
_COLUMNS = ["step", "group", "against", "difference", "low", "high"]


def values_of(video: Video) -> dict[str, str]:
    """The video's attributes that have a value, as text."""
    texts = {
        name: value.strip() if isinstance(value, str) else f"{value:.12g}"
        for name, value in video.attributes.items()
        if pd.notna(value)
    }
    return {name: text for name, text in texts.items() if text}


def columns_of(videos: Iterable[Video]) -> list[str]:
    """The attributes by which these videos can be compared: groups, then numbers, then people."""
    table = pd.DataFrame(map(values_of, videos))
    usable = [
        name
        for name, values in table.items()
        if 1 < values.nunique() <= MOST_GROUPS or _is_trend(values.dropna())
    ]
    return sorted(usable, key=lambda name: (name.casefold() == PERSON, _is_trend(table[name])))


def check_column(by: str, videos: Iterable[Video]) -> None:
    """Refuse what is not one of `columns_of` these videos."""
    if by not in (offered := columns_of(videos)):
        offer = f" These can be compared: {listed(offered)}." if offered else ""
        raise InputError(
            f"The runs cannot be compared by {by!r}. That takes a column of recordings.csv with "
            f"numbers, or with 2 to {MOST_GROUPS} different values.{offer}"
        )


class Groups:
    """A report's times by one attribute. Runs that have no value for it are left out.

    Attributes:
        by: The attribute.
        seconds: A row for each run that has a value, and a column for each step.
        values: Each such run's group, or its number.
        is_trend: Whether they are numbers, of which there are three or more.
    """

    def __init__(self, report: Procedure, by: str) -> None:
        runs = {name: run.video for name, run in report.runs.items() if run.familiar}
        check_column(by, videos := runs.values())
        seconds = report.times.pivot(index="run", columns="step", values="seconds")
        seconds = seconds.reindex(index=list(runs), columns=list(report.order)).fillna(0)
        attributes = pd.DataFrame(map(values_of, videos), seconds.index)
        self.by, values = by, attributes[by].dropna()
        self.seconds, self.is_trend = seconds.loc[values.index], _is_trend(values)
        self.values = pd.to_numeric(values) if self.is_trend else values
        # Who or what counts once: a person where there are several, and otherwise a run.
        self._units, self._noun = values.index.to_series(), "run"
        column = next((name for name in attributes if name.casefold() == PERSON), by)
        if column != by and (people := attributes.loc[values.index, column]).nunique() > 1:
            unknown = pd.Series([video.name for video in videos], seconds.index)
            self._units, self._noun = people.fillna(unknown), "person"

    @cached_property
    def means(self) -> pd.DataFrame:
        """A row for each group and person, or run, with their mean seconds in each step."""
        return self.seconds.groupby([self.values, self._units]).mean()

    @cached_property
    def names(self) -> list[str]:
        """The groups, from the one that takes longest over all steps to the quickest."""
        whole = self.means.sum(axis=1).groupby(level=0).mean()
        return list(whole.sort_values(ascending=False, kind="stable").index)

    @cached_property
    def pairs(self) -> list[Pair]:
        """Each group with each quicker one, starting with the slowest and the quickest."""
        if self.is_trend:
            return [(self.by, "per unit")]
        places = sorted(combinations(range(len(self.names)), 2), key=lambda p: p[0] - p[1])
        return [(self.names[i], self.names[j]) for i, j in places]

    def table(self, pair: Pair) -> pd.DataFrame:
        """The rows of `Report.compare` for one of the `pairs`, or its reverse."""
        estimate, error, freedom = self._trend() if self.is_trend else self._gap(pair)
        # Bonferroni's correction, since people read the largest of all the steps' differences.
        reach = error * stdtrit(freedom, 1 - (1 - LEVEL) / 2 / max(len(estimate), 1))
        values = estimate.index, *pair, estimate, estimate - reach, estimate + reach
        return pd.DataFrame(dict(zip(_COLUMNS, values, strict=True))).reset_index(drop=True)

    def in_words(self, pair: Pair) -> ResultTable:
        """The `table` for people. Its one note says where they differ most."""
        table = self.table(pair)
        title = f"For each unit of {self.by}" if self.is_trend else " against ".join(pair)
        rows = [(r.step, signed(r.difference), _interval(r)) for r in table.itertuples()]
        header = "Step", "Difference", "Interval"
        return ResultTable(title, header, rows, [self._sentence(table, pair)])

    def _sentence(self, table: pd.DataFrame, pair: Pair) -> str:
        if table.empty or not table["difference"].any():
            return "They do not differ in any step."
        top = table.loc[table["difference"].abs().idxmax()]
        amount = f"{duration(abs(top.difference))} {'more' if top.difference > 0 else 'less'}"
        if self.is_trend:
            words = f"“{top.step}” changes most with {self.by}: {amount} for each unit more"
            basis = self._count(self._units.nunique())
        else:
            words = f"“{pair[0]}” differs most from “{pair[1]}” in “{top.step}”: {amount} in a run"
            sizes = (len(self.means.loc[name]) for name in pair)
            basis = " against ".join(map(self._count, sizes))
        if np.isnan(top.low):
            return f"{words}. With {basis}, there is no telling whether that is chance."
        chance = "could be chance" if top.low <= 0 <= top.high else "is more than chance"
        return f"{words} ({_interval(top)}). With {basis}, that {chance}."

    def _gap(self, pair: Pair) -> tuple[pd.Series, pd.Series, pd.Series | int]:
        """Each step's difference, its standard error, and the degrees of freedom of that.

        This is Welch's test if nobody is in both groups, and the paired test if everybody is.
        """
        sides = [self.means.loc[name] for name in pair]
        sizes = [len(side) for side in sides]
        difference = sides[0].mean() - sides[1].mean()
        if min(sizes) < 2:
            return difference, difference * np.nan, 1
        parts = [(s - s.mean()) / np.sqrt(n * (n - 1)) for s, n in zip(sides, sizes, strict=True)]
        variance = (parts[0].sub(parts[1], fill_value=0) ** 2).sum()
        if len(sides[0].index.intersection(sides[1].index)):
            return difference, variance**0.5, min(sizes) - 1
        spread = sum((p**2).sum() ** 2 / (n - 1) for p, n in zip(parts, sizes, strict=True))
        return difference, variance**0.5, (variance**2 / spread).fillna(1)

    def _trend(self) -> tuple[pd.Series, pd.Series, int]:
        """Each step's slope, with a standard error from leaving out one person at a time."""
        x, y, units = self.values.to_numpy(float), self.seconds.to_numpy(), self._units.to_numpy()
        weights = 1 / self._units.map(self._units.value_counts()).to_numpy(float)

        def slopes(weights: np.ndarray) -> pd.Series:
            offsets = x - np.average(x, weights=weights)
            spread = weights @ offsets**2 if np.ptp(x[weights > 0]) else np.nan
            return pd.Series(weights * offsets @ y / spread, self.seconds.columns)

        without = pd.DataFrame([slopes(weights * (units != unit)) for unit in set(units)])
        error = without.std(ddof=0, skipna=False) * np.sqrt(len(without) - 1)
        return slopes(weights), error, len(without) - 1

    def _count(self, n: int) -> str:
        return counted(n, self._noun).replace("persons", "people")


def signed(seconds: float) -> str:
    """Write "+4.2 s" or "−42 s"."""
    return f"{'−' if seconds < 0 else '+'}{duration(abs(seconds))}"


def _interval(row: Any) -> str:
    return "" if np.isnan(row.low) else f"{signed(row.low)} to {signed(row.high)}"


def _is_trend(values: pd.Series) -> bool:
    """People may well be numbered, and two numbers are two groups."""
    numbers = pd.to_numeric(values.dropna(), errors="coerce")
    is_numeric = np.isfinite(numbers.to_numpy(float)).all() and numbers.nunique() > 2
    return bool(is_numeric) and str(values.name).casefold() != PERSON
