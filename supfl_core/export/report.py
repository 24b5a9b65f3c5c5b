"""A report as a file: its page, the table of its runs, or a work instruction.

The charts of the page are plain boxes, which print well.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from supfl_core.base.errors import InputError
from supfl_core.base.text import counted, duration, timestamp
from supfl_core.export.item import one_line
from supfl_core.export.pages import page, stills, text
from supfl_core.marking.colours import NEUTRAL, step_colours
from supfl_core.procedure.findings import findings_table
from supfl_core.procedure.groups import EXPLANATION, Groups, Pair
from supfl_core.procedure.tables import Procedure
from supfl_core.system.escaping import csv_text
from supfl_core.system.workspace import Workspace

_SMALL_PICTURE, _LARGE_PICTURE = 108, 360  # Heights in pixels.
_MOST_VARIANTS, _MOST_FOLLOWERS, _MOST_PAIRS = 5, 3, 6
_COLUMNS = ("video", "run", "kind", "step", "start", "end", "seconds", "confidence", "reason")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


@dataclass(frozen=True)
class Document:
    """A report, with the arguments of `Report.export`, and the `pair` of groups to lead with."""

    report: Procedure
    title: str = ""
    credit: str = ""
    steps: Sequence[str] = ()
    workspace: Workspace | None = None
    by: str | None = None
    pair: Pair | None = None

    def csv(self) -> str:
        """Every run's times and findings. `kind` is "run", "step", "idle" or a finding's."""
        findings = dict(list(self.report.findings.groupby("run")))
        rows: list[Sequence[object]] = [_COLUMNS]
        for name, run in self.report.runs.items():
            stretches = [("step", s.name, s.start, s.end, s.confidence, "") for s in run.steps]
            stretches += [("idle", "", start, end, None, "") for start, end in run.idle]
            lines: list[Any] = [("run", "", run.start, run.end, None, "")]
            lines += sorted(stretches, key=lambda line: line[2]) if run.familiar else []
            if name in findings:
                columns = ["kind", "step", "start", "end", "confidence", "reason"]
                lines += findings[name][columns].itertuples(index=False)
            for kind, step, start, end, sure, reason in lines:
                numbers = [x if x is None else round(x, 3) for x in (start, end, end - start, sure)]
                rows.append([run.video.name, name, kind, step, *numbers, reason])
        return "\ufeff" + csv_text(rows)  # Without that mark, Excel misreads all but ASCII.

    def html(self) -> str:
        report = self.report
        sure = self._findings("findings", report.sure_findings) or "<p>No finding.</p>"
        missing = report.hints.query("kind == 'not_found'").groupby("run", sort=False)
        not_found = [(text(run), text(", ".join(own["step"]))) for run, own in missing]
        sections = {
            "Steps and their times": self._steps(),
            f"By {text(self.by)}": "" if self.by is None else self._groups(Groups(report, self.by)),
            "Findings": f'<p class="quiet">{report.normal}</p>{sure}',
            "Order": self._order(),
            "Runs": self._runs(),
            "Perhaps slow": self._findings("quiet", report.hints.query("kind == 'slow'")),
            "Not found, and probably just missed": _table("quiet", ("Run", "Steps"), not_found),
        }
        parts = (f"<section><h2>{h}</h2>\n{own}</section>\n" for h, own in sections.items() if own)
        return self._page("procedure report", report.basis, parts)

    def instruction_html(self) -> str:
        cards = [
            f'<article style="--colour:{self._colours[step]}">{self.image(step, _LARGE_PICTURE)}'
            f'<div><h2>{number}. {text(step)}</h2><p class="quiet">{self._usual_time(step)}</p>'
            f"<p>{self._note(step)}</p></div></article>\n"
            for number, step in enumerate(self.report.order, 1)
        ]
        return self._page("work instruction", self._lead(), cards)

    def instruction_markdown(self) -> str:
        """The pictures are in the file, at its end, so that the text stays easy to edit."""
        blocks = [f"# {_plain(self._heading('work instruction'))}", _plain(self._lead())]
        pictures = []
        for number, step in enumerate(self.report.order, 1):
            blocks.append(f"## {number}. {_plain(step)}")
            if picture := self.picture(step, _LARGE_PICTURE):
                blocks.append(f"![Step {number}][step-{number}]")
                pictures.append(f"[step-{number}]: {picture}")
            note = self.report.notes.get(step, "").splitlines()
            blocks += [self._usual_time(step), *map(_plain, note)]
        return "\n\n".join(filter(None, [*blocks, _plain(self.credit), *pictures])) + "\n"

    def image(self, step: str, height: int) -> str:
        """The step's clearest picture as HTML, or "" if no run of it has a video."""
        picture = self.picture(step, height)
        return picture and f'<img src="{picture}" alt="{text(step)}">'

    def picture(self, step: str, height: int) -> str:
        """The same as a data URI."""
        for example in self.report.examples(step, len(self.report.runs)).itertuples():
            if (video := self.report.runs[example.run].video).path:
                return stills(video, [example.moment], height, self.workspace)[0]
        return ""

    # The sections of the page

    def _steps(self) -> str:
        times = self.report.times_with_idle
        longest, rows = max((own["seconds"].max() for own in times.values()), default=0), []
        for step, own in times.items():
            low, usual, high = own["seconds"].quantile([0.25, 0.5, 0.75])
            label = step and f'{self._chip(step)}<p class="quiet">{self._note(step)}</p>'
            chart = self._spread(step, (low, high), own["seconds"], usual, longest)
            figures = len(own), duration(usual), f"{duration(low)} to {duration(high)}"
            image = step and self.image(step, _SMALL_PICTURE)
            rows.append((image, label or "Idle time", *figures, chart))
        header = "", "Step", "Runs", "Median", "Middle half", f"Each run, 0 to {duration(longest)}"
        return _table("steps", header, rows)

    def _groups(self, groups: Groups) -> str:
        first, parts = self.pair or groups.pairs[0], []
        pairs = [first, *(pair for pair in groups.pairs if set(pair) != set(first))]
        for pair in pairs[:_MOST_PAIRS]:
            words, ends = groups.in_words(pair), groups.table(pair)[["low", "high", "difference"]]
            reach, rows = ends.abs().max(axis=None) or 1, []
            for line, (low, high, point) in zip(words.rows, (reach + ends).to_numpy(), strict=True):
                chart = self._spread(line[0], (low, high), [point], reach, 2 * reach)
                rows.append((self._chip(line[0]), *line[1:], chart))
            table = _table("groups", [*words.header, "The line is no difference"], rows)
            parts.append(f"<h3>{text(words.title)}</h3><p>{text(words.notes[0])}</p>{table}")
        more = f" These are {_MOST_PAIRS} of {len(pairs)} pairs." * (len(pairs) > _MOST_PAIRS)
        return f'<p class="quiet">{EXPLANATION}{more}</p>{"".join(parts)}'

    def _findings(self, style: str, findings: pd.DataFrame) -> str:
        table = findings_table(findings, decimals=0)
        numbers, rows = {name: i for i, name in enumerate(self.report.runs)}, []
        for run, at, kind, step, reason in table.rows:
            link = f'<a href="#run-{numbers[run]}">{text(run)}</a>'
            rows.append((link, at, kind, step and self._chip(step), text(reason)))
        return _table(style, table.header, rows)

    def _order(self) -> str:
        followers: dict[str, list[str]] = {step: [] for step in self.report.order}
        for before, after, count, _ in self.report.transitions.to_numpy():
            followers[before].append(
                f'{self._chip(after)}&nbsp;<span class="quiet">{count}×</span>'
            )
        rows = [
            (self._chip(step), " &emsp;".join(own[:_MOST_FOLLOWERS]))
            for step, own in followers.items()
            if own
        ]
        variants = [
            (count, " → ".join(map(self._chip, steps)))
            for steps, count, _ in self.report.variants.to_numpy()[:_MOST_VARIANTS]
        ]
        title = f"The commonest of {counted(len(self.report.variants), 'order')}"
        tables = (("Step", "Is most often followed by"), rows), (("Runs", title), variants)
        return "".join(_table("order", *table) for table in tables)

    def _runs(self) -> str:
        report, rows = self.report, []
        longest = report.cycles["seconds"].max()
        moments = dict(list(report.sure_findings.groupby("run")["start"]))
        for number, run in enumerate(report.runs.values()):
            chart = f'<span class="quiet" id="run-{number}">Unfamiliar</span>'
            if run.familiar:
                boxes = [
                    f'<u style="{_place(s.start - run.start, s.end - run.start, longest)};'
                    f'--colour:{self._colours[s.name]}" title="{text(s.name)}"></u>'
                    for s in run.steps
                ]
                boxes += [_mark("b", at - run.start, longest) for at in moments.get(run.name, ())]
                chart = f'<div class="run" id="run-{number}">{"".join(boxes)}</div>'
            times = f"{timestamp(run.start, 0)} to {timestamp(run.end, 0)}"
            rows.append((text(run.name), times, duration(run.end - run.start), chart))
        cycles = report.cycles["video"].value_counts(sort=False)
        cut = (f"<p>{text(name)} has {n} cycles.</p>" for name, n in cycles.items() if n > 1)
        legend = " ".join(map(self._chip, report.order))
        header = ("Run", "In its video", "Length", "Steps. Gaps are idle time, and ▼ is a finding")
        return f'{"".join(cut)}<p class="quiet">{legend}</p>{_table("runs", header, rows)}'

    # Their parts

    @cached_property
    def _colours(self) -> dict[str, str]:
        return step_colours([*self.steps, *self.report.order])

    def _heading(self, kind: str) -> str:
        return f"{self.title}: {kind}" if self.title else kind.capitalize()

    def _page(self, kind: str, lead: str, parts: Iterable[str]) -> str:
        return page(self._heading(kind), text(lead), self.credit, "".join(parts), "report.css")

    def _lead(self) -> str:
        """A numbered list reads as the only way, which the recordings may not bear out."""
        report = self.report
        same = sum(n for steps, n, _ in report.variants.to_numpy() if steps == report.order)
        runs = counted(same, "run") if same else "No run"
        return f"{report.basis} {runs} had exactly these steps in this order."

    def _usual_time(self, step: str) -> str:
        _, runs, usual, low, high = self.report.steps.iloc[self.report.order.index(step)]
        words = "This name is only proposed. " * (step in self.report.proposed)
        words += f"Usually {duration(usual)}"
        if duration(low) != duration(high):
            words += f"; half of the runs take {duration(low)} to {duration(high)}"
        total = sum(run.familiar for run in self.report.runs.values())
        return f"{words}. Found in {runs} of {counted(total, 'run')}."

    def _note(self, step: str) -> str:
        return "<br>".join(map(text, self.report.notes.get(step, "").splitlines()))

    def _chip(self, step: str) -> str:
        colour = self._colours.get(step, NEUTRAL)
        return f'<span class="chip" style="--colour:{colour}">{text(step)}</span>'

    def _spread(
        self, step: str, band: Sequence[float], points: Iterable[float], line: float, whole: float
    ) -> str:
        """A band, unless it is NaN, points and a line, on a scale from 0 to `whole`."""
        marks = [f'<u style="{_place(band[0], band[1], whole)}"></u>'] * pd.notna(band[0])
        marks += [*(_mark("i", point, whole) for point in points), _mark("b", line, whole)]
        colour = self._colours.get(step, NEUTRAL)
        return f'<div class="spread" style="--colour:{colour}">{"".join(marks)}</div>'


