"""The bar that a long call shows in a notebook or a command, unless it is given a `progress`."""

import sys
import threading
from typing import Any

from supfl_core.base.progress import Progress, no_progress

in_terminal = False
"""Set by the command line. Other programs keep their standard error to themselves."""


def progress_bar(title: str) -> Progress:
    """A `Progress` that draws a bar under the running cell or command, and elsewhere nothing."""
    ipython = sys.modules.get("IPython")
    watched = in_terminal or (ipython and hasattr(ipython.get_ipython(), "kernel"))
    if watched and threading.current_thread() is threading.main_thread():
        return _Bar(title)
    return no_progress


class _Bar:
    """Shows once the work has taken half a second, and goes when the call lets go of it."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._bar: Any = None

    def __call__(self, done: float, total: float, what: str) -> None:
        from tqdm.auto import tqdm

        if done >= total:
            return
        if self._bar is None:
            shape = "{l_bar}{bar}| {remaining} left"
            self._bar = tqdm(total=1, leave=False, delay=0.5, miniters=0, bar_format=shape)
        self._bar.set_description(f"{self._title}: {what}", refresh=False)
        self._bar.update(done / total - self._bar.n)

    def __del__(self) -> None:
        if self._bar is not None:
            # tqdm leaves a bar that ends short on screen, as a failure. But a fit may stop early.
            self._bar.n = 1
            self._bar.close()
