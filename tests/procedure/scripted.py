"""Runs that follow a script, and a method that reads it back, so that tests know the truth."""

from itertools import groupby

import numpy as np

import supfl_core as sf

LETTERS = "abcdex"


def scripted(*scripts):
    """A video per script. A letter is 10 s of that step, "_" of idle time, "." of stillness."""
    rng, features = np.random.default_rng(0), {}
    for i, script in enumerate(scripts):
        rows = []
        for letter in script:
            look = 3.0 * np.array([letter == each for each in LETTERS])
            rows += [rows[-1] if letter == "." else rng.normal(look, 0.3) for _ in range(10)]
        features[f"v{i}"] = np.array(rows)
    return sf.Task.from_arrays(features, fps=1).videos


class Reader(sf.Method):
    """Names each step right, with a confidence of 0.9."""

    name = "reader"

    def _summarize(self, video, k, lam):
        names = [LETTERS[row.argmax()] if row.max() > 1.5 else "" for row in video.features]
        steps = []
        for name, group in groupby(range(len(names)), names.__getitem__):
            first, *_, last = group
            if name:
                steps.append(sf.FoundStep(name, *video.edges[[first, last + 1]], 0.9, first))
        return sf.Summary(video.name, self.name, tuple(steps), video.edges)
