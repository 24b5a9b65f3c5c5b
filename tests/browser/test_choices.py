"""A question about a task is answered once, for the app and the command line."""

import json
import os
import subprocess
import sys

from playwright.sync_api import expect

from tests.browser.driver import pick, settle
from tests.datasets.folders import frames, task_folder, write


def test_an_answer_is_kept_shown_and_can_be_changed(page, app, app_home, tmp_path):
    table = "von;bis;Ding;Tun\n2000;20000;milk;Pour\n20000;90000;tea;Stir\n"
    folder = task_folder(tmp_path / "tea", {"a.csv": table})
    page.goto(f"{app}/?task={folder}")
    expect(page.get_by_text("do not say which column is which")).to_be_visible()
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("Pour")
    for label, column in {"Start, or time": "von", "End": "bis", "Step's name": "Tun"}.items():
        pick(page, label, column)
    page.get_by_role("button", name="Open it this way").click()
    expect(page.get_by_text("lie after the end")).to_be_visible()
    settle(page)
    pick(page, "Unit", "milliseconds")
    page.get_by_role("button", name="Open it this way").click()
    expect(page.get_by_text("2 named steps")).to_be_visible()

    write(folder, {"features/c.npy": frames(700)})
    page.goto(f"{app}/?task={folder}")
    expect(page.get_by_text("3 videos", exact=True)).to_be_visible()
    command = [sys.executable, "-m", "supfl_core.cli", "info", str(folder), "--json"]
    environment = os.environ | {"SUPFL_HOME": str(app_home)}
    info = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert json.loads(info.stdout)["videos"][0]["steps"][0] == {
        "name": "Pour",
        "start": 2,
        "end": 20,
    }

    page.get_by_role("button", name="milliseconds").first.click()
    expect(page.get_by_text("do not say which column is which")).to_be_visible()
    page.get_by_role("button", name="Leave it out").click()
    expect(page.get_by_text("0 named steps")).to_be_visible()
