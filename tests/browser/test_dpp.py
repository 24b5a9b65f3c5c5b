from playwright.sync_api import expect

from tests.browser.driver import settle


def test_the_page_answers_at_once_and_sweeps_the_task_as_a_job(app, page):
    page.goto(f"{app}/dpp")
    expect(page.locator(".js-plotly-plot")).to_have_count(4)
    settle(page)
    expect(page.get_by_text("There the margin gains")).to_be_visible()
    expect(page.get_by_text("Greedy MAP (")).to_be_visible()

    page.get_by_text("Similarity alone").click()
    page.wait_for_function(
        "document.querySelectorAll('.js-plotly-plot')[2]?._fullData?.[0].z[0][0] === 1"
    )
    page.get_by_role("button", name="Draw it for this task").click()
    expect(page.get_by_text("with picks matched to marks")).to_be_visible()
    settle(page)
