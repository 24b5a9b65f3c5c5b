"""A timeline small enough for a table cell, as SVG."""

from collections.abc import Sequence

from supfl_core.base.annotations import Step
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.video import Video, as_video
from supfl_core.plots import colour_codes

_WIDTH, _HEIGHT, _PADDING = 320, 22, 4


def strip(video: Video, summary: Summary, steps: Sequence[str] | None = None) -> str:
    """Draw a timeline small enough for a table cell.

    Args:
        video: The video. Its true steps, if it has any, make a thin band at the top.
        summary: Its summary, whose steps are drawn. Idle time is left blank, and a step is in full
            colour up to its confidence, where that was measured.
        steps: The step names in the order that gives them their colours. Pass `task.steps` to have
            the same colours for every video.

    Returns:
        An SVG element of 320 × 30 pixels, as a string. The picture holds no text.

    Raises:
        InputError: `video` is not a `Video`.
    """
    video = as_video(video)
    steps = colour_codes.step_names(video, steps)

    def box(span: Step | FoundStep, code: int, y: float, height: float, opacity: float = 1) -> str:
        scale = _WIDTH / video.duration
        return (
            f'<rect x="{span.start * scale:.1f}" y="{y:.1f}" height="{height:.1f}" '
            f'width="{max((span.end - span.start) * scale - 1, 0.5):.1f}" '
            f'fill="{colour_codes.COLOURS[code]}" opacity="{opacity}"/>'
        )

    truth, found = video.steps or (), summary.steps
    top = 8 if truth else 0
    codes = colour_codes.of_names([step.name for step in truth], steps)
    boxes = [box(step, code, 0, 7) for step, code in zip(truth, codes, strict=True)]
    for step, code in zip(found, colour_codes.of_chapters(video, found, steps), strict=True):
        doubt = 0 if step.confidence is None else (1 - step.confidence) * (_HEIGHT - top)
        if doubt:
            boxes.append(box(step, code, top, doubt, opacity=0.3))
        boxes.append(box(step, code, top + doubt, _HEIGHT - top - doubt))
    shapes = "".join(boxes)
    height = _HEIGHT + 2 * _PADDING
    size = f'width="{_WIDTH}" height="{height}" viewBox="0 -{_PADDING} {_WIDTH} {height}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{shapes}</svg>'
