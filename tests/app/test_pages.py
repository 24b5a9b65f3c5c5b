"""Each page, run without a browser."""

import io
import shutil

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import supfl_core as sf
from supfl_core.project import targets
from supfl_core.project.jobs import latest_job, start_job
from supfl_core.project.opening import job_kind
from supfl_core.project.project import Project
from supfl_core.project.uploads import store_uploads
from supfl_core.system.bundled import APP_FOLDER, DEMO_FOLDER
from supfl_ui.frame.context import forget_tasks
from supfl_ui.frame.navigation import PAGES, WORKFLOW
from tests.datasets.folders import task_folder


@pytest.fixture(autouse=True)
def private(monkeypatch):
    monkeypatch.setattr("supfl_ui.server.access.is_shared", lambda: False)


def visit(name, **query):
    app = AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=120)
    app.query_params.update({key: str(value) for key, value in query.items()})
    return run(app if name == "home" else app.switch_page(PAGES[name].script))


def run(app):
    app.run()
    assert not app.exception
    return app


def button(app, label):
    return next(button for button in app.button if button.label == label)


def words(elements):
    return " ".join(e.value for e in elements).replace("\\", "").replace("\u2060", "")


@pytest.fixture
def unlabelled(tmp_path):
    (tmp_path / "features").mkdir()
    for i in range(2):
        np.save(tmp_path / "features" / f"v{i}.npy", np.random.default_rng(i).random((30 + i, 4)))
    (tmp_path / "task.toml").write_text("fps = 1")
    return tmp_path


@pytest.mark.parametrize("name", PAGES)
def test_every_page_opens_by_a_direct_link(name, unlabelled):
    for task in ("demo", unlabelled):
        app = visit(name, task=task)
        assert app.title[0].value in (PAGES[name].title, "SupFL")
        assert not app.error


@pytest.mark.parametrize("name", WORKFLOW)
def test_a_wrong_path_is_named_on_every_page(name, tmp_path):
    assert str(tmp_path / "absent") in words(visit(name, task=tmp_path / "absent").error)


def test_a_page_that_lacks_marks_leads_to_them(unlabelled):
    app = visit("train", task=unlabelled)
    assert "marked" in words(app.info)
    button(app, "Mark key-steps").click()
    assert run(app).title[0].value == "Mark"


def test_an_ambiguity_is_asked_about_and_the_answer_opens_the_task(tmp_path):
    (tmp_path / "features").mkdir()
    np.savez(tmp_path / "features" / "v.npz", rgb=np.ones((40, 3)), flow=np.ones((40, 5)))
    app = visit("home", task=tmp_path)
    assert "v.npz" in words(app.warning)
    app.main.selectbox[0].select("flow")
    button(app, "Open it this way").click()
    assert "1 video" in words(run(app).markdown)


def test_a_model_of_another_feature_size_is_named(unlabelled):
    workspace, task = sf.Workspace.default(), sf.load_task(unlabelled)
    workspace.models(task).mkdir(parents=True)
    shutil.copy(APP_FOLDER / "assets" / "demo.supfl", workspace.models(task))
    assert "features of size 4" in words(visit("explore", task=unlabelled).error)


def test_extraction_keeps_the_sound_videos_and_names_the_broken_one(tmp_path):
    source = sorted((DEMO_FOLDER / "videos").iterdir())[0]
    shutil.copy(source, tmp_path / "good.mp4")
    (tmp_path / "bad.mp4").write_bytes(b"no video")
    app = visit("summaries", task=tmp_path)
    button(app, "Use quick features instead").click()
    run(app)
    kind = job_kind("extract", {"path": str(tmp_path), "backbone": "quick"})
    assert latest_job(sf.Workspace.default(), kind).wait().state == "done"
    assert run(app).dataframe[0].value["Video"].tolist() == ["good"]
    assert "bad.mp4" in words(visit("home", task=tmp_path, backbone="quick").info)


def test_videos_are_read_as_the_chosen_models_were(tmp_path):
    shutil.copy(sorted((DEMO_FOLDER / "videos").iterdir())[0], tmp_path / "new.mp4")
    models = sf.Workspace.default().models(sf.load_task(tmp_path))
    assert "dinov2 backbone" in words(visit("home", task=tmp_path).markdown)
    models.mkdir(parents=True)
    shutil.copy(APP_FOLDER / "assets" / "demo.supfl", models)
    assert "quick backbone" in words(visit("home", task=tmp_path).markdown)


