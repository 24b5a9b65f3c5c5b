"""`chapters`: what a video gets when there are no marks to learn from."""

from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.protocol import NoSettings


class Chapters(FacilityMethod[NoSettings]):
    """Eq. (1) on raw features, with each representative covering one stretch of time."""

    name = "chapters"
    solver = "intervals"
