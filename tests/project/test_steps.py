"""A step is renamed, merged or dropped once, and everything follows."""

import json
import pickle
import shutil
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import supfl_core as sf
from supfl_core.cli.main import app
from supfl_core.marking import Add, Finish, MarkStore, Move, Remove, Undo, rename_step
from supfl_core.marking.colours import PALETTE, step_colours
from supfl_core.marking.steps import Steps
from supfl_core.project.project import Project
from supfl_core.system.bundled import DEMO_FOLDER, DEMO_MODEL
from supfl_core.views.explorer import badge
from tests.marking.clips import frames
from tests.procedure.scripted import scripted


@pytest.fixture
def store():
    """Video "a" has an unfinished mark; "b" came with marks, "c" with labels."""
    marks = {"b": [sf.Mark(3, "pour"), sf.Mark(12, "stir")]}
    labels = {"c": ["pour"] * 40 + ["stir"] * 40}
    task = sf.Task.from_arrays(dict.fromkeys("abc", frames()), labels, fps=4, marks=marks)
    store = MarkStore(task)
    store.apply("a", Add({"x": sf.Mark(1, "POUR")}))
    return store


def names(store):
    """Of the mark of "a", the marks of "b" and the labels of "c"."""
    task = sf.with_marks(store.task)
    parts = (store.sheet("a").marks, task.video("b").marks, task.video("c").steps)
    return [" ".join(each.name for each in part if each.name) for part in parts]


def change(task, how, *arguments, **keywords):
    """Each change is made by a new `Project`, as after a reload."""
    Project(task).change_steps(lambda steps: how(steps, *arguments, **keywords))


def test_changes_reach_marks_and_labels_and_are_undone_after_a_reload(store):
    states = [names(store)]
    for how, *arguments in [
        (Steps.renamed, "pour", "spare"),
        (Steps.renamed, "stir", "pour"),
        (Steps.renamed, "spare", "stir"),
        (Steps.dropped, "stir"),
    ]:
        change(store.task, how, *arguments)
        states.append(names(store))
    assert states[0] == ["pour", "pour stir", "pour stir"]
    assert states[3] == ["stir", "stir pour", "stir pour"]
    assert states[4] == ["", "pour", "pour"]
    for state in states[-2::-1]:
        change(store.task, Steps.undone)
        assert names(store) == state


@pytest.mark.parametrize("move", [Move("x", 2), Add({"x": sf.Mark(2, "stir")}, ("x",))])
def test_a_merge_is_undone_whatever_was_edited_since(store, move):
    before, merge = names(store), rename_step(store, "pour", "Stir")
    assert sf.with_marks(store.task).steps == ("stir",)
    store.apply("a", move)
    merge.undo()
    assert names(store) == before and store.apply("a", Undo()).marks == (sf.Mark(1, "pour"),)
    with pytest.raises(sf.InputError, match="changed again"):
        merge.undo()


def test_a_name_that_is_free_again_makes_a_new_step(store):
    rename_step(store, "pour", "fill")
    sheet = store.apply("a", Add({"y": sf.Mark(2, "pour")}))
    assert [mark.name for mark in sheet.marks] == ["fill", "pour"]


@pytest.mark.parametrize(("old", "new"), [("whisk", "x"), ("pour", " "), ("pour", "(Idle)")])
def test_a_bad_name_changes_nothing(store, old, new):
    before = names(store)
    with pytest.raises(sf.InputError):
        rename_step(store, old, new)
    assert names(store) == before


def test_a_new_or_renamed_step_shifts_no_key_or_colour(store):
    before = step_colours(sf.with_marks(store.task).steps)
    for video, name in [("a", "later"), ("b", "first")]:
        store.apply(video, Add({name: sf.Mark(0.1, name)}))
    store.apply("a", Finish())
    rename_step(store, "pour", "fill")
    after = step_colours(sf.with_marks(store.task).steps)
    assert list(after) == ["fill", "stir", "later", "first"]
    assert [after["fill"], after["stir"]] == list(before.values())


@pytest.mark.parametrize(
    "remove",
    [
        lambda store: store.change_steps(lambda steps: steps.renamed("third", "pour")),
        lambda store: store.change_steps(lambda steps: steps.dropped("third")),
        lambda store: store.apply("a", Remove("third")),
    ],
    ids=["merged", "dropped", "last mark deleted"],
)
def test_a_step_that_goes_shifts_no_key_or_colour(store, remove):
    for time, name in enumerate(["third", "fourth"], 5):
        store.apply("a", Add({name: sf.Mark(time, name)}))
    remove(store)
    steps = pickle.loads(pickle.dumps(sf.with_marks(store.task).steps))
    assert steps == ("pour", "stir", "fourth")
    assert list(step_colours([*steps, "the model's"]).values()) == [
        PALETTE[i] for i in (0, 1, 3, 4)
    ]
    assert badge("fourth", steps)["sign"] == "4"


