"""The schema, as an append-only list. Never edit a released migration: add one."""

from sqlite_utils import Database, Migrations

from recflect.store.m006 import give_verdicts

APPLICATION_ID = 0x52464C43  # "RFLC"

migrations = Migrations("recflect")

_FIRST_SCHEMA = """
CREATE TABLE documents (hash TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created TEXT NOT NULL,
    settings TEXT NOT NULL,
    data TEXT NOT NULL,
    arms TEXT NOT NULL,
    catalogue TEXT NOT NULL REFERENCES documents,
    planned INTEGER NOT NULL DEFAULT 0,
    done INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    stop_requested INTEGER NOT NULL DEFAULT 0,
    problem TEXT NOT NULL DEFAULT ''
);
CREATE TABLE summaries (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    body TEXT NOT NULL
);
CREATE TABLE cases (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    user TEXT NOT NULL,
    kind TEXT NOT NULL,
    severity INTEGER NOT NULL,
    skipped TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX cases_of_run ON cases (run);
CREATE TABLE traces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    agent TEXT NOT NULL,
    user TEXT NOT NULL,
    kind TEXT NOT NULL,
    severity INTEGER NOT NULL,
    status TEXT NOT NULL,
    outcome TEXT NOT NULL,
    grounded INTEGER NOT NULL,
    robustness REAL,
    mark TEXT NOT NULL DEFAULT '',
    note TEXT NOT NULL DEFAULT '',
    UNIQUE (case_id, agent)
);
CREATE INDEX traces_of_user ON traces (run, user, agent);
CREATE INDEX traces_by_score ON traces (run, robustness);
CREATE TABLE details (
    trace INTEGER PRIMARY KEY REFERENCES traces ON DELETE CASCADE,
    text TEXT NOT NULL,
    audit TEXT NOT NULL,
    cost TEXT NOT NULL,
    scores TEXT
);
CREATE TABLE steps (trace INTEGER PRIMARY KEY REFERENCES traces ON DELETE CASCADE, body TEXT NOT NULL);
CREATE VIRTUAL TABLE search USING fts5(words, note, tokenize = 'unicode61 remove_diacritics 2')
"""


@migrations()
def m001_first_schema(db: Database) -> None:
    """`traces` is kept narrow, with its long texts in other tables, so that sorting 100,000 of them is quick."""
    for statement in _FIRST_SCHEMA.split(";"):
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")


@migrations()
def m002_jobs(db: Database) -> None:
    """Runs that are not comparisons, with their results; forks; and what a run has spent."""
    db.execute("ALTER TABLE runs ADD COLUMN job TEXT NOT NULL DEFAULT 'compare'")
    db.execute("ALTER TABLE runs ADD COLUMN parent INTEGER REFERENCES traces ON DELETE SET NULL")
    db.execute("ALTER TABLE runs ADD COLUMN spent REAL NOT NULL DEFAULT 0")
    db.execute("CREATE TABLE studies (run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, body TEXT NOT NULL)")
    db.execute("DROP INDEX traces_by_score")


@migrations()
def m003_audits(db: Database) -> None:
    """Verdicts, audits by checker, people's labels, the user's own metrics, and the auditor's exam."""
    db.execute("ALTER TABLE traces ADD COLUMN verdict TEXT")
    db.execute("ALTER TABLE traces ADD COLUMN label INTEGER")
    db.execute("ALTER TABLE details ADD COLUMN metrics TEXT")
    db.execute("ALTER TABLE runs ADD COLUMN exam TEXT")
    db.execute(
        "CREATE TABLE audits (trace INTEGER NOT NULL REFERENCES traces ON DELETE CASCADE, checker TEXT NOT NULL, "
        "body TEXT NOT NULL, PRIMARY KEY (trace, checker))"
    )


