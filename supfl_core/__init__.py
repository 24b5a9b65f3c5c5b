"""SupFL: learn from a few marked videos how to find the key-steps in others.

A `Task` holds the recordings of one procedure, each cut into short segments. A `Method` learns from
those whose steps are marked. For a new one it gives a `Summary`: which step it found when, and how
sure it is.

>>> import supfl_core as sf
>>> train, validation, test = sf.load_task("demo").split()
>>> method = sf.make_method("supfl-time", epochs=8).fit(train, validation)
>>> summary = method.summarize(test[0], k=6)
>>> len(summary.steps)
6
>>> sf.score(test[0], summary).f1 > 0.5
True

Where to go next, with `help()`:

- Data: `load_task` opens a folder or a video, and `Task.from_arrays` takes features in memory.
- Methods: `make_method` lists them, `Method.save` and `load_method` keep one, and `Method` is the
  class to extend.
- Results: `score_steps` and `score`, `report` for the procedure across recordings, `Experiment` to
  compare methods, `plots` for figures, and `supfl_core.export` for files.
- The mathematics on plain arrays: `select` solves eq. (1), `supfl_losses` is eq. (6), and
  `check_conditions` is Theorem 1. The numbers are those of Xu and Elhamifar (NeurIPS 2019).

Bad input raises a `SupFLError` that names the cause. Names are imported on first use, so that
`import supfl_core` costs nothing.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
