"""The parts of the Compare page: the choice of a study and its settings, and the results."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import streamlit as st

import supfl_core
from supfl_core.base.errors import AmbiguousError, InputError
from supfl_core.base.text import ResultTable, counted
from supfl_core.compare.results import Results, failure_lines, finding
from supfl_core.compare.store import DEFAULT_TUNING, Design, RunRecord, stored_runs, versions
from supfl_core.compare.studies import (
    ALWAYS,
    PAPER_METHOD,
    REFERENCE,
    WITH_LOSSES,
    folds_of,
    grouping_columns,
    splits_of,
)
from supfl_core.compare.tables import MEANINGS
from supfl_core.datasets import DOWNLOADS, is_fetched, load_task
from supfl_core.datasets.folder.recordings import each_activity
from supfl_core.methods.registry import METHODS
from supfl_core.plots.compare import method_timelines, study_figure
from supfl_core.project import targets
from supfl_core.project.jobs import Job, Status
from supfl_core.project.opening import TaskRequest
from supfl_core.project.uploads import collections
from supfl_core.scores.segmentation import ALL_SCORE_TITLES
from supfl_core.system.escaping import csv_text, safe_name
from supfl_core.task import Task
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context, open_source, source_of
from supfl_ui.frame.shell import messages
from supfl_ui.frame.widgets import chart, download, md, message
from supfl_ui.results import scores_by_step
from supfl_ui.server.access import without_paths

_STUDIES = {
    "benchmark": (
        "Methods",
        "Each method learns from the same videos, and finds the steps of others.",
    ),
    "ceiling": (
        "What learning gives",
        "Could any linear map beat the raw features? One that is fitted to every true label shows "
        "about the most that Algorithm 1 could gain. Then time is added.",
    ),
    "ablation": (
        "Losses",
        "Does SupFL need all three losses? Tries each combination, as in the paper's Table 3.",
    ),
    "curves": (
        "Epochs",
        "Does training help? Scores the test videos as it goes on, as in the paper's Figure 1.",
    ),
    "sweep": (
        "λ and ρ",
        "Do the settings matter? Moves one at a time, as in the paper's Figure 2.",
    ),
}
_FIRST_METHODS = ["supfl-linear", "supfl-time"]
_MOST_SEEDS, _MOST_SETTINGS = 20, 8
_RANKED = ("benchmark", "ceiling", "ablation")
_F_SCORES = ("f1_50", "f1", "overlap_f1", "mark_f1")
_HOW_TO_READ = {
    "curves": "Training has helped where a curve is above its dotted line. A band spans the splits "
    "and seeds.",
    "sweep": "Flat lines mean that a setting hardly matters. Dotted lines are ufl's scores.",
}
_DOWNLOADS = {"CSV": ".csv", "Markdown": ".md", "LaTeX": ".tex"}


def chosen_study() -> str:
    """The study on show. It is in the URL, so that a reload comes back to the same job."""
    titles = {name: title for name, (title, _) in _STUDIES.items()}
    study = navigation.switch("study", "Study", titles)
    st.caption(_STUDIES[study][1])
    return study


def settings_form(context: Context, study: str, jobs: list[Job]) -> None:
    """Draw the settings, starting from the last job's, and start a new one when asked to."""
    blank: dict[str, Any] = {"methods": None, "design": {}, "typed": []}
    earlier = next((job.arguments for job in reversed(jobs) if "design" in job.arguments), blank)
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        methods = _methods(study, earlier["methods"])
        design = _division(context.task, study, earlier["design"])
        if any(video.steps for video in context.task.annotated):
            design["loose_marks"] = _loose_marks(study, earlier["design"])
        with st.popover("More"):
            typed = _more_tasks(context, earlier["typed"])
            design |= _repeats(study, earlier["design"])
        running = any(job.running for job in jobs)
        hint = "Fits that finished in an earlier run are not made again."
        run = st.button(
            "Run", type="primary", icon=":material/play_arrow:", disabled=running, help=hint
        )
    if run:
        others = [source for path in typed for source in _sources_under(path, context)]
        request = {"methods": methods, "design": design, "typed": typed, "others": others}
        navigation.show("run", None)
        context.start_job(f"compare-{study}", targets.compare, study=study, **request)


