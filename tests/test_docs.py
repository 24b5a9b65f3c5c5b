"""The manual's examples run, and what it mentions exists."""

import pkgutil
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from unittest import mock

import numpy as np
import pytest
from typer.testing import CliRunner

import supfl_core as sf
from supfl_core.base.annotations import Mark
from supfl_core.cli.main import app
from supfl_core.datasets import formats
from supfl_core.datasets.formats.source import Annotation
from supfl_core.methods.protocol import Method, State
from tests.browser.driver import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = page.read_text(encoding="utf-8")
    return tuple(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


def commands(page):
    """The arguments of each `supfl` line in a page's shell examples."""
    lines = [line for block in blocks(page, "(?:sh|bash)") for line in block.splitlines()]
    return [tuple(shlex.split(s, comments=True)[1:]) for s in lines if s.startswith("supfl ")]


def demo_commands(page):
    """Those that need only the demo, and end by themselves."""
    on_demo = [c for c in commands(page) if c[1:2] == ("demo",)]
    return tuple(c for c in on_demo if c[0] != "app" and "--scheduler" not in c)


def own_video_commands(page):
    """Those on one's own videos, and the header of the marks.csv that goes with them."""
    own = tuple(c for c in commands(page) if {"my-videos/", "new.mp4"} & set(c))
    return own and (own, blocks(page, "text")[0].splitlines()[0])


def each_page(examples_of):
    """Run a test on the examples of each page that has some."""
    found = [pytest.param(examples, id=p.name) for p in PAGES if (examples := examples_of(p))]
    assert found
    return pytest.mark.parametrize("examples", found)


def run(lines):
    for arguments in lines:
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, (arguments, result.output)


@pytest.fixture(autouse=True)
def leave_no_files_or_methods_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(sf.METHODS):
        yield


@each_page(lambda page: blocks(page, "python"))
def test_python_examples_run(examples, monkeypatch):
    monkeypatch.setattr("plotly.graph_objects.Figure.show", lambda self: None)
    namespace = {}
    for block in examples:
        exec(compile(block, "example", "exec"), namespace)


@each_page(demo_commands)
def test_commands_on_the_demo_run(examples):
    run(examples)


@each_page(own_video_commands)
def test_the_commands_for_ones_own_videos_run(examples, tmp_path):
    lines, header = examples
    new, *own = sf.load_task("demo").videos[:3]
    folder, rows = tmp_path / "my-videos", [header]
    folder.mkdir()
    shutil.copy(new.path, "new.mp4")
    for video in own:
        shutil.copy(video.path, folder)
        rows += [f"{video.path.name},{(s.start + s.end) / 2},{s.name}" for s in video.steps]
    (folder / "marks.csv").write_text("\n".join(rows))
    (folder / "task.toml").write_text("backbone = 'quick'")
    run(lines)
    assert own[0].steps[0].name in (tmp_path / "new.vtt").read_text()


def test_a_format_added_as_the_manual_says_is_read(tmp_path, monkeypatch):
    (module,) = blocks(ROOT / "docs" / "formats.md", "py")
    # The example leaves out its imports.
    names = {c.__name__: c for c in (Annotation, formats.Format, Iterator, Mark, formats.Source)}
    exec(module, names)
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, names["FORMAT"]))
    (tmp_path / "features").mkdir()
    np.save("features/tea.npy", np.random.default_rng(0).normal(size=(300, 8)))
    (tmp_path / "tea.txt").write_text("MYTOOL;1\n2.5;Boil\n11;Pour\n")
    # Nothing else may take the file, or this would pass with no new format.
    assert formats.detect(formats.Source(tmp_path / "tea.txt")) is names["FORMAT"]
    assert sf.load_task(tmp_path, fps=15).video("tea").marks == (
        Mark(2.5, "Boil"),
        Mark(11, "Pour"),
    )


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
