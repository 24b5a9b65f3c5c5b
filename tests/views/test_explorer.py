import json

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.summary import UNFAMILIAR
from supfl_core.project.explore import Constraints, Exploration
from supfl_core.system.bundled import DEMO_MODEL
from supfl_core.views.explorer.service import ExplorerService


@pytest.fixture(scope="module")
def video():
    return sf.load_task("demo").videos[0]


def opened(video, model, **link):
    method = sf.load_method(DEMO_MODEL) if model == "demo" else sf.make_method(model)
    service = ExplorerService(Exploration(video, method), (), sf.Workspace.default(), None)
    link = {name: str(value) for name, value in link.items() if value is not None}
    return json.loads(service.answer("open", {"link": link})), method


@pytest.mark.parametrize("model", ["demo", "chapters", "ufl", "even", "uniform"])
@pytest.mark.parametrize("asked", [{}, {"k": 9}, {"min_length": 6}])
def test_it_opens_on_what_the_library_summarizes(video, model, asked):
    scene, method = opened(video, model, **asked)
    summary = method.summarize(video, **asked)
    assert scene["frame"]["picks"] == summary.representatives.tolist() and not scene["warnings"]
    assert scene["frame"]["timeline"]["chapters"]["base"] == [s.start for s in summary.steps]


def test_a_proof_stands_only_beside_the_picks_that_it_is_for(video):
    for model in ("even", "uniform"):
        frame = opened(video, model, k=5)[0]["frame"]
        assert "optimal" not in frame["proof"] and "that row's picks" in frame["subject"]
    assert "optimal" not in opened(video, "chapters", k=5, lead="admm")[0]["frame"]["proof"]
    assert "optimal" in opened(video, "ufl", lam=5)[0]["frame"]["proof"]
    own = opened(video, "demo")[0]["frame"]
    assert own["lam"] == sf.load_method(DEMO_MODEL).lam and "cheapest 6 steps" in own["proof"]


def test_a_lam_is_shown_only_if_it_gives_the_number_of_picks(video):
    frames = [opened(video, "demo", k=k)[0]["frame"] for k in (6, 60)]
    method = sf.load_method(DEMO_MODEL)
    assert method.summarize(video, lam=frames[0]["lam"]).k == 6
    most = method.summarize(video, lam=0).k
    assert most < 60 and frames[1]["proof"].endswith(f"gives {most}.")
    assert frames[1]["lam"] is None and "No λ gives 60 picks" in frames[1]["proof"]


def test_a_link_opens_the_view_that_wrote_it(video):
    first = opened(video, "chapters", lam=2.5, lead="admm", pinned="3-40", forbidden=7)[0]
    assert {3, 40} <= set(first["frame"]["picks"]) and first["lead"] == "admm"
    assert opened(video, "chapters", **first["frame"]["link"])[0]["frame"] == first["frame"]


@pytest.mark.parametrize(
    "link", [{"k": 9999}, {"k": 0}, {"lam": "nan"}, {"pinned": "x"}, {"pinned": 9999}]
)
def test_a_link_that_cannot_be_followed_says_so(video, link):
    scene, method = opened(video, "chapters", **link)
    assert scene["frame"]["k"] == method.summarize(video).k
    assert "not the link's" in scene["warnings"][0]


def test_an_unfamiliar_video_gets_a_warning_at_any_k(video):
    frozen = sf.Task.from_arrays({"a": np.zeros_like(video.features)}, fps=4).videos[0]
    assert opened(frozen, "demo", k=3)[0]["warnings"] == [UNFAMILIAR]


@pytest.mark.parametrize("name", ["ufl", "chapters", "even"])
@pytest.mark.parametrize("frames", [np.ones((1, 2)), np.ones((9, 2)), np.eye(9) * range(9)])
def test_both_answers_have_as_many_picks(name, frames):
    video = sf.Task.from_arrays({"a": frames}, fps=1).videos[0]
    exploration = Exploration(video, sf.make_method(name))
    for lead in exploration.leads:
        pinned = exploration.answer(lead, Constraints(pinned=(0,)), k=1)
        assert 0 in pinned.clusters.representatives
        for answer in (pinned, exploration.own_answer(lead)):
            assert answer.summary.k == answer.clusters.k
            assert len(exploration.conditions(answer).clusters) == answer.clusters.k
        assert exploration.along_path(lead, Constraints())[0].summary.k == 1
