"""What a load asks for, and the `FeatureSpec` that follows from it.

The caller's keywords go before a model's spec, and both before task.toml. Arrays keep the rate
that they have, so there a model decides only how long a segment lasts.
"""

import difflib
import tomllib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from supfl_core.base.errors import AmbiguousError, FormatError, InputError, ModelError
from supfl_core.base.notes import Notes
from supfl_core.base.segments import FeatureSpec
from supfl_core.datasets.options import LoadOptions, TaskFile
from supfl_core.datasets.parsing.text import read_text
from supfl_core.signals.grid import grid_for
from supfl_core.video import default_spec
from supfl_core.video.backbones import DEFAULT_BACKBONE, describes_segments, full_name, hub_revision


@dataclass
class LoadRequest:
    """The settings of one call of `load_task`, from each place that has a say.

    Attributes:
        given: The caller's keywords.
        model: The spec of a model that is to read the task.
        offered: The only backbones that may be used, or None for any.
        notes: Where decisions are recorded.
        stated: task.toml, or what of it applies once the videos replace the arrays.
        skip_faulty: Whether a faulty array file costs only its recording.
    """

    given: LoadOptions
    model: FeatureSpec | None
    offered: Sequence[str] | None
    notes: Notes
    stated: TaskFile
    skip_faulty: bool

    @property
    def settings(self) -> TaskFile:
        """The keywords laid over task.toml."""
        return replace(self.stated, **self.given.chosen)

    @property
    def signals(self) -> Sequence[str]:
        """The names of the signals that are asked for, if any."""
        if self.model and not self.given.signals:
            return self.model.signals
        return asked.split(",") if (asked := self.settings.signals) else ()

    @property
    def unnoted(self) -> "LoadRequest":
        """The same request, for reading something of which nothing is to be reported."""
        return replace(self, notes=Notes())

    def skip(self, name: str, error: InputError) -> None:
        """Note that a recording is left out for its array file, or raise the error."""
        if not self.skip_faulty or isinstance(error, AmbiguousError):
            raise error
        self.notes.skip("Faulty arrays were skipped", name, error)

    def for_arrays(self, fps: float) -> FeatureSpec:
        """For features/ alone. A backbone in task.toml says what made the arrays."""
        stated = self.stated
        if self.given.backbone not in (None, stated.backbone) or self.given.weights:
            self.notes.add("There are no video files, so the arrays were used and not the backbone")
        made_by = FeatureSpec(fps, backbone=stated.backbone, weights=stated.weights)
        return self._cut(replace(made_by, precision=stated.precision or made_by.precision))

    def for_sensors(self, rates: Collection[float]) -> FeatureSpec:
        """For named signals with these rates, and no camera."""
        settings = self._over(self.model)
        fps = self.model.fps if self.model else settings.fps
        return grid_for([fps] if fps else rates, settings.segment_frames, settings.stride_frames)

    def for_cameras(self, durations: Iterable[float], in_use: bool, alone: bool) -> FeatureSpec:
        """For recordings with cameras, which set the segments even if none is `in_use`.

        Unless they are `alone`, the keyword `fps` is the rate of the signals that state none, and
        so does not override a model's.
        """
        model = self.model
        of_arrays = in_use and model and not (model.backbone or model.signals)
        settings = self._over(None if of_arrays else model)
        if model and in_use and not settings.backbone:
            raise ModelError(
                "The model was trained on features that came as arrays, so it cannot read video "
                "files. Compute the same features for them, and put those in features/ or signals/."
            )
        offered = self.offered or [DEFAULT_BACKBONE]
        spec = default_spec(
            durations,
            settings.backbone or (DEFAULT_BACKBONE if DEFAULT_BACKBONE in offered else offered[0]),
            settings.weights,
            model.fps if model and not alone else settings.fps,
            settings.segment_frames,
            settings.stride_frames,
            settings.precision or ("float32" if of_arrays else None),
        )
        if not in_use:
            return FeatureSpec(spec.fps, spec.segment_frames, spec.stride_frames)
        return self.pinned(self._cut(spec) if of_arrays else spec)

    def pinned(self, spec: FeatureSpec) -> FeatureSpec:
        """`spec` with the backbone's revision and rate in the model, or else the current ones."""
        of_model = self.model is not None and self.model.backbone == spec.backbone
        check_offered(spec.backbone, self.offered, ModelError if of_model else InputError)
        if self.model and of_model:
            spec = replace(spec, revision=self.model.revision)
        if self.model and self.model.fps == spec.fps and not describes_segments(spec):
            spec = replace(spec, backbone_fps=self.model.backbone_fps)
        return replace(spec, revision=hub_revision(spec))

    def _over(self, model: FeatureSpec | None) -> TaskFile:
        """The keywords over the model over task.toml. Weights go only with their own backbone."""
        stated = self.stated
        if model:
            keys = ["fps", "segment_frames", "stride_frames"]
            keys += ["backbone", "weights", "precision"] if model.backbone else []
            stated = replace(stated, **{key: getattr(model, key) for key in keys})
        if self.given.backbone not in (None, stated.backbone or DEFAULT_BACKBONE):
            stated = replace(stated, weights=None, precision=None)
        return replace(stated, **self.given.chosen)

    def _cut(self, spec: FeatureSpec) -> FeatureSpec:
        """Segments as the keywords say, else as long as the model's, else as task.toml's."""
        given, model = self.given, self.model
        segment, stride = self.settings.segment_frames, self.settings.stride_frames
        if model is not None:
            segment, stride = model.frames_at(spec.fps)
            segment, stride = given.segment_frames or segment, given.stride_frames or stride
            if spec.fps != model.fps:
                self.notes.add(
                    f"The model was trained at {model.fps:g} frames a second and these features "
                    f"have {spec.fps:g}, so segments of {segment} frames were used"
                )
        cut = FeatureSpec.for_frames(spec.fps, segment, stride)
        if cut.stride_frames > cut.segment_frames:
            self.notes.add(
                "The stride is longer than a segment, so the frames between segments are unused"
            )
        return replace(spec, segment_frames=cut.segment_frames, stride_frames=cut.stride_frames)


def check_offered(
    backbone: str | None, offered: Sequence[str] | None, error: type[InputError] = InputError
) -> None:
    """Refuse a backbone that is not among those `offered`. None offers all."""
    if offered is not None and backbone not in offered:
        only = ", ".join(offered) or "none"
        raise error(f"The backbone {backbone!r} is not offered here, only {only}.")


def read_task_file(path: Path, notes: Notes) -> TaskFile:
    """Read task.toml. Paths in it are relative to its folder."""
    text = read_text(path, notes).replace("\u00a0", " ")
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise FormatError(
            f"{path} is not valid TOML: {error}. Write one setting a line, as in fps = 29.97, "
            "with text in straight quotes."
        ) from error
    known = [one.name for one in fields(TaskFile) if one.name != "signal_settings"]
    values = {}
    for written, value in table.items():
        key = written.strip().lower().replace("-", "_")
        if key == "signals" and isinstance(value, dict):
            values["signal_settings"] = value
        elif key in known:
            values[key] = value
        else:
            meant = "".join(f" (for {k}?)" for k in difflib.get_close_matches(key, known, 1))
            notes.add(f"Unknown settings in {path.name} were ignored", written + meant)
    try:
        settings = TaskFile().updated(values)
    except InputError as error:
        raise FormatError(f"In {path}, {error}") from error
    if settings.backbone:
        settings = replace(settings, backbone=full_name(settings.backbone, path.parent))
    if settings.weights:
        settings = replace(settings, weights=str(path.parent / settings.weights))
    return settings
