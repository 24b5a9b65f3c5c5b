"""A procedure as a file: its report, the table of its runs, or a work instruction.

The charts of the report are plain boxes, which print well.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from supfl_core.base.colours import NEUTRAL, step_colours
from supfl_core.base.errors import InputError
from supfl_core.base.text import counted, csv_text, duration, timestamp
from supfl_core.export.item import one_line
from supfl_core.export.pages import page, stills, text
from supfl_core.procedure.findings import DOUBTFUL, KIND_TITLES
from supfl_core.procedure.groups import EXPLANATION, interval, signed
from supfl_core.procedure.tables import Procedure
from supfl_core.system.workspace import Workspace

_SMALL_PICTURE, _LARGE_PICTURE = 108, 360  # Heights in pixels.
_MOST_VARIANTS, _MOST_FOLLOWERS, _MOST_PAIRS = 5, 3, 6
_COLUMNS = ("video", "run", "kind", "step", "start", "end", "seconds", "confidence", "reason")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


@dataclass(frozen=True)
class Document:
    """A procedure, with the arguments of `Report.export`, and the `pair` of groups to lead with."""

    procedure: Procedure
    title: str = ""
    credit: str = ""
    steps: Sequence[str] = ()
    workspace: Workspace | None = None
    by: str | None = None
    pair: tuple[str, str] | None = None

    @cached_property
    def colours(self) -> dict[str, str]:
        return step_colours([*self.steps, *self.procedure.order])

    def picture(self, step: str, height: int) -> str:
        """The step's clearest picture as a data URI, or "" if no run of it has a video."""
        runs = self.procedure.runs
        for example in self.procedure.examples(step, len(runs)).itertuples():
            if (video := runs[example.run].video).path:
                return stills(video, [example.moment], height, self.workspace)[0]
        return ""


def report_writer(path: Path, instruction: bool = False) -> Callable[[Document], str]:
    """What gives the text of the file that `path` asks for."""
    writers = {".html": report_html, ".md": instruction_markdown, ".csv": report_csv}
    if instruction:
        writers = {".html": instruction_html, ".md": instruction_markdown}
    if path.suffix.lower() not in writers:
        what = "A work instruction" if instruction else "A report"
        raise InputError(f"{what} is written as {', '.join(writers)}, not as {path.name}.")
    return writers[path.suffix.lower()]


def report_csv(document: Document) -> str:
    """Every run's times and findings. `kind` is "run", "step", "idle" or a finding's."""
    procedure = document.procedure
    findings = dict(list(procedure.findings.groupby("run")))
    rows: list[list[object]] = [[*_COLUMNS]]
    for name, run in procedure.runs.items():
        stretches = [("step", s.name, s.start, s.end, s.confidence, "") for s in run.steps]
        stretches += [("idle", "", start, end, None, "") for start, end in run.idle]
        lines = [("run", "", run.start, run.end, None, "")]
        lines += sorted(stretches, key=lambda line: line[2]) if run.familiar else []  # type: ignore[arg-type]
        if name in findings:
            columns = ["kind", "step", "start", "end", "confidence", "reason"]
            lines += findings[name][columns].itertuples(index=False)
        for kind, step, start, end, sure, reason in lines:
            numbers = [x if x is None else round(x, 3) for x in (start, end, end - start, sure)]
            rows.append([run.video.name, name, kind, step, *numbers, reason])
    return "\ufeff" + csv_text(rows)  # Without that mark, Excel misreads all but ASCII.


def report_html(document: Document) -> str:
    sections = {
        "Steps and their times": _steps(document),
        f"By {text(document.by)}": _groups(document),
        "Findings": _findings(document),
        "Order": _order(document),
        "Runs": _runs(document),
        "Perhaps slow": _listed(document, f"kind == 'slow' and confidence <= {DOUBTFUL}", "quiet"),
        "Not found, and probably just missed": _not_found(document),
    }
    body = "".join(
        f"<section><h2>{h}</h2>\n{part}</section>\n" for h, part in sections.items() if part
    )
    title = f"{document.title}: procedure report" if document.title else "Procedure report"
    return page(title, text(document.procedure.basis), document.credit, body, "report.css")


