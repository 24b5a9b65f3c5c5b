from .cuts import fill_cuts as fill_cuts
from .rows import add_greedily as add_greedily
from .rows import row_gains as row_gains
from .rows import two_nearest as two_nearest
from .splitting import gather_entries as gather_entries
from .splitting import iterate as iterate
from .swaps import local_search as local_search
