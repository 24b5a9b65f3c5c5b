"""The frame of an exported HTML page, which loads nothing and runs nothing."""

from html import escape
from pathlib import Path

from supfl_core.export.item import one_line

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def text(words: object) -> str:
    return escape(one_line(words))


def page(title: str, lead: str, credit: str, body: str, kind: str = "") -> str:
    """`lead` and `body` are HTML. A page of a procedure has a `kind`, which tells its files."""
    sheets = ["storyboard.css", "report.css"] if kind else ["storyboard.css"]
    style = "".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in sheets)
    marker = f' class="supfl-{kind}"' if kind else ""
    credit = f'<p class="quiet">{text(credit)}</p>' if credit else ""
    return f"""<!doctype html>
<html lang="en"{marker}>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{text(title)}</title>
<style>{style}</style>
</head>
<body>
<header>
<h1>{text(title)}</h1>
<p>{lead}</p>
{credit}
</header>
{body}
</body>
</html>
"""
