"""A table gives the same steps however it was saved, or a message with file, row and cause."""

import datetime
import pickle

import openpyxl
import pytest

from supfl_core.base.errors import AmbiguousError, ColumnsError, FormatError, InputError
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
    "plural titles": "Video,Starts,Ends,Steps\n" + ROWS,
    "a description too": laid_out("Description,Video,Behavior,Start,Stop", "Day 1,a,{n},{s},{e}"),
    "an empty column of labels": laid_out("video,start,end,label,text", "a,{s},{e},,{n}"),
    "one name twice": laid_out("video,start,end,label,action", "a,{s},{e},{n},{n}"),
    "an unknown title over the videos": "take,start,end,step\n" + ROWS,
    "times in two forms": "video,Begin Time - hh:mm:ss.ms,Begin Time - msec,End Time - msec,Mine\n"
    + "".join(f"a,0:0{clock(s)},{s * 1000},{e * 1000},{n}\n" for n, s, e in STEPS),
    "start and stop rows": laid_out(
        "Time,Media file path,Behavior,Status", "{e},a.mp4,{n},STOP\n{s},a.mp4,{n},START"
    ),
    "events that begin and end": laid_out("video,t,event,label", "a,{s},begin,{n}\na,{e},end,{n}"),
    "a row per quarter second": "video,time,x,phase\n"
    + "".join(f"a,{i / 4},{i},{n}\n" for n, s, e in STEPS for i in range(int(4 * s), int(4 * e))),
    "a column per step": "video,time,Pour milk,Stir,Sauté\n"
    + "".join(
        f"a,{i / 4}," + ",".join(str(int(s <= i / 4 < e)) for _, s, e in STEPS) + "\n"
        for i in range(400)
    ),
    "json in the cells": laid_out(
        "file,segment_start,segment_end,metadata", '"[""a.mp4""]",{s},{e},"{{""1"":""{n}""}}"'
    ),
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
    book.active["B2"].number_format = "h:mm:ss"
    book.save(tmp_path / "marks.xlsx")
    with pytest.raises(ColumnsError) as asked:
        load_task(tmp_path)
    assert marks_of(load_task(tmp_path, columns=asked.value.choices[0])) == [("", 83)]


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
    assert noted(task, "not in the task", "a.v2") and noted(task, "not in the task", "a.2.txt")


def test_times_in_another_unit_are_refused(tmp_path):
    with pytest.raises(InputError, match="3 of 3 steps and marks lie after the end"):
        load(tmp_path, {"steps.csv": laid_out(HEADER, "a,{s},{e},{n}", lambda t: t + 1000)})


def in_ms(t):
    return round(1000 * t)


# The file, its text, what the question says, and the answer.
UNCLEAR = {
    "two columns of names": (
        "steps.csv",
        laid_out("video,start,end,phase,action", "a,{s},{e},tea,{n}"),
        "'phase' or 'action'",
        {"step": "Action"},
    ),
    "an unknown title over the names": (
        "a.csv",
        laid_out("start,end,Description,Verhalten", "{s},{e},at {s},{n}"),
        "'Description' or 'Verhalten'",
        {"step": "Verhalten"},
    ),
    "one title on every row": (
        "a.csv",
        laid_out("title,start,end,what", "My tea,{s},{e},{n}"),
        "'title' or 'what'",
        "step=what",
    ),
    "an unknown title over the ends": (
        "a.csv",
        laid_out("start,bis,step", "{s},{e},{n}"),
        "no `end` column",
        {"end": "bis"},
    ),
    "two starts that differ": (
        "a.csv",
        laid_out("start,onset,end,step", "0,{s},{e},{n}"),
        "both give the start",
        {"start": "onset"},
    ),
    "an unknown header": (
        "my labels.csv",
        laid_out("Tee\nwer;was, genau;wann;bis", "a;{n};{s};{e}"),
        "titles do not say",
        "video=wer,step=was, genau,start=wann,end=bis",
    ),
    "elan with no header": (
        "a.txt",
        laid_out("", "tier\t\t{s}\t{e}\t0:09.00\t{n}", clock),
        "no header",
        {"start": 2, "end": 3, "step": 5},
    ),
    "an id before the name": (
        "a.txt",
        laid_out("", "{s}\t{e}\t7\t{n}"),
        "no header",
        {"start": 0, "end": 1, "step": 3},
    ),
    "milliseconds": ("a.csv", laid_out("start,end,step", "{s},{e},{n}", in_ms), "unit", "unit=ms"),
    "milliseconds with no header": ("a.txt", laid_out("", "{s} {e} {n}", in_ms), "unit", "unit=ms"),
}


