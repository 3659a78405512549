"""The adapters, with their frameworks, on the PostgreSQL that `TESTED_POSTGRES` names."""

import os
import re
import uuid
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from support import ROOT

# Only the environment of the shipped wheel has the frameworks.
collect_ignore_glob = [] if find_spec("django") else ["*"]

SAMPLE = re.compile(r"^```py\n# (\S+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def keep_bytecode(monkeypatch):
    """Without it, each command would spend most of its time compiling its framework."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture
def database(monkeypatch):
    """A connection to an empty database, which the samples also take for their leaser."""
    import psycopg

    if "TESTED_POSTGRES" not in os.environ:
        pytest.skip("TESTED_POSTGRES is unset; run: cargo xtask test python")
    server, name = os.environ["TESTED_POSTGRES"], f"shop_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    url = urlsplit(server)._replace(path=f"/{name}")
    monkeypatch.setenv("SNOWMINT_LEASER", url.geturl())
    monkeypatch.setenv("DATABASE_URL", url._replace(scheme="postgresql+psycopg").geturl())
    with psycopg.connect(url.geturl(), autocommit=True) as connection:
        yield connection


@pytest.fixture
def has_pool(database):
    """Tells whether anything has taken a lease, since the first one creates the pool."""
    return lambda: database.execute("SELECT to_regclass('snowmint.records')").fetchone() != (None,)


@pytest.fixture
def samples(monkeypatch):
    """Writes the files of the manual's page into the test's folder."""
    page = (ROOT / "docs/frameworks.md").read_text()
    files = SAMPLE.findall(page)
    assert len(files) == page.count("```py\n"), "a sample does not begin with its file's name"
    for name, code in files:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