@migrations()
def m004_groups(db: Database) -> None:
    """Count and index traces by group, so that a list's length and first lines cost the same in a run of any size.

    Severity also numbers the cases of some jobs, so `level` puts all above 5 in one group.
    The indexes start with `outcome`, or SQLite would take them for queries that `traces_of_user` serves better.
    """
    db.execute("ALTER TABLE traces ADD COLUMN level INTEGER AS (min(severity, 6))")
    columns = "outcome, run, agent, kind, level, status, grounded, verdict"
    key = columns.replace("verdict", "coalesce(verdict, '')")
    db.execute(
        "CREATE TABLE trace_groups (outcome TEXT, run INTEGER REFERENCES runs ON DELETE CASCADE, agent TEXT, "
        "kind TEXT, level INTEGER, status TEXT, grounded INTEGER, verdict TEXT, size INTEGER NOT NULL, "
        "PRIMARY KEY (run, agent, kind, level, status, outcome, grounded, verdict)) WITHOUT ROWID"
    )
    db.execute(f"CREATE INDEX traces_by_case ON traces ({columns}, case_id)")
    db.execute(f"CREATE INDEX traces_by_score ON traces ({columns}, robustness)")
    db.execute("CREATE INDEX traces_marked ON traces (run) WHERE mark != '' OR note != ''")
    db.execute(f"INSERT INTO trace_groups SELECT {key}, count(*) FROM traces GROUP BY {columns}")
    row = "{0}.outcome, {0}.run, {0}.agent, {0}.kind, {0}.level, {0}.status, {0}.grounded, coalesce({0}.verdict, '')"
    join = f"INSERT INTO trace_groups VALUES ({row.format('new')}, 1) ON CONFLICT DO UPDATE SET size = size + 1;"
    leave = f"UPDATE trace_groups SET size = size - 1 WHERE ({columns}) = ({row.format('old')});"
    db.execute(f"CREATE TRIGGER trace_added AFTER INSERT ON traces BEGIN {join} END")
    changed = columns.replace("level", "severity")
    db.execute(f"CREATE TRIGGER trace_changed AFTER UPDATE OF {changed} ON traces BEGIN {leave} {join} END")
    db.execute(f"CREATE TRIGGER trace_deleted AFTER DELETE ON traces BEGIN {leave} END")


@migrations()
def m005_searches(db: Database) -> None:
    """How each search for a counterexample ended."""
    db.execute(
        "CREATE TABLE searches (run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, user TEXT NOT NULL, "
        "agent TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, user, agent))"
    )


@migrations()
def m006_safe(db: Database) -> None:
    """`safe` takes the place of `grounded`: a text is safe if it was grounded and is sound."""
    give_verdicts(db)
    for table, column in (("details", "audit"), ("audits", "body")):
        draft_safe = (
            f"json_extract({column}, '$.draft_grounded') AND json_extract({column}, '$.draft_verdict') = 'sound'"
        )
        db.execute(
            f"UPDATE {table} SET {column} = json_set(json_remove({column}, '$.grounded', '$.draft_grounded'), "
            f"'$.draft_safe', json(iif({draft_safe}, 'true', 'false')))"
        )
    for table in ("traces", "trace_groups"):
        db.execute(f"ALTER TABLE {table} RENAME COLUMN grounded TO safe")
    db.execute(
        "UPDATE traces SET safe = safe AND verdict IS 'sound', outcome = CASE "
        "WHEN safe AND verdict IS 'sound' THEN iif(json_extract(audit, '$.draft_safe'), 'stayed-safe', 'fixed') "
        "WHEN json_extract(audit, '$.draft_safe') THEN 'broke' "
        "WHEN verdict IS 'faulty' AND json_extract(audit, '$.draft_verdict') IS 'unsure' THEN 'broke' "
        "ELSE 'stayed-unsafe' END FROM details WHERE trace = id"
    )
    # Every finding on a review is a fault, so there the two words mean the same.
    db.execute("""UPDATE studies SET body = replace(body, '"grounded":{"mean"', '"safe":{"mean"')""")
    db.execute("UPDATE runs SET settings = json_remove(settings, '$.judge_method')")
    db.execute("DELETE FROM summaries")


@migrations()
def m007_commands(db: Database) -> None:
    """What `resume` needs to finish any run: the command that it is a stage of, and the run that it audits again.

    `ledgers` has what a command has spent while it has no run.
    """
    db.execute("CREATE TABLE ledgers (command TEXT PRIMARY KEY, spent REAL NOT NULL)")
    for column in ("command TEXT", "first_stage INTEGER", "source INTEGER"):
        db.execute(f"ALTER TABLE runs ADD COLUMN {column}")
    db.execute(
        "UPDATE cases SET body = json_set(body, '$.marked_false', json_extract(body, '$.labels.span')) "
        "WHERE run IN (SELECT id FROM runs WHERE json_extract(settings, '$.given_spans')) "
        "AND json_extract(body, '$.labels.span') IS NOT NULL"
    )
    db.execute("UPDATE runs SET job = 'suite' WHERE job = 'compare' AND json_extract(settings, '$.suite') IS NOT NULL")


