"""SupFL: learn from a few marked videos how to find the key-steps in others.

>>> import supfl_core as sf
>>> train, validation, test = sf.load_task("demo").split()
>>> method = sf.make_method("supfl-linear").fit(train, validation)
>>> summary = method.summarize(test[0], k=6)

Names are imported on first use, so that `import supfl_core` costs nothing.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
