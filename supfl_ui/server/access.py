"""Who may open what.

On loopback the app is one person's, and opens any path. On another address, or with `SUPFL_ROOT`
set, it is shared: each browser gets its own part of the workspace, and paths must lie under the
root. It may also stand under a path and behind a proxy, which `supfl app --url` names.
"""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import InputError
from supfl_core.datasets.files import Files
from supfl_core.system.bundled import APP_FOLDER, DEMO_FOLDER
from supfl_core.system.workspace import Workspace
from supfl_core.video.backbones import BACKBONES, full_name

_COOKIE = "supfl_visitor"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")

_OWN_ROUTES = ("/supfl/plotly.min.js", "/supfl/ui/", "/supfl/file/", "/supfl/call/")


def is_shared() -> bool:
    return bool(os.environ.get("SUPFL_ROOT")) or st.get_option("server.address") not in _LOOPBACK


def visitor_workspace() -> Workspace:
    if not is_shared():
        return Workspace.default()
    # A browser that refuses cookies keeps its work for as long as its tab stays open.
    fallback = st.session_state.setdefault("visitor", secrets.token_hex(16))
    return Workspace.default().for_visitor(fingerprint(st.context.cookies.get(_COOKIE, fallback)))


def allowed_folders(workspace: Workspace) -> list[str] | None:
    """The folders that this visitor may read from, or None for any."""
    if not is_shared():
        return None
    root = [os.environ["SUPFL_ROOT"]] if os.environ.get("SUPFL_ROOT") else []
    return [str(folder) for folder in (*root, DEMO_FOLDER, workspace.downloads, workspace.uploads)]


def offered_backbones() -> list[str] | None:
    """Those that the owner lists, or in a shared app SupFL's own. None stands for any."""
    if listed := os.environ.get("SUPFL_BACKBONES"):
        return [full_name(name.strip()) for name in listed.split(",")]
    return [*BACKBONES] if is_shared() else None


def checked_path(text: str, workspace: Workspace) -> Path:
    """The path that a visitor typed, if it is theirs to read. Shared apps start at the root."""
    text = text.strip().strip("\"'")
    folders = allowed_folders(workspace)
    start = Path.cwd() if folders is None else Path(folders[0])
    try:
        # Unlike Path's own, this leaves a "~" that names nobody's home as it is.
        path = start / os.path.expanduser(text)  # noqa: PTH111
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            path.stat()
    except (ValueError, OSError) as error:
        raise InputError(f"{text[:200]!r} cannot be the path of a folder or a file.") from error
    if folders is None:
        return path
    # `without_paths` leaves this much of an upload's path.
    own = workspace.own / text
    path = (own if text.startswith("uploads/") and own.exists() else path).resolve()
    # The workspace may itself lie under the root, and it holds the other visitors' work.
    if not Files.within(folders, private=workspace.root).allows(path):
        raise InputError(
            "This app is shared, and opens only what is under the folder that its owner named "
            "with --root. Upload your files instead."
        )
    return path


def without_paths(text: str) -> str:
    """Cut the server's own folders from the paths in a text, or in JSON, if the app is shared."""
    if not is_shared():
        return text
    known = (Workspace.default().root, os.environ.get("SUPFL_ROOT"), DEMO_FOLDER.parent, APP_FOLDER)
    paths = [Path(folder).absolute() for folder in known if folder]
    folders = {str(form) for path in paths for form in (path, path.resolve()) if form.name}
    for slash in (os.sep, r"\u002f"):  # The second is how Plotly writes a slash in JSON.
        mark = re.escape(slash)
        for folder in sorted(folders, key=len, reverse=True):
            if (start := folder.replace(os.sep, slash)) in text:
                start = rf"(?<![\w.]){re.escape(start)}"
                text = re.sub(rf"{start}{mark}(visitors{mark}\w+{mark})?", "", text)
                text = re.sub(rf"{start}(?![\w-])", ".", text)
    return text


class Gate:
    """Gives each visitor of a shared app a cookie, and keeps a private app to its own machine.

    The second matters because any web page can point a name of its own at 127.0.0.1. The
    proxy that the owner has named counts as the machine.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        hosts = ["127.0.0.1", "localhost", "[::1]", *proxy_hosts()]
        self._local_only = TrustedHostMiddleware(app, hosts)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    lasting = "Max-Age=31536000; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("set-cookie", f"{_COOKIE}={secrets.token_hex(16)}; {lasting}")
            await send(message)

        scope = routed(scope)
        if not is_shared():
            await self._local_only(scope, receive, send)
        elif scope["type"] == "http" and _COOKIE not in HTTPConnection(scope).cookies:
            await self._app(scope, receive, send_with_cookie)
        else:
            await self._app(scope, receive, send)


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
