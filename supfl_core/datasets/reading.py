"""From a sorted folder to its videos and splits: the steps of loading, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.notes import Notes
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.task import Task
from supfl_core.base.workspace import Workspace
from supfl_core.datasets.align import rates
from supfl_core.datasets.align.orientation import frame_axes
from supfl_core.datasets.align.segments import Assembler
from supfl_core.datasets.align.steps import Labeller
from supfl_core.datasets.align.warnings import review
from supfl_core.datasets.folder.activities import choose_activity, with_distinct_names
from supfl_core.datasets.folder.annotation_files import Annotations
from supfl_core.datasets.folder.files import Files
from supfl_core.datasets.folder.keyframes import read_keyframes
from supfl_core.datasets.folder.layout import Layout, Recording
from supfl_core.datasets.folder.recordings import choose_sources, open_headers, unpack_collections
from supfl_core.datasets.folder.splits import read_splits
from supfl_core.datasets.folder.step_names import crosstask_id, read_step_names
from supfl_core.datasets.folder.video_names import Names
from supfl_core.datasets.options import LoadOptions, read_settings
from supfl_core.video import default_spec, probe


@dataclass(frozen=True)
class Reader:
    """`given` has the caller's keywords, and `model` the features that a model was trained on."""

    given: LoadOptions
    model: FeatureSpec | None
    files: Files
    workspace: Workspace
    notes: Notes

    def task(self, layout: Layout, name: str) -> Task:
        notes = self.notes
        stated = read_settings(layout.settings, notes) if layout.settings else LoadOptions()
        settings = self._over(stated)
        if not layout.single:
            layout.recordings = unpack_collections(layout.recordings, settings.array, notes)
            chosen, activity = choose_activity(layout, settings.activity, _crosstask_ids(layout))
        else:
            chosen, activity = layout.recordings, None
        chosen = with_distinct_names(chosen, notes)
        chosen, stated = choose_sources(chosen, stated, self.given, self.model, notes)
        settings = self._over(stated)
        step_names = read_step_names(layout.name_lists, activity, notes)
        recordings, inner_labels = open_headers(chosen, settings.array, step_names, notes)

        annotations = Annotations(layout, recordings, notes)
        annotations.read_files(settings, step_names)
        for path, annotation in (*inner_labels, *read_keyframes(layout, self.files, notes)):
            annotations.add(path, [annotation])

        if any(one.array for one in recordings):
            spec, axes = self._for_arrays(recordings, annotations, stated)
        else:
            spec, axes = self._for_videos(recordings, stated), {}
        if spec.weights:
            self.files.check_tree(spec.weights)
        labeller = Labeller((annotation for _, annotation in annotations), settings, notes)
        assembler = Assembler(spec, axes, settings, labeller, self.workspace, notes)
        videos = [assembler.video(one, annotations.by_video[one.name]) for one in recordings]
        _check_times(labeller)
        review(videos, notes)

        ours = {video.name for video in videos}
        everyone = ours | {one.name for one in layout.recordings}
        splits = read_splits(layout.splits, everyone, ours, notes)
        return Task(activity or name, tuple(videos), splits, notes.sentences(), settings.credit)

    def _over(self, stated: LoadOptions) -> LoadOptions:
        """The keywords laid over task.toml."""
        given = {
            f.name: getattr(self.given, f.name) for f in fields(LoadOptions) if f.default is None
        }
        return stated.updated(given)

    def _for_videos(self, recordings: Sequence[Recording], stated: LoadOptions) -> FeatureSpec:
        if self.model is not None and self.model.backbone:
            stated = replace(stated, **vars(self.model))
        elif self.given.backbone not in (None, stated.backbone):
            stated = replace(stated, weights=None)
        chosen = self._over(stated)
        return default_spec(
            [probe(one.video).duration for one in recordings if one.video],
            chosen.backbone,
            chosen.weights,
            chosen.fps,
            chosen.segment_frames,
            chosen.stride_frames,
        )

    def _for_arrays(
        self, recordings: Sequence[Recording], annotations: Annotations, stated: LoadOptions
    ) -> tuple[FeatureSpec, dict[str, int]]:
        """How the arrays are cut into segments, and the axis of frames in each."""
        if self.given.backbone not in (None, stated.backbone) or self.given.weights:
            self.notes.add("There are no video files, so the arrays were used and not the backbone")
        settings = replace(self._over(stated), backbone=stated.backbone, weights=stated.weights)
        arrays = {one.name: one.array for one in recordings if one.array}
        known = [(name, annotation) for name, annotation in annotations if name in arrays]
        usual = next((annotation.fps for _, annotation in known if annotation.fps), None)
        fps = settings.fps or (self.model.fps if self.model else usual or rates.DEFAULT_FPS)
        last = rates.last_times(known)
        counts = {name: one.n_labels for name, one in known if one.n_labels}
        for name, one in known:
            if own := one.segments:
                per_segment = len(own.times) in arrays[name].table_shape
                counts[name] = len(own.times) if per_segment else int(own.frames[-1, 1])
        last_frames = {name: time * fps for name, time in last.items()}
        axes = frame_axes(arrays, settings.orientation, counts, last_frames, self.notes)
        if settings.fps is None:
            n_frames = {name: array.table_shape[axes[name]] for name, array in arrays.items()}
            # Arrays with a row for each of the data set's own segments say nothing of a rate.
            cut = {name for name, one in known if one.segments is not None}
            last = {name: time for name, time in last.items() if name not in cut}
            durations = _durations([one for one in recordings if one.name not in cut])
            fps = rates.unstated_fps(n_frames, durations, last, fps, self.notes)
        return rates.array_spec(fps, settings, self.given, self.model, self.notes), axes


def _crosstask_ids(layout: Layout) -> dict[str, str]:
    """The task of each video, from files named annotations/TASK_VIDEO.csv."""
    paths = [path for path in layout.annotations if crosstask_id(path)]
    if not paths or not layout.name_lists:
        return {}
    names = Names(one.name for one in layout.recordings)
    return {name: crosstask_id(path) for path in paths if (name := names.of_file(path))}


def _durations(recordings: Sequence[Recording]) -> dict[str, float]:
    try:
        return {
            one.name: probe(one.video).duration for one in recordings if one.video and one.array
        }
    except FormatError:
        return {}


def _check_times(labeller: Labeller) -> None:
    if labeller.n_outside > max(2 * labeller.n_inside, 2):
        raise InputError(
            f"{labeller.n_outside} of {labeller.n_outside + labeller.n_inside} steps and marks lie "
            "after the end of their video. Times must be seconds: if they are not, say so in the "
            "header, as in start_frame or start_ms. If they are, check `fps`."
        )
