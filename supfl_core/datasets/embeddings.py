"""Embeddings that users computed elsewhere, an array per video."""

from collections.abc import Callable, Iterable
from pathlib import Path

from supfl_core.base.arrays import Floats, as_features
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.limits import MAX_ARRAY_BYTES, check_bytes
from supfl_core.base.notes import Notes
from supfl_core.datasets.arrays import ARRAY_SUFFIXES, choose_array, list_arrays
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.datasets.folder.collections import arrays_by_video
from supfl_core.datasets.folder.files import Files, is_paperwork
from supfl_core.datasets.folder.video_names import video_name
from supfl_core.system.storage import reading


def read_embeddings(
    path: str | Path,
    array: str | None = None,
    *,
    within: str | Path | Iterable[str | Path] | None = None,
    on_note: Callable[[str], object] | None = None,
) -> dict[str, Floats]:
    """Read embeddings that were computed elsewhere, one array per video.

    Args:
        path: A folder with a file per video, or one .npz or .h5 file with an array per video. Files
            and arrays are named after their videos.
        array: The name of the array to take, where a video has several.
        within: One folder or several, outside which nothing is opened.
        on_note: Called with a sentence for each decision that reading made.

    Returns:
        Each video's array, (rows, d), by the video's name.

    Raises:
        InputError: The path holds no arrays, or cannot be read.
        FormatError: A file is damaged, or two files are for one video.
        AmbiguousError: A video has several arrays, and `array` names none of them.
        LimitError: The arrays together are too large.
    """
    files, notes = Files.within(within), Notes()
    path = files.check(Path(path).expanduser())
    with reading(path):
        found = (
            _in_folder(path, array, files, notes) if path.is_dir() else _in_file(path, array, notes)
        )
    if not found:
        raise InputError(f"{path} holds no arrays. Save one per video, named after the video.")
    size = sum(stored.nbytes for stored in found.values())
    check_bytes(size, MAX_ARRAY_BYTES, f"The embeddings in {path}", "Load fewer videos at a time.")
    embeddings = {
        name: as_features(stored.read(), f"The embeddings of {name!r} in {stored.path}")
        for name, stored in found.items()
    }
    if on_note:
        for note in notes.sentences():
            on_note(note)
    return embeddings


def _in_folder(
    folder: Path, wanted: str | None, files: Files, notes: Notes
) -> dict[str, StoredArray]:
    found: dict[str, StoredArray] = {}
    for path in files.children(folder)[0]:
        if path.suffix.lower() in ARRAY_SUFFIXES and not is_paperwork(path):
            if (name := video_name(path)) in found:
                raise FormatError(
                    f"{found[name].path} and {path.name} are for one video. Keep one."
                )
            found[name] = choose_array(path, list_arrays(path, notes), wanted, notes)
    return found


def _in_file(path: Path, wanted: str | None, notes: Notes) -> dict[str, StoredArray]:
    if not path.is_file():
        raise InputError(f"{path} does not exist. Give a folder of arrays, or an .npz or .h5 file.")
    arrays = list_arrays(path, notes)
    if arrays and not arrays[0].key:
        return {video_name(path): choose_array(path, arrays, wanted, notes)}
    return arrays_by_video(path, arrays, wanted, notes)
