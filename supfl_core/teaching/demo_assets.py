"""Builds what ships in `assets/`: `python -m supfl_core.teaching.demo_assets`."""

from dataclasses import asdict

import numpy as np

from supfl_core.base.summary import FoundStep, Summary
from supfl_core.datasets import load_task
from supfl_core.system.bundled import DEMO_FOLDER, DEMO_MODEL, DEMO_SUMMARY
from supfl_core.system.storage import read_document, write_document

_VERSION = 1


def demo_summary() -> Summary:
    """The demo model's summary of the first test video. Home shows it before any solver loads."""
    stored = read_document(DEMO_SUMMARY, "summary", _VERSION)["summary"]
    steps = tuple(FoundStep(**step) for step in stored["steps"])
    return Summary(**stored | {"steps": steps, "edges": np.array(stored["edges"])})


def build_assets() -> None:
    """Draw the videos, train the model, and map each video's features and its embedding."""
    from supfl_core.datasets.demo import build_demo
    from supfl_core.methods.registry import DEFAULT_METHOD, load_method, make_method
    from supfl_core.plots.maps import fit_umap, write_demo_maps

    build_demo(DEMO_FOLDER)
    task = load_task("demo")
    train, validation, test = task.split()
    make_method(DEFAULT_METHOD).fit(train, validation).save(DEMO_MODEL, force=True)
    method = load_method(DEMO_MODEL)
    summary = asdict(method.summarize(test[0]))
    write_document(DEMO_SUMMARY, "summary", _VERSION, {"summary": summary})
    embeddings = [rows for video in task.videos for rows in (video.features, method.embed(video))]
    write_demo_maps([(rows, fit_umap(rows)) for rows in embeddings])


if __name__ == "__main__":
    build_assets()
