"""No file can crash a reader or fill the memory."""

import contextlib
import gzip
import io
import json
import zipfile
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recflect.core.errors import InputError
from recflect.data.inspection import inspect
from recflect.data.reading.columns import USUAL_NAMES
from recflect.data.reading.pairs import read_pairs
from recflect.data.reading.texts import read_texts
from tests.data.samples import ROWS, load, text, write_log

READERS = {
    "log": lambda path: inspect(data := load(path)) and data.summary(),
    "items": lambda path: load("log.csv", items=path),
    "recommendations": lambda path: load("log.csv", recommendations=path),
    "users": lambda path: load("log.csv", user_file=path),
    "pairs": read_pairs,
    "texts": lambda path: read_texts(path),
}
NAMES = st.sampled_from(
    [
        *USUAL_NAMES,
        "id",
        "name",
        "items",
        "model",
        "qty",
        "returned",
        "text",
        "scale",
        "cited",
        "original",
        "perturbed",
        "*",
        "^a$",
        "0",
        "1",
    ]
)
CELLS = st.text(max_size=4) | st.sampled_from(
    [
        *("", "u0", "u1", "000", "001", "1.0", "-1", "0", "5", "4,5", "1e400", "nan", "9" * 20, "refunded", "true"),
        *("1 2 3", "[1, 2]", "[]", "{}", '["A"]', "N1-1 N2-0", '"', '""', "&#1114112;", "Tin Hook"),
        *("20220613", "21-11-28", "31/02/2022", "10:00", "2022-06-13 10:00 XYZ"),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | CELLS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)


@st.composite
def tables(draw):
    header = [*draw(st.sampled_from([[], ["user"], ["user", "item"]])), *draw(st.lists(NAMES, min_size=1, max_size=4))]
    cells = VALUES if (as_json := draw(st.booleans())) else CELLS
    rows = draw(st.lists(st.lists(cells, min_size=len(header), max_size=len(header)), max_size=4))
    if as_json:
        return "\n".join(json.dumps(dict(zip(header, row, strict=True))) for row in rows).encode()
    return "\n".join(map(draw(st.sampled_from(",;\t")).join, [header, *rows])).encode()


STARTS = st.sampled_from([b"", b"PAR1", b"PK\x03\x04", b"\x1f\x8b", b"\xff\xfe", b"{", b"user,item\n"])
FILES = tables() | st.builds(bytes.__add__, STARTS | tables(), st.binary(max_size=40))


@pytest.mark.parametrize("reader", READERS)
@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(content=FILES)
def test_any_bytes_are_read_or_refused(reader, content):
    write_log("log.csv", ROWS[:10])
    with contextlib.suppress(InputError):
        assert READERS[reader](text("file", content)) is not None


@pytest.fixture
def small_allowance(monkeypatch):
    monkeypatch.setattr("recflect.data.reading.limits.FREELY_UNPACKED", 1 << 20)


@pytest.mark.parametrize("reader", READERS)
def test_a_gzip_file_that_unpacks_too_far_is_refused(small_allowance, reader):
    write_log("log.csv")
    with pytest.raises(InputError, match=r"big\.gz unpacks"):
        READERS[reader](text("big.gz", gzip.compress(b"user,item\n" * 500_000)))


def test_a_workbook_or_parquet_file_that_unpacks_too_far_is_refused(small_allowance):
    with zipfile.ZipFile("big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 5_000_000)
    with xlsxwriter.Workbook("corner.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["item", "a"])
        book.worksheets()[0].write(1_000_000, 4_000, "far")
    pl.select(item=pl.repeat("x" * 10_000, 5_000)).write_parquet("big.parquet")
    for name, problem in (("big.xlsx", "unpacks"), ("corner.xlsx", "1,000,001 rows"), ("big.parquet", "unpacks")):
        with pytest.raises(InputError, match=problem):
            load(name)


def test_empty_columns_are_passed_over_and_too_many_named_ones_refused():
    lines = ["user,item", *(f"u{n % 3},{n}" for n in range(18))]
    assert len(load(text("wide.csv", "".join(line + "," * 30_000 + "\n" for line in lines))).ratings) == 18
    named = [lines[0] + "".join(f",c{n}" for n in range(30_000)), *(line + ",1" * 30_000 for line in lines[1:])]
    with pytest.raises(InputError, match="30,002 columns"):
        load(text("wide.csv", "\n".join(named)))


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("path", ["x" * 300, "log.csv/inside", "~nobody-at-all/x", "a\x00b"])
def test_a_path_that_the_system_refuses_is_named(reader, path):
    write_log("log.csv")
    with pytest.raises(InputError, match="path"):
        READERS[reader](path)


@pytest.mark.parametrize("name", ["p.jsonl", "p.csv", "p.parquet"])
def test_pairs_keep_their_texts_to_the_letter(name):
    pairs = [(" One, two. ", "NA"), ("", 'Say "hi"\nthere')]
    frame, out = pl.DataFrame(pairs, ["original", "perturbed"], orient="row"), io.BytesIO()
    {"p.jsonl": frame.write_ndjson, "p.csv": frame.write_csv, "p.parquet": frame.write_parquet}[name](out)
    Path(name).write_bytes(out.getvalue())
    assert read_pairs(name) == pairs
