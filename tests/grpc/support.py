import json
import os
import subprocess
import time
from contextlib import contextmanager
from functools import cached_property
from http.client import HTTPConnection
from pathlib import Path

import grpc
import pytest
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_status import rpc_status

ROOT = Path(__file__).parents[2]
PROTO = ROOT / "cli/proto/snowmint/v1/ids.proto"
PAGE = (ROOT / "docs/grpc.md").read_text()
COMMAND, GRPCURL = os.environ["TESTED_COMMAND"], os.environ["TESTED_GRPCURL"]

# Only turns a hang into a failure.
PATIENCE_SECONDS = 90

# So that what a client does not read stays with the node.
CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.http2.bdp_probe", 0)]


class Node:
    """A running `snowmint serve`. Its spans are long, so that a busy machine cannot let one end."""

    def __init__(self, flags, state, open_files=None):
        command = [COMMAND, "serve", "--listen", "127.0.0.1:0", *flags.split()]
        if open_files:
            command = ["/bin/sh", "-c", f'ulimit -n {open_files}; exec "$@"', "sh", *command]
        variables = {
            "SNOWMINT_STATE_DIR": str(state),
            "SNOWMINT_GRPC_LISTEN": "127.0.0.1:0",
            "SNOWMINT_LEASE_TTL_MS": "300000",
        }
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(command, env=variables, **pipes)
        self.http = self.process.stdout.readline().strip().removeprefix("listening on http://")
        assert self.http, self.process.stderr.read()
        self.address = self.process.stdout.readline().split()[-1]
        self.channel = grpc.insecure_channel(self.address, CHANNEL_OPTIONS)
        self.health = HealthStub(self.channel)

    @cached_property
    def ids(self):
        from ids_pb2_grpc import IdsStub

        return IdsStub(self.channel)

    def ask(self, method, path, body=None):
        """The status and the text of an answer over HTTP."""
        connection = HTTPConnection(self.http, timeout=PATIENCE_SECONDS)
        connection.request(method, path, body and json.dumps(body))
        answer = connection.getresponse()
        text = answer.read().decode()
        connection.close()
        return answer.status, text

    def metric(self, name):
        lines = self.ask("GET", "/metrics")[1].splitlines()
        [line] = [line for line in lines if line.startswith(f"snowmint_{name} ")]
        return float(line.split()[-1])

    def status(self, service=""):
        return status_name(self.health.Check(HealthCheckRequest(service=service)))

    def watch(self, service=""):
        request = HealthCheckRequest(service=service)
        return map(status_name, self.health.Watch(request, timeout=PATIENCE_SECONDS))

    def ends_cleanly(self):
        """Waits for its end, at which it must have had to cut no connection."""
        assert self.process.wait(PATIENCE_SECONDS) == 0
        assert "warning" not in self.process.stderr.read()

    def close(self):
        self.channel.close()
        self.process.kill()
        self.process.communicate()


def status_name(response):
    return HealthCheckResponse.ServingStatus.Name(response.status)


def eventually(holds):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def fails(status, code, mention=""):
    with pytest.raises(grpc.RpcError) as raised:
        yield
    error, info = raised.value, ErrorInfo()
    assert error.code().name == status, error
    assert rpc_status.from_call(error).details[0].Unpack(info)
    assert (info.domain, info.reason) == ("snowmint", code)
    assert mention in error.details()
