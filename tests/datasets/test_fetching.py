"""Downloads, from a server on loopback."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from supfl_core.base.errors import InputError, NetworkError
from supfl_core.cli.main import app
from supfl_core.datasets import DOWNLOADS, fetch, is_fetched, load_task, published
from tests.datasets.folders import steps_of

NAME = "breakfast-coffee"
FILES = {
    "features/coffee/a.txt": b"1.5 2.5\n" * 40,
    "features/coffee/b.txt": b"3.5 4.5\n" * 50,
    "groundTruth/a": b"pour\n" * 40,
}
SECOND = f"/{NAME}/features/coffee/b.txt"


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Serves `files` by path, and is the mirror of every data set. `cut` ones break off."""
    state = SimpleNamespace(files={}, cut=set(), asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            content = state.files.get(self.path)
            self.send_response(404 if content is None else 200)
            self.send_header("Content-Length", str(len(content or b"")))
            self.end_headers()
            self.wfile.write((content or b"")[: 9 if self.path in state.cut else None])

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("SUPFL_MIRROR", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield state
        http.shutdown()


@pytest.fixture
def tiny(server, monkeypatch):
    """Makes breakfast-coffee three small files."""
    index = [
        {
            "dataset": NAME,
            "url": f"unused/dummy_data/{path}",
            "bytes": len(content),
            "sha256": hashlib.sha256(content).hexdigest(),
        }
        for path, content in FILES.items()
    ]
    monkeypatch.setattr(published, "_index", lambda: index)
    server.files |= {f"/{NAME}/{path}": content for path, content in FILES.items()}
    return server


def test_a_fetched_task_opens_by_name_with_its_credit(tiny):
    with pytest.raises(InputError, match=f"supfl fetch {NAME}"):
        load_task(NAME)
    reports = []
    fetch(NAME, progress=lambda done, total, what: reports.append((done, total)))
    size = sum(map(len, FILES.values()))
    assert reports == sorted(reports) and reports[-1] == (size, size)
    task = load_task(NAME)
    assert task.steps == ("pour",) and "Kuehne" in task.credit


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (b"Please sign in", "checksum"),
        (b"x" * 10**5, "checksum"),
        (None, "404"),
        ("cut", "broke off"),
    ],
    ids=["other content", "too long", "absent", "cut"],
)
def test_a_failed_download_is_no_task_and_resumes(tiny, answer, message):
    good = tiny.files[SECOND]
    tiny.files[SECOND], tiny.cut = (good, {SECOND}) if answer == "cut" else (answer, set())
    with pytest.raises(NetworkError, match=message):
        fetch(NAME)
    assert not is_fetched(NAME)
    tiny.files[SECOND], tiny.cut, tiny.asked = good, set(), []
    folder = fetch(NAME)
    assert tiny.asked == [SECOND, f"/{NAME}/groundTruth/a"]
    held = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert held == {*FILES, "task.toml"}


def test_fetching_again_mends_only_what_is_damaged(tiny):
    damaged = fetch(NAME) / "features/coffee/b.txt"
    damaged.write_bytes(b"oops")
    tiny.asked.clear()
    fetch(NAME)
    assert tiny.asked == [SECOND] and damaged.read_bytes() == tiny.files[SECOND]


def test_the_command_shows_licence_and_credit(tiny, home):
    result = CliRunner().invoke(app, ["fetch", NAME])
    assert result.stdout.strip() == str(home / "downloads" / NAME)
    assert "CC BY 4.0" in result.stderr and "Kuehne" in result.stderr
    assert CliRunner().invoke(app, ["fetch", "soup"]).exit_code == 2


def test_no_network_is_said_plainly(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SUPFL_MIRROR", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        result = CliRunner().invoke(app, ["fetch", "salads"])
    assert result.exit_code == 2 and "there is no network connection" in result.stderr


@pytest.mark.parametrize("name", ["breakfast-coffee", "robot-bottle"])
def test_real_files_match_their_sums_and_give_the_same_task(server, data, name):
    for file in DOWNLOADS[name].files:
        server.files[f"/{name}/{file.path}"] = (data / name / file.path).read_bytes()
    fetched, theirs = load_task(fetch(name)), load_task(data / name)
    assert [(v.name, v.steps) for v in fetched.videos] == [(v.name, v.steps) for v in theirs.videos]
    assert fetched.credit == DOWNLOADS[name].credit
    assert ("model-labelled" in theirs.credit) == (name == "robot-bottle")


def test_real_salads_give_the_ms_tcn_task(server, data, monkeypatch):
    """Two of the fifty files are at hand. The split lists are rebuilt, and pass their sums."""
    for path in (data / "formats/tcn-mat").iterdir():
        server.files[f"/salads/features/{path.name}"] = path.read_bytes()
    for role in ("train", "test"):
        bundle = (data / f"salads-video-1/splits/{role}.split1.bundle").read_bytes()
        listed = bundle.replace(b"rgb-", b"").replace(b".txt", b"")
        server.files[f"/salads/splits/Split_1/{role}.txt"] = listed
    at_hand = tuple(path.rpartition("/")[2] for path in server.files)
    index = [row for row in published._index() if row["url"].endswith(at_hand)]
    monkeypatch.setattr(published, "_index", lambda: index)
    fetched, theirs = load_task(fetch("salads")), load_task(data / "salads-video-1")
    assert fetched.spec == theirs.spec and len(fetched.videos) == 2
    assert set(fetched.splits[1].train) == {"rgb-01-1", "rgb-01-2"} & set(theirs.splits[1].train)
    for video in fetched.videos:
        assert steps_of(fetched, video.name) == steps_of(theirs, video.name)
        np.testing.assert_allclose(video.features, theirs.video(video.name).features, atol=4e-3)
