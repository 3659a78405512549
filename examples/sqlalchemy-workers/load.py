"""Loads text files into a database, on a pool of processes, and prints the newest documents.

Usage: load.py DATABASE_URL FILE...
"""

import multiprocessing
import os
import sys
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from uuid import UUID

from sqlalchemy import ForeignKey, NullPool, create_engine, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

import snowmint
from snowmint.sqlalchemy import snowflake_column

# A forked process leases its own worker at first use, and a spawned one runs this line again.
ids = snowmint.Snowflake(os.environ.get("LOAD_LEASER", "local"), lazy=True)


class Base(DeclarativeBase):
    pass


class Document(Base):
    __tablename__ = "documents"

    id: Mapped[int] = snowflake_column(ids)
    name: Mapped[str]


class Line(Base):
    __tablename__ = "lines"

    # UUIDv7s increase within a process, so they keep a document's lines in order.
    id: Mapped[UUID] = mapped_column(primary_key=True, default=snowmint.uuid7)
    document_id: Mapped[int] = mapped_column(ForeignKey(Document.id), index=True)
    text: Mapped[str]


def load(url: str, file: Path) -> None:
    document = Document(name=file.name)
    lines = file.read_text().splitlines()
    with Session(create_engine(url, poolclass=NullPool)) as session, session.begin():
        session.add(document)
        session.flush()
        session.add_all(Line(document_id=document.id, text=text) for text in lines)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit("usage: load.py DATABASE_URL FILE...")
    url, files = sys.argv[1], map(Path, sys.argv[2:])
    # Without a pool, no process inherits another's connection.
    engine = create_engine(url, poolclass=NullPool)
    Base.metadata.create_all(engine)
    with multiprocessing.Pool(4, maxtasksperchild=2) as pool:
        pool.map(partial(load, url), files, chunksize=1)

    # The primary key is also an index by time.
    least, _ = snowmint.bounds(datetime.now(UTC) - timedelta(hours=1))
    newest = select(Document).where(Document.id >= least).order_by(Document.id.desc())
    with Session(engine) as session:
        for document in session.scalars(newest):
            print(document.id, snowmint.decode(document.id).worker, document.name, sep="\t")


if __name__ == "__main__":
    main()
