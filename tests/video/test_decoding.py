from fractions import Fraction

import av
import numpy as np
import pytest

from supfl_core.base.errors import FormatError
from supfl_core.video import files, probe
from supfl_core.video.decode import pictures_at
from tests.video.clips import number_in, numbered, write_clip

KINDS = [
    ("mp4", "libx264", "h264"),
    ("mp4", "libx265", "hevc"),
    ("mp4", "libsvtav1", "av1"),
    ("mov", "libx264", "h264"),
    ("mov", "mpeg4", "mpeg4"),
    ("mkv", "libx264", "h264"),
    ("mkv", "libx265", "hevc"),
    ("webm", "libvpx-vp9", "vp9"),
    ("webm", "libsvtav1", "av1"),
    ("avi", "mpeg4", "mpeg4"),
    ("avi", "libx264", "h264"),
    ("mts", "libx264", "h264"),
    ("mts", "mpeg2video", "mpeg2video"),
    ("wmv", "wmv2", "wmv2"),
]


def numbers_at(path, times):
    return [number_in(picture) for picture in pictures_at(path, times, (64, 32))]


@pytest.mark.parametrize(("suffix", "encoder", "codec"), KINDS)
def test_each_moment_gives_its_picture(tmp_path, suffix, encoder, codec):
    path = write_clip(tmp_path / f"clip.{suffix}", codec=encoder, fps=25)
    info = probe(path)
    assert (info.codec, info.width, info.height) == (codec, 128, 64)
    assert info.duration == pytest.approx(3, abs=0.01)
    assert numbers_at(path, (np.arange(75) + 0.5) / 25) == list(range(75))
    for number in (14, 15, 16, 44, 74):  # Each of these starts with a seek.
        assert numbers_at(path, [(number + 0.5) / 25]) == [number]
    assert numbers_at(path, [100]) == [74]


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("start", [0, 7.5])
def test_times_come_from_timestamps(tmp_path, suffix, start):
    times = np.cumsum([0, *[0.02] * 40, 2.5, *[0.3] * 10])
    path = write_clip(tmp_path / f"clip.{suffix}", start + times)
    assert probe(path).duration == pytest.approx(times[-1] + 0.1, abs=0.01)
    moments = np.arange(0.01, 6.4, 0.1)
    assert numbers_at(path, moments) == (np.searchsorted(times, moments) - 1).tolist()
    assert numbers_at(path, [3.0]) == [40]


def test_the_clock_starts_with_sound_that_comes_before_the_pictures(tmp_path):
    times = 1 + np.arange(20) / 10
    path = write_clip(tmp_path / "clip.mkv", times, sound="flac", sound_from=0, sound_seconds=3)
    assert probe(path).duration == pytest.approx(3)
    assert numbers_at(path, [0.5, 1.05, 2.05]) == [0, 0, 10]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_pictures_come_upright(tmp_path, turns, mirrored):
    path = write_clip(
        tmp_path / "clip.mp4",
        seconds=0.6,
        setup=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored),
    )
    expected = np.rot90(numbered(5), turns)[:, :: -1 if mirrored else 1]
    info = probe(path)
    assert (info.height, info.width) == expected.shape[:2]
    (picture,) = pictures_at(path, [0.55], (info.width, info.height))
    assert np.abs(picture - expected.astype(int)).mean() < 5


