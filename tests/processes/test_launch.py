import os
import subprocess
import sys
import time

import pytest

from supfl_core.processes.launch import end_with, start_process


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
    child = start_process(describe, "a b", niceness=1, stdout=subprocess.PIPE, cwd=tmp_path)
    assert child.communicate()[0].decode().strip() == f"a b {min(os.nice(0) + 1, 19)} False"


def test_a_process_ends_with_the_one_that_it_watches():
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent,
        start_process(sleep_while_alive, str(parent.pid), stdout=subprocess.PIPE) as child,
    ):
        assert child.stdout.readline().strip() == b"watching"
        assert child.poll() is None
        parent.kill()
        assert child.wait(30) == 1
