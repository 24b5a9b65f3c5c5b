"""A file that names other files or addresses must not make us open them."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import av
import pytest

from supfl_core.base.errors import FormatError
from supfl_core.video import default_spec, playable, probe, segment_features, thumbnails
from tests.video.clips import write_clip

PLAYLIST = "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n"
READERS = (
    probe,
    playable,
    lambda path: thumbnails(path, [0]),
    lambda path: segment_features(path, default_spec([3], "quick")),
)


@pytest.fixture
def server(tmp_path):
    """The address of a video served on loopback, and the list of requests for it."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    write_clip(tmp_path / "served.ts")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}/served.ts", requests
        listener.shutdown()


def refused_by_all(path):
    for read in READERS:
        with pytest.raises(FormatError):
            read(path)


def followed_by_ffmpeg(path, **options):
    with av.open(str(path), options=options) as container:
        return next(container.decode(video=0)).width == 128


@pytest.mark.parametrize(
    ("name", "text"),
    [("posing.mp4", "ffconcat version 1.0\nfile {}\n"), ("posing.m3u8", PLAYLIST)],
)
def test_a_playlist_does_not_lead_to_another_file(tmp_path, name, text):
    write_clip(tmp_path / "private.ts")
    (tmp_path / name).write_text(text.format("private.ts"))
    assert followed_by_ffmpeg(tmp_path / name)
    refused_by_all(tmp_path / name)


def test_neither_a_playlist_nor_a_path_leads_to_an_address(tmp_path, server):
    address, requests = server
    for name in ("posing.m3u8", "posing.mp4"):
        (tmp_path / name).write_text(PLAYLIST.format(address))
        refused_by_all(tmp_path / name)
    refused_by_all(address)
    assert not requests
    assert followed_by_ffmpeg(tmp_path / "posing.m3u8", protocol_whitelist="file,http,tcp")
    assert requests


def test_a_name_is_never_read_as_a_protocol_or_a_pattern(tmp_path, monkeypatch):
    write_clip(tmp_path / "other.mp4", seconds=1)
    write_clip(tmp_path / "clip.mp4", seconds=2).rename(tmp_path / "concat:other.mp4")
    write_clip(tmp_path / "clip.mp4", seconds=2).rename(tmp_path / "take %d é.mp4")
    monkeypatch.chdir(tmp_path)
    assert probe("concat:other.mp4").duration == probe("take %d é.mp4").duration == 2
