"""Who may open what.

On loopback the app is one person's, and opens any path. On another address, or with `SUPFL_ROOT`
set, it is shared: each browser gets its own part of the workspace, and paths must lie under the
root.
"""

import os
import secrets
from pathlib import Path

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from supfl_core.base.bundled import DEMO_FOLDER
from supfl_core.base.errors import InputError
from supfl_core.base.storage import fingerprint
from supfl_core.base.workspace import Workspace
from supfl_core.datasets.folder.files import Files

_COOKIE = "supfl_visitor"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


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


def checked_path(text: str, workspace: Workspace) -> Path:
    """The path that a visitor typed, if it is theirs to read. Shared apps start at the root."""
    path = Path(text.strip().strip("\"'")).expanduser()
    folders = allowed_folders(workspace)
    if folders is None:
        return path.absolute()
    path = (Path(folders[0]) / path).resolve()
    # The workspace may itself lie under the root, and it holds the other visitors' work.
    if not Files.within(folders, private=workspace.root).allows(path):
        raise InputError(
            "This app is shared, and opens only what is under the folder that its owner named "
            "with --root. Upload your files instead."
        )
    return path


class Gate:
    """Gives each visitor of a shared app a cookie, and keeps a private app to its own machine.

    The second matters because any web page can point a name of its own at 127.0.0.1.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._local_only = TrustedHostMiddleware(app, ["127.0.0.1", "localhost", "[::1]"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    lasting = "Max-Age=31536000; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("set-cookie", f"{_COOKIE}={secrets.token_hex(16)}; {lasting}")
            await send(message)

        if not is_shared():
            await self._local_only(scope, receive, send)
        elif scope["type"] == "http" and _COOKIE not in HTTPConnection(scope).cookies:
            await self._app(scope, receive, send_with_cookie)
        else:
            await self._app(scope, receive, send)
