"""A job of your own: how do the agents fare when a user has rated only a few films?

recflect run examples/own_job.py:newcomers --longest 5
"""

from recflect import Case, Cases, Inputs, Item, Job, Row, Scale, Settings

FILMS = ("Alien", "Brazil", "Casino", "Dune", "Fargo", "Gattaca", "Heat", "Jaws")


class NewcomerSettings(Settings):
    longest: int = 3


def short_histories(runner: object, settings: NewcomerSettings) -> Cases:
    rows = tuple(Row(Item(title, title), rating=5 - place % 4) for place, title in enumerate(FILMS))
    cases = (
        Case(f"rated {count}", "subject", 0, Inputs(rows[:count], Item("Vertigo", "Vertigo"), Scale(1, 5)))
        for count in range(1, settings.longest + 1)
    )
    return Cases(settings, "made-up newcomers", cases)


newcomers = Job("newcomers", NewcomerSettings, cases=short_histories)