def _steps(document: Document) -> str:
    procedure = document.procedure
    idle = procedure.cycles["idle_seconds"].dropna()
    times = {name: own["seconds"] for name, own in procedure.times.groupby("step")}
    lines = [(name, times[name]) for name in procedure.order] + [("", idle)] * bool(idle.any())
    longest = max((seconds.max() for _, seconds in lines), default=0)
    rows = []
    for name, seconds in lines:
        low, usual, high = seconds.quantile([0.25, 0.5, 0.75])
        picture = name and document.picture(name, _SMALL_PICTURE)
        image = picture and f'<img src="{picture}" alt="{text(name)}">'
        note = "<br>".join(map(text, document.procedure.notes.get(name, "").splitlines()))
        label = f'{_chip(document, name)}<p class="quiet">{note}</p>' if name else "Idle time"
        marks = [_box("u", low, high, longest), *(_box("i", s, s, longest) for s in seconds)]
        marks.append(_box("b", usual, usual, longest))
        chart = _spread(document, name, marks)
        middle = f"{duration(low)} to {duration(high)}"
        rows.append((image, label, len(seconds), duration(usual), middle, chart))
    header = ("", "Step", "Runs", "Median", "Middle half", f"Each run, 0 to {duration(longest)}")
    return _table("steps", header, rows)


def _groups(document: Document) -> str:
    if document.by is None:
        return ""
    comparison, parts = document.procedure.comparison(document.by), []
    first = document.pair or comparison.pairs[0]
    pairs = [first, *(pair for pair in comparison.pairs if set(pair) != set(first))]
    for pair in pairs[:_MOST_PAIRS]:
        table, rows = comparison.table(*pair), []
        reach = table[["difference", "low", "high"]].abs().max(axis=None) or 1
        for each in table.itertuples():
            spans = {"u": (each.low, each.high), "b": (0, 0), "i": (each.difference,) * 2}
            marks = (
                _box(tag, reach + start, reach + end, 2 * reach)
                for tag, (start, end) in spans.items()
                if pd.notna(start)
            )
            figures = signed(each.difference), interval(each.low, each.high)
            rows.append((_chip(document, each.step), *figures, _spread(document, each.step, marks)))
        header = ("Step", "Difference", "Interval", "The line is no difference")
        title, sentence = text(comparison.title(*pair)), text(comparison.sentence(*pair))
        parts.append(f"<h3>{title}</h3><p>{sentence}</p>{_table('groups', header, rows)}")
    more = f" These are {_MOST_PAIRS} of {len(pairs)} pairs." * (len(pairs) > _MOST_PAIRS)
    return f'<p class="quiet">{EXPLANATION}{more}</p>{"".join(parts)}'


def _findings(document: Document) -> str:
    table = _listed(document, f"confidence > {DOUBTFUL}", "findings")
    return f'<p class="quiet">{document.procedure.normal}</p>{table or "<p>No finding.</p>"}'


def _listed(document: Document, which: str, style: str) -> str:
    procedure = document.procedure
    numbers, rows = {name: i for i, name in enumerate(procedure.runs)}, []
    for each in procedure.findings.query(which).itertuples():
        where = f'<a href="#run-{numbers[each.run]}">{text(each.run)}</a>'
        what = KIND_TITLES[each.kind], _chip(document, each.step) if each.step else ""
        rows.append((where, timestamp(each.start, 0), *what, text(each.reason)))
    return _table(style, ("Run", "At", "Finding", "Step", "Reason"), rows)


def _not_found(document: Document) -> str:
    missing = document.procedure.findings.query("kind == 'not_found'").groupby("run", sort=False)
    rows = [(text(run), text(", ".join(own["step"]))) for run, own in missing]
    return _table("quiet", ("Run", "Steps"), rows)


def _order(document: Document) -> str:
    procedure = document.procedure
    variants = [
        (count, " → ".join(_chip(document, name) for name in steps))
        for steps, count, _ in procedure.variants.to_numpy()[:_MOST_VARIANTS]
    ]
    followers: dict[str, list[str]] = {name: [] for name in procedure.order}
    for before, after, count, _ in procedure.transitions.to_numpy():
        followers[before].append(
            f'{_chip(document, after)}&nbsp;<span class="quiet">{count}×</span>'
        )
    rows = [
        (_chip(document, name), " &emsp;".join(own[:_MOST_FOLLOWERS]))
        for name, own in followers.items()
        if own
    ]
    title = f"The commonest of {counted(len(procedure.variants), 'order')}"
    tables = (("Step", "Is most often followed by"), rows), (("Runs", title), variants)
    return "".join(_table("order", *table) for table in tables)


