"""The programs in `examples/`, run as their READMEs say."""

import contextlib
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import snowmint
from programs import ask, gunicorn, python
from support import ROOT

pytestmark = pytest.mark.shipped

EXAMPLES = ROOT / "examples"


def rows(database, query):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchall()


@pytest.fixture
def shop(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(EXAMPLES / "django-shop"))
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "shop.settings")
    monkeypatch.setenv("SHOP_KEY", os.urandom(32).hex())
    python("-m", "django", "makemigrations", "--check")
    python("-m", "django", "migrate")
    with gunicorn("shop.wsgi") as port:
        yield port


def test_gunicorns_workers_take_orders_under_ids_of_their_own(shop):
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda n: ask(shop, "/orders", f"item={n}"), range(40)))
    assert {status for status, _ in answers} == {201}
    stored = rows("shop.sqlite3", "select id, number, payment_key from shop_order")
    ids, numbers, keys = map(set, zip(*stored, strict=True))
    assert len(ids) == len(numbers) == len(keys) == 40
    assert len({snowmint.decode(id).worker for id in ids}) > 1

    _, order = answers[7]
    assert order["item"] == "7"
    assert int(order["id"]) not in ids
    assert ask(shop, f"/orders/{order['id']}") == (200, order)
    assert {ask(shop, f"/orders/{id}")[0] for id in (min(ids), "twelve", 2**63)} == {404}


def test_a_process_pool_loads_documents_through_sqlalchemy():
    names = [f"{number}.txt" for number in range(12)]
    for name in names:
        Path(name).write_text("".join(f"{line}\n" for line in range(50)))
    output = python(EXAMPLES / "sqlalchemy-workers/load.py", "sqlite:///db?timeout=60", *names)
    ids, workers, listed = zip(*(line.split("\t") for line in output.splitlines()), strict=True)
    assert sorted(listed) == sorted(names)
    assert list(ids) == sorted(ids, key=int, reverse=True)
    assert len(set(workers)) > 1
    texts = rows("db", "select text from lines order by document_id, id")
    assert texts == [(str(line),) for line in range(50)] * 12