def test_uploads_stay_in_their_folder_and_replace_no_video():
    workspace = sf.Workspace.default()
    folder = store_uploads([("../../a.mp4", io.BytesIO(b"one"))], "../task", workspace)
    assert folder.parent == workspace.uploads
    with pytest.raises(sf.InputError, match="uploaded before"):
        store_uploads([("a.mp4", io.BytesIO(b"two"))], "task", workspace)
    assert [path.read_bytes() for path in folder.iterdir()] == [b"one"]


def test_a_model_keeps_its_segments_and_the_next_one_need_not(unlabelled):
    models = sf.Workspace.default().models(sf.load_task(unlabelled))
    (unlabelled / "marks.csv").write_text("video,time\nv0,5\nv0,20")
    videos = sf.load_task(unlabelled, segment_frames=6).videos
    sf.make_method("ufl").fit(videos).save(models / "long.supfl")

    def segment_lengths():
        import streamlit as st

        from supfl_ui.frame.context import Context

        st.text([Context.current(applies).task.spec.segment_frames for applies in (True, False)])

    app = AppTest.from_function(segment_lengths, default_timeout=60)
    app.query_params["task"] = str(unlabelled)
    assert run(app).text[0].value == "[6, 1]"


def test_a_backbone_that_lacks_its_weights_leaves_the_form_in_reach(tmp_path):
    shutil.copy(sorted((DEMO_FOLDER / "videos").iterdir())[0], tmp_path / "new.mp4")
    sf.prepare(sf.load_task(tmp_path, backbone="quick"))
    app = visit("home", task=tmp_path, backbone="c3d")
    assert "weights" in words(app.error)
    button(app, "Back to the defaults").click()
    assert not run(app).error


def test_an_assumed_frame_rate_can_be_corrected_and_a_bad_choice_undone(unlabelled):
    (unlabelled / "task.toml").unlink()
    app = visit("home", task=unlabelled)
    assert "was assumed" in words(app.info) and "set `fps` if" in app.info[0].value
    app.number_input[0].set_value(2.0)
    button(app, "Read it this way").click()
    assert "at 2 frames a second" in words(run(app).markdown)
    assert "was assumed" not in words(app.info)
    app = visit("home", task=unlabelled, segment_frames=0)
    button(app, "Undo my choices of how to read it").click()
    assert "2 videos" in words(run(app).markdown)


def test_a_comparison_takes_in_the_other_activities_of_a_folder(tmp_path):
    for name in ("coffee", "tea"):
        task_folder(tmp_path / name, {"steps.csv": "video,start,end,step\na,0,50,x\nb,9,70,x"})
    app = visit("compare", task=tmp_path, activity="tea")
    app.multiselect(key="methods").set_value([])
    app.session_state["more-tasks"] = [str(tmp_path)]
    button(app, "Run").click()
    run(app)
    task = sf.load_task(tmp_path, activity="tea")
    kind = Project(task).job_kind("compare-benchmark")
    assert latest_job(sf.Workspace.default(), kind).wait().state == "done"
    assert list(run(app).dataframe[0].value)[:4] == ["Method", "tea", "coffee", "Average F1@50"]
    assert not app.warning and not app.error

    app.selectbox(key="scored-task").select("coffee")
    assert len(run(app).get("plotly_chart")) == 3 and not app.warning
    (tmp_path / "coffee" / "steps.csv").write_text("video,start,end,step\na,0,20,x\nb,9,70,x")
    forget_tasks()
    assert "marks of coffee have changed" in words(run(app).warning)


def test_a_copy_for_browsers_that_failed_can_be_tried_again(tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr("supfl_ui.frame.playback.ready_playable", lambda *_, **__: None)
    monkeypatch.setattr(
        "supfl_ui.frame.playback.start_job",
        lambda workspace, kind, *_, **__: (
            started.append(start_job(workspace, kind, targets.make_proxy, path="absent.avi"))
            or started[-1]
        ),
    )
    app = visit("explore", task="demo")
    assert started[0].wait().state == "failed"
    button(run(app), "Try the copy for browsers again").click()
    run(app)
    assert len(started) == 2
