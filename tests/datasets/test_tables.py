"""A table gives the same steps however it was saved, or a message with file, row and cause."""

import datetime

import openpyxl
import pytest

from supfl_core.base.errors import AmbiguousError, FormatError, InputError
from supfl_core.datasets import load_task
from tests.datasets.folders import STEPS, frames, load, marks_of, noted, steps_of, task_folder

HEADER = "video,start,end,step\n"
ROWS = "a,1.5,20.25,Pour milk\na,20.25,83.5,Stir\na,83.5,95,Sauté\n"
CLEAN = HEADER + ROWS
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def laid_out(header, row, times=lambda t: t):
    rows = (row.format(n=name, s=times(start), e=times(end)) for name, start, end in STEPS)
    return "\n".join([header, *rows])


def clock(t):
    return f"{t // 60:.0f}:{t % 60:05.2f}"


TWINS = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "semicolons under titles with commas": "Lab 3, day 2\nAnn, 4 May, 2021\n" + GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + GERMAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Start of the tea steps\n\n" + CLEAN,
    "padded title": "Steps,,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n") + ",,,\n" * 500,
    "comments": "# by Ann\n" + CLEAN + "# end, at last\n",
    "header again": CLEAN.replace("a,83.5", HEADER + "a,83.5"),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "spaces": CLEAN.replace(",", " ,\u00a0 "),
    "capitals": HEADER.upper() + ROWS,
    "unsorted": HEADER + "".join(reversed(ROWS.splitlines(keepends=True))),
    "no header": ROWS,
    "all quoted": laid_out('"video","start","end","step"', '"a","{s}","{e}","{n}"'),
    "quoted decimal commas": laid_out(
        HEADER, 'a,"{s}","{e}",{n}', lambda t: f"{t}".replace(".", ",")
    ),
    "synonyms": "File,Begin,Stop,Action\n" + ROWS,
    "name for the video": "name,from,to,label\n" + ROWS,
    "a column with no title": laid_out("video,start,end,step,", "a,{s},{e},{n},see lid"),
    "notes past the header": laid_out("video\tstart\tend\tstep", "a\t{s}\t{e}\t{n}\tsee lid"),
    "elan's export": "File,Begin Time - ss.msec,End Time - ss.msec,Annotation\n" + ROWS,
    "times of day": laid_out(HEADER, "a,12:0{s} AM,0 days 00:0{e},{n}", clock),
    "long names": "Video file name,Start time (s),endTime,step_label\n" + ROWS,
    "reordered and extra": laid_out(",label,note,end,start,video", "7,{n},x; y,{e},{s},a"),
    "id beside name": laid_out("video,step id,step name,start,end", "a,3,{n},{s},{e}"),
    "frames beside times": laid_out("video,start_frame,start,end,step", "a,3,{s},{e},{n}"),
    "folder and extension": laid_out(HEADER, "C:\\clips\\A.MP4,{s},{e},{n}"),
    "minutes": laid_out(HEADER, "a,{s},{e},{n}", clock),
    "srt times": laid_out("video;start;end;step", "a;00:0{s}0;00:0{e}0;{n}", clock).replace(
        ".", ","
    ),
    "units": laid_out(HEADER, "a,{s} s,{e}s,{n}"),
    "milliseconds": laid_out("video,start_ms,end (ms),step", "a,{s},{e},{n}", lambda t: t * 1000),
    "frames": laid_out("video,start_frame,end_frame,step", "a,{s},{e},{n}", lambda t: t * 10),
    "a row of units": laid_out(HEADER + ",[ms],ms,", "a,{s},{e},{n}", lambda t: t * 1000),
    "markdown": laid_out("|video|start|end|step|\n|---|--:|--:|---|", "| a | {s} | {e} | {n} |"),
    "full-width digits": CLEAN.replace("1.5", "１．５"),
    "terminal colours": CLEAN.replace("Stir", "\x1b[32mStir\x1b[0m"),
    "durations": "video,start,duration,step\na,1.5,18.75,Pour milk\na,20.25,63.25,Stir\n"
    "a,83.5,11.5,Sauté",
    "merged cells": CLEAN.replace("\na,20", "\n,20").replace("\na,83", "\n,83"),
    "background": CLEAN + "a,0,1.5,Background\na,95,100,sil\n",
    "a row twice": CLEAN + "a,83.5,95,Sauté\n",
    "line break in a cell": CLEAN.replace("Pour milk", '"Pour\nmilk"'),
}


