"""For the wheel check: `python -m tests.browser.installed_notebook ENVIRONMENT FOLDER`.

It uses the explorer in JupyterLab, with a kernel that has the SupFL of that environment.
"""

import sys
from pathlib import Path

from tests.browser.driver import new_page, running_browser
from tests.browser.lab import EXPLORING, Notebook, drag_read_and_play, running_lab

environment, folder = map(Path, sys.argv[1:])
with (
    running_lab(folder, environment / "bin/python", "") as address_of,
    running_browser() as browser,
):
    _, state = drag_read_and_play(Notebook(new_page(browser), address_of("wheel.ipynb", EXPLORING)))
assert Path(state["package"]).is_relative_to(environment), state["package"]
