"""Files that lie in a task's folder and must not become its ground truth, or stop it."""

import json

import numpy as np
import pytest

from supfl_core.base.errors import FormatError, InputError
from supfl_core.datasets import load_task
from tests.datasets.folders import frames, load, noted, steps_of, write

SAID = {
    "english": "Hello and welcome back.|Today we make a card,|so you will need paper.|Let's go!",
    "captions": "so today we are going|to make a little card|and you will need some|paper and glue",
    "german": "Hallo und willkommen.|Heute basteln wir eine Karte|und dafür braucht ihr Leim.",
    "russian": "Привет и добро пожаловать.|Сегодня мы сделаем открытку,|вам понадобится бумага.",
    "chinese": "大家好欢迎回到我的频道|今天我们来做一张贺卡|首先需要准备一些纸张",
    "japanese": "皆さん、こんにちは。|今日はカードを作ります。|まず紙を半分に折ります。",
    "arabic": "مرحبا بكم من جديد.|اليوم سنصنع بطاقة جميلة،|سوف تحتاج إلى بعض الورق.",
}
NAMED = {
    "words": "Fold|Cut|Glue",
    "phrases": "Take the left screw|Tighten the left screw|Put the driver down",
    "chinese": "折纸|剪纸|粘贴",
    "ids": "1|2|3",
    "amounts": "Add 2 eggs|Add 100 g flour|Stir",
    "numbered": "|".join(f"Step {n}" for n in range(1, 31)),
}


def clock(seconds, mark="."):
    return f"00:{seconds // 60:02.0f}:{seconds % 60:06.3f}".replace(".", mark)


def timed(texts, n, seconds):
    texts = texts.split("|")
    return [(texts[i % len(texts)], i * seconds, (i + 1) * seconds) for i in range(n)]


def srt(cues):
    blocks = (f"{clock(start, ',')} --> {clock(end, ',')}\n{text}" for text, start, end in cues)
    return "".join(f"{number}\n{block}\n\n" for number, block in enumerate(blocks, 1))


def vtt(cues):
    return "WEBVTT\n\n" + "".join(f"{clock(s)} --> {clock(e)}\n{text}\n\n" for text, s, e in cues)


def exported(cues):
    return "WEBVTT\n\n" + srt(cues).replace(",000", ".000")


def whisper(cues):
    return "start\tend\ttext\n" + "".join(f"{s}000\t{e}000\t{text}\n" for text, s, e in cues)


def pasted(cues):
    return "".join(f"{start // 60}:{start % 60:02}\n{text}\n" for text, start, _ in cues)


def audacity(cues):
    return "".join(f"{start:.6f}\t{end:.6f}\t{text}\n" for text, start, end in cues)


