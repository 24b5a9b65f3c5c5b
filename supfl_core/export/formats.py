"""The formats, and which one a file name asks for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from supfl_core.base.errors import InputError
from supfl_core.base.video import Video
from supfl_core.export import writers
from supfl_core.export.item import Contents, Item
from supfl_core.export.lerobot import check_data_set, episodes_in, write_data_set
from supfl_core.export.pages import write_storyboard

COVERS_VIDEO = (
    "This format cannot show idle time. So each chapter lasts until the next step starts, and the "
    "first starts with the video."
)


@dataclass(frozen=True)
class ExportFormat:
    """One kind of file that `export` writes.

    Attributes:
        suffix: How its name ends, with the dot. Empty if its files have no ending.
        title: Its name for people.
        write: Writes the contents to a path atomically: the file is whole, or as it was before.
        holds_many: Whether one file takes several videos.
        needs_video: Whether it needs the video file, and not only its features.
        needs_probabilities: Whether each `Item` needs a `method` that has `probabilities`.
        needs_step: Whether it shows the instances of one step. Unless it `holds_many`, each of them
            gets a file.
        covers_video: Whether it has no way to show idle time, and so holds the summary's `chapters`
            in place of its `steps`.
        file_names: Gives the names of its files in a folder from those of the videos, where
            another program expects certain names. Then a path with no ending is a folder.
        caution: Says why an item's file would not work where it is going, or else gives "".
        check_folder: For a format that `write`s one whole folder, says if that may be done.
            It gets the videos, the folder and `force`, and raises an `InputError` to refuse.
        held: For a format that more videos can be added to, names those of them that a path has.
    """

    suffix: str
    title: str
    write: Callable[[Contents, Path], None]
    holds_many: bool = False
    needs_video: bool = False
    needs_probabilities: bool = False
    needs_step: bool = False
    covers_video: bool = False
    file_names: Callable[[Sequence[str]], list[str]] | None = None
    caution: Callable[[Item], str] | None = None
    check_folder: Callable[[Sequence[Video], Path, bool], None] | None = None
    held: Callable[[Sequence[Video], Path], set[str]] | None = None


_TABLE = ExportFormat(
    ".csv", "Steps (CSV)", writers.write_csv, holds_many=True, held=writers.videos_in_table
)
_LEROBOT = ExportFormat(
    "",
    "LeRobot data set",
    write_data_set,
    holds_many=True,
    check_folder=check_data_set,
    held=episodes_in,
)
_CLIPS = ExportFormat(
    ".mp4", "Clips of a step", writers.write_steps, needs_video=True, needs_step=True
)
_STEP_REEL = replace(_CLIPS, suffix=".reel.mp4", title="Reel of a step", holds_many=True)
FORMATS = {
    "csv": _TABLE,
    "json": ExportFormat(
        ".json", "JSON", writers.write_json, holds_many=True, held=writers.videos_in_json
    ),
    "vtt": ExportFormat(".vtt", "WebVTT", writers.write_webvtt),
    "chapters": ExportFormat(
        ".txt",
        "Chapter list",
        writers.write_chapter_list,
        covers_video=True,
        caution=writers.ignored_by_youtube,
    ),
    "mp4": ExportFormat(
        ".mp4", "Video with chapters", writers.write_chaptered, needs_video=True, covers_video=True
    ),
    "storyboard": ExportFormat(".html", "Storyboard", write_storyboard, holds_many=True),
    "reel": ExportFormat(".reel.mp4", "Highlight reel", writers.write_reel, needs_video=True),
    "clips": _CLIPS,
    "probabilities": replace(
        _TABLE,
        suffix=".probabilities.csv",
        title="Probabilities (CSV)",
        write=writers.write_probabilities,
        needs_probabilities=True,
        file_names=lambda _: ["probabilities.csv"],
    ),
    "embeddings": ExportFormat(".npz", "Embeddings", writers.write_embeddings, holds_many=True),
    "steps": replace(_TABLE, file_names=lambda _: ["steps.csv"]),
    "frames": ExportFormat(
        "", "Frame labels (MS-TCN)", writers.write_frames, file_names=writers.frame_file_names
    ),
    "lerobot": _LEROBOT,
    "lerobot-0.5": replace(
        _LEROBOT,
        title="Data set for LeRobot 0.4 or 0.5",
        write=partial(write_data_set, language=False),
    ),
}


def format_of(path: str | Path, format: str | None = None, step: str | None = None) -> ExportFormat:
    """Find the format that a key or a file's name asks for.

    Args:
        path: A file's name. The longest suffix that fits decides, so ".reel.mp4" is not ".mp4".
            Of two formats with one suffix it is the first, so ".csv" is "csv" and not "steps".
        format: A key of `FORMATS`. If it is given, `path` is not looked at.
        step: The name of the one step to show, if any. A reel then has all its instances.

    Returns:
        The entry of `FORMATS`.

    Raises:
        InputError: The key is unknown, no suffix fits, or `step` is lacking or has no use.
    """
    kind = _named(path, format)
    if step is None and kind.needs_step:
        raise InputError("Clips are of one step. Name it with --step (in Python, step=).")
    if step is None or kind.needs_step:
        return kind
    if kind is FORMATS["reel"] or (kind.needs_video and format is None):
        return _STEP_REEL
    raise InputError("--step goes with --format clips, or with a reel, as in --out step.reel.mp4.")


def _named(path: str | Path, format: str | None) -> ExportFormat:
    if format is not None:
        if format not in FORMATS:
            raise InputError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
        return FORMATS[format]
    name = f".{Path(path).name.lower()}"  # With the dot, plain "reel.mp4" is a reel too.
    fitting = [kind for kind in FORMATS.values() if kind.suffix and name.endswith(kind.suffix)]
    if not fitting:
        suffixes = ", ".join(dict.fromkeys(kind.suffix for kind in FORMATS.values() if kind.suffix))
        raise InputError(
            f"Cannot tell a format from {Path(path).name!r}. End it in {suffixes}, "
            "or give --format."
        )
    return max(fitting, key=lambda kind: len(kind.suffix))
