"""No command replaces a user's file, and each replaces its own earlier output."""

import os
import shutil

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.errors import InputError
from supfl_core.export import FORMATS, export, export_archive
from supfl_core.video.features import Extraction
from tests.cli.test_main_commands import supfl
from tests.export.summaries import OF_ANY_SUMMARY, item
from tests.video.clips import write_clip

pytestmark = pytest.mark.filterwarnings("ignore::supfl_core.export.ExportWarning")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("videos") / "clip.mp4", seconds=12)


@pytest.fixture
def task(tmp_path, clip):
    """Each of its files is an export of ours, so only having been read can protect it."""
    folder = tmp_path / "task"
    names = ("cut", "mix", "bake")
    for name in "abc":
        export([item(name, clip, names)], folder / f"{name}.mp4")
    export([item("a", names=names)], folder / "steps.csv")
    export([item("c", names=names)], folder / "c.vtt")
    (folder / "task.toml").write_text('backbone = "quick"\nfps = 1')
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["steps.csv", "c.vtt", "b.mp4", "a.mp4"])
def test_what_the_task_was_read_from_is_kept_under_any_name(tmp_path, task, name):
    before = contents(task)
    (tmp_path / f"link-{name}").symlink_to(task / name)
    (tmp_path / "folder").symlink_to(task)
    for out in task / name, tmp_path / f"link-{name}", tmp_path / "folder" / name:
        refused = supfl("summarize", task, "--video", "a", "--out", out, status=2)
        assert "was read from" in refused.stderr and "--force" in refused.stderr
    assert contents(task) == before
    long_work = Extraction(task / "a.mp4", sf.load_task(task).spec)
    assert not long_work.is_cached()
    with pytest.raises(InputError, match="was read from"):
        video = sf.load_task(task).video("a")
        export([sf.export.Item(video, item().summary)], task / name)


def test_force_replaces_it(task):
    supfl("summarize", task, "--video", "a", "-k", 2, "--out", task / "steps.csv", "--force")
    assert len(sf.load_task(task).video("a").steps) == 2


def test_an_export_into_the_task_that_gives_it_no_steps_can_be_repeated(task):
    for _ in range(2):
        supfl("summarize", task, "--video", "a", "-k", 2, "--out", task / "found.csv")


@pytest.mark.parametrize("key", OF_ANY_SUMMARY)
def test_only_an_earlier_export_is_replaced(tmp_path, clip, key):
    path = tmp_path / f"out{FORMATS[key].suffix}"
    path.touch()
    for credit in ("", 'By "us"', ""):
        export([item(path=clip)], path, format=key, title=credit, credit=credit)
    path.write_text("video,start,end,step\r\nMy own notes\r\n")
    with pytest.raises(InputError, match="not an earlier output"):
        export([item(path=clip)], path, format=key)
    assert path.read_text().endswith("My own notes\n")


def test_files_that_only_look_like_exports_are_kept(tmp_path, clip):
    np.savez(tmp_path / "mine.npz", clip=np.ones((24, 2)))
    (tmp_path / "typed.txt").write_text("0:00 Intro\n0:20 Tea\n0:40 Milk\n")
    (edited,) = export([item(names=("cut", "mix", "bake"))], tmp_path / "edited.csv")
    shutil.copyfile(edited, tmp_path / "put-aside.csv")
    before = edited.stat()
    edited.write_bytes(edited.read_bytes().replace(b"mix", b"fry"))
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    kept = contents(tmp_path)
    for path in kept:
        with pytest.raises(InputError, match="not an earlier output"):
            export([item(path=clip)], path)
    assert contents(tmp_path) == kept and len(kept) == 4


@pytest.mark.parametrize("target", ["absent.csv", "empty.csv", "ours.csv", "link.csv"])
def test_a_link_is_kept_wherever_it_leads(tmp_path, target):
    (tmp_path / "empty.csv").touch()
    export([item("a")], tmp_path / "ours.csv")
    before, link = contents(tmp_path), tmp_path / "link.csv"
    link.symlink_to(target)
    for write in (
        lambda: export([item("b")], link),
        lambda: export_archive([item("link")], tmp_path, "csv"),
        lambda: sf.make_method("even").save(link),
    ):
        with pytest.raises(InputError, match=f"is a link to {target}"):
            write()
        assert link.readlink().name == target
    export([item("b")], link, force=True)
    assert contents(tmp_path) == before | {link: link.read_bytes()} and not link.is_symlink()


