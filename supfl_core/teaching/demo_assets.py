"""Builds what ships in `assets/`: `python -m supfl_core.teaching.demo_assets`."""

import argparse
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


def build_assets(videos: bool = True) -> None:
    from supfl_core.datasets.demo import build_demo
    from supfl_core.methods.registry import DEFAULT_METHOD, make_method

    if videos:
        build_demo(DEMO_FOLDER)
    train, validation, test = load_task("demo").split()
    method = make_method(DEFAULT_METHOD).fit(train, validation)
    method.save(DEMO_MODEL, force=True)
    write_document(
        DEMO_SUMMARY, "summary", _VERSION, {"summary": asdict(method.summarize(test[0]))}
    )
    build_maps()


def build_maps() -> None:
    """Map each video's features, and its embedding by the demo's model."""
    from supfl_core.methods.registry import load_method
    from supfl_core.plots.projection import fit_umap, write_demo_maps

    method, videos = load_method(DEMO_MODEL), load_task("demo").videos
    embeddings = [rows for video in videos for rows in (video.features, method.embed(video))]
    write_demo_maps([(rows, fit_umap(rows)) for rows in embeddings])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model-only", action="store_true", help="keep the videos and features")
    build_assets(videos=not parser.parse_args().model_only)
