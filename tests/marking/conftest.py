import pytest

from supfl_core.marking import MarkStore
from supfl_core.task import Task
from tests.marking.clips import frames


@pytest.fixture
def task():
    """Video "a" has no marks; "b" came with two."""
    features = {"a": frames(), "b": frames()}
    return Task.from_arrays(features, fps=4, marks={"b": [3.0, 12.0]}, name="clips")


@pytest.fixture
def store(task):
    return MarkStore(task)