def _runs(document: Document) -> str:
    procedure = document.procedure
    longest, colours = procedure.cycles["seconds"].max(), document.colours
    sure = procedure.findings.query(f"confidence > {DOUBTFUL}")
    moments = {name: own["start"] for name, own in sure.groupby("run")}
    rows = []
    for number, run in enumerate(procedure.runs.values()):
        boxes = [
            _box("u", s.start - run.start, s.end - run.start, longest, colours[s.name], s.name)
            for s in (run.steps if run.familiar else ())
        ]
        flags = (time - run.start for time in moments.get(run.name, ()))
        boxes += [_box("b", time, time, longest) for time in flags]
        line = f'<div class="run" id="run-{number}">{"".join(boxes)}</div>'
        chart = line if run.familiar else f'<span class="quiet" id="run-{number}">Unfamiliar</span>'
        times = f"{timestamp(run.start, 0)} to {timestamp(run.end, 0)}"
        rows.append((text(run.name), times, duration(run.end - run.start), chart))
    cycles = procedure.cycles["video"].value_counts(sort=False)
    cut = (f"<p>{text(name)} has {n} cycles.</p>" for name, n in cycles.items() if n > 1)
    legend = " ".join(_chip(document, name) for name in procedure.order)
    header = ("Run", "In its video", "Length", "Steps. Gaps are idle time, and ▼ is a finding")
    return f'{"".join(cut)}<p class="quiet">{legend}</p>{_table("runs", header, rows)}'


def _box(
    tag: str, start: float, end: float, whole: float, colour: str = "", title: str = ""
) -> str:
    """An element that is placed on a scale of `whole` seconds. The style sheet gives its shape."""
    style = f"left:{start / whole:.2%}"
    if end > start:
        style += f";width:{(end - start) / whole:.2%}"
    if colour:
        return f'<{tag} style="{style};--colour:{colour}" title="{text(title)}"></{tag}>'
    return f'<{tag} style="{style}"></{tag}>'


def _spread(document: Document, step: str, marks: Iterable[str]) -> str:
    colour = document.colours.get(step, NEUTRAL)
    return f'<div class="spread" style="--colour:{colour}">{"".join(marks)}</div>'


def _chip(document: Document, step: str) -> str:
    colour = document.colours.get(step, NEUTRAL)
    return f'<span class="chip" style="--colour:{colour}">{text(step)}</span>'


def _table(kind: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The cells are HTML. Without rows there is no table."""
    head = "".join(f"<th>{title}</th>" for title in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>\n" for row in rows)
    return body and f'<table class="{kind}"><thead><tr>{head}</tr></thead>\n{body}</table>\n'


class _Card(NamedTuple):
    name: str
    picture: str
    time: str
    note: list[str]


def instruction_html(document: Document) -> str:
    items = []
    for number, card in enumerate(_cards(document), 1):
        image = card.picture and f'<img src="{card.picture}" alt="{text(card.name)}">'
        note = "<br>".join(map(text, card.note))
        items.append(
            f'<article style="--colour:{document.colours[card.name]}">{image}<div>'
            f'<h2>{number}. {text(card.name)}</h2><p class="quiet">{card.time}</p>'
            f"<p>{note}</p></div></article>\n"
        )
    lead = text(_lead(document))
    return page(_title(document), lead, document.credit, "".join(items), "report.css")


def instruction_markdown(document: Document) -> str:
    """The pictures are in the file, at its end, so that the text stays easy to edit."""
    blocks, pictures = [f"# {_plain(_title(document))}", _plain(_lead(document))], []
    for number, card in enumerate(_cards(document), 1):
        blocks.append(f"## {number}. {_plain(card.name)}")
        if card.picture:
            blocks.append(f"![Step {number}][step-{number}]")
            pictures.append(f"[step-{number}]: {card.picture}")
        blocks += [card.time, *map(_plain, card.note)]
    blocks += [_plain(document.credit), *pictures]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _title(document: Document) -> str:
    return f"{document.title}: work instruction" if document.title else "Work instruction"


def _lead(document: Document) -> str:
    """A numbered list reads as the only way, which the recordings may not bear out."""
    procedure = document.procedure
    same = sum(n for steps, n, _ in procedure.variants.to_numpy() if steps == procedure.order)
    kept = f"{counted(same, 'run') if same else 'No run'} had exactly these steps in this order."
    return f"{procedure.basis} {kept}"


def _cards(document: Document) -> list[_Card]:
    total = sum(run.familiar for run in document.procedure.runs.values())
    cards = []
    for name, runs, usual, low, high in document.procedure.steps.to_numpy():
        time = "This name is only proposed. " * (name in document.procedure.proposed)
        time += f"Usually {duration(usual)}"
        if duration(low) != duration(high):
            time += f"; half of the runs take {duration(low)} to {duration(high)}"
        time += f". Found in {runs} of {counted(total, 'run')}."
        note = document.procedure.notes.get(name, "").splitlines()
        cards.append(_Card(name, document.picture(name, _LARGE_PICTURE), time, note))
    return cards


def _plain(words: str) -> str:
    """Escape what Markdown could read as markup, and leave ordinary punctuation as it is."""
    markup = r"[\\`*_\[\]#|~$<>&{}]|^[-+=:]|(?<=\d)[.)](?= |$)|:(?=\S)|(?<=www)\.|@"
    return re.sub(markup, lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), one_line(words))
