import pkgutil
import re
from pathlib import Path

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "paper.md").read_text(encoding="utf-8")


def test_every_name_in_the_map_of_the_paper_exists():
    names = set(re.findall(r"`(?:sf|supfl_core)\.([\w.]+)`", PAGE))
    assert len(names) > 30
    for name in names:
        pkgutil.resolve_name(f"supfl_core.{name}")


def test_every_equation_is_mapped():
    rows = " ".join(re.findall(r"^\| (Eq\.[^|]+)", PAGE, re.MULTILINE))
    assert sorted(re.findall(r"\((\d)\)", rows)) == list("12345678")
