"""Exported tables, read back by other programs."""

import io
import re
from dataclasses import replace

import pandas as pd
import pytest
from defusedxml import ElementTree
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import supfl_core as sf
from supfl_core.base.text import ResultTable
from supfl_core.compare.experiment import Experiment
from supfl_core.compare.tables import to_latex, to_markdown
from tests.toy import toy_task

HOSTILE = r'=cmd|"x", <b>[a](b) *c* _d_ `e` 50% & $f$ #1 {\input} ~^'
PIECES = [*"\\`*_<>|&~$[]()#+-.:!1a% {}^", "[a]", "(b)", "&amp;", "\n", "1."]
names = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


@pytest.fixture
def results():
    return Experiment(replace(toy_task(noise=2), name=HOSTILE, credit="By <us>")).benchmark([])


def test_csv_holds_the_fractions_in_full_and_no_formula(results, tmp_path):
    table = pd.read_csv(results.export(tmp_path / "t.CSV")).set_index(["method", "score"])
    found = results.row("even").scores["f1"]
    line = table.loc["even", "f1"]
    assert (line["mean"], line.low, line.high) == pytest.approx((found.mean, found.low, found.high))
    assert (line.task, line.credit) == (f"'{HOSTILE}", "By <us>")
    assert pd.isna(table.loc["ufl", "f1"].difference)
    assert list(results.frame()) == list(pd.read_csv(io.StringIO(results.render(".csv"))))


@given(names)
def test_markdown_shows_any_name_as_it_is(name):
    text = to_markdown(ResultTable("Title", ["Method", name], [[name, "+1.0 [0.5, 1.5]"]], [name]))
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    page = ElementTree.fromstring(f"<div>{html}</div>")
    cells = [cell for cell in page.iter() if cell.tag in ("th", "td", "li")]
    shown = " ".join(name.split())
    assert [cell.text for cell in cells] == ["Method", shown, shown, "+1.0 [0.5, 1.5]", shown]
    assert not any(len(cell) for cell in cells)


def test_latex_leaves_no_special_character_of_a_name_active():
    row = to_latex(ResultTable("t", ["a", "b"], [[HOSTILE, "1.0 ± 0.2"]])).splitlines()[7]
    name, figure = row.removesuffix(r" \\").split(" & ")
    assert figure == r"1.0 $\pm$ 0.2"
    rest = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[][*]\}", "", name)
    assert not set(rest) & set("\\&%$#_{}~^<>|[]*")
    assert "input" in rest


@pytest.mark.parametrize("suffix", [".md", ".tex"])
def test_tables_for_people_carry_percentages_and_the_credit(results, suffix):
    text = results.render(suffix)
    assert f"{100 * results.row('even').scores['f1'].mean:.1f} " in text
    assert re.search(r"By \\(<|textless)", text)


def test_a_notebook_shows_names_as_text(results):
    assert "&lt;b&gt;[a]" in results._repr_html_()


def test_an_unknown_extension_is_refused(results, tmp_path):
    with pytest.raises(sf.InputError, match=r"\.csv, \.md, \.tex"):
        results.export(tmp_path / "t.doc")
    assert not list(tmp_path.iterdir())