def test_odd_sizes_and_oblong_pixels(tmp_path):
    odd = write_clip(tmp_path / "odd.webm", codec="libvpx-vp9", size=(131, 77), seconds=1)
    assert (probe(odd).width, probe(odd).height) == (131, 77)
    assert numbers_at(odd, [0.75]) == [7]

    def stretch(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    wide = write_clip(tmp_path / "wide.mp4", seconds=1, setup=stretch)
    assert (probe(wide).width, probe(wide).height) == (192, 64)


@pytest.mark.parametrize("matrix", range(15))
def test_any_colour_matrix_decodes(tmp_path, matrix):
    path = tmp_path / "clip.mp4"
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", width=128, height=64, pix_fmt="yuv420p10le")
        stream.codec_context.colorspace = matrix
        frame = av.VideoFrame.from_ndarray(numbered(77), "rgb24").reformat(format="yuv420p10le")
        output.mux(stream.encode(frame) + stream.encode())
    assert numbers_at(path, [0]) == [77]


@pytest.mark.parametrize(
    ("size", "tag", "matrix"),
    [((1280, 720), 2, "ITU709"), ((720, 576), 2, "ITU601"), ((1280, 720), 6, "ITU601")],
)
def test_without_a_tag_the_size_tells_the_colour_matrix(tmp_path, size, tag, matrix):
    path, green = tmp_path / "clip.mp4", (40, 180, 60)
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", width=size[0], height=size[1])
        rgb = av.VideoFrame.from_ndarray(np.full((*size[::-1], 3), green, np.uint8), "rgb24")
        frame = rgb.reformat(format="yuv420p", dst_colorspace=matrix)
        frame.colorspace = stream.codec_context.colorspace = tag
        output.mux(stream.encode(frame) + stream.encode())
    (picture,) = pictures_at(path, [0], (64, 36))
    assert picture[9, 9].tolist() == pytest.approx(green, abs=4)
    # Features keep FFmpeg's own reading, which saved models were trained on.
    with av.open(str(path)) as container:
        plain = next(container.decode(video=0)).to_ndarray(format="rgb24")[9, 9]
    (picture,) = pictures_at(path, [0], (64, 36), as_players=False)
    assert picture[9, 9].tolist() == pytest.approx(plain.tolist(), abs=2)


def test_pictures_past_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_PIXELS", 128 * 64 - 1)
    with pytest.raises(FormatError, match="128 × 64"):
        probe(write_clip(tmp_path / "clip.mp4", [0]))


def test_a_video_trimmed_without_encoding_starts_at_the_cut(tmp_path):
    path = write_clip(tmp_path / "clip.mp4", np.arange(30) / 10 - 1)
    assert probe(path).duration == pytest.approx(2)
    assert numbers_at(path, [0.05, 1.55]) == [10, 25]


def test_a_recording_that_states_no_duration(tmp_path):
    path = write_clip(tmp_path / "live.webm", codec="libvpx-vp9", options={"live": "1"})
    with av.open(str(path)) as container:
        assert container.duration is None
    assert probe(path).duration == pytest.approx(3)
    assert numbers_at(path, [2.55]) == [25]


def test_one_frame(tmp_path):
    path = write_clip(tmp_path / "still.mp4", [0])
    assert probe(path).duration == pytest.approx(0.1)
    assert numbers_at(path, [0, 0.5]) == [0, 0]


@pytest.mark.parametrize(
    ("suffix", "options"),
    [("mp4", {}), ("mp4", {"movflags": "faststart"}), ("mkv", {}), ("avi", {})],
)
def test_a_truncated_file_is_refused_by_name(tmp_path, suffix, options):
    path = write_clip(tmp_path / f"cut.{suffix}", seconds=20, codec="mpeg4", options=options)
    assert probe(path).duration == pytest.approx(20)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(FormatError, match=rf"cut\.{suffix} .*cut short"):
        probe(path)


@pytest.mark.parametrize(("pictures", "usable"), [(1, True), (40, False), (170, False)])
def test_brief_damage_is_stepped_over_and_long_damage_is_refused(tmp_path, pictures, usable):
    path = write_clip(tmp_path / "clip.mp4", seconds=20)
    content = bytearray(path.read_bytes())
    with av.open(str(path)) as container:
        for packet in list(container.demux())[30 : 30 + pictures]:
            content[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    path.write_bytes(content)
    if usable:
        assert numbers_at(path, [0.05, 19.05]) == [0, 190]
    else:
        with pytest.raises(FormatError, match=r"clip\.mp4 is damaged.* after 0:02"):
            numbers_at(path, [0.05, 19.05])


@pytest.mark.parametrize("cover", [False, True])
def test_sound_alone_is_no_video(tmp_path, cover):
    path = tmp_path / "song.mp4"
    with av.open(str(path), "w") as output:
        audio = output.add_stream("aac", 48_000, layout="mono")
        if cover:
            art = output.add_stream("png", width=128, height=64, pix_fmt="rgb24")
            art.disposition = av.stream.Disposition.attached_pic.value
            output.mux(art.encode(av.VideoFrame.from_ndarray(numbered(1), "rgb24")) + art.encode())
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 9600), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 48_000, 0
        output.mux(audio.encode(silence) + audio.encode())
    with av.open(str(path)) as container:
        assert len(container.streams.video) == cover
    with pytest.raises(FormatError, match=r"song\.mp4 has no video stream"):
        probe(path)


def test_what_is_no_video_is_named(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.mp4").write_text("Bring the tripod.\n" * 50)
    (tmp_path / "folder.mp4").mkdir()
    causes = {"empty": "is empty", "notes": "cannot be opened", "folder": "not a file"}
    for name, cause in (causes | {"absent": "No such file"}).items():
        with pytest.raises(FormatError, match=rf"{name}\.mp4.*{cause}"):
            probe(tmp_path / f"{name}.mp4")


def test_a_file_damaged_anywhere_decodes_or_is_refused(tmp_path):
    rng = np.random.default_rng(0)
    outcomes = set()
    for suffix in ("mp4", "mkv", "avi"):
        whole = write_clip(tmp_path / f"whole.{suffix}", sound="aac", seconds=1).read_bytes()
        for trial in range(25):
            content = np.frombuffer(whole, np.uint8).copy()
            content[rng.integers(len(content), size=40)] = rng.integers(256, size=40)
            path = tmp_path / f"{trial}.{suffix}"
            path.write_bytes(content.tobytes())
            try:
                outcomes.add(len(numbers_at(path, [0.2, 0.8])))
            except FormatError:
                outcomes.add("refused")
    assert outcomes == {2, "refused"}
