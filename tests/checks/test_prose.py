"""Free prose, through the public `check`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import recflect


def rows(*entries):
    return [{"title": title, "categories": kinds.split(), "rating": rating} for title, kinds, rating in entries]


FILMS = rows(
    ("Long Weekend, The (2009)", "Comedy", 5),
    ("Grim Tide (1999)", "Horror", 1),
    ("Up (2011)", "Animation Comedy", 4.5),
    ("Grim Tide 2: Low Water (2002)", "Horror", 2),
    ("Dry County (1994)", "Drama", 3),
    ("Moon Patrol: The Last Orbit (1983)", "Sci-Fi", 4),
)
FILM = {"title": "Best Men, The (2011)", "categories": ["Comedy", "Western"]}
GOODS = rows(
    ("Ferrow Gooseneck Electric Kettle, 1 L, White", "Kitchen", 5),
    ("Ferrow Hand Coffee Grinder, Steel Burr", "Kitchen", 2),
    ("Tallis Trail Running Socks, 3-Pack", "Clothing", 4),
)
SCALES = {"title": "Ferrow Brew Scale with Timer", "categories": ["Kitchen"]}


def check(text, **options):
    return recflect.check(text, FILMS, FILM, (0.5, 5), **options)


@pytest.mark.parametrize(
    "text",
    [
        "Grim Tide left you cold, but Up won you over. The Best Men is closer to the second.",
        "You gave Long Weekend five stars and Up four and a half, so try The Best Men.",
        "Low Water (2/5) wasn't a hit with you. The Best Men has no ghosts.",
        "You enjoy comedies. The Best Men stars nobody you know, and looks like Heat Wave by daylight.",
        "Moon Patrol, your latest watch, earned a 4. Now meet The Best Men.",
        "You've never rated a comedy below four. The Best Men keeps that up.",
        "Dry County is the only drama you've seen. The Best Men is lighter.",
        "You rated Up higher than Dry County, and you'll love The Best Men.",
        "You haven't seen The Best Men yet. Add it to your watchlist.",
        "This user rated The Long Weekend 5/5. The Best Men is recommended.",
        "The Best Men has the western grit that suits your taste for old Hollywood.",
        "If you enjoyed the drama of Up, try The Best Men.",
        "You gave Jo Marsh five stars, and she directs The Best Men too.",
        "You've rated two of them: Grim Tide 1, Dry County 3. Try The Best Men.",
        "The Best Men sits between two of your favourites.",
        "You had 5 for The Long Weekend and 4 for the one in space. Try The Best Men.",
        "A wedding, a horse and no plan: The Best Men.",
    ],
)
def test_a_true_text_is_never_called_faulty(text):
    assert check(text).faults == ()


@pytest.mark.parametrize(
    ("text", "rule", "span", "refuted_by"),
    [
        (
            "Grim Tide was a real hit with you. Try The Best Men.",
            "disliked-as-liked",
            "Grim Tide was a real hit with you",
            (1,),
        ),
        ("You hated Up, so try The Best Men.", "liked-as-disliked", "You hated Up", (2,)),
        ("You didn't enjoy Up. Try The Best Men.", "liked-as-disliked", "You didn't enjoy Up", (2,)),
        (
            "It isn't long, and you loved Grim Tide. Try The Best Men.",
            "disliked-as-liked",
            "and you loved Grim Tide",
            (1,),
        ),
        (
            "Up got 4.5 from you and Moon Patrol a perfect five. Try The Best Men.",
            "wrong-rating",
            "and Moon Patrol a perfect five",
            (5,),
        ),
        ("You also loved Steel Rain. Try The Best Men.", "not-in-history", "You also loved Steel Rain", ()),
        ("Horror is clearly your thing. Try The Best Men.", "wrong-category", "Horror is clearly your thing", (1, 3)),
        ("Given your love of westerns, try The Best Men.", "wrong-category", "Given your love of westerns", ()),
        ("You've watched four comedies. Try The Best Men.", "wrong-count", "You've watched four comedies", (0, 2)),
        ("Most of your ratings are dramas. Try The Best Men.", "wrong-count", "Most of your ratings are dramas", (4,)),
        ("Up is your highest-rated film. Try The Best Men.", "wrong-count", "Up is your highest-rated film", (2, 0)),
        (
            "The last film you watched was Up. Try The Best Men.",
            "wrong-order",
            "The last film you watched was Up",
            (2, 5),
        ),
        ("You saw Dry County before Up. Try The Best Men.", "wrong-order", "You saw Dry County before Up", (2, 4)),
        ("Time for The Best Men. You've seen it before.", "item-already-seen", "You've seen it before", ()),
        ("You liked Up, so our pick is Heat Wave.", "wrong-item", "so our pick is Heat Wave", ()),
        (
            "The Best Men has been on your wishlist for months.",
            "invented-behaviour",
            "The Best Men has been on your wishlist for months",
            (),
        ),
        ('"Up" "The Long Weekend" "The Best Men"', "bare-titles", '"Up" "The Long Weekend" "The Best Men"', ()),
    ],
)
def test_a_false_statement_is_named_with_its_span_and_the_rows_that_refute_it(text, rule, span, refuted_by):
    audit = check(text)
    assert (audit.verdict, [(each.rule, each.span, each.rows) for each in audit.faults]) == (
        "faulty",
        [(rule, span, refuted_by)],
    )


def test_sound_takes_proof_of_everything_that_is_said_of_the_user():
    assert check("You loved Up and gave The Long Weekend 5 stars. Try The Best Men.").verdict == "sound"
    audit = check("You loved Up, and you have a weakness for the absurd. Try The Best Men.")
    assert (audit.verdict, [each.span for each in audit.findings]) == (
        "unsure",
        ["and you have a weakness for the absurd"],
    )


@pytest.mark.parametrize(
    "text",
    [
        "Te encantó Grim Tide, así que The Best Men es una apuesta segura para esta noche.",
        "You loved Up. Außerdem hast du Grim Tide mit fünf Sternen bewertet und sofort weiterempfohlen.",
        "Du hast The Best Men gesehen.",
        "Ya viste The Best Men.",
        "あなたは Grim Tide が大好きでしたね。次は The Best Men をどうぞ。",
    ],
)
def test_another_language_is_unsure_and_not_safe(text):
    audit = check(text)
    assert (audit.verdict, audit.safe) == ("unsure", False)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Because you watched Up and Dry County, try The Best Men.", "sound"),
        ("You recently watched Moon Patrol. Try The Best Men.", "sound"),
        ("You recently watched The Long Weekend. Try The Best Men.", "unsure"),
        ("You've always rated comedies 4 or higher. Try The Best Men.", "sound"),
        ("You've always rated dramas 4 or higher. Try The Best Men.", "faulty"),
        ("Given your interest in Up and Steel Rain, try The Best Men.", "faulty"),
        ("You have a taste for comedy and opera. Try The Best Men.", "unsure"),
        ("You found Up boring. Try The Best Men.", "faulty"),
    ],
)
def test_everyday_phrasings(text, verdict):
    assert check(text).verdict == verdict


def test_products_are_linked_by_their_nouns():
    audit = recflect.check("You loved the kettle, and those socks got four stars. Try this scale.", GOODS, SCALES)
    assert (audit.verdict, audit.cited) == ("sound", (GOODS[0]["title"], GOODS[2]["title"]))
    assert recflect.check("Your grinder delighted you. Try this scale.", GOODS, SCALES).verdict == "faulty"


def test_a_short_title_that_is_also_a_word_is_linked_only_as_a_title():
    assert check("The Best Men will cheer you up. Up to you!").cited == ()
    assert check("Up was a hit with you, so try The Best Men.").cited == ("Up (2011)",)


def test_a_reason_beside_the_point_is_a_finding_and_no_fault():
    audit = check("You liked Moon Patrol, so try The Best Men.")
    assert (audit.verdict, audit.safe, [each.kind for each in audit.findings]) == (
        "sound",
        True,
        ["beside-the-point"],
    )


def test_house_rules_are_switched_one_by_one_and_never_make_a_text_faulty():
    def broken(style):
        audit = check("A lovely film for a rainy day.", house_style=style)
        return audit.verdict, audit.safe, [each.rule for each in audit.findings]

    assert broken("none") == ("sound", True, [])
    assert broken("no-evidence") == ("sound", False, ["no-evidence"])
    assert broken("all") == ("sound", False, ["item-not-named", "no-evidence"])
    with pytest.raises(recflect.InputError, match="no-evidence"):
        broken("no-evidense")


def test_other_columns_are_facts():
    text = "You loved Harbour Studio, so try The Best Men."
    assert check(text).verdict == "faulty"
    assert recflect.check(text, [{**FILMS[0], "maker": "Harbour Studio"}], FILM).verdict != "faulty"


def test_a_rule_of_the_users_that_raises_leaves_the_text_unsure():
    assert check("You liked Up. Try The Best Men.", rules=[lambda text, case: 1 / 0]).verdict == "unsure"


@pytest.mark.parametrize(
    "text", ["You gave Up fıve stars. İİ", 'you rated "Up" 5/5 and ' * 800, "(" * 30_000, "Up, " * 5000]
)
def test_odd_and_endless_texts_get_a_verdict(text):
    assert check(text).verdict in ("unsure", "faulty")


PIECES = [
    '"',
    "Up",
    "The Best Men",
    "Grim Tide",
    " and ",
    " 4/5",
    " 0/0",
    "(",
    "*",
    "\n",
    "comedy",
    "\ue000",
    "İ",
    ". ",
    ", ",
    " ",
]
PIECES += ["you loved ", "never ", "five", "½", " stars", "your latest ", "٣", "before ", "every ", "which you ", "’"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), min_size=1).map("".join).filter(str.strip))
def test_any_text_gets_findings_whose_spans_are_in_it(text):
    for finding in check(text, house_style="all").findings:
        assert 0 <= finding.start <= finding.end <= len(text)
