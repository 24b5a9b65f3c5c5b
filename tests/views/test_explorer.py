import json

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.summary import UNFAMILIAR
from supfl_core.project import explore
from supfl_core.project.explore import Choices, Exploration
from supfl_core.system.bundled import DEMO_MODEL
from supfl_core.views.explorer import ExplorerService

TASK = sf.load_task("demo")
VIDEO = TASK.videos[0]
MODELS = ["demo", "chapters", "ufl", "even", "uniform"]


class Visit:
    """An explorer, spoken to as the browser does."""

    def __init__(self, model, video=VIDEO, **link):
        made = sf.make_method(model) if model in MODELS[1:] else model
        self.method = sf.load_method(DEMO_MODEL) if model == "demo" else made
        exploration = Exploration(video, self.method)
        self.service = ExplorerService(exploration, TASK.steps, sf.Workspace.default())
        link = {name: str(value) for name, value in link.items() if value is not None}
        self.scene = self.ask("open", link=link)
        self.frame = self.scene["frame"]

    def ask(self, name, **arguments):
        return json.loads(self.service.answer(name, arguments))


def segments(frame):
    return [pick["segment"] for pick in frame["picks"]]


@pytest.mark.parametrize("model", MODELS)
def test_it_opens_on_admm_at_a_lam_that_gives_the_models_number_of_steps(model):
    visit = Visit(model)
    selection = sf.select(sf.distances(visit.method.embed(VIDEO)), lam=visit.frame["lam"])
    assert segments(visit.frame) == selection.representatives.tolist()
    same = selection.k == visit.method.summarize(VIDEO).k
    assert same != ("No λ was found for the model's" in visit.frame["status"])
    assert same or model != "demo"


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("asked", [{}, {"k": 9}, {"min_length": 6}])
def test_the_switch_gives_what_the_library_summarizes(model, asked):
    visit = Visit(model, lead="intervals", **asked)
    summary = visit.method.summarize(VIDEO, **asked)
    assert segments(visit.frame) == summary.representatives.tolist() and not visit.frame["warning"]
    assert "optimal" not in visit.frame["status"] and visit.frame["marginLam"] is None
    assert visit.ask("theorem") is None
    idle = sum(VIDEO.edges[b] - VIDEO.edges[a] for a, b, pick in visit.frame["runs"] if pick < 0)
    assert idle == pytest.approx(sum(end - start for start, end in summary.idle))


@pytest.mark.parametrize("model", ["demo", "chapters"])
def test_the_slider_passes_through_the_models_own_steps(model):
    visit = Visit(model, lead="intervals")
    lam = visit.frame["lam"]
    (piece,) = (x for x in visit.ask("path") if x["low"] <= lam < x["high"])
    confirmed = visit.ask("answer", link={"lam": str(lam), "lead": "intervals"})
    assert segments(piece) == segments(confirmed) == segments(visit.frame)


def test_a_lam_is_shown_only_if_it_gives_the_number_of_picks():
    method = sf.load_method(DEMO_MODEL)
    six, sixty = (Visit("demo", lead="intervals", k=k).frame for k in (6, 60))
    assert method.summarize(VIDEO, lam=six["lam"]).k == 6
    assert sixty["lam"] is None
    assert sixty["status"].endswith(f"gives {method.summarize(VIDEO, lam=0).k}.")


def test_a_step_has_one_number_and_one_colour_whatever_the_answer():
    colours = sf.plots.step_colours(TASK.steps)
    unlabelled = sf.Task.from_arrays({"a": VIDEO.features}, fps=4).videos[0]
    for video in (VIDEO, unlabelled):
        for lead in ("admm", "intervals"):
            scene = Visit("demo", video, lead=lead, k=9).scene
            shown = scene["frame"]["picks"] + scene["truth"] + scene["steps"]
            assert any(pick["sign"] for pick in scene["frame"]["picks"])
            for each in (each for each in shown if each["sign"]):
                assert TASK.steps[int(each["sign"]) - 1] == each["name"]
                assert colours[each["name"]] == each["colour"]
    picks = Visit("chapters", unlabelled, k=3).frame["picks"]
    assert [pick["sign"] for pick in picks] == ["A", "B", "C"]
    assert not {pick["colour"] for pick in picks} & set(colours.values())


