"""The parts of the native module that are better written in Python."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

EPOCH = datetime.fromtimestamp(0, UTC)
MILLISECOND = timedelta(milliseconds=1)


def from_date(value: object) -> object:
    """Gives an aware datetime as Unix ms, any other date as text, and the rest unchanged."""
    if isinstance(value, datetime) and value.utcoffset() is not None:
        # In whole numbers, since `timestamp()` rounds through a float.
        return (value - EPOCH) // MILLISECOND
    return value.isoformat() if isinstance(value, date) else value


async def next_async(attempt: Callable[[], int | float]) -> int:
    """Polls until `attempt` gives an ID. A float is the most seconds to sleep first."""
    # Nothing wakes the loop when a lease arrives, so the first looks come early.
    patience = 0.001
    while not isinstance(progress := attempt(), int):
        import asyncio  # Slow to load, and the running loop has already done so.

        await asyncio.sleep(min(patience, progress))
        patience *= 2
    return progress


class Finalizer:
    """Calls `action` when collected, before the collector takes a cycle apart."""

    __slots__ = ("_action",)

    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def __del__(self) -> None:
        self._action()
