"""The editor of marks and chapters."""

from dataclasses import asdict, replace
from statistics import median_high

from supfl_core.base.content import fingerprint
from supfl_core.base.marked_parts import unmarked_tails
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.datasets import pending
from supfl_core.marking import Layer
from supfl_core.plots.style import PALETTE, step_colours
from supfl_core.views.common.curves import curve_choices
from supfl_core.views.editor.marks import MarkService, digest
from supfl_core.views.editor.suggestions import SuggestionService
from supfl_core.views.view import View


def editor_view(
    marks: MarkService,
    suggestions: SuggestionService,
    task: Task,
    video: Video,
    layer: Layer,
    source: str | None,
    offset: float = 0.0,
) -> View:
    """The editor, on one layer of one video.

    Args:
        marks: Saves the edits.
        suggestions: Gives the model's picks, the map and the pictures.
        task: The task, with the user's finished marks.
        video: The video to edit.
        layer: "marks" or "chapters".
        source: What the host's `videoUrl` turns into the video's address, or None.
        offset: The second of the recording at which that video starts.

    Returns:
        The view.
    """
    store, model = marks.store, suggestions.model
    colours = step_colours(task.steps)
    # Until a model has learned how many marks to suggest, the user's own marks know best.
    counts = [len(each.marks) for each in task.videos if each.marks]
    data = {
        "task": fingerprint(str(store.work.own_folder / "marks")),
        "marks": marks.id,
        "suggestions": suggestions.id,
        "video": video.name,
        "duration": video.duration,
        "source": source,
        "offset": offset,
        "curves": curve_choices(video),
        "has_file": video.path is not None,
        "has_features": not pending(replace(task, videos=(video,)), suggestions.workspace),
        "model": model.title,
        "layer": layer,
        "marks_at": store.marks_at(video.name),
        "tail": unmarked_tails(task.videos).get(video),
        "digest": digest(store, video.name),
        "sheet": store.path(video.name).name,  # So that the editor hears of marks given to it.
        "usual_count": median_high(counts) if counts and model.path is None else None,
        "names": list(colours),
        "palette": PALETTE,
        "steps": [asdict(step) | {"colour": colours[step.name]} for step in video.steps or ()],
    }
    return View("editor", data, (marks, suggestions))
