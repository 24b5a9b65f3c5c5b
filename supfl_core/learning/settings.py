"""The settings of Algorithm 1, and the checks that all training settings pass."""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, get_type_hints

import numpy as np
from pydantic import (
    ConfigDict,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
)

from supfl_core.base.errors import InputError

PRESETS = ("default", "paper")


@dataclass(frozen=True)
class Settings:
    """How Algorithm 1 runs. Whatever is left at None comes from the `preset` and the input.

    Attributes:
        preset: "default", or "paper" for the values that the paper reports.
        epochs: The most passes over the training videos.
        lam: The training λ, in units of the embedding's distances.
        rho_medoid: The weight in eq. (7) of the medoid loss.
        rho_inter: The weight of the inter-cluster loss.
        rho_intra: The weight of the intra-cluster loss.
        learning_rate: Adam's step size.
        weight_decay: The L2 penalty on the weights.
        batch_videos: The number of videos in one update.
        samples: Points drawn from each cluster, beside its representative; 0 takes them all.
        width: The size of the embedding.
        hidden: The size of the network's ReLU layer.
        identity_start: Whether training starts from the raw features, and not from a random map.
        normalize: Whether each video's embedding is scaled to unit RMS radius.
        patience: Epochs without a better validation score before training stops; 0 never stops.
        min_gain: The F1, as a fraction, that an epoch must gain over the start in validation,
            beyond one standard error.
    """

    preset: str = "default"
    epochs: NonNegativeInt = 50
    lam: NonNegativeFloat | None = None
    rho_medoid: NonNegativeFloat = 1.0
    rho_inter: NonNegativeFloat = 0.1
    rho_intra: NonNegativeFloat = 0.1
    learning_rate: PositiveFloat | None = None
    weight_decay: NonNegativeFloat = 5e-4
    batch_videos: PositiveInt | None = None
    samples: NonNegativeInt = 10
    width: PositiveInt | None = None
    hidden: PositiveInt | None = None
    identity_start: bool | None = None
    normalize: bool | None = None
    patience: NonNegativeInt = 15
    min_gain: NonNegativeFloat | None = None

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise InputError(f"There is no preset {self.preset!r}. Choose from {PRESETS}.")
        check_settings(self)

    def resolved(self, n_features: int, n_videos: int) -> Any:
        """Fill in what was left at None.

        Args:
            n_features: The size d of the features.
            n_videos: The number of videos to train on.

        Returns:
            A copy with nothing left at None.
        """
        if self.preset == "paper":
            width = self.width or min(n_features, 1000)
            filled = {
                "lam": 0.1,
                "learning_rate": 1e-4,
                "batch_videos": 5,
                "hidden": min(max(n_features, 64), 1000),
                "identity_start": False,
                "normalize": False,
                "min_gain": 0.0,
            }
        else:
            width = self.width or min(n_features, 128)
            filled = {
                "lam": 4.0,
                # Adam moves every weight by about this much, and wider layers have smaller weights.
                "learning_rate": min(0.06 / math.sqrt(width), 0.01),
                # Small tasks get smaller batches, so that an epoch is still several updates.
                "batch_videos": min(5, math.ceil(n_videos / 7)),
                "hidden": max(width, 64),
                "identity_start": True,
                "normalize": True,
                "min_gain": 0.02,
            }
        missing: Any = {key: value for key, value in filled.items() if getattr(self, key) is None}
        return replace(self, width=width, **missing)


def check_settings(settings: Any) -> None:
    """Refuse a value that does not suit its annotation, and store NumPy's numbers as plain ones."""
    for name, adapter in _adapters(settings.__class__).items():
        given = getattr(settings, name)
        try:
            value = adapter.validate_python(
                given.item() if isinstance(given, np.generic) else given
            )
        except ValidationError as error:
            rule = error.errors()[0]["msg"].removeprefix("Input ")
            raise InputError(f"Setting {name} {rule}, not {given!r}.") from None
        object.__setattr__(settings, name, value)


@cache
def _adapters(settings_type: type) -> dict[str, TypeAdapter[Any]]:
    strict = ConfigDict(strict=True, allow_inf_nan=False)
    hints = get_type_hints(settings_type, include_extras=True)
    return {name: TypeAdapter(hint, config=strict) for name, hint in hints.items()}
