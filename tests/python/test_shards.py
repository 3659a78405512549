import asyncio
import os
from array import array

import pytest

import snowmint
from support import ManualClock, T, fails, increasing

LAYOUT = "worker=8,sequence=8,shard=6"


@pytest.fixture
def ids():
    with snowmint.Snowflake("local", layout=LAYOUT) as ids:
        yield ids


def filled(ids, shard):
    buffer = array("q", bytes(8 * 600))
    ids.fill_in_shard(shard, buffer)
    return list(buffer)


def tried(ids, shard):
    while (id := ids.try_next_in_shard(shard)) is None:
        pass
    return [id]


async def awaited(ids, shard):
    return [await ids.next_in_shard_async(shard) for _ in range(600)]


CALLS = {
    "next": lambda ids, shard: [ids.next_in_shard(shard)],
    "try": tried,
    "async": lambda ids, shard: asyncio.run(awaited(ids, shard)),
    "batch": lambda ids, shard: ids.batch_in_shard(shard, 600),
    "fill": filled,
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=list(CALLS))


@every_call
def test_ids_carry_their_shard_and_increase_across_shards(ids, call):
    minted = {shard: call(ids, shard) for shard in (63, 5, 0)}
    for shard, some in minted.items():
        assert {id % 64 for id in some} == {ids.decode(id).shard for id in some} == {shard}
    assert increasing([id // 64 for some in minted.values() for id in some])


@every_call
def test_a_bad_shard_is_refused_and_uses_no_id(ids, call):
    for shard in (64, -1, 2**70, 1.5, "5", True, None):
        with fails("invalid_argument", "shard"):
            call(ids, shard)
    assert ids.stats().ids == 0
    with snowmint.Snowflake("fixed:1") as plain, fails("invalid_argument", "has none"):
        call(plain, 0)


def test_no_plain_call_mints_on_a_layout_with_a_shard(ids):
    for call in (
        ids.next,
        ids.next_str,
        ids.try_next,
        lambda: next(ids),
        lambda: asyncio.run(ids.next_async()),
        lambda: ids.batch(2),
        lambda: ids.fill(array("q", [0])),
    ):
        ids.next_in_shard(1)
        with fails("invalid_argument", "next_in_shard"):
            call()


def test_a_generator_decodes_with_its_own_layout():
    with snowmint.Snowflake("fixed:7", layout=f"twitter,{LAYOUT}", clock=ManualClock()) as ids:
        id = ids.next_in_shard(5)
    assert (ids.layout.shard_bits, ids.layout.max_shard) == (6, 63)
    assert id == snowmint.compose(T, 7, 0, ids.layout, shard=5)
    for form in (id, str(id), id.to_bytes(8), snowmint.to_base32(id)):
        decoded = ids.decode(form)
        assert (decoded.id, decoded.timestamp_ms, decoded.worker, decoded.shard) == (id, T, 7, 5)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_mints_in_a_shard_on_its_own_worker(ids):
    parents = ids.decode(ids.next_in_shard(5)).worker
    if (child := os.fork()) == 0:
        try:
            decoded = ids.decode(ids.next_in_shard(5))
            os._exit(decoded.shard if decoded.worker != parents else 1)
        finally:
            os._exit(2)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 5
