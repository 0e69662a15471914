from recflect.core.audit import Finding
from recflect.tui.render.findings import finding_lines


def test_a_title_that_a_text_names_twice_is_listed_once_and_in_one_pair_of_quotes():
    spans = {'"Heat"': 10, '"Heat': 40, '"Heat" and "Up"': 60}
    findings = [Finding("stray-evidence", "Noise.", "unsteady", span, start) for span, start in spans.items()]
    assert [line.plain for line in finding_lines(findings)] == [
        "~ “Heat” Noise. stray-evidence",
        '~ “"Heat" and "Up"” Noise. stray-evidence',
    ]
