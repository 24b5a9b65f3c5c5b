"""Marks that no video of the task has now. They are never deleted, and can be given to a video."""

from dataclasses import dataclass, replace

from supfl_core.base.errors import InputError
from supfl_core.base.notes import Notes
from supfl_core.marking.sheet import sheets_in
from supfl_core.marking.store import MarkStore
from supfl_core.system.work import Entry, locked, read_record, write_record
from supfl_core.system.workspace import is_one_video


@dataclass(frozen=True)
class LostMarks:
    """The marks and corrected chapters of a video that is gone, or that has others in use.

    Attributes:
        key: Identifies them among the task's.
        video: The name that their video had.
        reason: What became of it, in a few words.
        count: The number of marks and chapters.
    """

    key: str
    video: str
    reason: str
    count: int


def lost_marks(store: MarkStore) -> list[LostMarks]:
    """List the marks that belong to none of the task's videos.

    Args:
        store: The task's marks.

    Returns:
        One entry for each video that was removed or replaced, and each set of marks put aside.
    """
    work, found = store.workspace.work(store.task), []
    for key, (name, sheets) in sheets_in(store.folder, set(work.stems.values())).items():
        entry = work.record.entries.get(key, Entry(name, {}))
        if entry.aside:
            reason = "put aside for other marks"
        elif entry.name in work.stems:
            reason = "another recording has this name now"
        else:
            reason = "no longer in the task"
        count = sum(len(sheet.pins) for sheet in sheets.values())
        if count and (entry.name in work.stems or not is_one_video(store.task)):
            found.append(LostMarks(key, entry.name, reason, count))
    return found


def reattach(store: MarkStore, lost: LostMarks, video: str) -> None:
    """Give lost marks to a video, such as one that was converted. Its own are put aside.

    Args:
        store: The task's marks.
        lost: One of its `lost_marks`.
        video: The name of the video that gets them.

    Raises:
        InputError: There is no such video, or the marks have been given to one meanwhile.
        StorageError: The change could not be saved.
    """
    store.task.video(video)
    work = store.workspace.work(store.task)
    if lost.key in work.stems.values():
        raise InputError(f"The marks of {lost.video!r} have been given to a video meanwhile.")
    with locked(work.folder.parent):
        record = read_record(work.folder) or work.record
        own = record.entries[work.stems[video]]
        entries = {**record.entries, lost.key: own, work.stems[video]: replace(own, aside=True)}
        write_record(work.folder, replace(record, entries=entries))


def note_lost(store: MarkStore, notes: Notes) -> None:
    decision = "Marks that no video has now are kept, and the Mark page can give them to one"
    for lost in lost_marks(store):
        notes.add(decision, f"{lost.video} ({lost.reason})", kind="work")
