import os
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from supfl_core.system import launch
from supfl_core.system.launch import end_with, start_process


def describe(word):
    print(word, os.nice(0), os.getcwd() in sys.path)  # noqa: PTH109


def sleep_while_alive(parent):
    end_with(int(parent))
    print("watching", flush=True)
    time.sleep(120)


@pytest.fixture(autouse=True)
def importable_tests(monkeypatch, pytestconfig):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))


def test_the_function_gets_its_arguments_and_priority_but_not_the_current_folder(tmp_path):
    lower = min(os.nice(0) + 1, 19)
    child = start_process(describe, "a b", niceness=lower, stdout=subprocess.PIPE, cwd=tmp_path)
    assert child.communicate()[0].decode().strip() == f"a b {lower} False"


def test_a_process_ends_with_the_one_that_it_watches():
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent,
        start_process(sleep_while_alive, str(parent.pid), stdout=subprocess.PIPE) as child,
    ):
        assert child.stdout.readline().strip() == b"watching"
        assert child.poll() is None
        parent.kill()
        assert child.wait(30) == 1


def test_a_detached_process_leaves_the_terminals_group():
    with start_process(sleep_while_alive, str(os.getpid()), detached=True) as child:
        group = os.getpgid(child.pid)
        child.kill()
    assert group != os.getpgid(0)


def test_on_windows_a_detached_process_has_a_group_and_a_console_of_its_own(monkeypatch):
    flags = {"CREATE_NEW_PROCESS_GROUP": 0x200, "CREATE_NO_WINDOW": 0x8000000}
    monkeypatch.setattr(launch, "sys", SimpleNamespace(platform="win32", executable="python"))
    monkeypatch.setattr(launch, "subprocess", SimpleNamespace(Popen=lambda _, **o: o, **flags))
    assert start_process(describe, detached=True) == {"creationflags": 0x8000200}
    assert start_process(describe) == {}
