"""Marks given as pictures: VIDEO/PERSON/Frame<N>.jpeg, as the VSUMM data sets have them."""

import re
from collections.abc import Iterator
from pathlib import Path

from supfl_core.base.annotations import Mark
from supfl_core.base.notes import Notes
from supfl_core.datasets.folder.files import Files
from supfl_core.datasets.folder.layout import Layout, role_of
from supfl_core.datasets.folder.video_names import Names
from supfl_core.datasets.formats.source import Annotation

_FRAME = re.compile(r"frame[ _-]?(\d{1,9})\.(jpe?g|png)", re.I)
_PERSON = re.compile(r"user[ _-]?\d+", re.I)


def read_keyframes(layout: Layout, files: Files, notes: Notes) -> Iterator[tuple[Path, Annotation]]:
    """Each person's folder and marks. Folders that hold none are reported as not read."""
    names = Names(one.name for one in layout.recordings)
    for folder in layout.others:
        if role_of(folder) == "keyframes":
            of_videos = files.children(folder)[1]
        else:
            of_videos = [folder] if names.of_cell(folder.name) else []
        found = [marks for video in of_videos for marks in _people(video, files, notes)]
        if not found and not layout.single:
            notes.add("These folders were not read", folder.name)
        yield from found


def _people(video: Path, files: Files, notes: Notes) -> Iterator[tuple[Path, Annotation]]:
    folders = files.children(video)[1]
    # Programs' summaries are published beside the people's, which are user1, user2 and so on.
    numbered = [folder for folder in folders if _PERSON.fullmatch(folder.name)]
    for folder in folders:
        frames = filter(None, (_FRAME.fullmatch(path.name) for path in files.children(folder)[0]))
        marks = tuple(Mark(max(int(frame[1]) - 1, 0)) for frame in frames)
        if marks and numbered and folder not in numbered:
            notes.add("Keyframe folders beside user1, user2… were not taken as people", folder.name)
        elif marks:
            yield folder, Annotation(video.name, marks=marks, user=folder.name, in_frames=True)
