"""What the app serves beside its pages: scripts, video files, and calls from views.

Files and services are reached by random tokens that only their visitor's page has been told.
"""

import hmac
import json
import secrets
import threading
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from supfl_core.base.errors import InputError, LimitError, SupFLError
from supfl_core.views import VIEWS_FOLDER, Service
from supfl_ui.server.access import url_prefix, without_paths

MAX_CALL_BYTES = 4 * 2**20
_MOST_FILES = 10_000
# Compressing on every request costs more than it saves on a local network.
_UNCOMPRESSED = {"Content-Encoding": "identity"}

_lock = threading.Lock()
_salt = secrets.token_bytes(16)
_files: OrderedDict[str, Path] = OrderedDict()
_services: WeakValueDictionary[str, Service] = WeakValueDictionary()


def serve(services: Iterable[Service]) -> None:
    """Answer calls to these services, on worker threads, for as long as something holds them."""
    _services.update({service.id: service for service in services})


def file_url(path: Path) -> str:
    """An address that serves this one file, with range requests, and is the same on each rerun."""
    identity = f"{path}{path.stat().st_mtime_ns}".encode(errors="surrogateescape")
    token = hmac.new(_salt, identity, "sha256").hexdigest()[:32]
    with _lock:
        _files[token] = path
        _files.move_to_end(token)
        if len(_files) > _MOST_FILES:
            _files.popitem(last=False)
    return f"{url_prefix()}/supfl/file/{token}"


async def _file(request: Request) -> Response:
    path = _files.get(request.path_params["token"])
    return FileResponse(path) if path and path.is_file() else Response(status_code=404)


async def _script(request: Request) -> Response:
    name = request.path_params["path"]
    folder = Path(__file__).resolve().parent if name.startswith("static/") else VIEWS_FOLDER
    with suppress(ValueError, OSError):  # A name with a null in it, or one that is too long.
        path = (folder / name).resolve()
        if path.is_relative_to(folder) and path.suffix == ".js" and path.is_file():
            return FileResponse(path, 200, {"Cache-Control": "no-cache"}, "text/javascript")
    return Response(status_code=404)


async def _plotly(request: Request) -> Response:
    path = str(files("plotly") / "package_data" / "plotly.min.js")
    return FileResponse(path, media_type="text/javascript", headers=_UNCOMPRESSED)


async def _call(request: Request) -> Response:
    service, name = _services.get(request.path_params["token"]), request.path_params["name"]
    if service is None or not hasattr(service, f"on_{name}"):
        return JSONResponse({"error": "This page is out of date. Reload it."}, 404)
    try:
        body = await run_in_threadpool(service.answer, name, await _arguments(request))
    except SupFLError as error:
        # Unlike JSONResponse, `dumps` can write half a surrogate pair that the message quotes.
        return _json(json.dumps({"error": str(error)}), 400)
    return _json(body, 200)


async def _arguments(request: Request) -> object:
    """The body as JSON. Its size is counted as it arrives, since its header may not say."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_CALL_BYTES:
            raise LimitError(f"A call may hold up to {MAX_CALL_BYTES // 2**20} MiB.")
    try:
        # As in JavaScript, a long whole number is a float. Python's would overflow later on.
        return json.loads(body, parse_int=lambda text: (int if len(text) < 17 else float)(text))
    except (ValueError, RecursionError) as error:
        raise InputError("The call is not JSON.") from error


def _json(text: str, status: int) -> Response:
    body = without_paths(text).encode(errors="backslashreplace")
    return Response(body, status, _UNCOMPRESSED, "application/json")


ROUTES = [
    Route("/supfl/plotly.min.js", _plotly),
    Route("/supfl/ui/{path:path}", _script),
    Route("/supfl/file/{token}", _file),
    Route("/supfl/call/{token}/{name}", _call, methods=["POST"]),
]
