"""What all widgets share: answering the browser over the kernel's channel.

A video travels as pieces of a few seconds, each encoded when the browser asks for it.
"""

import gzip
import json
import threading
from base64 import b64encode
from functools import cache
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython.display import DisplayHandle, display

from supfl_core.base.errors import InputError, SupFLError
from supfl_core.base.signals import Footage, file_of
from supfl_core.video import probe
from supfl_core.video.encode import Cut, transcode
from supfl_core.views import VIEWS_FOLDER, Service, View

_FOLDER = Path(__file__).resolve().parent
_PIECE_SECONDS = 4
_SHORT_SIDE = 480
_FRAGMENTED = {"movflags": "empty_moov+default_base_moof+frag_keyframe"}


class Choice(traitlets.Any):
    """A trait whose assignment goes to the widget's `_choose`, which may refuse it."""

    def __set__(self, widget: Any, value: Any) -> None:
        with widget._lock:
            widget._choose(self.name, value)
            widget._revision += 1
            widget._follow()
        widget._redraw_still()


class ViewWidget(anywidget.AnyWidget):
    """Shows a `View`, and answers its calls. It needs `_service`, `_view`, `_state` and `_still`.

    Only a counter is synchronized. The browser asks for the rest, so a notebook that is saved with
    its widgets' state stays small, and a reloaded page shows the view as it was left.
    """

    _esm = (_FOLDER / "widget.js").read_text(encoding="utf-8")
    _revision = traitlets.Int(0).tag(sync=True)
    _heard = 0  # The revision that the browser last fetched. What it says of an older one is stale.
    _service: Service

    def __init__(self, video_file: Footage | None = None) -> None:
        self._video_file = video_file
        self._stills: list[DisplayHandle] = []
        self._shown = ""
        # JupyterLab may deliver the browser's calls on a thread of their own, while a cell runs.
        self._lock = threading.RLock()
        super().__init__()
        self.on_msg(self._receive)
        self._follow()

    def _view(self) -> View:
        """The view as it now stands."""
        raise NotImplementedError

    def _state(self) -> dict[str, Any]:
        """The value of each public trait, as the services have it."""
        raise NotImplementedError

    def _still(self) -> str:
        """An SVG picture of the state."""
        raise NotImplementedError

    def _address(self, parameters: dict[str, Any]) -> None:
        """Hear what a link to the view would hold."""

    def _follow(self) -> None:
        """Update the traits together, so that an observer of one finds the others new too."""
        with self._lock, self.hold_trait_notifications():
            for name, value in self._state().items():
                self.set_trait(name, value)

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        reply, buffers = {"id": message["id"]}, []
        try:
            if isinstance(answer := self._answer(message["request"]), bytes):
                buffers.append(answer)
            else:
                reply["json"] = answer
            self._follow()  # Before the reply: what the user sees, the next cell can read.
        except SupFLError as error:
            reply["error"] = str(error).encode(errors="backslashreplace").decode()
        except BaseException as error:
            reply["error"] = f"Python raised {type(error).__name__}: {error}"
            raise
        finally:
            self.send(reply, buffers)
        self._redraw_still()

    def _answer(self, request: dict[str, Any]) -> str | bytes:
        """The reply, as JSON or as bytes."""
        match request:
            case {"kind": "call", "name": name, "args": arguments}:
                with self._lock:
                    return self._service.answer(name, arguments)
            case {"kind": "files"}:
                view = self._view()
                css = (_FOLDER / "theme.css").read_text(encoding="utf-8") + view.css
                page = {"name": view.name, "html": view.html, "css": css, "widget": self.model_id}
                return json.dumps(page | {"scripts": _scripts()})
            case {"kind": "data"}:
                self._heard = self._revision
                return json.dumps(self._view().data | {"revision": self._heard})
            case {"kind": "address", "parameters": dict(parameters)}:
                if self._heard == self._revision:
                    self._address(parameters)
                return "null"
            case {"kind": "plotly"}:
                return _plotly()
            case {"kind": "plan"} if self._video_file:
                return json.dumps(video_plan(self._video_file))
            case {"kind": "piece", "number": int(number)} if self._video_file:
                return video_piece(self._video_file, number)
        raise InputError("This view is out of date. Run its cell again.")

    def _ipython_display_(self) -> None:
        # The picture is an output of its own: where a widget's kernel has gone, JupyterLab shows
        # an error in place of the widget's whole output. A live widget hides the picture.
        data, metadata = self._repr_mimebundle_() or ({}, {})
        display(data, metadata=metadata, raw=True)
        self._shown = self._still()
        handle = display(self._still_output(), raw=True, display_id=True)
        self._stills += [handle] if handle else []

    def _redraw_still(self) -> None:
        if self._stills and (still := self._still()) != self._shown:
            self._shown = still
            for handle in self._stills:
                handle.update(self._still_output(), raw=True)

    def _still_output(self) -> dict[str, str]:
        source = f"data:image/svg+xml;base64,{b64encode(self._shown.encode()).decode()}"
        image = f'<img class="supfl-still-{self.model_id}" alt="A still picture" src="{source}">'
        return {"text/html": image, "text/plain": "A still picture of the widget"}


def _scripts() -> dict[str, str]:
    return {
        f"/{path.parent.name}/{path.name}": path.read_text(encoding="utf-8")
        for path in VIEWS_FOLDER.glob("*/*.js")
    }


@cache
def _plotly() -> bytes:
    return gzip.compress((files("plotly") / "package_data" / "plotly.min.js").read_bytes(), 3)


def video_plan(path: Footage) -> dict[str, Any]:
    """The video's duration, the number of its equally long pieces, and their media type."""
    info = probe(path)
    codecs = "avc1.640028, mp4a.40.2" if info.audio_codec else "avc1.640028"
    count = max(round(info.duration / _PIECE_SECONDS), 1)
    return {"duration": info.duration, "count": count, "type": f'video/mp4; codecs="{codecs}"'}


def video_piece(path: Footage, number: int) -> bytes:
    """One piece, as a fragmented MP4 whose clock starts at 0."""
    import av

    whole = video_plan(path)
    if not 0 <= number < whole["count"]:
        raise InputError(f"{file_of(path).name} has changed. Run the cell again.")
    length, file = whole["duration"] / whole["count"], BytesIO()
    with av.open(file, "w", "mp4", _FRAGMENTED) as output:
        cut = Cut(path, number * length, (number + 1) * length)
        transcode([cut], output, short_side=_SHORT_SIDE, quality=26)
    return file.getvalue()
