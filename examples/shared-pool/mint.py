"""Mints from a shared pool for a while, and writes the IDs to standard output.

Usage: mint.py LEASER WORKERS LEASE_TTL_MS RUN_MS
The output is raw 64-bit integers in the machine's byte order.
"""

import sys
import time
from array import array

import snowmint

BUFFER_IDS = 4096
RETRY_SECONDS = 0.01


def mint(ids: snowmint.Snowflake, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    buffer = array("Q")
    while time.monotonic() < deadline:
        try:
            for _ in range(BUFFER_IDS - len(buffer)):
                buffer.append(ids.next())
        except snowmint.SnowmintError as error:
            # The generator leases again by itself; every other error is final here.
            if error.code != "lease_expired":
                raise
            time.sleep(RETRY_SECONDS)
        else:
            sys.stdout.buffer.write(buffer)
            sys.stdout.buffer.flush()
            del buffer[:]


def main() -> None:
    if len(sys.argv) != 5:
        sys.exit("usage: mint.py LEASER WORKERS LEASE_TTL_MS RUN_MS")
    leaser, workers, lease_ttl_ms, run_ms = sys.argv[1:]
    try:
        with snowmint.Snowflake(leaser, workers=workers, lease_ttl_ms=int(lease_ttl_ms)) as ids:
            mint(ids, int(run_ms) / 1000)
    except (snowmint.SnowmintError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
