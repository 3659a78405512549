"""How the package behaves in its host process: at import, under signals, and at exit."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import snowmint
from support import finish, run, started


def test_importing_sets_no_hook_and_takes_no_thread_or_descriptor():
    program = """
        import atexit, os
        def state():
            return atexit._ncallbacks(), os.listdir("/proc/self/task"), os.listdir("/proc/self/fd")
        before = state()
        import snowmint
        print(state() == before)
    """
    assert run(program) == "True"


def test_an_unused_lazy_generator_owns_no_thread_or_file():
    program = """
        import os, snowmint
        ids = snowmint.Snowflake("local", lazy=True)
        tickets = snowmint.Blocks("local", "tickets", lazy=True)
        print(len(os.listdir("/proc/self/task")), [files for *_, files in os.walk(".") if files])
    """
    assert run(program) == "1 []"


def test_a_normal_exit_frees_a_worker_that_would_never_expire():
    program = """
        import ctypes, snowmint
        ids = snowmint.Snowflake("local", workers="0", permanent=True, acquire_timeout_ms=1000)
        # A leaked reference, so that only the exit hook can release.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(ids))
        print(ids.next())
    """
    assert int(run(program)) < int(run(program))


def test_a_normal_exit_releases_and_then_ends_callbacks():
    program = """
        import atexit, snowmint
        from support import RecordingLeaser, T, fails

        @atexit.register
        def after_the_hook():
            with fails("closed"):
                ids.next()
            with fails("closed", "shutting down"):
                snowmint.Uuid7Generator(clock=lambda: T).next()
            print(*leaser.names())

        leaser = RecordingLeaser()
        ids = snowmint.Snowflake(leaser)
    """
    assert run(program) == "acquire release"


def test_fifty_exits_during_callbacks_all_end_well():
    program = """
        import threading, time, snowmint
        from support import RecordingLeaser, expect_warnings
        expect_warnings()
        renewing = threading.Event()

        class Slow(RecordingLeaser):
            def renew(self, lease, request):
                renewing.set()
                for _ in range(20):
                    time.sleep(0.001)
                return super().renew(lease, request)

            def release(self, lease, last_used_ms):
                print("released")

        ids = snowmint.Snowflake(Slow(), lease_ttl_ms=1000)
        renewing.wait()
    """
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, [program] * 50)) == ["released"] * 50


# Keeps the interpreter in its last phase long enough for other threads to want the GIL.
SLOW_END = """
        import threading, time, snowmint
        from support import RecordingLeaser, expect_warnings
        expect_warnings()

        class SlowEnd:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)

        snowmint.slow_end = SlowEnd()
        stuck = threading.Event()

        def never_return(*_):
            stuck.set()
            while True:
                time.sleep(0.001)
"""


@pytest.mark.parametrize(
    "start",
    [
        "leaser = RecordingLeaser(); leaser.renew = never_return; "
        "ids = snowmint.Snowflake(leaser, lease_ttl_ms=1000)",
        "threading.Thread(target=snowmint.Uuid7Generator(clock=never_return).next, daemon=True)"
        ".start()",
    ],
    ids=["leaser", "clock on a daemon thread"],
)
def test_a_callback_that_never_returns_does_not_spoil_the_exit(start):
    assert run(f"{SLOW_END}\n        {start}; stuck.wait(); print('exiting')") == "exiting"


@pytest.mark.parametrize(
    "work",
    [
        "ids.batch(10_000)",
        "ids.stats()",
        "snowmint.decode(5)",
        "snowmint.decode('id')",
        "snowmint.uuid7_timestamp_ms(snowmint.uuid7())",
        "snowmint.uuid7_at(datetime.datetime.now(datetime.UTC))",
    ],
)
def test_daemon_threads_inside_a_call_do_not_spoil_the_exit(work):
    program = f"""{SLOW_END}
        import datetime
        ids = snowmint.Snowflake("local")

        def work():
            while True:
                try:
                    {work}
                except snowmint.SnowmintError:
                    pass
                stuck.set()

        for _ in range(8):
            threading.Thread(target=work, daemon=True).start()
        stuck.wait()
        print("exiting")
    """
    assert run(program) == "exiting"


def test_other_threads_run_while_a_call_waits_for_its_tick():
    program = """
        import sys, threading, snowmint
        ids = snowmint.Snowflake("local", layout="tick=10,sequence=1")
        gate, passed = threading.Event(), []
        # From here on, the other thread gets the GIL only if this one gives it up.
        sys.setswitchinterval(1000)
        threading.Thread(target=lambda: passed.append(gate.wait())).start()
        gate.set()
        print(any(ids.next() and passed for _ in range(5000)))
    """
    assert run(program) == "True"


@pytest.mark.parametrize(
    "wait",
    [
        "snowmint.Snowflake(Full(), acquire_timeout_ms=600_000)",
        "snowmint.Snowflake(Full(), acquire_timeout_ms=600_000, lazy=True).next()",
        "ids = snowmint.Snowflake('local', layout='sequence=1'); print(); ids.batch(10_000_000)",
    ],
    ids=["open", "next", "batch"],
)
def test_ctrl_c_ends_a_wait(wait):
    program = f"""
        import signal, snowmint
        from support import RecordingLeaser
        signal.signal(signal.SIGINT, signal.default_int_handler)

        class Full(RecordingLeaser):
            def acquire(self, request):
                print()

        try:
            {wait}
        except KeyboardInterrupt:
            print("interrupted")
    """
    with started(program) as process:
        process.stdout.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert finish(process) == "interrupted"


def test_a_blocked_signal_reaches_sigwait():
    program = """
        import os, signal, time, snowmint
        ids = snowmint.Snowflake("local")
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(0.1)
        print(signal.sigwait([signal.SIGTERM]).name)
    """
    assert run(program) == "SIGTERM"


def test_a_daemon_may_close_every_descriptor():
    program = """
        import os, snowmint
        from support import expect_warnings, wait_until
        expect_warnings()
        ids = snowmint.Snowflake("local", lease_ttl_ms=1000)
        first = ids.next()
        os.closerange(3, 4096)
        with open("own", "w+") as own:
            own.write("mine")
            own.flush()
            renewals = ids.stats().renewals
            wait_until(lambda: ids.stats().renewals > renewals + 1)
            own.seek(0)
            print(own.read(), ids.next() > first)
    """
    assert run(program) == "mine True"


HOLDER = """
    import snowmint
    from support import expect_warnings
    expect_warnings()
    ids = snowmint.Snowflake("local", workers="0", lease_ttl_ms=1000)
    print(ids.next())
    input()
    try:
        print(ids.try_next())
    except snowmint.SnowmintError as error:
        print(error.code)
"""


def test_a_restart_on_an_earlier_clock_stays_above_the_killed_process():
    with started(HOLDER) as holder:
        last = int(holder.stdout.readline())
    with snowmint.Snowflake(
        "local", workers="0", clock=lambda: time.time_ns() // 10**6 - 50
    ) as ids:
        assert ids.next() > last


def test_a_stopped_holder_mints_nothing_once_its_worker_is_taken():
    with started(HOLDER) as holder:
        last = int(holder.stdout.readline())
        holder.send_signal(signal.SIGSTOP)
        with snowmint.Snowflake("local", workers="0") as successor:
            assert successor.next() > last
            holder.send_signal(signal.SIGCONT)
            print(file=holder.stdin, flush=True)
            assert finish(holder) in {"None", "lease_expired"}