@pytest.mark.parametrize(("name", "text", "message", "answer"), UNCLEAR.values(), ids=UNCLEAR)
def test_an_unclear_table_asks_and_takes_the_answer(tmp_path, name, text, message, answer):
    with pytest.raises(ColumnsError, match=f"{name}.*{message}") as asked:
        load(tmp_path, {name: text})
    question = pickle.loads(pickle.dumps(asked.value))
    assert question.option == "columns" and "Pour milk" in " ".join(question.rows[0])
    assert steps_of(load_task(tmp_path, columns=answer)) == STEPS


def test_task_toml_names_columns_and_leaves_other_tables_alone(tmp_path):
    files = {
        "task.toml": 'fps = 10\n[columns]\nstart = 0\nend = 1\nstep = 2\nunit = "frames"',
        "labels/a.txt": "10 200 fold 0\n200 900 cut 1",
        "marks.csv": "video,time,step\nb,30,fold",
    }
    task = load(tmp_path, files)
    assert steps_of(task) == [("fold", 1, 20), ("cut", 20, 90)]
    assert marks_of(task, "b") == [("fold", 30)]
    assert noted(task, "10 a second", "a.txt") and noted(task, "`columns`", "marks.csv")
    with pytest.raises(ColumnsError, match="no header"):
        load_task(tmp_path, columns={})
    assert noted(load_task(tmp_path, columns={"start": ""}), "left out", "a.txt")
    with pytest.raises(InputError, match=r"columns\.unit must be 'seconds' or"):
        load_task(tmp_path, columns={"unit": "weeks"})


def test_the_choices_of_a_question_keep_the_earlier_answers(tmp_path):
    files = {"a.csv": laid_out("start,end,verb,noun", "{s},{e},{n},{s}g", in_ms)}
    with pytest.raises(ColumnsError) as first:
        load(tmp_path, files)
    with pytest.raises(ColumnsError) as second:
        load_task(tmp_path, columns=first.value.choices[0])
    assert second.value.choices[0] == "step=verb,unit=milliseconds"
    assert steps_of(load_task(tmp_path, columns=second.value.choices[0])) == STEPS


@pytest.mark.parametrize(
    ("timecode", "rate", "seconds"),
    [
        ("00:01:02:05", 25, 62.2),
        ("00:01:00:00", 30000 / 1001, 1800 * 1.001 / 30),
        ("00;01;00;02", 30000 / 1001, 1800 * 1.001 / 30),  # Frames 00 and 01 are dropped.
    ],
)
def test_timecodes_need_a_rate_and_a_note_names_it(tmp_path, timecode, rate, seconds):
    with pytest.raises(AmbiguousError) as asked:
        load(tmp_path, {"a.csv": f"Marker Name,In,Out\nFold,{timecode},{timecode}"})
    assert asked.value.option == "label_fps"
    task = load_task(tmp_path, label_fps=rate)
    assert marks_of(task) == [("Fold", pytest.approx(seconds))]
    assert noted(task, "Timecodes", f"{rate:.4g} frames a second")


def test_frames_that_do_not_fit_the_assumed_rate_ask_for_it(tmp_path):
    rows = "".join(f"{i + 1}\t{'Fold' if i < 500 else 'Cut'}\n" for i in range(2500))
    with pytest.raises(AmbiguousError) as asked:
        load(tmp_path, {"a.txt": "Frame\tPhase\n" + rows})
    assert asked.value.option == "label_fps"
    assert steps_of(load_task(tmp_path, label_fps=25)) == [("Fold", 0, 20), ("Cut", 20, 100)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,x,START\n2,y,STOP", "row 3: 'y' has no START"),
        ("1,x,on\n2,x,off\n3,x,on", "row 4"),
        ("1,x,Start.\n2,x,stop\n3,x,strat\n4,x,stop", "row 4: 'strat' is not START"),
    ],
)
def test_a_start_needs_its_stop(tmp_path, rows, message):
    with pytest.raises(FormatError, match=message):
        load(tmp_path, {"a.csv": "time,step,status\n" + rows})


def test_an_unknown_column_of_ends_is_asked_about_though_one_is_missing(tmp_path):
    with pytest.raises(ColumnsError, match="no `end` column"):
        load(tmp_path, {"a.csv": "start,bis,step\n1,9,x\n20,NA,y"})


def test_a_question_knows_only_columns_that_the_table_has(tmp_path):
    with pytest.raises(ColumnsError, match="milliseconds") as asked:
        load(tmp_path, {"a.csv": "1000,20000\n20000,90000"})
    assert set(asked.value.known.values()) == set(asked.value.keys) == {"0", "1"}


