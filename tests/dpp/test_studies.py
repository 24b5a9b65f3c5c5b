import numpy as np
import pytest

import supfl_core as sf
from supfl_core.compare.dpp_sweep import against_likelihood, omega_sweep, quick_dpp
from supfl_core.dpp.synthetic import OperatingPoint, synthetic_omega_sweep, synthetic_study
from supfl_core.methods.baselines.dpp import SHOWN_SEGMENTS, view_dpp
from supfl_core.plots import dpp as plots
from tests.toy import toy_task


def test_the_margin_leads_by_about_ten_points_under_the_too_wide_kernel():
    trials = synthetic_study(seeds=2)
    for trial in trials:
        if trial.similarity == "too wide":
            assert 0.07 < trial.margin - trial.likelihood < 0.15
        if trial.similarity == "narrow":
            assert trial.margin == pytest.approx(trial.likelihood, abs=0.02)
    likelihood, margin = plots.margin_study(trials).data
    assert margin.y[2] - likelihood.y[2] == pytest.approx(0.1, abs=0.03)


def test_omega_trades_precision_for_recall():
    synthetic = synthetic_omega_sweep([1 / 64, 64])
    for likelihood, low, high in (synthetic, omega_sweep(toy_task(), [1 / 64, 64])):
        assert likelihood.omega is None
        assert low.picks < high.picks and low.recall < high.recall
    assert synthetic[1].precision > synthetic[2].precision
    assert plots.precision_recall(synthetic).data[1].text == ("ω = 1/64", "ω = 64")


def test_the_margin_is_credited_only_with_what_its_curve_shows():
    points = [
        OperatingPoint(*row, 3) for row in ((None, 0.8, 0.9), (1, 0.95, 0.6), (4, 0.85, 0.88))
    ]
    assert against_likelihood(points) == (
        "The margin can raise precision from the likelihood's 80% to 95%. "
        "No ω beats the likelihood's recall of 90%. No ω is better in both."
    )
    assert "No ω" not in against_likelihood([*points, OperatingPoint(16, 0.82, 0.93, 4)])


def test_a_sweep_needs_a_video_to_score():
    with pytest.raises(sf.InputError, match="two annotated videos"):
        omega_sweep(toy_task(n_videos=1))


def test_a_view_shows_the_picks_of_its_model():
    task = toy_task()
    video = task.videos[0]
    method = quick_dpp(task, video)
    view = view_dpp(video, method)
    assert video.name not in method.trained_on
    assert view.greedy.tolist() == method.summarize(video).representatives.tolist()
    counts = np.bincount(np.concatenate(view.samples), minlength=video.n_segments)
    np.testing.assert_allclose(counts / len(view.samples), view.marginals, atol=0.1)
    assert plots.dpp_samples(view).layout.yaxis.ticktext[:2] == (
        "True steps",
        f"Greedy MAP ({len(view.greedy)})",
    )
    with pytest.raises(sf.InputError, match="no DPP"):
        view_dpp(video, sf.make_method("even"))


@pytest.mark.parametrize("n", [1, 1000])
def test_a_video_without_marks_has_a_view(n):
    task = sf.Task.from_arrays({"a": np.arange(n)[:, None]}, fps=1)
    view = view_dpp(task.videos[0], quick_dpp(task, task.videos[0]))
    assert plots.dpp_kernel(view).data[0].z.shape == (min(n, SHOWN_SEGMENTS),) * 2
    assert plots.dpp_samples(view).layout.yaxis.ticktext[0].startswith("Greedy MAP")
