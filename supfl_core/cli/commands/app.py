"""`supfl app`: start the app, and open it in the browser."""

import os
import re
import runpy
import socket
import sys
import threading
import time
import webbrowser
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote, urlencode, urlsplit

import typer

from supfl_core.base.errors import InputError
from supfl_core.cli.console import say
from supfl_core.system.bundled import APP_FOLDER

_USUAL_PORTS = range(8501, 8601)


def command(
    task: Annotated[str | None, typer.Argument(help="The task to open first.")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default the first free one from 8501.")
    ] = None,
    address: Annotated[str, typer.Option(help="Another address shares the app.")] = "127.0.0.1",
    root: Annotated[
        Path | None, typer.Option(help="The folder that visitors of a shared app may open.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
    backbones: Annotated[
        str | None,
        typer.Option(help="The only backbones to offer: a,b. If shared, dinov2,quick,c3d."),
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(help="Behind a proxy: the app's address in the browser, with its path."),
    ] = None,
) -> None:
    """Start the app."""
    from supfl_core.datasets import DOWNLOADS
    from supfl_core.video.backbones import backbone_class, full_name

    if root is not None:
        if not root.is_dir():
            raise InputError(f"--root names {root}, which is not a folder.")
        os.environ["SUPFL_ROOT"] = str(root.resolve())
    if backbones is not None:
        for name in backbones.split(","):
            backbone_class(full_name(name.strip()))
        os.environ["SUPFL_BACKBONES"] = backbones
    if task is not None:
        if task != "demo" and not Path(task).exists() and task not in DOWNLOADS:
            raise InputError(f"There is no folder or file at {task}.")
        task = str(Path(task).resolve()) if Path(task).exists() else task
        os.environ["SUPFL_TASK"] = task
    options = [] if url is None else _behind_proxy(url)
    port = _free_port(address, port)
    host = "127.0.0.1" if address in ("0.0.0.0", "::") else address
    url = (url or f"http://{f'[{host}]' if ':' in host else host}:{port}").rstrip("/") + "/"
    url += f"?{urlencode({'task': task})}" if task else ""
    threading.Thread(target=_announce, args=(port, url, browser), daemon=True).start()
    options += [f"--server.address={address}", f"--server.port={port}", "--server.headless=true"]
    options += ["--browser.gatherUsageStats=false", "--logger.hideWelcomeMessage=true"]
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__")


def _behind_proxy(url: str) -> list[str]:
    """Let the proxy at `url` in, and return Streamlit's options for it."""
    if not re.fullmatch(r"https?://[\w.-]+(:\d+)?(/[^?#\s]*)?", url, re.ASCII):
        raise InputError(f"--url takes an address like https://hub.example.org/supfl/, not {url}.")
    os.environ["SUPFL_URL"] = url
    parts = urlsplit(url)
    return [
        f"--server.baseUrlPath={unquote(parts.path).strip('/')}",
        f"--server.corsAllowedOrigins={parts.scheme}://{parts.netloc}",
    ]


def _free_port(address: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in [wanted] if wanted else _USUAL_PORTS:
        try:
            socket.create_server((address, port), family=family).close()
        except OSError as error:
            cause = error.strerror
        else:
            return port
    raise InputError(f"Cannot listen on {address}, port {port}: {cause}. Try another --port.")


def _announce(port: int, url: str, browser: bool) -> None:
    """Wait until this very process listens: another may take the port while Streamlit starts."""
    import psutil

    def is_up() -> bool:
        own = psutil.Process().net_connections()
        return any(x.status == psutil.CONN_LISTEN and x.laddr.port == port for x in own)

    while not is_up():
        time.sleep(0.1)
    say(f"SupFL is at {url}\nPress Ctrl+C to stop it.")
    if browser:
        webbrowser.open(url)
