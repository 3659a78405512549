"""Leasers written in Python, and when they are let go."""

import contextlib
import dataclasses
import gc
import weakref

import pytest

import snowmint
from support import ManualClock, RecordingLeaser, T, fails, wait_until

QUICK = {"acquire_timeout_ms": 200}


def leaser_whose_acquire(action):
    leaser = RecordingLeaser()
    leaser.acquire = lambda request: action(leaser.grant(request))
    return leaser


def leaser_that_raises(error):
    def fail(_lease):
        raise error

    return leaser_whose_acquire(fail)


def test_a_leaser_sees_the_request_and_gets_its_lease_back():
    leaser, clock = RecordingLeaser(), ManualClock()
    options = {"workers": "0-3,9", "namespace": "orders", "max_clock_skew_ms": 77}
    with snowmint.Snowflake(leaser, clock=clock, **options) as ids:
        clock.now_ms += 4
        assert snowmint.decode(ids.next()).worker == 3
    (_, request), (name, lease, last_used_ms) = leaser.calls
    assert request.until_ms > T
    assert request == snowmint.LeaseRequest(
        workers=((0, 3), (9, 9)),
        now_ms=T,
        until_ms=request.until_ms,
        namespace="orders",
        layout=str(snowmint.Layout()),
        max_clock_skew_ms=77,
    )
    assert (name, lease, last_used_ms) == ("release", leaser.grant(request), T + 4)


def test_a_lease_is_renewed_with_its_token():
    leaser = RecordingLeaser()
    with snowmint.Snowflake(leaser, lease_ttl_ms=1000) as ids:
        wait_until(lambda: ids.stats().renewals > 0)
    assert {call[1].token for call in leaser.calls if call[0] == "renew"} == {"ticket"}


def test_a_lost_lease_is_acquired_anew():
    leaser = RecordingLeaser()
    leaser.renew = lambda lease, request: None
    with snowmint.Snowflake(leaser, lease_ttl_ms=1000):
        wait_until(lambda: leaser.names().count("acquire") > 1)


def test_a_lazy_generator_calls_its_leaser_at_first_use():
    leaser = RecordingLeaser()
    with snowmint.Snowflake(leaser, lazy=True) as ids:
        assert (leaser.calls, ids.stats().worker) == ([], None)
        ids.next()
        assert leaser.names() == ["acquire"]


def test_nothing_from_a_leaser_is_no_free_worker():
    with fails("no_free_worker"):
        snowmint.Snowflake(leaser_whose_acquire(lambda lease: None), **QUICK)


@pytest.mark.parametrize(
    "error",
    [ConnectionError("password=hunter2"), SystemExit(1), snowmint.SnowmintError("made_up", "?")],
)
def test_an_exception_is_the_cause_of_store_unavailable(error):
    with fails("store_unavailable") as caught:
        snowmint.Snowflake(leaser_that_raises(error), **QUICK)
    assert caught[0].__cause__ is error
    assert "hunter2" not in str(caught[0])


def test_a_snowmint_error_keeps_its_code():
    error = snowmint.SnowmintError("store_denied", "the key has expired")
    with fails("store_denied", "the key has expired") as caught:
        snowmint.Snowflake(leaser_that_raises(error), **QUICK)
    assert caught[0].__cause__ is error


@pytest.mark.parametrize(
    ("spoil", "mention"),
    [
        (dataclasses.asdict, "snowmint.Lease"),
        (lambda lease: dataclasses.replace(lease, worker=1024), "1024"),
        (lambda lease: dataclasses.replace(lease, worker=-1), "worker"),
        (lambda lease: dataclasses.replace(lease, not_after_ms=0.5), "not_after_ms"),
        (lambda lease: dataclasses.replace(lease, not_after_ms=lease.not_before_ms - 1), "span"),
        (lambda lease: dataclasses.replace(lease, token=b"ticket"), "token"),
    ],
)
def test_a_bad_lease_is_refused(spoil, mention):
    with fails("invalid_argument", mention):
        snowmint.Snowflake(leaser_whose_acquire(spoil), **QUICK)


def test_fork_safe_must_be_a_bool():
    leaser = RecordingLeaser()
    leaser.fork_safe = lambda: False
    with fails("invalid_argument", "fork_safe"):
        snowmint.Snowflake(leaser)


def test_dropping_a_generator_releases_its_lease_and_its_leaser():
    leaser = RecordingLeaser()
    calls, alive = leaser.calls, weakref.ref(leaser)
    snowmint.Snowflake(leaser).next()
    del leaser
    assert (calls[-1][0], alive()) == ("release", None)


def test_a_cycle_through_a_leaser_is_released_while_the_leaser_is_whole():
    leaser = RecordingLeaser()
    leaser.ids = snowmint.Snowflake(leaser)
    calls, alive = leaser.calls, weakref.ref(leaser.ids)
    del leaser
    wait_until(lambda: gc.collect() >= 0 and alive() is None)
    assert calls[-1][0] == "release"


def test_a_cycle_through_a_leasers_exception_is_collected():
    class Failing(RecordingLeaser):
        def acquire(self, request):
            raise ConnectionError

    leaser = Failing()
    leaser.ids = snowmint.Snowflake(leaser, lazy=True, **QUICK)
    with pytest.raises(snowmint.SnowmintError):
        leaser.ids.next()
    alive = weakref.ref(leaser)
    del leaser
    wait_until(lambda: gc.collect() >= 0 and alive() is None)


@pytest.mark.parametrize(
    "make", [snowmint.Uuid7Generator, lambda clock: snowmint.Snowflake("fixed:7", clock=clock)]
)
def test_a_cycle_through_a_clock_is_collected(make):
    clock = ManualClock()
    clock.generator = make(clock=clock)
    alive = weakref.ref(clock)
    del clock
    wait_until(lambda: gc.collect() >= 0 and alive() is None)


def test_an_outage_is_lease_expired_with_its_cause_and_then_passes():
    leaser, clock, outage = RecordingLeaser(), ManualClock(), ConnectionError()

    def fail(*_):
        raise outage

    def mints():
        with contextlib.suppress(snowmint.SnowmintError):
            return ids.next() > first

    with snowmint.Snowflake(leaser, clock=clock, lease_ttl_ms=1000) as ids:
        first = ids.next()
        leaser.acquire = leaser.renew = fail
        clock.now_ms += 5000
        with fails("lease_expired") as caught:
            ids.next()
        assert caught[0].__cause__ is outage
        assert not ids.stats().healthy
        del leaser.acquire, leaser.renew
        wait_until(mints)


def test_a_leaser_that_drops_its_own_generator_is_let_go():
    holder = []

    class Dropping(RecordingLeaser):
        def renew(self, lease, request):
            holder.clear()
            return super().renew(lease, request)

    leaser = Dropping()
    holder.append(snowmint.Snowflake(leaser, lease_ttl_ms=1000))
    alive = weakref.ref(leaser)
    del leaser
    wait_until(lambda: alive() is None)
