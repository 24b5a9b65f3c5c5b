"""The user's work on one task: its marks, steps, models, notes, judgements and jobs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, InputError, ModelError
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video, all_marks
from supfl_core.marking import MarkStore, overlay, with_marks
from supfl_core.marking.files import sheet_files
from supfl_core.marking.overlay import FACTS, ModelFacts
from supfl_core.marking.steps import ModelSteps, Steps
from supfl_core.project.jobs import Job, jobs_of, start_job
from supfl_core.project.models import UNTRAINED, ModelEntry, bundled_model, free_path, models_in
from supfl_core.scores.picks import available_scores
from supfl_core.system.escaping import safe_name
from supfl_core.system.storage import file_key
from supfl_core.system.stored import StoredFile
from supfl_core.system.work import Recording, match
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method
    from supfl_core.project.report import Report

Decision: TypeAlias = Literal["confirmed", "dismissed"]
Role: TypeAlias = Literal["training", "test"]
_AUTOMATIC_KEPT = 2  # The one before the newest may still be in use, or turn out the better.


@dataclass(frozen=True)
class Judgement:
    """What the user said of one finding.

    `recording` is the video's stem and `step` the step's id, so both outlast a renaming.
    """

    recording: str
    cycle: str
    kind: str
    step: str
    start: float
    end: float
    verdict: Decision

    @property
    def vouches(self) -> bool:
        """Whether it says that a whole recording is sound, though a model found it unfamiliar."""
        return (self.cycle, self.kind, self.verdict) == ("", "unfamiliar", "dismissed")

    def is_about(self, other: Judgement) -> bool:
        """Another model moves a finding a little. A stall at another time is another stall."""
        if self.kind == "stall" and (other.end < self.start or self.end < other.start):
            return False
        subject = self.recording, self.cycle, self.kind, self.step
        return subject == (other.recording, other.cycle, other.kind, other.step)


Judgements: TypeAlias = list[Judgement]
JUDGEMENTS = StoredFile[Judgements]("judgements.json", "judgements", 1, Judgements, "judgements")
_RELEASED = StoredFile[Judgements]("review.json", "review", 1, Judgements, "judgements")


def read_judgements(folder: Path) -> Judgements:
    stored = JUDGEMENTS.read(folder)
    return list(_RELEASED.read(folder) or () if stored is None else stored)


class Project(MarkStore):
    """The work on a task: its marks, and all that rests on them. Reading it writes nothing.

    Args:
        task: The task as it was loaded, without the user's marks.
        workspace: Where the work is kept. By default `Workspace.default()`.
        model: The model in use: one of `models`, or any file. By default the first of `models`.
            Steps that nobody has named yet belong to their model, and so do their notes.
    """

    def __init__(
        self, task: Task, workspace: Workspace | None = None, model: ModelEntry | Path | None = None
    ) -> None:
        super().__init__(task, workspace)
        self._model = model

    # Marks and steps

    def marked(self) -> Task:
        """The task with the user's finished marks, as they are now."""
        return with_marks(self.task, self.workspace)

    def corrected(
        self, video: Video, summary: Summary, method: Method[Any] | None = None
    ) -> Summary:
        """The summary, made to agree with the user's marks: by `method`, as in the editor."""
        return overlay.corrected_in(self, video, summary, method)

    def steps(self) -> Steps:
        return super().steps().seen_by(self._found)

    def change_steps(self, change: Callable[[Steps], Steps]) -> Steps:
        """Rename, merge, drop or undo, as `Steps` can. The model's steps are among them."""
        ids = {}
        with suppress(ModelError):  # The pages that need the model say why it cannot be used.
            ids = overlay.step_ids(self.model.read(), self.steps(), self._facts)
        return super().change_steps(lambda steps: change(steps.including(ids.values())))

    @property
    def notes(self) -> dict[str, str]:
        """The note on each step that has one, by its name."""
        return self.steps().notes_by_name()

    def set_note(self, step: str, note: str) -> None:
        self.change_steps(lambda steps: steps.noted(step, note))

    # Findings. A finding is a row of a report's `findings`.

    def judge(self, finding: Any, answer: Decision | None) -> None:
        """Confirm or dismiss a finding, or with None, take that back."""
        self._keep(self._judgement(finding, answer or "dismissed"), bool(answer))

    def answers(self, report: Report) -> list[Decision | None]:
        """What the user said of each of a report's findings."""
        steps = self.steps()
        stored = [_by_name(each, steps) for each in read_judgements(self.work.folder)]
        asked = (self._judgement(row, "confirmed") for row in report.findings.itertuples())
        return [next((x.verdict for x in stored if x.is_about(one)), None) for one in asked]

    def reviewed(self, report: Report) -> Report:
        """The report with the notes, without dismissed findings, and sure of confirmed ones."""
        reviewed, answers = copy(report), self.answers(report)
        reviewed.notes = self.notes
        if any(answers):
            table = report.findings.copy()
            confirmed = [answer == "confirmed" for answer in answers]
            table.loc[confirmed, "confidence"] = 1.0
            reasons = table["reason"].mask(table["kind"] == "not_found", "It was left out.")
            table.loc[confirmed, "reason"] = "Confirmed by a person. " + reasons
            table.loc[confirmed, "kind"] = table["kind"].replace("not_found", "skipped")
            kept = table[[answer != "dismissed" for answer in answers]]
            reviewed.findings = kept.sort_values(
                "confidence", ascending=False, kind="stable", ignore_index=True
            )
        return reviewed

    @property
    def trusted(self) -> frozenset[str]:
        """The recordings that the user says are sound. No model here finds them unfamiliar."""
        stems: set[str] = set()
        with suppress(FormatError):  # Procedure says so.
            stems = {j.recording for j in read_judgements(self.work.folder) if j.vouches}
        return frozenset(name for name, stem in self.work.stems.items() if stem in stems)

    def trust(self, video: str, sound: bool = True) -> None:
        """Overrule "unfamiliar", as dismissing that finding does, or take that back."""
        stem, duration = self.work.stems[video], self.task.video(video).duration
        self._keep(Judgement(stem, "", "unfamiliar", "", 0, duration, "dismissed"), sound)

    def _judgement(self, finding: Any, answer: Decision) -> Judgement:
        # To confirm that a step was not found is to say that it was skipped.
        kind = "skipped" if finding.kind == "not_found" else finding.kind
        where = self.work.stems[finding.video], finding.run.removeprefix(finding.video)
        return Judgement(*where, kind, finding.step or "", finding.start, finding.end, answer)

    def _keep(self, new: Judgement, holds: bool) -> None:
        """Forget what was said of the same finding, and store `new` if it `holds`."""
        with self.work.editing() as work:
            stored, steps = read_judgements(work.folder), self.steps()
            if new.step:
                steps = self.change_steps(lambda steps: steps.shown_as(new.step)[0])
            kept = [each for each in stored if not _by_name(each, steps).is_about(new)]
            if holds:
                kept.append(replace(new, step=new.step and steps.shown_as(new.step)[1].id))
            JUDGEMENTS.write(work.folder, kept)

    # Models

    @property
    def models(self) -> dict[str, ModelEntry]:
        """The task's models by id, the best guess first: the newest that suits every video."""
        models = *models_in(self.workspace.models(self.task)), bundled_model(self.task), *UNTRAINED
        ranked = sorted(models, key=lambda model: model.lacks(self.task.videos))
        return {model.id: model for model in ranked}

    @cached_property
    def model(self) -> ModelEntry:
        """The model in use."""
        if isinstance(self._model, ModelEntry):
            return self._model
        if self._model is None:
            return next(iter(self.models.values()))
        path = self._model.expanduser().resolve()
        saved = (m for m in self._saved_here() if m.path and m.path.resolve() == path)
        return next(saved, ModelEntry(path.name, path.stem, path))

    def load(self) -> Method[Any]:
        """The method in use, with the names that steps and recordings have now."""
        steps = self._readable_steps().seen_by(self._found)
        method = overlay.with_task_names(self.model.read(), steps, self._facts)
        # Earlier releases' models know their recordings by name alone.
        names = tuple(map(self.work.todays_name, method.trained_on))
        method.provenance = replace(method.provenance, names=names)
        method.trusted = self.trusted
        return method

    @cached_property
    def model_key(self) -> str:
        """Changes with what `load` gives."""
        if self.model.path is None:
            return self.model.id
        steps, stems = self._readable_steps(), self.work.stems
        return fingerprint(self.model, steps.changes, steps.labels, stems, sorted(self.trusted))

    def newest_saved(self) -> Path | None:
        """The last model saved for the task, or for the folder that its one video lies in."""
        return next((m.path for m in self._saved_here() if not m.lacks(self.task.videos)), None)

    def add_model(
        self, method: Method[Any], name: str = "", marked: Task | None = None, **facts: Any
    ) -> Path:
        """Save a model under a name that no other model of the task has.

        `marked` has the marks that it was trained on, if those may have changed since. `facts` are
        fields of `ModelFacts`.
        """
        with suppress(FormatError):  # So that no earlier note comes to stand for a new "Step 2".
            super().change_steps(lambda steps: steps)
        steps = self._readable_steps()
        named = (x for x in method.step_names if overlay.naming(method, x) == "named")
        ids = {name: steps.meant_by(name).id for name in named} | facts.pop("steps", {})
        marks = _marks_key(marked or self.marked(), steps)
        facts |= {"marks": marks, "steps": ids, "step_changes": len(steps.changes)}
        with self._editing_models() as folder:
            path = free_path(folder, name.replace(" ", "-") or method.name)
            FACTS.write(folder, ModelFacts(**facts), path.stem)
            method.save(path)
            for old in [m for m in models_in(folder) if m.facts.automatic][_AUTOMATIC_KEPT:]:
                self.delete_model(old)
        return path

    def rename_model(self, model: ModelEntry, name: str) -> Path:
        """It keeps its date, and so its place. An automatic one is the user's from then on."""
        if not name.strip():
            raise InputError("Type a name for the model.")
        facts = model.facts
        with self._editing_models() as folder:
            path, new = folder / model.id, folder / f"{safe_name(name)}.supfl"
            if new.exists() and not new.samefile(path):
                raise InputError(f"Another model is called {new.stem!r}. Choose a different name.")
            path.rename(new)
            with suppress(FileNotFoundError):  # The first release kept no facts.
                FACTS.path(folder, path.stem).replace(FACTS.path(folder, new.stem))
            if facts.automatic:
                FACTS.write(folder, replace(facts, automatic=False), new.stem)
        return new

    def delete_model(self, model: ModelEntry) -> None:
        with self._editing_models() as folder:
            (path := folder / model.id).unlink(missing_ok=True)
            FACTS.path(folder, path.stem).unlink(missing_ok=True)

    def split_step(self, name: str, videos: Sequence[Video]) -> Path:
        """Save a copy of the model in use, in which one of its discovered steps is two."""
        method: Any = self.load()
        split, steps = method.split(name, videos), self.steps()
        ids = {name: steps.shown_as(name)[1].id for name in method.step_names}
        return self.add_model(split, steps=ids, split_from=self.model.id)

    def cautions(self, model: ModelEntry, marked: Task) -> list[str]:
        """What to know before trusting a saved model. `marked` has the user's marks."""
        if not model.modified:
            return []
        if (facts := model.facts).marks is None:
            sheets = sheet_files(self.work.folder)
            outdated = any(path.stat().st_mtime_ns > model.modified for path in sheets)
        else:
            outdated = facts.marks != _marks_key(marked, self._readable_steps())
        return ["stopped early"] * facts.stopped + ["older than the marks"] * outdated

    def roles(self, marked: Task) -> dict[str, Role]:
        """The role of each video that has one, under the model in use. Validation is training.

        A task with published splits has the roles of the first one whose test videos the model
        never saw. In any other, a trained model is tested by the annotated videos that it did not
        learn from.
        """
        names, contents = (self.model.header.get(key, ()) for key in ("trained_on", "recordings"))
        learned = map(Recording, map(self.work.todays_name, names), contents)
        entries = {str(i): recording for i, recording in enumerate(learned)}
        seen = set(match(entries, self.work.opened.contents))
        roles: dict[str, Role] = {}
        if marked.splits:
            fair = [n for n, split in marked.splits.items() if seen.isdisjoint(split.test)]
            train, validation, test = marked.split(min(fair or marked.splits))
            roles |= {video.name: "training" for video in train + validation}
            roles |= {video.name: "test" for video in test}
        elif entries:
            roles |= {video.name: "test" for video in marked.annotated}
        return roles | {video.name: "training" for video in marked.videos if video.name in seen}

    # Jobs

    def jobs(self, what: str) -> list[Job]:
        """The jobs that do `what` for this task, however it is read, oldest first."""
        return jobs_of(self.workspace, self.job_kind(what))

    def job_kind(self, what: str) -> str:
        return f"{what}-{fingerprint(self.work.catalogue.key)[:12]}"

    def start_job(self, what: str, target: Callable[..., Any], /, **arguments: Any) -> Job:
        self.work.claim()  # Its catalogue leads to the jobs, whatever becomes of the task's name.
        return start_job(self.workspace, self.job_kind(what), target, **arguments)

    def model_of(self, job: Job) -> ModelEntry | None:
        """The model that a job saved, under whatever name it has now."""
        return next((model for model in self.models.values() if model.facts.job == job.id), None)

    @contextmanager
    def _editing_models(self) -> Iterator[Path]:
        with self.workspace.work(self.task, alone=True).editing() as work:
            yield work.folder / "models"

    def _saved_here(self) -> list[ModelEntry]:
        folders = dict.fromkeys([self.workspace.models(self.task), self.work.folder / "models"])
        return [model for folder in folders for model in models_in(folder)]

    @property
    def _facts(self) -> ModelFacts | None:
        return self.model.facts if self.model.modified else None

    @cached_property
    def _found(self) -> ModelSteps:
        """Only a model with steps of its own is read for this, so marking waits for no other."""
        model = self.model
        if model.path and (model.is_discovered or model.numbers_steps):
            with suppress(ModelError):
                return overlay.found_steps(model.read(), model.path, model.facts)
        return ModelSteps(file_key(model.path) if model.path else model.id)

    def _readable_steps(self) -> Steps:
        """The task's steps, whatever model is in use."""
        with suppress(FormatError):  # The task's notes say so, and Mark offers a way out.
            return super().steps()
        return Steps()


