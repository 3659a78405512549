import re
import subprocess
import sys
from array import array

import pytest

import snowmint
from support import PATIENCE_SECONDS, ROOT, increasing, run

pytestmark = pytest.mark.shipped

SAMPLES = [
    pytest.param(sample, id=f"{page.name} {number}")
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    for number, sample in enumerate(
        re.findall(r"^ *```python\n(.*?)^ *```", page.read_text(), re.MULTILINE | re.DOTALL), 1
    )
]


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_runs(sample):
    run(sample)


def example(*arguments):
    command = [sys.executable, ROOT / "examples/shared-pool/mint.py", *arguments]
    return subprocess.run(command, capture_output=True, timeout=PATIENCE_SECONDS)


def test_the_example_writes_increasing_ids():
    result = example("local", "6", "3000", "50")
    ids = array("Q", result.stdout)
    assert (result.returncode, len(ids) % 4096) == (0, 0)
    assert increasing(ids)
    assert snowmint.decode(ids[0]).worker == 6


def test_the_example_reports_an_error():
    result = example("locl", "6", "3000", "50")
    assert (result.returncode, result.stderr[:16]) == (1, b"invalid_argument")
