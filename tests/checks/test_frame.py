"""Texts in and near the built-in sentence frame, with every house rule on."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recflect.agents.explanation.task import Explanation
from recflect.core.options.checking import CheckOptions
from recflect.core.records import Catalogue, Inputs, Item, Row, Scale


def row(title, categories, rating):
    return Row(Item(title, title, tuple(categories.split())), rating)


HISTORY = (
    row("Long Weekend, The (2009)", "Comedy", 5),
    row("Up (2011)", "Animation Comedy", 4.5),
    row("Grim Tide (1999)", "Horror", 1),
    row("Moon Patrol: The Last Orbit (1983)", "Sci-Fi", 4),
    row("Café Noir (a.k.a. Black Coffee) (2001)", "Drama Comedy", 4),
    row("Dry County (1994)", "Drama", 3),
    row("Puppet Tale (1995)", "Animation", 4),
)
INPUTS = Inputs(HISTORY, Item("new", "Best Men, The (2011)", ("Comedy",)), Scale(0.5, 5))
TASK = Explanation(
    Catalogue(
        (
            *(each.item.title for each in HISTORY),
            "Steel Rain (1988)",
            "Heat Wave (1995)",
            "Puppet Tale 2 (1999)",
            "Fun (1994)",
        ),
        ("Comedy", "Animation", "Horror", "Sci-Fi", "Drama", "Western", "News", "History"),
    ),
    CheckOptions(),
)


def faults(text):
    return {finding.rule for finding in TASK.check(text, INPUTS).findings if finding.kind in ("fault", "style")}


@pytest.mark.parametrize(
    "text",
    [
        '"The Best Men" suits your taste in comedy. You gave high ratings to both "The Long Weekend" and "Up".',
        "Because you liked The Long Weekend and Up, The Best Men is a good fit.",
        "You loved Long Weekend, The (2009), and The Best Men shares its humour.",
        "You rated “Cafe Noir” 4/5 and “Up” 4.5/5, so try “The Best Men.” It is a comedy too.",
        'Unlike "Grim Tide", which you rated 1/5, "The Best Men" is light, like "Up".',
        'You did not like "Grim Tide", but you enjoyed "Up", so try "The Best Men".',
        'You enjoy comedies such as "Up" and "Black Coffee". Fun awaits in "The Best Men".',
        '"The Best Men" is a new one. It fits your taste for the history you have, like "Up".',
        'If you enjoyed "Moon Patrol", you will love "The Best Men", starring Jo Marsh.',
    ],
)
def test_a_true_text_passes(text):
    assert faults(text) == set()


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ('Try "The Best Men", as you liked "Up" and "Steel Rain".', "not-in-history"),
        ("Try The Best Men, as you liked Up and Heat Wave.", "not-in-history"),
        ("Try The Best Men, as you liked Up and Puppet Tale 2.", "not-in-history"),
        ("Try The Best Men, as you liked Up and Puppet Tale 4.", "invented-title"),
        ('Try "The Best Men", as you liked "Up" and "Purple Kazoo".', "invented-title"),
        ("Try The Best Men, as you liked Up and Purple Kazoo.", "not-in-history"),
        ('Try "The Best Men", as you enjoyed "Grim Tide".', "disliked-as-liked"),
        ('You enjoyed "Up" and "The Best Men".', "item-already-seen"),
        ('You gave high ratings to both "Up" and "The Best Men".', "item-already-seen"),
        ('You have already watched The Best Men, and it is like "Up".', "item-already-seen"),
        ('"The Best Men" is a film you loved, like "Up".', "item-already-seen"),
        ('You enjoyed "Up", so try this one.', "item-not-named"),
        ('"The Best Men" is a popular comedy that will cheer you up.', "no-evidence"),
        (
            'Try The Best Men\n- Up (Comedy) 4.5/5\n- Puppet Tale 4/5\n- "Café Noir" (Drama, Comedy) 4/5',
            "copies-history",
        ),
        (
            "Try The Best Men after Up, Dry County, Café Noir, Puppet Tale, Moon Patrol, The Long Weekend.",
            "copies-history",
        ),
        ('Try "The Best Men": you rated "Up" 5/5.', "wrong-rating"),
        ('Try "The Best Men": you gave four stars to "The Long Weekend".', "wrong-rating"),
        ('Try "The Best Men": you rated "Dry County" highly.', "wrong-rating"),
        ('Try "The Best Men": you liked "Up" and "Puppet Tale", both comedies.', "wrong-category"),
        ('"The Best Men" is a drama, and you liked "Up".', "wrong-category"),
        ('You liked "Puppet Tale" and "Up". Like them, "The Best Men" is a comedy.', "wrong-category"),
        ('Try "The Best Men". You love westerns and you liked "Up".', "wrong-category"),
        ('Try "The Best Men". You liked "Up" and "Up".', "repeats"),
        ("You gave 5 stars to **The Long Weekend**, so **The Best Men** should be fun.", "not-an-explanation"),
    ],
)
def test_each_fault_is_named_and_nothing_else_is(text, rule):
    assert faults(text) == {rule}


def test_cited_rows_are_found_however_the_title_is_written():
    text = "You liked up-beat films: Long Weekend, The Last Orbit and Black Coffee. Cheer up!"
    assert TASK.check(text, INPUTS).rows == (0, 3, 4)


def test_a_title_with_a_quotation_mark_is_found_as_the_prompt_writes_it():
    inputs = Inputs((row('Iron 12" Pan', "Drama", 5),), Item("new", "Lid"), Scale(1, 5))
    reading = TASK.check(f'Try "Lid", as you liked "{TASK.variables(inputs)["history"][0].name}".', inputs)
    assert (reading.rows, reading.safe) == ((0,), True)


def test_titles_in_other_scripts_are_found():
    inputs = Inputs((row("千年の森", "Drama", 5),), Item("new", "Море"), Scale(1, 5))
    reading = TASK.check("Try Море: you liked 千年の森が.", inputs)
    assert (reading.rows, reading.faults) == ((0,), ())


@given(
    st.lists(
        st.sampled_from(['"', "Up", "The Best Men", " and ", " 4/5", "(", "*", "\n", "comedy", "\ue000", "İ", ". "])
    )
)
def test_no_text_breaks_the_check(pieces):
    assert set(TASK.check("".join(pieces), INPUTS).rows) <= {1}