@pytest.mark.parametrize(("write", "name"), [(export, "b.vtt"), (export_archive, "T-vtt.zip")])
def test_a_file_that_is_made_while_others_are_written_is_kept(tmp_path, write, name):
    def meanwhile(done, total, what):
        (tmp_path / name).write_text("Mine")

    with pytest.raises(InputError, match="not an earlier output"):
        write([item("a"), item("b")], tmp_path, format="vtt", title="T", progress=meanwhile)
    assert (tmp_path / name).read_text() == "Mine"


@pytest.mark.parametrize("command", ["train", "benchmark", "report"])
def test_no_command_replaces_an_export_that_the_task_was_read_from(task, command):
    before = contents(task)
    assert "was read from" in supfl(command, task, "--out", task / "steps.csv", status=2).stderr
    assert contents(task) == before


def test_an_export_that_broke_off_can_be_repeated(tmp_path):
    def stop(done, total, name):
        if done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export([item("a"), item("b")], tmp_path, format="vtt", progress=stop)
    assert len(export([item("a"), item("b")], tmp_path, format="vtt")) == 2


def test_of_several_files_none_is_written_if_one_is_refused(tmp_path):
    (tmp_path / "b.vtt").write_text("Mine")
    with pytest.raises(InputError, match=r"b\.vtt"):
        export([item("a"), item("b")], tmp_path, format="vtt")
    assert [path.name for path in tmp_path.iterdir()] == ["b.vtt"]
    for _ in range(2):
        bundle = export_archive([item("a"), item("b")], tmp_path, "vtt")
    bundle.write_text("Mine")
    with pytest.raises(InputError, match="not an earlier output"):
        export_archive([item("a"), item("b")], tmp_path, "vtt")


def test_a_model_replaces_only_an_unchanged_output(tmp_path, task, request):
    before = contents(task)
    assert "--force" in supfl("train", task, "--out", task / "task.toml", status=2).stderr
    with pytest.raises(InputError, match="not an earlier output"):
        sf.make_method("even").save(task / "task.toml")
    assert contents(task) == before
    released = request.config.rootpath / "tests/fixtures/v1/models/ufl.supfl"
    path = shutil.copyfile(released, tmp_path / "m.supfl")
    with pytest.raises(InputError, match="was read from"):
        sf.load_method(path).save(path)
    with pytest.raises(InputError, match="not an earlier output"):
        sf.make_method("even").save(path)
    assert sf.make_method("even").save(sf.load_method(path).save(path, force=True)) == path


def test_embeddings_that_serve_as_the_model_are_kept(tmp_path, task):
    np.savez(path := tmp_path / "e.npz", a=np.ones((11, 2)))
    refused = supfl("summarize", task, "--model", path, "--out", path, status=2)
    assert "was read from" in refused.stderr


@pytest.mark.parametrize("suffix", [".csv", ".md", ".tex", ".html"])
def test_results_replace_only_earlier_results(tmp_path, suffix):
    (out := tmp_path / f"out{suffix}").write_text("Mine")
    command = ("benchmark", "demo", "--methods", "even", "--workers", 1, "--out", out)
    assert "--force" in supfl(*command, status=2).stderr and out.read_text() == "Mine"
    supfl(*command, "--force")
    supfl(*command)


@pytest.mark.parametrize("earlier", [False, True])
def test_a_file_that_is_made_or_edited_during_the_work_is_kept(tmp_path, monkeypatch, earlier):
    out, summarize = tmp_path / "out.csv", sf.Method.summarize
    command = ("summarize", "demo", "--method", "even", "--video", "pancakes-01", "--out", out)
    if earlier:
        supfl(*command)

    def meanwhile(*arguments, **options):
        out.write_text("Mine")
        return summarize(*arguments, **options)

    monkeypatch.setattr(sf.Method, "summarize", meanwhile)
    assert "not an earlier output" in supfl(*command, status=2).stderr
    assert out.read_text() == "Mine"
