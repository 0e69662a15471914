"""A stored audit of three texts, with findings that are fixed here and so outlast any change to the checker."""

from dataclasses import replace

from recflect.core.arms import Arm
from recflect.core.audit import Audit, Finding
from recflect.core.calls import Call, Message, Reply
from recflect.core.prices import Prices
from recflect.core.records import GIVEN, Case, Catalogue, Inputs, Item, Row, Scale
from recflect.core.runs import Cost
from recflect.core.trace import Step, Trace
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.store.store import Store

RATED = (("Harbour Lights", "Drama", 5), ("Grim Tide", "Horror", 1), ("Dry County", "Drama", 4))
HISTORY = tuple(Row(Item(title, title, (kind,)), rating) for title, kind, rating in RATED)
INPUTS = Inputs(HISTORY, Item("new", "Late Train", ("Drama",), columns=(("director", "Ana Ruiz"),)), Scale(1, 5))
SOUND = "Try Late Train, as you liked Harbour Lights."
FAULTY = f"{SOUND} \x1b[/b] You loved Grim Tide too."
UNSURE = "Late Train suits your rainy Sundays."
JUDGED = Call("judge", (Message("user", "Does the history bear this out?"),), Reply("ok", "No", "No", seconds=1.0))


def finding(text, span, kind, message, rows=()):
    return Finding("wrong-liking" if kind == "fault" else "unread", message, kind, span, text.index(span), rows)


FALSE = finding(FAULTY, "loved Grim Tide", "fault", "The user disliked it.", (1,))
VAGUE = finding(UNSURE, "your rainy Sundays", "unsure", "The rules can't settle this.")


def store_audit(path="recflect.db"):
    """Traces 1 to 3 are the texts as given. Trace 4 is the faulty one's repair, which ends in a cut."""
    texts = {"t-sound": (SOUND, ()), "t-faulty": (FAULTY, (FALSE,)), "t-unsure": (UNSURE, (VAGUE,))}
    cases = [Case(name, GIVEN, 0, INPUTS, given=text, given_id=name) for name, (text, _) in texts.items()]
    arms = [Arm(name, name, "", "pack", "built-in") for name in ("as-given", "reflective")]
    with Store(path, create=True) as store:
        settings = CompareSettings(agents="as-given,reflective")
        run = store.runs.create(settings, "texts.jsonl", arms, {"pack": {}}, Catalogue(), cases, "audit")
        ids = store.runs.case_ids(run)

        def save(place, agent, trace, audit):
            store.traces.save(run, ids[place], cases[place], agent, trace, audit, Cost.of(trace, Prices({})), None)

        given = []
        for place, (text, findings) in enumerate(texts.values()):
            audit = Audit.of(findings, checker="rules 2", rows=(0,) if "Harbour" in text else ())
            given.append((Trace((Step("reason", text),), "single-call"), replace(audit, draft_safe=audit.safe)))
            save(place, "as-given", *given[-1])
        critic = Step("reflect", findings=(FALSE,), cited=(0, 1), verdict="reject", other_calls=(JUDGED, JUDGED))
        repair = Trace((Step("reason", FAULTY, cited=(0, 1)), critic, Step("cut", SOUND, cited=(0,))), "cut", 2)
        save(1, "reflective", repair, Audit.of((), checker="rules 2", rows=(0,), kept=0.6))
        for place in (0, 2):
            save(place, "reflective", *given[place])
        store.audits.add(3, Audit.of((replace(VAGUE, kind="fault"),), checker="judge 1", calls=(JUDGED,)))
