import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize("path", ["explore", "mark"])
def test_a_browser_that_cannot_play_a_video_gets_a_copy(page, app, path):
    refused = []

    def first_file_is_undecodable(route):
        if refused in ([], [route.request.url]):
            refused[:] = [route.request.url]
            route.fulfill(body=b"no codec for this" * 99, content_type="video/mp4")
        else:
            route.continue_()

    page.route("**/supfl/file/*", first_file_is_undecodable)
    page.goto(f"{app}/{path}?task=demo&model=even&video=pancakes-05")
    player = page.locator("video")
    expect(player).to_have_js_property("readyState", 4)
    assert player.evaluate("video => video.videoWidth > 0 && video.src") not in [False, *refused]
    assert refused
