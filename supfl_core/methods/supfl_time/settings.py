"""The settings of `supfl-time`."""

from dataclasses import dataclass

from supfl_core.learning.settings import check_numbers, check_switches

PARTS = ("time_clusters", "context", "opening", "intervals")


@dataclass(frozen=True)
class TimeSettings:
    """The first four switch the method's four parts on and off."""

    time_clusters: bool = True
    """Training clusters are stretches of time around the marks, rather than those of eq. (5)."""
    context: bool = True
    """The network sees a segment's neighbours and its place in the video."""
    opening: bool = True
    """Each segment has its own, learned cost of being a representative."""
    intervals: bool = True
    """Each representative covers one stretch of time, and distances include a time term."""
    use_names: bool = True
    """Marks with one name are one step. Otherwise all marks are grouped by how they look."""
    refit: bool = True
    """After tuning, one more network learns from all marked videos, validation included."""
    epochs: int = 20
    learning_rate: float = 6e-3
    rho_medoid: float = 1.0
    rho_inter: float = 0.1
    rho_intra: float = 0.1

    def __post_init__(self) -> None:
        check_switches(self, (*PARTS, "use_names", "refit"))
        check_numbers(self, ("epochs",), whole=True)
        check_numbers(self, ("rho_medoid", "rho_inter", "rho_intra"))
        check_numbers(self, ("learning_rate",), positive=True)
