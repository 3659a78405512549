"""Generates the client as the manual says, before any test imports it."""

import re
import shutil
import subprocess
import sys
import tempfile

import pytest

from support import PAGE, PROTO, Node

CLIENT = tempfile.TemporaryDirectory()
shutil.copy(PROTO, CLIENT.name)
[ARGUMENTS] = re.findall(r"^python (-m grpc_tools.*)", PAGE, re.MULTILINE)
subprocess.run([sys.executable, *ARGUMENTS.split()], cwd=CLIENT.name, check=True)
sys.path.insert(0, CLIENT.name)


def pytest_unconfigure():
    CLIENT.cleanup()


@pytest.fixture
def client_folder():
    return CLIENT.name


@pytest.fixture
def start(tmp_path):
    """Starts nodes of one pool, which end with the test."""
    nodes = []

    def start(flags="", **options):
        nodes.append(Node(flags, tmp_path, **options))
        return nodes[-1]

    yield start
    for node in nodes:
        node.close()
