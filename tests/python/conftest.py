import pytest


@pytest.fixture(autouse=True)
def scratch_state(tmp_path, monkeypatch):
    """Gives each test, and the programs that it starts, a `local` pool and a folder of its own."""
    monkeypatch.setenv("SNOWMINT_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