@pytest.mark.parametrize("content", TWINS.values(), ids=TWINS)
def test_a_table_reads_as_its_clean_twin(tmp_path, content):
    assert steps_of(load(tmp_path, {"steps.csv": content})) == STEPS


@pytest.mark.parametrize("name", ["Steps.TSV", "steps.txt", "my labels.csv", "annotations/all.csv"])
def test_a_table_is_found_by_its_content(tmp_path, name):
    assert steps_of(load(tmp_path, {name: CLEAN})) == STEPS


def test_a_table_named_after_a_video_needs_no_video_column(tmp_path):
    assert steps_of(load(tmp_path, {"a.csv": laid_out("start,end,step", "{s},{e},{n}")})) == STEPS


@pytest.mark.parametrize(
    "cell",
    [
        float,
        clock,
        lambda t: datetime.timedelta(seconds=t),
        lambda t: (datetime.datetime.min + datetime.timedelta(seconds=t)).time(),
    ],
    ids=["numbers", "text", "durations", "times of day"],
)
def test_a_workbook_reads_as_its_clean_twin(tmp_path, cell):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("steps")
    for row in (["Tea"], [], [None, "File", "Begin", "Stop", "Label"]):
        sheet.append(row)
    for name, start, end in STEPS:
        sheet.append([None, "a.mp4", cell(start), cell(end), name])
    book.save(task_folder(tmp_path) / "steps.xlsx")
    assert steps_of(load_task(tmp_path)) == STEPS


def test_a_time_typed_as_minutes_and_seconds_is_not_taken_for_hours(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["video", "time"])
    book.active.append(["a", datetime.time(1, 23)])
    book.active["B2"].number_format = "h:mm"
    book.save(task_folder(tmp_path) / "marks.xlsx")
    task = load_task(tmp_path)
    assert marks_of(task) == [("", 83)]
    assert noted(task, "minutes and seconds")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "a,1,2,x\na,soon,9,y", r"row 3: 'soon' is not a time; write it as"),
        (HEADER + "\n\na,9,2,x", r"row 4: the step ends at 2, before its start at 9"),
        (HEADER + "a,,2,x", r"row 2: a time is missing"),
        (HEADER + "a,-1,2,x", r"row 2: the time '-1' is negative"),
        (HEADER + "a,nan,inf,x", r"row 2: 'nan' is not a time"),
        (HEADER + "a,1:75,2:00,x", r"row 2: '1:75' has more than 59"),
        (HEADER + "a,00:00:01:12,9,x", r"row 2: '00:00:01:12' is not a time"),
        (HEADER + ",1,2,x", r"row 2: the video's name is missing"),
        (HEADER + "a,1,5,2,5,x", r"row 2: there are 6 cells under a header of 4"),
        (HEADER + 'a,950,"1,234",x', r"row 2: '1,234' may mean 1234 or 1\.234"),
        ("video;start;end;step\na;1,5;1.234;x", r"row 2: '1\.234' may mean"),
        (HEADER + 'a,1,2,"x\n' + ROWS, r"row 2: a quotation mark opens here"),
        (HEADER + 'a,1,2,"x\na,3,4,y\n', r"row 2: a quotation mark opens here"),
        ("video,start,start,end\na,1,2,3", r"row 1: 'start' and 'start' both give the start"),
        ("video,start,edn,step\n" + ROWS, r"row 1: there is no `end` column"),
        ("wer,wann,bis,was\n" + ROWS, r"row 1: .* needs the header video,start,end,step"),
        ("start,end,step\n1,2,x", r"does not say which video"),
        (b"\xd0\xcf\x11\xe0\x00\x00\x81", r"is not text"),
    ],
)
def test_a_faulty_table_is_refused_with_file_row_and_cause(tmp_path, content, message):
    with pytest.raises(FormatError, match=rf"steps\.csv.*{message}"):
        load(tmp_path, {"steps.csv": content})


