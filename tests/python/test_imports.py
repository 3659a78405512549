"""Importing is quick, because `uuid` waits for the first `uuid.UUID`."""

from support import run

# Holds up the import of `uuid`, in a thread: that of a first `uuid7()`, or the program's own.
HALF_IMPORTED = """
    import os, sys, threading, time, warnings
    import snowmint
    warnings.simplefilter("ignore", DeprecationWarning)
    has_begun, may_end = threading.Event(), threading.Event()

    class Slow:
        def find_spec(self, name, *_):
            if name == "uuid":
                from importlib.machinery import PathFinder
                spec = PathFinder.find_spec(name)
                execute = spec.loader.exec_module
                spec.loader.exec_module = lambda it: (has_begun.set(), may_end.wait(), execute(it))
                return spec

    def mint_in_child(fork):
        if (child := fork()) == 0:
            try:
                print(snowmint.uuid7().version)
            except snowmint.SnowmintError as error:
                print(error.code, len(snowmint.uuid7_str()))
            os._exit(0)
        may_end.set()
        os.waitpid(child, 0)

    sys.meta_path.insert(0, Slow())
    by_snowmint = sys.argv[1] == "snowmint"
    threading.Thread(target=snowmint.uuid7 if by_snowmint else lambda: __import__("uuid")).start()
    has_begun.wait()
"""


def test_importing_loads_no_module_but_our_own():
    program = """
        import sys, atexit, os
        modules = set(sys.modules)
        import snowmint
        print(sorted(name for name in set(sys.modules) - modules if "snowmint" not in name))
    """
    assert run(program) == "[]"


def test_only_a_uuid_object_makes_a_call_import_anything():
    program = """
        import sys, snowmint
        modules = set(sys.modules)
        snowmint.uuid7_timestamp_ms(snowmint.uuid7_str()), snowmint.bounds("2025-01-01")
        ids = snowmint.Snowflake("fixed:7", clock=lambda: 1718150400000)
        repr(ids.stats()), snowmint.decode(ids.next())
        snowmint.Blocks("local", "tickets").next()
        print(set(sys.modules) - modules, type(snowmint.uuid7()) is sys.modules["uuid"].UUID)
    """
    assert run(program) == "set() True"


def test_a_fork_waits_for_our_import():
    program = """
    threading.Timer(0.3, may_end.set).start()
    mint_in_child(os.fork)
    """
    assert run(HALF_IMPORTED + program, "snowmint") == "7"


def test_the_child_of_a_bare_fork_during_the_import_fails_and_does_not_hang():
    program = """
    import ctypes
    time.sleep(0.3)
    mint_in_child(ctypes.PyDLL(None).fork)
    """
    assert run(HALF_IMPORTED + program, "snowmint") == "forked 36"


def test_a_child_that_was_forked_during_the_programs_own_import_fails_and_does_not_hang():
    assert run(HALF_IMPORTED + "\n    mint_in_child(os.fork)", "program") == "forked 36"


def test_a_child_makes_the_import_that_its_parent_never_needed():
    program = """
        import os, snowmint
        if os.fork() == 0:
            print(snowmint.uuid7().version)
            os._exit(0)
        os.wait()
    """
    assert run(program) == "7"


def test_while_the_interpreter_ends_a_first_uuid_needs_its_module_imported_before():
    program = """
        import snowmint

        class Last:
            def __del__(self, mint=snowmint.uuid7, failure=snowmint.SnowmintError):
                try:
                    print(mint().version)
                except failure as error:
                    print(error.code, "import `uuid` before" in error.message)

        last = Last()
    """
    assert run("\n        import uuid" + program) == "7"
    assert run(program) == "unsupported True"
