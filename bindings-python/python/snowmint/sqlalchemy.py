"""A Snowflake ID as the primary key of a SQLAlchemy model."""

from typing import Any, Protocol

from sqlalchemy import BigInteger
from sqlalchemy.orm import MappedColumn, mapped_column

from snowmint import SnowmintError

__all__ = ["snowflake_column"]


class _Generator(Protocol):
    def next(self) -> int: ...


def snowflake_column(ids: _Generator, **options: Any) -> MappedColumn[int]:
    """A `BIGINT` primary key, which `ids` fills at each insert that does not give it.

    `options` go to `mapped_column`, such as `name="order_id"` or `primary_key=False`.
    """
    if not hasattr(ids, "next"):
        raise SnowmintError(
            "invalid_argument",
            f"snowflake_column got a {type(ids).__name__}; pass the generator itself, "
            "as in snowflake_column(snowmint.Snowflake(leaser, lazy=True))",
        )
    options.setdefault("primary_key", True)
    # A lone integer key would become a serial, which numbers the rows of raw inserts from 1.
    return mapped_column(
        BigInteger, autoincrement=False, insert_default=lambda: ids.next(), **options
    )
