"""Comparisons between methods. Start with `experiment.Experiment`.

`studies` divides each task into folds, and lists the cells of a study: a cell is one fit on one
fold, scored. `runner` computes the cells that `store` does not have yet. `results` reads them, with
means and intervals from `estimates`, and lays them out in `tables`.
"""
