"""The text forms, against implementations that others wrote."""

import contextlib
import json
import random
import uuid

import pytest

import snowmint
from support import ROOT

pytestmark = pytest.mark.shipped

CASES = json.loads((ROOT / "tests/vectors.json").read_text())["cases"]


def numbers(bits):
    """Both ends, and numbers of every magnitude."""
    chance = random.Random(bits)
    return [0, 2**bits - 1, *(chance.getrandbits(chance.randint(1, bits)) for _ in range(500))]


def test_typeids_are_those_of_typeid_python():
    from typeid import TypeID

    for number in numbers(128):
        value = uuid.UUID(int=number)
        text = str(TypeID.from_uuid(suffix=value, prefix="line_item"))
        assert snowmint.typeid("line_item", value) == text
        assert snowmint.parse_typeid(text) == value


def test_typeid_python_reads_the_shared_table_as_we_do():
    from typeid import TypeID
    from typeid.core.errors import TypeIDException

    cases = [case for case in CASES if case["call"] == "parse_typeid"]
    cases = [case for case in cases if "expect" in case or "prefix" not in case]
    # It allows digits in a prefix, which the specification does not.
    cases = [case for case in cases if case["name"] != "a prefix with a digit is not read"]
    assert len(cases) > 20
    for case in cases:
        theirs = None
        with contextlib.suppress(TypeIDException):
            theirs = str(TypeID.from_string(case["text"]).uuid)
        assert theirs == case.get("expect"), case["name"]


def test_ulids_are_those_of_python_ulid():
    from ulid import ULID

    for number in numbers(128):
        theirs = ULID.from_int(number)
        assert snowmint.to_base32(theirs.bytes) == str(theirs)
        assert snowmint.from_base32(str(theirs)) == theirs.to_uuid()
    new = ULID()
    assert snowmint.uuid_timestamp_ms(str(new)) == new.milliseconds


def test_tsids_are_those_of_tsidpy():
    from tsidpy import TSID

    for number in numbers(64):
        theirs = TSID(number)
        assert snowmint.to_base32(number) == theirs.to_string()
        assert snowmint.from_base32(theirs.to_string()) == number
        assert snowmint.decode(number, "tsid").timestamp_ms == theirs.timestamp