def writer_for(path: Path, instruction: bool = False) -> Callable[[Document], str]:
    """What gives the text of the file that `path` asks for."""
    writers = {".html": Document.html, ".md": Document.instruction_markdown, ".csv": Document.csv}
    if instruction:
        writers = {".html": Document.instruction_html, ".md": Document.instruction_markdown}
    if path.suffix.lower() not in writers:
        what = "A work instruction" if instruction else "A report"
        raise InputError(f"{what} is written as {', '.join(writers)}, not as {path.name}.")
    return writers[path.suffix.lower()]


def _place(start: float, end: float, whole: float) -> str:
    return f"left:{start / whole:.2%};width:{(end - start) / whole:.2%}"


def _mark(tag: str, at: float, whole: float) -> str:
    """An element with no length. The style sheet gives its shape."""
    return f'<{tag} style="left:{at / whole:.2%}"></{tag}>'


def _table(style: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The cells are HTML. Without rows there is no table."""
    head = "".join(f"<th>{title}</th>" for title in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>\n" for row in rows)
    return body and f'<table class="{style}"><thead><tr>{head}</tr></thead>\n{body}</table>\n'


def _plain(words: str) -> str:
    """Escape what Markdown could read as markup, and leave ordinary punctuation as it is."""
    markup = r"[\\`*_\[\]#|~$<>&{}]|^[-+=:]|(?<=\d)[.)](?= |$)|:(?=\S)|(?<=www)\.|@"
    return re.sub(markup, lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), one_line(words))
