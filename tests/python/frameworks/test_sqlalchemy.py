import os
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import NullPool, create_engine, insert, select
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedAsDataclass, Session

import snowmint
from programs import python
from snowmint.sqlalchemy import snowflake_column
from support import fails, increasing

pytestmark = pytest.mark.shipped

ALEMBIC_SETTINGS = """
import os
from models import Base
target_metadata = Base.metadata
config.set_main_option("sqlalchemy.url", os.environ["DATABASE_URL"])
"""


def alembic(*arguments):
    return python("-m", "alembic", "--quiet", *arguments)


@pytest.mark.usefixtures("samples")
def test_alembic_makes_no_serial_takes_no_lease_and_then_finds_no_change(database, has_pool):
    alembic("init", "migrations")
    for file, old, new in [
        (Path("migrations/env.py"), "target_metadata = None", ALEMBIC_SETTINGS),
        (Path("alembic.ini"), "level = INFO", "level = WARNING"),
    ]:
        file.write_text(file.read_text().replace(old, new))
    alembic("revision", "--autogenerate", "--rev-id=1", "--message=orders")
    assert "snowmint" not in Path("migrations/versions/1_orders.py").read_text()
    alembic("upgrade", "head")
    assert not has_pool()

    columns = database.execute(
        "SELECT data_type, column_default, is_identity FROM information_schema.columns"
        " WHERE table_name = 'orders'"
    )
    assert columns.fetchall() == [("bigint", None, "NO")] * 2
    with pytest.raises(psycopg.errors.NotNullViolation):
        database.execute("INSERT INTO orders DEFAULT VALUES")

    python("-c", "import models; models.ids.next()")
    assert has_pool()
    alembic("check")
    assert "1 passed" in python("-m", "pytest", "-q", "test_orders.py")


@pytest.fixture
def ids(database):
    with snowmint.Snowflake(os.environ["SNOWMINT_LEASER"], workers="5", lazy=True) as ids:
        yield ids


@pytest.fixture
def session(database):
    with Session(create_engine(os.environ["DATABASE_URL"], poolclass=NullPool)) as session:
        yield session


def test_every_kind_of_insert_mints_once_for_each_row_without_an_id(ids, session):
    class Base(DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id: Mapped[int] = snowflake_column(ids)
        number: Mapped[int]

    Base.metadata.create_all(session.connection())
    orders = [Order(number=number) for number in range(3)]
    assert (orders[0].id, ids.stats().worker) == (None, None)
    session.add_all([Order(id=7, number=-1), *orders])
    session.flush()
    session.execute(insert(Order), [{"number": 3}, {"number": 4}])
    session.execute(insert(Order).values([{"number": 5}, {"number": 6}]))
    given, *minted = session.scalars(select(Order.id).order_by(Order.number))
    assert (given, len(minted), ids.stats().ids) == (7, 7, 7)
    assert increasing(minted)
    assert minted[:3] == [order.id for order in orders]
    assert {snowmint.decode(id).worker for id in minted} == {5}


def test_options_reach_the_column_of_a_dataclass(ids, session):
    class Base(MappedAsDataclass, DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id: Mapped[int] = snowflake_column(ids, name="order_id", init=False)
        receipt: Mapped[int] = snowflake_column(ids, primary_key=False, init=False)

    Base.metadata.create_all(session.connection())
    session.add(order := Order())
    session.flush()
    assert Order.__table__.primary_key.columns.keys() == ["order_id"]
    assert 0 < order.id < order.receipt


def test_what_is_no_generator_is_refused_at_once_and_not_shown():
    with fails("invalid_argument", "got a str", "the generator itself") as caught:
        snowflake_column("postgres://app:s3cret@127.0.0.1/shop")
    assert "s3cret" not in caught[0].message
