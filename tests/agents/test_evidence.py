from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from recflect.agents.explanation.evidence import choose_evidence
from recflect.agents.task import Choice
from recflect.core.records import Affinity
from tests.checks.test_frame import HISTORY, INPUTS, TASK, row


def test_only_the_policy_best_steers_a_true_text_to_other_evidence():
    text = 'Try "The Best Men", as you liked "Puppet Tale".'
    inputs = replace(INPUTS, affinities=(Affinity(0.4, 0.4),) * len(HISTORY))
    kept, best = (TASK.advice(text, inputs, Choice(policy)).findings for policy in ("keep", "best"))
    assert (TASK.check(text, inputs).verdict, kept) == ("sound", ())
    assert [(each.rule, each.is_unsafe) for each in best] == [("weak-evidence", False)]


@given(st.permutations(HISTORY))
def test_evidence_does_not_depend_on_position(rows):
    inputs = replace(INPUTS, history=tuple(rows))
    evidence = choose_evidence(inputs)
    assert [rows[index].item.name for index in evidence.rows] == ["The Long Weekend", "Up"]
    assert evidence.link == "Comedy"


def test_a_well_rated_row_that_fits_nothing_is_stray_and_not_cited():
    rows = (*(row(f"Joke {name}", "Comedy", 4) for name in "ABCD"), row("Lone Rider", "Western", 5))
    affinities = (*[Affinity(0.4, 0.4)] * 4, Affinity(0.05, 0.05))
    evidence = choose_evidence(replace(INPUTS, history=rows, affinities=affinities))
    assert evidence.stray == (4,)
    assert 4 not in evidence.usable


def test_with_a_fitted_chance_further_rows_do_not_reorder_the_users_own():
    own = (row("Joke A", "Comedy", 4), row("Joke B", "Comedy", 4), row("Joke C", "Comedy", 4))
    to_item, further = (0.5, 0.48, 0.46), (row("Lone Rider", "Western", 5),)

    def cited(rows, to_history, chances):
        affinities = tuple(map(Affinity, to_history, (*to_item, 0.9), chances))
        return choose_evidence(replace(INPUTS, history=rows, affinities=affinities)).rows

    assert cited(own, (0.4, 0.4, 0.4), (0.1, 0.1, 0.1)) == (0, 1)
    assert cited(own + further, (0.2, 0.2, 0.4, 0.1), (0.2, 0.2, 0.05, 0.6)) == (0, 1)
