"""Files that hold the arrays of many recordings: features.npz, features.h5, and robomimic's."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from supfl_core.base.notes import Notes
from supfl_core.base.segments import check_fps
from supfl_core.datasets.arrays import choose_array, is_tcn, list_arrays
from supfl_core.datasets.arrays.binary import hdf5_datasets
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.datasets.folder.layout import RecordingFiles
from supfl_core.datasets.request import LoadRequest

_ROBOMIMIC = re.compile(r"data/(demo_\d+)/(actions|states|obs/.+)")
# Names for the arrays of one video, as opposed to the names of videos.
_KIND_OF_ARRAY = re.compile(
    r"(rgb|flow|audio|depth|pose|layer|block|conv|pool|fc|arr|feat(ure)?s?|embeddings?|labels?"
    r"|logits|data|train|val|test|clip|[ics]3d|resnet|dino(v\d)?|[xyz])[\d_]*",
    re.I,
)


def unpack_collections(
    recordings: list[RecordingFiles], request: LoadRequest
) -> list[RecordingFiles]:
    """Replace a file with an array or a group for each video by its videos.

    That is features.npz or features.h5, or an HDF5 file of any name that has all the features.
    """
    wanted, notes = request.settings.array, request.notes
    arrayed = [(one, one.features) for one in recordings if one.features]
    paths = [path for one, path in arrayed if one.name.lower() == "features"]
    if not (named_so := bool(paths)) and len(arrayed) == 1:
        paths = [p for one, p in arrayed if p.suffix.lower() in (".h5", ".hdf5") and not one.video]
    if not paths:
        return recordings
    arrays = list_arrays(path := paths[0], notes)
    if any(_ROBOMIMIC.fullmatch(array.key) for array in arrays):
        return _demonstrations(path, arrays, notes)
    if not named_so:
        arrays = _tables_of_videos(arrays, wanted)
    if not any(array.key for array in arrays) or is_tcn(arrays):
        return recordings
    if not named_so:
        notes.add("This file was read as the features of several videos", path.name)
    by_name = {one.name: one for one in recordings if one.features != path}
    for name, array in arrays_by_video(path, arrays, wanted, notes).items():
        one = by_name.get(name, RecordingFiles(name))
        by_name[name] = replace(one, features=path, array=array, shares_file=True)
    return list(by_name.values())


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


def _demonstrations(
    path: Path, arrays: Sequence[StoredArray], notes: Notes
) -> list[RecordingFiles]:
    """robomimic's recordings. The simulator's `states` serve where nothing else does."""
    named = [(found, array) for array in arrays if (found := _ROBOMIMIC.fullmatch(array.key))]
    observed, fps = any(found[2].startswith("obs/") for found, _ in named), None
    with hdf5_datasets(path) as datasets, suppress(KeyError, TypeError, ValueError):
        settings = json.loads(datasets[named[0][1].key].file["data"].attrs["env_args"])
        fps = check_fps(settings["env_kwargs"]["control_freq"])
    recordings: dict[str, RecordingFiles] = {}
    for found, array in named:
        name = found[2].replace("/", ".")
        if len(array.table_shape) > 2 or (observed and name == "states"):
            notes.add("Pictures and the simulator's states in robomimic's file were not read", name)
        else:
            signal = fps and replace(array.signal(name, 0, fps), shares_file=True)
            recordings.setdefault(found[1], RecordingFiles(found[1])).signals[name] = (
                signal or array
            )
    return list(recordings.values())
