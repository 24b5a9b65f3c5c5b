import csv
from dataclasses import replace

import numpy as np
import pytest

import supfl_core as sf
from tests.procedure.scripted import Reader, scripted

USUAL = ["abcde"] * 9
RELIABLE = Reader(a=(5, 5))


def found(report, least=0.0):
    rows = report.findings[report.findings.confidence >= least]
    return {(row.run, row.kind, row.step) for row in rows.itertuples()}


def changed(summary, **fields):
    return replace(summary, steps=tuple(replace(s, **fields) for s in summary.steps))


def test_times_order_and_idle_time():
    report = sf.report(RELIABLE, scripted("_abbc", "ab_bbc", "acb", "abc"))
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


@pytest.mark.parametrize(
    ("script", "kind", "step", "moment"),
    [
        ("abde", "skipped", "c", (20, 20)),
        ("bcdea", "reordered", "a", (40, 50)),
        ("abcdbe", "repeated", "b", (40, 50)),
        ("abccccde", "slow", "c", (20, 60)),
        ("ab___cde", "stall", None, (20, 50)),
        ("abc.de", "stall", "c", (30, 40)),
    ],
)
def test_each_kind_is_found_at_its_moment_and_in_no_other_run(script, kind, step, moment):
    report = sf.report(RELIABLE, scripted(script, *USUAL))
    assert ("v0", kind, step) in found(report, 0.5)
    assert {run for run, _, _ in found(report)} == {"v0"}
    (row,) = report.findings[(report.findings.kind == kind)].head(1).itertuples()
    assert (row.start, row.end) == pytest.approx(moment, abs=1)


def test_a_step_that_is_much_quicker():
    report = sf.report(RELIABLE, scripted("abc", *["abbbbc"] * 6))
    assert ("v0", "fast", "b") in found(report, 0.5)


@pytest.mark.parametrize(
    ("method", "kind"),
    [
        (RELIABLE, "skipped"),
        (Reader(c=(3, 5)), "not_found"),
        (Reader(c=(2, 2)), "not_found"),
        (Reader(), "not_found"),
    ],
)
def test_a_skip_needs_the_steps_record(method, kind):
    report = sf.report(method, scripted("abde", *USUAL))
    assert found(report) == {("v0", kind, "c")}
    assert bool(found(report, 0.5)) == (kind == "skipped")


def test_only_a_finished_recording_makes_its_findings_certain():
    method, videos = Reader(), scripted("bdea", *USUAL)
    first, *others = (method.summarize(video) for video in videos)
    edited = changed(first, confidence=1.0, source="person")
    report = sf.report(method, videos, [edited, *others])
    assert ("v0", "not_found", "c") in found(report) and not found(report, 1)
    report = sf.report(method, videos, [replace(first, finished=True, familiar=False), *others])
    assert found(report, 1) == {("v0", "skipped", "c"), ("v0", "reordered", "a")}


def test_a_rare_step_and_steps_with_no_usual_order_give_no_finding():
    report = sf.report(Reader(), scripted(*["abcd", "acbd"] * 3, "abxcd"))
    assert not {"not_found", "skipped", "reordered"} & set(report.findings.kind)


def test_an_unfamiliar_run_counts_for_nothing_else():
    videos = scripted("xxxa", *USUAL)
    summaries = [RELIABLE.summarize(video) for video in videos]
    summaries[0] = replace(summaries[0], familiar=False)
    report = sf.report(RELIABLE, videos, summaries)
    assert found(report) == {("v0", "unfamiliar", None)}
    assert set(report.steps.runs) == {9}


def test_each_cycle_is_a_run():
    report = sf.report(RELIABLE, scripted("abcde" * 3 + "__" + "bcde" + "abcde" * 7, "abcdbe"))
    assert report.cycles.start.tolist()[:6] == [0, 50, 100, 160, 210, 260]
    assert report.cycles.groupby("video").size().tolist() == [11, 1]
    assert {("v0, cycle 4", "skipped", "a"), ("v1", "repeated", "b")} <= found(report, 0.5)


def test_the_csv_keeps_text_as_text_and_other_files_safe(tmp_path):
    videos = scripted("abde", *USUAL)
    videos = [replace(videos[0], name="=Müller"), *videos[1:]]
    report, path = sf.report(RELIABLE, videos), tmp_path / "report.csv"
    path.write_text("mine")
    with pytest.raises(sf.InputError, match="not an earlier output"):
        report.export(path)
    report.export(report.export(path, force=True))
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    own = [(row["kind"], row["step"]) for row in rows if row["video"] == "'=Müller"]
    assert own == [("run", ""), *(("step", name) for name in "abde"), ("skipped", "c")]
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
            sf.report(RELIABLE, *arguments)


@pytest.mark.parametrize(
    ("script", "source", "is_doubted"),
    [("aaabcccddd", "model", True), ("aaabcccddd", "person", False), ("abcd", "model", False)],
)
def test_a_trace_of_a_step_is_not_found_unless_corrected_or_all_is_quick(
    script, source, is_doubted
):
    videos = scripted(script, *["aaabbbcccddd"] * 9)
    first, *others = (RELIABLE.summarize(video) for video in videos)
    report = sf.report(RELIABLE, videos, [changed(first, source=source), *others])
    assert (("v0", "not_found", "b") in found(report)) == is_doubted


def test_a_step_that_could_hide_in_a_doubtful_run_is_only_not_found():
    videos = scripted("abde", *USUAL)
    first, *others = (RELIABLE.summarize(video) for video in videos)
    for confidence, kind in ((0.8, "skipped"), (0.6, "not_found")):  # 8 s and 16 s, against 10 s.
        report = sf.report(RELIABLE, videos, [changed(first, confidence=confidence), *others])
        assert found(report) == {("v0", kind, "c")}
