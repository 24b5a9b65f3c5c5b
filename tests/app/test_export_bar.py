from tests.app.test_pages import private, run, visit, words

__all__ = ["private"]


def test_the_bar_offers_steps_and_frames_and_warns_of_a_list_that_youtube_would_ignore():
    app = visit("summaries", task="demo")
    for format in ("steps", "frames", "chapters"):
        assert "YouTube" not in words(app.warning)
        next(box for box in app.selectbox if box.label == "Export as").set_value(format)
        run(app)
    assert "YouTube" in words(app.warning) and "--min-length" in words(app.warning)
