import csv
import json

import numpy as np

import supfl_core as sf
from supfl_core.project.project import Project
from supfl_core.system.bundled import DEMO_MODEL
from supfl_ui import results
from tests.app.test_pages import button, private, run, unlabelled, visit, words  # noqa: F401


def test_test_videos_alone_with_one_score_and_the_others_on_request():
    task, method = sf.load_task("demo"), sf.load_method(DEMO_MODEL)
    test = [video for video in task.videos if video.name not in method.trained_on]
    summaries = [method.summarize(video, min_length=3) for video in test]
    app = visit("summaries", task="demo", least=3)
    app.toggle[0].set_value(True)
    table = run(app).dataframe[0].value
    assert dict(zip(table["Video"], table["Count"], strict=True)) == {
        summary.video: len(summary.steps) for summary in summaries
    }
    scores = sf.score_steps(test, summaries)
    assert f"F1@50 **{scores.f1_50:.1%}**" in app.expander[0].label and len(app.dataframe) == 1
    app.session_state["more-scores"] = True
    by_step = run(app).dataframe[0]
    assert by_step.value["f1_50"].equals(100 * scores.by_step["f1_50"])
    # With a step, the browser would show 4/14 as 28.5%.
    shown = json.loads(by_step.proto.columns)["f1_50"]["type_config"]
    assert (shown["format"], shown.get("step")) == ("%.1f%%", None)


def test_the_filter_keeps_the_choice_to_export_all_videos():
    def scope():
        return next(box for box in app.selectbox if box.label == "Videos")

    app = visit("summaries", task="demo")
    scope().set_value(True)
    for test_only in (True, False):
        run(app).toggle[0].set_value(test_only)
        count = len(run(app).dataframe[0].value)
        assert (scope().value, scope().options[1]) == (True, f"All {count} videos")
        assert (count < 12) == test_only


def test_rows_show_while_later_videos_are_summarized(unlabelled, monkeypatch):  # noqa: F811
    drawn, result_for = [], results.result_for
    monkeypatch.setattr(results, "_FIRST_ROWS", -1)
    monkeypatch.setattr(results, "_MORE_ROWS", -1)
    monkeypatch.setattr(results, "strip_row", lambda r, _: drawn.append(r.video.name) or {})
    monkeypatch.setattr(
        results, "result_for", lambda *a, **k: drawn.append(1) or result_for(*a, **k)
    )
    visit("summaries", task=unlabelled)
    assert drawn == [1, "v0", 1]


def test_an_unfamiliar_video_comes_first_with_a_warning(tmp_path):
    (tmp_path / "features").mkdir()
    for video in sf.load_task("demo").videos[:2]:
        np.save(tmp_path / "features" / f"{video.name}.npy", video.features)
    np.save(tmp_path / "features" / "still.npy", np.zeros_like(video.features))
    (tmp_path / "task.toml").write_text("fps = 4\nsegment_frames = 1\nstride_frames = 1")
    Project(sf.load_task(tmp_path)).add_model(sf.load_method(DEMO_MODEL))
    app = visit("summaries", task=tmp_path)
    assert "1 video is unlike all" in words(app.warning)
    assert app.dataframe[0].value["Video"][0] == "still"
    app = visit("summaries", task=tmp_path, video="still")
    for format, silent in {"csv": False, "chapters": True}.items():
        next(box for box in app.selectbox if box.label == "Export as").set_value(format)
        assert ("no room for that warning" in words(run(app).warning)) == silent
    button(app, "It is sound: count it").click()
    assert "unlike all" not in words(run(app).warning)
    button(app, "Take that back").click()
    assert "1 video is unlike all" in words(run(app).warning)


def test_embeddings_for_some_videos_summarize_those_and_name_the_rest(unlabelled):  # noqa: F811
    task = sf.load_task(unlabelled)
    method = sf.load_embeddings({"v1": task.video("v1").features.T})
    saved = Project(task).add_model(method)
    app = visit("summaries", task=unlabelled, video="v0", model=saved.name)
    assert app.dataframe[0].value["Video"].tolist() == ["v1"] and not app.error
    assert "Left out: 1 video (v0)" in words(app.warning)
    assert "confidence in its steps is not measured" in words(app.caption)


def test_a_filter_changes_no_name_and_no_finding_and_the_download_has_those(tmp_path, monkeypatch):
    offered = {}
    monkeypatch.setattr(
        "streamlit.download_button", lambda _, data, name, *a, **k: offered.update({name: data})
    )
    (tmp_path / "features").mkdir()
    orders = {"a": [0, 1, 2], "b": [0, 1, 2], "c": [0, 1, 2], "skips": [0, 2]}
    for name, order in orders.items():
        np.save(tmp_path / "features" / f"{name}.npy", np.repeat(np.eye(3)[order], 20, axis=0))
    (tmp_path / "task.toml").write_text("fps = 1")
    (tmp_path / "splits").mkdir()
    (tmp_path / "splits" / "train.split1.bundle").write_text("a\nb\nc\n")
    (tmp_path / "splits" / "test.split1.bundle").write_text("skips\n")
    rows = []
    for only in {}, {"split": "test"}:
        app = visit("summaries", task=tmp_path, video="skips", **only)
        rows.append(app.dataframe[0].value.set_index("Video"))
        assert "Not found: Step 2" in words(app.caption)
        assert '"text":["Step 1","Step 3"]' in app.get("plotly_chart")[-1].proto.spec
        steps = csv.DictReader(offered.pop("skips.csv")().decode().splitlines())
        assert [(row["step"], float(row["start"])) for row in steps] == [
            ("Step 1", 0),
            ("Step 3", 20),
        ]
    assert [len(table) for table in rows] == [4, 1] and rows[0][:1].equals(rows[1])


def test_the_bar_says_that_chapters_cover_the_video_and_what_youtube_would_ignore():
    app = visit("summaries", task="demo")
    for format in ("frames", "chapters"):
        assert "YouTube" not in words(app.warning) and "cannot show idle" not in words(app.caption)
        next(box for box in app.selectbox if box.label == "Export as").set_value(format)
        run(app)
    assert "YouTube" in words(app.warning) and "--min-length" in words(app.warning)
    assert "cannot show idle time" in words(app.caption)