def test_notes_are_joined_by_a_merge_and_parted_by_its_undo(store):
    project = Project(store.task)
    project.set_note("pour", "Slowly")
    project.set_note("stir", "Twice")
    rename_step(store, "pour", "stir")
    assert project.notes == {"stir": "Twice\nSlowly"}
    change(store.task, Steps.undone)
    assert project.notes == {"pour": "Slowly", "stir": "Twice"}
    change(store.task, Steps.dropped, "stir")
    assert project.notes == {"pour": "Slowly"}


@pytest.mark.parametrize(
    ("typed", "parted"),
    [
        ("Twice\nSlowly now", {"stir": "Twice", "pour": "Slowly now"}),
        ("Thrice\nSlowly", {"stir": "Thrice", "pour": "Slowly"}),
        ("Slowly", {"pour": "Slowly"}),
        ("Twice", {"stir": "Twice"}),
        ("All new", {"stir": "All new"}),
    ],
)
def test_a_change_to_a_joint_note_stays_with_its_step_after_an_undo(store, typed, parted):
    project = Project(store.task)
    project.set_note("pour", "Slowly")
    project.set_note("stir", "Twice")
    merge = rename_step(store, "pour", "stir")
    project.set_note("stir", typed)
    assert project.notes == {"stir": typed}
    merge.undo()
    assert project.notes == parted


def test_a_trained_model_follows_in_the_app_the_commands_and_the_library(tmp_path):
    folder = shutil.copytree(DEMO_FOLDER, tmp_path / "task", ignore=lambda *_: ["videos"])
    task, learned = sf.load_task(folder), sf.load_method(DEMO_MODEL)
    saved, video = Project(task).add_model(learned), task.video("pancakes-03")
    first, second, third, *rest = (step.name for step in learned.summarize(video).steps)
    change(task, Steps.renamed, first, "Begin")
    change(task, Steps.dropped, second)
    project = Project(task)
    assert project.cautions(project.model, project.marked()) == ["older than the marks"]

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)))
        assert result.exit_code == 0, result.output
        return result.stdout

    found = [
        project.load().summarize(video),
        sf.load_method(saved).summarize(video),
        sf.corrected(task, video, learned.summarize(video)),
    ]
    assert [[step.name for step in each.steps] for each in found] == [["Begin", third, *rest]] * 3
    for model in (saved, DEMO_MODEL):
        text = run("summarize", folder, "--model", model, "--video", video.name, "--json")
        assert "Begin" in text and not any(json.dumps(old) in text for old in (first, second))
    run("report", folder, "--model", saved, "--out", tmp_path / "steps.md")
    instruction = (tmp_path / "steps.md").read_text()
    assert "Begin" in instruction and first not in instruction and second not in instruction

    change(task, Steps.undone)
    assert project.cautions(project.model, project.marked()) == []


def test_two_swapped_names_are_swapped_once_wherever_the_model_is_read(tmp_path):
    folder = shutil.copytree(DEMO_FOLDER, tmp_path / "task", ignore=lambda *_: ["videos"])
    task, learned = sf.load_task(folder), sf.load_method(DEMO_MODEL)
    saved, video = Project(task).add_model(learned), task.videos[0]
    first, second, *rest = learned.step_names
    before = saved.read_bytes()
    for old, new in [(first, "spare"), (second, first), ("spare", second)]:
        rename_step(MarkStore(task), old, new)
    method = sf.load_method(saved)
    assert method.step_names == Project(task).load().step_names == (second, first, *rest)
    assert sf.corrected(task, video, summary := method.summarize(video)) is summary
    assert Project(sf.load_task("demo"), model=saved).load().step_names == method.step_names
    assert sf.load_method(shutil.copy(saved, tmp_path)).step_names == learned.step_names
    assert saved.read_bytes() == before


def test_a_model_of_a_video_that_was_opened_alone_follows_the_steps_of_its_folder(tmp_path):
    (tmp_path / "tea/videos").mkdir(parents=True)
    shutil.copy(DEMO_FOLDER / "videos/pancakes-01.mp4", tmp_path / "tea/videos/a.mp4")
    alone, learned = sf.load_task(tmp_path / "tea/videos/a.mp4"), sf.load_method(DEMO_MODEL)
    saved, (first, second, *rest) = Project(alone).add_model(learned), learned.step_names
    Project(alone).apply("a", Add({"x": sf.Mark(1, second)}))
    change(alone, Steps.renamed, first, "Begin")
    assert sf.load_method(saved).step_names == ("Begin", second, *rest)

    folder = (tmp_path / "tea").rename(tmp_path / "coffee")
    change(sf.load_task(folder / "videos/a.mp4"), Steps.renamed, second, "Go on")
    assert sf.load_method(saved).step_names == ("Begin", "Go on", *rest)


