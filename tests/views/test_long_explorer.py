import json

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.methods import problems
from supfl_core.project import explore_long
from supfl_core.system.bundled import DEMO_MODEL
from supfl_core.views.explorer.service import ExplorerService


@pytest.fixture
def video(monkeypatch):
    """The demo's video, made to count as long."""
    monkeypatch.setattr(explore_long, "LONG", 10)
    monkeypatch.setattr(explore_long, "MOST_IN_STRETCH", 30)
    return sf.load_task("demo").videos[0]


def service_on(video, method):
    exploration = explore_long.exploration_of(video, method)
    service = ExplorerService(exploration, (), sf.Workspace.default(), None)
    return exploration, lambda call, **arguments: json.loads(service.answer(call, arguments))


def test_it_opens_without_the_path_and_then_confirms_from_it(video, monkeypatch):
    method = sf.make_method("chapters")
    exploration, ask = service_on(video, method)
    assert ask("open", link={})["frame"]["k"] == method.summarize(video).k
    assert exploration.path.cache_info().misses == 0
    piece = ask("path")["pieces"][3]
    lam = (piece["low"] + piece["high"]) / 2
    starts = [step.start for step in method.summarize(video, lam=lam).steps]
    monkeypatch.delattr(problems, "select")
    for goal in ({"lam": lam}, {"k": piece["k"]}):
        answer = exploration.answer("intervals", explore_long.Constraints(), **goal)
        assert [step.start for step in answer.summary.steps] == starts


def test_admm_works_on_the_stretch_that_is_zoomed_to(video, monkeypatch):
    monkeypatch.setattr(problems, "MAX_SEGMENTS", 10)
    method = sf.make_method("chapters")
    _, ask = service_on(video, method)
    assert "not proven" in ask("open", link={"k": "12", "pinned": "25"})["frame"]["proof"]
    frame = ask("zoom", start=video.centres[20], end=video.duration)
    assert all(20 <= pick < 50 for pick in frame["picks"])
    D = sf.distances(method.embed(video)[20:50])
    picks = sf.select(D, k=len(frame["picks"]), pinned=[5]).representatives
    assert frame["map"]["picks"] == picks.tolist()
    assert np.allclose(frame["timeline"]["cluster-picks"]["x"], video.centres[20 + picks])
    details = ask("details")
    assert [row["segment"] for row in details["clusters"]] == (20 + picks).tolist()
    assert ask("map", space="main", colour="step", umap=False)["first"] == 20
    assert ask("path")["pieces"]


def test_the_slider_of_a_long_recording_passes_through_the_models_own_steps(video):
    method = sf.load_method(DEMO_MODEL)
    _, ask = service_on(video, method)
    own = ask("open", link={})["frame"]
    (piece,) = (x for x in ask("path")["pieces"] if x["low"] <= own["lam"] < x["high"])
    assert piece["picks"] == method.summarize(video).representatives.tolist()
    assert len(ask("details")["raw"]["distance"]) == 30
