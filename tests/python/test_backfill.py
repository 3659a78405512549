import ctypes
import pickle
import socket
import threading
from array import array
from datetime import UTC, date, datetime

import pytest

import snowmint
from support import RecordingLeaser, T, fails, increasing, run

# More than one of the parts in which a column is read.
ROWS = 70_000
TIMES = [T + 5, T, T + 86_400_000, T]


@pytest.fixture
def backfill():
    with snowmint.Backfill("local") as opened:
        yield opened


def room_for(times):
    return array("q", bytes(8 * len(times)))


def times_after_fill(backfill, times):
    ids = room_for(times)
    backfill.fill(times, ids)
    assert len(set(ids)) == len(ids)
    return [snowmint.decode(id).timestamp_ms for id in ids]


def test_at_takes_every_kind_of_time(backfill):
    times = [T, "2024-06-12", date(2024, 6, 12), datetime(2024, 6, 12, tzinfo=UTC)]
    fields = [snowmint.decode(backfill.at(time)) for time in times]
    expected = [(T, backfill.worker, sequence) for sequence in range(4)]
    assert [(it.timestamp_ms, it.worker, it.sequence) for it in fields] == expected
    with fails("invalid_argument", "no zone"):
        backfill.at(datetime(2024, 6, 12))


def test_fill_reads_lists_and_every_buffer_of_64_bit_integers(backfill):
    misaligned = memoryview(b"\0" + array("q", TIMES).tobytes())[1:].cast("q")
    strided = memoryview(array("q", TIMES[::-1]))[::-1]
    in_c = (ctypes.c_int64 * 4)(*TIMES)
    for times in [TIMES, array("q", TIMES), array("Q", TIMES), misaligned, strided, in_c]:
        assert times_after_fill(backfill, times) == TIMES


def test_fill_can_replace_the_times_with_their_ids(backfill):
    column = array("q", [T] * ROWS)
    backfill.fill(column, column)
    assert increasing(column)
    assert snowmint.decode(column[-1]).timestamp_ms == T + ROWS // 4096


@pytest.mark.parametrize(
    ("kind", "time", "cause"),
    [
        ("q", 1551675967000, "epoch=2019-01-01"),
        ("q", -1, "before 1970"),
        ("q", T // 1000, "seconds"),
        ("q", T * 1000, "milliseconds"),
        ("Q", 2**63 + T, "beyond"),
    ],
)
def test_a_bad_time_is_named_by_its_index_and_nothing_is_written(backfill, kind, time, cause):
    times = array(kind, [T] * ROWS + [time])
    ids = room_for(times)
    with fails("invalid_argument", f"at index {ROWS}: ", cause):
        backfill.fill(times, ids)
    assert not any(ids)


@pytest.mark.parametrize("times", [array("d", [T]), array("i", [1]), b"12345678", "2024", None])
def test_what_is_no_column_of_times_is_refused(backfill, times):
    with fails("invalid_argument", "column of times"):
        backfill.fill(times, array("q", [0]))


def test_columns_of_two_lengths_are_refused(backfill):
    with fails("invalid_argument", "length 4", "has 1"):
        backfill.fill(TIMES, array("q", [0]))


@pytest.mark.shipped
def test_columns_of_data_frames_give_their_times_in_any_unit_or_zone(backfill):
    import numpy
    import pandas
    import polars

    numbers = numpy.array(TIMES)
    instants = numbers.astype("datetime64[ms]")
    with_zone = pandas.Series(instants).dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata")
    for times in [
        *(numbers.astype(dtype) for dtype in ["uint64", ">i8", "float64", "object"]),
        *(instants.astype(dtype) for dtype in ["M8[ms]", "M8[us]", "M8[ns]", ">M8[ns]"]),
        numpy.stack([numbers, numbers], axis=1)[:, 0],
        pandas.Series(numbers, index=[3, 2, 1, 0]),
        with_zone,
        polars.Series(numbers),
        polars.Series(instants).dt.convert_time_zone("Asia/Kolkata"),
        list(with_zone),
        list(instants),
    ]:
        assert times_after_fill(backfill, times) == TIMES, times
    assert times_after_fill(backfill, instants.astype("M8[D]")) == [T, T, T + 86_400_000, T]
    assert snowmint.decode(backfill.at(instants[0])).timestamp_ms == T + 5


@pytest.mark.shipped
def test_a_missing_time_is_named_by_its_index(backfill):
    import numpy
    import pandas
    import polars

    for times in [
        numpy.array(["2024-06-12", "NaT"], dtype="datetime64[ns]"),
        numpy.ma.array([T, T], mask=[False, True]),
        pandas.Series([T, None]),
        pandas.Series([T, None], dtype="Int64"),
        pandas.to_datetime(pandas.Series([T, None]), unit="ms", utc=True),
        polars.Series([T, None]),
        [T, pandas.NaT],
        [T, None],
    ]:
        with fails("invalid_argument", "at index 1: the time is missing"):
            backfill.fill(times, room_for(times))


def test_a_layout_with_a_shard_needs_one():
    backfill, ids = (
        snowmint.Backfill("local", layout="worker=8,sequence=8,shard=6"),
        room_for(TIMES),
    )
    with fails("invalid_argument", "shard"):
        backfill.fill(TIMES, ids)
    backfill.fill_in_shard(5, TIMES, ids)
    assert [id % 64 for id in [*ids, backfill.at_in_shard(63, T)]] == [5, 5, 5, 5, 63]


def test_threads_share_a_backfill(backfill):
    times = array("q", [T] * ROWS)
    columns = [room_for(times) for _ in range(3)]
    threads = [threading.Thread(target=backfill.fill, args=(times, ids)) for ids in columns]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len({id for ids in columns for id in ids}) == 3 * ROWS


def test_forked_children_claim_workers_of_their_own():
    program = f"""
        import multiprocessing, snowmint
        backfill = snowmint.Backfill("local")
        def mint(_):
            return backfill.at({T})
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(len({{*pool.map(mint, range(100), chunksize=1), *map(mint, range(100))}}))
    """
    assert run(program) == "200"


def test_a_signal_ends_the_wait_for_a_store_that_never_answers():
    program = """
        import signal, sys, snowmint
        signal.signal(signal.SIGALRM, lambda *_: sys.exit(print("interrupted")))
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        snowmint.Backfill(sys.argv[1])
    """
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert run(program, f"redis://127.0.0.1:{silent.getsockname()[1]}") == "interrupted"


def test_options_are_a_generators_and_only_those_that_apply():
    layout = snowmint.Layout("twitter")
    backfill = snowmint.Backfill("local", layout=layout, datacenter=1, workers=None, lazy=True)
    assert (backfill.layout, backfill.worker) == (layout, None)
    assert snowmint.decode(backfill.at("2011-01-01"), layout).datacenter == 1
    with fails("invalid_argument", "not an option"):
        snowmint.Backfill("local", permanent=True)


def test_a_leaser_that_knows_no_past_is_refused():
    for leaser in ["fixed:3", RecordingLeaser()]:
        with fails("invalid_argument", "store", "`workers`"):
            snowmint.Backfill(leaser)


def test_a_backfill_is_never_copied_and_mints_nothing_once_closed(backfill):
    with fails("unsupported", "would repeat"):
        pickle.dumps(backfill)
    backfill.close()
    with fails("closed"):
        backfill.at(T)
