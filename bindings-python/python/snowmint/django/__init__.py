"""Model fields for Django, set up by `settings.SNOWMINT = {"leaser": ...}`."""

from importlib.util import find_spec

from snowmint.django._fields import SnowflakeField, Uuid7Field
from snowmint.django._settings import generator

__all__ = ["SnowflakeField", "Uuid7Field", "generator"]

# Not left to a setting: whoever forgot it would get no error, only IDs that browsers round.
if find_spec("rest_framework"):
    import snowmint.django.rest_framework  # noqa: F401
