"""The widgets in a real JupyterLab. Starting it is slow, so one test goes through them all."""

import base64

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.editor import Editor
from tests.browser.explorer import Explorer
from tests.browser.lab import EXPLORING, Notebook, drag_read_and_play, running_lab

CELLS = [
    *EXPLORING,
    "other = sf.explore([[0], [1], [2], [10], [11], [12]], k=2)\nother",
    "view.k = 3\nview.segment = 7",
    'editor = sf.mark(task, "pancakes-02", sf.make_method("even"))\neditor',
    "print(json.dumps([mark.name for mark in editor.task.videos[1].marks]))",
    "plane = sf.playground()\nplane",
    "print(json.dumps([plane.lam, plane.conditions.holds]))",
]


@pytest.fixture
def foreign_errors():
    """JupyterLab sometimes raises this. No script of SupFL's reads a property of that name."""
    return ("Cannot read properties of null (reading 'kernel')",)


def test_widgets_in_jupyterlab(page, tmp_path):
    with running_lab(tmp_path) as address_of:
        notebook = Notebook(page, address_of("widgets.ipynb", CELLS))
        elsewhere = []
        page.on("request", lambda request: elsewhere.append(request.url))
        explorer, _ = drag_read_and_play(notebook)
        stills = page.get_by_alt_text("A still picture")
        expect(stills).to_be_hidden()

        # Python moves one widget, and leaves the other alone.
        other = Explorer(page, notebook.run(2)).ready()
        notebook.run(3)
        expect(explorer.box.locator("#segment")).to_contain_text("Segment 7 ")
        assert len(explorer.ready().picks) == 3
        expect(other.box).to_have_attribute("data-picks", "1,4")
        explorer.box.get_by_role("button", name="Copy as Python").click()
        code = "sf.explore(task.video('pancakes-01'), k=3, segment=7)"
        expect(explorer.box.locator("#code")).to_contain_text(code)

        # To the notebook, M makes a cell Markdown, D D deletes it, and A and B add cells.
        notebook.run(4)
        editor = Editor(page).saved()
        page.locator(".editor .ruler").scroll_into_view_if_needed()
        editor.seek(0.3).press("m").type_name("add dab", key_by_key=True).press("d", "d", "a", "f")
        editor.saved()
        assert notebook.cells.count() == page.locator(".jp-Cell").count() == len(CELLS)
        assert notebook.read(5) == ["add dab"]

        plane = notebook.run(6)
        plane.get_by_label("λ", exact=True).fill("2")
        expect(plane.locator(".playground")).to_have_attribute("aria-busy", "false")
        assert notebook.read(7) == [2, False]

        notebook.command("apputils:change-theme", theme="JupyterLab Dark")
        expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
        expect(page.locator("#jupyterlab-splash")).to_be_hidden()
        explorer.box.locator("#timeline").scroll_into_view_if_needed()
        expect(explorer.box.locator("#margins .row .margin").first).to_have_css(
            "fill", "rgba(255, 255, 255, 0.87)"
        )
        origin = page.evaluate("location.origin")
        assert not [url for url in elsewhere if url.startswith("http") and origin not in url]

        notebook.command("docmanager:save")
        saved = nbformat.read(tmp_path / "widgets.ipynb", 4)
        picture = saved.cells[0].outputs[1].data["text/html"].split("base64,")[1].rstrip('">')
        assert "pancakes-01: 3 picks" in base64.b64decode(picture).decode()

        # The same notebook with a kernel that never ran it.
        address = address_of("copy.ipynb", [])
        nbformat.write(saved, tmp_path / "copy.ipynb")
        page.goto(address)
        expect(stills.first).to_be_visible()
        assert stills.first.evaluate("(image) => image.decode().then(() => image.naturalWidth)")
