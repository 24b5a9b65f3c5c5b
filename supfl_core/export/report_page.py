"""A procedure's report as one HTML page. Its charts are plain boxes, which print well."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from supfl_core.base.colours import NEUTRAL
from supfl_core.base.text import counted, timestamp
from supfl_core.export.handout import KIND_TITLES, Handout, basis, duration
from supfl_core.export.pages import page, text
from supfl_core.procedure.findings import CONFIDENT, LEAST_RUNS

if TYPE_CHECKING:
    import pandas as pd

_PICTURE_HEIGHT = 108
_MOST_VARIANTS, _MOST_FOLLOWERS = 5, 3


def report_html(handout: Handout) -> str:
    findings = handout.procedure.findings
    sure = findings["confidence"] >= CONFIDENT
    confident = _findings(handout, findings[sure], "findings") or "<p>No confident finding.</p>"
    if sure.any():
        confident += '<p class="quiet">A confidence ranks findings, and is no measured chance.</p>'
    if len(handout.procedure.runs) < LEAST_RUNS:
        confident += f'<p class="quiet">Most kinds of finding take {LEAST_RUNS} runs or more.</p>'
    sections = {
        "Steps and their times": _steps(handout),
        "Findings": confident,
        "Order": _order(handout),
        "Runs": _runs(handout),
        "Hints, with a confidence under 50%": _findings(handout, findings[~sure], "findings quiet"),
    }
    body = "".join(
        f"<section><h2>{h}</h2>\n{part}</section>\n" for h, part in sections.items() if part
    )
    title = f"{handout.title}: procedure report" if handout.title else "Procedure report"
    return page(title, basis(handout.procedure), handout.credit, body, "report")


def _steps(handout: Handout) -> str:
    procedure = handout.procedure
    idle = procedure.cycles["idle_seconds"].dropna()
    times = {name: own["seconds"] for name, own in procedure.times.groupby("step")}
    lines = [(name, times[name]) for name in procedure.order] + [("", idle)] * bool(idle.any())
    longest = max((seconds.max() for _, seconds in lines), default=0)
    rows = []
    for name, seconds in lines:
        low, usual, high = seconds.quantile([0.25, 0.5, 0.75])
        picture = name and handout.picture(name, _PICTURE_HEIGHT)
        image = picture and f'<img src="{picture}" alt="{text(name)}">'
        note = "<br>".join(map(text, handout.notes.get(name, "").splitlines()))
        label = f'{_chip(handout, name)}<p class="quiet">{note}</p>' if name else "Idle time"
        marks = [_box("u", low, high, longest), *(_box("i", s, s, longest) for s in seconds)]
        marks.append(_box("b", usual, usual, longest))
        colour = handout.colours.get(name, NEUTRAL)
        chart = f'<div class="spread" style="--colour:{colour}">{"".join(marks)}</div>'
        middle = f"{duration(low)} to {duration(high)}"
        rows.append((image, label, len(seconds), duration(usual), middle, chart))
    header = ("", "Step", "Runs", "Median", "Middle half", f"Each run, 0 to {duration(longest)}")
    return _table("steps", header, rows)


def _findings(handout: Handout, findings: "pd.DataFrame", kind: str) -> str:
    numbers, rows = {name: i for i, name in enumerate(handout.procedure.runs)}, []
    for each in findings.itertuples():
        where = f'<a href="#run-{numbers[each.run]}">{text(each.run)}</a>'
        step = _chip(handout, each.step) if each.step else ""
        cells = where, timestamp(each.start, 0), KIND_TITLES[each.kind], step
        rows.append((*cells, f"{each.confidence:.0%}", text(each.reason)))
    return _table(kind, ("Run", "At", "Finding", "Step", "Confidence", "Reason"), rows)


def _order(handout: Handout) -> str:
    procedure = handout.procedure
    variants = [
        (count, " → ".join(_chip(handout, name) for name in steps))
        for steps, count, _ in procedure.variants.to_numpy()[:_MOST_VARIANTS]
    ]
    followers: dict[str, list[str]] = {name: [] for name in procedure.order}
    for before, after, count, _ in procedure.transitions.to_numpy():
        followers[before].append(
            f'{_chip(handout, after)}&nbsp;<span class="quiet">{count}×</span>'
        )
    rows = [
        (_chip(handout, name), " &emsp;".join(own[:_MOST_FOLLOWERS]))
        for name, own in followers.items()
        if own
    ]
    title = f"The commonest of {counted(len(procedure.variants), 'order')}"
    tables = (("Step", "Is most often followed by"), rows), (("Runs", title), variants)
    return "".join(_table("order", *table) for table in tables)


def _runs(handout: Handout) -> str:
    procedure = handout.procedure
    longest = procedure.cycles["seconds"].max()
    sure = procedure.findings[procedure.findings["confidence"] >= CONFIDENT]
    moments = {name: own["start"] for name, own in sure.groupby("run")}
    rows = []
    for number, run in enumerate(procedure.runs.values()):
        boxes = [
            _box("u", s.start - run.start, s.end - run.start, longest, handout, s.name)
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
    legend = " ".join(_chip(handout, name) for name in procedure.order)
    header = ("Run", "In its video", "Length", "Steps. Gaps are idle time, and ▼ is a finding")
    return f'{"".join(cut)}<p class="quiet">{legend}</p>{_table("runs", header, rows)}'


def _box(
    tag: str, start: float, end: float, whole: float, handout: Handout | None = None, step: str = ""
) -> str:
    """An element that is placed on a scale of `whole` seconds. The style sheet gives its shape."""
    style = f"left:{start / whole:.2%}" + (
        f";width:{(end - start) / whole:.2%}" if end > start else ""
    )
    if handout:
        return (
            f'<{tag} style="{style};--colour:{handout.colours[step]}" title="{text(step)}"></{tag}>'
        )
    return f'<{tag} style="{style}"></{tag}>'


def _chip(handout: Handout, step: str) -> str:
    colour = handout.colours.get(step, NEUTRAL)
    return f'<span class="chip" style="--colour:{colour}">{text(step)}</span>'


def _table(kind: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The cells are HTML. Without rows there is no table."""
    head = "".join(f"<th>{title}</th>" for title in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>\n" for row in rows)
    return body and f'<table class="{kind}"><thead><tr>{head}</tr></thead>\n{body}</table>\n'
