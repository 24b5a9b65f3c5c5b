"""Telling an earlier export, of this version or an older one, from somebody's own file.

Each test looks for what our writer always does and other programs seldom do.
"""

import re
import zipfile
from functools import partial
from pathlib import Path

from supfl_core.base.errors import FormatError
from supfl_core.export.frames import HEADING
from supfl_core.system.outputs import starts_with
from supfl_core.video.files import open_video

_JSON_TEXT = rb'"(?:[^"\\]|\\.)*+"'
_OUR_TAGS = {"major_brand", "minor_version", "compatible_brands", "encoder", "title", "comment"}

# The whole header, since a column that the user has added holds their work.
is_table = starts_with(
    rb"(\xef\xbb\xbf)?video,start,end,step,"
    rb"(representative,representative_time|confidence(,warning)?)\r\n"
)
is_json = starts_with(
    rb'\{("(title|credit)": %s, )*"videos": \[\{"name": %s, "method": ' % (_JSON_TEXT, _JSON_TEXT)
)
# Numbered cues of one line, each starting where the last one ends.
is_webvtt = starts_with(
    rb"WEBVTT\n(\nNOTE [^\n]*\n)*(\n\d+\n\S+ --> (?P<end>\S+)\n[^\n]+\n(?=\Z|\n\d+\n(?P=end)))+\Z"
)
is_chapter_list = starts_with(rb"(Chapters\n)?(\d+(:\d\d){1,2}(\.\d+)? [^\r\n]+\n)+\Z")
is_frames = starts_with(re.escape(HEADING.encode()))
is_storyboard = starts_with(rb"<!doctype html>\n.*? found by SupFL with <code>")


def is_movie(path: Path) -> bool:
    """An MP4 with chapters and a title, and none of the tags that cameras and editors add."""
    try:
        with open_video(path) as (container, _):
            tags = container.metadata
            is_mp4 = tags.get("major_brand") == "isom"
            return is_mp4 and {"title"} <= set(tags) <= _OUR_TAGS and bool(container.chapters())
    except FormatError:
        return False


def is_zip_of(suffix: str, path: Path) -> bool:
    """An uncompressed archive whose files all end in `suffix`."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False
    return all(
        entry.filename.endswith(suffix) and entry.compress_type == zipfile.ZIP_STORED
        for entry in entries
    )


is_embeddings = partial(is_zip_of, ".npy")
