"""Measures snowmint against its peers, and prints the lines that `cargo xtask bench` reads."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from array import array
from collections.abc import Callable, Iterable
from itertools import islice, repeat
from pathlib import Path
from typing import NamedTuple

import c_uuid_v7
import fastuuid7
import fastuuidv7
import numpy as np
import snowflake
import sonyflake_turbo
import typeid
import uuid_utils
import uuid_utils.compat

import snowmint

WIDE_LAYOUT = "worker=2,sequence=20"
# A burst fits one tick of every peer, so that none of them waits or returns nothing.
BURST = 4000
ROUNDS = 301
REST_NS = 1_000_000
MILLION = 1_000_000

Loop = Callable[[int], object]


class Rival(NamedTuple):
    role: str
    name: str
    loop: Loop


def loop_of(source: str, **names: object) -> Loop:
    """Compiles each loop apart, so that Python tunes it for one callee, as in real code."""
    scope = {"repeat": repeat, "islice": islice, **names}
    made: dict[str, Loop] = {}
    exec(f"def loop(count):\n    {source}", scope, made)
    return made["loop"]


def calls(expression: str, **names: object) -> Loop:
    return loop_of(f"for _ in repeat(None, count): kept = {expression}", **names)


def iterated(ids: Iterable[object]) -> Loop:
    return loop_of("for kept in islice(ids, count): pass", ids=ids)


def listed(mint: Callable[[], object]) -> Loop:
    return loop_of("return [mint() for _ in repeat(None, count)]", mint=mint)


def report(work: str, unit: str, role: str, name: str, samples: Iterable[float]) -> None:
    text = " ".join(f"{sample:.3f}" for sample in samples)
    print(f"Python {work}", unit, role, name, text, sep="\t")


def ns_each(rival: Rival, count: int) -> float:
    """The time includes that of freeing the IDs."""
    start = time.perf_counter_ns()
    rival.loop(count)
    return (time.perf_counter_ns() - start) / count


def race(
    work: str, *rivals: Rival, rounds: int = ROUNDS, count: int = BURST, sleep_s: float = 0
) -> None:
    samples: dict[Rival, list[float]] = {rival: [] for rival in rivals}
    for number in range(rounds):
        # Spin, because a core that has slept is slow for whoever comes first.
        rested = time.perf_counter_ns() + REST_NS
        while time.perf_counter_ns() < rested:
            pass
        first = number % len(rivals)
        for rival in rivals[first:] + rivals[:first]:
            if sleep_s:
                time.sleep(sleep_s)
            samples[rival].append(ns_each(rival, count))
    for rival, times in samples.items():
        report(work, "ns", rival.role, rival.name, times)


def race_busy_and_seldom(work: str, *rivals: Rival) -> None:
    """The second race times single calls, each after a sleep, as most services mint."""
    race(work, *rivals)
    race(f"{work}, every few ms", *rivals, count=1, sleep_s=0.001)


def race_uuids() -> None:
    race_busy_and_seldom(
        "uuid.UUID",
        Rival("ours", "uuid7", calls("mint()", mint=snowmint.uuid7)),
        Rival("peer", "fastuuid7", calls("mint()", mint=fastuuid7.uuid7)),
        Rival("peer", "uuid-utils", calls("mint()", mint=uuid_utils.compat.uuid7)),
    )
    race(
        "UUIDv7 text",
        Rival("ours", "uuid7_str", calls("mint()", mint=snowmint.uuid7_str)),
        Rival("peer", "fastuuidv7", calls("mint()", mint=fastuuidv7.uuid7_str)),
        Rival("peer", "c-uuid-v7", calls("str(mint())", mint=c_uuid_v7.uuid7)),
        Rival("peer", "uuid-utils", calls("str(mint())", mint=uuid_utils.uuid7)),
        Rival("peer", "fastuuid7", calls("mint()", mint=fastuuid7.uuid7_str)),
    )
    race(
        "uuid.UUID list",
        Rival("ours", "uuid7_batch", snowmint.uuid7_batch),
        Rival("ours", "single calls", listed(snowmint.uuid7)),
    )
    race(
        "UUIDv7 text list",
        Rival("ours", "uuid7_str_batch", snowmint.uuid7_str_batch),
        Rival("ours", "single calls", listed(snowmint.uuid7_str)),
    )


def race_typeids() -> None:
    race(
        "TypeID",
        Rival("ours", "typeid", calls("mint('user')", mint=snowmint.typeid)),
        Rival("peer", "typeid-python", calls("str(mint('user'))", mint=typeid.TypeID)),
        rounds=101,
    )


def race_columns(ids: snowmint.Snowflake) -> None:
    column, layout = np.empty(5 * MILLION, np.int64), ids.layout
    ids.fill(column.data)
    shift = layout.worker_bits + layout.sequence_bits

    def ours(_: int) -> object:
        return snowmint.timestamps_ms(column.data, layout)

    def numpy(_: int) -> object:
        return (column >> shift) + layout.epoch_ms

    assert np.array_equal(np.asarray(ours(0)), np.asarray(numpy(0)))
    race(
        "column of 5 million",
        Rival("ours", "timestamps_ms", ours),
        Rival("peer", "NumPy's shift and add", numpy),
        rounds=31,
        count=len(column),
    )


def race_snowflakes(ids: snowmint.Snowflake) -> None:
    # Sonyflake has 256 IDs for each machine in 10 ms: these are enough for every burst.
    sonyflake = sonyflake_turbo.SonyFlake(*range(1024))
    race_busy_and_seldom(
        "Snowflake",
        Rival("ours", "next", calls("ids.next()", ids=ids)),
        Rival("ours", "iterated", iterated(ids)),
        Rival("ours", "next_str", calls("ids.next_str()", ids=ids)),
        Rival("peer", "sonyflake-turbo", iterated(sonyflake)),
        Rival("peer", "snowflake-id", iterated(snowflake.SnowflakeGenerator(1))),
    )
    buffer = array("q", bytes(8 * BURST))
    race(
        "Snowflake list",
        Rival("ours", "batch", ids.batch),
        Rival("ours", "fill", lambda _: ids.fill(buffer)),
        Rival("ours", "single calls", listed(ids.next)),
        Rival("peer", "sonyflake-turbo", sonyflake),
    )
    one, parse = ids.next(), snowflake.Snowflake.parse
    race(
        "decoding",
        Rival("ours", "decode", calls("decode(id).timestamp_ms", decode=snowmint.decode, id=one)),
        Rival("peer", "snowflake-id", calls("parse(id).milliseconds", parse=parse, id=one)),
        rounds=101,
    )


def resident_kb() -> int:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") // 1024


def ageing() -> None:
    """Races a generator in its first million IDs against one past its tenth."""
    with (
        snowmint.Snowflake("fixed:2", layout=WIDE_LAYOUT) as young,
        snowmint.Snowflake("fixed:3", layout=WIDE_LAYOUT) as old,
    ):
        calls("ids.next()", ids=old)(10 * MILLION)
        race(
            "Snowflake, long runs",
            Rival("ours", "1 million", calls("ids.next()", ids=young)),
            Rival("ours", "10 million", calls("ids.next()", ids=old)),
            rounds=MILLION // BURST,
        )


def growth(work: str, loop: Loop) -> None:
    loop(MILLION)
    early = resident_kb()
    loop(100 * MILLION)
    report(f"{work}, memory", "kB", "ours", "growth", [max(resident_kb() - early, 0)])


def numbers_of(program: str) -> list[float]:
    """What `program` prints, in a new interpreter."""
    output = subprocess.check_output([sys.executable, "-I", "-c", program])
    return [float(number) for number in output.split()]


def one_batch() -> None:
    def cost(count: int) -> list[float]:
        return numbers_of(f"""if True:
            import os, time, snowmint
            resident = lambda: int(open("/proc/self/statm").read().split()[1])
            ids = snowmint.Snowflake("fixed:1", layout="{WIDE_LAYOUT}")
            pages, start = resident(), time.perf_counter_ns()
            batch = ids.batch({count})
            print((time.perf_counter_ns() - start) / {count})
            print((resident() - pages) * os.sysconf("SC_PAGE_SIZE") / {count})
        """)

    counts = {"1 million": MILLION, "10 million": 10 * MILLION}
    rounds = [[cost(count) for count in counts.values()] for _ in range(9)]
    for name, costs in zip(counts, zip(*rounds, strict=True), strict=True):
        report("one batch", "ns", "ours", name, [ns for ns, _ in costs])
        report("one batch, memory", "bytes", "ours", name, [size for _, size in costs])


def full_ticks() -> None:
    buffer = array("q", bytes(8 * MILLION))
    rates, shares = [], []
    with snowmint.Snowflake("fixed:1") as ids:
        for _ in range(9):
            start, busy = time.perf_counter(), time.process_time()
            ids.fill(buffer)
            seconds = time.perf_counter() - start
            rates.append(len(buffer) / seconds / MILLION)
            shares.append((time.process_time() - busy) / seconds * 100)
    report("full ticks, rate", "million/s", "ours", "fill", rates)
    report("full ticks, processor", "% of a core", "ours", "fill", shares)


def burst() -> None:
    """A new generator in each round, since one that has used up its lead waits as any other."""
    samples: dict[str, list[float]] = {"running ahead": [], "wide layout": []}
    with tempfile.TemporaryDirectory() as pool:
        for _ in range(21):
            with (
                snowmint.Snowflake(f"file://{pool}", max_ahead_ms=1000) as ahead,
                snowmint.Snowflake("fixed:1", layout=WIDE_LAYOUT) as wide,
            ):
                for (name, times), ids in zip(samples.items(), [ahead, wide], strict=True):
                    times.append(
                        ns_each(Rival("ours", name, calls("ids.next()", ids=ids)), MILLION)
                    )
    for name, times in samples.items():
        report("burst of a million", "ns", "ours", name, times)


def backfill() -> None:
    """Ten million times from one year, unsorted: nearly all distinct, and then only its dates."""
    day_ms, start_ms = 86_400_000, snowmint.Layout().epoch_ms
    instants = start_ms + np.random.default_rng(1).integers(365 * day_ms, size=10 * MILLION)
    ids = np.empty_like(instants)

    def ns_each_of(work: Callable[..., object], *arguments: object) -> float:
        start = time.perf_counter_ns()
        work(*arguments)
        return (time.perf_counter_ns() - start) / len(ids)

    for work, times in {
        "backfill": instants,
        "backfill, dates": instants // day_ms * day_ms,
    }.items():
        ours, numpys = [], []
        for _ in range(5):
            with tempfile.TemporaryDirectory() as pool, snowmint.Backfill(f"file://{pool}") as past:
                ours.append(ns_each_of(past.fill, times, ids.data))
            numpys.append(ns_each_of(times.argsort))
        report(work, "ns", "ours", "fill", ours)
        report(work, "ns", "other", "NumPy argsort", numpys)

    # The same ticks a hundred times over, so that only the number of rows grows.
    times, ids = instants[:100_000], ids[:100_000]
    with tempfile.TemporaryDirectory() as pool, snowmint.Backfill(f"file://{pool}") as past:
        past.fill(times, ids.data)
        early = resident_kb()
        for _ in range(100):
            past.fill(times, ids.data)
        report("backfill, memory", "kB", "ours", "growth", [max(resident_kb() - early, 0)])


def start_up() -> None:
    """Each in a new interpreter. The first run compiles the bytecode, as an install does."""
    program = "from time import perf_counter as now; t = now(); import snowmint; print(now() - t)"
    report("start", "ms", "ours", "import", [numbers_of(program)[0] * 1e3 for _ in range(22)][1:])


def main() -> None:
    race_uuids()
    race_typeids()
    with snowmint.Snowflake("fixed:1", layout=WIDE_LAYOUT) as ids:
        race_snowflakes(ids)
        race_columns(ids)
        growth("Snowflake", calls("ids.next()", ids=ids))
    growth("uuid.UUID", calls("mint()", mint=snowmint.uuid7))
    ageing()
    one_batch()
    full_ticks()
    burst()
    backfill()
    start_up()


if __name__ == "__main__":
    main()
