"""Training curves that grow while a cell runs."""

import json
import time

from supfl_core import plots
from supfl_core.base.progress import Epoch, OnEpoch

_PAUSE = 1.0  # Seconds between two drawings, so that drawing takes little from training.


def live_curves() -> OnEpoch:
    """Draw the losses and the validation scores in a notebook, while a method is fitted.

    They are plain Plotly outputs and no widgets, so they need no answers from the busy kernel, and
    a saved notebook keeps them.

    Returns:
        A function to pass to one `fit` as `on_epoch`.

    Examples:
        >>> import supfl_core as sf
        >>> train, validation, _ = sf.load_task("demo").split()
        >>> method = sf.make_method("ufl").fit(train, validation, on_epoch=sf.live_curves())
    """
    from IPython import get_ipython
    from IPython.display import DisplayHandle, display

    history: list[Epoch] = []
    outputs: dict[object, DisplayHandle] = {}
    drawn_at = -_PAUSE

    def draw() -> None:
        for plot, title in (plots.loss_curves, "Losses"), (plots.validation_curves, "Validation"):
            if not (figure := plot(history)).data:
                continue
            figure.update_layout(title={"text": title, "x": 1}, uirevision=1, margin_t=40)
            output = {"application/vnd.plotly.v1+json": json.loads(figure.to_json())}
            if plot in outputs:
                outputs[plot].update(output, raw=True)
            else:
                outputs[plot] = display(output, raw=True, display_id=True)

    def finish(_result: object) -> None:
        shell.events.unregister("post_run_cell", finish)
        draw()

    def on_epoch(epoch: Epoch) -> None:
        nonlocal drawn_at
        if not history:  # A fit may stop early, so no epoch is known to be the last.
            shell.events.register("post_run_cell", finish)
        history.append(epoch)
        if time.monotonic() > drawn_at + _PAUSE:
            draw()
            drawn_at = time.monotonic()

    shell = get_ipython()
    return on_epoch if shell else lambda epoch: None
