"""The generator that `settings.SNOWMINT` describes."""

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.signals import setting_changed
from django.dispatch import receiver

from snowmint import Snowflake, SnowmintError

SETTING = "SNOWMINT"

# `setdefault` settles a race of threads without a lock, which a forked child could inherit held.
_opened: dict[str, Snowflake] = {}


def generator() -> Snowflake:
    """The generator of every `SnowflakeField`. It takes no lease until its first ID."""
    return _opened.get(SETTING) or _opened.setdefault(SETTING, _open())


def _open() -> Snowflake:
    options = getattr(settings, SETTING, None)
    if not isinstance(options, dict) or "leaser" not in options:
        raise ImproperlyConfigured(
            'settings.SNOWMINT must be a dict that names a leaser; write {"leaser": "local"} for '
            "one host, or give the URL of a store that all hosts share"
        )
    options = dict(options, lazy=True)
    try:
        return Snowflake(**options)
    except SnowmintError as error:
        raise ImproperlyConfigured(f"settings.SNOWMINT is not valid: {error}") from error


@receiver(setting_changed)
def _follow_override_settings(setting: str, **_: object) -> None:
    if ids := _opened.pop(setting, None):
        ids.close()
