"""The table of cases that every language runs."""

import contextlib
import json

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
        assert snowmint.decode(int(case["id"]), snowmint.Layout(case["layout"])) == decoded
    else:
        assert snowmint.decode(decoded.id) == decoded
    names = ["timestamp_ms", "worker", "sequence", "datacenter", "machine"]
    return {name: getattr(decoded, name) for name in names}


def mint(case):
    clock = ManualClock(case["clock_ms"])
    with snowmint.Snowflake(case["leaser"], clock=clock, **case["options"]) as ids:
        for step in case.get("steps", []):
            clock.now_ms = step["clock_ms"]
            with outcome_of(step):
                minted = [ids.next() for _ in range(step["count"])]
                assert str(minted[-1]) == step["last"]


def cipher(case):
    return snowmint.Cipher(bytes.fromhex(case["key_hex"]))


CALLS = {
    "decode": decode,
    "compose": lambda c: str(snowmint.compose(c["time"], c["worker"], c["sequence"], c["layout"])),
    "bounds": lambda c: [str(end) for end in snowmint.bounds(c["time"], c["layout"])],
    "layout": lambda c: str(snowmint.Layout(c["layout"])),
    "uuid7_at": lambda c: str(snowmint.uuid7_at(c["time"]))[: len(c.get("expect", ""))],
    "uuid7_bounds": lambda c: [str(end) for end in snowmint.uuid7_bounds(c["time"])],
    "uuid7_timestamp_ms": lambda c: snowmint.uuid7_timestamp_ms(c["uuid"]),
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
