"""What the tests share with the docstrings' examples, which pytest runs too."""

import os

import pytest

# Tests run side by side, and small problems gain nothing from threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty workspace for each test."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SUPFL_HOME", str(folder))
    return folder


@pytest.fixture(autouse=True)
def _examples_write_to_an_empty_folder(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))


def pytest_ignore_collect(collection_path):
    """Of the modules that are no tests, import only those that have examples."""
    if collection_path.suffix == ".py" and not collection_path.name.startswith("test_"):
        return b">>>" not in collection_path.read_bytes() or None
    return None
