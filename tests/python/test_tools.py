"""Tools that fake the time, mock a module, import again or repackage a program."""

import modulefinder
import subprocess
import sys
from pathlib import Path

import pytest

import snowmint
from support import PATIENCE_SECONDS, run

UNDER_FREEZEGUN = """
    import asyncio, time
    from freezegun import freeze_time
    from snowmint import Blocks, Snowflake, SnowmintError
    from support import RecordingLeaser

    class Slow(RecordingLeaser):
        def acquire(self, request):
            time.sleep(0.05)
            return super().acquire(request)

    def outcome(call):
        try:
            return type(call()).__name__
        except SnowmintError as error:
            return error.code

    def awaited(ids, count):
        async def mint():
            return [await ids.next_async() for _ in range(count)][-1]
        return asyncio.run(mint())

    def plain(ids, count):
        return ids.batch(count)[-1]

    with freeze_time("2025-06-01"):
        for mint in (awaited, plain):
            one_a_tick = "sequence=0"
            frozen = lambda: time.time_ns() // 10**6
            for ids in [
                Snowflake(Slow(), lazy=True),
                Snowflake("local", layout=one_a_tick, lazy=True),
                Blocks("local", "tickets", block_size=1, lazy=True),
                Snowflake("fixed:7", layout=one_a_tick, clock=frozen, lazy=True),
            ]:
                with ids:
                    print(outcome(lambda: mint(ids, 5)))
"""


@pytest.mark.shipped
def test_every_wait_ends_under_freezegun():
    assert run(UNDER_FREEZEGUN).split() == ["int", "int", "int", "sequence_exhausted"] * 2


def test_a_wait_on_a_running_clock_takes_no_thread_of_the_executor():
    program = """
        import asyncio, threading, snowmint

        async def main():
            with snowmint.Snowflake("fixed:7", layout="sequence=0") as ids:
                for _ in range(20):
                    await ids.next_async()
                print(ids.stats().sequence_waits > 0, threading.active_count())

        asyncio.run(main())
    """
    assert run(program) == "True 1"


@pytest.mark.parametrize("first", ["", "import snowmint", "import snowmint; snowmint.uuid7()"])
@pytest.mark.parametrize("mock", ["", "autospec=True", "new=type('Fake', (uuid.UUID,), {})"])
def test_a_mocked_uuid_class_changes_nothing(first, mock):
    program = f"""
        {first}
        import uuid
        from unittest import mock
        real = uuid.UUID
        with mock.patch("uuid.UUID", {mock}):
            import snowmint
            during = snowmint.uuid7()
            assert snowmint.uuid7_timestamp_ms(during) == during.int >> 80
        after = snowmint.uuid7()
        print(type(during) is type(after) is real, during < after, after.is_safe.name)
    """
    assert run(program) == "True True unknown"


def test_a_mocked_uuid_module_fails_only_the_calls_that_need_it_and_only_meanwhile():
    program = """
        import sys
        from unittest import mock
        sys.modules["uuid"] = mock.MagicMock()
        import snowmint
        from support import fails
        with fails("unsupported", "`uuid` has been replaced"):
            snowmint.uuid7()
        print(len(snowmint.uuid7_str()))
        del sys.modules["uuid"]
        print(snowmint.uuid7().version)
    """
    assert run(program).split() == ["36", "7"]


def test_a_second_import_gives_the_classes_that_are_raised_and_returned():
    program = """
        import pickle, sys
        import snowmint as first
        first.uuid7()
        for name in [name for name in sys.modules if name.startswith(("snowmint", "uuid"))]:
            del sys.modules[name]
        import snowmint
        import uuid
        from support import RecordingLeaser, fails

        with fails("invalid_id") as caught:
            snowmint.decode("id")
        assert isinstance(caught[0], first.SnowmintError)
        with snowmint.Snowflake(leaser := RecordingLeaser()) as ids:
            made = [ids.stats(), snowmint.decode(ids.next()), leaser.calls[0][1], snowmint.uuid7()]
        classes = [snowmint.Stats, snowmint.Decoded, snowmint.LeaseRequest, uuid.UUID]
        print([type(it) for it in made] == classes, pickle.loads(pickle.dumps(made)) == made)
    """
    assert run(program) == "True True"


@pytest.mark.parametrize("first", ["", "import snowmint"])
def test_a_sub_interpreter_is_refused_and_the_main_one_works(first):
    program = f"""
        {first}
        import sys
        if sys.version_info < (3, 13):
            import _xxsubinterpreters as interpreters
            other = interpreters.create(isolated=False)
        else:
            import _interpreters as interpreters
            other = interpreters.create("legacy")
        interpreters.run_string(other, '''if True:
            try:
                import snowmint
            except ImportError as error:
                print(error, flush=True)
        ''')
        interpreters.destroy(other)
        import gc, snowmint
        gc.collect()
        print(snowmint.Snowflake("local").next() > 0)
    """
    refusal, in_main = run(program).splitlines()
    assert ("sub-interpreter" in refusal, in_main) == (True, "True")


def test_a_tool_that_only_reads_the_code_finds_every_module():
    package = Path(snowmint.__file__).parent
    finder = modulefinder.ModuleFinder([str(package.parent)])
    # Only the adapters import the module that they share.
    finder.import_hook("snowmint", fromlist=["pydantic"])
    shipped = {f"snowmint.{file.stem}" for file in package.glob("_[!_]*.py")}
    assert {"snowmint._support"} < shipped < set(finder.modules)
    # It was not shown the standard library, so it lists what it would have taken from there.
    assert "snowmint._support" in finder.badmodules["uuid"]


FROZEN_PROGRAM = """
import asyncio, importlib.util, snowmint

with snowmint.Snowflake("local", workers="7") as ids:
    print(snowmint.decode(asyncio.run(ids.next_async())).worker, snowmint.uuid7().version)
try:
    snowmint.decode("id")
except snowmint.SnowmintError as error:
    print(error.code)
print([name for name in ("django", "pydantic", "sqlalchemy") if importlib.util.find_spec(name)])
"""


@pytest.mark.parametrize(
    ("form", "program"),
    [
        pytest.param("--onedir", "dist/app/app", marks=pytest.mark.shipped),
        pytest.param("--onefile", "dist/app", marks=pytest.mark.soak),
    ],
)
def test_a_program_that_pyinstaller_has_frozen_mints_and_holds_no_framework(form, program):
    Path("app.py").write_text(FROZEN_PROGRAM)
    assert run(FROZEN_PROGRAM).endswith("['django', 'pydantic', 'sqlalchemy']")
    build = [sys.executable, "-m", "PyInstaller", "--log-level=ERROR", form, "app.py"]
    subprocess.run(build, check=True, timeout=5 * PATIENCE_SECONDS)
    output = subprocess.check_output([program], text=True, timeout=PATIENCE_SECONDS)
    assert output.splitlines() == ["7 7", "invalid_id", "[]"]
