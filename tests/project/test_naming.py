from dataclasses import replace

import pytest

import supfl_core as sf
from supfl_core.marking import Add
from supfl_core.project.naming import change_steps
from supfl_core.project.review import Review, read_review
from tests.procedure.scripted import scripted


@pytest.fixture
def task():
    return sf.Task.from_arrays({v.name: v.features for v in scripted(*["abc"] * 3)}, fps=1)


def test_notes_and_marks_follow_a_name_and_come_back_with_undo(task, tmp_path):
    path = sf.discover_steps(task.videos, 3).save(tmp_path / "steps.supfl")
    store, review = sf.MarkStore(task), Review(task)
    store.apply("v0", Add({"a": sf.Mark(15, "Step 2")}))
    review.set_note("Step 2", "Slowly")

    def names():
        (mark,), (noted,) = store.sheet("v0").marks, read_review(review.path).notes
        return {sf.load_method(path).steps[1], mark.name, noted}

    first = change_steps(path, store, lambda model: model.renamed("Step 2", " stir  it"), "Step 2")
    assert names() == {"stir it"}
    second = change_steps(path, store, lambda model: model.dropped("Step 3"))
    with pytest.raises(sf.InputError, match="changed again"):
        first.undo()
    second.undo()
    first.undo()
    assert names() == {"Step 2"} and len(sf.load_method(path).steps) == 3


def test_correcting_a_proposal_leaves_the_marks_of_that_name(task, tmp_path):
    task = replace(task, order=("wash", "cut", "fry"))
    path = sf.discover_steps(task.videos, order=task.order).save(tmp_path / "steps.supfl")
    store = sf.MarkStore(task)
    store.apply("v0", Add({"a": sf.Mark(25, "cut")}))
    change_steps(path, store, lambda model: model.renamed("cut", "peel"), "cut")
    assert store.sheet("v0").marks[0].name == "cut"
    assert sf.load_method(path).steps == ("wash", "peel", "fry")
