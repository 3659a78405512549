"""What the tests share. The programs that they start can import it too."""

import contextlib
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import snowmint

TESTS = Path(__file__).parent
ROOT = TESTS.parent.parent
T = 1718150400000
# Only ever reached by a test that would otherwise hang.
PATIENCE_SECONDS = 60


class ManualClock:
    def __init__(self, now_ms=T):
        self.now_ms = now_ms

    def __call__(self):
        return self.now_ms


class RecordingLeaser:
    """Grants what is asked for on worker 3, and remembers every call."""

    def __init__(self):
        self.calls = []

    def names(self):
        return [name for name, *_ in self.calls]

    def grant(self, request):
        return snowmint.Lease(
            worker=3, not_before_ms=request.now_ms, not_after_ms=request.until_ms, token="ticket"
        )

    def acquire(self, request):
        self.calls.append(("acquire", request))
        return self.grant(request)

    def renew(self, lease, request):
        self.calls.append(("renew", lease, request))
        return self.grant(request)

    def release(self, lease, last_used_ms):
        self.calls.append(("release", lease, last_used_ms))


@contextlib.contextmanager
def fails(code, *mentions):
    """Expects a SnowmintError, and yields a list that then holds it."""
    caught = []
    try:
        yield caught
    except snowmint.SnowmintError as error:
        caught.append(error)
    assert caught, f"expected {code}, but nothing was raised"
    assert caught[0].code == code, caught[0]
    for text in mentions:
        assert text in caught[0].message, caught[0]


def expect_warnings():
    """For a program whose lease may fail, which would otherwise say so on standard error."""
    import logging

    logging.getLogger("snowmint").addHandler(logging.NullHandler())


def increasing(values):
    values = list(values)
    return len(values) > 1 and values == sorted(set(values))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


@contextlib.contextmanager
def started(program, *arguments):
    """Runs `program` in a new interpreter, with pipes to talk to it."""
    with subprocess.Popen(
        [sys.executable, "-u", "-c", textwrap.dedent(program), *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, "PYTHONPATH": str(TESTS)},
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process):
    """Returns the rest of a program's output. It must end well, and complain of nothing."""
    output, errors = process.communicate(timeout=PATIENCE_SECONDS)
    assert (process.returncode, errors) == (0, ""), errors
    return output.strip()


def run(program, *arguments):
    with started(program, *arguments) as process:
        return finish(process)
