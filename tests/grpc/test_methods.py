"""The three methods, from a client that is generated from ids.proto."""

import json
from itertools import islice
from uuid import UUID

import grpc
import pytest
from ids_pb2 import DecodeRequest, MintRequest, StreamRequest

from support import fails

SHARDED = "--layout worker=8,sequence=8,shard=6"

# A long list is written 1,000 IDs at a time.
COUNTS = [1, 2, 1000, 1001, 10_000]


def increasing(ids):
    return list(ids) == sorted(set(ids))


def test_both_protocols_mint_one_increasing_series_and_need_no_token(start):
    node = start("--token hunter2")
    ids = list(node.ids.Mint(MintRequest()).ids)
    for count in COUNTS:
        ids += node.ids.Mint(MintRequest(count=count)).ids
        ids += json.loads(node.ask("POST", "/v1/ids")[1])["ids"]
    assert len(ids) == 1 + sum(COUNTS) + len(COUNTS)
    assert increasing([int(text) for text in ids])


def test_every_type_comes_in_batches_of_every_size(start):
    node, prefix, numbers = start("--counter tickets"), "p" * 63, []
    for count in COUNTS:
        for kind, version in [("uuid7", 7), ("opaque", 4)]:
            ids = node.ids.Mint(MintRequest(type=kind, count=count)).ids
            assert [UUID(text).version for text in set(ids)] == [version] * count
        ids = node.ids.Mint(MintRequest(type="typeid", prefix=prefix, count=count)).ids
        assert [text[:-26] for text in set(ids)] == [f"{prefix}_"] * count
        numbers += node.ids.Mint(MintRequest(type="sequential", name="tickets", count=count)).ids
    assert numbers == [str(number + 1) for number in range(sum(COUNTS))]


def test_a_shard_of_zero_is_not_a_missing_one(start):
    node = start(SHARDED)
    for shard in [0, 5]:
        [batch] = node.ids.Stream(StreamRequest(shard=shard, batches=1))
        ids = [*batch.ids, *node.ids.Mint(MintRequest(shard=shard, count=2)).ids]
        assert [int(text) % 64 for text in ids] == [shard] * 3
    with fails("INVALID_ARGUMENT", "invalid_argument", "shard"):
        node.ids.Mint(MintRequest())


@pytest.mark.parametrize("flags", ["", SHARDED])
def test_decode_gives_the_fields_that_http_gives(start, flags):
    node = start(flags)
    for text in ["175928847299117063", "4194304", "017F22E2-79B0-7CC3-98C4-DC0C0C07398F"]:
        fields = node.ids.Decode(DecodeRequest(id=text)).ListFields()
        expected = json.loads(node.ask("GET", f"/v1/ids/{text}")[1])
        assert {field.name: value for field, value in fields} == {
            name: value for name, value in expected.items() if value is not None
        }


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"count": 0}, "INVALID_ARGUMENT"),
        ({"count": 10_001}, "INVALID_ARGUMENT"),
        ({"type": "uuid8"}, "INVALID_ARGUMENT"),
        ({"type": "sequential"}, "INVALID_ARGUMENT"),
        ({"type": "typeid", "prefix": "Ü"}, "INVALID_ARGUMENT"),
        ({"name": "tickets"}, "INVALID_ARGUMENT"),
        ({"shard": 1}, "INVALID_ARGUMENT"),
        ({"type": "sequential", "name": "größe %41\r\n" * 1000}, "NOT_FOUND"),
    ],
)
def test_a_bad_request_is_refused_in_the_words_of_http(start, fields, status):
    node = start()
    problem = json.loads(node.ask("POST", "/v1/ids", fields)[1])
    with fails(status, problem["code"], problem["detail"]):
        node.ids.Mint(MintRequest(**fields))
    with fails(status, problem["code"], problem["detail"]):
        next(node.ids.Stream(StreamRequest(**fields)))


def test_what_only_grpc_can_get_wrong_has_a_code_too(start):
    node = start()
    with fails("INVALID_ARGUMENT", "invalid_id"):
        node.ids.Decode(DecodeRequest(id="9" * 60_000 + "x"))
    with fails("RESOURCE_EXHAUSTED", "invalid_argument", "64 KiB"):
        node.ids.Decode(DecodeRequest(id="9" * 1_000_000))
    with fails("INVALID_ARGUMENT", "invalid_argument", "`batches`"):
        next(node.ids.Stream(StreamRequest(batches=0)))
    with fails("INVALID_ARGUMENT", "invalid_argument", "ids.proto"):
        node.channel.unary_unary("/snowmint.v1.Ids/Mint")(b"\xff\xff")
    with fails("UNIMPLEMENTED", "invalid_argument", "reflection"):
        node.channel.unary_unary("/snowmint.v1.Ids/Lease")(b"")
    with fails("UNIMPLEMENTED", "unsupported", "compression"):
        node.ids.Decode(DecodeRequest(id="1" * 1000), compression=grpc.Compression.Gzip)


def test_a_stream_ends_after_its_batches_or_goes_on_without_them(start):
    node = start()
    for count in COUNTS:
        finite = list(node.ids.Stream(StreamRequest(count=count, batches=3)))
        endless = node.ids.Stream(StreamRequest(count=count))
        batches = finite + list(islice(endless, 5))
        assert endless.cancel()
        assert [len(batch.ids) for batch in batches] == [count] * 8
        assert increasing([int(text) for batch in batches for text in batch.ids])


def test_a_failure_in_a_stream_comes_after_its_batches(start):
    first = 2**63 - 5
    node = start(f"--counter last --start {first}")
    stream = node.ids.Stream(StreamRequest(type="sequential", name="last", count=2))
    assert [int(next(stream).ids[0]) for _ in range(2)] == [first, first + 2]
    with fails("FAILED_PRECONDITION", "counter_exhausted"):
        next(stream)


def test_calls_count_in_the_metrics_of_http(start):
    node = start()
    node.ids.Mint(MintRequest(count=7))
    list(node.ids.Stream(StreamRequest(type="typeid", prefix="a", count=2, batches=3)))
    with fails("INVALID_ARGUMENT", "invalid_id"):
        node.ids.Decode(DecodeRequest())
    expected = {
        'ids_total{type="sortable"}': 7,
        'ids_total{type="typeid"}': 6,
        'requests_total{route="mint",status="2xx"}': 4,
        'request_duration_seconds_count{route="mint"}': 4,
        'requests_total{route="decode",status="4xx"}': 1,
    }
    assert {name: node.metric(name) for name in expected} == expected
