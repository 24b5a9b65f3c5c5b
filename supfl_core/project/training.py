"""Making a model, the same in the app and the command: from marks or with none, and what next."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from supfl_core.base.annotations import Mark
from supfl_core.base.errors import SupFLError
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.text import counted
from supfl_core.base.video import Video
from supfl_core.datasets.extraction import pending, prepare, ready_to_train
from supfl_core.marking import Add, Finish, MarkStore
from supfl_core.methods.discovery.method import DiscoveredSteps, discover_steps
from supfl_core.methods.protocol import Method
from supfl_core.methods.registry import DEFAULT_METHOD, make_method
from supfl_core.procedure.priorities import next_to_mark
from supfl_core.project.jobs import Abandoned, Job, JobContext
from supfl_core.project.opening import TaskRequest, load_source, open_project, source_for_training
from supfl_core.project.project import Project
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task

_MOST_COMPARED = 40  # Choosing reads the features of every video that it compares.


@dataclass(frozen=True)
class TrainingPlan:
    """`answered` are the recordings outside `test` of which only some moments are marked."""

    train: list[Video]
    validation: list[Video]
    test: list[Video]
    answered: list[Video]

    @property
    def annotated(self) -> list[Video]:
        return [video for video in self.train + self.validation if video.annotated]

    def learns_from(self, method: type[Method[Any]]) -> list[str]:
        """What a model would learn from, as in "5 videos" and "12 answers"."""
        answered = self.answered if method.learns_from_answers else []
        answers = sum(len(video.marks) + len(video.idle) for video in answered)
        videos = counted(len(self.annotated), "video")
        return [videos, counted(answers, "answer")] if answers else [videos]

    def fit(self, method: Method[Any], on_epoch: OnEpoch | None = None) -> None:
        method.fit(self.train, self.validation, on_epoch=on_epoch, unmarked=self.answered)


def training_plan(task: Task, *, hold_out: bool = False, split: int | None = None) -> TrainingPlan:
    """Use a split if the task has its own or one is asked for, and else every annotated video.

    With no validation videos, a method that needs some sets them aside itself.
    """
    is_split = task.splits or hold_out or split is not None or not task.annotated
    train, validation, test = task.split(split) if is_split else (task.annotated, [], [])
    begun = (video for video in task.videos if not video.exhaustive and (video.marks or video.idle))
    return TrainingPlan(train, validation, test, [video for video in begun if video not in test])


def retrain(project: Project, source: TaskRequest) -> Job | None:
    """Train as the model in use was trained, on the marks as they are now.

    A training that is under way runs once more when it is done. Nothing is trained while the model
    in use knows more recordings than are marked, as one from elsewhere may: it is likely better.
    """
    known = project.model.header.get("trained_on", ())
    if len(project.marked().annotated) < max(len(known), 1):
        return None
    if running := [job for job in project.jobs("train") if job.running]:
        running[-1].ask_again()
        return running[-1]
    default = {"method": DEFAULT_METHOD, "seed": 0, "settings": {}, "plan": {}}
    recipe = project.model.facts.recipe or default
    return project.start_job("train", train, source=source, automatic=True, **recipe)


def train(context: JobContext, source: TaskRequest, automatic: bool = False, **recipe: Any) -> str:
    """The job that saves a model, and returns its id. If stopped, it saves what it has learned.

    An `automatic` one saves nothing then, since it would be put to use unasked. The `recipe` has
    the `method`, its `seed` and `settings`, and as `plan` the keywords of `training_plan`.
    """
    saved = _fit_and_save(context, source, recipe, automatic)
    while context.asked_again():
        saved = _fit_and_save(context, source, recipe, automatic=True)
    return saved


def _fit_and_save(
    context: JobContext, source: TaskRequest, recipe: Mapping[str, Any], automatic: bool
) -> str:
    context.progress(0, 0, "Reading the videos")
    load = partial(load_source, workspace=context.workspace)
    source = source_for_training(source, load, context.workspace)
    project, marked = open_project(source, context.workspace)
    task = ready_to_train(marked)
    plan = training_plan(task, **recipe["plan"])
    task = prepare(task, plan.annotated + plan.answered, workers=None, progress=context.progress)
    plan = training_plan(task, **recipe["plan"])  # Without any that turned out broken.
    model = make_method(recipe["method"], recipe["seed"], **recipe["settings"])
    stopped = False

    def on_epoch(epoch: Epoch) -> bool:
        nonlocal stopped
        count = f"epoch {epoch.number} of {epoch.total}"
        done = epoch.run + epoch.number / (epoch.total or 1)  # One bar covers all runs of the fit.
        what = f"{epoch.stage}, {count}" if epoch.stage else count
        context.update(done, epoch.runs, what, history=[asdict(point) for point in model.history])
        stopped = context.job.stopping
        if stopped and (automatic or not any(point.number for point in model.history)):
            raise Abandoned
        return stopped

    plan.fit(model, on_epoch)
    words = [model.name] * (model.name != DEFAULT_METHOD) + plan.learns_from(type(model))
    words += [*task.spec.signals, "only"] if task.spec.signals != marked.spec.signals else []
    # The settings of a training that was stopped may be those of an endless one.
    facts = {"stopped": stopped, "recipe": {} if stopped else recipe, "automatic": automatic}
    return project.add_model(model, " ".join(words), marked, job=context.job.id, **facts).name


def worth_marking(method: Method[Any], task: Task, tested: Collection[str] = ()) -> str | None:
    """The video to mark next, or None if only `tested` ones are left. Nothing is extracted."""
    left = [v for v in task.videos if not (v.annotated or v.name in tested)][:_MOST_COMPARED]
    marked = task.annotated[:_MOST_COMPARED]
    waiting = pending(replace(task, videos=(*left, *marked))) if left else []
    unmarked, marked = ([v for v in some if v not in waiting] for some in (left, marked))
    with suppress(SupFLError):  # The model may not fit them, and any video is worth marking.
        if unmarked:
            return next_to_mark(method, unmarked, marked)[0]
    return left[0].name if left else None


def why_no_verdict(method: Method[Any], stopped: bool = False) -> str:
    """What to say of a model that has no verdict, and how to get one."""
    if method.name != DEFAULT_METHOD:
        why = f"only {DEFAULT_METHOD} tries itself on marks that it has not seen. Train that, or "
        why += "score this method on Compare or with supfl benchmark"
    elif len(method.trained_on) < 2:
        why = "with one marked recording, none can be held out. Mark another, and train again"
    elif stopped:
        why = "it was stopped before it was tried on held-out marks. Train again, to the end"
    else:
        why = "it comes from an earlier release, or was never tried on held-out marks. Train again"
    return f"This model has no verdict: {why}."


def discover(context: JobContext, source: TaskRequest, count: int) -> str:
    """The job that finds steps without marks, saves them as a model, and returns its id."""
    context.progress(0, 0, "Reading the videos")
    project, task = open_project(source, context.workspace)
    model = discover_steps(task.videos, count, order=task.order, progress=context.progress)
    name = f"discovered-in-{counted(len(task.videos), 'video')}"
    return project.add_model(model, name, marked=task, job=context.job.id).name


def keep_as_marks(
    task: Task,
    method: DiscoveredSteps,
    videos: Sequence[Video],
    workspace: Workspace | None = None,
) -> list[str]:
    """Give videos a finished mark for each step that was found in them.

    Only a name that the user gave or confirmed goes into the marks. The other steps get marks
    without a name, since training would take a step with no mark for idle time.

    Args:
        task: The task as it was loaded, without the user's marks.
        method: The steps, as the user has named them.
        videos: Those whose steps the user confirms. One is passed over if it is unfamiliar, or has
            labels or marks already.
        workspace: Where the marks are kept. By default `Workspace.default()`.

    Returns:
        The names of the videos that got marks.
    """
    store, done = MarkStore(task, workspace), []
    for video in videos:
        if video.steps or store.sheet(video.name).pins:
            continue
        summary = method.summarize(video)
        if summary.familiar and summary.steps:
            marks = {
                f"found-{i}": Mark((s.start + s.end) / 2, s.name if s.naming == "named" else "")
                for i, s in enumerate(summary.steps)
            }
            store.apply(video.name, Add(marks, marks_at="middle"))
            store.apply(video.name, Finish())
            done.append(video.name)
    return done
