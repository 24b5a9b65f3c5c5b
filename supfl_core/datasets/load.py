"""Opening a task: `load_task`, the steps of loading in order, and embeddings for its videos."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from supfl_core.base.arrays import Floats, as_features
from supfl_core.base.errors import AmbiguousError, FormatError, InputError, TablePreview
from supfl_core.base.limits import MAX_ARRAY_BYTES, check_bytes
from supfl_core.base.notes import Notes
from supfl_core.base.segments import FeatureSpec
from supfl_core.datasets.arrays import (
    ARRAY_SUFFIXES,
    StoredArray,
    arrays_by_video,
    choose_array,
    list_arrays,
)
from supfl_core.datasets.files import Files, is_paperwork
from supfl_core.datasets.folder.annotation_files import AnnotationFiles
from supfl_core.datasets.folder.layout import Layout, locate, scan
from supfl_core.datasets.folder.lists import read_splits, read_step_names, with_order
from supfl_core.datasets.folder.names import video_name
from supfl_core.datasets.folder.recordings import (
    choose_activity,
    find_recordings,
    with_distinct_names,
)
from supfl_core.datasets.formats.source import Annotation
from supfl_core.datasets.labels import note_lost_annotations, with_notes_on_marks
from supfl_core.datasets.options import LoadOptions, TaskFile
from supfl_core.datasets.published import with_known_credit
from supfl_core.datasets.request import LoadRequest, read_task_file
from supfl_core.datasets.signals.measurements import Measurements
from supfl_core.datasets.signals.opening import open_signals
from supfl_core.datasets.signals.timing import timed_signals
from supfl_core.datasets.videos import make_videos, with_fitting_segments
from supfl_core.signals.sources import SignalSource
from supfl_core.system.bundled import DEMO_FOLDER
from supfl_core.system.storage import reading
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task
from supfl_core.video.backbones import full_name, is_folder

_CHECKED_VALUES = 2**25


def load_task(
    path: str | Path,
    activity: str | None = None,
    *,
    fps: float | None = None,
    segment_frames: int | None = None,
    stride_frames: int | None = None,
    backbone: str | Path | None = None,
    weights: str | Path | None = None,
    precision: str | None = None,
    array: str | None = None,
    tier: str | None = None,
    orientation: str | None = None,
    user: str | None = None,
    label_fps: float | None = None,
    signals: Sequence[str] | str | None = None,
    columns: Mapping[str, str | int] | str | None = None,
    signal_columns: Mapping[str, Mapping[str, object]] | str | None = None,
    folders: str | None = None,
    idle: bool | None = None,
    runs: str | None = None,
    spec: FeatureSpec | None = None,
    workspace: Workspace | None = None,
    within: str | Path | Iterable[str | Path] | None = None,
    backbones: Sequence[str] | None = None,
    skip_faulty: bool = False,
) -> Task:
    """Open a task: the recordings of one procedure, with whatever steps or marks they have.

    Only headers and annotations are read, and the task's folder is never written to. A video's
    features come on first use, or ahead with `prepare`. The keywords from `activity` to `runs`
    are also keys of task.toml. A keyword overrides `spec`, and both override task.toml, except that
    arrays keep the rate that task.toml gives them.

    Args:
        path: A folder, a .zip, one video or feature file, "demo", or a fetched data set by name.
        activity: Which of a folder's activities or tasks to open, where it holds several.
        fps: Frames a second of the feature arrays, or at which video files are sampled.
        segment_frames: Frames in a segment. For arrays by default 16, or one second below 10 fps,
            and fewer where the marks or steps show that steps are short.
        stride_frames: Frames from one segment to the next. By default half a segment.
        backbone: What makes features from video files: "dinov2" (the default), "quick", "c3d", or
            an image model on the hub, such as "microsoft/resnet-50", or in a folder.
        weights: The backbone's weights, a file or folder.
        precision: How DINOv2 computes: "int8", which is the default and the quicker on a
            processor, or "float32", which can use a GPU.
        array: The name of the array with the features, where a file holds several.
        tier: Which tier of an ELAN file has the steps.
        orientation: "rows" if each row of an array is a frame, or "columns".
        user: Whose marks to train on, where several people marked. By default their oracle.
        label_fps: Frames a second in annotations that count frames.
        signals: The names of the signals to use, as a list or as "a,b". By default all. A video
            gives two, "video", which its backbone sees, and "motion".
        columns: Which column of a table has the "video", "start", "end" and "step", each by its
            title or its number from 0, and the times' "unit". Or as text: "step=Verb,unit=ms".
        signal_columns: For each signal, which columns of its tables are the "time", "frame",
            "track", "recording", "label", "ignore" or "channels", and the clock's "unit". Or as
            text, "imu.time=Zeit,imu.ignore=a|b". In task.toml this is [signals.SIGNAL.columns].
        folders: Whether folders of sensor tables are "recordings", "signals" or "groups".
        idle: Whether there are pauses between the steps. By default the marks tell.
        runs: "many" if a recording repeats the procedure, or "one".
        spec: A model's `spec`, to make features and segments as that model's were made.
        workspace: Where features are cached and archives unpacked. By default the user's.
        within: One folder or several, outside which nothing is opened, links resolved. The demo and
            fetched data sets stay open, and a workspace that lies inside the folders is closed.
        backbones: The only backbones that may be used, whatever asks for another. Without "dinov2"
            among them, the first is the default.
        skip_faulty: Leave out, with a note, a recording whose array file cannot be opened, as
            commands do. A broken video or table is always left out so.

    Returns:
        The task. Its `notes` say what was decided along the way, such as an assumed frame rate.

    Raises:
        AmbiguousError: The files have several readings. Its `option` names the keyword to set.
        FormatError: A file is damaged, or in no known format.
        LimitError: The task is larger than docs/formats.md allows.
        ModelError: `spec` is of a model trained on arrays, and the task has only video files; or it
            names a signal that the task lacks.
        NetworkError: The backbone is on the model hub, and neither cached nor within reach.
        InputError: The path leads to no task, or a keyword has a bad value.

    Examples:
        >>> import supfl_core as sf
        >>> task = sf.load_task("demo")
        >>> len(task.videos), len(task.steps)
        (12, 6)
        >>> sf.load_task("demo", segment_frames=8, stride_frames=4).videos[0].times[:2].tolist()
        [[0.0, 2.0], [1.0, 3.0]]
    """
    weights = weights and Path(weights).expanduser().absolute()
    given = LoadOptions().updated(locals())
    given = replace(given, backbone=given.backbone and full_name(given.backbone))
    offered = backbones and [full_name(name) for name in backbones]
    workspace = workspace or Workspace.default()
    files = Files.within(within, workspace.root).including(DEMO_FOLDER, workspace.downloads)
    notes, layout = Notes(), None
    try:
        with reading(path):
            opened = locate(path, files, workspace)
            layout, name, files = scan(opened, given.activity, files, workspace)
            if layout.chosen_as and given.activity:
                given = replace(given, activity=given.activity[len(layout.chosen_as) + 1 :] or None)
            stated = read_task_file(layout.settings[0], notes) if layout.settings else TaskFile()
            request = LoadRequest(given, spec, offered, notes, stated, skip_faulty)
            task = _read(layout, name, request, files, workspace)
    except InputError as error:
        # A message names the .zip and not its copy in the cache, and a question only the file.
        text, unpacked = str(error), workspace.cache.path("archives", "0").parent
        if layout and isinstance(error, AmbiguousError):
            text = text.replace(f"{layout.root}{os.sep}", "")
        error.args = (re.sub(rf"{re.escape(str(unpacked))}\W\w+", lambda _: str(path), text),)
        raise
    folder = layout.root if layout.single or opened.is_dir() else None
    credit = with_known_credit(task, layout.root, workspace)
    return replace(task, path=opened, folder=folder, credit=credit)


def _read(
    layout: Layout, name: str, request: LoadRequest, files: Files, workspace: Workspace
) -> Task:
    """Choose the recordings, open their headers, read the annotations, and join the two."""
    notes, settings = request.notes, request.settings
    layout.recordings = find_recordings(layout, request, files)
    chosen, activity = choose_activity(layout, settings.activity)
    step_names = read_step_names(layout.name_lists, activity, notes)
    signals = open_signals(with_distinct_names(chosen, notes), step_names, request)
    annotation_files = AnnotationFiles(layout, signals.recordings, request.settings, notes)
    annotations = annotation_files.read(step_names, signals.labels, files)

    timed = timed_signals(signals, annotations)
    previews: dict[str, TablePreview] = {}
    for recording, own in timed.items():
        for signal in own.values():
            if isinstance(table := signals.opened[signal.name][recording], Measurements):
                previews.setdefault(signal.name, table.preview)
                if steps := table.steps(signal, step_names):
                    annotations.append(Annotation(recording, steps, path=table.path))
    videos = make_videos(signals, timed, annotations, workspace)
    if weights := videos[0].spec.weights:
        files.check_tree(weights)
    if is_folder(folder := videos[0].spec.backbone or "") and request.offered is None:
        files.check_tree(folder)
    recorded = (path for one in layout.recordings for path in (one.features, one.video) if path)
    raw = (signal.file for own in timed.values() for signal in own.values() if signal.file)
    read = videos[0].read_from.union(recorded, raw, layout.orders, layout.attributes)
    attributes = annotation_files.attributes()
    videos = [
        replace(
            video,
            read_from=read,
            has_idle=settings.idle,
            many_runs=settings.runs == "many",
            attributes=attributes.get(video.name, {}),
        )
        for video in videos
    ]

    ours = {video.name for video in videos}
    everyone = ours | {one.name for one in layout.recordings}
    splits = read_splits(layout.splits, everyone, ours, notes)
    tables = tuple(previews.values())
    task = Task(activity or name, tuple(videos), splits, credit=settings.credit, tables=tables)
    task = with_fitting_segments(task)
    for video in task.videos:
        note_lost_annotations(video, notes)
    task = with_order(task, next(iter(layout.orders), None), settings.order == "fixed", notes)
    return with_notes_on_marks(replace(task, notes=notes.sentences()), loaded=True)


def check_features(task: Task) -> int | None:
    """Read a task's arrays now, so that a fault in them shows before any long work.

    Arrays that together take more than 128 MiB as float32 are left unread.

    Args:
        task: As `load_task` gives it.

    Returns:
        The number of features per segment, or None if the features come from video files.

    Raises:
        InputError: An array is damaged, or holds a value that is not finite.
    """
    sources = [video.source for video in task.videos if isinstance(video.source, SignalSource)]
    arrays = [(source, one) for source in sources for one in source.used.values() if one.reader]
    if sum(one.n_rows * len(one.channels) for _, one in arrays) <= _CHECKED_VALUES:
        for source, one in arrays:
            source.rows(one)
    unfilmed = (s.used.values() for s in sources if all(one.reader for one in s.used.values()))
    return next((sum(len(one.channels) for one in used) for used in unfilmed), None)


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
        found = _arrays_at(path, array, files, notes)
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


def _arrays_at(
    path: Path, wanted: str | None, files: Files, notes: Notes
) -> dict[str, StoredArray]:
    """The array of each video, in a folder of files or in one file."""
    paths = [path]
    if path.is_dir():
        paths = [one for one in files.children(path)[0] if one.suffix.lower() in ARRAY_SUFFIXES]
        paths = [one for one in paths if not is_paperwork(one)]
    elif not path.is_file():
        raise InputError(f"{path} does not exist. Give a folder of arrays, or an .npz or .h5 file.")
    elif not (arrays := list_arrays(path, notes)) or arrays[0].key:
        return arrays_by_video(path, arrays, wanted, notes)
    found: dict[str, StoredArray] = {}
    for one in paths:
        if (name := video_name(one)) in found:
            raise FormatError(f"{found[name].path} and {one.name} are for one video. Keep one.")
        found[name] = choose_array(one, list_arrays(one, notes), wanted, notes)
    return found