def _methods(study: str, earlier: list[str] | None) -> list[str]:
    if study == "ceiling":
        return []
    if study != "benchmark":
        index = WITH_LOSSES.index(earlier[0] if earlier else PAPER_METHOD)
        return [st.selectbox("Method", WITH_LOSSES, index, key=f"method-{study}")]
    return st.multiselect(
        f"Methods, beside {', '.join(ALWAYS)}",
        [name for name in METHODS if name not in ALWAYS],
        _FIRST_METHODS if earlier is None else earlier,
        key="methods",
        help="\n".join(f"- **{name}**: {entry.about}" for name, entry in METHODS.items()),
    )


def _division(task: Task, study: str, earlier: dict[str, Any]) -> dict[str, Any]:
    """How the videos are divided into those to learn from and those to score."""
    usual = list(splits_of(task, Design()))
    ways: dict[str, dict[str, Any]] = {}
    if usual[0].startswith("fold"):
        ways[f"{len(usual)} folds"] = {}
        ways["70/15/15, once"] = {"split": 1}
    elif task.splits:
        ways[counted(len(usual), "published split")] = {}
        if len(usual) > 1:
            ways["The first split"] = {"split": min(task.splits)}
    else:
        ways["70/15/15"] = {}
    ways["60/20/20"] = {"fractions": [60, 20, 20]}
    ways |= {f"Hold out each {column}": {"hold_out": column} for column in grouping_columns(task)}
    before: dict[str, Any] = {
        key: earlier[key] for key in ("split", "fractions", "hold_out") if key in earlier
    }
    index = list(ways.values()).index(before) if before in ways.values() else 0
    return dict(ways[st.selectbox("Videos", list(ways), index, key=f"videos-{study}", width=190)])


def _loose_marks(study: str, earlier: dict[str, Any]) -> bool:
    return st.selectbox(
        "Learn from",
        (False, True),
        int(earlier.get("loose_marks", False)),
        format_func=lambda loose: "Loose marks" if loose else "All there is",
        key=f"loose-{study}",
        width=140,
        help="Loose marks stand in for a hasty person: one mark at a random place in each true "
        "step. Methods that need every frame's label keep them.",
    )


def _repeats(study: str, earlier: dict[str, Any]) -> dict[str, int]:
    """How often each learned method is fitted on a split."""
    hint = "How many times each learned method is trained on each split."
    before = int(earlier.get("seeds", 1))
    seeds = st.number_input("Seeds", 1, _MOST_SEEDS, before, key=f"seeds-{study}", help=hint)
    if study != "benchmark":
        return {"seeds": seeds}
    hint = "Each learned method gets this many tries. The validation videos choose."
    before = int(earlier.get("tuning", DEFAULT_TUNING))
    tuning = st.number_input("Settings to try", 1, _MOST_SETTINGS, before, key="tuning", help=hint)
    return {"seeds": seeds, "tuning": tuning}


def _more_tasks(context: Context, earlier: list[str]) -> list[str]:
    workspace = context.workspace
    known = [name for name in DOWNLOADS if is_fetched(name, workspace)]
    known += [without_paths(str(path)) for path in collections(workspace)]
    return st.multiselect(
        "More tasks",
        list(dict.fromkeys([*earlier, *known])),
        earlier,
        key="more-tasks",
        accept_new_options=True,
        placeholder="Type a path",
        help="A folder of several activities, the open one too, gives a task for each.",
    )


def _sources_under(path: str, context: Context) -> list[TaskRequest]:
    """A source for each task under a typed path, but for the open task."""
    workspace, opened = context.workspace, (context.source["path"], context.source.get("activity"))

    def readable(activity: str | None) -> TaskRequest:
        source = source_of({"task": path} | ({"activity": activity} if activity else {}), workspace)
        load_task(**source, workspace=workspace)  # Headers only. The job reads the features.
        return source

    try:
        sources = each_activity(readable)
    except AmbiguousError as error:
        # The page would put the question about the open task, and not about this one.
        raise InputError(f"{error} Put that in its task.toml.") from error
    return [source for source in sources if (source["path"], source.get("activity")) != opened]


# The results, from however many cells have finished


def show_so_far(status: Status) -> None:
    """The table of a job that is still at work."""
    if "run" in status.details:
        with messages():
            results = _results(status.details["run"], (status.done, status.what))
            _failures(results)
            if results.rows:
                _table(results.tables()[0])


