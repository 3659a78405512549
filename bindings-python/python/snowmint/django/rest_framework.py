"""Makes each `ModelSerializer` of Django REST framework send Snowflake IDs as strings."""

from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from rest_framework import serializers

from snowmint._bigint import read_id
from snowmint.django._fields import SnowflakeField

__all__ = ["SnowflakeIdField"]


class SnowflakeIdField(serializers.CharField):
    """An `int` in Python and a string in JSON. It takes an `int` or digits, and never a float."""

    # A model serializer passes the limits of any integer column.
    def __init__(
        self, *, min_value: int | None = None, max_value: int | None = None, **options: Any
    ) -> None:
        super().__init__(**options)
        if min_value is not None:
            self.validators.append(MinValueValidator(min_value))
        if max_value is not None:
            self.validators.append(MaxValueValidator(max_value))

    def to_internal_value(self, data: Any) -> Any:
        try:
            return read_id(data)
        except ValueError as error:
            raise serializers.ValidationError(str(error), code="invalid") from error


def _holds_ids(field: Any) -> bool:
    """Whether a model's field is a `SnowflakeField`, or a foreign key that leads to one."""
    while isinstance(field, models.ForeignKey):
        field = field.target_field
    return isinstance(field, SnowflakeField)


def _sending_strings(field: Any, source: Any) -> Any:
    """Adapts a serializer's `field`, if it shows the IDs of the model's field `source`."""
    if type(field) is serializers.ReadOnlyField and _holds_ids(source):
        return SnowflakeIdField(read_only=True, source=field.source)
    if related := getattr(source, "related_model", None):
        _adapt_relation(getattr(field, "child_relation", field), related)
    return field


def _adapt_relation(field: Any, related: type[models.Model]) -> None:
    if isinstance(field, serializers.PrimaryKeyRelatedField) and _holds_ids(related._meta.pk):
        field.pk_field = field.pk_field or SnowflakeIdField()
    # The field of a foreign key that has `to_field`.
    elif isinstance(field, serializers.SlugRelatedField) and _holds_ids(
        _fields_by_attribute(related).get(field.slug_field)
    ):
        slug_of = field.to_representation
        vars(field)["to_representation"] = lambda row: _text(slug_of(row))


def _text(id: object) -> str | None:
    return None if id is None else str(id)


def _fields_by_attribute(model: type[models.Model]) -> dict[str | None, Any]:
    meta = model._meta
    return {
        "pk": meta.pk,
        **{field.name: field for field in (*meta.fields, *meta.many_to_many)},
        **{field.attname: field for field in meta.fields},
        **{relation.get_accessor_name(): relation for relation in meta.related_objects},
    }


def _get_fields(serializer: Any) -> dict[str, Any]:
    fields = _plain_get_fields(serializer)
    sources = _fields_by_attribute(serializer.Meta.model)
    for name, field in fields.items():
        fields[name] = _sending_strings(field, sources.get(field.source or name))
    return fields


serializers.ModelSerializer.serializer_field_mapping[SnowflakeField] = SnowflakeIdField
# The framework has no such table for relations, whose kind of key it does not look at.
_plain_get_fields = serializers.ModelSerializer.get_fields
serializers.ModelSerializer.get_fields = _get_fields  # type: ignore[method-assign,assignment]
