"""Opening an hour of CSV at 1 kHz. Run: python -m benchmarks.tables [OTHER_CHECKOUT]

Each checkout opens the task and makes its features in a process of its own, imports included.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

ROWS = 3_600_000
PROGRAM = """
import re, sys, time
import supfl_core as sf
(video,) = sf.load_task(sys.argv[1]).videos
assert abs(video.duration - 3600) < 0.01 and video.features.shape[1] == 6
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(time.process_time(), int(peak) * 1024 / 1e9, sf.__file__)
"""


def main() -> None:
    checkouts = [Path(__file__).parents[1], *map(Path, sys.argv[1:])]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "signals", "imu", "hour.csv")
        path.parent.mkdir(parents=True)
        values = np.random.default_rng(0).normal(size=(6, ROWS)).round(3)
        columns = {"time": np.arange(ROWS) / 1000} | dict(zip("abcdef", values, strict=True))
        csv.write_csv(pa.table(columns), path)
        print(f"{path.stat().st_size / 1e6:.0f} MB\n")
        print("| Code | Processor time | Peak memory |\n|---|---|---|")
        for checkout in checkouts:
            command = [sys.executable, "-c", PROGRAM, scratch]
            seconds, peak, code = subprocess.check_output(command, cwd=checkout, text=True).split()
            print(f"| {Path(code).parents[1]} | {float(seconds):.1f} s | {float(peak):.2f} GB |")


if __name__ == "__main__":
    main()
