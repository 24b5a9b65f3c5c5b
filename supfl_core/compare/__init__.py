"""Comparisons between methods. Start with `experiment.Experiment`.

1. `design` divides each task into folds of training, validation and test videos.

2. `studies` lists the cells of a study. A cell is one fit on one fold, scored.

3. `runner` computes the cells that `store` does not have yet.

4. `results.Results` reads them: `estimates` gives means and intervals, and `tables` lays them out.

5. `findings` says in a sentence or two what they show.
"""
