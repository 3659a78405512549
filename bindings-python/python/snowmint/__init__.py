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
from snowmint._records import Decoded, Lease, Leaser, LeaseRequest, Stats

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
