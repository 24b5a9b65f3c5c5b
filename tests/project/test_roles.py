from dataclasses import replace

import supfl_core as sf
from supfl_core.base.splits import Split
from supfl_core.project.models import add_model, models_for
from supfl_core.project.roles import video_roles


def roles(task, trained_on):
    workspace = sf.Workspace.default()
    method = sf.make_method("even").fit([task.video(name) for name in trained_on])
    saved = add_model(method, task, workspace)
    return video_roles(task, models_for(task, workspace)[saved.name])


def test_roles_follow_the_split_that_the_model_was_trained_on():
    demo = sf.load_task("demo")
    task = replace(demo, videos=demo.videos[:4])
    a, b, c, d = (video.name for video in task.videos)
    assert roles(task, []) == {}
    assert roles(task, [a]) == {a: "training", b: "test", c: "test", d: "test"}

    splits = {1: Split(train=(a, b), validation=(), test=(c, d)), 2: Split((c, d), (), (a, b))}
    task = replace(task, splits=splits)
    assert roles(task, []) == {a: "training", b: "training", c: "test", d: "test"}
    assert roles(task, [c]) == {a: "test", b: "test", c: "training", d: "training"}
