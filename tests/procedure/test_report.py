import csv
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.learning.order import usual_order
from supfl_core.project.report import labelled_summaries
from tests.procedure.scripted import Reader, scripted

USUAL = ["abcde"] * 9
READER = Reader()


def found(report, least=0.0):
    rows = report.findings[report.findings.confidence >= least]
    return {(row.run, row.kind, row.step) for row in rows.itertuples()}


def changed(summary, **fields):
    return replace(summary, steps=tuple(replace(s, **fields) for s in summary.steps))


def test_times_order_and_idle_time():
    report = sf.report(READER, scripted("_abbc", "ab_bbc", "acb", "abc"))
    assert report.steps[["name", "runs", "median_seconds"]].to_numpy().tolist() == [
        ["a", 4, 10],
        ["b", 4, 15],
        ["c", 4, 10],
    ]
    assert report.cycles.idle_seconds.tolist() == [10, 10, 0, 0]
    assert report.times.query("step == 'b'").seconds.tolist() == [20, 30, 10, 10]
    assert report.transitions.iloc[0].tolist() == ["a", "b", 3, 0.75]
    assert report.variants.iloc[0].tolist() == [("a", "b", "c"), 3, ("v0", "v1", "v3")]
    assert len(report.occurrences) == 13
    assert report.examples("b", 9).run.tolist() == ["v1", "v2", "v3", "v0"]
    aligned = report.align("v0", "v2")
    assert aligned.step.tolist() == ["a", "b", "c", "b"]
    assert np.isnan(aligned.second_start).tolist() == [False, True, False, False]


def test_a_pause_in_a_step_is_not_its_time():
    report = sf.report(READER, scripted("ab__bc", "abc"))
    row = report.align("v0", "v1").iloc[1]
    assert (row.first_start, row.first_end, row.first_seconds) == (10, 50, 20)


def test_steps_stand_in_the_order_in_which_they_precede_each_other():
    videos = scripted(*["abcd"] * 5, *["abxcd"] * 2)
    assert sf.report(READER, videos).order == tuple("abxcd")
    report = sf.report(READER, videos, order=["C", "absent", "a"])
    assert report.order.index("c") < report.order.index("a")
    assert report.steps.name.tolist() == list(report.order)


def test_steps_that_follow_each_other_stay_together():
    runs = ["".join(parts) + "z" for parts in permutations(["abc", "mn", "xy"])]
    assert "".join(usual_order(runs)) in runs


def test_no_pair_stands_against_four_fifths_of_the_runs():
    rng = np.random.default_rng(0)
    for _ in range(30):
        places = np.arange(12) + rng.normal(0, rng.uniform(0.5, 5, 12), (20, 12))
        runs = [[s for s in np.argsort(row).tolist() if rng.random() < 0.9] for row in places]
        for a, b in combinations(usual_order(runs), 2):
            against = [run.index(b) < run.index(a) for run in runs if a in run and b in run]
            assert np.mean(against) < 0.8


def finished(videos):
    return [replace(READER.summarize(video), finished=True) for video in videos]


@pytest.mark.parametrize(
    ("script", "kind", "step", "moment"),
    [
        ("abde", "skipped", "c", (20, 20)),
        ("bcdea", "reordered", "a", (40, 50)),
        ("abcdbe", "repeated", "b", (40, 50)),
        ("abccccde", "slow", "c", (20, 60)),
        ("ab___cde", "stall", None, (20, 50)),
        ("abc.de", "stall", "c", (30, 37)),
    ],
)
def test_each_kind_is_found_at_its_moment_and_in_no_other_run(script, kind, step, moment):
    videos = scripted(script, *USUAL)
    report = sf.report(READER, videos, finished(videos))
    also = {("v0", "slow", step)} if kind == "repeated" else set()  # Twice takes twice as long.
    assert found(report) == found(report, 0.5) == {("v0", kind, step), *also}
    assert tuple(report.findings.loc[0, ["start", "end"]]) == pytest.approx(moment, abs=1)
    assert report.questions.empty


@pytest.mark.parametrize(
    ("script", "step", "moment"), [("abde", "c", 20), ("bcdea", "a", 45), ("abcdbe", "b", 45)]
)
def test_what_a_model_cannot_tell_is_a_question_until_a_person_answers(script, step, moment):
    videos = scripted(script, *USUAL)
    first, *others = (READER.summarize(video) for video in videos)
    report = sf.report(READER, videos, [first, *others])
    assert not found(report, 0.5)
    assert report.questions[["video", "moment", "step"]].to_numpy().tolist() == [
        ["v0", moment, step]
    ]
    report = sf.report(READER, videos, [changed(first, source="person"), *others])
    assert report.questions.empty
    # Only finishing a recording vouches for what it lacks.
    assert [each[2] for each in found(report, 1)] == [step] * (step in script)


def test_a_step_is_not_slow_for_swallowing_those_that_were_not_found():
    videos = scripted("abbbe", *USUAL)
    assert ("v0", "slow", "b") not in found(sf.report(READER, videos))
    assert ("v0", "slow", "b") in found(sf.report(READER, videos, finished(videos)))


def test_a_spike_makes_no_stall_of_the_rest():
    videos = scripted(*USUAL)
    summaries = [READER.summarize(video) for video in videos]
    videos[0].features[25] = 1e30
    assert not found(sf.report(READER, videos, summaries))


