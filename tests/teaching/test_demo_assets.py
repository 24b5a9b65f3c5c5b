import supfl_core as sf
from supfl_core.base.bundled import DEMO_FOLDER, DEMO_MODEL
from supfl_core.teaching.demo_assets import demo_summary


def test_the_summary_on_home_is_the_demo_models_on_a_video_it_never_saw():
    stored, model = demo_summary(), sf.load_method(DEMO_MODEL)
    fresh = model.summarize(sf.load_task("demo").video(stored.video))
    assert stored.chapters == fresh.chapters
    assert stored.assignment.tolist() == fresh.assignment.tolist()
    assert stored.video not in model.trained_on


def test_the_assets_stay_under_5_mb():
    assert sum(path.stat().st_size for path in DEMO_FOLDER.parent.rglob("*.*")) < 5e6
