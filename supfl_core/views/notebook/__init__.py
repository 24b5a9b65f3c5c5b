"""A notebook as the host of `supfl_core.views`: the app's own views, as widgets in a cell.

- `explorer`, `editor` and `playground` are the widgets.
- `widget` is what they share, with `widget.js` as its half in the browser. Scripts, Plotly and
  pictures all travel through the kernel's channel. So does video: see `stream.js`.
- `stills` draws the pictures that a saved notebook keeps, and `curves` follows a fit.
"""
