"""Seeded property tests of the parsers."""

import csv
import io
import struct
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from supfl_core.base.errors import InputError
from supfl_core.base.notes import Notes
from supfl_core.datasets.arrays import list_arrays
from supfl_core.datasets.formats import detect
from supfl_core.datasets.formats.source import Source
from supfl_core.datasets.parsing.cells import decimal_mark, parse_time
from supfl_core.datasets.parsing.matlab import MatFile
from supfl_core.datasets.parsing.text import encoding_of
from supfl_core.datasets.signals.timing import fit_lengths
from tests.datasets import hostile
from tests.datasets.mutations import SEEDS, try_mutations
from tests.datasets.samples import cells

MILLISECONDS = st.integers(0, 10**8)
NAMES = st.lists(st.text('abcé,;"|:#.1', min_size=1, max_size=5), max_size=3).map(
    lambda words: " ".join(["x", *words])
)


def spellings(ms):
    seconds, rest = divmod(ms, 1000)
    hours, minutes, second = seconds // 3600, seconds // 60, seconds % 60
    return [
        f"{seconds}.{rest:03}",
        f"{minutes}:{second:02}.{rest:03}",
        f"{hours:02}:{minutes % 60:02}:{second:02},{rest:03}",
        f"{minutes}m {second}.{rest:03}s",
        f"{ms} ms",
        f"{ms / 1000:.9e}",
    ]


@given(MILLISECONDS)
def test_every_spelling_of_a_time_reads_alike(ms):
    assert [parse_time(text) for text in spellings(ms)] == pytest.approx([ms / 1000] * 6, abs=1e-9)


@given(st.text("0123456789:.,-+e smh'²", max_size=12), st.sampled_from([".", ",", None]))
def test_any_text_is_a_time_or_a_value_error(text, decimal):
    with suppress(ValueError):
        assert 0 <= parse_time(text, decimal) <= 1e9


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["1,733", "5,367"], [1.733, 5.367]),
        (["1,5", "1,234", "7"], [1.5, 1.234, 7]),
        (["1.234,5", "1 234,5"], [1234.5, 1234.5]),
        (["1,234.5", "1.234"], [1234.5, 1.234]),
    ],
)
def test_a_files_other_numbers_tell_decimals_from_thousands(cells, seconds):
    assert [parse_time(cell, decimal_mark(cells)) for cell in cells] == seconds


@given(
    st.lists(st.tuples(NAMES, MILLISECONDS, MILLISECONDS), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.permutations(["video", "start", "end", "step"]),
    st.integers(0, 5),
)
def test_a_table_that_the_csv_module_wrote_reads_back(steps, delimiter, encoding, order, style):
    text = io.StringIO()
    writer = csv.DictWriter(text, order, delimiter=delimiter)
    writer.writeheader()
    for name, *times in steps:
        start, end = (spellings(ms)[style] for ms in sorted(times))
        writer.writerow({"video": "a", "start": start, "end": end, "step": name})
    source = Source(Path("steps.csv"))
    source.content = text.getvalue().encode(encoding)
    (read,) = detect(source).read(source)
    found = [(step.name, round(step.start * 1000), round(step.end * 1000)) for step in read.steps]
    assert found == [(name, *sorted(times)) for name, *times in steps]


@given(
    arrays.arrays(
        st.sampled_from(["f4", "f8", "i1", "u2", "i4", "i8"]),
        arrays.array_shapes(min_dims=2, max_dims=2),
    ),
    st.booleans(),
)
def test_a_matlab_file_that_scipy_wrote_reads_back(tmp_path_factory, values, compressed):
    path = tmp_path_factory.getbasetemp() / "property.mat"
    scipy.io.savemat(path, {"text": "hi", "a_long_name": values}, do_compression=compressed)
    (stored,) = list_arrays(path, Notes())
    np.testing.assert_array_equal(stored.read(), values)


def test_no_wrong_byte_in_a_matlab_file_crashes(tmp_path):
    path, refused = tmp_path / "a.mat", 0
    scipy.io.savemat(path, {"x": cells("boil", np.ones((1, 2)))})
    valid = path.read_bytes()
    assert MatFile(path).read("x", 2**20)[0] == "boil"
    for at, byte in product(range(128, len(valid)), (0, 8, 14, 200)):
        path.write_bytes(valid[:at] + bytes([byte]) + valid[at + 1 :])
        try:
            MatFile(path).read("x", 2**20)
        except InputError:
            refused += 1
    assert refused


def test_no_wrong_bit_in_a_compressed_matlab_file_changes_a_value(tmp_path):
    path, values = tmp_path / "a.mat", np.arange(300.0)[None] % 7
    scipy.io.savemat(path, {"x": values}, do_compression=True)
    valid = path.read_bytes()
    for at, bit in product(range(136, len(valid)), range(8)):
        path.write_bytes(valid[:at] + bytes([valid[at] ^ 1 << bit]) + valid[at + 1 :])
        with suppress(InputError):
            for stored in list_arrays(path, Notes()):
                np.testing.assert_array_equal(stored.read(), values)


def test_files_that_matlab_wrote_read_as_scipy_reads_them():
    def plain(value):
        if value.dtype.kind == "O":
            return [plain(cell) for cell in value.ravel(order="F")]
        return "".join(value.ravel()) if value.dtype.kind == "U" else value

    folder = Path(scipy.io.__file__).parent / "matlab" / "tests" / "data"
    kinds = ("3dmatrix", "cell", "cellnest", "emptycell", "multi", "stringarray", "unicode")
    paths = [path for kind in kinds for path in folder.glob(f"test{kind}_[67]*.mat")]
    assert len(paths) > 20
    for path in paths:
        for name, _, _ in scipy.io.whosmat(path):
            theirs = plain(scipy.io.loadmat(path)[name])
            np.testing.assert_equal(MatFile(path).read(name, 2**20), theirs, path.name)
    with pytest.raises(InputError, match="damaged"):
        [stored.read() for stored in list_arrays(folder / "corrupted_zlib_data.mat", Notes())]


def test_matlab_text_keeps_its_accents(tmp_path):
    """MATLAB writes text as 16-bit numbers."""
    body = struct.pack("<II", 4, 8) + "Öl€切".encode("utf-16-le")
    (tmp_path / "a.mat").write_bytes(hostile.mat_file(4, (1, 4), body))
    assert MatFile(tmp_path / "a.mat").read("grammar", 2**20) == "Öl€切"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize(
    "text",
    ["Öl\n" * 40, "ÄÖÜ\n" * 40, "it’s\n" * 40, "½ cup\n" * 6, "€5\n" * 20, "0 Öl\n1 €5\n", "a,1"],
    ids=range(7),
)
def test_short_and_repetitive_text_decodes_as_it_was_written(text, encoding):
    content = text.encode(encoding)
    assert content.decode(encoding_of(content)).removeprefix("\ufeff") == text


@given(st.integers(200, 10**5), st.integers(2, 30))
def test_every_nth_frame_is_a_whole_ratio(n_short, ratio):
    for n_long in (n_short * ratio, n_short * ratio - ratio + 1, n_short * ratio + ratio - 1):
        assert fit_lengths(n_long, n_short).frames_per_label == ratio
    assert fit_lengths(n_short * 3 // 2, n_short) is None


@pytest.mark.parametrize("kind", SEEDS)
def test_a_damaged_file_gives_a_sound_task_or_a_clear_refusal(tmp_path, kind):
    assert try_mutations(kind, range(25), tmp_path) < 25, "No damage was noticed."
