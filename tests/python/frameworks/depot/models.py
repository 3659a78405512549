"""Every way in which a model can hold or refer to a Snowflake ID."""

from django.core.validators import MinValueValidator
from django.db import models

from snowmint.django import SnowflakeField, Uuid7Field


class Shelf(models.Model):
    """Its key is a serial, which the adapter must leave alone."""


class Parcel(models.Model):
    id = SnowflakeField(primary_key=True)
    barcode = SnowflakeField(unique=True)
    name = models.CharField(max_length=20)
    shelf = models.ForeignKey(Shelf, models.CASCADE, null=True, blank=True)
    inside = models.ForeignKey("self", models.CASCADE, null=True, blank=True)


class FragileParcel(Parcel):
    pass


class Label(models.Model):
    parcel = models.OneToOneField(Parcel, models.CASCADE, primary_key=True)


class Scan(models.Model):
    id = Uuid7Field(primary_key=True)
    parcel = models.ForeignKey(Parcel, models.CASCADE, to_field="barcode", null=True)
    label = models.ForeignKey(Label, models.CASCADE, null=True)


class Van(models.Model):
    id = SnowflakeField(
        primary_key=True, editable=True, blank=False, validators=[MinValueValidator(100)]
    )
    parcels = models.ManyToManyField(Parcel, blank=True)
