"""Stretches of videos side by side, which start together. Each stops at its own end.

It calls no service, so `View("clips", data)` shows it. `main.js` says what the data holds.
"""
