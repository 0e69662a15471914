"""Record the runs that `recflect tui --sample` opens: python docs/record_sample.py FOLDER

It takes about half an hour on one core. The work is done in FOLDER, and a second try there uses the same runs.
"""

import lzma
import sqlite3
import sys
from contextlib import chdir, closing

import recflect
from recflect.prompts.pack import open_pack, overwrite_pack
from recflect.store.store import DEFAULT_DB, Store
from recflect.tui.sample import RECORDING

SETTINGS = {
    "model": "HuggingFaceTB/SmolLM3-3B",
    "agents": "single-pass,reflective,refresh",
    "perturbations": "noise,dropout",
    "severities": "5",
    "users": 8,
    "rotate": True,
    "window": 6,
    "timeout": 1800,
}


def record() -> None:
    """Two versions of one prompt. The first makes a common mistake: it gives the titles without their ratings."""
    natural = open_pack("natural")
    reason = natural.templates["reason"]
    for text in (reason.replace("{{ row }}", '"{{ row.name }}"'), reason):
        overwrite_pack(natural.with_template("reason", text, "mine"), "mine")
        recflect.compare(**SETTINGS, prompts="mine")


def mark_the_tour(store: Store) -> None:
    """The first trace of each kind, in the first run, gets a note."""
    traces = {result: store.traces.trace(result.id) for result in store.traces.results(1)}

    def first(agent: str, kind: str, opening: str) -> int:
        return next(
            result.id
            for result, trace in traces.items()
            if result.agent == agent
            and trace.steps[0].node == opening
            and any(finding.kind == kind for finding in trace.steps[1].findings)
            and trace.first_draft is trace.steps[0]
            and trace.steps[trace.kept].node == "refine"
            and result.audit.safe
        )

    store.traces.annotate(first("reflective", "fault", "reason"), note="A mended lie.")
    store.traces.annotate(first("reflective", "unsteady", "reason"), note="A changed reason.")
    store.traces.annotate(first("refresh", "fault", "previous"), note="A refreshed text.")
    store.prompts.set_note(store.runs.get(1).arms[0].pack, "Titles alone, with no ratings.")
    store.prompts.set_note(store.runs.get(2).arms[0].pack, "With ratings and categories.")


def pack_up() -> None:
    """Without the reply cache, and without the path of the pack's folder."""
    recflect.report(1), recflect.report(2)  # saved, so that the sample opens at once
    with closing(sqlite3.connect(DEFAULT_DB)) as whole, closing(sqlite3.connect(":memory:")) as copy:
        whole.backup(copy)
        copy.executescript("DELETE FROM replies; DELETE FROM folders; VACUUM")
        RECORDING.write_bytes(lzma.compress(copy.serialize()))


if __name__ == "__main__":
    with chdir(sys.argv[1]):
        if len(recflect.runs()) < 2:
            record()
        with Store(DEFAULT_DB) as opened:
            mark_the_tour(opened)
        pack_up()
