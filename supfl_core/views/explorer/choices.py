"""What a user has chosen in the explorer, and the same as the parameters of a link."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from supfl_core.base.errors import InputError
from supfl_core.project.explore import Constraints, Exploration, Lead


@dataclass(frozen=True)
class Choices:
    """With neither `k` nor `lam`, the model's own summary is shown."""

    lead: Lead
    k: int | None = None
    lam: float | None = None
    min_length: float = 0
    constraints: Constraints = field(default_factory=Constraints)

    @classmethod
    def from_link(cls, link: Mapping[str, str], exploration: Exploration) -> "Choices":
        """Undo `as_link`. An `InputError` names a value that is not of its kind."""

        def segments(name: str) -> tuple[int, ...]:
            return tuple(sorted(int(each) for each in link.get(name, "").split("-") if each))

        named = [lead for lead in exploration.leads if lead == link.get("lead")]
        try:
            k = int(link["k"]) if "k" in link else None
            lam = float(link["lam"]) if "lam" in link else None
            min_length = float(link.get("min_length", 0))
            constraints = Constraints(segments("pinned"), segments("forbidden"))
        except ValueError as error:
            raise InputError("It has text where a number belongs.") from error
        if lam is not None and not 0 <= lam < math.inf:
            raise InputError(f"λ must be a number from 0 up, not {lam}.")
        return cls((named or exploration.leads)[0], k, lam, min_length, constraints)

    def as_link(self, exploration: Exploration) -> dict[str, str | float | None]:
        """Every parameter, with None for one that a link leaves out."""
        lists = {name: "-".join(map(str, each)) for name, each in vars(self.constraints).items()}
        return {
            "k": self.k,
            "lam": self.lam,
            "min_length": self.min_length or None,
            "lead": None if self.lead == exploration.leads[0] else self.lead,
            **{name: text or None for name, text in lists.items()},
        }
