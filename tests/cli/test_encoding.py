import os
import subprocess
import sys


def test_output_that_windows_would_encode_as_cp1252_is_utf_8():
    command = [sys.executable, "-m", "supfl_core.cli", "summarize", "--help"]
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "λ" in subprocess.run(command, env=env, capture_output=True, check=True).stdout.decode()
