"""The bars that long calls show in a Jupyter notebook, when the caller asks for no other report."""

import sys
import threading
import time
from functools import cache, partial
from html import escape
from typing import Any

from supfl_core.base.progress import Progress, no_progress

_PAUSE = 0.2  # Seconds between two updates.


def progress_bar(title: str) -> Progress:
    """A `Progress` that draws a bar under the running cell. Outside a notebook it does nothing."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if not hasattr(shell, "kernel") or threading.current_thread() is not threading.main_thread():
        return no_progress
    return partial(_bars(shell).report, title)


class _Bars:
    """One output for a cell, with a line for each title. It is emptied when the cell ends."""

    def __init__(self, shell: Any) -> None:
        self._lines: dict[str, str] = {}
        self._output: Any = None
        self._drawn_at = -_PAUSE
        shell.events.register("pre_run_cell", self._clear)
        shell.events.register("post_run_cell", self._clear)

    def report(self, title: str, done: float, total: float, what: str) -> None:
        was_shown = title in self._lines
        if done < total:
            words = escape(f"{title}: {what}")
            bar = f'<progress value="{done / total:.3f}"></progress>'
            self._lines[title] = f"<div>{bar} {done / total:.0%} · {words}</div>"
        else:
            self._lines.pop(title, None)
        if was_shown != (title in self._lines) or time.monotonic() > self._drawn_at + _PAUSE:
            self._draw()

    def _draw(self) -> None:
        from IPython.display import display

        output, self._drawn_at = {"text/html": "".join(self._lines.values())}, time.monotonic()
        if self._output:
            self._output.update(output, raw=True)
        elif self._lines:
            self._output = display(output, raw=True, display_id=True)

    def _clear(self, _event: object) -> None:
        self._lines.clear()
        self._draw()
        self._output = None


_bars = cache(_Bars)
