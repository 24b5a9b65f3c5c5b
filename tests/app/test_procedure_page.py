import re

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.project.project import Project
from tests.app.test_pages import button, private, run, visit, words  # noqa: F401

SECTIONS = ("times", "order", "step", "runs", "groups", "findings")


@pytest.fixture
def skipping(tmp_path):
    (tmp_path / "features").mkdir()
    for name, order in {"a": [0, 1, 2], "b": [0, 1, 2], "c": [0, 1, 2], "skips": [0, 2]}.items():
        np.save(tmp_path / "features" / f"{name}.npy", np.repeat(np.eye(3)[order], 20, axis=0))
    (tmp_path / "task.toml").write_text("fps = 1")
    (tmp_path / "recordings.csv").write_text("video,day\na,mon\nb,mon\nc,tue\nskips,tue\n")
    return tmp_path


@pytest.mark.parametrize("section", SECTIONS)
def test_each_section_opens_by_a_link_that_makes_little_sense(section, skipping):
    odd = {
        "step": "?",
        "by": "?",
        "against": "mon",
        "first": "?",
        "list": "?",
        "count": "x",
        "from": "nan",
        "to": 1e99,
    }
    app = visit("procedure", task=skipping, section=section, clip="a", **odd)
    assert not app.error and app.button_group[0].value == section


def test_a_verdict_and_a_note_outlast_the_visit(skipping):
    app = visit("procedure", task=skipping, section="findings", list="hints")
    assert "Not found: Step 2" in words(app.markdown)
    button(app, "It was skipped").click()
    assert "Not found: Step 2" not in words(run(app).markdown)
    app = visit("procedure", task=skipping, section="step", step="Step 2")
    app.text_area[0].set_value("Mind the lid")
    run(app)

    task = sf.load_task(skipping)
    report = Project(task).reviewed(sf.report(sf.make_method("chapters"), task.videos))
    assert report.notes == {"Step 2": "Mind the lid"}
    assert report.findings.loc[0, ["video", "kind"]].tolist() == ["skips", "skipped"]
    app = visit("procedure", task=skipping, section="findings")
    assert "Skipped: Step 2" in words(app.markdown) and "missed" not in words(app.markdown)
    assert button(app, "Take back")


def test_labels_are_the_procedure_and_the_shortest_goes_by_a_runs_total(skipping):
    rows = ["a,0,5,cut", "a,9,14,cut", "a,14,60,fry", "b,0,7,cut", "b,7,60,fry"]
    rows += ["c,0,30,cut", "c,30,60,fry", "skips,0,40,fry"]
    (skipping / "steps.csv").write_text("\n".join(["video,start,end,step", *rows]))
    app = visit("procedure", task=skipping, section="step", which="shortest")
    assert "Labels or marks give the steps of 4 runs" in words(app.caption)
    assert re.findall(r"(\w+) · (\S+) s in all", words(app.markdown)) == [
        ("b", "7.0"),
        ("a", "10"),
        ("c", "30"),
    ]


def test_proposed_steps_are_confirmed_refused_merged_and_kept_as_marks(skipping):
    (skipping / "order.txt").write_text("wash\ncut\nfry\n")
    task = sf.load_task(skipping)
    path = Project(task).add_model(sf.discover_steps(task.videos, order=task.order))
    assert "only proposed: wash" in words(
        visit("procedure", task=skipping, section="order").caption
    )

    app = visit("procedure", task=skipping)
    button(app, "Confirm").click()
    run(app).text_input[1].set_value("Wash")
    assert "Another step is called 'wash'" in words(run(app).error)
    button(app, "fry").click()  # In the first step's “Merge into”.
    assert len(run(app).text_input) == 2
    button(app, "Undo").click()
    run(app).multiselect[0].select("a")
    assert Project(task, model=path).load().proposed == ("cut", "fry")
    button(run(app), "Make marks").click()
    run(app)
    assert [mark.name for mark in sf.MarkStore(task).sheet("a").marks] == ["wash", "", ""]


def test_undo_takes_no_name_from_another_model(skipping):
    task = sf.load_task(skipping)
    first = Project(task).add_model(sf.discover_steps(task.videos, 3))
    app = visit("procedure", task=skipping)
    app.text_input[0].set_value("reach")
    assert not button(run(app), "Undo").disabled
    Project(task).add_model(sf.discover_steps(task.videos, 2))
    assert button(visit("procedure", task=skipping), "Undo").disabled
    assert not button(visit("procedure", task=skipping, model=first.name), "Undo").disabled
