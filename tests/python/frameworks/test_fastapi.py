"""The manual's application, which joins the adapters for Pydantic and SQLAlchemy."""

import importlib
import sys

import pytest
from fastapi.testclient import TestClient

pytestmark = pytest.mark.shipped


@pytest.fixture
def client(database, samples, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    api = importlib.import_module("api")
    models = sys.modules.pop("models")
    del sys.modules["api"]
    engine = api.Session.kw["bind"]
    models.Base.metadata.create_all(engine)
    with models.ids, TestClient(api.app) as client:
        yield client
    engine.dispose()


def test_ids_travel_as_strings_in_a_path_a_query_and_a_body(client, database):
    first = client.post("/orders", json={}).json()
    second = client.post("/orders", json={"replaces": first["id"]}).json()
    stored = database.execute("SELECT id::text, replaces::text FROM orders ORDER BY id").fetchall()
    assert stored == [(first["id"], None), (second["id"], second["replaces"])]
    assert second["replaces"] == first["id"]
    assert client.get(f"/orders/{second['id']}").json() == second
    assert client.get("/orders", params={"since": second["id"]}).json() == [second]


def test_what_is_no_id_gets_status_422_and_never_reaches_the_database(client):
    for bad in [1.75928847299117e17, -1, 2**63, "twelve", True]:
        for place, response in [
            (["path", "id"], client.get(f"/orders/{bad}")),
            (["query", "since"], client.get("/orders", params={"since": bad})),
            (["body", "replaces"], client.post("/orders", json={"replaces": bad})),
        ]:
            assert response.status_code == 422
            [problem] = response.json()["detail"]
            assert problem["loc"] == place
            assert "invalid_id" in problem["msg"]


def test_the_openapi_schema_has_a_string_for_every_id(client):
    openapi = client.get("/openapi.json").json()
    models, paths = openapi["components"]["schemas"], openapi["paths"]
    for schema in [
        paths["/orders/{id}"]["get"]["parameters"][0]["schema"],
        paths["/orders"]["get"]["parameters"][0]["schema"],
        models["NewOrder"]["properties"]["replaces"]["anyOf"][0],
        models["SavedOrder"]["properties"]["id"],
    ]:
        assert (schema["type"], schema["pattern"]) == ("string", "^[0-9]{1,19}$")
