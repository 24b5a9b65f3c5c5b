import shutil

import pytest

import supfl_core as sf
from supfl_core.project.project import Project
from supfl_core.system.bundled import DEMO_FOLDER, DEMO_MODEL
from supfl_core.task import Task
from supfl_core.views.editor import EditorService
from tests.marking.clips import frames, sheet_path


def add(receipt, video, time):
    pins = {receipt: {"time": time, "name": ""}}
    return {"receipt": receipt, "video": video, "action": "add", "pins": pins}


def test_edits_behind_a_failed_write_wait_and_keep_their_order(monkeypatch):
    service = EditorService(Project(Task.from_arrays({"a": frames(), "b": frames()}, fps=4)))
    store = service.project
    undo = {"receipt": "undo", "video": "a", "action": "undo"}
    edits = [add("x", "a", 1), add("y", "a", 2), undo, add("z", "b", 3), add("late", "b", 99)]
    store.folder.mkdir(parents=True)
    monkeypatch.setattr("supfl_core.system.storage.draft_name", lambda _: ".draft-next.json")
    (store.folder / ".draft-next.json").symlink_to("/dev/full")  # Only the first write fails.

    answer = service.on_sync("tab", "a", edits)
    assert "No space left" in answer["failure"] and answer["settled"] == ["z", "late"]
    assert "99 s" in answer["refusals"][0]

    for _ in range(2):  # The first answer may get lost on its way.
        answer = service.on_sync("tab", "a", edits[:3])
        assert (answer["failure"], answer["settled"]) == (None, ["x", "y", "undo"])
        assert list(answer["sheet"]["pins"]) == ["x"]


@pytest.fixture
def service(tmp_path):
    """Three of the demo's recordings without their labels, and its model."""
    (tmp_path / "features").mkdir()
    shutil.copy(DEMO_FOLDER / "task.toml", tmp_path)
    for path in sorted(DEMO_FOLDER.glob("features/*.npy"))[:3]:
        shutil.copy(path, tmp_path / "features")
    return EditorService(Project(sf.load_task(tmp_path), model=DEMO_MODEL))


def send(service, video, action, **fields):
    edit = {"receipt": repr((action, fields)), "video": video, "action": action, **fields}
    answer = service.on_sync("tab", video, [edit])
    assert not answer["refusals"] and not answer["failure"]
    return service.on_steps(video, answer["sheet"]["pins"], answer["sheet"]["finished"])["steps"]


def spans(steps):
    return [(step["name"], round(step["start"], 3), round(step["end"], 3)) for step in steps]


def test_a_mark_renames_its_step_and_finishing_keeps_what_was_shown_under_any_model(service):
    video = "pancakes-02"
    pale = service.on_steps(video, {}, False)["steps"]
    pin = {"time": pale[2]["pictured"], "name": "Something new"}
    shown = send(service, video, "add", pins={"x": pin})
    assert [step["name"] for step in shown if step["own"]] == ["Something new"]
    assert len(shown) == len(pale)

    finished = send(service, video, "finish", finished=True, keep="shown")
    assert spans(finished) == spans(shown) and all(step["fixed"] for step in finished)
    task = service.project.task
    service.open(Project(task, model=Project(task).models["even"]), task)
    assert spans(send(service, video, "redo")) == spans(shown)
    assert service.finished_one and not sf.with_marks(task).video(video).boundaries


def test_a_step_reaches_the_boundary_that_was_dragged_into_its_neighbour(service):
    first, second, *rest = service.on_steps("pancakes-02", {}, False)["steps"]
    to = round((second["start"] + second["end"]) / 2, 3)
    pins = {
        "dragged-x": {"time": to, "name": "(boundary)"},
        "implied-a": {"time": first["pictured"], "name": first["name"]},
        "implied-b": {"time": to + 0.2, "name": second["name"]},
    }
    steps = send(service, "pancakes-02", "add", pins=pins)
    assert [step["name"] for step in steps] == [step["name"] for step in (first, second, *rest)]
    assert steps[0]["end"] == steps[1]["start"] == to and not any(s["own"] for s in steps[2:])


def test_finishing_with_only_the_marks_leaves_out_the_pale_steps(service):
    pale = service.on_steps("pancakes-02", {}, False)["steps"]
    pins = {s["name"]: {"time": s["pictured"], "name": s["name"]} for s in (pale[0], pale[-1])}
    send(service, "pancakes-02", "add", pins=pins)
    steps = send(service, "pancakes-02", "finish", finished=True, keep="marks")
    assert [(step["name"], step["fixed"]) for step in steps] == [(name, True) for name in pins]


def test_the_review_asks_nothing_twice_and_leaves_finished_recordings(service):
    send(service, "pancakes-01", "finish", finished=True, keep="shown")
    replies, skipped = [], {}
    for i in range(6):
        replies.append(service.on_review("pancakes-01", skipped, None))
        moment = replies[-1]["question"]
        assert service.wanted == moment["video"] and moment["shown"] not in moment["others"]
        assert moment["clip"][0] <= moment["time"] <= moment["clip"][1]
        if i % 2:
            skipped.setdefault(moment["video"], []).append(moment["time"])
        else:
            pin = {"time": moment["time"], "name": moment["shown"]}
            send(service, moment["video"], "add", pins={str(i): pin})
    assert len({(each["question"]["video"], each["question"]["time"]) for each in replies}) == 6
    assert 0.2 < replies[0]["checked"] < replies[-1]["checked"] < 1
    assert 0 < replies[-1]["wrong"] < replies[0]["wrong"]
    assert service.on_review("pancakes-01", {}, "pancakes-01")["question"] is None


def test_a_model_that_does_not_fit_is_named_and_marking_goes_on():
    service = EditorService(Project(Task.from_arrays({"a": frames()}, fps=4), model=DEMO_MODEL))
    answer = service.on_steps("a", {"x": {"time": 3, "name": "cut"}}, False)
    assert "features of size" in answer["warning"] and spans(answer["steps"]) == [("cut", 0, 20)]


def test_the_review_passes_over_unreadable_marks_and_ends_when_all_is_finished(service):
    send(service, "pancakes-01", "finish", finished=True, keep="shown")
    sheet_path(service.project, "pancakes-02").write_text("{")
    assert service.on_review("pancakes-01", {}, None)["question"]["video"] == "pancakes-03"
    send(service, "pancakes-03", "finish", finished=True, keep="shown")
    with pytest.raises(sf.FormatError, match="pancakes-02"):
        service.on_review("pancakes-01", {}, None)
    sheet_path(service.project, "pancakes-02").unlink()
    send(service, "pancakes-02", "finish", finished=True, keep="shown")
    assert service.on_review("pancakes-01", {}, None) == {
        "question": None,
        "checked": 1,
        "wrong": 0,
    }


def test_a_renamed_step_keeps_its_colour_on_the_map():
    labels = {"a": ["pour"] * 40 + ["stir"] * 40}
    project = Project(Task.from_arrays({"a": frames()}, labels, fps=4))
    service = EditorService(project)

    def colours():
        service.open(project, project.marked())
        overview = service.on_overview("a")
        return dict(zip(overview["labels"], overview["colours"], strict=True))

    before = colours()
    project.change_steps(lambda steps: steps.renamed("pour", "tip"))
    assert colours() == {"tip": before["pour"], "stir": before["stir"]}