def test_a_control_that_does_nothing_has_its_reason_and_is_refused():
    visit = Visit("even", lead="intervals")
    assert {"lam", "pin", "space", "epoch"} == set(visit.frame["reasons"])
    for link in ({"lam": "1"}, {"pinned": "1"}, {"space": "raw"}):
        with pytest.raises(sf.InputError):
            visit.ask("answer", link={"lead": "intervals", **link})
    assert set(Visit("demo").frame["reasons"]) == {"epoch"}


def test_a_link_opens_the_view_that_wrote_it():
    first = Visit("demo", lam=2.5, space="raw", pinned="3-40", forbidden=7).frame
    raw = sf.select(sf.distances(VIDEO.features), 2.5, pinned=[3, 40], forbidden=[7])
    assert segments(first) == raw.representatives.tolist()
    assert Visit("demo", **first["link"]).frame == first


@pytest.mark.parametrize(
    "link", [{"k": 9999}, {"k": 0}, {"lam": "nan"}, {"pinned": "x"}, {"pinned": 9999}, {"space": 3}]
)
def test_a_link_that_cannot_be_followed_says_so_until_the_next_answer(link):
    visit = Visit("chapters", **link)
    assert segments(visit.frame) == segments(Visit("chapters").frame)
    assert "not the link's" in visit.frame["warning"] and not visit.scene["warning"]
    assert "warning" not in visit.ask("answer", link={"k": "3"})


def test_an_unfamiliar_video_gets_a_warning_at_any_k():
    frozen = sf.Task.from_arrays({"a": np.zeros_like(VIDEO.features)}, fps=4).videos[0]
    assert Visit("demo", frozen, k=3).scene["warning"] == UNFAMILIAR


@pytest.mark.parametrize("model", ["ufl", "chapters", "even"])
@pytest.mark.parametrize("frames", [np.ones((1, 2)), np.ones((9, 2)), np.eye(9) * range(9)])
def test_tiny_and_constant_videos_are_shown_whole(model, frames):
    visit = Visit(model, sf.Task.from_arrays({"a": frames}, fps=1).videos[0], pinned=0)
    assert 0 in segments(visit.frame) and visit.ask("path")[0]["k"] == 1
    assert len(visit.ask("theorem")["conditions"][0]["counts"]) == visit.frame["k"]
    assert np.isfinite(visit.ask("map", umap=False)["x"]).all()


def test_admm_sees_a_sample_of_a_long_recording_and_its_pins(monkeypatch):
    monkeypatch.setattr(explore, "LONG", 10)
    monkeypatch.setattr(explore, "MOST_SHOWN", VIDEO.n_segments // 3 + 1)
    visit = Visit("chapters", k=5, pinned=25)
    rows = np.array(sorted([*range(0, VIDEO.n_segments, 3), 25]))
    expected = sf.select(sf.distances(VIDEO.features[rows]), k=5, pinned=[9])
    assert segments(visit.frame) == rows[expected.representatives].tolist()
    assert sum(pick["size"] for pick in visit.frame["picks"]) == len(rows)
    assert (
        "one segment in 3" in visit.frame["status"] and len(visit.ask("figures", score="f1")) == 2
    )
    broken = visit.ask("theorem")["conditions"][2]["broken"]
    assert len(broken) == len(visit.frame["distance"]) == len(visit.ask("map", umap=False)["x"])
    assert not Exploration(VIDEO, sf.make_method("ufl")).sampled


def test_a_saved_model_keeps_the_embedding_of_some_epochs(tmp_path):
    method, seen = sf.make_method("supfl-net", epochs=6, patience=0), {}

    def look(epoch):
        seen[epoch.number] = method.embed(VIDEO)

    method.fit(TASK.videos[1:3], TASK.videos[3:4], on_epoch=look)
    loaded = sf.load_method(method.save(tmp_path / "a.supfl"))
    exploration = Exploration(VIDEO, loaded)
    assert exploration.spaces == ("learned", "raw", 0, 1, 2, 3, 5, 6)
    for epoch in exploration.spaces[2:]:
        np.testing.assert_array_equal(exploration.embedding(epoch), seen[epoch])
    np.testing.assert_array_equal(loaded.embed(VIDEO), seen[method.best_epoch])
    own = exploration.answer(Choices("intervals"), {})
    assert own.choices.lead == "admm" and own.summary.steps == loaded.summarize(VIDEO).steps


def test_a_proof_that_took_no_iteration_counts_none():
    assert Visit("ufl", lam=1e6).frame["status"] == "ADMM proved these picks optimal."
