import struct
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from supfl_core.video import playable, previews, probe, ready_playable, thumbnails
from supfl_core.video.encode import remux, writing_mp4
from tests.video.clips import beep_in, number_in, numbered, shown, write_clip


def decoded(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)


def test_a_video_that_browsers_play_is_its_own_proxy(tmp_path):
    path = write_clip(tmp_path / "clip.mp4", sound="aac")
    assert ready_playable(path) == playable(path) == path


@pytest.mark.parametrize(
    ("name", "start", "settings"),
    [
        ("hevc.mp4", 0, {"codec": "libx265", "sound": "aac"}),
        ("late.mp4", 5, {"sound": "aac"}),
        ("late.mkv", 5, {"sound": "libopus"}),
        ("pcm.mov", 0, {"sound": "pcm_s16le"}),
        ("deep.mp4", 0, {"pixels": "yuv444p10le", "sound": "aac"}),
        ("odd.webm", 0, {"codec": "libvpx-vp9", "size": (131, 77), "sound": "libopus"}),
    ],
)
def test_a_proxy_keeps_pictures_and_sound_on_our_clock(tmp_path, name, start, settings):
    times = np.cumsum([0, *[0.05] * 20, 1.0, *[0.1] * 9])
    path = write_clip(tmp_path / name, start + times, beep=start + 1.5, **settings)
    assert ready_playable(path) is None
    reports = []
    proxy = playable(path, progress=lambda done, total, _: reports.append(done / total))
    assert ready_playable(path) == proxy != path
    assert reports == sorted(reports) and reports[-1] == 1

    with av.open(str(proxy)) as container:
        video = container.streams.video[0]
        assert (video.codec_context.name, video.format.name) == ("h264", "yuv420p")
        assert container.duration / 1e6 == pytest.approx(3, abs=0.05)
    found_times, numbers = zip(*shown(proxy), strict=True)
    assert numbers == tuple(range(len(times)))
    assert found_times == pytest.approx(times, abs=0.03)
    assert beep_in(proxy) == pytest.approx((1.5, 2.0), abs=0.03)


def test_a_proxy_is_upright_and_true_in_colour(tmp_path):
    path = write_clip(
        tmp_path / "clip.mov", [0], codec="mpeg4", setup=lambda s: s.set_display_rotation(-90)
    )
    with av.open(str(playable(path))) as container:
        (frame,) = container.decode(video=0)
    assert frame.rotation == 0
    picture = frame.to_ndarray(format="rgb24")
    assert picture.shape == (128, 64, 3)
    assert picture[10, -8] == pytest.approx((255, 0, 0), abs=8)


def test_a_stopped_or_damaged_proxy_is_made_again(tmp_path, home):
    path = write_clip(tmp_path / "clip.avi", codec="mpeg4")

    def stop(done, total, what):
        if done > 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        playable(path, progress=stop)
    assert not list(home.rglob("*.mp4"))

    proxy = playable(path)
    proxy.write_bytes(proxy.read_bytes()[: proxy.stat().st_size // 2])
    assert ready_playable(path) is None
    assert probe(playable(path)).duration == pytest.approx(3)


def test_thumbnails_show_their_moments_in_the_order_asked(tmp_path):
    path = write_clip(tmp_path / "clip.mp4", seconds=10)
    times = [9.05, 0, 4.25, 4.35, 0, -1, 99]
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda _: thumbnails(path, times, height=32), range(4)))
    for jpegs in results:
        assert [number_in(decoded(jpeg)) for jpeg in jpegs] == [90, 0, 42, 43, 0, 0, 99]
    assert np.abs(decoded(results[0][0]) - numbered(90, (64, 32)).astype(int)).mean() < 12


def test_thumbnails_are_cached_and_mended(tmp_path, home, monkeypatch):
    path = write_clip(tmp_path / "clip.mp4")
    first = thumbnails(path, [1, 2])
    cached = next(home.glob("cache/thumbnails/*/*"))
    cached.write_bytes(cached.read_bytes()[:100])
    assert thumbnails(path, [1, 2]) == first
    monkeypatch.delattr(previews, "pictures_at")
    assert thumbnails(path, [1, 2]) == first


def test_of_two_video_tracks_a_browser_gets_the_one_that_was_analysed(tmp_path):
    with av.open(str(path := tmp_path / "two.mp4"), "w") as output:
        tracks = {number: output.add_stream("libx264", 10) for number in (1, 2)}
        for number, track in tracks.items():
            track.width, track.height = 128 * number, 64 * number
        for number, track in tracks.items():
            frame = av.VideoFrame.from_ndarray(
                numbered(number, (track.width, track.height)), "rgb24"
            )
            output.mux(track.encode(frame) + track.encode())
    assert number_in(decoded(thumbnails(path, [0])[0])) == 2
    assert [number for _, number in shown(playable(path))] == [2]


def test_a_copy_keeps_an_aspect_ratio_that_only_the_container_states(tmp_path):
    def square(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(1)

    path = write_clip(tmp_path / "clip.mp4", setup=square)
    box = b"pasp" + struct.pack(">II", 1, 1)
    path.write_bytes(path.read_bytes().replace(box, b"pasp" + struct.pack(">II", 3, 2)))
    with writing_mp4(tmp_path / "copy.mp4") as output:
        remux(path, output)
    assert probe(path).width == probe(tmp_path / "copy.mp4").width == 192
