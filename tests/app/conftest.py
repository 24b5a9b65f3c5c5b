import pytest


@pytest.fixture(autouse=True)
def no_thread_outlives_home(monkeypatch):
    """Home warms the solvers up in a thread, which would run on through the tests that follow.

    While Numba compiles, it saves and restores `sys.stdout` thousands of times. That undoes a
    `CliRunner`'s redirection, whose stream is then closed. The browser tests keep the thread.
    """
    monkeypatch.setattr("supfl_ui.home.warm_up", lambda: None)