def _by_name(judgement: Judgement, steps: Steps) -> Judgement:
    """With its step as a report calls it. One that no report shows now keeps its id."""
    step = steps.get(judgement.step)
    return replace(judgement, step=step.name) if steps.is_visible(step) else judgement


def _marks_key(task: Task, steps: Steps) -> str:
    """Changes with the marks and labels, and not with the names of videos or steps."""

    @lru_cache
    def id_of(name: str) -> str:
        return name and steps.meant_by(name).id

    def annotations(video: Video) -> str:
        # Labels that count frames, or run to the end, have other times at another frame rate.
        labels = [id_of(step.name) for step in video.steps or ()]
        marks = [(float(mark.time), id_of(mark.name)) for mark in all_marks(video)]
        return repr((labels, marks, video.marks and video.marks_at))

    return fingerprint(*sorted(annotations(v) for v in task.videos if v.marks or v.steps))


@dataclass(frozen=True, eq=False)
class VideoResult:
    """One video. `summary` and the scores are the model's. `final` is shown and exported."""

    video: Video
    summary: Summary
    final: Summary
    trained_on: bool

    @property
    def corrected(self) -> bool:
        return self.final is not self.summary

    @cached_property
    def scores(self) -> dict[str, float]:
        return available_scores(self.video, self.summary)


def result_for(
    project: Project,
    video: Video,
    method: Method[Any],
    *,
    k: int | None = None,
    lam: float | None = None,
    min_length: float = 0,
) -> VideoResult:
    summary = method.summarize(video, k=k, lam=lam, min_length=min_length)
    final = project.corrected(video, summary, method)
    return VideoResult(video, summary, final, method.learned_from(video))
