"""What the user has said of a procedure: which findings are right, and a note on each step."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

from supfl_core.base.errors import FormatError
from supfl_core.base.task import Task
from supfl_core.project.report import Report
from supfl_core.system.storage import read_document, write_document
from supfl_core.system.work import locked
from supfl_core.system.workspace import Workspace

Verdict: TypeAlias = Literal["confirmed", "dismissed"]
REVIEW, _KIND, VERSION = "review.json", "review", 1


@dataclass
class Judgement:
    """A verdict on one finding. `recording` is the video's stem, which outlasts a renaming."""

    recording: str
    cycle: str
    kind: str
    step: str
    start: float
    end: float
    verdict: Verdict

    @property
    def subject(self) -> tuple[str, str, str, str]:
        return self.recording, self.cycle, self.kind, self.step

    def is_about(self, other: "Judgement") -> bool:
        """Another model moves a finding a little. A stall at another time is another stall."""
        overlap = self.start <= other.end and other.start <= self.end
        return self.subject == other.subject and (overlap or self.kind != "stall")


@dataclass
class Said:
    notes: dict[str, str] = field(default_factory=dict)
    judgements: list[Judgement] = field(default_factory=list)


class Review:
    """The verdicts and notes that are kept with a task's work. A finding is a row of `findings`."""

    def __init__(self, task: Task, workspace: Workspace | None = None) -> None:
        work = (workspace or Workspace.default()).work(task)
        self.path, self._stems = work.folder / REVIEW, work.stems

    def verdicts(self, report: Report) -> list[Verdict | None]:
        """The verdict on each of a report's findings."""
        stored: dict[object, list[Judgement]] = {}
        for each in read_review(self.path).judgements:
            stored.setdefault(each.subject, []).append(each)
        asked = (self._judgement(row, "confirmed") for row in report.findings.itertuples())
        return [
            next((each.verdict for each in stored.get(one.subject, ()) if each.is_about(one)), None)
            for one in asked
        ]

    def applied_to(self, report: Report) -> Report:
        """The report with the notes, without dismissed findings, and sure of confirmed ones."""
        reviewed, verdicts = copy(report), self.verdicts(report)
        reviewed.notes = read_review(self.path).notes
        if any(verdicts):
            table = report.findings.copy()
            confirmed = [verdict == "confirmed" for verdict in verdicts]
            table.loc[confirmed, "confidence"] = 1.0
            table.loc[confirmed, "kind"] = table["kind"].replace("not_found", "skipped")
            table.loc[confirmed, "reason"] = "Confirmed by a person. " + table["reason"]
            kept = table[[verdict != "dismissed" for verdict in verdicts]]
            reviewed.findings = kept.sort_values(
                "confidence", ascending=False, kind="stable", ignore_index=True
            )
        return reviewed

    def judge(self, finding: Any, verdict: Verdict | None) -> None:
        """Confirm or dismiss a finding, or with None, take that back."""
        new = self._judgement(finding, verdict or "dismissed")
        with self._changing() as said:
            others = [each for each in said.judgements if not each.is_about(new)]
            said.judgements = [*others, new] if verdict else others

    def set_note(self, step: str, note: str) -> None:
        with self._changing() as said:
            notes = said.notes | {step: note.encode(errors="replace").decode().strip()}
            said.notes = {name: words for name, words in notes.items() if words}

    def rename(self, names: Mapping[str, str]) -> None:
        """Give steps' notes and verdicts to their new names. Two that merge keep both notes."""
        with self._changing() as said:
            earlier, said.notes = said.notes, {}
            for name, note in earlier.items():
                _add_note(said, names.get(name, name), note)
            for each in said.judgements:
                each.step = names.get(each.step, each.step)

    def add(self, theirs: Said, stems: Mapping[str, str]) -> None:
        """Take in another folder's review, in which our videos have these `stems`."""
        ours = {stem: self._stems[name] for name, stem in stems.items()}
        with self._changing() as said:
            for step, note in theirs.notes.items():
                _add_note(said, step, note)
            for each in (each for each in theirs.judgements if each.recording in ours):
                new = replace(each, recording=ours[each.recording])
                if not any(own.is_about(new) for own in said.judgements):
                    said.judgements.append(new)

    @contextmanager
    def _changing(self) -> Iterator[Said]:
        with locked(self.path.parent):
            said = read_review(self.path)
            yield said
            write_document(self.path, _KIND, VERSION, asdict(said))

    def _judgement(self, finding: Any, verdict: Verdict) -> Judgement:
        # To confirm that a step was not found is to say that it was skipped.
        kind = "skipped" if finding.kind == "not_found" else finding.kind
        where = self._stems[finding.video], finding.run.removeprefix(finding.video)
        return Judgement(*where, kind, finding.step or "", finding.start, finding.end, verdict)


def read_review(path: Path) -> Said:
    """Empty where there is no file. One that is damaged or newer raises a `FormatError`."""
    from pydantic import TypeAdapter, ValidationError

    if not path.exists():
        return Said()
    try:
        return TypeAdapter(Said).validate_python(read_document(path, _KIND, VERSION))
    except ValidationError as error:
        raise FormatError(f"{path} is damaged: an entry is missing or wrong.") from error


def _add_note(said: Said, step: str, note: str) -> None:
    own = said.notes.get(step, "")
    if f"\n{note}\n" not in f"\n{own}\n":
        said.notes[step] = f"{own}\n{note}".strip()
