"""Custom components written as plain ES modules, with no build step."""

from pathlib import Path
from typing import Any

import streamlit as st

from supfl_ui.server.routes import UI_FOLDER

_LOADER = """
export default async (component) => {
  const { mount } = await import(`${location.origin}/supfl/ui/static/mount.js`);
  return mount(component, "%s");
};
"""


def component(name: str, folder: Path) -> Any:
    """Register the component in `folder`, and return the command that mounts it.

    The folder holds `main.js`, and optionally `index.html` and `style.css`. The default export of
    `main.js` is a class: it is constructed once with `(root, host)`, gets `update(data)` on every
    change of data, and `destroy()`, if it has one, at the end. `host` has `setStateValue` and
    `setTriggerValue`.
    """

    def read(path: Path) -> str:
        return path.read_text(encoding="utf-8") if path.exists() else ""

    return st.components.v2.component(
        f"supfl_{name}",
        html=read(folder / "index.html") or None,
        css=read(UI_FOLDER / "static" / "common.css") + read(folder / "style.css"),
        js=_LOADER % f"/supfl/ui/{folder.resolve().relative_to(UI_FOLDER).as_posix()}/main.js",
    )
