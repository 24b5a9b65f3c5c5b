"""What the Mark page does after another tab has changed the steps."""

import pytest

import supfl_core as sf
from supfl_core.marking import Add, rename_step
from tests.app.test_pages import button, private, run, visit, words  # noqa: F401
from tests.marking.folders import mark, recordings


@pytest.mark.parametrize(
    ("renamed", "left"), [("stir", ("pour", "other")), ("serve", ("pour", "stir", "other"))]
)
def test_the_chosen_step_is_dropped_or_none_is(tmp_path, renamed, left):
    store = mark(recordings(tmp_path), a=1)
    store.apply("a", Add({"y": sf.Mark(5, "stir"), "z": sf.Mark(9, "serve")}))
    app = visit("mark", task=tmp_path)
    next(box for box in app.selectbox if box.label == "Step").select("serve")
    rename_step(store, renamed, "other")
    button(app, "Drop it").click()
    assert ("Choose a step" in words(run(app).error)) == (renamed == "serve")
    assert store.step_names() == left
