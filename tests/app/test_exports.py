"""Which exports Summaries offers, and of which videos."""

from tests.app.test_pages import private, run, visit  # noqa: F401
from tests.datasets.robots import write_data_set


def box(app, label):
    return next(box for box in app.selectbox if box.label == label)


def test_a_data_set_is_exported_whole_by_default(tmp_path):
    app = visit("summaries", task=write_data_set(tmp_path, "v3.0"))
    assert box(app, "Videos").value is False
    assert not [title for title in box(app, "Export as").options if "Probabilities" in title]
    box(app, "Export as").set_value("lerobot")
    assert box(run(app), "Videos").value is True


def test_a_trained_model_offers_its_probabilities():
    titles = box(visit("summaries", task="demo"), "Export as").options
    assert "Probabilities (CSV)" in titles and not [title for title in titles if "LeRobot" in title]
