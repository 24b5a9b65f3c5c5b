"""The formats, and which one a file name asks for."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from supfl_core.base.errors import InputError
from supfl_core.export.cues import write_chapter_list, write_webvtt
from supfl_core.export.data import write_csv, write_embeddings, write_json
from supfl_core.export.item import Contents
from supfl_core.export.movies import write_chaptered, write_reel
from supfl_core.export.storyboard import write_storyboard


@dataclass(frozen=True)
class Format:
    """One kind of file that `export` writes.

    Attributes:
        suffix: How its name ends, with the dot.
        title: Its name for people.
        mime: Its media type, for downloads.
        write: Writes the contents to a path atomically: the file is whole, or as it was before.
        holds_many: Whether one file takes several videos.
        needs_video: Whether it needs the video file, and not only its features.
        needs_embedding: Whether each `Item` needs its `embedding`.
    """

    suffix: str
    title: str
    mime: str
    write: Callable[[Contents, Path], None]
    holds_many: bool = False
    needs_video: bool = False
    needs_embedding: bool = False


FORMATS = {
    "csv": Format(".csv", "Table (CSV)", "text/csv", write_csv, holds_many=True),
    "json": Format(".json", "JSON", "application/json", write_json, holds_many=True),
    "vtt": Format(".vtt", "WebVTT", "text/vtt", write_webvtt),
    "chapters": Format(".txt", "Chapter list", "text/plain", write_chapter_list),
    "mp4": Format(".mp4", "Video with chapters", "video/mp4", write_chaptered, needs_video=True),
    "storyboard": Format(".html", "Storyboard", "text/html", write_storyboard, holds_many=True),
    "reel": Format(".reel.mp4", "Highlight reel", "video/mp4", write_reel, needs_video=True),
    "embeddings": Format(
        ".npz",
        "Embeddings",
        "application/octet-stream",
        write_embeddings,
        holds_many=True,
        needs_embedding=True,
    ),
}


def format_of(path: str | Path, format: str | None = None) -> Format:
    """Find the format that a key or a file's name asks for.

    Args:
        path: A file's name. The longest suffix that fits decides, so ".reel.mp4" is not ".mp4".
        format: A key of `FORMATS`. If it is given, `path` is not looked at.

    Returns:
        The entry of `FORMATS`.

    Raises:
        InputError: The key is unknown, or no suffix fits.
    """
    if format is not None:
        if format not in FORMATS:
            raise InputError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
        return FORMATS[format]
    name = f".{Path(path).name.lower()}"  # With the dot, plain "reel.mp4" is a reel too.
    fitting = [kind for kind in FORMATS.values() if name.endswith(kind.suffix)]
    if not fitting:
        suffixes = ", ".join(kind.suffix for kind in FORMATS.values())
        raise InputError(f"Cannot tell a format from {Path(path).name!r}. End it in {suffixes}.")
    return max(fitting, key=lambda kind: len(kind.suffix))
