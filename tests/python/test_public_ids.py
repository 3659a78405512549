import copy
import pickle

import pytest

from snowmint import Cipher, scatter
from support import fails

KEY = b"0123456789abcdef-a-secret-key-32"
ID = 175928847299117063


@pytest.mark.parametrize("kind", [bytearray, memoryview])
def test_a_key_is_any_bytes_and_an_id_may_be_text(kind):
    assert Cipher(kind(KEY)).decrypt(str(Cipher(KEY).encrypt(ID))) == ID
    assert scatter(str(scatter(ID))) == ID


def test_a_tweak_gives_another_mapping():
    plain, empty, orders = (Cipher(KEY, tweak=tweak) for tweak in (None, b"", b"orders"))
    assert plain.encrypt(ID) == empty.encrypt(ID) != orders.encrypt(ID)
    assert orders.decrypt(orders.encrypt(ID)) == ID


@pytest.mark.parametrize("key", [KEY.decode(), KEY[:-1], KEY + b"\n", b"", list(KEY), 32, None])
def test_a_wrong_key_is_refused_and_not_shown(key):
    with fails("invalid_argument", "32") as caught:
        Cipher(key)
    assert "secret" not in repr(caught[0])
    assert caught[0].__context__ is None


def test_a_tweak_is_not_text():
    with fails("invalid_argument", "tweak"):
        Cipher(KEY, tweak="orders")


def test_a_cipher_never_gives_its_key_away():
    cipher = Cipher(KEY)
    assert repr(cipher) == object.__repr__(cipher)
    assert [name for name in dir(cipher) if name[0] != "_"] == ["decrypt", "encrypt"]
    assert copy.copy(cipher) is copy.deepcopy(cipher) is cipher
    with fails("unsupported", "key"):
        pickle.dumps(cipher)


@pytest.mark.parametrize("call", [Cipher(KEY).encrypt, Cipher(KEY).decrypt, scatter])
@pytest.mark.parametrize("value", [-1, 2**63, 2**200, float(ID), True, None, "twelve"])
def test_what_is_no_63_bit_id_is_refused(call, value):
    with fails("invalid_id"):
        call(value)
