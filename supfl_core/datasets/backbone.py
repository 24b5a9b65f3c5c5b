"""Settling which backbone reads a task's video files, and at which revision."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from supfl_core.base.errors import InputError, ModelError
from supfl_core.base.options import LoadOptions
from supfl_core.base.segments import FeatureSpec
from supfl_core.video import default_spec
from supfl_core.video.backbones import DEFAULT_BACKBONE, hub_revision


@dataclass(frozen=True)
class Backbones:
    """`offered` are the only ones that may be used, or None for any. `model` is a model's spec."""

    offered: Sequence[str] | None = None
    model: FeatureSpec | None = None

    def sampling(self, durations: Iterable[float], settings: LoadOptions) -> FeatureSpec:
        """The `default_spec` under `settings`. It is not yet checked."""
        offered = self.offered or [DEFAULT_BACKBONE]
        name = settings.backbone or (
            DEFAULT_BACKBONE if DEFAULT_BACKBONE in offered else offered[0]
        )
        cut = (settings.segment_frames, settings.stride_frames)
        return default_spec(
            durations, name, settings.weights, settings.fps, *cut, settings.precision
        )

    def settled(self, spec: FeatureSpec) -> FeatureSpec:
        """`spec` with the revision that the model was trained on, or else the current one."""
        self.check(spec.backbone)
        if self.model and self.model.backbone == spec.backbone:
            spec = replace(spec, revision=self.model.revision)
        return replace(spec, revision=hub_revision(spec))

    def check(self, name: str | None) -> None:
        """Refuse a backbone that is not offered."""
        if name and self.offered is not None and name not in self.offered:
            of_model = self.model is not None and self.model.backbone == name
            raise (ModelError if of_model else InputError)(
                f"The backbone {name!r} is not offered here, only "
                f"{', '.join(self.offered) or 'none'}."
            )
