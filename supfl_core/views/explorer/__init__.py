"""The explorer: one answer at a time, on a λ slider, a timeline, a map and the margins.

`service` answers the calls of `main.js`, with the data and the words of `frames`. `code` writes
the view on screen as Python.
"""
