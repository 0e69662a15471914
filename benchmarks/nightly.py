"""The processor time of `generate --refresh` after 2% of the users have changed, beside that of the first run.

    python benchmarks/nightly.py [ROWS]

Each user has ten recommendations. Half of those who change add a row, and the others lose half of theirs.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from server import arrival_times, running

ROWS = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
USERS, ITEMS, A_USER = ROWS // 10, 2_000, 10


def generate(folder: Path, url: str, *more: str) -> float:
    """Print what the command did, and return its seconds of processor time."""
    files = "--data", "log", "--recommendations", "recs.csv", "--out", "texts.jsonl"
    model = "--base-url", url, "--model", "m", "--agents", "single-pass", "--concurrency", "16"
    before, calls = resource.getrusage(resource.RUSAGE_CHILDREN), len(arrival_times(url))
    command = [sys.executable, "-m", "recflect", "generate", *files, *model, *more, "--json"]
    report = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    counts = {name: report[name] for name in ("rows", "unread", "kept", "mended", "new") if name in report}
    print(f"{seconds:.1f} s, {len(arrival_times(url)) - calls:,} calls, {counts}")
    return seconds


with tempfile.TemporaryDirectory() as name, running() as server:
    here = Path(name)
    maker = Path(__file__).with_name("made_up_log.py")
    subprocess.run([sys.executable, maker, here / "log", *map(str, (20 * USERS, USERS, ITEMS))], check=True)
    pairs = (f"{row // A_USER},{row * 7 % ITEMS}" for row in range(ROWS))
    (here / "recs.csv").write_text("\n".join(["user,item", *pairs]))
    first = generate(here, server)

    log = pl.read_csv(here / "log" / "ratings.csv")
    added = log.filter(pl.col("user") % 100 == 0).unique("user", keep="first", maintain_order=True)
    added = added.with_columns(item=(pl.col("item") + 1) % ITEMS, timestamp=pl.col("timestamp") + 200_000_000)
    kept = log.filter((pl.col("user") % 100 != 1) | (pl.col("timestamp") % 2 == 0))
    pl.concat([kept, added]).write_csv(here / "log" / "ratings.csv")
    print(f"The night took {generate(here, server, '--refresh') / first:.1%} of the first run's time.")
