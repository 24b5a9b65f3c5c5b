"""The settings of `supfl-time`."""

from dataclasses import dataclass

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat

from supfl_core.learning.settings import check_settings


@dataclass(frozen=True)
class TimeSettings:
    """The settings of `supfl-time`. The first four switch its four parts on and off.

    Attributes:
        time_clusters: Training clusters are stretches of time around the marks, rather than those
            of eq. (5).
        context: The network sees a segment's neighbours and its place in the video.
        opening: Each segment has its own, learned cost of being a representative.
        intervals: Each representative covers one stretch of time, and distances have a time term.
        use_names: Marks with one name are one step. Otherwise all are grouped by appearance.
        refit: The model learns from the validation videos too, beside being scored on them.
        epochs: How many each network is trained for.
        learning_rate: The peak of AdamW's step size.
        rho_medoid: The weight in eq. (7) of the medoid loss.
        rho_inter: The weight of the inter-cluster loss.
        rho_intra: The weight of the intra-cluster loss.
        loss_weight: Multiplies all three. None stands for 1.
    """

    time_clusters: bool = True
    context: bool = True
    opening: bool = True
    intervals: bool = True
    use_names: bool = True
    refit: bool = True
    epochs: NonNegativeInt = 20
    learning_rate: PositiveFloat = 6e-3
    rho_medoid: NonNegativeFloat = 1.0
    rho_inter: NonNegativeFloat = 0.1
    rho_intra: NonNegativeFloat = 0.1
    loss_weight: NonNegativeFloat | None = None

    def __post_init__(self) -> None:
        check_settings(self)
