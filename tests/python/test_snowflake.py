import asyncio
import copy
import ctypes
import pickle
from array import array
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

import snowmint
from support import ManualClock, RecordingLeaser, T, fails, increasing


@pytest.fixture
def ids():
    with snowmint.Snowflake("local") as generator:
        yield generator


def test_every_call_draws_from_one_increasing_sequence(ids):
    minted = [
        ids.next(),
        int(ids.next_str()),
        ids.try_next(),
        *islice(ids, 3),
        asyncio.run(ids.next_async()),
        *ids.batch(10_000),
        *ids.batch(0),
    ]
    assert increasing(minted)
    stats = ids.stats()
    assert (stats.ids, stats.healthy) == (10_007, True)
    assert {snowmint.decode(each).worker for each in minted} == {stats.worker}


def test_stats_put_each_figure_under_its_name():
    clock = ManualClock()
    with snowmint.Snowflake("fixed:7", clock=clock) as ids:
        ids.batch(5)
        clock.now_ms -= 1000
        for _ in range(2):
            with fails("clock_moved_backwards"):
                ids.next()
        stats = ids.stats()
    assert (stats.leaser, stats.worker, stats.healthy) == ("fixed:7", 7, False)
    assert (stats.ids, stats.clock_errors, stats.renewal_failures) == (5, 2, 0)
    assert abs(stats.layout_remaining_ms - (ids.layout.end_ms - T)) <= 1001


def test_a_generator_runs_ahead_and_rides_out_a_step_back():
    clock, leaser = ManualClock(), RecordingLeaser()
    with snowmint.Snowflake(leaser, clock=clock, max_ahead_ms=2000) as ids:
        minted = ids.batch(10 * 4096)
        assert ids.stats().ahead_ms == 9
        clock.now_ms -= 1500
        minted.append(ids.next())
        assert ids.stats().ahead_ms == 1510
    assert increasing(minted)
    assert leaser.calls[-1][::2] == ("release", T + 10)
    with fails("invalid_argument", "max_ahead_ms"):
        snowmint.Snowflake("fixed:7", max_ahead_ms=1)


def test_a_closed_generator_mints_nothing(ids):
    ids.close()
    ids.close()
    for call in [
        ids.next,
        ids.next_str,
        ids.try_next,
        lambda: next(ids),
        lambda: ids.batch(1),
        lambda: ids.fill(array("q", [0])),
        lambda: asyncio.run(ids.next_async()),
    ]:
        with fails("closed"):
            call()


def test_a_generator_for_each_call_still_increases():
    def mint_once():
        with snowmint.Snowflake("local", workers="5") as ids:
            return ids.next()

    assert increasing(mint_once() for _ in range(2000))


def test_a_full_pool_refuses_a_third_generator():
    options = {"workers": "0-1", "acquire_timeout_ms": 200}
    with snowmint.Snowflake("local", **options) as a, snowmint.Snowflake("local", **options) as b:
        assert {a.stats().worker, b.stats().worker} == {0, 1}
        with fails("no_free_worker"):
            snowmint.Snowflake("local", **options)


def test_a_pool_keeps_to_its_layout(ids):
    with fails("layout_mismatch", str(ids.layout.epoch_ms)):
        snowmint.Snowflake("local", layout="twitter")


def test_a_namespace_cannot_leave_the_folder(tmp_path):
    snowmint.Snowflake("local", namespace="../x").close()
    assert [entry.name for entry in tmp_path.iterdir()] == ["state"]


def test_eight_threads_see_no_repeat_and_no_clock_error(ids):
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: [ids.next() for _ in range(50_000)], range(8)))
    assert all(map(increasing, runs))
    assert len(set().union(*runs)) == 400_000
    assert ids.stats().clock_errors == 0


def test_a_frozen_clock_ends_every_kind_of_wait():
    with snowmint.Snowflake("fixed:7", clock=lambda: T) as ids:
        assert increasing(ids.batch(4096))
        assert ids.try_next() is None
        for call in [ids.next, lambda: ids.batch(1), lambda: asyncio.run(ids.next_async())]:
            with fails("sequence_exhausted"):
                call()


