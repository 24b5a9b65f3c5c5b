"""Every figure of the app, as one call that returns a Plotly figure."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
