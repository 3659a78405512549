from django.conf import settings
from django.db import models

import snowmint
from snowmint.django import SnowflakeField, Uuid7Field

# Lazy, so that gunicorn's master and a command that mints nothing hold no block and no thread.
numbers = snowmint.Blocks(settings.SNOWMINT["leaser"], "orders", block_size=100, lazy=True)


# A migration names this function, and so records nothing about the store.
def new_number() -> int:
    return numbers.next()


class Order(models.Model):
    id = SnowflakeField(primary_key=True)
    # Short enough to read out on the telephone. It has gaps, so it is no invoice number.
    number: "models.BigIntegerField[int, int]" = models.BigIntegerField(
        unique=True, default=new_number
    )
    # What a payment provider is given, so that a retry does not charge twice.
    payment_key = Uuid7Field()
    item: "models.TextField[str, str]" = models.TextField()
