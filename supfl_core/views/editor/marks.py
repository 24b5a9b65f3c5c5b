"""Saves the edits that the editor's queue sends."""

from dataclasses import asdict
from typing import Any, get_args

from supfl_core import marking
from supfl_core.base.annotations import Mark
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, InputError, StorageError
from supfl_core.system.work import adapter
from supfl_core.views.view import Service

_ENVELOPE = ("video", "layer", "receipt")
_EDITS = {edit.__name__.lower(): edit for edit in get_args(marking.Edit)}


class MarkService(Service):
    """Applies edits to `store`. Keep it after its view has gone: edits may be on their way."""

    def __init__(self, store: marking.MarkStore) -> None:
        super().__init__()
        self.store = store

    def on_sync(self, author: str, video: str, edits: list[dict[str, Any]]) -> dict[str, Any]:
        """Make the edits in order, and return the sheets of `video`.

        An edit is settled once it is saved, or refused for good. One that met a full disk or an
        unreadable file stays with the browser, and so do the later ones for the same sheet.
        """
        settled, refusals, blocked = [], [], set()
        failure = sheets = None
        if not all(isinstance(each.get(key), str) for each in edits for key in _ENVELOPE):
            raise InputError("Each edit needs a video, a layer and a receipt. Reload the page.")
        for message in edits:
            if (sheet := (message["video"], message["layer"])) in blocked:
                continue
            try:
                self._apply(author, message)
            except (StorageError, FormatError) as error:
                failure = str(error)
                blocked.add(sheet)
                continue
            except (InputError, UnicodeError) as error:
                refusals.append(str(error))
            settled.append(message["receipt"])
        try:
            layers = {layer: self._sheet(author, video, layer) for layer in get_args(marking.Layer)}
            sheets = {**layers, "digest": digest(self.store, video)}
        except FormatError as error:
            failure = str(error)
        return {"settled": settled, "refusals": refusals, "failure": failure, "sheets": sheets}

    def _apply(self, author: str, message: dict[str, Any]) -> None:
        self.store.apply(
            message["video"],
            _edit(message),
            message["layer"],
            shown=_checked(dict[str, Mark], message.get("shown", {})),
            author=author,
            receipt=message["receipt"],
        )

    def _sheet(self, author: str, video: str, layer: marking.Layer) -> dict[str, Any]:
        sheet = self.store.sheet(video, layer)
        return {
            "pins": {key: asdict(pin) for key, pin in sheet.pins.items()},
            "finished": sheet.finished,
            "can_undo": any(change.author == author for change in sheet.undos),
            "can_redo": any(change.author == author for change in sheet.redos),
        }


def digest(store: marking.MarkStore, video: str) -> str:
    """What the page around the editor shows of a video. When it changes, the page must rerun."""
    sheets = [store.sheet(video, layer) for layer in get_args(marking.Layer)]
    names = sorted({pin.name for sheet in sheets for pin in sheet.marks})
    # Where the marks of a finished video stop decides whether it has an unmarked tail.
    ends = [[pin.time for pin in sheet.marks[-1:] if sheet.finished] for sheet in sheets]
    return fingerprint([(sheet.finished, bool(sheet.pins)) for sheet in sheets], names, ends)


def _edit(message: dict[str, Any]) -> marking.Edit:
    if str(message.get("action")) not in _EDITS:
        raise InputError("The editor sent an edit that this version lacks. Reload the page.")
    edit: marking.Edit = _checked(_EDITS[message["action"]], message)
    return edit


def _checked(shape: Any, value: object) -> Any:
    try:
        return adapter(shape).validate_python(value)
    except ValueError as error:
        raise InputError("The editor sent an edit that is not whole. Reload the page.") from error
