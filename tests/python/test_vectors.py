"""The table of cases that every language runs."""

import contextlib
import json
from array import array

import pytest

import snowmint
from support import ROOT, ManualClock, fails

CASES = json.loads((ROOT / "tests/vectors.json").read_text())["cases"]


def outcome_of(case):
    error = case.get("error")
    return fails(error["code"], *error["mentions"]) if error else contextlib.nullcontext()


def decode(case):
    decoded = snowmint.decode(case["id"], case["layout"])
    if isinstance(decoded.id, int):
        assert snowmint.decode(decoded.id, snowmint.Layout(case["layout"])) == decoded
    elif decoded.id.hex in case["id"].replace("-", "").lower():
        assert snowmint.decode(decoded.id) == decoded
    return fields(decoded)


def fields(decoded):
    names = ["timestamp_ms", "worker", "sequence", "datacenter", "machine"]
    shard = {} if decoded.shard is None else {"shard": decoded.shard}
    return {name: getattr(decoded, name) for name in names} | shard


def compose(case):
    given = [case[name] for name in ("time", "worker", "sequence", "layout")]
    return str(snowmint.compose(*given, shard=case.get("shard")))


def timestamps_ms(case):
    return snowmint.timestamps_ms(array("q", map(int, case["ids"])), case["layout"]).tolist()


def mint(case):
    clock = ManualClock(case["clock_ms"])
    with snowmint.Snowflake(case["leaser"], clock=clock, **case["options"]) as ids:
        for step in case.get("steps", []):
            clock.now_ms = step["clock_ms"]
            with outcome_of(step):
                minted = [
                    ids.next_in_shard(step["shard"]) if "shard" in step else ids.next()
                    for _ in range(step["count"])
                ]
                assert str(minted[-1]) == step["last"]


def cipher(case):
    return snowmint.Cipher(bytes.fromhex(case["key_hex"]))


def codec(case):
    key = bytes.fromhex(case["key_hex"]) if "key_hex" in case else None
    return snowmint.Codec(case["prefix"], key=key)


CALLS = {
    "decode": decode,
    "decode_bytes": lambda c: fields(snowmint.decode(bytes.fromhex(c["hex"]), c["layout"])),
    "compose": compose,
    "timestamps_ms": timestamps_ms,
    "bounds": lambda c: [str(end) for end in snowmint.bounds(c["time"], c["layout"])],
    "layout": lambda c: str(snowmint.Layout(c["layout"])),
    "uuid7_at": lambda c: str(snowmint.uuid7_at(c["time"]))[: len(c.get("expect", ""))],
    "uuid7_bounds": lambda c: [str(end) for end in snowmint.uuid7_bounds(c["time"])],
    "uuid7_timestamp_ms": lambda c: snowmint.uuid7_timestamp_ms(c["uuid"]),
    "uuid_timestamp_ms": lambda c: snowmint.uuid_timestamp_ms(c["uuid"]),
    "parse_uuid": lambda c: str(snowmint.parse_uuid(c["text"])),
    "typeid": lambda c: snowmint.typeid(c["prefix"], c["uuid"]),
    "parse_typeid": lambda c: str(snowmint.parse_typeid(c["text"], prefix=c.get("prefix"))),
    "to_base32": lambda c: snowmint.to_base32(c["id"]),
    "from_base32": lambda c: str(snowmint.from_base32(c["text"])),
    "codec_encode": lambda c: codec(c).encode(int(c["id"])),
    "codec_decode": lambda c: str(codec(c).decode(c["text"])),
    "encrypt": lambda c: str(cipher(c).encrypt(int(c["id"]))),
    "decrypt": lambda c: str(cipher(c).decrypt(int(c["id"]))),
    "scatter": lambda c: str(snowmint.scatter(int(c["id"]))),
    "open": mint,
    "mint": mint,
}


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_case_holds(case):
    with outcome_of(case):
        assert CALLS[case["call"]](case) == case.get("expect")
