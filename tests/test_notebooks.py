"""Every notebook runs from top to bottom in a fresh kernel, on the demo or the digits."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.fixture(params=NOTEBOOKS, ids=lambda path: path.stem)
def notebook(request):
    return nbformat.read(request.param, as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_the_notebooks_are_numbered_without_a_gap():
    numbers = [int(path.name.split("-")[0]) for path in NOTEBOOKS]
    assert numbers == list(range(1, len(numbers) + 1)) and len(numbers) >= 8


def test_is_stored_without_outputs_and_uses_only_public_names(notebook):
    cells = code_cells(notebook)
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    source = "\n".join(cell.source for cell in cells)
    assert not re.search(r"supfl_ui|supfl_core\.|\._[a-z]", source)
    assert source.count("# Put your own") == 1, "one line to change for real data"
    assert source.count('"demo"') <= 1


def test_runs_and_draws(notebook, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("SUPFL_NO_UMAP", "1")
    monkeypatch.setenv("PLOTLY_RENDERER", "plotly_mimetype")
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in code_cells(notebook) for output in cell.outputs]
    assert any("application/vnd.plotly.v1+json" in data for data in shown)
