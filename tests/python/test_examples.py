"""The programs in `examples/`, run as their READMEs say."""

import contextlib
import json
import os
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import pytest

import snowmint
from support import PATIENCE_SECONDS, ROOT

pytestmark = pytest.mark.shipped

EXAMPLES = ROOT / "examples"


def python(*arguments):
    command = [sys.executable, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=3 * PATIENCE_SECONDS)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    return result.stdout


def rows(database, query):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchall()


@pytest.fixture
def shop(monkeypatch):
    """The port of gunicorn, which replaces each worker after ten requests."""
    monkeypatch.setenv("PYTHONPATH", str(EXAMPLES / "django-shop"))
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "shop.settings")
    monkeypatch.setenv("SHOP_KEY", os.urandom(32).hex())
    python("-m", "django", "makemigrations", "--check")
    python("-m", "django", "migrate")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "gunicorn", "--preload", "--workers=3", "shop.wsgi"]
        command += [f"--bind=fd://{listener.fileno()}", "--max-requests=10", "--no-control-socket"]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as gunicorn:
            try:
                yield listener.getsockname()[1]
            finally:
                gunicorn.terminate()


def ask(port, path, form=None):
    with contextlib.closing(HTTPConnection("127.0.0.1", port, PATIENCE_SECONDS)) as connection:
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request("POST" if form else "GET", path, form, headers)
        response = connection.getresponse()
        return response.status, json.load(response)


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