def test_spellings_of_a_name_are_one_step(tmp_path):
    rows = "a,1,9,pour milk \na,20,29,Pour milk\nb,1,9,Pour  milk\n"
    task = load(tmp_path, {"steps.csv": HEADER + rows})
    assert task.steps == ("Pour milk",)
    assert noted(task, "'pour milk' is 'Pour milk'")


@pytest.mark.parametrize("name", ["001", "NA", "null", "1e3", "take 2.final", "Küche 茶", "#1"])
def test_odd_names_stay_text(tmp_path, name):
    files = {f"features/{name}.npy": frames(900), "steps.csv": f"{HEADER}{name},1,9,{name}"}
    assert steps_of(load(tmp_path, files), name) == [(name, 1, 9)]


def test_a_name_that_a_spreadsheet_turned_into_a_number_finds_its_video(tmp_path):
    task = load(tmp_path, {"features/007.npy": frames(900), "steps.csv": f"{HEADER}7,1,9,x"})
    assert steps_of(task, "007") == [("x", 1, 9)]


def test_a_longer_name_is_not_taken_for_a_video(tmp_path):
    task = load(tmp_path, {"steps.csv": f"{HEADER}a.v2,1,9,x", "a.2.txt": "0:00 Intro"})
    assert task.video("a").steps is None
    assert noted(task, "not in the task", "a.v2", "a.2.txt")


def test_times_in_another_unit_are_refused(tmp_path):
    with pytest.raises(InputError, match="3 of 3 steps and marks lie after the end"):
        load(tmp_path, {"steps.csv": laid_out(HEADER, "a,{s},{e},{n}", lambda t: t * 1000)})


@pytest.mark.parametrize(
    "content",
    [
        "video,time\na,30\na,4.5",
        "File;Timestamp\na;0:30\na;4,5",
        "a,30\na,4.5",
        "video time\na 30\na 4.5",
    ],
)
def test_marks_need_no_names(tmp_path, content):
    task = load(tmp_path, {"marks.csv": content})
    assert marks_of(task) == [("", 4.5), ("", 30)]
    assert task.video("a").steps is None and task.video("a").annotated


@pytest.mark.parametrize(
    "files",
    [
        {"marks.csv": "video,time\na,0\na,40", "task.toml": 'fps = 10\nmarks = "start"'},
        {"marks.csv": "video,time,marks\na,0,start\na,40,start"},
        {"marks.csv": "video,start\na,0\na,40"},
    ],
)
def test_marks_of_starts_train_on_the_middles(tmp_path, files):
    video = load(tmp_path, files).video("a")
    assert video.centres[video.representatives] == pytest.approx([20, 70], abs=0.5)


PEOPLE = "video,time,user\n" + "".join(
    f"a,{time},{user}\n"
    for user, times in {"ann": (10, 50), "bob": (10, 50, 90), "cy": (10, 50)}.items()
    for time in times
)


def test_several_people_give_their_oracle_or_one_persons_marks(tmp_path):
    task = load(tmp_path, {"marks.csv": PEOPLE.replace("90,bob", "90,BOB")})
    assert marks_of(task) == [("", 10), ("", 50)]
    assert {u: len(m) for u, m in task.video("a").user_marks.items()} == {
        "ann": 2,
        "bob": 3,
        "cy": 2,
    }
    assert noted(task, "oracle")
    bobs = load_task(tmp_path, user="Bob")
    assert len(marks_of(bobs)) == 3 and len(bobs.video("a").user_marks) == 3
    with pytest.raises(AmbiguousError) as asked:
        load_task(tmp_path, user="dee")
    assert (asked.value.option, asked.value.choices) == ("user", ("ann", "bob", "cy"))


def test_several_peoples_steps_need_a_choice(tmp_path):
    with pytest.raises(AmbiguousError, match="Set `user`"):
        load(tmp_path, {"steps.csv": "video,start,end,step,user\na,1,9,x,ann\na,2,9,x,bob"})
    assert steps_of(load_task(tmp_path, user="bob")) == [("x", 2, 9)]