def earlier_runs(context: Context, study: str, jobs: list[Job]) -> None:
    """List the runs that are not under way, and show one: by default the last that finished."""
    made_by = {Path(job.status().details.get("run", "")).stem: job for job in jobs}
    under_way = {name for name, job in made_by.items() if job.running}
    records = stored_runs(study, context.task, context.workspace)
    titles, finished = {}, []
    for path in sorted(records, key=lambda path: path.stat().st_mtime, reverse=True):
        whole = all(cell.path(path.parent).exists() for cell in records[path].cells)
        if whole or path.stem not in under_way:
            titles[path.stem] = _title(path, records[path], whole)
            finished += [path.stem] * whole
    if not titles:
        return
    newest = next(iter(titles))
    usual = next(iter(finished), newest)
    chosen = navigation.one_of("run", titles, usual)
    others = made_by[chosen].arguments["others"] if chosen in made_by else []
    with messages():
        results = Results.load(context.workspace.runs / f"{chosen}.json")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            navigation.chooser("run", "Results of", titles, chosen)
            score = _chosen_score(results)
        if chosen == usual != newest:
            st.caption("A later run was cut short. Choose it in this list to finish it.")
        _failures(results)
        task = replace(context.task, name=results.record.name_of(context.task, context.workspace))
        changed = _warn_of_change(task, context.task_key, results)
        all_at_hand = len(results.record.credits) == 1 + len(others)
        if (version := results.record.versions["supfl"]) != supfl_core.__version__:
            st.info(
                f"This run is from SupFL {md(version)}, and cannot be checked against the videos "
                "and marks as they are now. Run starts a new one.",
                icon=":material/history:",
            )
        elif results.pending and not changed:
            _offer_to_finish(context, results, others if all_at_hand else None, bool(under_way))
        if not results.rows:
            return
        _answer(results, score)
        _downloads(results, context.task, score)
        if study == "ceiling":
            _contrast(jobs, score)
        if study in _RANKED:
            _steps(results)
            if all_at_hand and not changed:
                _timelines(context, results, others)


def _title(path: Path, record: RunRecord, finished: bool) -> str:
    methods, design = dict.fromkeys(cell.method for cell in record.cells), record.design
    parts = (
        f"{datetime.fromtimestamp(path.stat().st_mtime):%Y-%m-%d %H:%M:%S}",
        "" if finished else "unfinished",
        ", ".join(name for name in methods if name not in ALWAYS) or "baselines",
        counted(len({fold.name for fold in record.folds}), record.folds[0].kind),
        f"by {design.hold_out}" if design.hold_out else "",
        "loose marks" if design.loose_marks else "",
        counted(len(design.seeds), "seed"),
    )
    return " · ".join(filter(None, parts))


def _chosen_score(results: Results) -> str:
    """The kind of F1 on show, which is in the URL. Curves and sweeps have only the paper's."""
    present = [name for name in results.scores if name != "f1_50" or results.study in _RANKED]
    titles = {name: ALL_SCORE_TITLES[name] for name in _F_SCORES if name in present}
    usual = results.main_score()
    return navigation.switch("score", "Score", titles, usual) if titles else usual


def _offer_to_finish(
    context: Context, results: Results, others: Sequence[TaskRequest] | None, busy: bool
) -> None:
    """`others` are the run's further tasks, or None if they are not known here."""
    record = results.record
    if record.versions["code"] != versions()["code"]:
        why = " SupFL has changed since, so Run starts a new one."
    elif others is None or any(cell.method not in METHODS for cell in record.cells):
        why = " It has tasks or methods that the app does not know. Finish it where it was started."
    else:
        why = ""
    st.info(f"This run was cut short.{why}", icon=":material/pause:")
    if not why and st.button("Finish this run", icon=":material/play_arrow:", disabled=busy):
        arguments = {"others": others, "run": str(results.path)}
        navigation.show("run", results.path.stem)
        context.start_job(f"compare-{results.study}", targets.finish_comparison, **arguments)


@st.cache_resource(max_entries=8, ttl=2, show_spinner=False)
def _results(path: str, stage: object) -> Results:
    return Results.load(Path(path))


def _warn_of_change(task: Task, task_key: str, results: Results) -> bool:
    """Say so, and return True, if the task is known to differ from what the run was made on."""
    if changed := _has_changed(task_key, task.name, str(results.path), task, results.record):
        st.warning(
            f"The videos or marks of {md(task.name)} have changed since this run. Run it again.",
            icon=":material/history:",
        )
    return changed


@st.cache_data(max_entries=32, show_spinner=False)
def _has_changed(task_key: str, name: str, path: str, _task: Task, _record: RunRecord) -> bool:
    # Each version of SupFL has fingerprints of its own.
    if _record.versions["supfl"] != supfl_core.__version__:
        return False
    return folds_of(_task, _record.design) != [fold for fold in _record.folds if fold.task == name]


