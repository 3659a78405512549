import ast
import pickle
import sys
import sysconfig
from pathlib import Path

import pytest

import snowmint
from support import ROOT, fails, run


def test_the_installed_package_is_under_test_and_ships_its_types():
    folder = Path(snowmint.__file__).parent
    assert folder.parent.samefile(sysconfig.get_path("platlib"))
    assert not folder.resolve().is_relative_to(ROOT.resolve())
    assert {"py.typed", "_native.pyi"} <= {file.name for file in folder.iterdir()}


@pytest.mark.parametrize("name", snowmint.__all__)
def test_a_public_name_is_written_down_as_public(name):
    value = getattr(snowmint, name)
    assert (value.__module__, value.__qualname__) == ("snowmint", name)
    assert pickle.loads(pickle.dumps(value)) is value


def test_nothing_else_is_public():
    # In a new interpreter, since an adapter that was imported is an attribute too.
    names = run("import snowmint; print(*dir(snowmint))").split()
    assert [name for name in names if not name.startswith("_")] == sorted(snowmint.__all__)


@pytest.mark.parametrize(("name", "arguments"), [("Snowflake", []), ("Blocks", ["tickets"])])
def test_every_option_in_the_stub_is_taken(name, arguments):
    """stubtest cannot tell, since the native signature ends in `**options`."""
    stub = ast.parse(Path(snowmint.__file__).with_name("_native.pyi").read_text())
    new = next(node for node in stub.body if getattr(node, "name", "") == name).body[0]
    options = dict.fromkeys(argument.arg for argument in new.args.kwonlyargs)
    assert "acquire_timeout_ms" in options
    with getattr(snowmint, name)("local", *arguments, **options) as ids:
        assert ids.next() > 0


@pytest.mark.shipped
def test_the_shipped_wheel_has_no_test_hook():
    assert not hasattr(snowmint._native, "force_panic")


@pytest.mark.test_hooks
def test_a_panic_arrives_as_internal_and_the_host_lives_on():
    with fails("internal", "forced by a test"):
        snowmint._native.force_panic()
    assert snowmint.uuid7().version == 7


@pytest.mark.free_threaded
def test_importing_leaves_the_gil_off():
    assert not sys._is_gil_enabled()
    assert run("import sys, snowmint; print(sys._is_gil_enabled())") == "False"
