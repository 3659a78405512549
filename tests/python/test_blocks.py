import asyncio
import copy
import pickle
import signal
import socket
from array import array
from concurrent.futures import ThreadPoolExecutor

import pytest

from snowmint import Blocks
from support import PATIENCE_SECONDS, fails, finish, increasing, run, started, wait_until


@pytest.fixture
def silent_store():
    """The URL of a server that takes connections and says nothing, and its socket."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE_SECONDS)
        yield f"redis://127.0.0.1:{server.getsockname()[1]}", server


def test_every_call_continues_one_series():
    buffer = array("q", bytes(24))
    with Blocks("local", "tickets", block_size=4) as tickets:
        first = [tickets.try_next(), tickets.next(), next(iter(tickets)), *tickets.batch(6)]
        tickets.fill(buffer)
        assert [*first, *buffer, asyncio.run(tickets.next_async())] == list(range(1, 14))
    with fails("closed"):
        tickets.next()


def test_a_ticket_server_fetches_nothing_ahead():
    one, other = (Blocks("local", "tickets", block_size=1) for _ in range(2))
    assert [one.next(), other.next(), one.next(), other.next()] == [1, 2, 3, 4]


def test_a_list_of_stores_takes_turns_and_only_in_one_order(tmp_path):
    a, b = ((tmp_path / name).as_uri() for name in "ab")
    for pair, expected in ([a, b], [1, 2, 3]), ((a, b), [4, 5, 6]):
        with Blocks(pair, "photos", block_size=1) as photos:
            assert [photos.next() for _ in expected] == expected
    for stores, mention in ([b, a], "same order"), ({a, b}, "set is not one"), ([a, 7], "integer"):
        with fails("invalid_argument", mention):
            Blocks(stores, "photos")


def test_two_stores_make_an_odd_and_even_pair(tmp_path):
    odd, even = (Blocks((tmp_path / str(n)).as_uri(), "tickets", start=n, step=2) for n in (1, 2))
    assert (odd.batch(3), even.batch(3)) == ([1, 3, 5], [2, 4, 6])
    with fails("invalid_argument", "start"):
        Blocks((tmp_path / "1").as_uri(), "tickets", start=2, step=2)


def test_names_and_namespaces_count_apart():
    places = [("a", None), ("b", None), ("a", "other")]
    assert [Blocks("local", name, namespace=space).next() for name, space in places] == [1, 1, 1]


def test_a_counter_at_its_end_refuses():
    tickets = Blocks("local", "tickets", start=2**63 - 2)
    assert tickets.batch(2) == [2**63 - 2, 2**63 - 1]
    with fails("counter_exhausted"):
        tickets.next()


def test_threads_share_one_holder():
    tickets = Blocks("local", "tickets", block_size=500)
    with ThreadPoolExecutor(4) as pool:
        taken = list(pool.map(lambda _: [tickets.next() for _ in range(1000)], range(4)))
    assert all(map(increasing, taken))
    assert set().union(*taken) == set(range(1, 4001))


def test_try_next_gives_none_and_starts_the_fetch():
    tickets = Blocks("local", "tickets", lazy=True)
    assert tickets.try_next() is None
    wait_until(tickets.try_next)
    assert tickets.next() == 2


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.copy, copy.deepcopy])
def test_a_copy_is_refused(duplicate):
    with fails("unsupported", "repeat"):
        duplicate(Blocks("local", "tickets"))


@pytest.mark.parametrize(
    ("arguments", "options", "mention"),
    [
        ((), {}, "needs a store"),
        (("local",), {}, "name"),
        (("local", b"tickets"), {}, "bytes"),
        (("local", "tickets"), {"block_size": 0}, "block_size"),
        (("local", "tickets"), {"start": -1}, "negative"),
        (("local", "tickets"), {"step": 1.5}, "1.5"),
        (("local", "tickets"), {"blocksize": None}, "`block_size`"),
    ],
)
def test_a_bad_argument_is_refused(arguments, options, mention):
    with fails("invalid_argument", mention):
        Blocks(*arguments, **options)


def test_the_event_loop_runs_while_next_async_waits(silent_store):
    url, server = silent_store

    async def main():
        waiting = asyncio.create_task(Blocks(url, "tickets", lazy=True).next_async())
        await asyncio.sleep(0)
        assert not waiting.done()
        server.close()
        with fails("store_unavailable"):
            await waiting

    asyncio.run(main())


def test_other_threads_run_while_a_call_waits_for_its_block():
    program = """
        import sys, threading, snowmint
        tickets = snowmint.Blocks("local", "tickets", block_size=1)
        gate, passed = threading.Event(), []
        # From here on, the other thread gets the GIL only if this one gives it up.
        sys.setswitchinterval(1000)
        threading.Thread(target=lambda: passed.append(gate.wait())).start()
        gate.set()
        print(any(tickets.next() and passed for _ in range(5000)))
    """
    assert run(program) == "True"


@pytest.mark.parametrize("call", ["open()", "open(lazy=True).next()", "open(lazy=True).batch(5)"])
def test_ctrl_c_ends_a_wait(silent_store, call):
    url, server = silent_store
    program = f"""
        import functools, signal, sys, snowmint
        open = functools.partial(snowmint.Blocks, sys.argv[1], "tickets")
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            {call}
        except KeyboardInterrupt as interrupt:
            # One that came only after the call had failed would have that error as its context.
            print("interrupted", interrupt.__context__)
    """
    with started(program, url) as process, server.accept()[0]:
        process.send_signal(signal.SIGINT)
        assert finish(process) == "interrupted None"
