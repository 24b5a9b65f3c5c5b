from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from supfl_core.teaching.plane import TOUR

APP = Path(__file__).resolve().parents[2] / "app.py"


def opened(section, **choices):
    app = AppTest.from_file(str(APP), default_timeout=300).switch_page("pages/theory.py")
    app.query_params.update(section=section, **choices)
    app.run()
    assert not app.exception and not app.error
    return app


@pytest.mark.parametrize(("section", "charts"), [("In 64 dimensions", 3), ("Phase diagram", 1)])
def test_only_the_open_section_is_drawn(section, charts):
    assert len(opened(section).get("plotly_chart")) == charts


def test_switching_a_loss_off_leaves_its_condition_broken():
    app = opened("Training")
    assert "all three conditions hold" in app.success[0].value
    app.toggle[1].set_value(False).run()
    assert "still broken: **inter-cluster**." in app.warning[0].value


def test_a_higher_lam_trades_condition_3_for_condition_2_on_a_video():
    app = opened("On your video")

    def shares():
        return [float(metric.value.split()[-1].strip("<%")) for metric in app.metric]

    medoid, inter, intra = shares()
    app.select_slider[0].set_value(8.0).run()
    assert shares()[0] == medoid and shares()[1] > inter and shares()[2] < intra
    table = app.dataframe[0].value
    assert (table["Size"] * table["Margin"]).std() == pytest.approx(0, abs=1e-6)


def test_the_tour_leads_through_every_scene_and_on_to_training():
    app = opened("Playground")
    for scene in TOUR.values():
        assert any(scene.text in block.value for block in app.markdown)
        app.main.button[0].click().run()
    assert not app.exception and len(app.toggle) == 3
