"""The model fields."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.core import checks
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.db import models

from snowmint import uuid7
from snowmint._bigint import read_id
from snowmint.django._settings import generator

# Only django-stubs makes these classes generic.
if TYPE_CHECKING:
    Field = models.Field[Any, Any]
    BigIntegerField = models.BigIntegerField[int | str | None, int]
    UUIDField = models.UUIDField[UUID | str | None, UUID]
else:
    from django.db.models import BigIntegerField, Field, UUIDField

# With a default, even `None`, saving a new row is an INSERT. Without one Django first tries an
# UPDATE, which would overwrite a row that had the same key.
OPTIONS: dict[str, Any] = {"default": None, "editable": False, "blank": True}


class MintedField(Field):
    """Gets its value when its row is inserted.

    A callable default would mint for every empty form, and a migration that added the column would
    give one value to all existing rows.
    """

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **OPTIONS | options)

    def _mint(self) -> object:
        raise NotImplementedError

    def get_pk_value_on_save(self, instance: models.Model) -> object:
        return self.get_default() or self._mint()

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        if add and getattr(model_instance, self.attname) is None:
            setattr(model_instance, self.attname, self._mint())
        return super().pre_save(model_instance, add)

    def deconstruct(self) -> tuple[str, str, Sequence[Any], dict[str, Any]]:
        name, path, args, options = super().deconstruct()
        for option, default in OPTIONS.items():
            options[option] = getattr(self, option)
            if options[option] is default:
                del options[option]
        return name, path.replace(__name__, "snowmint.django"), args, options


class Uuid7Field(MintedField, UUIDField):
    """A UUID column that gets a UUIDv7 when its row is inserted. It needs no settings."""

    def _mint(self) -> UUID:
        return uuid7()


class SnowflakeField(MintedField, BigIntegerField):
    """A `BIGINT` column that gets a Snowflake ID when its row is inserted."""

    def _mint(self) -> int:
        return generator().next()

    def contribute_to_class(self, *args: Any, **options: Any) -> None:
        super().contribute_to_class(*args, **options)
        # Opened before a server forks, a `fixed:` generator refuses to mint in the children.
        # `check` reports bad settings.
        with suppress(ImproperlyConfigured):
            generator()

    def to_python(self, value: Any) -> int | None:
        try:
            return None if value is None else read_id(value)
        except ValueError as error:
            raise ValidationError(str(error), code="invalid") from error

    def get_prep_value(self, value: Any) -> Any:
        # Django would cut a float to an integer, and so write or find another row's ID.
        return super().get_prep_value(read_id(value) if isinstance(value, float) else value)

    def check(self, **options: Any) -> list[checks.CheckMessage]:
        messages = super().check(**options)
        try:
            generator()
        except ImproperlyConfigured as error:
            messages.append(checks.Warning(str(error), obj=self, id="snowmint.W001"))
        return messages