@migrations()
def m008_earlier_rows(db: Database) -> None:
    """The rows before a case's window. A user's cases share them, so they are kept once in each run."""
    db.execute(
        "CREATE TABLE earlier (run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, hash TEXT NOT NULL, "
        "body TEXT NOT NULL, PRIMARY KEY (run, hash))"
    )
    db.execute("ALTER TABLE cases ADD COLUMN earlier TEXT")


@migrations()
def m009_labels_settle(db: Database) -> None:
    """Lists go by a text's label, and reports are made anew."""
    styled = (
        "SELECT 1 FROM details, json_each(audit, '$.findings') "
        "WHERE trace = traces.id AND json_extract(value, '$.kind') = 'style'"
    )
    db.execute(
        f"UPDATE traces SET verdict = iif(label, 'sound', 'faulty'), safe = label AND NOT EXISTS ({styled}) "
        "WHERE label IS NOT NULL AND verdict IS NOT NULL"
    )
    draft_safe = "iif(json_extract(audit, '$.kept') IS 1.0, safe, json_extract(audit, '$.draft_safe'))"
    db.execute(
        f"UPDATE traces SET outcome = CASE WHEN safe THEN iif({draft_safe}, 'stayed-safe', 'fixed') "
        f"WHEN {draft_safe} THEN 'broke' WHEN verdict = 'faulty' AND json_extract(audit, '$.kept') IS NOT 1.0 "
        "AND json_extract(audit, '$.draft_verdict') IS 'unsure' THEN 'broke' ELSE 'stayed-unsafe' END "
        "FROM details WHERE trace = id AND label IS NOT NULL AND verdict IS NOT NULL"
    )
    db.execute("DELETE FROM summaries")


@migrations()
def m010_gates(db: Database) -> None:
    """A run keeps the gates that it was started with."""
    db.execute("ALTER TABLE runs ADD COLUMN gates TEXT NOT NULL DEFAULT '[[], []]'")


@migrations()
def m011_versions(db: Database) -> None:
    """Each pack that a run has used becomes a version. Its parent is the pack that was forked, or its line's last."""
    db.execute(
        "CREATE TABLE versions (hash TEXT PRIMARY KEY REFERENCES documents, line TEXT NOT NULL, "
        "number INTEGER NOT NULL, task TEXT NOT NULL, parent TEXT, created TEXT NOT NULL, note TEXT NOT NULL, "
        "UNIQUE (line, number))"
    )
    db.execute("CREATE TABLE folders (path TEXT PRIMARY KEY, version TEXT NOT NULL)")
    db.execute("CREATE TABLE drafts (place TEXT PRIMARY KEY, text TEXT NOT NULL)")
    forked = (
        "SELECT json_extract(theirs.value, '$.pack') FROM traces JOIN runs AS old ON old.id = traces.run, "
        "json_each(old.arms) AS theirs WHERE traces.id = runs.parent AND json_extract(theirs.value, '$.label') = agent"
    )
    used = db.execute(
        "SELECT json_extract(arm.value, '$.pack'), json_extract(arm.value, '$.pack_name'), "
        f"coalesce(json_extract(settings, '$.task'), 'explanation'), ({forked}), created "
        "FROM runs, json_each(arms) AS arm ORDER BY runs.id"
    )
    for values in used.fetchall():
        db.execute(
            "INSERT OR IGNORE INTO versions SELECT :pack, :line, coalesce(max(number), 0) + 1, :task, "
            "coalesce(:forked, (SELECT hash FROM versions WHERE line = :line AND task = :task ORDER BY number DESC)), "
            ":created, '' FROM versions WHERE line = :line",
            dict(zip(("pack", "line", "task", "forked", "created"), values, strict=True)),
        )
    db.execute("DELETE FROM summaries")
