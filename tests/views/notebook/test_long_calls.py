"""What a real kernel sends while a cell trains."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

from supfl_core.base.progress import no_progress
from supfl_core.system.progress_bar import progress_bar

WIDGET = "application/vnd.jupyter.widget-view+json"
CELL = """
import time
import supfl_core as sf

class Counting(sf.Method):
    name, learns = "counting", True
    _summarize = None

    def _fit(self, train, validation, on_epoch):
        for number in range(6):  # Stops early.
            on_epoch(sf.Epoch(number, 10, {"loss": 1 / (1 + number)}))
            time.sleep(0.15)

videos = sf.Task.from_arrays({"a": [[0], [1], [5]]}, fps=1, marks={"a": [1]}).videos
Counting().fit(videos, on_epoch=sf.live_curves());
"""


def test_fit_shows_a_bar_that_goes_and_curves_that_stay(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).resolve().parents[3]))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    sent, closed = [], []

    class Client(NotebookClient):
        def process_message(self, message, *rest):
            sent.append(message["content"].get("data", {}))
            if message["msg_type"] == "comm_close":
                closed.append(message["content"]["comm_id"])
            return super().process_message(message, *rest)

    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    outputs = Client(notebook).execute().cells[0].outputs
    bar, curves = sorted(outputs, key=lambda output: WIDGET not in output.data)
    labels = [str(data.get("state", {}).get("value")).replace("\u2007", " ") for data in sent]
    assert any(label.startswith("Training counting") and "50%" in label for label in labels)
    assert bar.data[WIDGET]["model_id"] in closed
    figures = [data[kind] for data in sent for kind in data if "plotly" in kind]
    assert len(figures[0]["data"][0]["y"]) == 1
    assert len(curves.data["application/vnd.plotly.v1+json"]["data"][0]["y"]) == 6


def test_there_is_no_bar_outside_a_notebook():
    assert progress_bar("Training") is no_progress
