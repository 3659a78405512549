"""Takes IDs from the service a batch ahead, and prints them until it is stopped.

Usage: client.py URL
"""

import json
import queue
import random
import sys
import threading
import time
from collections.abc import Iterator
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

BATCH = 100
BATCHES_AHEAD = 4
PATIENCE_SECONDS = 120.0
REQUEST_SECONDS = 20.0


def fetch(url: str) -> list[str]:
    """One batch. Asking again is always safe: the IDs of a lost answer are never used."""
    request = Request(f"{url}/v1/ids?count={BATCH}", method="POST")
    deadline = time.monotonic() + PATIENCE_SECONDS
    pause = 0.02
    while True:
        try:
            with urlopen(request, timeout=REQUEST_SECONDS) as answer:
                ids: list[str] = json.load(answer)["ids"]
                return ids
        except (OSError, HTTPException) as error:
            is_our_mistake = isinstance(error, HTTPError) and error.code < 500
            if is_our_mistake or time.monotonic() > deadline:
                raise
        # With jitter, so that a fleet does not come back all at once.
        time.sleep(random.uniform(pause / 2, pause))
        pause = min(2 * pause, 1.0)


def ids_from(url: str) -> Iterator[str]:
    """Endless IDs. Call it after any fork: two processes must never share a batch."""
    batches: queue.Queue[list[str] | Exception] = queue.Queue(BATCHES_AHEAD)

    def fetch_ahead() -> None:
        try:
            while True:
                batches.put(fetch(url))
        except Exception as error:
            batches.put(error)

    threading.Thread(target=fetch_ahead, daemon=True).start()
    while not isinstance(batch := batches.get(), Exception):
        yield from batch
    raise batch


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: client.py URL")
    for new_id in ids_from(sys.argv[1]):
        print(new_id)


if __name__ == "__main__":
    main()
