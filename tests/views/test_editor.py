from supfl_core.base.task import Task
from supfl_core.marking import MarkStore
from supfl_core.views.editor.marks import MarkService
from tests.marking.clips import frames


def add(receipt, video, time):
    pins = {receipt: {"time": time, "name": ""}}
    return {"receipt": receipt, "video": video, "layer": "marks", "action": "add", "pins": pins}


def test_edits_behind_a_failed_write_wait_and_keep_their_order(monkeypatch):
    store = MarkStore(Task.from_arrays({"a": frames(), "b": frames()}, fps=4))
    undo = {"receipt": "undo", "video": "a", "layer": "marks", "action": "undo"}
    edits = [add("x", "a", 1), add("y", "a", 2), undo, add("z", "b", 3), add("late", "b", 99)]
    store.folder.mkdir(parents=True)
    monkeypatch.setattr("supfl_core.system.storage.draft_name", lambda _: ".draft-next.json")
    (store.folder / ".draft-next.json").symlink_to("/dev/full")  # Only the first write fails.
    service = MarkService(store)

    answer = service.on_sync("tab", "a", edits)
    assert "No space left" in answer["failure"] and answer["settled"] == ["z", "late"]
    assert "99 s" in answer["refusals"][0]

    for _ in range(2):  # The first answer may get lost on its way.
        answer = service.on_sync("tab", "a", edits[:3])
        assert (answer["failure"], answer["settled"]) == (None, ["x", "y", "undo"])
        assert list(answer["sheets"]["marks"]["pins"]) == ["x"]
