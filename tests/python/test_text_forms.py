"""What Python adds to the text forms. `test_vectors.py` has the cases of each specification."""

import copy
import pickle
import time
import uuid

import snowmint
from support import fails, increasing

ID = 175928847299117063
KEY = bytes(range(32))
UUID = uuid.UUID("017f22e2-79b0-7cc3-98c4-dc0c0c07398f")
TYPEID = "order_01fwhe4ydgfk1shh6w1g60eecf"


def test_new_typeids_increase_and_hold_the_present():
    texts = [snowmint.typeid("user") for _ in range(1000)]
    assert increasing(texts)
    assert snowmint.parse_typeid(texts[0], prefix="user").version == 7
    for new in (texts[0], snowmint.uuid7_bytes(), uuid.uuid1(node=1)):
        assert abs(snowmint.uuid_timestamp_ms(new) - time.time() * 1000) < 60_000


def test_a_uuid_is_taken_as_an_object_as_text_or_as_bytes():
    for form in (UUID, str(UUID), UUID.bytes, bytearray(UUID.bytes), memoryview(UUID.bytes)):
        assert snowmint.typeid("order", form) == TYPEID
        assert snowmint.to_base32(form) == TYPEID[6:].upper()
        assert snowmint.parse_uuid(form) == UUID
        assert snowmint.uuid_timestamp_ms(form) == 1645557742000
    assert snowmint.parse_typeid(TYPEID) == snowmint.from_base32(TYPEID[6:]) == UUID


def test_an_id_is_taken_as_an_int_as_text_or_as_bytes():
    for form in (ID, str(ID), ID.to_bytes(8)):
        assert snowmint.to_base32(form) == "04W86BB0G4007"
        assert snowmint.Codec("ord").encode(form) == "ord_04w86bb0g4007"
    assert snowmint.from_base32("04W86BB0G4007") == ID


def test_a_missing_uuid_does_not_become_a_new_one():
    with fails("invalid_id", "NoneType"):
        snowmint.typeid("user", None)


def test_other_types_get_a_coded_error():
    codec = snowmint.Codec("ord")
    for value in (None, 1.5, True, [ID], b"ord_04w86bb0g4007", "\ud800"):
        for read in (
            snowmint.parse_typeid,
            snowmint.parse_uuid,
            snowmint.to_base32,
            snowmint.from_base32,
            snowmint.uuid_timestamp_ms,
            codec.encode,
            codec.decode,
        ):
            with fails("invalid_id"):
                read(value)
        for take_prefix in (snowmint.typeid, snowmint.Codec):
            with fails("invalid_argument", "prefix"):
                take_prefix(value)


def test_a_key_is_bytes_and_is_never_shown_or_written_down():
    with fails("invalid_argument", "bytes") as caught:
        snowmint.Codec("ord", key=KEY.hex())
    assert KEY.hex() not in str(caught[0])

    codec = snowmint.Codec("ord", key=KEY)
    assert copy.deepcopy(codec).decode(copy.copy(codec).encode(ID)) == ID
    with fails("unsupported", "key"):
        pickle.dumps(codec)
    assert pickle.loads(pickle.dumps(snowmint.Codec("ord"))).prefix == "ord"


def test_fields_pickled_before_there_were_shards_still_load():
    fields = snowmint.decode(ID).__getstate__()
    del fields["shard"]
    loaded = snowmint.Decoded.__new__(snowmint.Decoded)
    loaded.__setstate__(fields)
    assert loaded == snowmint.Decoded(**fields) == snowmint.decode(ID)
