"""An application that mints while it loads, so that gunicorn's master forks with a lease."""

from django.apps import apps
from django.core.wsgi import get_wsgi_application
from django.db import connection

application = get_wsgi_application()
apps.get_model("shop.Order").objects.create()
connection.close()
