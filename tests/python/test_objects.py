"""The objects that the native module builds by hand, against those that Python builds."""

import copy
import dataclasses
import gc
import inspect
import pickle
import random
import sys
import time
import typing
import uuid
import weakref

import pytest

import snowmint
from support import T, run

LEASE = snowmint.Lease(worker=3, not_before_ms=T, not_after_ms=T + 9, token="hunter2")


@pytest.mark.parametrize("bits", range(1, 65))
def test_an_int_of_any_length_is_the_one_that_python_makes(bits):
    for number in (2 ** (bits - 1), 2**bits - 1, random.getrandbits(bits)):
        made = snowmint.decode(number, "discord").id
        assert (made, hash(made), str(made), made - 1) == (
            number,
            hash(number),
            str(number),
            number - 1,
        )


@pytest.mark.parametrize("unix_ms", [0, 1, 2**10 - 1, 2**10, 2**40 - 1, 2**40, T, 2**48 - 1])
def test_a_uuid_of_any_time_has_the_int_that_python_makes(unix_ms):
    time_bits = unix_ms << 80
    expected = (time_bits | 0x7000_8000_0000_0000_0000, time_bits | 0x7FFF_BFFF_FFFF_FFFF_FFFF)
    assert tuple(each.int for each in snowmint.uuid7_bounds(unix_ms)) == expected


def test_a_uuid_takes_a_weak_reference():
    key = snowmint.uuid7()
    reference = weakref.ref(key)
    assert reference() is key
    del key
    assert reference() is None


def test_a_batch_is_a_list_that_the_collector_knows():
    with snowmint.Snowflake("fixed:7") as ids:
        for batch in (ids.batch(3), snowmint.uuid7_batch(3), snowmint.uuid7_str_batch(3)):
            assert (type(batch), gc.is_tracked(batch)) == (list, True)


def test_no_code_can_reach_a_batch_that_has_gaps():
    found = []

    def clock():
        found.append(any(type(it) is list and len(it) == 5001 for it in gc.get_objects()))
        return T + len(found)

    with snowmint.Snowflake("fixed:7", clock=clock) as ids:
        before = len(found)
        assert len(ids.batch(5001)) == 5001
        assert found[before : before + 2] == [False, False]


@pytest.mark.parametrize("mint", [snowmint.uuid7, snowmint.uuid7_str])
def test_a_function_without_parameters_refuses_arguments(mint):
    with pytest.raises(TypeError, match=mint.__name__):
        mint(T)
    with pytest.raises(TypeError, match=mint.__name__):
        mint(time=T)
    assert "UUIDv7" in mint.__doc__


def test_minting_leaks_no_object():
    with snowmint.Snowflake("fixed:7") as ids:
        calls = [snowmint.uuid7, snowmint.uuid7_str, ids.next, lambda: ids.batch(2)]
        calls += [lambda: snowmint.uuid7_batch(2), lambda: snowmint.decode(snowmint.uuid7())]
        before = sys.getallocatedblocks()
        for call in calls * 5000:
            call()
        assert sys.getallocatedblocks() - before < 1000


def test_a_timestamp_is_the_millisecond_of_its_call():
    with snowmint.Snowflake("fixed:1", layout="worker=2,sequence=20") as ids:
        for mint in [ids.next, snowmint.uuid7_str] * 100_000:
            before, made, after = time.time_ns(), mint(), time.time_ns()
            assert (
                before // 10**6 <= snowmint.decode(made, ids.layout).timestamp_ms <= after // 10**6
            )


@pytest.mark.parametrize(
    "record", [LEASE, snowmint.decode(7 << 30), snowmint.decode(uuid.UUID(int=0x7000_8 << 60))]
)
def test_a_record_is_a_frozen_dataclass(record):
    fields = dataclasses.asdict(record)
    rebuilt = type(record)(**fields)
    copies = [rebuilt, copy.deepcopy(record), pickle.loads(pickle.dumps(record))]
    assert copies == [record] * 3
    assert hash(rebuilt) == hash(record)
    assert dataclasses.replace(record, worker=9) == type(record)(**fields | {"worker": 9}) != record
    with pytest.raises(dataclasses.FrozenInstanceError):
        record.worker = 9
    with pytest.raises(dataclasses.FrozenInstanceError):
        del record.worker


def test_a_record_takes_its_own_keywords_only():
    assert snowmint.Lease(worker=1, not_before_ms=2, not_after_ms=3).token is None
    with pytest.raises(TypeError, match="missing the field 'not_after_ms'"):
        snowmint.Lease(worker=1, not_before_ms=2)
    with pytest.raises(TypeError, match="no field 'shard'"):
        snowmint.Lease(worker=1, not_before_ms=2, not_after_ms=3, shard=4)
    with pytest.raises(TypeError, match="positional"):
        snowmint.Lease(1, 2, 3)


def test_a_lease_does_not_show_its_token():
    assert repr(LEASE) == f"Lease(worker=3, not_before_ms={T}, not_after_ms={T + 9})"
    assert [field.name for field in dataclasses.fields(LEASE) if not field.repr] == ["token"]


def test_a_subclass_of_a_record_keeps_its_fields_and_its_own():
    class Plain(snowmint.Lease):
        __slots__ = ()

    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Extended(snowmint.Lease):
        shard: int = 0

    fields = dataclasses.asdict(LEASE)
    assert dataclasses.asdict(dataclasses.replace(Plain(**fields))) == fields
    assert dataclasses.asdict(copy.copy(Extended(shard=5, **fields))) == fields | {"shard": 5}


def test_a_records_types_and_signature_can_be_read():
    assert typing.get_type_hints(snowmint.Decoded)["id"] == int | uuid.UUID
    assert list(typing.get_type_hints(snowmint.Lease)) == list(dataclasses.asdict(LEASE))
    assert list(inspect.signature(snowmint.Lease).parameters) == list(dataclasses.asdict(LEASE))


def test_the_leaser_is_a_protocol_wherever_typing_came_first():
    program = """
        import typing, snowmint
        class Closing(snowmint.Leaser, typing.Protocol): ...
        print(Closing._is_protocol)
    """
    assert run(program) == "True"
