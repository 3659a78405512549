import os

# On several hosts, the leaser is the URL of a store that they share.
SNOWMINT = {"leaser": os.environ.get("SHOP_STORE", "local")}
# Public IDs change with this key, so it must stay the same for as long as links are to work.
PUBLIC_ID_KEY = bytes.fromhex(os.environ["SHOP_KEY"])

ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": "shop.sqlite3",
        "OPTIONS": {"timeout": 60},
    }
}
INSTALLED_APPS = ["shop"]
ROOT_URLCONF = "shop.urls"

# The logger "snowmint" reports failed renewals, lost leases and a store that has lost writes.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "[%(process)d] %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
}
