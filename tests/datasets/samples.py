"""The same steps of video a, at 10 frames a second, in every text format."""

import json

import numpy as np
import scipy.io

STEPS = [("Pour milk", 2, 20), ("Sauté", 20, 83), ("Pour milk", 83, 100)]
MAPPING = "0 background\n1 Pour milk\n2 Sauté\n"


def each(line):
    return "".join(line(*step) + "\n" for step in STEPS)


def clock(t, mark="."):
    return f"00:{t // 60:02}:{t % 60:02}{mark}000"


def number(name):
    return 1 + (name == "Sauté")


_ELAN = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT>
<TIME_ORDER>
{slots}</TIME_ORDER>
<TIER TIER_ID="default"/>
<TIER TIER_ID="steps">
{annotations}</TIER>
</ANNOTATION_DOCUMENT>
""".format(
    slots="".join(
        f'<TIME_SLOT TIME_SLOT_ID="t{i}" TIME_VALUE="{t}000"/>\n'
        for i, t in enumerate((2, 20, 83, 100))
    ),
    annotations="".join(
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{i}" TIME_SLOT_REF1="t{i}" '
        f'TIME_SLOT_REF2="t{i + 1}">\n<ANNOTATION_VALUE>{step[0]}</ANNOTATION_VALUE>\n'
        "</ALIGNABLE_ANNOTATION></ANNOTATION>\n"
        for i, step in enumerate(STEPS)
    ),
)
_RESULTS = [
    {"value": {"ranges": [{"start": 10 * s + 1, "end": 10 * e}], "timelinelabels": [n]}}
    for n, s, e in STEPS
]
_TASK = {
    "data": {"video": "/data/upload/3/0a1b2c3d-a.mp4", "fps": 10},
    "annotations": [{"result": _RESULTS, "completed_by": 1}, {"result": [], "was_cancelled": True}],
}
_SEGMENTS = [{"segment": [s, e], "label": n} for n, s, e in STEPS]
_CHAPTERS = [{"start_time": s, "end_time": e, "title": n} for n, s, e in STEPS]
_MOTION = '<MotionLabel name="{}" startPoint="{}" endPoint="{}"/>'

TEXTS = {
    "table": ("steps.csv", "video,start,end,step\n" + each(lambda n, s, e: f"a,{s},{e},{n}")),
    "labels": (
        "groundTruth/a.txt",
        "SIL\n" * 20 + each(lambda n, s, e: "\n".join([n] * 10 * (e - s))),
    ),
    "label ids": (
        "groundTruth/a",
        "0\n" * 20 + each(lambda n, s, e: "\n".join(str(number(n)) * 10 * (e - s))),
    ),
    "breakfast": (
        "a.avi.labels",
        "1-30 SIL\n" + each(lambda n, s, e: f"{15 * s + 1}-{15 * e} {n}"),
    ),
    "breakfast xml": (
        "a.xml",
        "<MotionLabeling>\n"
        + each(lambda n, s, e: _MOTION.format(n, 15 * s + 1, 15 * e))
        + "</MotionLabeling>\n",
    ),
    "crosstask": ("annotations/7700_a.csv", each(lambda n, s, e: f"{number(n)},{s}.0,{e}.0")),
    "egoprocel": ("a.csv", each(lambda n, s, e: f"{s}.0,{e}.0,{n}")),
    "audacity": ("a.txt", each(lambda n, s, e: f"{s:.6f}\t{e:.6f}\t{n}")),
    "webvtt": ("a.vtt", "WEBVTT\n\n" + each(lambda n, s, e: f"{clock(s)} --> {clock(e)}\n{n}\n")),
    "srt": ("a.srt", each(lambda n, s, e: f"{s}\n{clock(s, ',')} --> {clock(e, ',')}\n{n}\n")),
    "chapters": ("a.txt", each(lambda n, s, e: f"{s // 60}:{s % 60:02} {n}")),
    "ogm": ("a.txt", each(lambda n, s, e: f"CHAPTER{s}={clock(s)}\nCHAPTER{s}NAME={n}")),
    "gtea": ("a.txt", each(lambda n, s, e: f"<{n}><> ({15 * s + 1}-{15 * e}) [0]")),
    "coin": ("COIN.json", json.dumps({"database": {"a": {"annotation": _SEGMENTS}}}, indent=1)),
    "yt-dlp": ("a.info.json", json.dumps({"chapters": _CHAPTERS}, indent=1)),
    "elan": ("a.eaf", _ELAN),
    "label studio": ("export.json", json.dumps([_TASK], indent=1, ensure_ascii=False)),
}


def cells(*values):
    column = np.empty((len(values), 1), dtype=object)
    for i, value in enumerate(values):
        column[i, 0] = value
    return column


def write_procel(folder, compressed=True):
    """Three videos of 300 frames in 10 s, each cut into three segments."""
    nothing = np.empty((0, 0))
    first = cells(np.array([[0, 2], [5, 10]]), np.array([[1.5, 5]]))
    variables = {
        "grammar": cells("boil", "pour"),
        "key_steps_time": cells(first, first, cells(nothing, np.array([[2.0, 5.0]]))),
        "superframe_time": cells(*[np.array([[0.0, 2], [2, 5], [5, 10]])] * 3),
        "superframe_frame": cells(*[np.array([[1, 60], [61, 150], [151, 300]], np.uint16)] * 3),
    }
    scipy.io.savemat(folder / "data.mat", variables, do_compression=compressed)
    rows = "".join(f"{i}\ttea_0{i}.mp4\thttps://x.test/{i}\n" for i in (1, 2, 3))
    (folder / "readme.txt").write_text(rows)
