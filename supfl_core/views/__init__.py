"""The interactive views: explorer, editor, playground, clips and live chart.

A view is a folder of ES modules, with services in Python that answer their calls. It knows nothing
of the program that shows it, its *host*. The Streamlit app is one (`supfl_ui/server/mounting.py`),
and a notebook is another (`supfl_core/views/notebook/`).

To show a `View`, a host:

1. Puts `view.html` and `view.css` in a shadow root, and sets the theme's CSS variables on it:
   `--supfl-font`, `--supfl-text`, `--supfl-background` and `--supfl-primary`.
2. Imports `main.js` of its folder. Imports are all static and relative, and modules hold no state,
   so a host may load them from blob URLs and show several views on a page. Nothing is built.
3. Constructs the default export with `(root, host)`. It calls `update(view.data)` then and whenever
   the data changes, and `destroy()`, if there is one, at the end.
4. Holds on to `view.services`, and hands each call to `Service.answer` of the one with that `id`.

`host` is all that a view has of the world outside its root (`Host` in `common/types.d.ts`):

- `call(service, name, arguments)` resolves to a service's reply, or rejects with an `Error` whose
  message is for the user. Pictures are `data:` URIs in replies, so they need no route.
- `plotly()` resolves to plotly.js, as it comes with the installed Python package.
- `videoUrl(source)` resolves to an address that `<video>` can play. `source` is whatever text the
  host gave when it asked for the view.
- `cannotPlay(source)` is called when this browser cannot show that video. The host may then give
  the view another `source`, such as a copy in H.264.
- `address(parameters)` is called with what a link to the view as it now stands must hold.
- `keyboard` is where the editor listens for keys: the document, or its root on a shared page.
- `changed(digest)` is called when saved marks outdate what the host shows around the editor.
- `author`, `queues` and `storage` keep edits safe when the editor goes. They are a name for this
  tab, a `Map` that lasts as long as the page, and a `Storage` that lasts through a reload.
"""

import secrets
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from plotly.io.json import to_json_plotly

from supfl_core.base.errors import InputError

VIEWS_FOLDER = Path(__file__).resolve().parent


class Service:
    """Answers a view's calls: `host.call(id, "answer", {lam: 2})` runs `on_answer(lam=2)`.

    Arguments are checked against the method's annotations first, so these name JSON's types: lists,
    not tuples.

    Attributes:
        id: A name that cannot be guessed, so a host may take knowing it as the right to call.
    """

    def __init__(self) -> None:
        self.id = secrets.token_urlsafe(16)

    def answer(self, name: str, arguments: object) -> str:
        """Run one call. A host may run several at once, on different threads.

        Args:
            name: The method's name, without `on_`.
            arguments: Its keywords, as the browser sent them.

        Returns:
            The reply, as JSON.

        Raises:
            SupFLError: If the call is refused. The message is for the user.
        """
        from pydantic import ValidationError

        method = getattr(type(self), f"on_{name}", None)
        if method is None or not isinstance(arguments, dict):
            raise InputError("That is no call that this view knows. Reload the page.")
        if "self" in arguments:  # Before pydantic 2.14, this is a TypeError.
            raise InputError("'self' is wrong in this call.")
        try:
            reply = _checking(method)(self, **arguments)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))[:80]
            raise InputError(f"{field!r} is wrong in this call: {first['msg']}.") from error
        return str(to_json_plotly(reply))


@cache
def _checking(method: Callable[..., Any]) -> Callable[..., Any]:
    """`method`, refusing arguments that do not fit its annotations. Nothing is converted."""
    from pydantic import validate_call  # Loaded late, so that the first picture does not wait.

    return validate_call(config={"strict": True, "allow_inf_nan": False})(method)


@dataclass(frozen=True)
class View:
    """A view that is ready to be shown.

    Attributes:
        name: Its folder in this package.
        data: The argument of its script's `update`. It can be written as JSON.
        services: Those whose ids are in `data`.
    """

    name: str
    data: Any
    services: tuple[Service, ...] = ()

    @property
    def html(self) -> str:
        """What the root must hold before the script runs. It may be empty."""
        return _read(self.name, "index.html")

    @property
    def css(self) -> str:
        """The root's style sheet."""
        return _read("common", "style.css") + _read(self.name, "style.css")


def jpeg_uri(image: bytes) -> str:
    """The bytes of a JPEG as an address that needs no server."""
    return f"data:image/jpeg;base64,{b64encode(image).decode()}"


def _read(folder: str, name: str) -> str:
    path = VIEWS_FOLDER / folder / name
    return path.read_text(encoding="utf-8") if path.exists() else ""