def test_next_async_lets_the_event_loop_run_while_it_waits():
    async def scenario():
        loop = asyncio.get_running_loop()

        class NeedsTheLoop(RecordingLeaser):
            def acquire(self, request):
                asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result(10)
                return super().acquire(request)

        with snowmint.Snowflake(NeedsTheLoop(), lazy=True) as ids:
            return await asyncio.gather(*(asyncio.create_task(ids.next_async()) for _ in range(9)))

    assert len(set(asyncio.run(scenario()))) == 9


def test_a_cancelled_wait_leaves_the_generator_sound():
    async def cancel_a_wait():
        waiting = asyncio.create_task(ids.next_async())
        await asyncio.sleep(0)
        return waiting.cancel()

    clock = ManualClock()
    with snowmint.Snowflake("fixed:7", clock=clock) as ids:
        ids.batch(4096)
        assert asyncio.run(cancel_a_wait())
        clock.now_ms += 1
        assert asyncio.run(ids.next_async()) == snowmint.compose(T + 1, 7, 0)


def test_a_random_start_spreads_quiet_ticks_over_shards():
    clock = ManualClock()
    shards = Counter()
    with snowmint.Snowflake("fixed:7", clock=clock, random_sequence_start=True) as ids:
        for _ in range(3200):
            clock.now_ms += 1
            shards[ids.batch(2)[0] % 16] += 1
    assert all(110 < shards[shard] < 290 for shard in range(16)), shards


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.copy, copy.deepcopy])
def test_a_generator_cannot_be_copied(ids, duplicate):
    with fails("unsupported", "repeat"):
        duplicate(ids)


def test_a_layout_is_a_value():
    layout = snowmint.Layout("sonyflake")
    assert (layout.epoch_ms, layout.tick_ms, layout.order) == (1409529600000, 10, "sequence-worker")
    assert (layout.time_bits, layout.worker_bits, layout.sequence_bits) == (39, 16, 8)
    assert (layout.datacenter_bits, layout.max_worker, layout.max_sequence) == (0, 65535, 255)
    assert {layout, snowmint.Layout(str(layout)), pickle.loads(pickle.dumps(layout))} == {layout}
    assert eval(repr(layout), vars(snowmint)) == layout
    assert snowmint.Layout() == snowmint.Layout("default") != layout
    with snowmint.Snowflake("local", layout=layout, namespace=None, clock=None) as ids:
        assert ids.layout == layout


@pytest.mark.parametrize(
    "make",
    [
        lambda n: array("q", bytes(8 * n)),
        lambda n: array("Q", bytes(8 * n)),
        lambda n: (ctypes.c_int64 * n)(),
        lambda n: memoryview(bytearray(8 * n)).cast("q", [n // 2, 2]),
        lambda n: memoryview(bytearray(8 * n + 1))[1:].cast("q"),
    ],
    ids=["signed", "unsigned", "ctypes", "two dimensions", "unaligned"],
)
def test_fill_writes_any_buffer_of_64_bit_integers(ids, make):
    buffer = make(10_000)
    before = ids.next()
    ids.fill(buffer)
    assert increasing([before, *array("q", bytes(buffer)), ids.next()])


def test_fill_stays_inside_its_buffer_and_lets_go_of_it(ids):
    whole = array("q", [0] * 5)
    ids.fill(memoryview(whole)[1:4])
    ids.fill(memoryview(whole)[:0])
    whole.append(0)
    assert [each > 0 for each in whole] == [False, True, True, True, False, False]


@pytest.mark.parametrize(
    ("buffer", "problem"),
    [
        ([0, 0], "not an array buffer"),
        (bytearray(16), "format"),
        (array("i", [0, 0]), "format"),
        (array("d", [0, 0]), "format"),
        ((ctypes.c_int64.__ctype_be__ * 2)(), "format"),
        (memoryview(bytes(16)).cast("q"), "read-only"),
        (memoryview(array("q", [0] * 4))[::2], "not contiguous"),
    ],
)
def test_fill_refuses_other_buffers(ids, buffer, problem):
    with fails("invalid_argument", problem):
        ids.fill(buffer)
    assert ids.stats().ids == 0
