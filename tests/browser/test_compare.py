import pandas as pd
import pytest
from playwright.sync_api import expect

import supfl_core as sf
from tests.browser.driver import settle


def test_a_comparison_outlives_a_reload_and_gives_the_librarys_figures(app, page):
    page.goto(f"{app}/compare")
    settle(page)
    page.get_by_role("button", name="Clear all").click()
    expect(page.get_by_text("supfl-linear")).to_have_count(0)
    settle(page)
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("Comparing").or_(page.get_by_text("highest F1"))).to_be_visible()
    page.reload()

    task = sf.load_task("demo")
    expected = sf.Experiment(task, workers=1).benchmark([])
    best = max(expected.rows, key=lambda row: row.scores["f1_50"].mean)
    # The page escapes "@" with a word joiner.
    headline = f"{best.method} has the highest F1@\u206050, {best.scores['f1_50'].mean:.1%}"
    expect(page.get_by_text(headline)).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_have_count(3)
    settle(page)
    expect(page.get_by_test_id("stMain").get_by_text("Synthetic").first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_test_id("stDownloadButton").get_by_text("CSV").click()
    table = pd.read_csv(download.value.path())
    assert list(table["mean"]) == pytest.approx(list(expected.frame()["mean"]))

    page.get_by_role("radio", name="Overlap F1").click()
    expect(page.get_by_text("the highest Overlap F1")).to_be_visible()
    page.reload()
    expect(page.get_by_text("the highest Overlap F1")).to_be_visible()

    page.get_by_text("λ and ρ").click()
    expect(page.get_by_text("Do the settings matter?")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Do the settings matter?")).to_be_visible()
    settle(page)
