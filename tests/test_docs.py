"""The manual's examples run, and what it mentions exists."""

import pkgutil
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import supfl_core as sf
from supfl_core.base.annotations import Mark
from supfl_core.base.notes import Notes
from supfl_core.cli.main import app
from supfl_core.datasets import formats
from supfl_core.datasets.formats.source import Annotation
from supfl_core.datasets.request import read_task_file
from supfl_core.methods.protocol import Method, State
from tests.browser.driver import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Each block's language, the file that it is to be saved as if any, and its text."""
    fenced = r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```'
    return re.findall(fenced, page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def run(line):
    name, *arguments = shlex.split(line, comments=True)[1:]
    if name == "app" or "--scheduler" in arguments:
        # These need a server, and have tests of their own. Their flags must exist.
        command = typer.main.get_command(app).commands[name]
        known = {flag for one in command.params for flag in one.opts + one.secondary_opts}
        assert {word for word in arguments if word.startswith("--")} <= known
    else:
        result = CliRunner().invoke(app, [name, *arguments], catch_exceptions=False)
        assert result.exit_code == 0, (line, result.output)


def follow(page):
    """Do what a page says, from top to bottom, and give the names that its Python defined."""
    names = {}
    for language, file, text in examples(page):
        if file:
            Path(file).write_text(text, encoding="utf-8")
        if language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "toml":
            Path("example.toml").write_text(text, encoding="utf-8")
            notes = mock.Mock(Notes)
            read_task_file(Path("example.toml"), notes)
            notes.add.assert_not_called()
        elif language == "sh":
            for line in re.findall(r"^supfl .*", text, re.MULTILINE):
                run(line)
    return names


@pytest.fixture(autouse=True)
def leave_no_files_or_methods_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(sf.METHODS):
        yield


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples(page) and page.stem not in ("tutorial", "data")],
    ids=lambda page: page.stem,
)
def test_the_examples_run(page):
    follow(page)


def test_the_tutorial_leads_to_the_true_steps_and_a_report(data):
    source = data / "robot-bottle"
    # Files that are there and whole are not fetched again.
    shutil.copytree(source / "videos", sf.Workspace.default().downloads / source.name / "videos")
    with mock.patch("requests.get", side_effect=AssertionError("Nothing is to be downloaded.")):
        names = follow(ROOT / "docs" / "tutorial.md")
    assert [step.name for step in names["summary"].steps if step.source == "person"] == ["grasp"]

    found, true = pd.read_csv("found.csv"), pd.read_csv(source / "steps.csv")
    true["video"] = true["video"].str.removesuffix(".mp4")
    new = set(found["video"]) - set(names["model"].trained_on)
    assert len(new) == 5
    true = true[true["video"].isin(new)].assign(middle=lambda rows: (rows.start + rows.end) / 2)
    pairs = true[["video", "step", "middle"]].merge(found, on=["video", "step"])
    assert len(pairs.query("start <= middle < end")) >= 0.7 * len(true)
    assert "withdraw" in Path("report.html").read_text(encoding="utf-8")


def test_the_examples_of_ones_own_data_run(data):
    shutil.copytree(data / "robot-lerobot", "my-robot", copy_function=shutil.copyfile)
    Path("my-robot").chmod(0o755)
    tutorial = {file: text for _, file, text in examples(ROOT / "docs" / "tutorial.md")}
    Path("my-robot/marks.csv").write_text(tutorial["bottle/marks.csv"])
    follow(ROOT / "docs" / "data.md")
    assert Path("my-robot-subtasks/meta/subtasks.parquet").exists()


def test_an_added_format_is_read(tmp_path, monkeypatch):
    def read(source):
        marks = (Mark(source.time(row.number, row[0]), row[1]) for row in source.rows[1:])
        yield Annotation(marks=tuple(marks))

    own = formats.Format("MyTool", lambda source: source.head.startswith("MYTOOL"), read)
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, own))
    (tmp_path / "features").mkdir()
    np.save("features/tea.npy", np.random.default_rng(0).normal(size=(300, 8)))
    (tmp_path / "tea.txt").write_text("MYTOOL;1\n2.5;Boil\n11;Pour\n")
    # Nothing else may take the file, or this would pass with no new format.
    assert formats.detect(formats.Source(tmp_path / "tea.txt")) is own
    marks = sf.load_task(tmp_path, fps=15).video("tea").marks
    assert marks == (Mark(2.5, "Boil"), Mark(11, "Pour"))


def test_an_added_format_is_offered_json_too(tmp_path, monkeypatch):
    own = formats.Format("MyTool", lambda source: "mytool" in source.head, lambda source: iter(()))
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, own))
    (tmp_path / "tea.json").write_text('{"mytool": [2.5, 11]}')
    assert formats.detect(formats.Source(tmp_path / "tea.json")) is own


@dataclass(frozen=True)
class NearestSettings:
    power: int = 2


class NearestToMarks(Method[NearestSettings]):
    """A method that learns, written with only what the manual and `help(sf.Method)` offer."""

    name = "nearest-to-marks"
    settings_type = NearestSettings
    learns = True

    def _fit(self, train, validation, on_epoch):
        self.marked = np.vstack([video.features[video.representatives] for video in train])

    def _summarize(self, video, k, lam):
        costs = (abs(video.features[:, None] - self.marked) ** self.settings.power).sum(axis=2)
        return self.summary_of(video, np.sort(costs.min(axis=1).argsort()[: k or self.k]))

    def state(self):
        return State({"marked": self.marked})

    def restore(self, state):
        self.marked = state.arrays["marked"]


def test_a_subclass_of_method_learns_and_summarizes():
    frames = np.random.default_rng(0).normal(size=(300, 8))
    (video,) = sf.Task.from_arrays({"a": frames}, marks={"a": [6.5, 16.0]}, fps=15).videos
    method = NearestToMarks(seed=1, power=1).fit([video])
    summary = method.summarize(video)
    assert list(summary.representatives) == list(video.representatives)
    assert sf.score_marks(video, summary).mark_f1 == 1
    assert method.summarize(video, k=3).k == 3
    sf.register_method(NearestToMarks)
    loaded = sf.load_method(method.save("nearest.supfl"))
    assert loaded.settings.power == 1
    assert loaded.summarize(video).chapters == summary.chapters


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings_and_the_readme_lists_every_page():
    linked = set()
    for page in PAGES:
        links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
        for file, anchor in links:
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {file}#{anchor}"
            linked |= {target} if page == PAGES[0] else set()
    assert linked >= set(PAGES[1:])


def mentions(pattern):
    found = {(m, p.name) for p in PAGES for m in re.findall(pattern, p.read_text(encoding="utf-8"))}
    assert len(found) > 10
    return sorted(found)


def test_every_source_path_in_the_manual_exists():
    folders = r"supfl_core|supfl_ui|tests|benchmarks|pages|notebooks|assets|docs|\.ci"
    paths = mentions(rf"`((?:{folders})/[\w./-]*)`")
    assert [(path, page) for path, page in paths if not (ROOT / path).exists()] == []


def test_the_top_level_holds_only_what_the_manual_teaches():
    pages = [*PAGES, *(ROOT / "notebooks").glob("*.ipynb")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    taught = {*re.findall(r"\bsf\.(\w+)", text), *re.findall(r"`(\w+)[`(]", text)}
    assert sorted(set(sf.__all__) - taught) == []


def exists(name):
    # A benchmark is looked up as a file, since importing it needs its peers and the real data.
    if name.startswith("benchmarks."):
        return name == "benchmarks.NAME" or (ROOT / f"{name.replace('.', '/')}.py").exists()
    try:
        pkgutil.resolve_name(re.sub(r"^sf\.", "supfl_core.", name))
    except (ImportError, AttributeError):
        return False
    return True


def test_every_dotted_name_in_the_manual_exists():
    names = mentions(r"(?<![\w./])((?:sf|supfl_core|supfl_ui|tests|benchmarks)(?:\.\w+)+)")
    assert [(name, page) for name, page in names if not exists(name)] == []
    assert not exists("sf.plots.no_such_figure")
