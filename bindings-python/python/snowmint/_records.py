"""The values that cross between user code and a generator.

Fields are keyword-only, so that any record can gain one.
"""

import sys

# These modules would make importing snowmint ten times as slow.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol, TypeVar, dataclass_transform
    from uuid import UUID

    _T = TypeVar("_T")

    @dataclass_transform(kw_only_default=True, frozen_default=True)
    def frozen(declared: type[_T]) -> type[_T]: ...

else:
    from snowmint._frozen import frozen

    # A program that extends a protocol has imported `typing`.
    Protocol = getattr(sys.modules.get("typing"), "Protocol", object)


@frozen
class Decoded:
    """The fields of an ID. A field that the ID or its layout lacks is None."""

    __module__ = "snowmint"

    id: "int | UUID"
    timestamp_ms: int
    worker: int | None
    sequence: int | None
    datacenter: int | None
    machine: int | None
    shard: int | None = None


if not TYPE_CHECKING:
    # For `typing.get_type_hints`, which looks for names in `snowmint`.
    Decoded.__annotations__["id"] = "int | __import__('uuid').UUID"


@frozen
class Stats:
    """A snapshot of a generator's health and counters."""

    __module__ = "snowmint"

    leaser: str
    worker: int | None
    healthy: bool
    ids: int
    sequence_waits: int
    clock_steps: int
    clock_errors: int
    renewals: int
    renewal_failures: int
    lease_remaining_ms: int
    layout_remaining_ms: int
    ahead_ms: int = 0


@frozen
class Lease:
    """A worker number and a span of Unix milliseconds, both ends included.

    `token` is the leaser's own text, which it gets back to renew and release.
    """

    __module__ = "snowmint"
    _secrets = ("token",)

    worker: int
    not_before_ms: int
    not_after_ms: int
    token: str | None = None


@frozen
class LeaseRequest:
    """What a generator asks of its leaser.

    `workers` holds the allowed numbers as inclusive (first, last) pairs, `until_ms` is a wish,
    and `layout` is the canonical spec.
    """

    __module__ = "snowmint"

    workers: tuple[tuple[int, int], ...]
    now_ms: int
    until_ms: int
    namespace: str
    layout: str
    max_clock_skew_ms: int


class Leaser(Protocol):
    """Grants worker numbers. Spans of one worker must never overlap.

    Its methods run on the generator's own thread. Give it the attribute `fork_safe = True` only
    if copies of it in forked children cannot grant the same span.
    """

    def acquire(self, request: LeaseRequest, /) -> Lease | None:
        """Returns a new lease, or None while no worker is free."""

    def renew(self, lease: Lease, request: LeaseRequest, /) -> Lease | None:
        """Returns the lease with a new span, or None if it was lost."""

    def release(self, lease: Lease, last_used_ms: int, /) -> None:
        """Takes the worker back. Its next span must start after `last_used_ms`."""


# In the class body, type checkers would take this for a member of the protocol.
Leaser.__module__ = "snowmint"
