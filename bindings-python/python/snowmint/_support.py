"""The parts of the native module that are better written in Python."""

import _thread
import os
import sys

from snowmint._errors import SnowmintError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType

FIRST_PROCESS = os.getpid()
IMPORT_TIMEOUT_SECONDS = 5
REMEDY = "import `uuid` before `snowmint`"


def import_uuid() -> "ModuleType":
    """Imports `uuid` only when it is needed, since it takes five times as long as snowmint."""
    try:
        if os.getpid() != FIRST_PROCESS:
            return import_in_child()
        if hasattr(os, "register_at_fork"):
            # Importing waits for the thread that began, so that no child gets half a module.
            os.register_at_fork(before=lambda: os.getpid() == FIRST_PROCESS and __import__("uuid"))
        return whole_uuid()
    except (ImportError, RuntimeError) as error:
        raise SnowmintError("unsupported", f"`uuid` cannot be imported now; {REMEDY}") from error


def whole_uuid() -> "ModuleType":
    import uuid

    # Its last name. A signal handler that interrupts the import would not find it.
    if not hasattr(uuid, "NAMESPACE_X500"):
        raise ImportError("`uuid` is still being imported")
    return uuid


def import_in_child() -> "ModuleType":
    """On a thread that can be given up: a lock that the import needs may have lost its owner."""
    imported: list[ModuleType] = []
    causes: list[Exception] = []
    running = _thread.allocate_lock()

    def attempt() -> None:
        try:
            imported.append(whole_uuid())
        except Exception as error:
            causes.append(error)
        running.release()

    running.acquire()
    _thread.start_new_thread(attempt, ())
    running.acquire(timeout=IMPORT_TIMEOUT_SECONDS)
    if not imported:
        problem = "this child was forked in the middle of an import that `uuid` needs"
        raise SnowmintError("forked", f"{problem}; {REMEDY}") from next(iter(causes), None)
    return imported[0]


def from_date(value: object) -> object:
    """Gives an aware datetime as Unix ms, any other date as text, and the rest unchanged."""
    # Whoever has a date has imported its module.
    if (dates := sys.modules.get("datetime")) is None or not isinstance(value, dates.date):
        return value
    if isinstance(value, dates.datetime) and value.utcoffset() is not None:
        # In whole numbers, since `timestamp()` rounds through a float.
        return (value - dates.datetime.fromtimestamp(0, dates.UTC)) // dates.timedelta(
            milliseconds=1
        )
    return value.isoformat()


async def next_async(attempt: "Callable[[], int | float]") -> int:
    """Polls until `attempt` gives an ID. A float is the most seconds to sleep first."""
    # Nothing wakes the loop when a lease arrives, so the first looks come early.
    patience = 0.001
    while not isinstance(progress := attempt(), int):
        await sleep(min(patience, progress))
        patience *= 2
    return progress


async def sleep(seconds: float) -> None:
    """Sleeps for real time, also in a test that has stopped the event loop's clock."""
    import asyncio  # Slow to load, and the running loop has already done so.
    import time

    # freezegun and its like replace the built-in function, and then no timer of the loop is ever
    # due. Only they get a thread, since waits could otherwise fill the program's own executor.
    if isinstance(time.monotonic, type(len)):
        await asyncio.sleep(seconds)
    else:
        await asyncio.to_thread(time.sleep, seconds)


class Finalizer:
    """Calls `action` when collected, before the collector takes a cycle apart."""

    __slots__ = ("_action",)

    def __init__(self, action: "Callable[[], None]") -> None:
        self._action = action

    def __del__(self) -> None:
        self._action()
