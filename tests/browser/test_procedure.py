"""From unlabelled videos to a work instruction, with no mark made."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from supfl_core.video.files import probe
from tests.browser.driver import settle
from tests.browser.editor import unlabelled_folder
from tests.export.test_report import Page

NAMES = ["Crack <b>two</b> eggs", "Whisk & *pour*", "Fry"]
NOTE = "Mind the <i>hot</i> pan"


def section(page, title, name):
    page.locator(".st-key-section").get_by_text(title, exact=True).click()
    expect(page.locator(f".st-key-section-{name}")).to_be_visible()
    settle(page)


def test_from_unlabelled_videos_through_naming_to_a_work_instruction(page, app, tmp_path):
    page.goto(f"{app}/?{urlencode({'task': unlabelled_folder(tmp_path, 3)})}")
    page.get_by_role("button", name="Find the steps that they share").click()
    expect(page.get_by_role("heading", name="Procedure")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Extract features").click()
    expect(page.get_by_text("The recordings suggest about")).to_be_visible()
    page.get_by_label("Number of steps").fill("4")
    page.get_by_role("button", name="Find the steps").click()

    expect(page.locator(".examples")).to_have_count(4)
    assert page.locator(".examples").first.locator("img").count() >= 2
    page.locator(".st-key-step-4").get_by_role("button", name="Drop").click()
    expect(page.locator(".examples")).to_have_count(3)
    for number, name in enumerate(NAMES, 1):
        field = page.get_by_label(f"Name of step {number}")
        field.fill(name)
        field.press("Enter")
        expect(page.get_by_placeholder(f"{name}: type its name")).to_have_value(name)
        settle(page)

    section(page, "Steps", "times")
    page.locator(".scatterlayer .point").first.hover(force=True)
    hovered = page.locator(".hovertext").text_content()
    assert any(name in hovered for name in NAMES)
    page.mouse.down()
    page.mouse.up()
    # The clip plays from the step's start, and stops at its end.
    page.wait_for_url("**/*to=*")
    stops = """(video) => new Promise((resolve) => {
      const asked = new URLSearchParams(location.search);
      const check = () => video.played.length && video.paused
        ? resolve([video.played.start(0) - asked.get("from"), video.currentTime - asked.get("to")])
        : setTimeout(check, 50);
      video.playbackRate = 4;
      check();
    })"""
    assert page.locator(".clips video").evaluate(stops) == pytest.approx([0, 0], abs=2)

    section(page, "Runs", "runs")
    expect(page.locator(".clips video")).to_have_count(0)

    section(page, "One step", "step")
    page.get_by_role("button", name="Make the file").click()
    with page.expect_download() as download:
        page.get_by_role("link", name=".reel.mp4").click()
    download.value.save_as(tmp_path / "reel.mp4")
    assert probe(tmp_path / "reel.mp4").duration > 1
    page.get_by_label("A note on this step").fill(NOTE)
    page.get_by_role("button", name="Download").first.click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Work instruction").click()
    download.value.save_as(tmp_path / "instruction.html")
    instruction = Page(tmp_path / "instruction.html")
    headings = [text[3:] for text in instruction.texts if text[:3] in ("1. ", "2. ", "3. ", "4. ")]
    assert sorted(headings) == sorted(NAMES) and NOTE in instruction.texts
    assert len(set(instruction.pictures)) == 3
