"""order.txt, and order = "fixed"."""

import pytest

from supfl_core.base.annotations import Mark
from supfl_core.base.errors import FormatError
from supfl_core.marking import Add, Finish, MarkStore, rename_step, with_marks
from tests.datasets.folders import load, noted

MARKS = {"marks.csv": "video,time,step\na,10,Pour\na,50,Boil\na,70,3 eggs"}
FIXED = {"task.toml": 'fps = 10\norder = "fixed"'}


@pytest.mark.parametrize(
    "text",
    [
        "Boil\nPour\n3 eggs",
        "# tea\n\n boil \r\nPOUR\r\n3 eggs\r\n".encode("utf-16"),
        "Steps:\n1. Boil\n2) Pour\nStep 3: 3 eggs",
        "1\tBoil\n2\tPour\n3\t3 eggs",
        "- Boil\n* [x] Pour\n•3 eggs",
    ],
)
def test_lists_read_alike_and_order_the_steps(tmp_path, text):
    task = load(tmp_path, MARKS | {"order.txt": text})
    assert task.order == task.steps == ("Boil", "Pour", "3 eggs")
    assert task.video("a").order == () and not noted(task, "match no")


def test_a_fixed_order_is_each_videos_and_strange_names_are_noted(tmp_path):
    task = load(tmp_path, MARKS | FIXED | {"order.txt": "boil\nWait 2:00\npour"})
    assert {video.order for video in task.videos} == {("Boil", "Wait 2:00", "Pour")}
    assert task.steps == ("Boil", "Pour", "3 eggs")
    assert noted(task, "match no", "Wait 2:00") and noted(task, "not in order.txt", "3 eggs")
    assert sum("order.txt" in note for note in task.notes) == 2


@pytest.mark.parametrize(("text", "cause"), [(None, "missing"), ("\n", "empty")])
def test_a_fixed_order_needs_the_file(tmp_path, text, cause):
    with pytest.raises(FormatError, match=f"order.txt is {cause}"):
        load(tmp_path, FIXED | {"order.txt": text})


def test_the_order_and_its_notes_follow_the_users_marks(tmp_path):
    task = load(tmp_path, MARKS | {"order.txt": "Boil\nStir\nPour\n3 eggs"})
    assert noted(task, "match no", "Stir")
    store = MarkStore(task)
    for edit in (Add({"x": Mark(30, "stir"), "y": Mark(90, "Serve")}), Finish()):
        store.apply("a", edit)
    rename_step(store, "Boil", "Heat")
    task = with_marks(task)
    assert task.order == ("Heat", "Stir", "Pour", "3 eggs")
    (note,) = (note for note in task.notes if "order.txt" in note)
    assert note == "These steps are not in order.txt: Serve."
