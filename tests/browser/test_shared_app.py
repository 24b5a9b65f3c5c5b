"""An app that is served to a class. SUPFL_ROOT makes it one, so these tests stay on loopback."""

import shutil
from http.client import HTTPConnection
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from supfl_core.system.bundled import DEMO_FOLDER, DEMO_MODEL
from tests.browser.driver import new_page, running_app, settle


@pytest.fixture(scope="module")
def shared(browser, tmp_path_factory):
    top = tmp_path_factory.mktemp("class")
    for folder in ("root/lesson", "private"):
        shutil.copytree(DEMO_FOLDER, top / folder, ignore=shutil.ignore_patterns("videos"))
    (top / "root" / "link").symlink_to(top / "private")
    with running_app(top / "root" / "home", SUPFL_ROOT=str(top / "root")) as (address, _):
        yield address, top


def status_of(address, path, **headers):
    connection = HTTPConnection(address.removeprefix("http://"))
    connection.request("GET", path, headers=headers)
    status = connection.getresponse().status
    connection.close()
    return status


def test_only_folders_under_the_root_open(page, shared):
    address, top = shared
    page.goto(f"{address}/?task=lesson")
    expect(page.get_by_text("6 named steps")).to_be_visible()
    for outside in (top / "private", "../private", "link", "home/visitors"):
        page.goto(f"{address}/?task={quote(str(outside))}")
        expect(page.get_by_text("opens only what is under")).to_be_visible()
    for text, words in (("%00", "cannot be the path"), ("absent", "absent")):
        page.goto(f"{address}/?task={text}")
        expect(page.get_by_test_id("stAlert").first).to_contain_text(words)
        settle(page)
        assert str(top) not in page.inner_text("body")


def test_one_visitors_models_and_jobs_do_not_reach_another(page, browser, shared):
    train = f"{shared[0]}/train?task=lesson"
    page.goto(train)
    page.get_by_text("Load a model or embeddings").click()
    page.locator("input[type=file]").set_input_files(
        {"name": "mine.supfl", "mimeType": "x/x", "buffer": DEMO_MODEL.read_bytes()}
    )
    expect(page.get_by_role("button", name="Remove mine.supfl")).to_be_visible()
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.get_by_role("button", name="In use")).to_be_visible()
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_text("Training is done")).to_be_visible()
    trained = page.get_by_role("combobox", name="Model").input_value()
    assert trained.endswith("-videos")

    other = new_page(browser)
    other.goto(f"{train}&model=mine.supfl")
    expect(other.get_by_role("heading", name="Saved models")).to_be_visible()
    settle(other)
    shown = other.inner_text("body")
    assert "which this task does not have" in shown and shown.count("mine") == 1
    assert trained not in shown and "is done" not in shown and "Training has finished" not in shown
    other.context.close()

    page.reload()
    expect(page.get_by_text(f"Model {trained}")).to_be_visible()
    expect(page.get_by_role("heading", name="It will name about")).to_be_visible()


def test_the_routes_serve_nothing_else(app):
    assert status_of(app, "/supfl/ui/static/mount.js") == 200
    assert status_of(app, "/supfl/ui/routes.py") == 404
    assert status_of(app, "/supfl/file/0123") == 404
    assert status_of(app, "/", Host="elsewhere.example") == 400
