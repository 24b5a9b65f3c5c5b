import json
import subprocess
import sys

import pytest

import supfl_core as sf
from supfl_core.compare.own_code import code_fingerprint

NOTEBOOK = """
from dataclasses import dataclass
import numpy as np
import supfl_core as sf

SCALE = np.array([1.0])

def offset():
    return 0

@dataclass(frozen=True)
class Settings:
    step: int = 2

class Base(sf.Method):
    @property
    def first(self):
        return offset() + int(SCALE[0])

@sf.register_method
class Mine(Base):
    name, learns, settings_type = "mine", True, Settings

    def _summarize(self, video, k, lam):
        assert video.name not in {"x", "y", "z"}
        return self.summary_of(video, [self.first + i * self.settings.step for i in range(k)])
"""
RUN = """
import json
from tests.toy import toy_task
experiment = sf.Experiment(toy_task(4), folds=2, workers=2)
known = experiment.plan("benchmark", "mine").outcomes
results = experiment.benchmark("mine")
assert not results.failures, results.failures
keys = [cell.key for cell in results.record.cells if cell.method == "mine"]
picks = sorted({*results.outcomes[keys[0]].assignment(results.record.folds[0].test[0]).tolist()})
print(json.dumps([sum(key in known for key in keys), picks, str(results.path)]))
"""


def fingerprint_of(source):
    namespace = {"__name__": "notebook"}
    exec(source.replace("@sf.register_method", ""), namespace)
    return code_fingerprint(namespace["Mine"])


@pytest.fixture(autouse=True)
def notebook(monkeypatch):
    monkeypatch.setitem(sys.modules, "notebook", type(sys)("notebook"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("first + i", "first - i"),
        ("offset() +", "offset() *"),
        ("return 0", "return 1"),
        ("[1.0]", "[2.0]"),
        ("int = 2", "int = 3"),
    ],
)
def test_an_edit_to_whatever_the_class_uses_changes_the_fingerprint(old, new):
    assert fingerprint_of(NOTEBOOK.replace(old, new)) != fingerprint_of(NOTEBOOK)


def test_comments_and_other_variables_do_not():
    assert fingerprint_of(f"# A note\nsettings = 5\n{NOTEBOOK}") == fingerprint_of(NOTEBOOK)


@pytest.mark.parametrize("where", ["{0}\n{1}", "{1}"], ids=["at the top", "in the function"])
def test_an_edit_to_a_helper_module_counts(where, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    inner = "return helper.f()" if "{0}" in where else "import helper; return helper.f()"
    source, prints = where.format("import helper", NOTEBOOK.replace("return 0", inner)), set()
    for value in (1, 100):
        (tmp_path / "helper.py").write_text(f"def f():\n    return {value}")
        prints.add(fingerprint_of(source))
        sys.modules.pop("helper", None)
    assert len(prints) == 2


def test_a_class_in_main_runs_on_workers_and_only_unedited_results_are_reused():
    def run(source):
        return json.loads(subprocess.check_output([sys.executable, "-c", source + RUN]))

    on_workers = NOTEBOOK.replace("assert video", "assert os.getpid() != PID and video")
    on_workers += "import os; PID = os.getpid()"
    assert run(on_workers)[:2] == [0, [1, 3, 5, 7]]
    assert run(NOTEBOOK)[:2] == [0, [1, 3, 5, 7]]
    assert run(NOTEBOOK)[:2] == [2, [1, 3, 5, 7]]
    # A cached function of __main__ cannot be sent to a worker, so this one runs in the caller.
    edited = NOTEBOOK.replace("def offset", "from functools import cache\n@cache\ndef offset")
    reused, picks, path = run(edited.replace("return 0", "return 1"))
    assert (reused, picks) == (0, [2, 4, 6, 8])
    assert "mine" not in sf.METHODS
    assert "mine" in sf.Results.load(path).render(".md")
