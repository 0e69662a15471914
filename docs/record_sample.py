"""Record the runs that `recflect tui --sample` opens: python docs/record_sample.py FOLDER

It writes batch files in FOLDER. Have a capable model answer them, load the results there with `recflect batch load`,
and run this again, until it has none left to write.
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
    "model": "large-model",
    "judge_model": "large-model",
    "agents": "single-pass,reflective,refresh",
    "perturbations": "noise,dropout",
    "severities": "4",
    "users": 8,
    "rotate": True,
    "window": 8,
}


def record(run: int) -> bool:
    """Returns whether the run is whole. Run 2's prompt has a common mistake: it gives titles without their ratings."""
    if any(each["run"] == run and each["status"] == "complete" for each in recflect.runs()):
        return True
    natural, folder = open_pack("natural"), f"{run}/mine"
    text = natural.templates["reason"].replace("titles from their history", "titles that they loved")
    text = text.replace("{{ row }}", '"{{ row.name }}"') if run == 2 else text
    overwrite_pack(natural.with_template("reason", text, "mine"), folder)
    try:
        recflect.compare(**SETTINGS, prompts=folder, batch_file=f"requests-{run}.jsonl")
    except recflect.BatchWaiting as waiting:
        print(waiting)
        return False
    return True


def mark_the_tour(store: Store) -> None:
    """The first trace of each kind, in the latest run, gets a note."""
    traces = [(result, store.traces.trace(result.id)) for result in store.traces.results(2)]

    def first(agent: str, case: str, rule: str) -> int:
        return next(
            result.id
            for result, trace in traces
            if (result.agent, result.kind) == (agent, case)
            and [finding.rule for finding in trace.steps[1].findings[:1]] == [rule]
            and trace.steps[trace.kept].node == "refine"
        )

    store.traces.annotate(first("reflective", "clean", "disliked-as-liked"), note="A mended lie.")
    store.traces.annotate(first("reflective", "clean", "weak-reason"), note="A changed reason.")
    store.traces.annotate(first("refresh", "dropout", "not-in-history"), note="A refreshed text.")
    store.prompts.set_note(store.runs.get(1).arms[0].pack, "With ratings and categories.")
    store.prompts.set_note(
        store.runs.get(2).arms[0].pack, "Titles alone, with no ratings. Press a to see the single pass get worse."
    )


def pack_up() -> None:
    """Without the reply cache, and without the path of the pack's folder."""
    recflect.report(1), recflect.report(2)  # saved, so that the sample opens at once
    with closing(sqlite3.connect(DEFAULT_DB)) as whole, closing(sqlite3.connect(":memory:")) as copy:
        whole.backup(copy)
        copy.executescript("DELETE FROM replies; DELETE FROM folders; VACUUM")
        RECORDING.write_bytes(lzma.compress(copy.serialize()))


if __name__ == "__main__":
    with chdir(sys.argv[1]):
        if all([record(1), record(2)]):
            with Store(DEFAULT_DB) as opened:
                mark_the_tour(opened)
            pack_up()
