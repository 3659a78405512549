"""Readiness, clients that stall or vanish, and a node's end."""

import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest
from ids_pb2 import MintRequest, StreamRequest

from support import GRPCURL, PATIENCE_SECONDS, eventually, fails

NEVER_STALLS = "--stall-timeout-ms 600000"
LARGEST = StreamRequest(type="uuid7", count=10_000)
UUIDS = 'ids_total{type="uuid7"}'


@contextmanager
def vanished_client(node, method, request):
    """A client that has had its first answer, and then neither reads nor closes."""
    command = [GRPCURL, "-plaintext", "-d", request, node.address, method]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={}) as client:
        try:
            assert client.stdout.readline() == b"{\n"
            client.send_signal(signal.SIGSTOP)
            yield
        finally:
            client.kill()


def vanished_reader(node):
    return vanished_client(node, "snowmint.v1.Ids/Stream", '{"type": "uuid7", "count": 10000}')


def vanished_watcher(node):
    return vanished_client(node, "grpc.health.v1.Health/Watch", "{}")


def test_health_follows_the_lease(start, tmp_path):
    blocked = tmp_path / "pool"
    blocked.touch()
    node = start(f"--lazy --leaser file://{blocked}")
    changes = node.watch("snowmint.v1.Ids")
    assert [node.status(), next(changes)] == ["NOT_SERVING"] * 2
    with fails("UNAVAILABLE", "lease_expired"):
        node.ids.Mint(MintRequest())
    assert node.metric('requests_total{route="mint",status="5xx"}') == 1
    blocked.unlink()
    assert [next(changes), node.status()] == ["SERVING"] * 2

    assert next(node.watch("other")) == "SERVICE_UNKNOWN"
    with fails("NOT_FOUND", "invalid_argument"):
        node.status("other")


def test_an_unread_stream_stops_minting_and_is_cancelled_alone(start):
    node = start("--stall-timeout-ms 2000 --shutdown-delay-ms 600000")
    changes = node.watch()
    assert next(changes) == "SERVING"
    unread = node.ids.Stream(LARGEST, timeout=PATIENCE_SECONDS)
    eventually(unread.done)
    assert unread.code() == grpc.StatusCode.CANCELLED
    assert node.metric(UUIDS) <= 20_000
    # The watch shares its connection, and has been quiet for longer.
    node.process.terminate()
    assert next(changes) == "NOT_SERVING"


def test_a_stream_that_waits_for_ticks_has_not_stalled(start):
    node = start("--stall-timeout-ms 2000 --layout tick=2500,time=32,sequence=1")
    assert len(list(node.ids.Stream(StreamRequest(count=2, batches=3)))) == 3


def test_clients_that_vanish_or_stay_idle_are_let_go(start):
    node = start("--stall-timeout-ms 2000")
    node.ids.Mint(MintRequest())
    host, port = node.address.split(":")
    with vanished_reader(node), vanished_watcher(node), socket.create_connection((host, port)):
        eventually(lambda: node.metric("connections") == 1)
    assert len(node.ids.Mint(MintRequest()).ids) == 1


def test_open_calls_are_bounded_as_connections_are(start):
    node = start(NEVER_STALLS, open_files=64)
    unread = [node.ids.Stream(LARGEST) for _ in range(32)]
    eventually(lambda: node.metric(UUIDS) >= 32 * 10_000)
    waiting = node.ids.Mint.future(MintRequest(), timeout=PATIENCE_SECONDS)
    assert node.ids.Mint.future(MintRequest(), timeout=1).code().name == "DEADLINE_EXCEEDED"
    unread.pop().cancel()
    assert len(waiting.result().ids) == 1


def test_waiting_calls_are_bounded_too(start):
    node = start(NEVER_STALLS, open_files=64)
    unread = [node.ids.Stream(LARGEST) for _ in range(32)]
    eventually(lambda: node.metric(UUIDS) >= len(unread) * 10_000)
    calls = [node.ids.Mint.future(MintRequest(), timeout=PATIENCE_SECONDS) for _ in range(33)]
    eventually(lambda: any(call.done() for call in calls))
    assert [call.code().name for call in calls if call.done()] == ["UNAVAILABLE"]


def test_health_watches_leave_room_for_calls(start):
    node = start(NEVER_STALLS, open_files=64)
    watches = [node.watch() for _ in range(32)]
    assert {next(watch) for watch in watches} == {"SERVING"}
    assert len(node.ids.Mint(MintRequest(), timeout=PATIENCE_SECONDS).ids) == 1
    with pytest.raises(grpc.RpcError, match="too many open calls"):
        next(node.watch())


def test_no_reader_holds_up_draining(start):
    node = start(NEVER_STALLS)
    unread = node.ids.Stream(LARGEST)
    eventually(lambda: node.metric(UUIDS) > 0)
    with vanished_reader(node), vanished_watcher(node):
        node.process.terminate()
        node.ends_cleanly()
    with pytest.raises(grpc.RpcError):
        list(unread)


def test_draining_lets_a_call_end(start):
    node = start("--layout tick=1000,time=32,sequence=1")
    waiting = node.ids.Mint.future(MintRequest(count=8))
    eventually(lambda: node.metric("sequence_waits_total") > 0)
    node.process.terminate()
    assert len(waiting.result().ids) == 8
    node.ends_cleanly()


def test_a_node_serves_through_its_delay_and_then_ends_its_streams(start):
    node = start("--shutdown-delay-ms 600000")
    changes = node.watch()
    assert next(changes) == "SERVING"
    node.process.terminate()
    assert [next(changes), node.status()] == ["NOT_SERVING"] * 2

    is_reading = threading.Event()

    def read():
        for _ in node.ids.Stream(StreamRequest(count=1000), timeout=PATIENCE_SECONDS):
            is_reading.set()

    with ThreadPoolExecutor() as threads:
        reading = threads.submit(read)
        assert is_reading.wait(PATIENCE_SECONDS)
        node.process.terminate()
        for rest in [reading.result, changes.__next__]:
            with fails("UNAVAILABLE", "closed", "shutting down"):
                rest()
    node.ends_cleanly()
