"""Leases and blocks from a real `snowmint serve`, whose program the chores name in TESTED_COMMAND."""

import os
import subprocess

import pytest

import snowmint
from support import fails, increasing

pytestmark = pytest.mark.shipped

TOKEN = "a-test-token"


@pytest.fixture
def node():
    command = [os.environ["TESTED_COMMAND"], "serve", "--listen", "127.0.0.1:0"]
    command += ["--workers", "0", "--client-workers", "7", "--counter", "tickets"]
    environment = {**os.environ, "SNOWMINT_TOKEN": TOKEN}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.kill()


def test_a_token_leases_from_a_node_and_a_close_gives_the_worker_back(node):
    minted = []
    for _ in range(2):
        with snowmint.Snowflake(node, token=TOKEN, acquire_timeout_ms=5000) as ids:
            minted += ids.batch(100)
            assert ids.stats().leaser == node
    assert increasing(minted)
    assert {snowmint.decode(id).worker for id in minted} == {7}
    with fails("store_denied") as caught:
        snowmint.Snowflake(node, token="a-wrong-token")
    assert "a-wrong-token" not in str(caught[0])


def test_a_token_fetches_blocks_from_a_node(node):
    with snowmint.Blocks(node, "tickets", token=TOKEN, block_size=2) as tickets:
        assert tickets.batch(5) == [1001, 1002, 1003, 1004, 1005]
    with fails("store_denied"):
        snowmint.Blocks(node, "tickets")
