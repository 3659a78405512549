"""Keeps a buffer of sortable IDs from the service, and prints them until it is stopped.

Usage: client.py URL...

Each URL is a node, or a proxy before several. It needs no snowmint library.
"""

import json
import os
import queue
import random
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

BATCH = 100
BATCHES_AHEAD = 4
PATIENCE_SECONDS = 120.0
REQUEST_SECONDS = 20.0


def fetch(urls: deque[str]) -> list[str]:
    """One batch, from the first node that gives one. A node that fails goes to the back.

    Asking again is always safe: the IDs of a lost answer are never used.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    pause = 0.02
    while True:
        for _ in range(len(urls)):
            request = Request(f"{urls[0]}/v1/ids?count={BATCH}", method="POST")
            try:
                with urlopen(request, timeout=REQUEST_SECONDS) as answer:
                    ids: list[str] = json.load(answer)["ids"]
                    return ids
            except (OSError, HTTPException) as error:
                is_our_mistake = isinstance(error, HTTPError) and error.code < 500
                if is_our_mistake or time.monotonic() > deadline:
                    raise
            urls.rotate(-1)
        # With jitter, so that a fleet does not come back all at once.
        time.sleep(random.uniform(pause / 2, pause))
        pause = min(2 * pause, 1.0)


def ids_from(urls: Sequence[str]) -> Iterator[str]:
    """Endless IDs. A thread replaces each batch as soon as its first ID is taken."""
    batches: queue.Queue[list[str] | Exception] = queue.Queue(BATCHES_AHEAD)
    # In a random order, so that a fleet spreads over the nodes.
    nodes = deque(random.sample(urls, len(urls)))
    owner = os.getpid()

    def fetch_ahead() -> None:
        try:
            while True:
                batches.put(fetch(nodes))
        except Exception as error:
            batches.put(error)

    threading.Thread(target=fetch_ahead, daemon=True).start()
    while not isinstance(batch := batches.get(), Exception):
        for new_id in batch:
            yield new_id
            if os.getpid() != owner:
                raise RuntimeError("a forked child would repeat these IDs; call ids_from again")
    raise batch


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit("usage: client.py URL...")
    for new_id in ids_from(sys.argv[1:]):
        print(new_id)


if __name__ == "__main__":
    main()
