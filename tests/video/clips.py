"""Small videos whose pictures spell out their own number, written with PyAV alone."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import wraps

import av
import numpy as np

BITS = 8
QUICKEST = {
    "libx264": {"preset": "veryfast", "g": "15"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:keyint=15:pools=1"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "g": "15"},
    "libsvtav1": {"preset": "8", "g": "15"},
    "mpeg4": {"bf": "2", "g": "15", "qmax": "4"},
    "mpeg2video": {"bf": "2", "qmax": "4"},
}


def numbered(number, size=(128, 64)):
    """Stripes that give `number` in binary, under a band that is red at the top left."""
    width, height = size
    bits = number >> (np.arange(width) * BITS // width) & 1
    picture = np.broadcast_to(255 * bits[None, :, None], (height, width, 3)).astype(np.uint8)
    picture[: height // 4] = 0
    picture[: height // 4, : width // 4] = (255, 0, 0)
    return picture


def number_in(picture):
    height, width = picture.shape[:2]
    middles = ((np.arange(BITS) + 0.5) * width / BITS).astype(int)
    return int((picture[3 * height // 4, middles, 1] > 127) @ 2 ** np.arange(BITS))


def on_its_own_thread(function):
    """Under root, SVT-AV1 gives the thread that opens it a real-time priority, and for good."""

    @wraps(function)
    def wrapped(*arguments, **options):
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(function, *arguments, **options).result()

    return wrapped


@on_its_own_thread
def write_clip(
    path,
    times=None,
    *,
    seconds=3,
    fps=10,
    codec="libx264",
    size=(128, 64),
    pixels="yuv420p",
    sound=None,
    beep=1.0,
    sound_from=None,
    sound_seconds=None,
    options=None,
    setup=lambda stream: None,
):
    """Picture i appears at `times[i]`. The sound is silent but for half a second from `beep`."""
    times = np.arange(round(seconds * fps)) / fps if times is None else times
    clock = Fraction(1, fps if path.suffix == ".avi" or codec == "mpeg2video" else 1000)
    with av.open(str(path), "w", options=options or {}) as output:
        video = output.add_stream(codec, fps, dict(QUICKEST.get(codec, {})))
        (video.width, video.height), video.pix_fmt = size, pixels
        video.codec_context.time_base = clock
        setup(video)
        audio = output.add_stream(sound, 48_000, layout="mono") if sound else None
        packets = []
        for number, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(numbered(number, size), "rgb24")
            frame.pts, frame.time_base = round(time / clock), clock
            packets += video.encode(frame)
        for packet in packets + video.encode():
            packet.duration = round(Fraction(1, fps) / clock)
            output.mux(packet)
        if audio:
            start = times[0] if sound_from is None else sound_from
            clock = start + np.arange(round(48_000 * (sound_seconds or seconds))) / 48_000
            wave = 0.5 * np.sin(2 * np.pi * 440 * clock) * (abs(clock - beep - 0.25) < 0.25)
            frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
            frame.sample_rate, frame.pts = 48_000, round(start * 48_000)
            frame.time_base = Fraction(1, 48_000)
            output.mux(audio.encode(frame) + audio.encode())
    return path


def shown(path):
    """The time and the number of each picture in a file, as a plain reader finds them."""
    with av.open(str(path)) as container:
        frames = container.decode(video=0)
        return [(f.time, number_in(f.to_ndarray(format="rgb24"))) for f in frames]


def beep_in(path):
    """When the sound of a file is first and last loud."""
    loud = []
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            samples = np.flatnonzero(abs(frame.to_ndarray()[0]) > 0.1)
            loud.extend(frame.time + samples / frame.sample_rate)
    return loud[0], loud[-1]
