"""The editor: one timeline, on which the model's steps follow the user's marks."""

from dataclasses import asdict

from supfl_core.base.content import fingerprint
from supfl_core.base.video import Video
from supfl_core.marking.colours import PALETTE, step_colours, step_places
from supfl_core.signals.marked_parts import unmarked_tails
from supfl_core.task import Task
from supfl_core.views.common import curve_choices
from supfl_core.views.editor.service import EditorService, digest
from supfl_core.views.view import View


def editor_view(
    service: EditorService,
    task: Task,
    video: Video,
    source: str | None,
    offset: float = 0.0,
    *,
    review: bool = False,
    at: float = 0.0,
) -> View:
    """The editor, on one video.

    Args:
        service: Saves the edits and solves the steps.
        task: The task, with the user's marks.
        video: The video to edit.
        source: What the host's `videoUrl` turns into the video's address, or None.
        offset: The second of the recording at which that video starts.
        review: Whether to lead through the moments most worth a look. When one lies in another
            video, the editor calls `changed`, and the host shows `service.wanted`.
        at: The second at which the video opens.

    Returns:
        The view.
    """
    project, colours = service.project, step_colours(task.steps)
    by_place = {place: name for name, place in step_places(task.steps).items()}
    starts = [each.marks_at == "start" for each in task.annotated if each.marks]
    data = {
        "task": fingerprint(str(project.work.own_folder / "marks")),
        "service": service.id,
        "video": video.name,
        "duration": video.duration,
        "source": source,
        "offset": offset,
        "at": at,
        "review": review,
        "curves": curve_choices(video),
        "has_file": video.path is not None,
        "has_features": service.model.has_features(video.name),
        "model": project.model.title,
        "model_key": service.model.key,
        "at_starts": all(starts) if starts else project.marks_at() == "start",
        "tail": unmarked_tails(task.videos).get(video),
        "digest": digest(project.sheet(video.name), project.steps()),
        "sheet": project.work.stems[video.name],  # So that the editor hears of marks given to it.
        "names": [by_place.get(place, "") for place in range(max(by_place, default=-1) + 1)],
        "palette": PALETTE,
        "labels": [asdict(step) | {"colour": colours[step.name]} for step in video.steps or ()],
    }
    return View("editor", data, (service,))
