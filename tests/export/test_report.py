"""A report and a work instruction, read back by parsers that are not ours."""

from base64 import b64decode
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

import supfl_core as sf
from supfl_core.system.bundled import DEMO_MODEL
from supfl_core.video import thumbnails
from tests.procedure.scripted import Reader, scripted

HOSTILE = [
    '<script>alert("x")</script> &amp; <img src=x>',
    "[link](http://example.invalid) ![a][step-1] **b** _c_ `d` ~~e~~ \\* #",
    "1. not a list",
    "- nor this | $x$",
    "===",
]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.pictures = set(), [], []
        content = path.read_text(encoding="utf-8")
        markdown = MarkdownIt().enable(["table", "strikethrough"])
        self.feed(markdown.render(content) if path.suffix == ".md" else content)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            self.pictures.append(b64decode(dict(attributes)["src"].split(",")[1]))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize(
    ("name", "instruction"), [("a.html", False), ("a.html", True), ("a.md", 0)]
)
def test_users_text_stays_text(tmp_path, name, instruction):
    videos, method = scripted("abc", "abc", "abc", "abc", "ac"), Reader()
    videos = [
        replace(video, name=f"{i}{HOSTILE[0]}", attributes={HOSTILE[0]: HOSTILE[i % 2]})
        for i, video in enumerate(videos)
    ]
    names = dict(zip("abc", HOSTILE, strict=False))
    summaries = [
        replace(own, steps=tuple(replace(s, name=names[s.name]) for s in own.steps))
        for own in map(method.summarize, videos)
    ]
    report = sf.report(method, videos, summaries)
    report.notes[HOSTILE[0]] = "\n".join(HOSTILE)
    report.proposed = (HOSTILE[0],)
    options = {
        "by": HOSTILE[0],
        "instruction": instruction,
        "title": HOSTILE[0],
        "credit": HOSTILE[1],
    }
    page = Page(report.export(tmp_path / name, **options))
    assert not page.tags & {"script", "img", "strong", "em", "code", "s", "ol", "ul"}
    assert set(HOSTILE) <= set(page.texts)
    assert any(f"only proposed: {HOSTILE[0]}" in text for text in page.texts)
    assert any("10 s" in text for text in page.texts)


@pytest.mark.parametrize("name", ["steps.html", "steps.md"])
def test_an_instruction_has_each_steps_clearest_picture_in_the_usual_order(tmp_path, name):
    task = sf.load_task("demo")
    report = sf.report(sf.load_method(DEMO_MODEL), task.videos[:4])
    page = Page(report.export(tmp_path / name, instruction=True))
    headings = [f"{i}. {step}" for i, step in enumerate(report.order, 1)]
    assert [text for text in page.texts if text in headings] == headings
    for step, picture in zip(report.order, page.pictures, strict=True):
        best = report.examples(step).iloc[0]
        video = task.video(best.video)
        assert [picture] == thumbnails(video.path, [best.moment], height=360)
        assert video.labels[best.representative] == step


def test_only_an_unchanged_output_is_replaced(tmp_path):
    report = sf.report(Reader(), scripted("ab", "ab"))
    for path in (tmp_path / "own.html", tmp_path / "own.md"):
        path.write_text("<!doctype html>\n# Mine")
        with pytest.raises(sf.InputError, match="not an earlier output"):
            report.export(path)
        report.export(report.export(path, force=True))
    with pytest.raises(sf.InputError, match="A work instruction is written as"):
        report.export(tmp_path / "a.csv", instruction=True)


def test_a_report_of_unfamiliar_runs_alone_says_so(tmp_path):
    videos, method = scripted("ab", "ab"), Reader()
    summaries = [replace(method.summarize(video), familiar=False) for video in videos]
    page = Page(sf.report(method, videos, summaries).export(tmp_path / "a.html"))
    assert page.texts.count("Unfamiliar") == 4
