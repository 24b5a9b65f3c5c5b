"""`ufl`: the paper's unsupervised baseline."""

from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.protocol import NoSettings


class Ufl(FacilityMethod[NoSettings]):
    """Eq. (1) on raw features, by greedy picks and then local search."""

    name = "ufl"
    solver = "greedy"
