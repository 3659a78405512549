from uuid import UUID

from django.conf import settings
from django.db import models

import snowmint

# Lazy, so that gunicorn's master and a command that mints nothing hold no worker and no thread.
# Each forked worker gets a lease and blocks of its own at its first order.
ids = snowmint.Snowflake(settings.SNOWMINT_STORE, lazy=True)
numbers = snowmint.Blocks(settings.SNOWMINT_STORE, "orders", block_size=100, lazy=True)


# A migration names these functions, and so records nothing about the store.
def new_id() -> int:
    return ids.next()


def new_number() -> int:
    return numbers.next()


class Order(models.Model):
    id: "models.BigIntegerField[int, int]" = models.BigIntegerField(
        primary_key=True, default=new_id
    )
    # Short enough to read out on the telephone. It has gaps, so it is no invoice number.
    number: "models.BigIntegerField[int, int]" = models.BigIntegerField(
        unique=True, default=new_number
    )
    # What a payment provider is given, so that a retry does not charge twice.
    payment_key: "models.UUIDField[UUID, UUID]" = models.UUIDField(default=snowmint.uuid7)
    item: "models.TextField[str, str]" = models.TextField()
