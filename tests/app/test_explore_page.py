import supfl_core as sf
from supfl_core.project.project import Project
from tests.app.test_pages import button, private, run, unlabelled, visit, words  # noqa: F401


def test_embeddings_of_some_videos_are_no_default_and_no_dead_end(unlabelled):  # noqa: F811
    task = sf.load_task(unlabelled)
    saved = Project(task).add_model(sf.load_embeddings({"v1": task.video("v1").features}))
    assert Project(task).model.id == "chapters" and Project(task).newest_saved() is None
    app = visit("explore", task=unlabelled, video="v0")
    assert not app.error and not app.info

    for way_on in ("Explore", "Use"):
        app = visit("explore", task=unlabelled, video="v0", model=saved.name)
        assert "has no embedding of **v0**" in words(app.info) and not app.error
        next(each for each in app.button if each.label.startswith(way_on)).click()
        assert not run(app).info and not app.error

    whole = Project(task).add_model(sf.load_embeddings({v.name: v.features for v in task.videos}))
    assert Project(task).model.path == Project(task).newest_saved() == whole


def test_a_damaged_link_to_the_playground_is_set_aside_with_its_warning():
    app = visit("theory", drawn="12_A*1x1_B99x1")
    assert "not the link's" in words(app.warning) and "drawn" not in app.query_params
    assert not run(app).warning
