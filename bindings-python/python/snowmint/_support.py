"""What the native module cannot define itself: a coroutine, and a class with `__del__`."""

from collections.abc import Callable


async def next_async(attempt: Callable[[], int | float]) -> int:
    """Polls until `attempt` gives an ID. A float is the seconds to sleep first."""
    while not isinstance(progress := attempt(), int):
        import asyncio

        await asyncio.sleep(progress)
    return progress


class Finalizer:
    """Calls `action` when collected, before the collector takes a cycle apart."""

    __slots__ = ("_action",)

    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def __del__(self) -> None:
        self._action()
