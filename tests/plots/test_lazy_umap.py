import numba

from supfl_core.plots.lazy_umap import _deferring


def test_a_declared_signature_is_compiled_on_first_use_and_no_other_ever():
    njit = _deferring(numba.njit)
    low, other = (njit("i1(i8)")(lambda x: x) for _ in range(2))
    caller = njit(lambda x: other(x) + 1)
    assert low.signatures == other.signatures == []
    # Left to infer the types, Numba would return 257 and 258.
    assert (low(257), caller(numba.int32(257))) == (1, 2)
    assert low(numba.int32(257)) == 1
    assert low.signatures == other.signatures == [(numba.int64,)]
