"""Users' files in, a `Task` out.

`load.py` has the steps of loading in order, for what `options.py` and `request.py` ask. `folder/`
finds which file is for what, `formats/` reads annotations, and `signals/` opens cameras, tables and
`arrays.py`. `videos.py` and `labels.py` lay both on one time axis. `extraction.py` makes features
from videos, `published/` downloads public data sets, and `demo.py` draws the task that ships with
SupFL. Names are imported on first use, so that the command line can read the options quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
