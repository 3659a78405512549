"""How the adapters read an ID that is bound for a `BIGINT` column."""

from typing import Any

from snowmint import SnowmintError, scatter


def read_id(value: Any) -> int:
    """Raises a `ValueError`, which is what frameworks take for bad input."""
    try:
        # `scatter` takes exactly the IDs that fit the column, and is its own inverse.
        return scatter(scatter(value))
    except SnowmintError as error:
        raise ValueError(str(error)) from error
