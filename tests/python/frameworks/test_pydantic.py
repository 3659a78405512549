from decimal import Decimal

import pytest
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from snowmint.pydantic import SnowflakeId

pytestmark = pytest.mark.shipped

ID = 175928847299117063
ADAPTER = TypeAdapter(SnowflakeId)


class Order(BaseModel, strict=True):
    id: SnowflakeId = Field(gt=0)
    replaces: SnowflakeId | None = None
    quantities: dict[SnowflakeId, int] = {}
    lines: list[SnowflakeId] = []


@pytest.mark.parametrize("id", [0, ID, 2**63 - 1])
def test_an_int_or_digits_become_an_int_in_python_and_a_string_in_json(id):
    from_python = [ADAPTER.validate_python(value) for value in (id, str(id))]
    from_json = [ADAPTER.validate_json(text) for text in (f"{id}", f'"{id}"')]
    assert {(type(value), value) for value in from_python + from_json} == {(int, id)}
    assert ADAPTER.dump_python(id) == id
    assert ADAPTER.dump_json(id) == f'"{id}"'.encode()


def test_a_strict_model_reads_its_own_json_wherever_it_has_ids():
    order = Order(id=ID, quantities={ID: 2}, lines=[ID])
    expected = {"id": f"{ID}", "replaces": None, "quantities": {f"{ID}": 2}, "lines": [f"{ID}"]}
    assert order.model_dump(mode="json") == expected
    assert Order.model_validate_json(order.model_dump_json()) == order
    with pytest.raises(ValidationError, match="greater than 0"):
        Order(id="0")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (1.75928847299117e17, "lost digits"),
        (7.0, "lost digits"),
        ("1.75928847299117e17", "spreadsheet"),
        ("175928847299117060.0", "spreadsheet"),
        (Decimal("1.75928847299117e17"), "Decimal"),
        (True, "not an ID"),
        (None, "not an ID"),
        ("", "not an ID"),
        ("1_000", "not an ID"),
        ("\N{ARABIC-INDIC DIGIT SEVEN}", "not an ID"),
        ("017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "UUID"),
        (-1, "negative"),
        (2**63, "63 bits"),
        pytest.param("9" * 1_000_000, "long", id="a million digits"),
    ],
)
def test_what_is_no_id_is_refused_with_its_cause(value, cause):
    with pytest.raises(ValidationError, match=f"invalid_id: .*{cause}"):
        ADAPTER.validate_python(value)


@pytest.mark.parametrize("text", ["1.75928847299117e17", "175928847299117063.0", "1e3"])
def test_a_float_in_json_is_refused(text):
    with pytest.raises(ValidationError, match="lost digits"):
        ADAPTER.validate_json(text)
