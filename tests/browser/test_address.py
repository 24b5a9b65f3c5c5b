"""The address holds the view, and Back undoes one click."""

import re

from playwright.sync_api import expect

import supfl_core as sf
from supfl_core.system.bundled import DEMO_MODEL
from tests.browser.driver import open_list, settle
from tests.browser.explorer import Explorer


def test_a_copied_link_shows_the_same_and_back_takes_one_press(page, app):
    video, method = sf.load_task("demo").videos[4], sf.load_method(DEMO_MODEL)

    def own(**asked):
        return method.summarize(video, **asked).representatives.tolist()

    page.goto(f"{app}/summaries?model=demo")
    expect(page).to_have_url(re.compile("video="))
    entries = page.evaluate("history.length")
    assert entries == 2  # The blank page, and this one.
    open_list(page.get_by_test_id("stSidebar").get_by_role("combobox", name="Video"))
    page.get_by_role("option", name=video.name).click()
    expect(page.get_by_role("heading", name=video.name)).to_be_visible()
    picks = page.get_by_role("spinbutton", name="Steps per video")
    picks.fill("9")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("picks=9"))
    settle(page)
    page.get_by_role("button", name="Explore it").click()
    explorer = Explorer(page).ready()
    assert explorer.picks == own(k=9)
    assert page.evaluate("history.length") == entries + 3

    page.get_by_role("button", name="ADMM", exact=True).click()
    expect(page).not_to_have_url(re.compile("lead="))
    explorer.ready().drag_to(0.4).click_timeline(
        video.centres[40] / video.duration, modifiers=["Shift"]
    )
    expect(page).to_have_url(re.compile("pinned=40"))
    shown, lam = explorer.ready().picks, explorer.lam
    page.reload()
    assert (explorer.ready().picks, explorer.lam) == (shown, lam)
    expect(page.locator("#segment")).to_contain_text("Segment 40")
    expect(page.locator("#timeline .flag")).to_have_count(1)

    page.get_by_role("button", name="Model's steps").click()
    expect(page.locator("#status")).to_contain_text("The model's own steps")
    assert explorer.ready().picks == own() and "lam=" not in page.url

    page.go_back()
    expect(picks).to_have_value("9")
    expect(page.get_by_role("heading", name=video.name)).to_be_visible()
