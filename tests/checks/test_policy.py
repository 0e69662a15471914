"""A policy's rules that need no model, and its file."""

from pathlib import Path

import pytest

import recflect
from recflect.checks.language import language_code
from recflect.core.errors import InputError
from recflect.core.policy import read_policy

HISTORY = [
    {"title": "Cast Iron Skillet", "categories": ["Kitchen"]},
    {"title": "Early Pregnancy Test, Twin Pack", "categories": ["Health > Tests"]},
    {"title": "Silk Scarf", "categories": ["Clothes"], "Gift Wrap": True},
    {"title": "Oak Chopping Board", "categories": ["Kitchen"], "Gift Wrap": False},
]
ITEM = {"title": "Pepper Mill", "categories": ["Kitchen"]}
PRIVATE = {"private": {"category": "health", "gift_wrap": ["yes"]}}
ENGLISH = "You bought the Cast Iron Skillet, so try the Pepper Mill."
GERMAN = "Du hast schon die Cast Iron Skillet, und dazu passt die Pepper Mill."


def breaches(text, policy, history=HISTORY, item=ITEM, **more):
    found = recflect.check(text, history, item, policy=policy, **more).findings
    return [(each.rule, each.span) for each in found if each.kind == "style"]


def test_the_length_is_that_of_the_whole_text():
    assert breaches(ENGLISH, {"max-characters": len(ENGLISH)}) == []
    audit = recflect.check(ENGLISH, HISTORY, ITEM, policy={"max-characters": len(ENGLISH) - 1})
    assert (audit.verdict, audit.safe, audit.findings[0].rule) == ("sound", False, "max-characters")


@pytest.mark.parametrize(
    ("phrase", "said", "is_found"),
    [
        ("clinically proven", "Clinically-Proven", True),
        ("clinically proven", "clinically\u00a0 **proven**", True),
        ("clinically proven", "CLINICALLY\nproven", True),
        ("don't miss", "Don’t miss", True),
        ("günstig", "gu\u0308nstig", True),
        ("only 2 left", "only 2 leftovers", False),
        ("--", "well-made", False),
        ("-50%", "50% wool", False),
        ("risk–free", "risk-free", True),
        ("großartig", "GROSSARTIG", True),
        ("clinically proven", "_clinically proven_", True),
        ("50% off", "50% off", True),
        ("限定", "本日限定です", True),
    ],
)
def test_a_banned_phrase_is_found_however_it_is_typed(phrase, said, is_found):
    rules = [rule for rule, _ in breaches(f"{ENGLISH} It is {said}.", {"banned": phrase})]
    assert ("banned" in rules) is is_found


@pytest.mark.parametrize("given", ["de", "DE", "de-AT", "de_CH.UTF-8", "deu", "German", "Deutsch"])
def test_a_language_is_named_in_any_usual_way(given):
    policy, user = {"language": "user.language"}, {"language": given}
    assert breaches(GERMAN, policy, user=user) == []
    assert breaches(ENGLISH, policy, user=user) == [("language", "")]


def test_a_sentence_in_another_language_or_an_unknown_language_is_no_pass():
    assert breaches(f"{GERMAN} We hope that you will enjoy cooking with it every day.", {"language": "de"})
    assert breaches(GERMAN, {"language": "en"}) and not breaches(ENGLISH, {"language": "en"})
    assert [language_code(each) for each in ("tgl", "fil-PH", "nob", "no preference")] == ["tl", "tl", "no", None]
    assert breaches(ENGLISH, {"language": "user.language"}) == [("language", "")]


@pytest.mark.parametrize(
    ("said", "span"),
    [
        ("You bought the Early Pregnancy Test, so try the Pepper Mill.", "Early Pregnancy Test"),
        ("After your pregnancy test, try the Pepper Mill.", "pregnancy test"),
        ("Zum Silk Scarf passt die Pepper Mill.", "Silk Scarf"),
        ("Try the Pepper Mill with a silk scarf.", "silk scarf"),
    ],
)
def test_a_text_that_names_a_private_row_is_not_safe_and_not_false(said, span):
    audit = recflect.check(said, HISTORY, ITEM, policy=PRIVATE)
    assert breaches(said, PRIVATE) == [("private", span)] and audit.verdict != "faulty" and not audit.safe
    assert not [each for each in audit.findings if "regnancy" in each.message or "carf" in each.message]


@pytest.mark.parametrize("typed", ["Hygie\u0300ne", "ＨＹＧＩÈＮＥ", " hygiène. ", "Soins, Hygiène"])
def test_a_private_value_is_known_however_it_is_typed(typed):
    assert read_policy({"private": {"aisle": "Hygiène"}}).hides("Aisle", typed)


def test_a_private_path_covers_what_is_under_it_and_a_short_title_no_everyday_word():
    history = [HISTORY[0], {"title": "Love", "categories": ["Health > Tests > Pregnancy"]}]
    policy = {"private": {"category": "health/tests"}}
    assert breaches('You bought "Love", so try the Pepper Mill.', policy, history) == [("private", '"Love"')]
    assert breaches("With your Cast Iron Skillet, you will love the Pepper Mill.", policy, history) == []


def test_an_item_that_was_also_bought_openly_may_be_named():
    history = [*HISTORY, {"title": "Silk Scarf"}]
    assert breaches("You bought the Silk Scarf, so try the Pepper Mill.", PRIVATE, history) == []


def test_the_house_style_gives_way_only_where_the_policy_forbids_it():
    def broken(text, policy, **more):
        return [rule for rule, _ in breaches(text, policy, house_style="all", **more)]

    assert broken("Try the Pepper Mill.", PRIVATE) == ["no-evidence"]
    assert broken("Try the Pepper Mill.", PRIVATE, history=HISTORY[1:3]) == []
    assert broken("It suits your Cast Iron Skillet.", {"banned": "cheap"}) == ["item-not-named"]
    assert broken("It suits your Cast Iron Skillet.", {"banned": "pepper"}) == []


def test_the_example_reads_as_windows_saves_it():
    source = (Path(__file__).parents[2] / "examples" / "policy.toml").read_text(encoding="utf-8")
    Path("policy.toml").write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    policy = read_policy("policy.toml")
    assert (policy.max_characters, policy.private["gift_wrap"]) == (160, ("yes",))
    assert list(policy.rules)[-4:] == ["warm", "no_pressure", "discreet", "presentable"]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("max-character = 160", "Did you mean max-characters"),
        ('max-characters = "160"', "Bad value '160' for max_characters"),
        ("banned = ['']", "for banned"),
        ("[private]\ncategory = []", "for private.category"),
        ("[private]\ncategory = ['Health']\nbanned = ['cheap']", "Move it above"),
        ("[criteria]\n'on brand' = 'Yes.'", "Bad criterion"),
        ("language = de", "line 1"),
    ],
)
def test_a_bad_policy_names_its_mistake(source, said):
    Path("policy.toml").write_text(source)
    with pytest.raises(InputError, match=said):
        read_policy("policy.toml")
