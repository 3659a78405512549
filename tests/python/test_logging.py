import logging
import shutil

import pytest

import snowmint
from support import RecordingLeaser, run, wait_until


def lines(caplog, about):
    """Only those about one thing, since a generator of an earlier test may still be logging."""
    ours = [(level, text) for name, level, text in caplog.record_tuples if name == "snowmint"]
    return [(level, text) for level, text in ours if about in text]


def test_a_store_that_has_lost_writes_is_an_error_line(caplog, tmp_path):
    with snowmint.Snowflake("local", workers="5", lease_ttl_ms=1000):
        (tmp_path / "state").rename("lost")
        wait_until(lambda: lines(caplog, "has lost writes"))
    assert lines(caplog, "has lost writes")[0][0] == logging.ERROR


def test_a_leasers_text_is_no_format(caplog):
    class Refusing(RecordingLeaser):
        def release(self, lease, last_used_ms):
            raise snowmint.SnowmintError("store_denied", "100%s {sure}")

    snowmint.Snowflake(Refusing()).close()
    wait_until(lambda: lines(caplog, "sure"))
    [(level, text)] = lines(caplog, "sure")
    assert level == logging.WARNING
    assert text.startswith("worker 3 is left to expire after store_denied: 100%s {sure}")


def test_debug_lines_arrive_in_order_where_they_are_wanted(caplog, tmp_path):
    snowmint.Snowflake("local", workers="9").close()
    caplog.set_level(logging.DEBUG, "snowmint")
    for worker in range(3):
        snowmint.Snowflake("local", workers=str(worker))
    wait_until(lambda: len(lines(caplog, tmp_path.name)) >= 3)
    expected = [(logging.DEBUG, f"leased worker {worker}") for worker in range(3)]
    assert [(level, text[:15]) for level, text in lines(caplog, tmp_path.name)] == expected


def test_blocks_warn_of_a_failed_fetch_while_they_have_numbers(caplog, tmp_path):
    with snowmint.Blocks("local", "tickets", block_size=100) as tickets:
        shutil.rmtree(tmp_path / "state")
        (tmp_path / "state").touch()
        tickets.batch(50)
        wait_until(lambda: lines(caplog, "50 numbers are left"))
    assert lines(caplog, "50 numbers are left")[0][0] == logging.WARNING


LOSING = """
        import snowmint
        from support import RecordingLeaser, wait_until

        class Losing(RecordingLeaser):
            def renew(self, lease, request):
                return None
"""


def test_a_handler_that_is_stuck_holds_up_neither_a_lease_nor_the_exit():
    program = """
        import logging, threading
        is_stuck = threading.Event()

        def stick(record):
            is_stuck.set()
            threading.Event().wait()

        logging.getLogger("snowmint").addFilter(stick)
        leaser = Losing()
        ids = snowmint.Snowflake(leaser, lease_ttl_ms=1000)
        is_stuck.wait()
        wait_until(lambda: leaser.names().count("acquire") > 2)
        print("leased again")
    """
    assert run(LOSING + program) == "leased again"


def test_a_handler_may_mint_from_the_generator_that_logs():
    program = """
        import logging
        logging.getLogger("snowmint").setLevel(logging.DEBUG)
        ids, stamps = snowmint.Snowflake("local", lazy=True), []

        class Stamping(logging.Handler):
            def emit(self, record):
                stamps.append((record.name, ids.next() > 0))

        logging.root.addHandler(Stamping())
        # The handler's lock is held while its first ID waits for a lease, which is logged.
        logging.getLogger("shop").warning("first")
        wait_until(lambda: len(stamps) == 2)
        print(stamps)
    """
    assert run(LOSING + program) == "[('shop', True), ('snowmint', True)]"


def test_daemon_threads_that_log_do_not_spoil_the_exit():
    program = """
        import contextlib, logging, threading, time
        logged = threading.Event()
        logging.getLogger("snowmint").setLevel(logging.DEBUG)
        logging.getLogger("snowmint").addFilter(lambda _: logged.set() or time.sleep(0.001))

        def work(worker):
            while True:
                # The exit closes one that is being opened.
                with contextlib.suppress(snowmint.SnowmintError):
                    snowmint.Snowflake(f"fixed:{worker}")

        for worker in range(2):
            threading.Thread(target=work, args=[worker], daemon=True).start()
        logged.wait()
        print("exiting")
    """
    assert run(LOSING + program) == "exiting"


@pytest.mark.parametrize(
    ("setup", "prefix"),
    [
        ("", ""),
        ("import logging", ""),
        ("import logging; logging.basicConfig()", "WARNING:snowmint:"),
    ],
)
def test_the_exits_own_warning_reaches_standard_error(setup, prefix):
    program = f"""
        {setup}
        import os, snowmint
        from support import RecordingLeaser
        os.dup2(1, 2)
        leaser = RecordingLeaser()
        leaser.release = lambda *_: 1 / 0
        ids = snowmint.Snowflake(leaser)
    """
    assert run(program).startswith(f"{prefix}worker 3 is left to expire")
