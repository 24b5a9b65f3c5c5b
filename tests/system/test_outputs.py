import os
import subprocess
import sys

import supfl_core as sf
from supfl_core.export import export_archive
from supfl_core.system.outputs import unrecorded
from supfl_core.system.storage import atomic_path
from tests.export.summaries import item

KILLED = """
import os, sys
from pathlib import Path
from supfl_core.system.storage import atomic_path, draft_folder
with atomic_path(Path(sys.argv[1], "out.mp4")) as draft, draft_folder(draft.parent) as folder:
    draft.touch(), (folder / "a.vtt").touch(), os._exit(9)
"""


def test_the_next_output_clears_stale_drafts_and_no_others(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path], check=False)
    assert len(list(tmp_path.iterdir())) == 2
    old, fresh, mine = (
        tmp_path / f".draft-{name}"
        for name in ("0123456789ab.csv", "ba9876543210.csv", "thesis.tex")
    )
    for path in old, fresh, mine:
        path.touch()
    os.utime(old, (0, 0)), os.utime(mine, (0, 0))
    with atomic_path(tmp_path / "slow.mp4") as running:
        running.touch()
        model = sf.make_method("even").save(tmp_path / "m.supfl")
        assert set(tmp_path.iterdir()) == {fresh, mine, running, model}


def test_a_download_leaves_no_record(tmp_path, monkeypatch):
    monkeypatch.setenv("SUPFL_HOME", str(tmp_path / "home"))
    with unrecorded():
        export_archive([item("a"), item("b")], tmp_path / "gone", "vtt")
        sf.make_method("even").save(tmp_path / "gone" / "m.supfl")
    assert not list(tmp_path.glob("home/outputs/*"))
    export_archive([item("a"), item("b")], tmp_path / "kept", "vtt")
    assert len(list(tmp_path.glob("home/outputs/*"))) == 1
