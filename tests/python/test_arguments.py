import pickle
import uuid
from datetime import UTC, datetime

import pytest

import snowmint
from support import T, fails


@pytest.mark.parametrize("leaser", [None, 7, b"local", object()])
def test_a_leaser_of_the_wrong_type_is_refused(leaser):
    with fails("invalid_argument", "leaser"):
        snowmint.Snowflake(leaser)


def test_the_leaser_is_required():
    with fails("invalid_argument", "local"):
        snowmint.Snowflake()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("layout", 5),
        ("namespace", 5),
        ("workers", [1, 2]),
        ("lease_ttl_ms", -1),
        ("lease_ttl_ms", 1.5),
        ("lease_ttl_ms", float("nan")),
        ("lease_ttl_ms", 10**100),
        ("lease_ttl_ms", True),
        ("lazy", "perhaps"),
        ("clock", T),
    ],
)
def test_a_bad_option_is_refused_by_name(name, value):
    with fails("invalid_argument", name):
        snowmint.Snowflake("local", **{name: value})


def test_a_misspelt_option_is_refused_even_when_it_is_none():
    with fails("invalid_argument", "namespace"):
        snowmint.Snowflake("local", namspace=None)


@pytest.mark.parametrize("count", [-1, 10_000_001, 10**100, -(10**100), 1.5, None, True, [1]])
def test_a_bad_count_is_refused(count):
    with snowmint.Snowflake("local", lazy=True) as ids:
        for batch in [ids.batch, snowmint.uuid7_batch, snowmint.uuid7_str_batch]:
            with fails("invalid_argument"):
                batch(count)


@pytest.mark.parametrize(
    "time", [None, True, -1, 10**100, "soon", "\ud800", [T], datetime(1969, 1, 1, tzinfo=UTC)]
)
def test_a_bad_time_is_refused(time):
    for call in [snowmint.uuid7_at, snowmint.uuid7_bounds, snowmint.bounds]:
        with fails("invalid_argument"):
            call(time)


@pytest.mark.parametrize("bad", [-1, 2**64, 10**100, 1.75929e17, "\ud800", uuid.UUID(int=0)])
def test_a_bad_id_is_refused(bad):
    with fails("invalid_id"):
        snowmint.decode(bad)


def test_any_integer_type_is_taken():
    class Int64:
        def __index__(self):
            return 8388636672

    assert snowmint.decode(Int64()) == snowmint.decode(8388636672)


def test_an_error_survives_pickle():
    with fails("invalid_id") as caught:
        snowmint.decode("id")
    copy = pickle.loads(pickle.dumps(caught[0]))
    assert type(copy) is snowmint.SnowmintError
    assert (copy.code, str(copy)) == ("invalid_id", f"invalid_id: {caught[0].message}")


def test_a_failing_clock_is_the_cause_of_the_error():
    failure = OSError("no time source")

    def clock():
        raise failure

    for call in [
        snowmint.Uuid7Generator(clock=clock).next,
        lambda: snowmint.Snowflake("fixed:7", clock=clock),
    ]:
        with pytest.raises(snowmint.SnowmintError) as caught:
            call()
        assert caught.value.__cause__ is failure


def test_an_interrupt_inside_a_clock_is_not_wrapped():
    def clock():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        snowmint.Uuid7Generator(clock=clock).next()


def test_a_clock_in_seconds_is_refused():
    with fails("invalid_argument", "seconds"):
        snowmint.Uuid7Generator(clock=lambda: T / 1000).next()


@pytest.mark.parametrize(
    "kind", [bytes, bytearray, memoryview, lambda it: memoryview(it).cast("c")]
)
def test_an_id_may_be_its_big_endian_bytes(kind):
    key, raw = snowmint.uuid7(), kind(bytes.fromhex("0000000000800000"))
    assert snowmint.decode(kind(key.bytes)) == snowmint.decode(key)
    assert snowmint.uuid7_timestamp_ms(kind(key.bytes)) == key.int >> 80
    assert snowmint.decode(raw).timestamp_ms == 1704067200002
    cipher = snowmint.Cipher(bytes(32))
    for call in [snowmint.scatter, cipher.encrypt, cipher.decrypt]:
        assert call(raw) == call(0x800000)
    with fails("invalid_argument", "after_id"):
        snowmint.Snowflake("fixed:7", after_id=kind((2**62).to_bytes(8)))


def test_bytes_that_are_no_id_are_refused():
    with fails("invalid_id", "has 18;", "string"):
        snowmint.decode(b"175928847299117063")
    with fails("invalid_id", "memoryview"):
        snowmint.decode(memoryview(bytes(8)).cast("q"))


def test_a_uuid_that_cannot_be_read_is_refused_in_plain_words():
    class UUID:
        pass

    with fails("invalid_id", "a value of type UUID", "string"):
        snowmint.uuid7_timestamp_ms(UUID())
    with fails("invalid_id", "is a UUID", "Snowflake ID"):
        snowmint.scatter(snowmint.uuid7())
