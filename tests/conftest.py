import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def ordinary_priority():
    """Later tests' servers and browsers would inherit a real-time priority, and freeze."""
    policy = getattr(os, "sched_getscheduler", lambda pid: None)
    before = policy(0)
    yield
    assert policy(0) == before, "The test changed how its process is scheduled."


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    folder = os.environ.get("SUPFL_DATA")
    if not folder:
        pytest.skip("needs the real data sets: set SUPFL_DATA to their folder")
    return Path(folder).resolve()


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("SUPFL_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("SUPFL_NO_SKIPS is set, and tests were skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
