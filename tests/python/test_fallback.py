"""The manual's recipe for falling back to a counter, with a real pool that has no worker free."""

import re
import sqlite3

import pytest

import snowmint
from support import ROOT, fails, wait_until

SECTION = (ROOT / "docs/counters.md").read_text().split("## Falling back to a counter")[1]
RECIPE = re.findall(r"```python\n(.*?)```", SECTION, re.DOTALL)[0]


def follow(recipe):
    names = {}
    exec(recipe, names)
    return names


def test_ids_and_numbers_share_a_column_while_leases_come_and_go():
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY)")
    # Only one worker, so that a rival can take them all.
    recipe = RECIPE.replace("lazy=True", 'lazy=True, workers="0"')

    def insert(program):
        new_id = program["next_id"]()
        database.execute("INSERT INTO orders VALUES (?)", [new_id])
        return "counter" if new_id < program["LIMIT"] else "lease"

    with snowmint.Snowflake("local", workers="0", permanent=True) as rival:
        database.executemany("INSERT INTO orders VALUES (?)", [[id] for id in rival.batch(100)])
        first, second = follow(recipe), follow(recipe)
        assert {insert(program) for program in [first, second] * 10} == {"counter"}
    wait_until(lambda: insert(first) == "lease")
    assert [insert(second), insert(first)] == ["counter", "lease"]
    for program in first, second:
        program["ids"].close()
    database.close()


def test_each_side_stays_on_its_side_of_the_limit():
    limit = follow(RECIPE)["LIMIT"]
    program = follow(RECIPE.replace('"order-ids"', f'"high", start={limit - 1}'))
    program["ids"].close()
    assert program["next_id"]() == limit - 1
    with pytest.raises(OverflowError):
        program["next_id"]()

    in_first_day = snowmint.decode(limit - 1).timestamp_ms
    with fails("invalid_argument", "after_id"):
        snowmint.Snowflake("fixed:1", after_id=limit, clock=lambda: in_first_day)
