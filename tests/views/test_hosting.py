"""What `supfl_core.views` promises to a host."""

import re

from supfl_core.views import VIEWS_FOLDER

FILES = {
    path: path.read_text(encoding="utf-8")
    for suffix in ("js", "css", "html")
    for path in VIEWS_FOLDER.rglob(f"*.{suffix}")
    if path.parent.name != "notebook"  # That is a host, and no view.
}


def matching(pattern):
    return [path.name for path, text in FILES.items() if re.search(pattern, text, re.MULTILINE)]


def test_views_reach_the_outside_through_their_host_alone():
    assert matching(r"--st-|/supfl/|Streamlit|await fetch\(|sessionStorage|localStorage") == []
    assert matching(r"^(export )?(let|var) |^const \w+ = new |window\.Plotly") == []


def test_imports_are_static_and_name_files_of_the_package():
    code = {path: re.sub(r"(?s)/\*.*?\*/", "", text) for path, text in FILES.items()}
    assert not any(re.search(r"import\(|import\.meta", text) for text in code.values())
    imports = [(p, name) for p, text in code.items() for name in re.findall(r'from "(.*)";', text)]
    assert imports
    for path, name in imports:
        assert name.startswith(".") and (path.parent / name).resolve() in FILES, (path, name)
