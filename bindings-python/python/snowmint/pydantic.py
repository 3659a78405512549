"""A Snowflake ID for Pydantic models and FastAPI parameters."""

from typing import Annotated, TypeAlias

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

from snowmint._bigint import read_id

__all__ = ["SnowflakeId"]

SnowflakeId: TypeAlias = Annotated[
    int,
    BeforeValidator(read_id),
    PlainSerializer(str, return_type=str, when_used="json-unless-none"),
    WithJsonSchema({"type": "string", "pattern": "^[0-9]{1,19}$"}),
]
"""An `int` in Python and a string in JSON. It takes an `int` or digits, and never a float."""