WRITERS = {
    "a.srt": srt,
    "a.en-US.vtt": vtt,
    "a.tsv": whisper,
    "a.txt": pasted,
    "a.labels.txt": audacity,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("language", SAID)
def test_speech_is_left_out_with_a_note(tmp_path, language, name):
    task = load(tmp_path, {name: WRITERS[name](timed(SAID[language], 30, 3))})
    assert task.video("a").steps is None and not task.video("a").marks
    assert noted(task, "subtitles", "annotations", name)


@pytest.mark.parametrize(
    "text",
    [
        srt(timed(SAID["english"], 4, 2)),
        srt(timed(SAID["german"], 12, 8)),
        exported([(f"And this is what I say {n}.", 3 * n, 3 * n + 3) for n in range(20)]),
        srt([*timed(SAID["english"], 20, 3), ("It ends before it starts.", 70, 60)]),
        srt(timed("so|we|fold|it", 60, 0.3)),
        srt(timed("[Music]|[Applause]", 4, 20)),
        "WEBVTT\nKind: captions\n\n00:01.000 --> 00:30.000\nHello",
        srt([(f"[iso : 100] [shutter : 1/{n}] [fnum : 2.8]", n, n + 1) for n in range(60)]),
        srt([(f"{20 + n % 7} km/h", 5 * n, 5 * n + 5) for n in range(15)]),
        srt([(f"Altitude: {n}", n, n + 1) for n in range(60)]),
        srt([(f"2024-05-01 10:00:{n:02}", n, n + 1) for n in range(60)]),
        vtt([(f"sprite.jpg#xywh={160 * n},0,160,90", 10 * n, 10 * n + 10) for n in range(9)]),
        srt([(f"FrameCnt: {n}, DiffTime: 33ms", n / 30, (n + 1) / 30) for n in range(55_000)]),
    ],
    ids=range(13),
)
def test_other_cues_that_are_no_steps(tmp_path, text):
    task = load(tmp_path, {"a.srt": text})
    assert task.video("a").steps is None and noted(task, "subtitles", "a.srt")


@pytest.mark.parametrize(("n", "seconds"), [(3, 4), (30, 3), (6, 15)])
@pytest.mark.parametrize("names", NAMED)
def test_cues_that_list_steps_are_read(tmp_path, names, n, seconds):
    cues = timed(NAMED[names], n, seconds)
    assert steps_of(load(tmp_path, {"a.vtt": vtt(cues)})) == cues


def test_steps_may_be_sentences(tmp_path):
    long = timed("Add the onions to the pan and stir.|Season it all with salt and pepper.", 5, 20)
    assert steps_of(load(tmp_path / "long", {"a.srt": srt(long)})) == long
    quick = timed("Fold the paper in half.|Cut along the dotted line.", 8, 3)
    assert steps_of(load(tmp_path / "exported", {"a.vtt": exported(quick)})) == quick


@pytest.mark.parametrize("name", ["annotations/a.srt", "a.csv"])
def test_speech_is_taken_where_the_user_says_that_it_is_steps(tmp_path, name):
    cues = timed(SAID["captions"], 30, 3)
    table = "start,end,step\n" + "".join(f"{start},{end},{text}\n" for text, start, end in cues)
    assert steps_of(load(tmp_path, {name: table if name == "a.csv" else srt(cues)})) == cues


@pytest.mark.parametrize(
    "text",
    [
        "Sorry about the noise at 0:20",
        "Eine Karte.\n\nEntschuldigt den Lärm bei 0:20\n\nDie Katze kommt ab Minute 0:45\n\nDanke",
        "Noise at 0:20\nMy cat at 0:45",
        "A card.\n0:20 is where the glue spills\nThanks for watching",
        "A card.\n\n0:20 is my favourite part\n\nMusic by nobody\n\n0:45 sorry for the noise",
        "Length: 1:40\nMusic by nobody",
        "一分钟做贺卡\n抱歉有噪音 0:20\n谢谢观看",
    ],
)
def test_a_time_in_passing_is_no_chapter(tmp_path, text):
    task = load(tmp_path, {"a.txt": text})
    assert task.video("a").steps is None and noted(task, "not read", "a.txt")


@pytest.mark.parametrize(
    "text",
    [
        "0:00 Fold\n0:12 Cut\n0:35 Glue\n\nSorry about the noise at 0:50",
        "0:00 Fold\n0:12 Cut\n0:35 Glue\n\n0:50 is my favourite part",
        "0:20 Sorry for the noise\n\nChapters\n0:00 Fold\n0:12 Cut\n0:35 Glue",
        "Fold 0:00\nCut 0:12\nGlue 0:35\nThe cat comes in at 0:50",
        "0:00 Fold\n\nPart two\n0:12 Cut\n0:35 Glue",
        "0:00 Fold\n  in half\n  and press\n0:12 Cut\n  with care\n0:35 Glue",
        "My card\n\n0:00\nFold\n0:12\nCut\n0:35\nGlue\n\nThanks",
        "Chapters:\n0:00\nFold\n0:12\nCut\n0:35\nGlue",
        "0:00\nFold\n\n0:12\nCut\n\n0:35\nGlue",
        "Fold\n0:00\nCut\n0:12\nGlue\n0:35",
        "0:00 Fold | 0:12 Cut | 0:35 Glue",
        "0:00 Fold, 0:12 Cut, 0:35 Glue",
        "0:00 Fold 0:12 Cut 0:35 Glue",
        "00:00 - Fold\n00:12 - Cut / 00:35 - Glue",
        "Music:\n0:00 One\n0:28 Two\n\n0:00 Fold\n0:12 Cut\n0:35 Glue",
        "0:00 Fold\n0:12 Cut\n0:35 Glue\n\nSongs\n0:40 One\n0:58 Two",
        "Guests\n0:05 Ann\n0:28 Bob\n\nTimestamps:\n0:00 Fold\n0:12 Cut\n0:35 Glue",
        "Fold (0:00), Cut (0:12), Glue (0:35)",
    ],
)
def test_chapters_are_told_from_the_text_around_them(tmp_path, text):
    task = load(tmp_path, {"a.txt": text})
    assert steps_of(task) == [("Fold", 0, 12), ("Cut", 12, 35), ("Glue", 35, 100)]


def test_a_ratio_stays_in_a_chapters_name(tmp_path):
    task = load(tmp_path, {"a.txt": "0:00 Mix 1:10 with water\n1:30 Stir"})
    assert task.steps == ("Mix 1:10 with water", "Stir")


def test_two_lists_of_times_are_not_merged(tmp_path):
    with pytest.raises(FormatError, match="row 5: a second list"):
        load(tmp_path, {"a.txt": "0:00 Fold\n0:12 Cut\n\nGuests\n0:05 Ann\n0:28 Bob"})


def test_names_that_may_be_above_or_below_are_not_guessed(tmp_path):
    with pytest.raises(FormatError, match="above or below"):
        load(tmp_path, {"a.txt": "Fold\n0:00\nCut\n0:12\nGlue"})


@pytest.mark.parametrize(
    "text",
    [
        "Fold\nCut\nGlue\nPress",
        "This take is fine.\nThe light is poor.\n" * 5,
        "".join(f"fold from frame {n} on, says Ann\n" for n in range(10)),
        "### Frame level recognition: ###\n" + "fold " * 1000,
    ],
    ids=["names", "remarks", "prose", "predictions"],
)
def test_unknown_text_is_not_spread_over_the_frames(tmp_path, text):
    with pytest.raises(FormatError, match=r"a\.txt"):
        load(tmp_path, {"labels/a.txt": text})


def test_a_title_is_no_label(tmp_path):
    task = load(tmp_path, {"labels/a.txt": "label\n" + "x\n" * 400 + "y\n" * 600})
    assert steps_of(task) == [("x", 0, 40), ("y", 40, 100)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("settings.json", '{\n "start": 1,\n "end": "never",\n "title": "x"\n}'),
        ("broken.json", "{oops"),
        ("shifts.csv", "name,start,end\nAnn,Monday,Friday\nBob,9:00,17:00"),
        ("old.eaf", "<ANNOTATION_DOCUMENT><TIER"),
        ("annotations/log.txt", b"\x00\x01\x02\xff" * 9),
        ("weights.pt", b"PK"),
        ("a.json", json.dumps({"text": "start, end, and a name", "at": "0:20"}, indent=1)),
        ("a.xml", '<?xml version="1.0"?>\n<clip>\nstart,end\n1,2\n</clip>'),
        ("a_predicted.csv", "start,end,step\n1,2,y"),
    ],
)
def test_an_unrelated_file_is_noted_and_changes_nothing(tmp_path, name, content):
    task = load(tmp_path, {"steps.csv": "video,start,end,step\nb,1,9,x", name: content})
    assert task.steps == ("x",) and noted(task, name.rpartition("/")[2])


