import re
from dataclasses import dataclass, fields

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.protocol import State
from supfl_core.scores.picks import benchmark_k
from tests.toy import toy_task

VIDEOS = toy_task(3).videos


@pytest.fixture(autouse=True)
def registry():
    before = dict(sf.METHODS)
    yield
    sf.METHODS.clear()
    sf.METHODS.update(before)


@dataclass(frozen=True)
class Power:
    power: float = 1.0


class Whitened(FacilityMethod):
    """Divides each feature by its spread."""

    name, learns, settings_type = "whitened", True, Power

    def _fit(self, train, validation, on_epoch):
        self.spread = np.concatenate([video.features for video in train]).std(axis=0)
        self.calibrate(train)

    def _embed(self, video):
        return video.features / self.spread**self.settings.power

    def state(self):
        return State({"spread": self.spread})

    def restore(self, state):
        self.spread = state.arrays["spread"]


def test_a_registered_method_is_made_saved_and_loaded(tmp_path):
    assert sf.register_method(Whitened) is Whitened
    entry = sf.METHODS["whitened"]
    assert (entry.learns, entry.about) == (True, "Divides each feature by its spread")
    method = sf.make_method("whitened", power=2.0).fit(VIDEOS)
    loaded = sf.load_method(method.save(tmp_path / "m.supfl"))
    assert (type(loaded), loaded.lam) == (Whitened, method.lam)
    np.testing.assert_array_equal(loaded.embed(VIDEOS[0]), method.embed(VIDEOS[0]))


def test_a_model_of_an_unregistered_method_says_what_to_do_and_imports_nothing(
    tmp_path, monkeypatch
):
    (tmp_path / "whitened.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    path = Whitened().fit(VIDEOS).save(tmp_path / "m.supfl")
    with pytest.raises(sf.ModelError, match=r"'whitened'.*register_method"):
        sf.load_method(path)


@pytest.mark.parametrize(
    ("thing", "words"),
    [
        (Whitened(), "subclass of Method itself"),
        (dict, "subclass of Method itself"),
        (FacilityMethod, "needs a class attribute"),
        (type("Mine", (Whitened,), {"name": "ufl"}), "one of SupFL's"),
        (type("Mine", (Whitened,), {"name": "embeddings"}), "one of SupFL's"),
        (type("Mine", (sf.Method,), {"name": "mine"}), "must implement _summarize"),
        (type("Mine", (Whitened,), {"settings_type": dict}), "must be a dataclass"),
    ],
)
def test_what_cannot_be_registered_says_why(thing, words):
    before = dict(sf.METHODS)
    with pytest.raises(sf.InputError, match=words):
        sf.register_method(thing)
    assert before == sf.METHODS


def test_help_lists_each_method_with_its_settings_and_they_explain_themselves():
    listed = {}
    for names, text in re.findall(r"^ *- (`.*`): (.*(?:\n +\w.*)*)", sf.make_method.__doc__, re.M):
        settings = re.findall(r"\w+", text.partition("Settings:")[2])
        listed |= dict.fromkeys(re.findall("`(.*?)`", names), settings)
    assert listed.keys() == sf.METHODS.keys()
    for name, settings in listed.items():
        actual = sf.make_method(name).settings
        assert settings == [field.name for field in fields(actual)]
        assert all(f"    {setting}: " in actual.__doc__ for setting in settings)


X, EVEN = np.ones((9, 3)), sf.make_method("even")


@pytest.mark.parametrize(
    "call",
    [
        lambda: sf.make_method("supfl-time").fit(X, np.arange(9)),
        lambda: EVEN.fit([X, X]),
        lambda: EVEN.fit(VIDEOS, X),
        lambda: EVEN.fit(VIDEOS[0]),
        lambda: EVEN.fit(toy_task(1)),
        lambda: EVEN.summarize(X),
        lambda: EVEN.summarize(X, k=2),
        lambda: EVEN.summarize(VIDEOS),
        lambda: EVEN.embed(X),
        lambda: EVEN.summary_of(X, [0]),
        lambda: sf.make_method("ufl").problem(X),
        lambda: sf.make_method("ufl").calibrate(X),
        lambda: sf.score(X, np.zeros(9, int)),
        lambda: sf.score_marks(X, np.zeros(9, int)),
        lambda: benchmark_k(X),
        lambda: sf.check_video(EVEN, X),
        lambda: sf.view_dpp(X),
        lambda: sf.report(EVEN, [X], [None]),
        lambda: sf.next_to_mark(EVEN, X, []),
    ],
)
def test_arrays_in_place_of_videos_say_how_to_make_videos(call):
    with pytest.raises(sf.InputError, match=r"Task\.from_arrays"):
        call()
