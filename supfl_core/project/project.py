"""The user's work on one task: its marks, steps, models, notes and jobs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.special_marks import all_marks
from supfl_core.base.summary import Summary
from supfl_core.base.task import Task
from supfl_core.base.text import safe_name
from supfl_core.base.video import Video
from supfl_core.marking import MarkStore, with_marks
from supfl_core.marking.files import sheet_files
from supfl_core.marking.overlay import corrected_in
from supfl_core.marking.steps import Steps
from supfl_core.project.jobs.job import Job, jobs_in
from supfl_core.project.jobs.worker import start_job
from supfl_core.project.judgements import Answer, Judgement, read_judgements, write_judgements
from supfl_core.project.models import (
    UNTRAINED,
    ModelEntry,
    ModelFacts,
    bundled_model,
    free_path,
    models_in,
    move_model,
    naming,
    write_facts,
)
from supfl_core.system.work import Recording, Work, claim, match
from supfl_core.system.workspace import Workspace

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method
    from supfl_core.procedure.report import Report

Role: TypeAlias = Literal["training", "test"]
_AUTOMATIC_KEPT = 2  # The one before the newest may still be in use, or turn out the better.


class Project:
    """The work on a task. Opening and reading it write nothing.

    Args:
        task: The task as it was loaded, without the user's marks.
        workspace: Where the work is kept. By default `Workspace.default()`.
        model: The model in use: one of `models`, or any file. By default the first of `models`.
            Steps that nobody has named yet belong to their model, and so do their notes.
    """

    def __init__(
        self, task: Task, workspace: Workspace | None = None, model: ModelEntry | Path | None = None
    ) -> None:
        self.task, self.workspace, self._model = task, workspace or Workspace.default(), model

    @property
    def work(self) -> Work:
        return self.workspace.work(self.task)

    # Marks and steps

    @cached_property
    def marks(self) -> MarkStore:
        return MarkStore(self.task, self.workspace, self.model.found_steps)

    def marked(self) -> Task:
        """The task with the user's finished marks, as they are now."""
        return with_marks(self.task, self.workspace)

    def corrected(
        self, video: Video, summary: Summary, method: Method[Any] | None = None
    ) -> Summary:
        """The summary, made to agree with the user's marks: by `method`, as in the editor."""
        return corrected_in(self.marks, video, summary, method)

    def change_steps(self, change: Callable[[Steps], Steps]) -> None:
        """Rename, merge, drop or undo, as `Steps` can. The model's steps are among them."""
        ids = self.model.step_ids
        self.marks.change_steps(lambda steps: change(steps.including(ids(steps).values())))

    @property
    def notes(self) -> dict[str, str]:
        """The note on each step that has one, by its name."""
        return self.marks.steps().notes_by_name()

    def set_note(self, step: str, note: str) -> None:
        self.change_steps(lambda steps: steps.noted(step, note))

    # Findings. A finding is a row of a report's `findings`.

    def judge(self, finding: Any, answer: Answer | None) -> None:
        """Confirm or dismiss a finding, or with None, take that back."""
        new = self._judgement(finding, answer or "dismissed")
        if new.step:
            self.change_steps(lambda steps: steps.shown_as(finding.step)[0])
        with self.marks.editing():
            steps, stored = self.marks.steps(), read_judgements(self.work.folder)
            kept = [each for each in stored if not _by_name(each, steps).is_about(new)]
            if answer:
                kept.append(replace(new, step=new.step and steps.shown_as(new.step)[1].id))
            write_judgements(self.work.folder, kept)

    def answers(self, report: Report) -> list[Answer | None]:
        """What the user said of each of a report's findings."""
        steps, stored = self.marks.steps(), dict[object, list[Judgement]]()
        for each in (_by_name(each, steps) for each in read_judgements(self.work.folder)):
            stored.setdefault(each.subject, []).append(each)
        asked = (self._judgement(row, "confirmed") for row in report.findings.itertuples())
        return [
            next((each.verdict for each in stored.get(one.subject, ()) if each.is_about(one)), None)
            for one in asked
        ]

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
        duration = self.task.video(video).duration
        with self.marks.editing():
            new = Judgement(self.work.stems[video], "", "unfamiliar", "", 0, duration, "dismissed")
            kept = [each for each in read_judgements(self.work.folder) if not each.is_about(new)]
            write_judgements(self.work.folder, kept + [new] * sound)

    # Models

    @property
    def models(self) -> dict[str, ModelEntry]:
        """The task's models by id, the best guess first: the newest that suits every video."""
        models = *models_in(self.workspace.models(self.task)), bundled_model(self.task), *UNTRAINED
        ranked = sorted(models, key=lambda model: model.lacks(self.task.videos))
        return {model.id: self._adapted(model) for model in ranked}

    @cached_property
    def model(self) -> ModelEntry:
        """The model in use."""
        if isinstance(self._model, ModelEntry):
            return self._adapted(self._model)
        if self._model is None:
            return next(iter(self.models.values()))
        path = self._model.expanduser().resolve()
        saved = (m for m in self._saved_here() if m.path and m.path.resolve() == path)
        return self._adapted(next(saved, ModelEntry(path.name, path.stem, path)))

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
        folder = claim(self.workspace.work(self.task, alone=True)).folder / "models"
        path = free_path(folder, name.replace(" ", "-") or method.name)
        with suppress(FormatError):  # So that no earlier note comes to stand for a new "Step 2".
            self.marks.change_steps(lambda steps: steps)
        steps = self._steps_if_readable()
        named = [name for name in method.step_names if naming(method, name) == "named"]
        ids = {name: steps.meant_by(name).id for name in named} | facts.pop("steps", {})
        marks = _marks_key(marked or self.marked(), steps)
        facts |= {"marks": marks, "steps": ids, "step_changes": len(steps.changes)}
        write_facts(path, ModelFacts(**facts))
        method.save(path)
        for old in [m for m in models_in(folder) if m.facts.automatic][_AUTOMATIC_KEPT:]:
            self.delete_model(old)
        return path

    def rename_model(self, model: ModelEntry, name: str) -> Path:
        """An automatic model that gets a name is the user's to keep."""
        if not name.strip():
            raise InputError("Type a name for the model.")
        path, facts = self._claimed(model), model.facts
        move_model(path, new := path.with_name(f"{safe_name(name)}.supfl"))
        if facts.automatic:
            write_facts(new, replace(facts, automatic=False))
        return new

    def delete_model(self, model: ModelEntry) -> None:
        move_model(self._claimed(model), None)

    def split_step(self, name: str, videos: Sequence[Video]) -> Path:
        """Save a copy of the model in use, in which one of its discovered steps is two."""
        method: Any = self.model.load()
        split, steps = method.split(name, videos), self.marks.steps()
        ids = {name: steps.shown_as(name)[1].id for name in method.step_names}
        return self.add_model(split, steps=ids, split_from=self.model.id)

    def cautions(self, model: ModelEntry, marked: Task) -> list[str]:
        """What to know before trusting a saved model. `marked` has the user's marks."""
        if not model.modified:
            return []
        if (facts := model.facts).marks is None:
            sheets = sheet_files(self.marks.folder)
            outdated = any(path.stat().st_mtime_ns > model.modified for _, _, path in sheets)
        else:
            outdated = facts.marks != _marks_key(marked, self._steps_if_readable())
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
        return jobs_in(self.workspace.jobs / self.job_kind(what))

    def job_kind(self, what: str) -> str:
        return f"{what}-{fingerprint(self.work.catalogue.key)[:12]}"

    def start_job(self, what: str, target: Callable[..., Any], /, **arguments: Any) -> Job:
        claim(self.work)  # Its catalogue leads to the jobs, whatever becomes of the task's name.
        return start_job(self.workspace, self.job_kind(what), target, **arguments)

    def model_of(self, job: Job) -> ModelEntry | None:
        """The model that a job saved, under whatever name it has now."""
        return next((model for model in self.models.values() if model.facts.job == job.id), None)

    def _saved_here(self) -> list[ModelEntry]:
        folders = dict.fromkeys([self.workspace.models(self.task), self.work.folder / "models"])
        return [model for folder in folders for model in models_in(folder)]

    def _claimed(self, model: ModelEntry) -> Path:
        return claim(self.workspace.work(self.task, alone=True)).folder / "models" / model.id

    def _steps_if_readable(self) -> Steps:
        with suppress(FormatError):  # The task's notes say so, and Mark offers a way out.
            return MarkStore(self.task, self.workspace).steps()
        return Steps()

    def _adapted(self, model: ModelEntry) -> ModelEntry:
        if model.path is None:
            return model
        steps = self._steps_if_readable()
        revision = fingerprint(steps.changes, steps.labels, self.work.stems, sorted(self.trusted))
        return replace(model, revision=revision, adapt=partial(self._as_named_here, model))

    def _as_named_here(self, model: ModelEntry, method: Method[Any]) -> Method[Any]:
        steps = self._steps_if_readable().seen_by(model.found_steps)
        now = {name: steps.get(id) for name, id in model.step_ids(steps).items()}
        names = {name: None if step.dropped else step.name for name, step in now.items()}
        method = copy(method.with_names(names))
        if unnamed := {step.name for step in now.values() if step.naming != "named"}:
            found: Any = method  # `with_names` takes a new name for one that a person gave.
            found.labels = tuple(
                replace(label, naming="numbered") if label.name in unnamed else label
                for label in found.labels
            )
        # Earlier releases' models know their recordings by name alone.
        method.trained_on = tuple(map(self.work.todays_name, method.trained_on))
        method.trusted = self.trusted
        return method

    def _judgement(self, finding: Any, answer: Answer) -> Judgement:
        # To confirm that a step was not found is to say that it was skipped.
        kind = "skipped" if finding.kind == "not_found" else finding.kind
        where = self.work.stems[finding.video], finding.run.removeprefix(finding.video)
        return Judgement(*where, kind, finding.step or "", finding.start, finding.end, answer)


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
