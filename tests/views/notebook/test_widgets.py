"""The widgets' side in Python, spoken to as the browser does."""

import io
import json
from xml.dom import minidom

import av
import numpy as np
import pytest

import supfl_core as sf
from supfl_core.project.models import ModelEntry
from supfl_core.system.bundled import DEMO_MODEL
from supfl_core.views.explorer.code import from_files
from supfl_core.views.notebook.widget import video_piece, video_plan
from tests.views.test_playground import as_drawn

LINE = [[0], [1], [2], [10], [11], [12], [30]]


@pytest.fixture(autouse=True)
def _no_umap(monkeypatch):
    monkeypatch.setenv("SUPFL_NO_UMAP", "1")


@pytest.fixture(scope="module")
def task():
    return sf.load_task("demo")


def ask(widget, kind, **details):
    replies = []
    widget.send = lambda reply, buffers: replies.append(reply)
    widget._receive(widget, {"id": "1", "request": {"kind": kind, **details}}, [])
    return replies[0].get("error") or json.loads(replies[0]["json"])


def call(widget, name, key="service", **arguments):
    return ask(widget, "call", service=ask(widget, "data")[key], name=name, args=arguments)


def reopen(view):
    return call(view, "open", link=ask(view, "data")["link"])


def shown(view):
    picks = view.summary.representatives.tolist()
    return picks, view.summary.steps, view.lam, view.segment, view.pinned, view.forbidden


def test_setting_a_trait_solves_at_once_and_observers_find_all_of_them_new(task):
    video, method = task.videos[0], sf.make_method("chapters")
    view, seen = sf.explore(video, method, lead="intervals"), []
    view.observe(lambda change: seen.append((change.new, view.summary.k)), "k")
    view.k = 3
    assert view.summary.chapters == method.summarize(video, k=3).chapters
    view.lam = view.lam / 10
    assert view.summary.chapters == method.summarize(video, lam=view.lam).chapters
    more = view.k
    call(view, "answer", link={"k": "2", "lead": "intervals"})
    assert seen == [(3, 3), (more, more), (2, 2)] and more > 3
    view.lead = "admm"
    assert view.k == method.summarize(video).k and view.summary.clusters is not None
    view.lam = None
    assert view.summary.chapters == method.summarize(video).chapters


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("k", 0),
        ("k", 8),
        ("k", 1.5),
        ("lam", -1),
        ("segment", 7),
        ("pinned", 3),
        ("pinned", [9]),
        ("lead", "x"),
    ],
)
def test_a_refused_value_changes_nothing(name, value):
    view = sf.explore(LINE, k=2)
    before = shown(view)
    with pytest.raises(sf.InputError):
        setattr(view, name, value)
    assert shown(view) == before


def test_what_the_browser_said_before_it_heard_from_python_does_not_undo_python():
    view = sf.explore(LINE, k=2)
    stale = ask(view, "data")["link"]
    view.k, view.segment = 3, 4
    ask(view, "address", parameters={"segment": 1})
    scene = call(view, "open", link=stale)
    assert (scene["frame"]["k"], scene["segment"], view.k, view.segment) == (3, 4, 3, 4)
    ask(view, "data")
    ask(view, "address", parameters={"segment": 2})
    assert view.segment == 2


def test_points_keep_their_rows_labels_and_pictures():
    pictures = np.arange(7 * 16.0).reshape(7, 4, 4)
    view = sf.explore(LINE, k=3, labels=[0, 0, 1, 1, 1, 1, "<b>"], pictures=pictures)
    frame = reopen(view)["frame"]
    assert [pick["segment"] for pick in frame["picks"]] == [1, 4, 6]
    assert frame["scores"]["precision"] == pytest.approx(6 / 7)
    assert call(view, "thumbnails", segments=[6])["6"].startswith("data:image/jpeg")
    assert [(p["sign"], p["name"]) for p in frame["picks"]] == [
        ("0", "0"),
        ("1", "1"),
        ("3", "<b>"),
    ]
    for wrong in ({"labels": [0]}, {"pictures": pictures[:2]}, {"pictures": ["a.png"] * 7}):
        with pytest.raises(sf.InputError):
            sf.explore(LINE, **wrong)


