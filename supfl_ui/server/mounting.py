"""Streamlit as the host of `supfl_core.views`. `static/mount.js` is the browser's half."""

from pathlib import Path

import streamlit as st

from supfl_core.views import View
from supfl_ui.server.access import url_prefix
from supfl_ui.server.routes import serve

_LOADER = """
export default async (component) => {
  component.parentElement.newest = component;
  const { mount } = await import(`${location.origin}%(prefix)s/supfl/ui/static/mount.js`);
  return mount(component, "%(prefix)s/supfl/ui/%(view)s/main.js");
};
"""
_ADDRESS = """
export default async ({ data }) => {
  const page = await import(`${location.origin}%(prefix)s/supfl/ui/static/address.js`);
  page.completeAddress(data);
};
"""
_THEME = (Path(__file__).parent / "static" / "theme.css").read_text(encoding="utf-8")


def mount(view: View, key: str | None = None) -> None:
    """Draw `view`. Its services answer for as long as the session holds them.

    Two views of one kind on a page each need a `key`.
    """
    serve(view.services)
    script = _LOADER % {"prefix": url_prefix(), "view": view.name}
    component = st.components.v2.component(
        f"supfl_{view.name}", html=view.html or None, css=_THEME + view.css, js=script
    )
    key = key or view.name

    def cannot_play() -> None:
        unplayable().add(st.session_state[key].unplayable)

    component(
        key=key, data=view.data, on_outdated_change=lambda: None, on_unplayable_change=cannot_play
    )


def unplayable() -> set[str]:
    """The addresses of the videos that this visitor's browser has failed to show."""
    sources: set[str] = st.session_state.setdefault("unplayable", set())
    return sources


def complete_address(parameters: dict[str, str]) -> None:
    """Have the browser add those parameters that its address lacks, so that a link is complete."""
    script = _ADDRESS % {"prefix": url_prefix()}
    st.components.v2.component("supfl_address", js=script)(key="address", data=parameters)
