"""A procedure's report as a file. To add a format, write it and list it in `REPORT_FORMATS`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from supfl_core.base.errors import InputError
from supfl_core.base.text import csv_text
from supfl_core.export.handout import Handout
from supfl_core.export.instruction import instruction_html, instruction_markdown
from supfl_core.export.report_page import report_html
from supfl_core.system.outputs import check_outputs

_HEADER = "video,run,kind,step,start,end,seconds,confidence,reason"


def report_csv(handout: Handout) -> str:
    """Every run's times and findings. `kind` is "run", "step", "idle" or a finding's."""
    procedure = handout.procedure
    findings = dict(list(procedure.findings.groupby("run")))
    rows: list[list[object]] = [[*_HEADER.split(",")]]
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


class ReportFormat(NamedTuple):
    """How to write a report, and how to know an earlier one, which may be replaced."""

    text: Callable[[Handout], str]
    mime: str


_MARKDOWN = ReportFormat(instruction_markdown, "text/markdown")
REPORT_FORMATS = {
    ".html": ReportFormat(report_html, "text/html"),
    ".md": _MARKDOWN,
    ".csv": ReportFormat(report_csv, "text/csv"),
}
INSTRUCTION_FORMATS = {
    ".html": ReportFormat(instruction_html, "text/html"),
    ".md": _MARKDOWN,
}


def report_format(
    path: Path, read_from: Iterable[Path], force: bool, instruction: bool = False
) -> ReportFormat:
    """The format that `path` asks for, once it is known that the file may be written."""
    formats = INSTRUCTION_FORMATS if instruction else REPORT_FORMATS
    if (kind := formats.get(path.suffix.lower())) is None:
        what = "A work instruction" if instruction else "A report"
        raise InputError(f"{what} is written as {', '.join(formats)}, not as {path.name}.")
    check_outputs([path], force=force, read_from=read_from)
    return kind