@pytest.mark.parametrize(
    "choices",
    [
        "",
        "k=4, min_length=2, segment=3",
        "lam=9.5, lead='intervals'",
        "space='raw'",
        "pinned=[5], forbidden=[6, 9]",
    ],
)
def test_the_copied_code_gives_the_view_again(task, choices):
    variables = {"sf": sf, "videos": list(task.videos), "model": sf.load_method(DEMO_MODEL)}
    exec(f"first = sf.explore(videos[2], model, {choices})", variables)
    first = variables["first"]
    in_notebook = call(first, "code", segment=first.segment)
    exec(in_notebook, variables)
    assert "videos[2], model" in in_notebook and shown(variables["view"]) == shown(first)

    service = first._service  # As the app sets it up.
    source, model = {"path": "demo", "within": ["."]}, ModelEntry("demo", "", DEMO_MODEL)
    service.origin = lambda: from_files(source, first.video.name, model)
    fresh = {}
    exec(service.on_code(first.segment), fresh)
    assert shown(fresh["view"]) == shown(first)


def test_marks_are_the_apps_and_train_once_finished():
    task = sf.Task.from_arrays({"a": LINE}, fps=1)
    editor = sf.mark(task, "a")

    def edit(**fields):
        message = {"video": "a", "receipt": fields["action"], **fields}
        call(editor, "sync", "service", author="me", video="a", edits=[message])

    edit(action="add", pins={"x": {"time": 1, "name": "a <b>"}, "y": {"time": 6, "name": "c"}})
    assert editor.marks == sf.MarkStore(task).sheet("a").marks and not editor.task.annotated
    edit(action="finish", finished=True)
    assert editor.finished and sf.make_method("ufl").fit(editor.task.videos).k == 2
    texts = minidom.parseString(editor._still()).getElementsByTagName("text")
    assert "a <b>" in [text.firstChild.data for text in texts if text.firstChild]


@pytest.mark.parametrize("unit", [1e-3, 1, 500])
def test_the_playground_answers_in_the_units_of_the_users_points(unit):
    points = unit * np.array([[0, 0], [1, 0], [2, 1], [9, 3], [10, 3], [11, 4]]) - 7
    view = sf.playground(points, [1, 4])
    own = sf.check_conditions(sf.distances(points), [1, 4], view.lam)
    assert view.conditions.holds and view.conditions.lam_bounds == pytest.approx(
        own.lam_bounds, 1e-3
    )
    assert np.allclose(view.points, points)

    data = ask(view, "data")
    drawn = data["arrangement"]
    assert all(0 < point["x"] < 16 and 0 < point["y"] < 9 for point in drawn["points"])
    assert bool(data["note"]) == (unit != 1)
    drawn["points"][0]["star"], drawn["points"][1]["star"] = True, False
    call(view, "check", drawn=as_drawn(**drawn))
    assert view.representatives == (0, 4) and not view.conditions.medoid


def test_a_piece_shows_its_own_stretch_of_the_video(task):
    path = task.videos[0].path
    plan = video_plan(path)
    length = plan["duration"] / plan["count"]
    with av.open(str(path)) as file:
        whole = {frame.time: frame.to_ndarray(format="gray") for frame in file.decode(video=0)}
    with av.open(io.BytesIO(video_piece(path, 3))) as file:
        frames = list(file.decode(video=0))
    assert frames[0].time == 0 and length - 0.3 < frames[-1].time < length
    middle = frames[len(frames) // 2]
    picture = middle.to_ndarray(format="gray").astype(float)
    alike = min(whole, key=lambda time: np.abs(whole[time] - picture).mean())
    assert alike == pytest.approx(3 * length + middle.time, abs=0.1)


def test_the_copied_code_reaches_another_explorers_video_and_names_what_is_lost(task):
    variables = {"sf": sf, "first": sf.explore(task.videos[0], k=2)}
    exec("second = sf.explore(first.video, sf.make_method('even'), k=3)", variables)
    code = call(variables["second"], "code", segment=None)
    assert "sf.explore(first.video, second.method, k=3)" in code
    exec(f"third = sf.explore({LINE}, k=2)", variables)
    assert "video = ...  # As you" in call(variables["third"], "code", segment=None)


def test_each_widget_has_a_still_picture_with_its_picks(task):
    for view in (sf.explore(task.videos[0], k=2), sf.explore(LINE, k=2), sf.playground("holds")):
        assert len(minidom.parseString(view._still()).getElementsByTagName("path")) == 2
