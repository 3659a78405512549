"""A project of the manual's samples and the application `depot`, driven by Django's commands."""

import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

import snowmint
from programs import ask, gunicorn, python
from support import PATIENCE_SECONDS, increasing, run

pytestmark = pytest.mark.shipped

DEPOT = Path(__file__).with_name("depot")

DATA_MIGRATION = """
from django.db import migrations
from snowmint.django import generator

def fill(apps, _):
    for order in apps.get_model("shop.Order").objects.order_by("id"):
        order.receipt = generator().next()
        order.save()

class Migration(migrations.Migration):
    dependencies = [("shop", "0002_receipt")]
    operations = [migrations.RunPython(fill)]
"""


def manage(*arguments):
    return python("-m", "django", *arguments)


@pytest.fixture
def project(database, samples, monkeypatch):
    shutil.copytree(DEPOT, "depot")
    Path("shop/__init__.py").touch()
    with Path("settings.py").open("a") as settings:
        settings.write("from depot.settings import *\n")
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "settings")
    manage("makemigrations", "shop", "depot")


@pytest.mark.usefixtures("project")
def test_migrations_hold_no_settings_take_no_lease_and_then_find_no_change(database, has_pool):
    migration = Path("shop/migrations/0001_initial.py").read_text()
    assert "snowmint.django.SnowflakeField(primary_key=True, serialize=False)" in migration
    assert "snowmint.django.Uuid7Field(unique=True)" in migration
    assert "127.0.0.1" not in migration
    assert "(blank=False, editable=True" in Path("depot/migrations/0001_initial.py").read_text()
    manage("migrate", "shop")
    assert manage("makemigrations", "--check") == "No changes detected\n"
    assert not has_pool()
    with pytest.raises(psycopg.errors.NotNullViolation):
        database.execute("INSERT INTO shop_order (payment_key) VALUES (gen_random_uuid())")


@pytest.mark.usefixtures("project")
def test_djangos_runner_passes_the_tests_of_the_manual_and_the_depot_with_no_store(monkeypatch):
    # Nothing can be made below a file.
    monkeypatch.setenv("SNOWMINT_LEASER", Path("settings.py/pool").absolute().as_uri())
    command = [sys.executable, "-m", "django", "test", "shop", "depot"]
    command += ["--settings=settings_for_tests"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=5 * PATIENCE_SECONDS)
    assert result.returncode == 0, result.stderr
    written = sum(file.read_text().count("def test_") for file in Path().glob("*/tests.py"))
    assert re.search(rf"^Ran {written} tests .*\n\nOK$", result.stderr, re.MULTILINE), result.stderr


@pytest.mark.usefixtures("project")
def test_gunicorns_workers_lease_their_own_numbers_after_a_master_that_minted(database):
    manage("migrate", "shop")
    with gunicorn("depot.wsgi") as port, ThreadPoolExecutor(3) as pool:
        ask(port, "/lines/")
        [order] = database.execute("SELECT id FROM shop_order").fetchone()
        answers = list(
            pool.map(lambda n: ask(port, "/lines/", f"order={order}&item={n}"), range(40))
        )
    assert {(status, line["order"]) for status, line in answers} == {(201, str(order))}
    stored = {id for [id] in database.execute("SELECT id::text FROM shop_line")}
    assert stored == {line["id"] for _, line in answers}
    workers = {snowmint.decode(id).worker for id in stored}
    assert (len(stored), len(workers) > 1) == (40, True)
    assert snowmint.decode(order).worker not in workers


@pytest.mark.usefixtures("project")
def test_a_table_with_rows_keeps_its_old_keys_and_can_gain_a_field(database):
    models = Path("shop/models.py")
    wanted = models.read_text()
    models.write_text(wanted.replace("    id = SnowflakeField(primary_key=True)\n", ""))
    shutil.rmtree("shop/migrations")
    manage("makemigrations", "shop")
    manage("migrate", "shop")
    raw_insert = "INSERT INTO shop_order (payment_key) VALUES (gen_random_uuid())"
    database.execute(f"{raw_insert}, (gen_random_uuid())")

    for options in ("null=True", ""):
        added = f"    receipt = SnowflakeField({options})\n    payment_key ="
        models.write_text(wanted.replace("    payment_key =", added))
        manage("makemigrations", "shop", "--noinput", "--name=receipt")
        Path("shop/migrations/0003_fill.py").write_text(DATA_MIGRATION)
    manage("migrate", "shop")
    manage("shell", "-c", "from shop.models import Order; Order.objects.create()")
    first, second, new = database.execute("SELECT id, receipt FROM shop_order ORDER BY id")
    assert (first[0], second[0]) == (1, 2)
    assert increasing([2**53, first[1], second[1], *new])
    with pytest.raises(psycopg.errors.NotNullViolation, match='column "id"'):
        database.execute(raw_insert)


@pytest.mark.usefixtures("project")
def test_a_fixed_worker_is_refused_in_a_child_of_the_process_that_loaded_the_models(monkeypatch):
    monkeypatch.setenv("SNOWMINT_LEASER", "fixed:7")
    program = """
    import django, os, support
    django.setup()
    from shop.models import Order
    if os.fork() == 0:
        with support.fails("forked"):
            Order.objects.create()
    else:
        print(os.wait()[1])
    """
    assert run(program) == "0"


def test_the_fields_need_no_rest_framework():
    program = """
    import sys
    sys.modules["rest_framework"] = None
    from snowmint.django import SnowflakeField
    print(SnowflakeField().to_python("7"))
    """
    assert run(program) == "7"
