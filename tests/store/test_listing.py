import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

import recflect
from recflect.store.query import ORDERS, STATES, Query
from recflect.store.store import Store
from tests.server import Server
from tests.store.large import add_copies


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Run 2 has been changed after it was stored, as retries, marks and deletions change a run."""
    path = tmp_path_factory.mktemp("listing") / "recflect.db"
    with Server() as server:
        recflect.compare(**server.settings, db=path, users=3, perturbations="noise,drift", severities="1,5")
    add_copies(path, 30)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE traces SET status = 'error', verdict = NULL, robustness = NULL WHERE id % 11 = 0")
        db.execute("UPDATE traces SET verdict = 'unsure', outcome = 'broke', mark = 'bad' WHERE id % 13 = 0")
        db.execute("UPDATE traces SET severity = id WHERE id % 17 = 0")
        db.execute("DELETE FROM traces WHERE id % 19 = 0")
    return path


def rarely(*values):
    return st.sampled_from([None] * 2 * len(values) + list(values))


QUERIES = st.builds(
    Query,
    st.sampled_from([2, 1]),
    rarely("reflective"),
    rarely("drift", "clean"),
    rarely(5),
    state=st.none() | st.sampled_from(list(STATES)),
    order=st.sampled_from(list(ORDERS)),
    descending=st.booleans(),
)


@given(QUERIES, st.randoms(use_true_random=True))
def test_a_listing_read_in_any_order_has_the_ids_of_plain_sql(large, query, rng):
    with Store(large) as store:
        expected, listing = store.traces.find(query), store.traces.listing(query)
        places = rng.sample(range(-len(expected), len(expected)), len(expected))
        assert len(listing) == len(expected)
        assert [listing[place] for place in places] == [expected[place] for place in places]
        assert list(listing) == listing[:] == expected


@pytest.mark.parametrize("descending", [False, True])
def test_unscored_traces_come_last_when_a_listing_is_read_from_its_end(large, descending):
    query = Query(2, order="score", descending=descending)
    with Store(large) as store:
        expected = store.traces.find(query)
        assert list(reversed(store.traces.listing(query))) == expected[::-1]
        [(score,)] = store._db.rows("SELECT robustness FROM traces WHERE id = ?", [expected[-1]])
        assert score is None


def test_a_listing_holds_still_as_its_run_grows_and_outlives_a_retry(large):
    shutil.copy(large, "recflect.db")
    with Store("recflect.db") as store, closing(sqlite3.connect("recflect.db", isolation_level=None)) as db:
        query = Query(2, order="score")
        expected, listing, overtaken = store.traces.find(query), *(store.traces.listing(query) for _ in range(2))
        columns = "run, agent, user, kind, severity, status, outcome, safe, robustness, verdict"
        db.execute(f"INSERT INTO traces (case_id, {columns}) SELECT -case_id, {columns} FROM traces")
        assert list(listing) == expected
        db.execute("UPDATE traces SET status = 'empty'")
        assert set(overtaken) < set(expected)
