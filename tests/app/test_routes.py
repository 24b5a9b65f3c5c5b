"""The server's own routes, called as a browser calls them."""

import inspect
import json
from dataclasses import replace

import numpy as np
import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

import supfl_core as sf
from supfl_core.project.explore import Exploration
from supfl_core.project.project import Project
from supfl_core.teaching.plane import TOUR
from supfl_core.views.editor import EditorService
from supfl_core.views.explorer import ExplorerService
from supfl_core.views.playground import PlaygroundService
from supfl_ui.server.access import checked_path, without_paths
from supfl_ui.server.routes import MAX_CALL_BYTES, ROUTES, serve
from tests.marking.clips import sheet_path

VIDEO = "pancakes-01"
PINS = {"p": {"time": 1, "name": "pour"}}
EDIT = {"receipt": "r", "video": VIDEO, "action": "add", "pins": PINS}
SOUND = {
    "author": "tab",
    "video": VIDEO,
    "edits": [EDIT | {"replacing": ["q"]}],
    "pins": PINS,
    "finished": False,
    "skipped": {VIDEO: [1.0]},
    "only": VIDEO,
    "k": 3,
    "lam": 2.0,
    "times": [1.5],
    "drawn": "2_A0x1_B*1x1_C2x1",
    "goal": {"lam": 2.0},
    "pinned": [1],
    "forbidden": [2],
    "segments": [1],
    "segment": 1,
    "start": 2.0,
    "end": 9.0,
    "choice": 0,
    "score": "f1",
    "umap": False,
    "link": {
        "k": "3",
        "lam": "2",
        "segment": "1",
        "pinned": "1",
        "lead": "admm",
        "space": "learned",
    },
}
JUNK = [None, -1, 10**400, float("nan"), "\ud800", [], [[]], {"k": "x"}]


@pytest.fixture
def client():
    with TestClient(Starlette(routes=ROUTES)) as client:
        yield client


@pytest.fixture
def services():
    task, workspace = sf.load_task("demo"), sf.Workspace.default()
    arm = sf.Task.from_arrays({VIDEO: {"arm": np.eye(60, 2)}}, fps=2).videos[0].raw_signals
    task.video(VIDEO).source.raw = arm
    exploration = Exploration(task.video(VIDEO), sf.make_method("ufl"))
    services = {
        "marks": EditorService(Project(replace(task, videos=task.videos[:1]), workspace)),
        "explorer": ExplorerService(exploration, task.steps, workspace),
        "playground": PlaygroundService(next(iter(TOUR.values()))),
    }
    serve(services.values())
    return services


def spoilt(value):
    """`value` with junk in place of one part, for every part, or with one field left out."""
    yield from JUNK
    if isinstance(value, list):
        yield from ([junk, *value[1:]] for junk in spoilt(value[0]))
    if isinstance(value, dict):
        yield value | {"self": 1}
        for key in value:
            yield {other: value[other] for other in value if other != key}
            yield from (value | {key: junk} for junk in spoilt(value[key]))


def call(client, service, name, arguments):
    return client.post(f"/supfl/call/{service.id}/{name}", content=json.dumps(arguments))


@pytest.mark.parametrize("kind", ["marks", "explorer", "playground"])
def test_junk_in_any_field_is_refused_or_harmless(client, services, kind):
    service, crashes = services[kind], []
    for name in [name[3:] for name in dir(service) if name.startswith("on_")]:
        wanted = inspect.signature(getattr(service, f"on_{name}")).parameters
        if any(key not in SOUND and p.default is p.empty for key, p in wanted.items()):
            pytest.fail(f"SOUND lacks an argument of on_{name}")
        sound = {key: SOUND[key] for key in wanted if key in SOUND}
        assert call(client, service, name, sound).status_code == 200, name
        for i, arguments in enumerate(spoilt(sound)):
            text = json.dumps(arguments).replace('"r"', f'"r{i}"')  # A receipt counts once.
            try:
                assert call(client, service, name, json.loads(text)).status_code in (200, 400)
            except Exception as error:
                crashes.append(f"{name} {text[:300]}: {error!r:.100}")
    assert not crashes, "\n".join(crashes)
    assert services["marks"].project.sheet(VIDEO).video in (
        "",
        VIDEO,
    )  # It can still be read.


def test_a_wrong_field_is_named_and_nothing_is_stored(client, services):
    marks = services["marks"]
    reply = call(client, marks, "sync", {"author": 5, "video": VIDEO, "edits": [EDIT]})
    assert reply.status_code == 400 and "'author' is wrong" in reply.json()["error"]
    assert not sheet_path(marks.project, VIDEO).exists()


def test_a_body_is_capped_and_must_be_json(client, services):
    address = f"/supfl/call/{services['marks'].id}/sync"
    no_length = iter([b" " * MAX_CALL_BYTES, b"{}"])
    for body, words in ((no_length, "4 MiB"), (b"\xff{", "not JSON"), (b"[" * 10**5, "not JSON")):
        reply = client.post(address, content=body)
        assert reply.status_code == 400 and words in reply.json()["error"]
    for name in ("a%00.js", "a" * 300 + ".js"):
        assert client.get(f"/supfl/ui/{name}").status_code == 404


def test_a_shared_app_names_no_folder_of_the_server(client, services, tmp_path, monkeypatch):
    root, visitor = tmp_path / "our course", sf.Workspace.default().for_visitor("abc")
    monkeypatch.setenv("SUPFL_ROOT", str(root))
    assert without_paths(f"No file at {root}/a/b, in {root}.") == "No file at a/b, in .."
    (upload := visitor.uploads / "mine").mkdir(parents=True)
    assert without_paths(str(upload)) == "uploads/mine"
    assert checked_path("uploads/mine", visitor) == upload

    marks = services["marks"]
    marks.project.folder.mkdir(parents=True, exist_ok=True)
    sheet_path(marks.project, VIDEO).write_text("damaged")
    reply = call(client, marks, "sync", {"author": "", "video": VIDEO, "edits": []}).json()
    assert "is damaged" in reply["failure"] and str(visitor.root) not in reply["failure"]


@pytest.mark.parametrize("text", ["\0", "a" * 5000], ids=["null", "long"])
def test_text_that_is_no_path_is_refused(text):
    with pytest.raises(sf.InputError, match="cannot be the path"):
        checked_path(text, sf.Workspace.default())
