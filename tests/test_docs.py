"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil

import pytest
from typer.testing import CliRunner

import supfl_core as sf
from supfl_core.cli.main import app
from tests.browser.driver import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def demo_commands(page):
    """Lines of shell examples that need only the demo, and end by themselves."""
    lines = [line for block in blocks(page, "(?:sh|bash)") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("supfl ")]
    return [
        c[1:] for c in commands if c[2:3] == ["demo"] and c[1] != "app" and "--scheduler" not in c
    ]


def pages(condition):
    return pytest.mark.parametrize("page", list(filter(condition, PAGES)), ids=lambda p: p.name)


@pages(lambda page: blocks(page, "python"))
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("plotly.graph_objects.Figure.show", lambda self: None)
    namespace = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


@pages(demo_commands)
def test_commands_on_the_demo_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments in demo_commands(page):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, (arguments, result.output)


def test_the_commands_for_ones_own_videos_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    new, *own = sf.load_task("demo").videos[:3]
    folder, page = tmp_path / "my-videos", ROOT / "docs" / "own-videos.md"
    folder.mkdir()
    shutil.copy(new.path, "new.mp4")
    rows = blocks(page, "text")[0].splitlines()[:1]
    for video in own:
        shutil.copy(video.path, folder)
        rows += [f"{video.path.name},{(s.start + s.end) / 2},{s.name}" for s in video.steps]
    (folder / "marks.csv").write_text("\n".join(rows))
    (folder / "task.toml").write_text("backbone = 'quick'")
    for line in blocks(page, "sh")[0].splitlines():
        result = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
        assert result.exit_code == 0, (line, result.output)
    assert own[0].steps[0].name in (tmp_path / "new.vtt").read_text()


def test_links_lead_to_files_and_the_readme_lists_every_page():
    linked = set()
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)[^)]*\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
            linked |= {ROOT / target} if page == PAGES[0] else set()
    assert linked >= set(PAGES[1:])
