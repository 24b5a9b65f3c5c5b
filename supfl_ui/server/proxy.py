"""The app under a path and behind a proxy, which `supfl app --url` names."""

import os
from urllib.parse import quote, urlsplit

import streamlit as st
from starlette.types import Scope

_OWN_ROUTES = ("/supfl/plotly.min.js", "/supfl/ui/", "/supfl/file/", "/supfl/call/")


def url_prefix() -> str:
    """What a browser puts before each of the app's paths: "/user/ada/app", or nothing."""
    return quote(_prefix())


def proxy_hosts() -> list[str]:
    """The name by which browsers know the proxy, if the owner has named one."""
    host = urlsplit(os.environ.get("SUPFL_URL", "")).hostname
    return [host] if host else []


def routed(scope: Scope) -> Scope:
    """The request with the path that its route expects.

    Some proxies pass the prefix on and others cut it off. Streamlit's routes expect it, and ours
    do not.
    """
    if not (prefix := _prefix()) or "path" not in scope:
        return scope
    path = scope["path"]
    if f"{path}/".startswith(f"{prefix}/") and not path.startswith(_OWN_ROUTES):
        path = path.removeprefix(prefix)
    return {**scope, "path": path if path.startswith(_OWN_ROUTES) else prefix + path}


def _prefix() -> str:
    path = st.get_option("server.baseUrlPath").strip("/")
    return f"/{path}" if path else ""
