"""A small task for tests of mechanics. It says nothing about quality."""

import numpy as np

from supfl_core.task import Task

STEPS = ("crack", "whisk", "pour", "flip")


def toy_task(n_videos=8, dimensions=12, noise=0.3, seed=0):
    rng = np.random.default_rng(seed)
    looks = dict(zip(("background", *STEPS), rng.normal(size=(5, dimensions)), strict=True))
    features, labels = {}, {}
    for i in range(n_videos):
        names = np.repeat(("background", *STEPS), [4, *rng.integers(12, 28, len(STEPS))])
        frames = np.array([looks[name] for name in names])
        features[f"v{i}"], labels[f"v{i}"] = frames + rng.normal(0, noise, frames.shape), names
    return Task.from_arrays(features, labels, fps=4, segment_frames=4, stride_frames=2, name="toy")
