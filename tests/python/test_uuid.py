import copy
import gc
import pickle
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

import snowmint
from support import ManualClock, T, fails, increasing


@pytest.mark.parametrize(
    ("make", "version"),
    [
        (snowmint.uuid7, 7),
        (snowmint.uuid4, 4),
        (lambda: snowmint.uuid7_batch(1)[0], 7),
        (lambda: snowmint.uuid7_at(T), 7),
        (lambda: snowmint.uuid7_bounds(T)[1], 7),
        (lambda: snowmint.Uuid7Generator().next(), 7),
    ],
    ids=["uuid7", "uuid4", "batch", "backfill", "bounds", "generator"],
)
def test_a_uuid_cannot_be_told_from_a_constructed_one(make, version):
    made = make()
    constructed = uuid.UUID(str(made))
    assert type(made) is uuid.UUID
    assert (made.version, made.variant) == (version, uuid.RFC_4122)
    assert (made, hash(made), made.is_safe) == (constructed, hash(constructed), constructed.is_safe)
    assert pickle.loads(pickle.dumps(made)) == made
    with pytest.raises(TypeError):
        made.int = 0


def test_a_uuid_holds_its_references_as_a_constructed_one_does():
    def counts(make):
        gc.collect()
        key = make()
        return [sys.getrefcount(each) for each in (key, key.int, key.is_safe)]

    assert counts(snowmint.uuid7) == counts(lambda: uuid.UUID(snowmint.uuid7_str()))


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.copy, copy.deepcopy])
def test_a_generator_cannot_be_copied(duplicate):
    with pytest.raises(TypeError, match="Uuid7Generator"):
        duplicate(snowmint.Uuid7Generator())


def test_every_form_draws_from_one_increasing_sequence():
    assert increasing(
        [
            snowmint.uuid7(),
            uuid.UUID(snowmint.uuid7_str()),
            uuid.UUID(bytes=snowmint.uuid7_bytes()),
            *snowmint.uuid7_batch(700),
            *map(uuid.UUID, snowmint.uuid7_str_batch(700)),
            snowmint.uuid7(),
        ]
    )


def test_text_is_the_canonical_form():
    text = snowmint.uuid7_str()
    assert {str(uuid.UUID(text)): "found"}[text] == "found"


@pytest.mark.parametrize("count", [0, 1, 255, 256, 257, 1000])
def test_a_batch_has_the_length_asked_for(count):
    assert len(snowmint.uuid7_batch(count)) == len(snowmint.uuid7_str_batch(count)) == count


def test_threads_never_share_a_uuid():
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: [snowmint.uuid7().int for _ in range(20_000)], range(8)))
    assert all(map(increasing, runs))
    assert len(set().union(*runs)) == 160_000


def test_a_million_uuids_on_a_frozen_clock_keep_its_time():
    generator = snowmint.Uuid7Generator(clock=lambda: T)
    ids = [generator.next().int for _ in range(1_000_000)]
    assert increasing(ids)
    assert {each >> 80 for each in ids} == {T}


def test_one_wrong_reading_does_not_date_later_uuids():
    clock = ManualClock(T + 30 * 365 * 86_400_000)
    generator = snowmint.Uuid7Generator(clock=clock)
    assert snowmint.uuid7_timestamp_ms(generator.next()) == clock.now_ms
    clock.now_ms = T
    assert snowmint.uuid7_timestamp_ms(generator.next()) == T


def test_a_backfill_leaves_the_present_alone():
    before_ms = time.time_ns() // 1_000_000
    assert str(snowmint.uuid7_at(T)).startswith("019009be-8800-7")
    snowmint.uuid7_at("2200-01-01")
    now_ms = snowmint.uuid7_timestamp_ms(snowmint.uuid7())
    # The core may show a millisecond that has only just ended.
    assert before_ms - 1 <= now_ms <= time.time_ns() // 1_000_000


@pytest.mark.parametrize("seconds", [1718150400, 1718150400.0, 1718150400.123456])
def test_seconds_are_refused(seconds):
    with fails("invalid_argument", "seconds"):
        snowmint.uuid7_at(seconds)


@pytest.mark.parametrize(
    ("moment", "expected_ms"),
    [
        (datetime(2024, 6, 12, tzinfo=UTC), T),
        (datetime(2024, 6, 12, 2, tzinfo=timezone(timedelta(hours=2))), T),
        (datetime(2024, 6, 12, 0, 0, 0, 1999, tzinfo=UTC), T + 1),
        (datetime(1970, 1, 20, tzinfo=UTC), 19 * 86_400_000),
        (date(2024, 6, 12), T),
        (date.max, 253402214400000),
        (datetime.max.replace(tzinfo=UTC), 253402300799999),
        ("2024-06-12T00:00:00.001Z", T + 1),
    ],
)
def test_a_time_may_be_a_datetime_or_text(moment, expected_ms):
    assert snowmint.uuid7_timestamp_ms(snowmint.uuid7_at(moment)) == expected_ms


def test_a_naive_datetime_is_refused():
    with fails("invalid_argument", "zone"):
        snowmint.uuid7_at(datetime(2024, 6, 12))
