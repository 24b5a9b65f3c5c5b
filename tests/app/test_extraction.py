"""What the app offers while videos have no features."""

import shutil

import supfl_core as sf
from supfl_core.system.bundled import DEMO_FOLDER
from supfl_core.video.features import Extraction
from tests.app.test_pages import private, visit, words

__all__ = ["private"]


def offered(app):
    return [button.label for button in app.button if "features" in button.label]


def test_one_new_video_is_not_a_reason_to_switch_the_task_to_quick_features(tmp_path):
    for name in ("pancakes-01.mp4", "pancakes-02.mp4"):
        shutil.copy(DEMO_FOLDER / "videos" / name, tmp_path)
    assert offered(visit("home", task=tmp_path)) == [
        "Extract features",
        "Use quick features instead",
    ]
    task = sf.load_task(tmp_path)
    Extraction(task.videos[0].path, task.spec).store([[0.0]])
    app = visit("home", task=tmp_path)
    assert "yet to look" in words(app.info) and offered(app) == ["Extract features"]
