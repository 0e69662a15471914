"""What a stored trace's edits did to its text."""

from rich.text import Text

from recflect.core.runs import TraceRecord
from recflect.core.stress import BREAKS
from recflect.evaluation.metrics.breaks import Trial, breaks
from recflect.store.store import Store
from recflect.tui.render.edits import effect


def effect_of(store: Store, record: TraceRecord) -> Text:
    """The kinds of break that the run looks for, as far as this text shows them against the clean history's."""
    trial = Trial(record.case, record.result)
    clean = Trial(store.runs.case(record.clean.case_id), record.clean) if record.clean else trial
    wanted = getattr(store.runs.get(record.result.run).settings, "breaks", BREAKS)
    return effect(breaks(clean, trial) & set(wanted), trial.answered)