def test_steps_that_were_learned_from_unnamed_marks_stay_numbered_until_they_are_named(task):
    marks = tuple(sf.Mark(task.videos[0].duration * share) for share in (1 / 6, 1 / 2, 5 / 6))
    learned = sf.make_method("supfl-time", epochs=0)
    saved = Project(task).add_model(learned.fit([replace(task.videos[0], marks=marks)]))

    def found():
        methods = Project(task).load(), sf.load_method(saved)
        steps = ([(s.name, s.naming) for s in m.summarize(task.videos[0]).steps] for m in methods)
        in_app, in_library = steps
        assert in_app == in_library
        return in_app

    numbered = [(f"Step {number}", "numbered") for number in (1, 2, 3)]
    assert found() == numbered
    Project(task).set_note("Step 1", "Slowly")
    change(task, Steps.renamed, "Step 2", "stir")
    assert found() == [numbered[0], ("stir", "named"), numbered[2]]
    change(task, Steps.undone)
    assert found() == numbered and Project(task).notes == {"Step 1": "Slowly"}

    def trained_again(*shares):
        marks = tuple(sf.Mark(task.videos[0].duration * share) for share in shares)
        path = Project(task).add_model(learned.fit([replace(task.videos[0], marks=marks)]))
        project = Project(task, model=path)
        assert project.load().step_names == sf.load_method(path).step_names
        return sorted(project.load().step_names), project.notes

    change(task, Steps.renamed, "Step 2", "stir")
    assert trained_again(0.2, 0.5, 0.8) == (["Step 1", "Step 3", "stir"], {"Step 1": "Slowly"})
    # With one more, the numbers stand for other steps.
    assert trained_again(0.1, 0.2, 0.5, 0.8) == (["Step 1", "Step 2", "Step 3", "Step 4"], {})


@pytest.fixture
def task():
    return sf.Task.from_arrays({v.name: v.features for v in scripted(*["abc"] * 3)}, fps=1)


def test_notes_and_corrections_stay_with_a_discovered_step(task):
    first = Project(task).add_model(sf.discover_steps(task.videos, 3))
    project, video = Project(task), task.videos[0]
    project.apply(video.name, Finish(steps=project.load().summarize(video).steps))
    project.set_note("Step 2", "Slowly")
    project.set_note("Step 3", "Last")
    change(task, Steps.renamed, "Step 2", " stir  it", in_model=True)
    change(task, Steps.merged, "Step 1", "Step 3")
    method = project.load()
    assert sf.load_method(first).labels == method.labels
    for summary in (method.summarize(video), project.corrected(video, method.summarize(video))):
        assert [(step.name, step.naming) for step in summary.steps] == [
            ("Step 3", "numbered"),
            ("stir it", "named"),
            ("Step 3", "numbered"),
        ]

    again = Project(task).add_model(sf.discover_steps(task.videos, 2))
    assert Project(task, model=again).load().steps == ("Step 1", "Step 2")
    assert Project(task, model=again).notes == {"stir it": "Slowly"}
    for _ in range(2):
        change(task, Steps.undone)
    assert Project(task, model=again).notes == {}
    assert Project(task, model=first).notes == {"Step 2": "Slowly", "Step 3": "Last"}


def test_a_split_keeps_the_other_steps_and_their_notes(task):
    Project(task).add_model(sf.discover_steps(task.videos, 2))
    project = Project(task)
    project.set_note("Step 1", "One")
    project.set_note("Step 2", "Two")
    lengths = {s.name: s.end - s.start for s in project.load().summarize(task.videos[0]).steps}
    split = Project(task, model=project.split_step(max(lengths, key=lengths.get), task.videos))
    assert len(split.load().steps) == 3 and split.notes == project.notes


def test_correcting_the_name_of_a_found_step_leaves_the_marks_of_that_name(task):
    task = replace(task, order=("wash", "cut", "fry"))
    Project(task).add_model(sf.discover_steps(task.videos, order=task.order))
    project = Project(task)
    project.apply("v0", Add({"a": sf.Mark(25, "cut")}))
    for old, new, steps, proposed in [
        ("wash", "cut", ("cut", "Step 2", "fry"), ("fry",)),
        ("cut", "peel", ("peel", "Step 2", "fry"), ("fry",)),
        ("fry", "fry", ("peel", "Step 2", "fry"), ()),
    ]:
        change(task, Steps.renamed, old, new, in_model=True)
        method = project.load()
        assert (method.steps, method.proposed) == (steps, proposed)
        assert project.sheet("v0").marks[0].name == "cut"
