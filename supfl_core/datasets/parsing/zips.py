"""Opening zip files, which archives, .npz and .xlsx all are, without trusting their index."""

import os
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from supfl_core.base.errors import FormatError, LimitError
from supfl_core.base.limits import MAX_ARCHIVE_ENTRIES

_INDEX_BYTES_PER_ENTRY = 400
_TAIL_BYTES = 2**16 + 100
DEFLATE_RATIO = 1040  # No deflate stream unpacks to more than about 1,032 times its size.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a zip file. Damage, also that met inside the block, becomes a FormatError."""
    too_many = LimitError(
        f"{path} has more than {MAX_ARCHIVE_ENTRIES:,} entries, which is the limit. "
        "Unpack it and open the folder."
    )
    count, index_bytes = _index_size(path)
    if count > MAX_ARCHIVE_ENTRIES or index_bytes > MAX_ARCHIVE_ENTRIES * _INDEX_BYTES_PER_ENTRY:
        raise too_many
    try:
        with zipfile.ZipFile(path) as archive:
            if len(archive.infolist()) > MAX_ARCHIVE_ENTRIES:
                raise too_many
            for entry in archive.infolist():
                _check_entry(entry, path)
            yield archive
    except _DAMAGE as error:
        raise FormatError(f"{path} is damaged ({error}). Copy or save it again.") from error


def check_honest_sizes(archive: zipfile.ZipFile, path: Path) -> None:
    """Refuse entries that claim more than the file could hold, as overlapping ones do."""
    claimed = sum(entry.file_size for entry in archive.infolist())
    if claimed > path.stat().st_size * DEFLATE_RATIO:
        raise zipfile.BadZipFile(f"it is too small for the {claimed:,} bytes that it claims")


def _check_entry(entry: zipfile.ZipInfo, path: Path) -> None:
    if entry.flag_bits & 1:
        raise FormatError(f"{path} is protected by a password. Unpack it, or save it without one.")
    # Python unpacks the other methods a whole block at a time, however large that turns out.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise FormatError(f"{path} uses a compression other than deflate. Unpack it first.")
    if entry.header_offset < 0:
        raise zipfile.BadZipFile("an entry lies before the start of the file")


def _index_size(path: Path) -> tuple[int, int]:
    """The index's entries and bytes, from the end record: `ZipFile` would parse all of it."""
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        tail = file.read()
    end = tail.rfind(b"PK\x05\x06")
    if end < 0 or end + 16 > len(tail):
        return 0, 0
    if end >= 76 and tail.startswith(b"PK\x06\x06", end - 76):
        return struct.unpack_from("<QQ", tail, end - 44)
    return struct.unpack_from("<HI", tail, end + 10)
