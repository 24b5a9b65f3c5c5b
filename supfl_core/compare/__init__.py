"""Comparisons between methods. `experiment.Experiment` is the way in.

A design deals each task into folds. A study lists cells, each one fit on one fold. The runner
computes the cells that are not stored yet, and the results are read off the cells.
"""
