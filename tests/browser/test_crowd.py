import supfl_core as sf
from supfl_core.system.bundled import DEMO_MODEL
from tests.browser.crowd import all_move, crowd, training


def test_ten_visitors_move_lam_while_a_model_trains(browser, app, app_home):
    task, model = sf.load_task("demo"), sf.load_method(DEMO_MODEL)
    with crowd(browser, app) as explorers, training(app_home) as job:
        for share in (0.2, 0.7, 0.45):
            all_move(explorers, share)
        assert job.running
        for i, explorer in enumerate(explorers):
            video = task.videos[i % 7]
            picks = model.summarize(video, lam=explorer.lam).representatives
            assert explorer.picks == picks.tolist()
    assert "Traceback" not in (app_home / "server.log").read_text()
