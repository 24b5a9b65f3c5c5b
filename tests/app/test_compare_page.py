"""What Compare says of a stored run that it cannot check."""

import supfl_core as sf
from tests.app.test_pages import private, visit, words  # noqa: F401


def test_a_run_of_another_version_is_shown_whole_and_not_called_outdated(monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(sf, "__version__", "0.1.0")
        earlier.setattr("supfl_core.compare.design.fingerprint", lambda *parts: "of its own")
        sf.Experiment(sf.load_task("demo"), split=1, workers=1).benchmark([])
    app = visit("compare", task="demo")
    assert "from SupFL 0.1.0" in words(app.info).replace("\\", "") and not app.warning
    assert len(app.get("plotly_chart")) == 2