def test_one_new_run_is_judged_against_a_reference():
    slow, normal = scripted("abbbbc"), sf.report(READER, scripted(*["abc"] * 3))
    assert not found(sf.report(READER, slow))
    assert found(sf.report(READER, slow, reference=normal)) == {
        ("v0", "slow", "b"),
        ("v0", "slow", None),
    }
    # Until a person has given the steps, that is a hint and a question.
    hinted = sf.report(READER, slow, reference=normal)
    assert not found(hinted, 0.5) and hinted.questions.step.tolist() == ["b"]
    assert len(found(sf.report(READER, slow, finished(slow), reference=normal), 0.5)) == 2
    for poor in (scripted("abc", "abc"), scripted("de", "de", "de")):
        with pytest.raises(sf.InputError, match="3 or more runs with these steps"):
            sf.report(READER, slow, reference=sf.report(READER, poor))


def test_a_model_keeps_the_runs_that_it_learned_from_under_their_present_names(tmp_path):
    steps = tuple(sf.Step(name, 10 * i, 10 * i + 10) for i, name in enumerate("abc"))
    taught = [replace(video, steps=steps) for video in scripted(*["abc"] * 3)]
    method = sf.make_method("supfl-time", epochs=2).fit(taught).with_names({"b": "Whisk"})
    method, videos = sf.load_method(method.save(tmp_path / "m.supfl")), scripted("abbbbc")
    summary = READER.summarize(videos[0])
    named = tuple(replace(s, name=s.name.replace("b", "Whisk")) for s in summary.steps)
    report = sf.report(method, videos, [replace(summary, steps=named)])
    assert found(report) == {("v0", "slow", "Whisk"), ("v0", "slow", None)}
    assert "40 s, against 10 s" in report.findings.reason[0]


def test_labels_are_the_procedure_where_the_method_has_no_names():
    (video,), method = scripted("abc"), sf.make_method("chapters")
    videos = [replace(video, steps=(sf.Step("wash", 1, 8), sf.Step("dry", 8, 30)))]
    report = sf.report(method, videos, list(labelled_summaries(method, videos).values()))
    assert dict(zip(report.order, report.steps.median_seconds, strict=True)) == {
        "wash": 7,
        "dry": 22,
    }
    assert "wash" not in sf.report(method, videos).order


def test_a_rare_step_and_steps_with_no_usual_order_give_no_finding():
    report = sf.report(Reader(), scripted(*["abcd", "acbd"] * 3, "abxcd"))
    assert report.findings.empty and report.questions.empty


def test_an_unfamiliar_run_counts_for_nothing_else():
    videos = scripted("xxxa", *USUAL)
    summaries = [READER.summarize(video) for video in videos]
    summaries[0] = replace(summaries[0], familiar=False)
    report = sf.report(READER, videos, summaries)
    assert found(report) == {("v0", "unfamiliar", None)}
    assert set(report.steps.runs) == {9}


def test_each_cycle_is_a_run_if_the_task_says_so():
    videos = scripted("abcde" * 3 + "__" + "bcde" + "abcde" * 7, "abcdbe")
    assert list(sf.report(READER, videos).runs) == ["v0", "v1"]
    report = sf.report(READER, [replace(video, many_runs=True) for video in videos])
    assert report.cycles.start.tolist()[:6] == [0, 50, 100, 160, 210, 260]
    assert report.cycles.groupby("video").size().tolist() == [11, 1]
    assert ("v0, cycle 4", "not_found", "a") in found(report)


@pytest.mark.parametrize(("script", "runs"), [("abcdabcd", 4), ("abcdabcde", 2)])
def test_marks_that_repeat_the_whole_procedure_cut_all_recordings(script, runs):
    first, second = scripted(script, script)
    marks = tuple(sf.Mark(10 * i + 5, name) for i, name in enumerate(script))
    assert len(sf.report(READER, [replace(first, marks=marks), second]).runs) == runs


def test_the_csv_keeps_text_as_text_and_other_files_safe(tmp_path):
    videos = scripted("abde", *USUAL)
    videos = [replace(videos[0], name="=Müller"), *videos[1:]]
    report, path = sf.report(READER, videos), tmp_path / "report.csv"
    path.write_text("mine")
    with pytest.raises(sf.InputError, match="not an earlier output"):
        report.export(path)
    report.export(report.export(path, force=True))
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    own = [(row["kind"], row["step"]) for row in rows if row["video"] == "'=Müller"]
    assert own == [("run", ""), *(("step", name) for name in "abde"), ("not_found", "c")]
    with pytest.raises(sf.InputError, match=r"\.csv"):
        report.export(tmp_path / "report.pdf")


@pytest.mark.parametrize("name", ["even", "ufl", "chapters"])
@pytest.mark.parametrize("count", [1, 5])
def test_any_method_and_videos_of_one_segment(name, count):
    features = {f"v{i}": np.ones((1 + 7 * i, 2)) for i in range(count)}
    report = sf.report(sf.make_method(name), sf.Task.from_arrays(features, fps=1).videos)
    assert len(report.cycles) == count
    assert "skipped" not in set(report.findings.kind)


def test_bad_input():
    videos = scripted("ab", "ab")
    for arguments, cause in [([[]], "at least"), ([videos * 2], "named"), ([videos, []], "order")]:
        with pytest.raises(sf.InputError, match=cause):
            sf.report(READER, *arguments)
