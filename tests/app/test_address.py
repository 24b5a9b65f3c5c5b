"""What a link asks for, without a browser. `tests/browser/test_address.py` has the history."""

from supfl_core.teaching.plane import TOUR
from tests.app.test_pages import button, private, run, visit, words  # noqa: F401


def test_a_link_to_a_missing_model_or_video_says_so():
    app = visit("train", task="demo", model="gone.supfl", video="lost")
    assert "model “gone.supfl”" in words(app.warning) and "video “lost”" in words(app.warning)
    assert "Demo model" in words(app.warning)
    assert not run(app).warning


def test_a_link_opens_its_scene_and_the_next_goes_into_the_address():
    app = visit("theory", scene="small")
    assert any(TOUR["small"].text in block.value for block in app.markdown)
    button(app, "Next scene").click()
    assert "sufficient" in run(app).query_params["scene"]