def _failures(results: Results) -> None:
    for failure in failure_lines(results):
        st.warning(message(failure), icon=":material/warning:")


def _answer(results: Results, score: str) -> None:
    """The finding, and then the table or the curve that it was read from."""
    st.markdown(md(finding(results, score)))
    lead, *groups, everything = results.tables(score)
    if results.study in _RANKED:
        _table(lead)
    if any(row.method != REFERENCE and score in row.scores for row in results.overall_rows):
        chart(study_figure(results, score), key="figure")
    if results.study not in _RANKED:
        st.caption(_HOW_TO_READ[results.study])
        _table(lead)
    for table in groups:
        st.subheader(md(table.title), anchor=False)
        _table(table)
    with st.expander("All scores, and why they rank the methods differently"):
        _table(everything)
        st.markdown("\n".join(f"- {md(MEANINGS[name])}" for name in results.scores))


def _contrast(jobs: list[Job], score: str) -> None:
    """The same study on the synthetic task, which each of the page's runs of it makes too."""
    paths = [job.status().details.get("synthetic") for job in reversed(jobs)]
    if path := next((path for path in paths if path and Path(path).exists()), None):
        results = Results.load(path)
        score = score if score in results.scores else results.main_score()
        with st.container(border=True):
            st.subheader("For contrast: a synthetic task, made for Algorithm 1", anchor=False)
            st.markdown(
                "Its steps differ in a few directions, and louder noise fills others. A linear map "
                f"can remove that noise. {md(finding(results, score))}"
            )
            _table(replace(results.tables(score)[0], notes=()))


def _table(table: ResultTable) -> None:
    columns = {name: [row[i] for row in table.rows] for i, name in enumerate(table.header)}
    st.dataframe(columns, hide_index=True, height="content")
    if table.notes:
        st.caption("  \n".join(md(note) for note in table.notes))


def _steps(results: Results) -> None:
    """One method's score on each step, and what it takes each for."""
    if not (rows := [row for row in results.rows if row.tallies]):
        return
    rows.sort(key=lambda row: -row.scores["f1_50"].mean)
    several = len(results.record.credits) > 1
    titled = {f"{row.method} on {row.task}" if several else row.method: row for row in rows}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Step by step", anchor=False)
        row = titled[st.selectbox("Method", titled, key=f"steps-{results.path.stem}", width=280)]
    st.caption("With no k given. The counts are summed over the splits and seeds.")
    scores_by_step(results.by_step(row.method, row.task), results.confusion(row.method, row.task))


def _downloads(results: Results, task: Task, score: str) -> None:
    stem = f"{safe_name(task.name)}-{results.study}"
    files = {label: (results.render(end, score), stem + end) for label, end in _DOWNLOADS.items()}
    if results.study == "curves":
        gains = results.gains()
        curve = csv_text([list(gains.columns), *gains.itertuples(index=False)])
        files = {"The curve, as CSV": (curve, f"{stem}-by-epoch.csv")} | files
    with st.container(horizontal=True):
        for label, (content, name) in files.items():
            download(label, content, name)
        with st.popover("How it was made", icon=":material/fingerprint:"):
            record = results.record
            made = {
                "settings chosen": {row.method: row.chosen for row in results.rows},
                "design": asdict(record.design),
                "splits": [asdict(fold) for fold in record.folds],
                "versions": record.versions,
            }
            st.json(made, expanded=2)


def _timelines(context: Context, results: Results, others: Sequence[TaskRequest]) -> None:
    """Every method's picks on one test video. A further task is read only when it is chosen."""
    sources = dict(zip(results.record.credits, (context.source, *others), strict=True))
    if not (names := [name for name in sources if results.tested(name)]):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Every method on one video", anchor=False)
        name = st.selectbox("Task", names, key="scored-task", width=220) if others else names[0]
        tested = results.tested(name)
        index = tested.index(context.video.name) if context.video.name in tested else 0
        video = st.selectbox("Test video", tested, index, key=f"tested-{name}-{index}", width=280)
    _, task, task_key = open_source(sources[name], context.workspace)
    task = replace(task, name=name)  # A run numbers tasks that share a name.
    if _warn_of_change(task, task_key, results):
        return
    chart(method_timelines(results, task, video), key="timelines")
    st.caption(
        "A diamond is a pick. The segments it stands for take the colour of the step it lies in, "
        "so a good summary looks like the top row."
    )
