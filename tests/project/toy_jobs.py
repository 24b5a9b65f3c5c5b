"""Functions for the job tests to run."""

import time

from supfl_core.base.errors import InputError


def add(report, a, b):
    report.update(1, 2, "adding", seen=[a, b])
    return a + b


def refuse(report):
    raise InputError("The folder is empty.")


def crash(report):
    return 1 / 0


def count(report):
    for i in range(1200):
        report.progress(i, 1200, "counting")
        time.sleep(0.05)
