"""Queries of SQLite, and of a PostgreSQL server that is started here on loopback."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from evalreport.errors import Failure, Refusal
from tests.inputs.folder import BY_ID, SCORED, probability

TABLE = """CREATE TABLE scored (id BIGINT, day DATE, y BOOLEAN, s NUMERIC, note TEXT);
INSERT INTO scored VALUES (9007199254740993, '2024-01-31', TRUE, 0.9, ':today 5%'),
  (9007199254740992, '2024-01-31', FALSE, 0.25, ':today 5%'), (3, '2024-01-30', TRUE, 0.5, NULL);"""


@pytest.fixture(scope="module")
def postgres():
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    assert found, "Install PostgreSQL, as scripts/system-packages.sh does."
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as home, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(home, "password").write_text("hunter2")
        if user:
            shutil.chown(home, user)

        def control(*arguments):
            subprocess.run([found, "-D", "data", *arguments], cwd=home, user=user, check=True, capture_output=True)

        control("initdb", "-o", "-U ann -A password --pwfile=password --no-sync")
        control("start", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k ''")
        try:
            url = f"postgresql://ann:hunter2@127.0.0.1:{port}/postgres"
            with psycopg.connect(url) as connection:
                connection.execute(TABLE)
            yield url
        finally:
            control("stop", "-m", "immediate")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, folder):
    if request.param == "postgres":
        return request.getfixturevalue("postgres")
    with closing(sqlite3.connect("scores.db")) as connection:
        connection.executescript(TABLE)
    return "sqlite:///scores.db"


def queried(folder, url, sql, **keys):
    return folder.load(dataset=BY_ID | {"path": url, "sql": sql}, model=SCORED, **keys)


def test_variables_are_bound_and_quoted_text_is_left_alone(folder, database):
    sql = "SELECT * FROM scored WHERE day = :today AND note = ':today 5%' ORDER BY s"
    loaded = queried(folder, database, sql, vars={"today": "2024-01-31"})
    assert probability(loaded) == [0.25, 0.9]
    assert loaded.sample.target.tolist() == [0, 1]
    assert "hunter2" not in repr(loaded)


def test_a_variable_is_a_value_and_never_sql(folder, database):
    with pytest.raises(Refusal, match="no rows"):
        queried(folder, database, "SELECT * FROM scored WHERE note = :note", vars={"note": "x' OR '1' = '1"})
    with pytest.raises(Refusal, match="Write :name"):
        queried(folder, database, "SELECT * FROM scored WHERE day = '${today}'")


@pytest.mark.parametrize("sql", ["DELETE FROM scored RETURNING *", "DROP TABLE scored", "COMMIT; DELETE FROM scored"])
def test_queries_only_read(folder, database, sql):
    with pytest.raises(Refusal):
        queried(folder, database, sql)
    assert len(probability(queried(folder, database, "SELECT * FROM scored"))) == 3


def test_a_wrong_password_is_not_printed(folder, postgres):
    with pytest.raises(Failure, match="Could not connect") as raised:
        queried(folder, postgres.replace("hunter2", "hunter3"), "SELECT * FROM scored")
    assert "hunter" not in str(raised.value)


def test_an_absent_sqlite_file_is_not_created(folder):
    with pytest.raises(Refusal, match="no such database"):
        queried(folder, "sqlite:///none.db", "SELECT 1")
    assert not (folder.path / "none.db").exists()
