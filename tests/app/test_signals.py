"""Signals on Home and Train."""

import re

import supfl_core as sf
from supfl_core.methods.protocol import capabilities
from supfl_core.project.opening import kept_options
from supfl_core.project.project import Project
from tests.app.test_pages import button, private, run, visit, words  # noqa: F401
from tests.datasets.folders import write
from tests.datasets.robots import write_data_set
from tests.datasets.test_sensors import table


def test_a_signal_that_is_switched_off_stays_off(tmp_path):
    write_data_set(tmp_path, "v2.1")
    app = visit("home", task=tmp_path)
    assert [box.value for box in app.checkbox] == [True, True]
    assert all("3 channels, 10 a second" in box.label for box in app.checkbox)
    for box in app.checkbox:
        box.uncheck()
    button(app, "Use these signals").click()
    assert "at least one" in words(run(app).error)
    next(box for box in app.checkbox if "action" in box.label).check()
    button(app, "Use these signals").click()
    run(app)

    app = visit("home", task=tmp_path)
    assert [box.label[:6] for box in app.checkbox if box.value] == ["action"]
    workspace = sf.Workspace.default()
    assert kept_options(tmp_path, None, workspace) == {"signals": "action"}
    assert kept_options(tmp_path, None, workspace, sf.load_task(tmp_path).spec) == {}
    button(app, "signals\\: action").click()
    assert all(box.value for box in run(app).checkbox)


def test_train_says_what_each_signal_was_worth(tmp_path):
    write_data_set(tmp_path, "v2.1")
    rows = (f"episode_00000{i},0.8,open\nepisode_00000{i},2.8,shut\n" for i in range(3))
    (tmp_path / "marks.csv").write_text("video,time,step\n" + "".join(rows))
    task = sf.load_task(tmp_path)
    method = sf.make_method("supfl-time", epochs=1, loss_weight=0).fit(task.videos)
    Project(task).add_model(method)
    said = words(visit("train", task=tmp_path).markdown)
    assert re.findall(r"signal \*\*(.*?)\*\*: (\S+) alone, and (\S+) without", said) == [
        (name, *(f"{share:.1%}" for share in capabilities(method).signal_worth[name]))
        for name in ("action", "observation.state")
    ]


def test_home_asks_about_a_table_shows_its_roles_and_takes_others(tmp_path):
    text = table("time,x,state", lambda i: f"{100 * i},{{x}},{'open' if i < 80 else 'shut'}")
    app = visit("home", task=write(tmp_path, {"a.csv": text}))
    assert words(app.warning).endswith("in which unit?") and "task.toml" not in words(app.warning)
    next(box for box in app.selectbox if box.label == "Answer").set_value(
        "sensor.unit=milliseconds"
    )
    button(app, "Read the table so").click()
    shown = run(app).dataframe[0].value
    assert list(shown) == ["time · time", "x · channel", "state · ignore"]
    assert list(shown["time · time"]) == ["0", "100", "200", "300", "400"]
    app.multiselect[0].set_value(["state"])
    next(box for box in app.selectbox if box.label == "What they are").set_value("label")
    button(app, "Read the table so").click()
    assert "2 named steps" in words(run(app).markdown) and "0:20" in words(app.markdown)
