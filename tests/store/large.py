"""A large run made in SQL, for the tests and the benchmark of what must not grow with a run."""

import sqlite3
from contextlib import closing


def add_copies(path, copies):
    """Add run 2 to a store of one run: its cases and traces, that many times over, under new user ids."""
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; PRAGMA cache_size = -500000")
        [(cases, traces)] = db.execute("SELECT (SELECT max(id) FROM cases), (SELECT max(id) FROM traces)")
        db.execute("CREATE TEMP TABLE copies (n INTEGER PRIMARY KEY)")
        db.executemany("INSERT INTO copies VALUES (?)", [(n + 1,) for n in range(copies)])

        def copy(table, source="copies CROSS JOIN seed", **changes):
            db.execute(f"CREATE TEMP TABLE seed AS SELECT rowid AS place, * FROM {table} ORDER BY rowid")
            names = list(dict.fromkeys([*changes, *(row[1] for row in db.execute(f"PRAGMA table_info({table})"))]))
            values = ", ".join(changes.get(name, name) for name in names)
            db.execute(f"INSERT INTO {table} ({', '.join(names)}) SELECT {values} FROM {source}")
            db.execute("DROP TABLE seed")

        user = "user || '-' || n"
        copy("runs", "seed", id="2", planned=f"planned * {copies}", done=f"done * {copies}")
        copy("cases", id=f"id + n * {cases}", run="2", user=user, body=f"json_set(body, '$.user', {user})")
        copy("traces", id=f"id + n * {traces}", run="2", user=user, case_id=f"case_id + n * {cases}")
        copy("details", trace=f"trace + n * {traces}")
        copy("steps", trace=f"trace + n * {traces}")
        copy("search", rowid=f"place + n * {traces}")
        db.commit()
        db.execute("PRAGMA journal_mode = WAL")


def lend_report(path):
    """Give run 2 the saved report of run 1, which has the same size and is far quicker to work out."""
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("REPLACE INTO summaries SELECT 2, revision, body FROM summaries WHERE run = 1")