def test_a_faulty_file_that_names_a_video_still_stops_the_task(tmp_path):
    with pytest.raises(FormatError, match="row 3"):
        load(tmp_path, {"coding.csv": "video,start,end,step\na,1,9,x\nb,9,1,y"})


@pytest.mark.parametrize(
    ("n_labels", "window", "stride", "stated"),
    [(400, 16, 1, ""), (9000, 32, 1, ""), (800, 16, 4, ""), (400, 21, 1, "window_frames = 21")],
)
def test_a_windows_row_lies_at_its_middle(tmp_path, n_labels, window, stride, stated):
    middles = np.arange(0, n_labels - window + 1, stride) + window / 2
    files = {
        "features/a.npy": np.repeat(middles[:, None], 25, axis=1),
        "groundTruth/a.txt": "x\n" * 100 + "y\n" * (n_labels - 100),
        "task.toml": f"fps = {20 / stride}\nsegment_frames = 2\n{stated}",
    }
    task = load_task(write(tmp_path, files))
    video = task.video("a")
    assert steps_of(task) == [("x", 0, 5), ("y", 5, n_labels / 20)]
    assert noted(task, f"window of {window} frames")
    inner = slice(window, -window)
    np.testing.assert_allclose(video.features[inner, 0], 20 * video.centres[inner], atol=stride)


def test_an_unusual_shortfall_is_refused_with_the_setting(tmp_path):
    with pytest.raises(InputError, match="window_frames"):
        load(tmp_path, {"features/a.npy": frames(960), "groundTruth/a.txt": "x\n" * 1000})


@pytest.mark.parametrize("name", ["a.boris", "a.edl"])
def test_another_programs_project_gets_a_remedy(tmp_path, name):
    assert noted(load(tmp_path, {name: "TITLE: tea"}), name, "export them as a CSV")
