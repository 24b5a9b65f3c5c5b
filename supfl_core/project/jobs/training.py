"""The job that trains a model, when the user asks for it or as the marks grow."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from supfl_core.base.progress import Epoch
from supfl_core.methods.registry import DEFAULT_METHOD, make_method
from supfl_core.project.jobs.job import Job
from supfl_core.project.jobs.worker import JobContext
from supfl_core.project.opening import TaskRequest, load_source, open_project, source_for_training
from supfl_core.project.project import Project
from supfl_core.project.training_plan import answered, learns_from, training_plan
from supfl_core.signals.cameras import prepare, ready_to_train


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


def train(
    context: JobContext,
    source: TaskRequest,
    method: str,
    seed: int,
    settings: dict[str, Any],
    plan: dict[str, Any],
    automatic: bool = False,
) -> str:
    """Fit and save a model, and return its id. If stopped, it saves what it has learned, if any.

    An `automatic` one saves nothing then, since it would be put to use unasked.
    """
    recipe = {"method": method, "seed": seed, "settings": settings, "plan": plan}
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
    needed = [v for v in plan.train + plan.validation if v.annotated] + answered(task, plan)
    task = prepare(task, needed, workers=None, progress=context.progress)
    plan = training_plan(task, **recipe["plan"])  # Without any that turned out broken.
    model = make_method(recipe["method"], recipe["seed"], **recipe["settings"])
    stopped = False

    def on_epoch(epoch: Epoch) -> bool:
        nonlocal stopped
        count = f"epoch {epoch.number} of {epoch.total}"
        done = epoch.run + epoch.number / (epoch.total or 1)  # One bar covers all runs of the fit.
        what = f"{epoch.stage}, {count}" if epoch.stage else count
        context.update(done, epoch.runs, what, history=[asdict(point) for point in model.history])
        stopped = context.stopping()
        if stopped and (automatic or not any(point.number for point in model.history)):
            context.abandon()
        return stopped

    model.fit(plan.train, plan.validation, on_epoch=on_epoch, unmarked=answered(task, plan))
    words = [model.name] * (model.name != DEFAULT_METHOD) + learns_from(task, plan, type(model))
    words += [*task.spec.signals, "only"] if task.spec.signals != marked.spec.signals else []
    # The settings of a training that was stopped may be those of an endless one.
    facts = {"stopped": stopped, "recipe": {} if stopped else recipe, "automatic": automatic}
    return project.add_model(model, " ".join(words), marked, job=context.job_id, **facts).name
