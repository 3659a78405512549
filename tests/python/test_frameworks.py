"""The package beside frameworks, without an adapter. Those are tested in `frameworks/`."""

from pathlib import Path

import pytest

import snowmint
from support import run

pytestmark = pytest.mark.shipped

MODELS = """
from django.db import models

import snowmint

ids = snowmint.Snowflake("local", lazy=True)


def new_id():
    return ids.next()


class Order(models.Model):
    id = models.BigIntegerField(primary_key=True, default=new_id)
    key = models.UUIDField(default=snowmint.uuid7)
"""

DJANGO = """
    import django
    from django.conf import settings
    from django.core.management import call_command

    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
    settings.configure(INSTALLED_APPS=["shop"], DATABASES={"default": database})
    django.setup()
"""


@pytest.fixture
def migration():
    Path("shop").mkdir()
    Path("shop/__init__.py").touch()
    Path("shop/models.py").write_text(MODELS)
    run(DJANGO + "    call_command('makemigrations', 'shop')")
    return Path("shop/migrations/0001_initial.py").read_text()


def test_django_migrations_name_only_public_things_and_then_settle(migration):
    assert "default=snowmint.uuid7" in migration
    assert "default=shop.models.new_id" in migration
    assert "_native" not in migration
    assert "local" not in migration
    assert run(DJANGO + "    call_command('makemigrations', check=True)") == "No changes detected"


@pytest.mark.usefixtures("migration")
def test_django_stores_and_finds_both_kinds_of_id():
    program = """
    from shop.models import Order
    call_command("migrate", verbosity=0)
    order = Order.objects.create()
    order.full_clean()
    print(Order.objects.get(key=order.key).id == order.id, Order.objects.get().key.version)
    """
    assert run(DJANGO + program) == "True 7"


def test_psycopg_adapts_a_uuid_as_one():
    from psycopg import adapt, postgres

    key = snowmint.uuid7()
    dumper = adapt.Transformer().get_dumper(key, adapt.PyFormat.BINARY)
    assert (dumper.oid, dumper.dump(key)) == (postgres.types["uuid"].oid, key.bytes)


def test_an_adapter_imports_only_its_own_framework():
    program = """
    import sys, snowmint
    __import__(sys.argv[1])
    print(*sorted({"django", "pydantic", "sqlalchemy"} & sys.modules.keys()))
    """
    assert run(program, "snowmint") == ""
    for framework in ("django", "pydantic", "sqlalchemy"):
        assert run(program, f"snowmint.{framework}") == framework
