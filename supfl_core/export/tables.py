"""Tables of results as Markdown and LaTeX. Whatever a name holds, it stays text."""

import re
from collections.abc import Sequence

from supfl_core.base.text import ResultTable
from supfl_core.export.item import one_line

_LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
    # After the \\ that ends a row, LaTeX would read [ or * as an argument to it.
    "[": "{[}", "]": "{]}", "*": "{*}",
    "±": r"$\pm$", "−": "$-$", "–": "--", "λ": r"$\lambda$", "ρ": r"$\rho$",
    **{special: f"\\{special}" for special in "&%$#_{}"},
}  # fmt: skip


def to_markdown(table: ResultTable) -> str:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(map(_markdown, cells)) + " |"

    rule = "|---|" + "---:|" * (len(table.header) - 1)
    lines = [f"**{_markdown(table.title)}**", "", line(table.header), rule, *map(line, table.rows)]
    if table.notes:
        # A note that starts like a list item or a heading must not become one.
        notes = (re.sub(r"^(\d*)([-+#.)])", r"\1\\\2", _markdown(note)) for note in table.notes)
        lines += ["", *(f"- {note}" for note in notes)]
    return "\n".join(lines) + "\n"


def to_latex(table: ResultTable) -> str:
    """A `table` environment. It needs the booktabs package."""

    def line(cells: Sequence[object]) -> str:
        return " & ".join(map(_latex, cells)) + r" \\"

    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex(table.title)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"\toprule",
        line(table.header),
        r"\midrule",
        *map(line, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        *(rf"\par{{\footnotesize {_latex(note)}}}" for note in table.notes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _markdown(cell: object) -> str:
    # Brackets make a link only before a parenthesis, so an interval can stay readable.
    return re.sub(r"[\\`*_<>|&~$]|(?<=\])\(|(?<=\]):", r"\\\g<0>", one_line(cell))


def _latex(cell: object) -> str:
    return "".join(_LATEX.get(character, character) for character in one_line(cell))
