"""A timeline small enough for a table cell, as SVG."""

from collections.abc import Sequence

from supfl_core.base.annotations import Step
from supfl_core.base.arrays import Ints
from supfl_core.base.summary import Chapter, Summary
from supfl_core.base.video import Video, as_video
from supfl_core.plots import colour_codes

_WIDTH, _HEIGHT, _PADDING = 320, 22, 4


def strip(video: Video, summary: Summary, steps: Sequence[str] | None = None) -> str:
    """Draw a timeline small enough for a table cell.

    Args:
        video: The video. Its true steps, if it has any, make a thin band at the top.
        summary: Its summary, whose chapters are drawn.
        steps: The step names in the order that gives them their colours. Pass `task.steps` to have
            the same colours for every video.

    Returns:
        An SVG element of 320 × 30 pixels, as a string. The picture holds no text.

    Raises:
        InputError: `video` is not a `Video`.
    """
    video = as_video(video)
    steps = colour_codes.step_names(video, steps)

    def band(spans: Sequence[Step | Chapter], colours: Ints, y: int, height: int) -> str:
        scale = _WIDTH / video.duration
        return "".join(
            f'<rect x="{span.start * scale:.1f}" y="{y}" height="{height}" '
            f'width="{max((span.end - span.start) * scale - 1, 0.5):.1f}" '
            f'fill="{colour_codes.COLOURS[code]}"/>'
            for span, code in zip(spans, colours, strict=True)
        )

    truth, chapters = video.steps or (), summary.chapters
    top = 8 if truth else 0
    above = band(truth, colour_codes.of_names([step.name for step in truth], steps), 0, 7)
    below = band(chapters, colour_codes.of_chapters(video, chapters, steps), top, _HEIGHT - top)
    height = _HEIGHT + 2 * _PADDING
    size = f'width="{_WIDTH}" height="{height}" viewBox="0 -{_PADDING} {_WIDTH} {height}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{above}{below}</svg>'
