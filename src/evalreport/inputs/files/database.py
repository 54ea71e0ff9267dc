"""The rows of a query, which runs read-only."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from evalreport.errors import Failure, Problem, Refusal
from evalreport.inputs.files.content import Content
from evalreport.inputs.files.nested import read_records
from evalreport.inputs.files.parts import shown_name
from evalreport.inputs.files.wanted import Wanted
from evalreport.inputs.findings import quoted
from evalreport.spec.credentials import HIDDEN, credentials_in
from evalreport.spec.model import FileOptions, Origin
from evalreport.spec.variables import PARAMETER

# SQLite asks before each step of a statement. These only read.
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)


def read_query(address: str, origin: Origin, options: FileOptions, wanted: Wanted) -> Content:
    name = shown_name(address)
    try:
        import sqlalchemy as sa
    except ImportError:
        raise Failure(f"{name}: To read a database, install evalreport[sql].") from None
    # Each name becomes a parameter of its own, even before PostgreSQL's `::`, and a colon in quotes stays one.
    query = PARAMETER.sub(
        lambda found: f"(:{found[1]})" if found[1] else found[0].replace(":", r"\:"), options.sql or ""
    )
    with _connected(address, origin) as connection:
        try:
            result = connection.execute(sa.text(query), dict(origin.bound))
            names, rows = tuple(result.keys()), result.fetchall()
        except sa.exc.SQLAlchemyError as error:
            if getattr(error, "connection_invalidated", False):
                raise Failure(f"{name}: The connection was lost: {_reason(error, address)}.") from None
            raise Refusal(Problem(f"The query failed: {_reason(error, address)}.", "Check `sql`.", name)) from None
    if repeated := [column for column, times in Counter(names).items() if times > 1 and column in wanted.names]:
        raise Refusal(Problem(f"Several columns are named {quoted(repeated[0])}.", "Rename one with AS.", name))
    if not rows:
        raise Refusal(Problem("The query gave no rows.", "Check it and its variables.", name))
    return read_records([dict(zip(names, row, strict=True)) for row in rows], name, options, wanted)


@contextmanager
def _connected(address: str, origin: Origin) -> Iterator[Any]:
    """Nothing is ever committed, and a database that can refuse writing is told to."""
    import sqlalchemy as sa

    name = shown_name(address)
    try:
        url = sa.make_url(re.sub("^postgres(ql)?:", "postgresql+psycopg:", address))
        is_file = url.get_backend_name() == "sqlite"
        how = {"creator": partial(_opened_sqlite, origin.path(url.database or ""), name)} if is_file else {}
        connection = sa.create_engine(url, poolclass=sa.NullPool, **how).connect()
    except (sa.exc.ArgumentError, ValueError):
        raise Refusal(
            Problem("This is no URL that SQLAlchemy knows.", "Check it, and install its driver.", name)
        ) from None
    except ImportError as error:
        raise Failure(f"{name}: Install this database's driver, {error.name}.") from None
    except sa.exc.SQLAlchemyError as error:
        raise Failure(f"{name}: Could not connect: {_reason(error, address)}.") from None
    with connection:
        if url.get_backend_name() in ("postgresql", "mysql", "mariadb", "oracle"):
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        if is_file:
            own: Any = connection.connection.dbapi_connection
            own.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY)
        yield connection


def _opened_sqlite(path: Path, name: str) -> sqlite3.Connection:
    if not path.is_file():
        raise Refusal(Problem("There is no such database.", "Its path is relative to the spec's folder.", name))
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)


def _reason(error: Exception, address: str) -> str:
    reason = str(getattr(error, "orig", None) or error).strip().partition("\n")[0].rstrip(".")
    for secret in credentials_in(address):
        reason = reason.replace(re.split("[:=]", secret)[-1] or secret, HIDDEN)
    return reason
