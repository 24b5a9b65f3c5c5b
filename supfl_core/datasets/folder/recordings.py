"""Opening the headers of a task's arrays and video files."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from supfl_core.base.errors import FormatError
from supfl_core.base.notes import Notes
from supfl_core.datasets.arrays import choose_array, is_tcn, list_arrays
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.datasets.folder.layout import RecordingFiles
from supfl_core.datasets.folder.lists import StepNames
from supfl_core.datasets.formats.data_sets import read_tcn_labels
from supfl_core.datasets.formats.source import Annotation
from supfl_core.signals.cameras import note_broken
from supfl_core.video import probe

# Names for the arrays of one video, as opposed to the names of videos.
_KIND_OF_ARRAY = re.compile(
    r"(rgb|flow|audio|depth|pose|layer|block|conv|pool|fc|arr|feat(ure)?s?|embeddings?|labels?"
    r"|logits|data|train|val|test|clip|[ics]3d|resnet|dino(v\d)?|[xyz])[\d_]*",
    re.I,
)


def unpack_collections(
    recordings: Sequence[RecordingFiles], wanted: str | None, notes: Notes
) -> list[RecordingFiles]:
    """Replace a file with an array or a group for each video by its videos.

    That is features.npz or features.h5, or an HDF5 file of any name that has all the features.
    """
    arrayed = [one for one in recordings if one.features]
    path = next((one.features for one in arrayed if one.name.lower() == "features"), None)
    lone = arrayed[0].features if len(arrayed) == 1 and not arrayed[0].video else None
    named_so = path is not None
    path = path or (lone if lone and lone.suffix.lower() in (".h5", ".hdf5") else None)
    arrays = list_arrays(path, notes) if path else []
    if not named_so:
        arrays = _tables_of_videos(arrays, wanted)
    if path is None or not any(array.key for array in arrays) or is_tcn(arrays):
        return list(recordings)
    if not named_so:
        notes.add("This file was read as the features of several videos", path.name)
    by_name = {one.name: one for one in recordings if one.features != path}
    for name, array in arrays_by_video(path, arrays, wanted, notes).items():
        one = by_name.get(name, RecordingFiles(name))
        by_name[name] = replace(one, features=path, array=array, shares_file=True)
    return [by_name[name] for name in sorted(by_name)]


def _tables_of_videos(arrays: Sequence[StoredArray], wanted: str | None) -> list[StoredArray]:
    """The file's two-dimensional arrays if they are several videos', with one feature size."""
    tables = [array for array in arrays if len(array.table_shape) == 2]
    sizes: dict[str, set[int]] = defaultdict(set)
    for array in tables:
        sizes[array.key.removeprefix("features/").partition("/")[0]].update(array.table_shape)
    picked = wanted is not None and wanted.strip("/") in {array.key for array in tables}
    if len(sizes) < 2 or picked or is_tcn(arrays) or any(map(_KIND_OF_ARRAY.fullmatch, sizes)):
        return []
    return tables if set.intersection(*sizes.values()) else []


def arrays_by_video(
    path: Path, arrays: Sequence[StoredArray], wanted: str | None, notes: Notes
) -> dict[str, StoredArray]:
    """Arrays named NAME, or NAME/anything as in the HDF5 files of video summarization."""
    groups = defaultdict(list)
    tops = {array.key.partition("/")[0] for array in arrays}
    for array in arrays:
        parts = array.key.split("/")
        groups[parts[-1] if len(tops) == 1 and parts[0] == "features" else parts[0]].append(array)
    return {
        name: choose_array(path, own, wanted if len(own) > 1 else None, notes)
        for name, own in groups.items()
    }


def open_headers(
    recordings: Sequence[RecordingFiles], wanted: str | None, step_names: StepNames, notes: Notes
) -> tuple[list[RecordingFiles], list[tuple[Path, Annotation]]]:
    """The usable recordings with their arrays, and the labels that lie in the feature files."""
    usable, labels, faults = [], [], []
    for one in recordings:
        if one.features and not one.array:
            arrays = list_arrays(one.features, notes)
            one = replace(one, array=choose_array(one.features, arrays, wanted, notes))
            if one.features and is_tcn(arrays):
                found = read_tcn_labels(arrays, step_names.shared)
                labels.append((one.features, replace(found, video=one.name)))
        elif one.video and not one.features:
            try:
                probe(one.video)
            except FormatError as error:
                faults.append(error)
                note_broken(notes, one.video, error)
                continue
        usable.append(one)
    if not usable:
        raise faults[0]
    return usable, labels
