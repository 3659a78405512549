"""Opening and closing, over and over, leaves nothing behind."""

import tempfile

import pytest

from support import started

pytestmark = pytest.mark.soak

PROGRAM = """
    import ctypes, gc, logging, os, sys, snowmint
    from support import RecordingLeaser, wait_until

    class Heap(ctypes.Structure):
        _fields_ = [("before", ctypes.c_size_t * 7), ("in_use", ctypes.c_size_t),
                    ("after", ctypes.c_size_t * 2)]

    heap = ctypes.CDLL(None).mallinfo2
    heap.restype = Heap
    # Every lease then also sends a line through the log's thread.
    logging.getLogger("snowmint").setLevel(logging.DEBUG)
    store, opening = sys.argv[1], compile(sys.argv[2], "opening", "eval")

    def usage_after(rounds):
        for round in range(rounds):
            ids = eval(opening)
            ids.next()
            if round % 2:
                ids.close()
            del ids
        gc.collect()
        wait_until(lambda: len(os.listdir("/proc/self/task")) == 1)
        return len(os.listdir("/proc/self/fd")), sys.getallocatedblocks(), heap().in_use

    before, after = usage_after(200), usage_after(10_000)
    print(*(late - early for early, late in zip(before, after)))
"""


@pytest.mark.parametrize(
    "opening",
    [
        "snowmint.Snowflake(store)",
        "snowmint.Snowflake(RecordingLeaser())",
        "snowmint.Blocks(store, 'tickets')",
    ],
)
def test_ten_thousand_generators_leak_no_thread_descriptor_or_memory(opening):
    # So many writes, each synced to a disk, would take minutes.
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
        started(PROGRAM, f"file://{folder}", opening) as process,
    ):
        output, errors = process.communicate(timeout=1200)
    assert (process.returncode, errors) == (0, "")
    descriptors, objects, heap_bytes = map(int, output.split())
    assert descriptors == 0
    # The least leak is one object, or 32 bytes of the heap, in every second round.
    assert objects < 2500
    assert heap_bytes < 80_000
