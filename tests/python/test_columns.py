"""`timestamps_ms`. The manual's samples show it with pandas and Polars."""

import ctypes
import sys
from array import array

import pytest

import snowmint
from support import T, fails, run

TIMES = [T + 7 * row for row in range(3000)]
IDS = [snowmint.compose(time, 1023, 4095) for time in TIMES]


def test_any_buffer_of_64_bit_integers_gives_its_times_and_is_left_alone():
    ids = array("q", IDS)
    misaligned = memoryview(b"\0" + ids.tobytes())[1:].cast("q")
    for column in (ids, array("Q", IDS), (ctypes.c_int64 * len(IDS))(*IDS), misaligned):
        times = snowmint.timestamps_ms(column)
        assert (times.format, times.tolist(), list(column)) == ("q", TIMES, IDS)
    for part in (slice(1, None, 3), slice(None, None, -1), slice(0)):
        assert snowmint.timestamps_ms(memoryview(ids)[part]).tolist() == TIMES[part]


def test_a_column_of_many_megabytes_is_whole():
    assert snowmint.timestamps_ms(array("q", IDS) * 300) == array("q", TIMES) * 300


def test_the_top_bit_is_a_sign_only_in_a_signed_column():
    assert snowmint.timestamps_ms(array("Q", [2**64 - 1]), "discord")[0] == 5818116911103
    with fails("invalid_id", "index 3000", "negative"):
        snowmint.timestamps_ms(array("q", [*IDS, -1]), layout=snowmint.Layout("discord"))


def test_anything_else_is_refused_with_a_remedy():
    swapped = getattr(ctypes.c_int64, f"__ctype_{'be' if sys.byteorder == 'little' else 'le'}__")
    for column, problem in [
        (IDS, "not an array buffer"),
        (None, "not an array buffer"),
        (array("d", IDS), "floats"),
        (array("i", [1]), "format"),
        (bytes(8), "format"),
        ((swapped * 1)(1), "format"),
        (memoryview(bytes(32)).cast("q", (2, 2)), "2 dimensions"),
        (ctypes.c_int64(1), "not an array buffer"),
    ]:
        with fails("invalid_argument", problem, "to_numpy"):
            snowmint.timestamps_ms(column)


@pytest.mark.shipped
def test_numpy_is_not_imported_and_takes_the_result_without_a_copy():
    run("""
        import array, sys, snowmint
        times = snowmint.timestamps_ms(array.array("q", [0, 1 << 22]))
        assert "numpy" not in sys.modules

        import numpy as np
        assert np.asarray(times).dtype == np.int64 and np.shares_memory(np.asarray(times), times)
        table = np.array([[0, 1 << 22], [0, 2 << 22]])
        assert snowmint.timestamps_ms(table[:, 1]).tolist() == [1704067200001, 1704067200002]
    """)
