"""Mints from a shared pool for a while, and writes the IDs to standard output.

Usage: mint.py LEASER WORKERS LEASE_TTL_MS RUN_MS [IDS_PER_MS]
The output is raw 64-bit integers in the machine's byte order.
"""

import os
import select
import signal
import sys
import time
from array import array

import snowmint

BATCH = 4096
PAUSE_SECONDS = 0.001

# The generator leases again by itself. The last two are of a forked child's first lease.
PASSING = {"lease_expired", "no_free_worker", "store_unavailable"}


def pause() -> None:
    if sys.platform == "win32":
        time.sleep(PAUSE_SECONDS)
    else:
        # Under libfaketime 0.9.10, `time.sleep` fails.
        select.select([], [], [], PAUSE_SECONDS)


def mint(ids: snowmint.Snowflake, seconds: float, wanted: int) -> None:
    fork_wishes: list[int] = []
    if sys.platform != "win32":
        signal.signal(signal.SIGUSR1, lambda number, _: fork_wishes.append(number))
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if fork_wishes and fork_wishes.pop() and os.fork() == 0:
            os.dup2(3, 1)
        batch = array("Q")
        try:
            for _ in range(wanted):
                batch.append(ids.next())
        except snowmint.SnowmintError as error:
            if error.code not in PASSING:
                raise
        sys.stdout.buffer.write(batch)
        sys.stdout.buffer.flush()
        if len(batch) < BATCH:
            pause()


def main() -> None:
    if len(sys.argv) < 5:
        sys.exit("usage: mint.py LEASER WORKERS LEASE_TTL_MS RUN_MS [IDS_PER_MS]")
    leaser, workers, lease_ttl_ms, run_ms, *pace = sys.argv[1:]
    try:
        with snowmint.Snowflake(leaser, workers=workers, lease_ttl_ms=int(lease_ttl_ms)) as ids:
            mint(ids, int(run_ms) / 1000, int(pace[0]) if pace else BATCH)
    except (snowmint.SnowmintError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
