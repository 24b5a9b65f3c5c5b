"""The models behind the learned baselines, on plain arrays.

Each has a `train` generator that yields a `Checkpoint` before any update and after every epoch.
"""
