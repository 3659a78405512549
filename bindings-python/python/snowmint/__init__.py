"""Snowflake IDs and UUIDv7 that stay unique across forks, restarts and clock steps."""

from snowmint._errors import SnowmintError
from snowmint._native import (
    Layout,
    Snowflake,
    Uuid7Generator,
    bounds,
    compose,
    decode,
    uuid4,
    uuid7,
    uuid7_at,
    uuid7_batch,
    uuid7_bounds,
    uuid7_bytes,
    uuid7_str,
    uuid7_str_batch,
    uuid7_timestamp_ms,
)

__all__ = [
    "Decoded",
    "Layout",
    "Lease",
    "LeaseRequest",
    "Leaser",
    "Snowflake",
    "SnowmintError",
    "Stats",
    "Uuid7Generator",
    "bounds",
    "compose",
    "decode",
    "uuid4",
    "uuid7",
    "uuid7_at",
    "uuid7_batch",
    "uuid7_bounds",
    "uuid7_bytes",
    "uuid7_str",
    "uuid7_str_batch",
    "uuid7_timestamp_ms",
]

# The records need `dataclasses` and `typing`, which take far longer to import than all of this
# package, so they load at first use. Type checkers know this flag by its name.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from snowmint._records import Decoded, Lease, Leaser, LeaseRequest, Stats
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'snowmint' has no attribute {name!r}")
        from snowmint import _records

        record = globals()[name] = getattr(_records, name)
        return record

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__} - {"TYPE_CHECKING"})
