"""The load options, which are declared once."""

import inspect
import subprocess
import sys

import numpy as np
import pytest

from supfl_core.base.errors import InputError
from supfl_core.datasets import load_task
from supfl_core.datasets.options import LOAD_OPTIONS, LoadOptions


def test_load_task_names_every_option_and_no_other():
    keywords = inspect.signature(load_task).parameters
    others = ("path", "spec", "workspace", "within", "backbones", "skip_faulty")
    assert [k for k in keywords if k not in others] == list(LOAD_OPTIONS)


def test_values_are_brought_to_their_types():
    given = {"fps": np.int64(3), "segment_frames": 16.0, "user": 7, "orientation": " Rows"}
    options = LoadOptions().updated(given)
    assert options == LoadOptions(fps=3, segment_frames=16, user="7", orientation="rows")
    assert all(type(getattr(options, name)) is LOAD_OPTIONS[name] for name in given)


@pytest.mark.parametrize("name", LOAD_OPTIONS)
@pytest.mark.parametrize("value", [True, float("nan"), [1]])
def test_a_bad_value_is_refused_by_the_options_name(name, value):
    value = "maybe" if (name, value) == ("idle", True) else value
    with pytest.raises(InputError, match=f"^{name} must be"):
        LoadOptions().updated({name: value})


def test_the_command_line_knows_its_flags_without_numpy():
    code = "import sys, supfl_core.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
