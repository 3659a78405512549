"""Runs Python programs and web servers as their users do."""

import contextlib
import json
import socket
import subprocess
import sys
from http.client import HTTPConnection

from support import PATIENCE_SECONDS


def python(*arguments):
    command = [sys.executable, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=3 * PATIENCE_SECONDS)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    return result.stdout


@contextlib.contextmanager
def gunicorn(application):
    """Yields the port of a server that forks three workers, each for ten requests."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "gunicorn", "--preload", "--workers=3", application]
        command += [f"--bind=fd://{listener.fileno()}", "--max-requests=10", "--no-control-socket"]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as server:
            try:
                yield listener.getsockname()[1]
            finally:
                server.terminate()


def ask(port, path, form=None):
    with contextlib.closing(HTTPConnection("127.0.0.1", port, PATIENCE_SECONDS)) as connection:
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request("POST" if form else "GET", path, form, headers)
        response = connection.getresponse()
        return response.status, json.load(response)
