"""Templates as people write them, and the limits on those that run away."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recflect.agents.entries import Entry
from recflect.core.errors import InputError
from recflect.prompts.pack import Pack, load_pack
from recflect.prompts.template import literal

VARIABLES = {"history": [Entry("Amber", (), ()), Entry("Birch", (), ())], "item": Entry("Cedar", (), ())}
TWO = [("system", "Be kind."), ("user", "Cedar")]


def messages(source, **others):
    rendered = Pack("mine", {"reason": source, **others}).render("reason", VARIABLES)
    return [(each.role, each.content) for each in rendered]


@pytest.mark.parametrize(
    ("system", "user"),
    [
        ("### system\n", "###user\n"),
        ("### System\n", "### USER:\n"),
        ("### system ###\n", "  ### user \t\n"),
        ("{# why #}\n### system\n", "### user {# the\ncase #}\n"),
        ("### system\n{#\n### assistant\nOld.\n#}\n", "### user\n"),
        ("### system\n", "## user\n"),
        ("## System\n", "## User\n"),
        ("System: ", "User: "),
        ("[system]\n", "[user]\n"),
    ],
)
def test_a_header_is_read_as_meant(system, user):
    assert messages(f"{system}Be kind.\n{user}{{{{ item.name }}}}") == TWO


@pytest.mark.parametrize(
    "heading", ["### Rules", "### User history", "## User", "### Include these points", "#### rules"]
)
def test_a_markdown_heading_is_text(heading):
    assert messages(f"### user\nA\n{heading}\nB") == [("user", f"A\n{heading}\nB")]


def test_a_header_in_a_raw_block_is_text():
    assert messages("### user\n{% raw %}\n### user\n{% endraw %}") == [("user", "### user")]


@pytest.mark.parametrize(
    "source",
    [
        "Seen:\n{{ history }}\nWhy {{ item.name }}?",
        "Seen:\n{history}\nWhy {item.name}?",
        "### user\nSeen:\n{history}\nWhy {item.name}?",
    ],
)
def test_a_plain_prompt_is_one_user_message(source):
    assert messages(source) == [("user", 'Seen:\n"Amber"\n"Birch"\nWhy Cedar?')]


def test_a_pattern_for_the_answer_keeps_its_braces():
    text = 'Say "Try it, {because}", as {"text": 1}.'
    assert messages(f"### user\n{text}") == [("user", text)]


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("### user\nA\n### User\nB", 3),
        ("### system\nA\n### Asistant\nB", 3),
        ("### system\nA\n### human\nB", 3),
        ("### system\nA\n### user: {{ item }}", 3),
        ("A\n{histroy}", 2),
        ("### user\n{#\n### assistant\n#}\n{{ nothing }}", 5),
    ],
)
def test_what_is_ambiguous_is_refused_by_file_and_line(source, line):
    with pytest.raises(InputError, match=f"mine/reason.txt, line {line}:"):
        messages(source)


def test_a_prompt_that_shows_nothing_of_the_case_is_refused():
    with pytest.raises(InputError, match="history"):
        messages("Explain the recommendation warmly.")


@given(st.lists(st.sampled_from(["{", "}", "#", "###", " ", "\t", "\n", "user", "item", "%"])).map("".join))
def test_a_literal_holds_no_header_and_no_variable(text):
    assert messages(f"### user\n{literal(text)}") == [("user", text.strip())]


@pytest.mark.parametrize(
    "source",
    [
        "{% for a in range(100000) %}{% for b in range(100000) %}{% endfor %}{% endfor %}",
        "{% for a in range(100000) %}{{ 'x' * 5000 }}{% endfor %}",
        "{% set kept %}{% for a in range(100000) %}" + "x" * 5000 + "{% endfor %}{% endset %}",
        "{% set all = range(9999) | list %}{% for a in all %}{% for b in all if b < 0 %}{% endfor %}{% endfor %}",
        "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(50) }}",
        "{% set n = namespace(s='x') %}{% for a in range(28) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
        "{{ 'x' * 10 ** 12 }}",
        "{{ ['x' * 900000] * 900 }}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'x' | center(1000000000000) }}",
        "{{ 'x'.ljust(1000000000000) }}",
        "{{ '%1000000000s' % 'x' }}",
        "{{ '{:>1000000000}'.format('x') }}",
        "{{ ('x' * 900000) | replace('x', 'y' * 900000) }}",
        "{{ item }}" + "x" * 100_000,
        "### user\n{{ item }}\n" * 501,
    ],
    ids=range(16),
)
def test_a_runaway_template_is_refused(source):
    with pytest.raises(InputError, match=r"mine/reason.txt.*(limit|bits)"):
        messages(source)


def test_a_template_that_is_too_deep_is_refused():
    with pytest.raises(InputError, match=r"mine/reason\.txt"):
        messages("{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}")


def test_a_long_history_is_within_the_limits():
    source = "{% for row in history %}{{ loop.index }}/{{ loop.length }} {{ row.name | upper ~ '.' }}\n{% endfor %}"
    [message] = Pack("mine", {"reason": source}).render("reason", {"history": VARIABLES["history"] * 2500})
    assert message.content.endswith("5000/5000 BIRCH.")


@pytest.mark.parametrize(
    "file", ["reason.md", "Reason.TXT", "reason", "reason.txt.txt", "reasons.jinja", "reason.docx"]
)
def test_a_template_under_another_name_is_not_passed_over(file):
    Path("mine").mkdir()
    for name in ("critique.txt", file):
        Path("mine", name).write_text("### user\n{{ item }}")
    with pytest.raises(InputError, match=file):
        load_pack("mine")


def test_notes_and_backups_in_a_pack_are_no_fault():
    Path("mine").mkdir()
    for name in ("reason.txt", "README.md", "README.txt", "ideas.md", "reason.txt.bak", "._reason.txt"):
        Path("mine", name).write_text(f"{{{{ item.name }}}} {name}")
    assert load_pack("mine").render("reason", VARIABLES)[0].content == "Cedar reason.txt"