@pytest.mark.parametrize("first", [0, 1])
def test_columns_of_0_and_1_count_frames_from_their_first_row(tmp_path, first):
    rows = "".join(f"{i + first},{int(0 < i < 20)},{int(i >= 20)}\n" for i in range(40))
    task = load(tmp_path, {"a.csv": "frame,Fold,Cut\n" + rows})
    assert steps_of(task) == [("Fold", 0.1, 2), ("Cut", 2, 4)]


def test_idle_marks_count_only_for_the_person_who_set_them(tmp_path):
    rows = "a,5,x,ann\na,50,(idle),ann\nb,5,x,bob"
    task = load(tmp_path, {"marks.csv": "video,time,step,user\n" + rows}, user="bob")
    assert task.video("a").idle == () and noted(task, "bob did not mark", ": a")
    assert load_task(tmp_path, user="ann").video("a").idle == ((50, 100),)


def test_marks_may_be_called_start_and_end(tmp_path):
    task = load(tmp_path, {"marks.csv": "video,time,step\na,5,Start\na,90,End"})
    assert marks_of(task) == [("Start", 5), ("End", 90)]


def test_evenly_spaced_marks_stay_marks(tmp_path):
    rows = "".join(f"a,{5 * i},Tap\n" for i in range(1, 15))
    assert len(marks_of(load(tmp_path, {"marks.csv": "video,time,step\n" + rows}))) == 14


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "time,x,y\n" + "".join(f"{i / 10},{i % 7},0.5\n" for i in range(900))),
        ("a.csv", "time,x,y,mode\n" + "".join(f"{i},{i % 7},1,m{i // 9}\n" for i in range(90))),
        ("sizes.csv", "take,fps,frames,site\na,10,1000,home\nb,10,1100,lab"),
    ],
    ids=["telemetry", "telemetry with words", "a list of the videos"],
)
def test_other_tables_are_no_annotations(tmp_path, name, text):
    task = load(tmp_path, {name: text})
    assert not task.annotated and any(name in note for note in task.notes)


@pytest.mark.parametrize(
    "content",
    [
        "video,time\na,30\na,4.5",
        "File;Timestamp\na;0:30\na;4,5",
        "a,30\na,4.5",
        "a 30\na 4.5",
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


@pytest.mark.parametrize(
    ("header", "written", "unit"),
    [
        ("video,start (mm:ss),end (mm:ss),step", lambda t: f"{t // 60}:{t % 60:02}:00", "mm:ss:00"),
        ("video,start (s),end (s),step", lambda t: t // 60 + t % 60 / 100, "minutes.seconds"),
        (HEADER, lambda t: t / 1440, "days/60"),
        (HEADER, lambda t: t / 60, "minutes"),
    ],
)
def test_times_that_a_spreadsheet_changed_get_a_question(tmp_path, header, written, unit):
    steps = [("x", 7, 20), ("y", 20, 83), ("z", 83, 90)]
    rows = "".join(f"\na,{written(start)},{written(end)},{name}" for name, start, end in steps)
    with pytest.raises(ColumnsError) as asked:
        load(tmp_path, {"steps.csv": header + rows})
    assert f"unit={unit}" in asked.value.choices
    assert steps_of(load_task(tmp_path, columns={"unit": unit})) == steps


BORIS = "Observation id,Source,Time offset (s),Media duration (s),Subject,Behavior,Behavior type,"
PLAYED = "obs,player #1:C:/x/a.mp4;C:/x/b.mp4,2.0,100.000;110.000,No focal subject,"


@pytest.mark.parametrize(
    "text",
    [
        f"{BORIS}Start (s),Stop (s)\n{PLAYED}x,STATE,92,112\n{PLAYED}y,POINT,132,132",
        f"{BORIS}Time\n{PLAYED}x,START,92\n{PLAYED}x,STOP,112\n{PLAYED}y,POINT,132",
    ],
    ids=["aggregated", "tabular"],
)
def test_boris_times_run_on_across_media(tmp_path, text):
    task = load(tmp_path, {"events.csv": text})
    assert (steps_of(task), steps_of(task, "b")) == ([("x", 90, 100)], [("x", 0, 10)])
    assert (marks_of(task), marks_of(task, "b")) == ([], [("y", 30)])


def test_an_older_boris_export_of_several_media_is_refused(tmp_path):
    text = "Time,Media file path,Subject,Behavior,Status\n90,a.mp4,,x,START\n110,b.mp4,,x,STOP"
    with pytest.raises(FormatError, match="across several media"):
        load(tmp_path, {"events.csv": text})
