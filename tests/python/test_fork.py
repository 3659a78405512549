import json

import pytest

import snowmint
from support import run

FORKING = """
    import ctypes, json, os, sys, warnings
    import snowmint
    from support import RecordingLeaser, wait_until

    # Python warns of a fork beside any native thread.
    warnings.simplefilter("ignore", DeprecationWarning)

    def in_children(work, fork=os.fork, count=4):
        '''Returns what `work` gives in each child. All of them live until the last has worked.'''
        gate, opener = os.pipe()
        results, children = [], []
        for _ in range(count):
            reader, writer = os.pipe()
            if (child := fork()) == 0:
                os.close(opener)
                try:
                    result = work()
                except snowmint.SnowmintError as error:
                    result = error.code
                with open(writer, "w") as pipe:
                    json.dump(result, pipe)
                os.read(gate, 1)
                os._exit(0)
            os.close(writer)
            with open(reader) as pipe:
                results.append(json.load(pipe))
            children.append(child)
        os.close(opener)
        assert [os.waitpid(child, 0)[1] for child in children] == [0] * count
        return results
"""


@pytest.mark.parametrize("fork", ["os.fork", "ctypes.PyDLL(None).fork"])
def test_children_mint_on_workers_and_randomness_of_their_own(fork):
    program = """
    ids = snowmint.Snowflake("local")
    def work():
        return [ids.batch(1000), snowmint.uuid7_str_batch(1000), str(snowmint.uuid4())]
    work()
    print(json.dumps([*in_children(work, eval(sys.argv[1])), work()]))
    """
    snowflakes, sevens, fours = zip(*json.loads(run(FORKING + program, fork)), strict=True)
    assert len({snowmint.decode(batch[0]).worker for batch in snowflakes}) == 5
    assert len(set().union(*snowflakes)) == 5000
    assert len({text[-12:] for batch in sevens for text in batch}) == 5000
    assert len(set(fours)) == 5


@pytest.mark.parametrize("fork", ["os.fork", "ctypes.PyDLL(None).fork"])
def test_a_child_drops_the_blocks_that_it_inherits(fork):
    program = """
    tickets = snowmint.Blocks("local", "tickets", block_size=100)
    tickets.next()
    print(json.dumps([*in_children(tickets.next, eval(sys.argv[1])), tickets.next()]))
    """
    assert json.loads(run(FORKING + program, fork)) == [101, 201, 301, 401, 2]


def test_a_child_logs_its_own_lines_and_none_of_its_parents():
    program = """
    import logging, threading
    parent, lines, is_stuck = os.getpid(), [], threading.Event()

    def stick_in_the_parent(record):
        if os.getpid() == parent:
            is_stuck.set()
            threading.Event().wait()
        lines.append(record.getMessage().split(" from ")[0])

    logging.getLogger("snowmint").setLevel(logging.DEBUG)
    logging.getLogger("snowmint").addFilter(stick_in_the_parent)
    held = [snowmint.Snowflake("local", workers=worker) for worker in "12"]
    is_stuck.wait()

    def work():
        snowmint.Snowflake("local", workers="3")
        wait_until(lambda: lines)
        return lines

    print(*in_children(work, count=1))
    """
    assert run(FORKING + program) == "['leased worker 3']"


def test_copies_of_a_uuid_generator_part_even_on_a_frozen_clock():
    program = """
    generator = snowmint.Uuid7Generator(clock=lambda: 1718150400000)
    def work():
        return str(generator.next())
    work()
    print(len({*in_children(work), work()}))
    """
    assert run(FORKING + program) == "5"


def test_a_process_pool_needs_no_hook():
    program = """
        import multiprocessing, snowmint
        ids = snowmint.Snowflake("local", lazy=True)

        def work(_):
            return ids.batch(1000)

        with multiprocessing.get_context("fork").Pool(3, maxtasksperchild=1) as pool:
            print(len(set().union(*pool.map(work, range(9), 1))), ids.stats().worker)
    """
    assert run(program) == "9000 None"


@pytest.mark.parametrize("arguments", ["'fixed:7'", "'local', permanent=True", "RecordingLeaser()"])
def test_a_child_that_cannot_lease_safely_gets_forked(arguments):
    program = f"""
    ids = snowmint.Snowflake({arguments})
    ids.next()
    print(*in_children(ids.next, count=1), ids.next() > 0)
    """
    assert run(FORKING + program) == "forked True"


def test_a_fork_safe_leaser_is_asked_again_in_the_child():
    program = """
    leaser = RecordingLeaser()
    leaser.fork_safe = True
    ids = snowmint.Snowflake(leaser)
    print(*in_children(lambda: ids.next() and leaser.names(), count=1)[0])
    """
    assert run(FORKING + program) == "acquire acquire"


def test_a_childs_normal_exit_leaves_the_parents_lease_alone():
    program = """
    ids = snowmint.Snowflake("local", workers="4")
    if os.fork() == 0:
        sys.exit()
    assert os.wait()[1] == 0
    try:
        snowmint.Snowflake("local", workers="4", acquire_timeout_ms=200)
    except snowmint.SnowmintError as error:
        print(error.code)
    """
    assert run(FORKING + program) == "no_free_worker"
