"""Measures snowmint against its peers, and prints the lines that `cargo xtask bench` reads."""

from __future__ import annotations

import os
import statistics
import tempfile
import time
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice, repeat, starmap
from pathlib import Path
from typing import NamedTuple

import fastuuid7
import fastuuidv7
import snowflake
import sonyflake_turbo
import uuid_utils
import uuid_utils.compat

import snowmint

WIDE_LAYOUT = "worker=2,sequence=20"
# A burst fits one tick of every peer, so that none of them waits or returns nothing.
BURST = 4000
BURSTS = 400
PAUSE_SECONDS = 0.001


class Entry(NamedTuple):
    role: str
    name: str
    ids: Iterator[object]


def calls(function: Callable[[], object]) -> Iterator[object]:
    """Calls `function` from C, so that no interpreter loop blurs the comparison."""
    return starmap(function, repeat(()))


def burst_ns(ids: Iterator[object]) -> float:
    time.sleep(PAUSE_SECONDS)
    start = time.perf_counter_ns()
    last = deque(islice(ids, BURST), maxlen=1)
    elapsed = time.perf_counter_ns() - start
    assert last[0] is not None
    return elapsed / BURST


def compare(work: str, *entries: Entry) -> None:
    rounds = [[burst_ns(entry.ids) for entry in entries] for _ in range(BURSTS)]
    for entry, times in zip(entries, zip(*rounds, strict=True), strict=True):
        print("time", work, entry.role, entry.name, f"{statistics.median(times):.1f}", sep="\t")


def compare_uuids() -> None:
    compare(
        "Python uuid.UUID",
        Entry("ours", "snowmint", calls(snowmint.uuid7)),
        Entry("peer", "fastuuid7", calls(fastuuid7.uuid7)),
        Entry("peer", "uuid_utils.compat", calls(uuid_utils.compat.uuid7)),
    )
    compare(
        "Python UUID text",
        Entry("ours", "snowmint", calls(snowmint.uuid7_str)),
        Entry("peer", "fastuuid7", calls(fastuuid7.uuid7_str)),
        Entry("peer", "uuid-utils", map(str, calls(uuid_utils.uuid7))),
        Entry("reference", "fastuuidv7", calls(fastuuidv7.uuid7_str)),
    )


def compare_snowflakes(leaser: str) -> None:
    # Sonyflake has 256 IDs for each machine in 10 ms: these are enough for ten bursts.
    sonyflake = sonyflake_turbo.SonyFlake(*range(256))
    with snowmint.Snowflake(leaser, namespace="wide", layout=WIDE_LAYOUT) as ids:
        compare(
            "Python Snowflake",
            Entry("ours", "snowmint, next()", calls(ids.next)),
            Entry("ours", "snowmint, iterated", ids),
            Entry("peer", "sonyflake-turbo", sonyflake),
            Entry("peer", "snowflake-id", snowflake.SnowflakeGenerator(1)),
        )


def rate(work: str, mint: Callable[[], list[int] | array[int]]) -> None:
    def ids_a_second() -> float:
        start = time.perf_counter()
        ids = mint()
        return len(ids) / (time.perf_counter() - start)

    print("rate", work, round(statistics.median(ids_a_second() for _ in range(7))), sep="\t")


def measure_rates(leaser: str) -> None:
    buffer = array("q", bytes(8 * 2_000_000))
    with snowmint.Snowflake(leaser) as ids:

        def fill() -> array[int]:
            ids.fill(buffer)
            return buffer

        rate("Python batch", lambda: ids.batch(len(buffer)))
        rate("Python fill", fill)


def resident_kb() -> int:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") // 1024


def memory(work: str, ids: Iterator[object]) -> None:
    deque(islice(ids, 1_000_000), maxlen=1)
    early = resident_kb()
    deque(islice(ids, 100_000_000), maxlen=1)
    print("memory", work, early, resident_kb(), sep="\t")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        leaser = Path(folder).as_uri()
        compare_uuids()
        compare_snowflakes(leaser)
        measure_rates(leaser)
        with snowmint.Snowflake(leaser, namespace="wide", layout=WIDE_LAYOUT) as ids:
            memory("Python Snowflake", ids)
        memory("Python uuid.UUID", calls(snowmint.uuid7))


if __name__ == "__main__":
    main()
